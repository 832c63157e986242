//! The phases on a time axis, each of which unfolds into its workloads.

use std::borrow::Cow;
use std::ops::Range;

use ratatui::text::{Line, Span};

use super::cells::Cells;
use super::columns::{Columns, FEWEST_ROWS, Labels};
use super::rows::{folded_row, phase_row, workload_row};
use super::{lanes, legend};
use crate::analysis::install::{Evidence, Workload, totals};
use crate::analysis::{Interval, Lane, Phase};
use crate::model::{RecordId, Texts};
use crate::present::{comparison, labels, stories};
use crate::tui::detail_text::Detail;
use crate::tui::outline::Row;
use crate::tui::panes::list::{List, TALLEST};
use crate::tui::spot::{RowName, Spot};
use crate::tui::view_state::{Room, Sort, ViewState};
use crate::tui::{detail, theme};

/// The borders and the axis.
const FRAME_LINES: usize = 3;
pub struct Phases;

/// How a box of this height is shared.
pub fn room_in(state: &ViewState, height: u16) -> Room {
    let lines = usize::from(height).saturating_sub(FRAME_LINES);
    let rows = state
        .frozen
        .map_or(state.unfitted_rows, |frozen| frozen.rows);
    // Lanes give way to phases, but keep a quarter.
    let lanes = lanes::count(state).min(lines.saturating_sub(rows).max(lines / 4));
    Room {
        rows: (lines - lanes).max(FEWEST_ROWS),
        lanes,
    }
}

pub fn phase_spot(phase: &Phase) -> Spot {
    Spot::maybe_record(phase.start, phase.first_id).named(phase_name(phase))
}

/// A workload in trouble stands for the time at which that began.
pub fn workload_spot(workload: &Workload) -> Spot {
    let time = workload
        .trouble
        .as_ref()
        .map_or(workload.start, |wait| wait.period.start);
    Spot::at(time).named(workload_name(workload))
}

fn phase_name(phase: &Phase) -> RowName {
    RowName::of(&phase.name)
}

fn workload_name(workload: &Workload) -> RowName {
    RowName::of((&workload.namespace, workload.kind, &workload.name))
}

impl List for Phases {
    fn title(&self, _: &ViewState) -> String {
        "Phases".to_owned()
    }

    fn count(&self, state: &ViewState) -> (usize, usize) {
        (state.view.phases.len(), state.phases().list.len())
    }

    /// A filter dims phases, since hiding them would leave holes in the timeline.
    fn len(&self, state: &ViewState) -> usize {
        state.outline.len()
    }

    fn lines(&self, state: &ViewState, _: usize) -> u16 {
        let rows = state
            .frozen
            .map_or(state.unfitted_rows, |frozen| frozen.rows);
        (rows.clamp(2, TALLEST) + FRAME_LINES + lanes::count(state)) as u16
    }

    fn empty(&self, state: &ViewState) -> String {
        let snapshot = state.snapshot();
        if !snapshot.install.installer.tasks.is_empty() {
            "No install is seen beyond the installer's tasks. Press t to list them."
        } else if snapshot.has_log() && !snapshot.is_audit_only() {
            "No install is seen: no Service gets its IP in this log, and no API group is shown to be new."
        } else {
            "No install is seen: no workload and no Helm release is in this input."
        }
        .to_owned()
    }

