//! Why the input is not whole.

use super::{Clock, sources};
use crate::analysis::{Incompleteness, Snapshot};

/// One sentence, with its full stop.
pub fn sentence(snapshot: &Snapshot, damage: &Incompleteness) -> String {
    match damage {
        Incompleteness::Damaged(notice) => format!("{}.", sources::notice(snapshot, notice)),
        Incompleteness::NeverWatched => {
            "The recorder could never watch the cluster's pods.".to_owned()
        }
        Incompleteness::WatchLost { watched_until } => format!(
            "The recording shows nothing of the cluster after {}, when the recorder was last watching it.",
            snapshot.clock(*watched_until)
        ),
        Incompleteness::NoEnd { watched_until } => format!(
            "The recording stops at {} with no end: its recorder was killed, or is still running.",
            snapshot.clock(*watched_until)
        ),
    }
}

/// What to do about it, to follow "Next: ".
pub fn next_step(damage: &Incompleteness) -> &'static str {
    match damage {
        Incompleteness::Damaged(_) => "collect or download that file again.",
        Incompleteness::NeverWatched => {
            "give the recorder a kubeconfig that may list and watch pods; its remarks say what it met."
        }
        Incompleteness::WatchLost { .. } => {
            "check the API server with `kubectl get --raw '/readyz?verbose'`."
        }
        Incompleteness::NoEnd { .. } => "run `bringup watch` to see the cluster as it is now.",
    }
}
