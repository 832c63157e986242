//! The files that `bringup record` and `bringup watch` write, and how they are read. `docs/json.md` specifies them.
//!
//! Users keep recordings, so whatever a release has written must stay readable. A change that an older release would
//! misread needs a new [`header::VERSION`]; a new kind of entry or a new key does not.

pub mod entry;
pub mod header;
mod journal;
pub mod output;
pub mod redaction;
pub mod remark;

use std::path::Path;

pub use journal::Journal;
pub use output::CommandOutput;

/// What the recorder had to say. It is the first file to be made, so it marks the folder as a recording.
pub const NOTES_FILE: &str = "recording.jsonl";
pub const OBJECTS_FILE: &str = "objects.jsonl";
pub const OUTPUT_FILE: &str = "output.txt";
pub const LOGS_FOLDER: &str = "pod-logs";
/// It has a numbered folder for each recording that a later one has taken the place of.
pub const EARLIER_FOLDER: &str = "earlier-recordings";

/// Whether `path` is, or is in, a folder of earlier recordings below `root`. Those are no part of the run in `root`.
pub fn is_earlier_recording(root: &Path, path: &Path) -> bool {
    path.strip_prefix(root)
        .is_ok_and(|below| below.iter().any(|name| name == EARLIER_FOLDER))
}
