//! Reads all of a run's inputs in turn, and waits when none has anything new.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::find::{self, Folder, Found, Server};
use super::input::{Batch, Feed, Input, Polled};
use super::series::Series;
use super::watch::{POLL, Watch};
use super::{InputError, Mode, Operand, State, Status, pipe};
use crate::text::{self, clean_path};

/// Large enough that workers seldom meet at the reader, and small enough to stay in cache until it is parsed.
const CHUNK: usize = 512 << 10;
/// Searching folders takes at most one part in this many of the time: while idle, and while a log in them changes.
const SCAN_SHARES: [u32; 2] = [400, 20];
/// Events that come faster than this, as in a busy folder, are taken together.
const WAKE_PAUSE: Duration = Duration::from_millis(5);

/// Text, or only a change of status, or neither after a wait in which nothing happened.
pub struct Delivery {
    pub batch: Option<Batch>,
    pub status: Status,
}

pub struct Reader {
    mode: Mode,
    /// Operands that have not been looked at, or did not exist then.
    paths: Vec<PathBuf>,
    names: Vec<String>,
    folders: Vec<Folder>,
    next_scan: Instant,
    earliest_scan: Instant,
    inputs: Vec<Input>,
    turn: usize,
    watch: Watch,
    started: bool,
    total: u64,
    read_by_ended: u64,
    status: Status,
}

impl Reader {
    /// Fails at once for a path that is missing, unless the mode is to wait for it. Nothing is read yet.
    pub fn new(operands: Vec<Operand>, mode: Mode) -> Result<Self, InputError> {
        let mut reader = Self {
            mode,
            paths: Vec::new(),
            names: Vec::new(),
            folders: Vec::new(),
            next_scan: Instant::now(),
            earliest_scan: Instant::now(),
            inputs: Vec::new(),
            turn: 0,
            watch: Watch::new(),
            started: false,
            total: 0,
            read_by_ended: 0,
            status: Status::default(),
        };
        for operand in operands {
            match operand {
                Operand::Path(path) => {
                    match fs::metadata(&path) {
                        Err(error) if error.kind() != ErrorKind::NotFound => return Err(unreadable(&path, &error)),
                        Err(_) if mode != Mode::Await => return Err(InputError::Missing(clean_path(&path))),
                        _ => reader.names.push(clean_path(&path)),
                    }
                    reader.paths.push(path);
                }
                Operand::Stream { name, reader: stream } => {
                    reader.add_pipe(&name, move || Ok(stream));
                    reader.names.push(name);
                }
            }
        }
        Ok(reader)
    }

    /// The error for operands that turned out to hold no record.
    fn no_records(&self) -> InputError {
        let names = text::list(&self.names, 3);
        if self.inputs.iter().any(Input::looks_binary) {
            InputError::Binary(names)
        } else if let Some(notice) = self.status.notices.iter().find(|notice| !notice.ends_with("no records")) {
            InputError::Unreadable(names, notice.clone())
        } else if self.inputs.is_empty() {
            InputError::NoLogs(names)
        } else {
            InputError::NoRecords(names)
        }
    }

    /// Whether it is worth waiting for records although there are none so far.
    fn may_yet_have_records(&self) -> bool {
        let is_unwritten = |input: &Input| match input.feed {
            Feed::Files(_) => input.framer.position() == 0,
            Feed::Pipe(_) => true,
            Feed::Ended => false,
        };
        self.mode == Mode::Await || self.inputs.iter().any(is_unwritten)
    }

    /// The next thing that happened. Waits a short while at most; gives nothing once every input has ended.
    pub fn next(&mut self, buffer: &mut Vec<u8>) -> Result<Option<Delivery>, InputError> {
        if self.status.state == State::Ended {
            return Ok(None);
        }
        buffer.resize(CHUNK, 0);
        if !std::mem::replace(&mut self.started, true) {
            self.discover()?;
        }
        let mut batch = self.poll(buffer)?;
        if batch.is_none() {
            batch = self.on_idle(buffer)?;
        }
        self.status.skipped_lines = self.inputs.iter().map(|input| input.framer.skipped_lines()).sum();
        if let State::Loading { .. } = self.status.state {
            self.status.state = State::Loading { done: self.read_by_ended + self.bytes_read(), total: self.total };
        }
        Ok(Some(Delivery { batch, status: self.status.clone() }))
    }

    fn bytes_read(&self) -> u64 {
        self.series().map(Series::bytes_read).sum()
    }

    fn series(&self) -> impl Iterator<Item = &Series> {
        self.inputs
            .iter()
            .filter_map(|input| if let Feed::Files(series) = &input.feed { Some(&**series) } else { None })
    }

    fn poll(&mut self, buffer: &mut [u8]) -> Result<Option<Batch>, InputError> {
        let mut idle = 0;
        while idle < self.inputs.len() {
            let (turn, before) = (self.turn % self.inputs.len(), self.bytes_read());
            let polled = self.inputs[turn].poll(buffer)?;
            self.read_by_ended += before.saturating_sub(self.bytes_read());
            self.turn += usize::from(!matches!(polled, Polled::Opened(_)));
            match polled {
                Polled::Batch(batch) => return Ok(Some(batch)),
                Polled::Gap(reason, batch) => {
                    add_once(&mut self.status.notices, reason);
                    return Ok(Some(batch));
                }
                Polled::Opened(path) => {
                    add_once(&mut self.status.files, clean_path(&path));
                    if self.status.state == State::Following {
                        self.watch.add(&path);
                    }
                }
                Polled::Idle => idle += 1,
            }
        }
        Ok(None)
    }

