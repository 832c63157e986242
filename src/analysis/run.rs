//! A run of like records: how many, from when to when, and whether it was still going at the end of the log.

use crate::model::RecordId;
use crate::time::{Span, Time};

/// Shorter pauses are within one burst.
const BURST: Span = Span::secs(5);
/// The longest back-off of a Kubernetes controller is 1000 s.
const LONGEST_RETRY: Span = Span::mins(17);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub count: usize,
    pub first: Time,
    pub last: Time,
    pub first_id: RecordId,
    longest_pause: Span,
    /// The last three pauses between bursts, the latest last.
    rhythm: [Span; 3],
}

impl Run {
    pub fn new(time: Time, id: RecordId) -> Self {
        Self { count: 0, first: time, last: time, first_id: id, longest_pause: Span::ZERO, rhythm: [Span::ZERO; 3] }
    }

    /// A run of its own, which may yet be only the next retry of this one.
    pub fn sequel(&self, time: Time, id: RecordId) -> Self {
        Self { rhythm: [self.rhythm[1], self.rhythm[2], time - self.last], ..Self::new(time, id) }
    }

    pub fn add(&mut self, time: Time) {
        let pause = time - std::mem::replace(&mut self.last, time);
        (self.count, self.longest_pause) = (self.count + 1, self.longest_pause.max(pause));
        if pause > BURST {
            self.rhythm = [self.rhythm[1], self.rhythm[2], pause];
        }
    }

    pub fn length(&self) -> Span {
        self.last - self.first
    }

    /// Successes are not logged, so a run is over only once the log has gone on for longer than the run ever paused,
    /// and its next retry is overdue.
    pub fn reaches(&self, log_end: Time) -> bool {
        let patience = (self.longest_pause + self.longest_pause).clamp(BURST, Span::mins(2));
        log_end - self.last <= patience.max(self.next_retry().unwrap_or_default().scaled(1.25))
    }

    /// The pause to expect, if the last ones look like a fixed period or a back-off.
    fn next_retry(&self) -> Option<Span> {
        let [first, second, last] = self.rhythm.map(Span::as_secs_f64);
        let is_regular = [second / first, last / second].iter().all(|growth| (0.8..=2.5).contains(growth));
        let next = self.rhythm[2].scaled((last / second).max(1.0)).min(LONGEST_RETRY);
        (is_regular && self.rhythm[2] <= LONGEST_RETRY).then_some(next)
    }
}
