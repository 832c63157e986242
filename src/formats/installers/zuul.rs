//! Zuul's `job-output.txt`. The job's own playbook is the install, with whatever its tasks run.

use std::sync::LazyLock;

use serde::Deserialize;

use super::ansible::{Banner, Counts, FailedResult, Playbook, banner};
use super::steps::Steps;
use super::wording::{Wording, load};
use crate::formats::installer::{Exit, LineTime, Program, StepId, TaskStatus};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wordings {
    console: Wording,
    start: Wording,
    end: Wording,
    ok: Wording,
    changed: Wording,
    skipped: Wording,
    failed: Wording,
    ignored: Wording,
    error: Wording,
}

static WORDINGS: LazyLock<Wordings> =
    LazyLock::new(|| load(include_str!("../../../assets/installers/zuul.toml")));

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Unknown,
    /// Its steps are held back, and told only if the job gets no further.
    PreRun,
    Run,
    /// Collecting logs is no part of the install.
    PostRun,
}

/// A line that is a task's result if none follows it, and otherwise only something that the task printed.
struct PossibleFailure {
    host: String,
    message: String,
    time: Option<LineTime>,
}

#[derive(Default)]
pub struct Zuul {
    stage: Stage,
    has_begun: bool,
    job: Option<StepId>,
    playbook: Option<Playbook>,
    result: Option<FailedResult>,
    possible_failure: Option<PossibleFailure>,
}

impl Zuul {
    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub fn is_after_run(&self) -> bool {
        self.stage == Stage::PostRun
    }

    /// Gives whether the line is Zuul's own, rather than something that a task printed.
    pub fn read(&mut self, host: Option<&str>, line: &str, steps: &mut Steps) -> bool {
        match host {
            None => self.read_bare(line, steps) || self.is_after_run(),
            Some(host) => self.is_after_run() || self.read_hosts(host, line, steps),
        }
    }

    pub fn close(&mut self, steps: &mut Steps) {
        self.end_result(steps);
        steps.is_holding = false;
    }

    fn read_bare(&mut self, line: &str, steps: &mut Steps) -> bool {
        if let Some(start) = WORDINGS.start.find(line) {
            self.begin_stage(start.get("stage"), steps);
        } else if self.is_after_run() {
            return true;
        } else if let Some(end) = WORDINGS.end.find(line) {
            self.end_stage(end.get("result"), steps);
        } else if let Some(banner) = banner(line) {
            self.end_task(steps);
            self.read_banner(&banner, steps);
        } else if !WORDINGS.console.matches(line) {
            return false;
        }
        self.has_begun = true;
        true
    }

    fn begin_stage(&mut self, stage: &str, steps: &mut Steps) {
        let next = match stage {
            "" => Stage::Run,
            "PRE-" => Stage::PreRun,
            _ => Stage::PostRun,
        };
        if self.stage == Stage::PreRun && next != Stage::PostRun {
            steps.drop_held();
        }
        self.stage = next;
        self.playbook = None;
        steps.is_holding = next == Stage::PreRun;
        if next != Stage::PostRun {
            self.job = Some(steps.begin_run(Program::CiJob, ""));
        }
    }

    fn end_stage(&mut self, result: &str, steps: &mut Steps) {
        self.end_result(steps);
        self.possible_failure = None;
        let (exit, error) = match result {
            "NORMAL" => (Exit::Succeeded, String::new()),
            "TIMED_OUT" => (Exit::TimedOut, String::new()),
            _ => (
                Exit::Failed,
                format!("Zuul ended the playbook with RESULT_{result}"),
            ),
        };
        let has_failed =
            exit != Exit::Succeeded || self.playbook.as_ref().is_some_and(Playbook::has_failed);
        match self.job.take() {
            Some(job) if self.stage == Stage::PreRun && !has_failed => steps.close(job),
            Some(job) => {
                steps.conclude(job, exit, None, &error);
                steps.close(job);
            }
            None if exit != Exit::Succeeded => steps.interrupt(exit, &error),
            None => {}
        }
    }

    fn read_banner(&mut self, banner: &Banner, steps: &mut Steps) {
        self.playbook
            .take_if(|playbook| !steps.is_open(playbook.run));
        let playbook = self
            .playbook
            .get_or_insert_with(|| Playbook::begin(Program::ZuulPlaybook, "", steps));
        match banner {
            Banner::Task(name) => drop(playbook.begin_task(name, steps.time, steps)),
            Banner::Play(_) | Banner::Recap => playbook.end_task(steps.time, steps),
        }
        steps.recent.clear();
    }

    fn read_hosts(&mut self, host: &str, line: &str, steps: &mut Steps) -> bool {
        let wordings = &*WORDINGS;
        if let Some(result) = &mut self.result
            && !wordings.ignored.matches(line)
            && result.add_line(line)
        {
            return true;
        }
        self.end_result(steps);
        let Some(playbook) = &mut self.playbook else {
            return false;
        };
        // The results of a playbook that the task runs have the host in brackets.
        if line.starts_with(' ')
            || line
                .split_once(' ')
                .is_some_and(|(_, rest)| rest.starts_with('['))
        {
            return false;
        }
        if let Some(counts) = Counts::parse(line) {
            playbook.recap(host, counts, steps);
            return true;
        }
        if wordings.ignored.matches(line) {
            self.end_task(steps);
            if let Some(playbook) = &mut self.playbook {
                playbook.ignore_failure(steps);
            }
            return true;
        }
        let statuses = [
            (&wordings.ok, TaskStatus::Ok),
            (&wordings.changed, TaskStatus::Changed),
            (&wordings.skipped, TaskStatus::Skipped),
            (&wordings.failed, TaskStatus::Failed),
        ];
        if let Some((_, status)) = statuses
            .into_iter()
            .find(|(wording, _)| wording.matches(line))
        {
            self.possible_failure
                .take_if(|failure| failure.host == host);
            playbook.result(host, status, steps);
            if status == TaskStatus::Failed {
                let result = if line.starts_with("MODULE") {
                    FailedResult::with_message("")
                } else {
                    FailedResult::default()
                };
                self.result = Some(result);
            }
            return true;
        }
        if let Some(error) = wordings.error.find(line) {
            self.possible_failure = Some(PossibleFailure {
                host: host.to_owned(),
                message: error.get("message").to_owned(),
                time: steps.time,
            });
        }
        false
    }

    /// Zuul leaves a command's output out of its result, having printed it already.
    fn end_result(&mut self, steps: &mut Steps) {
        if let Some(mut result) = self.result.take()
            && let Some(playbook) = &mut self.playbook
        {
            if let Some(error) = steps.recent.last_error() {
                result.add_printed(error);
            }
            playbook.explain(result, steps);
        }
    }

    fn end_task(&mut self, steps: &mut Steps) {
        self.end_result(steps);
        if let Some(failure) = self.possible_failure.take()
            && let Some(playbook) = &mut self.playbook
        {
            let now = std::mem::replace(&mut steps.time, failure.time);
            playbook.result(&failure.host, TaskStatus::Failed, steps);
            playbook.explain(FailedResult::with_message(&failure.message), steps);
            steps.time = now;
        }
    }
}