    fn header(&self, state: &ViewState, width: usize) -> Option<Line<'static>> {
        let columns = Columns::new(state, width);
        let titles = columns.titles(labels::length_title(state.snapshot()));
        let ticks = Cells::ticks(state, columns.axis(state));
        (!state.snapshot().is_empty()).then(|| ticks.after(vec![titles], None))
    }

    fn row(
        &self,
        state: &ViewState,
        _: &mut Texts,
        row: usize,
        width: usize,
    ) -> Vec<Line<'static>> {
        let columns = Columns::new(state, width);
        let row = &state.outline[row];
        let mut bar = Cells::bar(columns.axis(state), &intervals(state, row));
        let labels = match row {
            Row::Phase(index) => phase_row(state, *index, &mut bar, columns.axis(state)),
            Row::Workload { index, is_last } => Labels {
                lead: Span::styled(if *is_last { "  └ " } else { "  ├ " }, theme::DIM),
                ..workload_row(state, *index, &mut bar)
            },
            Row::Folded(phases) => folded_row(state, phases),
        };
        vec![bar.after(columns.spans(labels), state.shown_cursor())]
    }

    fn footer(&self, state: &ViewState, width: usize) -> Vec<Line<'static>> {
        let columns = Columns::new(state, width);
        lanes::lines(state, columns.labels(), columns.axis(state))
    }

    fn legend(&self, state: &ViewState, visible: Range<usize>, width: usize) -> Line<'static> {
        let sorted = match (state.options.phase_sort, &state.baseline) {
            (Sort::Time, _) => None,
            (Sort::Size, None) => Some("longest first"),
            (Sort::Size, Some(_)) => Some("most slowed first"),
        };
        let phases = state.phases();
        let shown = || {
            state.outline[visible.clone()].iter().filter_map(|row| {
                if let Row::Phase(index) = row {
                    Some(&phases.list[*index])
                } else {
                    None
                }
            })
        };
        let notes = [
            state.options.zoom.map(|_| "zoomed: Esc"),
            sorted,
            state.baseline.as_ref().map(|_| "│ baseline's end"),
            shown()
                .any(|phase| phase.parallel && !phases.are_measured)
                .then_some("↳ parallel"),
            shown()
                .any(|phase| labels::is_timed_until_next(state.snapshot(), phase))
                .then_some("~ until next"),
        ];
        let mut bars: Vec<Cow<[Interval]>> = state.outline[visible.clone()]
            .iter()
            .map(|row| intervals(state, row))
            .collect();
        bars.extend(
            [Lane::Path(&state.snapshot().install.path), Lane::Tasks]
                .map(|lane| lane.intervals(state.snapshot()).into()),
        );
        legend::line(
            state,
            &bars,
            Columns::new(state, width).axis(state),
            notes.into_iter().flatten().map(str::to_owned).collect(),
            width,
        )
    }

    fn highlight(&self, state: &ViewState, width: usize) -> usize {
        Columns::new(state, width).labels()
    }

    fn spot(&self, state: &ViewState, row: usize) -> Option<Spot> {
        let phases = &state.phases().list;
        Some(match &state.outline[row] {
            Row::Phase(index) => phase_spot(&phases[*index]),
            Row::Workload { index, .. } => {
                workload_spot(&state.snapshot().install.workloads[*index])
            }
            Row::Folded(folded) => phase_spot(&phases[folded.start]),
        })
    }

    fn find(&self, state: &ViewState, spot: Spot) -> Option<usize> {
        let phases = state.phases();
        let workloads = &state.snapshot().install.workloads;
        let named_workload = || {
            workloads
                .iter()
                .position(|workload| workload_name(workload) == spot.name)
        };
        let workload = spot.is_named().then(named_workload).flatten();
        let own_row = state
            .outline
            .iter()
            .position(|row| matches!(row, Row::Workload { index, .. } if Some(*index) == workload));

        let is_same = |phase: &Phase| {
            phase_name(phase) == spot.name || !spot.is_named() && phase.first_id == Some(spot.id)
        };
        let last_begun = || {
            phases
                .list
                .iter()
                .rposition(|phase| phase.start <= spot.time)
        };
        let phase = workload
            .map(|index| workloads[index].phase)
            .or_else(|| phases.list.iter().position(is_same));
        let phase = phase
            .or_else(|| phases.index_at(spot.time))
            .or_else(last_begun)?;
        own_row.or_else(|| {
            state.outline.iter().position(|row| match row {
                Row::Phase(index) => *index == phase,
                Row::Folded(folded) => folded.contains(&phase),
                Row::Workload { .. } => false,
            })
        })
    }

    fn records(&self, state: &ViewState, row: usize) -> Vec<RecordId> {
        let Row::Phase(index) = state.outline[row] else {
            return Vec::new();
        };
        state.phases().list[index]
            .evidence
            .iter()
            .map(|evidence| evidence.id)
            .collect()
    }

    fn evidence(&self, state: &ViewState, row: usize) -> Option<Evidence> {
        let install = &state.snapshot().install;
        let of_workload = |index: usize| {
            install.workloads[index].evidence_of(install.workloads[index].main_wait())
        };
        match state.outline[row] {
            Row::Phase(index) => {
                let by_longest_wait = totals(install.steps_of_phase(index))
                    .iter()
                    .find_map(|total| install.evidence_of(total.step));
                by_longest_wait.or_else(|| {
                    state.phases().list[index]
                        .workloads
                        .iter()
                        .find_map(|&index| of_workload(index))
                })
            }
            Row::Workload { index, .. } => of_workload(index),
            Row::Folded(_) => None,
        }
    }

    fn sentence(&self, state: &ViewState, row: usize) -> Option<String> {
        let snapshot = state.snapshot();
        let of_phase = |index: usize| {
            let phase = &state.phases().list[index];
            let usual = state
                .compared(phase)
                .map(|row| format!(" {}", comparison::of_phase(row)));
            stories::phase(snapshot, index, phase) + &usual.unwrap_or_default()
        };
        Some(match &state.outline[row] {
            Row::Phase(index) => of_phase(*index),
            Row::Workload { index, .. } => {
                stories::workload(snapshot, &snapshot.install.workloads[*index])
            }
            Row::Folded(phases) => phases.clone().map(of_phase).collect::<Vec<_>>().join("\n"),
        })
    }

    fn workload(&self, state: &ViewState, row: usize) -> Option<usize> {
        match state.outline[row] {
            Row::Phase(index) => state.phases().list[index].workloads.first().copied(),
            Row::Workload { index, .. } => Some(index),
            Row::Folded(_) => None,
        }
    }

    fn detail(&self, state: &ViewState, row: usize, width: usize) -> Detail {
        match &state.outline[row] {
            Row::Phase(index) => detail::phase(state, *index, width),
            Row::Workload { index, .. } => detail::workload(state, *index, width),
            Row::Folded(phases) => detail::folded(state, phases.clone(), width),
        }
    }
}

fn intervals<'a>(state: &'a ViewState, row: &Row) -> Cow<'a, [Interval]> {
    let lane = match row {
        Row::Phase(index) => Lane::Phase(*index, &state.phases().list[*index]),
        Row::Workload { index, .. } => Lane::Workload(*index),
        Row::Folded(phases) => return state.folded_bars().of(phases).into(),
    };
    lane.intervals(state.snapshot()).into()
}
