//! The waits and findings that more than one run has.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::run::Run;
use super::summary::FindingNote;
use super::waits::Holder;
use crate::analysis::install::WaitCause;
use crate::analysis::median::median;
use crate::analysis::{Kind, Severity};
use crate::base::time::Duration;

/// A shorter wait is not counted.
const SHORTEST_WAIT: Duration = Duration::secs(5);

/// A wait on the critical path.
#[derive(Clone, Debug)]
pub struct RecurringWait {
    pub holder: Holder,
    /// Their indexes, oldest first.
    pub runs: Vec<usize>,
    pub median: Duration,
    pub total: Duration,
}

#[derive(Clone, Debug)]
pub struct RecurringFinding {
    /// The worst in any run.
    pub severity: Severity,
    /// Their indexes, oldest first.
    pub runs: Vec<usize>,
    pub newest: FindingNote,
}

/// Faults first, and then by the time that they cost in all runs together.
pub(super) fn waits(runs: &[Run]) -> Vec<RecurringWait> {
    let mut by_holder = BTreeMap::<&Holder, Vec<(usize, Duration)>>::new();
    for (index, run) in runs.iter().enumerate() {
        let total = run.summary.lengths.total.iter();
        for (holder, &time) in total.flat_map(|total| &total.waits) {
            if time >= SHORTEST_WAIT && holder.cause != WaitCause::Unknown {
                by_holder.entry(holder).or_default().push((index, time));
            }
        }
    }
    let repeated = by_holder.into_iter().filter(|(_, times)| times.len() > 1);
    let mut waits: Vec<RecurringWait> = repeated
        .map(|(holder, times)| RecurringWait {
            holder: holder.clone(),
            runs: times.iter().map(|(run, _)| *run).collect(),
            median: median(times.iter().map(|(_, time)| *time)),
            total: times.iter().map(|(_, time)| *time).sum(),
        })
        .collect();
    waits.sort_by_key(|wait| Reverse((wait.holder.cause.is_fault(), wait.total)));
    waits
}

/// Worst first, and then commonest first.
pub(super) fn findings(runs: &[Run]) -> Vec<RecurringFinding> {
    let mut by_topic = BTreeMap::<(Kind, &str), RecurringFinding>::new();
    for (index, run) in runs.iter().enumerate() {
        for note in &run.summary.account.findings {
            let first = || RecurringFinding {
                severity: note.severity,
                runs: Vec::new(),
                newest: note.clone(),
            };
            let finding = by_topic
                .entry((note.kind, &note.topic))
                .or_insert_with(first);
            // A run's findings come worst first, so its first of a topic stands for the others.
            if finding.runs.last() != Some(&index) {
                finding.severity = finding.severity.min(note.severity);
                finding.runs.push(index);
                finding.newest = note.clone();
            }
        }
    }
    let mut findings: Vec<RecurringFinding> = by_topic
        .into_values()
        .filter(|finding| finding.runs.len() > 1)
        .collect();
    findings.sort_by_key(|finding| (finding.severity, Reverse(finding.runs.len())));
    findings
}
