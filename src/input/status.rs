//! How far reading has come.

use std::sync::Arc;

use super::notice::{InputError, Notice};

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
    /// The inputs, as the user named them.
    pub operands: Arc<Vec<String>>,
    /// Files and parts of files that could not be read.
    pub notices: Arc<Vec<Notice>>,
    /// Lines in the sections of a dump that belong to other programs.
    pub skipped_lines: usize,
    /// The error to give if nothing has been recognised by now, because nothing is worth waiting for.
    pub refusal: Option<InputError>,
}

impl Default for Status {
    fn default() -> Self {
        Self {
            state: State::Loading { done: 0, total: 0 },
            operands: Arc::default(),
            notices: Arc::default(),
            skipped_lines: 0,
            refusal: None,
        }
    }
}

impl Status {
    /// What was there at the start has not all been read yet.
    pub fn is_loading(&self) -> bool {
        matches!(self.state, State::Loading { .. })
    }
}
