//! Reads entries' text back, a block at a time.

use std::ops::Range;

use super::log::Log;
use super::{RecordId, Timeline};

/// Holds one block for each log, so that reading in merged order stays sequential.
pub struct Texts<'a> {
    timeline: &'a Timeline,
    /// The log that was read last, which is nearly always the next one too, and its block.
    log: u32,
    block: Block,
    other_blocks: foldhash::HashMap<u32, Block>,
}

#[derive(Clone, Default)]
struct Block {
    records: Range<u32>,
    text: Vec<u8>,
    /// Its file has been truncated, so the text could not be read.
    gone: bool,
}

impl Block {
    /// Replaces this with the block of `log` that holds the record at `index`.
    fn load(&mut self, log: &Log, index: u32) -> Option<()> {
        let next = log.blocks.partition_point(|stored| stored.first <= index);
        let stored = log.blocks.get(next.checked_sub(1)?)?;
        let end = log
            .blocks
            .get(next)
            .map_or(log.records.len() as u32, |next| next.first);
        self.records = stored.first..end;
        self.gone = stored.text.read(&mut self.text).is_none();
        if let Some(len) = stored.end {
            self.text.truncate(len as usize);
        }
        Some(())
    }
}

impl<'a> Texts<'a> {
    pub fn new(timeline: &'a Timeline) -> Self {
        Self {
            timeline,
            log: 0,
            block: Block::default(),
            other_blocks: foldhash::HashMap::default(),
        }
    }

    /// The entry without its wrapper, not yet cleaned; nothing if its file has been truncated since.
    #[inline]
    pub fn get(&mut self, id: RecordId) -> Option<&[u8]> {
        if id.log != self.log {
            self.turn_to(id.log);
        }
        let log = self.timeline.log(id);
        let block = &mut self.block;
        if !block.records.contains(&id.index) {
            block.load(log, id.index)?;
        }
        if block.gone {
            return None;
        }
        let offset = |index: u32| log.records[index as usize].offset as usize;
        let end = if id.index + 1 < block.records.end {
            offset(id.index + 1)
        } else {
            block.text.len()
        };
        block
            .text
            .get(offset(id.index)..end)
            .map(<[u8]>::trim_ascii_end)
    }

    fn turn_to(&mut self, log: u32) {
        let block = self.other_blocks.remove(&log).unwrap_or_default();
        let earlier = std::mem::replace(&mut self.block, block);
        self.other_blocks.insert(self.log, earlier);
        self.log = log;
    }
}
