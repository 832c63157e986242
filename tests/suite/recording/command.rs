//! The command that `record` runs: its input, output, signals and status.

use std::fs;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::Signal;

use super::run::{Desk, Running, until, until_ended};
use crate::rig::{BINARY, rows, write};

#[test]
fn input_output_and_status_pass_through_with_no_cluster_at_all() {
    let desk = Desk::new();
    let script = r#"read name; printf 'hello %s\n\033[31mred\033[0m\n' "$name"; printf 'no line feed' >&2; exit 42"#;
    let ended = desk.record_script(script).type_line("zoë").end();

    assert_eq!(ended.status, Some(42));
    assert_eq!(ended.stdout, "hello zoë\n\x1b[31mred\x1b[0m\n");
    assert!(ended.stderr.contains("no line feed"));
    let saved = desk.read("run/output.txt");
    for line in ["Z hello zoë\n", "Z red\n", "Z no line feed\n", "Z 42\n"] {
        assert!(saved.contains(line), "{saved}");
    }
    assert_eq!(desk.report()["outcome"]["state"], "stuck");
    assert_eq!(desk.notices("read nothing from the cluster").len(), 1);
}

#[test]
fn python_is_told_not_to_hold_its_lines_back() {
    let desk = Desk::new();
    let mut command = desk.command(BINARY);
    command.env_remove("PYTHONUNBUFFERED").args([
        "record",
        "run",
        "--",
        "printenv",
        "PYTHONUNBUFFERED",
    ]);
    assert!(desk.spawn(&mut command).end().stdout.starts_with("1\n"));
}

#[test]
fn what_a_command_prints_is_not_taken_for_the_cluster_or_for_its_end() {
    let desk = Desk::new();
    let script = r#"
        echo 'ended 2026-01-01T00:00:00.000Z 1'
        echo '{"bringupRecording":9}'
        echo 'I0514 10:00:00.000000       1 server.go:148] Version: v1.28.9'
        echo '{"kind":"Pod","metadata":{"name":"a","creationTimestamp":"2025-05-14T10:00:00Z"},"status":{"phase":"Pending"}}'
    "#;
    assert_eq!(desk.record_script(script).end().status, Some(0));
    let report = desk.report();
    assert_eq!(report["outcome"]["state"], "finished");
    assert_eq!(report["records"], 0);
    assert_eq!(rows(&report["workloads"], "object"), [""; 0]);
}

#[test]
fn a_signal_goes_to_the_command_which_decides_how_to_end() {
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let desk = Desk::new();
        let script =
            "trap 'echo tidied; exit 7' TERM INT HUP; echo ready; while :; do sleep 0.05; done";
        // A shell cannot trap what `nohup` or `&` has this test ignore, and a terminal's session ignores nothing.
        let folder = desk.path("run");
        let mut terminal =
            desk.in_terminal(&["record", folder.to_str().unwrap(), "--", "sh", "-c", script]);
        terminal.shows("ready").signal(signal).shows("tidied");
        desk.until_in("run/output.txt", "Z 7\n");
        assert!(desk.read("run/output.txt").contains("tidied"));
    }
}

/// It counts SIGTERM, tells the count at each SIGUSR1, and ends at the end of a line.
const COUNTER: &str = r#"n=0; told=0; trap 'n=$((n+1)); echo caught' TERM; trap 'told=$((told+1)); echo "$told: $n."' USR1
    echo $$ > pid; echo ready; until [ -e stop ]; do sleep 0.02; done"#;

fn lead_a_group<'a>(desk: &'a Desk, command: &[&str]) -> Running<'a> {
    let mut bringup = desk.command(BINARY);
    bringup
        .args(["record", "run", "--"])
        .args(command)
        .process_group(0);
    let running = desk.spawn(&mut bringup);
    desk.until_in("stdout", "ready");
    // It is written once the signals are being handled.
    desk.until_in("run/output.txt", "ready");
    running
}

