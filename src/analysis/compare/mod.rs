//! How a run compares with one or more baselines, phase by phase.
//!
//! The two are measured up to the last point that both reached. Sequential phases fill a run without gap or overlap,
//! so the rows' shares add up to the total difference exactly.

mod baseline;
mod changes;

use std::cmp::Reverse;
use std::str::FromStr;
use std::sync::Arc;

use foldhash::HashSet;

pub use baseline::{Baseline, Usual};
pub use changes::{Change, Changes};

use super::{Finding, Kind, Phase, Phases, Severity, Snapshot, Subject};
use crate::rules::KUBERNETES;
use crate::text;
use crate::time::{Span, Time};
use crate::words::worded;

/// An open phase is well past its baseline once it is over the longest by both this share and this time.
const WELL_PAST: (f64, Span) = (1.25, Span::secs(30));

worded! {
    Standing {
        /// Both finished it, and it has a difference of its own.
        Compared = "compared",
        /// Its length is only a lower bound in the run or in the baseline.
        Unfinished = "unfinished",
        /// In one of the two it ran inside another phase.
        Parallel = "parallel",
        OnlyInRun = "only-in-run",
        /// The run passed the place where the baseline has it.
        OnlyInBaseline = "only-in-baseline",
        NotReached = "not-reached",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub name: Arc<str>,
    pub standing: Standing,
    pub usual: Option<Usual>,
    /// The run's length, and whether that is only a lower bound.
    pub run: Option<(Span, bool)>,
    /// What it adds to the total.
    pub share: Span,
}

impl Row {
    /// The run minus the baseline, if both are known.
    pub fn delta(&self) -> Option<Span> {
        let ((length, _), usual) = self.run.zip(self.usual.as_ref()).filter(|_| self.standing == Standing::Compared)?;
        Some(length - usual.median)
    }

    /// The least by which the run was slower, if that is certain and is more than the baselines vary.
    pub fn slowdown(&self) -> Option<Span> {
        let ((length, _), usual) = self.run.zip(self.usual.as_ref()).filter(|_| self.standing != Standing::Parallel)?;
        (!usual.lower_bound && length > usual.longest).then(|| length - usual.median)
    }

    /// With several baselines: it is no shorter or longer than they were.
    pub fn is_ordinary(&self) -> bool {
        let range = self.usual.as_ref().filter(|usual| usual.runs > 1).map(|usual| usual.shortest..=usual.longest);
        self.standing == Standing::Compared
            && range.zip(self.run).is_some_and(|(range, (length, _))| range.contains(&length))
    }

    /// `+5m52s`, `≥+40s`, or nothing.
    pub fn difference(&self) -> Option<String> {
        self.delta()
            .map(Span::signed)
            .or_else(|| self.slowdown().map(|least| format!("≥{}", Span::secs(least.as_secs()).signed())))
    }

    /// What rows are ranked by, largest first.
    pub fn weight(&self) -> Option<Span> {
        self.delta().or_else(|| self.slowdown())
    }
}

/// How much longer than its baseline a phase may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowance {
    Time(Span),
    Percent(f64),
}

impl Allowance {
    pub fn is_exceeded_by(self, row: &Row) -> bool {
        row.slowdown().zip(row.usual.as_ref()).is_some_and(|(slowdown, usual)| match self {
            Self::Time(allowed) => slowdown > allowed,
            Self::Percent(percent) => slowdown > usual.median.scaled(percent / 100.0),
        })
    }
}

impl FromStr for Allowance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let percent = text.strip_suffix('%').and_then(|number| number.parse().ok()).filter(|percent| *percent >= 0.0);
        let time = || text.parse().ok().map(Self::Time);
        percent
            .map(Self::Percent)
            .or_else(time)
            .ok_or_else(|| "expected a duration such as 90s, or a percentage such as 25%".to_owned())
    }
}

