//! Tells a signal that was sent to our whole process group from one that was sent to us alone.
//!
//! The command is in that group, so only the second kind must be forwarded: many a program takes a second signal to mean
//! "skip the clean-up". A signal does not say which kind it is. The witness is a further process in the group, and what
//! it got too was sent to all.

use std::collections::BTreeSet;
use std::ffi::c_int;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::Signals;

use super::helper::{self, Helper};

pub const FORWARDED: [c_int; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
/// A witness that has not answered by then has been stopped.
const PATIENCE: Duration = Duration::from_secs(2);
/// Ends an answer, each other byte of which is a signal's number.
const END: u8 = 0;

pub struct Witness {
    link: UnixStream,
    /// What it has told of, and we have not asked about yet.
    seen: BTreeSet<c_int>,
}

impl Witness {
    pub fn spawn() -> io::Result<Self> {
        let link = Helper::Witness.spawn(Stdio::null(), Stdio::null())?;
        link.set_read_timeout(Some(PATIENCE))?;
        Ok(Self {
            link,
            seen: BTreeSet::new(),
        })
    }

    /// Whether the witness has had `signal` since the last time that this gave true for it.
    pub fn saw(&mut self, signal: c_int) -> bool {
        // Without an answer, a signal that arrives twice is better than one that never does.
        let answer = self.ask().unwrap_or_default();
        self.seen.extend(answer.into_iter().map(c_int::from));
        self.seen.remove(&signal)
    }

    fn ask(&mut self) -> io::Result<Vec<u8>> {
        self.link.write_all(&[END])?;
        let mut answer = Vec::new();
        BufReader::new(&self.link).read_until(END, &mut answer)?;
        answer.pop();
        Ok(answer)
    }
}

/// Answers each question with the signals since the last, until the recorder has gone.
pub fn run(mut link: &UnixStream) -> io::Result<()> {
    let mut signals = Signals::new(FORWARDED)?;
    helper::report_ready(link)?;
    while link.read_exact(&mut [0]).is_ok() {
        let mut answer: Vec<u8> = signals.pending().map(|signal| signal as u8).collect();
        answer.push(END);
        link.write_all(&answer)?;
    }
    Ok(())
}
