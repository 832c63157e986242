//! The ranked sentences that say what went wrong. Each states only what its evidence shows.

mod latency;
mod server;
mod webhooks;

use super::{Lease, Snapshot};
use crate::model::RecordId;
use crate::time::Time;
use crate::words::worded;

worded! {
    /// Most severe first.
    Severity {
        /// Something is broken, or still failing at the end.
        Error = "error",
        /// It cost time or margin, and passed.
        Warning = "warning",
        /// A start-up race, or a blind spot.
        Note = "note",
    }
}

worded! {
    /// Within a severity, findings are ranked in this order.
    Kind {
        Crash = "crash",
        BehindBaseline = "behind-baseline",
        WebhookRejected = "webhook-rejected",
        ConversionWebhook = "conversion-webhook",
        ApiServiceUnavailable = "apiservice-unavailable",
        EtcdErrors = "etcd-errors",
        Restart = "restart",
        Stall = "stall",
        LeaseAtRisk = "lease-at-risk",
        RequestTimeouts = "request-timeouts",
        Errors = "errors",
        WebhookFailedOpen = "webhook-failed-open",
        WebhookDenied = "webhook-denied",
        SlowRequests = "slow-requests",
        OtherPrograms = "other-programs",
        Gap = "gap",
        DamagedInput = "damaged-input",
        TracesOff = "traces-off",
        BlindSpot = "blind-spot",
    }
}

/// The rows that a finding rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Incidents(Vec<u32>),
    Problems(Vec<u32>),
    /// The stalls of one cause, given by the longest.
    Stalls(usize),
    /// A row of the slow traces.
    Slow(usize),
    Renewal(Lease),
    Records(Vec<RecordId>),
    /// The log as a whole.
    Log,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    pub text: String,
    /// What to look at or change, where there is something to say.
    pub hint: Option<&'static str>,
    /// The time and the record to start reading at.
    pub evidence: Option<(Time, RecordId)>,
    pub subject: Subject,
    /// What tells it from others of its kind, the same in another run.
    pub about: String,
}

impl Finding {
    pub fn new(kind: Kind, severity: Severity, text: String) -> Self {
        Self { kind, severity, text, hint: None, evidence: None, subject: Subject::Log, about: String::new() }
    }

    pub fn at(self, time: Time, id: RecordId, subject: Subject) -> Self {
        Self { evidence: Some((time, id)), subject, ..self }
    }

    fn about(self, about: impl Into<String>) -> Self {
        Self { about: about.into(), ..self }
    }

    fn hint(self, hint: &'static str) -> Self {
        Self { hint: Some(hint), ..self }
    }
}

pub fn of(snapshot: &Snapshot) -> Vec<Finding> {
    let mut findings = [server::of(snapshot), webhooks::of(snapshot), latency::of(snapshot)].concat();
    findings.sort_by_key(|finding| (finding.severity, finding.kind));
    findings
}

/// `01:36:26 during keystone`
fn moment(snapshot: &Snapshot, time: Time) -> String {
    let clock = snapshot.clock(time);
    snapshot.phases.at(time).map_or(clock.clone(), |phase| format!("{clock} during {}", phase.name))
}

/// `at 01:33:04`, or `from 01:33:04 to 01:35:10`.
fn period(snapshot: &Snapshot, first: Time, last: Time) -> String {
    let (from, to) = (snapshot.clock(first), snapshot.clock(last));
    if from == to { format!("at {from}") } else { format!("from {from} to {to}") }
}
