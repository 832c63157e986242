//! The help, the list of inputs and an excerpt, which cover the panes until a key closes them.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::Modifier;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};
use strum::VariantArray;
use unicode_width::UnicodeWidthStr;

use super::keys::{Action, SECTIONS};
use super::theme;
use super::view_state::ViewState;
use crate::analysis::install::WaitCause;
use crate::base::text;
use crate::present::chart::Shade;
use crate::present::excerpt::Excerpt;
use crate::present::{sources, waits};

const KEY_WIDTH: usize = 17;
const COLUMN_WIDTH: usize = 56;
/// What the bottom border keeps for the keys.
const HINT_WIDTH: usize = 26;
const FILTER_HELP: [(&str, &str); 6] = [
    ("a b", "both must hold"),
    ("-a   a,b", "not a; a or b"),
    ("field:va*ue", "ns resource client verb cause level"),
    ("", "component workload webhook source"),
    ("since:01:36", "from a time on; until: likewise"),
    ("dur>1s \"a b\" /re/", "a duration, a phrase, a regex"),
];

enum Page {
    Help,
    Inputs,
    Excerpt(Box<Excerpt>),
}

pub struct Overlay {
    page: Page,
    scroll: usize,
}

impl Overlay {
    pub fn help() -> Self {
        Self {
            page: Page::Help,
            scroll: 0,
        }
    }

    pub fn inputs() -> Self {
        Self {
            page: Page::Inputs,
            scroll: 0,
        }
    }

    pub fn excerpt(excerpt: Excerpt) -> Self {
        Self {
            scroll: excerpt.first,
            page: Page::Excerpt(Box::new(excerpt)),
        }
    }

    /// Movement scrolls it, and anything else closes it.
    pub fn after(self, action: Option<Action>) -> Option<Self> {
        let lines = match action? {
            Action::Step(direction) => direction.sign(),
            Action::HalfPage(direction) | Action::Page(direction) => direction.sign() * 15,
            Action::Edge(direction) => direction.sign() * isize::MAX,
            _ => return None,
        };
        Some(Self {
            scroll: self.scroll.saturating_add_signed(lines),
            ..self
        })
    }

    pub fn draw(&mut self, state: &ViewState, screen: Rect, buffer: &mut Buffer) {
        let room = usize::from(screen.width).saturating_sub(6);
        let (title, lines) = match &self.page {
            Page::Help => (" Keys ".to_owned(), help(state, room)),
            Page::Inputs => (" Inputs ".to_owned(), inputs(state, room)),
            Page::Excerpt(excerpt) => (
                format!(" {} ", text::ellipsize(&excerpt.title, room)),
                excerpt_lines(excerpt, room),
            ),
        };
        let source = match &self.page {
            Page::Excerpt(excerpt) => format!(
                " {} ",
                text::end_of(&excerpt.source, room.saturating_sub(HINT_WIDTH))
            ),
            Page::Help | Page::Inputs => String::new(),
        };
        let widths = lines
            .iter()
            .map(Line::width)
            .chain([title.width(), source.width() + HINT_WIDTH]);
        let width = widths.max().unwrap_or(0).max(30) as u16 + 4;
        let area = screen.centered(
            Constraint::Length(width),
            Constraint::Length(lines.len().min(1000) as u16 + 2),
        );
        let inner = area.inner(Margin::new(2, 1));
        let hidden = lines.len().saturating_sub(inner.height.into());
        self.scroll = self.scroll.min(hidden);
        let hint = if hidden > 0 {
            " j/k scroll · Esc closes "
        } else {
            " Esc closes "
        };
        for cell in &mut buffer.content {
            cell.modifier = Modifier::DIM;
        }
        Clear.render(area, buffer);
        let block = theme::border(theme::BLUE);
        block
            .title(Span::styled(title, theme::ACCENT))
            .title_bottom(Span::styled(source, theme::TEAL))
            .title_bottom(Line::from(hint).right_aligned())
            .render(area, buffer);
        lines
            .iter()
            .skip(self.scroll)
            .zip(inner.rows())
            .for_each(|(line, row)| line.render(row, buffer));
    }
}

