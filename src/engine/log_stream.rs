//! One stream of an API server's log with its framer: the server's files, or a pipe.

use std::path::PathBuf;
use std::sync::Arc;

use super::documents::{Documents, Report, SourceId, first_trouble};
use crate::base::text::clean_path;
use crate::base::time::Time;
use crate::formats::apiserver::frame::{Block, Framer};
use crate::formats::apiserver::paths::is_named_for_api_server;
use crate::formats::observation::{Observation, Observations};
use crate::formats::scanner::Scanner;
use crate::input::{
    Backlog, Ending, InputError, Notice, Pipe, Piped, RotatedLog, Step, TailedFile, Trouble,
};

/// A stream that is still binary and has shown no record after this many bytes is refused.
const BINARY_LIMIT: usize = 1 << 20;

/// A block, and where its text can be read again.
pub struct Located {
    pub block: Block,
    pub backlog: Option<Backlog>,
}

/// Where some text came from.
#[derive(Clone)]
pub struct Provenance {
    /// The index of the stream that read it.
    pub stream: usize,
    /// The index of the server's first stream. A file that arrives after newer ones has a stream of its own.
    pub server: usize,
    pub server_name: Arc<str>,
    pub file: Arc<str>,
    /// No record can be much later than this.
    pub modified: Time,
}

/// What one read of one stream gave.
pub struct Batch {
    pub provenance: Provenance,
    pub blocks: Vec<Located>,
    /// The unfinished end of the stream as it stands now. It replaces the last one.
    pub provisional: Vec<Block>,
}

pub enum Feed {
    Files(Box<RotatedLog>),
    /// It may hold objects and an installer's output too, which the scanner takes out.
    Pipe(Pipe, Box<Scanner>),
    Ended,
}

#[derive(Default)]
pub struct Polled {
    pub batch: Option<Batch>,
    pub notice: Option<Notice>,
    pub report: Option<Report>,
    /// The next file has been opened.
    pub opened: Option<PathBuf>,
}

pub struct LogStream {
    pub provenance: Provenance,
    pub feed: Feed,
    pub framer: Framer,
    ending: Ending,
    provisional_is_stale: bool,
    binary_bytes: usize,
    /// Bytes taken from disk so far.
    pub bytes_read: u64,
    /// It is a pipe in which something other than a log was recognised.
    pub has_documents: bool,
    /// For a file that holds objects too. Those are read from it separately, and must not be taken for the log's text.
    sieve: Option<Box<Scanner>>,
}

/// Whether the last read took all that there was.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Supply {
    CaughtUp,
    MoreWaiting,
}

impl LogStream {
    pub fn new(provenance: Provenance, feed: Feed, ending: Ending) -> Self {
        Self {
            provenance,
            feed,
            framer: Framer::default(),
            ending,
            provisional_is_stale: false,
            binary_bytes: 0,
            bytes_read: 0,
            has_documents: false,
            sieve: None,
        }
    }

    pub fn files(&self) -> Option<&RotatedLog> {
        match &self.feed {
            Feed::Files(files) => Some(files),
            Feed::Pipe(..) | Feed::Ended => None,
        }
    }

    pub fn poll(
        &mut self,
        buffer: &mut [u8],
        documents: &mut Documents,
    ) -> Result<Polled, InputError> {
        let supply = |is_all| {
            if is_all {
                Supply::CaughtUp
            } else {
                Supply::MoreWaiting
            }
        };
        match &mut self.feed {
            Feed::Files(files) => {
                let step = files.read(buffer);
                self.bytes_read = files.bytes_read();
                match step {
                    Step::Read(len) => {
                        self.frame_file(&buffer[..len], documents)?;
                        let supply = supply(len < buffer.len());
                        if supply == Supply::CaughtUp {
                            self.sift_last_line(documents);
                        }
                        Ok(self.take(supply))
                    }
                    Step::Opened(path) => {
                        self.empty_sieve();
                        self.sieve = None;
                        self.framer.next_file();
                        if is_named_for_api_server(&path) {
                            self.framer.trust_origin();
                        }
                        self.provenance.file = clean_path(&path).into();
                        Ok(Polled {
                            opened: Some(path),
                            ..Polled::default()
                        })
                    }
                    Step::Gap(notice) => self.gap(notice),
                    Step::Idle if self.ending == Ending::MayGrow => Ok(self.idle()),
                    Step::Idle => {
                        self.sift_last_line(documents);
                        Ok(self.end())
                    }
                }
            }
            Feed::Pipe(pipe, scanner) => match pipe.poll() {
                Piped::Bytes(bytes) => {
                    let scanned = scanner.push(&bytes);
                    let supply = supply(pipe.is_dry());
                    self.frame(&scanned.rest)?;
                    let polled = self.take(supply);
                    Ok(self.with_report(polled, scanned.observations))
                }
                Piped::Failed(error) if self.framer.position() == 0 && !self.has_documents => Err(
                    InputError::Unreadable(self.provenance.file.to_string(), error.to_string()),
                ),
                Piped::Failed(error) => self.gap(Notice {
                    file: self.provenance.file.to_string(),
                    trouble: Trouble::of_read(&error),
                }),
                Piped::Dry => Ok(self.idle()),
                Piped::Ended => {
                    let scanned = scanner.finish();
                    self.framer.push(&scanned.rest);
                    let polled = self.end();
                    Ok(self.with_report(polled, scanned.observations))
                }
            },
            Feed::Ended => Ok(Polled::default()),
        }
    }

    pub fn looks_binary(&self) -> bool {
        self.binary_bytes as u64 * 4 > self.framer.position()
    }

