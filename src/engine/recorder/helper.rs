//! The small processes that stand beside a recorded command. Each is this program, started under another name.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::{env, fs};

use strum::{EnumString, IntoStaticStr};

use super::{relay, witness};

#[derive(Clone, Copy, EnumString, IntoStaticStr)]
pub enum Helper {
    #[strum(serialize = "record-relay")]
    Relay,
    #[strum(serialize = "record-witness")]
    Witness,
}

impl Helper {
    /// The helper that this process was started as, if it is one.
    pub fn invoked() -> Option<Self> {
        env::args_os().next()?.to_str()?.parse().ok()
    }

    pub fn run(self) -> io::Result<()> {
        // With this, `pkill bringup` does not take it for the recorder. Only Linux has the file.
        let _ = fs::write("/proc/self/comm", <&str>::from(self));
        let link = UnixStream::from(io::stderr().as_fd().try_clone_to_owned()?);
        match self {
            Self::Relay => relay::run(&link),
            Self::Witness => witness::run(&link),
        }
    }

    /// Returns once the helper is ready, with a socket whose other end is its standard error.
    pub(super) fn spawn(self, stdin: Stdio, stdout: Stdio) -> io::Result<UnixStream> {
        let (mut link, other_end) = UnixStream::pair()?;
        Command::new(env::current_exe()?)
            .arg0(<&str>::from(self))
            .current_dir("/")
            .stdin(stdin)
            .stdout(stdout)
            .stderr(OwnedFd::from(other_end))
            .spawn()?;
        link.read_exact(&mut [0])?;
        Ok(link)
    }
}

/// Lets [`Helper::spawn`] return.
pub(super) fn report_ready(mut link: &UnixStream) -> io::Result<()> {
    link.write_all(&[0])
}
