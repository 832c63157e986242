//! One line of a recording's journals.

use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::remark::Remark;
use crate::base::time::{Duration, Period, Time};
use crate::formats::objects::object::Reference;
use crate::formats::objects::scalar::{Stamp, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum EntryType {
    Added,
    Modified,
    Deleted,
    /// An object was missing from a new list, so it was deleted during a gap.
    Vanished,
    /// The pods were being watched, so all that was written of them still held.
    Heartbeat,
    /// The pods could no longer be watched. The next heartbeat tells that they are again.
    Lost,
    Gap,
    /// A cluster answered for the first time.
    Connected,
    Remark,
    /// The trouble that a remark told of has passed, and cost nothing.
    Withdrawn,
    /// The recorder was stopped, and nothing will be added.
    End,
    /// One that a later release has added.
    #[serde(other)]
    Unknown,
}

/// The first three types are watch events as Kubernetes has them, with a time.
#[derive(Clone, Deserialize, Serialize)]
pub struct Entry<'a> {
    pub r#type: EntryType,
    pub seen: Stamp,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub object: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<Reference>,
    /// The start of a gap, which ends at `seen`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Stamp>,
    /// What a gap is in, for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<Remark>,
    /// The kubeconfig's name for the cluster that answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<Text>,
}

impl Entry<'_> {
    pub fn new(r#type: EntryType, seen: Time) -> Self {
        Self {
            r#type,
            seen: Stamp(Some(seen.whole_millis())),
            object: None,
            reference: None,
            since: None,
            resource: None,
            remark: None,
            context: None,
        }
    }

    pub fn gap(period: Period, resource: &str) -> Self {
        Self {
            since: Some(Stamp(Some(period.start.whole_millis()))),
            resource: Some(resource.to_owned()),
            ..Self::new(EntryType::Gap, period.end)
        }
    }

    pub fn moved_by(&self, offset: Duration) -> Self {
        let moved = |stamp: Stamp| Stamp(stamp.0.map(|time| time + offset));
        Self {
            seen: moved(self.seen),
            since: self.since.map(moved),
            ..self.clone()
        }
    }

    /// With its line feed.
    #[expect(clippy::missing_panics_doc, reason = "no entry can fail to serialize")]
    pub fn line(&self) -> Vec<u8> {
        let mut line = serde_json::to_vec(self).expect("an entry has only strings for keys");
        line.push(b'\n');
        line
    }
}

/// `2026-02-27T01:24:00.611Z`
pub fn timestamp(time: Time) -> String {
    DateTime::from_timestamp_micros(time.0)
        .unwrap_or_default()
        .to_rfc3339_opts(SecondsFormat::Millis, true)
}
