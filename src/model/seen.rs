//! An object as it was last seen, with what earlier versions of it showed.

use std::collections::BTreeSet;

use super::source::Place;
use crate::base::time::{Period, Time};
use crate::formats::objects::event::Event;
use crate::formats::objects::object::Object;
use crate::formats::objects::scalar::{Stamp, Text};

/// A pod that flaps for weeks costs no more than its first moments.
const HISTORY_LIMIT: usize = 64;

#[derive(Clone, Debug)]
pub struct Seen {
    pub object: Object,
    pub place: Place,
    pub is_deleted: bool,
    /// When a pod became ready or unready. Its status keeps only the last of these.
    pub readiness: BTreeSet<(Time, bool)>,
    /// When each attempt of a pod's containers began. Its status keeps only the last two.
    pub attempts: BTreeSet<(Time, Text)>,
}

#[derive(Clone, Debug)]
pub struct SeenEvent {
    pub event: Event,
    pub place: Place,
}

impl Seen {
    pub fn new(object: Object, place: Place) -> Self {
        let ready = object.condition("Ready");
        let readiness =
            ready.and_then(|ready| Some((ready.last_transition_time.0?, ready.status == "True")));
        let containers = object
            .status
            .init_container_statuses
            .iter()
            .chain(&object.status.container_statuses);
        let attempts = containers.flat_map(|container| {
            let details = [
                &container.state.running,
                &container.state.terminated,
                &container.last_state.terminated,
            ];
            details
                .into_iter()
                .filter_map(|detail| Some((detail.as_ref()?.started_at.0?, container.name.clone())))
        });
        Self {
            readiness: readiness.into_iter().collect(),
            attempts: attempts.collect(),
            object,
            place,
            is_deleted: false,
        }
    }

    /// The result is the same in whatever order the versions come, and however often.
    pub fn merge(&mut self, mut other: Self) {
        if other.version() > self.version() {
            std::mem::swap(self, &mut other);
        }
        self.is_deleted |= other.is_deleted;
        self.readiness = self
            .readiness
            .union(&other.readiness)
            .take(HISTORY_LIMIT)
            .copied()
            .collect();
        self.attempts = self
            .attempts
            .union(&other.attempts)
            .take(HISTORY_LIMIT)
            .cloned()
            .collect();
    }

    fn version(&self) -> (u64, Option<Period>) {
        (
            self.object.metadata.resource_version.parse().unwrap_or(0),
            self.span(),
        )
    }

    /// When a pod was deleted that had not ended, and so had been waiting until then.
    fn cut_short_at(&self) -> Stamp {
        let is_unfinished = matches!(&*self.object.status.phase, "Pending" | "Running");
        let deleted = self.object.metadata.deletion_timestamp.0;
        Stamp(deleted.filter(|_| self.is_deleted && is_unfinished))
    }

    /// From its creation to the latest change that it shows.
    pub fn span(&self) -> Option<Period> {
        let status = &self.object.status;
        let conditions = status.conditions.iter().flat_map(|condition| {
            [
                condition.last_transition_time,
                condition.last_update_time,
                condition.last_heartbeat_time,
            ]
        });
        let containers = status
            .init_container_statuses
            .iter()
            .chain(&status.container_statuses);
        let details = containers.flat_map(|container| {
            [
                &container.state.running,
                &container.state.terminated,
                &container.last_state.terminated,
            ]
        });
        let attempts = details
            .flatten()
            .flat_map(|detail| [detail.started_at, detail.finished_at]);
        let created = self.object.created()?;
        let latest = conditions
            .chain(attempts)
            .chain([status.completion_time, self.cut_short_at()])
            .filter_map(|stamp| stamp.0)
            .max();
        Some(Period::new(created, latest.unwrap_or(created)))
    }
}
