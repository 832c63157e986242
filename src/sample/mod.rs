//! Bring-ups that the project makes itself, for the demo, the tests and the benchmark.
//!
//! A [`Scenario`] writes an API server's log. An [`Installation`] writes all else that an install leaves behind.

mod artifacts;
mod events;
mod gitops;
mod installation;
mod objects;
mod openstack;
mod openstack_install;
mod playbook;
mod scenario;
mod workload;

pub use artifacts::{Artifacts, ContainerLog, json_list, yaml, yaml_list};
pub use gitops::stuck_chain;
pub use installation::Installation;
pub use openstack::{Pace, openstack};
pub use openstack_install::{Variant, artifacts, install};
pub use scenario::{Call, Scenario};
pub use workload::{FOREVER, Workload};
