//! The ranked findings.

use ratatui::text::{Line, Span};

use super::list::{List, MARK_LIMIT, members};
use crate::analysis::install::Evidence;
use crate::analysis::{Group, Subject};
use crate::base::text;
use crate::model::{RecordId, Texts};
use crate::present::findings::topic;
use crate::tui::detail_text::Detail;
use crate::tui::row_key::{RowKey, RowName};
use crate::tui::view_state::ViewState;
use crate::tui::{detail, theme};

pub struct Findings;

impl List for Findings {
    fn title(&self, _: &ViewState) -> String {
        "Findings".to_owned()
    }

    fn count(&self, state: &ViewState) -> (usize, usize) {
        let overdue = usize::from(state.is_overdue());
        (state.findings.len() + overdue, state.all_findings + overdue)
    }

    fn empty(&self, _: &ViewState) -> String {
        "Nothing in this input stands out.".to_owned()
    }

    fn row(
        &self,
        state: &ViewState,
        _: &mut Texts,
        row: usize,
        width: usize,
    ) -> Vec<Line<'static>> {
        let Some(listed) = state.listed_finding(row) else {
            return Vec::new();
        };
        let sentence = listed.sentence(state.snapshot());
        let lines = text::wrap(&sentence, width.saturating_sub(2))
            .into_iter()
            .enumerate();
        let sign = |nth| {
            if nth == 0 {
                theme::span(listed.finding.severity)
            } else {
                Span::raw(" ")
            }
        };
        lines
            .map(|(nth, line)| Line::from(vec![sign(nth), Span::raw(format!(" {line}"))]))
            .collect()
    }

    fn caption(&self, _: &ViewState) -> String {
        "✖ error  ▲ warning  • note".to_owned()
    }

    fn row_key(&self, state: &ViewState, row: usize) -> Option<RowKey> {
        let finding = state.finding(row)?;
        let name = RowName::new((finding.kind(), topic(state.snapshot(), finding)));
        Some(RowKey::maybe_record(finding.time?, finding.record).named(name))
    }

    fn evidence(&self, state: &ViewState, row: usize) -> Option<Evidence> {
        match state.finding(row)?.subject {
            Subject::Workload(index) => {
                let workload = &state.snapshot().install.workloads[index];
                workload.evidence_of(workload.main_wait())
            }
            Subject::Task(index) => Some(Evidence::Task(index)),
            _ => None,
        }
    }

    fn sentence(&self, state: &ViewState, row: usize) -> Option<String> {
        Some(state.listed_finding(row)?.sentence(state.snapshot()))
    }

    fn workload(&self, state: &ViewState, row: usize) -> Option<usize> {
        match state.finding(row)?.subject {
            Subject::Workload(index) => Some(index),
            _ => None,
        }
    }

    fn follows_time(&self, _: &ViewState) -> bool {
        false
    }

    fn records(&self, state: &ViewState, row: usize) -> Vec<RecordId> {
        let (snapshot, Some(finding)) = (state.snapshot(), state.finding(row)) else {
            return Vec::new();
        };
        let from = finding.time.unwrap_or(snapshot.start);
        match &finding.subject {
            Subject::Incidents(all) => members(
                snapshot,
                from,
                snapshot.end,
                |group| matches!(group, Group::Incident(index) if all.binary_search(&index).is_ok()),
            ),
            Subject::Problems(all) => members(
                snapshot,
                from,
                snapshot.end,
                |group| matches!(group, Group::Problem(index) if all.binary_search(&index).is_ok()),
            ),
            Subject::Stalls(index) => snapshot
                .requests
                .slow
                .range(snapshot.requests.stalls[*index].rows())
                .map(|slow| slow.id)
                .take(MARK_LIMIT)
                .collect(),
            Subject::Renewal(lease) => lease
                .requests(snapshot)
                .map(|slow| slow.id)
                .take(MARK_LIMIT)
                .collect(),
            Subject::Records(ids) => ids.clone(),
            Subject::Slow(_) | Subject::Input | Subject::Workload(_) | Subject::Task(_) => {
                finding.record.into_iter().collect()
            }
        }
    }

    fn detail(&self, state: &ViewState, row: usize, width: usize) -> Detail {
        state
            .finding(row)
            .map(|finding| detail::finding(state, finding, width))
            .unwrap_or_default()
    }
}
