//! One workload's waits, put together from those of its pods.

use std::cmp::Reverse;

use super::grouping::{Group, WorkloadKey};
use super::pod_story::{LONG_AFTER, PodStory};
use super::wait::{Evidence, Wait, WaitCause, Waits};
use super::workload::{TimedEvent, Workload};
use crate::base::time::{Duration, Period, Time};
use crate::formats::objects::object::{Kind, Object};

/// A controller creates a pod within this, unless something is in its way.
const PROMPT: Duration = Duration::secs(2);

pub struct Teller<'a> {
    pub key: &'a WorkloadKey,
    pub group: &'a Group,
    /// Oldest first.
    pub pods: Vec<PodStory>,
    /// The latest time in any source, or the present.
    pub end: Time,
    pub lists_pods: bool,
    /// What the API server's logs show of pods that were refused in a period, in this namespace.
    pub refusal: &'a dyn Fn(Period) -> Option<Wait>,
}

/// Where a workload stands at the end.
#[derive(Clone, Copy)]
enum Standing {
    /// With the index of the pod that was ready last.
    Ready(Time, Option<usize>),
    /// This pod holds it back.
    HeldBy(usize),
    /// It has fewer pods than it wants.
    LacksPods,
    /// It is gone, wants no pods, or is whole since a time that the input does not tell.
    Untold,
}

/// A workload's time up to its readiness or the end, and the index of the pod that decided it.
struct Course {
    waits: Vec<Wait>,
    ready: Option<Time>,
    trouble: Option<Wait>,
    deciding: Option<usize>,
}

