//! The key-value pairs of a structured record, as klog text or as JSON. Both are read lazily and borrow, because most
//! records need only their first few.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::base::scan;

#[derive(Clone, Copy, Debug)]
pub enum Fields<'a> {
    /// `key="value" key=1`
    Klog(&'a [u8]),
    /// `"key":"value","key":1}`
    Json(&'a [u8]),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Value<'a> {
    /// Without its quotes.
    pub raw: &'a [u8],
    escaped: bool,
}

impl<'a> Value<'a> {
    fn bare(raw: &'a [u8]) -> Self {
        Self {
            raw,
            escaped: false,
        }
    }

    /// A string that holds a JSON object has its quotes escaped, so it cannot begin like this.
    pub(super) fn is_object(self) -> bool {
        self.raw.starts_with(b"{")
            && !self.escaped
            && self.raw.ends_with(b"}")
            && self.raw.contains(&b'"')
    }

    #[inline(always)]
    pub fn text(self) -> Cow<'a, [u8]> {
        if self.escaped {
            Cow::Owned(unescape(self.raw))
        } else {
            Cow::Borrowed(self.raw)
        }
    }
}

impl<'a> Fields<'a> {
    #[inline(never)]
    pub fn get(mut self, wanted: &[u8]) -> Option<Value<'a>> {
        self.find(|(key, _)| *key == wanted).map(|(_, value)| value)
    }

    /// The raw value of a key that is expected to come next, which is the quick way through fields whose order is known.
    /// If it does not, it is looked for among `all`. With [`Fields::get`] instead, a report on a log of request lines
    /// takes 36% more CPU time.
    #[inline(always)]
    pub(super) fn expected<const N: usize>(
        &mut self,
        key: &[u8; N],
        all: Self,
    ) -> Option<&'a [u8]> {
        match self.take_string(key) {
            Some(value) => Some(value.raw),
            None => Some(all.get(key)?.raw),
        }
    }

    /// The next field's value, if it has this key and is a string.
    #[inline(always)]
    pub(super) fn take_string<const N: usize>(&mut self, key: &[u8; N]) -> Option<Value<'a>> {
        let opened = match *self {
            Self::Klog(text) => after(b"=\"", after(key, after(b" ", text)?)?)?,
            Self::Json(text) => after(b"\":\"", after(key, after(b",\"", text)?)?)?,
        };
        let (Self::Klog(text) | Self::Json(text)) = self;
        let (value, rest) = quoted(opened);
        *text = rest;
        Some(value)
    }
}

#[expect(
    clippy::copy_iterator,
    reason = "it is a slice of text, and each copy is meant to read it from the start"
)]
impl<'a> Iterator for Fields<'a> {
    type Item = (&'a [u8], Value<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (key, (value, rest)) = match *self {
            Self::Klog(text) => {
                let (key, rest) = scan::split(b'=', text)?;
                (key.trim_ascii_start(), klog_value(rest))
            }
            Self::Json(text) => {
                let key = &text[text.iter().position(|&byte| byte == b'"')? + 1..];
                let (key, rest) = scan::split(b'"', key)?;
                let value = rest.trim_ascii_start().strip_prefix(b":")?;
                (key, json_value(value.trim_ascii_start()))
            }
        };
        let (Self::Klog(text) | Self::Json(text)) = self;
        *text = rest;
        Some((key, value))
    }
}

/// As `strip_prefix`, but always compiled to a comparison of words.
#[inline(always)]
fn after<'a, const N: usize>(prefix: &[u8; N], text: &'a [u8]) -> Option<&'a [u8]> {
    let (start, rest) = text.split_first_chunk()?;
    (start == prefix).then_some(rest)
}

/// Splits `text`, which follows an opening quote, at the closing one. A string that was cut short runs to the end.
#[inline(always)]
pub(super) fn quoted(text: &[u8]) -> (Value<'_>, &[u8]) {
    let mut from = 0;
    let mut escaped = false;
    while let Some(found) = text
        .get(from..)
        .and_then(|rest| scan::find_any([b'"', b'\\'], rest))
    {
        let at = from + found;
        if text[at] == b'"' {
            let raw = &text[..at];
            return (Value { raw, escaped }, &text[at + 1..]);
        }
        // Past the backslash and what it escapes.
        from = at + 2;
        escaped = true;
    }
    (Value { raw: text, escaped }, &[])
}

