//! Time zones, and a moment as a wall clock shows it.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, FixedOffset, NaiveDateTime, Offset, SecondsFormat, TimeZone as _};
use chrono_tz::Tz;

use super::duration::Duration;
use super::instant::Time;

/// How far a log's clock is ahead of UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Zone(pub Duration);

impl Zone {
    fn east(offset: FixedOffset) -> Self {
        Self(Duration::secs(offset.local_minus_utc().into()))
    }

    /// What a wall clock in this zone showed at `time`.
    pub fn civil(self, time: Time) -> NaiveDateTime {
        DateTime::from_timestamp_micros((time + self.0).0)
            .unwrap_or_default()
            .naive_utc()
    }

    pub fn instant(self, civil: NaiveDateTime) -> Time {
        Time(civil.and_utc().timestamp_micros()) - self.0
    }

    /// A time with no date is shown by how long before the paste it was: `-3m20s`.
    pub fn clock(self, time: Time) -> String {
        if time.is_undated() {
            return (time - Time::UNDATED).signed();
        }
        self.civil(time).format("%H:%M:%S").to_string()
    }

    pub fn clock_millis(self, time: Time) -> String {
        if time.is_undated() {
            return self.clock(time);
        }
        self.civil(time).format("%H:%M:%S%.3f").to_string()
    }

    pub fn date_and_clock(self, time: Time) -> String {
        if time.is_undated() {
            return self.clock(time);
        }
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

/// The zone of a clock, as a user names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeZone {
    Fixed(Zone),
    /// Its offset changes with summer time.
    Named(Tz),
}

impl TimeZone {
    /// The offset that applied when the clock showed `civil`. The hour that repeats at the end of summer time is taken
    /// for the first of the two, unless that would put it well before `previous`.
    pub fn offset_at(self, civil: NaiveDateTime, previous: Option<Time>) -> Zone {
        let named = match self {
            Self::Fixed(zone) => return zone,
            Self::Named(named) => named,
        };
        let zone = |offset: <Tz as chrono::TimeZone>::Offset| Zone::east(offset.fix());
        let candidates = named.offset_from_local_datetime(&civil);
        let follows_previous = |zone: &Zone| {
            previous.is_none_or(|previous| zone.instant(civil) + Duration::mins(1) >= previous)
        };
        let first = candidates.earliest().map(zone).filter(follows_previous);
        first
            .or(candidates.latest().map(zone))
            .unwrap_or_else(|| zone(named.offset_from_utc_datetime(&civil)))
    }
}

impl FromStr for TimeZone {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("utc") || text == "Z" {
            return Ok(Self::Fixed(Zone::default()));
        }
        let fixed = text.parse().map(|offset| Self::Fixed(Zone::east(offset)));
        fixed
            .or_else(|_| text.parse().map(Self::Named))
            .map_err(|_| "expected UTC, a name such as Europe/Berlin, or an offset such as +02:00")
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_secs() / 60 {
            0 => f.write_str("UTC"),
            m => write!(
                f,
                "UTC{}{:02}:{:02}",
                if m < 0 { '-' } else { '+' },
                m.abs() / 60,
                m.abs() % 60
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_moves_the_clock_and_keeps_the_instant() {
        let time = Time::from_rfc3339("2025-01-01T03:00:00Z").unwrap();
        let zone = "-05:30"
            .parse::<TimeZone>()
            .unwrap()
            .offset_at(NaiveDateTime::default(), None);
        assert_eq!(zone.rfc3339(time), "2024-12-31T21:30:00.000000-05:30");
        assert_eq!(zone.to_string(), "UTC-05:30");
    }
}
