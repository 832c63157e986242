//! Finds the periods that hold a moment, without going through them all.

use crate::base::time::{Period, Time};

pub struct PeriodIndex {
    /// By start.
    entries: Vec<Entry>,
}

struct Entry {
    index: usize,
    period: Period,
    /// The place of the nearest entry before it that ends later.
    outlasted_by: Option<usize>,
}

impl PeriodIndex {
    /// Each period keeps its place in `periods` as its index.
    pub fn new(periods: impl Iterator<Item = Option<Period>>) -> Self {
        let mut indexed: Vec<(usize, Period)> = periods
            .enumerate()
            .filter_map(|(index, period)| Some((index, period?)))
            .collect();
        indexed.sort_by_key(|(_, period)| period.start);
        let mut this = Self {
            entries: Vec::new(),
        };
        for (index, period) in indexed {
            let last = this.entries.len().checked_sub(1);
            let outlasted_by = this.last_reaching(last, Time(period.end.0 + 1));
            this.entries.push(Entry {
                index,
                period,
                outlasted_by,
            });
        }
        this
    }

    /// Each with its index. The one that began last comes first.
    pub fn at(&self, time: Time) -> impl Iterator<Item = (usize, Period)> {
        let begun = self
            .entries
            .partition_point(|entry| entry.period.start <= time);
        let first = self.last_reaching(begun.checked_sub(1), time);
        let places = std::iter::successors(first, move |place| {
            self.last_reaching(place.checked_sub(1), time)
        });
        places.map(|place| (self.entries[place].index, self.entries[place].period))
    }

    /// The last entry, up to the one at `place`, that lasts until `time`.
    fn last_reaching(&self, place: Option<usize>, time: Time) -> Option<usize> {
        let mut longer = std::iter::successors(place, |&place| self.entries[place].outlasted_by);
        longer.find(|&place| self.entries[place].period.end >= time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_period_is_found_behind_short_ones_that_ended_earlier() {
        let period = |start, end| Period::new(Time(start), Time(end));
        let periods = [
            Some(period(0, 100)),
            None,
            Some(period(10, 20)),
            Some(period(55, 70)),
            Some(period(80, 90)),
        ];
        let found: Vec<_> = PeriodIndex::new(periods.into_iter()).at(Time(60)).collect();
        assert_eq!(found, [(3, period(55, 70)), (0, period(0, 100))]);
    }
}
