//! The legend on the chart's bottom border, in the bars' own marks and colours.

use std::cmp::Reverse;

use ratatui::text::{Line, Span};

use crate::analysis::Interval;
use crate::present::Clock;
use crate::present::chart::{self, Mark};
use crate::tui::axis::Axis;
use crate::tui::theme;
use crate::tui::view_state::ViewState;

/// This many of the commonest marks are explained before anything else is.
const MAIN_MARKS: usize = 4;

const GAP: &str = "  ";

type Item = Vec<Span<'static>>;

/// The marks that `bars` show, commonest first, and then `notes`, as far as they fit.
pub fn line(
    state: &ViewState,
    bars: &[impl AsRef<[Interval]>],
    axis: Axis,
    notes: Vec<String>,
    width: usize,
) -> Line<'static> {
    let drawn: Vec<&Interval> = bars
        .iter()
        .flat_map(|bar| axis.scale().cells(bar.as_ref()))
        .flatten()
        .collect();
    let mut marks = chart::legend(drawn.iter().copied());
    marks.sort_by_cached_key(|mark| {
        Reverse(
            drawn
                .iter()
                .filter(|interval| chart::mark(interval.activity) == *mark)
                .count(),
        )
    });

    let has_dimmed = drawn.iter().any(|interval| interval.is_off_path);
    let off_path = has_dimmed.then(|| "dim: off the path".to_owned());
    let cursor = state
        .shown_cursor()
        .map(|time| format!("┊ {}", state.snapshot().clock(time)));
    let note = |words: String| vec![Span::styled(words, theme::DIM)];
    let (main_marks, rare_marks) = marks.split_at(marks.len().min(MAIN_MARKS));

    let mut room = width + GAP.len();
    let main_marks = take_fitting(main_marks.iter().map(item), &mut room);
    let notes = take_fitting(notes.into_iter().map(note), &mut room);
    let rare_marks = take_fitting(rare_marks.iter().map(item), &mut room);
    let asides = take_fitting(off_path.into_iter().chain(cursor).map(note), &mut room);
    let items = [main_marks, rare_marks, notes, asides].concat();
    Line::from(items.join(&Span::raw(GAP)))
}

fn take_fitting(items: impl Iterator<Item = Item>, room: &mut usize) -> Vec<Item> {
    let mut taken = Vec::new();
    for item in items {
        let width = GAP.len() + item.iter().map(Span::width).sum::<usize>();
        if let Some(rest) = room.checked_sub(width) {
            *room = rest;
            taken.push(item);
        }
    }
    taken
}

fn item(mark: &Mark) -> Item {
    vec![
        Span::styled(mark.glyph.to_string(), theme::tone(mark.tone)),
        Span::styled(format!(" {}", mark.name), theme::DIM),
    ]
}
