//! Which files are API server logs, which server each belongs to, and in what order they were written.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use walkdir::WalkDir;

use super::opening::Opening;
use super::part::{Identity, Part, Progress, identity};
use super::paths::{is_audit, is_named_for_api_server, is_pod, is_system_log, may_be_log, server_key};
use crate::frame::Framer;
use crate::text::clean_path;
use crate::time::Span;

/// How far into a file its first record is looked for. A dump or a system log opens with other things.
const SNIFF_LIMIT: u64 = 256 << 10;
const DUMP_SNIFF_LIMIT: u64 = 64 << 20;
/// Lines that no other component of Kubernetes writes.
const SIGNATURES: [&str; 4] =
    ["external host was not specified", "quota admission added evaluator", "allocated clusterIPs", "audit.k8s.io/v1"];

#[derive(Clone)]
pub struct Found {
    pub path: PathBuf,
    pub opening: Option<Opening>,
    pub identity: Identity,
    size: u64,
    modified: Option<SystemTime>,
    has_signature: bool,
}

impl Found {
    pub fn sniff(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let (mut part, mut framer, mut buffer) = (Part::new(file, path, false)?, Framer::default(), vec![0; 32 << 10]);
        let (mut opening, mut has_signature, mut limit) =
            (None, false, if is_system_log(path) { DUMP_SNIFF_LIMIT } else { SNIFF_LIMIT });
        while let Progress::Read(len) = part.read(&mut buffer) {
            let bytes = &buffer[..len];
            has_signature |= SIGNATURES.iter().any(|signature| bytes.contains_str(signature));
            if bytes.contains_str("\"kind\": \"NodeList\"") || bytes.contains_str("==> Audit <==") {
                (has_signature, limit) = (true, DUMP_SNIFF_LIMIT);
            }
            opening = opening.or_else(|| Opening::after(&mut framer, bytes));
            if (opening.is_some() && has_signature) || part.offset() > limit {
                break;
            }
        }
        let opening = opening.or_else(|| Opening::first_in(&mut framer, true));
        Ok(Self {
            path: path.to_owned(),
            opening,
            identity: identity(&metadata),
            size: metadata.len(),
            modified: metadata.modified().ok(),
            has_signature,
        })
    }
}

/// One server's files, oldest first.
pub struct Server {
    pub key: PathBuf,
    pub name: String,
    pub files: Vec<Found>,
}

/// Groups files by server, drops exact copies and orders the rest.
pub fn servers(mut files: Vec<Found>) -> Vec<Server> {
    // Of files that open alike, the one that may still be written to is read last.
    files.sort_by_cached_key(|file| (file.modified, file.path.is_symlink()));
    let mut by_key = BTreeMap::<PathBuf, Vec<Found>>::new();
    let mut seen = HashSet::default();
    files.retain(|file| seen.insert(file.identity));
    // A file that opens in the same microsecond as a pod's is a copy of that, whatever it is called.
    let keys = files.iter().filter_map(|file| Some((file.opening?, server_key(&file.path))));
    let keys: Vec<_> = keys.filter(|(_, key)| is_pod(key)).collect();
    for file in files {
        let own = server_key(&file.path);
        let of_pod = keys.iter().find(|(opening, _)| Some(*opening) == file.opening && !is_pod(&own));
        let group = by_key.entry(of_pod.map_or(own, |(_, key)| key.clone())).or_default();
        if file.opening.is_none() || group.iter().all(|other| (other.opening, other.size) != (file.opening, file.size))
        {
            group.push(file);
        }
    }
    let server = |(key, mut files): (PathBuf, Vec<Found>)| {
        sort_by_opening(&mut files);
        let named = if files.len() == 1 && !is_pod(&key) { &files[0].path } else { &key };
        Server { name: clean_path(named.file_name().map_or(named, Path::new)), key, files }
    };
    by_key.into_iter().map(server).collect()
}

/// Files with no record yet come last.
pub fn sort_by_opening(files: &mut [Found]) {
    if let Some(origin) = files.iter().find_map(|file| file.opening) {
        files.sort_by_key(|file| file.opening.map_or(Span(i64::MAX), |opening| opening.since(origin)));
    }
}

/// Searches a folder again and again, opening only the files that it does not know yet.
pub struct Folder {
    pub root: PathBuf,
    known: HashMap<PathBuf, Found>,
    /// Files that looked like the API server's, and why each was not read.
    pub passed_over: Vec<String>,
}

impl Folder {
    pub fn new(root: PathBuf) -> Self {
        Self { root, known: HashMap::default(), passed_over: Vec::new() }
    }

    /// Files are chosen by their paths; only if none is named like an API server's log, by their content.
    pub fn scan(&mut self) -> Vec<Server> {
        self.passed_over.clear();
        let mut paths = Vec::new();
        for entry in WalkDir::new(&self.root).follow_links(true).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_file() => paths.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => self.pass_over_unlisted(&error),
            }
        }
        let (named, unnamed): (Vec<_>, Vec<_>) =
            paths.into_iter().filter(|path| may_be_log(path)).partition(|path| is_named_for_api_server(path));
        let mut files = self.sniff(&named, true);
        if files.iter().all(|file| is_audit(&file.path)) {
            let others = self.sniff(&unnamed, false);
            let signed: HashSet<_> =
                others.iter().filter(|file| file.has_signature).map(|file| server_key(&file.path)).collect();
            files.extend(others.into_iter().filter(|file| signed.contains(&server_key(&file.path))));
        }
        servers(files)
    }

    fn pass_over_unlisted(&mut self, error: &walkdir::Error) {
        let denied = error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::PermissionDenied);
        if let (Some(path), Some(cause)) = (error.path(), error.io_error())
            && (denied || is_named_for_api_server(path))
        {
            self.passed_over.push(format!("{} was not read: {cause}", clean_path(path)));
        }
    }

    fn sniff(&mut self, paths: &[PathBuf], expected: bool) -> Vec<Found> {
        let mut files = Vec::new();
        for path in paths {
            let known = self.known.get(path).zip(fs::metadata(path).ok()).filter(|(file, now)| {
                file.identity == identity(now)
                    && (file.size == now.len() || file.opening.is_some() && file.size < now.len())
            });
            match known.map_or_else(|| Found::sniff(path), |(file, _)| Ok(file.clone())) {
                Ok(file) => {
                    if file.opening.is_some() {
                        files.push(file.clone());
                    } else if expected && file.size > 0 && !is_audit(path) && clean_path(path).contains(".log") {
                        self.passed_over.push(format!("{} was not read: it has no records", clean_path(path)));
                    }
                    self.known.insert(path.clone(), file);
                }
                Err(error) if expected => self.passed_over.push(format!("{} was not read: {error}", clean_path(path))),
                Err(_) => {}
            }
        }
        files
    }
}
