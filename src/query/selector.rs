//! Applies a filter a slice at a time, so that it can be interrupted, and to new data only.

use std::ops::Range;
use std::sync::Arc;

use super::chunks::in_chunks;
use super::matcher::{Matcher, Scope};
use super::{Filter, Rows, View};
use crate::analysis::{Finding, Group, Requests, Settled, Slow, Snapshot, Stall, Subject};
use crate::column::Column;
use crate::time::Time;

/// Records in one step: some 20 ms of searching text.
const SLICE: usize = 128 << 10;

/// The progress through one list.
#[derive(Default)]
struct Pass {
    passing: Column<u32>,
    next: usize,
    settled: Settled,
}

impl Pass {
    /// Forgets the answers about rows that may have changed.
    fn rewind(&mut self, now: Settled, answers_hold: bool) {
        let same = answers_hold && now.generation == self.settled.generation;
        self.next = if same { self.next.min(self.settled.len) } else { 0 };
        self.passing.truncate(self.passing.partition_point(|&index| (index as usize) < self.next));
        self.settled = now;
    }

    fn run(&mut self, end: usize, select: impl FnOnce(Range<usize>) -> Vec<Vec<u32>>) {
        for chunk in select(self.next..end) {
            self.passing.extend_from_slice(&chunk);
        }
        self.next = self.next.max(end);
    }
}

pub struct Selector {
    filter: Arc<Filter>,
    snapshot: Arc<Snapshot>,
    matcher: Matcher,
    /// Through the records, the slow traces, and the members of incidents and problems.
    passes: [Pass; 3],
    done: bool,
}

impl Selector {
    pub fn new(snapshot: Arc<Snapshot>, filter: Arc<Filter>) -> Self {
        let (matcher, passes) = (Matcher::new(&filter), Default::default());
        let mut selector = Self { filter, snapshot: snapshot.clone(), matcher, passes, done: false };
        selector.update(snapshot);
        selector
    }

    /// `snapshot` must be a later one of the same timeline.
    pub fn update(&mut self, snapshot: Arc<Snapshot>) {
        let answers_hold = self.matcher.bind(&snapshot);
        self.passes.iter_mut().zip(snapshot.settled).for_each(|(pass, now)| pass.rewind(now, answers_hold));
        (self.snapshot, self.done) = (snapshot, self.filter.is_empty());
    }

    /// Does one slice, and gives whether that was the last.
    pub fn step(&mut self) -> bool {
        if self.done {
            return true;
        }
        let (snapshot, matcher, [records, slow, members]) = (&*self.snapshot, &mut self.matcher, &mut self.passes);
        let end = snapshot.order.len().min(records.next + SLICE);
        records.run(end, |rows| matcher.select(snapshot, rows, |row| (snapshot.order.get(row), Scope::Record)));

        self.done = end == snapshot.order.len();
        let reached = if self.done { Time::MAX } else { snapshot.timeline.record(snapshot.order.get(end)).time };
        let list = &snapshot.requests.slow;
        slow.run(list.partition_point(|slow| slow.start < reached), |rows| {
            matcher.select(snapshot, rows, |row| (list[row].id, Scope::Slow(&list[row])))
        });
        let list = &snapshot.events.members;
        members.run(list.partition_point(|member| member.time < reached), |rows| {
            matcher.select(snapshot, rows, |row| match list[row].group {
                Group::Incident(_) => (list[row].id, Scope::Webhook),
                Group::Problem(_) => (list[row].id, Scope::Problem),
            })
        });
        self.done
    }

    /// The rest of the filter at once.
    pub fn finish(&mut self) -> View {
        while !self.step() {}
        self.view()
    }

    /// Whether a trace that is in no pane's list would pass among the slow ones.
    pub fn passes(&self, slow: &Slow) -> bool {
        self.matcher.passes(&self.snapshot, slow.id, Scope::Slow(slow))
    }

    /// What has been found so far.
    pub fn view(&self) -> View {
        let all = View::unfiltered(self.snapshot.clone());
        if self.filter.is_empty() {
            return all;
        }
        let (snapshot, [records, slow, members]) = (&*self.snapshot, &self.passes);
        let (mut incidents, mut problems) = (vec![false; all.incidents.len()], vec![false; all.problems.len()]);
        for &index in members.passing.iter() {
            match snapshot.events.members[index as usize].group {
                Group::Incident(index) => incidents[index as usize] = true,
                Group::Problem(index) => problems[index as usize] = true,
            }
        }
        let marked = |marks: Vec<bool>| (0..marks.len()).filter(|&index| marks[index]).collect();

        let is_searched = |id| self.done || snapshot.order.position(&snapshot.timeline, id) < records.next;
        let phases = all.phases.iter().filter(|&index| {
            let phase = &snapshot.phases.list[index];
            let ids = phase.evidence.iter().map(|sign| sign.id).chain([phase.first_id]);
            ids.filter(|&id| is_searched(id)).any(|id| self.matcher.passes(snapshot, id, Scope::Phase(phase)))
        });
        let mut view = View {
            filter: self.filter.clone(),
            phases: phases.collect(),
            records: Rows::Some(records.passing.clone()),
            slow: Rows::Some(slow.passing.clone()),
            stalls: stalls_with_members(snapshot, &slow.passing),
            incidents: marked(incidents),
            problems: marked(problems),
            searched: (!self.done).then(|| records.next as f64 / snapshot.order.len() as f64),
            ..all
        };
        view.findings =
            (0..snapshot.findings.len()).filter(|&index| has_evidence(&view, &snapshot.findings[index])).collect();
        view
    }
}

fn stalls_with_members(snapshot: &Snapshot, passing: &Column<u32>) -> Rows {
    let Requests { stalls, slow, .. } = &snapshot.requests;
    let chunks = in_chunks(0..stalls.len(), |indexes| {
        let first = passing.partition_point(|&row| row < stalls[indexes.start].rows.start);
        let mut rows = passing.range(first..passing.len()).peekable();
        let has_member = |&index: &usize| {
            let Stall { rows: own, members, .. } = &stalls[index];
            std::iter::from_fn(|| rows.next_if(|&&row| row < own.end))
                .any(|&row| row >= own.start && (own.len() == *members as usize || slow[row as usize].in_stall))
        };
        indexes.filter(has_member).collect::<Vec<_>>()
    });
    chunks.into_iter().flatten().collect()
}

/// No field means anything for a restart or a blind spot, so those always pass.
fn has_evidence(view: &View, finding: &Finding) -> bool {
    let stalls = &view.snapshot.requests.stalls;
    match &finding.subject {
        Subject::Incidents(indexes) => indexes.iter().any(|&index| view.incidents.contains(index as usize)),
        Subject::Problems(indexes) => indexes.iter().any(|&index| view.problems.contains(index as usize)),
        Subject::Stalls(longest) => view.stalls.iter().any(|index| stalls[index].cause == stalls[*longest].cause),
        Subject::Slow(index) => view.slow.contains(*index),
        Subject::Renewal(lease) => view.slow.contains(lease.row),
        Subject::Records(_) | Subject::Log => true,
    }
}
