//! Which of a playbook's failures is the real one, what is quoted of it, and how its tasks are timed.

use super::{failures, prefixed, recorded, state, timed, verdict};
use crate::rig::{report, report_of_paths, rows, write};

const COLLECT_LOGS: &str = "PLAY [Collect] ***\nTASK [Save the logs] ***\nok: [a]\nPLAY RECAP ***\na : ok=1 changed=0 unreachable=0 failed=0\n";

/// Each task is a name, with a `!` before it if it fails.
fn playbook(tasks: &[&str], failed: usize) -> String {
    let task = |task: &&str| match task.strip_prefix('!') {
        Some(name) => {
            format!("TASK [{name}] ***\nfatal: [a]: FAILED! => {{\"msg\": \"no luck\"}}\n")
        }
        None => format!("TASK [{task}] ***\nok: [a]\n"),
    };
    let lines: String = tasks.iter().map(task).collect();
    format!(
        "PLAY [Shop] ***\n{lines}PLAY RECAP ***\na : ok=9 changed=0 unreachable=0 failed={failed}\n"
    )
}

#[test]
fn the_real_failure_is_named_and_not_one_that_follows_from_it_or_was_rescued() {
    for (tasks, failed) in [
        (&["!Deploy", "!Tidy"][..], 2),
        (&["!Deploy", "!Tidy"], 1),
        (&["!Deploy", "Show the pods", "!Nothing more to do"], 1),
        (&["!Deploy", "Save the state", "!Fail the play"], 1),
        (&["!Try the mirror", "Use the origin", "!Deploy"], 1),
    ] {
        let report = report(playbook(tasks, failed));
        assert!(
            verdict(&report).contains("in “Deploy”"),
            "{tasks:?}: {}",
            verdict(&report)
        );
    }
}

#[test]
fn a_failure_stands_without_a_recap_unless_its_host_goes_on() {
    let failed = "TASK [Join] ***\nfatal: [a]: FAILED! => {\"msg\": \"no token\"}\n";
    for (sequel, expected) in [
        ("", "stuck"),
        ("ok: [b]\nTASK [Label] ***\nok: [b]\n", "stuck"),
        (
            "fatal: [b]: FAILED! => {\"msg\": \"no token\"}\n...ignoring\n",
            "stuck",
        ),
        ("...ignoring\n", "unknown"),
        ("TASK [Make a token] ***\n", "unknown"),
        ("TASK [Make a token] ***\nok: [a]\n", "unknown"),
    ] {
        assert_eq!(
            state(&report(format!("{failed}{sequel}"))),
            expected,
            "{sequel}"
        );
    }
}

#[test]
fn the_line_that_says_what_went_wrong_is_quoted() {
    let cases = [
        (
            r#"{"msg": "'size' is undefined\n\nThe error appears to be in 'a.yml'\n    ^ here\n"}"#,
            "'size' is undefined",
        ),
        (
            r#"{"msg": "non-zero return code", "stderr": "W0514 10:00:00.000000 1 a.go:1] old", "stdout": "the till is shut"}"#,
            "the till is shut",
        ),
        (
            r#"{"reason": "Could not find or access 'till.yml'"}"#,
            "Could not find or access 'till.yml'",
        ),
        (
            r#"{"msg": "non-zero return code", "stderr": "error execution phase preflight: [preflight] Some fatal errors occurred:\n\t[ERROR Port-6443]: Port 6443 is in use\nTo see the stack trace of this error execute with --v=5 or higher"}"#,
            "[ERROR Port-6443]: Port 6443 is in use",
        ),
        (
            r#"{"msg": "MODULE FAILURE\nSee stdout/stderr for the exact error", "module_stderr": "Shared connection to a closed.", "module_stdout": "Traceback (most recent call last):\n  File \"m.py\", line 1\nImportError: No module named yaml"}"#,
            "ImportError: No module named yaml",
        ),
        (
            r#"{"stderr": "retrying: dial tcp 192.0.2.1:2379: connect: connection refused\nError: context deadline exceeded"}"#,
            "Error: context deadline exceeded, after dial tcp 192.0.2.1:2379: connect: connection refused",
        ),
        (
            r#"{"assertion": "memory > 2", "msg": "Assertion failed"}"#,
            "Assertion failed: memory > 2",
        ),
        (
            r#"{"censored": "the output has been hidden"}"#,
            "its result is hidden by no_log",
        ),
        (
            r#"{"msg": "non-zero return code", "rc": 124, "stderr": ""}"#,
            "exit status 124, with no output",
        ),
        (
            r#"{"attempts": 60, "resources": [{"kind": "CephCluster", "metadata": {"name": "ceph"}}]}"#,
            "ran out of retries after 60 attempts, waiting for cephcluster/ceph",
        ),
        (
            "{\n    \"rc\": 1\n}\n\nSTDERR:\n\nerror: no such till\n\nMSG:\n\nnon-zero return code",
            "error: no such till",
        ),
    ];
    for (result, expected) in cases {
        let report = report(format!(
            "TASK [Open] ***\nfatal: [a]: FAILED! => {result}\nPLAY RECAP ***\n"
        ));
        assert_eq!(
            failures(&report),
            ["stuck".to_owned(), format!("Open {expected}")]
        );
    }
}

