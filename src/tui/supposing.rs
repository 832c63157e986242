//! "What if?": the chart as it would have been without one wait, or with one piece of advice followed.

use std::sync::Arc;

use super::app::{App, Bookmark};
use super::panes::{self, Pane};
use super::scroll::ListState;
use super::view_state::{TimelineView, ViewState};
use crate::analysis::Snapshot;
use crate::analysis::install::{Install, Step};
use crate::present::{advice, supposition};
use crate::query::View;

pub struct Supposition {
    /// The newest view of the run as it is.
    actual: View,
    /// The snapshot that the wait was taken from.
    pub before: Arc<Snapshot>,
    pub question: String,
    pub answer: Vec<String>,
    /// Where the user was.
    bookmark: Bookmark,
}

struct Change {
    question: String,
    supposed: Snapshot,
    /// The one to select in the chart.
    phase: Option<usize>,
}

impl ViewState {
    /// The view to show in place of `view`, which is kept for when the supposition ends. While a live run goes on, the
    /// supposed one stays as it is.
    pub fn supposed(&mut self, view: View) -> View {
        let Some(supposition) = &mut self.supposition else {
            return view;
        };
        supposition.actual = view.clone();
        if !Arc::ptr_eq(&view.snapshot, &supposition.before) {
            return self.view.clone();
        }
        View {
            snapshot: self.view.snapshot.clone(),
            ..view
        }
    }
}

impl App {
    pub(super) fn toggle_supposition(&mut self) {
        if let Some(bookmark) = self.end_supposition() {
            return self.return_to(bookmark);
        }
        let Change {
            question,
            supposed,
            phase,
        } = match self.selected_change() {
            Ok(change) => change,
            Err(obstacle) => return self.say(obstacle),
        };
        let before = self.state.view.snapshot.clone();
        let supposed = Arc::new(supposed);
        let mut answer = vec![supposition::answer(&before, &supposed)];
        answer.extend(supposition::successor(&before, &supposed));
        let bookmark = self.bookmark(None);
        let was_outline =
            self.pane == Pane::Phases && self.state.options.timeline_view == TimelineView::Phases;
        self.pause();
        self.switch_to(Pane::Phases);

        let actual = self.state.view.clone();
        self.state.set_view(View {
            snapshot: supposed,
            ..actual.clone()
        });
        self.state.supposition = Some(Supposition {
            actual,
            before,
            question,
            answer,
            bookmark,
        });
        self.state.options.timeline_view = TimelineView::Phases;
        self.state.shows_cursor = false;
        if !was_outline {
            self.lists[Pane::Phases as usize] = ListState {
                row_key: phase.map(|index| panes::phase_key(&self.state.phases().list[index])),
                ..ListState::default()
            };
        }
        self.relocate();
    }

    /// The selected advice followed, or the selected wait taken away; else why neither can be shown.
    fn selected_change(&self) -> Result<Change, &'static str> {
        let snapshot = self.state.snapshot();
        if self.pane == Pane::Phases
            && self.state.options.timeline_view == TimelineView::Advice
            && let Some(row) = self.selected_row(Pane::Phases)
        {
            let advice = &snapshot.advice[row];
            return Ok(Change {
                question: format!(
                    "What if this were done? {}",
                    advice::sentence(snapshot, advice)
                ),
                supposed: snapshot
                    .following(advice)
                    .ok_or("This changes the order of phases, which cannot be drawn")?,
                phase: advice
                    .objects
                    .first()
                    .map(|&index| snapshot.install.workloads[index].phase),
            });
        }
        let step = self
            .ask_selected(|list, state, row| list.wait(state, row))
            .ok_or("This row has no wait to take away")?;
        if has_not_ended(&snapshot.install, &step) {
            return Err("This wait has not ended, so nothing shows what would have followed it");
        }
        Ok(Change {
            question: supposition::question(&snapshot.install, &step),
            supposed: snapshot.without(|other| other.holder() == step.holder()),
            phase: step.phase,
        })
    }

    /// Shows the run as it is. Gives where the user was before the supposition, if there was one.
    pub(super) fn end_supposition(&mut self) -> Option<Bookmark> {
        let supposition = self.state.supposition.take()?;
        self.state.set_view(supposition.actual);
        self.relocate();
        Some(supposition.bookmark)
    }
}

fn has_not_ended(install: &Install, step: &Step) -> bool {
    let Some((workload, wait)) = install.workload_and_wait_of(step) else {
        return step.task.is_some() && step.task == install.installer.failed_task;
    };
    workload
        .trouble
        .as_ref()
        .is_some_and(|trouble| trouble.period.start == wait.period.start)
}
