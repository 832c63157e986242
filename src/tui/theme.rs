//! Styles. The colours are mid-tones that read on light and dark backgrounds, and a sign or word always goes with them.

use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;
use ratatui::widgets::{Block, BorderType, Padding};

use crate::formats::apiserver::{Cause, Level, Work};
use crate::present::tables::server::cause_tone;
use crate::present::{Cell, Tone};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
pub const DIM: Style = Style::new().add_modifier(Modifier::DIM);
pub const SELECTED: Style = Style::new()
    .fg(Color::Indexed(32))
    .add_modifier(Modifier::REVERSED.union(Modifier::BOLD))
    .remove_modifier(Modifier::DIM);
pub const MATCH: Style = ORANGE.add_modifier(Modifier::REVERSED);
pub const SUPPOSED: Style = PURPLE.add_modifier(Modifier::REVERSED.union(Modifier::BOLD));
pub const ACCENT: Style = BLUE.add_modifier(Modifier::BOLD);

pub const BLUE: Style = Style::new().fg(Color::Indexed(32));
pub const GREY: Style = Style::new().fg(Color::Indexed(102));
pub const TEAL: Style = Style::new().fg(Color::Indexed(30));
pub const GREEN: Style = Style::new().fg(Color::Indexed(35));
pub const ORANGE: Style = Style::new().fg(Color::Indexed(172));
pub const PURPLE: Style = Style::new().fg(Color::Indexed(134));
pub const RED: Style = Style::new()
    .fg(Color::Indexed(197))
    .add_modifier(Modifier::BOLD);

pub fn span(cell: impl Into<Cell>) -> Span<'static> {
    let cell = cell.into();
    Span::styled(cell.text, tone(cell.tone))
}

pub fn tone(tone: Tone) -> Style {
    match tone {
        Tone::Plain => PLAIN,
        Tone::Strong => BOLD,
        Tone::Faint => DIM,
        Tone::Grey => GREY,
        Tone::Blue => BLUE,
        Tone::Teal => TEAL,
        Tone::Purple => PURPLE,
        Tone::Green => GREEN,
        Tone::Orange => ORANGE,
        Tone::Red => RED,
    }
}

/// A bar can be brighter than words, which must read on white.
pub fn paint(bar: Tone) -> Style {
    match bar {
        Tone::Teal => Style::new().fg(Color::Indexed(37)),
        other => tone(other),
    }
}

pub fn level(level: Level) -> Span<'static> {
    match level {
        Level::Info => Span::styled("I", DIM),
        Level::Warning => Span::styled("W", ORANGE.patch(BOLD)),
        Level::Error => Span::styled("E", RED),
        Level::Fatal => Span::styled("F", RED.add_modifier(Modifier::REVERSED)),
    }
}

pub fn cause(cause: Cause) -> Style {
    tone(cause_tone(cause))
}

pub fn work(work: Option<Work>) -> Style {
    match work {
        Some(Work::Etcd | Work::Storage) => cause(Cause::Etcd),
        Some(Work::Webhook) => cause(Cause::Webhook),
        Some(Work::Queue | Work::Auth | Work::Other) => cause(Cause::Other),
        None => BLUE,
    }
}

pub fn border(style: Style) -> Block<'static> {
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(style)
}

pub fn boxed() -> Block<'static> {
    border(DIM).padding(Padding::horizontal(1))
}

/// A key and what it does, for a footer.
pub fn hint(key: &str, words: &str) -> [Span<'static>; 2] {
    [
        Span::styled(format!("  {key}"), ACCENT),
        Span::styled(format!(" {words}"), DIM),
    ]
}
