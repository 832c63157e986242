//! The comparison for people.

use std::cmp::Reverse;
use std::sync::Arc;

use super::document::{Document, Item, Opening, Section};
use super::run;
use super::selection::largest;
use crate::analysis::Snapshot;
use crate::analysis::compare::{Baseline, Comparison, Row, Standing, WaitChange};
use crate::analysis::install::State;
use crate::base::text;
use crate::base::time::Duration;
use crate::present::changes::{Change, Changes};
use crate::present::table::{Column, Table};
use crate::present::{Cell, Tone, comparison as words, labels, outcome, summary};

const ROWS: usize = 40;
const CHANGES: usize = 10;
const GROWN_WAITS: usize = 6;
const BAR_WIDTH: f64 = 24.0;
/// Objects keep whole seconds, so a smaller difference may be none.
pub const NOTICEABLE: Duration = Duration::secs(3);

pub struct Diff<'a> {
    pub run: &'a Arc<Snapshot>,
    pub baseline: &'a Baseline,
    pub comparison: &'a Comparison,
    pub changes: Changes,
}

pub fn document(diff: &Diff) -> Document {
    let mut sections = Vec::from_iter(finished_by_both(diff.comparison).if_any());
    sections.extend(details(diff));
    Document {
        opening: opening(diff),
        sections,
    }
}

pub fn opening(diff: &Diff) -> Opening {
    let Diff {
        run,
        baseline,
        comparison,
        ..
    } = *diff;
    let mut points = words::headline(run, baseline, comparison);
    let headline = if points.is_empty() {
        String::new()
    } else {
        points.remove(0)
    };
    let is_finished = run.install.outcome.state == State::Finished;
    if !is_finished {
        points.push(outcome::sentence(run, &comparison.phases));
    }
    let grown = words::grown_waits(run, baseline, comparison, GROWN_WAITS);
    if grown.is_empty() {
        points.extend(words::most_slowed(comparison, 4));
    }
    points.extend(grown);

    let baselines: Vec<String> = baseline
        .runs
        .iter()
        .map(|run| summary::title(run))
        .collect();
    Opening {
        source: format!(
            "{} against {}",
            summary::title(run),
            text::list(&baselines, 3)
        ),
        badge: badge(diff),
        headline,
        quotation: run::quotation(run),
        points,
        asides: asides(diff),
        ..Opening::default()
    }
}

fn badge(diff: &Diff) -> Cell {
    let comparison = diff.comparison;
    let delta = comparison
        .point
        .as_ref()
        .map_or(Duration::ZERO, |point| point.delta);
    let is_overdue = comparison
        .open_row()
        .is_some_and(|(row, _)| row.slowdown().is_some());
    if diff.run.install.outcome.state == State::Stuck {
        Tone::Red.cell("Stuck")
    } else if comparison.stopped_short {
        Tone::Red.cell("Stopped short")
    } else if delta >= NOTICEABLE || is_overdue {
        Tone::Orange.cell("Slower")
    } else if delta <= -NOTICEABLE {
        Tone::Green.cell("Faster")
    } else {
        Tone::Green.cell("As fast")
    }
}

/// The API's share, what the baseline went on to, and how the two were timed.
fn asides(diff: &Diff) -> Vec<String> {
    let Diff {
        run,
        baseline,
        comparison,
        ..
    } = *diff;
    let mut asides = Vec::new();
    if run.has_log() {
        asides.push(words::slow_requests(run, baseline, comparison));
    }
    asides.extend(words::sequel(comparison, 5));
    let mut all_runs = baseline.runs.iter().chain([run]);
    if all_runs.any(|run| run.phases.are_measured != comparison.phases.are_measured) {
        asides.push("Only one side has the cluster's objects, so both are timed by the API server's log alone.".to_owned());
    }
    asides
}

/// The columns that every table of phases begins with.
fn phase_table<'a>() -> Table<'a, &'a Row> {
    Table::<&Row>::default()
        .with(Column::name("phase", 0), |row| row.name.to_string())
        .with(Column::number("baseline", 0), |row| baseline_cell(row))
        .with(Column::number("run", 0), |row| run_cell(row))
}

fn finished_by_both(comparison: &Comparison) -> Section {
    let mut compared = comparison.ranked();
    compared.retain(|row| row.standing == Standing::Compared);
    let differences = comparison
        .rows
        .iter()
        .filter_map(Row::weight)
        .map(Duration::abs);
    let widest = differences
        .max()
        .unwrap_or_default()
        .max(Duration::secs(10));
    let table = phase_table()
        .with(Column::number("difference", 0), |row| {
            row.delta().unwrap_or_default().signed()
        })
        .with(Column::prose("█ slower  ░ faster", 0), move |row| {
            if row.is_ordinary() {
                return "within the baselines' range".to_owned();
            }
            let delta = row.delta().unwrap_or_default();
            let glyph = if delta < Duration::ZERO { "░" } else { "█" };
            glyph.repeat(
                (delta.abs().as_secs_f64() / widest.as_secs_f64() * BAR_WIDTH).round() as usize,
            )
        });
    Section::new("Phases that both finished")
        .table(table.grid(compared.iter().copied().take(ROWS)))
        .more(compared.len(), ROWS)
}

