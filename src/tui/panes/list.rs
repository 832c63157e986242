//! What a pane must provide. Scrolling, selection, the mouse and `Enter` come with it.

use std::ops::Range;

use ratatui::text::Line;

use crate::analysis::install::{Evidence, Install, Step};
use crate::analysis::{Group, Snapshot};
use crate::base::text::ellipsize;
use crate::base::time::{Duration, Time};
use crate::model::{RecordId, Texts};

use crate::tui::detail_text::Detail;
use crate::tui::row_key::RowKey;
use crate::tui::theme;
use crate::tui::view_state::ViewState;

/// No more of a row's records than this are marked in the log.
pub const MARK_LIMIT: usize = 2000;
/// No screen has more lines than this.
pub const TALLEST: usize = 300;
/// The rows after these are taken to need one line each.
const MEASURED_ROWS: usize = 12;

/// Every `row` is below [`List::len`]. Nothing here may cost time in proportion to the log.
pub trait List {
    fn title(&self, state: &ViewState) -> String;
    /// How many things pass the filter, and how many there are.
    fn count(&self, state: &ViewState) -> (usize, usize);
    /// Why there is no row, when the filter is not the reason.
    fn empty(&self, state: &ViewState) -> String;
    fn row(
        &self,
        state: &ViewState,
        texts: &mut Texts,
        row: usize,
        width: usize,
    ) -> Vec<Line<'static>>;
    /// Nothing for a row that has no place in time.
    fn row_key(&self, state: &ViewState, row: usize) -> Option<RowKey>;
    fn detail(&self, state: &ViewState, row: usize, width: usize) -> Detail;

    fn len(&self, state: &ViewState) -> usize {
        self.count(state).0
    }

    /// The row for `row_key`, or else the one that suits its time. Long lists must do better than this search.
    fn find(&self, state: &ViewState, row_key: RowKey) -> Option<usize> {
        let row_keys =
            || (0..self.len(state)).filter_map(|row| Some((self.row_key(state, row)?, row)));
        let same = row_keys().find(|(own, _)| own.is_same_row(row_key));
        same.or_else(|| row_keys().filter(|(own, _)| own.time <= row_key.time).max())
            .map(|(_, row)| row)
    }

    /// As [`List::find`], for a key that was in row `before`, where it mostly still is.
    fn find_from(&self, state: &ViewState, row_key: RowKey, before: usize) -> Option<usize> {
        let has_stayed = before < self.len(state) && self.row_key(state, before) == Some(row_key);
        has_stayed
            .then_some(before)
            .or_else(|| self.find(state, row_key))
    }

    /// Whether it moves with the time cursor, which a ranking does not.
    fn follows_time(&self, _state: &ViewState) -> bool {
        true
    }

    /// The records to mark when the row is opened in the log.
    fn records(&self, state: &ViewState, row: usize) -> Vec<RecordId> {
        self.row_key(state, row)
            .and_then(RowKey::record)
            .into_iter()
            .collect()
    }

    /// What `Enter` opens, if that is not the row's records.
    fn evidence(&self, _state: &ViewState, _row: usize) -> Option<Evidence> {
        None
    }

    /// What `y` copies, if that is not the row's record.
    fn sentence(&self, _state: &ViewState, _row: usize) -> Option<String> {
        None
    }

    /// The index of the workload that the row is about.
    fn workload(&self, _state: &ViewState, _row: usize) -> Option<usize> {
        None
    }

    /// The wait that "what if?" takes away: by default, the longest of the row's workload.
    fn wait(&self, state: &ViewState, row: usize) -> Option<Step> {
        longest_step(&state.snapshot().install, self.workload(state, row)?)
    }

    /// The lines that its box needs in order not to scroll, with rows of this width. One if it is empty.
    fn lines(&self, state: &ViewState, width: usize) -> u16 {
        let rows = self.len(state).min(TALLEST);
        if rows == 0 {
            return 1;
        }
        let mut texts = Texts::new(&state.snapshot().timeline);
        let measured = rows.min(MEASURED_ROWS);
        let first: usize = (0..measured)
            .map(|row| self.row(state, &mut texts, row, width).len())
            .sum();
        let around = 2 + self.header(state, width).len() + self.footer(state, width).len();
        (first + rows - measured + around) as u16
    }

    /// Lines that stay above the rows.
    fn header(&self, _state: &ViewState, _width: usize) -> Vec<Line<'static>> {
        Vec::new()
    }

    /// Lines that stay below the rows.
    fn footer(&self, _state: &ViewState, _width: usize) -> Vec<Line<'static>> {
        Vec::new()
    }

    /// For the bottom border.
    fn caption(&self, _state: &ViewState) -> String {
        String::new()
    }

    /// The same with colours, for a pane that explains the marks in its `visible` rows.
    fn legend(&self, state: &ViewState, _visible: Range<usize>, width: usize) -> Line<'static> {
        Line::styled(
            ellipsize(&self.caption(state), width).into_owned(),
            theme::DIM,
        )
    }

    /// How much of the selected row is lit.
    fn highlight(&self, _state: &ViewState, width: usize) -> usize {
        width
    }

    fn is_marked(&self, _state: &ViewState, _row: usize) -> bool {
        false
    }
}

/// The records of the groups that `belongs` accepts, from `first` to a little after `last`.
pub fn members(
    snapshot: &Snapshot,
    first: Time,
    last: Time,
    belongs: impl Fn(Group) -> bool,
) -> Vec<RecordId> {
    let between = snapshot
        .events
        .members_between(first, last + Duration::secs(1));
    between
        .filter(|member| belongs(member.group))
        .map(|member| member.id)
        .take(MARK_LIMIT)
        .collect()
}

pub fn longest_step(install: &Install, workload: usize) -> Option<Step> {
    let own = install
        .all_steps()
        .iter()
        .filter(|step| step.workload() == Some(workload));
    own.max_by_key(|step| step.period.length()).cloned()
}
