//! A file or a stream other than an API server's log.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::shared_vec::SharedVec;
use crate::base::time::{Duration, Period, Time};
use crate::formats::installer::InstallerLine;
use crate::formats::installers::kubelet::KubeletFault;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SourceKind {
    Objects,
    Events,
    Releases,
    Installer,
    Etcd,
    PodLogs,
}

#[derive(Clone)]
pub struct Source {
    pub name: Arc<str>,
    /// A dump holds several. Empty while nothing in it has been of use.
    pub kinds: BTreeSet<SourceKind>,
    /// From the earliest to the latest time that it states.
    pub span: Option<Period>,
    pub modified: Time,
    /// Each with its line's number.
    pub installer: SharedVec<(u32, InstallerLine)>,
    pub kubelet_fault: Option<KubeletFault>,
    /// What has been added to the installer's times, to put them on the cluster's clock.
    pub clock_offset: Duration,
}

impl Source {
    pub(super) fn set_clock_offset(&mut self, offset: Duration) {
        let change = offset - std::mem::replace(&mut self.clock_offset, offset);
        for (_, line) in self.installer.iter_mut() {
            line.move_by(change);
        }
        self.span = self
            .span
            .map(|span| Period::new(span.start + change, span.end + change));
    }
}

/// Where something was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: Arc<str>,
    pub line: u32,
}
