//! Stalls, leases, incidents, problems and the findings about them.

use bringup::analysis::Dimension;
use bringup::base::time::{Duration, Time, Zone};
use bringup::report::Format;
use bringup::sample::{Call, Scenario};
use serde_json::{Value, json};

use crate::rig::{
    LEASE, POD, REFUSED, SECRET, cluster, filtered, read, render, report, report_of_paths, rows,
    stream, try_read, write,
};

const HOOK: (&str, &str) = ("check.kiln.dev", "kiln-system/kiln-webhook");

fn later(log: &mut Scenario, millis: i64) -> &mut Scenario {
    log.go_to(log.now() + Duration::millis(millis))
}

/// After the log has gone on quietly for ten minutes.
fn settled(log: &mut Scenario) -> Value {
    report(log.wait(600).log('I', "a.go:1", "still here").text())
}

#[test]
fn a_healthy_start_has_no_findings_and_keeps_its_noise() {
    let got = settled(&mut cluster());
    assert_eq!(got["findings"], json!([]));
    assert_eq!(rows(&got["problems"], "count noise"), ["3 true", "1 true"]);
    assert!(
        render(&read(cluster().text()), "", Format::Text)
            .contains("Nothing in this input stands out.")
    );
}

#[test]
fn requests_that_overlap_or_follow_within_100_ms_are_one_stall() {
    let mut log = cluster();
    log.slow_on_etcd(POD, 900)
        .slow_on_etcd(Call { verb: "GET", ..POD }, 700);
    later(&mut log, 690).slow_on_etcd(SECRET, 600);
    later(&mut log, 720).slow_on_etcd(SECRET, 600);
    let got = settled(&mut log);
    assert_eq!(
        rows(&got["stalls"], "requests cause inferred"),
        ["3 etcd false"]
    );
    assert_eq!(
        rows(&got["traces"], "cause inferred"),
        ["etcd false", "etcd true", "etcd false", "etcd false"]
    );
    assert_eq!(rows(&got["findings"], "kind severity"), ["stall warning"]);
}

#[test]
fn a_slow_webhook_is_named_and_etcd_is_not_blamed() {
    let got = settled(
        cluster()
            .slow_on_webhook(SECRET, HOOK.0, 2000)
            .slow_on_webhook(POD, HOOK.0, 1900),
    );
    assert_eq!(
        rows(&got["stalls"], "cause webhook"),
        ["webhook check.kiln.dev"]
    );
    assert!(!got["findings"].to_string().contains("etcd"));
}

#[test]
fn who_suffered_gives_real_requests_figures() {
    let mut log = cluster();
    for millis in [500, 600, 700, 4000] {
        log.wait(9).slow_on_etcd(POD, millis);
    }
    let snapshot = read(log.slow_on_etcd(SECRET, 800).text());
    let shares = bringup::query::View::unfiltered(snapshot.clone()).breakdown(Dimension::Client);
    let figures = shares.iter().map(|one| {
        (
            &*one.value,
            one.count,
            [one.median, one.p99, one.max].map(Duration::as_millis),
        )
    });
    assert_eq!(
        figures.collect::<Vec<_>>(),
        [("kubelet", 4, [600, 4000, 4000]), ("Helm", 1, [800; 3])]
    );
}

#[test]
fn a_renewal_is_its_get_and_its_put_and_a_heartbeat_is_no_election() {
    let mut log = cluster();
    later(
        log.slow_on_etcd(
            Call {
                verb: "GET",
                ..LEASE
            },
            4900,
        ),
        1000,
    )
    .slow_on_etcd(LEASE, 1000);
    log.wait(9).slow_on_etcd(
        Call {
            object: "leases/kube-scheduler",
            ..LEASE
        },
        1900,
    );
    log.wait(9).slow_on_etcd(
        Call {
            namespace: "kube-node-lease",
            object: "leases/n1",
            ..LEASE
        },
        8000,
    );
    let got = settled(&mut log);
    assert_eq!(
        rows(&got["leases"], "name deadline_ms at_risk"),
        ["plndr-cp-lock 10000 true", "kube-scheduler 10000 false"]
    );
    assert_eq!(
        got["leases"][0]["worst_renewal_ms"].as_i64().unwrap() / 10,
        590
    );
}

