//! Whether the input is whole. What is missing from one that is not may be the very thing that failed.

use std::path::Path;

use super::snapshot::Snapshot;
use crate::base::time::Time;
use crate::formats::pod_log::paths::is_meant_for_objects;
use crate::input::{Notice, Trouble};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Incompleteness {
    /// A file or an archive is cut short or damaged, or a file that should hold objects could not be read.
    Damaged(Notice),
    /// A recorder never watched the pods: it reached no cluster, or was refused.
    NeverWatched,
    /// A recorder was no longer watching at its end: the server had died or frozen, or the disk was full.
    WatchLost { watched_until: Time },
    /// A recording has no end and is not live, so its recorder was killed.
    NoEnd { watched_until: Time },
}

impl Snapshot {
    /// Why the input cannot prove that all was well, if it cannot. It does not depend on [`Snapshot::install`].
    pub fn damage(&self) -> Option<Incompleteness> {
        self.damage_to_recording().or_else(|| {
            let notice = self.status.notices.iter().find(|notice| is_loss(notice))?;
            Some(Incompleteness::Damaged(notice.clone()))
        })
    }

    fn damage_to_recording(&self) -> Option<Incompleteness> {
        let cluster = &self.timeline.cluster;
        let recording = cluster.recording;
        if !recording.exists {
            return None;
        }
        let Some(watched_until) = recording.last_heartbeat else {
            return Some(Incompleteness::NeverWatched);
        };
        let chosen_end = self.timeline.reading.before;
        if chosen_end.is_some_and(|end| end <= watched_until) {
            return None;
        }
        // A recorder that is watching when it is stopped gives its last heartbeat the time of its end.
        let is_lost = match recording.end {
            Some(end) => watched_until < end,
            None => cluster.lost_since().is_some(),
        };
        if is_lost {
            return Some(Incompleteness::WatchLost { watched_until });
        }
        if recording.end.is_none() && self.now.is_none() {
            return Some(Incompleteness::NoEnd { watched_until });
        }
        None
    }
}

/// A folder of artifacts may hold anything, so a file that was not read at all counts only if it should have been.
fn is_loss(notice: &Notice) -> bool {
    match notice.trouble {
        Trouble::PartlyRead(_) | Trouble::CutShort(_) | Trouble::PastLimit(_) => true,
        Trouble::Unreadable(_) => is_meant_for_objects(Path::new(&notice.file)),
        _ => false,
    }
}
