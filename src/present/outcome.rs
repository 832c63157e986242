//! How the run ended or where it stands, and where its time went: the first things said of any input.

use super::quotation::quote;
use super::{summary, waits};
use crate::analysis::install::{
    Install, InstallerState, State, Task, Wait, WaitCause, Workload, totals,
};
use crate::analysis::{Phases, Snapshot};
use crate::base::text::{count, number};
use crate::base::time::Duration;

/// One sentence. `phases` are the run's, perhaps as a baseline shows them to nest.
pub fn sentence(snapshot: &Snapshot, phases: &Phases) -> String {
    let install = &*snapshot.install;
    match (install.outcome.state, culprit(install)) {
        (State::Finished, _) => finished(snapshot),
        (state, Some((workload, wait))) => {
            let phase = &snapshot.phases.list[workload.phase];
            let opening = match state {
                State::Stuck => format!("Stuck in {} for {}", phase.name, wait.length()),
                State::Running => format!(
                    "Installing {} for {}",
                    phase.name,
                    snapshot.latest() - phase.start
                ),
                _ => format!(
                    "The input ends {} into {}",
                    snapshot.end - phase.start,
                    phase.name
                ),
            };
            let state = waits::present_state(install, workload, wait);
            format!(
                "{opening}: {} {state}{}.",
                waits::workload_name(workload),
                waits::victims(install.outcome.victims.len())
            )
        }
        (State::Stuck, None) => failed(install),
        (state, None) => match install.installer.tasks.last() {
            Some(task) if state == State::Running => {
                format!("Running: the installer is at “{}”.", task.name)
            }
            Some(task) => format!(
                "The installer's output stops at “{}”, and does not say how it ended.",
                task.name
            ),
            None if install.tells_readiness() => unsettled(snapshot),
            None => summary::position(snapshot, phases),
        },
    }
}

/// The input's own words for why a run that has not finished stands where it does.
pub fn reason(snapshot: &Snapshot) -> Option<&str> {
    let install = &*snapshot.install;
    let of_workload = culprit(install).and_then(|(workload, wait)| waits::reason(workload, wait));
    of_workload.or_else(|| {
        install
            .installer
            .failure()
            .map(|task| &*task.error)
            .filter(|error| !error.is_empty())
    })
}

/// All that is known of a stuck run, for a finding that is read by itself.
pub fn stuck(snapshot: &Snapshot) -> String {
    let install = &*snapshot.install;
    let opening = sentence(snapshot, &snapshot.phases);
    match (culprit(install), install.installer.failure()) {
        (Some((workload, wait)), task) => {
            let task = task.map(|task| failed_in(snapshot, task, workload));
            opening + &waits::quotations(workload, wait) + &task.unwrap_or_default()
        }
        (None, Some(task)) if !task.error.is_empty() => {
            format!("{opening} Its error: {}.", quote(&task.error))
        }
        (None, _) => opening,
    }
}

/// `Time went to: crash 1m35s, readiness 41s, others 9s.`, naming at most `most` causes.
pub fn time_went_to(install: &Install, most: usize) -> Option<String> {
    (!install.path.is_empty())
        .then(|| format!("Time went to: {}.", waits::by_cause(&install.path, most)))
}

/// `Longest waits: keystone-api's pod was refused by a webhook for 30s; …`, naming at most `most`.
pub fn longest_waits(install: &Install, most: usize) -> Option<String> {
    let longest = totals(&install.path)
        .into_iter()
        .filter(|total| total.step.cause != WaitCause::Unknown)
        .take(most);
    let told: Vec<String> = longest
        .map(|total| waits::what_happened_in(install, total.step, total.time))
        .collect();
    match told.as_slice() {
        [] => None,
        [only] => Some(format!("Longest wait: {only}.")),
        _ => Some(format!("Longest waits: {}.", told.join("; "))),
    }
}

pub const WHAT_TO_COLLECT_BRIEFLY: &str =
    "For its waits, add: kubectl get pods,deploy,sts,ds,jobs,events -A -o json";