#[test]
fn calls_are_counted_not_lines() {
    let mut log = cluster();
    log.webhook_failure(HOOK.0, HOOK.1, true, REFUSED)
        .webhook_failure(HOOK.0, HOOK.1, false, REFUSED);
    log.log(
        'E',
        "dispatcher.go:213",
        &format!("failed calling webhook \"{}\": context canceled", HOOK.0),
    );
    let got = settled(log.denial(HOOK.0, "too hot"));
    assert_eq!(
        rows(&got["webhooks"], "policy cause calls"),
        ["open refused 1", "closed refused 1", "open canceled 1"]
    );
    assert_eq!(rows(&got["denials"], "name calls"), ["check.kiln.dev 1"]);
}

#[test]
fn a_race_is_a_note_a_rejection_a_warning_and_a_failure_at_the_end_an_error() {
    let failing = |open| {
        let mut log = cluster();
        log.service(HOOK.1)
            .wait(2)
            .webhook_failure(HOOK.0, HOOK.1, open, REFUSED);
        log
    };
    assert_eq!(
        rows(&settled(&mut failing(true))["findings"], "kind severity"),
        ["webhook-failed-open note"]
    );
    assert_eq!(
        rows(&settled(&mut failing(false))["findings"], "kind severity"),
        ["webhook-rejected warning"]
    );
    assert_eq!(
        rows(&settled(&mut failing(false))["webhooks"], "verdict"),
        ["startup-race"]
    );
    let got = report(failing(false).text());
    assert_eq!(
        rows(&got["findings"], "kind severity"),
        ["webhook-rejected error"]
    );
    assert_eq!(rows(&got["webhooks"], "verdict"), ["still-failing"]);
}

#[test]
fn a_flood_is_one_row_and_noise_is_noise_only_under_its_conditions() {
    let mut log = cluster();
    for number in 0..2800 {
        log.log(
            'E',
            "cacher.go:478",
            &format!("cacher (secrets): unable to transform key \"/a/s{number}\": no key"),
        );
    }
    log.wait(600).log(
        'E',
        "controller.go:97",
        "Unable to remove old endpoints from kubernetes service: none",
    );
    assert_eq!(
        rows(&settled(&mut log)["problems"], "count noise")[2..],
        ["2800 false", "1 false"]
    );
}

#[test]
fn troubles_of_the_server_are_recognised() {
    for (line, finding) in [
        (
            ('F', "hooks.go:203", "PostStartHook \"x\" failed: timed out"),
            "crash error",
        ),
        (
            (
                'E',
                "status.go:71",
                "apiserver received an error: etcdserver: no leader",
            ),
            "etcd-errors warning",
        ),
        (
            (
                'E',
                "wrap.go:54",
                "timeout or abort while handling: method=GET",
            ),
            "request-timeouts warning",
        ),
        (
            (
                'E',
                "available.go:460",
                "v1.gauges.example failed with: no response",
            ),
            "apiservice-unavailable note",
        ),
        (
            (
                'W',
                "reflector.go:535",
                "failed to list: conversion webhook for kiln.dev/v1, Kind=Pot failed: x509: expired",
            ),
            "conversion-webhook warning",
        ),
        (
            ('I', "server.go:148", "Version: v1.28.9"),
            "restart warning",
        ),
    ] {
        assert_eq!(
            rows(
                &settled(cluster().log(line.0, line.1, line.2))["findings"],
                "kind severity"
            ),
            [finding]
        );
    }
    let crashed =
        cluster().text() + "panic: runtime error: nil map\n\ngoroutine 1 [running]:\nmain.main()\n";
    assert_eq!(
        rows(&report(crashed)["findings"], "kind severity"),
        ["crash error"]
    );
}

fn audit_event(id: &str, uri: &str, end: Time, millis: i64, annotations: &Value) -> String {
    let time = |time| Zone::default().rfc3339(time);
    let event = json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": id, "stage": "ResponseComplete", "verb": "patch",
        "requestURI": uri, "userAgent": "kubelet/v1", "annotations": annotations,
        "requestReceivedTimestamp": time(end - Duration::millis(millis)), "stageTimestamp": time(end),
    });
    format!("{event}\n")
}

