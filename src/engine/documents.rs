//! Reads the files that are not an API server's log, on every core, and again when they change.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::document::{Document, Naming, Search};
use crate::base::text::clean_path;
use crate::base::time::Time;
use crate::formats::observation::{Observation, Observations};
use crate::formats::pod_log::paths::is_pod_log;
use crate::formats::resources::Kinds;
use crate::formats::splitter::HEAD;
use crate::input::{Ending, InputError, InputFile, Notice};

/// This many of the most recently changed files are looked at on every turn; the others when their folder is searched.
const WATCHED: usize = 8;

/// What one source has newly told.
pub struct Report {
    pub source: SourceId,
    pub name: Arc<str>,
    pub modified: Time,
    /// The source is being read from its start.
    pub is_afresh: bool,
    pub observations: Observations,
}

impl Report {
    /// The error for a source that rules out reading the input at all.
    pub fn refusal(&self) -> Option<InputError> {
        self.observations
            .iter()
            .find_map(|(_, observation)| match observation {
                Observation::Unsupported(why) => {
                    Some(InputError::Unreadable(self.name.to_string(), why.clone()))
                }
                _ => None,
            })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceId {
    File(usize),
    /// A pipe or the files of a log, and how many files came before this one.
    Stream(usize, usize),
}

#[derive(Default)]
pub struct Documents {
    kinds: Kinds,
    all: Vec<Document>,
    by_path: HashMap<PathBuf, usize>,
    watched: Vec<usize>,
    /// The files that have newly turned out to begin as logs.
    left_as_logs: Vec<usize>,
    /// What has been read and not yet handed on.
    pub reports: Vec<Report>,
    pub notices: Vec<Notice>,
}

impl Documents {
    pub fn new(kinds: Kinds) -> Self {
        Self {
            kinds,
            ..Self::default()
        }
    }

    /// Reads those of `files` that are new or have changed. They are in `folder`, or else the user named them.
    pub fn read(&mut self, files: &[InputFile], folder: Option<&Path>) {
        let mut due = Vec::new();
        for file in files {
            match self.by_path.get(&file.path) {
                Some(&index) if self.all[index].file == *file || self.watched.contains(&index) => {}
                // A large log is not searched again each time that it grows.
                Some(&index) if !self.all[index].is_known && self.all[index].file.size > HEAD => {
                    self.all[index].file = file.clone();
                }
                Some(&index) => due.push((index, file)),
                None => {
                    self.by_path.insert(file.path.clone(), self.all.len());
                    due.push((self.all.len(), file));
                    let naming = match folder {
                        None => Naming::ByUser,
                        Some(_) if file.path.parent() == folder => Naming::InFolder,
                        Some(_) => Naming::InSubfolder,
                    };
                    self.all
                        .push(Document::new(file.clone(), naming, self.kinds.clone()));
                }
            }
        }
        let due = due.into_iter().map(|(index, file)| {
            let search = match self.all[index].search {
                Search::Whole => Search::Whole,
                _ => Search::UnlessLog,
            };
            (index, self.afresh(index, file, search))
        });
        self.search(due.collect());
    }

    /// Searches to their ends the files that began as logs, other than those that are read as an API server's.
    pub fn search_other_logs(&mut self, is_server_log: impl Fn(&Path) -> bool) {
        let mut due = Vec::new();
        for index in std::mem::take(&mut self.left_as_logs) {
            let file = &self.all[index].file;
            if !is_server_log(&file.path) {
                due.push((index, self.afresh(index, file, Search::Whole)));
            }
        }
        self.search(due);
    }

    fn afresh(&self, index: usize, file: &InputFile, search: Search) -> Document {
        let mut document = Document::new(file.clone(), self.all[index].naming, self.kinds.clone());
        document.search = search;
        document
    }

    fn search(&mut self, due: Vec<(usize, Document)>) {
        if due.is_empty() {
            return;
        }
        let read = |(index, mut document): (usize, Document)| {
            let observations = document.read_afresh(Ending::Final);
            (index, document, observations)
        };
        let results: Vec<_> = due.into_par_iter().map(read).collect();
        for (index, document, observations) in results {
            if document.search == Search::LeftAsLog && !document.is_pod_log() {
                self.left_as_logs.push(index);
            }
            self.all[index] = document;
            self.report(index, observations, true);
        }
        self.choose_watched();
    }

    /// Whether other formats are looked for in this log.
    pub fn may_be_mixed(&self, path: &Path) -> bool {
        self.get(path)
            .is_some_and(|document| !document.is_pod_log())
    }

    /// Reads what has been added to the files that are likeliest to grow.
    pub fn poll(&mut self) {
        for index in self.watched.clone() {
            let document = &mut self.all[index];
            // From here on, the reader of the log finds whatever else is added to it.
            if !document.is_known && document.file.size > HEAD {
                continue;
            }
            let Some(file) = InputFile::at(&document.file.path)
                .ok()
                .filter(|file| *file != document.file)
            else {
                continue;
            };
            document
                .open
                .take_if(|_| file.identity != document.file.identity);
            document.file = file;
            if let Some(observations) = document.read_on() {
                self.report(index, observations, false);
            } else {
                let observations = document.read_afresh(Ending::MayGrow);
                self.report(index, observations, true);
            }
        }
    }

    pub fn watched_paths(&self) -> impl Iterator<Item = &Path> {
        self.watched
            .iter()
            .map(|&index| &*self.all[index].file.path)
    }

    /// Whether anything in the file was recognised.
    pub fn knows(&self, path: &Path) -> bool {
        self.get(path).is_some_and(|document| document.is_known)
    }

    /// Whether the file could be, or hold, an API server's log.
    pub fn may_hold_log(&self, path: &Path) -> bool {
        self.get(path)
            .is_none_or(|document| !document.is_known || document.has_log_records)
    }

    fn get(&self, path: &Path) -> Option<&Document> {
        self.by_path.get(path).map(|&index| &self.all[index])
    }

    fn choose_watched(&mut self) {
        let may_grow = |document: &Document| {
            document.is_known
                || document.naming == Naming::ByUser && document.file.size < HEAD
                || document.file.size == 0 && !is_pod_log(&document.file.path)
        };
        let mut candidates: Vec<usize> = (0..self.all.len())
            .filter(|&index| !self.all[index].file.is_spooled() && may_grow(&self.all[index]))
            .collect();
        candidates.sort_by_key(|&index| Reverse(self.all[index].file.modified));
        candidates.truncate(WATCHED);
        for &index in self
            .watched
            .iter()
            .filter(|index| !candidates.contains(index))
        {
            self.all[index].open = None;
        }
        self.watched = candidates;
    }

    fn report(&mut self, index: usize, observations: Observations, is_afresh: bool) {
        let file = &self.all[index].file;
        let name: Arc<str> = clean_path(&file.path).into();
        self.notices.extend(first_trouble(&name, &observations));
        self.notices.extend(
            observations
                .iter()
                .filter_map(|(_, observation)| match observation {
                    Observation::Notice(notice) => Some(notice.clone()),
                    _ => None,
                }),
        );
        if !observations.is_empty() {
            let modified = file.modified.map_or_else(Time::now, Time::from);
            self.reports.push(Report {
                source: SourceId::File(index),
                name,
                modified,
                is_afresh,
                observations,
            });
        }
    }
}

/// One notice tells that a file is damaged, however many of its objects are.
pub fn first_trouble(name: &str, observations: &Observations) -> Option<Notice> {
    observations
        .iter()
        .find_map(|(_, observation)| match observation {
            Observation::Trouble(trouble) => Some(Notice {
                file: name.to_owned(),
                trouble: trouble.clone(),
            }),
            _ => None,
        })
}
