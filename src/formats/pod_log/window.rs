//! The end of a log that is still being read.

use super::tail::{BYTES, last_lines};
use crate::formats::objects::scalar::Text;

/// Keeps enough of a log to give its last lines, however long it grows.
#[derive(Default)]
pub struct LogWindow(Vec<u8>);

impl LogWindow {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        if self.0.len() > 4 * BYTES {
            self.0.drain(..self.0.len() - BYTES);
        }
    }

    pub fn last_lines(&self) -> Vec<Text> {
        last_lines(&self.0)
    }
}
