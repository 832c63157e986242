//! Custom resources, nodes, claims and load balancers: their states, their waits and what they wait for.

use bringup::analysis::install::WaitCause;
use bringup::base::time::Duration;
use bringup::formats::objects::object::Kind;
use bringup::formats::objects::trimmed_json;
use bringup::formats::resources::Kinds;
use bringup::report::Format;
use bringup::sample::{FOREVER, Installation, Workload, json_list, stuck_chain, yaml_list};
use serde_json::{Value, json};

use crate::cli::Shell;
use crate::rig::{at, filtered, read, render, report, rows, write};

const KUSTOMIZATION: &str = "kustomize.toolkit.fluxcd.io/v1/Kustomization";
const HELM_RELEASE: &str = "helm.toolkit.fluxcd.io/v2/HelmRelease";
const APPLICATION: &str = "argoproj.io/v1alpha1/Application";
const KILN: &str = "pots.example/v1/Kiln";

fn time(seconds: i64) -> String {
    let time = at("2025-05-14T10:00:00Z") + Duration::secs(seconds);
    json!(bringup::formats::objects::scalar::Stamp(Some(time)))
        .as_str()
        .unwrap()
        .to_owned()
}

/// `kind` is `API_VERSION/KIND`. It is in the namespace `shop`, and was created at second 0.
fn object(kind: &str, name: &str, spec: Value, status: Value) -> Value {
    let (api_version, kind) = kind.rsplit_once('/').unwrap();
    let metadata = json!({"creationTimestamp": time(0), "generation": 1, "name": name, "namespace": "shop", "uid": name});
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
    object["spec"] = spec;
    object["status"] = status;
    object
}

fn created(mut object: Value, seconds: i64) -> Value {
    object["metadata"]["creationTimestamp"] = time(seconds).into();
    object
}

/// `test` is `TYPE=STATUS` or `TYPE=STATUS/REASON`.
fn condition(test: &str, since: i64, message: &str) -> Value {
    let (name, rest) = test.split_once('=').unwrap();
    let (status, reason) = rest.split_once('/').unwrap_or((rest, ""));
    json!({"lastTransitionTime": time(since), "message": message, "reason": reason, "status": status, "type": name})
}

fn says(test: &str, since: i64, message: &str) -> Value {
    json!({"conditions": [condition(test, since, message)]})
}

fn has(tests: &[&str]) -> Value {
    json!({"conditions": tests.iter().map(|test| condition(test, 5, "")).collect::<Vec<_>>()})
}

/// `about` is `KIND/NAME`. A reason that ends in `Failed` makes a Warning.
fn event(about: &str, reason: &str, message: &str, first: i64, last: i64) -> Value {
    let (kind, name) = about.split_once('/').unwrap();
    json!({
        "apiVersion": "v1", "kind": "Event",
        "metadata": {"creationTimestamp": time(first), "name": format!("{name}.{reason}"), "namespace": "shop"},
        "involvedObject": {"kind": kind, "name": name, "namespace": "shop"},
        "type": if reason.ends_with("Failed") { "Warning" } else { "Normal" },
        "reason": reason, "message": message,
        "firstTimestamp": time(first), "lastTimestamp": time(last), "count": if last > first { 5 } else { 1 },
    })
}

/// Something unrelated, which shows how long the input goes on.
fn clock(seconds: i64) -> Value {
    event(
        "ConfigMap/lock",
        "LeaderElection",
        "became leader",
        seconds,
        seconds,
    )
}

fn watch(versions: &[Value]) -> String {
    let lines = versions.iter().enumerate().map(|(index, version)| {
        let mut version = version.clone();
        version["metadata"]["resourceVersion"] = (index + 1).to_string().into();
        json!({"type": "MODIFIED", "object": version}).to_string() + "\n"
    });
    lines.collect()
}

fn dump(objects: &[Value]) -> Value {
    report(json_list(objects))
}

fn outcome(report: &Value) -> String {
    rows(&json!([report["outcome"]]), "state object cause").concat()
}

fn resource<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut all = report["resources"].as_array().unwrap().iter();
    all.find(|row| row["object"] == name)
        .unwrap_or_else(|| panic!("no {name} in {:#}", report["resources"]))
}

