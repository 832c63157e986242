//! What kubectl, Flux and Helm print for people, as people paste it.

use std::sync::Arc;

use bringup::analysis::Snapshot;
use bringup::base::time::{Duration, Time};
use bringup::formats::objects::event::When;
use bringup::formats::objects::object::{Kind, Object};
use bringup::formats::observation::Observation;
use bringup::report::Format;
use bringup::sample::json_list;
use fastrand::Rng;
use serde_json::json;
use tempfile::tempdir;

use crate::documents::{in_full, scan, scan_chunks, shop};
use crate::rig::{at, cluster, filtered, read, render, stream, try_read, write};

pub const DESCRIBED_POD: &str = r"Name:             till-db-sync-x7k2p
Namespace:        shop
Service Account:  till
Node:             node-a/192.0.2.4
Start Time:       Wed, 14 May 2025 12:00:00 +0200
Labels:           application=till
                  job-name=till-db-sync
Status:           Running
Controlled By:  Job/till-db-sync
Init Containers:
  init:
    Image:          entrypoint:1
    State:          Terminated
      Exit Code:    0
    Environment:
      DB_PASSWORD:      hunter2
      DB_USER:          <set to the key 'user' in secret 'till-db'>  Optional: false
      DEPENDENCY_JOBS:  till-db-init
Containers:
  main:
    Image:          till:1
    Ports:          8080/TCP (http), 9090/TCP
    Host Ports:     0/TCP (http), 9090/TCP
    State:          Waiting
      Reason:       CrashLoopBackOff
    Last State:     Terminated
      Reason:       Error
      Message:      Traceback (most recent call last):
E0514 10:01:00.000000 1 sync.go:3] connecting
Error: no database

      Exit Code:    3
      Started:      Wed, 14 May 2025 12:01:00 +0200
    Ready:          False
    Restart Count:  4
    Limits:
      memory:  64Mi
    Readiness:  http-get https://:8081/ready delay=5s timeout=1s period=10s #success=1 #failure=3
Conditions:
  Type    Status
  Ready   False
Volumes:
  settings:
    Type:      ConfigMap (a volume populated by a ConfigMap)
    Name:      till-etc
    Optional:  false
  data:
    Type:       PersistentVolumeClaim (a reference to a PersistentVolumeClaim in the same namespace)
    ClaimName:  till-data
Node-Selectors:  disk=ssd
Events:
  Type     Reason     Age                 From     Message
  ----     ------     ----                ----     -------
  Normal   Scheduled  2m                           Assigned to node-a
  Warning  Unhealthy  90s (x2 over 100s)  kubelet  Readiness probe failed: no answer
Usage: probe URL
  Warning  BackOff  10s (x7 over 80s)  kubelet, node-a  spec.containers{main}: Back-off restarting
";

pub const WIDE_EVENTS: &str = "\
NAMESPACE   LAST SEEN   TYPE      REASON      OBJECT    SUBOBJECT               SOURCE            MESSAGE            FIRST SEEN   COUNT   NAME
shop        10s         Warning   Unhealthy   pod/web   spec.containers{main}   kubelet, node-a   failed: no page    2m           7       web.17a
shop        3m          Normal    Scheduled   pod/web                                             Assigned           3m           1       web.179
";

pub const HELM_LIST: &str = "\
NAME \tNAMESPACE\tREVISION\tUPDATED                           \tSTATUS  \tCHART   \tAPP VERSION
till \tshop     \t2       \t2025-05-14 15:30:00.25 +0530 +0530\tdeployed\ttill-1.0\t
";

const PODS: &str = "\
NAME                       READY   STATUS             RESTARTS      AGE
store-0                    1/1     Running            0             5m
till-api-5d8f7c6b9-x2k4q   0/1     CrashLoopBackOff   4 (55s ago)   4m10s
till-db-init-k6w4n         0/1     Completed          0             5m
";

const GET_ALL: &str = "\
NAME                           READY   STATUS     RESTARTS   AGE
pod/till-api-5d8f7c6b9-x2k4q   0/1     Init:0/2   0          4m

NAME           TYPE           CLUSTER-IP   EXTERNAL-IP   PORT(S)        AGE
service/till   LoadBalancer   10.96.0.9    <pending>     80:30080/TCP   4m

NAME                   DESIRED   CURRENT   READY   UP-TO-DATE   AVAILABLE   NODE SELECTOR   AGE
daemonset.apps/agent   3         3         2       3            2           disk=ssd        4m

NAME                       READY   UP-TO-DATE   AVAILABLE   AGE
deployment.apps/till-api   0/1     1            0           4m

NAME                                 DESIRED   CURRENT   READY   AGE
replicaset.apps/till-api-5d8f7c6b9   1         1         0       4m