#[test]
fn an_error_is_fatal_unless_the_playbook_goes_on() {
    let error = "[ERROR]: no module named till\nOrigin: /srv/site.yml:4:5\n";
    let in_task = report(format!(
        "TASK [Open] [CHECK MODE] ***\n{error}{COLLECT_LOGS}"
    ));
    assert_eq!(failures(&in_task), ["stuck", "Open no module named till"]);
    let before_any_play = report(error);
    assert_eq!(state(&before_any_play), "stuck");
    assert!(
        before_any_play["findings"]
            .to_string()
            .contains("no module named till")
    );
}

#[test]
fn a_banner_that_comes_with_its_result_is_timed_from_before_it() {
    let clock = |second: u32| {
        format!(
            "Wednesday 14 May 2025  10:00:{second:02} +0000 (0:00:00.010)       0:00:00.020 ****\n"
        )
    };
    let profiled = format!(
        "PLAY [all] ***\n{}{}TASK [Pull] ***\nok: [a]\n{}FAILED - RETRYING: [a]: Check (5 retries left).\n\
         FAILED - RETRYING: [a]: Check (4 retries left).\nTASK [etcd : Check] ***\nok: [a]\n\
         PLAY RECAP ***\na : ok=2 changed=0 unreachable=0 failed=0\n{}",
        clock(1),
        clock(2),
        clock(9),
        clock(30)
    );
    assert_eq!(
        rows(
            &report(profiled)["tasks"],
            "name duration_s kind retries component"
        ),
        ["Pull 7.0 work 0 null", "etcd : Check 21.0 wait 2 etcd"]
    );
    let stamped = "2025-05-14T10:00:00Z PLAY [all] ***\n2025-05-14T10:00:08Z TASK [Pull] ***\n2025-05-14T10:00:08Z ok: [a]\n";
    assert_eq!(
        rows(&report(stamped)["tasks"], "name duration_s"),
        ["Pull 8.0"]
    );
}

#[test]
fn a_second_profile_and_another_form_of_date_change_no_time() {
    for stamp in [
        "Wednesday 14 May 2025  10:00:SS +0000",
        "2025-05-14T10:00:SS.000000",
    ] {
        let clock = |second: &str| {
            format!(
                "{} (0:00:00.010)       0:00:00.020 ****\n",
                stamp.replace("SS", second)
            )
            .repeat(2)
        };
        let text = format!(
            "TASK [one] ***\n{}ok: [a]\nTASK [two] ***\n{}ok: [a]\nPLAY RECAP ***\n{}",
            clock("01"),
            clock("05"),
            clock("25")
        );
        assert_eq!(
            rows(&report(text)["tasks"], "name duration_s"),
            ["one 4.0", "two 20.0"],
            "{stamp}"
        );
    }
}

#[test]
fn a_failure_stands_behind_a_wrapper_that_succeeds_until_its_task_is_run_again() {
    let failed = playbook(&["!Deploy"], 1);
    assert_eq!(state(&report(recorded("sh", &failed, 0))), "stuck");
    assert_eq!(state(&report(format!("{failed}{COLLECT_LOGS}"))), "stuck");
    assert_eq!(
        state(&report(failed + &playbook(&["Deploy"], 0))),
        "finished"
    );
}

