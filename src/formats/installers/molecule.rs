//! molecule's actions, each of which may run a playbook.

use std::sync::LazyLock;

use serde::Deserialize;

use super::steps::Steps;
use super::tools::Reader;
use super::wording::{Wording, load};
use crate::formats::installer::{Exit, Label, Program, StepId};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wordings {
    logged: Wording,
    matrix: Wording,
    action: Wording,
    succeeded: Wording,
    failed: Wording,
    not_idempotent: Wording,
    changed_task: Wording,
}

static WORDINGS: LazyLock<Wordings> =
    LazyLock::new(|| load(include_str!("../../../assets/installers/molecule.toml")));

#[derive(Default)]
pub struct Molecule {
    run: Option<StepId>,
    action: Option<StepId>,
    /// How many actions are still to begin.
    actions_left: usize,
    has_failed: bool,
    /// The action that has just failed its test of idempotence, whose first changed task comes next.
    not_idempotent: Option<StepId>,
}

impl Reader for Molecule {
    fn read(&mut self, line: &str, steps: &mut Steps) -> bool {
        let wordings = &*WORDINGS;
        if let Some(action) = self.not_idempotent.take()
            && let Some(changed) = wordings.changed_task.find(line)
        {
            let error = format!(
                "Idempotence test failed: {} changed again",
                changed.get("task")
            );
            steps.fail_untimed(action, &error);
            return true;
        }
        let Some(logged) = wordings.logged.find(line) else {
            return false;
        };
        let message = logged.get("message").trim_start();
        if let Some(matrix) = wordings.matrix.find(message) {
            self.begin_run(steps);
            self.actions_left = matrix.get("actions").split(',').count();
        } else if let Some(action) = wordings.action.find(message)
            && !action.get("scenario").contains(' ')
            && !action.get("action").contains(' ')
        {
            self.begin_action(action.get("action"), steps);
        } else if steps.if_open(self.run).is_none() {
            return false;
        } else if wordings.succeeded.matches(message) {
            self.end_action(steps);
        } else if wordings.not_idempotent.matches(message) {
            self.not_idempotent = self.action;
            self.fail("Idempotence test failed", steps);
        } else if wordings.failed.matches(message) {
            let error = steps
                .recent
                .last_error()
                .unwrap_or_else(|| message.to_owned());
            self.fail(&error, steps);
        } else if line.starts_with("CRITICAL") {
            self.fail(message, steps);
        }
        true
    }
}

impl Molecule {
    fn begin_run(&mut self, steps: &mut Steps) -> StepId {
        self.end_action(steps);
        let run = steps.begin_run(Program::Molecule, "");
        *self = Self {
            run: Some(run),
            ..Self::default()
        };
        run
    }

    fn begin_action(&mut self, name: &str, steps: &mut Steps) {
        self.end_action(steps);
        let run = steps
            .if_open(self.run)
            .unwrap_or_else(|| self.begin_run(steps));
        self.action = Some(steps.begin(run, Label::new(&format!("molecule {name}"), "")));
        self.actions_left = self.actions_left.saturating_sub(1);
        // Older versions have no closing line, so the last action's playbook has the last word.
        if self.actions_left == 0 && !self.has_failed {
            steps.conclude(run, Exit::Succeeded, None, "");
        }
        steps.recent.clear();
    }

    fn end_action(&mut self, steps: &mut Steps) {
        if let Some(action) = steps.if_open(self.action.take()) {
            steps.succeed(action);
        }
    }

    fn fail(&mut self, error: &str, steps: &mut Steps) {
        let (Some(run), Some(action)) = (self.run, self.action.take()) else {
            return;
        };
        steps.fail(action, error);
        steps.close(action);
        if !std::mem::replace(&mut self.has_failed, true) {
            steps.conclude(run, Exit::Failed, Some(action), "");
        }
    }
}
