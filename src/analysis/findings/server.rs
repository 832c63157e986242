//! Findings about the server itself: crashes, restarts, its errors, and what its log cannot show.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Finding, Kind, Severity, Subject, moment, period};
use crate::analysis::{ProblemGroup, Snapshot, summary};
use crate::parse::{Class, Level};
use crate::text::{self, count, times};
use crate::time::{Span, Time};

/// How much of a message a sentence quotes.
const QUOTE: usize = 160;
/// Errors that are still coming at the end mean that something is broken if there are this many, over this long.
const PERSISTENT: (usize, Span) = (10, Span::secs(30));
/// An aggregated API that stops failing within this has most likely just been starting.
const BRIEF: Span = Span::mins(3);

/// Problem groups that one sentence speaks of.
struct Batch<'a> {
    indexes: Vec<u32>,
    /// The group with most lines.
    top: &'a ProblemGroup,
    lines: usize,
    is_one_level: bool,
    first: Time,
    last: Time,
    /// Some group was still going when the log ends.
    reaches_end: bool,
    /// The largest group that had also been going for a while then.
    persistent: Option<&'a ProblemGroup>,
}

impl<'a> Batch<'a> {
    fn new(snapshot: &'a Snapshot, indexes: Vec<u32>) -> Option<Self> {
        let groups = || indexes.iter().map(|&index| &snapshot.events.problems.list[index as usize]);
        let size = |group: &&ProblemGroup| (group.run.count, group.level, Reverse(group.run.first));
        let going = || groups().filter(|group| group.run.reaches(snapshot.end));
        let persistent = going().filter(|group| group.run.count >= PERSISTENT.0 && group.run.length() >= PERSISTENT.1);
        Some(Self {
            top: groups().max_by_key(size)?,
            lines: groups().map(|group| group.run.count).sum(),
            is_one_level: groups().map(|group| group.level).min() == groups().map(|group| group.level).max(),
            first: groups().map(|group| group.run.first).min()?,
            last: groups().map(|group| group.run.last).max()?,
            reaches_end: going().next().is_some(),
            persistent: persistent
                .filter(|group| group.level >= Level::Error || group.class == Class::Etcd)
                .max_by_key(size),
            indexes,
        })
    }

    fn finding(self, kind: Kind, severity: Severity, text: String) -> Finding {
        let run = self.persistent.unwrap_or(self.top).run;
        Finding::new(kind, severity, text).at(run.first, run.first_id, Subject::Problems(self.indexes))
    }
}

pub fn of(snapshot: &Snapshot) -> Vec<Finding> {
    let mut batches = BTreeMap::<_, Vec<u32>>::new();
    for (index, group) in (0..).zip(snapshot.events.problems.list.iter()).filter(|(_, group)| !snapshot.is_noise(group))
    {
        let key = match (group.class, group.program(&snapshot.rules)) {
            (Class::Crash, _) => (Class::Crash, false, &*group.example),
            (_, Some(_)) => (Class::Other, true, ""),
            (class, None) => (class, false, &snapshot.timeline.names[group.subject]),
        };
        batches.entry(key).or_default().push(index);
    }
    let problems = batches.into_iter().filter_map(|((class, foreign, subject), indexes)| {
        let batch = Batch::new(snapshot, indexes)?;
        Some(match class {
            _ if foreign => other_programs(snapshot, batch),
            Class::Crash => crash(snapshot, batch),
            Class::ApiService => api_service(snapshot, batch, subject),
            _ => errors(snapshot, batch, class),
        })
    });
    let others = [restarts(snapshot), gaps(snapshot), damage(snapshot), blind_spot(snapshot), audit_log(snapshot)];
    problems.chain(others.into_iter().flatten()).collect()
}

/// An error's root cause is at its end, so a long one loses its middle.
fn quote(group: &ProblemGroup) -> String {
    format!("“{}”", text::abridge(&group.example, QUOTE))
}

