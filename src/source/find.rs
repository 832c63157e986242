//! Which files are API server logs, which server each belongs to, and in what order they were written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use bstr::ByteSlice;
use foldhash::HashMap;
use regex::bytes::Regex;
use walkdir::WalkDir;

use super::part::{Identity, Part, Progress, identity};
use crate::frame::{Framer, runs_api_server};
use crate::parse::{Audit, Line, Stamp};
use crate::text::{clean_path, literal_regex};
use crate::time::{Span, Time};

/// How far into a file its first record is looked for. A dump opens with its objects, so it gets more room.
const SNIFF_LIMIT: u64 = 256 << 10;
const DUMP_SNIFF_LIMIT: u64 = 64 << 20;
/// Lines that no other component of Kubernetes writes.
const SIGNATURES: [&str; 4] =
    ["external host was not specified", "quota admission added evaluator", "allocated clusterIPs", "audit.k8s.io/v1"];

/// When a file's first record was written, as its place in a year. It orders a server's files and shows up copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opening(Span);

impl Opening {
    const YEAR: i64 = 12 * 31 * Span::DAY.0;

    /// Of the first record in some decoded text.
    pub fn of(text: &[u8]) -> Option<Self> {
        let mut framer = Framer::default();
        text.chunks(4096)
            .find_map(|chunk| Self::after(&mut framer, chunk))
            .or_else(|| Self::first_in(&mut framer, true))
    }

    fn after(framer: &mut Framer, bytes: &[u8]) -> Option<Self> {
        framer.push(bytes);
        Self::first_in(framer, false)
    }

    fn first_in(framer: &mut Framer, at_end: bool) -> Option<Self> {
        let blocks = if at_end { framer.finish() } else { framer.take() };
        blocks.iter().flat_map(|block| block.text.lines()).find_map(|line| {
            let audit = || Some(Stamp::Absolute(Audit::parse(line)?.time()?));
            let (month, day, clock) = match Line::parse(line).map(|line| line.stamp).or_else(audit)? {
                Stamp::Local { month, day, clock, .. } => (month.into(), day.into(), clock),
                Stamp::Absolute(time) => month_day_clock(time),
                Stamp::Missing => return None,
            };
            Some(Self(Span(((month - 1) * 31 + day - 1) * Span::DAY.0) + clock))
        })
    }

    /// Negative if `other` is later. Of the two ways round the year, the shorter is taken.
    pub fn since(self, other: Self) -> Span {
        Span((self.0.0 - other.0.0 + Self::YEAR / 2).rem_euclid(Self::YEAR) - Self::YEAR / 2)
    }
}

fn month_day_clock(time: Time) -> (i64, i64, Span) {
    use chrono::Datelike;
    let civil = crate::time::Zone::default().civil(time);
    (civil.month().into(), civil.day().into(), time.since_midnight())
}

#[derive(Clone)]
pub struct Found {
    pub path: PathBuf,
    pub opening: Option<Opening>,
    pub identity: Identity,
    size: u64,
    has_signature: bool,
}

impl Found {
    pub fn sniff(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        let (mut part, mut framer, mut buffer) = (Part::open(path, false)?, Framer::default(), vec![0; 32 << 10]);
        let (mut opening, mut has_signature, mut limit) = (None, false, SNIFF_LIMIT);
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
        Ok(Self { path: path.to_owned(), opening, identity: identity(&metadata), size: metadata.len(), has_signature })
    }
}

/// One server's files, oldest first.
pub struct Server {
    pub key: PathBuf,
    pub name: String,
    pub files: Vec<Found>,
}

