//! What one object waits for and what waits for it, as a tree on the time axis.

use std::ops::Range;

use ratatui::text::Line;

use super::cells::{self, Cells};
use super::phases::workload_key;
use crate::analysis::install::{Evidence, Workload};
use crate::model::Texts;
use crate::present::chain::{self, ChainRow};
use crate::present::chart::Scale;
use crate::present::stories;
use crate::present::table::Table;
use crate::tui::detail_text::Detail;
use crate::tui::panes::list::List;
use crate::tui::row_key::RowKey;
use crate::tui::view_state::ViewState;
use crate::tui::{detail, table};

/// What the time and the cause take beside the tree.
const BESIDE_TREE: usize = 26;

pub struct Chain;

fn object(state: &ViewState, row: usize) -> &Workload {
    &state.snapshot().install.workloads[state.chain[row].workload]
}

fn tree_width(state: &ViewState, width: usize) -> usize {
    state
        .chain_width
        .min((width * 5 / 6).saturating_sub(BESIDE_TREE))
}

fn labels_width(state: &ViewState, width: usize) -> usize {
    (tree_width(state, width) + BESIDE_TREE).max(width * 3 / 4)
}

fn columns(state: &ViewState, width: usize) -> Table<'_, ChainRow> {
    chain::table(&state.snapshot().install, tree_width(state, width))
}

fn scale(state: &ViewState, width: usize) -> Scale {
    cells::scale(state, width, labels_width(state, width))
}

impl List for Chain {
    fn title(&self, _: &ViewState) -> String {
        "Chain".to_owned()
    }

    fn count(&self, state: &ViewState) -> (usize, usize) {
        (state.chain.len(), state.chain.len())
    }

    fn empty(&self, _: &ViewState) -> String {
        "That object is no longer in the input.".to_owned()
    }

    fn header(&self, state: &ViewState, width: usize) -> Vec<Line<'static>> {
        let titles = table::header(&columns(state, width), labels_width(state, width));
        vec![cells::ruler(state, scale(state, width), titles)]
    }

    fn row(
        &self,
        state: &ViewState,
        _: &mut Texts,
        row: usize,
        width: usize,
    ) -> Vec<Line<'static>> {
        let link = &state.chain[row];
        let labels = table::row(&columns(state, width), link, labels_width(state, width));
        let drawn = state.chart().workload(link.workload);
        vec![Cells::for_row(state, scale(state, width), &drawn).after(labels, state)]
    }

    fn legend(&self, state: &ViewState, visible: Range<usize>, width: usize) -> Line<'static> {
        let rows = state.chain[visible].iter();
        let bars: Vec<_> = rows
            .map(|row| state.chart().workload(row.workload).bars)
            .collect();
        cells::legend(
            state,
            scale(state, width),
            &bars,
            &["W: the selected one's chain"],
            width,
        )
    }

    fn highlight(&self, state: &ViewState, width: usize) -> usize {
        labels_width(state, width)
    }

    fn row_key(&self, state: &ViewState, row: usize) -> Option<RowKey> {
        Some(workload_key(object(state, row)))
    }

    fn follows_time(&self, _: &ViewState) -> bool {
        false
    }

    fn evidence(&self, state: &ViewState, row: usize) -> Option<Evidence> {
        let object = object(state, row);
        object.evidence_of(object.main_wait())
    }

    fn sentence(&self, state: &ViewState, row: usize) -> Option<String> {
        Some(stories::workload(state.snapshot(), object(state, row)))
    }

    fn workload(&self, state: &ViewState, row: usize) -> Option<usize> {
        Some(state.chain[row].workload)
    }

    fn detail(&self, state: &ViewState, row: usize, width: usize) -> Detail {
        detail::workload(state, state.chain[row].workload, width)
    }
}
