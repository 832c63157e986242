//! A recording's folder: whose it is, and what opens after damage or in another release.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, fs};

use bringup::analysis::Incompleteness;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::mock::Mock;
use super::objects::{ago, api_server, crashing, metadata, pod, ready, release};
use super::run::Desk;
use crate::rig::{append, report_of_paths, rows, write};

/// Made by release 0.1.0, and never to be changed. A new format gets a folder beside it.
const FORMAT_1: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/suite/recording/format-1"
);

/// A failed install, with every type of entry and every kind of file.
fn record_a_failed_install() -> Desk {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    let [hook, lost, till] = ["hook", "lost", "till"].map(|name| pod("shop", name));
    let started = ago(310);
    let (day, clock) = (started[5..10].replace('-', ""), &started[11..23]);
    let version = format!("{started} I{day} {clock}000       1 server.go:1] Version: v1.34.3");
    mock.with(|state| {
        state.refusals.insert("nodes", 403);
        state
            .logs
            .insert("kube-apiserver-cp1".to_owned(), vec![version]);
        state.previous_logs.insert(
            "till".to_owned(),
            vec![format!("{} KeyError: no price list", ago(199))],
        );
        for object in [
            ready(api_server("kube-system")),
            release("shop"),
            ready(hook.clone()),
            ready(lost.clone()),
        ] {
            state.apply(object);
        }
    });
    let running = desk
        .record_script("echo 'PLAY [all] ***'; echo 'TASK [Open the shop] ***'; read _; exit 2");
    desk.until_saved("HEARTBEAT");
    mock.with(|state| {
        state.delete(&hook);
        state.apply(till.clone());
        state.apply(crashing(till));
        state.apply(json!({
            "kind": "Event",
            "metadata": metadata("shop", "till.1"),
            "involvedObject": {"kind": "Pod", "namespace": "shop", "name": "till", "uid": "uid-shop-till"},
            "type": "Warning",
            "reason": "BackOff",
            "message": "Back-off restarting failed container main",
            "firstTimestamp": ago(280),
            "lastTimestamp": ago(190),
        }));
    });
    desk.until_in("run/pod-logs/shop/till/main.txt", "KeyError");
    mock.with(|state| {
        state.refusals.insert("pods", 503);
        state.end_streams();
    });
    desk.until_saved("LOST");
    mock.with(|state| {
        state.refusals.remove("pods");
        state.delete(&lost);
        state.compact();
    });
    desk.until_saved("VANISHED");
    running.type_line("").end();
    desk
}

#[track_caller]
fn assert_tells_of_the_failed_install(recording: &Path) {
    let report = report_of_paths(&[recording]);
    assert_eq!(
        rows(&json!([report["outcome"]]), "state phase object cause"),
        ["stuck shop Pod/till crash"]
    );
    let mut workloads = rows(&report["workloads"], "object cause");
    workloads.sort();
    assert_eq!(
        workloads,
        [
            "Pod/hook null",
            "Pod/kube-apiserver-cp1 null",
            "Pod/lost null",
            "Pod/till crash"
        ]
    );
    assert_eq!(rows(&report["tasks"], "name"), ["Open the shop"]);
    assert_eq!(rows(&report["starts"], "version"), ["v1.34.3"]);
    assert_eq!(
        report["notices"],
        json!(["The recorder was forbidden to read nodes"])
    );
    assert!(
        rows(&report["findings"], "kind").contains(&"gap".to_owned()),
        "{}",
        report["findings"]
    );
    assert!(
        report["findings"]
            .to_string()
            .contains("KeyError: no price list"),
        "{}",
        report["findings"]
    );
}

#[test]
fn a_stored_recording_of_format_1_opens() {
    assert_tells_of_the_failed_install(Path::new(FORMAT_1));
}

/// To store a recording of a new format, name its folder in `STORE_RECORDING`.
#[test]
fn a_new_recording_tells_what_the_stored_one_does() {
    let desk = record_a_failed_install();
    if let Some(folder) = env::var_os("STORE_RECORDING") {
        assert!(
            desk.command("cp")
                .args(["-R", "run"])
                .arg(folder)
                .status()
                .unwrap()
                .success()
        );
    }
    assert_tells_of_the_failed_install(&desk.path("run"));
}

