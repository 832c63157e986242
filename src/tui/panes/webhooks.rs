//! Webhook incidents.

use ratatui::text::Line;

use super::list::{List, members};
use crate::analysis::{Group, Incident};
use crate::base::text::ellipsize;
use crate::model::{RecordId, Texts};
use crate::present::tables::server::{WHOLE_INCIDENT_WIDTH, incidents, verdict};
use crate::present::webhooks;
use crate::tui::detail_text::Detail;
use crate::tui::row_key::RowKey;
use crate::tui::view_state::ViewState;
use crate::tui::{detail, table, theme};

pub struct Webhooks;

fn incident(state: &ViewState, row: usize) -> (usize, &Incident) {
    let index = state.view.incidents.get(row).unwrap_or_default();
    (index, &state.snapshot().events.incidents.list[index])
}

impl List for Webhooks {
    fn title(&self, _: &ViewState) -> String {
        "Webhooks".to_owned()
    }

    fn count(&self, state: &ViewState) -> (usize, usize) {
        (
            state.view.incidents.len(),
            state.snapshot().events.incidents.list.len(),
        )
    }

    fn empty(&self, _: &ViewState) -> String {
        "No webhook call failed, and no validating webhook denied a request. Successes are not logged.".to_owned()
    }

    fn header(&self, state: &ViewState, width: usize) -> Vec<Line<'static>> {
        vec![table::header(&incidents(&state.view), width)]
    }

    /// In a narrow pane, a failure takes two lines.
    fn row(
        &self,
        state: &ViewState,
        _: &mut Texts,
        row: usize,
        width: usize,
    ) -> Vec<Line<'static>> {
        let snapshot = state.snapshot();
        let (index, incident) = incident(state, row);
        let mut lines = vec![table::row(&incidents(&state.view), &index, width)];
        let verdict = verdict(snapshot, incident);
        if width < WHOLE_INCIDENT_WIDTH && !verdict.text.is_empty() {
            let mut words = vec![webhooks::causes(incident), verdict.text];
            words.extend(webhooks::service(incident, &snapshot.timeline.names));
            let words = format!("  {}", words.join(" · "));
            lines.push(theme::span(verdict.tone.cell(ellipsize(&words, width))).into());
        }
        lines
    }

    fn row_key(&self, state: &ViewState, row: usize) -> Option<RowKey> {
        let run = incident(state, row).1.occurrences;
        Some(RowKey::new(run.first, run.first_id))
    }

    fn find(&self, state: &ViewState, row_key: RowKey) -> Option<usize> {
        let all = &state.snapshot().events.incidents.list;
        let after = all.partition_point(|incident| {
            (incident.occurrences.first, incident.occurrences.first_id)
                <= (row_key.time, row_key.id)
        });
        state.view.incidents.rank(after).checked_sub(1)
    }

    fn records(&self, state: &ViewState, row: usize) -> Vec<RecordId> {
        let (index, incident) = incident(state, row);
        members(
            state.snapshot(),
            incident.occurrences.first,
            incident.occurrences.last,
            |group| group == Group::Incident(index as u32),
        )
    }

    fn detail(&self, state: &ViewState, row: usize, width: usize) -> Detail {
        detail::incident(state, incident(state, row).1, width)
    }
}
