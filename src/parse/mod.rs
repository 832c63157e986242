//! Pure functions from the text of one entry to rows. Wrappers are already off, and lines already joined.

mod about;
mod anchor;
mod audit;
mod block;
mod cause;
pub mod fields;
mod http;
pub mod klog;
mod line;
mod problem;
mod row;
mod subject;
mod target;
pub mod trace;
mod webhook;

pub use about::object_of;
pub use audit::Audit;
pub use block::{Damage, Entry, EntryKind, Parser, Rows, WrapperTime};
pub use cause::{Work, child_work, step_work};
pub use line::{Line, Stamp};
pub use problem::{is_crash, message_of};
pub use row::*;
pub use webhook::denial_reason;
