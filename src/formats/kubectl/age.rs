//! The ages that kubectl prints in place of times.

use crate::base::time::Duration;

/// No object is older than Kubernetes, and a larger number could overflow.
const OLDEST: Duration = Duration(30 * 365 * Duration::DAY.0);

/// kubectl rounds down, to ever larger units: `11m` is anything from eleven minutes to just under twelve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Age {
    pub at_least: Duration,
    /// Its smallest unit.
    pub unit: Duration,
}

impl Age {
    /// Reads `4m39s`, `2d1h` or `3y12d`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = text.trim();
        let mut total = Duration::ZERO;
        let mut smallest = None;
        while !rest.is_empty() {
            let (number, letters) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
            let unit = match letters.as_bytes()[0] {
                b's' => Duration::secs(1),
                b'm' => Duration::mins(1),
                b'h' => Duration::mins(60),
                b'd' => Duration::DAY,
                b'y' => Duration(365 * Duration::DAY.0),
                _ => return None,
            };
            total += Duration(unit.0 * i64::from(number.parse::<u16>().ok()?));
            if total > OLDEST {
                return None;
            }
            smallest = Some(unit);
            rest = &letters[1..];
        }
        // Below ten minutes, only seconds that are zero are left out.
        let is_exact = total < Duration::mins(10);
        let unit = smallest.map(|unit| if is_exact { Duration::secs(1) } else { unit })?;
        Some(Self {
            at_least: total,
            unit,
        })
    }

    pub fn is_exact(self) -> bool {
        self.unit == Duration::secs(1)
    }
}

/// When an Event first and last occurred, and how often.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrences {
    pub first: Age,
    pub last: Age,
    pub count: u32,
}

impl Occurrences {
    /// Reads `4m39s`, or `12m (x4 over 13m)` for an Event that was repeated.
    pub fn parse(text: &str) -> Option<Self> {
        let (last, repeats) = text.split_once("(x").unwrap_or((text, ""));
        let (count, first) = repeats
            .trim_end_matches(')')
            .split_once("over")
            .unwrap_or(("1", last));
        // An age is `<invalid>` if the clocks disagree, which shows only in what has just happened.
        let age = |text: &str| {
            Age::parse(if text.trim() == "<invalid>" {
                "0s"
            } else {
                text
            })
        };
        let last = age(last)?;
        Some(Self {
            first: age(first).unwrap_or(last).max(last),
            last,
            count: count.trim().parse::<u32>().ok()?.max(1),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_is_as_exact_as_its_last_unit() {
        let seconds =
            |text| Age::parse(text).map(|age| (age.at_least.as_secs(), age.unit.as_secs()));
        assert_eq!(seconds("4m39s"), Some((279, 1)));
        assert_eq!(seconds("5m"), Some((300, 1)));
        assert_eq!(seconds("12m"), Some((720, 60)));
        assert_eq!(seconds("2d1h"), Some((49 * 3600, 3600)));
        assert_eq!(seconds("1y2d"), Some((367 * 86_400, 86_400)));
        for no_age in ["", "12", "m", "<unknown>", "1Gi", "65535y", "5é"] {
            assert_eq!(seconds(no_age), None, "{no_age}");
        }
    }
}
