//! One frame of the screen of many runs.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};
use unicode_width::UnicodeWidthStr;

use super::grid::Grid;
use super::screen::{Screen, Tab};
use super::{chart, detail};
use crate::base::text::{ellipsize, end_of, number};
use crate::present::runs as words;
use crate::present::table::Table;
use crate::present::tables::runs as tables;
use crate::tui::scroll::{GUTTER, ScrollList, row_width};
use crate::tui::table;
use crate::tui::theme::{self, boxed};

/// From this height on, the summary and the detail get more lines.
const TALL: u16 = 32;

/// For words in a border, whose colour they would otherwise take.
const CAPTION: Style = theme::DIM.fg(Color::Reset);

const HELP: [(&str, &str); 9] = [
    ("j k", "down, up; f b g G move as in less"),
    ("h l", "among runs, the phase; among phases, the run"),
    ("n N", "next, previous outlier or stuck phase"),
    ("Enter", "open the run; q there comes back"),
    ("s", "phases in the install's order, or notable first"),
    ("Tab 1-7", "another list"),
    ("Esc", "back to the runs"),
    ("?", "this help"),
    ("q", "quit"),
];

impl Screen {
    /// Takes `self` mutably to note how far it has scrolled.
    pub fn draw(&mut self, frame: &mut Frame) {
        let area = frame.area();
        let is_tall = area.height >= TALL;
        let summary = self.summary(
            usize::from(area.width).saturating_sub(2),
            if is_tall { 5 } else { 4 },
        );
        let detail_height = match area.height {
            TALL.. => 10,
            20.. => 6,
            _ => 0,
        };
        let heights = [
            Length(1),
            Length(summary.len() as u16),
            Fill(1),
            Length(detail_height),
            Length(1),
        ];
        let [header, summary_area, list, detail_area, footer] =
            Layout::vertical(heights).areas(area);
        let indent = Margin::new(1, 0);

        frame.render_widget(self.header(header.width), header.inner(indent));
        frame.render_widget(Paragraph::new(summary), summary_area.inner(indent));
        self.draw_list(frame, list);
        detail::draw(self, frame, detail_area);
        frame.render_widget(self.footer(footer.width), footer.inner(indent));
        if self.shows_help {
            draw_help(frame);
        }
    }

