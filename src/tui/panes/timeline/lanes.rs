//! The lines below the chart's rows: its lanes, and the components that have no phase.

use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::cells::Cells;
use crate::analysis::compare::Comparison;
use crate::base::text;
use crate::present::chart::{Scale, SideLane};
use crate::present::table::GAP;
use crate::tui::theme;
use crate::tui::view_state::ViewState;

/// The components that have no phase, by the reason.
fn absent(state: &ViewState) -> Vec<(&'static str, Vec<&str>)> {
    let phases = state.phases();
    let skipped = state
        .comparison
        .iter()
        .flat_map(Comparison::skipped)
        .map(|row| &*row.name);
    let mut lists = vec![
        ("skipped", skipped.collect::<Vec<_>>()),
        (
            "preinstalled",
            phases.preinstalled.iter().map(|name| &**name).collect(),
        ),
        (
            "first seen",
            phases.first_seen.iter().map(|(name, _)| &**name).collect(),
        ),
    ];
    lists.retain(|(_, names)| !names.is_empty());
    lists
}

/// How many lines [`lines`] gives if there is room.
pub fn count(state: &ViewState) -> usize {
    state.lanes().count() + absent(state).len()
}

pub fn lines(state: &ViewState, labels: usize, scale: Scale) -> Vec<Line<'static>> {
    let listing = |(label, names): (&str, Vec<&str>)| {
        let mut lists = (1..=names.len().min(40))
            .rev()
            .map(|most| text::list(&names, most));
        let list = lists
            .find(|list| list.width() <= scale.columns)
            .unwrap_or_else(|| text::list(&names, 1));
        Line::from(vec![
            Span::styled(text::fit(label, labels + GAP), theme::DIM),
            Span::raw(list),
        ])
    };
    let mut lists = absent(state);
    // The first lane tells more than any list.
    lists.truncate(
        state
            .room
            .lanes
            .saturating_sub(state.lanes().take(1).count()),
    );
    let lanes = state.lanes().take(state.room.lanes - lists.len());
    let lanes = lanes.map(|lane| line(state, lane, labels, scale));
    lanes.chain(lists.into_iter().map(listing)).collect()
}

pub fn line(state: &ViewState, lane: SideLane, labels: usize, scale: Scale) -> Line<'static> {
    let row = state.chart().lane(lane, scale);
    let label = theme::span(row.name.tone.cell(text::fit(&row.name.text, labels)));
    Cells::for_row(state, scale, &row).after(label.into(), state)
}
