//! The labels and the look of a row: a phase, a workload, or phases that share a line.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::Span;

use super::cells::Cells;
use super::columns::{Labels, folded_name};
use crate::analysis::install::{State, WaitCause};
use crate::analysis::{Activity, Phase, compare};
use crate::base::time::{Duration, Period, Time};
use crate::present::{chart, comparison, labels, waits};
use crate::tui::axis::Axis;
use crate::tui::outline::NOTABLE_SLOWDOWN;
use crate::tui::theme;
use crate::tui::view_state::ViewState;

/// Only a fault is coloured, so that it stands out.
fn cause_style(cause: WaitCause) -> Style {
    if cause.is_fault() {
        theme::tone(chart::mark(Activity::Wait(cause)).tone)
    } else {
        theme::DIM
    }
}

pub fn phase_row(state: &ViewState, index: usize, bar: &mut Cells, axis: Axis) -> Labels {
    let snapshot = state.snapshot();
    let phase = &state.phases().list[index];
    let compared = state.compared(phase);
    let is_stuck = snapshot.install.outcome.state == State::Stuck
        && snapshot.install.outcome.phase == Some(index);
    let is_over = phase.open && compared.is_some_and(|row| row.slowdown().is_some());
    let mut workloads = phase
        .workloads
        .iter()
        .map(|&index| &snapshot.install.workloads[index]);
    let is_held_by_fault =
        workloads.any(|workload| workload.cause().is_some_and(WaitCause::is_fault));
    let style = if !state.view.phases.contains(index) {
        theme::DIM
    } else if is_stuck || is_over && state.is_overdue() {
        theme::RED
    } else if is_over || phase.open && is_held_by_fault {
        theme::ORANGE.patch(theme::BOLD)
    } else if phase.open && state.quiet.is_some() {
        theme::GREEN
    } else {
        theme::PLAIN
    };
    if phase.open {
        bar.leave_open();
    }
    if let Some(row) = compared {
        mark_baseline(state, bar, axis, phase, row);
    }
    if style == theme::DIM {
        bar.recolour(Time::MIN, theme::DIM);
    }

    let lead = match state.options.folding.is_unfolded(&state.view, index, phase) {
        _ if snapshot.install.workloads.is_empty() => "",
        _ if phase.workloads.is_empty() => "  ",
        true => "− ",
        false => "+ ",
    };
    let may_change = if phase.provisional && !phase.parallel && state.quiet.is_some() {
        "~"
    } else {
        ""
    };
    let held_by = labels::held_by(snapshot, index);
    Labels {
        lead: Span::styled(lead, theme::DIM),
        name: Span::styled(labels::phase_name(state.phases(), phase), style),
        took: Span::styled(
            format!("{may_change}{}", labels::phase_time(snapshot, phase)),
            style,
        ),
        difference: compared.map(difference).unwrap_or_default(),
        cause: held_by
            .map(|(cause, words)| Span::styled(words, cause_style(cause)))
            .unwrap_or_default(),
    }
}

pub fn workload_row(state: &ViewState, index: usize, bar: &mut Cells) -> Labels {
    let install = &state.snapshot().install;
    let workload = &install.workloads[index];
    if workload.trouble.is_some() {
        bar.leave_open();
    }
    let phase = &state.phases().list[workload.phase];
    let is_cause = install.outcome.state == State::Stuck && install.outcome.workload == Some(index);
    let (sign, style) = match workload.cause() {
        _ if is_cause => ("✖ ", theme::RED),
        Some(cause) if cause.is_fault() || workload.is_left_behind => ("▲ ", theme::ORANGE),
        _ if workload.is_late => ("", theme::DIM),
        _ => ("", theme::PLAIN),
    };
    let cause = workload.main_wait().map(|wait| {
        let label = match wait.cause {
            WaitCause::Init | WaitCause::Config => waits::awaited(install, workload, wait),
            _ => waits::label(install, workload, wait),
        };
        let words: Vec<&str> = label
            .split(' ')
            .map(|word| without_phase(word, phase))
            .collect();
        Span::styled(words.join(" "), cause_style(wait.cause))
    });
    Labels {
        lead: Span::default(),
        name: Span::styled(
            format!(
                "{sign}{} {}",
                labels::short_kind(workload.kind),
                without_phase(&workload.name, phase)
            ),
            style,
        ),
        took: Span::styled(labels::workload_length(workload), style),
        difference: Span::default(),
        cause: cause.unwrap_or_default(),
    }
}

/// `db-sync` for `glance-db-sync`, since the phase's name is on the line above.
fn without_phase<'a>(name: &'a str, phase: &Phase) -> &'a str {
    let rest = name.strip_prefix(&*phase.name);
    rest.and_then(|rest| rest.strip_prefix('-')).unwrap_or(name)
}

pub fn folded_row(state: &ViewState, folded: &Range<usize>) -> Labels {
    let phases = &state.phases().list[folded.clone()];
    let sequential = phases
        .iter()
        .filter(|phase| !phase.parallel || state.phases().are_measured);
    let differences = phases
        .iter()
        .filter_map(|phase| state.compared(phase)?.delta());
    let difference = differences.reduce(|sum, more| sum + more);
    let period = sequential.map(Phase::period).reduce(Period::joined);
    Labels {
        lead: Span::styled("… ", theme::DIM),
        name: Span::styled(folded_name(phases.len()), theme::DIM),
        took: Span::styled(
            period
                .map(|period| period.length().to_string())
                .unwrap_or_default(),
            theme::DIM,
        ),
        difference: Span::styled(
            difference.map(Duration::signed).unwrap_or_default(),
            theme::DIM,
        ),
        cause: Span::default(),
    }
}

fn difference(row: &compare::Row) -> Span<'static> {
    let style = match row
        .weight()
        .filter(|time| time.abs() >= NOTABLE_SLOWDOWN && !row.is_ordinary())
    {
        Some(time) if time > Duration::ZERO => theme::RED,
        Some(_) => theme::GREEN,
        None => theme::DIM,
    };
    let is_new = row.usual.is_none().then(|| "new".to_owned());
    Span::styled(
        comparison::difference(row).or(is_new).unwrap_or_default(),
        style,
    )
}

/// Marks where the phase would have ended at the baseline's pace. What it has run over turns red, unless its waits
/// have colours of their own.
fn mark_baseline(
    state: &ViewState,
    bar: &mut Cells,
    axis: Axis,
    phase: &Phase,
    row: &compare::Row,
) {
    let Some(usual) = row.usual.as_ref().filter(|usual| !usual.lower_bound) else {
        return;
    };
    let usual_end = phase.start + usual.median;
    if row.slowdown().is_some() && !state.phases().are_measured {
        bar.recolour(usual_end, theme::RED);
    }
    let end = if phase.open { state.now() } else { phase.end };
    let column = axis.column(usual_end);
    if (column - axis.column(end)).abs() > 1 && column > axis.column(phase.start) {
        bar.set(column, '│', theme::BOLD);
    }
}
