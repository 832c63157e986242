//! The lines of a detail, and how they are built up.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::row_key::RowKey;
use super::theme;
use crate::analysis::install::Evidence;
use crate::base::text;

/// No list within a detail is longer than this.
pub const ITEMS: usize = 200;
#[derive(Clone, Default)]
pub struct Detail {
    pub title: String,
    pub lines: Vec<DetailLine>,
    pub width: usize,
}

#[derive(Clone)]
pub struct DetailLine {
    pub text: Line<'static>,
    pub row_key: Option<RowKey>,
    /// What `Enter` opens, if that is not the row's record.
    pub evidence: Option<Evidence>,
}

impl Detail {
    pub fn new(title: String, width: usize) -> Self {
        Self {
            title,
            lines: Vec::new(),
            width,
        }
    }

    pub fn line(&mut self, line: Line<'static>, row_key: Option<RowKey>) {
        self.lines.push(DetailLine {
            text: line,
            row_key,
            evidence: None,
        });
    }

    /// Makes the lines that `write` adds lead to `evidence`.
    pub fn leading_to(&mut self, evidence: Option<&Evidence>, write: impl FnOnce(&mut Self)) {
        let first = self.lines.len();
        write(self);
        for line in &mut self.lines[first..] {
            line.evidence = evidence.cloned();
        }
    }

    /// Wrapped text after `lead`, with later lines indented as far.
    pub fn hang(
        &mut self,
        lead: Vec<Span<'static>>,
        words: &str,
        style: Style,
        row_key: Option<RowKey>,
    ) {
        let indent: usize = lead.iter().map(|span| span.content.width()).sum();
        let leads = [lead]
            .into_iter()
            .chain(std::iter::repeat(vec![Span::raw(" ".repeat(indent))]));
        let room = self.width.saturating_sub(indent).max(10);
        for (mut spans, line) in leads.zip(words.lines().flat_map(|line| text::wrap(line, room))) {
            spans.push(Span::styled(line.into_owned(), style));
            self.line(Line::from(spans), row_key);
        }
    }

    pub fn sentence(&mut self, words: &str, style: Style) {
        self.hang(Vec::new(), words, style, None);
    }

    pub fn field(&mut self, name: &str, value: &str) {
        self.hang(
            vec![Span::styled(format!("{name:<11} "), theme::DIM)],
            value,
            theme::PLAIN,
            None,
        );
    }

    pub fn more(&mut self, total: usize) {
        if total > ITEMS {
            self.sentence(
                &format!("… and {} more", text::number(total - ITEMS)),
                theme::DIM,
            );
        }
    }
}
