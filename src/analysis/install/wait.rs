//! A stretch of a workload's time before it is ready.

use std::sync::Arc;

use serde::Serialize;
use strum::{Display, IntoStaticStr, VariantArray};

use crate::base::time::{Duration, Period, Time};
use crate::formats::objects::scalar::Text;
use crate::model::{PodLog, RecordId, Seen, SeenEvent};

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
)]
#[strum(serialize_all = "kebab-case", const_into_str)]
#[serde(into = "&str")]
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
    /// Something is wrong, as opposed to merely taking time.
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

/// What shows a wait.
#[derive(Clone, Debug)]
pub enum Evidence {
    Record(RecordId),
    Object(Arc<Seen>),
    Event(Arc<SeenEvent>),
    /// An index into the installer's tasks.
    Task(usize),
    Log(Arc<PodLog>),
}

#[derive(Clone, Debug)]
pub struct Wait {
    pub period: Period,
    pub cause: WaitCause,
    /// As the input has it; empty if it has none.
    pub message: Text,
    pub evidence: Option<Evidence>,
    /// The container that it is about, if it is about one.
    pub container: Text,
    /// For a crash: how many attempts failed, and with what exit code the last one did.
    pub failures: u32,
    pub exit_code: Option<i32>,
    /// Attempts failed, or a controller reports an error. That makes a fault of a cause that otherwise only takes time.
    pub has_error: bool,
    /// For a `poll`: the setting that shortens it; empty if there is none.
    pub setting: Text,
}

impl Wait {
    /// It has no period yet.
    pub fn new(cause: WaitCause) -> Self {
        Self {
            period: Period::default(),
            cause,
            message: Text::default(),
            evidence: None,
            container: Text::default(),
            failures: 0,
            exit_code: None,
            has_error: false,
            setting: Text::default(),
        }
    }

    pub fn shown_by(cause: WaitCause, event: &Arc<SeenEvent>) -> Self {
        Self {
            message: event.event.message.clone(),
            evidence: Some(Evidence::Event(event.clone())),
            ..Self::new(cause)
        }
    }

    pub fn length(&self) -> Duration {
        self.period.length()
    }

    /// Something is wrong, as opposed to merely taking time.
    pub fn is_fault(&self) -> bool {
        self.cause.is_fault() || self.has_error
    }

    /// The webhook that refused its pod, if one did.
    pub fn webhook(&self) -> Option<&str> {
        let (_, rest) = self
            .message
            .split_once("webhook \"")
            .filter(|_| self.cause == WaitCause::Admission)?;
        rest.split('"').next()
    }
}

/// Waits that are laid end to end.
#[derive(Clone)]
pub struct Waits {
    pub list: Vec<Wait>,
    /// Where the next one begins.
    pub cursor: Time,
}

impl Waits {
    pub fn from(start: Time) -> Self {
        Self {
            list: Vec::new(),
            cursor: start,
        }
    }

    /// Adds `wait` from the cursor to `end`, unless that is no time at all.
    pub fn until(&mut self, end: Time, wait: Wait) {
        if end <= self.cursor {
            return;
        }
        let period = Period::new(std::mem::replace(&mut self.cursor, end), end);
        match self
            .list
            .last_mut()
            .filter(|last| last.cause == wait.cause && last.period.end == period.start)
        {
            Some(last) if last.message.is_empty() && last.container.is_empty() => {
                *last = Wait {
                    period: last.period.joined(period),
                    ..wait
                }
            }
            Some(last) if wait.container.is_empty() || wait.container == last.container => {
                last.period.end = end;
            }
            _ => self.list.push(Wait { period, ..wait }),
        }
    }

    /// Lets the last wait go on to `end`.
    pub fn prolong(&mut self, end: Time) {
        if let Some(last) = self.list.last_mut().filter(|_| end > self.cursor) {
            last.period.end = end;
            self.cursor = end;
        }
    }

    /// Adds those parts of `waits` that lie between the cursor and `end`. The first is stretched back to the cursor.
    pub fn follow(&mut self, waits: &[Wait], end: Time) {
        for wait in waits {
            self.until(wait.period.end.min(end), wait.clone());
        }
    }
}