fn stored(name: &str) -> String {
    fs::read_to_string(Path::new(FORMAT_1).join(name)).unwrap()
}

fn report_of_journal(journal: impl AsRef<[u8]>) -> Value {
    let desk = Desk::new();
    write(desk.path("run"), "objects.jsonl", journal);
    desk.report()
}

#[test]
fn the_manuals_examples_are_a_recording_and_its_table_has_every_type() {
    let manual = include_str!("../../../docs/json.md");
    let block = |language: &str| {
        manual
            .split_once(&format!("```{language}\n"))
            .unwrap()
            .1
            .split_once("```")
            .unwrap()
            .0
    };
    let desk = Desk::new();
    write(desk.path("run"), "objects.jsonl", block("json"));
    write(desk.path("run"), "output.txt", block("text"));
    let report = desk.report();
    assert_eq!(rows(&report["workloads"], "object"), ["Pod/till"]);
    assert_eq!(rows(&report["tasks"], "name"), ["shop : Deploy Helm chart"]);
    assert_eq!(report["notices"], json!([]));

    for line in (stored("objects.jsonl") + &stored("recording.jsonl")).lines() {
        let entry: Value = serde_json::from_str(line).unwrap();
        if let Some(entry_type) = entry["type"].as_str() {
            assert!(manual.contains(&format!("`{entry_type}`")), "{entry_type}");
        }
    }
}

#[test]
fn a_journal_that_was_cut_in_a_line_tells_what_the_lines_before_do() {
    let journal = stored("objects.jsonl");
    let line_ends = journal.match_indices('\n').map(|(index, _)| index + 1);
    // The lines up to a heartbeat may have nothing to show.
    let first_heartbeat = journal.find("HEARTBEAT").unwrap();
    for end in line_ends.filter(|end| (first_heartbeat..journal.len()).contains(end)) {
        let (whole, cut) = (
            report_of_journal(&journal[..end]),
            report_of_journal(&journal[..end + 30]),
        );
        assert_eq!(cut["workloads"], whole["workloads"]);
        assert_eq!(cut["notices"], json!([]));
    }
}

#[test]
fn a_damaged_entry_costs_only_itself_and_is_named() {
    let journal = stored("objects.jsonl");
    let report = report_of_journal(journal.replacen("\"HEARTBEAT\"", "HEARTBEAT", 1));
    assert_eq!(
        report["workloads"],
        report_of_journal(&journal)["workloads"]
    );
    assert!(
        report["notices"][0]
            .as_str()
            .unwrap()
            .ends_with("is damaged"),
        "{}",
        report["notices"]
    );
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let desk = Desk::new();
    for file in walkdir::WalkDir::new(FORMAT_1)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let name = file
            .path()
            .strip_prefix(FORMAT_1)
            .unwrap()
            .to_str()
            .unwrap();
        write(
            desk.path("run"),
            name,
            format!("\u{feff}{}", stored(name).replace('\n', "\r\n")),
        );
    }
    assert_tells_of_the_failed_install(&desk.path("run"));
}

#[test]
fn types_and_keys_of_a_later_release_are_skipped() {
    let journal = stored("objects.jsonl");
    let later = journal.replace("\"seen\":", "\"weather\":[1],\"seen\":")
        + "{\"type\":\"FORECAST\",\"seen\":\"2040-01-01T00:00:00Z\"}\n";
    let report = report_of_journal(later);
    assert_eq!(
        report["workloads"],
        report_of_journal(&journal)["workloads"]
    );
    assert_eq!(report["notices"], json!([]));
}

#[test]
fn a_later_format_is_refused() {
    let desk = Desk::new();
    let later =
        stored("objects.jsonl").replacen("\"bringupRecording\":1", "\"bringupRecording\":2", 1);
    write(desk.path("run"), "objects.jsonl", later);
    let ended = desk.bringup(&["report", "run"]).end();
    assert_eq!(ended.status, Some(2));
    assert!(
        ended.stderr.contains("has format 2") && ended.stderr.contains("newer bringup"),
        "{ended:?}"
    );
}

