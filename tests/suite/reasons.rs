//! Why something is stuck, and what to do next.

use bringup::formats::reasons::{BUILT_IN, Fact};
use bringup::sample::{ContainerLog, json_list};
use serde_json::{Value, json};
use strum::VariantNames;

use crate::cli::Shell;
use crate::rig::{report, write};
use crate::workloads::{
    clock, condition, deployment, ended, event, object, pod, restarted, running, waiting, with,
};

fn outcome(objects: &[Value], log: &str) -> Value {
    let log = ContainerLog {
        namespace: "shop".to_owned(),
        pod: "till".to_owned(),
        container: "main".to_owned(),
        text: format!("{log}\n"),
    };
    let objects = [objects, &[clock(200)]].concat();
    report(json_list(&objects) + &log.dumped())["outcome"].take()
}

/// `expected` is the cause and the reason, and `words` are in the sentence.
#[track_caller]
fn assert_reason(outcome: &Value, expected: &str, words: &str) {
    let reason = outcome["reason"].as_str().unwrap_or("none");
    assert_eq!(
        format!("{} {reason}", outcome["cause"].as_str().unwrap()),
        expected,
        "{outcome:#}"
    );
    assert!(
        outcome["text"].as_str().unwrap().contains(words),
        "{outcome:#}"
    );
    assert!(outcome["next"][0].is_string(), "{outcome:#}");
}

fn unscheduled(spec: Value) -> Value {
    let spec = with(
        json!({"containers": [{"name": "main", "resources": {"requests": {"cpu": "8"}}}]}),
        spec,
    );
    object(
        "Pod",
        "till",
        0,
        json!({"spec": spec, "status": {"phase": "Pending"}}),
    )
}

fn crashing(name: &str) -> Value {
    pod(
        name,
        0,
        0,
        restarted(
            waiting("CrashLoopBackOff", ""),
            4,
            ended(1, "Error", 150, 151),
        ),
    )
}

#[test]
fn every_built_in_rule_can_match_and_be_said() {
    for rule in &BUILT_IN.rules {
        assert_eq!(rule.check(), Ok(()));
    }
}

#[test]
fn a_refusal_names_what_refuses() {
    for (message, reason, words) in [
        (
            "pods \"a\" is forbidden: exceeded quota: small, requested: cpu=2,pods=1, used: cpu=3,pods=4, limited: cpu=4,pods=4",
            "quota",
            "small allows cpu=4,pods=4",
        ),
        (
            "pods \"a\" is forbidden: failed quota: small: must specify limits.cpu for: main",
            "quota",
            "requires limits.cpu",
        ),
        (
            "pods \"a\" is forbidden: error looking up service account shop/quota: serviceaccount \"quota\" not found",
            "service-account",
            "account quota does not",
        ),
        (
            "Internal error occurred: failed calling webhook \"a.dev\": no endpoints available for service \"a\"",
            "webhook",
            "a.dev",
        ),
        (
            "pods \"webhook\" is forbidden: violates PodSecurity \"restricted:latest\": privileged",
            "policy",
            "restricted:latest",
        ),
        ("the kiln is cold", "none", "has its pod refused"),
    ] {
        let objects = [
            deployment(1, ("NewReplicaSetCreated", 0), json!({})),
            event(
                "ReplicaSet/till-a",
                "FailedCreate",
                &format!("Error creating: {message}"),
                0,
                190,
            ),
        ];
        assert_reason(
            &outcome(&objects, ""),
            &format!("admission {reason}"),
            words,
        );
    }
}

