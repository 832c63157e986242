//! Everything that a pane may look at: the view, and how the user has chosen to see it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use strum::VariantArray;

use super::detail_text::Detail;
use super::window::Window;

use super::outline::{self, Folding, Outliner};
use super::row_key::{RowKey, RowName};
use super::supposing::Supposition;
use crate::analysis::compare::{Baseline, Comparison};
use crate::analysis::install::links;
use crate::analysis::{Dimension, Finding, Phase, Phases, Renewal, Snapshot, compare};
use crate::base::time::{Duration, Period, Time};
use crate::model::RecordId;
use crate::present::chain::{self, ChainRow};
use crate::present::chart::{self, Chart, SideLane};
use crate::present::findings::{self, Listed};
use crate::present::next::{self, NextStep};
use crate::present::ranking::{RankedWait, ranked_waits};
use crate::present::step_tree::{StepRow, StepTree};
use crate::query::{Arrangement, Rows, View};

/// What the slow traces pane lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grouping {
    #[default]
    Requests,
    Stalls,
    Leases,
    Shares(Dimension),
}

impl Grouping {
    pub fn all() -> Vec<Self> {
        [Self::Requests, Self::Stalls, Self::Leases]
            .into_iter()
            .chain(Dimension::VARIANTS.iter().copied().map(Self::Shares))
            .collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sort {
    #[default]
    Time,
    Size,
}

/// What the first pane lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimelineView {
    #[default]
    Phases,
    Path,
    Waits,
    Advice,
    Tasks,
    /// What one object waits for, and what waits for it.
    Chain,
}

/// How many lines the chart has for its rows, and for the lanes below them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Room {
    pub rows: usize,
    pub lanes: usize,
}

/// The indexes of the problems that pass the filter, worst first.
#[derive(Default)]
pub struct ProblemRows {
    pub unexplained: Vec<usize>,
    pub noise: Vec<usize>,
}

/// The chart as it was when a live view was paused, so that nothing moves.
#[derive(Clone, Copy)]
pub struct Frozen {
    pub end: Time,
    pub rows: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub timeline_view: TimelineView,
    pub folding: Folding,
    /// Whether each step that the user has folded or unfolded is unfolded.
    pub unfolded_steps: BTreeMap<usize, bool>,
    /// The object whose chain is shown.
    pub chain_of: RowName,
    pub grouping: Grouping,
    pub trace_sort: Sort,
    pub phase_sort: Sort,
    /// The first record of the stall whose members are listed.
    pub unfolded: Option<RecordId>,
    pub show_noise: bool,
    pub wrap: bool,
    /// Columns of the log that are scrolled off to the left.
    pub sideways: usize,
    pub zoom: Option<Window>,
    /// While a row's records are open in the log, which then ignores the filter: those records, sorted.
    pub context: Option<Vec<RecordId>>,
}

impl Options {
    pub fn arrangement(&self) -> Arrangement {
        match (self.grouping, self.trace_sort) {
            (Grouping::Shares(dimension), _) => Arrangement::Shares(dimension),
            (Grouping::Requests, Sort::Size) => Arrangement::SlowestFirst,
            (Grouping::Stalls, Sort::Size) => Arrangement::LongestStallFirst,
            _ => Arrangement::ByTime,
        }
    }
}

pub struct ViewState {
    pub view: View,
    pub options: Options,
    pub has_colour: bool,
    /// The last selection. Its time is the time cursor.
    pub cursor: RowKey,
    /// It is drawn only once the user has moved it.
    pub shows_cursor: bool,
    /// For how long a live log has been quiet.
    pub quiet: Option<Duration>,
    pub frozen: Option<Frozen>,
    /// While there is one, `view` shows the supposed run.
    pub supposition: Option<Supposition>,
    pub baseline: Option<Arc<Baseline>>,
    /// Of the first pane, when it was last drawn.
    pub room: Room,
    /// The phase at the time cursor while another pane moves that. It is not folded away.
    pub pinned_phase: Option<usize>,
    /// Of the row that is selected, as it was last drawn.
    pub detail: Detail,

