//! The one scrolling list. It makes only the rows that are visible, which may differ in height.

use std::collections::VecDeque;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::row_key::RowKey;
use super::theme;

/// The selection's marker and a space.
pub const GUTTER: u16 = 2;

/// What a box of this width leaves for its rows.
pub fn row_width(box_width: u16) -> usize {
    usize::from(box_width.saturating_sub(GUTTER + 3))
}

/// A list's selection and scroll position.
#[derive(Clone, Copy, Debug, Default)]
pub struct ListState {
    pub row: usize,
    pub top: usize,
    /// What was selected, even while a filter hides it.
    pub row_key: Option<RowKey>,
    /// How many rows were visible.
    pub page: usize,
}

pub struct ScrollList<'a> {
    pub len: usize,
    pub lines_of: &'a mut dyn FnMut(usize) -> Vec<Line<'static>>,
    /// The style of the selected row, and over how many columns. Nothing if no selection is shown.
    pub highlight: Option<(Style, usize)>,
}

impl ScrollList<'_> {
    /// `area` is inside a box, whose right border gets the scroll bar. Gives each line's area, with its row.
    pub fn draw(
        mut self,
        state: &mut ListState,
        area: Rect,
        buffer: &mut Buffer,
    ) -> Vec<(Rect, usize)> {
        if self.len == 0 || area.width <= GUTTER {
            return Vec::new();
        }
        let height = usize::from(area.height);
        let selected = state.row.min(self.len - 1);
        let (top, page) = self.page(selected, state.top, height);
        state.top = top;
        state.page = page.len();

        let mut drawn = Vec::new();
        let mut line_areas = area.rows();
        for (row, lines) in (top..).zip(&page) {
            for (nth, (line, line_area)) in lines.iter().zip(&mut line_areas).enumerate() {
                buffer.set_line(area.x + GUTTER, line_area.y, line, area.width - GUTTER - 1);
                drawn.push((line_area, row));
                if let Some((style, width)) = self.highlight
                    && row == selected
                    && nth == 0
                {
                    let width = (width as u16 + GUTTER + 1).min(area.width);
                    buffer.set_span(area.x, line_area.y, &Span::styled("▸", theme::BLUE), 1);
                    buffer.set_style(Rect { width, ..line_area }, style);
                }
            }
        }
        if page.len() < self.len && height > 1 {
            let size = (height * page.len() / self.len).max(1);
            let first = (height - size) * top / (self.len - page.len());
            for y in first..first + size {
                buffer[(area.right(), area.y + y as u16)].set_symbol("┃");
            }
        }
        drawn
    }

    /// The first visible row, and the lines of each. The page grows from the selection: up to the old top, then down,
    /// then up again.
    fn page(
        &mut self,
        selected: usize,
        old_top: usize,
        height: usize,
    ) -> (usize, VecDeque<Vec<Line<'static>>>) {
        let mut top = selected;
        let mut page = VecDeque::from([(self.lines_of)(selected)]);
        let mut used = page[0].len();
        for limit in [old_top, 0] {
            while top > limit && used < height {
                let above = (self.lines_of)(top - 1);
                if used + above.len() > height {
                    break;
                }
                used += above.len();
                page.push_front(above);
                top -= 1;
            }
            while top + page.len() < self.len && used < height {
                let below = (self.lines_of)(top + page.len());
                used += below.len();
                page.push_back(below);
            }
        }
        (top, page)
    }
}
