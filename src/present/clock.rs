//! Times, as the clock of a run showed them.

use crate::analysis::Snapshot;
use crate::base::time::{Duration, Period, Time};

pub trait Clock {
    /// The time of day, with the date if the run is long enough to have that time twice.
    fn clock(&self, time: Time) -> String;

    /// `01:36:26 during keystone`
    fn moment(&self, time: Time) -> String;

    /// `at 01:33:04`, or `from 01:33:04 to 01:35:10`.
    fn period(&self, period: Period) -> String {
        let [from, to] = [period.start, period.end].map(|time| self.clock(time));
        if from == to {
            format!("at {from}")
        } else {
            format!("from {from} to {to}")
        }
    }
}

impl Clock for Snapshot {
    fn clock(&self, time: Time) -> String {
        if self.length() < Duration::DAY || time.is_undated() {
            self.zone.clock(time)
        } else {
            self.zone.civil(time).format("%m-%d %H:%M:%S").to_string()
        }
    }

    fn moment(&self, time: Time) -> String {
        let clock = self.clock(time);
        match self.phases.at(time) {
            Some(phase) => format!("{clock} during {}", phase.name),
            None => clock,
        }
    }
}
