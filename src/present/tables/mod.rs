//! The columns of every table that more than one front end shows.

pub mod install;
pub mod runs;
pub mod server;

use super::Clock;
use super::table::Column;
use crate::analysis::Snapshot;

/// A column of times of day.
fn clock(snapshot: &Snapshot, title: &str) -> Column {
    Column::name(title, snapshot.clock(snapshot.start).len())
}
