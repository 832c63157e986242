//! What a recording asks for, what it keeps, and what it must not keep.

use bringup::base::time::Period;
use bringup::input::Operand;
use rustix::process::Signal;
use serde_json::json;

use super::mock::{Mock, Request};
use super::objects::{ago, api_server, condition, crashing, pod, ready, release};
use super::run::{Desk, until};
use crate::rig::{at, rows, try_read};

const API_LOG: &str = "run/pod-logs/kube-system/kube-apiserver-cp1/kube-apiserver.txt";

/// A record with the runtime's timestamp, at a time in one minute.
fn record(seconds: &str, text: &str) -> String {
    format!(
        "2025-05-14T10:00:{seconds}000000Z I0514 10:00:{seconds}000       1 server.go:1] {text}"
    )
}

fn start() -> (Mock, Desk) {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    (mock, desk)
}

#[test]
fn a_failed_install_is_stuck_on_its_crashing_pod_and_the_summary_is_the_replays_report() {
    let (mock, desk) = start();
    let running = desk.record_script(
        "echo 'PLAY [all] ***'; echo 'TASK [Wait for the till] ***'; read _; exit 3",
    );
    desk.until_saved("HEARTBEAT");
    mock.with(|state| {
        let log = [format!(
            "{} KeyError: no price list at db://till:hunter2@db",
            ago(199)
        )];
        state.previous_logs.insert("till".to_owned(), log.into());
        state.apply(pod("shop", "till"));
        state.apply(crashing(pod("shop", "till")));
    });
    let ended = running.type_line("").end();

    assert_eq!(ended.status, Some(3));
    let report = desk.report();
    assert_eq!(
        rows(&json!([report["outcome"]]), "state object cause"),
        ["stuck Pod/till crash"]
    );
    assert_eq!(rows(&report["tasks"], "name"), ["Wait for the till"]);
    let replay = desk.bringup(&["report", "run"]).end().stdout;
    assert!(
        replay.contains("KeyError: no price list at db://till:***@db"),
        "{replay}"
    );
    assert_eq!(
        ended.stdout,
        "PLAY [all] ***\nTASK [Wait for the till] ***\n"
    );
    assert!(ended.stderr.ends_with(&format!("\n{replay}")), "{ended:?}");
}

#[test]
fn a_pod_that_was_deleted_keeps_its_wait_and_is_not_unready() {
    let (mock, desk) = start();
    let mut hook = pod("shop", "hook");
    hook["status"]["conditions"] = json!([condition("PodScheduled", "False", 300)]);
    mock.apply(hook.clone());
    let running = desk.record();
    desk.until_saved("hook");
    mock.with(|state| state.delete(&hook));
    desk.until_saved("DELETED");
    running.interrupt();

    let workloads = &desk.report()["workloads"];
    assert_eq!(rows(workloads, "object cause"), ["Pod/hook null"]);
    assert_eq!(rows(&workloads[0]["waits"], "cause"), ["scheduling"]);
}

#[test]
fn each_kind_costs_one_paged_list_and_one_watch_and_nothing_is_written() {
    let (mock, desk) = start();
    for number in 0..1100 {
        mock.apply(pod("shop", &format!("web-{number}")));
    }
    assert_eq!(desk.record_script("true").end().status, Some(0));

    assert_eq!(desk.changes().len(), 1100);
    let requests = mock.with(|state| state.requests.clone());
    assert!(requests.iter().all(|request| request.method == "GET"));
    let sorted_resources = |is_wanted: fn(&Request) -> bool| {
        let mut resources: Vec<&str> = requests
            .iter()
            .filter(|request| is_wanted(request) && !request.is_probe())
            .map(Request::resource)
            .collect();
        resources.sort_unstable();
        resources.join(" ")
    };
    let all = "apiservices configmaps customresourcedefinitions daemonsets deployments events jobs nodes persistentvolumeclaims pods replicasets secrets services statefulsets";
    assert_eq!(sorted_resources(|request| request.has("watch")), all);
    assert_eq!(
        sorted_resources(|request| !request.has("watch") && !request.query.contains_key("continue")),
        all
    );
    assert_eq!(
        sorted_resources(|request| request.query.contains_key("continue")),
        "pods pods"
    );

    let manual = include_str!("../../../docs/watch.md");
    let role = manual
        .split_once("kind: ClusterRole")
        .unwrap()
        .1
        .split_once("```")
        .unwrap()
        .0;
    assert!(all.split(' ').all(|resource| role.contains(resource)));
}

#[test]
fn no_secret_reaches_the_disk() {
    let (mock, desk) = start();
    let mut web = crashing(pod("shop", "web"));
    web["metadata"]["annotations"] =
        json!({"kubectl.kubernetes.io/last-applied-configuration": "hunter2"});
    web["spec"]["containers"][0]["args"] = json!(["hunter2"]);
    web["spec"]["containers"][0]["env"] = json!([
        {"name": "ADMIN", "value": "hunter2"},
        {"name": "DEPENDENCY_JOBS", "value": "db-sync"},
    ]);
    web["status"]["message"] = "cannot reach amqp://web:hunter2@queue".into();
    mock.with(|state| {
        state.previous_logs.insert(
            "web".to_owned(),
            vec![format!("{} failed with password=hunter2", ago(199))],
        );
        state.logs.insert(
            "kube-apiserver-cp1".to_owned(),
            vec![record("01.000", "GET /x?token=hunter2")],
        );
        for object in [web, release("shop"), api_server("kube-system")] {
            state.apply(object);
        }
    });
    let script = "echo password=hunter2; printf -- '-----BEGIN PRIVATE KEY-----\nhunter2hunter2hunter2\n' >&2; read _";
    let running = desk.record_script(script);
    desk.until_in(API_LOG, "token=***");
    let ended = running.type_line("").end();

    assert!(
        ended.stdout.starts_with("password=hunter2\n"),
        "what passes through is not changed"
    );
    let saved = desk.all_saved();
    assert!(!saved.contains("hunter2"), "{saved}");
    for kept in [
        "db-sync",
        "sh.helm.release.v1.shop.v1",
        "failed with password=***",
        "amqp://web:***@queue",
    ] {
        assert!(saved.contains(kept), "{kept}");
    }
    let requests = mock.with(|state| state.requests.clone());
    for request in requests
        .iter()
        .filter(|request| request.resource() == "secrets")
    {
        assert!(
            request.headers["accept"].contains("as=PartialObjectMetadata")
                && !request.headers["accept"].contains(',')
        );
        assert_eq!(request.query["labelSelector"], "owner=helm");
    }
}

