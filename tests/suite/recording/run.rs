//! The program at work on a recording, cut off from every cluster but the test's own.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use bringup::analysis::Incompleteness;
use bringup::formats::objects::kind::Kind;
use bringup::input::Operand;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;
use tempfile::{TempDir, tempdir};
use walkdir::WalkDir;

use crate::rig::pty::Pty;
use crate::rig::{BINARY, report_of_paths, try_read};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(90);
const FOREIGN_VARIABLES: [&str; 8] = [
    "KUBERNETES_SERVICE_HOST",
    "KUBERNETES_SERVICE_PORT",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "NO_PROXY",
    "no_proxy",
];

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Waits for the end of the process whose id is in `text`. One that nobody has reaped has ended too.
#[track_caller]
pub fn until_ended(text: &str) {
    until("a process to end", || {
        let state = Command::new("ps")
            .args(["-o", "stat=", "-p", text.trim()])
            .output();
        matches!(state.unwrap().stdout.trim_ascii(), [] | [b'Z', ..])
    });
}

/// A working folder, in which `config` is the kubeconfig, `run` the recording and `tmp` the place for temporary files.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        let desk = Self(tempdir().unwrap());
        fs::create_dir(desk.path("tmp")).unwrap();
        desk
    }

    pub fn with_kubeconfig(kubeconfig: &Value) -> Self {
        let desk = Self::new();
        desk.set_kubeconfig(kubeconfig);
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn set_kubeconfig(&self, kubeconfig: &Value) {
        fs::write(self.path("config.new"), kubeconfig.to_string()).unwrap();
        fs::rename(self.path("config.new"), self.path("config")).unwrap();
    }

    fn variables(&self) -> [(&'static str, PathBuf); 3] {
        [
            ("KUBECONFIG", self.path("config")),
            ("TMPDIR", self.path("tmp")),
            ("XDG_CONFIG_HOME", self.path("none")),
        ]
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.0).envs(self.variables());
        for name in FOREIGN_VARIABLES {
            command.env_remove(name);
        }
        command
    }

    /// Its output goes to files, which cannot fill up as a pipe would.
    pub fn spawn(&self, command: &mut Command) -> Running<'_> {
        let file = |name| fs::File::create(self.path(name)).unwrap();
        let child = command
            .stdin(Stdio::piped())
            .stdout(file("stdout"))
            .stderr(file("stderr"))
            .spawn()
            .unwrap();
        Running { desk: self, child }
    }

    pub fn bringup(&self, arguments: &[&str]) -> Running<'_> {
        self.spawn(self.command(BINARY).args(arguments))
    }

    pub fn record(&self) -> Running<'_> {
        self.bringup(&["record", "run"])
    }

    pub fn record_script(&self, script: &str) -> Running<'_> {
        self.bringup(&["record", "run", "--", "sh", "-c", script])
    }

    /// Runs a shell's script, in which `$0` is the program.
    pub fn shell(&self, script: &str) -> Running<'_> {
        self.spawn(self.command("sh").args(["-c", script, BINARY]))
    }

    pub fn in_terminal(&self, arguments: &[&str]) -> Pty {
        let removals = FOREIGN_VARIABLES.into_iter().flat_map(|name| ["-u", name]);
        let settings = self
            .variables()
            .map(|(name, path)| format!("{name}={}", path.display()));
        let mut line = vec!["env"];
        line.extend(removals);
        line.extend(settings.iter().map(String::as_str));
        line.push(BINARY);
        line.extend(arguments);
        Pty::run(&line)
    }

    /// Empty if it does not exist.
    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }

    #[track_caller]
    pub fn until_in(&self, name: &str, words: &str) {
        until(&format!("{words:?} in {name}"), || {
            self.read(name).contains(words)
        });
    }

    #[track_caller]
    pub fn until_saved(&self, words: &str) {
        self.until_in("run/objects.jsonl", words);
    }

    /// The text of every file in the recording.
    pub fn all_saved(&self) -> String {
        let files = WalkDir::new(self.path("run")).into_iter().flatten();
        files
            .filter_map(|file| fs::read_to_string(file.path()).ok())
            .collect()
    }

    /// `ADDED web`, for each entry about an object.
    pub fn changes(&self) -> Vec<String> {
        let change = |entry: &Value| {
            let name = entry["object"]["metadata"]["name"]
                .as_str()
                .or(entry["reference"]["name"].as_str())?;
            Some(format!("{} {name}", entry["type"].as_str()?))
        };
        self.entries().iter().filter_map(change).collect()
    }

    /// What each gap is in.
    pub fn gaps(&self) -> Vec<String> {
        self.entries()
            .iter()
            .filter_map(|entry| Some(entry["resource"].as_str()?.to_owned()))
            .collect()
    }

    fn entries(&self) -> Vec<Value> {
        self.read("run/objects.jsonl")
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    pub fn report(&self) -> Value {
        report_of_paths(&[&self.path("run")])
    }

    pub fn damage(&self) -> Option<Incompleteness> {
        try_read(vec![Operand::Path(self.path("run"))])
            .unwrap()
            .damage()
    }

    /// The names of the objects of a kind that the replay has as `Ready`.
    pub fn ready_objects(&self, group: &str, kind: &str) -> Vec<String> {
        let snapshot = try_read(vec![Operand::Path(self.path("run"))]).unwrap();
        let objects = snapshot.timeline.cluster.objects(Kind::new(group, kind));
        objects
            .filter(|seen| seen.object.true_condition("Ready").is_some())
            .map(|seen| seen.object.metadata.name.to_string())
            .collect()
    }

    /// Those of the replay that have these words.
    pub fn notices(&self, words: &str) -> Vec<String> {
        let all: Vec<String> = serde_json::from_value(self.report()["notices"].take()).unwrap();
        all.into_iter()
            .filter(|notice| notice.contains(words))
            .collect()
    }
}

pub struct Running<'a> {
    desk: &'a Desk,
    child: Child,
}

#[derive(Debug)]
pub struct Ended {
    /// Nothing if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Running<'_> {
    pub fn type_line(mut self, line: &str) -> Self {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
        self
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// It must have been started as the leader of a group.
    pub fn signal_group(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    pub fn end_by(self, signal: Signal) -> Ended {
        self.signal(signal);
        self.end()
    }

    #[track_caller]
    pub fn interrupt(self) -> Ended {
        let ended = self.end_by(Signal::INT);
        assert_eq!(ended.status, Some(0), "{ended:?}");
        ended
    }

    #[track_caller]
    pub fn end(mut self) -> Ended {
        until("its end", || self.child.try_wait().unwrap().is_some());
        Ended {
            status: self.child.wait().unwrap().code(),
            stdout: self.desk.read("stdout"),
            stderr: self.desk.read("stderr"),
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