impl Teller<'_> {
    pub fn workload(self) -> Option<Workload> {
        let start = self.start()?;
        let standing = if self.key.kind == Kind::Job {
            self.job_standing()
        } else {
            self.standing()
        };
        let Course {
            mut waits,
            mut ready,
            trouble,
            deciding,
        } = self.course(start, standing);

        let goes_on = |wait: &Wait| {
            trouble
                .as_ref()
                .is_some_and(|last| last.period == wait.period)
        };
        let restart = waits.iter().rposition(|wait| {
            wait.cause == WaitCause::Unknown && wait.length() > LONG_AFTER && !goes_on(wait)
        });
        let mut is_late = restart.is_some() || self.is_scheduled();
        let is_long_before_ready =
            |&time: &Time| ready.is_none_or(|ready| ready - time > LONG_AFTER);
        if let Some(rolled_out) = self.first_rollout().filter(is_long_before_ready) {
            waits = vec![Wait {
                period: Period::new(start, rolled_out),
                ..Wait::new(WaitCause::Unknown)
            }];
            ready = Some(rolled_out);
            is_late = false;
        } else if let Some(restart) = restart {
            waits.drain(..=restart);
        }

        let others = (0..self.pods.len()).filter(|&pod| Some(pod) != deciding);
        let pods = deciding.into_iter().chain(others);
        Some(Workload {
            namespace: self.key.namespace.clone(),
            kind: self.key.kind,
            name: self.key.name.clone(),
            phase: 0,
            start,
            ready,
            waits,
            trouble,
            has_failed: false,
            is_scheduled: self.is_scheduled(),
            is_readiness_lost: restart.is_some(),
            resource: None,
            is_late,
            is_left_behind: false,
            waits_for: Vec::new(),
            awaited_by: Vec::new(),
            object: self.group.objects.last().cloned(),
            pods: pods.filter_map(|pod| self.pods[pod].seen.clone()).collect(),
            events: self.events(),
            log: None,
        })
    }

    fn course(&self, start: Time, standing: Standing) -> Course {
        let mut waits = Waits::from(start);
        let (mut ready, mut trouble, mut deciding) = (None, None, None);
        match standing {
            Standing::Ready(time, Some(pod)) => {
                (ready, deciding) = (Some(time), Some(pod));
                self.add_pods(&mut waits, pod);
                // A pod that is known only from its Events was last seen starting what it then went on doing.
                match self.pods[pod].waits.last() {
                    Some(last) if self.pods[pod].seen.is_none() => waits.until(time, last.clone()),
                    _ => waits.prolong(time),
                }
            }
            Standing::Ready(time, None) => {
                ready = Some(time);
                waits.until(time, Wait::new(WaitCause::Unknown));
            }
            Standing::HeldBy(pod) => {
                (ready, trouble, deciding) = (
                    self.pods[pod].ready,
                    self.pods[pod].trouble.clone(),
                    Some(pod),
                );
                if let Some(earlier) = self.standing_long_before(pod) {
                    return Course {
                        trouble,
                        deciding,
                        ..self.course(start, earlier)
                    };
                }
                self.add_pods(&mut waits, pod);
                if ready.is_none() {
                    waits.prolong(self.end);
                    let cause = trouble.as_ref().map(|wait| wait.cause);
                    let prolonged = waits.list.last().filter(|last| Some(last.cause) == cause);
                    trouble = prolonged.cloned().or(trouble);
                }
            }
            Standing::LacksPods => {
                let period = Period::new(start, self.end);
                let wait = self.wait_for_pod(period);
                trouble = Some(Wait {
                    period,
                    ..wait.clone()
                });
                waits.until(self.end, wait);
            }
            Standing::Untold => {
                deciding = self.pods.len().checked_sub(1);
                if let Some(pod) = deciding {
                    self.add_pods(&mut waits, pod);
                }
            }
        }
        Course {
            waits: waits.list,
            ready,
            trouble,
            deciding,
        }
    }

    /// That it was ready long before the pod `held` was made, if it was. That pod is then a replacement or a later
    /// rollout's, and its trouble does not reach back to the install.
    fn standing_long_before(&self, held: usize) -> Option<Standing> {
        let held = Some(&self.pods[held])
            .filter(|pod| pod.ready.is_none() && self.key.kind != Kind::Job)?;
        let is_long_before = |time: Time| held.created - time > LONG_AFTER;
        let pods = self.pods.iter().enumerate();
        let ready_pods = pods.filter_map(|(index, pod)| Some((pod.ready?, index)));
        if let Some((time, pod)) = ready_pods.max().filter(|&(time, _)| is_long_before(time)) {
            return Some(Standing::Ready(time, Some(pod)));
        }
        let available = self
            .object()?
            .true_condition("Available")?
            .last_transition_time
            .0?;
        is_long_before(available).then_some(Standing::Ready(available, None))
    }

    /// Its own and its pods', in time order. Within a second, an owner's come before those of what it made.
    fn events(&self) -> Vec<TimedEvent> {
        let of_pods = self.group.pods.values().flat_map(|pod| &pod.events);
        let mut events: Vec<TimedEvent> =
            self.group.events.iter().chain(of_pods).cloned().collect();
        events.sort_by_key(|event| {
            let generation = ["replicaset", "pod"]
                .iter()
                .position(|kind| event.seen.event.kind.eq_ignore_ascii_case(kind));
            (
                event.period.map(|period| period.start),
                generation,
                event.seen.place.line,
            )
        });
        events
    }

    /// Its object, unless that has been deleted.
    fn object(&self) -> Option<&Object> {
        self.group
            .objects
            .last()
            .filter(|seen| !seen.is_deleted)
            .map(|seen| &seen.object)
    }

    fn start(&self) -> Option<Time> {
        let first_event = || {
            self.group
                .events
                .iter()
                .filter_map(|event| Some(event.period?.start))
                .min()
        };
        let first_pod = self
            .pods
            .iter()
            .find(|pod| self.key.kind != Kind::Pod || pod.seen.is_some())
            .or(self.pods.first())
            .map(|pod| pod.created);
        let audited = self.group.created.first().copied();
        match self
            .group
            .objects
            .first()
            .and_then(|seen| seen.object.created())
        {
            Some(created) => Some(created),
            None => [first_event(), first_pod, audited]
                .into_iter()
                .flatten()
                .min(),
        }
    }

    /// A CronJob made it.
    fn is_scheduled(&self) -> bool {
        let has_cron_job = self
            .group
            .objects
            .iter()
            .flat_map(|seen| &seen.object.metadata.owner_references)
            .any(|owner| owner.kind == "CronJob");
        // A CronJob ends the names of its Jobs with the minute of their schedule.
        let has_minute = self
            .key
            .name
            .rsplit_once('-')
            .is_some_and(|(_, minute)| minute.len() >= 8 && minute.parse::<u64>().is_ok());
        self.key.kind == Kind::Job && (has_cron_job || self.group.objects.is_empty() && has_minute)
    }

    /// When a Deployment that was never changed first had all its pods. That stands, whatever became of them since.
    fn first_rollout(&self) -> Option<Time> {
        let deployment = self.object().filter(|object| {
            object.metadata.annotations.revision == "1" && object.spec.replicas != Some(0)
        })?;
        let progress = deployment
            .condition("Progressing")
            .filter(|condition| condition.reason == "NewReplicaSetAvailable")?;
        progress
            .last_update_time
            .0
            .filter(|&time| self.end - time > LONG_AFTER)
    }

    fn worst(&self, candidates: impl Iterator<Item = usize>) -> Option<usize> {
        let troubled =
            candidates.filter_map(|index| Some((index, self.pods[index].trouble.as_ref()?)));
        troubled
            .max_by_key(|(index, wait)| (wait.cause.is_fault(), Reverse(*index)))
            .map(|(index, _)| index)
    }

    fn standing(&self) -> Standing {
        let all = 0..self.pods.len();
        // A pod that failed or is terminating stays beside its replacement.
        let is_current = |index: &usize| {
            let pod = &self.pods[*index];
            let has_ended = self.key.kind != Kind::Pod
                && (pod.has_phase("Failed") || pod.has_phase("Succeeded"));
            (pod.is_present() || pod.seen.is_none() && pod.trouble.is_some()) && !has_ended
        };
        let current: Vec<usize> = all.clone().filter(is_current).collect();
        if let Some(pod) = self.worst(current.iter().copied()) {
            return Standing::HeldBy(pod);
        }
        let object = self.object();
        let wanted = object.map_or(0, |object| {
            object
                .status
                .desired_number_scheduled
                .or(object.spec.replicas)
                .unwrap_or(1)
        });
        let said_ready = object
            .and_then(|object| object.status.number_ready.or(object.status.ready_replicas))
            .unwrap_or(0);
        if current.len().max(said_ready as usize) < wanted as usize {
            return self
                .worst(all)
                .map_or(Standing::LacksPods, Standing::HeldBy);
        }
        let candidates = if current.is_empty() {
            all.collect()
        } else {
            current
        };
        let last_ready = candidates
            .into_iter()
            .filter_map(|index| Some((self.pods[index].ready?, index)))
            .max();
        let available = || {
            object
                .filter(|_| wanted > 0)?
                .true_condition("Available")?
                .last_transition_time
                .0
        };
        match (last_ready, available()) {
            (Some((time, pod)), _) => Standing::Ready(time, Some(pod)),
            (None, Some(time)) => Standing::Ready(time, None),
            (None, None) => Standing::Untold,
        }
    }

    fn job_standing(&self) -> Standing {
        let job = self.group.objects.last().map(|seen| &seen.object);
        let last_pod = self.pods.len().checked_sub(1);
        let succeeded = self
            .pods
            .iter()
            .enumerate()
            .filter_map(|(index, pod)| Some((pod.ready?, index)))
            .max();
        let by_status = job.and_then(|job| job.status.completion_time.0);
        let by_event = || {
            self.group
                .events
                .iter()
                .filter(|event| event.has_reason("Completed"))
                .filter_map(|event| Some(event.period?.end))
                .max()
        };
        let by_pod = succeeded
            .map(|(time, _)| time)
            .filter(|_| job.is_none_or(|job| job.spec.completions.unwrap_or(1) <= 1));
        let is_current = |time: &Time| self.pods.last().is_none_or(|pod| *time >= pod.created);
        if let Some(completed) = by_status
            .or_else(|| by_event().filter(is_current))
            .or(by_pod)
        {
            return Standing::Ready(completed, succeeded.map(|(_, pod)| pod).or(last_pod));
        }
        match (
            last_pod.filter(|&pod| self.pods[pod].trouble.is_some()),
            self.object(),
        ) {
            (Some(pod), _) => Standing::HeldBy(pod),
            (None, Some(job)) if !job.spec.suspend => Standing::LacksPods,
            (None, _) => Standing::Untold,
        }
    }

    /// Adds the waits of the pod `deciding`, after those of the pods that it came after.
    fn add_pods(&self, waits: &mut Waits, deciding: usize) {
        let last = &self.pods[deciding];
        let runs_once = self
            .group
            .objects
            .last()
            .is_none_or(|seen| seen.object.spec.completions.unwrap_or(1) <= 1);
        if self.key.kind == Kind::Job && runs_once && deciding > 0 {
            return self.add_attempts(waits, &self.pods[..deciding], last);
        }
        // A StatefulSet or a rollout creates a pod once another is ready.
        let mut by_end: Vec<&PodStory> = self.pods[..deciding]
            .iter()
            .filter(|pod| pod.ready.is_some())
            .collect();
        by_end.sort_by_key(|pod| Reverse(pod.end()));
        let mut chain = vec![last];
        for pod in by_end {
            if chain.last().is_some_and(|next| {
                pod.created < next.created && pod.end() <= next.created + PROMPT
            }) {
                chain.push(pod);
            }
        }
        for pod in chain.into_iter().rev() {
            self.add_creation(waits, pod);
            waits.follow(&pod.waits, Time::MAX);
        }
    }

    /// A Job that may not restart a container makes a new pod for each attempt.
    fn add_attempts(&self, waits: &mut Waits, failed: &[PodStory], last: &PodStory) {
        let own_work = |pod: &PodStory| {
            pod.waits
                .iter()
                .position(|wait| matches!(wait.cause, WaitCause::Running | WaitCause::Crash))
                .unwrap_or(pod.waits.len())
        };
        self.add_creation(waits, &failed[0]);
        waits.follow(&failed[0].waits[..own_work(&failed[0])], last.created);

        let rest = &last.waits[own_work(last)..];
        let (own_crash, rest) = rest.split_at(usize::from(
            rest.first()
                .is_some_and(|wait| wait.cause == WaitCause::Crash),
        ));
        let shown = own_crash.first().or_else(|| {
            failed
                .iter()
                .rev()
                .flat_map(|pod| &pod.waits)
                .find(|wait| wait.cause == WaitCause::Crash)
        });
        let failures = failed.len() as u32 + own_crash.first().map_or(0, |crash| crash.failures);
        let crash = Wait {
            failures,
            ..shown
                .cloned()
                .unwrap_or_else(|| Wait::new(WaitCause::Crash))
        };
        let until = match (rest.first(), own_crash.first()) {
            (Some(next), _) => next.period.start,
            (None, Some(crash)) => crash.period.end,
            (None, None) => last.created,
        };
        waits.until(until, crash);
        waits.follow(if rest.is_empty() { &last.waits } else { rest }, Time::MAX);
    }

    fn add_creation(&self, waits: &mut Waits, pod: &PodStory) {
        let before = Period::new(waits.cursor, pod.created);
        let first_wait = pod
            .waits
            .first()
            .map_or(pod.end(), |wait| wait.period.start);
        let wait = self.wait_for_pod(before);
        if before.length() > PROMPT || !wait.message.is_empty() {
            waits.until(pod.created, wait);
        }
        // A pod on a lost node shows nothing of how it began.
        if first_wait - pod.created > PROMPT {
            waits.until(first_wait, Wait::new(WaitCause::Unknown));
        }
    }

    /// Why there was no pod in a period.
    fn wait_for_pod(&self, period: Period) -> Wait {
        let is_refusal = |event: &&TimedEvent| {
            event.has_reason("FailedCreate")
                && event
                    .period
                    .is_none_or(|own| own.overlaps(period.widened(PROMPT)))
        };
        if let Some(event) = self
            .group
            .events
            .iter()
            .filter(is_refusal)
            .min_by_key(|event| event.message().starts_with('('))
        {
            return Wait::shown_by(WaitCause::Admission, &event.seen);
        }
        let own = self.group.objects.last();
        let evidence = own.map(|seen| Evidence::Object(seen.clone()));
        for (condition, cause) in [
            ("ReplicaFailure", WaitCause::Admission),
            ("Failed", WaitCause::Crash),
        ] {
            if let Some(condition) = own
                .and_then(|seen| seen.object.true_condition(condition))
                .filter(|_| period.end == self.end)
            {
                return Wait {
                    message: condition.message.clone(),
                    evidence,
                    ..Wait::new(cause)
                };
            }
        }
        // A DaemonSet's pod waits for its node to join, and a later pod replaces an earlier one.
        let is_first_pod = self.key.kind != Kind::DaemonSet
            && self.lists_pods
            && self
                .pods
                .first()
                .is_none_or(|first| first.created >= period.end)
            && own.is_some_and(|seen| {
                matches!(&*seen.object.metadata.annotations.revision, "" | "1")
                    && (!self.pods.is_empty()
                        || seen.object.status.replicas.unwrap_or(0) == 0
                            && self.key.kind != Kind::Job)
            });
        let refusal = (period.length() > PROMPT && self.lists_pods)
            .then(|| (self.refusal)(period))
            .flatten();
        match refusal {
            Some(refusal) if is_first_pod => refusal,
            _ if is_first_pod && period.length() <= LONG_AFTER => Wait {
                evidence,
                ..Wait::new(WaitCause::Admission)
            },
            _ => Wait {
                evidence,
                ..Wait::new(WaitCause::Unknown)
            },
        }
    }
}
