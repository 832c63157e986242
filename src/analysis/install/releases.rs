//! Helm's releases, from every source that shows them, and how each stands at the end.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::membership::Membership;
use super::thresholds::STORED_LATE;
use super::workload::Workload;
use crate::analysis::events::LogEvents;
use crate::base::time::{Duration, Time};
use crate::formats::apiserver::Write;
use crate::formats::objects::release::{Release, ReleaseStatus};
use crate::formats::objects::scalar::Text;
use crate::model::Timeline;

/// An update to a revision that comes later than this is the next revision's doing.
const LONGEST_INSTALL: Duration = Duration::mins(120);

/// What went wrong with one revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReleaseTrouble {
    Failed,
    /// Helm has not returned, or was killed.
    Pending,
    /// It failed, and what runs now is an earlier revision again: Helm went back at once, or no pod is newer.
    RolledBack,
    /// It failed, and a later revision has been installed since.
    Replaced,
}

impl ReleaseTrouble {
    /// For each of `releases`, which are in the order of [`gather`].
    pub fn of_all(
        releases: &[Release],
        workloads: &[Workload],
        membership: &Membership,
    ) -> Vec<Option<Self>> {
        // For each release, under the index of its first revision: when the newest of its pods was made.
        let mut newest_pods = HashMap::<usize, Time>::default();
        if releases
            .iter()
            .any(|release| release.status == ReleaseStatus::Failed)
        {
            for workload in workloads.iter().filter(|workload| !workload.is_scheduled) {
                let present = workload
                    .pods
                    .iter()
                    .filter(|pod| !pod.is_deleted && pod.object.status.phase == "Running");
                let created = present.filter_map(|pod| pod.object.created()).max();
                if let Some((revisions, created)) =
                    membership.declared_release(workload).zip(created)
                {
                    let newest = newest_pods.entry(revisions.start).or_insert(created);
                    *newest = created.max(*newest);
                }
            }
        }
        let trouble = |(index, release): (usize, &Release)| {
            let first = membership
                .revisions(&release.namespace, &release.name)?
                .start;
            Self::find(releases, index, newest_pods.get(&first).copied())
        };
        releases.iter().enumerate().map(trouble).collect()
    }

    fn find(releases: &[Release], index: usize, newest_pod: Option<Time>) -> Option<Self> {
        let release = &releases[index];
        let later = |count: usize| {
            let other = releases.get(index + count)?;
            (other.namespace == release.namespace && other.name == release.name).then_some(other)
        };
        let has_failed = release.status == ReleaseStatus::Failed;
        let Some(next) = later(1) else {
            if release.status.is_pending() {
                return Some(Self::Pending);
            }
            return has_failed.then_some(Self::Failed);
        };
        if !has_failed {
            return None;
        }
        // A first install has nothing to go back to, so what follows it is a retry.
        let follows_at_once = release
            .end
            .is_some_and(|end| next.start <= end + STORED_LATE);
        let has_only_older_pods =
            newest_pod.is_some_and(|created| created + STORED_LATE < release.start);
        if (follows_at_once || has_only_older_pods) && release.revision > 1 && later(2).is_none() {
            return Some(Self::RolledBack);
        }
        Some(Self::Replaced)
    }

    /// What was to be installed is not, and nothing is at work on it.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Failed | Self::RolledBack)
    }
}

/// Those that were saved, and those that the audit log shows; by namespace, name and revision.
pub fn gather(timeline: &Timeline, events: &LogEvents) -> Vec<Release> {
    let key = |release: &Release| {
        (
            release.namespace.clone(),
            release.name.clone(),
            release.revision,
        )
    };
    let saved = timeline.cluster.releases();
    let mut all: BTreeMap<_, Release> = saved
        .map(|(release, _)| (key(release), release.clone()))
        .collect();
    for write in events.writes.iter() {
        let Some((name, revision)) = Release::name_and_revision(&timeline.names[write.name]) else {
            continue;
        };
        let namespace = Text::new(&timeline.names[timeline.record(write.id).namespace]);
        let release = Release::new(namespace, Text::new(name), revision, write.time);
        match (write.write, all.get_mut(&key(&release))) {
            (Write::ReleaseCreated, None) => drop(all.insert(key(&release), release)),
            // Helm also updates a release before each of its hooks, so only the last update is its return.
            (Write::ReleaseUpdated, Some(known))
                if known.status == ReleaseStatus::Unknown
                    && write.time - known.start < LONGEST_INSTALL =>
            {
                known.end = Some(write.time);
            }
            _ => {}
        }
    }
    all.into_values().collect()
}
