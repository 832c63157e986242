//! Workers take turns at the reader and parse what they read while it is still in their cache. A writer puts the
//! results back in order, and publishes snapshots.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::builder::{Builder, Parsed};
use crate::analysis::Snapshot;
use crate::names::Interner;
use crate::parse::Parser;
use crate::rules::Rules;
use crate::source::{InputError, Mode, Operand, Reader, State, Status, Store};
use crate::time::Zone;

/// Reading is serial, so more workers than this would only wait for it.
const MOST_WORKERS: usize = 4;
/// The least time between two snapshots.
const PAUSE: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Settings {
    pub rules: Arc<Rules>,
    /// The zone of the logs' clocks, if the user gave one.
    pub zone: Option<Zone>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rules: Arc::new(Rules::built_in()), zone: None }
    }
}

type Update = Result<Arc<Snapshot>, InputError>;
/// A delivery's number in reading order, and what it held.
type Numbered = (u64, Result<(Option<Parsed>, Status), InputError>);

/// Reading goes on until the input ends or this is dropped.
pub struct Ingest {
    stop: Arc<AtomicBool>,
}

struct Shared {
    /// The reader, and the number of its next delivery.
    reader: Mutex<(Reader, u64)>,
    store: Store,
    stop: Arc<AtomicBool>,
}

impl Ingest {
    /// `publish` is called on another thread with each new snapshot. An error is its last call.
    pub fn start(
        operands: Vec<Operand>,
        mode: Mode,
        settings: &Settings,
        publish: impl FnMut(Update) + Send + 'static,
    ) -> Result<Self, InputError> {
        let (stop, names) = (Arc::new(AtomicBool::new(false)), Interner::default());
        let reader = Mutex::new((Reader::new(operands, mode)?, 0));
        let shared = Arc::new(Shared { reader, store: Store::default(), stop: stop.clone() });
        let (sender, receiver) = bounded(64);
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS) {
            let (shared, sender) = (shared.clone(), sender.clone());
            let parser = Parser::new(settings.rules.clone(), names.clone());
            thread::spawn(move || work(&shared, parser, &sender));
        }
        let builder = Builder::new(settings, names);
        thread::spawn(move || {
            write(builder, &receiver, publish);
            shared.stop.store(true, Ordering::Relaxed);
        });
        Ok(Self { stop })
    }
}

impl Drop for Ingest {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

/// Reads to the end, through the same pipeline that the explorer uses.
pub fn read(operands: Vec<Operand>, settings: &Settings, mut progress: impl FnMut(&Snapshot)) -> Update {
    let (sender, updates) = bounded(1);
    let _ingest = Ingest::start(operands, Mode::Once, settings, move |update| drop(sender.send(update)))?;
    for update in updates {
        match update? {
            snapshot if snapshot.status.state == State::Ended => return Ok(snapshot),
            snapshot => progress(&snapshot),
        }
    }
    Err(InputError::Unreadable("the input".to_owned(), "reading stopped before its end".to_owned()))
}

fn work(shared: &Shared, mut parser: Parser, results: &Sender<Numbered>) {
    let mut buffer = Vec::new();
    while !shared.stop.load(Ordering::Relaxed) {
        let (number, delivery) = {
            let (reader, next) = &mut *shared.reader.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(delivery) = reader.next(&mut buffer).transpose() else { return };
            *next += 1;
            (*next - 1, delivery)
        };
        let parsed = delivery.map(|delivery| {
            (delivery.batch.map(|batch| Parsed::new(batch, &mut parser, &shared.store)), delivery.status)
        });
        if results.send((number, parsed)).is_err() {
            return;
        }
    }
}

fn write(mut builder: Builder, results: &Receiver<Numbered>, mut publish: impl FnMut(Update)) {
    let (mut early, mut expected) = (BTreeMap::new(), 0);
    let (mut status, mut changed, mut due) = (Status::default(), false, Instant::now());
    loop {
        let received =
            if changed { results.recv_deadline(due) } else { results.recv().map_err(RecvTimeoutError::from) };
        match received {
            Ok((number, result)) => drop(early.insert(number, result)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        while let Some(result) = early.remove(&expected) {
            expected += 1;
            let (parsed, now) = match result {
                Ok(delivery) => delivery,
                Err(error) => return publish(Err(error)),
            };
            changed |= parsed.is_some() || now != status;
            status = now;
            if let Some(parsed) = parsed {
                builder.add(parsed);
            }
        }
        let began = Instant::now();
        if changed && (began >= due || status.state == State::Ended) {
            let snapshot = builder.snapshot(status.clone());
            // However large the analysis grows, it takes at most a fifth of the time.
            (changed, due) = (false, Instant::now() + PAUSE.max(began.elapsed() * 4));
            if let Some(error) = status.refusal.clone().filter(|_| snapshot.is_empty()) {
                return publish(Err(error));
            }
            publish(Ok(Arc::new(snapshot)));
            if status.state == State::Ended {
                return;
            }
        }
    }
}