/// Each as its cause and the second at which it ended.
fn waits(report: &Value, name: &str) -> Vec<String> {
    let wait = |wait: &Value| {
        let end = at(wait["end"].as_str().unwrap()) - at(&time(0));
        format!("{} {}", wait["cause"].as_str().unwrap(), end.as_secs())
    };
    resource(report, name)["waits"]
        .as_array()
        .unwrap()
        .iter()
        .map(wait)
        .collect()
}

fn state(kind: &str, spec: Value, status: Value) -> String {
    let objects = [object(kind, "one", spec, status)];
    let state = rows(&dump(&objects)["resources"], "state").concat();
    assert_eq!(
        rows(&report(yaml_list(&objects))["resources"], "state").concat(),
        state,
        "as YAML"
    );
    state
}

#[test]
fn the_general_rule_judges_a_kind_that_it_has_never_seen() {
    for (status, expected) in [
        (has(&["Ready=True"]), "ready"),
        (has(&["Ready=False/Creating"]), "progressing"),
        (has(&["Ready=False/FiringFailed"]), "failed"),
        (has(&["Ready=True", "Degraded=True"]), "failed"),
        (
            has(&["Ready=True", "Degraded=False", "GlazeReady=False"]),
            "ready",
        ),
        (
            has(&["Available=True", "Progressing=True/NewReplicaSetAvailable"]),
            "ready",
        ),
        (
            has(&["Available=True", "Progressing=True/Upgrading"]),
            "progressing",
        ),
        (has(&["RemoteSynced=True", "NoErrors=True"]), "ready"),
        (has(&["SpecError=True"]), "failed"),
        (has(&["Ready=False", "Ready=True"]), "ready"),
        (has(&["Paused=True", "Ready=False"]), "suspended"),
        (has(&["Glazed=True"]), "unknown"),
        (json!({"phase": "Running"}), "ready"),
        (
            json!({"phase": "Running", "replicas": 3, "readyReplicas": 1}),
            "progressing",
        ),
        (json!({"state": "CONFIG_ERROR"}), "failed"),
        (
            json!({"phase": "Ready", "observedGeneration": -1}),
            "progressing",
        ),
        (
            json!({"phase": "Ready", "observedGeneration": "7bcd"}),
            "ready",
        ),
        (
            json!({"phase": 3, "conditions": {"odd": true}, "message": ["a list"]}),
            "unknown",
        ),
        (json!({"temperature": 900}), "unknown"),
    ] {
        assert_eq!(state(KILN, json!({}), status.clone()), expected, "{status}");
    }
    assert_eq!(
        state(
            "pots.example/v1/KilnBackup",
            json!({}),
            json!({"phase": "Running"})
        ),
        "progressing"
    );
    assert_eq!(
        state("pots.example/v1/Job", json!({}), has(&["Ready=True"])),
        "ready"
    );
}

#[test]
fn kinds_with_ways_of_their_own_are_judged_by_those() {
    let out_of_sync = json!({"health": {"status": "Missing"}, "sync": {"status": "OutOfSync"}});
    let rabbit = "rabbitmq.com/v1beta1/RabbitmqCluster";
    let route =
        json!({"parents": [has(&["Accepted=True"]), has(&["Accepted=False/NoMatchingParent"])]});
    for (kind, spec, status, expected) in [
        (HELM_RELEASE, json!({}), Value::Null, "progressing"),
        (
            HELM_RELEASE,
            json!({"suspend": true}),
            has(&["Ready=False"]),
            "suspended",
        ),
        (APPLICATION, json!({}), out_of_sync.clone(), "suspended"),
        (
            APPLICATION,
            json!({"syncPolicy": {"automated": {}}}),
            out_of_sync,
            "progressing",
        ),
        (
            rabbit,
            json!({}),
            has(&["ClusterAvailable=True", "AllReplicasReady=False"]),
            "progressing",
        ),
        (
            rabbit,
            json!({}),
            has(&["AllReplicasReady=True", "NoWarnings=False"]),
            "ready",
        ),
        (
            "acme.cert-manager.io/v1/Order",
            json!({}),
            json!({"state": "ready"}),
            "progressing",
        ),
        (
            "ceph.rook.io/v1/CephCluster",
            json!({}),
            json!({"phase": "Connected"}),
            "ready",
        ),
        (
            "secretgen.k14s.io/v1alpha1/Password",
            json!({}),
            has(&["ReconcileFailed=True"]),
            "failed",
        ),
        (
            "k8s.mariadb.com/v1alpha1/SqlJob",
            json!({}),
            has(&["Complete=True/JobFailed"]),
            "failed",
        ),
        (
            "gateway.networking.k8s.io/v1/HTTPRoute",
            json!({}),
            route,
            "failed",
        ),
        (
            "apiregistration.k8s.io/v1/APIService",
            json!({}),
            has(&["Available=False/MissingEndpoints"]),
            "progressing",
        ),
        (
            "v1/Service",
            json!({"type": "LoadBalancer"}),
            json!({"loadBalancer": {}}),
            "progressing",
        ),
        (
            "v1/Service",
            json!({"type": "ClusterIP"}),
            json!({"loadBalancer": {}}),
            "",
        ),
        (
            "apiextensions.k8s.io/v1/CustomResourceDefinition",
            json!({}),
            has(&["Established=True"]),
            "",
        ),
        (
            "apiextensions.k8s.io/v1/CustomResourceDefinition",
            json!({}),
            has(&["NamesAccepted=False"]),
            "failed",
        ),
    ] {
        assert_eq!(
            state(kind, spec, status.clone()),
            expected,
            "{kind} {status}"
        );
    }
}

