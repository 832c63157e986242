//! `runs --format json`.

use serde::Serialize;

use super::values::{SCHEMA, present};
use crate::analysis::advice::AdviceKind;
use crate::analysis::install::{State, WaitCause};
use crate::analysis::runs::{self, History, Standing};
use crate::analysis::{Kind, Severity, Timing};
use crate::base::text::clean_path;
use crate::base::time::Duration;

#[derive(Serialize)]
pub struct Report<'a> {
    schema: u8,
    runs: Vec<Run<'a>>,
    unread: Vec<Unread<'a>>,
    total: Series<'a>,
    phases: Vec<Series<'a>>,
    tasks: Vec<Series<'a>>,
    outliers: Vec<Outlier<'a>>,
    waits: Vec<Wait<'a>>,
    findings: Vec<Finding<'a>>,
    advice: Vec<Advice<'a>>,
}

#[derive(Serialize)]
struct Advice<'a> {
    kind: AdviceKind,
    topic: Option<&'a str>,
    runs: Vec<&'a str>,
    gain_s: f64,
    text: &'a str,
}

#[derive(Serialize)]
struct Run<'a> {
    name: &'a str,
    path: String,
    since: Option<String>,
    before: Option<String>,
    start: Option<String>,
    outcome: Outcome<'a>,
    total_s: Option<f64>,
    good: bool,
    phases: Vec<Length<'a>>,
}

#[derive(Serialize)]
struct Outcome<'a> {
    state: State,
    phase: Option<&'a str>,
    object: Option<&'a str>,
    cause: Option<WaitCause>,
    text: &'a str,
}

#[derive(Serialize)]
struct Length<'a> {
    name: &'a str,
    duration_s: f64,
    timing: Timing,
    status: Standing,
}

#[derive(Serialize)]
struct Unread<'a> {
    path: String,
    error: &'a str,
}

#[derive(Serialize)]
struct Series<'a> {
    name: &'a str,
    within: Option<&'a str>,
    timing: Option<Timing>,
    compared: usize,
    median_s: Option<f64>,
    min_s: Option<f64>,
    max_s: Option<f64>,
    stuck: usize,
    outliers: usize,
    flaky: bool,
    shifts: Vec<Shift<'a>>,
    drift_s: Option<f64>,
}

#[derive(Serialize)]
struct Shift<'a> {
    run: &'a str,
    before_s: f64,
    after_s: f64,
    wait: Option<GrownWait<'a>>,
}

#[derive(Serialize)]
struct Outlier<'a> {
    run: &'a str,
    phase: &'a str,
    duration_s: f64,
    usual_s: Option<f64>,
    wait: Option<GrownWait<'a>>,
}

#[derive(Serialize)]
pub struct Holder<'a> {
    phase: Option<&'a str>,
    namespace: Option<&'a str>,
    object: Option<&'a str>,
    task: Option<&'a str>,
    cause: WaitCause,
}

#[derive(Serialize)]
struct GrownWait<'a> {
    #[serde(flatten)]
    holder: Holder<'a>,
    delta_s: f64,
}

#[derive(Serialize)]
struct Wait<'a> {
    #[serde(flatten)]
    holder: Holder<'a>,
    runs: Vec<&'a str>,
    median_s: f64,
    total_s: f64,
}

#[derive(Serialize)]
struct Finding<'a> {
    kind: Kind,
    severity: Severity,
    topic: Option<&'a str>,
    runs: Vec<&'a str>,
    text: &'a str,
}

