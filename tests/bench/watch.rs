//! `cargo bench --bench watch`: `bringup watch` in a pseudo-terminal, on a mock API server with 5,000 pods and 1,000 CRDs.
//!
//! It fails if a limit is missed. Memory is read from `/proc`, so it runs on Linux only.

#![allow(dead_code, reason = "it shares its modules with the tests")]
#![allow(
    clippy::unwrap_used,
    reason = "a helper that fails should fail the benchmark"
)]

#[path = "../suite/recording/mock.rs"]
mod mock;
#[path = "../suite/recording/objects.rs"]
mod objects;
#[path = "../suite/rig/pty.rs"]
mod pty;
#[path = "../suite/rig/tail.rs"]
mod tail;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use color_eyre::eyre::{OptionExt, Result, ensure};
use mock::Mock;
use objects::{ago, condition, crd, custom, metadata, pod, ready};
use pty::Pty;
use serde_json::{Value, json};

const NAMESPACES: usize = 50;
const DEPLOYMENTS: usize = 500;
const REPLICAS: usize = 10;
const CRDS: usize = 1000;
/// One kind in this many has objects.
const USED_EVERY: usize = 25;
const GROUP: &str = "cloud.test";
const CHANGES: usize = 41;
/// Not a multiple of any of the program's timers, so that the changes meet them at every point.
const PAUSE: Duration = Duration::from_millis(317);

const LATENCY_LIMIT: Duration = Duration::from_millis(250);
const WATCHES_LIMIT: usize = 100;
const MEGABYTES_LIMIT: f64 = 100.0;

fn main() -> Result<()> {
    let mock = Mock::start();
    (0..DEPLOYMENTS)
        .flat_map(deployment)
        .for_each(|object| mock.apply(object));
    (0..CRDS)
        .flat_map(custom_kind)
        .for_each(|object| mock.apply(object));
    mock.apply(new_pod("listed"));
    let folder = tempfile::tempdir()?;
    fs::write(
        folder.path().join("config"),
        mock.kubeconfig("bench").to_string(),
    )?;

    println!(
        "bringup watch, {} pods of {DEPLOYMENTS} Deployments, and {CRDS} CRDs",
        DEPLOYMENTS * REPLICAS
    );
    let began = Instant::now();
    let mut terminal = watch(folder.path());
    // The mock lists by namespace, and this one comes last.
    terminal.shows("zone-listed");
    show(
        "start to the last listed pod on screen",
        millis(began.elapsed()),
        "ms",
    );

    let latencies = latencies(&mock, &mut terminal);
    let (median, worst) = (latencies[CHANGES / 2], latencies[CHANGES - 1]);
    show("change to screen, median", millis(median), "ms");
    show(
        &format!("change to screen, worst of {CHANGES}"),
        millis(worst),
        "ms",
    );
    let megabytes = peak_megabytes(folder.path())?;
    show("peak resident memory", megabytes, "MB");
    let (lists, watches) = (
        most_of_a_kind(&mock, "limit"),
        most_of_a_kind(&mock, "watch"),
    );
    println!("  for each built-in kind, at most {lists} paged list and {watches} watch");
    let requests = mock.with(|state| state.requests.clone());
    let custom_requests = requests
        .iter()
        .filter(|request| request.path.contains(GROUP));
    let (custom_watches, custom_lists): (Vec<_>, Vec<_>) =
        custom_requests.partition(|request| request.has("watch"));
    println!(
        "  for all custom kinds, {} lists and {} watches",
        custom_lists.len(),
        custom_watches.len()
    );
    terminal.send("q").ends_cleanly();

    ensure!(
        worst <= LATENCY_LIMIT,
        "a change took over {LATENCY_LIMIT:?}"
    );
    ensure!(
        megabytes < MEGABYTES_LIMIT,
        "it took over {MEGABYTES_LIMIT} MB"
    );
    ensure!((lists, watches) == (1, 1), "a kind was asked for again");
    ensure!(custom_lists.len() >= CRDS, "a custom kind was never listed");
    ensure!(
        custom_watches.len() <= WATCHES_LIMIT,
        "it made over {WATCHES_LIMIT} watches of custom kinds"
    );
    Ok(())
}

/// With the kubeconfig `config` in the folder. It leaves its process id there, in `pid`.
fn watch(folder: &Path) -> Pty {
    let script = r#"
        cd "$1" && echo $$ > pid
        unset KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT
        KUBECONFIG=config exec "$0" watch
    "#;
    Pty::run(&[
        "sh",
        "-c",
        script,
        env!("CARGO_BIN_EXE_bringup"),
        folder.to_str().unwrap(),
    ])
}

/// From the server's change to the frame that names its namespace. Sorted.
fn latencies(mock: &Mock, terminal: &mut Pty) -> Vec<Duration> {
    let mut latencies = Vec::new();
    for number in 0..CHANGES {
        thread::sleep(PAUSE);
        let name = format!("new{number:02}");
        let pod = new_pod(&name);
        let began = Instant::now();
        mock.apply(pod);
        terminal.shows(&name);
        latencies.push(began.elapsed());
    }
    latencies.sort();
    latencies
}

