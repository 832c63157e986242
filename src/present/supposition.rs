//! Sentences about a run as it would have been.

use crate::analysis::Snapshot;
use crate::analysis::install::{Install, Step, totals};
use crate::base::time::Duration;

use super::{labels, waits};

/// `What if deploy/keystone-api had not spent 41s on admission?`
pub fn question(install: &Install, step: &Step) -> String {
    let own = install
        .all_steps()
        .iter()
        .filter(|other| other.holder() == step.holder());
    let time: Duration = own.map(|other| other.period.length()).sum();
    match step.wait {
        Some(_) => format!(
            "What if {} had not spent {time} on {}?",
            labels::holder(install, step),
            step.cause
        ),
        None if step.task.is_some() => format!(
            "What if {} had taken no time, not {time}?",
            labels::holder(install, step)
        ),
        None => format!("What if the {time} of “{}” had not passed?", step.cause),
    }
}

/// How much sooner the supposed run ends.
pub fn gain(actual: &Snapshot, supposed: &Snapshot) -> Duration {
    length(actual) - length(supposed)
}

/// `The run would take 4m27s, not 4m53s: up to 26s less.`
pub fn answer(actual: &Snapshot, supposed: &Snapshot) -> String {
    let gain = gain(actual, supposed);
    if gain.nearest_secs() < 1 {
        return format!(
            "The run would still take {}: it was waiting for other things meanwhile.",
            length(actual)
        );
    }
    format!(
        "The run would take {}, not {}: up to {gain} less.",
        length(supposed),
        length(actual)
    )
}

/// The longest wait that is on the supposed run's critical path, and was not on the actual one's.
pub fn successor(actual: &Snapshot, supposed: &Snapshot) -> Option<String> {
    let before: foldhash::HashSet<_> = actual.install.path.iter().map(Step::holder).collect();
    let totals = totals(&supposed.install.path);
    let new = totals
        .iter()
        .find(|total| !before.contains(&total.step.holder()))?;
    let happened = waits::what_happened_in(&supposed.install, new.step, new.time);
    Some(format!(
        "Another path would take over, on which {happened}."
    ))
}

fn length(snapshot: &Snapshot) -> Duration {
    snapshot.install.run().unwrap_or_default().length()
}