    fn on_idle(&mut self, buffer: &mut [u8]) -> Result<Option<Batch>, InputError> {
        let has_pipe = self.inputs.iter().any(|input| matches!(input.feed, Feed::Pipe(_)));
        let has_files = !self.paths.is_empty() || !self.folders.is_empty() || self.series().next().is_some();
        let follows = self.mode != Mode::Once;
        if !(has_pipe || follows && has_files) {
            self.status.state = State::Ended;
            self.status.refusal = Some(self.no_records());
            return Ok(None);
        }
        let loading = self.status.state != State::Following;
        // A pipe runs dry many times while its backlog comes through, so it must stay dry to count as caught up.
        let woken = (has_pipe || !loading) && self.watch.wait();
        if follows && loading && !woken {
            self.status.state = State::Following;
            self.status.refusal = (!self.may_yet_have_records()).then(|| self.no_records());
            let paths = self.series().flat_map(Series::paths).map(Path::to_owned).chain(self.paths.clone());
            paths.collect::<Vec<_>>().iter().for_each(|path| self.watch.add(path));
            return Ok(None);
        }
        if follows {
            self.discover()?;
        }
        let batch = self.poll(buffer)?;
        // It may be the first record in a file that has not been found yet.
        if batch.is_none() && self.watch.saw_log() {
            self.next_scan = self.earliest_scan;
        }
        if woken && batch.is_none() && !has_pipe {
            std::thread::sleep(WAKE_PAUSE);
        }
        Ok(batch)
    }

    fn discover(&mut self) -> Result<(), InputError> {
        let mut files = Vec::new();
        for path in std::mem::take(&mut self.paths) {
            match fs::metadata(&path) {
                Ok(metadata) if metadata.is_dir() => self.folders.push(Folder::new(path)),
                Ok(metadata) if metadata.is_file() => {
                    files.push(Found::sniff(&path).map_err(|error| unreadable(&path, &error))?);
                }
                Ok(_) => self.add_pipe(&clean_path(&path), move || File::open(path)),
                Err(_) => self.paths.push(path),
            }
        }
        for server in find::servers(files) {
            let watched = server.files.last().map(|file| file.path.clone());
            self.add_series(server, watched);
        }
        if !self.folders.is_empty() && Instant::now() >= self.next_scan {
            self.scan_folders();
        }
        Ok(())
    }

    fn scan_folders(&mut self) {
        let began = Instant::now();
        for index in 0..self.folders.len() {
            for server in self.folders[index].scan() {
                let key = self.folders[index].root.join(&server.key);
                let was_renamed =
                    |input: &Input| matches!(&input.feed, Feed::Files(series) if series.has_any_of(&server.files));
                match self.inputs.iter_mut().find(|input| input.key.as_ref() == Some(&key) || was_renamed(input)) {
                    Some(Input { feed: Feed::Files(series), .. }) => series.offer(&server.files),
                    _ => self.add_series(Server { key, ..server }, None),
                }
            }
            // A live folder holds files that are still being written, which are no cause for a notice.
            if self.status.state != State::Following {
                self.folders[index].passed_over.drain(..).for_each(|notice| add_once(&mut self.status.notices, notice));
            }
        }
        let pause = |share| if self.status.state == State::Following { began.elapsed() * share } else { POLL };
        [self.next_scan, self.earliest_scan] =
            SCAN_SHARES.map(|share| Instant::now() + pause(share).min(Duration::from_secs(30)));
    }

    fn add_series(&mut self, server: Server, watched: Option<PathBuf>) {
        self.total +=
            server.files.iter().filter_map(|file| fs::metadata(&file.path).ok()).map(|m| m.len()).sum::<u64>();
        let (key, follow) = (watched.is_none().then_some(server.key), self.mode != Mode::Once);
        let feed = Feed::Files(Box::new(Series::new(&server.files, watched, follow)));
        // Servers whose files have one name are told apart by their folders.
        let taken = self.inputs.iter().any(|input| *input.name == server.name);
        let name = server.files.last().filter(|_| taken).map_or(server.name, |file| clean_path(&file.path));
        self.inputs.push(Input::new(self.inputs.len(), &name, key, feed, follow));
    }

    fn add_pipe<R: std::io::Read + Send + 'static>(
        &mut self,
        name: &str,
        open: impl FnOnce() -> std::io::Result<R> + Send + 'static,
    ) {
        let feed = Feed::Pipe(pipe::spawn(open, self.watch.waker()));
        self.inputs.push(Input::new(self.inputs.len(), name, None, feed, self.mode != Mode::Once));
        add_once(&mut self.status.files, name.to_owned());
    }
}

fn add_once(list: &mut Arc<Vec<String>>, item: String) {
    if !list.contains(&item) {
        Arc::make_mut(list).push(item);
    }
}

fn unreadable(path: &Path, error: &std::io::Error) -> InputError {
    InputError::Unreadable(clean_path(path), error.to_string())
}
