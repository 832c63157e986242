//! Helm's releases, from every source that shows them, and how each stands at the end.

use std::collections::BTreeMap;

use super::thresholds::STORED_LATE;
use crate::analysis::events::LogEvents;
use crate::base::time::Duration;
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
    /// It failed, and Helm at once went back to an earlier revision.
    RolledBack,
    /// It failed, and a later revision has been installed since.
    Replaced,
}

impl ReleaseTrouble {
    /// `releases` are in the order of [`gather`].
    pub fn find(releases: &[Release], index: usize) -> Option<Self> {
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
        if follows_at_once && release.revision > 1 && later(2).is_none() {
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
