//! Findings about slow requests: stalls, leases at risk, and whether slow requests can be seen at all.

use super::{Finding, Kind, Severity, Subject, moment};
use crate::analysis::{Lease, Snapshot};
use crate::parse::Cause;
use crate::text::{count, times};

pub fn of(snapshot: &Snapshot) -> Vec<Finding> {
    let by_cause = Cause::ALL.iter().flat_map(|&cause| [stalls(snapshot, cause), lone_requests(snapshot, cause)]);
    by_cause.chain([traces_off(snapshot)]).flatten().chain(leases(snapshot)).collect()
}

fn stalls(snapshot: &Snapshot, cause: Cause) -> Option<Finding> {
    let totals = Some(snapshot.requests.stall_totals(cause)).filter(|totals| totals.count > 0)?;
    let longest = &snapshot.requests.stalls[totals.longest.1];
    let how_often = times(totals.count);
    let what = match cause {
        Cause::Etcd if totals.count == 1 && longest.inferred => "Storage, most likely etcd, stalled once".to_owned(),
        Cause::Etcd => format!("etcd stalled {how_often}"),
        Cause::Webhook if totals.count == 1 => "A webhook stalled once".to_owned(),
        Cause::Webhook => format!("Webhooks stalled {how_often}"),
        Cause::Other => format!("The API stalled {how_often} outside etcd and webhooks"),
        Cause::Unknown => format!("The API stalled {how_often} with no cause logged"),
    };
    let (length, when) = (longest.length().precise(), moment(snapshot, longest.start));
    let requests = count(totals.requests, "request");
    let webhook = Some(&snapshot.timeline.names[longest.webhook]).filter(|name| !name.is_empty());
    let webhook = webhook.map(|name| format!(" ({name})")).unwrap_or_default();
    let text = if totals.count == 1 {
        let lasted = if totals.requests == totals.members { " for" } else { ", in a stall of" };
        format!("{what}, holding up {requests}{lasted} {length} at {when}{webhook}.")
    } else {
        format!("{what}, holding up {requests}; longest {length} at {when}{webhook}.")
    };
    let hint = match cause {
        Cause::Etcd => "etcd usually waits for its disk: look for slow fdatasync in its log, and for other writers.",
        Cause::Webhook => "Check the webhook's own log, its CPU limit and its timeoutSeconds.",
        Cause::Other => "Look for large lists, slow clients, full priority queues, or a server that is short of CPU.",
        Cause::Unknown => "Traces, with -v=2 from 1.31 on, show where a request's time went.",
    };
    let first = snapshot.requests.slow[longest.rows().start].id;
    let finding = Finding::new(Kind::Stall, Severity::Warning, text).about(cause.word()).hint(hint);
    Some(finding.at(longest.start, first, Subject::Stalls(totals.longest.1)))
}

/// A lone slow request is worth a word only if no stall tells of its cause.
fn lone_requests(snapshot: &Snapshot, cause: Cause) -> Option<Finding> {
    let untold = snapshot.requests.stall_totals(cause).count == 0;
    let totals = Some(snapshot.requests.lone_totals(cause)).filter(|totals| untold && totals.count > 0)?;
    let slowest = &snapshot.requests.slow[totals.longest.1];
    let webhook = snapshot.timeline.request(slowest.id).map_or("", |request| &snapshot.timeline.names[request.webhook]);
    let why = match cause {
        Cause::Etcd => "waited for storage",
        Cause::Webhook => "waited for a webhook",
        Cause::Other => "lost time outside etcd and webhooks",
        Cause::Unknown => "had no cause that the log shows",
    };
    let (length, when) = (slowest.duration().precise(), moment(snapshot, slowest.start));
    let longest = if totals.count == 1 { "it took" } else { "the slowest took" };
    let on = if webhook.is_empty() || cause != Cause::Webhook { String::new() } else { format!(" ({webhook})") };
    let text = format!("{} {why}; {longest} {length} at {when}{on}.", count(totals.count, "lone slow request"));
    let finding = Finding::new(Kind::SlowRequests, Severity::Note, text).about(cause.word());
    Some(finding.at(slowest.start, slowest.id, Subject::Slow(totals.longest.1)))
}

/// Nearest to its deadline first.
fn leases(snapshot: &Snapshot) -> Vec<Finding> {
    let names = &snapshot.timeline.names;
    let mut at_risk: Vec<_> =
        snapshot.requests.leases.worst().into_iter().filter(|lease| lease.is_at_risk(snapshot)).collect();
    at_risk.sort_by(|a, b| b.share_of_deadline(snapshot).total_cmp(&a.share_of_deadline(snapshot)));
    let finding = |lease: Lease| {
        let (name, client) = (&names[lease.name], &names[lease.client]);
        let text = format!(
            "{}'s lease {name} was at risk at {}: a renewal took {}; the assumed deadline is {}.",
            if client.is_empty() { "A leader" } else { client },
            snapshot.clock(lease.start),
            lease.worst.precise(),
            lease.deadline(snapshot),
        );
        let hint = "A leader steps down if no renewal succeeds within its deadline. The rules set the one assumed.";
        let finding = Finding::new(Kind::LeaseAtRisk, Severity::Warning, text).about(name).hint(hint);
        finding.at(lease.start, snapshot.requests.slow[lease.row].id, Subject::Renewal(lease))
    };
    at_risk.into_iter().map(finding).collect()
}

fn traces_off(snapshot: &Snapshot) -> Option<Finding> {
    let start = snapshot.events.servers.starts.last().filter(|_| snapshot.traces_logged() == Some(false))?;
    let version = &snapshot.timeline.names[start.version];
    let text = if snapshot.timeline.audit_events() > 0 {
        format!("Traces are not logged: {version} needs -v=2 for them, so slow requests come from the audit log alone.")
    } else {
        format!(
            "Traces are not logged, so slow requests cannot be seen: run {version} with -v=2, or add its audit log."
        )
    };
    Some(Finding::new(Kind::TracesOff, Severity::Note, text).at(start.time, start.id, Subject::Log))
}
