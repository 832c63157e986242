//! What the recorder has to tell the user. It goes into the recording, so that a replay says what the live run did.

use serde::{Deserialize, Serialize};

use crate::base::text::clean_line;
use crate::input::{Notice, Trouble};

/// Each message continues "The recorder …".
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Remark {
    #[error("had to wait for a usable kubeconfig: {cause}")]
    NoKubeconfig { cause: String },
    #[error("had to wait for {server}: {cause}")]
    NoServer { server: String, cause: String },
    #[error("lost contact with {server}: {cause}")]
    LostServer { server: String, cause: String },
    #[error("had to wait for the API server, which answered {status}: {message}")]
    Refused { status: u16, message: String },
    #[error("had to wait for permission: every request was forbidden")]
    NoPermission,
    #[error("was forbidden to read {resource}")]
    Forbidden { resource: String },
    #[error("could not read {resource}: {cause}")]
    Unread { resource: String, cause: String },
    #[error("could list {resource}, but not watch them: {cause}")]
    Unwatched { resource: String, cause: String },
    #[error("read nothing from the cluster")]
    NothingRead,
    #[error(
        "found no API server pod, as is usual on a managed cluster, and went on without that log"
    )]
    NoApiServerPod,
    #[error("found the API server pod {pod} later, and read its log from the start")]
    LateApiServerPod { pod: String },
    /// Release 0.1.0 did not correct its times.
    #[error(
        "ran on a clock {seconds} s off the cluster's, so the installer's times and the end of the run are off by as much"
    )]
    ClockOffset { seconds: u64 },
    #[error("ran on a clock {seconds} s off the cluster's, and has put its times on the cluster's")]
    ClockCorrected { seconds: u64 },
    #[error("could not write {file}: {cause}")]
    Unwritten { file: String, cause: String },
    /// One that a later release has added.
    #[error("made a remark that only a newer bringup can show")]
    #[serde(other)]
    Unknown,
}

impl Remark {
    /// Two remarks with one topic tell the user the same thing, though a server's messages may differ in detail.
    pub fn topic(&self) -> Self {
        let mut topic = self.clone();
        if let Self::Refused {
            message: detail, ..
        }
        | Self::Unread { cause: detail, .. }
        | Self::Unwatched { cause: detail, .. } = &mut topic
        {
            detail.clear();
        }
        topic
    }

    /// What could not be read, if that is what it tells.
    pub fn resource(&self) -> Option<&str> {
        match self {
            Self::Forbidden { resource }
            | Self::Unread { resource, .. }
            | Self::Unwatched { resource, .. } => Some(resource),
            _ => None,
        }
    }

    /// It names no path of the recording, which is another for each copy.
    pub fn notice(&self) -> Notice {
        let message = clean_line(self.to_string().as_bytes());
        let trouble = match self {
            Self::Forbidden { .. }
            | Self::NothingRead
            | Self::Unread { .. }
            | Self::Unwatched { .. }
            | Self::Unwritten { .. } => Trouble::Omission(message),
            _ => Trouble::Remark(message),
        };
        Notice {
            file: "The recorder".to_owned(),
            trouble,
        }
    }
}