NAME                     READY   AGE
statefulset.apps/store   1/2     4m

NAME                   SCHEDULE    SUSPEND   ACTIVE   LAST SCHEDULE   AGE
cronjob.batch/backup   0 * * * *   False     0        <none>          4m

NAME                     STATUS     COMPLETIONS   DURATION   AGE
job.batch/till-db-init   Complete   1/1           12s        4m
";

const CLAIMS_AND_NODES: &str = "\
NAME   STATUS    VOLUME   CAPACITY   ACCESS MODES   STORAGECLASS   AGE
data   Pending                                      fast           3m
logs   Bound     pv-1     1Gi        RWO            slow           3m
NAME     STATUS                     ROLES           AGE   VERSION
node-a   Ready,SchedulingDisabled   control-plane   9d    v1.31.2
node-b   NotReady                   <none>          9d    v1.31.2
";

const FLUX: &str = "\
NAME              \tREVISION     \tSUSPENDED\tREADY\tMESSAGE
kustomization/apps\t             \tFalse    \tFalse\tdependency 'flux-system/base' is not ready
kustomization/base\tmain@sha1:0a1\tFalse    \tTrue \tApplied revision: main@sha1:0a1
";

const DESCRIBED_NODE: &str = "\
Name:               node-b
Roles:              <none>
Labels:             disk=hdd
CreationTimestamp:  Mon, 05 May 2025 10:00:00 +0000
Taints:             gpu=true:NoSchedule
                    node.kubernetes.io/unreachable:NoExecute
Unschedulable:      false
Lease:
  RenewTime:       Wed, 14 May 2025 09:58:00 +0000
Conditions:
  Type    Status    LastHeartbeatTime                 LastTransitionTime                Reason              Message
  ----    ------    -----------------                 ------------------                ------              -------
  Ready   Unknown   Wed, 14 May 2025 09:55:00 +0000   Wed, 14 May 2025 09:59:00 +0000   NodeStatusUnknown   Kubelet stopped posting node status.
Events:             <none>
";

const DESCRIBED_CERTIFICATE: &str = "\
Name:         till
Namespace:    shop
Annotations:  <none>
API Version:  cert-manager.io/v1
Kind:         Certificate
Metadata:
  Creation Timestamp:  2025-05-14T10:00:00Z
  Generation:          1
Spec:
  Dns Names:
    till.example
  Secret Name:  till-tls
Status:
  Conditions:
    Last Transition Time:  2025-05-14T10:00:01Z
    Message:               Issuing certificate as Secret does not exist
    Status:                True
    Type:                  Issuing
    Last Transition Time:  2025-05-14T10:00:02Z
    Message:               Issuing certificate as Secret does not exist
    Status:                False
    Type:                  Ready
Events:
  Type    Reason   Age  From                               Message
  ----    ------   ---  ----                               -------
  Normal  Issuing  3m   cert-manager-certificates-trigger  Issuing certificate as Secret does not exist
";

const KINDS: [Kind; 6] = [
    Kind::Pod,
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::ReplicaSet,
    Kind::Job,
];

fn objects(snapshot: &Snapshot) -> Vec<&Object> {
    let cluster = &snapshot.timeline.cluster;
    let workloads = KINDS.into_iter().flat_map(|kind| cluster.objects(kind));
    workloads
        .chain(cluster.resources())
        .map(|seen| &seen.object)
        .collect()
}

fn object<'a>(snapshot: &'a Snapshot, name: &str) -> &'a Object {
    let is_named = |object: &&Object| format!("{}/{}", object.kind, object.metadata.name) == name;
    objects(snapshot).into_iter().find(is_named).expect(name)
}

/// Each object with its namespace and its owner.
fn names(text: &str) -> Vec<String> {
    let name = |object: &Object| {
        let metadata = &object.metadata;
        let owner = metadata
            .owner_references
            .iter()
            .map(|owner| format!(" of {}/{}", owner.kind, owner.name));
        format!(
            "{}/{}/{}{}",
            metadata.namespace,
            object.kind,
            metadata.name,
            owner.collect::<String>()
        )
    };
    objects(&read(text)).into_iter().map(name).collect()
}

/// With its first and its last time as they are shown.
fn events(text: &str) -> Vec<String> {
    let snapshot = read(text);
    let lines = snapshot.timeline.cluster.events().map(|seen| {
        let event = &seen.event;
        let when = match event.when {
            When::At(period) => [period.start, period.end]
                .map(|time| snapshot.zone.clock(time))
                .join(".."),
            When::Ago { .. } => "untimed".to_owned(),
        };
        format!(
            "{}/{}/{}{} {when} x{}: {}",
            event.namespace, event.kind, event.object, event.field_path, event.count, event.message
        )
    });
    lines.collect()
}

