//! The rows of the first pane: which phases are unfolded into their workloads, and which are folded away to fit.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::analysis::Phase;
use crate::analysis::compare::Comparison;
use crate::analysis::install::WaitCause;
use crate::base::time::Duration;
use crate::query::View;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Row {
    Phase(usize),
    Workload {
        index: usize,
        is_last: bool,
    },
    /// Short phases in a row, which share a line.
    Folded(Range<usize>),
}

/// What the user has folded or unfolded.
#[derive(Clone, Debug, Default)]
pub struct Folding {
    /// Whether each of these phases shows its workloads.
    chosen: BTreeMap<Arc<str>, bool>,
    /// The pane scrolls, rather than fold short phases away.
    pub shows_every_phase: bool,
}

impl Folding {
    /// Unless the user has chosen, a phase shows its workloads if the run stands in it, or if a filter picks among them.
    pub fn is_unfolded(&self, view: &View, index: usize, phase: &Phase) -> bool {
        let is_picked = || {
            let picks_few = !view.filter.is_empty() && view.workloads.len() <= FEW_WORKLOADS;
            picks_few
                && phase
                    .workloads
                    .iter()
                    .any(|&index| view.workloads.contains(index))
        };
        let by_default = || view.snapshot.install.outcome.phase == Some(index) || is_picked();
        !phase.workloads.is_empty()
            && self
                .chosen
                .get(&phase.name)
                .copied()
                .unwrap_or_else(by_default)
    }

    pub fn choose(&mut self, phase: &Phase, is_unfolded: bool) {
        self.chosen.insert(phase.name.clone(), is_unfolded);
    }
}

const FEW_WORKLOADS: usize = 12;
/// A smaller difference from the baseline is neither coloured nor a reason to keep a row.
pub const NOTABLE_SLOWDOWN: Duration = Duration::secs(10);

pub struct Outliner<'a> {
    pub view: &'a View,
    pub phases: &'a [Phase],
    pub folding: &'a Folding,
    /// This phase keeps its row, however short it is.
    pub pinned: Option<usize>,
    /// It has a row for each of `phases`.
    pub comparison: Option<&'a Comparison>,
}

impl Outliner<'_> {
    /// Every phase in this order, each with its workloads if it is unfolded.
    pub fn all(&self, order: impl Iterator<Item = usize>) -> Vec<Row> {
        let mut rows = Vec::new();
        for index in order {
            rows.push(Row::Phase(index));
            rows.extend(self.workload_rows(index));
        }
        rows
    }

    /// How many rows there are with no phase folded away.
    pub fn unfitted_rows(&self) -> usize {
        let shown = (0..self.phases.len()).flat_map(|index| self.shown_workloads(index));
        self.phases.len() + shown.count()
    }

    /// In time order, and in about `room` rows. The open, the unfolded, the most slowed and the longest phases stay.
    pub fn fitted(&self, room: usize) -> Vec<Row> {
        let unfitted = self.unfitted_rows();
        if unfitted <= room || self.folding.shows_every_phase {
            return self.all(0..self.phases.len());
        }
        let workloads = unfitted - self.phases.len();
        let kept = self.kept(room.saturating_sub(workloads.min(room / 2)));

        let mut rows = Vec::new();
        let mut start = 0;
        for run in kept.chunk_by(|one, next| one == next) {
            let phases = start..start + run.len();
            start = phases.end;
            if run[0] || run.len() == 1 {
                rows.extend(self.all(phases));
            } else {
                rows.push(Row::Folded(phases));
            }
        }
        rows
    }

    /// Those of a phase's workloads that pass the filter, if it is unfolded.
    fn shown_workloads(&self, index: usize) -> impl Iterator<Item = usize> {
        let phase = &self.phases[index];
        let own: &[usize] = if self.folding.is_unfolded(self.view, index, phase) {
            &phase.workloads
        } else {
            &[]
        };
        own.iter()
            .copied()
            .filter(|&index| self.view.workloads.contains(index))
    }

    fn workload_rows(&self, index: usize) -> Vec<Row> {
        let mut shown: Vec<usize> = self.shown_workloads(index).collect();
        // In the order in which they became ready, each comes after those that it waited for.
        let install = &self.view.snapshot.install;
        shown.sort_by_cached_key(|&index| {
            let workload = &install.workloads[index];
            let is_victim = workload.cause() == Some(WaitCause::Init);
            (workload.is_pending(), is_victim, workload.ready)
        });
        let row = |index: &usize| Row::Workload {
            index: *index,
            is_last: shown.last() == Some(index),
        };
        shown.iter().map(row).collect()
    }

    /// Whether each phase keeps a row of its own. Each stretch of the others takes one row.
    fn kept(&self, room: usize) -> Vec<bool> {
        let must_stay = |index: usize| {
            let phase = &self.phases[index];
            self.view.snapshot.install.outcome.phase == Some(index)
                || self.pinned == Some(index)
                || self.shown_workloads(index).next().is_some()
                || phase.open && index + 1 == self.phases.len()
        };
        let mut ranked: Vec<usize> = (0..self.phases.len()).collect();
        ranked.sort_by_cached_key(|&index| {
            let phase = &self.phases[index];
            let slowdown = self
                .comparison
                .and_then(|comparison| comparison.rows.get(index)?.slowdown());
            Reverse((
                must_stay(index),
                self.view.phases.contains(index),
                phase.open,
                slowdown.filter(|time| *time >= NOTABLE_SLOWDOWN),
                phase.length(),
            ))
        });

        let mut kept = vec![false; self.phases.len()];
        let mut rows = 1;
        for index in ranked {
            // It takes its stretch's row, and leaves a stretch on each side on which it had a folded neighbour.
            let neighbours = [index.wrapping_sub(1), index + 1];
            let more_rows = neighbours
                .iter()
                .filter(|&&other| kept.get(other) == Some(&false))
                .count();
            if rows + more_rows <= room || must_stay(index) {
                kept[index] = true;
                rows += more_rows;
            }
        }
        kept
    }
}
