//! Words for what a workload waited for.

use super::gist::{gist, without_asides};
use super::quotation::quote;
use crate::analysis::install::{
    Install, Link, Step, Task, Wait, WaitCause, Workload, time_by_cause,
};
use crate::base::text::{self, count, times};
use crate::base::time::Duration;
use crate::formats::pod_log::tail::last_error;

/// `Job glance-db-sync`
pub fn workload_name(workload: &Workload) -> String {
    format!("{} {}", workload.kind, workload.name)
}

/// With its role, since every role has a task such as "Deploy Helm chart", but without the role's collection.
pub fn task_name(task: &Task) -> String {
    match task.name.split_once(" : ") {
        Some((role, name)) => format!("{}: {name}", role.rsplit('.').next().unwrap_or(role)),
        None => task.name.to_string(),
    }
}

/// What a workload is doing at the end, to follow its name: `has crashed 4 times (exit 1)`.
pub fn present_state(install: &Install, workload: &Workload, wait: &Wait) -> String {
    match wait.cause {
        WaitCause::Admission => match refuser(wait) {
            Some(refuser) => format!("has its pod refused by {refuser}"),
            None => "has no pod".to_owned(),
        },
        WaitCause::Scheduling => "cannot be scheduled".to_owned(),
        WaitCause::ImagePull => "is pulling its image".to_owned(),
        WaitCause::ImageError => "cannot pull its image".to_owned(),
        WaitCause::Crash if wait.failures == 0 => "has failed".to_owned(),
        WaitCause::Crash if workload.has_failed_for_good() => format!("failed{}", exit_code(wait)),
        WaitCause::Crash if wait.exit_code == Some(0) => {
            format!(
                "has exited {} with no error, though it should keep running",
                times(wait.failures as usize)
            )
        }
        WaitCause::Crash => format!(
            "has crashed {}{}",
            times(wait.failures as usize),
            exit_code(wait)
        ),
        WaitCause::Readiness => "has not passed its readiness probe".to_owned(),
        WaitCause::Running => "is still running".to_owned(),
        WaitCause::Node => "is on a node that is lost or not ready".to_owned(),
        WaitCause::Reconcile => "is not ready".to_owned(),
        WaitCause::Poll => "has not looked again at what it waited for".to_owned(),
        WaitCause::Installer | WaitCause::Unknown => {
            "is not ready, for no reason that the input shows".to_owned()
        }
        WaitCause::Storage | WaitCause::Sandbox | WaitCause::Config | WaitCause::Init => {
            format!("waits for {}", awaited(install, workload, wait))
        }
    }
}

/// `keystone-api's pod was refused by a webhook for 30s`
pub fn what_happened(
    install: &Install,
    workload: &Workload,
    wait: &Wait,
    time: Duration,
) -> String {
    let name = &workload.name;
    match (wait.cause, refuser(wait)) {
        (WaitCause::Admission, Some(refuser)) => {
            format!("{name}'s pod was refused by {refuser} for {time}")
        }
        (WaitCause::ImagePull, _) => format!("{name} pulled its image for {time}"),
        (WaitCause::ImageError, _) => format!("{name} could not pull its image for {time}"),
        (WaitCause::Crash, _) if wait.failures == 0 => format!("{name} was failing for {time}"),
        (WaitCause::Crash, _) if wait.exit_code == Some(0) => {
            format!(
                "{name} exited and was restarted {} in {time}",
                times(wait.failures as usize)
            )
        }
        (WaitCause::Crash, _) => format!(
            "{name} crashed {} in {time}{}",
            times(wait.failures as usize),
            exit_code(wait)
        ),
        (WaitCause::Readiness, _) => format!("{name} was started but not ready for {time}"),
        (WaitCause::Running, _) => format!("{name} ran for {time}"),
        (WaitCause::Node, _) => format!("{name}'s node was lost or not ready for {time}"),
        (WaitCause::Installer | WaitCause::Unknown, _) => {
            format!("{name} waited {time}, for no reason that the input shows")
        }
        _ => format!(
            "{name} waited {time} for {}",
            awaited(install, workload, wait)
        ),
    }
}

