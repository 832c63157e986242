//! A chart's time axis.

use super::bar::Bar;
use crate::analysis::Snapshot;
use crate::base::time::{Duration, Period, Time, Zone};

/// Seconds between ticks.
const STEPS: [i64; 22] = [
    1, 2, 5, 10, 15, 30, 60, 120, 180, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200,
    86_400, 259_200, 604_800, 2_592_000,
];

/// The install alone, where the input goes on long after it.
pub fn install_period(snapshot: &Snapshot) -> Period {
    let latest = snapshot.latest();
    match snapshot.install.run() {
        Some(run) if latest - run.end > run.length().scaled(0.1) => run,
        Some(run) => Period::new(run.start, latest.max(run.end)),
        None => {
            let first = snapshot.phases.list.first();
            let start = first.map_or(snapshot.start, |first| first.start);
            Period::new(start, snapshot.phases.chart_end(latest))
        }
    }
}

/// A period, divided into columns.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub period: Period,
    pub columns: usize,
}

impl Scale {
    /// How far along a time is: 0 at the start and 1 at the end.
    pub fn fraction(self, time: Time) -> f64 {
        (time - self.period.start).as_secs_f64()
            / self.period.length().max(Duration(1)).as_secs_f64()
    }

    /// Nothing for a time outside the period.
    pub fn column(self, time: Time) -> Option<usize> {
        if !self.period.contains(time) {
            return None;
        }
        let column = (self.fraction(time) * self.columns as f64) as usize;
        Some(column.min(self.columns.checked_sub(1)?))
    }

    /// When a column begins.
    pub fn time(self, column: usize) -> Time {
        let share = column as f64 / self.columns.max(1) as f64;
        self.period.start + self.period.length().scaled(share)
    }

    /// Round times with their labels, far enough apart to be read if a column is a character.
    pub fn ticks(self, zone: Zone) -> Vec<(Time, String)> {
        let length = self.period.length();
        let is_far_enough = |step: &Duration| {
            // A label with seconds is three columns wider.
            let least_gap = if *step < Duration::mins(1) { 11.0 } else { 8.0 };
            *step >= length.scaled(least_gap / self.columns.max(1) as f64)
        };
        let mut steps = STEPS.into_iter().map(Duration::secs);
        let step = steps.find(is_far_enough).unwrap_or(length);
        let format = match step.as_secs() {
            ..60 => "%H:%M:%S",
            60..86_400 => "%H:%M",
            _ => "%b %d",
        };
        let label = |time: Time| {
            if time.is_undated() {
                return zone.clock(time);
            }
            zone.civil(time).format(format).to_string()
        };
        let to_first = Duration((-(self.period.start + zone.0).0).rem_euclid(step.0));
        std::iter::successors(Some(self.period.start + to_first), |&time| {
            Some(time + step)
        })
        .take_while(|&time| time <= self.period.end)
        .map(|time| (time, label(time)))
        .collect()
    }

    /// The ticks as a line of characters. It is empty if the input has no times.
    pub fn ruler(self, snapshot: &Snapshot) -> String {
        let mut ruler = String::new();
        if !snapshot.has_times() {
            return ruler;
        }
        for (time, label) in self.ticks(snapshot.zone) {
            let column = self.column(time).unwrap_or(self.columns);
            if column + label.len() < self.columns {
                ruler = format!("{ruler:column$}╷{label}");
            }
        }
        ruler
    }

    /// For each column, the bar that has the best claim to it. Each bar in the period claims at least one.
    pub fn cells(self, bars: &[Bar]) -> Vec<Option<&Bar>> {
        let mut cells: Vec<Option<(f64, &Bar)>> = vec![None; self.columns];
        let position = |time| self.fraction(time).clamp(0.0, 1.0) * self.columns as f64;
        for bar in bars.iter().filter(|bar| bar.period.overlaps(self.period)) {
            let from = position(bar.period.start);
            let to = position(bar.period.end);
            let first = (from as usize).min(self.columns.saturating_sub(1));
            let count = (to.ceil() as usize).saturating_sub(first).max(1);
            for (column, cell) in cells.iter_mut().enumerate().skip(first).take(count) {
                let covered = to.min(column as f64 + 1.0) - from.max(column as f64);
                let claim = 2.0 * f64::from(bar.layer()) + covered;
                if cell.is_none_or(|(best, _)| claim > best) {
                    *cell = Some((claim, bar));
                }
            }
        }
        cells.into_iter().map(|cell| Some(cell?.1)).collect()
    }
}
