//! A recording's folder and the files in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use signal_hook::consts::SIGXFSZ;

use super::append_file::AppendFile;
use super::claim::{Claim, FolderError, claim};
use crate::base::text::clean_path;
use crate::base::time::{Duration, Time};
use crate::formats::recording::entry::Entry;
use crate::formats::recording::header::{self, Content};
use crate::formats::recording::output::clock_line;
use crate::formats::recording::remark::Remark;
use crate::formats::recording::{LOGS_FOLDER, NOTES_FILE, OBJECTS_FILE, OUTPUT_FILE};
use crate::input::cluster::Container;

pub struct Folder {
    root: PathBuf,
    _claim: Claim,
    /// Small, so that it still has room in its one block when the disk is full.
    notes: AppendFile,
    objects: AppendFile,
    output: AppendFile,
    /// By their paths in the folder. A log is open only until all of it is written.
    logs: BTreeMap<PathBuf, AppendFile>,
    has_output: bool,
    /// How far the cluster's clock is ahead of ours, if that is enough to matter.
    clock_offset: Duration,
}

impl Folder {
    /// `root` must be new or empty, or hold an earlier recording.
    pub fn create(root: &Path) -> Result<Self, FolderError> {
        let unwritable = |error| FolderError::Unwritable(clean_path(root), error);
        // With a handler, a limit on the size of files makes a write fail instead of ending the process.
        signal_hook::flag::register(SIGXFSZ, Arc::default()).map_err(unwritable)?;
        let mut folder = Self {
            root: root.to_owned(),
            _claim: claim(root)?,
            notes: AppendFile::new(root.join(NOTES_FILE)),
            objects: AppendFile::new(root.join(OBJECTS_FILE)),
            output: AppendFile::new(root.join(OUTPUT_FILE)),
            logs: BTreeMap::new(),
            has_output: false,
            clock_offset: Duration::ZERO,
        };
        for journal in [&mut folder.notes, &mut folder.objects] {
            journal.append(header::line(Content::Journal).as_bytes());
            journal.flush().map_err(unwritable)?;
        }
        Ok(folder)
    }

    /// Leaves the folder empty again, for a recording that never began.
    pub fn abandon(self) {
        for name in [OBJECTS_FILE, NOTES_FILE] {
            // At worst the next attempt moves an empty recording aside.
            let _ = fs::remove_file(self.root.join(name));
        }
    }

    pub(super) fn add_note(&mut self, entry: &Entry) {
        self.notes.append(&entry.moved_by(self.clock_offset).line());
    }

    pub(super) fn add_entry(&mut self, entry: &Entry) {
        self.objects
            .append(&entry.moved_by(self.clock_offset).line());
    }

    pub(super) fn add_output(&mut self, lines: &str) {
        self.output.append(lines.as_bytes());
        if !std::mem::replace(&mut self.has_output, true) && self.clock_offset != Duration::ZERO {
            self.mark_clock();
        }
    }

    pub(super) fn clock_offset(&self) -> Duration {
        self.clock_offset
    }

    /// Entries are moved onto the cluster's clock as they are written. The output may have begun before the cluster
    /// existed, so it keeps our times, and its reader moves them.
    pub(super) fn set_clock_offset(&mut self, offset: Duration) {
        self.clock_offset = offset;
        if self.has_output {
            self.mark_clock();
        }
    }

    fn mark_clock(&mut self) {
        let mark = clock_line(Time::now(), self.clock_offset);
        self.output.append(mark.as_bytes());
    }

    pub(super) fn add_log(&mut self, container: &Container, lines: &[u8]) {
        let file = format!("{}.txt", container.name());
        let path = PathBuf::from_iter([LOGS_FOLDER, container.namespace(), container.pod(), &file]);
        let log = self
            .logs
            .entry(path)
            .or_insert_with_key(|path| AppendFile::new(self.root.join(path)));
        log.append(lines);
    }

    /// Gives a remark for each file that could not be written; for the logs, one for all.
    pub(super) fn flush(&mut self) -> Vec<Remark> {
        let mut failures = Vec::new();
        let mut flush = |name: &str, file: &mut AppendFile| {
            if let Err(error) = file.flush() {
                failures.push(Remark::Unwritten {
                    file: name.to_owned(),
                    cause: error.to_string(),
                });
            }
        };
        flush(NOTES_FILE, &mut self.notes);
        // A failed pod's log should be there by the time that a reader learns of the command's end.
        self.logs.retain(|_, log| {
            flush(LOGS_FOLDER, log);
            !log.is_done()
        });
        flush(OBJECTS_FILE, &mut self.objects);
        flush(OUTPUT_FILE, &mut self.output);
        failures
    }

    /// Whether all that it was given has been written.
    pub(super) fn is_whole(&self) -> bool {
        let files = [&self.notes, &self.objects, &self.output];
        self.logs.is_empty() && files.into_iter().all(AppendFile::is_done)
    }
}
