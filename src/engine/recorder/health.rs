//! How each watch is doing, and which failures are worth telling.
//!
//! A new cluster or a restarted server refuses everything for a moment, until its RBAC is in place. So a refusal counts
//! against one resource only if it is repeated after others have been allowed, or if it still stands at the end.

use std::time::{Duration, Instant};

use crate::base::time::Time;
use crate::formats::recording::remark::Remark;
use crate::input::cluster::Failure;

/// How long after the first watch has opened the others may still be refused for the cluster's youth.
const GRACE: Duration = Duration::from_secs(1);
/// A refusal such as a 429 is told only when it has gone on for this long.
const PATIENCE: Duration = Duration::from_secs(5);

/// As RBAC names them.
pub const LOGS: &str = "pods/log";

enum State {
    /// An answer is awaited.
    Trying,
    Watching,
    Failed(Failure),
}

struct Watch {
    name: &'static str,
    state: State,
    failing_since: Option<Instant>,
    /// From when changes are missed, unless the watch is taken up where it stopped.
    interrupted: Option<Time>,
    has_listed: bool,
    has_watched: bool,
    awaits_retry: bool,
}

impl Watch {
    fn is_only_listed(&self) -> bool {
        self.has_listed && !self.has_watched
    }

    fn unread(&self, failure: &Failure) -> Remark {
        if !self.is_only_listed() {
            return unread(self.name, failure);
        }
        Remark::Unwatched {
            resource: self.name.to_owned(),
            cause: cause(failure),
        }
    }
}

pub struct Health {
    watches: Vec<Watch>,
    /// When the first watch opened, after a time in which none was open.
    serving_since: Option<Instant>,
    /// The last attempt to make a client has failed.
    lacks_client: bool,
    /// The last request for a log was forbidden.
    are_logs_forbidden: bool,
}

impl Health {
    pub fn new(names: impl Iterator<Item = &'static str>) -> Self {
        let watch = |name| Watch {
            name,
            state: State::Trying,
            failing_since: None,
            interrupted: None,
            has_listed: false,
            has_watched: false,
            awaits_retry: false,
        };
        Self {
            watches: names.map(watch).collect(),
            serving_since: None,
            lacks_client: false,
            are_logs_forbidden: false,
        }
    }

    pub fn is_watching(&self, index: usize) -> bool {
        matches!(self.watches[index].state, State::Watching)
    }

    pub fn has_listed(&self, index: usize) -> bool {
        self.watches[index].has_listed
    }

    pub fn is_serving(&self) -> bool {
        self.serving_since.is_some()
    }

    pub fn opened(&mut self, index: usize) {
        let watch = &mut self.watches[index];
        watch.state = State::Watching;
        watch.has_watched = true;
        watch.awaits_retry = false;
        watch.failing_since = None;
        watch.interrupted = None;
        self.lacks_client = false;
        self.serving_since.get_or_insert_with(Instant::now);
    }

    pub fn interrupted(&mut self, index: usize, complete_until: Time) {
        self.watches[index].state = State::Trying;
        self.watches[index].interrupted = Some(complete_until);
        if !(0..self.watches.len()).any(|index| self.is_watching(index)) {
            self.serving_since = None;
        }
    }

    pub fn listed(&mut self, index: usize) {
        self.watches[index].has_listed = true;
    }

    /// The start of the gap that the watch is in, if it is in one.
    pub fn take_gap(&mut self, index: usize) -> Option<Time> {
        self.watches[index].interrupted.take()
    }

    pub fn no_client(&mut self, failure: &Failure) -> Remark {
        self.lacks_client = true;
        waited(failure)
    }

    pub fn failed(&mut self, index: usize, failure: &Failure) -> Option<Remark> {
        self.lacks_client = false;
        let is_alone = self.is_settled();
        let watch = &mut self.watches[index];
        watch.state = State::Failed(failure.clone());
        watch.awaits_retry = false;
        let has_lasted = watch
            .failing_since
            .get_or_insert_with(Instant::now)
            .elapsed()
            >= PATIENCE;

        match failure {
            _ if failure.is_forbidden() && is_alone => Some(watch.unread(failure)),
            _ if failure.is_forbidden() && watch.is_only_listed() => {
                has_lasted.then(|| watch.unread(failure))
            }
            _ if failure.is_forbidden() => self.is_all_forbidden().then_some(Remark::NoPermission),
            _ if failure.is_unauthorized() => Some(waited(failure)),
            _ if is_alone => has_lasted.then(|| watch.unread(failure)),
            Failure::Refused { .. } => has_lasted.then(|| waited(failure)),
            _ if self.is_serving() => None,
            _ if self.has_listed_any() => Some(lost(failure)),
            _ => Some(waited(failure)),
        }
    }

