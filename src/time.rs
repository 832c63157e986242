//! Instants, lengths of time and zones as plain integers, and how they are written for people.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Neg, Sub};
use std::str::FromStr;
use std::time::SystemTime;

use chrono::{DateTime, FixedOffset, NaiveDateTime, SecondsFormat, Utc};

/// Microseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

/// A signed length of time in microseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(pub i64);

/// How far a log's clock is ahead of UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Zone(pub Span);

impl Time {
    pub const MIN: Self = Self(i64::MIN / 4);
    pub const MAX: Self = Self(i64::MAX / 4);

    pub fn now() -> Self {
        SystemTime::now().into()
    }

    pub fn from_rfc3339(text: &str) -> Option<Self> {
        text.parse::<DateTime<FixedOffset>>().ok().map(|time| Self(time.timestamp_micros()))
    }

    pub fn since_midnight(self) -> Span {
        Span(self.0.rem_euclid(Span::DAY.0))
    }

    pub fn whole_millis(self) -> Self {
        Self(self.0 - self.0.rem_euclid(1000))
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(DateTime::<Utc>::from(time).timestamp_micros())
    }
}

impl Zone {
    /// What a wall clock in this zone showed at `time`.
    pub fn civil(self, time: Time) -> NaiveDateTime {
        DateTime::from_timestamp_micros((time + self.0).0).unwrap_or_default().naive_utc()
    }

    pub fn instant(self, civil: NaiveDateTime) -> Time {
        Time(civil.and_utc().timestamp_micros()) - self.0
    }

    pub fn clock(self, time: Time) -> String {
        self.civil(time).format("%H:%M:%S").to_string()
    }

    pub fn clock_millis(self, time: Time) -> String {
        self.civil(time).format("%H:%M:%S%.3f").to_string()
    }

    pub fn date_and_clock(self, time: Time) -> String {
        self.civil(time).format("%Y-%m-%d %H:%M:%S").to_string()
    }

    pub fn rfc3339(self, time: Time) -> String {
        let utc = DateTime::from_timestamp_micros(time.0).unwrap_or_default();
        let offset = FixedOffset::east_opt(self.0.as_secs() as i32);
        offset
            .map_or(utc.fixed_offset(), |offset| utc.with_timezone(&offset))
            .to_rfc3339_opts(SecondsFormat::Micros, true)
    }
}

impl FromStr for Zone {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("utc") || text == "Z" {
            return Ok(Self::default());
        }
        let offset: FixedOffset = text.parse().map_err(|_| "expected UTC or an offset such as +02:00 or -05:00")?;
        Ok(Self(Span::secs(offset.local_minus_utc().into())))
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_secs() / 60 {
            0 => f.write_str("UTC"),
            m => write!(f, "UTC{}{:02}:{:02}", if m < 0 { '-' } else { '+' }, m.abs() / 60, m.abs() % 60),
        }
    }
}

impl Span {
    pub const ZERO: Self = Self(0);
    pub const DAY: Self = Self::mins(24 * 60);
    /// The longest duration that a log is believed about.
    pub const LONGEST: Self = Self(30 * Self::DAY.0);

    pub const fn millis(millis: i64) -> Self {
        Self(millis * 1000)
    }

    pub const fn secs(secs: i64) -> Self {
        Self::millis(secs * 1000)
    }

    pub const fn mins(mins: i64) -> Self {
        Self::secs(mins * 60)
    }

    pub const fn as_millis(self) -> i64 {
        self.0 / 1000
    }

