//! One finding for each way in which a webhook failed or denied.

use std::collections::BTreeMap;

use super::{Finding, Kind, Severity, Subject, period};
use crate::analysis::incidents::{Tally, causes};
use crate::analysis::{Incident, IncidentKind, Policy, Snapshot, Verdict};
use crate::parse::Failure;
use crate::text::count;

pub fn of(snapshot: &Snapshot) -> Vec<Finding> {
    let mut by_webhook = BTreeMap::<_, Vec<u32>>::new();
    for (index, incident) in (0..).zip(snapshot.events.incidents.list.iter()) {
        let name = &snapshot.timeline.names[incident.webhook];
        // A webhook that failed both ways gets two findings, so that a gate on either kind sees it.
        let failed = |policy| incident.tallies.iter().any(|tally| tally.policy == policy);
        let kinds = [
            (Kind::WebhookRejected, incident.kind == IncidentKind::Failure && failed(Policy::Closed)),
            (Kind::WebhookFailedOpen, failed(Policy::Open)),
            (Kind::WebhookDenied, incident.kind == IncidentKind::Denial),
            (Kind::ConversionWebhook, incident.kind == IncidentKind::Conversion),
        ];
        for (kind, _) in kinds.into_iter().filter(|(_, applies)| *applies) {
            by_webhook.entry((kind, name)).or_default().push(index);
        }
    }
    let mut findings: Vec<_> =
        by_webhook.into_iter().filter_map(|((kind, name), indexes)| finding(snapshot, kind, name, indexes)).collect();
    findings.sort_by_key(|finding| finding.evidence);
    findings
}

fn finding(snapshot: &Snapshot, kind: Kind, name: &str, indexes: Vec<u32>) -> Option<Finding> {
    let incidents: Vec<&Incident> =
        indexes.iter().map(|&index| &snapshot.events.incidents.list[index as usize]).collect();
    let policy = if kind == Kind::WebhookFailedOpen { Policy::Open } else { Policy::Closed };
    let tallies: Vec<&Tally> =
        incidents.iter().flat_map(|one| &one.tallies).filter(|tally| tally.policy == policy).collect();
    let runs: Vec<_> = match kind {
        Kind::WebhookDenied => incidents.iter().map(|incident| incident.run).collect(),
        _ => tallies.iter().map(|tally| tally.run).collect(),
    };
    let (first, end) = (runs.first()?, runs.iter().map(|run| run.last).max()?);
    let (calls, when) = (runs.iter().map(|run| run.count).sum(), period(snapshot, first.first, end));
    let what = match kind {
        Kind::WebhookDenied => format!("{} denied by webhook {name} {when}", count(calls, "request")),
        Kind::WebhookRejected => {
            format!("{} rejected when webhook {name} failed closed {when}", count(calls, "request"))
        }
        Kind::WebhookFailedOpen => format!("{} to webhook {name} failed open {when}", count(calls, "call")),
        _ => format!("Conversion of {name} failed {when}"),
    };
    let (severity, text) = if kind == Kind::WebhookDenied {
        (Severity::Note, format!("{what}."))
    } else {
        let (severity, verdict) = judge(snapshot, policy, &incidents, &tallies)?;
        let lines = if kind == Kind::ConversionWebhook { count(calls, "line") + "; " } else { String::new() };
        (severity, format!("{what} ({lines}{}){verdict}.", causes(tallies.iter().copied())))
    };
    let finding = Finding::new(kind, severity, text).about(name).hint(incidents.last()?.hint());
    Some(finding.at(first.first, first.first_id, Subject::Incidents(indexes)))
}

/// The severity, and the clause that gives the reason for it.
fn judge(
    snapshot: &Snapshot,
    policy: Policy,
    incidents: &[&Incident],
    tallies: &[&Tally],
) -> Option<(Severity, String)> {
    let (first, last) = (incidents.first()?, incidents.last()?);
    let is_race = |incident: &&Incident| incident.verdict(snapshot.end) == Some(Verdict::StartupRace);
    let is_latest = |tally: &Tally| tally.run.last == last.run.last || tally.run.reaches(snapshot.end);
    let goes_on = last.verdict(snapshot.end) == Some(Verdict::StillFailing)
        && last.tallies.iter().any(|tally| tally.policy == policy && is_latest(tally));
    Some(if tallies.iter().all(|tally| tally.failure == Failure::Canceled) {
        (Severity::Note, ": the clients had left".to_owned())
    } else if goes_on {
        let severity = if policy == Policy::Open && last.is_early() { Severity::Warning } else { Severity::Error };
        (severity, ", and the log ends with no sign of recovery".to_owned())
    } else if incidents.iter().all(is_race) {
        let severity = if policy == Policy::Open { Severity::Note } else { Severity::Warning };
        (severity, format!(": likely a start-up race, {}", first.timing()?))
    } else if incidents.len() > 1 {
        (Severity::Warning, format!(", in {}", count(incidents.len(), "incident")))
    } else {
        (Severity::Warning, String::new())
    })
}