fn crash(snapshot: &Snapshot, batch: Batch) -> Finding {
    let when = match batch.lines {
        1 => format!("at {}", moment(snapshot, batch.first)),
        lines => format!("{} {}", times(lines), period(snapshot, batch.first, batch.last)),
    };
    let who = match batch.top.program(&snapshot.rules) {
        Some(program) => format!("The API server's process was ended by {program}"),
        None => "The API server crashed".to_owned(),
    };
    let text = format!("{who} {when}: {}.", quote(batch.top));
    batch.finding(Kind::Crash, Severity::Error, text)
}

fn api_service(snapshot: &Snapshot, batch: Batch, name: &str) -> Finding {
    let (when, is_brief) = (period(snapshot, batch.first, batch.last), batch.last - batch.first <= BRIEF);
    let group = name.split_once('.').unwrap_or_default().1;
    let returned = snapshot.events.servers.changed_after(group, batch.last);
    let (severity, verdict) = match (returned, batch.reaches_end) {
        (None, true) => (Severity::Error, ", and the log ends with no sign of recovery".to_owned()),
        (Some(time), _) => (Severity::Warning, format!("; its group was registered again at {}", snapshot.clock(time))),
        (None, false) => (Severity::Warning, "; no later error names it".to_owned()),
    };
    let severity = if severity == Severity::Warning && is_brief { Severity::Note } else { severity };
    let (times, lines) = (if is_brief { "" } else { "at times " }, count(batch.lines, "line"));
    let text = format!("Aggregated API {name} was unavailable {times}{when} ({lines}){verdict}.");
    let hint = "While it is down, discovery is incomplete and namespaces cannot be deleted: check its pod.";
    batch.finding(Kind::ApiServiceUnavailable, severity, text).about(name).hint(hint)
}

fn errors(snapshot: &Snapshot, batch: Batch, class: Class) -> Finding {
    let (when, lines) = (period(snapshot, batch.first, batch.last), count(batch.lines, "line"));
    let (kind, what) = match class {
        // kine stands in for etcd in k3s, k0s and microk8s.
        Class::Etcd if batch.top.example.contains("database") => {
            (Kind::EtcdErrors, format!("Calls to the datastore failed {when} ({lines})"))
        }
        Class::Etcd => (Kind::EtcdErrors, format!("Calls to etcd failed {when} ({lines})")),
        Class::Timeout => (Kind::RequestTimeouts, format!("Requests timed out or were aborted {when} ({lines})")),
        Class::Panic => (Kind::Errors, format!("A panic was caught {when} ({lines})")),
        _ if batch.is_one_level => {
            (Kind::Errors, format!("{} {when}", count(batch.lines, &format!("unexplained {}", batch.top.level))))
        }
        _ => (Kind::Errors, format!("{} unexplained warnings and errors {when}", text::number(batch.lines))),
    };
    let example =
        |lead: &str, group: &ProblemGroup| format!("; {lead}, {} like {}", text::number(group.run.count), quote(group));
    let (severity, detail) = match batch.persistent {
        Some(group) => (Severity::Error, example("still coming at the end", group)),
        None if batch.indexes.len() == 1 => (Severity::Warning, format!(": {}", quote(batch.top))),
        None => (Severity::Warning, example("commonest", batch.top)),
    };
    batch.finding(kind, severity, format!("{what}{detail}.")).about(class.word())
}

fn other_programs(snapshot: &Snapshot, batch: Batch) -> Finding {
    let mut lines = BTreeMap::<&str, usize>::new();
    for group in batch.indexes.iter().map(|&index| &snapshot.events.problems.list[index as usize]) {
        *lines.entry(group.program(&snapshot.rules).unwrap_or_default()).or_default() += group.run.count;
    }
    let programs: Vec<_> = lines.iter().map(|(name, lines)| format!("{name} {}", text::number(*lines))).collect();
    let text = format!("Other programs in the same process logged warnings or errors: {}.", programs.join(", "));
    batch.finding(Kind::OtherPrograms, Severity::Note, text)
}

