//! Makes log text safe to show, and fits words to a width.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Compiles a pattern that is written in this crate.
pub(crate) fn literal_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("patterns in the source are valid")
}

/// Removes whole terminal escape sequences.
pub fn strip_escapes(bytes: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        literal_regex(r"(?-u)\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_^][^\x07\x1b\n]*(\x07|\x1b\\)|\([A-Z0-9])?")
    });
    if memchr::memchr(0x1b, bytes).is_none() { Cow::Borrowed(bytes) } else { ESCAPE.replace_all(bytes, b"") }
}

/// The one gate between log bytes and any output: keeps line feeds, and nothing else that a terminal would obey.
pub fn clean(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for c in String::from_utf8_lossy(&strip_escapes(bytes)).chars() {
        match c {
            '\n' => text.push(c),
            '\t' => text.push_str("  "),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => text.push('\u{fffd}'),
            _ => text.push(if c.is_control() { '\u{fffd}' } else { c }),
        }
    }
    text
}

/// [`clean`], for a value that must stay on one line.
pub fn clean_line(bytes: &[u8]) -> String {
    clean(bytes).replace('\n', " ")
}

pub fn clean_path(path: &Path) -> String {
    clean_line(path.as_os_str().as_encoded_bytes())
}

/// The longest start of `text` that takes at most `width` columns.
pub fn prefix(text: &str, width: usize) -> &str {
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, c)| {
        used += c.width().unwrap_or(0);
        used > width
    });
    overflow.map_or(text, |(end, _)| &text[..end])
}

/// Cuts `text` to `width` columns, ending in `…` if anything is lost.
pub fn ellipsize(text: &str, width: usize) -> Cow<'_, str> {
    if prefix(text, width).len() == text.len() {
        Cow::Borrowed(text)
    } else if width == 0 {
        Cow::Borrowed("")
    } else {
        Cow::Owned(format!("{}…", prefix(text, width - 1)))
    }
}

/// Cuts the middle out of `text` to leave about `length` characters.
pub fn abridge(text: &str, length: usize) -> Cow<'_, str> {
    let edge = |skipped: usize| text.char_indices().nth(skipped).map_or(text.len(), |(at, _)| at);
    match text.chars().count().checked_sub(length) {
        Some(excess @ 2..) => format!("{}…{}", &text[..edge(length / 2)], &text[edge(length / 2 + excess)..]).into(),
        _ => text.into(),
    }
}

/// Exactly `width` columns: cut or padded on the right.
pub fn fit(text: &str, width: usize) -> String {
    let text = ellipsize(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Breaks a line at spaces, or inside a word that is wider than `width`.
pub fn wrap(mut text: &str, width: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    loop {
        let head = prefix(text, width.max(2));
        if head.len() == text.len() || head.is_empty() {
            lines.push(text);
            return lines;
        }
        let at_space = text[head.len()..].starts_with(' ');
        let end = head.rfind(' ').filter(|&space| !at_space && space > head.len() / 2).unwrap_or(head.len());
        lines.push(&text[..end]);
        text = text[end..].trim_start_matches(' ');
    }
}

/// `1,471,133`
pub fn number(value: usize) -> String {
    let digits = value.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 stall`, `31 stalls`
pub fn count(value: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

/// `once`, `twice`, `31 times`
pub fn times(value: usize) -> String {
    match value {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => count(value, "time"),
    }
}

/// `a, b and 3 more`, naming at most `most`.
pub fn list<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let mut words: Vec<String> = items.iter().take(most).map(|item| item.as_ref().to_owned()).collect();
    if items.len() > most {
        words.push(format!("{} more", number(items.len() - most)));
    }
    match words.pop() {
        Some(last) if !words.is_empty() => format!("{} and {last}", words.join(", ")),
        last => last.unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cleaning_leaves_nothing_for_a_terminal_to_obey() {
        assert_eq!(clean(b"a\x1b[31mb\x1b]0;title\x07c\x1bd"), "abcd");
        assert_eq!(clean("x\r\u{9b}\u{202e}\n\ty".as_bytes()), "x\u{fffd}\u{fffd}\u{fffd}\n  y");
        assert_eq!(clean(b"\xff"), "\u{fffd}");
    }

    #[test]
    fn widths_are_columns_not_characters() {
        assert_eq!(fit("日本語", 4), "日… ");
        assert_eq!(abridge("failed to list pods: no leader", 16), "failed t…o leader");
        assert_eq!(wrap("one two three four", 9), ["one two", "three", "four"]);
        assert_eq!(wrap("abcdefgh", 3), ["abc", "def", "gh"]);
    }

    #[test]
    fn counts_and_lists_read_as_prose() {
        assert_eq!(count(1_471_133, "trace"), "1,471,133 traces");
        assert_eq!(list(&["a", "b", "c", "d"], 2), "a, b and 2 more");
        assert_eq!(list(&["a"], 2), "a");
    }
}