fn logs(text: &str) -> Vec<String> {
    let snapshot = read(text);
    let tails = snapshot
        .timeline
        .cluster
        .pod_logs
        .iter()
        .map(|log| &log.tail);
    tails
        .map(|tail| {
            format!(
                "{}/{}/{}: {}",
                tail.namespace,
                tail.pod,
                tail.container,
                tail.lines.join("|")
            )
        })
        .collect()
}

/// All that was made of a text, apart from the numbers of its lines.
fn everything(text: &str) -> String {
    format!(
        "{}\n{:#?}\n{:#?}",
        json!(objects(&read(text))),
        events(text),
        logs(text)
    )
}

fn ago(seconds: i64) -> Time {
    Time::UNDATED - Duration::secs(seconds)
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn with_gaps(text: &str, gap: &str) -> String {
    each_line(text, |line| {
        let cells: Vec<&str> = line
            .split(['\t'])
            .flat_map(|part| part.split("  "))
            .map(str::trim)
            .filter(|cell| !cell.is_empty())
            .collect();
        cells.join(gap)
    })
}

#[test]
fn a_description_gives_the_pod_that_its_json_would() {
    let snapshot = read(DESCRIBED_POD);
    let pod = object(&snapshot, "Pod/till-db-sync-x7k2p");
    assert_eq!(pod.created(), Some(at("2025-05-14T10:00:00Z")));
    assert_eq!(
        json!(pod.spec),
        json!({
            "nodeName": "node-a",
            "serviceAccountName": "till",
            "nodeSelector": {"disk": "ssd"},
            "initContainers": [{"name": "init", "image": "entrypoint:1", "env": [
                {"valueFrom": {"secretKeyRef": {"name": "till-db"}}},
                {"name": "DEPENDENCY_JOBS", "value": "till-db-init"},
            ]}],
            "containers": [{
                "name": "main",
                "image": "till:1",
                "ports": [{"name": "http", "containerPort": 8080}, {"containerPort": 9090, "hostPort": 9090}],
                "resources": {"limits": {"memory": "64Mi"}},
                "readinessProbe": {
                    "httpGet": {"port": "8081", "scheme": "HTTPS"},
                    "initialDelaySeconds": 5, "periodSeconds": 10, "timeoutSeconds": 1, "failureThreshold": 3,
                },
            }],
            "volumes": [
                {"name": "settings", "configMap": {"name": "till-etc"}},
                {"name": "data", "persistentVolumeClaim": {"name": "till-data"}},
            ],
        })
    );
    let last_words = "Traceback (most recent call last):\nE0514 10:01:00.000000 1 sync.go:3] connecting\nError: no database";
    assert_eq!(
        json!(pod.status.container_statuses),
        json!([{
            "name": "main",
            "restartCount": 4,
            "state": {"waiting": {"reason": "CrashLoopBackOff"}},
            "lastState": {"terminated": {"reason": "Error", "message": last_words, "exitCode": 3, "startedAt": "2025-05-14T10:01:00Z"}},
        }])
    );
    assert!(!snapshot.has_log());
    assert_eq!(
        events(DESCRIBED_POD),
        [
            "shop/pod/till-db-sync-x7k2p 10:00:00..10:00:00 x1: Assigned to node-a",
            "shop/pod/till-db-sync-x7k2pspec.containers{main} 10:00:40..10:01:50 x7: Back-off restarting",
            "shop/pod/till-db-sync-x7k2p 10:00:20..10:00:30 x2: Readiness probe failed: no answer Usage: probe URL",
        ]
    );
    assert_eq!(snapshot.end, at("2025-05-14T10:02:00Z"));
}

#[test]
fn a_description_of_any_age_ends_at_the_moment_that_it_was_printed() {
    let old = DESCRIBED_POD
        .replace("Scheduled  2m ", "Scheduled  3h ")
        .replace("90s (x2 over 100s)", "170m (x2 over 175m)")
        .replace("over 80s", "over 179m");
    assert_eq!(read(old.as_str()).end, at("2025-05-14T13:00:00Z"));
    let times: Vec<String> = events(&old)
        .iter()
        .map(|event| event.split(' ').nth(1).unwrap().to_owned())
        .collect();
    assert_eq!(times, ["untimed", "10:01:00..12:59:50", "untimed"]);
}

#[test]
fn a_running_init_container_beside_a_started_one_is_a_sidecar() {
    let with_init = |state: &str| {
        let snapshot = read(DESCRIBED_POD.replacen("Terminated", state, 1));
        object(&snapshot, "Pod/till-db-sync-x7k2p")
            .spec
            .init_containers[0]
            .restart_policy
            .to_string()
    };
    assert_eq!(
        [with_init("Running"), with_init("Terminated")],
        ["Always", ""]
    );
}

#[test]
fn a_pod_that_has_no_node_began_with_its_first_event() {
    let snapshot = read(
        "Name:  web-0\nNamespace:  shop\nNode:  <none>\nStatus:  Pending\nEvents:\n  \
         Warning  FailedScheduling  10s (x3 over 5m22s)  default-scheduler  0/2 nodes are available\n",
    );
    assert_eq!(object(&snapshot, "Pod/web-0").created(), Some(ago(322)));
}

#[test]
fn descriptions_of_nodes_and_custom_resources_give_their_conditions() {
    let snapshot = read([DESCRIBED_NODE, DESCRIBED_CERTIFICATE].join("\n"));
    let node = object(&snapshot, "Node/node-b");
    assert_eq!(
        json!(node.spec.taints),
        json!([{"key": "gpu", "value": "true", "effect": "NoSchedule"}, {"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"}])
    );
    let [ready] = &node.status.conditions[..] else {
        panic!()
    };
    assert_eq!(ready.message, "Kubelet stopped posting node status.");
    assert_eq!(
        ready.last_transition_time.0,
        Some(at("2025-05-14T09:59:00Z"))
    );
    assert_eq!(
        ready.last_heartbeat_time.0,
        Some(at("2025-05-14T09:58:00Z"))
    );

    let certificate = object(&snapshot, "Certificate/till");
    assert_eq!(certificate.created(), Some(at("2025-05-14T10:00:00Z")));
    assert_eq!(certificate.condition("Ready").unwrap().status, "False");
    assert_eq!(certificate.resource.as_ref().unwrap().secrets, ["till-tls"]);
}

#[test]
fn the_events_of_any_described_kind_are_that_object_s() {
    for (heading, kind) in [
        ("StrategyType", "deployment"),
        ("Parallelism", "job"),
        ("Pods Status", "replicaset"),
        ("Used By", "persistentvolumeclaim"),
        ("TargetPort", "service"),
    ] {
        let text = format!(
            "Name:  web\nNamespace:  shop\n{heading}:  1\nEvents:\n  Warning  Failed  5s  controller  quota\n"
        );
        assert_eq!(
            events(&text),
            [format!("shop/{kind}/web -5s..-5s x1: quota")]
        );
    }
}

#[test]
fn a_row_of_pods_gives_its_state_and_its_age_and_no_other_time() {
    let snapshot = read(PODS);
    let crashing = object(&snapshot, "Pod/till-api-5d8f7c6b9-x2k4q");
    assert_eq!(crashing.created(), Some(ago(250)));
    let [container] = &crashing.status.container_statuses[..] else {
        panic!()
    };
    assert_eq!(
        (
            container.restart_count,
            &*container.state.waiting.as_ref().unwrap().reason
        ),
        (4, "CrashLoopBackOff")
    );
    assert_eq!(
        container
            .last_state
            .terminated
            .as_ref()
            .unwrap()
            .finished_at
            .0,
        Some(ago(55))
    );

    let ready = object(&snapshot, "Pod/store-0")
        .true_condition("Ready")
        .unwrap();
    assert_eq!(ready.last_transition_time.0, None);
    assert_eq!(
        object(&snapshot, "Pod/till-db-init-k6w4n").status.phase,
        "Succeeded"
    );
}

#[test]
fn a_pod_s_owner_is_known_from_its_name_only_where_that_leaves_little_doubt() {
    let rows = [
        "agent-b2c4d 1/1 Running",
        "agent-f5g6h 1/1 Running",
        "backup-29012345-x2k4q 1/1 Running",
        "etcd-node-0 1/1 Running",
        "init-k6w4n 0/1 Error",
        "lone-x2k4q 1/1 Running",
        "my-shell 1/1 Running",
        "store-0 1/1 Running",
        "store-1 1/1 Running",
        "test-1 1/1 Running",
        "web-5d8f7c6b9-x2k4q 1/1 Running",
    ];
    let owners: Vec<String> = names(&rows.map(|row| format!("{row} 0 5m\n")).concat())
        .iter()
        .map(|name| {
            name.split_once(" of ")
                .map_or("", |(_, owner)| owner)
                .to_owned()
        })
        .collect();
    assert_eq!(
        owners,
        [
            "DaemonSet/agent",
            "DaemonSet/agent",
            "Job/backup-29012345",
            "",
            "Job/init",
            "",
            "",
            "StatefulSet/store",
            "StatefulSet/store",
            "",
            "ReplicaSet/web-5d8f7c6b9",
        ]
    );
}

#[test]
fn the_tables_of_other_kinds_give_their_figures() {
    let snapshot = read(format!(
        "$ kubectl get all -n shop\n{GET_ALL}$ kubectl get pvc,nodes -n shop\n{CLAIMS_AND_NODES}$ flux get all\n{FLUX}"
    ));
    let status = |name| json!(object(&snapshot, name).status);
    assert_eq!(
        status("Deployment/till-api"),
        json!({"readyReplicas": 0, "updatedReplicas": 1, "availableReplicas": 0})
    );
    assert_eq!(
        object(&snapshot, "StatefulSet/store").spec.replicas,
        Some(2)
    );
    assert_eq!(status("DaemonSet/agent")["numberReady"], 2);
    assert_eq!(
        object(&snapshot, "Job/till-db-init")
            .status
            .completion_time
            .0,
        Some(ago(228))
    );
    assert_eq!(
        object(&snapshot, "ReplicaSet/till-api-5d8f7c6b9")
            .metadata
            .owner_references[0]
            .name,
        "till-api"
    );
    assert_eq!(
        json!(object(&snapshot, "Service/till").spec),
        json!({"type": "LoadBalancer", "clusterIP": "10.96.0.9", "ports": [{"port": 80}]})
    );
    assert_eq!(
        json!(object(&snapshot, "PersistentVolumeClaim/data").spec),
        json!({"storageClassName": "fast"})
    );
    assert!(object(&snapshot, "Node/node-a").spec.unschedulable);
    assert_eq!(
        status("Node/node-b")["conditions"],
        json!([{"type": "Ready", "status": "False"}])
    );
    assert_eq!(
        status("Kustomization/apps")["conditions"],
        json!([{"type": "Ready", "status": "False", "message": "dependency 'flux-system/base' is not ready"}])
    );
    assert_eq!(objects(&snapshot).len(), 13);
    assert_eq!(snapshot.timeline.pastes.lines_not_understood, 0);
}

#[test]
fn however_a_text_was_pasted_it_gives_the_same() {
    let with_log = format!(
        "$ kubectl get pods -n shop\n{PODS}$ kubectl logs -n shop store-0\nFATAL: no disk\n"
    );
    let described = DESCRIBED_POD.replace("Usage: probe URL\n", "");
    for text in [
        PODS,
        GET_ALL,
        CLAIMS_AND_NODES,
        FLUX,
        WIDE_EVENTS,
        &described,
        DESCRIBED_NODE,
        &with_log,
    ] {
        let clean = everything(text);
        let variants = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace("  ", " \u{a0}"),
            text.trim_end().to_owned(),
            with_gaps(text, "\t"),
            with_gaps(text, "  "),
            with_gaps(text, " "),
            each_line(text, |line| format!("> {line}")),
            each_line(text, |line| format!("\x1b[32m{line}\x1b[0m")),
            each_line(text, |line| format!("{line}\n")),
            format!("It hangs, and I see this:\n\n```console\n{text}```\nAny idea?\n"),
            format!("```{}```\n", text.trim_end()),
        ];
        for variant in variants {
            assert_eq!(everything(&variant), clean, "{variant}");
        }
    }
    for text in [PODS, GET_ALL, DESCRIBED_NODE, DESCRIBED_CERTIFICATE] {
        assert_eq!(
            everything(&each_line(text, |line| format!("    {line}"))),
            everything(text)
        );
    }
}

