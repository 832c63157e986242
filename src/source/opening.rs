//! When a file's first record was written, which orders a server's files and shows up copies.

use bstr::ByteSlice;
use chrono::Datelike;

use crate::frame::Framer;
use crate::parse::{Audit, Line, Stamp};
use crate::time::{Span, Time, Zone};

/// A place in a year, since klog does not say which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opening(Span);

impl Opening {
    const YEAR: i64 = 12 * 31 * Span::DAY.0;

    /// Of the first record in some decoded text.
    pub fn of(text: &[u8]) -> Option<Self> {
        let mut framer = Framer::default();
        text.chunks(4096)
            .find_map(|chunk| Self::after(&mut framer, chunk))
            .or_else(|| Self::first_in(&mut framer, true))
    }

    pub fn after(framer: &mut Framer, bytes: &[u8]) -> Option<Self> {
        framer.push(bytes);
        Self::first_in(framer, false)
    }

    pub fn first_in(framer: &mut Framer, at_end: bool) -> Option<Self> {
        let blocks = if at_end { framer.finish() } else { framer.take() };
        blocks.iter().flat_map(|block| block.text.lines()).find_map(|line| {
            let audit = || Some(Stamp::Absolute(Audit::parse(line)?.time()?));
            let (month, day, clock) = match Line::parse(line).map(|line| line.stamp).or_else(audit)? {
                Stamp::Local { month, day, clock, .. } => (month.into(), day.into(), clock),
                Stamp::Absolute(time) => month_day_clock(time),
                Stamp::Missing => return None,
            };
            Some(Self(Span(((month - 1) * 31 + day - 1) * Span::DAY.0) + clock))
        })
    }

    /// Negative if `other` is later. Of the two ways round the year, the shorter is taken.
    pub fn since(self, other: Self) -> Span {
        Span((self.0.0 - other.0.0 + Self::YEAR / 2).rem_euclid(Self::YEAR) - Self::YEAR / 2)
    }
}

fn month_day_clock(time: Time) -> (i64, i64, Span) {
    let civil = Zone::default().civil(time);
    (civil.month().into(), civil.day().into(), time.since_midnight())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn january_follows_december() {
        let opening = |stamp: &str| Opening::of(format!("I{stamp}.000000       1 a.go:1] x").as_bytes()).unwrap();
        assert_eq!(opening("0101 00:00:01").since(opening("1231 23:59:59")), Span::secs(2));
    }
}
