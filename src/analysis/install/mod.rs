//! What the install waited for: workloads and their waits, the installer's tasks, the critical path and the outcome.
//!
//! The steps, each in a file of its own, are taken in [`derive`].

mod ages;
mod containers;
mod dependencies;
mod dependency;
mod derive;
mod grouping;
mod installer;
mod installer_outputs;
mod membership;
mod outcome;
mod path;
mod period_index;
mod phasing;
mod playbooks;
mod pod_story;
mod preparation;
mod result;
mod shares;
mod wait;
mod workload;
mod workload_story;

pub use dependency::{Dependency, Relation};
pub(super) use derive::derive;
pub use installer::{About, Installer, InstallerState, Task, TaskKind};
pub use outcome::{Outcome, STUCK_AFTER, State};
pub use path::Step;
pub use result::{Install, WebhookHold};
pub use shares::{Link, Total, links, time_by_cause, totals};
pub use wait::{Evidence, Wait, WaitCause};
pub use workload::{Resource, ResourceState, TimedEvent, Workload};
