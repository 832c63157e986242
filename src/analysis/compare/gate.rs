//! The gate on a comparison. It passes only on evidence that the run got as far as its baseline, and no slower.

use std::str::FromStr;

use super::comparison::Comparison;
use super::row::{Row, Standing};
use crate::base::time::Duration;

/// A percentage takes no notice of a difference under this, since 2 s growing to 3 s is 50%.
const LEAST_FOR_PERCENT: Duration = Duration::secs(10);

/// How much longer than its baseline a run, or a phase of it, may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowance {
    Time(Duration),
    Percent(f64),
}

/// One reason for the gate to fail.
#[derive(Clone, Copy, Debug)]
pub enum Breach<'a> {
    Stuck,
    StoppedShort,
    /// A phase was ready in the baseline, and is not now.
    Lost(&'a Row),
    /// The run as a whole is slower by this much.
    Total(Duration),
    Slower(&'a Row),
    /// The baseline lacks this component.
    New(&'a Row),
    /// The time that belongs to no phase grew by this much.
    BetweenPhases(Duration),
}

impl Allowance {
    /// Worst first.
    pub fn breaches(self, comparison: &Comparison) -> Vec<Breach<'_>> {
        let mut breaches = Vec::new();
        if comparison.is_stuck {
            breaches.push(Breach::Stuck);
        } else if comparison.stopped_short {
            breaches.push(Breach::StoppedShort);
        }
        breaches.extend(comparison.lost().map(Breach::Lost));
        if let Some(point) = &comparison.point
            && let Some(slowdown) = point.slowdown()
            && self.is_exceeded(slowdown, point.usual.median)
        {
            breaches.push(Breach::Total(slowdown));
        }
        for row in comparison.ranked() {
            if row.standing == Standing::OnlyInRun && self.is_exceeded(row.cost, Duration::ZERO) {
                breaches.push(Breach::New(row));
            } else if let Some((slowdown, usual)) = row.slowdown().zip(row.usual.as_ref())
                && self.is_exceeded(slowdown, usual.spread.median)
            {
                breaches.push(Breach::Slower(row));
            }
        }
        if let Some(between) = &comparison.between_phases
            && let Some(growth) = between.usual.excess(between.time)
            && self.is_exceeded(growth, between.usual.median)
        {
            breaches.push(Breach::BetweenPhases(growth));
        }
        breaches
    }

    fn is_exceeded(self, slowdown: Duration, usual: Duration) -> bool {
        match self {
            Self::Time(allowed) => slowdown > allowed,
            Self::Percent(percent) => {
                slowdown >= LEAST_FOR_PERCENT && slowdown > usual.scaled(percent / 100.0)
            }
        }
    }
}

impl FromStr for Allowance {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let percent = text
            .strip_suffix('%')
            .and_then(|number| number.parse().ok());
        let percent = percent
            .filter(|percent: &f64| percent.is_finite() && *percent >= 0.0)
            .map(Self::Percent);
        percent
            .or_else(|| text.parse().ok().map(Self::Time))
            .ok_or("expected a duration such as 90s, or a percentage such as 25%")
    }
}
