//! Webhook incidents.

use ratatui::text::{Line, Span};

use super::{List, clock_width, members};
use crate::analysis::{Group, Incident, IncidentKind, Verdict};
use crate::model::{RecordId, Texts};
use crate::text::{ellipsize, number};
use crate::tui::detail::{self, Detail};
use crate::tui::scene::{Scene, Spot};
use crate::tui::table::{Table, column};
use crate::tui::theme;

/// In a narrower pane an incident takes two lines.
const ONE_LINE: usize = 100;

pub struct Webhooks;

fn incident(scene: &Scene, row: usize) -> (usize, &Incident) {
    let index = scene.view.incidents.get(row).unwrap_or_default();
    (index, &scene.snapshot().events.incidents.list[index])
}

fn table(scene: &Scene, width: usize) -> Table<7> {
    let columns = [
        column("start", clock_width(scene.snapshot())),
        column("calls", 5).right(),
        column("policy", 13),
        column("webhook", 14).grow(5),
        column("cause", 12).grow(1).from(ONE_LINE),
        column("Service", 12).grow(4).from(ONE_LINE),
        column("", 13).from(ONE_LINE),
    ];
    Table::new(columns, width)
}

impl List for Webhooks {
    fn title(&self, _: &Scene) -> String {
        "Webhooks".to_owned()
    }

    fn count(&self, scene: &Scene) -> (usize, usize) {
        (scene.view.incidents.len(), scene.snapshot().events.incidents.list.len())
    }

    fn empty(&self, _: &Scene) -> String {
        "No webhook call failed, and no validating webhook denied a request. Successes are not logged.".to_owned()
    }

    fn header(&self, scene: &Scene, width: usize) -> Option<Line<'static>> {
        (self.len(scene) > 0 && width >= ONE_LINE).then(|| table(scene, width).header())
    }

    fn row(&self, scene: &Scene, _: &mut Texts, row: usize, width: usize) -> Vec<Line<'static>> {
        let (snapshot, (_, incident)) = (scene.snapshot(), incident(scene, row));
        let (policy, style) = match (incident.kind, incident.rejected()) {
            (IncidentKind::Denial, _) => ("• denied".to_owned(), theme::BLUE),
            (IncidentKind::Conversion, _) => ("✖ conversion".to_owned(), theme::RED),
            (IncidentKind::Failure, 0) => ("▲ fail-open".to_owned(), theme::PURPLE),
            (IncidentKind::Failure, all) if all == incident.run.count => ("✖ fail-closed".to_owned(), theme::RED),
            (IncidentKind::Failure, some) => (format!("✖ {} closed", number(some)), theme::RED),
        };
        let (verdict, service) = (incident.verdict(snapshot.end), incident.service(&snapshot.timeline.names));
        let verdict_style = if verdict == Some(Verdict::StillFailing) { theme::RED } else { theme::DIM };
        let mut lines = vec![table(scene, width).row([
            Span::styled(snapshot.clock(incident.run.first), theme::DIM),
            Span::raw(format!("×{}", number(incident.run.count))),
            Span::styled(policy, style),
            Span::raw(&snapshot.timeline.names[incident.webhook]),
            Span::raw(incident.causes()),
            Span::styled(service.as_deref().unwrap_or_default(), theme::TEAL),
            Span::styled(verdict.map_or("", Verdict::phrase), verdict_style),
        ])];
        if let Some(verdict) = verdict.filter(|_| width < ONE_LINE) {
            let words = format!(
                "  {} · {}{}",
                incident.causes(),
                verdict.phrase(),
                service.map(|name| format!(" · {name}")).unwrap_or_default()
            );
            lines.push(Line::styled(ellipsize(&words, width).into_owned(), verdict_style));
        }
        lines
    }

    fn spot(&self, scene: &Scene, row: usize) -> Option<Spot> {
        let run = incident(scene, row).1.run;
        Some(Spot::new(run.first, run.first_id))
    }

    fn find(&self, scene: &Scene, spot: Spot) -> Option<usize> {
        let all = &scene.snapshot().events.incidents.list;
        let after = all.partition_point(|incident| (incident.run.first, incident.run.first_id) <= (spot.time, spot.id));
        scene.view.incidents.rank(after).checked_sub(1)
    }

    fn records(&self, scene: &Scene, row: usize) -> Vec<RecordId> {
        let (index, incident) = incident(scene, row);
        members(scene.snapshot(), incident.run.first, incident.run.last, |group| group == Group::Incident(index as u32))
    }

    fn detail(&self, scene: &Scene, row: usize, width: usize) -> Detail {
        detail::incident(scene, incident(scene, row).1, width)
    }
}
