//! How many stalls and lone slow requests each cause had.

use strum::VariantArray;

use crate::base::time::Duration;
use crate::formats::apiserver::Cause;

pub const CAUSES: usize = Cause::VARIANTS.len();

/// For the stalls, or the lone slow requests, of one cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub count: usize,
    /// The requests in them.
    pub members: usize,
    /// Those of the members that have this cause.
    pub held_up: usize,
    pub time: Duration,
    pub longest: Duration,
    /// An index into the stalls, or into the slow requests.
    pub longest_index: usize,
}

impl Totals {
    pub(super) fn add(&mut self, index: usize, length: Duration, members: usize, held_up: usize) {
        self.merge(&Self {
            count: 1,
            members,
            held_up,
            time: length,
            longest: length,
            longest_index: index,
        });
    }

    fn merge(&mut self, later: &Self) {
        self.count += later.count;
        self.members += later.members;
        self.held_up += later.held_up;
        self.time += later.time;
        if later.longest > self.longest {
            self.longest = later.longest;
            self.longest_index = later.longest_index;
        }
    }
}

/// Each by cause.
#[derive(Clone, Copy, Debug, Default)]
pub struct SlowTotals {
    pub stalls: [Totals; CAUSES],
    pub lone: [Totals; CAUSES],
}

impl SlowTotals {
    pub(super) fn merge(&mut self, later: &Self) {
        for cause in 0..CAUSES {
            self.stalls[cause].merge(&later.stalls[cause]);
            self.lone[cause].merge(&later.lone[cause]);
        }
    }

    pub fn stall_count(&self) -> usize {
        self.stalls.iter().map(|totals| totals.count).sum()
    }

    /// For how long at least one request was slow.
    pub fn time(&self) -> Duration {
        self.stalls
            .iter()
            .chain(&self.lone)
            .map(|totals| totals.time)
            .sum()
    }
}
