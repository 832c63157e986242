//! The installer's steps, each of which unfolds into those within it.

use ratatui::text::Line;

use super::cells::{self, Cells};

use crate::analysis::install::{Evidence, Step, Task};
use crate::model::Texts;
use crate::present::chart::Scale;
use crate::present::stories;
use crate::present::table::GAP;
use crate::present::tables::install::steps;
use crate::tui::detail_text::Detail;
use crate::tui::panes::list::List;
use crate::tui::row_key::{RowKey, RowName};
use crate::tui::view_state::ViewState;
use crate::tui::{detail, table};

pub struct Tasks;

fn all(state: &ViewState) -> &[Task] {
    &state.snapshot().install.installer.tasks
}

/// Output without times has no chart.
fn labels_width(state: &ViewState, width: usize) -> usize {
    if state.snapshot().install.installer.span.is_some() {
        (width * 2 / 3).min(90)
    } else {
        width.saturating_sub(GAP)
    }
}

fn scale(state: &ViewState, width: usize) -> Scale {
    cells::scale(state, width, labels_width(state, width))
}

pub fn step_key(state: &ViewState, index: usize) -> RowKey {
    let start = all(state)[index].start.unwrap_or(state.snapshot().start);
    RowKey::at(start).named(RowName::new(("task", index)))
}

impl List for Tasks {
    fn title(&self, _: &ViewState) -> String {
        "Steps".to_owned()
    }

    fn count(&self, state: &ViewState) -> (usize, usize) {
        (all(state).len(), all(state).len())
    }

    fn len(&self, state: &ViewState) -> usize {
        state.steps.len()
    }

    fn empty(&self, _: &ViewState) -> String {
        "This input has no output of an installer. Give that beside it.".to_owned()
    }

    fn header(&self, state: &ViewState, width: usize) -> Vec<Line<'static>> {
        let titles = table::header(&steps(state.snapshot()), labels_width(state, width));
        vec![cells::ruler(state, scale(state, width), titles)]
    }

    fn row(
        &self,
        state: &ViewState,
        _: &mut Texts,
        row: usize,
        width: usize,
    ) -> Vec<Line<'static>> {
        let labels = table::row(
            &steps(state.snapshot()),
            &state.steps[row],
            labels_width(state, width),
        );
        vec![
            Cells::for_row(
                state,
                scale(state, width),
                &state.chart().task(state.steps[row].index),
            )
            .after(labels, state),
        ]
    }

    fn caption(&self, state: &ViewState) -> String {
        if state.is_filtered() {
            "the filter does not apply to steps"
        } else {
            ""
        }
        .to_owned()
    }

    fn highlight(&self, state: &ViewState, width: usize) -> usize {
        labels_width(state, width)
    }

    fn row_key(&self, state: &ViewState, row: usize) -> Option<RowKey> {
        Some(step_key(state, state.steps[row].index))
    }

    fn evidence(&self, state: &ViewState, row: usize) -> Option<Evidence> {
        Some(Evidence::Task(state.steps[row].index))
    }

    fn sentence(&self, state: &ViewState, row: usize) -> Option<String> {
        Some(stories::task(
            state.snapshot(),
            &all(state)[state.steps[row].index],
        ))
    }

    /// The object that the run waited for longest during the step.
    fn workload(&self, state: &ViewState, row: usize) -> Option<usize> {
        let period = all(state)[state.steps[row].index].period()?;
        let path = state.snapshot().install.path.iter();
        let during =
            path.filter_map(|step| Some((step.period.within(period)?.length(), step.workload()?)));
        Some(during.max()?.1)
    }

    fn wait(&self, state: &ViewState, row: usize) -> Option<Step> {
        let task = state.steps[row].index;
        let steps = state.snapshot().install.all_steps().iter();
        let own = steps.filter(|step| step.task == Some(task));
        own.max_by_key(|step| step.period.length()).cloned()
    }

    fn detail(&self, state: &ViewState, row: usize, width: usize) -> Detail {
        detail::task(state, state.steps[row].index, width)
    }
}
