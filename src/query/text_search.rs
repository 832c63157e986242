//! A filter's text terms. Several panes ask about the same records, so each log is searched once, in order.

use std::iter::zip;
use std::ops::Range;

use memchr::memmem::Finder;
use rayon::prelude::*;
use regex::bytes::Regex;
use regex_syntax::hir::literal::ExtractKind::Suffix;
use regex_syntax::hir::literal::{Extractor, Seq};

use super::chunks::in_chunks;
use crate::model::{RecordId, Texts, Timeline};

/// Whether each record of a log holds the terms, as far as it has been searched.
#[derive(Default)]
struct Hits {
    by_record: Vec<bool>,
    /// The answers past this many are about the log's unfinished end, which may change.
    committed: usize,
}

#[derive(Clone)]
struct Term {
    negated: bool,
    regex: Regex,
    /// The text that every match ends with, which rules most records out sooner than the regex can. The regex looks for
    /// the start of a match, and for `etcd.*timed out` it finds one in nearly every record.
    ending: Option<Finder<'static>>,
}

impl Term {
    #[inline]
    fn holds(&self, text: &[u8]) -> bool {
        let may_match = self
            .ending
            .as_ref()
            .is_none_or(|ending| ending.find(text).is_some());
        (may_match && self.regex.is_match(text)) != self.negated
    }
}

#[derive(Default)]
pub struct TextSearch {
    terms: Vec<Term>,
    logs: Vec<Hits>,
}

impl TextSearch {
    pub fn add(&mut self, negated: bool, regex: Regex) {
        let endings = regex_syntax::parse(regex.as_str())
            .map(|hir| Extractor::new().kind(Suffix).extract(&hir))
            .ok();
        let ending = endings
            .as_ref()
            .and_then(Seq::longest_common_suffix)
            .filter(|ending| ending.len() > 2);
        self.terms.push(Term {
            negated,
            regex,
            ending: ending.map(|ending| Finder::new(ending).into_owned()),
        });
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// Moves on to a newer timeline, and forgets the answers about records that may have changed in it.
    pub fn bind(&mut self, timeline: &Timeline) {
        self.logs.resize_with(timeline.logs.len(), Hits::default);
        for (hits, log) in self.logs.iter_mut().zip(&timeline.logs) {
            hits.by_record.truncate(hits.committed);
            hits.committed = log.committed.records;
        }
    }

    /// Searches on until there is an answer for each of `ids`.
    pub fn cover(&mut self, timeline: &Timeline, ids: impl ParallelIterator<Item = RecordId>) {
        if self.is_empty() {
            return;
        }
        for (log, needed) in records_needed(ids, self.logs.len()).into_iter().enumerate() {
            let unsearched = self.logs[log].by_record.len()..needed;
            let found = in_chunks(unsearched, |indexes| {
                self.search(timeline, log as u32, indexes)
            });
            self.logs[log].by_record.extend(found.concat());
        }
    }

    /// Whether each of these records of a log holds all the terms.
    fn search(&self, timeline: &Timeline, log: u32, indexes: Range<usize>) -> Vec<bool> {
        // Threads that shared a regex would contend for its cache.
        let terms = self.terms.clone();
        let mut texts = Texts::new(timeline);
        let holds = |index| {
            let id = RecordId {
                log,
                index: index as u32,
            };
            let text = texts.get(id).unwrap_or_default();
            terms.iter().all(|term| term.holds(text))
        };
        indexes.map(holds).collect()
    }

    /// Whether a record that has been covered holds all the terms.
    #[inline]
    pub fn finds(&self, id: RecordId) -> bool {
        self.is_empty()
            || self.logs[id.log as usize].by_record.get(id.index as usize) == Some(&true)
    }
}

/// For each log, how many of its records there are up to the last of `ids`.
fn records_needed(ids: impl ParallelIterator<Item = RecordId>, logs: usize) -> Vec<usize> {
    let none = || vec![0; logs];
    let include = |mut counts: Vec<usize>, id: RecordId| {
        let count = &mut counts[id.log as usize];
        *count = (*count).max(id.index as usize + 1);
        counts
    };
    let larger = |left, right| {
        zip(left, right)
            .map(|(left, right)| usize::max(left, right))
            .collect()
    };
    ids.fold(none, include).reduce(none, larger)
}
