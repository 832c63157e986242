//! What stands before a program's own text on a line.

use chrono::{NaiveDate, NaiveDateTime};

use crate::base::time::{Duration, Time};
use crate::formats::installer::LineTime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix<'a> {
    None,
    /// `2026-02-27 01:24:00,767 p=146 u=root n=ansible | `
    AnsibleLog {
        process: &'a str,
    },
    /// `2026-02-27 01:24:00.611000 | HOST | `, in UTC. Zuul's own lines name no host.
    Zuul {
        host: Option<&'a str>,
    },
    /// `2026-02-27T01:24:00.611Z `, as CI systems and recordings write, or another form of time.
    Timestamp,
}

#[derive(Clone, Copy)]
pub struct Unwrapped<'a> {
    pub prefix: Prefix<'a>,
    pub time: Option<LineTime>,
    pub text: &'a str,
}

/// Takes the prefix off a line that has no escape sequences.
pub fn unwrap(line: &str) -> Unwrapped<'_> {
    let line = line.trim_start_matches('\u{feff}');
    let prefixed = match line.as_bytes() {
        [b'0'..=b'9', ..] => after_time(line).or_else(|| after_step_names(line)),
        [b'[', ..] => after_brackets(line),
        [b' ', ..] | [] => None,
        _ => after_step_names(line),
    };
    prefixed.unwrap_or(Unwrapped {
        prefix: Prefix::None,
        time: None,
        text: line,
    })
}

/// `gh run view --log` puts the job and the step first, each with a tab.
fn after_step_names(line: &str) -> Option<Unwrapped<'_>> {
    let (_job, rest) = line.split_once('\t')?;
    let (_step, rest) = rest.split_once('\t')?;
    after_time(rest.trim_start_matches('\u{feff}'))
}

/// `[2026-02-27T01:24:00.611Z] `, as Jenkins writes, or another form of time in the brackets.
fn after_brackets(line: &str) -> Option<Unwrapped<'_>> {
    let (time, rest) = leading_time(line.strip_prefix('[')?)?;
    let text = rest.strip_prefix(']')?;
    Some(timestamped(time, without_space(text)))
}

fn after_time(line: &str) -> Option<Unwrapped<'_>> {
    let (time, rest) = leading_time(line)?;
    if !rest.is_empty() && !rest.starts_with(' ') {
        return None;
    }
    let rest = without_space(rest);
    let Some(LineTime::Local(shown)) = time else {
        // Jenkins's console has two spaces after a time of day.
        let text = match time {
            Some(_) => without_stream_name(rest),
            None => without_space(rest),
        };
        return Some(timestamped(time, text));
    };
    if let Some(text) = rest.strip_prefix('|') {
        return Some(from_zuul(shown, without_space(text)));
    }
    let logged = rest
        .strip_prefix("p=")
        .and_then(|fields| fields.split_once('|'));
    let Some((fields, text)) = logged else {
        return Some(timestamped(time, rest));
    };
    let process = fields.split(' ').next().unwrap_or_default();
    Some(Unwrapped {
        prefix: Prefix::AnsibleLog { process },
        time,
        text: text.trim_start(),
    })
}

/// What a task prints follows `HOST | `, or `HOST -> DELEGATE | `.
fn from_zuul(time: Time, text: &str) -> Unwrapped<'_> {
    let mut unwrapped = Unwrapped {
        prefix: Prefix::Zuul { host: None },
        time: Some(LineTime::Exact(time)),
        text,
    };
    let Some((host, rest)) = text.split_once(' ') else {
        return unwrapped;
    };
    let rest = rest
        .strip_prefix("-> ")
        .and_then(|delegated| delegated.split_once(' '))
        .map_or(rest, |(_delegate, rest)| rest);
    if let Some(printed) = rest.strip_prefix('|') {
        unwrapped.prefix = Prefix::Zuul { host: Some(host) };
        unwrapped.text = without_space(printed);
    }
    unwrapped
}

