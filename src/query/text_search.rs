//! A filter's text terms. Several panes ask about the same records, so each log is searched once, in order.

use std::ops::Range;

use rayon::prelude::*;
use regex::bytes::Regex;

use crate::model::{RecordId, Texts, Timeline};

/// Rows for one core at a time: many blocks' worth, since each chunk reads its first block anew.
const CHUNK: usize = 16 << 10;

/// What `work` gives for each chunk of `rows`, in order, from every core.
pub fn in_chunks<T: Send>(rows: Range<usize>, work: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
    rows.clone().into_par_iter().step_by(CHUNK).map(|from| work(from..rows.end.min(from + CHUNK))).collect()
}

/// Whether each record of a log holds the terms, as far as it has been searched.
#[derive(Default)]
struct Hits {
    hits: Vec<bool>,
    /// This many came from committed records.
    committed: usize,
}

#[derive(Default)]
pub struct TextSearch {
    /// Each with whether it is negated.
    terms: Vec<(bool, Regex)>,
    logs: Vec<Hits>,
}

impl TextSearch {
    pub fn add(&mut self, negated: bool, regex: Regex) {
        self.terms.push((negated, regex));
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// Forgets the answers about records that were provisional.
    pub fn bind(&mut self, timeline: &Timeline) {
        self.logs.resize_with(timeline.logs.len(), Hits::default);
        for (hits, log) in self.logs.iter_mut().zip(&timeline.logs) {
            hits.hits.truncate(std::mem::replace(&mut hits.committed, log.committed.records));
        }
    }

    /// Searches on until there is an answer for each of `ids`.
    pub fn cover(&mut self, timeline: &Timeline, ids: impl Iterator<Item = RecordId>) {
        if self.is_empty() {
            return;
        }
        let mut needed = vec![0; self.logs.len()];
        ids.for_each(|id| needed[id.log as usize] = needed[id.log as usize].max(id.index as usize + 1));
        for ((log, Hits { hits, .. }), needed) in (0..).zip(&mut self.logs).zip(needed) {
            let found = in_chunks(hits.len()..needed, |indexes| {
                // Threads that shared a regex would contend for its cache.
                let (mut texts, terms) = (Texts::new(timeline), self.terms.clone());
                let holds = |index| {
                    let text = texts.get(RecordId { log, index: index as u32 }).unwrap_or_default();
                    terms.iter().all(|(negated, regex)| regex.is_match(text) != *negated)
                };
                indexes.map(holds).collect::<Vec<_>>()
            });
            hits.extend(found.concat());
        }
    }

    #[inline]
    pub fn finds(&self, id: RecordId) -> bool {
        self.is_empty() || self.logs[id.log as usize].hits.get(id.index as usize) == Some(&true)
    }
}