#[test]
fn the_reason_is_what_rules_out_the_nodes_that_the_pod_could_use() {
    let control_plane = "1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }";
    for (objections, expected, words) in [
        (
            "1 node(s) were unschedulable, 2 Insufficient cpu",
            "scheduling insufficient-cpu",
            "asks for 8 CPU",
        ),
        (
            "3 Insufficient memory",
            "scheduling insufficient-memory",
            "memory",
        ),
        (
            "3 Insufficient example.com/gpu",
            "scheduling insufficient-resource",
            "of example.com/gpu.",
        ),
        (
            "3 node(s) didn't match Pod's node affinity/selector",
            "scheduling node-selector",
            "has disk=ssd",
        ),
        (
            "3 node(s) had untolerated taint {volume: slow}",
            "scheduling taint",
            "taint volume",
        ),
        (
            "3 node(s) were unschedulable",
            "scheduling cordoned",
            "cordoned",
        ),
        (
            "3 node(s) didn't match pod anti-affinity rules",
            "scheduling pod-affinity",
            "other pods",
        ),
        (
            "3 node(s) didn't have free ports for the requested pod ports",
            "scheduling host-port",
            "host port",
        ),
        (
            "persistentvolumeclaim \"data\" not found",
            "storage claim-missing",
            "claim data",
        ),
        (
            "pod has unbound immediate PersistentVolumeClaims",
            "storage claim-unbound",
            "not bound",
        ),
    ] {
        let message = format!(
            "0/4 nodes are available: {control_plane}, {objections}. preemption: not helpful."
        );
        let objects = [
            unscheduled(json!({"nodeSelector": {"disk": "ssd"}})),
            event("Pod/till", "FailedScheduling", &message, 0, 0),
        ];
        assert_reason(&outcome(&objects, ""), expected, words);
    }
    assert_reason(
        &outcome(&[unscheduled(json!({}))], ""),
        "scheduling no-scheduler",
        "no scheduler",
    );
    let row =
        report("NAME   READY   STATUS    RESTARTS   AGE\ntill   0/1     Pending   0          8m\n");
    assert_reason(&row["outcome"], "scheduling none", "has not been scheduled");
}

#[test]
fn a_selector_is_not_blamed_if_its_node_is_cordoned() {
    let node = |name, disk, is_cordoned| {
        let more = json!({
            "metadata": {"namespace": "", "labels": {"disk": disk}},
            "spec": {"unschedulable": is_cordoned},
            "status": {"conditions": [condition("Ready", "True", 0)]},
        });
        object("Node", name, 0, more)
    };
    let message = "0/2 nodes are available: 1 node(s) didn't match Pod's node affinity/selector, 1 node(s) were unschedulable.";
    for (disk, expected, words) in [
        ("ssd", "scheduling cordoned", "(n2)"),
        ("tape", "scheduling node-selector", "disk=ssd"),
    ] {
        let objects = [
            unscheduled(json!({"nodeSelector": {"disk": "ssd"}})),
            event("Pod/till", "FailedScheduling", message, 0, 0),
            node("n1", "tape", false),
            node("n2", disk, true),
        ];
        assert_reason(&outcome(&objects, ""), expected, words);
    }
}

#[test]
fn what_the_kubelet_reports_is_told_by_its_wording() {
    let pull = |error| {
        format!("Failed to pull image \"a/b:403\": rpc error: code = Unknown desc = {error}")
    };
    let sandbox =
        |error| format!("Failed to create pod sandbox: rpc error: code = Unknown desc = {error}");
    for (code, message, expected, words) in [
        (
            "Failed",
            pull("a/b:403: not found"),
            "image-error image-not-found",
            "a/b:403 does not exist",
        ),
        (
            "Failed",
            pull("failed to authorize: 401 Unauthorized"),
            "image-error image-auth",
            "denies access",
        ),
        (
            "Failed",
            pull("failed to authorize: dial tcp: lookup a: no such host"),
            "image-error registry-unreachable",
            "registry",
        ),
        (
            "Failed",
            pull("429 Too Many Requests"),
            "image-error rate-limit",
            "rate-limited",
        ),
        (
            "Failed",
            "Error: secret \"pull-token\" not found".to_owned(),
            "config missing-secret",
            "Secret pull-token",
        ),
        (
            "Failed",
            "Error: couldn't find key url in ConfigMap shop/db".to_owned(),
            "config missing-key",
            "ConfigMap db has no key url",
        ),
        (
            "Failed",
            "Error: container has runAsNonRoot and image will run as root".to_owned(),
            "config security-context",
            "runAsNonRoot",
        ),
        (
            "FailedMount",
            "MountVolume.SetUp failed for volume \"etc\" : configmap \"till-etc\" not found"
                .to_owned(),
            "config missing-configmap",
            "till-etc",
        ),
        (
            "FailedMount",
            "MountVolume.SetUp failed for volume \"secrets\" : mount failed: exit status 32"
                .to_owned(),
            "storage mount",
            "volume secrets",
        ),
        (
            "FailedAttachVolume",
            "Multi-Attach error for volume \"pv1\" Volume is already used".to_owned(),
            "storage attach",
            "pv1",
        ),
        (
            "FailedCreatePodSandBox",
            sandbox("failed to setup network for sandbox \"1\": no IP"),
            "sandbox cni",
            "on n1",
        ),
        (
            "FailedCreatePodSandBox",
            sandbox("failed to get sandbox image \"k8s/pause:3.9\": timeout"),
            "sandbox sandbox-image",
            "k8s/pause:3.9",
        ),
        (
            "FailedCreatePodSandBox",
            sandbox("container init was OOM-killed (memory limit too low?)"),
            "sandbox out-of-memory",
            "memory",
        ),
    ] {
        let mut objects = vec![
            pod("till", 0, 0, waiting("ContainerCreating", "")),
            event("Pod/till", code, &message, 0, 150),
        ];
        if code == "FailedMount" {
            let timeout = "Unable to attach or mount volumes: unmounted volumes=[etc], unattached volumes=[secret]: timed out waiting for the condition";
            objects.push(event("Pod/till", code, timeout, 123, 190));
        }
        assert_reason(&outcome(&objects, ""), expected, words);
    }
}

