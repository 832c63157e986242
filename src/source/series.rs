//! One server's files read as one stream, through rotation, truncation and replacement.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::find::{Found, sort_by_opening};
use super::opening::Opening;
use super::part::{Likeness, Part, Progress, identity};
use crate::text::clean_path;
use crate::time::Span;

pub enum Step {
    Read(usize),
    Opened(PathBuf),
    /// Records may have been lost here, for this reason.
    Gap(String),
    Idle,
}

pub struct Series {
    follow: bool,
    /// The name that the user gave, at which a new file may appear. In a folder, new files are offered instead.
    watched: Option<PathBuf>,
    queue: VecDeque<PathBuf>,
    current: Option<Part>,
    /// Files that open no later than this have been read or queued.
    latest: Option<Opening>,
    /// The current file has not shown a record yet.
    seeking_opening: bool,
    /// The current file is a copy that was made before a truncation.
    gap_follows: bool,
    finished_bytes: u64,
}

impl Series {
    pub fn new(files: &[Found], watched: Option<PathBuf>, follow: bool) -> Self {
        Self {
            follow,
            watched: watched.filter(|_| follow),
            queue: files.iter().map(|file| file.path.clone()).collect(),
            current: None,
            latest: files.iter().rev().find_map(|file| file.opening),
            seeking_opening: false,
            gap_follows: false,
            finished_bytes: 0,
        }
    }

    pub fn current(&self) -> Option<&Part> {
        self.current.as_ref()
    }

    pub fn bytes_read(&self) -> u64 {
        self.finished_bytes + self.current.as_ref().map_or(0, Part::offset)
    }

    /// The paths at which a change would matter.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.watched.as_deref().into_iter().chain(self.current.as_ref().map(|part| &*part.path))
    }

    /// Queues those of a server's files that are newer than everything so far.
    pub fn offer(&mut self, files: &[Found]) {
        let current = self.current.as_ref().and_then(Part::identity);
        for file in files.iter().filter(|file| Some(file.identity) != current) {
            if file.opening.is_some_and(|opening| self.is_new(opening)) {
                self.queue.push_back(file.path.clone());
                self.latest = file.opening;
            }
        }
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Step {
        // The successor is looked for first, so that whatever was written to the old file before it appeared is read.
        let replaced = self.queue.is_empty() && self.is_replaced();
        let Some(part) = &mut self.current else { return self.open_next(buffer) };
        match part.read(buffer) {
            Progress::Read(len) => {
                self.note_opening(&buffer[..len]);
                Step::Read(len)
            }
            Progress::AtEnd if self.gap_follows => {
                self.gap_follows = false;
                Step::Gap(format!("{} was copied and truncated", clean_path(&part.path)))
            }
            Progress::AtEnd => {
                if let Some(path) = self.watched.clone().filter(|_| replaced) {
                    let rotated = siblings(&path);
                    self.queue_with_missed(path, &rotated);
                }
                self.open_next(buffer)
            }
            Progress::Truncated => self.recover(buffer),
            Progress::Failed(error) => {
                Step::Gap(format!("{} is damaged or cut short ({error})", clean_path(&part.path)))
            }
        }
    }

    fn is_new(&self, opening: Opening) -> bool {
        self.latest.is_none_or(|latest| opening.since(latest) > Span::ZERO)
    }

    fn note_opening(&mut self, text: &[u8]) {
        if self.seeking_opening
            && let Some(opening) = Opening::of(text)
        {
            self.seeking_opening = false;
            if self.is_new(opening) {
                self.latest = Some(opening);
            }
        }
    }

    /// A missing or empty file means wait: the writer may still hold the old one, which may even be renamed back.
    fn is_replaced(&self) -> bool {
        let now = self.watched.as_ref().and_then(|path| fs::metadata(path).ok());
        now.is_some_and(|now| now.len() > 0 && Some(identity(&now)) != self.current.as_ref().and_then(Part::identity))
    }

    /// Queues `path`, after any rotated files that came and went since we last looked.
    fn queue_with_missed(&mut self, path: PathBuf, rotated: &[Found]) {
        self.offer(rotated);
        self.queue.push_back(path);
    }

    fn open_next(&mut self, buffer: &mut [u8]) -> Step {
        if self.current.is_none() && self.queue.is_empty() && self.is_replaced() {
            self.queue.extend(self.watched.clone());
        }
        let Some(path) = self.queue.pop_front() else { return Step::Idle };
        let is_watched = self.watched.as_ref() == Some(&path);
        if let (Some(part), Ok(file)) = (&mut self.current, File::open(&path)) {
            match part.likeness(&file) {
                Likeness::Continues => {
                    part.resume_in(file);
                    return self.read(buffer);
                }
                Likeness::CatchingUp if is_watched => return Step::Idle,
                Likeness::CatchingUp | Likeness::Different => {}
            }
        }
        // The encoding is told from the first bytes, so an empty file is opened once it has some.
        if is_watched && fs::metadata(&path).is_ok_and(|metadata| metadata.len() == 0) {
            return Step::Idle;
        }
        match Part::open(&path, self.follow) {
            Ok(part) => {
                self.finished_bytes += self.current.replace(part).map_or(0, |old| old.offset());
                self.seeking_opening = self.follow;
                Step::Opened(path)
            }
            Err(error) => {
                // Trying again would fail again, without end.
                self.watched.take_if(|_| is_watched && error.kind() != std::io::ErrorKind::NotFound);
                Step::Gap(format!("{} could not be opened ({error})", clean_path(&path)))
            }
        }
    }

    /// After a truncation: reads the rest from a copy if there is one, and then the file from its start.
    fn recover(&mut self, buffer: &mut [u8]) -> Step {
        let Some(mut part) = self.current.take() else { return Step::Idle };
        let (path, rotated) = (part.path.clone(), siblings(&part.path));
        let mut copies = rotated.iter().filter_map(|copy| File::open(&copy.path).ok());
        if let Some(copy) = copies.find(|copy| part.likeness(copy) == Likeness::Continues) {
            part.resume_in(copy);
            (self.current, self.gap_follows) = (Some(part), true);
            self.queue_with_missed(path, &rotated);
            return self.read(buffer);
        }
        let still_there = fs::metadata(&path).is_ok_and(|now| Some(identity(&now)) == part.identity());
        // The same log is being written again, and may even have passed our place since the read.
        if still_there && self.queue.is_empty() && part.likeness(&part.file()) != Likeness::Different {
            self.current = Some(part);
            return Step::Idle;
        }
        self.finished_bytes += part.offset();
        if self.queue.is_empty() {
            self.queue_with_missed(path.clone(), &rotated);
        }
        Step::Gap(format!("{} was truncated", clean_path(&path)))
    }
}

/// The files that `path` has been rotated to, oldest first.
fn siblings(path: &Path) -> Vec<Found> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let is_rotated = |entry: &fs::DirEntry| {
        let other = entry.file_name();
        let suffix = other.as_encoded_bytes().strip_prefix(name).unwrap_or_default();
        matches!(suffix, [b'.' | b'-', b'0'..=b'9', ..] | b".old") && !suffix.ends_with(b".tmp")
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().filter(is_rotated);
    let regular = entries.map(|entry| entry.path()).filter(|path| path.is_file());
    let mut files: Vec<Found> = regular.filter_map(|path| Found::sniff(&path).ok()).collect();
    sort_by_opening(&mut files);
    files
}