#[test]
fn rows_are_known_without_their_header_and_in_every_variant() {
    let (header, rows) = PODS.split_once('\n').unwrap();
    let expected = everything(&format!("$ kubectl get pods -n shop\n{PODS}"));
    let variants = [
        format!("$ kubectl get pods -n shop | grep -v NAME\n{rows}"),
        each_line(rows, |row| format!("shop   {row}")),
        format!(
            "NAMESPACE   {header}\n{}",
            each_line(rows, |row| format!("shop        {row}"))
        ),
        format!(
            "kubectl -n shop get pods -w\n{header}\nstore-0   0/1   Pending   0   0s\n...\n{rows}"
        ),
        format!(
            "kubectl -n shop get pods -w --output-watch-events\nEVENT   {header}\n{}",
            each_line(rows, |row| format!("ADDED   {row}"))
        ),
        format!(
            "kubectl -n shop get po -o wide\n{header}   IP   NODE\n{}",
            each_line(rows, |row| format!("{row}   10.0.0.1   <none>"))
        ),
        format!(
            "kubectl -n shop get po --show-labels\n{header}   LABELS\n{}",
            each_line(rows, |row| format!("{row}   <none>"))
        ),
        format!(
            "kubectl -n shop get po\n{}",
            each_line(&with_gaps(PODS, " | "), |row| format!("| {row} |"))
        ),
    ];
    for variant in variants {
        assert_eq!(everything(&variant), expected, "{variant}");
    }
}

