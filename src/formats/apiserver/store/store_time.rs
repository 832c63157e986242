//! The time that a store gave a row. It orders the rows and tells the year; a record keeps its own time.

use chrono::{Datelike, NaiveDate, NaiveTime};

use super::vocabulary::VOCABULARY;
use crate::base::time::{Time, Zone};

/// Microseconds since the epoch from 2001 to 2200. No two units of time give numbers in this range for one date.
const PLAUSIBLE: std::ops::Range<i128> = 1_000_000_000_000_000..7_258_118_400_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreTime {
    Exact(Time),
    /// In a zone that the row does not state, and held as if that were UTC.
    Civil(Time),
    /// The same, with a date such as 3/4/2026.
    Ambiguous {
        month_first: Time,
        day_first: Time,
    },
}

impl StoreTime {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        Time::from_rfc3339(text)
            .or_else(|| since_epoch(text))
            .map(Self::Exact)
            .or_else(|| civil(text))
    }

    /// As a wrapper would state it. A time without a zone is cut down to its date, so that it proves no zone.
    pub fn for_wrapper(self) -> Option<String> {
        let utc = Zone::default();
        match self {
            Self::Exact(time) => Some(utc.rfc3339(time)),
            Self::Civil(time) => Some(utc.civil(time).date().to_string()),
            Self::Ambiguous { .. } => None,
        }
    }

    /// Nothing if the date can be read in two ways.
    pub fn known(self) -> Option<Time> {
        match self {
            Self::Exact(time) | Self::Civil(time) => Some(time),
            Self::Ambiguous { .. } => None,
        }
    }
}

/// Seconds, milliseconds, microseconds or nanoseconds.
fn since_epoch(text: &str) -> Option<Time> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let millionths = i128::from(whole.parse::<i64>().ok()?) * 1_000_000
        + i128::from(format!("{fraction:0<6.6}").parse::<u32>().ok()?);
    let micros = [1, 1_000, 1_000_000, 1_000_000_000]
        .into_iter()
        .map(|per_second| millionths / per_second)
        .find(|micros| PLAUSIBLE.contains(micros))?;
    Some(Time(micros as i64))
}

fn civil(text: &str) -> Option<StoreTime> {
    let times = &VOCABULARY.times;
    let with_date = |format: &String| {
        let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
        // `%Y` takes two digits too, and would put the row in the first century.
        let date = Some(date).filter(|date| (2001..2200).contains(&date.year()))?;
        let clock = rest
            .trim_start_matches([' ', ',', '@', 'T'])
            .replace(',', ".");
        let mut formats = times.clocks.iter();
        let clock = formats.find_map(|format| NaiveTime::parse_from_str(&clock, format).ok())?;
        Some(Zone::default().instant(date.and_time(clock)))
    };
    if let Some(time) = times.dates.iter().find_map(with_date) {
        return Some(StoreTime::Civil(time));
    }
    match (with_date(&times.month_first), with_date(&times.day_first)) {
        (Some(month_first), Some(day_first)) if month_first != day_first => {
            Some(StoreTime::Ambiguous {
                month_first,
                day_first,
            })
        }
        (month_first, day_first) => month_first.or(day_first).map(StoreTime::Civil),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stores_way_of_writing_a_time_is_read() {
        let time = Time::from_rfc3339("2025-05-14T13:04:05.678Z").unwrap();
        for text in [
            "2025-05-14T15:04:05.678+02:00",
            "1747227845.678",
            "1747227845678",
            "1747227845678000",
            "1747227845678000123",
        ] {
            assert_eq!(
                StoreTime::parse(text),
                Some(StoreTime::Exact(time)),
                "{text}"
            );
        }
        for text in [
            "2025-05-14 13:04:05.678",
            "5/14/2025, 1:04:05.678\u{202f}PM",
            "14/05/2025, 13:04:05.678",
            "14.5.2025, 13:04:05,678",
            "May 14, 2025 @ 13:04:05.678",
        ] {
            assert_eq!(
                StoreTime::parse(text),
                Some(StoreTime::Civil(time)),
                "{text}"
            );
        }
    }

    #[test]
    fn what_a_spreadsheet_has_mangled_is_no_time() {
        for text in ["04:05.7", "1.74723E+12", "5/14/25 13:04", "45791.54", ""] {
            assert_eq!(StoreTime::parse(text), None, "{text}");
        }
    }
}