/// The last point that both reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Point {
    pub phase: Arc<str>,
    /// The phase's end rather than its start.
    pub at_end: bool,
    /// The run minus the baseline.
    pub delta: Span,
}

#[derive(Clone, Debug)]
pub struct Comparison {
    /// The run's, with what the baseline shows about nesting taken into account.
    pub phases: Phases,
    /// One for each of `phases` at the same index, and then those that only the baseline has.
    pub rows: Vec<Row>,
    /// Nothing if no sequential phase is in both.
    pub point: Option<Point>,
    now: Time,
}

impl Comparison {
    /// `now` is the end of the run's log or, while it is live, the present.
    pub fn new(run: &Snapshot, baseline: &Baseline, now: Time) -> Self {
        let mut phases = run.phases.clone();
        if let Some(index) = baseline.still_open_in(&phases) {
            phases.reopen(index, run.end);
        }
        let length = |phase: &Phase| if phase.open { now - phase.start } else { phase.length() };
        let mut rows: Vec<Row> = phases.list.iter().map(|phase| own_row(phase, length(phase), baseline)).collect();

        let shared = |index: &usize| matches!(rows[*index].standing, Standing::Compared | Standing::Unfinished);
        let last_shared = (0..rows.len()).rev().find(shared);
        let at_end = last_shared.is_some_and(|index| rows[index].standing == Standing::Compared);
        let run_cut = last_shared.map_or(0, |index| index + usize::from(at_end));
        let baseline_place = last_shared.and_then(|index| rows[index].usual.as_ref()).map(|usual| usual.place);
        let baseline_cut = baseline_place.map_or(0, |place| place + usize::from(at_end));

        let furthest = (0..rows.len()).filter(shared).filter_map(|index| Some(rows[index].usual.as_ref()?.place)).max();
        let known: HashSet<&str> = phases.list.iter().map(|phase| &*phase.name).collect();
        rows.extend(baseline.phases().filter(|usual| !known.contains(&*usual.name)).map(|usual| {
            let passed = furthest.is_some_and(|place| usual.place < place);
            let standing = if passed { Standing::OnlyInBaseline } else { Standing::NotReached };
            Row { name: usual.name.clone(), standing, usual: Some(usual.clone()), run: None, share: Span::ZERO }
        }));
        for (index, row) in rows.iter_mut().enumerate() {
            let in_run = phases.list.get(index).filter(|phase| index < run_cut && !phase.parallel).map(Phase::length);
            let in_baseline = row.usual.as_ref().filter(|usual| usual.place < baseline_cut && usual.is_sequential());
            let theirs = in_baseline.map(|usual| if row.run.is_some() { usual.median } else { usual.expected });
            row.share = in_run.unwrap_or_default() - theirs.unwrap_or_default();
        }
        let delta = rows.iter().map(|row| row.share).sum();
        let point = last_shared.map(|index| Point { phase: rows[index].name.clone(), at_end, delta });
        Self { phases, rows, point, now }
    }

    /// Largest slowdown first, and then the rows without a difference of their own.
    pub fn ranked(&self) -> Vec<&Row> {
        let mut rows: Vec<&Row> = self.rows.iter().collect();
        rows.sort_by_key(|row| Reverse(row.weight()));
        rows
    }

    /// `Reached magnum 13m19s later than the baseline.`
    pub fn headline(&self) -> String {
        let Some(Point { phase, at_end, delta }) = &self.point else {
            return "No phase is in both this run and the baseline.".to_owned();
        };
        let when = match delta.nearest_secs() {
            0 => "at the same time as".to_owned(),
            secs @ 1.. => format!("{} later than", Span::secs(secs)),
            secs => format!("{} earlier than", Span::secs(-secs)),
        };
        format!("Reached {}{phase} {when} the baseline.", if *at_end { "the end of " } else { "" })
    }