    pub const fn as_secs(self) -> i64 {
        self.0 / 1_000_000
    }

    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / 1e6
    }

    pub const fn abs(self) -> Self {
        Self(self.0.abs())
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor) as i64)
    }

    /// What is left after taking away the nearest whole number of quarter hours, by which all zones differ.
    pub fn off_quarter_hour(self) -> Self {
        const QUARTER: i64 = Span::mins(15).0;
        Self((self.0 + QUARTER / 2).rem_euclid(QUARTER) - QUARTER / 2)
    }

    /// Reads a Go duration such as `1m2.5s` or `232.8µs`. Anything over [`Span::LONGEST`] is refused.
    #[inline(always)]
    pub fn parse(mut text: &[u8]) -> Option<Self> {
        let mut total = 0;
        loop {
            let (whole, rest) =
                leading_number(text, 9).filter(|(_, rest)| !rest.first().is_some_and(u8::is_ascii_digit))?;
            let (millionths, rest) = rest.strip_prefix(b".").map_or(Some((0, rest)), leading_millionths)?;
            let (unit, rest): (i64, _) = match rest {
                [b'm', b's', rest @ ..] => (1000, rest),
                [b's', rest @ ..] => (1_000_000, rest),
                [b'u', b's', rest @ ..] | [0xC2, 0xB5, b's', rest @ ..] => (1, rest),
                [b'n', b's', rest @ ..] => (0, rest),
                [b'm', rest @ ..] => (60_000_000, rest),
                [b'h', rest @ ..] => (3_600_000_000, rest),
                _ => return None,
            };
            total += whole * unit + (millionths.unsigned_abs() * unit.unsigned_abs() / 1_000_000) as i64;
            if rest.is_empty() || total > Self::LONGEST.0 {
                return (total <= Self::LONGEST.0).then_some(Self(total));
            }
            text = rest;
        }
    }

    /// At the precision of a request: `514ms`, `3.31s`, `1m05s`.
    pub fn precise(self) -> String {
        match self.as_millis() {
            millis @ 0..1000 => format!("{millis}ms"),
            millis @ 1000..10_000 => format!("{}.{:02}s", millis / 1000, millis % 1000 / 10),
            millis @ 10_000..60_000 => format!("{}.{}s", millis / 1000, millis % 1000 / 100),
            _ => self.to_string(),
        }
    }

    pub const fn nearest_secs(self) -> i64 {
        Self(self.0 + self.0.signum() * 500_000).as_secs()
    }

    /// As a difference, to the nearest second: `+5m52s`, `-33s`, `0s`.
    pub fn signed(self) -> String {
        match self.nearest_secs() {
            0 => "0s".to_owned(),
            secs => format!("{}{}", if secs < 0 { '-' } else { '+' }, Self::secs(secs.abs())),
        }
    }
}

/// At the precision of a phase: `<1s`, `42s`, `3m58s`, `1h06m`, `2d03h`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.as_secs() {
            ..=0 => "<1s".to_owned(),
            s @ 1..60 => format!("{s}s"),
            s @ 60..3600 => format!("{}m{:02}s", s / 60, s % 60),
            s @ 3600..86_400 => format!("{}h{:02}m", s / 3600, s % 3600 / 60),
            s => format!("{}d{:02}h", s / 86_400, s % 86_400 / 3600),
        })
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text.as_bytes()).ok_or_else(|| format!("`{text}` is not a duration such as 500ms, 1.5s or 2m"))
    }
}

/// The value of one to eighteen ASCII digits.
#[inline]
pub fn digits(text: &[u8]) -> Option<i64> {
    leading_number(text, 18).filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value)
}

/// The value of the one to `most` digits that `text` starts with, and what follows them.
#[inline(always)]
pub fn leading_number(text: &[u8], most: usize) -> Option<(i64, &[u8])> {
    let (mut value, mut len) = (0, 0);
    while let Some(digit @ 0..10) = text.get(len).filter(|_| len < most).map(|byte| byte.wrapping_sub(b'0')) {
        (value, len) = (value * 10 + i64::from(digit), len + 1);
    }
    (len > 0).then(|| (value, &text[len..]))
}

/// The digits after a decimal point, in millionths, and what follows all of them.
#[inline(always)]
pub fn leading_millionths(text: &[u8]) -> Option<(i64, &[u8])> {
    let six = || text.split_first_chunk::<6>().and_then(|(six, rest)| Some((fixed_digits(*six)?, rest)));
    let fewer = || {
        leading_number(text, 6).map(|(value, rest)| (value * 10_i64.pow(6 - (text.len() - rest.len()) as u32), rest))
    };
    let (value, rest) = six().or_else(fewer)?;
    Some((value, &rest[rest.iter().take_while(|byte| byte.is_ascii_digit()).count()..]))
}

