//! That one object waits for another, as the input declares it.

use super::wait::WaitCause;

/// It has the indexes of both among the workloads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency {
    pub waiter: usize,
    pub blocker: usize,
    pub relation: Relation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// The waiter made the blocker, and is not ready before that is: an owner, or a Kustomization that checks health.
    Owns,
    /// The waiter made the blocker, and does not wait for it.
    Applies,
    /// The waiter is not created before the blocker is ready, as with a later sync wave.
    Follows,
    /// The waiter exists, and stays in a wait of this cause until the blocker is ready: `reconcile` for `dependsOn`, a
    /// source or an Issuer, `config` for a Certificate, `storage` for a claim, and so on.
    Needs(WaitCause),
}
