//! Finds the credentials that follow their names, as in `name=value`, `name: value` and `"name": "value"`.
//!
//! The text may be JSON inside JSON, so a quote or a line feed may have any number of backslashes before it.

use std::ops::Range;

use bstr::ByteSlice;

use super::vocabulary::{Family, VOCABULARY, family};

const NAME_LIMIT: usize = 100;
/// A value is judged by this many bytes, so that a text full of names costs no more than its length.
const JUDGED: usize = 256;
/// A variable's `value` comes within this many bytes of its `name`.
const PAIR_REACH: usize = 160;
/// An unbroken run of this many letters and digits is a key, and no name.
const RANDOM_RUN: usize = 16;
/// A part of a name that is no longer than this may be anything, as the end of a pod's name is.
const SHORT_WORD: usize = 5;

pub fn find(text: &[u8], credentials: &mut Vec<Range<usize>>) {
    let mut masked_until = 0;
    // Where the `value` of a variable that is named like a credential must come by.
    let mut pair_until = 0;
    for separator in memchr::memchr2_iter(b':', b'=', text) {
        if separator < masked_until {
            continue;
        }
        let Some(name) = Name::before(text, separator) else {
            continue;
        };
        let is_paired = separator < pair_until && name.text.eq_ignore_ascii_case(b"value");
        let family = if is_paired {
            Family::Certain
        } else {
            family(name.text)
        };
        let is_variable = name.text.eq_ignore_ascii_case(b"name");
        if family == Family::Harmless && !is_variable {
            continue;
        }
        let judged = &text[..text.len().min(separator + JUDGED)];
        let Some(value) = Value::after(judged, separator) else {
            continue;
        };
        if is_variable {
            let is_credential = names_credential(&text[value.range.clone()]);
            pair_until = if is_credential {
                value.range.start + PAIR_REACH
            } else {
                0
            };
        } else if is_credential(text, separator, &name, family, &value)
            && let Some(whole) = Value::after(text, separator)
        {
            masked_until = whole.range.end;
            credentials.push(whole.range);
        }
    }
}

fn names_credential(value: &[u8]) -> bool {
    let length = value.iter().take_while(|&&byte| is_in_name(byte)).count();
    family(&value[..length]) >= Family::Likely
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

fn is_quote(byte: u8) -> bool {
    byte == b'"' || byte == b'\''
}

struct Name<'a> {
    text: &'a [u8],
    is_quoted: bool,
    /// What comes before it.
    before: &'a [u8],
}

impl<'a> Name<'a> {
    fn before(text: &'a [u8], separator: usize) -> Option<Self> {
        let all = &text[separator.saturating_sub(NAME_LIMIT)..separator];
        let mut rest = all.trim_end_with(|character| character == ' ' || character == '\t');
        let spaces = all.len() - rest.len();
        let is_quoted = is_quote(*rest.last()?);
        if is_quoted {
            rest = rest[..rest.len() - 1].trim_end_with(|character| character == '\\');
        } else if spaces == 1 && text[separator] == b':' {
            // Ansible writes a task as `role : name`.
            return None;
        }
        let length = rest.iter().rev().take_while(|&&byte| is_in_name(byte));
        let mut start = rest.len() - length.count();
        if rest[..start].ends_with(b"\\") && matches!(rest.get(start), Some(b'n' | b't')) {
            start += 1;
        }
        let (before, text) = rest.split_at(start);
        Some(Self {
            text,
            is_quoted,
            before,
        })
    }

    fn begins_line(&self) -> bool {
        let before = self.before.trim_end_with(|character| character == ' ');
        matches!(before, [] | [.., b'\n'] | [.., b'\\', b'n'])
    }
}

struct Value {
    /// Without its quotes.
    range: Range<usize>,
    is_quoted: bool,
}

impl Value {
    /// Nothing if it is empty, or a list or a map.
    fn after(text: &[u8], separator: usize) -> Option<Self> {
        let rest = match &text[separator..] {
            [] | [b'=', b'=', ..] | [b':', b':', ..] => return None,
            [b'=', b'>', rest @ ..] | [b':', b'=', rest @ ..] | [_, rest @ ..] => rest,
        };
        let rest = match rest.trim_start_with(|character| character == ' ' || character == '\t') {
            // Python marks some of its strings.
            [b'u' | b'b', rest @ ..] if rest.starts_with(b"'") => rest,
            rest => rest,
        };
        let escapes = rest.iter().take_while(|&&byte| byte == b'\\').count();
        let is_quoted = is_quote(*rest.get(escapes)?);
        let (rest, length) = if is_quoted {
            let inside = &rest[escapes + 1..];
            (inside, quoted_length(inside, rest[escapes], escapes)?)
        } else {
            (rest, bare_length(rest)?)
        };
        let start = text.len() - rest.len();
        (length > 0).then_some(Self {
            range: start..start + length,
            is_quoted,
        })
    }
}

