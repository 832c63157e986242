//! Tells a gradual change in a row of lengths from noise, and from a single step.

use std::ops::RangeInclusive;

use super::levels::{self, Level};
use crate::analysis::median::median;
use crate::base::time::Duration;

/// Fewer runs than this cannot show that a change was gradual.
const FEWEST: usize = 6;
/// Noise reaches this score in Mann and Kendall's test for a trend about once in a hundred times.
const TREND_SCORE: f64 = 2.6;
/// A ramp is tried between every two of the points that divide the runs into this many parts.
const PARTS: usize = 6;
/// A ramp must leave less than this times the error of the best single step.
const AGAINST_ONE_STEP: f64 = 0.85;
/// It may leave this times the error of several steps, since enough of those fit any ramp, and its noise too.
const AGAINST_STEPS: f64 = 1.75;

/// Lengths that are level, then change by the same amount from run to run, and then are level again.
pub struct Ramp {
    /// These are the indexes over which they change.
    pub slope: RangeInclusive<usize>,
    /// It has the usual length at each index.
    pub fitted: Vec<Duration>,
}

impl Ramp {
    /// The ramp that these lengths follow, in time order, if they follow one.
    pub fn find(lengths: &[Duration]) -> Option<Self> {
        if lengths.len() < FEWEST {
            return None;
        }
        let mut points: Vec<usize> = (0..=PARTS)
            .map(|part| (lengths.len() - 1) * part / PARTS)
            .collect();
        points.dedup();
        let ramp = points
            .iter()
            .flat_map(|&first| points.iter().map(move |&last| first..=last))
            .filter(|slope| slope.clone().count() >= FEWEST)
            .map(|slope| Self::fit(lengths, slope))
            .min_by_key(|ramp| error(lengths, &ramp.fitted, Duration::LONGEST))?;
        if !ramp.first_level(lengths).is_far_from(ramp.last()) || !has_trend(lengths) {
            return None;
        }
        // One very slow run must not outweigh all the others.
        let limit = (ramp.last() - ramp.fitted[0]).abs().scaled(0.5);
        (error(lengths, &ramp.fitted, limit) < error_to_beat(lengths, limit)).then_some(ramp)
    }

    /// Fits by medians, as Theil does, so that outliers do not move it.
    fn fit(lengths: &[Duration], slope: RangeInclusive<usize>) -> Self {
        let on_slope = &lengths[slope.clone()];
        let half = on_slope.len().div_ceil(2);
        let pairs = on_slope.iter().zip(&on_slope[half..]);
        let over_half = median(pairs.map(|(&earlier, &later)| later - earlier));
        let risen = |index: usize| {
            let runs = index.clamp(*slope.start(), *slope.end()) - slope.start();
            over_half.scaled(runs as f64 / half as f64)
        };
        let indexes = 0..lengths.len();
        let start = median(indexes.clone().map(|index| lengths[index] - risen(index)));
        Self {
            fitted: indexes.map(|index| start + risen(index)).collect(),
            slope,
        }
    }

    pub fn last(&self) -> Duration {
        self.fitted[self.fitted.len() - 1]
    }

    /// What runs usually took before it, and how far they stray from it.
    pub fn first_level(&self, lengths: &[Duration]) -> Level {
        let off_ramp = lengths.iter().zip(&self.fitted);
        let moved = off_ramp.map(|(&length, &fitted)| length - fitted + self.fitted[0]);
        Level::new(&moved.collect::<Vec<_>>())
    }
}

/// Whether later lengths are longer than earlier ones, or shorter, more often than chance allows.
fn has_trend(lengths: &[Duration]) -> bool {
    let mut balance = 0.0_f64;
    for (index, earlier) in lengths.iter().enumerate() {
        for later in &lengths[index + 1..] {
            balance += f64::from(later.cmp(earlier) as i8);
        }
    }
    let count = lengths.len() as f64;
    let variance = count * (count - 1.0) * (2.0 * count + 5.0) / 18.0;
    (balance.abs() - 1.0) / variance.sqrt() >= TREND_SCORE
}

/// Tries one step at every place, and the lasting changes that [`levels::stretches`] finds.
fn error_to_beat(lengths: &[Duration], limit: Duration) -> Duration {
    let error_of_level = |part: &[Duration]| {
        let level = vec![median(part.iter().copied()); part.len()];
        error(part, &level, limit)
    };
    let stretches = levels::stretches(lengths).into_iter();
    let of_stretches: Duration = stretches.map(|part| error_of_level(&lengths[part])).sum();
    (1..lengths.len())
        .map(|step| error_of_level(&lengths[..step]) + error_of_level(&lengths[step..]))
        .map(|error| error.scaled(AGAINST_ONE_STEP))
        .fold(of_stretches.scaled(AGAINST_STEPS), Duration::min)
}

/// No length adds more than `limit`.
fn error(lengths: &[Duration], fitted: &[Duration], limit: Duration) -> Duration {
    let pairs = lengths.iter().zip(fitted);
    pairs
        .map(|(&length, &fitted)| (length - fitted).abs().min(limit))
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 100 rows of this shape, each with noise of up to 10 s, are taken for a ramp.
    fn found(runs: i64, shape: impl Fn(i64) -> i64) -> usize {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noisy = |run| Duration::secs(shape(run) + random.i64(-5..=5) + random.i64(-5..=5));
        (0..100)
            .filter_map(|_| Ramp::find(&(0..runs).map(&mut noisy).collect::<Vec<_>>()))
            .count()
    }

    #[test]
    fn noise_and_steps_are_no_drift() {
        for runs in [8, 12, 30] {
            let false_alarms = [
                found(runs, |_| 100),
                found(runs, |run| if run < runs / 2 { 100 } else { 150 }),
                found(runs, |run| if run < runs - 2 { 100 } else { 300 }),
            ];
            assert!(
                false_alarms.iter().all(|&rows| rows <= 1),
                "{false_alarms:?}"
            );
        }
        assert_eq!(found(30, |run| 100 + run / 10 * 50), 0);
    }

    #[test]
    fn a_drift_is_found_in_noise_and_beside_a_bad_night() {
        let hits = [
            found(12, |run| 100 + 5 * run),
            found(30, |run| 200 - 2 * run),
            found(30, |run| 100 + 6 * (run - 15).max(0)),
            found(30, |run| if run == 4 { 900 } else { 100 + 2 * run }),
        ];
        assert!(hits.iter().all(|&rows| rows >= 90), "{hits:?}");
    }
}
