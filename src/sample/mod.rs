//! Logs that the project makes itself, for the demo, the tests and the benchmark.

mod openstack;
mod scenario;

pub use openstack::{Pace, openstack};
pub use scenario::{Call, Scenario};
