//! The kinds of wait, as reports print them and rules name them.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "kebab-case", const_into_str)]
#[serde(rename_all = "kebab-case")]
pub enum WaitCause {
    /// For its pod to be created.
    Admission,
    Scheduling,
    Storage,
    /// For the pod's network or runtime.
    Sandbox,
    /// For a Secret or a ConfigMap.
    Config,
    ImagePull,
    ImageError,
    Init,
    Crash,
    Readiness,
    /// A Job's own work.
    Running,
    Node,
    /// For a resource's controller.
    Reconcile,
    /// For nothing: what it needed was ready, and it had not looked again.
    Poll,
    /// No workload: a task, a pause, or work on a host.
    Installer,
    Unknown,
}

impl WaitCause {
    /// A wait of this kind most often means that something is wrong. Each wait tells for itself whether it does.
    pub fn is_fault(self) -> bool {
        matches!(
            self,
            Self::Crash
                | Self::ImageError
                | Self::Config
                | Self::Scheduling
                | Self::Storage
                | Self::Admission
                | Self::Node
        )
    }
}