/// The one thing that would tell most about an install of which the input shows no wait.
pub fn what_to_collect(snapshot: &Snapshot) -> Option<&'static str> {
    let install = &snapshot.install;
    let shows_install = !snapshot.phases.list.is_empty() || !install.installer.tasks.is_empty();
    (shows_install && !install.tells_readiness()).then_some(
        "To see what it waited for, add the output of: kubectl get pods,deploy,sts,ds,jobs,events -A -o json",
    )
}

fn culprit(install: &Install) -> Option<(&Workload, &Wait)> {
    let workload = &install.workloads[install.outcome.workload?];
    Some((workload, workload.trouble.as_ref()?))
}

/// The task's error is quoted unless the task is about the workload, whose own words then tell more.
fn failed_in(snapshot: &Snapshot, task: &Task, workload: &Workload) -> String {
    let phase = &snapshot.phases.list[workload.phase];
    if task.error.is_empty() || task.names(&workload.name) || task.names(&phase.name) {
        format!(" The installer failed in “{}”.", task.name)
    } else {
        format!(
            " The installer failed in “{}”, with {}.",
            task.name,
            quote(&task.error)
        )
    }
}

fn finished(snapshot: &Snapshot) -> String {
    let install = &*snapshot.install;
    let length = install
        .run()
        .map(|run| format!(" in {}", run.length()))
        .unwrap_or_default();
    if !install.tells_readiness() {
        return format!(
            "Finished{length}: the installer ran {}.",
            count(install.installer.tasks.len(), "task")
        );
    }
    // Without the installer's word, all that is known is that nothing more was begun.
    let basis = if install.installer.state == InstallerState::Finished {
        ""
    } else {
        ", as far as the objects show"
    };
    match unready(snapshot) {
        Some(unready) => format!("Finished{length}{basis}, but {unready}."),
        None => format!("Finished{length}{basis}: {}.", readiness(snapshot)),
    }
}

/// `2 of 23 workloads are not ready`, if any is not.
fn unready(snapshot: &Snapshot) -> Option<String> {
    let workloads = &snapshot.install.workloads;
    let all = count(workloads.len(), "workload");
    match workloads
        .iter()
        .filter(|workload| workload.trouble.is_some())
        .count()
    {
        0 => None,
        1 => Some(format!("1 of {all} is not ready")),
        unready => Some(format!("{} of {all} are not ready", number(unready))),
    }
}

/// The same, or else `7 components, 23 workloads`.
fn readiness(snapshot: &Snapshot) -> String {
    unready(snapshot).unwrap_or_else(|| {
        let components = count(snapshot.phases.list.len(), "component");
        format!(
            "{components}, {}",
            count(snapshot.install.workloads.len(), "workload")
        )
    })
}

fn failed(install: &Install) -> String {
    let length = install
        .run()
        .map(|run| format!(" after {}", run.length()))
        .unwrap_or_default();
    match install.installer.failure() {
        Some(task) => format!("The installer failed{length}, in “{}”.", task.name),
        None => format!("The installer failed{length}."),
    }
}

/// Nothing holds the run, but it is not known to be over.
fn unsettled(snapshot: &Snapshot) -> String {
    let Some(last) = snapshot.phases.list.last() else {
        return "No install is seen.".to_owned();
    };
    match last.ready.map(|ready| snapshot.latest() - ready) {
        Some(since) if since >= Duration::secs(1) => format!(
            "{} has been ready for {since}, and nothing has begun since: {}.",
            last.name,
            readiness(snapshot)
        ),
        Some(_) => format!("{} is ready: {}.", last.name, readiness(snapshot)),
        None if snapshot.install.outcome.state == State::Running => {
            format!(
                "Installing {} for {}.",
                last.name,
                snapshot.latest() - last.start
            )
        }
        None => format!(
            "Last install seen: {}, which is not known to be ready; {}.",
            last.name,
            readiness(snapshot)
        ),
    }
}
