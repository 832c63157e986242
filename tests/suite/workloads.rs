//! The facts about one workload, as Kubernetes and Helm define them. Times are seconds after ten o'clock.

#![expect(
    clippy::needless_pass_by_value,
    reason = "objects are built from literals"
)]

use bringup::base::time::Duration;
use bringup::sample::json_list;
use serde_json::{Value, json};

use crate::rig::{at, read, report};

const DAY: i64 = 86_400;

fn stamp(seconds: i64) -> String {
    bringup::formats::recording::entry::timestamp(
        at("2025-05-14T10:00:00Z") + Duration::secs(seconds),
    )
}

fn seconds(time: &Value) -> i64 {
    (at(time.as_str().unwrap()) - at("2025-05-14T10:00:00Z")).as_secs()
}

/// `base` with the members of `more` merged in.
pub fn with(mut base: Value, more: Value) -> Value {
    for (key, value) in more.as_object().unwrap() {
        base[key] = match (base[key].take(), value) {
            (own @ Value::Object(_), Value::Object(_)) => with(own, value.clone()),
            _ => value.clone(),
        };
    }
    base
}

pub fn object(kind: &str, name: &str, created: i64, more: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "shop", "uid": name, "creationTimestamp": stamp(created)});
    with(
        json!({"apiVersion": "v1", "kind": kind, "metadata": metadata}),
        more,
    )
}

fn owned_by(kind: &str, name: &str) -> Value {
    json!({"metadata": {"ownerReferences": [{"kind": kind, "name": name}]}})
}

pub fn condition(name: &str, status: &str, since: i64) -> Value {
    json!({"type": name, "status": status, "lastTransitionTime": stamp(since)})
}

pub fn running(since: i64, is_ready: bool) -> Value {
    json!({"name": "main", "ready": is_ready, "state": {"running": {"startedAt": stamp(since)}}})
}

pub fn waiting(reason: &str, message: &str) -> Value {
    json!({"name": "main", "state": {"waiting": {"reason": reason, "message": message}}})
}

pub fn ended(code: i32, reason: &str, start: i64, end: i64) -> Value {
    json!({"terminated": {"exitCode": code, "reason": reason, "startedAt": stamp(start), "finishedAt": stamp(end)}})
}

pub fn restarted(container: Value, times: u32, last: Value) -> Value {
    with(container, json!({"restartCount": times, "lastState": last}))
}

/// A pod whose readiness, which is its container's, last changed at `changed`.
pub fn pod(name: &str, created: i64, changed: i64, container: Value) -> Value {
    let ready = if container["ready"] == true {
        "True"
    } else {
        "False"
    };
    let conditions = [
        condition("PodScheduled", "True", created),
        condition("Ready", ready, changed),
    ];
    let more = json!({
        "spec": {"nodeName": "n1", "restartPolicy": "Always", "containers": [{"name": "main"}]},
        "status": {"phase": "Running", "conditions": conditions, "containerStatuses": [container]},
    });
    object("Pod", name, created, more)
}

fn replica(set: &str, created: i64, changed: i64, container: Value) -> Value {
    with(
        pod(&format!("{set}-x2k4q"), created, changed, container),
        owned_by("ReplicaSet", set),
    )
}

pub fn event(about: &str, reason: &str, message: &str, first: i64, last: i64) -> Value {
    let (kind, name) = about.split_once('/').unwrap();
    let more = json!({
        "involvedObject": {"kind": kind, "name": name, "namespace": "shop"},
        "type": "Warning", "reason": reason, "message": message,
        "firstTimestamp": stamp(first), "lastTimestamp": stamp(last), "count": 1 + (last - first) / 10,
    });
    object("Event", &format!("{name}.{reason}.{first}"), first, more)
}

/// It only moves the end of the input.
pub fn clock(now: i64) -> Value {
    event("Ingress/front", "Sync", "Scheduled for sync", now, now)
}

