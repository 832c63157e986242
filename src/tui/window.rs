//! The stretch of time that the chart shows.

use crate::base::time::{Duration, Period, Time};
use crate::present::chart::Scale;

const NARROWEST: Duration = Duration::secs(2);

/// Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub from: Time,
    pub to: Time,
}

impl Window {
    pub fn new(from: Time, to: Time) -> Self {
        Self {
            from,
            to: to.max(from + NARROWEST),
        }
    }

    pub fn scale(self, columns: usize) -> Scale {
        Scale {
            period: Period::new(self.from, self.to),
            columns,
        }
    }

    pub fn length(self) -> Duration {
        self.to - self.from
    }

    pub fn contains(self, time: Time) -> bool {
        (self.from..=self.to).contains(&time)
    }

    /// `fixed` stays where it is on the screen.
    pub fn zoomed(self, factor: f64, fixed: Time) -> Self {
        let factor = factor.max(NARROWEST.as_secs_f64() / self.length().as_secs_f64());
        let fixed = fixed.clamp(self.from, self.to);
        Self::new(
            fixed - (fixed - self.from).scaled(factor),
            fixed + (self.to - fixed).scaled(factor),
        )
    }

    pub fn moved(self, by: Duration) -> Self {
        Self {
            from: self.from + by,
            to: self.to + by,
        }
    }

    /// Moved into `whole`; nothing if it does not fit there.
    pub fn within(self, whole: Self) -> Option<Self> {
        let from = (self.length() < whole.length())
            .then(|| self.from.clamp(whole.from, whole.to - self.length()))?;
        Some(self.moved(from - self.from))
    }
}
