//! A length of time: how logs write it, and how it is written for people.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Neg, Sub};
use std::str::FromStr;

use super::digits::{leading_millionths, leading_number, seconds_of_day};

/// A signed length of time in microseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration(pub i64);

impl Duration {
    pub const ZERO: Self = Self(0);
    pub const DAY: Self = Self::mins(24 * 60);
    /// A longer duration in a log is taken to be damage.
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
        const QUARTER: i64 = Duration::mins(15).0;
        Self((self.0 + QUARTER / 2).rem_euclid(QUARTER) - QUARTER / 2)
    }

    /// Reads a Go duration such as `1m2.5s` or `232.8µs`. Anything over [`Duration::LONGEST`] is refused.
    #[inline(always)]
    pub fn parse(mut text: &[u8]) -> Option<Self> {
        let mut total = 0;
        loop {
            let (whole, rest) = leading_number(text, 9)?;
            let (millionths, rest) = match rest.strip_prefix(b".") {
                Some(fraction) => leading_millionths(fraction)?,
                None => (0, rest),
            };
            // In microseconds. A tenth digit of the whole number is no unit either, and is refused here.
            let (unit, rest): (i64, _) = match rest {
                [b'm', b's', rest @ ..] => (1000, rest),
                [b's', rest @ ..] => (1_000_000, rest),
                [b'u', b's', rest @ ..] | [0xC2, 0xB5, b's', rest @ ..] => (1, rest),
                [b'n', b's', rest @ ..] => (0, rest),
                [b'm', rest @ ..] => (60_000_000, rest),
                [b'h', rest @ ..] => (3_600_000_000, rest),
                _ => return None,
            };
            let fraction = millionths.unsigned_abs() * unit.unsigned_abs() / 1_000_000;
            total += whole * unit + fraction as i64;
            if total > Self::LONGEST.0 {
                return None;
            }
            if rest.is_empty() {
                return Some(Self(total));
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
            secs => format!(
                "{}{}",
                if secs < 0 { '-' } else { '+' },
                Self::secs(secs.abs())
            ),
        }
    }
}

/// At the precision of a phase, to the nearest second: `<1s`, `42s`, `3m58s`, `1h06m`, `2d03h`.
impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.nearest_secs() {
            ..=0 => "<1s".to_owned(),
            s @ 1..60 => format!("{s}s"),
            s @ 60..3600 => format!("{}m{:02}s", s / 60, s % 60),
            s @ 3600..86_400 => format!("{}h{:02}m", s / 3600, s % 3600 / 60),
            s => format!("{}d{:02}h", s / 86_400, s % 86_400 / 3600),
        })
    }
}

impl FromStr for Duration {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text.as_bytes())
            .ok_or_else(|| format!("`{text}` is not a duration such as 500ms, 1.5s or 2m"))
    }
}

/// Reads `hh:mm:ss` from the start of `text`.
#[inline(always)]
pub fn time_of_day(text: &[u8]) -> Option<Duration> {
    seconds_of_day(text).map(Duration::secs)
}

impl Add for Duration {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Duration {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Duration {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Neg for Duration {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Sum for Duration {
    fn sum<I: Iterator<Item = Self>>(durations: I) -> Self {
        durations.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::time::fixed_digits;

    #[test]
    fn reads_go_durations() {
        for (text, micros) in [
            ("1m5.200211s", 65_200_211),
            ("232.8µs", 232),
            ("514.71822ms", 514_718),
            ("40ns", 0),
        ] {
            assert_eq!(
                Duration::parse(text.as_bytes()),
                Some(Duration(micros)),
                "{text}"
            );
        }
    }

    #[test]
    fn refuses_malformed_and_absurd_durations() {
        for text in [
            "",
            "5",
            "s",
            "-1s",
            "1.5x",
            "2562047h47m16s",
            "99999999999999999999ms",
        ] {
            assert_eq!(Duration::parse(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn one_wrong_byte_spoils_a_clock_time() {
        assert_eq!(
            (time_of_day(b"23:59:07"), fixed_digits(*b"098765")),
            (Some(Duration::secs(86_347)), Some(98_765))
        );
        for (place, byte) in (0..8).flat_map(|place| (0..=255).map(move |byte: u8| (place, byte))) {
            let mut text = *b"10:00:00";
            let is_right = if text[place] == b':' {
                byte == b':'
            } else {
                byte.is_ascii_digit()
            };
            text[place] = byte;
            assert!(is_right || time_of_day(&text).is_none(), "{text:?}");
        }
    }

    #[test]
    fn writes_lengths_as_differences_are_written() {
        assert_eq!(Duration::millis(238_999).to_string(), "3m59s");
        assert_eq!(Duration::millis(238_999).signed(), "+3m59s");
        assert_eq!(Duration::millis(3319).precise(), "3.31s");
    }

    #[test]
    fn writes_differences_to_the_nearest_second() {
        assert_eq!(
            [351_600, -32_500, -499].map(|millis| Duration::millis(millis).signed()),
            ["+5m52s", "-33s", "0s"]
        );
    }
}
