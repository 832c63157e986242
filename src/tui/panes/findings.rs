//! The ranked findings.

use ratatui::text::{Line, Span};

use super::{List, MARK_LIMIT, members};
use crate::analysis::{Group, Subject};
use crate::model::{RecordId, Texts};
use crate::text;
use crate::tui::detail::{self, Detail};
use crate::tui::scene::{Scene, Spot};
use crate::tui::theme;

pub struct Findings;

impl List for Findings {
    fn title(&self, _: &Scene) -> String {
        "Findings".to_owned()
    }

    fn count(&self, scene: &Scene) -> (usize, usize) {
        let overdue = usize::from(scene.is_overdue());
        (scene.view.findings.len() + overdue, scene.snapshot().findings.len() + overdue)
    }

    fn empty(&self, _: &Scene) -> String {
        "Nothing in this log stands out.".to_owned()
    }

    fn row(&self, scene: &Scene, _: &mut Texts, row: usize, width: usize) -> Vec<Line<'static>> {
        let Some(finding) = scene.finding(row) else { return Vec::new() };
        let lines = text::wrap(&finding.text, width.saturating_sub(2)).into_iter().enumerate();
        let sign = |nth| if nth == 0 { theme::severity(finding.severity) } else { Span::raw(" ") };
        lines.map(|(nth, line)| Line::from(vec![sign(nth), Span::raw(format!(" {line}"))])).collect()
    }

    fn caption(&self, _: &Scene) -> String {
        "✖ error  ▲ warning  • note".to_owned()
    }

    fn spot(&self, scene: &Scene, row: usize) -> Option<Spot> {
        let finding = scene.finding(row)?;
        finding.evidence.map(|(time, id)| Spot { time, id, variant: finding.kind as u8 })
    }

    fn follows_time(&self, _: &Scene) -> bool {
        false
    }

    fn records(&self, scene: &Scene, row: usize) -> Vec<RecordId> {
        let (snapshot, Some(finding)) = (scene.snapshot(), scene.finding(row)) else { return Vec::new() };
        let from = finding.evidence.map_or(snapshot.start, |(time, _)| time);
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
            Subject::Renewal(lease) => lease.requests(snapshot).map(|slow| slow.id).take(MARK_LIMIT).collect(),
            Subject::Records(ids) => ids.clone(),
            Subject::Slow(_) | Subject::Log => finding.evidence.map(|(_, id)| id).into_iter().collect(),
        }
    }

    fn detail(&self, scene: &Scene, row: usize, width: usize) -> Detail {
        scene.finding(row).map(|finding| detail::finding(scene, finding, width)).unwrap_or_default()
    }
}
