//! Each leader's worst renewal against its deadline.

use ratatui::text::Line;

use super::list::{List, MARK_LIMIT};
use super::traces;
use crate::model::{RecordId, Texts};
use crate::present::tables::server::leases;
use crate::tui::detail_text::Detail;
use crate::tui::row_key::RowKey;
use crate::tui::view_state::ViewState;
use crate::tui::{detail, table};

pub struct Leases;

impl List for Leases {
    fn title(&self, _: &ViewState) -> String {
        "Leases".to_owned()
    }

    fn count(&self, state: &ViewState) -> (usize, usize) {
        (state.leases.len(), state.snapshot().requests.leases.count())
    }

    fn empty(&self, state: &ViewState) -> String {
        if state.snapshot().requests.slow.is_empty() {
            return traces::none_because(state);
        }
        "No slow request was about a leader's lease.".to_owned()
    }

    fn header(&self, state: &ViewState, width: usize) -> Vec<Line<'static>> {
        vec![table::header(&leases(state.snapshot()), width)]
    }

    fn row(
        &self,
        state: &ViewState,
        _: &mut Texts,
        row: usize,
        width: usize,
    ) -> Vec<Line<'static>> {
        vec![table::row(
            &leases(state.snapshot()),
            &state.leases[row],
            width,
        )]
    }

    fn caption(&self, _: &ViewState) -> String {
        "deadlines are assumed; the rules set them".to_owned()
    }

    fn row_key(&self, state: &ViewState, row: usize) -> Option<RowKey> {
        let lease = &state.leases[row];
        Some(RowKey::new(
            lease.start,
            state.snapshot().requests.slow[lease.row].id,
        ))
    }

    fn follows_time(&self, _: &ViewState) -> bool {
        false
    }

    fn records(&self, state: &ViewState, row: usize) -> Vec<RecordId> {
        state.leases[row]
            .requests(state.snapshot())
            .map(|slow| slow.id)
            .take(MARK_LIMIT)
            .collect()
    }

    fn detail(&self, state: &ViewState, row: usize, width: usize) -> Detail {
        detail::renewal(state, state.leases[row], width)
    }
}
