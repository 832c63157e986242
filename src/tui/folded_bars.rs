//! The bars of the rows in which phases are folded together.

use std::ops::Range;

use crate::analysis::{Interval, Lane, Phase, Snapshot};

/// The intervals of every phase, end to end. A row may stand for thousands of phases, and which they are changes as the
/// cursor moves, so each row borrows a part of these.
pub struct FoldedBars {
    intervals: Vec<Interval>,
    /// Where each phase's intervals begin, and then where the last one's end.
    starts: Vec<usize>,
}

impl FoldedBars {
    pub fn new(snapshot: &Snapshot, phases: &[Phase]) -> Self {
        let mut intervals = Vec::new();
        let mut starts = vec![0];
        for (index, phase) in phases.iter().enumerate() {
            // The bar of a phase that never was ready would run across the others'.
            if snapshot.install.unready_in(phase).is_none() {
                intervals.extend(Lane::Phase(index, phase).intervals(snapshot));
            }
            starts.push(intervals.len());
        }
        Self { intervals, starts }
    }

    pub fn of(&self, phases: &Range<usize>) -> &[Interval] {
        &self.intervals[self.starts[phases.start]..self.starts[phases.end]]
    }
}
