//! How the run ended, or where it stands.

use std::cmp::Reverse;

use serde::Serialize;
use strum::Display;

use super::dependencies::{root_cause, victims};
use super::installer::{Installer, InstallerState, Task};
use super::phasing::TOGETHER;
use super::pod_story::LONG_AFTER;
use super::wait::{Wait, WaitCause};
use super::workload::Workload;
use crate::analysis::phases::Phase;
use crate::base::time::{Duration, Time};
use crate::formats::objects::object::Kind;

/// A fault that holds a workload of the newest phases for this long makes the run stuck.
pub const STUCK_AFTER: Duration = Duration::mins(1);
/// A task that fails sooner than this has not been waiting for a workload.
const WAITING_TASK: Duration = Duration::secs(10);
/// A live run with no installer's output has finished once its newest phases have been ready for this long.
const FINISHED_AFTER: Duration = Duration::mins(5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, Serialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Stuck,
    Finished,
    Running,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub state: State,
    /// Where an unfinished run stands: indexes of the phase, and of the workload that is the cause, not its victim.
    pub phase: Option<usize>,
    pub workload: Option<usize>,
    pub cause: Option<WaitCause>,
    /// The workloads that wait for that one.
    pub victims: Vec<usize>,
}

/// How likely a workload is to be what holds the run. Each field counts only where those above it are equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "they are ranked criteria, not states"
)]
struct Suspicion {
    task_names_workload: bool,
    task_names_phase: bool,
    is_stuck: bool,
    has_victims: bool,
    is_fault: bool,
    /// A later phase is likelier.
    phase: usize,
    is_server: bool,
    /// The workload's index.
    earliest: Reverse<usize>,
}

pub struct Judge<'a> {
    pub phases: &'a [Phase],
    pub workloads: &'a [Workload],
    pub installer: &'a Installer,
    /// The present, if the input is live.
    pub now: Option<Time>,
}

impl Judge<'_> {
    pub fn outcome(&self) -> Outcome {
        if self.installer.state == InstallerState::Finished {
            return Outcome {
                state: State::Finished,
                ..Outcome::default()
            };
        }
        let newest = self.newest_phases();
        let culprit = self.culprit(&newest);
        let trouble = culprit.and_then(|index| self.workloads[index].trouble.as_ref());
        let has_failed = self.installer.state == InstallerState::Failed;
        let is_held =
            trouble.is_some_and(|wait| wait.cause.is_fault() && wait.length() >= STUCK_AFTER);
        let has_settled = |&index: &usize| {
            self.phases[index]
                .ready
                .is_some_and(|ready| self.now.is_none_or(|now| now - ready >= FINISHED_AFTER))
        };
        let state = if has_failed || is_held {
            State::Stuck
        } else if self.installer.state == InstallerState::Absent
            && culprit.is_none()
            && !newest.is_empty()
            && newest.iter().all(has_settled)
        {
            return Outcome {
                state: State::Finished,
                ..Outcome::default()
            };
        } else if self.now.is_some() {
            State::Running
        } else {
            State::Unknown
        };
        let failed_task = self.installer.failure();
        let named_phase = || {
            self.phases
                .iter()
                .rposition(|phase| failed_task.is_some_and(|task| task.names(&phase.name)))
        };
        Outcome {
            state,
            phase: culprit
                .map(|index| self.workloads[index].phase)
                .or_else(named_phase),
            workload: culprit,
            cause: trouble
                .map(|wait| wait.cause)
                .or(has_failed.then_some(WaitCause::Installer)),
            victims: culprit
                .map(|index| victims(self.workloads, index))
                .unwrap_or_default(),
        }
    }

    /// The last to begin, with any that began together with it.
    fn newest_phases(&self) -> Vec<usize> {
        let is_install = |phase: &Phase| {
            phase.workloads.is_empty()
                || phase
                    .workloads
                    .iter()
                    .any(|&index| !self.workloads[index].is_late)
        };
        let mut newest_first = self
            .phases
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, phase)| is_install(phase))
            .peekable();
        let last_start = newest_first
            .peek()
            .map_or(Time::MIN, |(_, phase)| phase.start);
        newest_first
            .take_while(|(_, phase)| last_start - phase.start <= TOGETHER)
            .map(|(index, _)| index)
            .collect()
    }

    /// The workload that the run is waiting for. The failed task's name is the best pointer, since an installer may
    /// come back to wait for something that it began earlier.
    fn culprit(&self, newest: &[usize]) -> Option<usize> {
        let failed_task = self.installer.failure();
        let is_named = |name: &str| failed_task.is_some_and(|task| task.names(name));
        let is_suspect = |workload: &Workload| {
            let is_newest = newest.contains(&workload.phase)
                && !workload.is_late
                && !workload.is_left_behind
                && !broke_long_after_ready(workload);
            workload.trouble.is_some()
                && (is_newest
                    || is_named(&workload.name)
                    || is_named(&self.phases[workload.phase].name))
        };
        let suspects = self
            .workloads
            .iter()
            .enumerate()
            .filter(|(_, workload)| is_suspect(workload));
        let ranked = suspects.filter_map(|(index, suspect)| {
            let root = root_cause(self.workloads, index);
            let workload = &self.workloads[root];
            let trouble = workload.trouble.as_ref()?;
            let is_fault = trouble.cause.is_fault();
            let is_stuck = is_fault && trouble.length() >= STUCK_AFTER;
            let suspicion = Suspicion {
                task_names_workload: is_named(&suspect.name),
                task_names_phase: is_named(&self.phases[suspect.phase].name),
                is_stuck,
                has_victims: root != index,
                is_fault,
                phase: workload.phase,
                is_server: workload.kind != Kind::Job,
                earliest: Reverse(root),
            };
            let is_pointed_at = suspicion.task_names_workload || suspicion.task_names_phase;
            failed_task
                .is_none_or(|task| explains_failure(suspect, trouble, task, is_pointed_at))
                .then_some(suspicion)
        });
        ranked.max().map(|suspicion| suspicion.earliest.0)
    }
}

/// Whether the trouble that holds `suspect` can be why `task` failed. Some workload is always starting during an install,
/// so a task that fails at once, on a missing file for example, must not be blamed on that. Nor does the time count that
/// passed between the failure and the dump.
fn explains_failure(suspect: &Workload, trouble: &Wait, task: &Task, is_pointed_at: bool) -> bool {
    if is_pointed_at && trouble.cause.is_fault() {
        return true;
    }
    let Some(ran) = task.period() else {
        return is_pointed_at || trouble.length() >= STUCK_AFTER;
    };
    let has_waited = ran.length() >= WAITING_TASK && suspect.start <= ran.end;
    let held_for = trouble.period.end.min(ran.end) - trouble.period.start;
    has_waited || held_for >= STUCK_AFTER
}

/// Such trouble is the cluster's, and no longer the install's.
fn broke_long_after_ready(workload: &Workload) -> bool {
    let times = workload.ready.zip(workload.trouble.as_ref());
    times.is_some_and(|(ready, trouble)| trouble.period.start - ready > LONG_AFTER)
}
