//! An install under Flux that is stuck at the end of a chain: a Kustomization waits for a HelmRelease, that for its
//! Deployment, that for a Certificate, and that for an Issuer whose key pair nobody has made.

use serde_json::{Value, json};

use super::artifacts::Artifacts;
use super::installation::Installation;
use super::objects::stamp;
use super::workload::{FOREVER, Workload};
use crate::analysis::install::WaitCause::{Config, ImagePull, Readiness, Running};
use crate::base::time::{Duration, Time};

/// 2025-05-14T10:00:00Z
const START: Time = Time(1_747_216_800_000_000);
const FLUX: &str = "flux-system";
const SHOP: &str = "shop";
const APPLIED: &str = "Applied revision: main@sha1:5a3b1e0";

/// Its objects and Events, as one pipe could carry them.
pub fn stuck_chain() -> String {
    let mut artifacts = workloads();
    artifacts.objects.extend(kustomizations());
    artifacts.objects.extend(helm_releases());
    artifacts.objects.extend(certificates());
    artifacts.stream()
}

fn at(seconds: i64) -> Time {
    START + Duration::secs(seconds)
}

fn workloads() -> Artifacts {
    let server = |name, pull, probe| {
        Workload::deployment(name)
            .waits(ImagePull, pull)
            .waits(Readiness, probe)
    };
    let mut install = Installation::new(START);
    install.component(FLUX, "flux");
    install.create(server("source-controller", 6, 5));
    install.create(server("kustomize-controller", 8, 4));
    install.create(server("helm-controller", 9, 4));
    install
        .go_to(at(17))
        .component("cert-manager", "cert-manager");
    install.create(server("cert-manager", 7, 3));
    install.create(server("cert-manager-webhook", 11, 12));
    install.go_to(at(77)).component(SHOP, "postgres");
    install.create(
        Workload::stateful_set("postgres")
            .waits(ImagePull, 19)
            .waits(Readiness, 14),
    );
    install.go_to(at(137)).component(SHOP, "till");
    install.create(
        Workload::job("till-db-sync")
            .waits(ImagePull, 8)
            .waits(Running, 16),
    );
    install.create(
        Workload::deployment("till-api")
            .mounts("till-tls")
            .waits(Config, FOREVER),
    );

    let mut artifacts = install.go_to(at(500)).so_far();
    for object in &mut artifacts.objects {
        let is_top_level = object["metadata"]["ownerReferences"].is_null();
        let release = object["metadata"]["labels"]["application"]
            .as_str()
            .map(str::to_owned);
        if let Some(release) = release.filter(|release| is_top_level && release != "flux") {
            mark(object, "helm", &release);
        }
    }
    artifacts
}

/// As one of Flux's controllers labels what it applies.
fn mark(object: &mut Value, controller: &str, maker: &str) {
    let labels = &mut object["metadata"]["labels"];
    labels[format!("{controller}.toolkit.fluxcd.io/name")] = maker.into();
    labels[format!("{controller}.toolkit.fluxcd.io/namespace")] = FLUX.into();
}

/// `kind` is `GROUP/VERSION/KIND`, and `place` is `NAMESPACE/NAME`.
fn resource(kind: &str, place: &str, created: i64, spec: &Value, conditions: &[Value]) -> Value {
    let (api_version, kind) = kind.rsplit_once('/').unwrap_or_default();
    let (namespace, name) = place.split_once('/').unwrap_or_default();
    json!({
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"creationTimestamp": stamp(at(created)), "generation": 1, "name": name, "namespace": namespace},
        "spec": spec,
        "status": {"conditions": conditions},
    })
}

fn condition(name: &str, status: &str, since: i64, reason: &str, message: &str) -> Value {
    json!({"lastTransitionTime": stamp(at(since)), "message": message, "reason": reason, "status": status, "type": name})
}

