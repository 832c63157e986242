//! The periods of Events, some of which are known only by a rough age.

use super::workload::TimedEvent;
use crate::formats::objects::event::When;
use crate::model::Cluster;

/// An Event whose age was too rough to give it a time still tells a cause.
pub fn timed_events(cluster: &Cluster) -> Vec<TimedEvent> {
    let timed = cluster.events().map(|seen| TimedEvent {
        seen: seen.clone(),
        period: match seen.event.when {
            When::At(period) => Some(period),
            When::Ago { .. } => None,
        },
    });
    timed.collect()
}
