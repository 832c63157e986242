//! The rows of the first pane: which phases are unfolded into their workloads, and which are folded away to fit.

use std::collections::BTreeMap;

use std::sync::Arc;

use crate::analysis::Phase;
use crate::analysis::compare::Comparison;
use crate::base::time::Duration;
use crate::present::chart::Chart;
use crate::query::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Phase(usize),
    Workload {
        index: usize,
        is_last: bool,
    },
    /// The phases for which there is no room share the last row.
    Folded,
}

impl Row {
    pub fn phase(self) -> Option<usize> {
        match self {
            Self::Phase(index) => Some(index),
            Self::Workload { .. } | Self::Folded => None,
        }
    }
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
    pub chart: Chart<'a>,
    pub folding: &'a Folding,
    /// This phase keeps its row, however short it is.
    pub pinned: Option<usize>,
    /// It has a row for each of the chart's phases.
    pub comparison: Option<&'a Comparison>,
}

impl Outliner<'_> {
    /// These phases, each with its workloads if it is unfolded.
    pub fn rows(&self, phases: &[usize]) -> Vec<Row> {
        let mut rows = Vec::new();
        for &phase in phases {
            rows.push(Row::Phase(phase));
            if self.is_unfolded(phase) {
                let workloads = self.chart.workloads_of(phase);
                rows.extend(workloads.iter().map(|&index| Row::Workload {
                    index,
                    is_last: workloads.last() == Some(&index),
                }));
            }
        }
        rows
    }

    /// How many rows there are with no phase folded away.
    pub fn unfitted_rows(&self) -> usize {
        let phases = self.chart.phases.list.iter().enumerate();
        let unfolded = phases.filter(|(index, _)| self.is_unfolded(*index));
        let workloads = unfolded.flat_map(|(_, phase)| &phase.workloads);
        let passing = workloads.filter(|&&index| self.chart.view.workloads.contains(index));
        self.chart.phases.list.len() + passing.count()
    }

    /// The phases that keep a row, and those that are folded away so that about `room` rows are left. Each list is in
    /// time order. The unfolded, the most slowed, the open and the longest phases stay.
    pub fn fitted(&self, room: usize) -> (Vec<usize>, Vec<usize>) {
        let phases = self.chart.phases.list.len();
        let workloads = self.unfitted_rows() - phases;
        let most = room.saturating_sub(workloads.min(room / 2));
        if phases <= most || self.folding.shows_every_phase {
            return ((0..phases).collect(), Vec::new());
        }
        let must_stay = |index: usize| self.pinned == Some(index) || self.is_unfolded(index);
        let slowdown = |index: usize| {
            let slowdown = self.comparison?.rows.get(index)?.slowdown();
            slowdown.filter(|time| *time >= NOTABLE_SLOWDOWN)
        };
        let mut kept = self
            .chart
            .by_importance(|index| (must_stay(index), slowdown(index)));
        let staying = kept
            .iter()
            .rposition(|&index| must_stay(index))
            .map_or(1, |last| last + 1);
        let mut folded = kept.split_off(staying.max(most.saturating_sub(1)).min(phases));
        if folded.len() == 1 {
            kept.append(&mut folded);
        }
        kept.sort_unstable();
        folded.sort_unstable();
        (kept, folded)
    }

    fn is_unfolded(&self, index: usize) -> bool {
        self.folding
            .is_unfolded(self.chart.view, index, &self.chart.phases.list[index])
    }
}