#[test]
fn a_log_s_cause_need_not_be_its_last_line() {
    let frames = "\tat shop.Till.open(Till.java:7)\n".repeat(60);
    let trace = format!(
        "IllegalStateException: no pool\n{frames}Caused by: java.sql.SQLException: Access denied for user 'till'@'a'\n{frames}\t... 4 more"
    );
    for (log, reason, words) in [
        (&*trace, "credentials", "login as till"),
        (
            "fatal: dial tcp 10.0.0.9:5432: connect: connection refused\nshutting down",
            "unreachable",
            "10.0.0.9:5432",
        ),
        (
            "error: connection refused\nerror: dial tcp: lookup db on 10.0.0.10:53: no such host",
            "dns",
            "resolve db",
        ),
        (
            "panic: listen tcp :8080: bind: address already in use",
            "port-in-use",
            "port 8080",
        ),
        (
            "can't open /data/x: Permission denied\nFatal error, check the logs",
            "permission",
            "permission",
        ),
        (
            "error: x509: certificate signed by unknown authority",
            "certificate",
            "TLS",
        ),
        (
            "/bin/sh: 1: serve: not found",
            "command-not-found",
            "no command serve",
        ),
        ("error: the kiln is cold", "none", "has crashed 5 times"),
    ] {
        assert_reason(
            &outcome(&[crashing("till")], log),
            &format!("crash {reason}"),
            words,
        );
    }
}

#[test]
fn what_killed_a_container_comes_before_its_log() {
    let log = "error: connection refused";
    let killed = |reason, is_ready| {
        pod(
            "till",
            0,
            180,
            restarted(running(180, is_ready), 5, ended(137, reason, 150, 180)),
        )
    };
    assert_reason(
        &outcome(&[killed("OOMKilled", false)], log),
        "crash out-of-memory",
        "memory",
    );
    let kill = event(
        "Pod/till",
        "Killing",
        "Container main failed liveness probe, will be restarted",
        30,
        180,
    );
    assert_reason(
        &outcome(&[killed("Error", true), kill], log),
        "crash liveness-probe",
        "restarted 5 times",
    );
    let hook = event(
        "Pod/till",
        "FailedPostStartHook",
        "PostStartHook failed",
        1,
        180,
    );
    assert_reason(
        &outcome(&[killed("Error", false), hook], log),
        "crash lifecycle-hook",
        "postStart",
    );
}

#[test]
fn a_probe_is_held_against_its_container() {
    let probed = |port: u32, message: &str| {
        let container = json!({"name": "main", "ports": [{"containerPort": 80}], "readinessProbe": {"httpGet": {"port": port}}});
        let pod = with(
            pod("till", 0, 0, running(1, false)),
            json!({"spec": {"containers": [container]}}),
        );
        outcome(
            &[
                pod,
                event(
                    "Pod/till",
                    "Unhealthy",
                    &format!("Readiness probe failed: {message}"),
                    2,
                    199,
                ),
            ],
            "",
        )
    };
    assert_reason(
        &probed(81, "connection refused"),
        "readiness probe-port",
        "port 81, while the container declares 80",
    );
    assert_reason(
        &probed(80, "connection refused"),
        "readiness none",
        "readiness probe",
    );
    assert_reason(
        &probed(80, "malformed HTTP response"),
        "readiness probe-protocol",
        "port 80",
    );
}

#[test]
fn a_gate_is_no_probe_and_a_sidecar_is_no_work() {
    let gated = json!({
        "spec": {"readinessGates": [{"conditionType": "lb/healthy"}]},
        "status": {"conditions": [condition("Ready", "False", 0)]},
    });
    assert_reason(
        &outcome(&[with(pod("till", 0, 0, running(1, true)), gated)], ""),
        "readiness readiness-gate",
        "lb/healthy",
    );
    let statuses = [
        json!({"name": "main", "state": ended(0, "Completed", 1, 5)}),
        with(running(1, true), json!({"name": "mesh-proxy"})),
    ];
    let job = json!({
        "metadata": {"ownerReferences": [{"kind": "Job", "name": "sync"}]},
        "spec": {"restartPolicy": "Never", "containers": [{"name": "main"}, {"name": "mesh-proxy"}]},
        "status": {"containerStatuses": statuses},
    });
    assert_reason(
        &outcome(&[with(pod("till", 0, 0, running(1, false)), job)], ""),
        "running sidecar",
        "sidecar mesh-proxy",
    );
}