    // These follow from the above; see `refresh`.
    pub comparison: Option<Comparison>,
    overdue: Option<Listed>,
    all_records: Rows,
    install_period: Period,
    pub outline: Vec<outline::Row>,
    /// How many rows the outline would have with no phase folded away.
    pub unfitted_rows: usize,
    /// The phases that share the last row.
    pub folded: Vec<usize>,
    /// Those that pass the filter, and how many there are without it.
    pub findings: Vec<Listed>,
    pub all_findings: usize,
    pub next_steps: Vec<NextStep>,
    /// Each link of the critical path, as a range of its steps. Like the three lists after it, it is empty unless it is being shown.
    pub links: Vec<Range<usize>>,
    pub steps: Vec<StepRow>,
    pub chain: Vec<ChainRow>,
    pub waits: Vec<RankedWait>,
    /// How many there are without the filter.
    pub all_waits: usize,
    /// Of the chain's widest name, with its branches.
    pub chain_width: usize,
    pub problems: ProblemRows,
    pub leases: Vec<Renewal>,
}

impl ViewState {
    pub fn new(view: View, baseline: Option<Arc<Baseline>>) -> Self {
        Self {
            view,
            options: Options::default(),
            cursor: RowKey::default(),
            shows_cursor: false,
            quiet: None,
            frozen: None,
            supposition: None,
            baseline,
            room: Room {
                rows: usize::MAX,
                lanes: usize::MAX,
            },
            pinned_phase: None,
            detail: Detail::default(),
            comparison: None,
            overdue: None,
            all_records: Rows::All(0),
            install_period: Period::default(),
            outline: Vec::new(),
            unfitted_rows: 0,
            folded: Vec::new(),
            findings: Vec::new(),
            all_findings: 0,
            next_steps: Vec::new(),
            has_colour: false,
            links: Vec::new(),
            steps: Vec::new(),
            chain: Vec::new(),
            waits: Vec::new(),
            all_waits: 0,
            chain_width: 0,
            problems: ProblemRows::default(),
            leases: Vec::new(),
        }
    }

    pub fn refresh(&mut self) {
        let snapshot = &*self.view.snapshot;
        self.comparison = self
            .baseline
            .as_ref()
            .map(|baseline| Comparison::new(snapshot, baseline));
        self.overdue = self
            .comparison
            .as_ref()
            .and_then(Comparison::overdue)
            .map(Listed::from);

        self.all_records = Rows::All(snapshot.order.len());
        // A supposed run keeps the axis of the actual one, so that the gain can be seen.
        let actual = self
            .supposition
            .as_ref()
            .map_or(snapshot, |supposition| &supposition.before);
        self.install_period = chart::install_period(actual);
        let groups = &snapshot.events.problems.list;
        let mut shown: Vec<usize> = self.view.problems.iter().collect();
        shown.sort_by_key(|&index| Reverse(groups[index].rank()));
        let (noise, unexplained) = shown
            .into_iter()
            .partition(|&index| snapshot.is_noise(&groups[index]));
        self.problems = ProblemRows { unexplained, noise };

        self.leases.clone_from(&self.view.figures.renewals);
        self.leases
            .sort_by_cached_key(|lease| Reverse((lease.share_of_deadline(snapshot) * 1e6) as i64));
        self.refresh_outline();
    }

    /// [`ViewState::refresh`] must follow.
    pub fn set_view(&mut self, view: View) {
        self.findings = findings::listed(&view.snapshot, &findings::passing(&view));
        self.all_findings = findings::listed(&view.snapshot, &view.all_findings).len();
        self.next_steps = next::for_run(&view.snapshot);
        self.view = view;
    }

    /// A supposed run has none, since the API server's records do not move with it.
    pub fn lanes(&self) -> impl Iterator<Item = SideLane> {
        let most = if self.supposition.is_some() {
            0
        } else {
            usize::MAX
        };
        self.chart().lanes().take(most)
    }