    /// `Most slowed: keycloak +5m52s, neutron +4m15s.`, naming at most `most`.
    pub fn most_slowed(&self, most: usize) -> Option<String> {
        let slower = self.ranked().into_iter().filter(|row| row.slowdown().is_some_and(|time| time >= Span::secs(1)));
        let named: Vec<_> =
            slower.take(most).filter_map(|row| Some(format!("{} {}", row.name, row.difference()?))).collect();
        (!named.is_empty()).then(|| format!("Most slowed: {}.", named.join(", ")))
    }

    /// Every new cluster begins with `kubernetes`, so that alone is nothing in common if both then went their own ways.
    pub fn has_common_ground(&self) -> bool {
        let (own, others): (Vec<_>, Vec<_>) =
            self.rows.iter().filter(|row| &*row.name != KUBERNETES).partition(|row| row.run.is_some());
        self.point.is_some() && (own.is_empty() || others.is_empty() || own.iter().any(|row| row.usual.is_some()))
    }

    /// The sequential phases that the baseline went on to, in its order.
    pub fn upcoming(&self) -> impl Iterator<Item = &Usual> {
        let waiting = self.rows.iter().filter(|row| row.standing == Standing::NotReached);
        waiting
            .filter_map(|row| row.usual.as_ref())
            .filter(|usual| usual.is_sequential() && (usual.lower_bound || usual.expected > Span::ZERO))
    }

    /// `The baseline went on to manila and horizon.`, naming at most `most`.
    pub fn sequel(&self, most: usize) -> Option<String> {
        self.point.as_ref()?;
        let names: Vec<&str> = self.upcoming().map(|usual| &*usual.name).collect();
        (!names.is_empty()).then(|| format!("The baseline went on to {}.", text::list(&names, most)))
    }

    /// For a live run: `Next: manila and horizon; about 5m10s left.`
    pub fn outlook(&self) -> Option<String> {
        self.point.as_ref()?;
        let names: Vec<&str> = self.upcoming().map(|usual| &*usual.name).collect();
        let rest_of_open = self.open_row().and_then(|(row, _)| Some(row.usual.as_ref()?.median - row.run?.0));
        let left = self.upcoming().map(|usual| usual.expected).sum::<Span>()
            + rest_of_open.unwrap_or_default().max(Span::ZERO);
        (!names.is_empty()).then(|| format!("Next: {}; about {left} left.", text::list(&names, 2)))
    }

    /// That the open phase has run well past its baseline, if it has.
    pub fn overdue(&self) -> Option<Finding> {
        let (row, phase) = self.open_row()?;
        let (usual, elapsed) = (row.usual.as_ref()?, self.now - phase.start);
        row.slowdown().filter(|_| elapsed > usual.longest.scaled(WELL_PAST.0).max(usual.longest + WELL_PAST.1))?;
        let took = if usual.runs > 1 { "the baselines took at most" } else { "the baseline took" };
        let text = format!("{} has been open for {elapsed}, and may be stuck: {took} {}.", row.name, usual.longest);
        Some(Finding::new(Kind::BehindBaseline, Severity::Warning, text).at(phase.start, phase.first_id, Subject::Log))
    }

    fn open_row(&self) -> Option<(&Row, &Phase)> {
        self.rows.iter().zip(&self.phases.list).find(|(_, phase)| phase.open)
    }
}

fn own_row(phase: &Phase, length: Span, baseline: &Baseline) -> Row {
    let usual = baseline.get(&phase.name);
    let lower_bound = phase.open || usual.is_some_and(|usual| phase.provisional && usual.has_more_than(phase));
    let standing = match usual {
        None => Standing::OnlyInRun,
        Some(usual) if phase.parallel || !usual.is_sequential() => Standing::Parallel,
        Some(usual) if lower_bound || usual.lower_bound => Standing::Unfinished,
        Some(_) => Standing::Compared,
    };
    Row {
        name: phase.name.clone(),
        standing,
        usual: usual.cloned(),
        run: Some((length, lower_bound)),
        share: Span::ZERO,
    }
}