#[test]
fn an_audit_log_adds_slow_requests_and_a_traced_one_counts_once() {
    let mut log = cluster();
    let (text, end) = (log.slow_on_etcd(POD, 900).text(), log.now());
    let (id, pods) = (
        &text.split_once("audit-id:").unwrap().1[..36],
        "/api/v1/namespaces/shop/pods",
    );
    let audit = [
        audit_event(id, pods, end, 901, &json!({})),
        audit_event("quick", pods, end + Duration::secs(5), 499, &json!({})),
        audit_event(
            "watch",
            "/api/v1/pods?watch=true",
            end + Duration::secs(6),
            60_000,
            &json!({}),
        ),
        audit_event("bare", pods, end + Duration::secs(10), 500, &json!({})),
        audit_event(
            "timed",
            pods,
            end + Duration::secs(20),
            700,
            &json!({ "apiserver.latency.k8s.io/etcd": "690ms" }),
        ),
    ];
    let both = filtered(
        &try_read(vec![stream(text), stream(audit.concat())]).unwrap(),
        "",
    );
    assert_eq!(
        rows(&both["traces"], "source duration_ms cause"),
        ["trace 900 etcd", "audit 500 unknown", "audit 700 etcd"]
    );
    assert_eq!(
        rows(&report(audit.concat())["traces"], "duration_ms"),
        ["901", "500", "700"]
    );
}

#[test]
fn webhooks_that_fail_in_one_audit_event_are_listed_by_name() {
    let annotations = json!({
        "failed-open.mutation.webhook.admission.k8s.io/round_0_index_0": "zinc.kiln.dev",
        "failed-open.validating.webhook.admission.k8s.io/round_0_index_0": "ash.kiln.dev",
    });
    let end = cluster().now();
    let report = report(audit_event("both", "/api/v1/pods", end, 5, &annotations));
    let findings = rows(&report["findings"], "text").concat();
    let place = |name| findings.find(name).unwrap();
    assert!(place("ash.kiln.dev") < place("zinc.kiln.dev"), "{findings}");
}

#[test]
fn request_lines_give_slow_requests_with_no_cause() {
    let mut log = cluster();
    log.request_line(POD, Duration::millis(12))
        .wait(5)
        .request_line(SECRET, Duration::millis(2100));
    assert_eq!(
        rows(
            &settled(&mut log)["traces"],
            "source duration_ms namespace cause"
        ),
        ["http 2100 mail unknown"]
    );
}

#[test]
fn the_text_report_stays_a_page_long() {
    let mut log = cluster();
    for number in 0..400 {
        let (service, webhook) = (format!("app{number}/web"), format!("w{number}.kiln.dev"));
        log.wait(5)
            .service(&service)
            .slow_on_etcd(POD, 700)
            .slow_on_etcd(SECRET, 600);
        log.webhook_failure(&webhook, &service, false, REFUSED).log(
            'E',
            &format!("f{number}.go:1"),
            "it broke",
        );
    }
    let page = render(&read(log.text()), "", Format::Text);
    assert!(
        page.lines().count() < 130 && page.contains("800 slow traces in 400 stalls"),
        "{page}"
    );
}

#[test]
fn a_webhook_that_is_retried_slowly_is_still_failing_until_a_retry_is_missed() {
    let severity = |pauses: &[i64], quiet| {
        let mut log = cluster();
        pauses.iter().fold(&mut log, |log, &pause| {
            log.wait(pause)
                .webhook_failure(HOOK.0, HOOK.1, false, REFUSED)
        });
        rows(
            &report(log.wait(quiet).log('I', "a.go:1", "still here").text())["findings"],
            "severity",
        )
        .concat()
    };
    assert_eq!(
        [
            severity(&[180; 6], 170),
            severity(&[20, 40, 80, 160, 320], 500)
        ],
        ["error"; 2]
    );
    assert_eq!(
        [severity(&[180; 6], 300), severity(&[1, 300, 640], 600)],
        ["warning"; 2]
    );
}

