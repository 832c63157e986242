//! What the timeline means: phases, stalls, incidents, problems, findings, and how two runs compare.

mod breakdown;
pub mod compare;
mod events;
mod findings;
mod incidents;
mod leases;
mod naming;
mod order;
mod phases;
mod problems;
mod replay;
mod requests;
mod run;
mod servers;
mod signs;
mod stage;
pub mod summary;
mod twins;

use std::sync::Arc;

pub use breakdown::{Dimension, Share, breakdown};
pub use events::{Events, Group, Member};
pub use findings::{Finding, Kind, Severity, Subject};
pub use incidents::{Incident, IncidentKind, Policy, Verdict};
pub use leases::Lease;
pub use order::Order;
pub use phases::{Phase, Phases};
pub use problems::ProblemGroup;
pub use replay::Settled;
pub use requests::{Requests, Slow, Stall};
pub use servers::Start;
pub use signs::{Sign, SignKind};

use crate::model::Timeline;
use crate::rules::Rules;
use crate::source::Status;
use crate::time::{Span, Time, Zone};
use replay::Replay;

/// A timeline at one moment with all that follows from it. It never changes, and shares its rows with later ones.
pub struct Snapshot {
    pub timeline: Timeline,
    pub status: Status,
    pub rules: Arc<Rules>,
    /// The earliest and the latest record; both are the epoch while there is none.
    pub start: Time,
    pub end: Time,
    pub zone: Zone,
    pub order: Order,
    pub requests: Requests,
    pub events: Events,
    pub phases: Phases,
    /// Most important first.
    pub findings: Vec<Finding>,
    /// How much of `order`, `requests.slow` and `events.members` will be the same in the next snapshot.
    pub settled: [Settled; 3],
}

impl Snapshot {
    pub fn is_empty(&self) -> bool {
        self.timeline.servers().next().is_none()
    }

    /// Audit events give slow requests, and nothing else.
    pub fn is_audit_only(&self) -> bool {
        self.timeline.klog_records() == 0 && self.timeline.audit_events() > 0
    }

    pub fn length(&self) -> Span {
        self.end - self.start
    }

    /// False if the server is 1.31 or later and nothing shows that traces are on; unknown if the log tells neither.
    pub fn traces_logged(&self) -> Option<bool> {
        let verbose = self.events.servers.traces_on || self.timeline.logs.iter().any(|log| log.has_request_lines);
        if self.requests.traces > 0 || verbose {
            return Some(true);
        }
        self.events.servers.starts.last()?.release.map(|(minor, _)| minor < 31)
    }

    /// The time of day, with the date if the log is long enough to have that time twice.
    pub fn clock(&self, time: Time) -> String {
        if self.length() < Span::DAY {
            self.zone.clock(time)
        } else {
            self.zone.civil(time).format("%m-%d %H:%M:%S").to_string()
        }
    }

    pub fn is_noise(&self, problem: &ProblemGroup) -> bool {
        problem.noise(&self.rules, self.length()).is_some()
    }
}

/// Keeps what it has worked out, so that new rows cost only themselves and the last few minutes.
pub struct Analyzer {
    rules: Arc<Rules>,
    order: Replay<order::Merged>,
    requests: Replay<Requests>,
    events: Replay<Events>,
}

impl Analyzer {
    pub fn new(rules: Arc<Rules>) -> Self {
        let events = Replay::new(Events::new(rules.clone()));
        Self { rules, order: Replay::new(order::Merged::default()), requests: Replay::new(Requests::default()), events }
    }

    /// `timeline` must have the committed rows of the last one, and may have more.
    pub fn snapshot(&mut self, timeline: Timeline, status: Status) -> Snapshot {
        let (start, end) = timeline.span().unwrap_or_default();
        let (order, settled_order) = Order::of(&timeline, &mut self.order);
        let (requests, settled_requests) = self.requests.update(&timeline);
        let (events, settled_events) = self.events.update(&timeline);
        let first = (!order.is_empty()).then(|| order.get(0));
        let phases = Phases::derive(&events.signs, &self.rules, first.map(|id| (start, id)), end);
        let mut snapshot = Snapshot {
            zone: timeline.zone(),
            timeline,
            status,
            rules: self.rules.clone(),
            start,
            end,
            order,
            requests,
            events,
            phases,
            findings: Vec::new(),
            settled: [settled_order, settled_requests, settled_events],
        };
        snapshot.findings = findings::of(&snapshot);
        snapshot
    }
}
