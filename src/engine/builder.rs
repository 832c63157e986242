//! Appends parsed blocks to the timeline, and keeps each input's unfinished end beside it.

use std::sync::Arc;

use foldhash::HashMap;

use crate::frame::Block;
use crate::model::{Log, Timeline};
use crate::names::Interner;
use crate::parse::{Parser, Rows};
use crate::source::{Batch, Store, Text};
use crate::time::{Time, Zone};

struct ParsedBlock {
    stream: usize,
    files: usize,
    name: Option<Arc<str>>,
    rows: Rows,
    text: Text,
}

/// A [`Batch`] after parsing.
pub struct Parsed {
    input: usize,
    name: Arc<str>,
    committed: Vec<ParsedBlock>,
    provisional: Vec<ParsedBlock>,
    modified: Time,
}

impl Parsed {
    pub fn new(batch: Batch, parser: &mut Parser, store: &Store) -> Self {
        let mut parse = |text: Text, block: Block| {
            let mut rows = parser.parse(&block.text, &block.entries, block.known_ascii);
            rows.wrapper_times = block.wrapper_times;
            rows.damage += block.damage;
            ParsedBlock { stream: block.stream, files: batch.files, name: block.name, rows, text }
        };
        let committed = batch.blocks.into_iter().map(|located| parse(store.keep(&located), located.block)).collect();
        let provisional = batch.provisional.into_iter().map(|block| parse(Text::kept(&block.text), block)).collect();
        Self { input: batch.input, name: batch.name, committed, provisional, modified: batch.modified }
    }
}

pub struct Builder {
    timeline: Timeline,
    /// The number of each input's streams in the timeline.
    logs: HashMap<(usize, usize), usize>,
    /// For each input, its unfinished end and the logs that this goes to.
    provisional: HashMap<usize, (Vec<(usize, ParsedBlock)>, Time)>,
    names: Interner,
    zone: Option<Zone>,
}

impl Builder {
    pub fn new(zone: Option<Zone>, names: Interner) -> Self {
        let (logs, provisional) = Default::default();
        Self { timeline: Timeline::default(), logs, provisional, names, zone }
    }

    pub fn add(&mut self, parsed: Parsed) {
        for block in parsed.committed {
            let log = self.log_of(parsed.input, &parsed.name, &block);
            let log = &mut self.timeline.logs[log];
            log.count_files(block.files);
            log.append(&block.rows, &block.text, parsed.modified);
            log.commit();
        }
        let blocks =
            parsed.provisional.into_iter().map(|block| (self.log_of(parsed.input, &parsed.name, &block), block));
        let blocks = blocks.collect();
        self.provisional.insert(parsed.input, (blocks, parsed.modified));
    }

    /// The unfinished ends go into this copy only, so that the next one completes them in place.
    pub fn timeline(&mut self) -> Timeline {
        self.timeline.share_clocks();
        let mut timeline = Timeline { names: self.names.names(), logs: self.timeline.logs.clone() };
        for (blocks, modified) in self.provisional.values() {
            for (log, block) in blocks {
                timeline.logs[*log].count_files(block.files);
                timeline.logs[*log].append(&block.rows, &block.text, *modified);
            }
        }
        timeline.share_clocks();
        timeline
    }

    fn log_of(&mut self, input: usize, input_name: &Arc<str>, block: &ParsedBlock) -> usize {
        let logs = &mut self.timeline.logs;
        let index = *self.logs.entry((input, block.stream)).or_insert_with(|| {
            logs.push(Log::new(input_name.clone(), self.zone));
            logs.len() - 1
        });
        if let Some(name) = &block.name {
            logs[index].name = name.clone();
        }
        index
    }
}