    fn header(&self, width: u16) -> Line<'_> {
        let span = words::span(&self.history);
        let room = usize::from(width).saturating_sub(span.width() + 18);
        Line::from(vec![
            Span::styled("bringup runs  ", theme::ACCENT),
            Span::styled(end_of(&self.title, room), theme::BOLD),
            Span::raw(format!("  {span}")),
        ])
    }

    fn summary(&self, width: usize, height: usize) -> Vec<Line<'static>> {
        let headline = Line::styled(
            ellipsize(&words::headline(&self.history), width).into_owned(),
            theme::BOLD,
        );
        let points = self.points.iter().map(|point| {
            Line::from(vec![
                Span::styled("• ", theme::DIM),
                Span::raw(ellipsize(point, width.saturating_sub(2)).into_owned()),
            ])
        });
        [headline].into_iter().chain(points).take(height).collect()
    }

    fn draw_list(&mut self, frame: &mut Frame, area: Rect) {
        let mut block = theme::border(theme::BLUE);
        for (place, tab) in self.tabs().into_iter().enumerate() {
            let style = if tab == self.tab {
                theme::ACCENT
            } else {
                CAPTION
            };
            block = block.title(Span::styled(
                format!(" {} {} ", place + 1, tab_title(tab)),
                style,
            ));
        }
        let width = row_width(area.width);
        let grid = Grid::new(self, width);
        let caption = match self.tab {
            Tab::Runs => grid.caption(self),
            Tab::Phases => self.order_words().to_owned(),
            Tab::Waits => "recurring on the critical path, faults first".to_owned(),
            Tab::Findings => "worst first".to_owned(),
            Tab::Advice => "what would gain in most runs".to_owned(),
            Tab::Steps => "those of the installer that stand out".to_owned(),
            Tab::Unread => "each input, and why it was not read".to_owned(),
        };
        if !caption.is_empty() {
            block = block.title_bottom(Line::styled(format!(" {caption} "), CAPTION));
        }
        let position = format!(
            " {}/{} ",
            number(self.selected(self.tab) + 1),
            number(self.rows(self.tab))
        );
        block = block.title_bottom(Line::styled(position, CAPTION).right_aligned());
        let inner = block.inner(area);
        frame.render_widget(block, area);

        let (header, row) = self.content(&grid, width);
        let [header_area, rows_area] =
            Layout::vertical([Length(header.len() as u16), Fill(1)]).areas(inner);
        let [_, header_area] = Layout::horizontal([Length(GUTTER), Fill(1)]).areas(header_area);
        frame.render_widget(Paragraph::new(header), header_area);
        let list = ScrollList {
            len: self.rows(self.tab),
            lines_of: &mut |index| vec![row(index)],
            highlight: Some((
                theme::SELECTED,
                if self.tab == Tab::Runs {
                    grid.highlight()
                } else {
                    width
                },
            )),
        };
        let mut state = self.lists[self.tab as usize];
        list.draw(&mut state, rows_area, frame.buffer_mut());
        drop(row);
        self.lists[self.tab as usize] = state;
        self.rows_area = rows_area;
    }

    /// The lines above the shown list, and what makes each of its rows.
    fn content<'a>(&'a self, grid: &'a Grid, width: usize) -> (Vec<Line<'static>>, MakeRow<'a>) {
        let history = &self.history;
        let runs = chart::window(history.runs.len(), self.selected(Tab::Runs), width / 4);
        match self.tab {
            Tab::Runs => (
                grid.header(self),
                Box::new(move |index| grid.row(self, index)),
            ),
            Tab::Phases => tabulate(tables::phases(history, runs), width, |place| {
                self.series_at(place)
            }),
            Tab::Steps => tabulate(tables::steps(history, runs), width, |place| {
                self.step_at(place)
            }),
            Tab::Advice => tabulate(tables::advice(history), width, |index| {
                &history.advice[index]
            }),
            Tab::Waits => tabulate(tables::waits(history), width, |index| &history.waits[index]),
            Tab::Findings => tabulate(tables::findings(history), width, |index| {
                &history.findings[index]
            }),
            Tab::Unread => (
                Vec::new(),
                Box::new(move |index| {
                    Line::raw(ellipsize(&history.unread[index].error, width).into_owned())
                }),
            ),
        }
    }

    pub(super) fn order_words(&self) -> &'static str {
        if self.is_in_install_order {
            "in the install's order"
        } else {
            "notable phases first"
        }
    }

    fn footer(&self, width: u16) -> Line<'_> {
        if let Some(message) = &self.message {
            return Line::styled(message, theme::ORANGE);
        }
        let open = self.run_to_open().map(|run| {
            (
                "Enter",
                format!("open {}", end_of(&self.history.runs[run].name, 16)),
            )
        });
        let of_tab: &[(&str, &str)] = match self.tab {
            Tab::Runs => &[
                ("h/l", "phase"),
                ("n/N", "outlier"),
                ("s", "order"),
                ("Tab", "list"),
            ],
            Tab::Phases => &[
                ("h/l", "run"),
                ("n/N", "outlier"),
                ("s", "order"),
                ("Tab", "list"),
            ],
            _ => &[("Tab", "list")],
        };
        let fitting = of_tab.iter().take(if width < 90 { 2 } else { usize::MAX });
        let others = fitting
            .chain(&[("?", "help"), ("q", "quit")])
            .map(|&(key, word)| (key, word.to_owned()));
        let hint = |(key, word): (&str, String)| theme::hint(key, &word);
        open.into_iter()
            .chain(others)
            .flat_map(hint)
            .collect::<Line>()
            .right_aligned()
    }
}

fn tab_title(tab: Tab) -> &'static str {
    match tab {
        Tab::Runs => "Runs",
        Tab::Phases => "Phases",
        Tab::Waits => "Waits",
        Tab::Findings => "Findings",
        Tab::Advice => "Advice",
        Tab::Steps => "Steps",
        Tab::Unread => "Not read",
    }
}

fn draw_help(frame: &mut Frame) {
    let lines = HELP.map(|(keys, help)| {
        Line::from(vec![
            Span::styled(format!("{keys:<9}"), theme::ACCENT),
            Span::raw(help),
        ])
    });
    let width = lines.iter().map(Line::width).max().unwrap_or(0) as u16;
    let area = frame
        .area()
        .centered(Length(width + 4), Length(HELP.len() as u16 + 2));
    let block = boxed()
        .border_style(theme::BLUE)
        .title(Span::styled(" Keys ", theme::ACCENT));
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(lines.to_vec()).block(block), area);
}

type MakeRow<'a> = Box<dyn Fn(usize) -> Line<'static> + 'a>;

fn tabulate<'a, Row: 'a>(
    columns: Table<'a, Row>,
    width: usize,
    row_at: impl Fn(usize) -> Row + 'a,
) -> (Vec<Line<'static>>, MakeRow<'a>) {
    let header = vec![table::header(&columns, width)];
    (
        header,
        Box::new(move |index| table::row(&columns, &row_at(index), width)),
    )
}
