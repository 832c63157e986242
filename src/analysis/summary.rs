//! The few sentences that open both the screen and the report.

use std::cmp::Reverse;

use super::{Phases, Snapshot};
use crate::parse::Cause;
use crate::text::{self, count};
use crate::time::{Span, Time};

/// `v1.28.13`, or `v1.28.13 → v1.29.4` across an upgrade.
pub fn versions(snapshot: &Snapshot) -> Option<String> {
    let starts = &snapshot.events.servers.starts;
    let [first, last] = [starts.get(0)?, starts.last()?].map(|start| &snapshot.timeline.names[start.version]);
    Some(if first == last { first.to_owned() } else { format!("{first} → {last}") })
}

/// The name of the one input, or how many there are.
pub fn title(snapshot: &Snapshot) -> String {
    let mut names: Vec<&str> = snapshot.timeline.servers().map(|(_, log)| &*log.input).collect();
    names.dedup();
    if names.len() > 2 { count(names.len(), "log") } else { names.join(" + ") }
}

/// `2026-02-27 01:24:59 +17m28s`, with whatever was assumed or offset.
pub fn span(snapshot: &Snapshot) -> String {
    let zone = if snapshot.zone.0 == Span::ZERO { String::new() } else { format!(" {}", snapshot.zone) };
    let year = if snapshot.timeline.year_is_assumed() { " (year assumed)" } else { "" };
    format!("{}{zone} +{}{year}", snapshot.zone.date_and_clock(snapshot.start), snapshot.length())
}

/// Where the log ends or, given the present of a live log, where it is.
pub fn position(snapshot: &Snapshot, phases: &Phases, now: Option<Time>) -> String {
    match (phases.open(), now) {
        (Some(open), Some(now)) => format!("Now {} into {}.", now - open.start, open.name),
        (Some(open), None) => format!("Ends {} into {}.", snapshot.end - open.start, open.name),
        (None, _) if snapshot.is_audit_only() => "Only audit events were read.".to_owned(),
        (None, _) if phases.preinstalled.is_empty() => "No install is seen.".to_owned(),
        (None, _) => format!("No install is seen; {} preinstalled.", count(phases.preinstalled.len(), "component")),
    }
}

pub fn longest(phases: &Phases, most: usize) -> Option<String> {
    let mut closed: Vec<_> = phases.sequential().filter(|phase| !phase.open).collect();
    closed.sort_by_key(|phase| Reverse(phase.length()));
    let named: Vec<_> = closed.iter().take(most).map(|phase| format!("{} {}", phase.name, phase.length())).collect();
    (closed.len() > 1).then(|| format!("Longest: {}.", named.join(", ")))
}

/// `slow trace` where all are traces, and `slow request` where some come from elsewhere.
pub fn slow_noun(snapshot: &Snapshot) -> &'static str {
    let requests = &snapshot.requests;
    if requests.traces == requests.slow.len() + requests.aside.len() { "slow trace" } else { "slow request" }
}

pub fn slow(snapshot: &Snapshot) -> String {
    let requests = &snapshot.requests;
    if requests.slow.is_empty() {
        return match snapshot.traces_logged() {
            _ if snapshot.timeline.audit_events() > 0 => "No slow requests in the audit log.",
            Some(true) => "No slow traces.",
            Some(false) => "Traces are not logged.",
            None => "No traces, though they may be off.",
        }
        .to_owned();
    }
    let total = count(requests.slow.len(), slow_noun(snapshot));
    let stalled: usize = Cause::ALL.iter().map(|&cause| requests.stall_totals(cause).members).sum();
    let only = Cause::ALL.iter().find(|&&cause| requests.stall_totals(cause).count == requests.stalls.len());
    let on = match only {
        Some(Cause::Etcd) => " on etcd",
        Some(Cause::Webhook) => " on webhooks",
        _ => "",
    };
    let share = match stalled {
        0 => return format!("{total}."),
        all if all == requests.slow.len() => String::new(),
        most if most * 2 > requests.slow.len() => ", mostly".to_owned(),
        some => format!(", {}", text::number(some)),
    };
    format!("{total}{share} in {}{on}.", count(requests.stalls.len(), "stall"))
}

pub fn webhooks(snapshot: &Snapshot) -> String {
    let incidents = &snapshot.events.incidents;
    match (incidents.failed_calls(), incidents.rejected()) {
        _ if snapshot.is_audit_only() => "Webhook failures need the server's own log.".to_owned(),
        (0, _) if incidents.list.is_empty() => "No webhook failed.".to_owned(),
        (0, _) => "No admission call failed.".to_owned(),
        (calls, 0) => format!("{} failed.", count(calls, "webhook call")),
        (calls, rejected) => {
            format!("{} failed, rejecting {}.", count(calls, "webhook call"), count(rejected, "request"))
        }
    }
}

/// Text that is in the log pane but in no figure.
pub fn unparsed(snapshot: &Snapshot) -> Option<String> {
    let damage = snapshot.timeline.damage();
    let lines = damage.unparsed_lines + damage.foreign_lines;
    (lines > 0).then(|| format!("{} not parsed.", count(lines, "line")))
}

/// Each kind of damage that the input had.
pub fn damage(snapshot: &Snapshot) -> Vec<String> {
    let damage = snapshot.timeline.damage();
    let kinds = [
        (damage.cut_records, "record", "cut at 1 MiB"),
        (damage.invalid_utf8, "record", "with invalid UTF-8"),
        (damage.nul_runs, "run", "of NUL bytes"),
        (damage.impossible_dates, "line", "with an impossible date"),
        (damage.unreadable_traces, "trace", "with a cut header or an absurd duration"),
    ];
    kinds
        .iter()
        .filter(|(found, ..)| *found > 0)
        .map(|(found, noun, what)| format!("{} {what}", count(*found, noun)))
        .collect()
}

/// `etcd`, or `etcd?` if it is inferred.
pub fn cause(cause: Cause, inferred: bool) -> String {
    format!("{cause}{}", if inferred { "?" } else { "" })
}

/// What was read and what was not, naming at most `most` files and notices.
pub fn input(snapshot: &Snapshot, most: usize) -> Vec<String> {
    let (timeline, status, damage) = (&snapshot.timeline, &snapshot.status, snapshot.timeline.damage());
    let amounts = [
        (timeline.klog_records(), "record", ""),
        (snapshot.requests.traces, "trace", ""),
        (timeline.audit_events(), "audit event", ""),
        (damage.unparsed_lines, "line", " without a header"),
        (damage.foreign_lines, "line", " of other programs"),
        (timeline.repeated_records(), "record", " that an earlier file had, read once"),
        (status.skipped_lines, "line", " of other sections skipped"),
    ];
    let amounts = amounts.iter().filter(|(found, ..)| *found > 0).map(|(found, noun, what)| count(*found, noun) + what);
    let mut sentences = vec![format!("{}.", amounts.collect::<Vec<_>>().join(", "))];
    let servers: Vec<&str> = timeline.servers().map(|(_, log)| &*log.name).collect();
    if servers.len() > 1 {
        sentences.push(format!("Sources: {}.", text::list(&servers, most)));
    }
    for (lines, lead) in [(&status.files, "Read "), (&status.notices, "")] {
        sentences.extend(lines.iter().take(most).map(|line| format!("{lead}{line}")));
        sentences.extend((lines.len() > most).then(|| format!("… and {} more.", lines.len() - most)));
    }
    sentences
}