#[test]
fn an_unknown_or_suspended_resource_neither_holds_a_run_nor_finishes_it() {
    let unknown = object(KILN, "odd", json!({}), json!({"temperature": 900}));
    let suspended = object(
        KILN,
        "off",
        json!({"paused": true}),
        says("Ready=False/Failed", 1, "cold"),
    );
    let mut objects = vec![unknown, suspended, clock(3000)];
    assert_eq!(outcome(&dump(&objects)), "unknown null null");
    objects.push(object(KILN, "hot", json!({}), has(&["Ready=True"])));
    assert_eq!(outcome(&dump(&objects)), "finished null null");
}

#[test]
fn a_log_of_conditions_tells_the_first_readiness() {
    let log = [
        ("initializing", 1),
        ("ready", 70),
        ("initializing", 300),
        ("ready", 320),
    ];
    let conditions = log.map(|(name, since)| condition(&format!("{name}=True"), since, ""));
    let status = json!({"state": "ready", "conditions": conditions});
    let report = dump(&[object(
        "pxc.percona.com/v1/PerconaXtraDBCluster",
        "db",
        json!({}),
        status,
    )]);
    assert_eq!(waits(&report, "PerconaXtraDBCluster/db"), ["reconcile 70"]);
}

#[test]
fn a_renewed_condition_is_not_taken_for_a_long_wait() {
    let renewed = object(
        KUSTOMIZATION,
        "apps",
        json!({"interval": "10m0s"}),
        says("Ready=True", 1240, ""),
    );
    assert_eq!(
        waits(&dump(std::slice::from_ref(&renewed)), "Kustomization/apps"),
        [""; 0]
    );
    let first = event(
        "Kustomization/apps",
        "ReconciliationSucceeded",
        "finished",
        40,
        40,
    );
    assert_eq!(
        waits(&dump(&[renewed, first]), "Kustomization/apps"),
        ["reconcile 40"]
    );
}

#[test]
fn the_time_until_flux_looks_again_is_a_poll() {
    let base = object(KUSTOMIZATION, "base", json!({}), says("Ready=True", 12, ""));
    let apps = |status| {
        object(
            KUSTOMIZATION,
            "apps",
            json!({"dependsOn": [{"name": "base"}]}),
            status,
        )
    };
    let mut versions = vec![
        base,
        apps(says(
            "Ready=False/DependencyNotReady",
            0,
            "dependency 'shop/base' is not ready",
        )),
        apps(says(
            "Ready=Unknown/Progressing",
            30,
            "Reconciliation in progress",
        )),
        apps(says("Ready=True", 45, "")),
        apps(says(
            "Ready=Unknown/Progressing",
            645,
            "Reconciliation in progress",
        )),
        apps(says("Ready=True", 646, "")),
    ];
    let text = watch(&versions);
    let found = report(text.clone());
    assert_eq!(
        waits(&found, "Kustomization/apps"),
        ["reconcile 12", "poll 30", "reconcile 45"]
    );
    assert_eq!(
        rows(&found["path"], "object cause"),
        [
            "Kustomization/base reconcile",
            "Kustomization/apps poll",
            "Kustomization/apps reconcile"
        ]
    );
    let snapshot = read(text.clone());
    let mut all_waits = snapshot
        .install
        .workloads
        .iter()
        .flat_map(|workload| &workload.waits);
    assert!(
        all_waits
            .find(|wait| wait.cause == WaitCause::Poll)
            .unwrap()
            .setting
            .contains("--requeue-dependency")
    );

    let reversed: String = text.split_inclusive('\n').rev().collect();
    assert_eq!(report(reversed)["resources"], found["resources"]);

    versions.truncate(2);
    versions.push(clock(25));
    assert_eq!(
        resource(&report(watch(&versions)), "Kustomization/apps")["cause"],
        "poll"
    );
}

