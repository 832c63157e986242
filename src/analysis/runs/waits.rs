//! Knows one wait again in another run, and tells how it changed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::lengths::Length;
use crate::analysis::Snapshot;
use crate::analysis::install::{Step, WaitCause, Workload, totals};
use crate::analysis::median::median;
use crate::base::time::Duration;
use crate::formats::objects::scalar::Text;

/// What identifies a wait across runs: whose time it was, and for what.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holder {
    pub phase: Option<Arc<str>>,
    pub namespace: Option<Text>,
    /// It is written `Kind/name`.
    pub object: Option<String>,
    pub task: Option<Text>,
    pub cause: WaitCause,
}

pub type Waits = BTreeMap<Holder, Duration>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WaitChange {
    pub holder: Holder,
    pub before: Duration,
    pub after: Duration,
}

impl Holder {
    pub fn new(snapshot: &Snapshot, step: &Step) -> Self {
        let workload = snapshot.install.workload_of(step);
        let phase = step.phase.map(|index| &snapshot.phases.list[index]);
        Self {
            phase: phase.map(|phase| phase.name.clone()),
            namespace: workload.map(|workload| workload.namespace.clone()),
            object: workload.map(Workload::object_name),
            task: snapshot.install.task_of(step).map(|task| task.name.clone()),
            cause: step.cause,
        }
    }
}

impl WaitChange {
    pub fn delta(&self) -> Duration {
        self.after - self.before
    }
}

pub fn add_up(snapshot: &Snapshot, steps: &[Step]) -> Waits {
    let mut waits = Waits::new();
    for total in totals(steps) {
        *waits.entry(Holder::new(snapshot, total.step)).or_default() += total.time;
    }
    waits
}

/// The waits whose median differs between two sets of lengths. The greatest slowdown comes first.
pub fn wait_changes(before: &[&Length], after: &[&Length]) -> Vec<WaitChange> {
    let usual = |lengths: &[&Length], holder: &Holder| {
        let times = lengths.iter().map(|length| length.waits.get(holder));
        median(times.map(|time| time.copied().unwrap_or_default()))
    };
    let all = before.iter().chain(after);
    let holders: BTreeSet<&Holder> = all.flat_map(|length| length.waits.keys()).collect();
    let change = |holder: &Holder| WaitChange {
        holder: holder.clone(),
        before: usual(before, holder),
        after: usual(after, holder),
    };
    let mut changes: Vec<WaitChange> = holders.into_iter().map(change).collect();
    changes.retain(|change| change.delta() != Duration::ZERO);
    changes.sort_by_key(|change| Reverse(change.delta()));
    changes
}