#[inline(always)]
fn klog_value(text: &[u8]) -> (Value<'_>, &[u8]) {
    match text {
        [b'"', rest @ ..] => quoted(rest),
        [b'<', b'\n' | b' ', rest @ ..] => multi_line(rest),
        [b'{' | b'[', ..] => nested(text),
        _ => split_bare(text, scan::find_any([b' ', b'\n'], text)),
    }
}

#[inline(always)]
fn json_value(text: &[u8]) -> (Value<'_>, &[u8]) {
    match text {
        [b'"', rest @ ..] => quoted(rest),
        [b'{' | b'[', ..] => nested(text),
        _ => split_bare(text, scan::find_any([b',', b'}'], text)),
    }
}

/// What follows `key=<`. Flattening turns the line break before the closing `>` into a space.
#[cold]
fn multi_line(text: &[u8]) -> (Value<'_>, &[u8]) {
    let end = text
        .find(b"\n >")
        .or_else(|| text.rfind(b" >"))
        .unwrap_or(text.len());
    let (_, rest) = text[end..].split_once_str(b">").unwrap_or_default();
    (Value::bare(text[..end].trim_ascii()), rest)
}

fn split_bare(text: &[u8], end: Option<usize>) -> (Value<'_>, &[u8]) {
    let (value, rest) = text.split_at(end.unwrap_or(text.len()));
    (Value::bare(value), rest)
}

/// An object or a list, up to its closing bracket.
#[cold]
fn nested(text: &[u8]) -> (Value<'_>, &[u8]) {
    let mut rest = text;
    let mut depth = 0_usize;
    while let [byte, after @ ..] = rest {
        rest = after;
        match byte {
            b'"' => rest = quoted(rest).1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => break,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    split_bare(text, Some(text.len() - rest.len()))
}

/// Undoes Go's quoting, of which JSON's is nearly a subset.
fn unescape(mut raw: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(raw.len());
    while let Some(at) = scan::find(b'\\', raw) {
        text.extend_from_slice(&raw[..at]);
        let Some((&letter, rest)) = raw[at + 1..].split_first() else {
            return text;
        };
        let width = match letter {
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            _ => 0,
        };
        let code = rest
            .get(..width)
            .and_then(|hex| u32::from_str_radix(hex.to_str().ok()?, 16).ok());
        match (letter, code) {
            (b'x', Some(byte)) => text.push(byte as u8),
            (_, Some(code)) => text.extend(
                char::from_u32(code)
                    .unwrap_or('\u{fffd}')
                    .encode_utf8(&mut [0; 4])
                    .bytes(),
            ),
            (b'n', _) => text.push(b'\n'),
            (b't', _) => text.push(b'\t'),
            (b'r', _) => {}
            _ => text.push(letter),
        }
        raw = if code.is_some() { &rest[width..] } else { rest };
    }
    text.extend_from_slice(raw);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(fields: Fields) -> Vec<String> {
        fields
            .map(|(key, value)| format!("{}: {}", key.as_bstr(), value.text().as_bstr()))
            .collect()
    }

    #[test]
    fn reads_klog_pairs_of_every_form() {
        let text =
            b" err=<\n\tone\n\ttwo\n > a=\"x \\\"y\\\" \\u00e9\\x21\" ips={\"IPv4\":\"}\"} n=3";
        assert_eq!(
            pairs(Fields::Klog(text)),
            [
                "err: one\n\ttwo",
                "a: x \"y\" é!",
                "ips: {\"IPv4\":\"}\"}",
                "n: 3"
            ]
        );
    }

    #[test]
    fn reads_json_members_and_steps_over_nested_ones() {
        let text = br#"{"ts":1.5, "s": {"a":[1,{"b":"]"}]},"msg":"a\nb"}"#;
        assert_eq!(
            pairs(Fields::Json(text)),
            ["ts: 1.5", r#"s: {"a":[1,{"b":"]"}]}"#, "msg: a\nb"]
        );
    }
}
