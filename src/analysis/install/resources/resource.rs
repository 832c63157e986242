//! What is particular to an object that has a status and is no workload.

use crate::base::time::Time;
use crate::formats::objects::scalar::Text;
use crate::formats::resources::Verdict;

/// What a resource's status says of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, serde::Serialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum ResourceState {
    Ready,
    Progressing,
    Failed,
    Suspended,
    /// Its status has no sign that we know.
    Unknown,
}

impl From<Verdict> for ResourceState {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Ready => Self::Ready,
            Verdict::Progressing | Verdict::Blocked => Self::Progressing,
            Verdict::Failed | Verdict::Stalled => Self::Failed,
            Verdict::Suspended => Self::Suspended,
            Verdict::Unknown => Self::Unknown,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub state: ResourceState,
    pub message: Text,
    /// Its controller says that it will not begin before something else is ready.
    pub is_blocked: bool,
    /// When its controller stopped waiting for other objects and began its own work, if its status tells.
    pub unblocked: Option<Time>,
    /// It gives its name to the phase of what it makes.
    pub names_phase: bool,
    /// When all such resources are ready, that is the installer's word that it has finished.
    pub is_installer: bool,
    /// The namespace and the name of the Helm release that it makes.
    pub release: Option<(Text, Text)>,
}
