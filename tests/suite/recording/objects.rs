//! Objects for a server to hold, with times before the present.

use bringup::base::time::{Duration, Time};
use bringup::formats::recording::entry::timestamp;
use serde_json::{Value, json};

pub fn ago(seconds: i64) -> String {
    timestamp(Time::now() - Duration::secs(seconds))
}

pub fn metadata(namespace: &str, name: &str) -> Value {
    json!({"namespace": namespace, "name": name, "uid": format!("uid-{namespace}-{name}"), "creationTimestamp": ago(300)})
}

/// Unscheduled, with one container, `main`.
pub fn pod(namespace: &str, name: &str) -> Value {
    json!({
        "kind": "Pod",
        "metadata": metadata(namespace, name),
        "spec": {"containers": [{"name": "main", "image": "images.test/main:1"}]},
        "status": {"phase": "Pending"},
    })
}

pub fn condition(name: &str, status: &str, seconds_ago: i64) -> Value {
    json!({"type": name, "status": status, "lastTransitionTime": ago(seconds_ago)})
}

pub fn ready(mut pod: Value) -> Value {
    pod["spec"]["nodeName"] = "node-1".into();
    pod["status"] = json!({
        "phase": "Running",
        "conditions": [condition("PodScheduled", "True", 299), condition("Ready", "True", 280)],
        "containerStatuses": [{"name": "main", "ready": true, "state": {"running": {"startedAt": ago(290)}}}],
    });
    pod
}

pub fn crashing(mut pod: Value) -> Value {
    let last =
        json!({"exitCode": 1, "reason": "Error", "startedAt": ago(200), "finishedAt": ago(199)});
    pod["spec"]["nodeName"] = "node-1".into();
    pod["status"] = json!({
        "phase": "Running",
        "conditions": [condition("PodScheduled", "True", 299), condition("Ready", "False", 299)],
        "containerStatuses": [{
            "name": "main",
            "restartCount": 3,
            "state": {"waiting": {"reason": "CrashLoopBackOff"}},
            "lastState": {"terminated": last},
        }],
    });
    pod
}

pub fn release(name: &str) -> Value {
    let mut metadata = metadata("shop", &format!("sh.helm.release.v1.{name}.v1"));
    metadata["labels"] = json!({"owner": "helm", "status": "deployed"});
    json!({"kind": "Secret", "metadata": metadata, "data": {"release": "hunter2"}})
}

pub fn api_server(namespace: &str) -> Value {
    let mut pod = pod(namespace, "kube-apiserver-cp1");
    pod["spec"]["containers"][0]["name"] = "kube-apiserver".into();
    pod
}

/// For the namespaced kind `kind`, whose plural is its name with an `s`.
pub fn crd(group: &str, kind: &str, seconds_ago: i64) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}"), "uid": format!("uid-{plural}"), "creationTimestamp": ago(seconds_ago)},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": "Namespaced",
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
        "status": {"conditions": [condition("Established", "True", seconds_ago)]},
    })
}

/// In the namespace `shop`, with credentials in its spec.
pub fn custom(group: &str, kind: &str, name: &str, ready: &str) -> Value {
    json!({
        "apiVersion": format!("{group}/v1"),
        "kind": kind,
        "metadata": metadata("shop", name),
        "spec": {"values": {"admin": "hunter2"}, "connection": "hunter2"},
        "status": {"conditions": [condition("Ready", ready, 200)]},
    })
}
