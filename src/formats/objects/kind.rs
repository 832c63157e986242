//! The kind of an object: an API group and a name.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use super::scalar::Text;

/// The kinds whose fields bringup knows have variants of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Deployment,
    StatefulSet,
    DaemonSet,
    Job,
    Pod,
    ReplicaSet,
    PersistentVolumeClaim,
    Node,
    Service,
    CustomResourceDefinition,
    Secret,
    Event,
    Other(&'static GroupKind),
}

/// Each is allocated once for the life of the process, so that a [`Kind`] is as cheap to copy as a number.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupKind {
    name: Text,
    group: Text,
}

const BUILT_IN: [Kind; 12] = [
    Kind::Pod,
    Kind::Event,
    Kind::ReplicaSet,
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::Job,
    Kind::PersistentVolumeClaim,
    Kind::Node,
    Kind::Service,
    Kind::CustomResourceDefinition,
    Kind::Secret,
];

/// The API groups that those kinds have or once had, with the empty one of the core.
const BUILT_IN_GROUPS: [&str; 6] = [
    "",
    "apps",
    "batch",
    "extensions",
    "events.k8s.io",
    "apiextensions.k8s.io",
];

/// `apps` for `apps/v1`, and the core's empty name for `v1`.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').unwrap_or_default().0
}

impl Kind {
    /// The group is empty for the core's kinds, and where the input does not tell it.
    pub fn new(group: &str, name: &str) -> Self {
        static OTHERS: Mutex<BTreeSet<&'static GroupKind>> = Mutex::new(BTreeSet::new());
        if let Some(built_in) = Self::built_in(group, name) {
            return built_in;
        }
        let wanted = GroupKind {
            name: Text::new(name),
            group: Text::new(group),
        };
        let mut others = OTHERS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = others.get(&wanted) {
            return Self::Other(known);
        }
        let added = Box::leak(Box::new(wanted));
        others.insert(added);
        Self::Other(added)
    }

    /// Nothing for any other kind, such as a custom resource that is also called `Node` or `Job`.
    pub fn stated(api_version: &str, name: &str) -> Option<Self> {
        Self::built_in(group_of(api_version), name)
    }

    fn built_in(group: &str, name: &str) -> Option<Self> {
        if !BUILT_IN_GROUPS.contains(&group) {
            return None;
        }
        name.parse().ok()
    }

    /// Its name, without its group.
    pub fn into_str(self) -> &'static str {
        match self {
            Self::Deployment => "Deployment",
            Self::StatefulSet => "StatefulSet",
            Self::DaemonSet => "DaemonSet",
            Self::Job => "Job",
            Self::Pod => "Pod",
            Self::ReplicaSet => "ReplicaSet",
            Self::PersistentVolumeClaim => "PersistentVolumeClaim",
            Self::Node => "Node",
            Self::Service => "Service",
            Self::CustomResourceDefinition => "CustomResourceDefinition",
            Self::Secret => "Secret",
            Self::Event => "Event",
            Self::Other(other) => &other.name,
        }
    }

    pub fn group(self) -> &'static str {
        match self {
            Self::Deployment | Self::StatefulSet | Self::DaemonSet | Self::ReplicaSet => "apps",
            Self::Job => "batch",
            Self::CustomResourceDefinition => "apiextensions.k8s.io",
            Self::Pod
            | Self::PersistentVolumeClaim
            | Self::Node
            | Self::Service
            | Self::Secret
            | Self::Event => "",
            Self::Other(other) => &other.group,
        }
    }

    /// An `apiVersion` that tells its group. The version is of no account.
    pub fn api_version(self) -> Text {
        match self.group() {
            "" => Text::default(),
            group => Text::new(&format!("{group}/v1")),
        }
    }

    /// Its name in the API's paths, as far as English spelling tells it: `helmrepositories`.
    pub fn plural(self) -> String {
        plural(self.into_str())
    }

    /// Whether its objects are judged by their status, and not by their pods.
    pub fn is_resource(self) -> bool {
        matches!(
            self,
            Self::PersistentVolumeClaim
                | Self::Node
                | Self::Service
                | Self::CustomResourceDefinition
                | Self::Other(_)
        )
    }
}

/// In lower case.
pub fn plural(kind: &str) -> String {
    let singular = kind.to_lowercase();
    match singular.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ if singular.ends_with(['s', 'x']) => singular + "es",
        _ => singular + "s",
    }
}

/// Only the kinds with variants of their own, in any case.
impl FromStr for Kind {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        BUILT_IN
            .into_iter()
            .find(|kind| kind.into_str().eq_ignore_ascii_case(name))
            .ok_or(strum::ParseError::VariantNotFound)
    }
}

impl From<Kind> for &'static str {
    fn from(kind: Kind) -> Self {
        kind.into_str()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.into_str())
    }
}
