//! What is kept of a run once it has been read.

use std::sync::Arc;

use super::lengths::Lengths;
use crate::analysis::advice::AdviceKind;
use crate::analysis::install::{State, WaitCause};
use crate::analysis::{Kind, Severity, Snapshot};
use crate::base::time::{Duration, Period, Zone};

#[derive(Clone, Debug)]
pub struct Summary {
    /// Nothing if the input has no times.
    pub span: Option<Period>,
    pub zone: Zone,
    pub state: State,
    /// Nothing of the input is known to be missing.
    pub is_whole: bool,
    /// Where an unfinished run was stuck, or was last seen.
    pub last_phase: Option<Arc<str>>,
    /// The workload that an unfinished run was waiting for, and why.
    pub culprit: Option<String>,
    pub cause: Option<WaitCause>,
    pub lengths: Lengths,
    pub account: Account,
}

/// The words for a run, which cannot be made once its snapshot is gone.
#[derive(Clone, Debug)]
pub struct Account {
    pub headline: String,
    /// The input's own words for why it did not finish.
    pub reason: Option<String>,
    pub findings: Vec<FindingNote>,
    /// The greatest gain comes first.
    pub advice: Vec<AdviceNote>,
}

#[derive(Clone, Debug)]
pub struct AdviceNote {
    pub kind: AdviceKind,
    /// Tells it from others of its kind, and is the same in another run.
    pub topic: String,
    pub gain: Duration,
    pub sentence: String,
}

#[derive(Clone, Debug)]
pub struct FindingNote {
    pub kind: Kind,
    pub severity: Severity,
    /// Tells it from others of its kind, and is the same in another run.
    pub topic: String,
    pub sentence: String,
}

impl Summary {
    pub fn new(snapshot: &Snapshot, account: Account) -> Self {
        let outcome = &snapshot.install.outcome;
        let phases = &snapshot.phases;
        let last_phase = match (outcome.state, outcome.phase) {
            (_, Some(index)) => Some(&phases.list[index]),
            (State::Finished | State::Stuck, None) => None,
            (State::Running | State::Unknown, None) => phases.open().or(phases.list.last()),
        };
        Self {
            span: snapshot.install.span,
            zone: snapshot.zone,
            state: outcome.state,
            is_whole: snapshot.damage().is_none(),
            last_phase: last_phase.map(|phase| phase.name.clone()),
            culprit: outcome
                .workload
                .map(|index| snapshot.install.workloads[index].object_name()),
            cause: outcome.cause,
            lengths: Lengths::new(snapshot, phases),
            account,
        }
    }

    pub fn has_phase(&self, name: &str) -> bool {
        self.lengths.phases.iter().any(|own| &*own.name == name)
    }

    pub fn has_error(&self) -> bool {
        self.account
            .findings
            .iter()
            .any(|finding| finding.severity == Severity::Error)
    }
}
