//! The lines below the phases: the critical path, the installer, what the API server logged, and what has no phase.

use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::cells::{Cells, GAP};
use crate::analysis::compare::Comparison;
use crate::analysis::{IncidentKind, Lane};
use crate::base::text;
use crate::formats::apiserver::Class;
use crate::present::chart;
use crate::tui::axis::Axis;
use crate::tui::theme;
use crate::tui::view_state::ViewState;

const HEIGHTS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// A lane that would be empty is left out. If there is no room for all, the last of these go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Path,
    Slow,
    Webhooks,
    Troubles,
    Installer,
}

fn kinds(state: &ViewState) -> impl Iterator<Item = Kind> {
    let snapshot = state.snapshot();
    let events = &snapshot.events;
    let is_troubled = events.servers.restarts().next().is_some()
        || !events.gaps.is_empty()
        || !state.problems.unexplained.is_empty();
    let all = [
        (
            Kind::Path,
            !snapshot.install.path.is_empty() && !snapshot.install.workloads.is_empty(),
        ),
        (Kind::Installer, snapshot.install.installer.span.is_some()),
        (Kind::Slow, !snapshot.requests.slow.is_empty()),
        (Kind::Webhooks, !events.incidents.list.is_empty()),
        (Kind::Troubles, is_troubled),
    ];
    all.into_iter()
        .filter_map(|(kind, has_any)| has_any.then_some(kind))
}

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
    kinds(state).count() + absent(state).len()
}

pub fn lines(state: &ViewState, labels: usize, axis: Axis) -> Vec<Line<'static>> {
    let listing = |(label, names): (&str, Vec<&str>)| {
        let mut lists = (1..=names.len().min(40))
            .rev()
            .map(|most| text::list(&names, most));
        let list = lists
            .find(|list| list.width() <= axis.columns)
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
            .saturating_sub(kinds(state).take(1).count()),
    );
    let room = state.room.lanes - lists.len();
    let fits = |kind: &Kind| kinds(state).filter(|other| other < kind).count() < room;
    let lanes = kinds(state)
        .filter(fits)
        .map(|kind| lane(state, kind, labels, axis));
    lanes.chain(lists.into_iter().map(listing)).collect()
}

/// Only the lanes that come from the API server's log.
pub fn of_server(state: &ViewState, labels: usize, axis: Axis) -> Vec<Line<'static>> {
    let own = kinds(state).filter(|kind| !matches!(kind, Kind::Path | Kind::Installer));
    own.map(|kind| lane(state, kind, labels, axis)).collect()
}

fn lane(state: &ViewState, kind: Kind, labels: usize, axis: Axis) -> Line<'static> {
    let snapshot = state.snapshot();
    let (label, cells) = match kind {
        Kind::Path => (
            "critical path (c)",
            Cells::bar(
                axis,
                &Lane::Path(&snapshot.install.path).intervals(snapshot),
            ),
        ),
        Kind::Installer => ("installer's tasks (t)", tasks(state, axis)),
        Kind::Slow => ("slow traces", slow(state, axis)),
        Kind::Webhooks => ("webhooks", webhooks(state, axis)),
        Kind::Troubles => ("! errors, ↻ restarts", troubles(state, axis)),
    };
    cells.after(
        vec![Span::styled(text::fit(label, labels), theme::DIM)],
        state.shown_cursor(),
    )
}

/// Each task that is long enough to be seen begins with a tick.
fn tasks(state: &ViewState, axis: Axis) -> Cells {
    let tasks = Lane::Tasks.intervals(state.snapshot());
    let mut cells = Cells::bar(axis, &tasks);
    for task in tasks
        .iter()
        .filter(|task| axis.column(task.period.end) - axis.column(task.period.start) >= 2)
    {
        cells.set(
            axis.column(task.period.start),
            '╞',
            theme::tone(chart::mark(task.activity).tone),
        );
    }
    cells
}

/// How many slow traces start in each column, found by binary search at its edges.
fn slow(state: &ViewState, axis: Axis) -> Cells {
    let all = &state.snapshot().requests.slow;
    let before = |column| {
        let edge = axis.time(column);
        state
            .view
            .slow
            .rank(all.partition_point(|slow| slow.start < edge))
    };
    let edges: Vec<usize> = (0..=axis.columns).map(before).collect();
    let most = edges
        .windows(2)
        .map(|pair| pair[1] - pair[0])
        .max()
        .unwrap_or(0)
        .max(HEIGHTS.len());
    let mut cells = Cells::new(axis);
    for (column, pair) in (0..)
        .zip(edges.windows(2))
        .filter(|(_, pair)| pair[1] > pair[0])
    {
        let cause = state
            .view
            .slow
            .get(pair[0])
            .map(|index| theme::cause(all[index].cause));
        cells.set(
            column,
            HEIGHTS[((pair[1] - pair[0]) * HEIGHTS.len()).div_ceil(most) - 1],
            cause.unwrap_or_default(),
        );
    }
    cells
}

/// Where incidents share a column, the gravest shows.
fn webhooks(state: &ViewState, axis: Axis) -> Cells {
    let all = &state.snapshot().events.incidents.list;
    let mut denials = Vec::new();
    let mut failures = Vec::new();
    let mut rejections = Vec::new();
    for incident in state.view.incidents.iter().map(|index| &all[index]) {
        let layer = match incident.kind {
            IncidentKind::Denial => &mut denials,
            IncidentKind::Failure if incident.rejected() == 0 => &mut failures,
            IncidentKind::Failure | IncidentKind::Conversion => &mut rejections,
        };
        layer.push((incident.occurrences.first, incident.occurrences.last));
    }
    let mut cells = Cells::new(axis);
    for (layer, symbol, style) in [
        (denials, '•', theme::BLUE),
        (failures, '▲', theme::PURPLE),
        (rejections, '✖', theme::RED),
    ] {
        for (first, last) in layer {
            cells.fill(first, last, symbol, style);
        }
    }
    cells
}

fn troubles(state: &ViewState, axis: Axis) -> Cells {
    let (mut cells, events) = (Cells::new(axis), &state.snapshot().events);
    let groups = || {
        state
            .problems
            .unexplained
            .iter()
            .map(|&index| &events.problems.list[index])
    };
    let mut mark = |time, symbol, style| cells.set(axis.column(time), symbol, style);
    groups()
        .flat_map(|group| [group.occurrences.first, group.occurrences.last])
        .for_each(|time| mark(time, '!', theme::ORANGE));
    events
        .servers
        .restarts()
        .for_each(|start| mark(start.time, '↻', theme::BOLD));
    events
        .gaps
        .iter()
        .for_each(|(time, _)| mark(*time, '?', theme::RED));
    groups()
        .filter(|group| group.class == Class::Crash)
        .for_each(|group| mark(group.occurrences.first, '✖', theme::RED));
    cells
}
