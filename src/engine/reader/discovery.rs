//! Finds out what each operand is, and searches the folders for files that are new.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::{Folder, Reader, archive_around, unreadable};
use crate::base::text::clean_path;
use crate::engine::folder_intake::FolderIntake;
use crate::engine::intake::Content;
use crate::engine::server_logs::{self, Found, LogFinder};
use crate::formats::apiserver::paths::is_named_for_api_server;
use crate::formats::recording::is_earlier_recording;
use crate::input::{InputError, InputFile, Listing, Notice, POLL, State, Trouble};

/// After a search of the folders, the next waits this many times as long as it took.
const IDLE_SCAN_FACTOR: u32 = 400;
/// The same, when a log in them has been seen to change.
const BUSY_SCAN_FACTOR: u32 = 20;
const LONGEST_SCAN_PAUSE: Duration = Duration::from_secs(30);

/// What the user has named, by what it has turned out to be.
#[derive(Default)]
struct Named {
    texts: Vec<InputFile>,
    exported: Vec<Found>,
}

impl Reader {
    pub(super) fn discover(&mut self) -> Result<(), InputError> {
        let mut named = Named::default();
        for path in std::mem::take(&mut self.paths) {
            match fs::metadata(&path) {
                Ok(metadata) if metadata.is_dir() => self.add_folder(path, None),
                Ok(metadata) if metadata.is_file() => {
                    self.admit_file(InputFile::new(path, &metadata), &mut named)?;
                }
                Ok(_) => self.add_pipe(&clean_path(&path), move || File::open(path)),
                Err(_) if archive_around(&path).is_some() => {
                    self.admit_part_of_archive(path, &mut named)?;
                }
                Err(_) => self.paths.push(path),
            }
        }
        self.add_named(named)
    }

    /// Begins to read each pipe that has shown what it is.
    pub(super) fn admit_pipes(&mut self) -> Result<(), InputError> {
        for mut new in std::mem::take(&mut self.new_pipes) {
            match self.intake.piped(&mut new) {
                None => self.new_pipes.push(new),
                Some(Content::Text(hint)) => {
                    self.hint = self.hint.take().or(hint);
                    self.logs.add_pipe(&new.name, new.pipe);
                }
                Some(content) => {
                    let mut named = Named::default();
                    self.admit(new.name.into(), content, &mut named)?;
                    self.add_named(named)?;
                }
            }
        }
        Ok(())
    }

    fn admit_file(&mut self, file: InputFile, named: &mut Named) -> Result<(), InputError> {
        let content = self
            .intake
            .named(&file)
            .map_err(|error| unreadable(&file.path, &error))?;
        let path = file.path.clone();
        if let Content::Text(_) = content {
            named.texts.push(file);
        }
        self.admit(path, content, named)
    }

    /// `path` leads into an archive, as the paths in a report do.
    fn admit_part_of_archive(
        &mut self,
        path: PathBuf,
        named: &mut Named,
    ) -> Result<(), InputError> {
        let archive = InputFile::at(archive_around(&path).unwrap_or(&path))
            .map_err(|error| unreadable(&path, &error))?;
        let mut content = self.intake.archive(&archive);
        if let Content::Archive(listing) = &mut content {
            listing
                .files
                .retain(|member| member.path.starts_with(&path));
            if listing.files.is_empty() {
                return Err(InputError::Missing(clean_path(&path)));
            }
        }
        self.admit(path, content, named)
    }

    fn admit(
        &mut self,
        path: PathBuf,
        content: Content,
        named: &mut Named,
    ) -> Result<(), InputError> {
        match content {
            Content::Text(hint) => self.hint = self.hint.take().or(hint),
            Content::Archive(mut listing) => {
                self.notice(std::mem::take(&mut listing.notices));
                match listing.files.as_slice() {
                    // The only file in an archive is as good as named.
                    [only] => self.admit_file(only.clone(), named)?,
                    _ => self.add_folder(path, Some(listing)),
                }
            }
            Content::Export(exported) => {
                self.notice(exported.notices);
                self.other_programs_rows += exported.other_programs_rows;
                named.exported.extend(exported.logs);
            }
            Content::Refused(notice) if matches!(notice.trouble, Trouble::PastLimit(_)) => {
                return Err(InputError::Unusable(notice));
            }
            Content::Refused(notice) => self.notice([notice]),
        }
        Ok(())
    }