#[test]
fn a_retry_does_not_end_an_error() {
    let ceph = |test, since, message| {
        let mut status = says(test, since, message);
        status["phase"] = "Progressing".into();
        status["state"] = if test == "Progressing=False" {
            "Error"
        } else {
            "Creating"
        }
        .into();
        object("ceph.rook.io/v1/CephCluster", "ceph", json!({}), status)
    };
    let versions = [
        ceph("Progressing=True", 1, "Configuring Ceph Mons"),
        ceph("Progressing=False", 40, "no quorum"),
        ceph("Progressing=True", 95, "Configuring Ceph Mons"),
        clock(110),
    ];
    let report = report(watch(&versions));
    assert_eq!(outcome(&report), "stuck CephCluster/ceph reconcile");
    assert_eq!(
        resource(&report, "CephCluster/ceph")["message"],
        "no quorum"
    );
    assert_eq!(
        waits(&report, "CephCluster/ceph"),
        ["reconcile 40", "reconcile 110"]
    );
}

#[test]
fn events_alone_tell_of_resources() {
    let report = dump(&[
        event(
            "HelmRelease/db",
            "InstallFailed",
            "Helm install failed: no chart",
            10,
            10,
        ),
        event(
            "HelmRelease/api",
            "DependencyNotReady",
            "dependency 'shop/db' is not ready",
            0,
            0,
        ),
        event("HelmRelease/web", "InstallFailed", "timed out", 10, 10),
        event(
            "HelmRelease/web",
            "InstallSucceeded",
            "Helm install succeeded",
            50,
            50,
        ),
        event(
            "Kustomization/apps",
            "Progressing",
            "HelmRelease/shop/db created",
            0,
            0,
        ),
        event(
            "Kustomization/apps",
            "HealthCheckFailed",
            "timeout",
            100,
            100,
        ),
        event("Kiln/passing", "FiringFailed", "too cold", 0, 20),
        event(
            "HorizontalPodAutoscaler/web",
            "MetricsFailed",
            "no metrics",
            0,
            200,
        ),
    ]);
    let mut states = rows(&report["resources"], "object state");
    states.sort();
    assert_eq!(
        states,
        [
            "HelmRelease/api progressing",
            "HelmRelease/db failed",
            "HelmRelease/web ready",
            "Kustomization/apps failed"
        ]
    );
    assert_eq!(
        report["outcome"]["chain"],
        json!(["HelmRelease/api", "HelmRelease/db"])
    );
    assert_eq!(
        resource(&report, "Kustomization/apps")["waits_for"],
        json!(["HelmRelease/db"])
    );
}

#[test]
fn a_dependency_that_does_not_exist_is_the_root() {
    let missing = says(
        "Ready=False/DependencyNotReady",
        0,
        "dependency 'shop/bsae' not found",
    );
    let report = dump(&[
        object(
            KUSTOMIZATION,
            "apps",
            json!({"dependsOn": [{"name": "bsae"}]}),
            missing,
        ),
        clock(90),
    ]);
    assert_eq!(outcome(&report), "stuck Kustomization/apps reconcile");
    assert_eq!(report["outcome"]["reason"], "missing-dependency");
    assert!(
        report["outcome"]["text"]
            .as_str()
            .unwrap()
            .contains("it needs shop/bsae, which does not exist")
    );
}

