//! The installer's steps as a tree. The steps within one may overlap, so they need not follow it in the output.

use crate::analysis::install::Task;
use crate::formats::installer::TaskStatus;

/// An installer with no more steps than this has all of them unfolded at first.
const FEW_STEPS: usize = 30;

pub struct StepTree<'a> {
    tasks: &'a [Task],
    /// The steps that are part of no other.
    top: Vec<usize>,
    children: Vec<Vec<usize>>,
}

#[derive(Clone, Copy)]
pub struct StepRow {
    /// An index into the installer's tasks.
    pub index: usize,
    pub depth: usize,
    /// Nothing for a step with none within it.
    pub is_unfolded: Option<bool>,
}

impl<'a> StepTree<'a> {
    pub fn new(tasks: &'a [Task]) -> Self {
        let mut top = Vec::new();
        let mut children = vec![Vec::new(); tasks.len()];
        for (index, task) in tasks.iter().enumerate() {
            match task.parent {
                Some(parent) => children[parent].push(index),
                None => top.push(index),
            }
        }
        Self {
            tasks,
            top,
            children,
        }
    }

    pub fn top(&self) -> &[usize] {
        &self.top
    }

    pub fn children(&self, index: usize) -> &[usize] {
        &self.children[index]
    }

    /// A step is unfolded at first if the run stands in it, or if folding it would hide everything.
    pub fn starts_unfolded(&self, index: usize) -> bool {
        let task = &self.tasks[index];
        let siblings = task
            .parent
            .map_or(self.top(), |parent| self.children(parent));
        self.tasks.len() <= FEW_STEPS
            || siblings.len() == 1
            || matches!(task.status, TaskStatus::Failed | TaskStatus::Running)
    }

    /// Each step, followed by those within it if it `is_unfolded`.
    pub fn rows(&self, is_unfolded: impl Fn(usize) -> bool) -> Vec<StepRow> {
        let mut pending: Vec<(usize, usize)> =
            self.top.iter().rev().map(|&index| (index, 0)).collect();
        let mut rows = Vec::new();
        while let Some((index, depth)) = pending.pop() {
            let children = self.children(index);
            let is_unfolded = (!children.is_empty()).then(|| is_unfolded(index));
            rows.push(StepRow {
                index,
                depth,
                is_unfolded,
            });
            if is_unfolded == Some(true) {
                pending.extend(children.iter().rev().map(|&child| (child, depth + 1)));
            }
        }
        rows
    }
}
