//! The bars of one row of the chart, as characters.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::base::time::{Period, Time};
use crate::present::Clock;
use crate::present::chart::{self, Bar, Row, Scale};
use crate::present::table::GAP;
use crate::tui::theme;
use crate::tui::view_state::ViewState;

/// The axis of a row of this width, after labels that take `labels` of it.
pub fn scale(state: &ViewState, width: usize, labels: usize) -> Scale {
    state.window().scale(width.saturating_sub(labels + GAP))
}

/// The times along the top of the chart, after the titles of its labels.
pub fn ruler(state: &ViewState, scale: Scale, mut titles: Line<'static>) -> Line<'static> {
    titles.push_span(Span::styled(
        " ".repeat(GAP) + &scale.ruler(state.snapshot()),
        theme::DIM,
    ));
    titles
}

pub struct Cells {
    scale: Scale,
    cells: Vec<(char, Style)>,
}

impl Cells {
    /// Bars that lie outside the window are pointed to from the edge.
    pub fn new(state: &ViewState, scale: Scale, bars: &[Bar]) -> Self {
        let cell = |bar: Option<&Bar>| match bar {
            Some(bar) => (bar.glyph(state.has_colour), theme::paint(bar.tone())),
            None => (' ', theme::PLAIN),
        };
        let mut cells: Vec<_> = scale.cells(bars).into_iter().map(cell).collect();
        if let ([first, .., last], Some(bar)) = (cells.as_mut_slice(), bars.first()) {
            if bars.iter().all(|bar| bar.period.end < scale.period.start) {
                *first = ('◂', theme::DIM);
            } else if bar.period.start > scale.period.end {
                *last = ('▸', theme::DIM);
            }
        }
        Self { scale, cells }
    }

    /// A row that goes on ends with an arrow.
    pub fn for_row(state: &ViewState, scale: Scale, row: &Row) -> Self {
        let mut cells = Self::new(state, scale, &row.bars);
        let mut drawn = cells.cells.iter_mut().filter(|(symbol, _)| *symbol != ' ');
        if row.is_open
            && let (Some(_), Some(last)) = (drawn.next(), drawn.next_back())
        {
            last.0 = chart::OPEN;
        }
        cells
    }

    pub fn set(&mut self, time: Time, symbol: char, style: Style) {
        if let Some(column) = self.scale.column(time) {
            self.cells[column] = (symbol, style);
        }
    }

    pub fn fill_blanks(&mut self, period: Period, symbol: char, style: Style) {
        for (column, cell) in self.cells.iter_mut().enumerate() {
            if cell.0 == ' ' && period.contains(self.scale.time(column)) {
                *cell = (symbol, style);
            }
        }
    }

    /// Changes the colour of what has been drawn from a time on.
    pub fn recolour(&mut self, from: Time, style: Style) {
        let first = self.scale.column(from.max(self.scale.period.start));
        for cell in self.cells.iter_mut().skip(first.unwrap_or(usize::MAX)) {
            cell.1 = style;
        }
    }

    /// The row after its labels, with the time cursor where it hides nothing.
    pub fn after(mut self, mut labels: Line<'static>, state: &ViewState) -> Line<'static> {
        if let Some(column) = state
            .shown_cursor()
            .and_then(|time| self.scale.column(time))
            && self.cells[column].0 == ' '
        {
            self.cells[column] = ('┊', theme::DIM);
        }
        labels.push_span(" ".repeat(GAP));
        for run in self.cells.chunk_by(|one, next| one.1 == next.1) {
            let symbols: String = run.iter().map(|(symbol, _)| symbol).collect();
            labels.push_span(Span::styled(symbols, run[0].1));
        }
        labels
    }
}

/// For the bottom border: what the bars of `rows` mean, and then `notes`, as far as they fit.
pub fn legend(
    state: &ViewState,
    scale: Scale,
    rows: &[Vec<Bar>],
    notes: &[&str],
    width: usize,
) -> Line<'static> {
    let drawn = rows.iter().flat_map(|bars| scale.cells(bars)).flatten();
    let keys = chart::legend(drawn, state.has_colour)
        .into_iter()
        .map(|key| {
            vec![
                Span::styled(key.glyph.to_string(), theme::paint(key.tone)),
                Span::styled(format!(" {}", key.words), theme::DIM),
            ]
        });
    let cursor = state
        .shown_cursor()
        .map(|time| format!("┊ {}", state.snapshot().clock(time)));
    let notes = notes.iter().map(|&note| note.to_owned()).chain(cursor);

    let mut room = width + GAP;
    let mut fitting = Vec::new();
    for item in keys.chain(notes.map(|note| vec![Span::styled(note, theme::DIM)])) {
        if let Some(rest) = room.checked_sub(GAP + item.iter().map(Span::width).sum::<usize>()) {
            room = rest;
            fitting.push(item);
        }
    }
    Line::from(fitting.join(&Span::raw(" ".repeat(GAP))))
}
