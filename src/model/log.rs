//! One server's rows, in the order in which they were written.

use std::sync::Arc;

use super::Mentions;
use super::calendar::{Calendar, Year};
use super::fold::Calls;
use super::overlap::Overlap;
use crate::column::Column;
use crate::parse::{Damage, Event, Form, Link, Record, Request, Rows, Stamp};
use crate::source::Text;
use crate::time::{Span, Time, Zone};

/// Records are stamped before they are written, so time steps back a little in any log. More than this is disorder.
pub(super) const JITTER: Span = Span::secs(5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub records: usize,
    pub requests: usize,
    pub events: usize,
}

/// Text that holds consecutive records, from the one with index `first`.
#[derive(Clone)]
pub(super) struct Block {
    pub first: u32,
    pub text: Text,
    /// Where the last of them ends, if repeated records follow it.
    pub end: Option<u32>,
}

#[derive(Clone)]
pub struct Log {
    /// What its prefix or banner calls the server, or else `input`.
    pub name: Arc<str>,
    /// The file, pod or stream that it was read from.
    pub input: Arc<str>,
    pub records: Column<Record>,
    pub requests: Column<Request>,
    /// Each with the index of its record.
    pub events: Column<(u32, Event)>,
    pub(super) blocks: Column<Block>,
    /// The rows past these come from an unfinished entry, and may yet change.
    pub committed: Counts,
    pub klog_records: usize,
    pub audit_events: usize,
    /// Records that were left out because an earlier file had them.
    pub repeated_records: usize,
    pub damage: Damage,
    pub mentions: Mentions,
    pub has_request_lines: bool,
    /// Its records are not in time order, as when files were joined the wrong way round.
    pub disordered: bool,
    /// The earliest and the latest record.
    span: Option<(Time, Time)>,
    calendar: Calendar,
    calls: Calls,
    /// How many files the input had opened at the last append.
    files: usize,
    overlap: Overlap,
}

impl Log {
    pub fn new(input: Arc<str>, zone: Option<Zone>) -> Self {
        Self {
            name: input.clone(),
            input,
            records: Column::default(),
            requests: Column::default(),
            events: Column::default(),
            blocks: Column::default(),
            committed: Counts::default(),
            klog_records: 0,
            audit_events: 0,
            repeated_records: 0,
            damage: Damage::default(),
            mentions: Mentions::default(),
            has_request_lines: false,
            disordered: false,
            span: None,
            calendar: Calendar::new(zone),
            calls: Calls::default(),
            files: 0,
            overlap: Overlap::None,
        }
    }

    pub fn span(&self) -> Option<(Time, Time)> {
        self.span
    }

    pub fn zone(&self) -> Zone {
        self.calendar.zone
    }

    pub fn year(&self) -> Year {
        self.calendar.basis
    }

    /// Declares that all rows so far are final.
    pub fn commit(&mut self) {
        self.committed =
            Counts { records: self.records.len(), requests: self.requests.len(), events: self.events.len() };
    }

    /// Says how many files the input has opened, before each append.
    pub fn count_files(&mut self, files: usize) {
        if std::mem::replace(&mut self.files, files) != files && self.span.is_some() {
            self.overlap = Overlap::NEW_FILE;
        }
    }

    /// `modified` is the file's modification time, or the present for a pipe.
    pub fn append(&mut self, rows: &Rows, text: &Text, modified: Time) {
        let mut in_block = false;
        self.damage += rows.damage;
        self.has_request_lines |= rows.has_request_lines;
        let mut wrapper_times = rows.wrapper_times.iter().peekable();
        let mut previous = self.records.last().map_or_else(Time::default, |record| record.time);
        for (position, &(stamp, mut record)) in (0..).zip(&rows.records) {
            let wrapper = wrapper_times.next_if(|(at, _)| *at == position).map(|(_, time)| *time);
            if let Some(resolved) = self.calendar.resolve(stamp, wrapper, modified) {
                self.move_years(resolved.correction);
                previous = resolved.time;
            } else if stamp != Stamp::Missing {
                self.damage.impossible_dates += 1;
                record.form = Form::Text;
            }
            record.time = previous;
            let same_text = |index: usize| {
                let block = &self.blocks[self.blocks.partition_point(|block| block.first as usize <= index) - 1];
                block.text.line_at(self.records[index].offset) == text.line_at(record.offset)
            };
            if self.overlap.repeats(&record, &self.records, same_text) {
                self.repeated_records += usize::from(record.form != Form::Text);
                if std::mem::take(&mut in_block) {
                    let last = self.blocks.len() - 1;
                    self.blocks[last].end = Some(record.offset);
                }
                continue;
            }
            if !std::mem::replace(&mut in_block, true) {
                self.blocks.push(Block { first: self.records.len() as u32, text: text.clone(), end: None });
            }
            if record.form != Form::Text {
                self.extend_span(record.time);
            }
            self.klog_records += usize::from(record.form == Form::Klog);
            self.audit_events += usize::from(record.form == Form::Audit);
            self.mentions.add(&record);
            self.push(record, rows);
        }
    }

    pub(super) fn borrow_year(&mut self, near: Time) {
        if let Some((start, _)) = self.span.filter(|_| self.year() == Year::Assumed) {
            let correction = self.calendar.borrow_year(start, near);
            self.move_years(correction);
        }
    }

    pub(super) fn needs_zone(&self) -> bool {
        self.calendar.needs_zone()
    }

    /// Its clock, which was taken for UTC, turns out to be in this zone.
    pub(super) fn learn_zone(&mut self, zone: Zone) {
        self.calendar.learn_zone(zone);
        if zone != Zone::default() {
            self.records.iter_mut().for_each(|record| record.time = record.time - zone.0);
            self.span = self.span.map(|(start, end)| (start - zone.0, end - zone.0));
        }
    }

    #[inline]
    fn push(&mut self, mut record: Record, rows: &Rows) {
        let index = self.records.len() as u32;
        match record.link() {
            Link::Request(row) => {
                let (request, row) = (Request { record: index, ..rows.requests[row as usize] }, self.requests.len());
                record.set_link(Link::Request(row as u32));
                self.records.push(record);
                self.requests.push(request);
                self.calls.note(&mut self.requests, &self.records);
            }
            Link::Event(row) => {
                record.set_link(Link::Event(self.events.len() as u32));
                self.records.push(record);
                self.events.push((index, rows.events[row as usize]));
            }
            Link::None | Link::Quick(_) => self.records.push(record),
        }
    }

    #[inline]
    fn extend_span(&mut self, time: Time) {
        if let Some((start, end)) = &mut self.span {
            self.disordered |= time + JITTER < *end;
            (*start, *end) = (time.min(*start), time.max(*end));
        } else {
            // Text above the first record has had no time to take.
            self.records.iter_mut().for_each(|record| record.time = time);
            self.span = Some((time, time));
        }
    }

    #[inline]
    fn move_years(&mut self, years: i32) {
        if years != 0 {
            let moved = |time| self.calendar.moved(time, years);
            self.records.iter_mut().for_each(|record| record.time = moved(record.time));
            self.span = self.span.map(|(start, end)| (moved(start), moved(end)));
        }
    }
}
