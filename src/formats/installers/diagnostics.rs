//! What a CI job prints with kubectl once something has failed.
//!
//! It is held back until the output ends. If the job recovers, it showed the middle of the install, and is dropped.

use crate::formats::format::{Claim, Format, Line};
use crate::formats::kubectl::Transcript;
use crate::formats::observation::Observations;

#[derive(Default)]
pub struct Diagnostics {
    transcript: Option<Transcript>,
    held: Observations,
}

impl Diagnostics {
    /// `text` is a line without its envelope.
    pub fn read(&mut self, text: &str, number: u32) {
        let line = Line {
            bytes: text.as_bytes(),
            number,
            continues: false,
        };
        let transcript = self.transcript.get_or_insert_default();
        if transcript.read(line, &mut self.held) == Claim::No {
            // The line that ends one output may begin the next.
            transcript.close(&mut self.held);
            transcript.read(line, &mut self.held);
        }
    }

    /// The job has gone on to something else.
    pub fn end_output(&mut self) {
        if let Some(transcript) = &mut self.transcript {
            transcript.close(&mut self.held);
        }
    }

    pub fn discard(&mut self) {
        if self.transcript.is_some() {
            *self = Self::default();
        }
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty() || self.transcript.as_ref().is_some_and(Transcript::needs_end)
    }

    pub fn hand_over(&mut self, out: &mut Observations) {
        self.end_output();
        out.append(&mut self.held);
    }
}