    fn add_folder(&mut self, root: PathBuf, members: Option<Listing>) {
        self.folders.push(Folder {
            root,
            members,
            intake: FolderIntake::default(),
            logs: LogFinder::default(),
            other_programs_rows: 0,
        });
        self.next_scan = Instant::now();
    }

    /// Also searches the folders, if that is due.
    fn add_named(&mut self, named: Named) -> Result<(), InputError> {
        self.documents.read(&named.texts, None);
        let mut logs = named.exported;
        for file in named.texts {
            if self.documents.may_hold_log(&file.path) {
                let path = file.path.clone();
                logs.push(Found::look_at(file).map_err(|error| unreadable(&path, &error))?);
            }
        }
        let is_other =
            |found: &mut Found| found.server.is_none() && found.look.other_program.is_some();
        let others: Vec<Found> = logs.extract_if(.., is_other).collect();
        self.documents
            .search_other_logs(|path| others.iter().all(|other| other.file.path != path));
        for other in others {
            let path = &other.file.path;
            let part = self
                .intake
                .server_part(&other.file)
                .and_then(|part| part.map(Found::look_at).transpose());
            if let Some(found) = part.map_err(|error| unreadable(path, &error))? {
                logs.push(found);
            } else {
                let program = other.look.other_program.unwrap_or_default().to_owned();
                self.notice([Notice::new(path, Trouble::OtherProgram(program))]);
            }
        }
        for server in server_logs::servers(logs) {
            self.logs.add_named(&server);
        }
        if !self.folders.is_empty() && Instant::now() >= self.next_scan {
            self.scan_folders();
        }
        Ok(())
    }

    fn scan_folders(&mut self) {
        let began = Instant::now();
        let mut notices = Vec::new();
        let mut other_files = Vec::new();
        for folder in &mut self.folders {
            let on_disk = || Listing::of_folder(&folder.root, is_named_for_api_server);
            let listing = folder.members.clone().unwrap_or_else(on_disk);
            let mut listing = folder.intake.open(listing, &mut self.intake);
            listing
                .files
                .retain(|file| !is_earlier_recording(&folder.root, &file.path));
            folder.other_programs_rows = listing.other_programs_rows;
            self.hint = self.hint.take().or(listing.hint);
            notices.extend(listing.notices);
            self.documents.read(&listing.files, Some(&folder.root));
            let files: Vec<&InputFile> = listing
                .files
                .iter()
                .filter(|file| self.documents.may_hold_log(&file.path))
                .collect();
            let servers = folder.logs.servers(&files, listing.exported, &mut notices);
            let logs = servers.iter().flat_map(|server| &server.files);
            let logs: HashSet<&Path> = logs.map(|log| &*log.file.path).collect();
            self.documents.search_other_logs(|path| logs.contains(path));
            other_files.extend(
                listing
                    .files
                    .iter()
                    .filter(|file| !self.documents.knows(&file.path))
                    .cloned(),
            );
            for server in servers {
                self.logs
                    .add_found(&folder.root, &server, folder.ending(self.mode));
            }
        }
        if *self.other_files != other_files {
            self.other_files = Arc::new(other_files);
        }
        let is_following = self.status.state == State::Following;
        // A live folder holds files that are still being written, which are no cause for a notice.
        if !is_following {
            self.notice(notices);
        }
        let pause = |factor| {
            if is_following {
                LONGEST_SCAN_PAUSE.min(began.elapsed() * factor)
            } else {
                POLL
            }
        };
        self.next_scan = Instant::now() + pause(IDLE_SCAN_FACTOR);
        self.earliest_scan = Instant::now() + pause(BUSY_SCAN_FACTOR);
    }
}