#[test]
fn a_change_to_fields_that_are_dropped_is_not_saved() {
    let (mock, desk) = start();
    let mut web = pod("shop", "web");
    mock.apply(web.clone());
    let running = desk.record();
    desk.until_saved("web");
    web["metadata"]["annotations"] = json!({"touched": "yes"});
    mock.apply(web.clone());
    mock.apply(ready(web));
    desk.until_saved("Running");
    running.interrupt();
    assert_eq!(desk.changes(), ["ADDED web", "MODIFIED web"]);
}

#[test]
fn a_name_from_the_server_cannot_lead_out_of_the_folder() {
    let (mock, desk) = start();
    mock.with(|state| {
        state
            .previous_logs
            .insert("web".to_owned(), vec![format!("{} error", ago(199))]);
        state.apply(crashing(pod("../../tmp", "web")));
    });
    desk.record_script("true").end();
    assert_eq!(desk.changes(), ["ADDED web"]);
    assert_eq!(desk.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn the_api_servers_log_is_followed_through_a_restart_with_no_line_twice() {
    let (mock, desk) = start();
    let name = || "kube-apiserver-cp1".to_owned();
    let lines = [
        record("01.100", "first"),
        record("01.700", "one of two at this time"),
        record("01.700", "the other, and its last words"),
        record("05.000", "restarted"),
        record("30.000", "in a new pod"),
    ];
    mock.with(|state| {
        state.logs.insert(name(), lines[..2].to_vec());
        state.apply(api_server("kube-system"));
        state.apply(api_server("hosted-cluster"));
    });
    let running = desk.record();
    desk.until_in(API_LOG, "one of two");
    mock.with(|state| {
        state.end_streams();
        state.previous_logs.insert(name(), lines[..3].to_vec());
        state.logs.insert(name(), lines[3..4].to_vec());
    });
    desk.until_in(API_LOG, "restarted");
    assert_eq!(desk.gaps(), [""; 0]);

    mock.with(|state| {
        state.end_streams();
        state.previous_logs.clear();
        state.logs.insert(name(), lines[4..].to_vec());
    });
    desk.until_in(API_LOG, "in a new pod");
    running.interrupt();
    assert_eq!(desk.read(API_LOG), lines.join("\n") + "\n");
    assert_eq!(desk.gaps(), ["the log of kube-apiserver-cp1"]);
    assert_eq!(desk.report()["records"], 5);
    assert_eq!(desk.notices(""), [""; 0]);
    assert!(!desk.path("run/pod-logs/hosted-cluster").exists());
}

#[test]
fn a_managed_cluster_is_said_to_have_no_api_server_pod() {
    let (mock, desk) = start();
    mock.apply(ready(pod("shop", "web")));
    let running = desk.record();
    desk.until_in("stderr", "bringup: The recorder found no API server pod");
    running.end_by(Signal::TERM);
    assert_eq!(desk.notices("no API server pod").len(), 1);
    assert_eq!(rows(&desk.report()["workloads"], "object"), ["Pod/web"]);
}

#[test]
fn one_namespace_still_has_the_api_servers_log() {
    let (mock, desk) = start();
    mock.with(|state| {
        state.logs.insert(
            "kube-apiserver-cp1".to_owned(),
            vec![record("01.000", "serving")],
        );
        for object in [
            pod("shop", "web"),
            pod("mail", "relay"),
            api_server("kube-system"),
        ] {
            state.apply(object);
        }
    });
    let running = desk.bringup(&["record", "run", "-n", "shop"]);
    until("the log", || desk.read(API_LOG).contains("serving"));
    running.interrupt();
    assert_eq!(desk.changes(), ["ADDED web"]);
}

#[test]
fn times_are_put_on_the_clusters_clock_even_those_from_before_it_answered() {
    let (mock, desk) = start();
    mock.with(|state| {
        state.date = Some("Wed, 14 May 2025 10:00:00 GMT");
        state.is_down = true;
    });
    let running = desk.record_script("echo 'TASK [Early] ***'; read _; echo 'TASK [Late] ***'");
    desk.until_in("run/output.txt", "Early");
    mock.with(|state| state.is_down = false);
    desk.until_saved("HEARTBEAT");
    running.type_line("").end();

    let snapshot = try_read(vec![Operand::Path(desk.path("run"))]).unwrap();
    let around = Period::new(at("2025-05-14T09:50:00Z"), at("2025-05-14T10:10:00Z"));
    let span = snapshot.timeline.cluster.span().unwrap();
    assert!(
        around.start < span.start && span.end < around.end,
        "{span:?}"
    );
    let starts = rows(&desk.report()["tasks"], "start");
    assert!(
        starts.len() >= 2 && starts.iter().all(|start| start.starts_with("2025-05-14")),
        "{starts:?}"
    );
    assert_eq!(snapshot.damage(), None);
    assert_eq!(desk.notices("off the cluster's").len(), 1);
}
