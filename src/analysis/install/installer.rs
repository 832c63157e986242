//! The installer's tasks, and whether it finished.

use crate::base::time::{Period, Time};
use crate::formats::installer::TaskStatus;
use crate::formats::objects::scalar::Text;
use crate::model::Place;

#[derive(Clone, Debug)]
pub struct Task {
    /// As the installer prints it: `role : task`.
    pub name: Text,
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub status: TaskStatus,
    /// Empty unless it failed.
    pub error: Text,
    pub place: Place,
}

impl Task {
    pub fn period(&self) -> Option<Period> {
        Some(Period::new(self.start?, self.end?))
    }

    /// Whether `name` is one of the words in its name.
    pub fn names(&self, name: &str) -> bool {
        self.name
            .split([' ', ':', '.', '/'])
            .any(|word| word.replace('_', "-") == name)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InstallerState {
    /// The input has no installer's output.
    #[default]
    Absent,
    /// Its output stops without saying how it ended.
    Unfinished,
    Finished,
    Failed,
}

#[derive(Clone, Debug, Default)]
pub struct Installer {
    pub tasks: Vec<Task>,
    /// From its first time to its last.
    pub span: Option<Period>,
    pub state: InstallerState,
    /// The index of the task that it failed in.
    pub failed_task: Option<usize>,
}

impl Installer {
    /// The task that it failed in.
    pub fn failure(&self) -> Option<&Task> {
        self.failed_task.map(|index| &self.tasks[index])
    }
}
