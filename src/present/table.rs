//! A table: its columns, and how each makes its cell from a row. The screen asks only for the rows that it shows, and
//! a report collects the rows that it prints into a [`Grid`].

use unicode_width::UnicodeWidthStr;

use super::cell::Cell;
use super::quotation::shorten;
use crate::base::text::ellipsize;

/// Between two columns.
pub const GAP: usize = 2;
/// A report has the columns that a screen of this width has.
const REPORT_WIDTH: usize = 100;
/// A report cuts a name at this width.
pub const NAME_WIDTH: usize = 48;
/// A report shortens a message to this width.
const MESSAGE_WIDTH: usize = 76;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Content {
    Name,
    /// It is aligned to the right.
    Number,
    /// The input's words, whose cause must survive a cut.
    Message,
    /// Our own words or marks, which a report never cuts.
    Prose,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub title: String,
    pub content: Content,
    /// The least that it takes on the screen.
    width: usize,
    /// Its share of the screen's spare room.
    grow: usize,
    /// It shows only in a table that is at least this wide.
    from: usize,
    is_screen_only: bool,
}

impl Column {
    pub fn name(title: &str, width: usize) -> Self {
        Self::new(title, Content::Name, width)
    }

    pub fn number(title: &str, width: usize) -> Self {
        Self::new(title, Content::Number, width)
    }

    pub fn message(title: &str, width: usize) -> Self {
        Self::new(title, Content::Message, width)
    }

    pub fn prose(title: &str, width: usize) -> Self {
        Self::new(title, Content::Prose, width)
    }

    fn new(title: &str, content: Content, width: usize) -> Self {
        Self {
            title: title.to_owned(),
            content,
            width,
            grow: 0,
            from: 0,
            is_screen_only: false,
        }
    }

    pub fn grow(self, grow: usize) -> Self {
        Self { grow, ..self }
    }

    pub fn from(self, from: usize) -> Self {
        Self { from, ..self }
    }

    pub fn screen_only(self) -> Self {
        Self {
            is_screen_only: true,
            ..self
        }
    }
}

type MakeCell<'a, Row> = Box<dyn Fn(&Row) -> Cell + 'a>;

pub struct Table<'a, Row> {
    columns: Vec<(Column, MakeCell<'a, Row>)>,
}

impl<Row> Default for Table<'_, Row> {
    fn default() -> Self {
        Self {
            columns: Vec::new(),
        }
    }
}

impl<'a, Row> Table<'a, Row> {
    pub fn with<C: Into<Cell>>(mut self, column: Column, cell: impl Fn(&Row) -> C + 'a) -> Self {
        self.columns
            .push((column, Box::new(move |row| cell(row).into())));
        self
    }

    /// The columns that a screen of this width shows, each with the width that it gets.
    pub fn layout(&self, width: usize) -> Vec<(&Column, usize)> {
        let shown = || self.shown(width).map(|(column, _)| column);
        let used: usize = shown().map(|column| column.width + GAP).sum();
        let mut spare = (width + GAP).saturating_sub(used);
        let mut shares: usize = shown().map(|column| column.grow).sum();
        let mut layout = Vec::new();
        for column in shown() {
            let extra = (spare * column.grow).checked_div(shares).unwrap_or(0);
            spare -= extra;
            shares -= column.grow;
            layout.push((column, column.width + extra));
        }
        layout
    }

    /// One cell for each column of the [`Table::layout`].
    pub fn cells(&self, row: &Row, width: usize) -> Vec<Cell> {
        self.shown(width).map(|(_, cell)| cell(row)).collect()
    }

    /// A column in which every cell is empty is left out.
    pub fn grid(&self, rows: impl IntoIterator<Item = Row>) -> Grid {
        let rows: Vec<Row> = rows.into_iter().collect();
        let mut grid = Grid {
            columns: Vec::new(),
            rows: vec![Vec::new(); rows.len()],
        };
        for (column, make_cell) in self.shown(REPORT_WIDTH) {
            let cells: Vec<Cell> = rows.iter().map(make_cell).collect();
            if column.is_screen_only || cells.iter().all(|cell| cell.text.is_empty()) {
                continue;
            }
            grid.columns.push(column.clone());
            for (row, cell) in grid.rows.iter_mut().zip(cells) {
                row.push(match column.content {
                    Content::Name => cell.tone.cell(ellipsize(&cell.text, NAME_WIDTH)),
                    Content::Message => cell.tone.cell(shorten(&cell.text, MESSAGE_WIDTH)),
                    Content::Number | Content::Prose => cell,
                });
            }
        }
        grid
    }

    fn shown(&self, width: usize) -> impl Iterator<Item = &(Column, MakeCell<'a, Row>)> {
        self.columns
            .iter()
            .filter(move |(column, _)| column.from <= width)
    }
}

/// Some rows of a table, with all their cells.
#[derive(Clone, Debug, Default)]
pub struct Grid {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

impl Grid {
    /// For a font of fixed width. The first line has the titles, unless no column has one.
    pub fn lines(&self) -> Vec<String> {
        let titles: Vec<Cell> = self
            .columns
            .iter()
            .map(|column| column.title.as_str().into())
            .collect();
        let has_titles = titles.iter().any(|title| !title.text.is_empty());
        let rows = || has_titles.then_some(&titles).into_iter().chain(&self.rows);
        let widths: Vec<usize> = (0..self.columns.len())
            .map(|index| rows().map(|row| row[index].text.width()).max().unwrap_or(0))
            .collect();
        let line = |row: &Vec<Cell>| {
            let cells = row.iter().zip(&self.columns).zip(&widths);
            let cells: Vec<String> = cells
                .map(|((cell, column), width)| column.fit(&cell.text, *width))
                .collect();
            cells.join(&" ".repeat(GAP)).trim_end().to_owned()
        };
        rows().map(line).collect()
    }
}

impl Column {
    /// Cuts or pads a cell's text to exactly `width`.
    pub fn fit(&self, text: &str, width: usize) -> String {
        let text = ellipsize(text, width);
        let padding = " ".repeat(width.saturating_sub(text.width()));
        if self.content == Content::Number {
            format!("{padding}{text}")
        } else {
            format!("{text}{padding}")
        }
    }
}

/// A bar for `share` of `width` columns, to an eighth of a column and never empty.
pub fn gauge(share: f64, width: usize) -> String {
    let eighths = ((share.clamp(0.0, 1.0) * (width * 8) as f64).round() as usize).max(1);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table() -> Table<'static, (&'static str, u32)> {
        Table::<(&str, u32)>::default()
            .with(Column::name("name", 4).grow(1), |row| row.0)
            .with(Column::name("note", 4).from(30), |_| "")
            .with(Column::number("n", 3), |row| row.1.to_string())
    }

    #[test]
    fn spare_room_goes_to_the_columns_that_grow_and_a_narrow_screen_drops_some() {
        let widths = |width| {
            table()
                .layout(width)
                .iter()
                .map(|column| column.1)
                .collect::<Vec<_>>()
        };
        assert_eq!(widths(20), [15, 3]);
        assert_eq!(widths(30), [19, 4, 3]);
    }

    #[test]
    fn a_grid_aligns_numbers_and_leaves_out_an_empty_column() {
        assert_eq!(
            table().grid([("kiln-api", 7), ("db", 120)]).lines(),
            ["name        n", "kiln-api    7", "db        120"]
        );
    }
}