#[test]
fn a_command_is_known_behind_any_prompt_and_alias() {
    for command in [
        "kubectl get pods --namespace=shop",
        "$ k -nshop get po",
        "root@cp-1:~# sudo -E microk8s kubectl get pods -n shop",
        "[core@cp-1 ~]$ oc get pods -n 'shop'",
        "PS C:\\Users\\me> kubectl.exe get pods -n shop",
        "➜  infra git:(main) ✗ KUBECONFIG=a.yaml /usr/local/bin/kubectl --context a get pods -n shop",
        "+ microk8s.kubectl get pods -n shop",
        "Here is what `kubectl get pods -n shop` says:\n\n```",
        "**kubectl get pods -n shop**",
    ] {
        assert_eq!(
            names(&format!("{command}\n{PODS}"))[0],
            "shop/Pod/store-0 of StatefulSet/store",
            "{command}"
        );
    }
}

#[test]
fn what_several_outputs_say_of_one_pod_is_joined() {
    let row = "NAME READY STATUS RESTARTS AGE\ntill-db-sync-x7k2p 0/1 CrashLoopBackOff 4 2m\nweb 1/1 Running 0 9m\n";
    let listed_event = "10s Warning BackOff pod/till-db-sync-x7k2p Back-off restarting\n";
    let text = [row, DESCRIBED_POD, "\n", listed_event].concat();
    assert_eq!(
        names(&text),
        [
            "shop/Pod/till-db-sync-x7k2p of Job/till-db-sync",
            "shop/Pod/web"
        ]
    );
    assert_eq!(events(&text), events(DESCRIBED_POD));
    assert_eq!(
        object(&read(text.as_str()), "Pod/web").created(),
        Some(at("2025-05-14T09:53:00Z"))
    );

    let folder = tempdir().unwrap();
    let files =
        [("logs.txt", row), ("b", DESCRIBED_POD)].map(|(name, text)| write(&folder, name, text));
    let snapshot = try_read(files.map(bringup::input::Operand::Path).into()).unwrap();
    assert_eq!(json!(objects(&snapshot)), json!(objects(&read(text))));
}