/// Eight digits as eight bytes of their values, first digit lowest.
#[inline(always)]
fn digit_values(text: [u8; 8]) -> Option<u64> {
    let values = u64::from_le_bytes(text) ^ u64::from_le_bytes([b'0'; 8]);
    // Adding six carries a value over nine out of its low four bits.
    ((values | values.wrapping_add(0x0606_0606_0606_0606)) & 0xf0f0_f0f0_f0f0_f0f0 == 0).then_some(values)
}

/// [`digits`] for the fixed fields of a timestamp, up to eight, all at once: as pairs, then fours, then the whole.
#[inline(always)]
pub fn fixed_digits<const N: usize>(text: [u8; N]) -> Option<i64> {
    let mut padded = [b'0'; 8];
    padded[8 - N..].copy_from_slice(&text);
    let values = digit_values(padded)?;
    let pairs = (values * 10 + (values >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours & 0xffff) * 10_000 + (fours >> 32)) as i64)
}

/// Reads `hh:mm:ss` from the start of `text`.
#[inline(always)]
pub fn time_of_day(text: &[u8]) -> Option<Span> {
    // This turns the colons, and only those, into zeros.
    const COLONS: u64 = u64::from_le_bytes(*b"00:00:00") ^ u64::from_le_bytes(*b"00000000");
    let values = digit_values((u64::from_le_bytes(*text.first_chunk()?) ^ COLONS).to_le_bytes())?;
    let [hour, _, _, minute, _, _, second, _] = (values * 10 + (values >> 8)).to_le_bytes().map(i64::from);
    let has_colons = values & 0x0000_ff00_00ff_0000 == 0;
    (has_colons && hour < 24 && minute < 60 && second <= 60).then(|| Span::secs(hour * 3600 + minute * 60 + second))
}

impl Add<Span> for Time {
    type Output = Self;
    fn add(self, span: Span) -> Self {
        Self(self.0 + span.0)
    }
}

impl Sub<Span> for Time {
    type Output = Self;
    fn sub(self, span: Span) -> Self {
        Self(self.0 - span.0)
    }
}

impl Sub for Time {
    type Output = Span;
    fn sub(self, earlier: Self) -> Span {
        Span(self.0 - earlier.0)
    }
}

impl Add for Span {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Span {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Span {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Neg for Span {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Sum for Span {
    fn sum<I: Iterator<Item = Self>>(spans: I) -> Self {
        spans.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_go_durations() {
        for (text, micros) in [("1m5.200211s", 65_200_211), ("232.8µs", 232), ("514.71822ms", 514_718), ("40ns", 0)] {
            assert_eq!(Span::parse(text.as_bytes()), Some(Span(micros)), "{text}");
        }
    }

    #[test]
    fn refuses_malformed_and_absurd_durations() {
        for text in ["", "5", "s", "-1s", "1.5x", "2562047h47m16s", "99999999999999999999ms"] {
            assert_eq!(Span::parse(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn one_wrong_byte_spoils_a_clock_time() {
        assert_eq!((time_of_day(b"23:59:07"), fixed_digits(*b"098765")), (Some(Span::secs(86_347)), Some(98_765)));
        for (place, byte) in (0..8).flat_map(|place| (0..=255).map(move |byte: u8| (place, byte))) {
            let mut text = *b"10:00:00";
            let is_right = if text[place] == b':' { byte == b':' } else { byte.is_ascii_digit() };
            text[place] = byte;
            assert!(is_right || time_of_day(&text).is_none(), "{text:?}");
        }
    }

    #[test]
    fn writes_spans_without_rounding_up() {
        assert_eq!(Span::millis(238_999).to_string(), "3m58s");
        assert_eq!(Span::millis(3319).precise(), "3.31s");
    }

    #[test]
    fn writes_differences_to_the_nearest_second() {
        assert_eq!([351_600, -32_500, -499].map(|millis| Span::millis(millis).signed()), ["+5m52s", "-33s", "0s"]);
    }

    #[test]
    fn a_zone_moves_the_clock_and_keeps_the_instant() {
        let (zone, time) = ("-05:30".parse::<Zone>().unwrap(), Time::from_rfc3339("2025-01-01T03:00:00Z").unwrap());
        assert_eq!(zone.rfc3339(time), "2024-12-31T21:30:00.000000-05:30");
        assert_eq!(zone.to_string(), "UTC-05:30");
    }
}