#[test]
fn a_killed_playbook_is_not_finished_by_one_that_collects_logs() {
    for killed in [
        "PLAY [Shop] ***\nTASK [Deploy] ***\n",
        "PLAY [Shop] ***\nTASK [Prepare] ***\nok: [a]\nTASK [Deploy] ***\n",
        "PLAY [Shop] ***\nTASK [Deploy] ***\nok: [a]\n",
    ] {
        let one_file = report(recorded("sh", &format!("{killed}{COLLECT_LOGS}"), 0));
        assert_eq!(state(&one_file), "unknown", "{killed}");
        let folder = tempfile::tempdir().unwrap();
        write(&folder, "install.txt", killed);
        write(&folder, "logs.txt", COLLECT_LOGS);
        assert_eq!(
            state(&report_of_paths(&[folder.path()])),
            "unknown",
            "{killed}"
        );
    }
    let with_silent_task = "PLAY [One] ***\nTASK [Prepare] ***\nok: [a]\nTASK [Restart now] ***\nPLAY [Two] ***\n\
        TASK [Deploy] ***\nok: [a]\nPLAY RECAP ***\na : ok=2 changed=0 unreachable=0 failed=0\n";
    assert_eq!(state(&report(with_silent_task)), "finished");
}

#[test]
fn an_appended_log_gives_its_last_run() {
    let logged = |start: &str, process: u32, text: &str| {
        prefixed(
            &format!("2025-05-{start}:SS,000 p={process} u=ci n=ansible | "),
            text,
        )
    };
    let log = [
        logged("07 10:00", 1, &playbook(&["!Deploy"], 1)),
        logged("14 10:00", 2, &playbook(&["!Deploy"], 1)),
        logged("14 10:05", 3, &playbook(&["Deploy"], 0)),
        logged("14 10:06", 4, COLLECT_LOGS),
    ];
    let report = report(log.concat());
    assert_eq!(
        verdict(&report),
        "Finished in 1m04s: the installer ran 2 tasks."
    );
    assert!(report["findings"].to_string().contains("2 earlier runs"));
}

#[test]
fn molecule_s_borders_come_off_and_its_own_test_can_fail() {
    let stars = "*".repeat(68);
    let bordered = format!(
        "INFO     shop ➜ converge: Executing\n  ┌──────\n  │ TASK [Deploy]\n  │   {stars}\n\
         \x20 │ fatal: [a]: FAILED! => {{\"changed\": false, \"rc\": 1, \"stderr\": \"the chart was\n  │   not found\"}}\n\
         \x20 └─ Return code: 2 ───\nCRITICAL Ansible return code was 2\n"
    );
    for text in [timed(&bordered), bordered] {
        let expected = [
            "stuck",
            "molecule converge Ansible return code was 2",
            "Deploy the chart was not found",
        ];
        assert_eq!(failures(&report(text)), expected);
    }
    let changed_again = format!(
        "INFO     Running shop > idempotence\n{}CRITICAL Idempotence test failed because of the following tasks:\n*  => Deploy\n",
        playbook(&["Deploy"], 0)
    );
    assert_eq!(
        failures(&report(changed_again)),
        [
            "stuck",
            "molecule idempotence Idempotence test failed: Deploy changed again"
        ]
    );
}

#[test]
fn prefixed_streams_are_playbooks_side_by_side() {
    let report = report(timed(
        "==> [till] Starting deployment\n==> [store] Starting deployment\n[till/till] TASK [till : Deploy] ***\n\
         [store/db] TASK [db : Deploy] ***\n[till/till] fatal: [a]: FAILED! => {\"msg\": \"too late\"}\n\
         component till failed: exit status 2\n",
    ));
    assert_eq!(
        rows(
            &report["tasks"],
            "name parent component kind status duration_s"
        ),
        [
            "till null till work failed 5.0",
            "till : Wait for its turn 0 till queue ok 2.0",
            "store null store work running 4.0",
            "store : Wait for its turn 2 store queue ok 2.0",
            "till : Deploy 0 till work failed 2.0",
            "db : Deploy 2 store work running 2.0",
        ]
    );
    assert!(verdict(&report).contains("in “till : Deploy”"));
}

#[test]
fn under_the_free_strategy_a_task_begins_when_its_own_host_is_ready() {
    let clock = |second: u32| {
        format!(
            "Wednesday 14 May 2025  10:00:{second:02} +0000 (0:00:00.010)       0:00:00.020 ****\n"
        )
    };
    let text = format!(
        "PLAY [all] ***\n{}TASK [Quick] ***\nok: [a]\n{}TASK [Note] ***\nok: [a]\nTASK [Slow] ***\nok: [b]\n{}TASK [Check] ***\nok: [b]\n{}",
        clock(0),
        clock(5),
        clock(40),
        clock(42)
    );
    assert_eq!(
        rows(&report(text)["tasks"], "name duration_s"),
        ["Quick 5.0", "Slow 40.0", "Note null", "Check 2.0"]
    );
}