#[test]
fn a_later_table_overrules_an_earlier_output() {
    let recovered = format!("{DESCRIBED_POD}\ntill-db-sync-x7k2p   0/1   Completed   5   3m\n");
    assert_eq!(
        object(&read(recovered), "Pod/till-db-sync-x7k2p")
            .status
            .phase,
        "Succeeded"
    );

    let replaced = PODS.replace(
        "x2k4q   0/1     CrashLoopBackOff",
        "b7n9z   1/1     Running         ",
    );
    let asked_twice = |second: &str| {
        names(&format!(
            "$ kubectl get pods\n{PODS}$ kubectl get pods{second}\n{replaced}"
        ))
        .len()
    };
    assert_eq!([asked_twice(""), asked_twice(" | grep -v Evicted")], [3, 4]);
}

#[test]
fn a_loose_event_belongs_to_the_object_that_its_command_its_message_or_the_table_names() {
    let refused = "  Warning  FailedScheduling  5s  default-scheduler  0/2 nodes\n";
    let crashed = "Warning  BackOff  5s  kubelet  Back-off restarting failed container main in pod web-0_shop(1a)\n";
    let subject = |text: &str| events(text)[0].split(' ').next().unwrap().to_owned();
    assert_eq!(
        subject(&format!(
            "$ k describe po web-1 -n shop\n...\nEvents:\n{refused}"
        )),
        "shop/pod/web-1"
    );
    assert_eq!(subject(crashed), "shop/pod/web-0");
    assert_eq!(
        subject(&format!(
            "web-2  0/1  Pending  0  1m\n{PODS}It says:\n{refused}"
        )),
        "/pod/web-2"
    );
    assert_eq!(
        subject(&format!(
            "Name:  web-3\nNamespace:  shop\nStatus:  Pending\nNode:  <none>\n\nand then\n\n{refused}"
        )),
        "shop/pod/web-3"
    );
    let replicas =
        "dns-5d8f7c6b9-b2c4d  0/1  Pending  0  1m\ndns-5d8f7c6b9-x2k4q  0/1  Pending  0  1m\n";
    assert_eq!(
        subject(&format!("{replicas}{refused}")),
        "/pod/dns-5d8f7c6b9-b2c4d"
    );
    assert_eq!(subject(refused), "/pod/(unnamed)");
}

