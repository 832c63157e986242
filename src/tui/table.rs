//! Lays a table's rows out on the screen.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::theme;
use crate::present::table::{GAP, Table};
use crate::present::{Cell, Tone};

pub fn header<Row>(table: &Table<Row>, width: usize) -> Line<'static> {
    let titles = table
        .layout(width)
        .into_iter()
        .map(|(column, _)| Tone::Faint.cell(&column.title));
    line(table, titles.collect(), width)
}

pub fn row<Row>(table: &Table<Row>, row: &Row, width: usize) -> Line<'static> {
    line(table, table.cells(row, width), width)
}

fn line<Row>(table: &Table<Row>, cells: Vec<Cell>, width: usize) -> Line<'static> {
    let spans = cells
        .into_iter()
        .zip(table.layout(width))
        .flat_map(|(cell, (column, width))| {
            let fitted = Span::styled(column.fit(&cell.text, width), theme::tone(cell.tone));
            [Span::raw(" ".repeat(GAP)), fitted]
        });
    spans.skip(1).collect()
}

/// Draws `right` against the right edge, and gives the columns that are left of it.
pub fn right_aligned(right: &Line, area: Rect, buffer: &mut Buffer) -> usize {
    let width = (right.width() as u16).min(area.width);
    right.render(
        Rect {
            x: area.right() - width,
            width,
            ..area
        },
        buffer,
    );
    usize::from(area.width - width).saturating_sub(2)
}