pub fn deployment(revision: u32, progress: (&str, i64), status: Value) -> Value {
    let (reason, time) = progress;
    let progressing = json!({"type": "Progressing", "status": "True", "reason": reason, "lastUpdateTime": stamp(time)});
    let more = json!({
        "metadata": {"generation": revision, "annotations": {"deployment.kubernetes.io/revision": revision.to_string()}},
        "spec": {"replicas": 1},
        "status": with(json!({"observedGeneration": revision, "conditions": [progressing]}), status),
    });
    object("Deployment", "till", 0, more)
}

fn whole() -> Value {
    json!({"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1})
}

fn replica_set(name: &str, revision: u32, created: i64) -> Value {
    let annotations = json!({"metadata": {"annotations": {"deployment.kubernetes.io/revision": revision.to_string()}}});
    object(
        "ReplicaSet",
        name,
        created,
        with(annotations, owned_by("Deployment", "till")),
    )
}

/// `ready 20: sandbox 0-1, readiness 1-20`, or with the cause in place of `ready 20`.
fn story(objects: &[Value]) -> String {
    let report = report(json_list(objects));
    let workload = &report["workloads"][0];
    let ready = workload["ready"]
        .as_str()
        .map(|_| format!("ready {}", seconds(&workload["ready"])));
    let state: Vec<String> = ready
        .into_iter()
        .chain(workload["cause"].as_str().map(str::to_owned))
        .collect();
    let wait = |wait: &Value| {
        format!(
            "{} {}-{}",
            wait["cause"].as_str().unwrap(),
            seconds(&wait["start"]),
            seconds(&wait["end"])
        )
    };
    let waits: Vec<String> = workload["waits"]
        .as_array()
        .unwrap()
        .iter()
        .map(wait)
        .collect();
    format!("{}: {}", state.join(", "), waits.join(", "))
}

fn first_workload(objects: &[Value]) -> bringup::analysis::install::Workload {
    read(json_list(objects)).install.workloads[0].clone()
}

#[test]
fn a_long_wait_does_not_vanish() {
    for ready in [600, 602, 3000] {
        let expected = format!("ready {ready}: sandbox 0-1, readiness 1-{ready}");
        assert_eq!(story(&[pod("db", 0, ready, running(1, true))]), expected);
    }
    let probed = event(
        "Pod/db",
        "Unhealthy",
        "Readiness probe failed: 503",
        5,
        7190,
    );
    assert_eq!(
        story(&[pod("db", 0, 7200, running(1, true)), probed]),
        "ready 7200: sandbox 0-1, readiness 1-7200"
    );
}

#[test]
fn a_restart_that_overwrote_the_first_readiness_gives_no_wait() {
    for (time, container) in [
        (4 * DAY, running(4 * DAY, true)),
        (
            4 * DAY,
            restarted(
                running(4 * DAY, true),
                3,
                ended(1, "Error", 4 * DAY - 9, 4 * DAY - 8),
            ),
        ),
        (
            1200,
            restarted(running(1200, true), 1, ended(1, "Error", 1, 1199)),
        ),
        (
            300,
            restarted(running(300, true), 1, ended(255, "Unknown", 1, 290)),
        ),
    ] {
        let workload = first_workload(&[pod("db", 0, time, container), clock(time + 600)]);
        assert!(
            workload.is_readiness_lost && workload.waits.is_empty() && workload.trouble.is_none(),
            "{time}"
        );
    }
}

#[test]
fn a_deployment_keeps_its_first_readiness_when_its_pod_is_replaced() {
    let objects = |container| {
        [
            deployment(1, ("NewReplicaSetAvailable", 30), whole()),
            replica_set("till-a", 1, 0),
            replica("till-a", DAY, DAY + 5, container),
            clock(DAY + 200),
        ]
    };
    assert_eq!(
        story(&objects(running(DAY + 1, true))),
        "ready 30: unknown 0-30"
    );
    assert_eq!(
        story(&objects(waiting("ErrImagePull", "no"))),
        "ready 30, image-error: unknown 0-30"
    );
}

#[test]
fn the_waits_of_an_upgrade_begin_with_its_rollout() {
    let upgrade = 90 * DAY;
    let objects = |progress, status, changed, container| {
        [
            deployment(2, progress, status),
            replica_set("till-a", 1, 0),
            replica("till-a", 0, 20, running(1, true)),
            replica_set("till-b", 2, upgrade),
            replica("till-b", upgrade, changed, container),
            clock(upgrade + 100),
        ]
    };
    let done = objects(
        ("NewReplicaSetAvailable", upgrade + 40),
        whole(),
        upgrade + 40,
        running(upgrade, true),
    );
    assert_eq!(
        story(&done),
        format!("ready {0}: readiness {upgrade}-{0}", upgrade + 40)
    );
    let status = with(whole(), json!({"replicas": 2}));
    let held = objects(
        ("ReplicaSetUpdated", upgrade),
        status,
        upgrade,
        waiting("ImagePullBackOff", ""),
    );
    assert_eq!(
        story(&held),
        format!("image-error: image-error {upgrade}-{}", upgrade + 100)
    );
}

#[test]
fn a_deployment_alone_tells_that_its_new_pod_is_not_ready() {
    let status = with(whole(), json!({"replicas": 2}));
    let under_way = first_workload(&[
        deployment(2, ("ReplicaSetUpdated", 50), status.clone()),
        clock(200),
    ]);
    assert!(under_way.ready.is_none() && under_way.trouble.is_some() && !under_way.has_failed);
    assert!(first_workload(&[deployment(2, ("ProgressDeadlineExceeded", 650), status)]).has_failed);
    let unseen = with(
        deployment(1, ("NewReplicaSetAvailable", 9), whole()),
        json!({"metadata": {"generation": 2}}),
    );
    assert_eq!(story(&[unseen]), "reconcile: ");
}

#[test]
fn a_rollout_that_was_rolled_back_or_fixed_keeps_its_fault() {
    let failure = event(
        "Pod/till-b-x2k4q",
        "Failed",
        "Failed to pull image \"a\": manifest unknown",
        5000,
        5060,
    );
    let rolled_back = [
        deployment(3, ("NewReplicaSetAvailable", 5070), whole()),
        replica_set("till-a", 3, 0),
        replica("till-a", 0, 20, running(1, true)),
        replica_set("till-b", 2, 5000),
        failure.clone(),
    ];
    assert_eq!(story(&rolled_back), "ready 5070: image-error 5000-5070");
    let fixed = [
        deployment(3, ("NewReplicaSetAvailable", 5080), whole()),
        replica_set("till-b", 2, 5000),
        replica_set("till-c", 3, 5070),
        replica("till-c", 5070, 5080, running(5070, true)),
        failure,
    ];
    assert_eq!(
        story(&fixed),
        "ready 5080: image-error 5000-5070, readiness 5070-5080"
    );
}

#[test]
fn a_crash_loop_is_not_ready_until_an_attempt_outlives_the_last() {
    let looping = pod(
        "db",
        0,
        298,
        restarted(running(298, true), 6, ended(1, "Error", 130, 134)),
    );
    assert_eq!(story(&[looping.clone(), clock(300)]), "crash: crash 0-300");
    assert_eq!(story(&[looping, clock(400)]), "ready 298: crash 0-298");
    let exits = with(
        json!({"name": "main", "state": ended(0, "Completed", 90, 91)}),
        json!({"restartCount": 4}),
    );
    assert_eq!(
        story(&[pod("db", 0, 0, exits), clock(100)]),
        "crash: crash 0-100"
    );
}

#[test]
fn a_crash_loop_that_began_later_is_timed_from_then() {
    let container = restarted(
        waiting(
            "CrashLoopBackOff",
            "back-off 1m20s restarting failed container=main",
        ),
        4,
        ended(1, "Error", DAY - 1, DAY),
    );
    assert_eq!(
        story(&[pod("db", 0, DAY, container), clock(DAY + 30)]),
        format!("crash: crash {}-{}", DAY - 70, DAY + 30)
    );
}

#[test]
fn a_native_sidecar_holds_the_next_container_until_it_has_started() {
    let with_sidecar = |main: Value, changed, sidecar: Value| {
        let more = json!({
            "spec": {"initContainers": [{"name": "proxy", "restartPolicy": "Always"}]},
            "status": {"initContainerStatuses": [with(sidecar, json!({"name": "proxy"}))]},
        });
        [with(pod("db", 0, changed, main), more), clock(100)]
    };
    assert_eq!(
        story(&with_sidecar(
            waiting("PodInitializing", ""),
            0,
            running(0, false)
        )),
        "init: init 0-100"
    );
    assert_eq!(
        story(&with_sidecar(running(30, true), 40, running(0, true))),
        "ready 40: init 0-30, readiness 30-40"
    );
    let crashing = restarted(
        waiting("CrashLoopBackOff", ""),
        3,
        ended(1, "Error", 80, 81),
    );
    assert_eq!(
        story(&with_sidecar(waiting("PodInitializing", ""), 0, crashing)),
        "crash: crash 0-100"
    );
}

#[test]
fn min_ready_seconds_delay_readiness_and_no_pods_need_no_wait() {
    let objects = |status, now| {
        let owner = deployment(1, ("ReplicaSetUpdated", 0), status);
        [
            with(owner, json!({"spec": {"minReadySeconds": 40}})),
            replica("till-a", 0, 3, running(0, true)),
            clock(now),
        ]
    };
    assert_eq!(
        story(&objects(whole(), 60)),
        "ready 43: readiness 0-3, readiness 3-43"
    );
    let unavailable = with(whole(), json!({"availableReplicas": 0}));
    assert_eq!(
        story(&objects(unavailable, 20)),
        "readiness: readiness 0-3, readiness 3-20"
    );
    let idle = with(
        deployment(1, ("NewReplicaSetAvailable", 0), json!({})),
        json!({"spec": {"replicas": 0}}),
    );
    assert_eq!(story(&[idle]), "ready 0: ");
}

fn job_pod(name: &str, created: i64, phase: &str, container: Value) -> Value {
    let more = json!({"spec": {"restartPolicy": "Never"}, "status": {"phase": phase}});
    with(
        with(pod(name, created, created, container), more),
        owned_by("Job", "sync"),
    )
}

#[test]
fn a_job_ends_when_all_its_pods_have_or_when_it_fails() {
    let done = json!({"name": "main", "state": ended(0, "Completed", 0, 5)});
    let queue = [
        object("Job", "sync", 0, json!({"spec": {"parallelism": 2}})),
        job_pod("sync-a", 0, "Succeeded", done),
        job_pod("sync-b", 0, "Running", running(0, true)),
        clock(50),
    ];
    assert_eq!(story(&queue), "running: running 0-50");

    let failed = [
        object(
            "Job",
            "sync",
            0,
            json!({"status": {"conditions": [condition("Failed", "True", 9)]}}),
        ),
        job_pod(
            "sync-a",
            0,
            "Failed",
            json!({"name": "main", "state": ended(1, "Error", 0, 7)}),
        ),
        clock(DAY),
    ];
    assert_eq!(story(&failed), "crash: crash 0-9");
    assert!(first_workload(&failed).has_failed);
}

#[test]
fn a_deleted_job_has_its_failure_and_its_cause_in_its_events() {
    let created = event("Job/sync", "SuccessfulCreate", "Created pod: sync-a", 0, 0);
    let started = event("Pod/sync-a", "Started", "Started container main", 0, 0);
    let not_pulled = event(
        "Pod/sync-a",
        "Failed",
        "Failed to pull image \"a\": manifest unknown",
        0,
        10,
    );
    for (step, reason, expected) in [
        (&started, "BackoffLimitExceeded", "crash: crash 0-20"),
        (&started, "DeadlineExceeded", "running: running 0-20"),
        (
            &not_pulled,
            "DeadlineExceeded",
            "image-error: image-error 0-20",
        ),
    ] {
        let objects = [
            created.clone(),
            step.clone(),
            event("Job/sync", reason, "Job failed", 20, 20),
            pod("other", 30, 31, running(31, true)),
        ];
        assert_eq!(story(&objects), expected);
        assert!(first_workload(&objects).has_failed);
    }
}

#[test]
fn a_suspended_job_is_not_refused() {
    let status =
        json!({"completionTime": stamp(75), "conditions": [condition("Suspended", "False", 70)]});
    let objects = [
        object("Job", "sync", 0, json!({"status": status})),
        job_pod(
            "sync-a",
            70,
            "Succeeded",
            json!({"name": "main", "state": ended(0, "Completed", 70, 75)}),
        ),
    ];
    assert_eq!(story(&objects), "ready 75: reconcile 0-70, running 70-75");
}

#[test]
fn a_pull_and_a_probe_keep_their_figures() {
    let probe = json!({"spec": {"containers": [{"name": "main", "readinessProbe": {"periodSeconds": 60, "initialDelaySeconds": 15}}]}});
    let pulled =
        "Successfully pulled image \"a\" in 10s (40s including waiting). Image size: 1 bytes.";
    let workload = first_workload(&[
        with(pod("db", 0, 100, running(40, true)), probe),
        event("Pod/db", "Pulling", "Pulling image \"a\"", 0, 0),
        event("Pod/db", "Pulled", pulled, 40, 40),
    ]);
    let pull = workload.waits[0].pull.unwrap();
    let probe = workload.waits[1].probe.unwrap();
    let figures = [pull.own, pull.including_waiting, probe.period, probe.delay];
    assert_eq!(figures.map(Duration::as_secs), [10, 40, 60, 15]);
}

#[test]
fn a_daemon_set_names_the_one_node_that_lags() {
    let lagging = |last_ready| {
        let on = |node: &str, ready| {
            let pod = with(
                pod(&format!("agent-{node}"), 0, ready, running(1, true)),
                owned_by("DaemonSet", "agent"),
            );
            with(pod, json!({"spec": {"nodeName": node}}))
        };
        first_workload(&[on("n1", 20), on("n2", last_ready), on("n3", 22)]).lagging_node
    };
    assert_eq!(lagging(400).as_deref(), Some("n2"));
    assert_eq!(lagging(25), None);
}

#[test]
fn a_release_returns_when_helm_did() {
    let revision = |kind, number: u32, created, status, modified: i64, written| {
        let modified = at("2025-05-14T10:00:00Z").0 / 1_000_000 + modified;
        let metadata = json!({
            "labels": {"owner": "helm", "status": status, "modifiedAt": modified.to_string()},
            "managedFields": [{"fieldsV1": {"f:data": {}}, "time": stamp(written)}],
        });
        object(
            kind,
            &format!("sh.helm.release.v1.shop.v{number}"),
            created,
            json!({"metadata": metadata}),
        )
    };
    // Newer Helms keep the first revision's label in both, and older ones set it anew in both.
    for (kind, labels, expected) in [
        ("Secret", [5, 5], [Some(5), Some(44)]),
        ("ConfigMap", [44, 44], [None, Some(44)]),
    ] {
        let objects = [
            revision(kind, 2, 15, "deployed", labels[1], 44),
            revision(kind, 1, 0, "superseded", labels[0], 44),
        ];
        for text in [json_list(&objects), bringup::sample::yaml_list(&objects)] {
            let snapshot = read(text);
            let releases = snapshot.timeline.cluster.releases();
            let ends: Vec<_> = releases
                .map(|(release, _)| Some((release.end? - at("2025-05-14T10:00:00Z")).as_secs()))
                .collect();
            assert_eq!(ends, expected);
        }
    }
}