#[test]
fn every_table_of_events_gives_its_ages_and_counts() {
    assert_eq!(
        events(WIDE_EVENTS),
        [
            "shop/pod/web -3m00s..-3m00s x1: Assigned",
            "shop/pod/webspec.containers{main} -2m00s..-10s x7: failed: no page"
        ]
    );
    let kubectl_events = "\
LAST SEEN          TYPE      REASON      OBJECT    MESSAGE
<unknown>          Normal    Scheduled   Pod/web   Assigned
10s (x7 over 2m)   Warning   Unhealthy   Pod/web   first line
second line
0s   Normal   Started   Pod/web   A watch does not align its rows
";
    assert_eq!(
        events(kubectl_events),
        [
            "/pod/web 0s..0s x1: A watch does not align its rows",
            "/pod/web -2m00s..-10s x7: first line second line"
        ]
    );
}

#[test]
fn the_lines_after_kubectl_logs_are_that_pod_s_and_no_api_server_s() {
    let log = "E0514 10:00:00.000000       1 main.go:3] no lease\n{\"kind\":\"Pod\",\"metadata\":{}}\n+ kubectl get pods\n";
    let lines = log.trim_end().replace('\n', "|");
    let pods = format!("$ kubectl -n shop get pods\n{PODS}");
    for (text, whose) in [
        (
            format!("$ kubectl logs -n shop store-0 -c db --tail 9\n{log}{pods}"),
            "shop/store-0/db",
        ),
        (
            format!("{pods}`kubectl logs deploy/till-api`\ngives:\n```\n{log}```\nWhy?\n"),
            "shop/till-api-5d8f7c6b9-x2k4q/",
        ),
        (
            format!(
                "{pods}```\nk logs store-0\n```\n```\nDefaulted container \"db\" out of: db, a\n{log}```\n"
            ),
            "shop/store-0/db",
        ),
    ] {
        assert_eq!(logs(&text), [format!("{whose}: {lines}")], "{text}");
        assert!(!read(text).has_log());
    }
    assert!(
        read(format!(
            "$ kubectl logs -n kube-system kube-apiserver-cp\n{}",
            cluster().text()
        ))
        .has_log()
    );
}

#[test]
fn a_paste_without_a_date_shows_none_and_counts_what_was_not_understood() {
    let snapshot = read(format!("Hello!\n```\n{PODS}```\nPlease help.\n"));
    for format in [Format::Text, Format::Markdown, Format::Html] {
        let report = render(&snapshot, "", format);
        assert!(
            !report.contains("1979") && !report.contains("1980") && !report.contains("23:5"),
            "{report}"
        );
        assert!(report.contains("2 lines not understood"), "{report}");
    }
    assert_eq!(filtered(&snapshot, "")["dated"], false);
    assert_eq!(filtered(&read(DESCRIBED_POD), "")["dated"], true);

    for text in ["My pods hang.\n", "$ kubectl logs web-0\npanic: no disk\n"] {
        let refusal = try_read(vec![stream(text)]).err().unwrap().to_string();
        assert!(refusal.contains("`kubectl get "), "{refusal}");
        assert_eq!(refusal.contains("web-0"), text.contains("web-0"));
    }
}

#[test]
fn what_a_ci_job_prints_after_its_failure_is_read_and_what_it_has_outlived_is_not() {
    let job = |steps: &[&str]| {
        let text = format!("##[group]Run ./install\n##[endgroup]\n{}", steps.concat());
        each_line(&text, |line| format!("2025-05-14T10:00:00.0000000Z {line}"))
    };
    let install = "+ helm install till ./till --wait\n";
    let failed = job(&[
        install,
        "Error: INSTALLATION FAILED: context deadline exceeded\n",
        PODS,
    ]);
    assert_eq!(names(&failed), names(PODS));
    assert_eq!(
        object(&read(failed), "Pod/store-0").created(),
        Some(at("2025-05-14T09:55:00Z"))
    );

    let succeeded = job(&[PODS, install, "NAME: till\nSTATUS: deployed\nREVISION: 1\n"]);
    assert_eq!(names(&succeeded), [""; 0]);
}

#[test]
fn the_manual_s_paste_gives_what_the_manual_says() {
    let mut blocks = include_str!("../../docs/pastes.md")
        .split("```text\n")
        .skip(1);
    let mut next_block = || blocks.next().unwrap().split("```").next().unwrap();
    let report = render(&read(next_block()), "", Format::Text);
    assert!(report.contains(next_block()), "{report}");
}

#[test]
fn only_a_whole_description_shows_that_no_scheduler_has_looked_at_a_pod() {
    let row = "web  0/1  Pending  0  5m\n";
    let cut = format!("{row}Name:  web\nNamespace:  shop\nNode:  <none>\nStatus:  Pending\n");
    let whole = format!("{cut}Volumes:\n  token:\nQoS Class:  BestEffort\nEvents:  <none>\n");
    let reasons =
        [row, &cut, &whole].map(|text| filtered(&read(text), "")["outcome"]["reason"].clone());
    assert_eq!(json!(reasons), json!([null, null, "no-scheduler"]));
}

