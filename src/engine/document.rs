//! One file, searched for the formats that are not an API server's log.

use crate::formats::observation::{Observation, Observations};
use crate::formats::pod_log::paths::{is_meant_for_objects, is_pod_log, names_in};
use crate::formats::resources::Kinds;
use crate::formats::scanner::Scanner;
use crate::formats::splitter::HEAD;
use crate::input::{Ending, InputFile, Progress, TailedFile, Trouble};

const READ_SIZE: usize = 1 << 20;
/// The size of a read until a format has claimed a line. Most large files are logs, in which none ever will.
const PROBE_SIZE: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    ByUser,
    /// It is directly in a folder that the user named, and so no part of a collector's layout.
    InFolder,
    InSubfolder,
}

/// How far a file is searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Search {
    /// To its end, unless its first [`HEAD`] bytes show a log or binary data, and nothing else.
    UnlessLog,
    /// It began as a log. If that is an API server's, its reader splits off whatever else the file holds.
    LeftAsLog,
    Whole,
}

pub(super) struct Document {
    pub file: InputFile,
    pub naming: Naming,
    /// Something in it was recognised.
    pub is_known: bool,
    pub has_log_records: bool,
    pub search: Search,
    kinds: Kinds,
    /// A file that is growing stays open.
    pub open: Option<(TailedFile, Scanner)>,
}

impl Document {
    pub fn new(file: InputFile, naming: Naming, kinds: Kinds) -> Self {
        Self {
            file,
            naming,
            is_known: false,
            has_log_records: false,
            search: Search::UnlessLog,
            kinds,
            open: None,
        }
    }

    /// What such a log quotes, be it objects or a playbook's output, is not the install's.
    pub fn is_pod_log(&self) -> bool {
        self.naming == Naming::InSubfolder && is_pod_log(&self.file.path)
    }

    /// Nothing for a file that is not worth opening.
    fn scanner(&self) -> Option<Scanner> {
        if !self.is_pod_log() {
            return Some(Scanner::new(&self.kinds));
        }
        let is_etcd = names_in(&self.file.path)
            .iter()
            .any(|name| name.starts_with("etcd"));
        is_etcd.then(Scanner::for_etcd)
    }

    pub fn read_afresh(&mut self, ending: Ending) -> Observations {
        self.open = None;
        let Some(scanner) = self.scanner().filter(|_| self.file.size > 0) else {
            return Vec::new();
        };
        let is_expected = is_meant_for_objects(&self.file.path);
        let trouble = |cause: String| {
            Vec::from_iter(
                is_expected.then_some((1, Observation::Trouble(Trouble::Unreadable(cause)))),
            )
        };
        match self.file.open(ending) {
            Ok(text) => self.open = Some((text, scanner)),
            Err(error) => return trouble(error.to_string()),
        }
        let mut observations = self.read_on().unwrap_or_default();
        if let Some((_, mut scanner)) = self
            .open
            .take_if(|(_, scanner)| ending == Ending::Final || scanner.needs_end())
        {
            let scanned = scanner.finish();
            observations.extend(scanned.observations);
            self.has_log_records |= scanned.has_log_records;
        }
        self.is_known = !observations.is_empty();
        if !self.is_known && !self.has_log_records {
            return trouble("it holds no object".to_owned());
        }
        observations
    }

    /// What has been added since the last read. Nothing if the file must be read afresh.
    pub fn read_on(&mut self) -> Option<Observations> {
        let (text, scanner) = self
            .open
            .as_mut()
            .filter(|(_, scanner)| !scanner.needs_end())?;
        let mut observations = Vec::new();
        let mut buffer = vec![
            0;
            (self.file.size.saturating_sub(text.offset()) as usize)
                .clamp(16 << 10, READ_SIZE)
        ];
        let mut log_bytes = 0;
        let mut binary_bytes = 0;

        while scanner.has_claims() || binary_bytes < HEAD {
            if log_bytes > HEAD && !scanner.has_claims() && self.search != Search::Whole {
                self.search = Search::LeftAsLog;
                break;
            }
            let room = if scanner.has_claims() {
                buffer.len()
            } else {
                buffer.len().min(PROBE_SIZE)
            };
            match text.read(&mut buffer[..room]) {
                Progress::Read(len) => {
                    let scanned = scanner.push(&buffer[..len]);
                    observations.extend(scanned.observations);
                    self.has_log_records |= scanned.has_log_records;
                    if scanned.has_log_records {
                        log_bytes += len as u64;
                    } else if buffer[..len].contains(&0) {
                        binary_bytes += len as u64;
                    }
                }
                Progress::AtEnd => break,
                Progress::Truncated => return None,
                Progress::Failed(error) => {
                    let trouble = Trouble::PartlyRead(error.to_string());
                    observations.extend(
                        scanner
                            .has_claims()
                            .then_some((1, Observation::Trouble(trouble))),
                    );
                    break;
                }
            }
        }
        self.is_known |= !observations.is_empty();
        Some(observations)
    }
}
