//! The table of slow traces.

use ratatui::text::{Line, Span};

use super::{List, clock_width};
use crate::analysis::{Slow, summary};
use crate::column::partition_point;
use crate::model::{RecordId, Texts};
use crate::parse::{Verb, object_of};
use crate::query::Arranged;
use crate::tui::detail::{self, Detail};
use crate::tui::scene::{Scene, Spot};
use crate::tui::table::{Table, column};
use crate::tui::theme;

pub struct Traces;

pub fn table(scene: &Scene, width: usize) -> Table<8> {
    let columns = [
        column("start", clock_width(scene.snapshot())),
        column("took", 6).right(),
        column("cause", 8).from(72),
        column("verb", 5),
        column("namespace", 11).grow(1),
        column("object", 16).grow(4),
        column("client", 12).grow(2).from(88),
        column("phase", 10).grow(1).from(104),
    ];
    Table::new(columns, width)
}

/// The cells from `took` on are the same in the table of stalls.
pub fn line(scene: &Scene, texts: &mut Texts, slow: &Slow, first: Span, width: usize) -> Line<'static> {
    let (record, names) = (scene.snapshot().timeline.record(slow.id), &scene.snapshot().timeline.names);
    table(scene, width).row([
        first,
        Span::styled(slow.duration().precise(), theme::duration(slow.duration())),
        Span::styled(summary::cause(slow.cause, slow.inferred), theme::cause(slow.cause)),
        Span::raw(record.verb.map_or("", Verb::word)),
        Span::styled(&names[record.namespace], theme::TEAL),
        Span::raw(texts.get(slow.id).map_or_else(|| names[record.resource].to_owned(), object_of)),
        Span::raw(&names[record.client]),
        Span::styled(scene.phase_name_at(slow.start), theme::DIM),
    ])
}

/// Why there are no slow traces, which is not always that nothing was slow.
pub fn none_because(scene: &Scene) -> String {
    match scene.snapshot().traces_logged() {
        _ if scene.snapshot().timeline.audit_events() > 0 => "No request in the audit log took 500 ms or more.",
        Some(true) => "No request took 500 ms or more.",
        Some(false) => {
            "Traces are not logged: from 1.31 on they need kube-apiserver -v=2. Or give the audit log beside this one."
        }
        None => "This log has no traces. It does not state its version; from 1.31 on they need kube-apiserver -v=2.",
    }
    .to_owned()
}

fn index(scene: &Scene, row: usize) -> usize {
    match &scene.view.arranged {
        Arranged::SlowestFirst(order) => order[row] as usize,
        _ => scene.view.slow.get(row).unwrap_or_default(),
    }
}

fn slow(scene: &Scene, row: usize) -> &Slow {
    &scene.snapshot().requests.slow[index(scene, row)]
}

impl List for Traces {
    fn title(&self, scene: &Scene) -> String {
        format!("S{}s", &summary::slow_noun(scene.snapshot())[1..])
    }

    fn count(&self, scene: &Scene) -> (usize, usize) {
        (scene.view.slow.len(), scene.snapshot().requests.slow.len())
    }

    fn empty(&self, scene: &Scene) -> String {
        none_because(scene)
    }

    fn header(&self, scene: &Scene, width: usize) -> Option<Line<'static>> {
        (self.len(scene) > 0).then(|| table(scene, width).header())
    }

    fn row(&self, scene: &Scene, texts: &mut Texts, row: usize, width: usize) -> Vec<Line<'static>> {
        let slow = slow(scene, row);
        vec![line(scene, texts, slow, Span::styled(scene.snapshot().clock(slow.start), theme::DIM), width)]
    }

    fn caption(&self, scene: &Scene) -> String {
        let order = if self.follows_time(scene) { "by time" } else { "slowest first" };
        if self.len(scene) > 0 { format!("{order} · ? inferred") } else { String::new() }
    }

    fn spot(&self, scene: &Scene, row: usize) -> Option<Spot> {
        let slow = slow(scene, row);
        Some(Spot::new(slow.start, slow.id))
    }

    fn find(&self, scene: &Scene, spot: Spot) -> Option<usize> {
        let (all, index) = (&scene.snapshot().requests.slow, scene.slow_index(spot));
        Some(match (&scene.view.arranged, all.get(index)) {
            (Arranged::SlowestFirst(order), Some(wanted)) => {
                let key = |index: usize| (!all[index].millis, index);
                partition_point(order.len(), |row| key(order[row] as usize) < (!wanted.millis, index))
            }
            _ => scene.view.slow.rank(index),
        })
    }

    fn follows_time(&self, scene: &Scene) -> bool {
        !matches!(scene.view.arranged, Arranged::SlowestFirst(_))
    }

    fn records(&self, scene: &Scene, row: usize) -> Vec<RecordId> {
        let id = slow(scene, row).id;
        [scene.snapshot().timeline.parts(id), vec![id]].concat()
    }

    fn detail(&self, scene: &Scene, row: usize, width: usize) -> Detail {
        detail::request(scene, index(scene, row), width)
    }
}
