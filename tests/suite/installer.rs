//! Installers' output. This file has the forms of Ansible's, and what the others share.

mod ansible;
mod jobs;
mod programs;

use serde_json::Value;

use crate::documents::{in_full, scan_chunks};
use crate::rig::{cluster, report, report_of_paths, rows, write};

pub const PLAYBOOK: &str = r#"PLAY [Shop [eu]] ***************************************************************
TASK [store : Probe] ***********************************************************
fatal: [a]: FAILED! => {"changed": false, "msg": "not there"}
...ignoring
TASK [store : Try the mirror] **************************************************
[ERROR]: Task failed: Action failed: no mirror
Origin: /srv/site.yml:11:7
fatal: [a]: FAILED! => {"changed": false, "msg": "no mirror"}
TASK [store : Rescue] **********************************************************
ok: [a] => {
    "msg": "a : ok=1 changed=0 unreachable=0 failed=1"
}
TASK [store : Wait] ************************************************************
FAILED - RETRYING: [a]: Wait (2 retries left).
changed: [a] => (item=one)
skipping: [b]
RUNNING HANDLER [store : Reload] ***********************************************
skipping: [a]
PLAY RECAP *********************************************************************
a                          : ok=4    changed=1    unreachable=0    failed=0    skipped=1    rescued=1    ignored=1
"#;

const TASKS: [&str; 5] = [
    "store : Probe ignored",
    "store : Try the mirror failed",
    "store : Rescue ok",
    "store : Wait changed",
    "store : Reload skipped",
];
const FAILED_RECAP: &str = "a : ok=0    changed=0    unreachable=0    failed=1    skipped=0\n";

/// Each line gets the prefix, with its number in place of `SS`.
pub fn prefixed(prefix: &str, text: &str) -> String {
    let with_prefix =
        |(number, line)| format!("{}{line}\n", prefix.replace("SS", &format!("{number:02}")));
    text.lines().enumerate().map(with_prefix).collect()
}

fn state(report: &Value) -> &str {
    report["outcome"]["state"].as_str().unwrap()
}

/// The state, and the name and error of each task that failed.
fn failures(report: &Value) -> Vec<String> {
    let tasks = report["tasks"].as_array().unwrap().iter();
    let failed: Vec<Value> = tasks
        .filter(|task| task["status"] == "failed")
        .cloned()
        .collect();
    let mut lines = vec![state(report).to_owned()];
    lines.extend(rows(&failed.into(), "name error"));
    lines
}

fn verdict(report: &Value) -> &str {
    report["outcome"]["text"].as_str().unwrap()
}

/// Each line gets a time a second after that of the line before.
fn timed(text: &str) -> String {
    prefixed("2025-05-14T10:00:SS.000Z ", text)
}

/// The output of `program` as `bringup record` saves it.
fn recorded(program: &str, text: &str, status: u8) -> String {
    format!(
        "{{\"bringupRecording\":1,\"content\":\"output\",\"writtenBy\":\"0.1.0\"}}\n\
         began 2025-05-14T09:59:50.000Z {program}\n{}ended 2025-05-14T10:01:00.000Z {status}\n",
        timed(text)
    )
}

fn seconds(time: &Value) -> Option<&str> {
    time.as_str()
        .map(|time| &time["2025-05-14T10:00:".len()..][..2])
}

#[test]
fn every_prefix_gives_the_same_tasks() {
    let timed = [
        "2025-05-14T10:00:SS.1234567Z ",
        "2025-05-14T12:00:SS+02:00 ",
        "2025-05-14T10:00:SS.123456Z 01O ",
        "2025-05-14T10:00:SS.123456Z stdout F ",
        "[2025-05-14T10:00:SS.123Z] ",
        "deploy\tRun the playbook\t2025-05-14T10:00:SS.1234567Z ",
        "[2025-05-14 10:00:SS] ",
        "2025-05-14 10:00:SS ",
        "2025-05-14 10:00:SS,123 p=7 u=root |  ",
        "2025-05-14 10:00:SS,123 p=7 u=root n=ansible | ",
        "2025-05-14 10:00:SS,123 p=7 u=root n=ansible INFO| ",
        "2025-05-14 10:00:SS.123456 | controller | ",
    ];
    for prefix in timed.into_iter().chain([
        "",
        "10:00:SS  ",
        "[10:00:SS] ",
        "> ",
        "    ",
        "    node1: ",
        "#12 3.SS ",
    ]) {
        let text = prefixed(prefix, PLAYBOOK);
        let coloured = text
            .replace("fatal:", "\x1b[0;31mfatal:")
            .replace("ok=4 ", "\x1b[0;32mok=4 \x1b[0m")
            .replace('\n', "\x1b[0m\r\n");
        assert_eq!(in_full(&coloured), in_full(&text), "{prefix}");
        assert_eq!(scan_chunks([text.as_bytes()]).1, "", "{prefix}");
        let report = report(text);
        assert_eq!(rows(&report["tasks"], "name status"), TASKS, "{prefix}");
        assert_eq!(state(&report), "finished", "{prefix}");
        let wait = &report["tasks"][3];
        let expected = timed.contains(&prefix).then_some(("12", "15"));
        assert_eq!(
            seconds(&wait["start"]).zip(seconds(&wait["end"])),
            expected,
            "{prefix}"
        );
    }
}

