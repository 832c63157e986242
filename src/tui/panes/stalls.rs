//! Stalls, one of which may be unfolded into its requests.

use std::ops::Range;

use ratatui::text::{Line, Span};

use super::{List, MARK_LIMIT, traces};
use crate::analysis::{Snapshot, Stall, summary};
use crate::model::{RecordId, Texts};
use crate::names::Name;
use crate::parse::Record;
use crate::query::Arranged;
use crate::text::count;
use crate::tui::detail::{self, Detail};
use crate::tui::scene::{Scene, Spot};
use crate::tui::theme;

/// Tells a stall's own row from that of its first member.
const HEAD: u8 = 1;

pub struct Stalls;

enum Row {
    Stall(usize),
    /// The index of the slow trace, and whether it is the last one listed.
    Member(usize, bool),
}

pub fn stall_spot(scene: &Scene, stall: &Stall) -> Spot {
    Spot { time: stall.start, id: scene.snapshot().requests.slow[stall.rows().start].id, variant: HEAD }
}

/// The index of the stall that `spot` is in, or else of the next one.
pub fn stall_at(scene: &Scene, spot: Spot) -> usize {
    let index = scene.slow_index(spot);
    scene.snapshot().requests.stalls.partition_point(|stall| stall.rows().end <= index)
}

/// The place of a stall among those listed.
fn rank(scene: &Scene, stall: usize) -> usize {
    match &scene.view.arranged {
        Arranged::LongestStallFirst(order) => {
            let stalls = &scene.snapshot().requests.stalls;
            let key = |index: usize| (-stalls.get(index).map_or(0, |stall| stall.length().as_millis()), index);
            order.partition_point(|&other| key(other as usize) < key(stall))
        }
        _ => scene.view.stalls.rank(stall),
    }
}

/// The unfolded stall's row, and the rows of `view.slow` that follow it.
fn unfolded(scene: &Scene) -> Option<(usize, Range<usize>)> {
    let requests = &scene.snapshot().requests;
    let first = scene.slow_at(Spot { id: scene.options.unfolded?, ..Spot::default() })?;
    let stall = requests.stall_of(first).filter(|&stall| scene.view.stalls.contains(stall))?;
    let rows = requests.stalls[stall].rows();
    Some((rank(scene, stall), scene.view.slow.rank(rows.start)..scene.view.slow.rank(rows.end)))
}

fn row_at(scene: &Scene, row: usize) -> Row {
    let place = match unfolded(scene) {
        Some((head, members)) if row > head + members.len() => row - members.len(),
        Some((head, members)) if row > head => {
            let nth = members.start + row - head - 1;
            return Row::Member(scene.view.slow.get(nth).unwrap_or_default(), nth + 1 == members.end);
        }
        _ => row,
    };
    Row::Stall(match &scene.view.arranged {
        Arranged::LongestStallFirst(order) => order[place] as usize,
        _ => scene.view.stalls.get(place).unwrap_or_default(),
    })
}

/// The names among its first members, which are more than a column has room for.
fn victims(scene: &Scene, stall: &Stall, name: fn(&Record) -> Name) -> String {
    let Snapshot { timeline, requests, .. } = scene.snapshot();
    let mut names: Vec<&str> = Vec::new();
    for slow in requests.slow.range(stall.rows()).take(50).filter(|slow| slow.in_stall) {
        let name = &timeline.names[name(timeline.record(slow.id))];
        names.extend(Some(name).filter(|name| !name.is_empty() && !names.contains(name)));
    }
    names.join(", ")
}

impl List for Stalls {
    fn title(&self, _: &Scene) -> String {
        "Stalls".to_owned()
    }

    fn count(&self, scene: &Scene) -> (usize, usize) {
        (scene.view.stalls.len(), scene.snapshot().requests.stalls.len())
    }

    fn len(&self, scene: &Scene) -> usize {
        scene.view.stalls.len() + unfolded(scene).map_or(0, |(_, members)| members.len())
    }

    fn empty(&self, scene: &Scene) -> String {
        if scene.snapshot().requests.slow.is_empty() {
            return traces::none_because(scene);
        }
        "No two slow requests overlap or follow within 100 ms.".to_owned()
    }

    fn header(&self, scene: &Scene, width: usize) -> Option<Line<'static>> {
        (self.len(scene) > 0).then(|| traces::table(scene, width).header())
    }

    fn row(&self, scene: &Scene, texts: &mut Texts, row: usize, width: usize) -> Vec<Line<'static>> {
        let snapshot = scene.snapshot();
        vec![match row_at(scene, row) {
            Row::Member(index, is_last) => {
                let branch = Span::styled(if is_last { "  └" } else { "  ├" }, theme::DIM);
                traces::line(scene, texts, &snapshot.requests.slow[index], branch, width)
            }
            Row::Stall(index) => {
                let stall = &snapshot.requests.stalls[index];
                let sign = if unfolded(scene).is_some_and(|(head, _)| head == row) { '▾' } else { '▹' };
                let members = count(stall.members as usize, "request");
                traces::table(scene, width).row([
                    Span::raw(snapshot.clock(stall.start)),
                    Span::styled(stall.length().precise(), theme::duration(stall.length())),
                    Span::styled(summary::cause(stall.cause, stall.inferred), theme::cause(stall.cause)),
                    Span::raw(""),
                    Span::styled(victims(scene, stall, |record| record.namespace), theme::TEAL),
                    Span::styled(format!("{sign} {members} {}", &snapshot.timeline.names[stall.webhook]), theme::BOLD),
                    Span::raw(victims(scene, stall, |record| record.client)),
                    Span::styled(scene.phase_name_at(stall.start), theme::DIM),
                ])
            }
        }]
    }

    fn caption(&self, scene: &Scene) -> String {
        format!("{} · o unfolds · ? inferred", if self.follows_time(scene) { "by time" } else { "longest first" })
    }

    fn spot(&self, scene: &Scene, row: usize) -> Option<Spot> {
        let requests = &scene.snapshot().requests;
        Some(match row_at(scene, row) {
            Row::Stall(index) => stall_spot(scene, &requests.stalls[index]),
            Row::Member(index, _) => Spot::new(requests.slow[index].start, requests.slow[index].id),
        })
    }

    fn find(&self, scene: &Scene, spot: Spot) -> Option<usize> {
        let (place, member) = (rank(scene, stall_at(scene, spot)), scene.view.slow.rank(scene.slow_index(spot)));
        Some(match unfolded(scene) {
            Some((head, members)) if spot.variant != HEAD && members.contains(&member) => {
                head + 1 + member - members.start
            }
            Some((head, members)) if place > head => place + members.len(),
            _ => place,
        })
    }

    fn follows_time(&self, scene: &Scene) -> bool {
        !matches!(scene.view.arranged, Arranged::LongestStallFirst(_))
    }

    fn records(&self, scene: &Scene, row: usize) -> Vec<RecordId> {
        let requests = &scene.snapshot().requests;
        let rows = match row_at(scene, row) {
            Row::Stall(index) => requests.stalls[index].rows(),
            Row::Member(index, _) => index..index + 1,
        };
        requests.slow.range(rows).map(|slow| slow.id).take(MARK_LIMIT).collect()
    }

    fn detail(&self, scene: &Scene, row: usize, width: usize) -> Detail {
        match row_at(scene, row) {
            Row::Stall(index) => detail::stall(scene, index, width),
            Row::Member(index, _) => detail::request(scene, index, width),
        }
    }
}
