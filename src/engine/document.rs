//! One file, searched for the formats that are not an API server's log.

use crate::formats::apiserver::paths::is_named_for_api_server;
use crate::formats::observation::{Observation, Observations};
use crate::formats::pod_log::paths::{is_meant_for_objects, is_pod_log, names_in};
use crate::formats::scanner::Scanner;
use crate::input::{Ending, InputFile, Progress, TailedFile, Trouble};

/// A file is not read further once it has shown this much of a Kubernetes log or of binary data, and no format has
/// claimed a line. If it is then read as a log, that reader finds any other format in it.
pub(super) const HEAD: u64 = 1 << 20;
/// The same for any other text. A CI job's console may print a lot before the installer begins.
const HEAD_OF_TEXT: u64 = 32 << 20;
const READ_SIZE: usize = 1 << 20;
/// The size of a read until a format has claimed a line. Most large files are logs, in which none ever will.
const PROBE_SIZE: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// The user named the file, so its path says nothing against it.
    ByUser,
    FoundInFolder,
}

pub(super) struct Document {
    pub file: InputFile,
    pub naming: Naming,
    /// Something in it was recognised.
    pub is_known: bool,
    pub has_log_records: bool,
    /// It is read to its end, whatever it begins with.
    pub is_read_whole: bool,
    /// A file that is growing stays open.
    pub open: Option<(TailedFile, Scanner)>,
}

impl Document {
    pub fn new(file: InputFile, naming: Naming) -> Self {
        Self {
            file,
            naming,
            is_known: false,
            has_log_records: false,
            is_read_whole: false,
            open: None,
        }
    }

    /// What such a log quotes, be it objects or a playbook's output, is not the install's.
    pub fn is_one_programs_log(&self) -> bool {
        let path = &self.file.path;
        self.naming == Naming::FoundInFolder && (is_pod_log(path) || is_named_for_api_server(path))
    }

    /// Nothing for a file that is not worth opening.
    fn scanner(&self) -> Option<Scanner> {
        if !self.is_one_programs_log() {
            return Some(Scanner::default());
        }
        let path = &self.file.path;
        let is_etcd =
            is_pod_log(path) && names_in(path).iter().any(|name| name.starts_with("etcd"));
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
        let mut has_claims = self
            .open
            .as_ref()
            .is_some_and(|(_, scanner)| scanner.has_claims());
        if let Some((_, mut scanner)) = self
            .open
            .take_if(|(_, scanner)| ending == Ending::Final || scanner.needs_end())
        {
            let scanned = scanner.finish();
            observations.extend(scanned.observations);
            self.has_log_records |= scanned.has_log_records;
            has_claims = scanner.has_claims();
        }
        // In a log that is growing, the other format may only just have begun.
        self.is_known = !observations.is_empty() || (self.is_read_whole && has_claims);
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
        let mut all_bytes = 0;
        let mut log_bytes = 0;

        while scanner.has_claims()
            || self.is_read_whole
            || (all_bytes < HEAD_OF_TEXT && log_bytes < HEAD)
        {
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
                    all_bytes += len as u64;
                    if scanned.has_log_records || buffer[..len].contains(&0) {
                        log_bytes += len as u64;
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
