//! Slow requests, each counted once, and the stalls that they form.

use std::ops::Range;

use super::leases::{FOLLOWS, Leases};
use super::replay::{Fold, Item, clusters};
use crate::column::Column;
use crate::model::{Log, Mentions, RecordId, Timeline};
use crate::names::Name;
use crate::parse::{Cause, Origin, Request, Role, Verb};
use crate::time::{Span, Time};

/// A row of the slow traces table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slow {
    pub start: Time,
    pub id: RecordId,
    pub millis: u32,
    pub cause: Cause,
    /// Its cause comes from its stall, or from a step that only points to etcd.
    pub inferred: bool,
    pub in_stall: bool,
}

impl Slow {
    pub fn duration(&self) -> Span {
        Span::millis(self.millis.into())
    }

    pub fn end(&self) -> Time {
        self.start + self.duration()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stall {
    pub start: Time,
    pub end: Time,
    /// Its members are the rows of [`Requests::slow`] in this range that are `in_stall`.
    pub rows: Range<u32>,
    pub members: u32,
    pub cause: Cause,
    /// No member shows the cause outright.
    pub inferred: bool,
    pub webhook: Name,
}

impl Stall {
    pub fn length(&self) -> Span {
        self.end - self.start
    }

    pub fn rows(&self) -> Range<usize> {
        self.rows.start as usize..self.rows.end as usize
    }
}

/// For the stalls, or the lone slow requests, of one cause.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub count: usize,
    /// The requests in them, and those of these that have this cause.
    pub members: usize,
    pub requests: usize,
    pub time: Span,
    /// The length and index of the longest.
    pub longest: (Span, usize),
}

impl Totals {
    fn add(&mut self, index: usize, length: Span, members: usize, requests: usize) {
        (self.count, self.time) = (self.count + 1, self.time + length);
        (self.members, self.requests) = (self.members + members, self.requests + requests);
        if length > self.longest.0 {
            self.longest = (length, index);
        }
    }
}

#[derive(Clone, Default)]
pub struct Requests {
    /// By start.
    pub slow: Column<Slow>,
    /// Traces that are part of a request in `slow`, or long-running; by start.
    pub aside: Column<Slow>,
    pub stalls: Column<Stall>,
    /// The duration and the row of the first of the slowest in `slow`.
    pub slowest: Option<(u32, usize)>,
    /// How many traces were logged, in `slow` and `aside`.
    pub traces: usize,
    stall_totals: [Totals; 4],
    lone_totals: [Totals; 4],
    pub leases: Leases,
    pub mentions: Mentions,
    /// The members of the cluster being absorbed, as items whose `row` is in `slow`.
    members: Vec<Item>,
}

impl Requests {
    pub fn stall_totals(&self, cause: Cause) -> Totals {
        self.stall_totals[cause as usize]
    }

    /// For slow requests outside any stall; the index is into `slow`.
    pub fn lone_totals(&self, cause: Cause) -> Totals {
        self.lone_totals[cause as usize]
    }

    /// For how long at least one request was slow.
    pub fn slow_time(&self) -> Span {
        self.stall_totals.iter().chain(&self.lone_totals).map(|totals| totals.time).sum()
    }

    /// The row of the request that a record is, or is folded into.
    pub fn row_of(&self, timeline: &Timeline, id: RecordId) -> Option<usize> {
        let id = timeline.whole(id);
        let key = (timeline.request(id)?.start(timeline.record(id).time), id);
        let row = self.slow.partition_point(|slow| (slow.start, slow.id) < key);
        self.slow.get(row).is_some_and(|slow| slow.id == id).then_some(row)
    }

    /// The index of the stall that a row of `slow` is in.
    pub fn stall_of(&self, row: usize) -> Option<usize> {
        let index = self.stalls.partition_point(|stall| stall.rows.end as usize <= row);
        self.slow.get(row).is_some_and(|slow| slow.in_stall).then_some(index)
    }