#[test]
fn the_demo_is_stuck_at_the_end_of_its_chain() {
    let snapshot = read(stuck_chain());
    let report = filtered(&snapshot, "");
    assert_eq!(outcome(&report), "stuck Issuer/shop-ca reconcile");
    let chain = [
        "Kustomization/apps",
        "HelmRelease/till",
        "Deployment/till-api",
        "Certificate/till",
        "CertificateRequest/till-1",
        "Issuer/shop-ca",
    ];
    assert_eq!(report["outcome"]["chain"], json!(chain));
    // The Issuer was broken for a minute before anything needed it.
    let last_step = report["path"].as_array().unwrap().last().unwrap();
    assert_eq!(at(last_step["start"].as_str().unwrap()), at(&time(137)));
    assert!(
        rows(&report["workloads"], "object phase").contains(&"Deployment/till-api till".to_owned())
    );

    assert_eq!(
        rows(
            &filtered(&snapshot, "resource:issuers")["resources"],
            "object"
        ),
        ["Issuer/shop-ca"]
    );
    assert_eq!(filtered(&snapshot, "resource:pods")["resources"], json!([]));
    assert!(
        Shell::new()
            .prints("report --demo=chain")
            .contains("shop-ca-key-pair")
    );
}

fn crashing(name: &str) -> Vec<Value> {
    let mut install = Installation::new(at(&time(1)));
    install
        .component("shop", name)
        .create(Workload::deployment(name).waits(WaitCause::Crash, FOREVER));
    let artifacts = install.wait(300).so_far();
    [artifacts.objects, artifacts.events].concat()
}

#[test]
fn fluxs_word_excuses_only_what_it_manages() {
    let with_inventory = |id: &str| {
        let mut status = says("Ready=True", 2, "");
        status["inventory"] = json!({"entries": [{"id": id}]});
        let mut objects = crashing("till");
        objects.push(object(KUSTOMIZATION, "apps", json!({}), status));
        outcome(&dump(&objects))
    };
    assert_eq!(
        with_inventory("shop_till_apps_Deployment"),
        "finished null null"
    );
    assert_eq!(
        with_inventory("shop_other_apps_Deployment"),
        "stuck Deployment/till crash"
    );
}

#[test]
fn a_sync_wave_follows_the_one_before() {
    let member = |name: &str, wave: &str, start, ready| {
        let mut member = created(
            object(KILN, name, json!({}), says("Ready=True", ready, "")),
            start,
        );
        member["metadata"]["annotations"] = json!({
            "argocd.argoproj.io/tracking-id": format!("pots:pots.example/Kiln:shop/{name}"),
            "argocd.argoproj.io/sync-wave": wave,
        });
        member
    };
    let status = json!({"health": {"status": "Healthy", "lastTransitionTime": time(50)}, "sync": {"status": "Synced"}});
    let report = dump(&[
        object(APPLICATION, "pots", json!({}), status),
        member("quick", "-1", 0, 5),
        member("slow", "-1", 0, 30),
        member("last", "2", 32, 50),
    ]);
    assert_eq!(
        rows(&report["path"], "object cause phase"),
        [
            "Kiln/slow reconcile pots",
            "Application/pots poll pots",
            "Kiln/last reconcile pots"
        ]
    );
    assert_eq!(
        resource(&report, "Kiln/last")["waits_for"],
        json!(["Kiln/slow"])
    );
}

fn node(name: &str, test: &str, since: i64, message: &str) -> Value {
    let mut node = object("v1/Node", name, json!({}), says(test, since, message));
    node["metadata"]["namespace"] = Value::Null;
    node
}

#[test]
fn the_pods_of_a_lost_node_are_its_victims() {
    let mut install = Installation::new(at(&time(0)));
    install.component("shop", "till").wait(20);
    install.create(Workload::deployment("till").waits(WaitCause::Node, FOREVER));
    let report = dump(&[install.wait(300).so_far().objects, vec![clock(320)]].concat());
    assert_eq!(report["outcome"]["cause"], "node");
    let chain = report["outcome"]["chain"].as_array().unwrap();
    assert_eq!(chain[0], "Deployment/till");
    assert!(chain[1].as_str().unwrap().starts_with("Node/"));
}

#[test]
fn a_node_with_no_pod_network_is_a_victim_of_the_plugin_that_crashes_on_it() {
    let mut install = Installation::new(at(&time(0)));
    install.component("kube-system", "cilium");
    install.create(Workload::daemon_set("cilium").waits(WaitCause::Crash, FOREVER));
    install.create(Workload::deployment("coredns").waits(WaitCause::Scheduling, FOREVER));
    let artifacts = install.wait(300).so_far();
    let mut objects = [artifacts.objects, artifacts.events].concat();
    for object in objects.iter_mut().filter(|object| object["kind"] == "Node") {
        let name = object["metadata"]["name"].as_str().unwrap().to_owned();
        *object = node(
            &name,
            "Ready=False/KubeletNotReady",
            0,
            "NetworkReady=false reason:NetworkPluginNotReady",
        );
    }
    let report = dump(&objects);
    assert_eq!(outcome(&report), "stuck DaemonSet/cilium crash");
    assert_eq!(report["outcome"]["chain"][0], "Deployment/coredns");
    assert_eq!(report["outcome"]["chain"].as_array().unwrap().len(), 3);
}

