//! Which component was being installed when.

use bringup::sample::Scenario;
use proptest::prelude::*;

use crate::rig::random::{bring_up, config};
use crate::rig::{LEASE, POD, REFUSED, at, cluster, read, report, rows};

/// Each as its name, whole seconds and marks.
fn phases(log: &mut Scenario) -> Vec<String> {
    let snapshot = read(log.text());
    let described = snapshot.phases.list.iter().map(|phase| {
        let (open, parallel) = (
            if phase.is_open() { " open" } else { "" },
            if phase.parallel { " parallel" } else { "" },
        );
        format!(
            "{} {}{open}{parallel}",
            phase.name,
            phase.length().nearest_secs()
        )
    });
    described.collect()
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn sequential_phases_fill_the_run_without_gap_or_overlap(log in bring_up()) {
        let snapshot = read(log);
        let mut reached = snapshot.start;
        for phase in snapshot.phases.sequential() {
            prop_assert_eq!(std::mem::replace(&mut reached, phase.end), phase.start);
        }
        prop_assert_eq!(reached, snapshot.end);
        prop_assert_eq!(snapshot.phases.list.iter().filter(|phase| phase.is_open()).count(), 1);
    }
}

#[test]
fn a_phase_runs_to_the_next_and_a_cni_ends_none() {
    let mut log = cluster();
    log.group("cert-manager.io")
        .wait(5)
        .group("cilium.io")
        .wait(7)
        .first_use("ciliumendpoints.cilium.io")
        .wait(30);
    log.service("openstack/rabbitmq-keystone")
        .wait(20)
        .service("openstack/keystone-api")
        .wait(9)
        .slow_on_etcd(POD, 600);
    assert_eq!(
        phases(&mut log),
        [
            "kubernetes 60",
            "cert-manager 42",
            "cilium 7 parallel",
            "keystone 29 open"
        ]
    );
}

#[test]
fn traces_and_webhook_failures_are_no_anchors_and_late_evidence_stretches_nothing() {
    let mut log = cluster();
    log.service("openstack/keystone-api")
        .wait(30)
        .service("openstack/glance-api")
        .wait(30)
        .slow_on_etcd(LEASE, 900);
    log.webhook_failure(
        "webhook.cert-manager.io",
        "cert-manager/cert-manager-webhook",
        true,
        REFUSED,
    );
    log.wait(900).service("openstack/keystone-admin");
    assert_eq!(
        phases(&mut log),
        ["kubernetes 60", "keystone 30", "glance 930 open"]
    );
}

#[test]
fn a_run_that_dies_inside_magnum_leaves_it_open() {
    let until_cluster_api = || {
        let mut log = cluster();
        log.service("openstack/rabbitmq-magnum")
            .wait(30)
            .group("cluster.x-k8s.io")
            .wait(4);
        log.service("capi-system/capi-webhook-service")
            .wait(6)
            .log('I', "a.go:1", "still here");
        log
    };
    assert_eq!(
        phases(&mut until_cluster_api())[1..],
        ["magnum 40 open", "cluster-api 4 parallel"]
    );
    let mut log = until_cluster_api();
    log.service("openstack/magnum-api")
        .wait(10)
        .service("openstack/horizon");
    assert_eq!(
        phases(&mut log)[1..],
        ["magnum 50", "cluster-api 4 parallel", "horizon 0 open"]
    );
}

#[test]
fn an_unknown_operators_groups_and_services_are_one_phase() {
    let mut log = cluster();
    log.group("glaze.pottery.dev")
        .group("kiln.pottery.dev")
        .wait(8)
        .service("kiln-system/kiln-webhook-service");
    assert_eq!(phases(&mut log), ["kubernetes 60", "kiln 8 open"]);
}

#[test]
fn what_a_restart_replays_is_no_install() {
    let mut log = cluster();
    log.group("cert-manager.io")
        .wait(20)
        .service("openstack/keystone-api")
        .wait(40)
        .start("v1.28.9");
    let got = report(log.first_use("certificates.cert-manager.io").text());
    assert_eq!(
        rows(&got["phases"], "name parallel"),
        ["kubernetes false", "cert-manager false", "keystone false"]
    );
    assert_eq!(rows(&got["starts"], "restart"), ["false", "true"]);
}

#[test]
fn an_existing_clusters_components_are_preinstalled_or_only_first_seen() {
    let mut log = cluster();
    log.group("cert-manager.io").text();
    let got = report(log.start("v1.28.9").wait(30).group("ceph.rook.io").text());
    assert_eq!(
        (&got["preinstalled"][0], rows(&got["phases"], "name")),
        (&"cert-manager".into(), vec!["rook-ceph".into()])
    );

    let got = report(log.wait(30).group("monitoring.coreos.com").text());
    assert_eq!(
        (
            rows(&got["first_seen"], "name").len(),
            rows(&got["phases"], "name").len()
        ),
        (1, 0)
    );
}

#[test]
fn a_log_crosses_midnight_and_new_year() {
    let mut log = Scenario::new(at("2019-12-31T23:59:00Z"));
    log.start("v1.28.9")
        .create_cluster()
        .service("a/one")
        .wait(120)
        .slow_on_etcd(POD, 700)
        .service("b/two");
    let got = report(log.text());
    let days: Vec<_> = rows(&got["phases"], "start")
        .iter()
        .map(|start| start[..16].to_owned())
        .collect();
    assert_eq!(
        days,
        ["2019-12-31T23:59", "2019-12-31T23:59", "2020-01-01T00:01"]
    );
}

#[test]
fn only_what_a_component_brings_along_keeps_it_open() {
    let mut log = cluster();
    log.service("openstack/rabbitmq-nova")
        .wait(30)
        .service("argocd/argocd-server")
        .wait(20)
        .service("metal3/ironic");
    assert_eq!(
        phases(&mut log)[1..],
        ["nova 30", "argo 20", "metal3 0 open"]
    );
}

#[test]
fn a_start_after_any_sign_of_life_is_a_restart() {
    let got = report(
        Scenario::new(at("2025-05-14T10:00:00Z"))
            .service("a/b")
            .wait(20)
            .start("v1.28.9")
            .text(),
    );
    assert_eq!(rows(&got["starts"], "restart"), ["true"]);
}

#[test]
fn what_many_products_bring_along_joins_the_one_that_it_came_with() {
    let mut log = cluster();
    log.service("monitoring/vm-grafana monitoring/vm-kube-state-metrics monitoring/vmagent-vm")
        .wait(30);
    log.service("datadog/datadog-cluster-agent")
        .wait(1)
        .group("external.metrics.k8s.io")
        .wait(30)
        .service("monitoring/grafana");
    assert_eq!(
        phases(&mut log)[1..],
        ["victoria-metrics 30", "datadog 31", "grafana 0 open"]
    );
}
