//! What several runs took for one thing.

use super::lengths::Length;
use crate::analysis::Timing;
use crate::analysis::median::median;
use crate::base::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spread {
    pub timing: Timing,
    pub runs: usize,
    pub median: Duration,
    pub shortest: Duration,
    pub longest: Duration,
}

impl Spread {
    /// Gives nothing if there are no times.
    pub fn new(times: &[Duration], timing: Timing) -> Option<Self> {
        Some(Self {
            timing,
            runs: times.len(),
            median: median(times.iter().copied()),
            shortest: *times.iter().min()?,
            longest: *times.iter().max()?,
        })
    }

    /// By how much a time is over the median, if it is longer than in any of the runs.
    pub fn excess(&self, time: Duration) -> Option<Duration> {
        (time > self.longest).then(|| time - self.median)
    }
}

/// Of the two timings by which finished phases are compared, the one that most of these lengths have, if any does.
pub fn commonest_timing(lengths: &[Option<&Length>]) -> Option<Timing> {
    let count = |timing: &Timing| {
        let present = lengths.iter().flatten();
        present.filter(|length| length.timing == *timing).count()
    };
    let timings = [Timing::UntilNext, Timing::Ready].into_iter();
    timings.filter(|timing| count(timing) > 0).max_by_key(count)
}