pub fn report(history: &History) -> Report<'_> {
    let names = |runs: &[usize]| runs.iter().map(|&run| &*history.runs[run].name).collect();
    let good = history.good_runs();
    let unread = history.unread.iter().map(|unread| Unread {
        path: clean_path(&unread.path),
        error: &unread.error,
    });
    let outliers = history
        .outliers()
        .into_iter()
        .map(|(series, run, cell)| Outlier {
            run: &history.runs[run].name,
            phase: &series.name,
            duration_s: cell.time.as_secs_f64(),
            usual_s: cell.usual.map(Duration::as_secs_f64),
            wait: cell.grown.as_ref().map(grown_wait),
        });
    let waits = history.waits.iter().map(|wait| Wait {
        holder: holder(&wait.holder),
        runs: names(&wait.runs),
        median_s: wait.median.as_secs_f64(),
        total_s: wait.total.as_secs_f64(),
    });
    let findings = history.findings.iter().map(|finding| Finding {
        kind: finding.newest.kind,
        severity: finding.severity,
        topic: present(&finding.newest.topic),
        runs: names(&finding.runs),
        text: &finding.newest.sentence,
    });
    let advice = history.advice.iter().map(|advice| Advice {
        kind: advice.newest.kind,
        topic: present(&advice.newest.topic),
        runs: names(&advice.runs),
        gain_s: advice.gain.as_secs_f64(),
        text: &advice.newest.sentence,
    });
    Report {
        schema: SCHEMA,
        runs: (0..history.runs.len())
            .map(|index| run(history, index, &good))
            .collect(),
        unread: unread.collect(),
        total: series(history, &history.total),
        phases: history
            .phases
            .iter()
            .map(|phase| series(history, phase))
            .collect(),
        tasks: history
            .steps
            .iter()
            .map(|step| series(history, step))
            .collect(),
        outliers: outliers.collect(),
        waits: waits.collect(),
        findings: findings.collect(),
        advice: advice.collect(),
    }
}

fn run<'a>(history: &'a History, index: usize, good: &[usize]) -> Run<'a> {
    let runs::Run {
        name,
        location,
        summary,
    } = &history.runs[index];
    let time = |time| summary.zone.rfc3339(time);
    let phases = history.phases.iter().filter_map(|series| {
        let cell = series.cells[index].as_ref()?;
        Some(Length {
            name: &series.name,
            duration_s: cell.time.as_secs_f64(),
            timing: cell.timing,
            status: cell.standing,
        })
    });
    Run {
        name,
        path: clean_path(&location.path),
        since: location.since.map(time),
        before: location.before.map(time),
        start: summary.span.map(|span| time(span.start)),
        outcome: Outcome {
            state: summary.state,
            phase: summary.last_phase.as_deref(),
            object: summary.culprit.as_deref(),
            cause: summary.cause,
            text: &summary.account.headline,
        },
        total_s: summary
            .lengths
            .total
            .as_ref()
            .map(|total| total.time.as_secs_f64()),
        good: good.contains(&index),
        phases: phases.collect(),
    }
}

fn series<'a>(history: &'a History, series: &'a runs::Series) -> Series<'a> {
    let spread = series.spread;
    let shifts = series.shifts.iter().map(|shift| Shift {
        run: &history.runs[shift.run].name,
        before_s: shift.before.as_secs_f64(),
        after_s: shift.after.as_secs_f64(),
        wait: shift.grown.as_ref().map(grown_wait),
    });
    Series {
        name: &series.name,
        within: series.within.as_deref(),
        timing: spread.map(|spread| spread.timing),
        compared: spread.map_or(0, |spread| spread.runs),
        median_s: spread.map(|spread| spread.median.as_secs_f64()),
        min_s: spread.map(|spread| spread.shortest.as_secs_f64()),
        max_s: spread.map(|spread| spread.longest.as_secs_f64()),
        stuck: series.stuck(),
        outliers: series.outliers(),
        flaky: series.is_flaky(),
        shifts: shifts.collect(),
        drift_s: series
            .drift
            .as_ref()
            .map(|drift| drift.delta().as_secs_f64()),
    }
}

fn grown_wait(grown: &runs::WaitChange) -> GrownWait<'_> {
    GrownWait {
        holder: holder(&grown.holder),
        delta_s: grown.delta().as_secs_f64(),
    }
}

pub fn holder(holder: &runs::Holder) -> Holder<'_> {
    Holder {
        phase: holder.phase.as_deref(),
        namespace: holder.namespace.as_deref(),
        object: holder.object.as_deref(),
        task: holder.task.as_deref(),
        cause: holder.cause,
    }
}
