//! What to run or change next. bringup runs none of it, and every command only reads.

use crate::analysis::install::{Facts, Install, Wait, WaitCause, Workload};
use crate::formats::reasons::{BUILT_IN, Template, Wording};

/// The steps for a workload or resource that is unready at the end; none for one that is not.
pub fn next_steps(_install: &Install, workload: &Workload) -> Vec<String> {
    let trouble = workload.trouble.as_ref();
    trouble
        .map(|wait| for_wait(workload, wait))
        .unwrap_or_default()
}

/// A command comes first. Without a reason, it is the one that would tell more.
pub fn for_wait(workload: &Workload, wait: &Wait) -> Vec<String> {
    let facts = Facts {
        workload,
        wait,
        nodes: &[],
    };
    let general = general_steps(wait.cause)
        .iter()
        .filter_map(|step| fill(step, |name| facts.value(name)));
    let Some(reason) = &wait.reason else {
        let steps: Vec<String> = general.collect();
        if !steps.is_empty() || wait.cause == WaitCause::Unknown {
            return steps;
        }
        let unexplained = general_steps(WaitCause::Unknown).iter();
        return unexplained
            .filter_map(|step| fill(step, |name| facts.value(name)))
            .collect();
    };
    let own = reason
        .rule
        .next
        .iter()
        .filter_map(|step| fill(step, |name| reason.value(name)));
    let mut steps: Vec<String> = own.collect();
    if !steps.iter().any(|step| is_command(step)) {
        steps.splice(..0, general.take(1));
    }
    steps
}

/// What to look at for a cause, with no object in view.
pub fn for_cause(cause: WaitCause) -> Option<&'static str> {
    let templates = general_steps(cause).iter().flat_map(Wording::alternatives);
    templates
        .map(Template::as_str)
        .find(|step| !is_command(step) && !step.contains('{'))
}

/// A step is a command to paste into a shell, or else a sentence.
pub fn is_command(step: &str) -> bool {
    step.starts_with(|first: char| first.is_ascii_lowercase())
}

fn general_steps(cause: WaitCause) -> &'static [Wording] {
    BUILT_IN.next.get(&cause).map_or(&[], Vec::as_slice)
}

fn fill(step: &Wording, value: impl Fn(&str) -> Option<String>) -> Option<String> {
    step.alternatives().iter().find_map(|template| {
        if !is_command(template.as_str()) {
            return template.fill(&value);
        }
        let argument = |name: &str| shell_word(&value(name)?);
        match value("namespace") {
            Some(_) => template.fill(argument),
            None => template.without(" -n {namespace}").fill(argument),
        }
    })
}

/// Names come from the input, so they must stay one word of text. No quoting keeps a command from reading a leading
/// dash as an option, and no name in Kubernetes has one.
pub(super) fn shell_word(value: &str) -> Option<String> {
    if value.starts_with('-') {
        return None;
    }
    let is_plain = value
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@".contains(&byte));
    if is_plain {
        return Some(value.to_owned());
    }
    // fish reads a backslash even between single quotes.
    (!value.contains('\\')).then(|| format!("'{}'", value.replace('\'', r"'\''")))
}
