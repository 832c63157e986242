//! Hands each event, in time order, to the analysis that it belongs to.

use std::sync::Arc;

use super::incidents::Incidents;
use super::problems::Problems;
use super::replay::{Fold, Item};
use super::servers::Servers;
use super::signs::Signs;
use crate::column::Column;
use crate::model::{Log, RecordId, Timeline};
use crate::parse::Event;
use crate::rules::Rules;
use crate::time::{Span, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Incident(u32),
    Problem(u32),
}

/// A record of an incident or a problem.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub time: Time,
    pub id: RecordId,
    pub group: Group,
}

#[derive(Clone)]
pub struct Events {
    rules: Arc<Rules>,
    pub servers: Servers,
    pub(super) signs: Signs,
    pub incidents: Incidents,
    pub problems: Problems,
    /// In time order.
    pub members: Column<Member>,
    /// Where records may be missing.
    pub gaps: Vec<(Time, RecordId)>,
}

impl Events {
    pub fn new(rules: Arc<Rules>) -> Self {
        Self {
            rules,
            servers: Servers::default(),
            signs: Signs::default(),
            incidents: Incidents::default(),
            problems: Problems::default(),
            members: Column::default(),
            gaps: Vec::new(),
        }
    }

    /// The members from `first` to `last`, inclusive.
    pub fn members_between(&self, first: Time, last: Time) -> impl DoubleEndedIterator<Item = &Member> + Clone {
        let from = self.members.partition_point(|member| member.time < first);
        self.members.range(from..self.members.partition_point(|member| member.time <= last))
    }

    fn add(&mut self, timeline: &Timeline, item: &Item) {
        let (time, id) = (item.start, item.id);
        let (_, event) = timeline.log(id).events[item.row as usize];
        self.servers.add(timeline, item, event);
        self.signs.add(timeline, &self.rules, &self.servers, item, event);
        let namespace = timeline.record(id).namespace;
        let group = match event {
            Event::Webhook(call) => {
                self.incidents.add(item, namespace, call, self.servers.release(id.log)).map(Group::Incident)
            }
            Event::Problem(problem) => {
                Some(Group::Problem(self.problems.add(timeline, &self.rules, &self.servers, item, problem)))
            }
            Event::Service(name) => {
                self.incidents.service_created(namespace, name, time);
                None
            }
            Event::Gap => {
                self.gaps.push((time, id));
                None
            }
            _ => None,
        };
        self.members.extend(group.map(|group| Member { time, id, group }));
    }
}

impl Fold for Events {
    const GAP: Span = Span::ZERO;

    fn rows(log: &Log) -> (usize, usize) {
        (log.committed.events, log.events.len())
    }

    fn locate(log: &Log, row: usize) -> (Time, u32, u32) {
        let (record, _) = log.events[row];
        (log.records[record as usize].time, 0, record)
    }

    fn absorb(&mut self, timeline: &Timeline, cluster: &[Item]) {
        for item in cluster {
            self.add(timeline, item);
        }
    }

    fn built(&self) -> usize {
        self.members.len()
    }
}
