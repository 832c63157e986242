//! Changing what a pane lists: its grouping, its view, and what is unfolded.

use super::app::App;
use super::outline::Row;
use super::panes::{self, Pane};
use super::scroll::ListState;
use super::view_state::{Grouping, TimelineView};

impl App {
    pub(super) fn group_by(&mut self, grouping: Grouping) {
        self.switch_to(Pane::Traces);
        self.state.options.grouping = grouping;
        self.lists[Pane::Traces as usize] = ListState::default();
        if Pane::Traces.list(&self.state).follows_time(&self.state) {
            self.reveal(Pane::Traces, self.state.cursor);
        }
    }

    /// Shows the first pane in another view, or the phases again if it has that view already.
    pub(super) fn show_view(&mut self, timeline_view: TimelineView) {
        let is_shown =
            self.pane == Pane::Phases && self.state.options.timeline_view == timeline_view;
        let workload = self
            .selected_row(Pane::Phases)
            .and_then(|row| Pane::Phases.list(&self.state).workload(&self.state, row));
        self.switch_to(Pane::Phases);
        self.state.options.timeline_view = if is_shown {
            TimelineView::Phases
        } else {
            timeline_view
        };
        self.lists[Pane::Phases as usize] = ListState::default();
        self.lists[Pane::Detail as usize] = ListState::default();
        self.relocate();
        let workload = workload
            .filter(|_| is_shown)
            .map(|index| panes::workload_key(&self.state.snapshot().install.workloads[index]));
        let cursor = Some(self.state.cursor).filter(|_| {
            self.state.shows_cursor && Pane::Phases.list(&self.state).follows_time(&self.state)
        });
        if let Some(row_key) = workload.or(cursor) {
            self.reveal(Pane::Phases, row_key);
        }
    }

    /// The first pane's number always leads to the phases.
    pub(super) fn go_to_pane(&mut self, pane: Pane) {
        self.switch_to(pane);
        if pane == Pane::Phases && self.state.options.timeline_view != TimelineView::Phases {
            self.show_view(self.state.options.timeline_view);
        }
    }

    pub(super) fn unfold_phase(&mut self) {
        let Some(row) = self.selected_row(Pane::Phases) else {
            return;
        };
        let index = match self.state.outline[row] {
            Row::Phase(index) => index,
            Row::Workload { index, .. } => self.state.snapshot().install.workloads[index].phase,
            Row::Folded => self.state.folded[0],
        };
        let phase = self.state.phases().list[index].clone();
        let folding = &mut self.state.options.folding;
        match self.state.outline[row] {
            Row::Folded => folding.shows_every_phase = true,
            _ if phase.workloads.is_empty() => {
                return self.say("No workload of this phase is in the input");
            }
            _ => folding.choose(
                &phase,
                !folding.is_unfolded(&self.state.view, index, &phase),
            ),
        }
        self.state.frozen = None;
        self.state.refresh_outline();
        self.pause();
        self.reveal(Pane::Phases, panes::phase_key(&phase));
        // As many of its workloads as fit should come into view.
        let place = &mut self.lists[Pane::Phases as usize];
        let below = self.state.outline[place.row + 1..]
            .iter()
            .take_while(|row| matches!(row, Row::Workload { .. }))
            .count();
        place.top = place
            .top
            .max((place.row + below + 1).saturating_sub(place.page))
            .min(place.row);
    }

    pub(super) fn is_on_folded_phases(&self) -> bool {
        let is_outline = self.focus() == Pane::Phases
            && self.state.options.timeline_view == TimelineView::Phases;
        is_outline
            && self
                .selected_row(Pane::Phases)
                .is_some_and(|row| matches!(self.state.outline[row], Row::Folded))
    }

    pub(super) fn unfold(&mut self) {
        match (self.pane, self.state.options.grouping, self.selected_key()) {
            (Pane::Phases, ..) if self.state.options.timeline_view == TimelineView::Phases => {
                self.unfold_phase()
            }
            (Pane::Problems, ..) => self.state.options.show_noise = !self.state.options.show_noise,
            (Pane::Traces, Grouping::Stalls, Some(row_key)) => {
                let stall = self
                    .state
                    .snapshot()
                    .requests
                    .stalls
                    .get(panes::stall_at(&self.state, row_key));
                let Some(head) = stall.map(|stall| panes::stall_key(&self.state, stall)) else {
                    return;
                };
                self.state.options.unfolded =
                    Some(head.id).filter(|&id| self.state.options.unfolded != Some(id));
                self.pause();
                self.reveal(Pane::Traces, head);
                let place = &mut self.lists[Pane::Traces as usize];
                place.top = if self.state.options.unfolded.is_some() {
                    place.row
                } else {
                    place.top
                };
            }
            _ => self.say("Only phases, stalls and noise unfold"),
        }
    }
}
