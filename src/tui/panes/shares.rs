//! Who suffered: the slow requests by namespace, resource, client, verb or phase.

use ratatui::text::Line;

use super::list::List;
use super::traces;
use crate::analysis::{Dimension, Share};
use crate::model::Texts;
use crate::present::table::{GAP, Table};
use crate::present::tables::server::{self as tables, GAUGE_WIDTH};
use crate::query::{self, Arranged};
use crate::tui::detail_text::Detail;
use crate::tui::row_key::RowKey;
use crate::tui::view_state::{Grouping, ViewState};
use crate::tui::{detail, table};

pub struct Shares;

/// Empty until the search thread has caught up with the choice of dimension.
fn shares(state: &ViewState) -> &[Share] {
    match &state.view.arranged {
        Arranged::Shares(dimension, shares)
            if Grouping::Shares(*dimension) == state.options.grouping =>
        {
            shares
        }
        _ => &[],
    }
}

fn dimension(state: &ViewState) -> &'static str {
    match state.options.grouping {
        Grouping::Shares(Dimension::Phase) => "phase",
        Grouping::Shares(dimension) => dimension.into_str(),
        _ => "",
    }
}

/// The filter term for a row, if the pane shows shares.
pub fn share_term(state: &ViewState, row: usize) -> Option<String> {
    shares(state)
        .get(row)
        .map(|share| query::term(dimension(state), &share.value))
}

fn columns(state: &ViewState) -> Table<'static, Share> {
    tables::shares(
        dimension(state),
        shares(state).first().map_or(1, |most| most.count),
    )
}

impl List for Shares {
    fn title(&self, state: &ViewState) -> String {
        format!("Slow by {}", dimension(state))
    }

    fn count(&self, state: &ViewState) -> (usize, usize) {
        traces::Traces.count(state)
    }

    fn len(&self, state: &ViewState) -> usize {
        shares(state).len()
    }

    fn empty(&self, state: &ViewState) -> String {
        if state.view.slow.is_empty() {
            traces::none_because(state)
        } else {
            "Counting…".to_owned()
        }
    }

    fn header(&self, state: &ViewState, width: usize) -> Vec<Line<'static>> {
        vec![table::header(&columns(state), width)]
    }

    fn row(
        &self,
        state: &ViewState,
        _: &mut Texts,
        row: usize,
        width: usize,
    ) -> Vec<Line<'static>> {
        vec![table::row(&columns(state), &shares(state)[row], width)]
    }

    fn caption(&self, _: &ViewState) -> String {
        "slow requests only · Enter filters by the row".to_owned()
    }

    fn highlight(&self, _: &ViewState, width: usize) -> usize {
        width.saturating_sub(GAUGE_WIDTH + GAP)
    }

    fn row_key(&self, state: &ViewState, row: usize) -> Option<RowKey> {
        let (time, id) = shares(state)[row].slowest;
        Some(RowKey::new(time, id))
    }

    fn find(&self, state: &ViewState, row_key: RowKey) -> Option<usize> {
        shares(state)
            .iter()
            .position(|share| share.slowest.1 == row_key.id)
    }

    fn follows_time(&self, _: &ViewState) -> bool {
        false
    }

    fn detail(&self, state: &ViewState, row: usize, width: usize) -> Detail {
        let slowest = self
            .row_key(state, row)
            .and_then(|row_key| state.slow_at(row_key));
        let detail = slowest
            .map(|index| detail::request(state, index, width))
            .unwrap_or_default();
        Detail {
            title: format!("Its slowest: {}", detail.title),
            ..detail
        }
    }
}
