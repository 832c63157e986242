//! A Deployment, StatefulSet, DaemonSet or Job, or a pod with no such owner.

use std::sync::Arc;

use super::resources::Resource;
use super::wait::{Evidence, Wait, WaitCause};
use crate::base::time::{Period, Time};
use crate::formats::objects::object::Kind;
use crate::formats::objects::scalar::Text;
use crate::model::{PodLog, Seen, SeenEvent};

/// An Event, with its times if they can be told to the second.
#[derive(Clone, Debug)]
pub struct TimedEvent {
    pub seen: Arc<SeenEvent>,
    pub period: Option<Period>,
}

impl TimedEvent {
    pub fn has_reason(&self, reason: &str) -> bool {
        self.seen.event.reason == reason
    }

    pub fn message(&self) -> &str {
        &self.seen.event.message
    }
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub namespace: Text,
    pub kind: Kind,
    pub name: Text,
    /// An index into the phases.
    pub phase: usize,
    /// When it was created.
    pub start: Time,
    /// When its present revision first was ready. Nothing if it never was, or if the input does not tell.
    pub ready: Option<Time>,
    /// In order, without a gap, up to `ready` or the end. After an upgrade they begin with that, not at `start`.
    pub waits: Vec<Wait>,
    /// Why it is unready at the end, if it is. Unless it was ready once, this is the last of its waits.
    pub trouble: Option<Wait>,
    /// It has failed for good: a Job past its limit, a progress deadline, a stalled resource or a failed sync.
    pub has_failed: bool,
    /// A CronJob made it.
    pub is_scheduled: bool,
    /// A later restart has overwritten the time at which it first was ready, so it has no waits.
    pub is_readiness_lost: bool,
    /// Nothing for a workload.
    pub resource: Option<Resource>,
    /// Its times are those of a restart, an upgrade or a schedule, and not of the install.
    pub is_late: bool,
    /// The install went on although it was not ready.
    pub is_left_behind: bool,
    /// The workloads that its init containers wait for, and those that wait for it.
    pub waits_for: Vec<usize>,
    pub awaited_by: Vec<usize>,
    /// Its own object, unless it is known only from its pods or its Events.
    pub object: Option<Arc<Seen>>,
    /// The pod that decided its times comes first.
    pub pods: Vec<Arc<Seen>>,
    /// Its own and its pods', in time order.
    pub events: Vec<TimedEvent>,
    /// The end of the log that best explains its wait.
    pub log: Option<Arc<PodLog>>,
}

impl Workload {
    /// `Job/glance-db-sync`
    pub fn object_name(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    /// `jobs`
    pub fn resource(&self) -> String {
        self.kind.plural()
    }

    pub fn cause(&self) -> Option<WaitCause> {
        self.trouble.as_ref().map(|wait| wait.cause)
    }

    /// What holds it at the end, or else its longest wait.
    pub fn main_wait(&self) -> Option<&Wait> {
        self.trouble
            .as_ref()
            .or_else(|| self.waits.iter().max_by_key(|wait| wait.length()))
    }

    /// What best shows one of its waits. For a crash that is its log.
    pub fn evidence_of(&self, wait: Option<&Wait>) -> Option<Evidence> {
        let log = self
            .log
            .clone()
            .filter(|_| wait.is_some_and(|wait| wait.cause == WaitCause::Crash));
        let object = || {
            self.pods
                .first()
                .or(self.object.as_ref())
                .cloned()
                .map(Evidence::Object)
        };
        let event = || {
            self.events
                .last()
                .map(|event| Evidence::Event(event.seen.clone()))
        };
        log.map(Evidence::Log)
            .or_else(|| wait?.evidence.clone())
            .or_else(object)
            .or_else(event)
    }

    /// It is a pod with no owner, and has ended in failure.
    pub fn has_failed_for_good(&self) -> bool {
        self.kind == Kind::Pod
            && self
                .pods
                .first()
                .is_some_and(|pod| pod.object.status.phase == "Failed")
    }

    /// Ends its trouble when its pod last changed, since nothing has waited for it after that.
    pub(super) fn end_with_its_pod(&mut self) {
        let Some(span) = self.pods.first().and_then(|pod| pod.span()) else {
            return;
        };
        for wait in self.waits.last_mut().into_iter().chain(&mut self.trouble) {
            wait.period.end = span.end.clamp(wait.period.start, wait.period.end);
        }
    }

    /// It is not ready, and never has been.
    pub fn is_pending(&self) -> bool {
        self.ready.is_none() && self.trouble.is_some()
    }

    /// From its start to its readiness, or to the last that is known of it.
    pub fn period(&self) -> Period {
        let end = self.ready.or_else(|| Some(self.waits.last()?.period.end));
        Period::new(self.start, end.unwrap_or(self.start))
    }
}
