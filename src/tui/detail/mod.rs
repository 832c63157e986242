//! What there is to say about the selected row.

mod chronicle;
mod phase;
mod record;
mod request;
mod trouble;
mod waterfall;
mod workload;

pub use phase::{folded, phase};
pub use record::record;
pub use request::{renewal, request, stall};
pub use trouble::{finding, incident, noise, problem};
pub use workload::{shortened, steps, task, workload};
