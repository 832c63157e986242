//! A document as plain text.

use unicode_width::UnicodeWidthStr;

use super::document::{Block, Document, Item, Opening};
use super::text_chart;
use crate::base::text::fit;

/// Sentences wrap here.
const WIDTH: usize = 110;
const CHART_COLUMNS: usize = 50;
const INDENT: &str = "  ";

pub fn lines(document: &Document) -> Vec<String> {
    let mut lines = opening(&document.opening);
    for section in &document.sections {
        lines.push(String::new());
        lines.push(section.heading.clone());
        let body = section.blocks.iter().flat_map(block);
        lines.extend(body.map(|line| format!("{INDENT}{line}")));
    }
    lines
}

fn opening(opening: &Opening) -> Vec<String> {
    let title = [std::slice::from_ref(&opening.source), &opening.facts].concat();
    let mut lines = vec![title.join("  ")];
    lines.extend(hanging("", &opening.headline));
    if let Some(quotation) = &opening.quotation {
        lines.extend(hanging(INDENT, &format!("“{quotation}”")));
    }
    for sentence in opening.points.iter().chain(&opening.asides) {
        lines.extend(hanging("", sentence));
    }
    lines.extend(opening.command.map(|command| format!("{INDENT}{command}")));
    lines
}

fn block(block: &Block) -> Vec<String> {
    match block {
        Block::Sentence(sentence) => hanging("", sentence),
        Block::Line(line) => vec![line.clone()],
        Block::Legend(items) => vec![items.join("  ")],
        Block::List(items) => list(items),
        Block::Table(grid) => grid.lines(),
        Block::Chart(view) => text_chart::lines(view, CHART_COLUMNS),
    }
}

fn list(items: &[Item]) -> Vec<String> {
    let labels = items.iter().map(|item| item.label.text.width());
    let width = labels.max().unwrap_or(0);
    let lines = |item: &Item| hanging(&(fit(&item.label.text, width) + "  "), &item.text);
    items.iter().flat_map(lines).collect()
}

/// Wrapped text after `lead`, with later lines indented as far.
fn hanging(lead: &str, sentence: &str) -> Vec<String> {
    let blank = " ".repeat(lead.width());
    let wrapped = wrap(sentence, WIDTH.saturating_sub(lead.width() + INDENT.len()));
    let leads = [lead].into_iter().chain(std::iter::repeat(blank.as_str()));
    leads
        .zip(wrapped)
        .map(|(lead, line)| format!("{lead}{line}"))
        .collect()
}

/// It breaks at spaces only, so that a path or an address can be copied.
pub fn wrap(sentence: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::wrap(sentence, options)
        .into_iter()
        .map(Into::into)
        .collect()
}
