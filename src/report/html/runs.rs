//! The page of many runs.

use std::ops::Range;

use askama::Template;

use super::geometry::{Percent, Rectangle, Tick};
use super::page::{Page, Part, Section, Swatch};
use crate::analysis::Timing;
use crate::analysis::runs::{Cell, History, Series, Standing};
use crate::base::text::{ellipsize, number};
use crate::present::{Tone, runs as words};
use crate::report::document::more;
use crate::report::runs::{self as text_runs, Runs};

/// These keep the page small.
const RUNS: usize = 120;
const PHASES: usize = 50;
const NAME_WIDTH: usize = 24;
/// With at most this many runs, each bar has its length written beside it.
const LABELLED_RUNS: usize = 6;
const MOST_TICKS: usize = 6;
/// The least of a chart's height that a bar takes.
const LOWEST: f64 = 0.06;

/// For each phase, a bar for each run.
#[derive(Template)]
#[template(config = "assets/html/askama.toml", path = "matrix.html")]
pub struct Matrix {
    ticks: Vec<Tick>,

    rows: Vec<Trend>,
}

struct Trend {
    name: String,
    median: String,
    range: String,
    note: String,
    is_total: bool,
    columns: Vec<Column>,
}

struct Column {
    rectangle: Rectangle,
    label: Option<Tick>,
}

pub fn page(runs: &Runs) -> Page {
    let history = runs.history;
    let shown = text_runs::newest(history, RUNS);
    let mut series = vec![&history.total];
    series.extend(text_runs::chosen_phases(history, PHASES));
    let mut sections = vec![
        trends(history, &series, &shown),
        text_runs::grid(history, RUNS, PHASES).into(),
    ];
    sections.extend(text_runs::details(history).into_iter().map(Section::from));
    Page {
        opening: text_runs::opening(runs),
        sections,
    }
}

/// The place of each run along a chart.
struct Slots {
    runs: Range<usize>,
}

impl Slots {
    fn width(&self) -> f64 {
        1.0 / self.runs.len().max(1) as f64
    }

    fn start(&self, run: usize) -> f64 {
        (run - self.runs.start) as f64 * self.width()
    }

    fn are_labelled(&self) -> bool {
        self.runs.len() <= LABELLED_RUNS
    }

    fn bar_width(&self) -> f64 {
        if self.are_labelled() {
            0.06
        } else {
            self.width() * 0.8
        }
    }
}

fn trends(history: &History, all: &[&Series], shown: &Range<usize>) -> Section {
    let slots = Slots {
        runs: shown.clone(),
    };
    let tick = |run: usize| Tick {
        x: Percent(slots.start(run)),
        label: ellipsize(&history.runs[run].name, 14).into_owned(),
    };
    let step = shown.len().div_ceil(MOST_TICKS).max(1);
    let matrix = Matrix {
        // A label near the end would run into the notes.
        ticks: shown
            .clone()
            .step_by(step)
            .filter(|&run| slots.start(run) < 0.9)
            .map(tick)
            .collect(),

        rows: all
            .iter()
            .enumerate()
            .map(|(place, series)| Trend {
                is_total: place == 0,
                ..trend(history, series, &slots)
            })
            .collect(),
    };
    let cells = all
        .iter()
        .flat_map(|series| series.cells[shown.clone()].iter().flatten());
    let legend = Part::legend(cells.map(swatch));
    let guide = "A bar is a run, oldest first; point at it for its details. Each phase has a scale of its own, from zero.";
    let asides = [
        Some(guide.to_owned()),
        words::timing(history),
        more(history.phases.len(), PHASES),
    ];
    let mut parts = vec![Part::figure(matrix), legend];
    parts.extend(asides.into_iter().flatten().map(Part::Aside));
    Section::new(format!("Phases ({})", number(history.phases.len())), parts)
}

fn trend(history: &History, series: &Series, slots: &Slots) -> Trend {
    let scale = series.scale();
    let column = |(run, cell): (usize, &Cell)| {
        let length = words::cell(series, cell);
        let mut hover = format!(
            "{}: {length}",
            ellipsize(&history.runs[run].name, NAME_WIDTH)
        );
        if cell.standing == Standing::Outlier {
            hover = format!("{hover}\n{}", words::outlier(series, cell));
        }
        let label_x = Percent(slots.start(run) + slots.bar_width() + 0.008);
        let top = 1.0 - Percent::new(cell.time, scale).0.clamp(LOWEST, 1.0);
        let from = slots.start(run);
        let rectangle = Rectangle::new(from, from + slots.bar_width(), swatch(cell).tone, hover);
        Column {
            rectangle: rectangle.between(top, 1.0),
            label: slots.are_labelled().then_some(Tick {
                x: label_x,
                label: length,
            }),
        }
    };
    Trend {
        name: series.name.to_string(),
        median: words::median(series),
        range: words::range(series),
        note: words::note(history, series),
        is_total: false,
        columns: series
            .present()
            .filter(|(run, _)| slots.runs.contains(run))
            .map(column)
            .collect(),
    }
}

fn swatch(cell: &Cell) -> Swatch {
    let (tone, words) = match (cell.standing, cell.timing) {
        (Standing::Usual, _) => (Tone::Blue, "usual"),
        (Standing::Slowed, _) => (Tone::Purple, "since it got slower"),
        (Standing::Outlier, _) => (Tone::Orange, "outlier"),
        (Standing::NotCompared, Timing::Stuck) => (Tone::Red, "stuck"),
        (Standing::NotCompared, _) => (Tone::Grey, "unfinished, or not comparable"),
    };
    Swatch { tone, words }
}