#[test]
fn pods_in_their_init_containers_are_not_blamed_before_one_that_runs_and_is_unready() {
    let report = filtered(
        &read("api  0/1  Init:0/1  0  30m\ndb  0/1  Running  0  8m\n"),
        "",
    );
    assert_eq!(report["outcome"]["object"], "Pod/db");
}

#[test]
fn helm_list_gives_the_same_release_in_every_form() {
    let [Observation::Release(release)] = &scan(HELM_LIST)[..] else {
        panic!()
    };
    assert_eq!(
        (&*release.name, release.revision, release.start),
        ("till", 2, at("2025-05-14T10:00:00.25Z"))
    );
    let row = json!([{
        "name": "till", "namespace": "shop", "revision": "2", "updated": "2025-05-14 10:00:00.25 +0000 UTC",
        "status": "deployed", "chart": "till-1.0", "app_version": "",
    }]);
    let yaml = "- app_version: \"\"\n  name: till\n  namespace: shop\n  revision: \"2\"\n  status: deployed\n  \
                updated: 2025-05-14 12:00:00.25 +0200 CEST\n";
    for text in [
        &row.to_string(),
        &format!("{row:#}"),
        yaml,
        &HELM_LIST.replace('\t', "    "),
        &with_gaps(HELM_LIST, " "),
    ] {
        assert_eq!(in_full(text), in_full(HELM_LIST), "{text}");
    }
}

#[test]
fn any_text_may_follow_any_other_in_a_pipe() {
    let artifacts = shop();
    let log = cluster().text();
    let wrapped_log = each_line(&log, |line| format!("2025-05-14T10:00:00Z stderr F {line}"));
    let texts = [
        DESCRIBED_POD.to_owned(),
        "Name:         settings\nNamespace:    shop\n".to_owned(),
        WIDE_EVENTS.to_owned(),
        HELM_LIST.to_owned(),
        PODS.to_owned(),
        json_list(&artifacts.objects[..3]),
        bringup::sample::yaml_list(&artifacts.objects[..3]),
        artifacts.pod_logs[0].dumped(),
        artifacts.installer,
    ];
    let told = |text: &str| -> Vec<String> {
        let without_place = |observation: &Observation| match observation {
            Observation::Printed(printed) => format!("{:?}", printed.piece),
            // Its steps are numbered through the whole text.
            Observation::Installer(line) => format!("{:?}", line.time),
            other => format!("{other:?}"),
        };
        scan(text).iter().map(without_place).collect()
    };
    for first in &texts {
        for second in &texts {
            assert_eq!(
                told(&format!("{first}{second}")),
                [told(first), told(second)].concat(),
                "{first}{second}"
            );
        }
        for log in [&log, &wrapped_log] {
            let (_, rest) = scan_chunks([first.as_bytes(), log.as_bytes()]);
            assert!(rest.ends_with(log), "{first}");
        }
    }
}

#[test]
fn no_mangled_transcript_panics_or_shows_a_control_character() {
    let commands = "$ kubectl describe pod a -n b\n$ kubectl logs a\n`k get hr`:\n```\n";
    let whole = [
        DESCRIBED_POD,
        WIDE_EVENTS,
        HELM_LIST,
        PODS,
        GET_ALL,
        CLAIMS_AND_NODES,
        FLUX,
        DESCRIBED_NODE,
        DESCRIBED_CERTIFICATE,
        commands,
    ]
    .concat();
    let lines: Vec<&str> = whole.lines().collect();
    let oddities = [
        "é",
        "\u{a0}",
        "\t",
        "  ",
        "(",
        ")",
        ":",
        "/",
        "`",
        "\x1b",
        "\x07",
        "65535y",
        "99999999999",
        "|",
        "\n",
        "”",
    ];
    let mut reports = 0;
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut text = String::new();
        for _ in 0..rng.usize(1..8) {
            for line in lines[rng.usize(..lines.len())..]
                .iter()
                .take(rng.usize(1..30))
            {
                let mut line = format!("{line}\n");
                if rng.u8(..4) == 0 {
                    let start = rng.usize(..line.len());
                    let end = line.len().min(start + rng.usize(..6));
                    line.replace_range(start..end, oddities[rng.usize(..oddities.len())]);
                }
                text += &line;
            }
        }
        let Ok(snapshot): Result<Arc<Snapshot>, _> = try_read(vec![stream(text.as_str())]) else {
            continue;
        };
        let report = render(&snapshot, "", Format::Text);
        assert!(
            !report.contains(|c: char| c.is_control() && c != '\n'),
            "seed {seed}: {text}"
        );
        reports += 1;
    }
    assert!(reports > 250, "{reports}");
}