/// GitLab writes `01O `, with a plus for the space on a line that goes on, and a container runtime `stdout F `.
fn without_stream_name(text: &str) -> &str {
    match text.as_bytes() {
        [b'0'..=b'9', stream, b'O' | b'E', rest @ ..]
            if stream.is_ascii_hexdigit() && matches!(rest, [] | [b' ' | b'+', ..]) =>
        {
            text.get("01O ".len()..).unwrap_or_default()
        }
        _ => text.strip_prefix("stdout F ").unwrap_or(text),
    }
}

fn without_space(text: &str) -> &str {
    text.strip_prefix(' ').unwrap_or(text)
}

fn timestamped(time: Option<LineTime>, text: &str) -> Unwrapped<'_> {
    Unwrapped {
        prefix: Prefix::Timestamp,
        time,
        text,
    }
}

/// The time that `text` begins with, and what follows it. A time of day without a date times nothing.
///
/// Every line of a job's log comes through here, and chrono's parser for formats takes ten times as long.
fn leading_time(text: &str) -> Option<(Option<LineTime>, &str)> {
    if let [_, _, b':', _, _, b':', _, _, ..] = text.as_bytes() {
        time_of_day(text)?;
        return Some((None, text.get("10:00:00".len()..)?));
    }
    let (civil, rest) = date_and_time(text)?;
    let (fraction, rest) = fraction(rest);
    let shown = Time(civil.and_utc().timestamp_micros()) + fraction;
    Some(match zone(rest) {
        Some((ahead, rest)) => (Some(LineTime::Exact(shown - ahead)), rest),
        None => (Some(LineTime::Local(shown)), rest),
    })
}

fn date_and_time(text: &str) -> Option<(NaiveDateTime, &str)> {
    let (stamp, rest) = text.split_at_checked("2026-02-27T01:24:00".len())?;
    let [
        b'2',
        _,
        _,
        _,
        b'-',
        _,
        _,
        b'-',
        _,
        _,
        b'T' | b' ',
        _,
        _,
        b':',
        _,
        _,
        b':',
        ..,
    ] = stamp.as_bytes()
    else {
        return None;
    };
    let year = stamp.get(..4)?.parse().ok()?;
    let date = NaiveDate::from_ymd_opt(year, two_digits(stamp, 5)?, two_digits(stamp, 8)?)?;
    let [hour, minute, second] = time_of_day(stamp.get(11..)?)?;
    Some((date.and_hms_opt(hour, minute, second)?, rest))
}

fn time_of_day(text: &str) -> Option<[u32; 3]> {
    Some([
        two_digits(text, 0)?,
        two_digits(text, 3)?,
        two_digits(text, 6)?,
    ])
}

fn two_digits(text: &str, at: usize) -> Option<u32> {
    text.get(at..at + 2)?.parse().ok()
}

/// Python's logging has a comma before the milliseconds.
fn fraction(text: &str) -> (Duration, &str) {
    let Some(digits) = text.strip_prefix(['.', ',']) else {
        return (Duration::ZERO, text);
    };
    let len = digits.bytes().take_while(u8::is_ascii_digit).count();
    let padded = digits[..len].bytes().chain(std::iter::repeat(b'0'));
    let micros = padded
        .take(6)
        .fold(0, |micros, digit| micros * 10 + i64::from(digit - b'0'));
    (Duration(micros), &digits[len..])
}

/// `Z`, `+02:00` or `+0200`, as how far the clock is ahead of UTC.
fn zone(text: &str) -> Option<(Duration, &str)> {
    let sign = match text.as_bytes().first()? {
        b'Z' => return Some((Duration::ZERO, &text[1..])),
        b'+' => 1,
        b'-' => -1,
        _ => return None,
    };
    let hours = two_digits(text, 1)?;
    let rest = text[3..].strip_prefix(':').unwrap_or(&text[3..]);
    let minutes = i64::from(hours * 60 + two_digits(rest, 0)?);
    Some((Duration::mins(sign * minutes), &rest[2..]))
}