/// All that follows the phases that both finished.
pub fn details(diff: &Diff) -> Vec<Section> {
    let all = [
        set_apart(diff.comparison),
        waits(diff.comparison),
        sum(diff.comparison),
        changes("New in this run", &diff.changes.new),
        changes("Gone since the baseline", &diff.changes.gone),
    ];
    all.into_iter().filter_map(Section::if_any).collect()
}

fn set_apart(comparison: &Comparison) -> Section {
    let mut apart = comparison.ranked();
    apart.retain(|row| !matches!(row.standing, Standing::Compared | Standing::NotReached));
    apart.sort_by_key(|row| {
        (
            row.standing != Standing::Unfinished,
            Reverse(row.share.abs()),
        )
    });
    let table = phase_table()
        .with(Column::number("adds", 0), |row| match row.share {
            Duration::ZERO => String::new(),
            share => share.signed(),
        })
        .with(Column::prose("why", 0), |row| why(row));
    Section::new("Set apart")
        .table(table.grid(apart.iter().copied().take(ROWS)))
        .more(apart.len(), ROWS)
}

/// Those that changed most, in the order of their differences.
fn waits(comparison: &Comparison) -> Section {
    let all = &comparison.waits;
    let noticeable = (0..all.len()).filter(|&index| all[index].delta.abs() > Duration::secs(1));
    let mut shown = largest(noticeable, CHANGES, |index| all[index].delta.abs());
    shown.sort_unstable();
    let time = |time: Duration| match time {
        Duration::ZERO => String::new(),
        time => time.to_string(),
    };
    let table = Table::<&WaitChange>::default()
        .with(Column::name("phase", 0), |wait| {
            wait.key.phase.as_deref().unwrap_or_default().to_owned()
        })
        .with(Column::name("workload", 0), |wait| {
            wait.key.object.as_deref().unwrap_or_default().to_owned()
        })
        .with(Column::name("cause", 0), |wait| wait.key.cause.to_string())
        .with(Column::number("baseline", 0), move |wait| {
            time(wait.time - wait.delta)
        })
        .with(Column::number("run", 0), move |wait| time(wait.time))
        .with(Column::number("difference", 0), |wait| wait.delta.signed());
    Section::new("Waits on the critical path that changed most")
        .table(table.grid(shown.into_iter().map(|index| &all[index])))
}

fn sum(comparison: &Comparison) -> Section {
    let section = Section::new("How the difference adds up");
    let Some(point) = &comparison.point else {
        return section;
    };
    let in_phases: Duration = comparison.rows.iter().map(|row| row.share).sum();
    let compared = comparison
        .rows
        .iter()
        .filter(|row| row.standing == Standing::Compared);
    let in_compared: Duration = compared.map(|row| row.share).sum();
    let mut parts = vec![
        ("finished by both", in_compared),
        ("set apart", in_phases - in_compared),
    ];
    if comparison.phases.are_measured {
        parts.push(("between phases", point.delta - in_phases));
    }
    parts.push(("total", point.delta));
    let table = Table::<(&str, Duration)>::default()
        .with(
            Column::name(&format!("up to {}", words::point_name(point)), 0),
            |part| part.0,
        )
        .with(Column::number("difference", 0), |part| part.1.signed());
    section.table(table.grid(parts))
}

fn length(time: Duration, lower_bound: bool) -> String {
    if lower_bound {
        labels::at_least(time)
    } else {
        time.to_string()
    }
}

pub fn baseline_cell(row: &Row) -> String {
    row.usual.as_ref().map_or_else(String::new, |usual| {
        let [median, shortest, longest] = [usual.median, usual.shortest, usual.longest]
            .map(|time| length(time, usual.lower_bound));
        if usual.lower_bound || usual.runs == 1 {
            median
        } else {
            format!("{median} ({shortest} to {longest})")
        }
    })
}

pub fn run_cell(row: &Row) -> String {
    row.run
        .map_or_else(String::new, |(time, lower_bound)| length(time, lower_bound))
}

fn why(row: &Row) -> String {
    match (row.standing, row.slowdown()) {
        (Standing::Unfinished, Some(least)) => format!("unfinished, and already {least} slower"),
        (Standing::Unfinished, None) => "unfinished, so only a lower bound".to_owned(),
        (Standing::Parallel, _) if row.share < Duration::ZERO => {
            "ran inside another phase, in this run only".to_owned()
        }
        (Standing::Parallel, _) if row.share > Duration::ZERO => {
            "ran inside another phase, in the baseline only".to_owned()
        }
        (Standing::Parallel, _) => "parallel, so inside another phase's time".to_owned(),
        (Standing::TimedDifferently, _) => "only one side shows when it was ready".to_owned(),
        (Standing::OnlyInRun, _) => "only in this run".to_owned(),
        _ if row
            .usual
            .as_ref()
            .is_some_and(|usual| usual.expected != usual.median) =>
        {
            "only in some baselines".to_owned()
        }
        _ => "only in the baseline".to_owned(),
    }
}

fn changes(title: &str, changes: &[Change]) -> Section {
    let item = |change: &Change| Item::new(change.what.to_string(), change.text.clone());
    Section::new(title)
        .list(changes.iter().take(CHANGES).map(item))
        .more(changes.len(), CHANGES)
}