    pub fn chart(&self) -> Chart<'_> {
        Chart {
            view: &self.view,
            phases: self.phases(),
        }
    }

    /// Makes the rows of the first pane.
    pub fn refresh_outline(&mut self) {
        let phases = &self.phases().list;
        let outliner = Outliner {
            chart: self.chart(),
            folding: &self.options.folding,
            pinned: self.pinned_phase,
            comparison: self.comparison.as_ref(),
        };
        let unfitted_rows = outliner.unfitted_rows();
        let (kept, folded) = if self.options.phase_sort == Sort::Time {
            outliner.fitted(self.room.rows)
        } else {
            let size = |phase: &Phase| {
                self.compared(phase)
                    .map_or(Some(phase.length()), compare::Row::weight)
            };
            let mut order: Vec<usize> = (0..phases.len()).collect();
            order.sort_by_cached_key(|&index| Reverse(size(&phases[index])));
            (order, Vec::new())
        };
        self.outline = outliner.rows(&kept);
        if !folded.is_empty() {
            self.outline.push(outline::Row::Folded);
        }
        self.folded = folded;
        self.unfitted_rows = unfitted_rows;

        self.links.clear();
        self.steps.clear();
        self.chain.clear();
        self.waits.clear();
        let install = &self.view.snapshot.install;
        match self.options.timeline_view {
            TimelineView::Path => {
                for link in links(&install.path) {
                    let start = self.links.last().map_or(0, |last| last.end);
                    self.links.push(start..start + link.steps.len());
                }
            }
            TimelineView::Waits => {
                self.waits = ranked_waits(install);
                self.all_waits = self.waits.len();
                self.waits.retain(|wait| self.view.has_step(&wait.step));
            }
            TimelineView::Tasks => {
                let tree = StepTree::new(&install.installer.tasks);
                let chosen = &self.options.unfolded_steps;
                self.steps = tree.rows(|index| {
                    chosen
                        .get(&index)
                        .copied()
                        .unwrap_or_else(|| tree.starts_unfolded(index))
                });
            }
            TimelineView::Chain => {
                let mut workloads = install.workloads.iter();
                if let Some(index) =
                    workloads.position(|one| RowName::from(one) == self.options.chain_of)
                {
                    self.chain = chain::around(install, index);
                    self.chain_width = chain::width(install, &self.chain);
                }
            }
            TimelineView::Phases | TimelineView::Advice => {}
        }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.view.snapshot
    }

    /// A baseline may show that a phase is still open.
    pub fn phases(&self) -> &Phases {
        match &self.comparison {
            Some(comparison) => comparison.phases_to_show(self.snapshot()),
            None => &self.snapshot().phases,
        }
    }

    /// Nothing without a baseline.
    pub fn compared(&self, phase: &Phase) -> Option<&compare::Row> {
        self.comparison.as_ref()?.row(&phase.name)
    }

    pub fn shown_cursor(&self) -> Option<Time> {
        self.shows_cursor.then_some(self.cursor.time)
    }

    /// `, during keystone`, or nothing.
    pub fn during(&self, time: Time) -> String {
        self.phases()
            .at(time)
            .map(|phase| format!(", during {}", phase.name))
            .unwrap_or_default()
    }

    /// The present on the log's clock if it is live, and else its end.
    pub fn now(&self) -> Time {
        self.snapshot().end + self.quiet.unwrap_or_default()
    }

    /// Of those that pass the filter, most important first.
    pub fn listed_finding(&self, row: usize) -> Option<&Listed> {
        match row.checked_sub(self.is_overdue().into()) {
            Some(row) => self.findings.get(row),
            None => self.overdue.as_ref(),
        }
    }

    pub fn finding(&self, row: usize) -> Option<&Finding> {
        Some(&self.listed_finding(row)?.finding)
    }

    pub fn is_overdue(&self) -> bool {
        self.overdue.is_some()
    }

    pub fn whole_window(&self) -> Window {
        let end = self
            .frozen
            .map_or(self.now().max(self.install_period.end), |frozen| {
                frozen.end.max(self.cursor.time)
            });
        Window::new(self.snapshot().start.min(self.install_period.start), end)
    }

    /// The install alone, which may be a small part of the whole.
    pub fn install_window(&self) -> Window {
        Window::new(
            self.install_period.start,
            self.install_period.end.min(self.whole_window().to),
        )
    }

    /// Unless zoomed, the install alone where the log goes on long after it, for as long as the cursor is there.
    pub fn window(&self) -> Window {
        let near_install = self.install_period.widened(Duration::secs(1));
        let is_elsewhere = self
            .shown_cursor()
            .is_some_and(|time| !near_install.contains(time));
        self.options.zoom.unwrap_or_else(|| {
            if is_elsewhere {
                self.whole_window()
            } else {
                self.install_window()
            }
        })
    }

    /// The index of the slow trace that `row_key` is, if it is one.
    pub fn slow_at(&self, row_key: RowKey) -> Option<usize> {
        let Snapshot {
            timeline, requests, ..
        } = self.snapshot();
        timeline
            .get(row_key.id)
            .and_then(|_| requests.row_of(timeline, row_key.id))
    }

    /// The index of the slow trace that `row_key` is, or else of the first from its time on.
    pub fn slow_index(&self, row_key: RowKey) -> usize {
        self.slow_at(row_key).unwrap_or_else(|| {
            self.snapshot()
                .requests
                .slow
                .partition_point(|slow| slow.start < row_key.time)
        })
    }

    /// The positions that the log pane lists.
    pub fn log_rows(&self) -> &Rows {
        if self.options.context.is_some() {
            &self.all_records
        } else {
            &self.view.records
        }
    }

    pub fn is_filtered(&self) -> bool {
        !self.view.filter.is_empty()
    }
}
