//! Each leader's worst renewal against its deadline.

use ratatui::text::{Line, Span};

use super::{List, MARK_LIMIT, clock_width, traces};
use crate::model::{RecordId, Texts};
use crate::tui::detail::{self, Detail};
use crate::tui::scene::{Scene, Spot};
use crate::tui::table::{Table, bar, column};
use crate::tui::theme;

pub struct Leases;

fn table(scene: &Scene, width: usize) -> Table<7> {
    let columns = [
        column("start", clock_width(scene.snapshot())),
        column("worst", 6).right(),
        column("deadline", 8).right(),
        column("", 10).from(90),
        column("", 7),
        column("lease", 16).grow(3),
        column("leader", 12).grow(2).from(70),
    ];
    Table::new(columns, width)
}

impl List for Leases {
    fn title(&self, _: &Scene) -> String {
        "Leases".to_owned()
    }

    fn count(&self, scene: &Scene) -> (usize, usize) {
        (scene.leases.len(), scene.snapshot().requests.leases.count())
    }

    fn empty(&self, scene: &Scene) -> String {
        if scene.snapshot().requests.slow.is_empty() {
            return traces::none_because(scene);
        }
        "No slow request was about a leader's lease.".to_owned()
    }

    fn header(&self, scene: &Scene, width: usize) -> Option<Line<'static>> {
        (!scene.leases.is_empty()).then(|| table(scene, width).header())
    }

    fn row(&self, scene: &Scene, _: &mut Texts, row: usize, width: usize) -> Vec<Line<'static>> {
        let (snapshot, lease) = (scene.snapshot(), &scene.leases[row]);
        let (words, style) = if lease.is_at_risk(snapshot) { ("at risk", theme::RED) } else { ("", theme::BLUE) };
        vec![table(scene, width).row([
            Span::styled(snapshot.clock(lease.start), theme::DIM),
            Span::raw(lease.worst.precise()),
            Span::raw(lease.deadline(snapshot).to_string()),
            Span::styled(bar(lease.share_of_deadline(snapshot), 10), style),
            Span::styled(words, style),
            Span::raw(&snapshot.timeline.names[lease.name]),
            Span::raw(&snapshot.timeline.names[lease.client]),
        ])]
    }

    fn caption(&self, _: &Scene) -> String {
        "deadlines are assumed; the rules set them".to_owned()
    }

    fn spot(&self, scene: &Scene, row: usize) -> Option<Spot> {
        let lease = &scene.leases[row];
        Some(Spot::new(lease.start, scene.snapshot().requests.slow[lease.row].id))
    }

    fn follows_time(&self, _: &Scene) -> bool {
        false
    }

    fn records(&self, scene: &Scene, row: usize) -> Vec<RecordId> {
        scene.leases[row].requests(scene.snapshot()).map(|slow| slow.id).take(MARK_LIMIT).collect()
    }

    fn detail(&self, scene: &Scene, row: usize, width: usize) -> Detail {
        detail::renewal(scene, scene.leases[row], width)
    }
}
