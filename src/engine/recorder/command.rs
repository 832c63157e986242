//! Runs the installer as it would run without us. Nothing that happens to the recording, or to this process, stops it.

use std::collections::BTreeSet;
use std::ffi::c_int;
use std::fs::{self, File};
use std::io::{self, ErrorKind, PipeWriter, Read};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, Sender, bounded};
use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
use signal_hook::consts::SIGCHLD;
use signal_hook::iterator::Signals;

use super::session::Message;
use super::transcript::Transcript;
use super::witness::{FORWARDED, Witness};
use super::{Recorder, relay};
use crate::base::text::clean_path;
use crate::base::time::Time;
use crate::formats::recording::header::{self, Content};
use crate::formats::recording::output::{began_line, ended_line};

const READ_SIZE: usize = 64 << 10;
/// A recorder that takes no line for this long has a hung disk, and is not waited for again.
const RECORDER_PATIENCE: Duration = Duration::from_secs(10);
/// Like signals that come within this time are one. `timeout` sends its signal to us, and then to the group.
const SIGNAL_ECHO: Duration = Duration::from_millis(100);
/// A shell's status for a command that a signal ended is this, plus the signal's number.
const SIGNALLED: i32 = 128;

/// What must be in place before a command is started: the ways for its output, and a witness of signals.
pub struct Harness {
    stdout: PipeWriter,
    stderr: PipeWriter,
    copies: Vec<UnixStream>,
    witness: Witness,
}

impl Harness {
    pub fn new() -> io::Result<Self> {
        let (stdout, copy) = relay::spawn(io::stdout().as_fd())?;
        let mut copies = vec![copy];
        // Two streams to one place share a pipe, which keeps their lines in order.
        let stderr = if identity(io::stdout().as_fd())? == identity(io::stderr().as_fd())? {
            stdout.try_clone()?
        } else {
            let (stderr, copy) = relay::spawn(io::stderr().as_fd())?;
            copies.push(copy);
            stderr
        };
        Ok(Self {
            stdout,
            stderr,
            copies,
            witness: Witness::spawn()?,
        })
    }

    /// The command shares our standard input and our process group, so it can ask for a password, and whatever stops
    /// or kills the job reaches it.
    pub fn spawn(self, mut command: Command) -> io::Result<Installer> {
        // The command inherits a signal that is ignored, as under `nohup`, only if we have no handler for it yet. The
        // others get theirs first, so that none can end us and leave the command running.
        let signals = Signals::new(signals_not_ignored())?;
        let began = Time::now();
        let child = command
            // Python, and so Ansible, holds back what it writes to a pipe. The lines would be late, and so their times.
            .env("PYTHONUNBUFFERED", "1")
            .stdout(self.stdout)
            .stderr(self.stderr)
            .spawn()?;
        for signal in FORWARDED.into_iter().chain([SIGCHLD]) {
            signals.add_signal(signal)?;
        }
        Ok(Installer {
            child,
            name: clean_path(Path::new(command.get_program())),
            began,
            copies: self.copies,
            witness: self.witness,
            signals,
        })
    }
}

/// Those of [`FORWARDED`] that are known not to be ignored. Only Linux tells.
fn signals_not_ignored() -> Vec<c_int> {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    let is_not_ignored =
        |signal: &c_int| ignored.is_some_and(|ignored| ignored & (1 << (signal - 1)) == 0);
    FORWARDED.into_iter().filter(is_not_ignored).collect()
}

fn identity(stream: BorrowedFd) -> io::Result<(u64, u64)> {
    let metadata = File::from(stream.try_clone_to_owned()?).metadata()?;
    Ok((metadata.dev(), metadata.ino()))
}

pub struct Installer {
    child: Child,
    name: String,
    began: Time,
    copies: Vec<UnixStream>,
    witness: Witness,
    signals: Signals,
}

impl Installer {
    /// Waits for its end and for its output to arrive, and gives its status as a shell would.
    pub fn wait(mut self, recorder: Option<&Recorder>) -> io::Result<u8> {
        let mut inbox = RecorderInbox(recorder.map(|recorder| recorder.messages.clone()));
        inbox.send(header::line(Content::Output) + &began_line(self.began, &self.name));
        let (copying, copied) = bounded::<()>(0);
        for copy in &self.copies {
            let copy = copy.try_clone()?;
            let inbox = inbox.clone();
            let copying = copying.clone();
            thread::spawn(move || {
                transcribe(copy, inbox);
                drop(copying);
            });
        }
        drop(copying);

        let status = self.forward_signals()?;
        for copy in &self.copies {
            // The relay may have ended already.
            let _ = copy.shutdown(Shutdown::Write);
        }
        // Whoever reads the output may take any time over it, so a signal ends this wait.
        while copied.recv_timeout(relay::LINGER) == Err(RecvTimeoutError::Timeout) {
            if self.signals.pending().any(|signal| signal != SIGCHLD) {
                break;
            }
        }
        let status = status
            .code()
            .unwrap_or_else(|| SIGNALLED + status.signal().unwrap_or_default())
            as u8;
        inbox.send(ended_line(Time::now(), status));
        Ok(status)
    }

    /// One thread both signals and reaps, so no signal can go to a process that has since been given the same id.
    fn forward_signals(&mut self) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            }
            for signal in self.next_signals() {
                self.forward(signal);
            }
        }
    }

    /// Empty if only a child has changed its state.
    fn next_signals(&mut self) -> BTreeSet<c_int> {
        let mut received: BTreeSet<c_int> = self.signals.wait().collect();
        if received.iter().any(|&signal| signal != SIGCHLD) {
            thread::sleep(SIGNAL_ECHO);
            received.extend(self.signals.pending());
        }
        received.remove(&SIGCHLD);
        received
    }

    fn forward(&mut self, signal: c_int) {
        let command = Pid::from_child(&self.child);
        // A command such as `timeout` makes a group of its own, which a signal to ours does not reach.
        let has_it = self.witness.saw(signal) && getpgid(Some(command)) == Ok(getpgrp());
        if !has_it && let Some(signal) = Signal::from_named_raw(signal) {
            // A command that has changed its user may not be signalled by us, nor would it have been by the sender.
            let _ = kill_process(command, signal);
        }
    }
}

/// The way to the recorder, while there is one that listens.
#[derive(Clone)]
struct RecorderInbox(Option<Sender<Message>>);

impl RecorderInbox {
    fn send(&mut self, lines: String) {
        self.0.take_if(|recorder| {
            recorder
                .send_timeout(Message::Output(lines), RECORDER_PATIENCE)
                .is_err()
        });
    }
}

fn transcribe(mut copy: UnixStream, mut inbox: RecorderInbox) {
    let mut transcript = Transcript::default();
    let mut buffer = vec![0; READ_SIZE];
    loop {
        match copy.read(&mut buffer) {
            Ok(length @ 1..) => inbox.send(transcript.push(&buffer[..length], Time::now())),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => break,
        }
    }
    if let Some(last_line) = transcript.finish(Time::now()) {
        inbox.send(last_line);
    }
}
