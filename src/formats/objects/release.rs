//! One revision of a Helm release.

use chrono::DateTime;
use serde::Deserialize;
use strum::{Display, EnumString};

use super::object::Metadata;
use super::scalar::{Stamp, Text};
use crate::base::time::{Duration, Time};

/// In the order in which a revision can pass through them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum ReleaseStatus {
    /// The source does not tell.
    #[default]
    Unknown,
    PendingInstall,
    PendingUpgrade,
    PendingRollback,
    Deployed,
    Failed,
    Superseded,
    Uninstalling,
    Uninstalled,
}

impl ReleaseStatus {
    /// Helm is at work on it, or was killed while it was.
    pub fn is_pending(self) -> bool {
        matches!(
            self,
            Self::PendingInstall | Self::PendingUpgrade | Self::PendingRollback
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    pub namespace: Text,
    pub name: Text,
    pub revision: u32,
    pub start: Time,
    /// When Helm returned, if the source tells.
    pub end: Option<Time>,
    pub status: ReleaseStatus,
    /// The `modifiedAt` of a superseded revision. Newer Helms leave it at the revision's return, and older ones set it
    /// when they supersede the revision. Only the next revision's start tells which it is.
    modified: Option<Time>,
}

impl Release {
    /// One of which only the start is known.
    pub fn new(namespace: Text, name: Text, revision: u32, start: Time) -> Self {
        Self {
            namespace,
            name,
            revision,
            start,
            end: None,
            status: ReleaseStatus::Unknown,
            modified: None,
        }
    }

    /// From the metadata of the Secret or ConfigMap in which Helm stores it.
    pub fn of_secret(metadata: &Metadata) -> Option<Self> {
        let (name, revision) = Self::name_and_revision(&metadata.name)?;
        let start = metadata.creation_timestamp.0?;
        let mut release = Self::new(metadata.namespace.clone(), Text::new(name), revision, start);
        if let Some(status) = metadata.labels.get("status") {
            release.status = status.parse().unwrap_or_default();
        }
        // An upgrade inherits the label of the revision before it, which is then no later than its own start.
        let modified = modified_at(metadata).filter(|&time| time >= start);
        let written = metadata
            .managed_fields
            .iter()
            .filter_map(|fields| fields.time.0)
            .min();
        match release.status {
            ReleaseStatus::Deployed | ReleaseStatus::Failed if modified > Some(start) => {
                release.end = modified;
            }
            ReleaseStatus::Deployed | ReleaseStatus::Failed => release.end = written.or(modified),
            ReleaseStatus::Superseded => release.modified = modified,
            _ => {}
        }
        Some(release)
    }

    /// Adds what another copy of the same revision tells. `helm list` has the start to the nanosecond, and the Secret
    /// has the end.
    pub fn merge(&mut self, other: &Self) {
        self.status = self.status.max(other.status);
        self.start = self.start.min(other.start);
        self.end = self.end.max(other.end);
        self.modified = self.modified.max(other.modified);
    }

    /// Takes a superseded revision's return from its label, if that is from before the next revision began.
    pub fn supersede_at(&mut self, next_start: Time) {
        if let Some(modified) = self.modified
            && modified < next_start
        {
            self.end = self.end.max(Some(modified));
        }
    }

    /// From a Secret's name, which is `sh.helm.release.v1.NAME.vREVISION`.
    pub fn name_and_revision(secret: &str) -> Option<(&str, u32)> {
        let (name, revision) = secret
            .strip_prefix("sh.helm.release.v1.")?
            .rsplit_once(".v")?;
        Some((name, revision.parse().ok()?))
    }
}

fn modified_at(metadata: &Metadata) -> Option<Time> {
    let seconds: u32 = metadata.labels.get("modifiedAt")?.parse().ok()?;
    Stamp::new(Some(Time(0) + Duration::secs(seconds.into()))).0
}

/// A row of `helm list`.
#[derive(Deserialize)]
pub struct Listed {
    pub name: Text,
    pub namespace: Text,
    pub revision: Text,
    /// When the revision began, as Go prints a time: `2026-02-27 01:24:12.125 +0000 UTC`.
    pub updated: Text,
    pub status: Text,
}

impl Listed {
    pub fn release(self) -> Option<Release> {
        let as_go_prints = DateTime::parse_and_remainder(&self.updated, "%Y-%m-%d %H:%M:%S%.f %z");
        let updated = match as_go_prints {
            Ok((time, _zone_name)) => Some(Time(time.timestamp_micros())),
            Err(_) => Time::from_rfc3339(&self.updated),
        };
        let revision = self.revision.parse().ok()?;
        Some(Release {
            status: self.status.parse().unwrap_or_default(),
            ..Release::new(self.namespace, self.name, revision, Stamp::new(updated).0?)
        })
    }
}
