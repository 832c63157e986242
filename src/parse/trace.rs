//! The grammars of `Trace[N]:` records: steps with cumulative times up to 1.18, and nested steps from 1.19.

use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::{memchr, memmem};

use crate::time::{Span, digits, time_of_day};

/// Steps nested deeper than this are read as if they were at this depth.
pub const DEPTH_LIMIT: usize = 32;

pub struct Trace<'a> {
    pub name: &'a [u8],
    fields: &'a [u8],
    pub total: Span,
    /// The start's year, whether that was in December, and its time of day, all on the server's clock.
    pub started: Option<(u16, bool, Span)>,
    /// The length of `Trace[N]: `.
    tag: usize,
    body: &'a [u8],
}

pub struct Step<'a> {
    /// One for a direct part of the trace.
    pub depth: usize,
    pub name: &'a [u8],
    pub fields: &'a [u8],
    /// For a child, this runs on to the end of the whole trace.
    pub duration: Span,
    pub position: Position<'a>,
}

#[derive(Clone, Copy)]
pub enum Position<'a> {
    /// A step that ended this long after the trace began.
    EndedAfter(Span),
    /// A step that ended at this time of day.
    EndedAt(&'a [u8]),
    /// A nested trace that began at this time of day.
    ChildAt(&'a [u8]),
}

impl<'a> Trace<'a> {
    #[inline]
    pub fn parse(message: &'a [u8]) -> Option<Self> {
        static TOTAL: LazyLock<memmem::FinderRev> = LazyLock::new(|| memmem::FinderRev::new(" (total time: "));
        let (head, body) = message.split_at(memchr(b'\n', message).unwrap_or(message.len()));
        let tag = memchr(b'"', head)?;
        let (name, rest) = head[tag + 1..].split_at(memchr(b'"', &head[tag + 1..])?);
        let (rest, total) = rest.split_at(TOTAL.rfind(rest)?);
        let total = &total[TOTAL.needle().len()..];
        let total = Span::parse(&total[..total.iter().position(|&byte| byte == b')')?])?;
        let (fields, started) = rest.split_at(memchr::memrchr(b'(', rest)?);
        Some(Self { name, fields: fields.get(1..)?.trim_ascii(), total, started: start(started), tag, body })
    }

    pub fn fields(&self) -> TraceFields<'a> {
        TraceFields::new(self.fields)
    }

    /// Lines that cannot be read are passed over, as is the closing `END` line.
    #[inline]
    pub fn steps(&self) -> impl Iterator<Item = Step<'a>> {
        let (tag, mut depth) = (self.tag, 1);
        self.body.get(1..).unwrap_or_default().lines().filter_map(move |line| {
            let line = line.get(tag..)?.trim_ascii();
            let (text, is_child) = match line {
                [b'-', b'-', b'-', b'"', text @ ..] => (text, false),
                [b'[', b'"', text @ ..] => (text, true),
                _ if line.ends_with(b"] END") => return None,
                _ => return cumulative_step(line),
            };
            let closed = text.iter().rev().take_while(|&&byte| byte == b']').count();
            let step = nested_step(&text[..text.len() - closed], is_child, depth.min(DEPTH_LIMIT));
            depth = (depth + usize::from(is_child)).saturating_sub(closed).max(1);
            step
        })
    }
}

impl Step<'_> {
    pub fn is_child(&self) -> bool {
        matches!(self.position, Position::ChildAt(_))
    }
}

/// `(27-Feb-2026 01:25:15.228)` or `(started: 2020-04-20 11:20:38.2125 +0200 CEST m=+610.46)`
#[inline]
fn start(text: &[u8]) -> Option<(u16, bool, Span)> {
    let (year, december, clock) = match text.strip_prefix(b"(started: ") {
        Some(text) => (text.get(..4)?, text.get(5..7)? == b"12", text.get(11..)?),
        None => (text.get(8..12)?, text.get(4..7)? == b"Dec", text.get(13..)?),
    };
    Some((digits(year).filter(|year| (2001..2200).contains(year))? as u16, december, clock_millis(clock)?))
}

/// `hh:mm:ss`, and up to three digits of a fraction.
#[inline]
pub fn clock_millis(text: &[u8]) -> Option<Span> {
    let fraction = text.get(8..)?.strip_prefix(b".").unwrap_or_default();
    let places = fraction.iter().take_while(|byte| byte.is_ascii_digit()).zip([100, 10, 1]);
    Some(time_of_day(text)? + Span::millis(places.map(|(digit, place)| i64::from(digit - b'0') * place).sum()))
}

/// `NAME" FIELDS 12ms (15:04:05.000)`
#[inline]
fn nested_step(text: &[u8], is_child: bool, depth: usize) -> Option<Step<'_>> {
    let (text, clock) = text.split_last_chunk::<14>()?;
    let text = text.strip_suffix(b"ms ")?;
    let (text, millis) = text.split_at(text.iter().rposition(|&byte| byte == b' ')?);
    let duration = Span::millis(digits(&millis[1..]).filter(|&millis| millis <= Span::LONGEST.as_millis())?);
    let (name, fields) = text.split_at(memchr(b'"', text)?);
    let position = if is_child { Position::ChildAt(&clock[1..]) } else { Position::EndedAt(&clock[1..]) };
    Some(Step { depth, name, fields: fields[1..].trim_ascii(), duration, position })
}

