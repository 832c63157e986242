//! The comparison for people.

use std::cmp::Reverse;
use std::sync::Arc;

use super::document::{Document, Item, Opening, Section};
use super::run;
use super::selection::largest;
use crate::analysis::compare::{Baseline, Comparison, Row, Shortfall, Standing};
use crate::analysis::install::State;
use crate::analysis::runs::WaitChange;
use crate::analysis::{Snapshot, Timing};
use crate::base::text;
use crate::base::time::Duration;
use crate::present::changes::{Change, Changes};
use crate::present::comparison::NOTICEABLE;
use crate::present::table::{Column, Table};
use crate::present::{
    Cell, Tone, comparison as words, incompleteness, labels, next, outcome, runs, summary,
};

const ROWS: usize = 40;
const CHANGES: usize = 10;
const GROWN_WAITS: usize = 6;
const SHORTFALLS: usize = 3;
const BAR_WIDTH: f64 = 24.0;

pub struct Diff<'a> {
    pub run: &'a Arc<Snapshot>,
    pub baseline: &'a Baseline,
    pub comparison: &'a Comparison,
    pub changes: Changes,
    pub shortfalls: Vec<Shortfall>,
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
    if run.install.outcome.state != State::Finished {
        points.push(outcome::sentence(run, &comparison.phases));
    } else if let Some(damage) = run.damage() {
        points.push(incompleteness::sentence(run, &damage));
    }
    points.extend(words::unready(run, comparison, 3));
    let grown = words::grown_waits(run, comparison, GROWN_WAITS);
    if grown.is_empty() {
        points.extend(words::most_slowed(comparison, 4));
        points.extend(words::most_slowed_steps(comparison, 3));
    }
    points.extend(grown);
    points.extend(
        diff.shortfalls
            .iter()
            .take(SHORTFALLS)
            .map(words::shortfall),
    );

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
        next: next::for_run(run),
        chain: run::chain(&run.install),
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
    let state = diff.run.install.outcome.state;
    let is_undecided = diff.run.damage().is_some()
        || state != State::Finished && !diff.run.timeline.cluster.is_empty();
    if state == State::Stuck {
        Tone::Red.cell("Stuck")
    } else if comparison.stopped_short {
        Tone::Red.cell("Stopped short")
    } else if comparison.lost().next().is_some() {
        Tone::Red.cell("Not ready")
    } else if delta >= NOTICEABLE || is_overdue {
        Tone::Orange.cell("Slower")
    } else if is_undecided {
        Tone::Grey.cell("No verdict")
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
    if baseline.precedes_drift {
        asides.push("The runs in the baseline's folder drift slower, so only those from before the drift are used.".to_owned());
    }
    if baseline.is_timed_by_log_against(run) {
        asides.push("Only one side has the cluster's objects or the installer's output, so both are timed by the API server's log alone.".to_owned());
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
        steps(diff.comparison),
        sum(diff.comparison),
        changes("New in this run", &new_changes(diff)),
        changes("Gone since the baseline", &diff.changes.gone),
    ];
    all.into_iter().filter_map(Section::if_any).collect()
}

