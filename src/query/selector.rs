//! Applies a filter a slice at a time, so that it can be interrupted, and to new data only.

use std::sync::Arc;

use super::matcher::{Matcher, Scope};
use super::{Filter, Rows, View};
use crate::analysis::{Finding, Group, Settled, Slow, Snapshot, Subject};
use crate::column::Column;
use crate::model::Texts;
use crate::time::Time;

/// Records in one step: a few milliseconds of searching text.
const SLICE: usize = 32 << 10;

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

    #[inline]
    fn run(&mut self, end: usize, mut passes: impl FnMut(usize) -> bool) {
        self.passing.extend((self.next..end).filter(|&index| passes(index)).map(|index| index as u32));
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
        let texts = &mut Texts::new(&snapshot.timeline);
        let end = snapshot.order.len().min(records.next + SLICE);
        records.run(end, |position| matcher.passes(snapshot, texts, snapshot.order.get(position), Scope::Record));

        self.done = end == snapshot.order.len();
        let reached = if self.done { Time::MAX } else { snapshot.timeline.record(snapshot.order.get(end)).time };
        let list = &snapshot.requests.slow;
        slow.run(list.partition_point(|slow| slow.start < reached), |index| {
            matcher.passes(snapshot, texts, list[index].id, Scope::Slow(&list[index]))
        });
        let list = &snapshot.events.members;
        members.run(list.partition_point(|member| member.time < reached), |index| {
            let scope = if let Group::Incident(_) = list[index].group { Scope::Webhook } else { Scope::Problem };
            matcher.passes(snapshot, texts, list[index].id, scope)
        });
        self.done
    }

    /// The rest of the filter at once.
    pub fn finish(&mut self) -> View {
        while !self.step() {}
        self.view()
    }

    /// Whether a trace that is in no pane's list would pass among the slow ones.
    pub fn passes(&mut self, slow: &Slow) -> bool {
        self.matcher.passes(&self.snapshot, &mut Texts::new(&self.snapshot.timeline), slow.id, Scope::Slow(slow))
    }

    /// What has been found so far.
    pub fn view(&mut self) -> View {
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

        let texts = &mut Texts::new(&snapshot.timeline);
        let is_searched = |id| self.done || snapshot.order.position(&snapshot.timeline, id) < records.next;
        let phases = all.phases.iter().filter(|&index| {
            let phase = &snapshot.phases.list[index];
            let ids = phase.evidence.iter().map(|sign| sign.id).chain([phase.first_id]);
            ids.filter(|&id| is_searched(id)).any(|id| self.matcher.passes(snapshot, texts, id, Scope::Phase(phase)))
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
    let mut members = passing.iter().filter(|&&index| snapshot.requests.slow[index as usize].in_stall).peekable();
    let stalls = snapshot.requests.stalls.iter().enumerate();
    stalls
        .filter(|(_, stall)| std::iter::from_fn(|| members.next_if(|&&index| index < stall.rows.end)).count() > 0)
        .map(|(index, _)| index)
        .collect()
}

/// No field means anything for a restart or a blind spot, so those always pass.
fn has_evidence(view: &View, finding: &Finding) -> bool {
    let stalls = &view.snapshot.requests.stalls;
    match &finding.subject {
        Subject::Incidents(indexes) => indexes.iter().any(|&index| view.incidents.contains(index as usize)),
        Subject::Problems(indexes) => indexes.iter().any(|&index| view.problems.contains(index as usize)),
        Subject::Stalls(longest) => view.stalls.iter().any(|index| stalls[index].cause == stalls[*longest].cause),
        Subject::Slow(index) => view.slow.contains(*index),
        Subject::Records(_) | Subject::Log => true,
    }
}
