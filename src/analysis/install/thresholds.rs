//! The lengths of time by which a run is judged. Each has one meaning.

use crate::base::time::Duration;

/// A fault that has held something for this long makes the run stuck. Healthy installs are full of shorter ones.
pub const STUCK_AFTER: Duration = Duration::mins(1);
/// So does this long without progress, which is a Deployment's own default deadline.
pub const NO_PROGRESS: Duration = Duration::mins(10);
/// A live cluster with no installer's word has finished once all has been ready for this long.
pub const FINISHED_AFTER: Duration = Duration::mins(5);
/// This long with nothing created and nothing waiting ends a burst of installing, or a run in an appended log.
pub const IDLE: Duration = Duration::mins(60);
/// A step that fails sooner than this has not been waiting for anything. It decides the root, never the verdict.
pub const WAITING_STEP: Duration = Duration::secs(10);
/// Helm stores a revision up to this long after it has begun on it.
pub const STORED_LATE: Duration = Duration::secs(3);
