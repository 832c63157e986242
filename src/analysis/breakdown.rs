//! Who suffered: slow requests by namespace, resource, client, verb or phase. Quick requests are not in these figures.

use super::{Slow, Snapshot};
use crate::model::RecordId;
use crate::parse::Verb;
use crate::time::{Span, Time};
use crate::words::worded;

worded! {
    /// Each word is also the filter field that selects a row.
    Dimension { Namespace = "namespace", Resource = "resource", Client = "client", Verb = "verb", Phase = "component", }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Share {
    /// Empty for the requests that have none.
    pub value: String,
    pub count: usize,
    pub median: Span,
    pub p99: Span,
    pub max: Span,
    /// The start and the record of the slowest.
    pub slowest: (Time, RecordId),
}

/// Most requests first.
pub fn breakdown<'a>(snapshot: &'a Snapshot, rows: impl Iterator<Item = &'a Slow>, dimension: Dimension) -> Vec<Share> {
    let names = &snapshot.timeline.names;
    let mut groups: Vec<Option<(&str, &Slow, Vec<u32>)>> = Vec::new();
    rows.for_each(|slow| {
        let record = snapshot.timeline.record(slow.id);
        let name = match dimension {
            Dimension::Namespace => record.namespace,
            Dimension::Resource => record.resource,
            _ => record.client,
        };
        let index = match dimension {
            Dimension::Verb => record.verb.map_or(0, |verb| verb as usize + 1),
            Dimension::Phase => snapshot.phases.index_at(slow.start).map_or(0, |index| index + 1),
            _ => name.index(),
        };
        if groups.len() <= index {
            groups.resize(index + 1, None);
        }
        let (_, slowest, durations) = groups[index].get_or_insert_with(|| {
            let value = match dimension {
                Dimension::Verb => record.verb.map_or("", Verb::word),
                Dimension::Phase => snapshot.phases.at(slow.start).map_or("", |phase| &phase.name),
                _ => &names[name],
            };
            (value, slow, Vec::new())
        });
        if slow.millis > slowest.millis {
            *slowest = slow;
        }
        durations.push(slow.millis);
    });
    let share = |(value, slowest, mut durations): (&str, &Slow, Vec<u32>)| {
        let count = durations.len();
        // By nearest rank, so that each figure is a real request's.
        let [middle, high] = [50, 99].map(|percent| (count * percent).div_ceil(100) - 1);
        let median = Span::millis((*durations.select_nth_unstable(middle).1).into());
        let p99 = Span::millis((*durations[middle..].select_nth_unstable(high - middle).1).into());
        Share {
            value: value.to_owned(),
            count,
            median,
            p99,
            max: slowest.duration(),
            slowest: (slowest.start, slowest.id),
        }
    };
    let mut shares: Vec<Share> = groups.into_iter().flatten().map(share).collect();
    shares.sort_by(|a, b| (b.count, &a.value).cmp(&(a.count, &b.value)));
    shares
}