/// `escapes` is the number of backslashes before the opening quote. Nothing if that quote rather ends a string.
fn quoted_length(inside: &[u8], quote: u8, escapes: usize) -> Option<usize> {
    if matches!(
        inside,
        [b',', b' ' | b'"', ..] | [b'}' | b']' | b')' | b',']
    ) {
        return None;
    }
    let mut backslashes = 0;
    for (index, &byte) in inside.iter().enumerate() {
        // Each level of quoting doubles the backslashes, and adds one before a quote.
        if byte == quote && backslashes % (2 * escapes + 2) == escapes {
            return Some(index - escapes);
        }
        if byte == b'\n' {
            return Some(index);
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    Some(inside.len())
}

fn bare_length(rest: &[u8]) -> Option<usize> {
    if let [b'{' | b'[', next, ..] = rest
        && !next.is_ascii_alphanumeric()
    {
        return None;
    }
    let ends_at = |index: usize| match &rest[index..] {
        [b',' | b';' | b'&', next @ ..] => begins_assignment(next),
        [] | [b'\\', b'n' | b'r' | b't' | b'"' | b'\'' | b'\\', ..] => true,
        [byte, ..] => byte.is_ascii_whitespace() || is_quote(*byte),
    };
    let length = (0..=rest.len()).find(|&index| ends_at(index))?;
    let value = rest[..length].trim_end_with(|character| ",;)}".contains(character));
    Some(value.len())
}

fn begins_assignment(text: &[u8]) -> bool {
    let name = text.iter().take_while(|&&byte| is_in_name(byte)).count();
    name > 1 && text.get(name) == Some(&b'=')
}

fn is_credential(
    text: &[u8],
    separator: usize,
    name: &Name,
    family: Family,
    value: &Value,
) -> bool {
    let content = &text[value.range.clone()];
    let rest = &text[value.range.end..];
    let values = &VOCABULARY.values;
    if values.is_placeholder(content) || is_path(content) {
        return false;
    }
    if family == Family::Possible {
        return is_random(content);
    }
    if text[separator] == b'=' || name.is_quoted && value.is_quoted {
        return family == Family::Certain || !is_reference(content);
    }

    // Messages are full of colons, and what comes before one may be a path, an image or an object's name.
    let is_in_message = name.is_quoted || name.before.ends_with(b"/");
    if family == Family::Certain && !is_in_message {
        return value.is_quoted || !values.is_prose(content, rest);
    }
    let is_spaced = text.get(separator + 1) == Some(&b' ');
    let is_whole_line =
        name.begins_line() && matches!(rest, [] | [b'\r' | b'\n' | b'\\', ..] | [b'"' | b'\'']);
    (is_spaced || name.is_quoted) && (is_whole_line || !is_readable(content))
}

/// Whether it is made of words, as a name or a sentence is.
fn is_readable(value: &[u8]) -> bool {
    let is_word = |word: &[u8]| {
        let is_cased_as_word = word.first().is_some_and(u8::is_ascii_uppercase)
            || word.iter().all(u8::is_ascii_lowercase);
        let is_letters = word.iter().all(u8::is_ascii_alphabetic) && word.len() < 2 * RANDOM_RUN;
        word.len() <= SHORT_WORD || is_cased_as_word && is_letters
    };
    value.split(|byte| b"-_./: ".contains(byte)).all(is_word)
}

fn is_path(value: &[u8]) -> bool {
    value.starts_with(b"/") && value[1..].contains(&b'/') && is_readable(value)
}

/// `namespace/name`, as Kubernetes' logs write an object.
fn is_reference(value: &[u8]) -> bool {
    value.contains(&b'/') && is_readable(value) && !value.iter().any(u8::is_ascii_uppercase)
}

fn is_random(value: &[u8]) -> bool {
    let is_encoded = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=_-".contains(byte);
    let has_long_run = value
        .split(|byte| b"_-".contains(byte))
        .any(|run| run.len() >= RANDOM_RUN && run.iter().any(|byte| !byte.is_ascii_alphabetic()));
    // Hexadecimal has no slash and base64 has capitals. A path or an object's name has neither of these traits.
    let is_name = value.contains(&b'/') && !value.iter().any(u8::is_ascii_uppercase);
    value.iter().all(is_encoded) && has_long_run && !is_name
}
