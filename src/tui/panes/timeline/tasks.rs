//! The installer's tasks.

use ratatui::text::Line;

use super::cells::{self, Cells};
use crate::analysis::Lane;
use crate::analysis::install::{Evidence, Task};
use crate::model::Texts;
use crate::present::chart::Scale;
use crate::present::stories;
use crate::present::table::GAP;
use crate::present::tables::install::tasks;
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

impl List for Tasks {
    fn title(&self, _: &ViewState) -> String {
        "Tasks".to_owned()
    }

    fn count(&self, state: &ViewState) -> (usize, usize) {
        (all(state).len(), all(state).len())
    }

    fn empty(&self, _: &ViewState) -> String {
        "This input has no output of an installer. Give Ansible's beside it.".to_owned()
    }

    fn header(&self, state: &ViewState, width: usize) -> Vec<Line<'static>> {
        let titles = table::header(&tasks(state.snapshot()), labels_width(state, width));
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
            &tasks(state.snapshot()),
            &&all(state)[row],
            labels_width(state, width),
        );
        vec![
            Cells::new(
                state,
                scale(state, width),
                &state.chart().bars(Lane::Task(row)),
            )
            .after(labels, state),
        ]
    }

    fn caption(&self, state: &ViewState) -> String {
        if state.is_filtered() {
            "the filter does not apply to tasks"
        } else {
            ""
        }
        .to_owned()
    }

    fn highlight(&self, state: &ViewState, width: usize) -> usize {
        labels_width(state, width)
    }

    fn row_key(&self, state: &ViewState, row: usize) -> Option<RowKey> {
        let start = all(state)[row].start.unwrap_or(state.snapshot().start);
        Some(RowKey::at(start).named(RowName::new(("task", row))))
    }

    fn evidence(&self, _: &ViewState, row: usize) -> Option<Evidence> {
        Some(Evidence::Task(row))
    }

    fn sentence(&self, state: &ViewState, row: usize) -> Option<String> {
        Some(stories::task(state.snapshot(), &all(state)[row]))
    }

    fn detail(&self, state: &ViewState, row: usize, width: usize) -> Detail {
        detail::task(state, row, width)
    }
}
