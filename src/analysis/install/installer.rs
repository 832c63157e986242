//! The installer's tasks, and whether it finished.

use crate::base::time::{Period, Time};
use crate::formats::installer::TaskStatus;
use crate::formats::objects::scalar::Text;
use crate::model::Place;

/// What a step names, and waits for. A namespace is empty if the step does not tell it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum About {
    Release {
        namespace: Text,
        name: Text,
    },
    /// Its kind is in the singular, as in `Deployment`, and is compared without regard to case.
    Object {
        kind: Text,
        namespace: Text,
        name: Text,
    },
}

/// What a step spends its time on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TaskKind {
    #[default]
    Work,
    /// It looks again and again until something is so, and creates nothing.
    Wait,
    /// It sleeps for a fixed time.
    Pause,
    /// It has been announced, and waits for its turn.
    Queue,
}

/// A step of an installer. Steps nest, and may overlap.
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
    /// The index of the step that it is a part of, which comes before it.
    pub parent: Option<usize>,
    pub kind: TaskKind,
    pub about: Vec<About>,
    /// The role, component or release that it installs; empty if none. Without objects, these are the phases.
    pub component: Text,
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
    /// Its job was ended for taking too long.
    TimedOut,
}

#[derive(Clone, Debug, Default)]
pub struct Installer {
    pub tasks: Vec<Task>,
    /// From its first time to its last.
    pub span: Option<Period>,
    pub state: InstallerState,
    /// The index of the task that it failed in.
    pub failed_task: Option<usize>,
    /// Why it failed, where no task tells; else empty.
    pub error: Text,
}

impl Installer {
    /// The task that it failed in.
    pub fn failure(&self) -> Option<&Task> {
        self.failed_task.map(|index| &self.tasks[index])
    }
}