/// `[SINCE_START] [DURATION] message`
fn cumulative_step(line: &[u8]) -> Option<Step<'_>> {
    let (elapsed, rest) = line.strip_prefix(b"[")?.split_once_str(b"] [")?;
    let (duration, name) = rest.split_once_str(b"] ")?;
    let position = Position::EndedAfter(Span::parse(elapsed)?);
    Some(Step { depth: 1, name, fields: &[], duration: Span::parse(duration)?, position })
}

/// Declares the keys as a chain of constant comparisons, which is several times quicker than searching a table.
macro_rules! keys {
    ($($key:ident = $word:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Key { $($key,)* }

        impl Key {
            pub const fn word(self) -> &'static str {
                match self { $(Self::$key => $word,)* }
            }

            #[inline]
            fn at(text: &[u8]) -> Option<Self> {
                $(if text.starts_with(concat!($word, ":").as_bytes()) { return Some(Self::$key); })*
                None
            }
        }
    };
}

keys! {
    Accept = "accept", AuditId = "audit-id", Client = "client", Protocol = "protocol", Resource = "resource",
    Scope = "scope", Url = "url", UserAgent = "user-agent", Verb = "verb", ApiGroup = "api-group",
    ApiVersion = "api-version", Name = "name", Subresource = "subresource", Namespace = "namespace",
    StorageKey = "key", Type = "type", Group = "group", ResourceVersion = "resourceVersion",
    ResourceVersionMatch = "resourceVersionMatch", CachedVersion = "resource-version", Limit = "limit",
    Continue = "continue", Configuration = "configuration", Webhook = "webhook", Operation = "operation", Uid = "UID",
    Crd = "custom-resource-definition", DesiredVersion = "desired-api-version", ObjectCount = "object-count",
    Address = "address", Method = "method", MediaType = "mediaType", Encoder = "encoder",
}

/// `key:value,key:value`. Values are not escaped, so a comma ends one only before a known key that has not come yet.
pub struct TraceFields<'a> {
    rest: &'a [u8],
    next: Option<Key>,
    seen: u64,
}

impl<'a> TraceFields<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text, next: Key::at(text), seen: 0 }
    }

    pub fn get(mut self, wanted: Key) -> Option<&'a [u8]> {
        self.find(|(key, _)| *key == wanted).map(|(_, value)| value)
    }
}

impl<'a> Iterator for TraceFields<'a> {
    type Item = (Key, &'a [u8]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let key = self.next.take()?;
        self.seen |= 1 << key as u8;
        let text = &self.rest[key.word().len() + 1..];
        for comma in memchr::memchr_iter(b',', text) {
            self.rest = &text[comma + 1..];
            self.next = Key::at(self.rest).filter(|&next| self.seen & (1 << next as u8) == 0);
            if self.next.is_some() {
                return Some((key, &text[..comma]));
            }
        }
        Some((key, text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(message: &str) -> Vec<(usize, String, i64)> {
        let trace = Trace::parse(message.as_bytes()).unwrap();
        trace.steps().map(|step| (step.depth, step.name.as_bstr().to_string(), step.duration.as_millis())).collect()
    }

    #[test]
    fn depth_follows_brackets_not_spaces() {
        let steps = outline(concat!(
            "Trace[7]: \"List\" url:/x (01-Jan-2025 10:00:00.000) (total time: 900ms):\n",
            "Trace[7]: [\"outer\" key:/x 890ms (10:00:00.005)\n",
            "Trace[7]: [\"inner\" 880ms (10:00:00.010)\n",
            "Trace[7]: ---\"deep\" err:a [b] 870ms (10:00:00.880)]]\n",
            "Trace[7]: ---\"last\" 10ms (10:00:00.899)\n",
            "Trace[7]: [900ms] [900ms] END",
        ));
        let expected = [(1, "outer", 890), (2, "inner", 880), (3, "deep", 870), (1, "last", 10)];
        assert_eq!(steps, expected.map(|(depth, name, millis)| (depth, name.to_owned(), millis)));
    }

    #[test]
    fn reads_the_grammar_before_1_19() {
        let message = concat!(
            "Trace[7]: \"Get /api/v1/nodes/a\" (started: 2019-12-31 23:59:58.5 +0100 CET m=+1.0) (total time: 1m2.5s):\n",
            "Trace[7]: [1m2.4s] [1m2.3s] About to write a response",
        );
        let trace = Trace::parse(message.as_bytes()).unwrap();
        assert_eq!(trace.total, Span::millis(62_500));
        assert_eq!(trace.started, Some((2019, true, Span::DAY - Span::millis(1500))));
        assert_eq!(outline(message), [(1, "About to write a response".to_owned(), 62_300)]);
    }

    #[test]
    fn commas_and_colons_stay_inside_values() {
        let fields = TraceFields::new(b"accept:a/b, */*,c/d,client:::1,name:,user-agent:x (a,b) ,client:y,verb:GET");
        let values: Vec<_> = fields.map(|(_, value)| value.as_bstr().to_string()).collect();
        assert_eq!(values, ["a/b, */*,c/d", "::1", "", "x (a,b) ,client:y", "GET"]);
    }
}