#[test]
fn a_node_tells_when_it_joined_and_finishes_no_run() {
    let report = dump(&[
        node("new", "Ready=True", 25, ""),
        node("rebooted", "Ready=True", 90_000, ""),
    ]);
    assert_eq!(waits(&report, "Node/new"), ["node 25"]);
    assert_eq!(waits(&report, "Node/rebooted"), [""; 0]);
    assert_eq!(report["outcome"]["state"], "unknown");
}

#[test]
fn a_pending_claim_holds_a_run_unless_it_waits_for_a_consumer() {
    let claim = object(
        "v1/PersistentVolumeClaim",
        "data",
        json!({}),
        json!({"phase": "Pending"}),
    );
    let with_event = |reason, message| {
        dump(&[
            claim.clone(),
            event("PersistentVolumeClaim/data", reason, message, 0, 200),
        ])
    };
    let failing = with_event("ProvisioningFailed", "no such class");
    assert_eq!(
        outcome(&failing),
        "stuck PersistentVolumeClaim/data storage"
    );
    assert_eq!(failing["resources"][0]["message"], "no such class");
    assert_eq!(
        with_event("WaitForFirstConsumer", "waiting for first consumer")["resources"],
        json!([])
    );
}

#[test]
fn no_value_of_a_spec_is_kept_but_references() {
    let source = json!({"kind": "GitRepository", "name": "fleet", "token": "canary"});
    let spec = json!({"values": {"name": "canary"}, "password": "canary", "chart": {"spec": {"sourceRef": source}}, "dependsOn": [{"name": "db"}]});
    let mut status = says(
        "Ready=False/InstallFailed",
        5,
        "cannot reach https://me:canary@charts.example",
    );
    status["lastAppliedSpec"] = json!({"password": "canary"});
    let mut release = object(HELM_RELEASE, "till", spec, status);
    release["metadata"]["annotations"] =
        json!({"kubectl.kubernetes.io/last-applied-configuration": "canary"});

    let kind = Kind::new("helm.toolkit.fluxcd.io", "HelmRelease");
    let saved = trimmed_json(&Kinds::default(), kind, release.to_string().as_bytes()).unwrap();
    assert!(
        !saved.contains("canary") && saved.contains("fleet"),
        "{saved}"
    );
    let snapshot = read(yaml_list(&[release]));
    assert!(!format!("{:?}", snapshot.install.workloads).contains("canary"));
    assert!(!render(&snapshot, "", Format::Html).contains("canary"));
    assert_eq!(
        report(saved)["resources"],
        filtered(&snapshot, "")["resources"]
    );
}

#[test]
fn a_users_rule_names_the_fields_of_its_kind() {
    let shell = Shell::new();
    let kiln = |name, spec, heat| object(KILN, name, spec, json!({"source": {"heat": heat}}));
    let objects = [
        kiln("first", json!({}), "low"),
        kiln("second", json!({"template": {"after": "first"}}), "low"),
        kiln("hot", json!({}), "high"),
    ];
    write(&shell.0, "kilns.yaml", yaml_list(&objects));
    let rule = "[[kind]]\nnames = ['Kiln']\nready = ['status.source.heat=high']\nneeds = [{ at = 'spec.template.after', kind = 'Kiln' }]";
    write(&shell.0, "rules.toml", rule);
    let report: Value =
        serde_json::from_str(&shell.prints("report kilns.yaml --rules rules.toml --format json"))
            .unwrap();
    assert_eq!(
        rows(&report["resources"], "object state waits_for"),
        [
            "Kiln/first progressing []",
            "Kiln/hot ready []",
            r#"Kiln/second progressing ["Kiln/first"]"#
        ]
    );

    write(
        &shell.0,
        "rules.toml",
        "[[kind]]\nnames = ['Kiln']\nready = ['phase=Hot']",
    );
    let error = shell.refuses("report kilns.yaml --rules rules.toml");
    assert!(
        error.contains("line 3") && error.contains("begins with metadata, spec or status"),
        "{error}"
    );
}