#[test]
fn one_signal_to_the_group_reaches_the_command_once() {
    let desk = Desk::new();
    let running = lead_a_group(&desk, &["sh", "-c", COUNTER]);
    running.signal_group(Signal::TERM);
    desk.until_in("stdout", "caught");
    // Signals are forwarded in turn, so an echo would have come before the second of these.
    for turn in ["1: ", "2: "] {
        running.signal(Signal::USR1);
        desk.until_in("stdout", turn);
    }
    assert!(
        desk.read("stdout").ends_with("2: 1.\n"),
        "{}",
        desk.read("stdout")
    );

    running.signal(Signal::TERM);
    until("a signal to bringup alone", || {
        desk.read("stdout").matches("caught").count() == 2
    });
    write(desk.path(""), "stop", "");
    assert_eq!(running.end().status, Some(0));
}

#[test]
fn a_signal_that_we_were_started_ignoring_is_ignored_by_the_command() {
    let desk = Desk::new();
    let ended = desk
        .shell(r#"trap '' HUP; "$0" record run -- sh -c 'kill -HUP $$; echo survived'"#)
        .end();
    assert_eq!((ended.status, &*ended.stdout), (Some(0), "survived\n"));
}

#[test]
fn killing_the_group_kills_the_command() {
    let desk = Desk::new();
    lead_a_group(&desk, &["sh", "-c", COUNTER]).signal_group(Signal::KILL);
    until_ended(&desk.read("pid"));
}

#[test]
fn the_command_goes_on_printing_after_bringup_is_killed() {
    let desk = Desk::new();
    let running = desk.record_script(
        "echo ready; until [ -e go ]; do sleep 0.02; done; seq 50000 && echo warned >&2 && echo installed",
    );
    desk.until_in("stdout", "ready");
    assert_eq!(running.end_by(Signal::KILL).status, None);
    write(desk.path(""), "go", "");
    desk.until_in("stdout", "49999\n50000\ninstalled\n");
    desk.until_in("stderr", "warned");
}

#[test]
fn a_command_that_a_signal_ends_has_a_shells_status() {
    let desk = Desk::new();
    let running = desk.record_script("echo ready; read _");
    desk.until_in("stdout", "ready");
    assert_eq!(running.end_by(Signal::TERM).status, Some(143));
    assert_eq!(desk.report()["outcome"]["state"], "stuck");
}

#[test]
fn ctrl_c_reaches_the_command_once() {
    let desk = Desk::new();
    let script = "n=0; trap 'n=$((n+1)); echo caught' INT; trap 'echo \"total $n.\"; exit' TERM; echo ready; while :; do read _; done";
    let folder = desk.path("run");
    let mut terminal =
        desk.in_terminal(&["record", folder.to_str().unwrap(), "--", "sh", "-c", script]);
    terminal
        .shows("ready")
        .send("\x03")
        .shows("caught")
        .signal(Signal::TERM);
    desk.until_in("run/output.txt", "total");
    assert!(desk.read("run/output.txt").contains("total 1."));
}

#[test]
fn a_process_left_in_the_background_does_not_hold_the_end_and_goes_on_printing() {
    let desk = Desk::new();
    let script = "(until [ -e go ]; do sleep 0.02; done; echo one && echo two >&2 && echo three) & echo started";
    assert_eq!(desk.record_script(script).end().status, Some(0));
    write(desk.path(""), "go", "");
    desk.until_in("stdout", "started\none\nthree\n");
    desk.until_in("stderr", "two");
}

#[test]
fn output_that_comes_just_after_the_end_arrives() {
    let desk = Desk::new();
    let script = "(while kill -0 $$ 2>/dev/null; do sleep 0.01; done; echo afterwards) &";
    assert_eq!(desk.record_script(script).end().status, Some(0));
    desk.until_in("stdout", "afterwards\n");
}

#[test]
fn every_line_arrives_on_a_non_blocking_standard_output() {
    let desk = Desk::new();
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    let mut child = desk
        .command(BINARY)
        .args(["record", "run", "--", "seq", "200000"])
        .stdout(OwnedFd::from(theirs))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // Small reads keep the socket full.
    let mut printed = Vec::new();
    while (&mut ours).take(64).read_to_end(&mut printed).unwrap() > 0 {}
    assert!(child.wait().unwrap().success());
    let printed = String::from_utf8(printed).unwrap();
    assert!(
        printed
            .lines()
            .map(|line| line.parse::<u32>().unwrap())
            .eq(1..=200_000)
    );
}

#[test]
fn two_streams_to_one_place_keep_their_order() {
    let desk = Desk::new();
    write(
        desk.path(""),
        "install.sh",
        "for n in $(seq 1000 2 2998); do echo $n; echo $((n+1)) >&2; done",
    );
    let ended = desk.shell(r#""$0" record run -- sh install.sh 2>&1"#).end();
    let numbers = ended
        .stdout
        .lines()
        .filter_map(|line| line.parse::<u32>().ok());
    assert!(numbers.eq(1000..3000), "{ended:?}");
}

#[test]
fn a_reader_that_leaves_ends_the_command_as_it_would_without_us() {
    let desk = Desk::new();
    let ended = desk
        .shell(r#"("$0" record run -- yes; echo "status $?" >&2) | head -1"#)
        .end();
    assert_eq!(ended.stdout, "y\n");
    assert!(ended.stderr.ends_with("status 141\n"), "{ended:?}");
    assert!(fs::metadata(desk.path("run/output.txt")).unwrap().len() < 50 << 20);
}

#[test]
fn a_command_that_cannot_be_run_leaves_the_folder_free() {
    let desk = Desk::new();
    let ended = desk.bringup(&["record", "run", "--", "./missing"]).end();
    assert_eq!(ended.status, Some(127));
    assert!(
        ended
            .stderr
            .starts_with("bringup: could not run ./missing: "),
        "{ended:?}"
    );
    assert_eq!(desk.record_script("true").end().status, Some(0));
}

#[test]
fn a_folder_that_cannot_be_made_does_not_stop_the_install() {
    let desk = Desk::new();
    write(desk.path(""), "file", "");
    let ended = desk
        .bringup(&[
            "record",
            "file/run",
            "--",
            "sh",
            "-c",
            "echo installed; exit 5",
        ])
        .end();
    assert_eq!((ended.status, &*ended.stdout), (Some(5), "installed\n"));
    assert!(
        ended.stderr.contains("the command runs unrecorded"),
        "{ended:?}"
    );
}

#[test]
fn a_disk_that_fills_up_does_not_stop_the_install_and_what_was_written_opens() {
    let desk = Desk::new();
    write(
        desk.path(""),
        "install.sh",
        "echo 'TASK [Early] ***'; seq 5000; echo installed; exit 5",
    );
    let limited =
        r#"(ulimit -f 16; "$0" record run -- sh install.sh; echo "status $?") 2>&1 | cat"#;
    let ended = desk
        .spawn(desk.command("sh").args(["-c", limited, BINARY]))
        .end();

    assert!(
        ended.stdout.contains("installed\n") && ended.stdout.ends_with("status 5\n"),
        "{ended:?}"
    );
    assert_eq!(desk.notices("could not write output.txt").len(), 1);
    assert_eq!(rows(&desk.report()["tasks"], "name"), ["Early"]);
}

#[test]
fn a_disk_that_is_full_from_the_start_stops_neither_the_install_nor_its_retry() {
    let desk = Desk::new();
    let limited = r#"(ulimit -f 0; "$0" record run -- sh -c 'echo installed; exit 5'; echo "status $?") 2>&1 | cat"#;
    for _ in 0..2 {
        let ended = desk.shell(limited).end();
        assert!(
            ended
                .stdout
                .ends_with("runs unrecorded\ninstalled\nstatus 5\n"),
            "{ended:?}"
        );
    }
    assert_eq!(desk.record_script("echo retried").end().stdout, "retried\n");
    assert!(desk.read("run/output.txt").contains("retried"));
}
