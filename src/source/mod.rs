//! Bytes in: finds files, decompresses and decodes them, follows them, and keeps their text within reach.

mod decode;
mod find;
mod input;
mod opening;
mod part;
mod paths;
mod pipe;
mod reader;
mod series;
mod store;
mod watch;

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

pub use input::{Batch, Located};
pub use reader::{Delivery, Reader};
pub use store::{Store, Text};

/// Something to read, as the user named it.
pub enum Operand {
    Path(PathBuf),
    Stream { name: String, reader: Box<dyn Read + Send> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Read to the end, and stop.
    Once,
    Follow,
    /// Follow, and also wait for a log that does not exist yet.
    Await,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Bytes read of those on disk at the start; a pipe adds nothing to `total`.
    Loading {
        done: u64,
        total: u64,
    },
    Following,
    Ended,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub state: State,
    /// What was read, in order.
    pub files: Arc<Vec<String>>,
    /// Files and parts of files that could not be read.
    pub notices: Arc<Vec<String>>,
    /// Lines in the sections of a dump that belong to other programs.
    pub skipped_lines: usize,
    /// The error to give if there is no record by now, because none is worth waiting for.
    pub refusal: Option<InputError>,
}

impl Default for Status {
    fn default() -> Self {
        let state = State::Loading { done: 0, total: 0 };
        Self { state, files: Arc::default(), notices: Arc::default(), skipped_lines: 0, refusal: None }
    }
}

/// Why there is nothing to show. Each message is one line that names the input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InputError {
    #[error("{0}: no such file or folder")]
    Missing(String),
    #[error("{0}: {1}")]
    Unreadable(String, String),
    #[error("{0}: no API server log in this folder")]
    NoLogs(String),
    #[error("{0}: binary data, not an API server log (unpack an archive first; gzip is read as it is)")]
    Binary(String),
    #[error("{0}: no API server records (expected klog lines, or JSON logs or audit events with one record a line)")]
    NoRecords(String),
}