#[test]
fn what_was_written_before_a_kill_opens() {
    let mock = Mock::start();
    mock.apply(ready(pod("shop", "web")));
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    let running = desk.record();
    desk.until_saved("HEARTBEAT");
    assert_eq!(running.end_by(Signal::KILL).status, None);
    append(&desk.path("run/objects.jsonl"), r#"{"type":"ADDED","se"#);
    assert_eq!(rows(&desk.report()["workloads"], "object"), ["Pod/web"]);
    assert!(matches!(desk.damage(), Some(Incompleteness::NoEnd { .. })));
}

#[test]
fn a_folder_that_holds_anything_is_left_as_it_is_and_the_command_is_not_run() {
    for (file, cause) in [
        ("notes.txt", "something else"),
        (".hidden", "something else"),
        ("recording.jsonl", "something else"),
    ] {
        let desk = Desk::new();
        write(desk.path("run"), file, "mine");
        let ended = desk.record_script("echo installed").end();
        assert_eq!((ended.status, &*ended.stdout), (Some(2), ""));
        assert!(
            ended.stderr.contains(&format!("run already holds {cause}")),
            "{ended:?}"
        );
        assert_eq!(desk.path("run").read_dir().unwrap().count(), 1);
        assert_eq!(desk.all_saved(), "mine");
    }
}

#[test]
fn an_empty_folder_is_used() {
    let desk = Desk::new();
    fs::create_dir_all(desk.path("run/lost+found")).unwrap();
    assert_eq!(desk.record_script("true").end().status, Some(0));
    assert_eq!(desk.report()["outcome"]["state"], "finished");
}

#[test]
fn a_retry_runs_and_each_earlier_recording_is_kept_apart() {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    for name in ["first", "second", "third"] {
        mock.apply(ready(pod("shop", name)));
        let ended = desk
            .record_script(&format!("echo 'TASK [{name}] ***'"))
            .end();
        assert_eq!(
            (ended.status, ended.stdout),
            (Some(0), format!("TASK [{name}] ***\n"))
        );
        mock.with(|state| state.delete(&pod("shop", name)));
    }
    for (folder, name) in [
        ("run/earlier-recordings/1", "first"),
        ("run/earlier-recordings/2", "second"),
        ("run", "third"),
    ] {
        let report = report_of_paths(&[&desk.path(folder)]);
        assert_eq!(rows(&report["tasks"], "name"), [name]);
        assert_eq!(
            rows(&report["workloads"], "object"),
            [format!("Pod/{name}")]
        );
    }
}

#[test]
fn a_folder_that_is_being_recorded_to_is_left_to_its_recorder() {
    let desk = Desk::new();
    let first = desk.record_script("echo first; read _");
    desk.until_in("run/output.txt", "first");
    let second = desk.record_script("echo second").end();
    assert!(second.stderr.contains("another recorder"), "{second:?}");
    assert_eq!(second.stdout, "second\n");
    assert_eq!(first.type_line("").end().status, Some(0));
    assert!(!desk.all_saved().contains("second") && !desk.path("run/earlier-recordings").exists());
}

#[test]
fn only_its_owner_can_read_a_recording() {
    let desk = record_a_failed_install();
    for entry in walkdir::WalkDir::new(desk.path("run"))
        .into_iter()
        .flatten()
    {
        let mode = fs::metadata(entry.path()).unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{}", entry.path().display());
    }
}

#[test]
fn a_recording_that_was_watching_at_its_end_is_whole_until_it_is_cut() {
    let desk = record_a_failed_install();
    assert_eq!(desk.damage(), None);
    let journal = desk.read("run/objects.jsonl");
    write(
        desk.path("run"),
        "objects.jsonl",
        &journal[..journal.find("VANISHED").unwrap()],
    );
    assert!(matches!(
        desk.damage(),
        Some(Incompleteness::WatchLost { .. })
    ));
}
