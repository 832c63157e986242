//! When the run began and ended. With an installer's output it is what the installer did, and otherwise the last burst
//! of installing.

use super::installer::{Installer, InstallerState};
use super::nodes::{InstallGraph, Parts, is_bystander};
use super::outcome::{Hold, State};
use super::thresholds::IDLE;
use crate::analysis::graph::NodeId;
use crate::analysis::phases::Phases;
use crate::base::time::{Duration, Period, Time};

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Nothing if the input tells of no wait, and times no step.
    pub period: Option<Period>,
    /// The bursts of installing that were over before it, in order.
    pub earlier: Vec<Period>,
}

pub struct Extent<'a> {
    pub parts: &'a Parts<'a>,
    pub install: &'a InstallGraph,
    pub installer: &'a Installer,
    pub logged: &'a Phases,
    pub state: State,
    pub hold: Option<Hold>,
}

impl Extent<'_> {
    pub fn run(&self) -> Run {
        let mut bursts = self.bursts();
        if let Some(span) = self
            .installer
            .span
            .filter(|span| span.length() > Duration::ZERO)
        {
            let end = match self.installer.state {
                InstallerState::Finished => self.last_ready(span).max(span.end),
                InstallerState::Failed | InstallerState::TimedOut => span.end,
                InstallerState::Unfinished | InstallerState::Absent => self.parts.end,
            };
            return Run {
                period: Some(Period::new(span.start, end)),
                earlier: self.installer.earlier_runs.clone(),
            };
        }
        let has_waits = self
            .parts
            .workloads
            .iter()
            .any(|workload| !workload.waits.is_empty() || workload.trouble.is_some());
        let Some(last) = bursts.pop().filter(|_| has_waits) else {
            return Run::default();
        };
        let is_under_way = self.hold.is_some() || self.state == State::Running;
        let end = if is_under_way {
            self.parts.end
        } else {
            self.last_ready(last)
        };
        Run {
            period: Some(Period::new(last.start, end)),
            earlier: bursts,
        }
    }

    /// When the last of what was begun in a period, or was made by something that was, became ready.
    fn last_ready(&self, period: Period) -> Time {
        let graph = &self.install.graph;
        let was_begun = |id: NodeId| {
            graph
                .node(id)
                .period
                .is_some_and(|own| own.overlaps(period))
        };
        let ends = self.install.objects_and_releases().filter_map(|id| {
            let node = graph.node(id);
            let is_own = was_begun(id) || graph.ancestors(id).any(was_begun);
            node.period
                .filter(|_| node.has_ended && is_own)
                .map(|own| own.end)
        });
        ends.max().unwrap_or(period.start)
    }

    /// The periods in which something was created or waited, joined across the pauses that are not idle.
    fn bursts(&self) -> Vec<Period> {
        let graph = &self.install.graph;
        let mut busy: Vec<Period> = self
            .logged
            .list
            .iter()
            .map(|phase| Period::at(phase.start))
            .collect();
        for (index, workload) in self.parts.workloads.iter().enumerate() {
            let node = graph.node(InstallGraph::object(index));
            if is_bystander(workload) && !node.is_unready && !node.has_ended
                || workload.is_scheduled
            {
                continue;
            }
            busy.push(Period::at(workload.start));
            // Once the installer has finished, what stays unready is no longer being installed.
            let goes_on = node.is_unready && self.state != State::Finished;
            busy.extend(node.period.filter(|_| node.has_ended || goes_on));
            busy.extend(
                workload
                    .trouble
                    .as_ref()
                    .filter(|_| goes_on)
                    .map(|wait| wait.period),
            );
        }
        let releases = (0..self.parts.releases.len()).map(|index| self.install.release(index));
        busy.extend(releases.filter_map(|id| graph.node(id).period));
        busy.sort_unstable();

        let mut bursts: Vec<Period> = Vec::new();
        for period in busy {
            match bursts.last_mut() {
                Some(last) if period.start - last.end < IDLE => *last = last.joined(period),
                _ => bursts.push(period),
            }
        }
        bursts
    }
}