fn set_apart(comparison: &Comparison) -> Section {
    let mut apart = comparison.ranked();
    apart.retain(|row| match row.standing {
        Standing::Compared | Standing::NotReached => false,
        Standing::Existing => row.cost > Duration::ZERO || row.share != Duration::ZERO,
        _ => true,
    });
    apart.sort_by_key(|row| {
        (
            !matches!(row.standing, Standing::Unfinished | Standing::Unready),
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
    let noticeable = (0..all.len()).filter(|&index| all[index].delta().abs() > Duration::secs(1));
    let mut shown = largest(noticeable, CHANGES, |index| all[index].delta().abs());
    shown.sort_unstable();
    let time = |time: Duration| match time {
        Duration::ZERO => String::new(),
        time => time.to_string(),
    };
    let table = Table::<&WaitChange>::default()
        .with(Column::name("phase", 0), |wait| {
            wait.holder.phase.as_deref().unwrap_or_default().to_owned()
        })
        .with(Column::prose("waited for", 0), |wait| {
            runs::holder(&wait.holder)
        })
        .with(Column::name("cause", 0), |wait| {
            wait.holder.cause.to_string()
        })
        .with(Column::number("baseline", 0), move |wait| time(wait.before))
        .with(Column::number("run", 0), move |wait| time(wait.after))
        .with(Column::number("difference", 0), |wait| {
            wait.delta().signed()
        });
    Section::new("Waits on the critical path that changed most")
        .table(table.grid(shown.into_iter().map(|index| &all[index])))
}

/// The installer's steps that changed most, in the order of their differences.
fn steps(comparison: &Comparison) -> Section {
    let all = comparison.changed_steps(NOTICEABLE);
    let mut shown = largest(0..all.len(), CHANGES, |index| all[index].change().abs());
    shown.sort_unstable();
    let table = Table::<&Row>::default()
        .with(Column::prose("step", 0), |row| row.name.to_string())
        .with(Column::number("baseline", 0), |row| baseline_cell(row))
        .with(Column::number("run", 0), |row| run_cell(row))
        .with(Column::number("difference", 0), |row| {
            words::difference(row).unwrap_or_else(|| row.change().signed())
        });
    Section::new("Steps that changed most")
        .table(table.grid(shown.into_iter().map(|index| all[index])))
        .more(all.len(), CHANGES)
}

fn sum(comparison: &Comparison) -> Section {
    let section = Section::new("How the difference adds up");
    let Some(point) = &comparison.point else {
        return section;
    };
    if comparison.rows.is_empty() {
        return section;
    }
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
    if comparison.between_phases.is_some() || point.delta != in_phases {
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

fn length(time: Duration, timing: Timing) -> String {
    match timing {
        Timing::Open | Timing::Stuck => labels::at_least(time),
        Timing::Unready => "unready".to_owned(),
        Timing::Existing => "existing".to_owned(),
        Timing::Lost => "unknown".to_owned(),
        Timing::Ready | Timing::UntilNext | Timing::Nested => time.to_string(),
    }
}

pub fn baseline_cell(row: &Row) -> String {
    let Some(usual) = row.usual.as_ref().map(|usual| usual.spread) else {
        return String::new();
    };
    match usual.timing {
        Timing::Ready | Timing::UntilNext | Timing::Nested if usual.runs > 1 => {
            format!("{} ({} to {})", usual.median, usual.shortest, usual.longest)
        }
        timing => length(usual.median, timing),
    }
}

pub fn run_cell(row: &Row) -> String {
    let own = row.run.as_ref();
    own.map_or_else(String::new, |own| length(own.time, own.timing))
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
        (Standing::Unready, _) if row.has_broken() => {
            "ready in the baseline, and not now".to_owned()
        }
        (Standing::Unready, _) => "not ready, so it has no length".to_owned(),
        (Standing::Existing, _) => "only one side installed it".to_owned(),
        (Standing::TimedDifferently, _) => "the two do not both show when it was ready".to_owned(),
        (Standing::OnlyInRun, _) => "only in this run".to_owned(),
        _ if row
            .usual
            .as_ref()
            .is_some_and(|usual| usual.expected != usual.spread.median) =>
        {
            "only in some baselines".to_owned()
        }
        _ => "only in the baseline".to_owned(),
    }
}

/// The opening has the verdict, so the finding that begins with it keeps only its details.
fn new_changes(diff: &Diff) -> Vec<Change> {
    let verdict = outcome::sentence(diff.run, &diff.comparison.phases);
    let mut new = diff.changes.new.clone();
    for change in &mut new {
        if let Some(details) = change.text.strip_prefix(&verdict) {
            change.text = details.trim_start().to_owned();
        }
    }
    new.retain(|change| !change.text.is_empty());
    new
}

fn changes(title: &str, changes: &[Change]) -> Section {
    let item = |change: &Change| Item::new(change.what.to_string(), change.text.clone());
    Section::new(title)
        .list(changes.iter().take(CHANGES).map(item))
        .more(changes.len(), CHANGES)
}