/// The same for a step of a path, which may be no workload's.
pub fn what_happened_in(install: &Install, step: &Step, time: Duration) -> String {
    match (install.workload_and_wait_of(step), install.task_of(step)) {
        (Some((workload, wait)), _) => what_happened(install, workload, wait, time),
        (None, Some(task)) => format!("the installer spent {time} in “{}”", task_name(task)),
        (None, None) if step.cause == WaitCause::Installer => {
            format!("the installer worked for {time}")
        }
        (None, None) => format!("{time} passed that the input does not explain"),
    }
}

/// A few words for a table: `refused by a webhook`, `exit 1, 4 times`.
pub fn label(install: &Install, workload: &Workload, wait: &Wait) -> String {
    match (wait.cause, wait.exit_code) {
        (WaitCause::Admission, _) => refuser(wait).map_or_else(
            || "no pod yet".to_owned(),
            |refuser| format!("refused by {refuser}"),
        ),
        (WaitCause::Crash, _) if wait.failures == 0 => "failed".to_owned(),
        (WaitCause::Crash, Some(code)) => format!("exit {code}, {}", times(wait.failures as usize)),
        (WaitCause::Crash, None) => format!("crashed {}", times(wait.failures as usize)),
        (WaitCause::Init | WaitCause::Config, _) => {
            let verb = if goes_on(workload, wait) {
                "waits"
            } else {
                "waited"
            };
            format!("{verb} for {}", awaited(install, workload, wait))
        }
        (cause, _) => cause.to_string(),
    }
}

/// The input's own words for a wait: the last error in the log of a container that crashes, or else the message.
pub fn reason<'a>(workload: &'a Workload, wait: &'a Wait) -> Option<&'a str> {
    let log = workload
        .log
        .as_ref()
        .filter(|_| matches!(wait.cause, WaitCause::Crash | WaitCause::Readiness));
    let logged = log.and_then(|log| last_error(&log.tail.lines));
    let message = Some(&*wait.message).filter(|message| !message.is_empty());
    let reason = if wait.cause == WaitCause::Crash && wait.message != "OOMKilled" {
        logged.or(message)
    } else {
        message.or(logged)
    };
    reason.map(without_asides)
}

/// The input's words for a wait or, where it has none, whatever there is to add to its cause.
pub fn why(install: &Install, workload: &Workload, wait: &Wait) -> String {
    let label = Some(label(install, workload, wait)).filter(|label| label != wait.cause.into_str());
    match (label, reason(workload, wait).map(gist)) {
        (Some(label), Some(reason)) if wait.cause == WaitCause::Crash => {
            format!("{label}: {reason}")
        }
        (_, Some(reason)) => reason.into_owned(),
        (label, None) => label.unwrap_or_default(),
    }
}

/// The wait's message, and the last error in the log if that says something else; each to follow a sentence.
pub fn quotations(workload: &Workload, wait: &Wait) -> String {
    let logged = workload
        .log
        .as_ref()
        .and_then(|log| last_error(&log.tail.lines));
    let message = Some(&*wait.message).filter(|message| {
        !message.is_empty() && logged.is_none_or(|error| !message.contains(error))
    });
    let logged = logged.map(|error| {
        format!(
            " The last error in its log: {}.",
            quote(without_asides(error))
        )
    });
    let message =
        message.map(|message| format!(" Kubernetes says: {}.", quote(without_asides(message))));
    logged.into_iter().chain(message).collect()
}

/// `, and 2 workloads wait for it`, or nothing.
pub fn victims(victims: usize) -> String {
    match victims {
        0 => String::new(),
        1 => ", and 1 workload waits for it".to_owned(),
        _ => format!(", and {} wait for it", count(victims, "workload")),
    }
}

/// `crash 1m35s, readiness 41s, others 9s`, naming at most `most` causes. They add up to the steps.
pub fn by_cause(steps: &[Step], most: usize) -> String {
    let totals = time_by_cause(steps);
    // To call one cause "others" would save nothing.
    let named = if totals.len() <= most + 1 {
        totals.len()
    } else {
        most
    };
    let rest: Duration = totals[named..].iter().map(|(_, time)| *time).sum();
    let others = (rest > Duration::ZERO).then(|| format!("others {rest}"));
    let named = totals[..named]
        .iter()
        .map(|(cause, time)| format!("{cause} {time}"));
    named.chain(others).collect::<Vec<_>>().join(", ")
}