    fn add_stall(&mut self, timeline: &Timeline, members: &[Item], end: Time) {
        let (mut known, mut pointed_to) = ([0_u64; 4], [0_u64; 4]);
        for member in members {
            let slow = &self.slow[member.row as usize];
            (if slow.inferred { &mut pointed_to } else { &mut known })[slow.cause as usize] += u64::from(slow.millis);
        }
        let leading = |time: [u64; 4]| {
            let causes = [Cause::Other, Cause::Webhook, Cause::Etcd].into_iter();
            causes.filter(|&cause| time[cause as usize] > 0).max_by_key(|&cause| time[cause as usize])
        };
        let (outright, cause) = (leading(known), leading(known).or(leading(pointed_to)).unwrap_or(Cause::Unknown));
        let (mut webhook, mut held_up) = ((0, Name::NONE), 0);
        for member in members {
            let slow = &mut self.slow[member.row as usize];
            slow.in_stall = true;
            // Admission webhooks never see a read.
            let immune = || cause == Cause::Webhook && timeline.record(member.id).verb.is_some_and(Verb::only_reads);
            if slow.cause == Cause::Unknown && cause != Cause::Unknown && !immune() {
                (slow.cause, slow.inferred) = (cause, true);
            }
            held_up += usize::from(slow.cause == cause);
            if cause == Cause::Webhook && slow.millis > webhook.0 {
                let name = timeline.request(member.id).map(|request| request.webhook).filter(|name| !name.is_none());
                webhook = name.map_or(webhook, |name| (slow.millis, name));
            }
        }
        let (first, last) = (members[0], members[members.len() - 1]);
        self.stall_totals[cause as usize].add(self.stalls.len(), end - first.start, members.len(), held_up);
        self.stalls.push(Stall {
            start: first.start,
            end,
            rows: first.row..last.row + 1,
            members: members.len() as u32,
            cause,
            inferred: outright.is_none() && cause != Cause::Unknown,
            webhook: webhook.1,
        });
    }
}

impl Fold for Requests {
    const GAP: Span = FOLLOWS;

    fn rows(log: &Log) -> (usize, usize) {
        (log.committed.requests, log.requests.len())
    }

    #[inline]
    fn locate(log: &Log, row: usize) -> (Time, u32, u32) {
        let request = &log.requests[row];
        let logged = log.records[request.record as usize].time;
        // A stream's lifetime must not chain the requests during it, nor reach back among the settled ones.
        if request.role == Role::LongRunning {
            (logged, 0, request.record)
        } else {
            (request.start(logged), request.millis, request.record)
        }
    }

    fn absorb(&mut self, timeline: &Timeline, cluster: &[Item]) {
        let request_of = |item: &Item| &timeline.log(item.id).requests[item.row as usize];
        let mixed = timeline.logs.iter().any(|log| log.has_request_lines || log.audit_events > 0)
            && cluster.iter().any(|item| request_of(item).origin != Origin::Trace);
        let twins = if mixed { super::twins::find(timeline, cluster) } else { Vec::new() };
        let mut members = std::mem::take(&mut self.members);
        for (index, item) in cluster.iter().enumerate() {
            let request = request_of(item);
            let Some(told): Option<&Request> = twins.get(index).map_or(Some(request), Option::as_ref) else { continue };
            self.traces += usize::from(request.origin == Origin::Trace);
            let (cause, inferred) = (told.cause, told.inferred);
            let slow =
                Slow { start: item.start, id: item.id, millis: request.millis, cause, inferred, in_stall: false };
            match request.role {
                Role::Folded(_) => self.aside.push(slow),
                Role::LongRunning => self.aside.push(Slow { start: request.start(item.start), ..slow }),
                role => {
                    let record = timeline.record(item.id);
                    self.mentions.add(record);
                    if !request.lease.is_none() && matches!(role, Role::Request | Role::Handler) {
                        self.leases.add(item, record, request.lease, self.slow.len());
                    }
                    if role != Role::Background {
                        members.push(Item { row: self.slow.len() as u32, ..*item });
                    }
                    if self.slowest.is_none_or(|(millis, _)| slow.millis > millis) {
                        self.slowest = Some((slow.millis, self.slow.len()));
                    }
                    self.slow.push(slow);
                }
            }
        }
        for (group, end) in clusters(&members, FOLLOWS) {
            if let [lone] = group {
                let slow = self.slow[lone.row as usize];
                self.lone_totals[slow.cause as usize].add(lone.row as usize, slow.duration(), 1, 1);
            } else {
                self.add_stall(timeline, group, end);
            }
        }
        members.clear();
        self.members = members;
    }

    fn built(&self) -> usize {
        self.slow.len()
    }
}
