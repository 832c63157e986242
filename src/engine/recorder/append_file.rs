//! A file that only grows, and that holds its lines back in memory while the disk is full.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::claim::{PRIVATE_FILE, private_folders};

/// In bytes. With more than this unwritten, the file takes no further line, so that it never has a hole.
const BACKLOG_LIMIT: usize = 16 << 20;

pub struct AppendFile {
    path: PathBuf,
    file: Option<File>,
    backlog: Vec<u8>,
    has_overflowed: bool,
}

impl AppendFile {
    /// The file and its folders are made with the first flush.
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            file: None,
            backlog: Vec::new(),
            has_overflowed: false,
        }
    }

    pub fn append(&mut self, lines: &[u8]) {
        self.has_overflowed |= self.backlog.len() > BACKLOG_LIMIT;
        if !self.has_overflowed {
            self.backlog.extend_from_slice(lines);
        }
    }

    /// Whether all that it was given has been written.
    pub fn is_done(&self) -> bool {
        self.backlog.is_empty() && !self.has_overflowed
    }

    /// After an error, the next call goes on from the very byte at which this one stopped.
    pub fn flush(&mut self) -> io::Result<()> {
        while !self.backlog.is_empty() {
            let file = match &mut self.file {
                Some(file) => file,
                None => self.file.insert(open(&self.path)?),
            };
            match file.write(&self.backlog) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(written) => drop(self.backlog.drain(..written)),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

fn open(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        private_folders().create(folder)?;
    }
    File::options()
        .create(true)
        .append(true)
        .mode(PRIVATE_FILE)
        .open(path)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn what_could_not_be_written_is_written_later_up_to_the_limit() {
        let folder = tempfile::tempdir().unwrap();
        let obstacle = folder.path().join("logs");
        fs::write(&obstacle, "").unwrap();
        let mut file = AppendFile::new(obstacle.join("a.txt"));
        file.append(b"first\n");
        assert!(file.flush().is_err());
        file.append(&vec![b'\n'; BACKLOG_LIMIT]);
        file.append(b"lost\n");

        fs::remove_file(&obstacle).unwrap();
        file.flush().unwrap();
        file.append(b"after the hole\n");
        file.flush().unwrap();
        assert_eq!(
            fs::read_to_string(obstacle.join("a.txt"))
                .unwrap()
                .trim_end(),
            "first"
        );
    }
}