/// In a namespace of its own, which makes it the newest phase.
fn new_pod(name: &str) -> Value {
    let mut pod = pod(&format!("zone-{name}"), "probe");
    pod["metadata"]["creationTimestamp"] = ago(0).into();
    pod
}

/// With its replica set and its pods.
fn deployment(number: usize) -> Vec<Value> {
    let namespace = format!("team-{}", number % NAMESPACES);
    let name = format!("service-{number}");
    let controller = |kind: &str, name: &str| {
        json!({
            "kind": kind,
            "metadata": metadata(&namespace, name),
            "spec": {"replicas": REPLICAS},
            "status": {"replicas": REPLICAS, "readyReplicas": REPLICAS, "conditions": [condition("Available", "True", 280)]},
        })
    };
    let deployment = controller("Deployment", &name);
    let replica_set = owned(
        controller("ReplicaSet", &format!("{name}-5d8f7c9b64")),
        &deployment,
    );
    let mut objects: Vec<Value> = (0..REPLICAS)
        .map(|replica| owned(full_pod(&namespace, &name, replica), &replica_set))
        .collect();
    objects.extend([deployment, replica_set]);
    objects
}

/// A CRD with about 40 kB of schema, as a cloud provider's has, and for some kinds a few objects.
fn custom_kind(number: usize) -> Vec<Value> {
    let kind = format!("Thing{number}");
    let field = json!({"type": "string", "description": "What this setting is for. ".repeat(7)});
    let fields: BTreeMap<String, &Value> = (0..180)
        .map(|number| (format!("setting{number}"), &field))
        .collect();
    let mut definition = crd(GROUP, &kind, 300);
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] =
        json!({"spec": {"properties": fields}});
    let mut objects = vec![definition];
    if number.is_multiple_of(USED_EVERY) {
        objects.extend(
            (0..5).map(|index| custom(GROUP, &kind, &format!("thing-{number}-{index}"), "True")),
        );
    }
    objects
}

fn owned(mut object: Value, owner: &Value) -> Value {
    let metadata = &owner["metadata"];
    object["metadata"]["ownerReferences"] =
        json!([{"kind": owner["kind"], "name": metadata["name"], "uid": metadata["uid"]}]);
    object
}

/// About 7 kB, most of it in fields that bringup drops, as a real one is.
fn full_pod(namespace: &str, service: &str, replica: usize) -> Value {
    let mut pod = ready(pod(
        namespace,
        &format!("{service}-5d8f7c9b64-{replica:05}"),
    ));
    let variables: Vec<Value> = (0..30)
        .map(|number| json!({"name": format!("SETTING_{number}"), "value": "a value of some length"}))
        .collect();
    let fields: BTreeMap<String, Value> = (0..120)
        .map(|number| (format!("f:aFieldThatTheKubeletOwns{number}"), json!({})))
        .collect();
    pod["metadata"]["labels"] = json!({
        "app.kubernetes.io/name": service,
        "app.kubernetes.io/component": "server",
        "app.kubernetes.io/version": "1.2.3",
        "pod-template-hash": "5d8f7c9b64",
    });
    pod["metadata"]["managedFields"] = json!([{"manager": "kubelet", "fieldsV1": fields}]);
    pod["spec"]["containers"][0]["env"] = variables.into();
    pod["status"]["conditions"] = json!([
        condition("PodScheduled", "True", 299),
        condition("PodReadyToStartContainers", "True", 297),
        condition("Initialized", "True", 299),
        condition("ContainersReady", "True", 280),
        condition("Ready", "True", 280),
    ]);
    pod
}

/// The most requests with this parameter that any one built-in resource has had. A list's later pages do not count.
fn most_of_a_kind(mock: &Mock, parameter: &str) -> usize {
    let mut counts = BTreeMap::<String, usize>::new();
    for request in mock.with(|state| state.requests.clone()) {
        if request.query.contains_key(parameter)
            && !request.query.contains_key("continue")
            && !request.is_probe()
            && !request.path.contains(GROUP)
        {
            *counts.entry(request.path).or_default() += 1;
        }
    }
    counts.into_values().max().unwrap_or_default()
}

fn peak_megabytes(folder: &Path) -> Result<f64> {
    let process_id = fs::read_to_string(folder.join("pid"))?;
    let status = fs::read_to_string(format!("/proc/{}/status", process_id.trim()))?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let kibibytes: f64 = peak.ok_or_eyre("the status has no peak")?.trim().parse()?;
    Ok(kibibytes * 1024.0 / 1e6)
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn show(what: &str, figure: f64, unit: &str) {
    println!("  {what:<58}{figure:>9.1} {unit}");
}
