//! Dumps of clusters that have lived on after their install, and logs that belong to another container.

use bringup::report::Format;
use bringup::sample::{ContainerLog, json_list};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::rig::{read, render, report, report_of_paths, rows, write};

fn stamp(clock: &str) -> String {
    format!("2025-05-14T{clock}.000000Z")
}

/// A pod with one container, `main`, in this state.
fn pod(name: &str, created: &str, phase: &str, container: &Value) -> Value {
    let ready = if container["ready"] == true {
        "True"
    } else {
        "False"
    };
    let since = container["state"]["running"]["startedAt"]
        .as_str()
        .map_or_else(|| stamp(created), str::to_owned);
    let mut container = container.clone();
    container["name"] = json!("main");
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": name, "namespace": "shop", "creationTimestamp": stamp(created), "labels": {"app": "till"}},
        "spec": {"nodeName": "a", "containers": [{"name": "main"}]},
        "status": {
            "phase": phase,
            "conditions": [{"type": "Ready", "status": ready, "lastTransitionTime": since}],
            "containerStatuses": [container],
        },
    })
}

fn owned(mut pod: Value) -> Value {
    pod["metadata"]["ownerReferences"] =
        json!([{"kind": "StatefulSet", "name": "till", "controller": true}]);
    pod
}

fn running(since: &str) -> Value {
    json!({"ready": true, "state": {"running": {"startedAt": stamp(since)}}})
}

fn ended(code: i32, at: &str) -> Value {
    json!({"terminated": {"exitCode": code, "startedAt": stamp(at), "finishedAt": stamp(at)}})
}

fn backing_off(code: i32, at: &str) -> Value {
    json!({"restartCount": 2, "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": ended(code, at)})
}

#[test]
fn a_pod_that_crashes_hours_later_does_not_reach_back_to_the_install() {
    let got = report(json_list(&[
        owned(pod("till-0", "10:00:00", "Running", &running("10:00:20"))),
        owned(pod(
            "till-1",
            "12:00:00",
            "Running",
            &backing_off(1, "12:02:30"),
        )),
    ]));
    assert_eq!(got["outcome"]["state"], "stuck");
    assert_eq!(got["path"][0]["start"], stamp("12:00:00"));
}

#[test]
fn a_pod_that_failed_and_was_replaced_is_not_still_crashing() {
    let failed = json!({"state": ended(1, "10:00:30")});
    let got = report(json_list(&[
        pod("setup-1", "10:00:00", "Failed", &failed),
        pod("setup-2", "10:01:00", "Running", &running("10:01:05")),
        pod("visitor", "12:00:00", "Running", &running("12:00:05")),
    ]));
    let waits = got["workloads"][0]["waits"].as_array().unwrap();
    assert_eq!(waits.last().unwrap()["end"], stamp("10:00:30"));
    assert_eq!(
        rows(&got["findings"], "severity text")[0],
        "warning Pod setup-1 in shop failed (exit 1)."
    );
}

#[test]
fn a_server_that_exits_with_no_error_has_not_crashed() {
    let objects = json_list(&[owned(pod(
        "till-0",
        "10:00:00",
        "Running",
        &backing_off(0, "10:02:00"),
    ))]);
    let text = render(&read(objects), "", Format::Text);
    assert!(
        text.contains("has exited 3 times with no error") && !text.contains("crashed"),
        "{text}"
    );
}

#[test]
fn an_init_container_s_error_does_not_explain_the_main_container_s_crash() {
    let log = |container: &str, text: &str| {
        ContainerLog {
            namespace: "shop".to_owned(),
            pod: "till-0".to_owned(),
            container: container.to_owned(),
            text: text.to_owned(),
        }
        .dumped()
    };
    let folder = tempdir().unwrap();
    let crashing = owned(pod(
        "till-0",
        "10:00:00",
        "Running",
        &backing_off(1, "10:02:00"),
    ));
    write(&folder, "shop/pods.json", json_list(&[crashing]));
    for (own_log, is_quoted) in [("starting\n", false), ("ERROR the kiln is cold\n", true)] {
        write(
            &folder,
            "shop/till-0/logs.txt",
            log("main", own_log) + &log("init", "lookup failed; retrying\n"),
        );
        let findings = rows(&report_of_paths(&[folder.path()])["findings"], "text").concat();
        assert!(
            findings.contains("has crashed") && !findings.contains("lookup failed"),
            "{findings}"
        );
        assert_eq!(findings.contains("the kiln is cold"), is_quoted);
    }
}
