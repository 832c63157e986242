//! Many runs side by side, for people.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::document::{Block, Document, Item, Opening, Section};
use crate::analysis::install::State;
use crate::analysis::runs::{Cell, History, Series};
use crate::base::text::{self, count, number};
use crate::present::table::{Column, GAP, Table};
use crate::present::tables::runs as tables;
use crate::present::{self, Tone, runs as words};

const POINTS: usize = 6;
const RUNS: usize = 200;
const PHASES: usize = 60;
const ROWS: usize = 10;
const ADVICE: usize = 5;
/// The table of runs takes on phases while their columns together are no wider than this.
const PHASES_WIDTH: usize = 60;
const FEWEST_COLUMNS: usize = 3;
const SPARKS: usize = 40;

/// What the user named, and the runs in it.
pub struct Runs<'a> {
    pub title: &'a str,
    pub history: &'a History,
}

pub fn document(runs: &Runs) -> Document {
    let history = runs.history;
    let mut used = 0;
    let fitting = words::by_interest(history)
        .into_iter()
        .take_while(|&index| {
            used += history.phases[index].name.width().max("≥10m00s".width()) + GAP;
            used <= PHASES_WIDTH
        });
    let mut sections = vec![grid(history, RUNS, fitting.count().max(FEWEST_COLUMNS))];
    sections.extend(phases(history));
    sections.extend(details(history));
    Document {
        opening: opening(runs),
        sections,
    }
}

pub fn opening(runs: &Runs) -> Opening {
    let history = runs.history;
    Opening {
        source: runs.title.to_owned(),
        facts: vec![words::span(history)],
        badge: badge(history),
        headline: words::headline(history),
        points: words::points(history).into_iter().take(POINTS).collect(),
        ..Opening::default()
    }
}

fn badge(history: &History) -> present::Cell {
    if history
        .runs
        .last()
        .is_some_and(|run| run.summary.state == State::Stuck)
    {
        Tone::Red.cell("Last run stuck")
    } else if history.all_series().any(Series::got_slower) {
        Tone::Orange.cell("Got slower")
    } else if history.all_series().any(Series::is_flaky) {
        Tone::Orange.cell("Flaky")
    } else if history.count(State::Finished) == history.runs.len() {
        Tone::Green.cell("All finished")
    } else if history.count(State::Stuck) > 0 {
        Tone::Orange.cell("Some stuck")
    } else {
        Tone::Grey.cell("Outcome unknown")
    }
}

/// The indexes of the newest runs.
pub fn newest(history: &History, most: usize) -> Range<usize> {
    history.runs.len().saturating_sub(most)..history.runs.len()
}

/// The phases that most deserve to be shown, in the order of the install.
pub fn chosen_phases(history: &History, most: usize) -> Vec<&Series> {
    let mut chosen = words::by_interest(history);
    chosen.truncate(most);
    chosen.sort_unstable();
    chosen
        .into_iter()
        .map(|index| &history.phases[index])
        .collect()
}

/// The newest runs against the phases that stand out most.
pub fn grid(history: &History, most_runs: usize, most_phases: usize) -> Section {
    let mut series = vec![&history.total];
    series.extend(chosen_phases(history, most_phases));
    let on_choice = (most_phases < history.phases.len()).then(|| {
        let all = count(history.phases.len(), "phase");
        format!("These are the {most_phases} of {all} that stand out or vary most.")
    });
    Section::new(format!("Runs ({})", number(history.runs.len())))
        .table(tables::runs(history, &series).grid(newest(history, most_runs)))
        .more(history.runs.len(), most_runs)
        .with(Block::Legend(words::legend(series.iter().copied())))
        .sentences(on_choice)
}

fn phases(history: &History) -> Option<Section> {
    if history.phases.is_empty() {
        return None;
    }
    let all = [&history.total]
        .into_iter()
        .chain(chosen_phases(history, PHASES));
    let section = Section::new(format!("Phases ({})", number(history.phases.len())))
        .table(tables::phases(history, newest(history, SPARKS)).grid(all))
        .more(history.phases.len(), PHASES)
        .sentences(words::timing(history));
    Some(section)
}

/// All that follows the runs and the phases.
pub fn details(history: &History) -> Vec<Section> {
    let all = [
        advice(history),
        steps(history),
        outliers(history),
        waits(history),
        findings(history),
        unread(history),
    ];
    all.into_iter().filter_map(Section::if_any).collect()
}

fn advice(history: &History) -> Section {
    let all = &history.advice;
    let items = all.iter().take(ADVICE).map(|advice| {
        let runs = words::share_of_runs(history, &advice.runs);
        let label = format!("up to {}, in {runs}", advice.gain);
        Item::new(label, words::recurring_advice(history, advice))
    });
    Section::new("What would gain in most runs")
        .list(items)
        .more(all.len(), ADVICE)
}

fn steps(history: &History) -> Section {
    let notable = history.notable_steps();
    let table = tables::steps(history, newest(history, SPARKS));
    Section::new(format!("Steps that stand out ({})", number(notable.len())))
        .table(
            table.grid(
                notable
                    .iter()
                    .take(ROWS)
                    .map(|&index| &history.steps[index]),
            ),
        )
        .more(notable.len(), ROWS)
}

fn outliers(history: &History) -> Section {
    let outliers = history.outliers();
    let table = Table::<&(&Series, usize, &Cell)>::default()
        .with(Column::name("run", 0), |(_, run, _)| {
            history.runs[*run].name.clone()
        })
        .with(Column::name("phase", 0), |(series, ..)| {
            series.name.to_string()
        })
        .with(Column::number("time", 0), |(.., cell)| {
            cell.time.to_string()
        })
        .with(Column::number("usual", 0), |(.., cell)| {
            cell.usual.unwrap_or_default().to_string()
        })
        .with(Column::prose("what grew", 0), |(.., cell)| {
            cell.grown
                .as_ref()
                .map(words::grown_wait)
                .unwrap_or_default()
        });
    Section::new(format!("Outliers ({})", number(outliers.len())))
        .table(table.grid(outliers.iter().take(ROWS)))
        .more(outliers.len(), ROWS)
}

fn waits(history: &History) -> Section {
    let all = &history.waits;
    Section::new(format!(
        "Waits that recur on the critical path, faults first ({})",
        number(all.len())
    ))
    .table(tables::waits(history).grid(all.iter().take(ROWS)))
    .more(all.len(), ROWS)
}

fn findings(history: &History) -> Section {
    let all = &history.findings;
    let items = all.iter().take(ROWS).map(|finding| {
        let label = format!(
            "{} {}",
            finding.severity,
            words::share_of_runs(history, &finding.runs)
        );
        Item::new(label, words::recurring_finding(history, finding))
    });
    Section::new(format!("Findings that recur ({})", number(all.len())))
        .list(items)
        .more(all.len(), ROWS)
}

fn unread(history: &History) -> Section {
    let all = &history.unread;
    let errors = all
        .iter()
        .take(ROWS)
        .map(|unread| text::clean_line(unread.error.as_bytes()));
    Section::new(format!("Not read ({})", number(all.len())))
        .sentences(errors)
        .more(all.len(), ROWS)
}