fn kustomizations() -> [Value; 4] {
    let kustomization = |name: &str, needs: &[Value], ready: Value| {
        let source = json!({"kind": "GitRepository", "name": "fleet"});
        let spec =
            json!({"dependsOn": needs, "interval": "10m", "sourceRef": source, "wait": true});
        resource(
            "kustomize.toolkit.fluxcd.io/v1/Kustomization",
            &format!("{FLUX}/{name}"),
            16,
            &spec,
            &[ready],
        )
    };
    let unchecked = json!({"dependsOn": [{"name": "platform"}], "interval": "10m"});
    let applied = |since| condition("Ready", "True", since, "ReconciliationSucceeded", APPLIED);
    let stored = condition(
        "Ready",
        "True",
        16,
        "Succeeded",
        "stored artifact for revision 'main@sha1:5a3b1e0'",
    );
    let unhealthy = "health check failed after 5m0s: timeout waiting for: [HelmRelease/flux-system/till status: 'InProgress']";
    [
        resource(
            "source.toolkit.fluxcd.io/v1/GitRepository",
            "flux-system/fleet",
            15,
            &json!({}),
            &[stored],
        ),
        kustomization("platform", &[], applied(47)),
        resource(
            "kustomize.toolkit.fluxcd.io/v1/Kustomization",
            "flux-system/security",
            16,
            &unchecked,
            &[applied(76)],
        ),
        kustomization(
            "apps",
            &[json!({"name": "platform"})],
            condition("Ready", "False", 376, "HealthCheckFailed", unhealthy),
        ),
    ]
}

fn helm_releases() -> [Value; 3] {
    let release = |name: &str, maker: &str, created: i64, needs: &[Value], conditions: &[Value]| {
        let spec = json!({"dependsOn": needs, "releaseName": name, "values": {"password": "sample-password"}});
        let mut release = resource(
            "helm.toolkit.fluxcd.io/v2/HelmRelease",
            &format!("{FLUX}/{name}"),
            created,
            &spec,
            conditions,
        );
        mark(&mut release, "kustomize", maker);
        release
    };
    let installed = |since| {
        condition(
            "Ready",
            "True",
            since,
            "InstallSucceeded",
            "Helm install succeeded",
        )
    };
    let timed_out = [
        condition(
            "Stalled",
            "True",
            437,
            "RetriesExceeded",
            "Failed to install after 1 attempt(s)",
        ),
        condition(
            "Ready",
            "False",
            437,
            "InstallFailed",
            "Helm install failed for release shop/till: context deadline exceeded",
        ),
    ];
    [
        release("cert-manager", "platform", 16, &[], &[installed(43)]),
        release("postgres", "apps", 76, &[], &[installed(112)]),
        release(
            "till",
            "apps",
            76,
            &[json!({"name": "postgres"})],
            &timed_out,
        ),
    ]
}

fn certificates() -> [Value; 3] {
    let no_key_pair =
        r#"Error getting keypair for CA issuer: secrets "shop-ca-key-pair" not found"#;
    let mut issuer = resource(
        "cert-manager.io/v1/Issuer",
        "shop/shop-ca",
        76,
        &json!({"ca": {"secretName": "shop-ca-key-pair"}}),
        &[condition(
            "Ready",
            "False",
            76,
            "ErrGetKeyPair",
            no_key_pair,
        )],
    );
    mark(&mut issuer, "kustomize", "security");

    let spec =
        json!({"issuerRef": {"kind": "Issuer", "name": "shop-ca"}, "secretName": "till-tls"});
    let issuing = condition(
        "Ready",
        "False",
        137,
        "DoesNotExist",
        "Issuing certificate as Secret does not exist",
    );
    let mut certificate = resource(
        "cert-manager.io/v1/Certificate",
        "shop/till",
        137,
        &spec,
        &[issuing],
    );
    mark(&mut certificate, "helm", "till");

    let pending = condition(
        "Ready",
        "False",
        138,
        "Pending",
        "Referenced issuer does not have a Ready status condition",
    );
    let request = resource(
        "cert-manager.io/v1/CertificateRequest",
        "shop/till-1",
        138,
        &spec,
        &[pending],
    );
    [issuer, certificate, request]
}