/// The same for a link of the path, whose time stands beside it.
pub fn causes_of(link: Link) -> String {
    match time_by_cause(link.steps).as_slice() {
        [(only, _)] => only.to_string(),
        _ => by_cause(link.steps, 2),
    }
}

/// What the name of a cause means, for the help.
pub fn meaning(cause: WaitCause) -> &'static str {
    match cause {
        WaitCause::Admission => "for its pod to be created",
        WaitCause::Scheduling => "for a node",
        WaitCause::Storage => "for a claim or a volume",
        WaitCause::Sandbox => "for the pod's network or runtime",
        WaitCause::Config => "for a Secret or a ConfigMap",
        WaitCause::ImagePull => "for its image",
        WaitCause::ImageError => "for an image that cannot be pulled",
        WaitCause::Init => "for an init container",
        WaitCause::Crash => "through failed attempts",
        WaitCause::Readiness => "for its probe to pass",
        WaitCause::Running => "for a Job to do its work",
        WaitCause::Node => "for a node that is lost or not ready",
        WaitCause::Reconcile => "for a resource's controller",
        WaitCause::Poll => "to look again at what was ready by then",
        WaitCause::Installer => "for a task, with no workload seen",
        WaitCause::Unknown => "for nothing that the input shows",
    }
}

/// What to look at or change.
pub fn hint(cause: WaitCause) -> Option<&'static str> {
    Some(match cause {
        WaitCause::Admission => {
            "Its controller's Events say what refuses the pod: a webhook, a quota or a missing service account."
        }
        WaitCause::Scheduling => {
            "Compare the pod's requests, selectors and tolerations with the nodes."
        }
        WaitCause::Storage => "Check the claim's storage class, and the log of its provisioner.",
        WaitCause::Sandbox => "Check the CNI's pods on that node, and the container runtime.",
        WaitCause::Config => "Find what should create the Secret or ConfigMap, and why it has not.",
        WaitCause::ImageError => {
            "Check the image's name and tag, the registry, and the pull secret."
        }
        WaitCause::Crash => {
            "`kubectl logs` has its whole log; add --previous if it has been restarted."
        }
        WaitCause::Readiness => "Check what its probe asks for, and its log.",
        WaitCause::Node => "Check the node's kubelet, and its route to the API server.",
        _ => return None,
    })
}

/// Whether the workload is still in this wait at the end.
fn goes_on(workload: &Workload, wait: &Wait) -> bool {
    let present = workload.trouble.as_ref();
    present.is_some_and(|present| present.period.start == wait.period.start)
}

fn exit_code(wait: &Wait) -> String {
    wait.exit_code
        .map(|code| format!(" (exit {code})"))
        .unwrap_or_default()
}

/// What kept a pod from being created, if the input tells.
fn refuser(wait: &Wait) -> Option<&'static str> {
    let refusers = [
        ("webhook", "a webhook"),
        ("quota", "a quota"),
        ("violates PodSecurity", "pod security"),
        ("", "the API server"),
    ];
    let message = Some(&wait.message)
        .filter(|message| wait.cause == WaitCause::Admission && !message.is_empty())?;
    refusers
        .into_iter()
        .find(|(sign, _)| message.contains(sign))
        .map(|(_, refuser)| refuser)
}

/// To follow "waits for" or "held by".
pub fn awaited(install: &Install, workload: &Workload, wait: &Wait) -> String {
    let message = wait.message.to_lowercase();
    match wait.cause {
        WaitCause::Admission => "its pod to be created",
        WaitCause::Scheduling => "a node",
        WaitCause::Storage => "a volume",
        WaitCause::Sandbox => "its pod's network or runtime",
        WaitCause::Config if message.contains("configmap") => "a ConfigMap",
        WaitCause::Config if message.contains("secret") => "a Secret",
        WaitCause::Config => "a Secret or ConfigMap",
        _ => {
            let others = workload
                .waits_for
                .iter()
                .map(|&index| &install.workloads[index]);
            let goes_on = goes_on(workload, wait);
            let was_unready = |other: &&Workload| {
                other.is_pending() || !goes_on && other.ready > Some(wait.period.start)
            };
            let names: Vec<&str> = others
                .filter(was_unready)
                .map(|other| &*other.name)
                .collect();
            if !names.is_empty() {
                return text::list(&names, 2);
            }
            "an init container"
        }
    }
    .to_owned()
}
