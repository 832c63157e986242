//! An Event, the same whether it came as an object of either API group or from one of kubectl's listings.

use super::object::Object;
use super::scalar::Text;
use crate::base::time::{Duration, Period};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// The name of the Event object; empty for one from a listing.
    pub name: Text,
    pub namespace: Text,
    /// In lower case, as listings have it: `pod`, `replicaset`.
    pub kind: Text,
    pub object: Text,
    pub uid: Text,
    /// `spec.containers{NAME}` or `spec.initContainers{NAME}`, if it is about a container.
    pub field_path: Text,
    pub is_warning: bool,
    pub reason: Text,
    pub message: Text,
    /// Repeats are merged into one Event.
    pub count: u32,
    pub when: When,
}

/// From its first occurrence to its last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    At(Period),
    /// Before kubectl printed it, at a time that it does not state.
    Ago {
        first: Duration,
        last: Duration,
    },
}

impl Event {
    /// Its message, without the words with which a recorder of Events marks those that it has merged.
    pub fn text(&self) -> &str {
        self.message
            .strip_prefix("(combined from similar events): ")
            .unwrap_or(&self.message)
    }

    /// The same, to keep.
    pub fn own_message(&self) -> Text {
        if self.text().len() == self.message.len() {
            return self.message.clone();
        }
        Text::new(self.text())
    }

    pub fn of_object(event: Object) -> Option<Self> {
        let about = event.involved_object.or(event.regarding)?;
        let series = event.series.unwrap_or_default();
        let first = [
            event.first_timestamp,
            event.deprecated_first_timestamp,
            event.event_time,
            event.metadata.creation_timestamp,
        ];
        let first = first.into_iter().find_map(|stamp| stamp.0)?;
        let last = [
            series.last_observed_time,
            event.last_timestamp,
            event.deprecated_last_timestamp,
        ];
        let last = last.into_iter().find_map(|stamp| stamp.0).unwrap_or(first);
        let counts = [series.count, event.count, event.deprecated_count];
        Some(Self {
            name: event.metadata.name,
            namespace: about.namespace,
            kind: Text::new(&about.kind.to_lowercase()),
            object: about.name,
            uid: about.uid,
            field_path: about.field_path,
            is_warning: event.r#type == "Warning",
            reason: event.reason,
            message: if event.message.is_empty() {
                event.note
            } else {
                event.message
            },
            count: counts.into_iter().flatten().fold(1, u32::max),
            when: When::At(Period::new(first, last)),
        })
    }
}
