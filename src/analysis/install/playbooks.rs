//! Folds the lines of an installer's output into tasks.

use super::installer::{Installer, InstallerState, Task};
use crate::base::time::{Duration, Period, Time};
use crate::formats::installer::{Exit, Layer, LineTime, Says, TaskStatus};
use crate::formats::objects::scalar::Text;
use crate::model::{Place, Source};

/// A playbook that failed.
#[derive(Clone, Copy)]
struct Failure {
    /// The index of the task, if the output shows which.
    task: Option<usize>,
}

/// The lines of one layer of one source, as they are read.
#[derive(Default)]
pub struct Playbooks {
    pub output: Installer,
    /// The last line named a task, so a time of `profile_tasks` would be that task's start.
    awaits_time: bool,
    /// The first task of the playbook that is running.
    first_task: usize,
    /// A failure stands, though a playbook that cleans up goes well, until the task succeeds.
    standing_failure: Option<Failure>,
    pub is_local: bool,
    /// How far the local times are ahead of UTC, if `profile_tasks` shows that.
    pub proven_offset: Option<Duration>,
    /// It is a recorded command, rather than a CI job.
    pub is_command: bool,
    pub command_exit: Option<Exit>,
}

impl Playbooks {
    pub fn read(source: &Source, layer: Layer) -> Self {
        let mut playbooks = Self::default();
        for (number, line) in source
            .installer
            .iter()
            .filter(|(_, line)| line.layer == layer)
        {
            let time = line.time.map(|time| {
                playbooks.is_local |= matches!(time, LineTime::Local(_));
                let (LineTime::Exact(time) | LineTime::Local(time)) = time;
                time
            });
            playbooks.add(
                &line.says,
                time,
                Place {
                    file: source.name.clone(),
                    line: *number,
                },
            );
        }
        if let Some(Failure { task }) = playbooks.standing_failure {
            playbooks.output.state = InstallerState::Failed;
            playbooks.output.failed_task = task;
        }
        playbooks
    }

    fn add(&mut self, says: &Says, mut time: Option<Time>, place: Place) {
        let awaited_time = std::mem::take(&mut self.awaits_time);
        if let Says::TaskTime(exact) = *says {
            self.proven_offset =
                time.map(|local| (local - exact) - (local - exact).off_quarter_hour());
            time = time.or(Some(exact));
        }
        let output = &mut self.output;
        output.span = output
            .span
            .into_iter()
            .chain(time.map(Period::at))
            .reduce(Period::joined);
        match says {
            Says::Began | Says::CommandBegan | Says::Task(_)
                if output.state != InstallerState::Unfinished =>
            {
                output.state = InstallerState::Unfinished;
                self.first_task = output.tasks.len();
            }
            _ => {}
        }
        match says {
            Says::Began => {}
            Says::CommandBegan => self.is_command = true,
            Says::Task(name) => {
                self.end_last_task(0, time);
                self.output.tasks.push(Task {
                    name: name.clone(),
                    start: time,
                    end: None,
                    status: TaskStatus::Running,
                    error: Text::default(),
                    place,
                    parent: None,
                    kind: super::TaskKind::Work,
                    about: Vec::new(),
                    component: Text::default(),
                });
                self.awaits_time = true;
            }
            Says::TaskTime(_) => {
                self.end_last_task(usize::from(awaited_time), time);
                if let Some(task) = self.output.tasks.last_mut().filter(|_| awaited_time) {
                    task.start = task.start.or(time);
                }
            }
            Says::Result(status, error) => self.add_result(*status, error, time),
            Says::Ended(exit) => {
                self.end_last_task(0, time);
                self.output.state = InstallerState::Finished;
                if *exit == Exit::Failed && self.standing_failure.is_none() {
                    let own = &self.output.tasks[self.first_task..];
                    let failed = own
                        .iter()
                        .rposition(|task| task.status == TaskStatus::Failed);
                    self.standing_failure = Some(Failure {
                        task: failed.map(|index| index + self.first_task),
                    });
                }
            }
            Says::CommandEnded(exit) => self.command_exit = Some(*exit),
        }
    }

    fn add_result(&mut self, status: TaskStatus, error: &Text, time: Option<Time>) {
        let failed = self.standing_failure.and_then(|failure| failure.task);
        let failed_name = failed.map(|failed| self.output.tasks[failed].name.clone());
        let index = self.output.tasks.len().wrapping_sub(1);
        let Some(task) = self.output.tasks.last_mut() else {
            return;
        };
        task.status = task.status.max(status);
        task.end = time.or(task.end);
        if !error.is_empty() {
            task.error = error.clone();
        }
        // The failed task is being tried again, and will be judged by this playbook's recap.
        if failed_name.as_ref() == Some(&task.name) && failed != Some(index) {
            self.standing_failure = None;
        }
    }

    /// Gives the task `before_last` places before the last its end, unless its result had a time.
    fn end_last_task(&mut self, before_last: usize, time: Option<Time>) {
        if let Some(task) = self
            .output
            .tasks
            .iter_mut()
            .nth_back(before_last)
            .filter(|task| task.start.is_some())
        {
            task.end = task.end.or(time);
        }
    }
}
