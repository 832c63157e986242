//! `diff --format json`.

use serde::Serialize;

use super::runs::{Holder, holder};
use super::values::SCHEMA;
use crate::analysis::compare::{self, Edge, Row, Standing};
use crate::analysis::runs::WaitChange;
use crate::base::time::Duration;
use crate::present::changes::Change;
use crate::present::{comparison as words, summary};
use crate::report::diff::Diff;

#[derive(Serialize)]
pub struct Report<'a> {
    schema: u8,
    run: String,
    baselines: Vec<String>,
    up_to: Option<UpTo<'a>>,
    total_delta_s: Option<f64>,
    stopped_short: bool,
    stopped_in: Option<&'a str>,
    baseline_next: Vec<&'a str>,
    no_longer_ready: Vec<&'a str>,
    phases: Vec<Phase<'a>>,
    tasks: Vec<Length<'a>>,
    waits: Vec<Wait<'a>>,
    shortfalls: Vec<Shortfall<'a>>,
    new: &'a [Change],
    gone: &'a [Change],
}

#[derive(Serialize)]
struct Wait<'a> {
    #[serde(flatten)]
    holder: Holder<'a>,
    delta_s: f64,
    run_s: f64,
}

#[derive(Serialize)]
struct Shortfall<'a> {
    #[serde(flatten)]
    wait: Wait<'a>,
    gain_s: f64,
    took_over: Option<Holder<'a>>,
    text: String,
}

#[derive(Serialize)]
struct UpTo<'a> {
    phase: Option<&'a str>,
    edge: Edge,
}

#[derive(Serialize)]
struct Phase<'a> {
    #[serde(flatten)]
    length: Length<'a>,
    share_s: f64,
}

#[derive(Serialize)]
struct Length<'a> {
    name: &'a str,
    within: Option<&'a str>,
    status: Standing,
    delta_s: Option<f64>,
    slowdown_s: Option<f64>,
    run_s: Option<f64>,
    baseline_s: Option<f64>,
    baseline_min_s: Option<f64>,
    baseline_max_s: Option<f64>,
}

pub fn report<'a>(diff: &'a Diff) -> Report<'a> {
    let comparison = diff.comparison;
    let point = comparison.point.as_ref();
    Report {
        schema: SCHEMA,
        run: summary::title(diff.run),
        baselines: diff
            .baseline
            .runs
            .iter()
            .map(|run| summary::title(run))
            .collect(),
        up_to: point.map(|point| UpTo {
            phase: point.phase.as_deref(),
            edge: point.edge,
        }),
        total_delta_s: point.map(|point| point.delta.as_secs_f64()),
        stopped_short: comparison.stopped_short,
        stopped_in: comparison.phases.open().map(|phase| &*phase.name),
        baseline_next: comparison.upcoming().map(|usual| &*usual.name).collect(),
        no_longer_ready: comparison.lost().map(|row| &*row.name).collect(),
        phases: comparison.rows.iter().map(phase).collect(),
        tasks: comparison.steps.iter().map(length).collect(),
        shortfalls: diff.shortfalls.iter().map(shortfall).collect(),
        waits: comparison.waits.iter().map(wait).collect(),
        new: &diff.changes.new,
        gone: &diff.changes.gone,
    }
}

fn wait(change: &WaitChange) -> Wait<'_> {
    Wait {
        holder: holder(&change.holder),
        delta_s: change.delta().as_secs_f64(),
        run_s: change.after.as_secs_f64(),
    }
}

fn shortfall(shortfall: &compare::Shortfall) -> Shortfall<'_> {
    Shortfall {
        wait: wait(&shortfall.wait),
        gain_s: shortfall.gain.as_secs_f64(),
        took_over: shortfall.successor.as_ref().map(holder),
        text: words::shortfall(shortfall),
    }
}

fn phase(row: &Row) -> Phase<'_> {
    Phase {
        length: length(row),
        share_s: row.share.as_secs_f64(),
    }
}

fn length(row: &Row) -> Length<'_> {
    let usual = row.usual.as_ref().map(|usual| usual.spread);
    Length {
        name: &row.name,
        within: row.within(),
        status: row.standing,
        delta_s: row.delta().map(Duration::as_secs_f64),
        slowdown_s: row.slowdown().map(Duration::as_secs_f64),
        run_s: row.run.as_ref().map(|own| own.time.as_secs_f64()),
        baseline_s: usual.map(|usual| usual.median.as_secs_f64()),
        baseline_min_s: usual.map(|usual| usual.shortest.as_secs_f64()),
        baseline_max_s: usual.map(|usual| usual.longest.as_secs_f64()),
    }
}
