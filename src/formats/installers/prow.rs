//! The `build-log.txt` of a Prow job, in which OpenShift's ci-operator tells its steps.

use std::sync::LazyLock;

use serde::Deserialize;

use super::steps::Steps;
use super::tools::Reader;
use super::wording::{Wording, load};
use crate::formats::envelope;
use crate::formats::installer::{Exit, Label, Program, StepId};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wordings {
    logged: Wording,
    step: Wording,
    step_succeeded: Wording,
    step_failed: Wording,
    succeeded: Wording,
    failed: Wording,
    timed_out: Wording,
}

static WORDINGS: LazyLock<Wordings> =
    LazyLock::new(|| load(include_str!("../../../assets/installers/prow.toml")));

#[derive(Default)]
pub struct Prow {
    job: Option<StepId>,
    running: Vec<(StepId, String)>,
    has_failed: bool,
}

impl Reader for Prow {
    fn read(&mut self, line: &str, steps: &mut Steps) -> bool {
        let wordings = &*WORDINGS;
        if line.starts_with(r#"{"component":"entrypoint""#) && wordings.timed_out.matches(line) {
            self.conclude(Exit::TimedOut, "", steps);
            return true;
        }
        let Some(logged) = wordings.logged.find(line) else {
            return false;
        };
        let message = logged.get("message").trim();
        let time = steps.time.or(envelope::unwrap(logged.get("time")).time);
        if let Some(step) = wordings.step.find(message) {
            steps.time = time;
            let job = steps
                .if_open(self.job)
                .unwrap_or_else(|| steps.begin_run(Program::CiJob, ""));
            self.job = Some(job);
            let name = step.get("name");
            self.running
                .push((steps.begin(job, Label::new(name, "")), name.to_owned()));
            steps.recent.clear();
            return true;
        }
        let Some(job) = steps.if_open(self.job) else {
            return false;
        };
        steps.time = time;
        if let Some(step) = wordings.step_succeeded.find(message) {
            if let Some(step) = self.take_step(step.get("name")) {
                steps.succeed(step);
            }
        } else if let Some(step) = wordings.step_failed.find(message) {
            if let Some(step) = self.take_step(step.get("name")) {
                let error = steps.recent.last_error().unwrap_or_default();
                steps.fail(step, &error);
                steps.close(step);
                if !std::mem::replace(&mut self.has_failed, true) {
                    steps.conclude(job, Exit::Failed, Some(step), "");
                }
            }
        } else if wordings.succeeded.matches(message) {
            // A step may be allowed to fail.
            self.has_failed = false;
            self.conclude(Exit::Succeeded, "", steps);
        } else if let Some(failed) = wordings.failed.find(message) {
            self.conclude(Exit::Failed, failed.get("reason"), steps);
        } else {
            return false;
        }
        true
    }
}

impl Prow {
    fn take_step(&mut self, name: &str) -> Option<StepId> {
        let index = self
            .running
            .iter()
            .rposition(|(_, running)| running == name)?;
        Some(self.running.remove(index).0)
    }

    fn conclude(&mut self, exit: Exit, error: &str, steps: &mut Steps) {
        match self.job.take() {
            Some(job) => {
                if !self.has_failed {
                    steps.conclude(job, exit, None, error);
                }
                steps.close(job);
            }
            None => steps.interrupt(exit, error),
        }
        *self = Self::default();
    }
}
