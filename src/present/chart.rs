//! The geometry and the marks of every chart, so that the explorer and the reports draw the same bars.

use crate::analysis::install::WaitCause;
use crate::analysis::{Activity, Interval, Snapshot};
use crate::base::time::{Duration, Period, Time};
use crate::formats::installer::TaskStatus;

/// At the end of a bar that is still open.
pub const OPEN: char = '▸';

/// What a mark's colour says. Its shape tells it apart without colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// An install's own work.
    Work,
    Starting,
    Download,
    /// Waiting for something else, or nothing known.
    Idle,
    /// Something that it needs is missing.
    Blocked,
    Failing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub glyph: char,
    pub tone: Tone,
    pub name: &'static str,
}

/// No glyph fills its cell, so bars on neighbouring lines do not touch.
pub fn mark(activity: Activity) -> Mark {
    let (glyph, tone, name) = match activity {
        Activity::Evidence => ('▇', Tone::Work, "evidence"),
        Activity::Quiet => ('▂', Tone::Starting, "quiet"),
        Activity::Stall => ('▲', Tone::Blocked, "stall"),
        Activity::Task(TaskStatus::Failed) => ('╪', Tone::Failing, "failed task"),
        Activity::Task(_) => ('═', Tone::Idle, "installer"),
        Activity::Wait(cause) => {
            let (glyph, tone) = wait_mark(cause);
            (glyph, tone, cause.into_str())
        }
    };
    Mark { glyph, tone, name }
}

fn wait_mark(cause: WaitCause) -> (char, Tone) {
    match cause {
        WaitCause::Running => ('▆', Tone::Work),
        WaitCause::Readiness => ('▃', Tone::Starting),
        WaitCause::Sandbox => ('▁', Tone::Starting),
        WaitCause::ImagePull => ('▼', Tone::Download),
        WaitCause::Init => ('─', Tone::Idle),
        WaitCause::Installer | WaitCause::Reconcile | WaitCause::Poll => ('═', Tone::Idle),
        WaitCause::Unknown => ('┄', Tone::Idle),
        WaitCause::Admission => ('■', Tone::Blocked),
        WaitCause::Scheduling => ('○', Tone::Blocked),
        WaitCause::Storage => ('●', Tone::Blocked),
        WaitCause::Config => ('◆', Tone::Blocked),
        WaitCause::Crash => ('×', Tone::Failing),
        WaitCause::ImageError => ('▽', Tone::Failing),
        WaitCause::Node => ('□', Tone::Failing),
    }
}

/// The install alone, where the input goes on long after it.
pub fn install_period(snapshot: &Snapshot) -> Period {
    let latest = snapshot.latest();
    match snapshot.install.run() {
        Some(run) if latest - run.end > run.length().scaled(0.1) => run,
        Some(run) => Period::new(run.start, latest.max(run.end)),
        None => {
            let start = snapshot
                .phases
                .list
                .first()
                .map_or(snapshot.start, |first| first.start);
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
        let column = (self.fraction(time) * self.columns as f64) as usize;
        Some(column.min(self.columns.checked_sub(1)?)).filter(|_| self.period.contains(time))
    }

    /// For each column, the interval that covers most of it. Each interval in the period touches at least one.
    pub fn cells(self, intervals: &[Interval]) -> Vec<Option<&Interval>> {
        let mut cells: Vec<Option<(f64, &Interval)>> = vec![None; self.columns];
        for interval in intervals
            .iter()
            .filter(|interval| interval.period.overlaps(self.period))
        {
            let [from, to] = [interval.period.start, interval.period.end]
                .map(|time| self.fraction(time).clamp(0.0, 1.0) * self.columns as f64);
            let first = (from as usize).min(self.columns.saturating_sub(1));
            let count = (to.ceil() as usize).saturating_sub(first).max(1);
            for (column, cell) in cells.iter_mut().enumerate().skip(first).take(count) {
                let covered = to.min(column as f64 + 1.0) - from.max(column as f64);
                // Evidence is often a moment, and must not be lost in the quiet that follows it.
                let weight = if interval.activity == Activity::Evidence {
                    2.0
                } else {
                    covered
                };
                if cell.is_none_or(|(most, _)| weight > most) {
                    *cell = Some((weight, interval));
                }
            }
        }
        cells
            .into_iter()
            .map(|cell| cell.map(|(_, interval)| interval))
            .collect()
    }
}

/// The marks that some bars use, each once.
pub fn legend<'a>(drawn: impl IntoIterator<Item = &'a Interval>) -> Vec<Mark> {
    let activities: std::collections::BTreeSet<Activity> = drawn
        .into_iter()
        .map(|interval| interval.activity)
        .collect();
    let mut marks: Vec<Mark> = Vec::new();
    for mark in activities.into_iter().map(mark) {
        if !marks.contains(&mark) {
            marks.push(mark);
        }
    }
    marks
}
