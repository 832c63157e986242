//! One phase or one step of a run, beside the same in its baselines.

use std::sync::Arc;

use serde::Serialize;
use strum::Display;

use super::baseline::Usual;
use crate::analysis::Timing;
use crate::analysis::runs::{Length, WaitChange};
use crate::base::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// Both finished it, and it has a difference of its own.
    Compared,
    /// Its length is only a lower bound in the run or in the baseline.
    Unfinished,
    /// One of the two went on although it was not ready.
    Unready,
    /// One of the two found it there, and did not touch it.
    Existing,
    /// In one of the two it ran inside another phase.
    Parallel,
    /// Only one of the two shows when it was ready.
    TimedDifferently,
    OnlyInRun,
    /// The run passed the place where the baseline has it.
    OnlyInBaseline,
    NotReached,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub name: Arc<str>,
    pub standing: Standing,
    pub usual: Option<Usual>,
    pub run: Option<Length>,
    /// What it adds to the total.
    pub share: Duration,
    /// The time for which the run is known to have been busy with it, and with nothing else.
    pub cost: Duration,
    /// The wait that grew most in a phase that is slower, whether or not that phase held the run.
    pub grown: Option<WaitChange>,
}

impl Row {
    pub(super) fn in_run(length: Length, usual: Option<&Usual>) -> Self {
        Self {
            name: length.name.clone(),
            standing: standing(length.timing, usual.map(|usual| usual.spread.timing)),
            usual: usual.cloned(),
            share: Duration::ZERO,
            cost: length.time,
            run: Some(length),
            grown: None,
        }
    }

    pub(super) fn in_baseline(usual: &Usual, standing: Standing) -> Self {
        Self {
            name: usual.name.clone(),
            standing,
            usual: Some(usual.clone()),
            run: None,
            share: Duration::ZERO,
            cost: Duration::ZERO,
            grown: None,
        }
    }

    /// The run minus the baseline, if both are known.
    pub fn delta(&self) -> Option<Duration> {
        if self.standing != Standing::Compared {
            return None;
        }
        Some(self.run.as_ref()?.time - self.usual.as_ref()?.spread.median)
    }

    /// The least by which the run was slower, if that is certain and is more than the baselines vary.
    pub fn slowdown(&self) -> Option<Duration> {
        let usual = self.usual.as_ref()?;
        if !self.is_shared() || usual.is_lower_bound() {
            return None;
        }
        usual.spread.excess(self.run.as_ref()?.time)
    }

    /// Whether both have it, with lengths that can be set side by side.
    pub(super) fn is_shared(&self) -> bool {
        matches!(self.standing, Standing::Compared | Standing::Unfinished)
    }

    /// Whether it was ready in the baseline, and the run went on with it unready.
    pub fn has_broken(&self) -> bool {
        let Some((run, usual)) = self.run.as_ref().zip(self.usual.as_ref()) else {
            return false;
        };
        run.timing == Timing::Unready
            && matches!(usual.spread.timing, Timing::Ready | Timing::Existing)
    }

    /// Whether there are several baselines, and it is no shorter or longer than they were.
    pub fn is_ordinary(&self) -> bool {
        let Some((run, usual)) = self.run.as_ref().zip(self.usual.as_ref()) else {
            return false;
        };
        let spread = usual.spread;
        self.standing == Standing::Compared
            && spread.runs > 1
            && (spread.shortest..=spread.longest).contains(&run.time)
    }

    /// What rows are ranked by, largest first.
    pub fn weight(&self) -> Option<Duration> {
        self.delta().or_else(|| self.slowdown())
    }

    /// The step or the phase that it ran inside.
    pub fn within(&self) -> Option<&str> {
        match &self.run {
            Some(run) => run.within.as_deref(),
            None => self.usual.as_ref()?.within.as_deref(),
        }
    }

    /// How much longer it was in the run, counting a side that lacks it as zero. It is zero if that is not known.
    pub fn change(&self) -> Duration {
        match (self.standing, &self.usual) {
            (Standing::OnlyInRun, _) => self.cost,
            (Standing::OnlyInBaseline, Some(usual)) => -usual.expected,
            _ => self.weight().unwrap_or_default(),
        }
    }
}

fn standing(own: Timing, usual: Option<Timing>) -> Standing {
    let Some(usual) = usual else {
        return match own {
            Timing::Existing => Standing::Existing,
            _ => Standing::OnlyInRun,
        };
    };
    match (own, usual) {
        (Timing::Unready, _) | (_, Timing::Unready) => Standing::Unready,
        (Timing::Existing, _) | (_, Timing::Existing) => Standing::Existing,
        (Timing::Nested, _) | (_, Timing::Nested) => Standing::Parallel,
        (Timing::Lost, _) | (_, Timing::Lost) => Standing::TimedDifferently,
        _ if own.is_lower_bound() || usual.is_lower_bound() => Standing::Unfinished,
        _ if own == usual => Standing::Compared,
        _ => Standing::TimedDifferently,
    }
}
