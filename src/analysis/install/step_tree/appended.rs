//! Ansible appends every playbook to one log. Only the last run in it is the install.

use foldhash::HashSet;

use super::StepTree;
use crate::base::time::{Duration, Time};
use crate::formats::installer::Program;
use crate::formats::objects::scalar::Text;

/// A playbook that begins this long after the one before it ended begins another run.
const IDLE: Duration = Duration::mins(60);

impl StepTree {
    /// Drops all but the last run. Gives how many there were before it.
    pub(super) fn drop_earlier_runs(&mut self) -> usize {
        let starts = self.run_starts();
        let Some(&first_kept) = starts.last() else {
            return 0;
        };
        self.nodes.drain(..first_kept);
        for node in &mut self.nodes {
            node.task.parent = node
                .task
                .parent
                .and_then(|index| index.checked_sub(first_kept));
            node.culprit = node.culprit.and_then(|index| index.checked_sub(first_kept));
        }
        starts.len()
    }

    /// The index of the first playbook of each run but the first.
    fn run_starts(&self) -> Vec<usize> {
        let spans = self.spans();
        let mut starts = Vec::new();
        let mut playbooks_of_run: HashSet<(&Text, Option<&Text>)> = HashSet::default();
        let mut last_end: Option<Time> = None;
        for (index, node) in self.nodes.iter().enumerate() {
            if node.program != Some(Program::AnsibleLog) || node.task.parent.is_some() {
                continue;
            }
            let playbook = (&node.task.name, self.first_own_task(index));
            let idle = last_end
                .zip(spans[index])
                .map(|(end, span)| span.start - end);
            let has_never_begun = index > 0 && self.nodes[index - 1].program.is_some();
            if playbooks_of_run.contains(&playbook) || idle >= Some(IDLE) || has_never_begun {
                starts.push(index);
                playbooks_of_run.clear();
            }
            playbooks_of_run.insert(playbook);
            last_end = spans[index].map(|span| span.end);
        }
        starts
    }

    /// Many playbooks have the same first play, such as `all`, and nearly all begin by gathering facts.
    fn first_own_task(&self, run: usize) -> Option<&Text> {
        let tasks = self.nodes[run + 1..]
            .iter()
            .take_while(|node| node.program.is_none());
        tasks
            .map(|node| &node.task.name)
            .find(|name| **name != "Gathering Facts")
    }
}
