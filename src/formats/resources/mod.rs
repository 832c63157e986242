//! Resources: the objects that have a status and are no workloads.
//!
//! `assets/kinds.toml` and the user's rule files say how each kind shows its health and names other objects. An object
//! is cut down to the fields that those rules name, and then judged. Only the resulting [`Facts`] are kept.

mod facts;
mod health;
mod kinds;
mod links;
mod mention;
mod path;
mod predicate;
mod reading;
mod rule;
mod status;

pub use facts::{Facts, Listing};
pub use health::{Health, Verdict};
pub use kinds::Kinds;
pub use links::{Link, Role, Target};
pub use rule::KindRule;
