//! Takes a folder for a new recording. An earlier recording in it, as a job's retry finds, is moved aside.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use crate::base::text::clean_path;
use crate::formats::recording::{
    EARLIER_FOLDER, LOGS_FOLDER, NOTES_FILE, OBJECTS_FILE, OUTPUT_FILE, header,
};

/// Logs and messages may hold what masking does not know, so only their owner may read them.
pub const PRIVATE_FOLDER: u32 = 0o700;
pub const PRIVATE_FILE: u32 = 0o600;

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("{0} is being written by another recorder")]
    InUse(String),
    #[error("{0} already holds something else; give a new or empty folder")]
    Occupied(String),
    #[error("{0} cannot be written to: {1}")]
    Unwritable(String, io::Error),
}

/// No other recorder takes the folder while this lives.
pub struct Claim {
    _lock: File,
}

pub fn claim(root: &Path) -> Result<Claim, FolderError> {
    let unwritable = |error| FolderError::Unwritable(clean_path(root), error);
    if root.exists() && !root.is_dir() {
        return Err(FolderError::Occupied(clean_path(root)));
    }
    let lock = open_folder(root).map_err(unwritable)?;
    // A file system that has no locks is no reason not to record.
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        return Err(FolderError::InUse(clean_path(root)));
    }
    if holds_recording(root) {
        move_aside(root).map_err(unwritable)?;
    } else if !root.join(EARLIER_FOLDER).is_dir() && !is_empty(root).map_err(unwritable)? {
        return Err(FolderError::Occupied(clean_path(root)));
    }
    Ok(Claim { _lock: lock })
}

/// The folders above it are the user's, and get the usual permissions.
fn open_folder(root: &Path) -> io::Result<File> {
    if let Some(parent) = root.parent() {
        fs::create_dir_all(parent)?;
    }
    private_folders().create(root)?;
    File::open(root)
}

pub fn private_folders() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.recursive(true).mode(PRIVATE_FOLDER);
    builder
}

/// On a full disk, its first file may have got no further than its name.
fn holds_recording(root: &Path) -> bool {
    let mut beginning = Vec::new();
    let length = header::OPENING.len() as u64;
    File::open(root.join(NOTES_FILE))
        .and_then(|notes| notes.take(length).read_to_end(&mut beginning))
        .is_ok_and(|_| header::OPENING.starts_with(&beginning))
}

fn is_empty(root: &Path) -> io::Result<bool> {
    // A volume that was mounted for the recording has this from the start.
    let is_no_content = |entry: io::Result<fs::DirEntry>| {
        entry.is_ok_and(|entry| entry.file_name() == "lost+found")
    };
    Ok(fs::read_dir(root)?.all(is_no_content))
}

/// It stays inside `root`, which may be the only place that can be written to, or that a job keeps.
fn move_aside(root: &Path) -> io::Result<()> {
    let mut number = 1;
    let place = loop {
        let place = root.join(EARLIER_FOLDER).join(number.to_string());
        if !place.join(NOTES_FILE).exists() {
            break place;
        }
        number += 1;
    };
    private_folders().create(&place)?;
    // The notes go last, so that a move which is interrupted is finished by the next recorder.
    for name in [OBJECTS_FILE, OUTPUT_FILE, LOGS_FOLDER, NOTES_FILE] {
        match fs::rename(root.join(name), place.join(name)) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}
