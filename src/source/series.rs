//! One server's files read as one stream, through rotation, truncation and replacement.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::find::{Found, sort_by_opening};
use super::opening::Opening;
use super::part::{Identity, Likeness, Part, Progress, identity};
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
    /// With their identities, since they may be renamed before their turn.
    queue: VecDeque<(PathBuf, Identity)>,
    current: Option<Part>,
    /// The file before that, to which its writer should add nothing more.
    previous: Option<Part>,
    /// The files that it has taken from a search, whatever they are called by now.
    taken: Vec<(Identity, Option<Opening>)>,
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
            queue: files.iter().map(|file| (file.path.clone(), file.identity)).collect(),
            current: None,
            previous: None,
            taken: files.iter().map(|file| (file.identity, file.opening)).collect(),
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

    pub fn has_any_of(&self, files: &[Found]) -> bool {
        files.iter().any(|file| self.taken.contains(&(file.identity, file.opening)))
    }

    /// Queues those of a server's files that are newer than everything so far, or have replaced the current one.
    pub fn offer(&mut self, files: &[Found]) {
        let current = self.current.as_ref().and_then(Part::identity);
        for file in files.iter().filter(|file| Some(file.identity) != current) {
            let replaces = self.queue.is_empty() && self.current.as_ref().is_some_and(|part| part.path == file.path);
            let newer = file.opening.filter(|&opening| self.is_new(opening));
            if newer.is_some() || replaces {
                self.taken.push((file.identity, file.opening));
                self.queue.push_back((file.path.clone(), file.identity));
                self.latest = newer.or(self.latest);
            }
        }
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Step {
        // The successor is looked for first, so that whatever was written to the old file before it appeared is read.
        let replaced = self.queue.is_empty() && self.is_replaced();
        if let Some(old) = self.previous.take_if(|old| old.has_grown()) {
            return Step::Gap(format!("{} was still written to after it was rotated", clean_path(&old.path)));
        }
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
                    self.queue_with_missed(path);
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
    fn queue_with_missed(&mut self, path: PathBuf) {
        // Taken first, so that every file older than this one has been rotated by the time of the listing.
        let newest = identity_at(&path);
        self.offer(&siblings(&path));
        let newest = newest.filter(|newest| self.queue.iter().all(|(_, queued)| queued != newest));
        self.queue.extend(newest.map(|newest| (path, newest)));
    }

    fn open_next(&mut self, buffer: &mut [u8]) -> Step {
        if self.current.is_none() && self.queue.is_empty() && self.is_replaced() {
            self.queue.extend(self.watched.clone().and_then(|path| Some((path.clone(), identity_at(&path)?))));
        }
        let Some((path, wanted)) = self.queue.pop_front() else { return Step::Idle };
        let is_watched = self.watched.as_ref() == Some(&path);
        self.begin(&path, wanted, is_watched, buffer).unwrap_or_else(|error| {
            // Trying again would fail again, without end.
            self.watched.take_if(|_| is_watched && error.kind() != io::ErrorKind::NotFound);
            Step::Gap(format!("{} could not be opened ({error})", clean_path(&path)))
        })
    }

    fn begin(&mut self, path: &Path, wanted: Identity, is_watched: bool, buffer: &mut [u8]) -> io::Result<Step> {
        let file = open_by_identity(path, wanted)?;
        if let Some(part) = &mut self.current {
            match part.likeness(&file) {
                Likeness::Continues => {
                    part.resume_in(file);
                    return Ok(self.read(buffer));
                }
                Likeness::CatchingUp if is_watched => return Ok(Step::Idle),
                Likeness::CatchingUp | Likeness::Different => {}
            }
        }
        // The encoding is told from the first bytes, so an empty file is opened once it has some.
        if is_watched && file.metadata()?.len() == 0 {
            return Ok(Step::Idle);
        }
        let part = Part::new(file, path, self.follow)?;
        let old = self.current.replace(part);
        self.finished_bytes += old.as_ref().map_or(0, Part::offset);
        self.previous = old.filter(|old| self.follow && !old.has_grown());
        self.seeking_opening = self.follow;
        Ok(Step::Opened(path.to_owned()))
    }

    /// After a truncation: reads the rest from a copy if there is one, and then the file from its start.
    fn recover(&mut self, buffer: &mut [u8]) -> Step {
        let Some(mut part) = self.current.take() else { return Step::Idle };
        let (path, rotated) = (part.path.clone(), siblings(&part.path));
        let mut copies = rotated.iter().filter_map(|copy| File::open(&copy.path).ok());
        if let Some(copy) = copies.find(|copy| part.likeness(copy) == Likeness::Continues) {
            part.resume_in(copy);
            (self.current, self.gap_follows) = (Some(part), true);
            self.queue_with_missed(path);
            return self.read(buffer);
        }
        let still_there = identity_at(&path) == part.identity();
        // The same log is being written again, and may even have passed our place since the read.
        if still_there && self.queue.is_empty() && part.likeness(&part.file()) != Likeness::Different {
            self.current = Some(part);
            return Step::Idle;
        }
        self.finished_bytes += part.offset();
        if self.queue.is_empty() {
            self.queue_with_missed(path.clone());
        }
        Step::Gap(format!("{} was truncated", clean_path(&path)))
    }
}

fn target(path: &Path) -> PathBuf {
    path.is_symlink().then(|| path.canonicalize().ok()).flatten().unwrap_or_else(|| path.to_owned())
}

fn identity_at(path: &Path) -> Option<Identity> {
    fs::metadata(path).ok().as_ref().map(identity)
}

/// For a symlink, those of its target.
fn neighbours(path: &Path) -> impl Iterator<Item = PathBuf> {
    let path = &target(path);
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The wanted file, under whatever name it has now; failing that, the one at `path`.
fn open_by_identity(path: &Path, wanted: Identity) -> io::Result<File> {
    let at_path = File::open(path);
    if at_path.as_ref().is_ok_and(|file| file.metadata().is_ok_and(|metadata| identity(&metadata) == wanted)) {
        return at_path;
    }
    neighbours(path).find(|other| identity_at(other) == Some(wanted)).map_or(at_path, File::open)
}

/// The files that `path` has been rotated to, oldest first.
fn siblings(path: &Path) -> Vec<Found> {
    let target = target(path);
    let name = target.file_name().unwrap_or_default().as_encoded_bytes();
    let is_rotated = |other: &PathBuf| {
        let suffix = other.file_name().unwrap_or_default().as_encoded_bytes().strip_prefix(name).unwrap_or_default();
        matches!(suffix, [b'.' | b'-', b'0'..=b'9', ..] | b".old") && !suffix.ends_with(b".tmp")
    };
    let regular = neighbours(path).filter(is_rotated).filter(|path| path.is_file());
    let mut files: Vec<Found> = regular.filter_map(|path| Found::sniff(&path).ok()).collect();
    sort_by_opening(&mut files);
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_rotated_before_its_turn_is_still_read_first() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("api.log");
        let [old, new] = ["00", "01"].map(|second| format!("I0101 10:00:{second}.000000       1 a.go:1] x\n"));
        fs::write(&path, &old).unwrap();
        let mut series = Series::new(&[Found::sniff(&path).unwrap()], Some(path.clone()), true);
        fs::rename(&path, folder.path().join("api.log.1")).and_then(|()| fs::write(&path, &new)).unwrap();
        let (mut buffer, mut text) = ([0; 100], Vec::new());
        loop {
            match series.read(&mut buffer) {
                Step::Read(len) => text.extend_from_slice(&buffer[..len]),
                Step::Opened(_) => {}
                Step::Gap(_) | Step::Idle => break,
            }
        }
        assert_eq!(text, (old + &new).as_bytes());
    }
}