/// Groups files by server, drops copies and orders the rest.
pub fn servers(mut files: Vec<Found>) -> Vec<Server> {
    // Of copies, a plain file is preferred to one that may still be being compressed, then the longer, then no symlink.
    files.sort_by_cached_key(|file| {
        let compressed = file.path.extension().is_some_and(|extension| extension == "gz");
        (compressed, std::cmp::Reverse(file.size), file.path.is_symlink())
    });
    let mut by_key = BTreeMap::<PathBuf, Vec<Found>>::new();
    let mut seen = foldhash::HashSet::default();
    for file in files.into_iter().filter(|file| seen.insert(file.identity)) {
        let group = by_key.entry(server_key(&file.path)).or_default();
        if file.opening.is_none() || group.iter().all(|other| other.opening != file.opening) {
            group.push(file);
        }
    }
    let server = |(key, mut files): (PathBuf, Vec<Found>)| {
        sort_by_opening(&mut files);
        let named = if files.len() == 1 && key.parent() != Some(Path::new("")) { &files[0].path } else { &key };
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

/// The pod that a path names, or else the path without the suffixes of rotation and restart.
fn server_key(path: &Path) -> PathBuf {
    static POD: LazyLock<Regex> = LazyLock::new(|| literal_regex(r"(?-u)(?:^|_)(kube-apiserver-[a-z0-9.-]+)(?:_|$)"));
    static SUFFIXES: LazyLock<Regex> = LazyLock::new(|| {
        literal_regex(r"(?-u)(?:-[0-9]{4}-[0-9-]+T[0-9.-]+|[.-]previous)?(?:\.(?:log|txt)(?:[.-][0-9-]+)?)?(?:\.gz)?$")
    });
    let folder = path.parent().unwrap_or(path);
    let stem = SUFFIXES.replace(path.file_name().unwrap_or_default().as_encoded_bytes(), b"");
    let stem = String::from_utf8_lossy(&stem).into_owned();
    let folders = folder.iter().rev().take(4).map(|name| name.to_string_lossy().into_owned());
    let pod = |name: String| Some(String::from_utf8_lossy(&POD.captures(name.as_bytes())?[1]).into_owned());
    let is_restart = stem.bytes().all(|byte| byte.is_ascii_digit()) && clean_path(folder).ends_with("apiserver");
    let is_generic = is_restart || matches!(&*stem, "current" | "previous" | "logs" | "kube-apiserver");
    match pod(stem.clone()).or_else(|| folders.filter(|_| is_generic).find_map(pod)) {
        Some(pod) => pod.into(),
        None if is_restart || matches!(&*stem, "current" | "previous") => Path::new(".").join(folder),
        None => Path::new(".").join(folder).join(stem),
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
            files.extend(self.sniff(&unnamed, false).into_iter().filter(|file| file.has_signature));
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
                    } else if expected && file.size > 0 && clean_path(path).contains(".log") {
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

fn may_be_log(path: &Path) -> bool {
    let name = clean_path(Path::new(path.file_name().unwrap_or_default()));
    let is_text =
        [".log", ".txt", ".gz", ".out", ".jsonl"].iter().any(|kind| name.contains(kind)) || !name.contains('.');
    // must-gather keeps copies of a container's log under the last two names.
    is_text && ![".tmp", ".insecure.", "termination"].iter().any(|kind| name.contains(kind))
}

fn is_audit(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().contains_str("audit"))
}

fn is_named_for_api_server(path: &Path) -> bool {
    let mut names = path.iter().rev().map(|name| name.to_string_lossy());
    let (file, folder) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    // In must-gather the container's folder is above one called `logs`.
    let container = if folder == "logs" { names.next().unwrap_or_default() } else { folder };
    let stem = file.split(['.', '_']).next().unwrap_or_default();
    if let [pod, _namespace, container] = file.split('_').collect::<Vec<_>>()[..] {
        let name = container.rsplit_once('-').map_or(container, |(name, _id)| name);
        return pod.starts_with("kube-apiserver") && name == "kube-apiserver";
    }
    if is_audit(path) {
        return stem.contains("kube")
            || ["apiserver", "kubernetes", "audit"].iter().any(|name| container.contains(name))
            || path.with_file_name("apiserver.log").exists()
            || path.with_file_name("kube-apiserver.log").exists();
    }
    let is_generic =
        stem.bytes().all(|byte| byte.is_ascii_digit()) || matches!(stem, "current" | "previous" | "journal");
    let in_pod_folder = container.starts_with("kube-apiserver-") && !container.contains("operator");
    (is_generic && runs_api_server(&container))
        || (stem == "logs" && in_pod_folder)
        || runs_api_server(stem)
        || (stem.starts_with("kube-apiserver-") && !in_pod_folder && !stem.contains("operator"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn collectors_paths_lead_to_the_same_pod() {
        for path in [
            "var/log/pods/kube-system_kube-apiserver-cp.1_0c1d/kube-apiserver/12.log.20260227-013000.gz",
            "containers/kube-apiserver-cp.1_kube-system_kube-apiserver-9f8e.log",
            "pod-logs/failed-pods/kube-system/kube-apiserver-cp.1/kube-apiserver.txt",
            "pods/kube-apiserver-cp.1/kube-apiserver/kube-apiserver/logs/previous.log",
            "dump/kube-system/kube-apiserver-cp.1/logs.txt",
        ] {
            assert!(is_named_for_api_server(Path::new(path)), "{path}");
            assert_eq!(server_key(Path::new(path)), Path::new("kube-apiserver-cp.1"), "{path}");
        }
    }

    #[test]
    fn sidecars_and_other_api_servers_are_left_out() {
        for path in [
            "pods/kube-apiserver-a/kube-apiserver-cert-syncer/kube-apiserver-cert-syncer/logs/current.log",
            "pods/apiserver-5d/openshift-apiserver/openshift-apiserver/logs/current.log",
            "pods/calico-apiserver_calico-apiserver-1_aa/calico-apiserver/0.log",
            "pod-logs/kube-system/kube-scheduler-a/kube-scheduler.txt",
            "var/log/audit/../syslog",
        ] {
            assert!(!is_named_for_api_server(Path::new(path)), "{path}");
        }
    }

    #[test]
    fn rotated_files_share_a_key_and_neighbours_do_not() {
        let key = |path| server_key(Path::new(path));
        assert_eq!(key("a/api.log.2.gz"), key("a/api.log"));
        assert_eq!(key("a/audit-2026-01-02T03-04-05.678.log"), key("a/audit.log"));
        assert_ne!(key("a/1.log"), key("a/2.log"));
        assert_ne!(key("a/api.log"), key("b/api.log"));
    }

    #[test]
    fn january_follows_december() {
        let opening = |stamp: &str| Opening::of(format!("I{stamp}.000000       1 a.go:1] x").as_bytes()).unwrap();
        assert_eq!(opening("0101 00:00:01").since(opening("1231 23:59:59")), Span::secs(2));
    }
}
