//! Who suffered: the slow requests by namespace, resource, client, verb or phase.

use ratatui::text::{Line, Span};

use super::{List, traces};
use crate::analysis::{Dimension, Share};
use crate::model::Texts;
use crate::query::{self, Arranged};
use crate::text::number;
use crate::tui::detail::{self, Detail};
use crate::tui::scene::{Grouping, Scene, Spot};
use crate::tui::table::{Table, bar, column};
use crate::tui::theme;

pub struct Shares;

/// Empty until the search thread has caught up with the choice of dimension.
fn shares(scene: &Scene) -> &[Share] {
    match &scene.view.arranged {
        Arranged::Shares(dimension, shares) if Grouping::Shares(*dimension) == scene.options.grouping => shares,
        _ => &[],
    }
}

fn dimension(scene: &Scene) -> &'static str {
    match scene.options.grouping {
        Grouping::Shares(Dimension::Phase) => "phase",
        Grouping::Shares(dimension) => dimension.word(),
        _ => "",
    }
}

/// The filter term for a row, if the pane shows shares.
pub fn share_term(scene: &Scene, row: usize) -> Option<String> {
    shares(scene).get(row).map(|share| query::term(dimension(scene), &share.value))
}

fn table(scene: &Scene, width: usize) -> Table<6> {
    let figure = |title| column(title, 6).right();
    let columns = [
        column(dimension(scene), 14).grow(1),
        column("count", 9).right(),
        figure("median"),
        figure("p99"),
        figure("max"),
        column("", 4).grow(1),
    ];
    Table::new(columns, width)
}

impl List for Shares {
    fn title(&self, scene: &Scene) -> String {
        format!("Slow by {}", dimension(scene))
    }

    fn count(&self, scene: &Scene) -> (usize, usize) {
        traces::Traces.count(scene)
    }

    fn len(&self, scene: &Scene) -> usize {
        shares(scene).len()
    }

    fn empty(&self, scene: &Scene) -> String {
        if scene.view.slow.is_empty() { traces::none_because(scene) } else { "Counting…".to_owned() }
    }

    fn header(&self, scene: &Scene, width: usize) -> Option<Line<'static>> {
        (self.len(scene) > 0).then(|| table(scene, width).header())
    }

    fn row(&self, scene: &Scene, _: &mut Texts, row: usize, width: usize) -> Vec<Line<'static>> {
        let (all, table) = (shares(scene), table(scene, width));
        let (share, time) = (&all[row], |time: crate::time::Span| Span::styled(time.precise(), theme::duration(time)));
        vec![table.row([
            if share.value.is_empty() { Span::styled("(none)", theme::DIM) } else { Span::raw(&share.value) },
            Span::raw(number(share.count)),
            time(share.median),
            time(share.p99),
            time(share.max),
            Span::styled(bar(share.count as f64 / all[0].count as f64, table.width_of(5)), theme::BLUE),
        ])]
    }

    fn caption(&self, _: &Scene) -> String {
        "slow requests only · Enter filters by the row".to_owned()
    }

    fn highlight(&self, scene: &Scene, width: usize) -> usize {
        width.saturating_sub(table(scene, width).width_of(5) + 2)
    }

    fn spot(&self, scene: &Scene, row: usize) -> Option<Spot> {
        let (time, id) = shares(scene)[row].slowest;
        Some(Spot::new(time, id))
    }

    fn find(&self, scene: &Scene, spot: Spot) -> Option<usize> {
        shares(scene).iter().position(|share| share.slowest.1 == spot.id)
    }

    fn follows_time(&self, _: &Scene) -> bool {
        false
    }

    fn detail(&self, scene: &Scene, row: usize, width: usize) -> Detail {
        let slowest = self.spot(scene, row).and_then(|spot| scene.slow_at(spot));
        let detail = slowest.map(|index| detail::request(scene, index, width)).unwrap_or_default();
        Detail { title: format!("Its slowest: {}", detail.title), ..detail }
    }
}
