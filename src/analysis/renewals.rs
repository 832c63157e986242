//! The slowest renewal of each leader's Lease.

use foldhash::HashMap;

use super::replay::Item;
use crate::base::names::Name;
use crate::base::time::{Duration, Time};
use crate::formats::apiserver::Record;

/// Slow requests that follow within this are one stall, or one renewal.
pub(super) const FOLLOWS: Duration = Duration::millis(100);
/// Starts and totals are cut to milliseconds; requests that overlap by more come from different replicas.
const OVERLAP: Duration = Duration::millis(5);

/// One attempt to renew a Lease: a client's slow requests for it that follow each other, such as a read and an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Renewal {
    pub namespace: Name,
    /// Of the Lease.
    pub name: Name,
    pub client: Name,
    /// From the start of its first request to the end of its last.
    pub worst: Duration,
    pub start: Time,
    /// The row of its first request among the slow ones.
    pub row: usize,
}

impl Renewal {
    pub(super) fn end(&self) -> Time {
        self.start + self.worst
    }
}

/// What is kept of one Lease's renewals.
#[derive(Clone)]
struct Lease {
    /// The next request may still extend it.
    latest: Renewal,
    slowest: Renewal,
}

#[derive(Clone, Default)]
pub struct Renewals {
    /// By namespace and name.
    leases: HashMap<(Name, Name), Lease>,
}

impl Renewals {
    /// How many Leases had a slow renewal.
    pub fn count(&self) -> usize {
        self.leases.len()
    }

    /// The slowest renewal of each Lease, in time order.
    pub fn worst(&self) -> Vec<Renewal> {
        let mut renewals: Vec<Renewal> = self.leases.values().map(|lease| lease.slowest).collect();
        renewals.sort_unstable_by_key(|renewal| renewal.row);
        renewals
    }

    /// Adds the slow request in `row`, which is for the Lease called `name`.
    #[inline]
    pub(super) fn add(&mut self, item: &Item, record: &Record, name: Name, row: usize) {
        let alone = Renewal {
            namespace: record.namespace,
            name,
            client: record.client,
            worst: item.end() - item.start,
            start: item.start,
            row,
        };
        let Lease { latest, slowest } =
            self.leases
                .entry((record.namespace, name))
                .or_insert(Lease {
                    latest: alone,
                    slowest: alone,
                });
        let pause = item.start - latest.end();
        if latest.client == record.client && (-OVERLAP..=FOLLOWS).contains(&pause) {
            latest.worst = item.end() - latest.start;
        } else if pause >= -OVERLAP {
            *latest = alone;
        }
        // Another replica's request leaves the latest renewal as it is, but may be the slowest by itself.
        if latest.worst > slowest.worst {
            *slowest = *latest;
        }
        if alone.worst > slowest.worst {
            *slowest = alone;
        }
    }
}
