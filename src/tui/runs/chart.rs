//! One phase through the runs, as upright bars.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::analysis::Timing;
use crate::analysis::runs::{Cell, Series, Standing};
use crate::present::{Tone, runs as words};
use crate::tui::theme;

/// The most columns that a run gets, with the gap after its bar.
const WIDEST_SLOT: usize = 5;
/// Of the lengths at the left: `1h02m03s` and a blank.
const AXIS_WIDTH: usize = 9;

fn style_of(cell: &Cell) -> Style {
    match words::tone(cell) {
        Tone::Plain => theme::BLUE,
        tone => theme::tone(tone),
    }
}

/// The newest `most` runs, or earlier ones if `selected` is not among those.
pub fn window(runs: usize, selected: usize, most: usize) -> Range<usize> {
    let start = runs.saturating_sub(most).min(selected);
    start..runs.min(start + most)
}

/// The last of its `height` lines marks the outliers and the stuck runs, and points at the selected one.
pub fn lines(series: &Series, selected: usize, width: usize, height: usize) -> Vec<Line<'static>> {
    let room = width.saturating_sub(AXIS_WIDTH).max(1);
    let runs = window(series.cells.len(), selected, room);
    let slot = (room / runs.len().max(1)).clamp(1, WIDEST_SLOT);
    let bar_width = (slot - 1).max(1);
    let rows = height.saturating_sub(1);
    let scale = series.scale();
    let in_slot = |text: String, style: Style| Span::styled(format!("{text:<slot$}"), style);
    let axis = |label: &str| Span::styled(format!("{label:>0$} ", AXIS_WIDTH - 1), theme::DIM);

    let mut lines = Vec::new();
    for row in (0..rows).rev() {
        let label = match row {
            _ if row + 1 == rows => scale.to_string(),
            0 => "0".to_owned(),
            _ => String::new(),
        };
        let bars = series.cells[runs.clone()].iter().map(|cell| {
            let eighths = cell.as_ref().map_or(0, |cell| {
                words::height(cell, scale, rows * words::BARS.len())
            });
            let glyph = match eighths.saturating_sub(row * words::BARS.len()) {
                0 => ' ',
                filled => words::BARS[filled.min(words::BARS.len()) - 1],
            };
            in_slot(
                glyph.to_string().repeat(bar_width),
                cell.as_ref().map(style_of).unwrap_or_default(),
            )
        });
        lines.push([axis(&label)].into_iter().chain(bars).collect());
    }
    let marks = runs.map(|run| match &series.cells[run] {
        _ if run == selected => in_slot("^".repeat(bar_width), theme::BOLD),
        Some(cell) if cell.timing == Timing::Stuck => {
            in_slot(words::STUCK.to_string(), style_of(cell))
        }
        Some(cell) if cell.standing == Standing::Outlier => {
            in_slot(words::OUTLIER.to_string(), style_of(cell))
        }
        _ => in_slot(String::new(), theme::PLAIN),
    });
    lines.push([axis("")].into_iter().chain(marks).collect());
    lines
}
