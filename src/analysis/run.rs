//! A run of like records: how many, from when to when, and whether it was still going at the end of the log.

use crate::model::RecordId;
use crate::time::{Span, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub count: usize,
    pub first: Time,
    pub last: Time,
    pub first_id: RecordId,
    longest_pause: Span,
}

impl Run {
    pub fn new(time: Time, id: RecordId) -> Self {
        Self { count: 0, first: time, last: time, first_id: id, longest_pause: Span::ZERO }
    }

    pub fn add(&mut self, time: Time) {
        (self.count, self.longest_pause) = (self.count + 1, self.longest_pause.max(time - self.last));
        self.last = time;
    }

    pub fn length(&self) -> Span {
        self.last - self.first
    }

    /// Successes are not logged, so a run is over only once the log has gone on for longer than the run ever paused.
    pub fn reaches(&self, log_end: Time) -> bool {
        log_end - self.last <= (self.longest_pause + self.longest_pause).clamp(Span::secs(5), Span::mins(2))
    }
}