    pub fn log_read(&mut self) {
        self.are_logs_forbidden = false;
    }

    pub fn log_forbidden(&mut self) -> Option<Remark> {
        self.are_logs_forbidden = true;
        self.is_settled().then(forbidden_logs)
    }

    /// Makes [`Health::has_all_answers`] wait for one more attempt at whatever has failed.
    pub fn expect_retries(&mut self) {
        self.lacks_client = false;
        for watch in &mut self.watches {
            watch.awaits_retry = matches!(watch.state, State::Failed(_));
        }
    }

    pub fn has_all_answers(&self) -> bool {
        let has_answer =
            |watch: &Watch| !watch.awaits_retry && !matches!(watch.state, State::Trying);
        self.lacks_client && !self.is_serving() || self.watches.iter().all(has_answer)
    }

    /// What the recording lacks at its end, and has not told yet.
    pub fn last_remarks(&self) -> Vec<Remark> {
        let has_listed_any = self.has_listed_any();
        let remark = |watch: &Watch| match &watch.state {
            State::Failed(failure) if !has_listed_any => {
                (!failure.is_forbidden()).then(|| waited(failure))
            }
            State::Failed(failure) if failure.is_forbidden() || !watch.has_watched => {
                Some(watch.unread(failure))
            }
            State::Trying if watch.is_only_listed() => Some(Remark::Unwatched {
                resource: watch.name.to_owned(),
                cause: "the watch had not opened by the end".to_owned(),
            }),
            State::Trying if has_listed_any && !watch.has_listed => Some(Remark::Unread {
                resource: watch.name.to_owned(),
                cause: "the list had not come by the end".to_owned(),
            }),
            _ => None,
        };
        let unheard = (!has_listed_any).then_some(Remark::NothingRead);
        self.watches
            .iter()
            .filter_map(remark)
            .chain(self.are_logs_forbidden.then(forbidden_logs))
            .chain(unheard)
            .collect()
    }

    /// The server has been serving for long enough to know what it allows.
    fn is_settled(&self) -> bool {
        self.serving_since
            .is_some_and(|since| since.elapsed() >= GRACE)
    }

    fn has_listed_any(&self) -> bool {
        self.watches.iter().any(|watch| watch.has_listed)
    }

    fn is_all_forbidden(&self) -> bool {
        self.watches
            .iter()
            .all(|watch| matches!(&watch.state, State::Failed(failure) if failure.is_forbidden()))
    }
}

fn forbidden_logs() -> Remark {
    Remark::Forbidden {
        resource: LOGS.to_owned(),
    }
}

/// For a failure that holds up everything.
fn waited(failure: &Failure) -> Remark {
    match failure.clone() {
        Failure::Kubeconfig(cause) => Remark::NoKubeconfig { cause },
        Failure::Unreachable { server, cause } => Remark::NoServer { server, cause },
        Failure::Refused {
            status, message, ..
        } => Remark::Refused {
            status: status.as_u16(),
            message,
        },
    }
}

/// For a failure that costs one resource.
pub fn unread(resource: &str, failure: &Failure) -> Remark {
    let resource = resource.to_owned();
    if failure.is_forbidden() {
        return Remark::Forbidden { resource };
    }
    Remark::Unread {
        resource,
        cause: cause(failure),
    }
}

/// For a failure of a server that had been serving.
pub fn lost(failure: &Failure) -> Remark {
    match failure.clone() {
        Failure::Unreachable { server, cause } => Remark::LostServer { server, cause },
        _ => waited(failure),
    }
}

fn cause(failure: &Failure) -> String {
    match failure {
        _ if failure.is_forbidden() => "that is forbidden".to_owned(),
        Failure::Kubeconfig(cause) | Failure::Unreachable { cause, .. } => cause.clone(),
        Failure::Refused {
            status, message, ..
        } => format!("{}: {message}", status.as_u16()),
    }
}