#[test]
fn an_aggregated_api_that_is_registered_again_is_not_still_failing() {
    let severity = |returns: bool| {
        let mut log = cluster();
        log.group("gauges.example")
            .log(
                'E',
                "available.go:460",
                "v1.gauges.example failed with: no response",
            )
            .wait(2);
        let log = if returns {
            log.group("gauges.example")
        } else {
            log.log('I', "a.go:1", "still here")
        };
        rows(&report(log.text())["findings"], "severity").concat()
    };
    assert_eq!([severity(true), severity(false)], ["note", "error"]);
}

#[test]
fn a_read_is_not_held_up_by_a_webhook_and_a_person_is_no_leader() {
    let mut log = cluster();
    let look = Call {
        verb: "GET",
        client: "kubectl",
        ..LEASE
    };
    let got = settled(
        log.slow_on_webhook(SECRET, HOOK.0, 2000)
            .request_line(look, Duration::secs(9)),
    );
    assert!(
        rows(&got["findings"], "text")[0]
            .starts_with("A webhook stalled once, holding up 1 request, in a stall of 9.00s")
    );
    assert_eq!(got["leases"], json!([]));
}

#[test]
fn an_audit_log_alone_claims_nothing_about_webhooks_and_a_console_is_not_slow() {
    let event = audit_event(
        "a",
        "/apis/vm.example/v1/consoles/a",
        cluster().now(),
        300_000,
        &json!({}),
    );
    let page = render(
        &read(event.replace("\"verb\"", "\"responseStatus\":{\"code\":101},\"verb\"")),
        "",
        Format::Text,
    );
    assert!(
        page.contains("No slow requests")
            && page.contains("add the server's own")
            && !page.contains("No webhook"),
        "{page}"
    );
}

#[test]
fn an_audit_log_in_a_folder_proves_the_zone_or_is_said_not_to_line_up() {
    let (folder, mut log) = (tempfile::tempdir().unwrap(), cluster());
    let (text, end) = (
        log.slow_on_etcd(POD, 900).text(),
        log.now() - Duration::mins(330),
    );
    write(&folder, "kube-apiserver.txt", &text);
    write(
        &folder,
        "audit.json",
        audit_event(
            &text.split_once("audit-id:").unwrap().1[..36],
            "/",
            end,
            901,
            &json!({}),
        ),
    );
    let got = report_of_paths(&[folder.path()]);
    assert_eq!(
        (&got["audit_events"], &got["slow_requests"]),
        (&json!(1), &json!(1))
    );
    assert!(got["start"].as_str().unwrap().ends_with("+05:30"));

    write(
        &folder,
        "audit.json",
        audit_event("other", "/", end, 10, &json!({})),
    );
    assert!(
        report_of_paths(&[folder.path()])["findings"]
            .to_string()
            .contains("--timezone")
    );
}

#[test]
fn what_follows_a_fatal_line_is_not_part_of_it_unless_it_is_its_stack() {
    let log = cluster().log('F', "hooks.go:1", "it ends").text()
        + "goroutine 1 [running]:\nmain.main()\n";
    let next = cluster().log('F', "hooks.go:1", "it ends").text() + "+ export PATH=/bin\n";
    assert_eq!(
        [log, next].map(|log| report(log)["damage"]["unparsed_lines"].clone()),
        [0, 1]
    );
}

#[test]
fn who_suffered_adds_up_over_more_requests_than_one_core_takes() {
    use bringup::analysis::breakdown;
    use rayon::prelude::*;

    let snapshot = read(
        cluster()
            .slow_on_etcd(POD, 900)
            .wait(5)
            .slow_on_etcd(POD, 700)
            .wait(5)
            .slow_on_etcd(SECRET, 600)
            .text(),
    );
    let rows = (0..600_000)
        .into_par_iter()
        .map(|row| &snapshot.requests.slow[row / 200_000]);
    let shares = breakdown(&snapshot, rows, Dimension::Namespace);
    let figures = shares.iter().map(|share| {
        (
            &*share.value,
            share.count,
            share.median.as_millis(),
            share.max.as_millis(),
        )
    });
    assert_eq!(
        figures.collect::<Vec<_>>(),
        [("shop", 400_000, 700, 900), ("mail", 200_000, 600, 600)]
    );
}
