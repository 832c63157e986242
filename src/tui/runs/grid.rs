//! Runs against phases. The run and its total stay in place, and the phases scroll sideways.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::screen::{Screen, Tab};
use crate::base::text::{ellipsize, end_of, fit};
use crate::present::runs as words;
use crate::present::table::GAP;
use crate::tui::theme;

const NAME_WIDTH: usize = 22;
const TITLE_WIDTH: usize = 12;
const STARTED_WIDTH: usize = "03-14 02:00".len();
/// A narrower grid has no room for when each run started.
const STARTED_FROM: usize = 90;

struct Column {
    /// Among the screen's series.
    place: usize,
    width: usize,
}

pub struct Grid {
    name_width: usize,
    started_width: usize,
    columns: Vec<Column>,
}

impl Grid {
    /// It scrolls the screen's columns, so that the selected one is among those that fit.
    pub fn new(screen: &mut Screen, width: usize) -> Self {
        let names = screen.history.runs.iter().map(|run| run.name.width());
        let name_width = names.max().unwrap_or(0).clamp("median".len(), NAME_WIDTH);
        let started_width = if width >= STARTED_FROM {
            GAP + STARTED_WIDTH
        } else {
            0
        };
        let columns = fitting_columns(screen, width.saturating_sub(2 + name_width + started_width));
        Self {
            name_width,
            started_width,
            columns,
        }
    }

    /// The part of a selected row that is lit: its sign and its name.
    pub fn highlight(&self) -> usize {
        2 + self.name_width
    }

    pub fn header(&self, screen: &Screen) -> Vec<Line<'static>> {
        let mut titles = self.lead(Span::raw(" "), Span::styled("run", theme::DIM), "started");
        let mut medians = self.lead(Span::raw(" "), Span::styled("median", theme::DIM), "");
        for column in &self.columns {
            let series = screen.series_at(column.place);
            let is_selected = column.place == screen.selected(Tab::Phases);
            titles.extend(column.cell(
                &series.name,
                if is_selected {
                    theme::ACCENT
                } else {
                    theme::DIM
                },
            ));
            medians.extend(column.cell(&words::median(series), theme::DIM));
        }
        vec![titles, medians]
    }

    pub fn row(&self, screen: &Screen, index: usize) -> Line<'static> {
        let run = &screen.history.runs[index];
        let name = Span::raw(end_of(&run.name, self.name_width));
        let mut line = self.lead(theme::span(words::sign(run)), name, &words::started(run));
        for column in &self.columns {
            let series = screen.series_at(column.place);
            let (text, mut style) = match &series.cells[index] {
                Some(cell) => (words::cell(series, cell), theme::tone(words::tone(cell))),
                None => ("·".to_owned(), theme::DIM),
            };
            if index == screen.selected(Tab::Runs) && column.place == screen.selected(Tab::Phases) {
                style = theme::SELECTED;
            }
            line.extend(column.cell(&text, style));
        }
        line
    }

    /// Says which phases are shown, and what their marks mean.
    pub fn caption(&self, screen: &Screen) -> String {
        let phases = screen.history.phases.len();
        let mut parts = Vec::new();
        match self.columns.as_slice() {
            [_, first, .., last] if self.columns.len() <= phases => {
                parts.push(format!(
                    "{}-{} of {phases}, {}",
                    first.place,
                    last.place,
                    screen.order_words()
                ));
            }
            _ if phases > 1 => parts.push(screen.order_words().to_owned()),
            _ => {}
        }
        parts.extend(words::legend(
            self.columns
                .iter()
                .map(|column| screen.series_at(column.place)),
        ));
        parts.join("  ")
    }

    fn lead(&self, sign: Span<'static>, mut name: Span<'static>, started: &str) -> Line<'static> {
        name.content = format!(" {}", fit(&name.content, self.name_width)).into();
        let started = fit(&format!("  {started}"), self.started_width);
        Line::from(vec![sign, name, Span::styled(started, theme::DIM)])
    }
}

impl Column {
    fn new(screen: &Screen, place: usize) -> Self {
        let series = screen.series_at(place);
        let cells = series
            .present()
            .map(|(_, cell)| words::cell(series, cell).width());
        let widths = cells.chain([
            series.name.width().min(TITLE_WIDTH),
            words::median(series).width(),
        ]);
        Self {
            place,
            width: widths.max().unwrap_or(0),
        }
    }

    fn cell(&self, text: &str, style: Style) -> [Span<'static>; 2] {
        let text = ellipsize(text, self.width);
        let padding = " ".repeat(self.width.saturating_sub(text.width()));
        [
            Span::raw(" ".repeat(GAP)),
            Span::styled(padding + &text, style),
        ]
    }
}

/// The total, and as many phases as fit, scrolled so that the selected one is among them.
fn fitting_columns(screen: &mut Screen, width: usize) -> Vec<Column> {
    let selected = screen.selected(Tab::Phases).max(1);
    // No more than this many columns fit, however narrow they are.
    let earliest = selected.saturating_sub(width / GAP).max(1);
    screen.first_column = screen.first_column.clamp(earliest, selected);
    loop {
        let lists = [0]
            .into_iter()
            .chain(screen.first_column..screen.rows(Tab::Phases));
        let mut used = 0;
        let fitting = lists
            .map(|place| Column::new(screen, place))
            .take_while(|column| {
                used += GAP + column.width;
                used <= width
            });
        let columns: Vec<Column> = fitting.collect();
        if screen.first_column == selected || columns.iter().any(|column| column.place == selected)
        {
            return columns;
        }
        screen.first_column += 1;
    }
}