fn restarts(snapshot: &Snapshot) -> Option<Finding> {
    let all: Vec<_> = snapshot.events.servers.restarts().collect();
    let (first, last) = (all.first()?, all.last()?);
    let abrupt = all.iter().filter(|start| !start.after_shutdown).count();
    let who = match snapshot.timeline.servers().filter(|(_, log)| log.klog_records > 0).count() {
        1 => "The API server",
        _ if all.iter().all(|start| start.id.log == first.id.log) => &snapshot.timeline.log(first.id).name,
        _ => "The API servers",
    };
    let text = match (all.len(), abrupt) {
        (1, 0) => format!("{who} restarted at {}, after shutting down in order.", moment(snapshot, first.time)),
        (1, _) => format!("{who} restarted at {}, with no shutdown logged.", moment(snapshot, first.time)),
        (all, 0) => format!("{who} restarted {} {}.", times(all), period(snapshot, first.time, last.time)),
        (all, _) => {
            let when = period(snapshot, first.time, last.time);
            format!("{who} restarted {} {when}, {} with no shutdown logged.", times(all), times(abrupt))
        }
    };
    let records = Subject::Records(all.iter().map(|start| start.id).collect());
    Some(Finding::new(Kind::Restart, Severity::Warning, text).at(first.time, first.id, records))
}

fn gaps(snapshot: &Snapshot) -> Option<Finding> {
    let (gaps, &(time, id)) = (&snapshot.events.gaps, snapshot.events.gaps.first()?);
    let places = if gaps.len() == 1 { String::new() } else { format!("in {}, first ", count(gaps.len(), "place")) };
    let text = format!(
        "Records may be missing {places}after {}: a file was truncated, damaged or written to after its rotation.",
        snapshot.clock(time)
    );
    let records = Subject::Records(gaps.iter().map(|(_, id)| *id).collect());
    Some(Finding::new(Kind::Gap, Severity::Warning, text).at(time, id, records))
}

fn damage(snapshot: &Snapshot) -> Option<Finding> {
    let mut parts = summary::damage(snapshot);
    parts.extend(snapshot.status.notices.iter().filter(|notice| notice.contains("was not read")).cloned());
    let text = format!("Some input could not be read: {}.", text::list(&parts, 4));
    (!parts.is_empty()).then(|| Finding::new(Kind::DamagedInput, Severity::Note, text))
}

fn blind_spot(snapshot: &Snapshot) -> Option<Finding> {
    let start = snapshot.events.servers.starts.last()?;
    let version = &snapshot.timeline.names[start.version];
    let unseen = match start.release?.0 {
        ..23 if snapshot.phases.cluster_is_new => {
            "Services or API groups, so an install shows only when its kinds are first used"
        }
        ..23 => "Services or API groups, so installs on this existing cluster cannot be seen",
        23..27 => "API groups, so an install shows late or not at all if it begins with CRDs",
        _ => return None,
    };
    let text = format!("{version} does not log {unseen}.");
    Some(Finding::new(Kind::BlindSpot, Severity::Note, text).at(start.time, start.id, Subject::Log))
}

fn audit_log(snapshot: &Snapshot) -> Option<Finding> {
    let span = |is_audit| {
        let logs = snapshot.timeline.servers().filter(|(_, log)| (log.klog_records == 0) == is_audit);
        logs.filter_map(|(_, log)| log.span()).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    };
    let text = match (span(true)?, span(false)) {
        (_, None) => {
            "Only slow requests are taken from an audit log: add the server's own for installs, webhooks and errors."
        }
        (audit, Some(own)) if audit.0 > own.1 + Span::mins(10) || audit.1 < own.0 => {
            "The audit log and the server's log do not overlap in time: if the server's clock is not UTC, give --timezone."
        }
        _ => return None,
    };
    Some(Finding::new(Kind::BlindSpot, Severity::Note, text.to_owned()).about("audit"))
}