#[test]
fn profile_tasks_times_a_task_from_its_own_line_to_the_next() {
    let report = report(
        "TASK [one] ***\nWednesday 14 May 2025  12:00:05 +0200 (0:00:00.017)       0:00:00.017 ***\nok: [a]\n\n\
         TASK [two] ***\nWednesday 14 May 2025  12:00:09 +0200 (0:00:04.000)       0:00:04.017 ***\nok: [a]\n\n\
         PLAY RECAP ***\na : ok=2 changed=0 unreachable=0 failed=0\n\n\
         Wednesday 14 May 2025  12:00:30 +0200 (0:00:21.000)       0:00:25.017 ***\n=====\ntwo ------ 21.00s\n",
    );
    let tasks = report["tasks"].as_array().unwrap().iter();
    let times: Vec<_> = tasks
        .filter_map(|task| seconds(&task["start"]).zip(seconds(&task["end"])))
        .collect();
    assert_eq!(times, [("05", "09"), ("09", "30")]);
}

#[test]
fn the_error_of_a_failed_task_is_the_same_in_every_format_and_nothing_else_is_kept() {
    let long_output = "hunter2 ".repeat(20_000);
    let results = [
        r#"{"cmd": "hunter2", "msg": "non-zero return code", "stderr": "warning\nError: it's late, password=hunter2\n"}"#,
        &format!(r#"{{"cmd": "{long_output}", "stderr": "Error: it's late, password=hunter2"}}"#),
        r#"{"msg": "Error: it's late, password=hunter2", "stderr": "", "stdout": "cut short by the CI sys"#,
        "{\n    \"invocation\": {\n        \"msg\": \"hunter2\"\n    },\n    \"msg\": \"Error: it's late, password=hunter2\"\n}",
        "\n    msg: non-zero return code\n    stderr: |-\n        warning\n\n        Error: it's late, password=hunter2\n    stdout: |-\n        msg: hunter2",
        "{\"cmd\": \"hunter2\",\n\"stderr\": \"Error: it's la\nte, password=hunter2\"}",
        "changed=false \n  msg: 'Error: it''s\n    late, password=hunter2'\n  stderr_lines: <omitted>",
        "\n  msg:\n  - first\n  - \"Error: it's late, password=hunter2\"",
    ];
    for result in results {
        let text = format!(
            "TASK [Deploy] ***\nfatal: [a]: FAILED! => {result}\n\nPLAY RECAP ***\n{FAILED_RECAP}"
        );
        for prefix in [
            "",
            "2025-05-14T10:00:SSZ ",
            "2025-05-14 10:00:SS.000000 | controller | ",
        ] {
            let text = prefixed(prefix, &text);
            let kept = format!("{:?}", scan_chunks(text.as_bytes().chunks(4096)));
            assert!(!kept.contains("hunter2"), "{kept}");
            assert!(kept.contains("late, password=***"), "{kept}");
            let report = report(text);
            assert_eq!(
                rows(&report["tasks"], "status error"),
                ["failed Error: it's late, password=***"],
                "{prefix}"
            );
            assert_eq!(state(&report), "stuck");
        }
    }
}

#[test]
fn a_playbook_fails_by_an_unreachable_host_an_error_or_an_interruption() {
    for ending in [
        "fatal: [a]: UNREACHABLE! => {\"msg\": \"no route\"}\nPLAY RECAP ***\n\
         a : ok=0 changed=0 unreachable=1 failed=0\nb : ok=1 changed=0 unreachable=0 failed=0\n",
        "ERROR! The requested handler 'Reload' was not found\n",
        " [ERROR]: User interrupted execution\n",
    ] {
        assert_eq!(
            state(&report(format!("TASK [Deploy] ***\n{ending}"))),
            "stuck",
            "{ending}"
        );
    }
    assert_eq!(state(&report("TASK [Deploy] ***\nok: [a]\n")), "unknown");
}

fn zuul_job(run: &str, result: &str) -> String {
    let stage = |name: &str| {
        format!(
            "{name}-RUN START: [trusted : base/{name}.yaml@main]\nTASK [Around the job]\ncontroller | ERROR\n\
             controller | ok: 0 changed: 0 unreachable: 0 failed: 1\n{name}-RUN END RESULT_NORMAL: [trusted : base]\n"
        )
    };
    let job = format!(
        "Job console starting...\n{}RUN START: [untrusted : shop/run.yaml@main]\n{run}RUN END RESULT_{result}: [untrusted : shop]\n{}",
        stage("PRE"),
        stage("POST")
    );
    prefixed("2025-05-14 10:00:SS.000000 | ", &job)
}

#[test]
fn zuul_s_own_playbooks_are_no_part_of_the_install() {
    let run = format!(
        "TASK [Run the installer]\n{}controller | ok: Runtime: 0:00:20\n",
        prefixed("controller | ", PLAYBOOK)
    );
    let finished = report(zuul_job(&run, "NORMAL"));
    let tasks = rows(&finished["tasks"], "name status");
    assert_eq!(tasks[0], "Run the installer ok");
    assert_eq!(tasks[1..], TASKS);
    assert_eq!(finished["tasks"][1]["parent"], 0);
    assert_eq!(state(&finished), "finished");

    let timed_out = report(zuul_job(
        "TASK [Run the installer]\ncontroller | TASK [Wait] ***\n",
        "TIMED_OUT",
    ));
    assert_eq!(
        rows(&timed_out["tasks"], "name status duration_s"),
        ["Run the installer running 2.0", "Wait running 1.0"]
    );
    assert_eq!(
        verdict(&timed_out),
        "The job timed out after 3s, in “Wait”."
    );
    assert_eq!(state(&timed_out), "stuck");
}

#[test]
fn zuul_s_tasks_are_the_install_s_where_it_runs_no_other_playbook() {
    let run = r#"TASK [Clone]
controller | fatal: not a git repository
controller | ERROR: pip is old
controller | ERROR! The server quit
controller -> localhost | changed
TASK [Probe]
controller | ERROR
controller | ERROR: Ignoring Errors
TASK [Deploy]
controller | ERROR
controller | {
controller |   "msg": "timed out",
controller |   "rc": 1
controller | }
PLAY RECAP
controller | ok: 2 changed: 1 unreachable: 0 failed: 1 skipped: 0
"#;
    let report = report(zuul_job(run, "NORMAL"));
    assert_eq!(
        rows(&report["tasks"], "name status error"),
        [
            "Clone changed null",
            "Probe ignored null",
            "Deploy failed timed out"
        ]
    );
    assert_eq!(state(&report), "stuck");
}

#[test]
fn a_log_after_the_playbook_is_left_whole_and_one_that_a_task_printed_is_not_the_server_s() {
    let log = cluster()
        .log('E', "status.go:71", "\"Unhandled\" err=<\n\tno route\n >")
        .text();
    let stamp = "2025-05-14T10:00:00Z ";
    for prefix in ["", stamp] {
        let log = prefixed(prefix, &log);
        assert_eq!(
            scan_chunks([(prefixed(prefix, PLAYBOOK) + &log).as_bytes()]).1,
            log
        );
    }
    let printed = prefixed(stamp, &format!("TASK [kubeadm] ***\n{log}ok: [a]\n"));
    assert_eq!(scan_chunks([printed.as_bytes()]).1, "");
}

#[test]
fn a_playbook_is_found_after_megabytes_of_a_ci_job_s_other_output() {
    let warning = "W0514 10:00:00.000000    4711 checks.go:835] the sandbox image differs\n";
    let packages = "Collecting another package\n".repeat(100_000);
    let console = format!("{warning}{packages}TASK [Fire the kiln] ***\nok: [host]\n");
    let folder = tempfile::tempdir().unwrap();
    let file = write(&folder, "console.txt", console);
    for input in [&*file, folder.path()] {
        assert_eq!(
            rows(&report_of_paths(&[input])["tasks"], "name"),
            ["Fire the kiln"]
        );
    }
}
