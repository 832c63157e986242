//! One klog record, the same whether it was logged as text or as JSON.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::fields::{self, Fields, Value};
use super::klog::Header;
use super::row::Level;
use super::stamp::Stamp;
use crate::base::scan;
use crate::base::time::{Time, digits};

pub struct Line<'a> {
    pub level: Level,
    pub stamp: Stamp,
    /// `PID file.go:LINE` in text, `dir/file.go:LINE` in JSON.
    caller: &'a [u8],
    pub message: Cow<'a, [u8]>,
    pub fields: Fields<'a>,
}

impl<'a> Line<'a> {
    #[inline(always)]
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        if text.first() == Some(&b'{') {
            Self::json_info(text).or_else(|| Self::json(text))
        } else {
            Self::klog(text)
        }
    }

    #[inline(always)]
    fn klog(text: &'a [u8]) -> Option<Self> {
        let Header {
            level,
            stamp,
            caller,
            message,
        } = Header::parse(text)?;
        // A structured record has a quoted message, with nothing or its fields after it.
        let (message, rest) = match message.strip_prefix(b"\"").map(fields::quoted) {
            Some((quoted, rest @ ([] | [b' ' | b'\n', ..]))) => (quoted.text(), rest),
            _ => (Cow::Borrowed(message), &[][..]),
        };
        Some(Self {
            level,
            stamp,
            caller,
            message,
            fields: Fields::Klog(rest),
        })
    }

    /// An informational record with its keys in the order in which the server writes them, as nearly all are. With
    /// [`Line::json`] alone, a report on a JSON log takes a fifth more CPU time.
    #[inline(always)]
    fn json_info(text: &'a [u8]) -> Option<Self> {
        let rest = text.strip_prefix(b"{\"ts\":")?;
        let (time, rest) = rest.split_at(scan::find(b',', rest)?);
        let mut members = Fields::Json(rest);
        let caller = members.take_string(b"caller").unwrap_or_default();
        let message = members.take_string(b"msg")?;
        let (key, _) = members.next()?;
        if key != b"v" {
            return None;
        }
        Some(Self {
            level: Level::Info,
            stamp: Stamp::Absolute(epoch(time)?),
            caller: caller.raw,
            message: message.text(),
            fields: members,
        })
    }

    /// There is no severity key: a record is an error if it has no verbosity, or an `err` before that.
    #[inline(never)]
    fn json(text: &'a [u8]) -> Option<Self> {
        let mut time = None;
        let mut caller = Value::default();
        let mut message = None;
        let mut level = None;
        let fields = Fields::Json(text);
        for (key, value) in fields {
            match key {
                b"ts" => time = Some(epoch(value.raw)?),
                b"caller" => caller = value,
                b"msg" => message = Some(value),
                b"v" => level = level.or(Some(Level::Info)),
                b"err" => level = level.or(Some(Level::Error)),
                _ => {}
            }
            if time.is_some() && message.is_some() && level.is_some() {
                break;
            }
        }
        Some(Self {
            level: level.unwrap_or(Level::Error),
            stamp: Stamp::Absolute(time?),
            caller: caller.raw,
            message: message?.text(),
            fields,
        })
    }

    /// `file.go:LINE`, with its folder if the record gives one.
    pub fn caller(&self) -> &'a [u8] {
        self.caller
            .rsplit_once_str(b" ")
            .map_or(self.caller, |(_, caller)| caller)
    }

    /// The caller's file name and line number.
    pub fn source(&self) -> (&'a [u8], u16) {
        let (path, line) = self.caller().rsplit_once_str(b":").unwrap_or_default();
        let file = path.rsplit_once_str(b"/").map_or(path, |(_, file)| file);
        (file, digits(line).unwrap_or(0) as u16)
    }

    /// The message with its error, and without the `"Unhandled Error"` wrapping of 1.31 and later.
    pub fn sentence(&self) -> Cow<'_, [u8]> {
        match self.fields.get(b"err").map(Value::text) {
            Some(error) if *self.message == *b"Unhandled Error" => error,
            Some(error) => Cow::Owned([self.message.trim_ascii_end(), b": ", &error].concat()),
            None => Cow::Borrowed(self.message.trim_ascii_end()),
        }
    }
}

/// Milliseconds since the epoch, or seconds if the number is too small for that.
fn epoch(number: &[u8]) -> Option<Time> {
    let whole = number
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    // The usual form, 13 digits and a fraction, is read exactly: a float could be a microsecond off.
    let micros = if let (13, Some([b'.', fraction @ ..])) = (whole, number.get(13..17)) {
        digits(&number[..13])? * 1000 + digits(fraction)?
    } else {
        let value: f64 = number.to_str().ok()?.parse().ok()?;
        let micros_per_unit = if value < 1e11 { 1e6 } else { 1e3 };
        (value * micros_per_unit).round() as i64
    };
    // From 2001 to 2200.
    (1_000_000_000_000_000..7_258_118_400_000_000)
        .contains(&micros)
        .then_some(Time(micros))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_and_json_give_the_same_sentence() {
        for text in [
            r#"E0101 00:00:00.000000       1 a.go:7] "Unhandled Error" err="no \"x\"" logger="UnhandledError""#,
            "E0101 00:00:00.000000       1 a.go:7] \"Unhandled Error\" err=<\n\tno \"x\"\n > logger=\"UnhandledError\"",
            r#"E0101 00:00:00.000000 1 a.go:7] "Unhandled Error" err=< no "x" > logger="UnhandledError""#,
            r#"{"ts":1700000000000.5,"caller":"pkg/a.go:7","msg":"Unhandled Error","err":"no \"x\""}"#,
            r#"{"ts":1700000000.5,"caller":"pkg/a.go:7","msg":"no \"x\"\n"}"#,
        ] {
            let line = Line::parse(text.as_bytes()).unwrap();
            assert_eq!(
                (line.level, line.source()),
                (Level::Error, (&b"a.go"[..], 7)),
                "{text}"
            );
            assert_eq!(line.sentence().as_bstr(), r#"no "x""#);
        }
    }

    #[test]
    fn epochs_are_told_apart_by_magnitude() {
        for number in [
            "1700000000250.000",
            "1700000000250",
            "1700000000.25",
            "1.70000000025e12",
        ] {
            assert_eq!(
                epoch(number.as_bytes()),
                Some(Time(1_700_000_000_250_000)),
                "{number}"
            );
        }
        assert_eq!(epoch(b"1e300"), None);
    }
}
