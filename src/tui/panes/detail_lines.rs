//! The detail is a pane too, so that its lines scroll and lead to their evidence.

use ratatui::text::Line;

use super::list::List;
use crate::analysis::install::Evidence;
use crate::model::Texts;
use crate::tui::detail_text::Detail;
use crate::tui::row_key::RowKey;
use crate::tui::view_state::ViewState;

pub struct DetailLines;

impl List for DetailLines {
    fn title(&self, state: &ViewState) -> String {
        if state.detail.title.is_empty() {
            "Detail".to_owned()
        } else {
            state.detail.title.clone()
        }
    }

    fn count(&self, state: &ViewState) -> (usize, usize) {
        (state.detail.lines.len(), state.detail.lines.len())
    }

    fn empty(&self, _: &ViewState) -> String {
        "Nothing is selected.".to_owned()
    }

    fn row(&self, state: &ViewState, _: &mut Texts, row: usize, _: usize) -> Vec<Line<'static>> {
        vec![state.detail.lines[row].text.clone()]
    }

    fn row_key(&self, state: &ViewState, row: usize) -> Option<RowKey> {
        state.detail.lines[row].row_key
    }

    fn evidence(&self, state: &ViewState, row: usize) -> Option<Evidence> {
        state.detail.lines[row].evidence.clone()
    }

    fn detail(&self, state: &ViewState, _: usize, _: usize) -> Detail {
        state.detail.clone()
    }
}
