//! One finding for each webhook that failed or denied.

use std::collections::BTreeMap;

use super::{Finding, Kind, Severity, Subject, period};
use crate::analysis::{Incident, IncidentKind, Snapshot, Verdict};
use crate::parse::Failure;
use crate::text::count;

pub fn of(snapshot: &Snapshot) -> Vec<Finding> {
    let mut by_webhook = BTreeMap::<_, Vec<u32>>::new();
    for (index, incident) in (0..).zip(snapshot.events.incidents.list.iter()) {
        by_webhook.entry((incident.kind, &snapshot.timeline.names[incident.webhook])).or_default().push(index);
    }
    let mut findings: Vec<_> =
        by_webhook.into_iter().flat_map(|((_, name), all)| about(snapshot, name, &all)).collect();
    findings.sort_by_key(|finding| finding.evidence);
    findings
}

/// A webhook that failed both ways gets two findings, so that a gate on either kind sees it.
fn about(snapshot: &Snapshot, name: &str, indexes: &[u32]) -> Vec<Finding> {
    let incidents = || indexes.iter().map(|&index| (index, &snapshot.events.incidents.list[index as usize]));
    let calls_of = |kind: Kind, incident: &Incident| match (kind, incident.kind) {
        (Kind::WebhookRejected, _) => incident.rejected(),
        (Kind::WebhookFailedOpen, IncidentKind::Failure) => incident.run.count - incident.rejected(),
        (Kind::WebhookDenied, IncidentKind::Denial) | (Kind::ConversionWebhook, IncidentKind::Conversion) => {
            incident.run.count
        }
        _ => 0,
    };
    let kinds = [Kind::WebhookRejected, Kind::WebhookFailedOpen, Kind::WebhookDenied, Kind::ConversionWebhook];
    let finding = |kind| {
        let (indexes, own): (Vec<u32>, Vec<&Incident>) = incidents().filter(|(_, one)| calls_of(kind, one) > 0).unzip();
        let (first, last) = (own.first()?, own.last()?);
        let (severity, text) = sentence(snapshot, kind, name, own.iter().map(|one| calls_of(kind, one)).sum(), &own);
        let finding = Finding::new(kind, severity, text).about(name).hint(last.hint());
        Some(finding.at(first.run.first, first.run.first_id, Subject::Incidents(indexes)))
    };
    kinds.into_iter().filter_map(finding).collect()
}

fn sentence(snapshot: &Snapshot, kind: Kind, name: &str, calls: usize, incidents: &[&Incident]) -> (Severity, String) {
    let (first, last) = (incidents[0], incidents[incidents.len() - 1]);
    let mut when = period(snapshot, first.run.first, last.run.last);
    if incidents.len() > 1 {
        when = format!("in {} {when}", count(incidents.len(), "incident"));
    }
    let causes = last.causes();
    let what = match kind {
        Kind::WebhookDenied => {
            return (Severity::Note, format!("Webhook {name} denied {} {when}.", count(calls, "request")));
        }
        Kind::WebhookRejected => format!("Webhook {name} failed closed, rejecting {} {when}", count(calls, "request")),
        Kind::WebhookFailedOpen => format!("Webhook {name} failed open {} {when}", crate::text::times(calls)),
        _ => format!("Conversion of {name} failed, in {} {when}", count(calls, "line")),
    };
    let lets_through = kind == Kind::WebhookFailedOpen;
    let blameless = incidents.iter().all(|incident| incident.failure() == Some(Failure::Canceled));
    let is_race = |incident: &&Incident| incident.verdict(snapshot.end) == Some(Verdict::StartupRace);
    let (severity, verdict) = if blameless {
        (Severity::Note, ": the clients had left".to_owned())
    } else if last.verdict(snapshot.end) == Some(Verdict::StillFailing) {
        let severity = if lets_through && last.is_early() { Severity::Warning } else { Severity::Error };
        (severity, ", and the log ends with no sign of recovery".to_owned())
    } else if incidents.iter().all(is_race) {
        let severity = if lets_through { Severity::Note } else { Severity::Warning };
        (severity, format!(": likely a start-up race, {}", first.timing().unwrap_or_default()))
    } else {
        (Severity::Warning, String::new())
    };
    (severity, format!("{what} ({causes}){verdict}."))
}