#[test]
fn a_node_s_trouble_has_a_reason_too() {
    for (status, message, reason) in [
        (
            "Unknown",
            "Kubelet stopped posting node status.",
            "kubelet-silent",
        ),
        (
            "False",
            "[container runtime is down, PLEG is not healthy]",
            "runtime-down",
        ),
        (
            "False",
            "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady",
            "cni",
        ),
    ] {
        let ready = with(condition("Ready", status, 10), json!({"message": message}));
        let node = object(
            "Node",
            "n1",
            0,
            json!({"metadata": {"namespace": ""}, "status": {"conditions": [ready]}}),
        );
        assert_reason(&outcome(&[node], ""), &format!("node {reason}"), "Node n1");
    }
    let evicted = json!({"status": {"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."}});
    let owned = json!({"metadata": {"ownerReferences": [{"kind": "Job", "name": "sync"}]}});
    let objects = [with(
        with(pod("till", 0, 50, running(1, false)), evicted),
        owned,
    )];
    assert_reason(&outcome(&objects, ""), "node pressure", "short of memory");
}

#[test]
fn the_server_that_a_crash_points_to_is_the_root() {
    let unready = pod("db", 0, 0, waiting("ErrImagePull", "no"));
    let named = outcome(
        &[crashing("till"), unready],
        "error: cannot connect to db.shop.svc.cluster.local:5432",
    );
    assert_eq!(named["chain"], json!(["Pod/till", "Pod/db"]));

    let probe = event(
        "Pod/db",
        "Unhealthy",
        "Readiness probe failed: Too many connections",
        60,
        170,
    );
    let objects = [crashing("till"), pod("db", 0, 5, running(1, true)), probe];
    assert_eq!(
        outcome(&objects, "error: Too many connections")["object"],
        "Pod/db"
    );
    assert_eq!(
        outcome(&objects, "error: Permission denied")["object"],
        "Pod/till"
    );
}

#[test]
fn a_name_stays_one_word_in_a_command() {
    let first_step = |name| outcome(&[crashing(name)], "")["next"][0].clone();
    assert_eq!(
        first_step("web"),
        "kubectl -n shop logs web -c main --previous"
    );
    assert_eq!(
        first_step("a'; $(id)"),
        r"kubectl -n shop logs 'a'\''; $(id)' -c main --previous"
    );
    assert_eq!(
        first_step("--server=x"),
        "kubectl -n shop describe 'pod/--server=x'"
    );
}

#[test]
fn a_rule_file_adds_reasons_and_its_mistakes_are_named() {
    let shell = Shell::new();
    let container = with(
        ended(1, "Error", 150, 151),
        json!({"terminated": {"message": "licence L7 has expired"}}),
    );
    write(
        &shell.0,
        "pods.json",
        json_list(&[pod(
            "till",
            0,
            0,
            restarted(waiting("CrashLoopBackOff", ""), 4, container),
        )]),
    );
    let rule = |pattern: &str, says: &str| {
        let rule = format!(
            "[[reason]]\nname = 'licence'\nlog = '{pattern}'\nsays = '{says}'\nnext = ['licences show {{pod}}']\n"
        );
        write(&shell.0, "rules.toml", rule);
    };
    let command = "report pods.json --rules rules.toml --format json";
    rule(
        r"licence (?<id>\w+) has expired",
        "its licence {id} is over",
    );
    let report: Value = serde_json::from_str(&shell.prints(command)).unwrap();
    assert_reason(
        &report["outcome"],
        "crash licence",
        "its licence L7 is over",
    );
    assert_eq!(report["outcome"]["next"], json!(["licences show till"]));
    for (pattern, says, mistake) in [("(", "x", "invalid pattern"), ("x", "{id}", "uses {id}")] {
        rule(pattern, says);
        assert!(shell.refuses(command).contains(mistake));
    }
}

#[test]
fn the_manual_names_every_reason_and_fact() {
    let manual = include_str!("../../docs/reasons.md");
    let reasons = BUILT_IN.rules.iter().map(|rule| rule.name());
    for name in reasons.chain(Fact::VARIANTS.iter().copied()) {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}