/// In two columns if they fit.
fn help(state: &ViewState, room: usize) -> Vec<Line<'static>> {
    let entry = |keys: &str, help: &str| {
        let keys = format!("{keys:<KEY_WIDTH$} ");
        let help = text::fit(help, COLUMN_WIDTH.saturating_sub(keys.chars().count()));
        Line::from(vec![Span::styled(keys, theme::BLUE), Span::raw(help)])
    };
    let section = |title: &str, entries: Vec<Line<'static>>| {
        [
            vec![Line::styled(text::fit(title, COLUMN_WIDTH), theme::BOLD)],
            entries,
            vec![entry("", "")],
        ]
        .concat()
    };
    let mut sections: Vec<_> = SECTIONS
        .iter()
        .map(|(title, bindings)| {
            section(
                title,
                bindings
                    .iter()
                    .filter(|binding| binding.keys[0].1.has_use(state))
                    .map(|binding| entry(&binding.label(), binding.help))
                    .collect(),
            )
        })
        .collect();
    if !state.snapshot().install.path.is_empty() {
        let shades = Shade::VARIANTS.iter().map(|shade| {
            let name = format!("{} {}", shade.glyph(state.has_colour), <&str>::from(shade));
            let mut line = entry(&name, shade.meaning());
            line.spans[0].style = theme::tone(shade.tone());
            line
        });
        sections.push(section(
            "Bars",
            shades
                .chain([entry("─ a thin line", "the run did not wait for it")])
                .collect(),
        ));
        let causes = WaitCause::VARIANTS
            .iter()
            .map(|&cause| entry(cause.into_str(), waits::meaning(cause)));
        sections.push(section("Causes: it waited…", causes.collect()));
    }
    sections.insert(
        2,
        section(
            "Filter terms",
            FILTER_HELP
                .iter()
                .map(|(term, help)| entry(term, help))
                .collect(),
        ),
    );
    // A section with no key has only its title and its blank line.
    sections.retain(|section| section.len() > 2);
    if room < 2 * COLUMN_WIDTH + 1 {
        return sections.concat();
    }
    let halves = |split: usize| (sections[..split].concat(), sections[split..].concat());
    let (left, right) = (1..sections.len())
        .map(halves)
        .min_by_key(|(left, right)| left.len().max(right.len()))
        .unwrap_or_default();
    let joined = |row: usize| {
        let cell =
            |column: &[Line<'static>]| column.get(row).cloned().unwrap_or_else(|| entry("", ""));
        let spans = |line: Line<'static>| {
            line.spans
                .into_iter()
                .map(move |span| span.patch_style(line.style))
        };
        spans(cell(&left))
            .chain([Span::raw(" ")])
            .chain(spans(cell(&right)))
            .collect()
    };
    (0..left.len().max(right.len()).saturating_sub(1))
        .map(joined)
        .collect()
}

/// A line that is too long goes on below, indented further.
fn excerpt_lines(excerpt: &Excerpt, room: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for line in &excerpt.lines {
        let whole = &line.text;
        let words = whole.trim_start();
        let indent = (whole.len() - words.len()).min(room / 2);
        let parts = text::wrap(words, room.saturating_sub(indent + 2));
        for (nth, part) in parts.iter().enumerate() {
            let margin = " ".repeat(if nth == 0 { indent } else { indent + 2 });
            lines.push(Line::styled(margin + part, theme::tone(line.tone)));
        }
    }
    lines
}

fn inputs(state: &ViewState, room: usize) -> Vec<Line<'static>> {
    let snapshot = state.snapshot();
    let sentences = if snapshot.is_empty() {
        vec!["Nothing has been read yet.".to_owned()]
    } else {
        sources::sentences(snapshot, 200)
    };
    let sentences = sentences.into_iter().chain(sources::damage(snapshot));
    sentences
        .flat_map(|sentence| {
            text::wrap(&sentence, room)
                .into_iter()
                .map(|line| Line::raw(line.into_owned()))
                .collect::<Vec<_>>()
        })
        .collect()
}
