//! What identifies a row.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

use crate::analysis::install::Workload;
use crate::base::time::Time;
use crate::model::RecordId;

const NO_RECORD: RecordId = RecordId {
    log: u32::MAX,
    index: u32::MAX,
};

/// It outlives sorting, filtering and new data, which a row number does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowKey {
    pub time: Time,
    /// No timeline has it if the row is no record's.
    pub id: RecordId,
    pub name: RowName,
}

/// Tells apart rows that have the same record, or none. The default is for a row that is simply its record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowName(u64);

impl RowName {
    pub fn new(identity: impl Hash) -> Self {
        Self(FixedState::default().hash_one(identity))
    }
}

impl From<&Workload> for RowName {
    fn from(workload: &Workload) -> Self {
        Self::new((&workload.namespace, &workload.kind, &workload.name))
    }
}

impl RowKey {
    pub fn new(time: Time, id: RecordId) -> Self {
        Self {
            time,
            id,
            name: RowName::default(),
        }
    }

    /// Only a time.
    pub fn at(time: Time) -> Self {
        Self::new(time, NO_RECORD)
    }

    pub fn maybe_record(time: Time, id: Option<RecordId>) -> Self {
        Self::new(time, id.unwrap_or(NO_RECORD))
    }

    pub fn named(self, name: RowName) -> Self {
        Self { name, ..self }
    }

    pub fn record(self) -> Option<RecordId> {
        (self.id != NO_RECORD).then_some(self.id)
    }

    pub fn is_named(self) -> bool {
        self.name != RowName::default()
    }

    /// Whether the two are one row, although its time may have been corrected.
    pub fn is_same_row(self, other: Self) -> bool {
        (self.id, self.name) == (other.id, other.name)
            && (self.is_named() || self.record().is_some())
    }
}

impl Default for RowKey {
    fn default() -> Self {
        Self::at(Time::default())
    }
}
