//! One stream of bytes with its framer: a server's files, or a pipe.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::{Receiver, TryRecvError};

use super::InputError;
use super::part::Part;
use super::series::{Series, Step};
use crate::frame::{Block, Framer};
use crate::time::Time;

/// An input that is still binary and has shown no record after this many bytes is refused.
const BINARY_LIMIT: usize = 1 << 20;

/// A block, and where in a large plain file its text can be read again.
pub struct Located {
    pub block: Block,
    pub backlog: Option<(Arc<File>, u64)>,
}

/// What one read of one input gave.
pub struct Batch {
    pub input: usize,
    pub name: Arc<str>,
    pub blocks: Vec<Located>,
    /// The unfinished end of the input as it stands now. It replaces the last one.
    pub provisional: Vec<Block>,
    /// How many files the input has opened.
    pub files: usize,
    /// No record can be much later than this.
    pub modified: Time,
}

pub enum Feed {
    Files(Box<Series>),
    Pipe(Receiver<io::Result<Vec<u8>>>),
    Ended,
}

pub enum Polled {
    Batch(Batch),
    Opened(PathBuf),
    /// With the batch that holds the mark.
    Gap(String, Batch),
    Idle,
}

pub struct Input {
    index: usize,
    pub name: Arc<str>,
    /// What a folder's search calls this server.
    pub key: Option<PathBuf>,
    pub feed: Feed,
    pub framer: Framer,
    follow: bool,
    provisional_is_stale: bool,
    binary_bytes: usize,
    files: usize,
}

impl Input {
    pub fn new(index: usize, name: &str, key: Option<PathBuf>, feed: Feed, follow: bool) -> Self {
        let framer = Framer::default();
        Self {
            index,
            name: name.into(),
            key,
            feed,
            framer,
            follow,
            provisional_is_stale: false,
            binary_bytes: 0,
            files: 0,
        }
    }

    pub fn poll(&mut self, buffer: &mut [u8]) -> Result<Polled, InputError> {
        match &mut self.feed {
            Feed::Files(series) => match series.read(buffer) {
                Step::Read(len) => self.push(&buffer[..len], len < buffer.len()),
                Step::Opened(path) => {
                    self.framer.next_file();
                    self.files += 1;
                    Ok(Polled::Opened(path))
                }
                Step::Gap(reason) => Ok(self.gap(reason)),
                Step::Idle if self.follow => Ok(self.idle()),
                Step::Idle => Ok(self.end()),
            },
            Feed::Pipe(chunks) => match (chunks.try_recv(), chunks.is_empty()) {
                (Ok(Ok(bytes)), is_last) => self.push(&bytes, is_last),
                (Ok(Err(error)), _) if self.framer.position() == 0 => {
                    Err(InputError::Unreadable(self.name.to_string(), error.to_string()))
                }
                (Ok(Err(error)), _) => Ok(self.gap(format!("{} is damaged or cut short ({error})", self.name))),
                (Err(TryRecvError::Empty), _) => Ok(self.idle()),
                (Err(TryRecvError::Disconnected), _) => Ok(self.end()),
            },
            Feed::Ended => Ok(Polled::Idle),
        }
    }

    pub fn looks_binary(&self) -> bool {
        self.binary_bytes as u64 * 4 > self.framer.position()
    }

    fn push(&mut self, bytes: &[u8], caught_up: bool) -> Result<Polled, InputError> {
        self.framer.push(bytes);
        if !self.framer.has_records() {
            self.binary_bytes += bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>();
            if self.binary_bytes > BINARY_LIMIT / 4 && self.looks_binary() {
                return Err(InputError::Binary(self.name.to_string()));
            }
        }
        let blocks = self.framer.take();
        self.provisional_is_stale = self.follow;
        Ok(Polled::Batch(self.batch(blocks, caught_up)))
    }

    fn idle(&mut self) -> Polled {
        if self.provisional_is_stale { Polled::Batch(self.batch(Vec::new(), true)) } else { Polled::Idle }
    }

    fn gap(&mut self, reason: String) -> Polled {
        self.framer.gap(&reason);
        let blocks = self.framer.take();
        Polled::Gap(reason, self.batch(blocks, false))
    }

    fn end(&mut self) -> Polled {
        let blocks = self.framer.finish();
        let batch = self.batch(blocks, false);
        self.feed = Feed::Ended;
        Polled::Batch(batch)
    }

    fn batch(&mut self, blocks: Vec<Block>, caught_up: bool) -> Batch {
        let mut provisional = Vec::new();
        if caught_up && std::mem::take(&mut self.provisional_is_stale) {
            provisional = self.framer.clone().finish();
        }
        let part = match &self.feed {
            Feed::Files(series) => series.current(),
            Feed::Pipe(_) | Feed::Ended => None,
        };
        let locate = |block: Block| {
            let back = block.verbatim_at.map(|at| self.framer.position() - at);
            Located {
                backlog: part.zip(back).and_then(|(part, back)| part.backlog(back, block.text.len() as u64)),
                block,
            }
        };
        let (blocks, modified) = (blocks.into_iter().map(locate).collect(), part.and_then(Part::modified));
        Batch {
            input: self.index,
            name: self.name.clone(),
            blocks,
            provisional,
            files: self.files,
            modified: modified.unwrap_or_else(Time::now),
        }
    }
}