    /// Frames a read of the current file, without what other formats claim of it.
    fn frame_file(&mut self, bytes: &[u8], documents: &mut Documents) -> Result<(), InputError> {
        let file = self.files().and_then(RotatedLog::current);
        if self.sieve.is_some() || file.is_some_and(|file| documents.knows(&file.path)) {
            let scanned = self.sieve.get_or_insert_default().push(bytes);
            return self.frame(&scanned.rest);
        }
        let Some(path) = self.unsifted_file(documents) else {
            return self.frame(bytes);
        };

        // Scanning every log would slow them all, so only a read with a stray line is scanned.
        let mut earlier = self.framer.clone();
        self.frame(bytes)?;
        if self.framer.stray_lines() == earlier.stray_lines() {
            return Ok(());
        }
        let mut sieve = Scanner::default();
        let unfinished = sieve.push(&earlier.take_back_line());
        let scanned = sieve.push(bytes);
        if sieve.has_claims() {
            documents.read_whole(&path);
            self.sieve = Some(Box::new(sieve));
            self.framer = earlier;
            self.frame(&unfinished.rest)?;
            self.frame(&scanned.rest)?;
        }
        Ok(())
    }

    /// A last line without a line feed, such as a list of objects on one line, has not been judged by any read.
    fn sift_last_line(&mut self, documents: &mut Documents) {
        let line = self.framer.unfinished_line();
        if line.is_empty() {
            return;
        }
        let Some(path) = self.unsifted_file(documents) else {
            return;
        };
        let mut trial = Scanner::default();
        let scanned = [trial.push(line), trial.finish()];
        let mut observations = scanned.iter().flat_map(|scanned| &scanned.observations);
        // A record that is half written may look like a damaged object.
        if observations.any(|(_, observation)| !matches!(observation, Observation::Trouble(_))) {
            documents.read_whole(&path);
            let sieve = self.sieve.insert(Box::default());
            let scanned = sieve.push(&self.framer.take_back_line());
            self.framer.push(&scanned.rest);
        }
    }

    /// The current file, if it may hold another format and has not shown one yet.
    fn unsifted_file(&self, documents: &Documents) -> Option<PathBuf> {
        let path = &self.files()?.current()?.path;
        (self.sieve.is_none() && documents.may_be_mixed(path)).then(|| path.clone())
    }

    fn frame(&mut self, bytes: &[u8]) -> Result<(), InputError> {
        self.framer.push(bytes);
        if !self.framer.has_records() {
            self.binary_bytes += bytes
                .utf8_chunks()
                .map(|chunk| chunk.invalid().len())
                .sum::<usize>();
            if self.binary_bytes > BINARY_LIMIT / 4 && self.looks_binary() {
                return Err(InputError::Binary(self.provenance.server_name.to_string()));
            }
        }
        Ok(())
    }

    fn take(&mut self, supply: Supply) -> Polled {
        let blocks = self.framer.take();
        self.provisional_is_stale = self.ending == Ending::MayGrow;
        self.deliver(blocks, supply)
    }

    fn with_report(&mut self, polled: Polled, observations: Observations) -> Polled {
        if observations.is_empty() {
            return polled;
        }
        self.has_documents = true;
        let name = self.provenance.file.clone();
        let notice = first_trouble(&name, &observations);
        let report = Report {
            source: SourceId::Pipe(self.provenance.stream),
            name,
            modified: Time::now(),
            is_afresh: false,
            observations,
        };
        Polled {
            notice,
            report: Some(report),
            ..polled
        }
    }

    fn idle(&mut self) -> Polled {
        if self.provisional_is_stale {
            self.deliver(Vec::new(), Supply::CaughtUp)
        } else {
            Polled::default()
        }
    }

    fn gap(&mut self, notice: Notice) -> Result<Polled, InputError> {
        if let Trouble::PastLimit(_) = notice.trouble {
            return Err(InputError::Unusable(notice));
        }
        self.framer.gap(&notice.to_string());
        let blocks = self.framer.take();
        Ok(Polled {
            notice: Some(notice),
            ..self.deliver(blocks, Supply::MoreWaiting)
        })
    }

    fn empty_sieve(&mut self) {
        if let Some(sieve) = &mut self.sieve {
            self.framer.push(&sieve.finish().rest);
        }
    }

    fn end(&mut self) -> Polled {
        self.empty_sieve();
        let blocks = self.framer.finish();
        let polled = self.deliver(blocks, Supply::MoreWaiting);
        self.feed = Feed::Ended;
        polled
    }

    fn deliver(&mut self, blocks: Vec<Block>, supply: Supply) -> Polled {
        let mut provisional = Vec::new();
        if supply == Supply::CaughtUp && std::mem::take(&mut self.provisional_is_stale) {
            provisional = self.framer.clone().finish();
        }
        let file = self.files().and_then(RotatedLog::current);
        let locate = |block: Block| {
            // Text that has been through the sieve is not where the framer counts it to be in the file.
            let verbatim_at = block.verbatim_at.filter(|_| self.sieve.is_none());
            let bytes_back = verbatim_at.map(|at| self.framer.position() - at);
            let backlog = file
                .zip(bytes_back)
                .and_then(|(file, back)| file.backlog(back, block.text.len() as u64));
            Located { block, backlog }
        };
        let modified = file
            .and_then(TailedFile::modified)
            .unwrap_or_else(Time::now);
        let provenance = Provenance {
            modified,
            ..self.provenance.clone()
        };
        let batch = Batch {
            provenance,
            blocks: blocks.into_iter().map(locate).collect(),
            provisional,
        };
        Polled {
            batch: Some(batch),
            ..Polled::default()
        }
    }
}
