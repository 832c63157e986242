//! Carries one stream of a command's output to where it would have gone, and gives the recorder a copy.
//!
//! The relay is a process of its own, which lives for as long as anything can write to its pipe. So neither the
//! recorder's death nor its end takes the reader away from the command, or from a process that the command leaves running.

use std::fs::File;
use std::io::{self, ErrorKind, PipeWriter, Read, Write};
use std::net::Shutdown;
use std::ops::ControlFlow;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};

use super::helper::{self, Helper};
use super::witness::FORWARDED;

/// As much as a pipe can hold, so that one read empties it.
const READ_SIZE: usize = 1 << 20;
/// After the command's end, the copy ends once a pipe that is still open has been quiet for this long.
const QUIET: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 200_000_000,
};
/// It ends after this long in any case.
pub const LINGER: Duration = Duration::from_secs(2);

/// Gives the pipe for the command to write to, and the socket on which the copy arrives.
///
/// Shut the socket for writing when the command has ended. The copy then ends once all that the command wrote has
/// reached `destination`.
pub fn spawn(destination: BorrowedFd) -> io::Result<(PipeWriter, UnixStream)> {
    let (reader, writer) = io::pipe()?;
    let copy = Helper::Relay.spawn(reader.into(), destination.try_clone_to_owned()?.into())?;
    Ok((writer, copy))
}

pub fn run(link: &UnixStream) -> io::Result<()> {
    // A command that is told to stop still has last words, so no signal that is meant for it may end the relay.
    rustix::process::setsid()?;
    for signal in FORWARDED {
        signal_hook::flag::register(signal, Arc::default())?;
    }
    let mut relay = Relay {
        source: io::stdin().as_fd().try_clone_to_owned()?.into(),
        buffer: vec![0; READ_SIZE],
    };
    helper::report_ready(link)?;

    if relay.carry_with_copy(link)?.is_continue() {
        // The recorder may be gone already.
        let _ = link.shutdown(Shutdown::Both);
        while relay.carry(io::sink())?.is_continue() {}
    }
    Ok(())
}

struct Relay {
    source: File,
    buffer: Vec<u8>,
}

impl Relay {
    /// Goes on until a moment after the command has ended, or the recorder has died.
    fn carry_with_copy(&mut self, link: &UnixStream) -> io::Result<ControlFlow<()>> {
        loop {
            let mut ends = [
                PollFd::new(link, PollFlags::IN),
                PollFd::new(&self.source, PollFlags::IN),
            ];
            retry_on_intr(|| poll(&mut ends, None))?;
            if !ends[0].revents().is_empty() {
                break;
            }
            if self.carry(link)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        let ended = Instant::now();
        while ended.elapsed() < LINGER && self.has_more()? {
            if self.carry(link)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn has_more(&self) -> io::Result<bool> {
        let mut source = [PollFd::new(&self.source, PollFlags::IN)];
        Ok(retry_on_intr(|| poll(&mut source, Some(&QUIET)))? > 0)
    }

    /// Carries one read. Breaks when the last writer or the reader has gone. In the second case the command then finds
    /// its own pipe closed, as it would have without us.
    fn carry(&mut self, mut copy: impl Write) -> io::Result<ControlFlow<()>> {
        let length = self.source.read(&mut self.buffer)?;
        let chunk = &self.buffer[..length];
        // Any other failure, such as a full disk, would not have ended the command, and a closed pipe would.
        let is_unread = write_waiting(io::stdout().as_fd(), chunk)
            .is_err_and(|error| error.kind() == ErrorKind::BrokenPipe);
        let _ = copy.write_all(chunk);
        if length == 0 || is_unread {
            return Ok(ControlFlow::Break(()));
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// Writes all of `bytes`, even if another process has made the descriptor non-blocking, as ssh and Node.js do.
pub fn write_waiting(destination: BorrowedFd, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(destination, bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::AGAIN | Errno::INTR) => {
                let mut room = [PollFd::new(&destination, PollFlags::OUT)];
                retry_on_intr(|| poll(&mut room, None))?;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
