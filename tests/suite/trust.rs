//! Gates pass only on evidence, and nothing is doubled, merged or leaked.

use std::sync::Arc;

use bringup::base::time::Duration;
use bringup::engine::{self, Settings};
use bringup::model::Reading;
use bringup::query::Selector;
use bringup::report::Format;
use bringup::sample::{Pace, Scenario, openstack};
use serde_json::json;

use crate::cli::Shell;
use crate::rig::{
    POD, REFUSED, SECRET, at, cluster, filtered, gzip, read, render, report, report_of_paths, rows,
    stream, try_read, write,
};
use crate::upstream::audit_event;

fn failing_to_the_end() -> Scenario {
    let mut log = Scenario::new(at("2026-07-04T07:50:00Z"));
    log.start("v1.28.9").slow_on_etcd(POD, 600);
    for _ in 0..5 {
        log.wait(10)
            .webhook_failure("a.example", "a/b", false, REFUSED);
    }
    log
}

#[test]
fn a_gate_with_a_value_that_is_nowhere_is_bad_usage() {
    let shell = Shell::new();
    for (filter, hint) in [
        ("ns:opnstack", "did you mean ns:openstack?"),
        ("component:novo", "component:nova"),
        ("zebra", "zebra"),
    ] {
        let message = shell.cannot_decide(&format!(
            "report good.log --fail-on error --filter {filter}"
        ));
        assert!(message.contains(hint), "{message}");
    }
    assert_eq!(
        shell
            .piped("", "report good.log --fail-on error --filter -ns:nowhere")
            .0,
        0
    );
    shell.prints("report good.log --filter ns:opnstack");
}

#[test]
fn a_gate_on_what_the_input_cannot_show_is_bad_usage() {
    let shell = Shell::new();
    write(
        &shell.0,
        "new.log",
        Scenario::new(at("2025-05-14T10:00:00Z"))
            .start("v1.33.1")
            .text(),
    );
    assert!(
        shell
            .cannot_decide("report new.log --fail-on stall")
            .contains("-v=2")
    );
}

#[test]
fn only_the_log_that_would_show_a_failure_can_end_it() {
    let operands = vec![
        stream(failing_to_the_end().text()),
        stream(audit_event(9, &json!({}), &json!({}))),
    ];
    assert_eq!(
        rows(
            &filtered(&try_read(operands).unwrap(), "")["webhooks"],
            "verdict"
        ),
        ["still-failing"]
    );
}

#[test]
fn on_a_live_log_the_clock_ends_a_failure() {
    let snapshot = read(failing_to_the_end().text());
    let verdict = |seconds| {
        rows(
            &filtered(
                &snapshot.at(Some(snapshot.end + Duration::secs(seconds))),
                "",
            )["webhooks"],
            "verdict",
        )
        .concat()
    };
    assert_eq!([verdict(5), verdict(600)], ["still-failing", "stopped"]);
}

#[test]
fn two_clusters_are_refused_by_name_and_each_can_be_read_alone() {
    let shell = Shell::new();
    let message = shell.refuses("report good.log slow.log");
    assert!(
        message.contains("2 runs")
            && message.contains("good.log (created 2025-05-14")
            && message.contains("slow.log"),
        "{message}"
    );

    write(
        &shell.0,
        "both.log",
        openstack(Pace::Usual) + &openstack(Pace::Slow),
    );
    let message = shell.refuses("report both.log");
    let second = message
        .split_once("both.log --since ")
        .unwrap()
        .1
        .split(' ')
        .next()
        .unwrap();
    let phases = |arguments: &str| {
        serde_json::from_str::<serde_json::Value>(
            &shell.prints(&format!("report {arguments} --format json")),
        )
        .unwrap()["phases"]
            .clone()
    };
    assert_eq!(
        phases(&format!("both.log --since {second}")),
        phases("slow.log")
    );
    assert_eq!(
        phases(&format!("both.log --before {second}")),
        phases("good.log")
    );
}

#[test]
fn a_record_counts_once_whatever_its_copies_are_called() {
    let (folder, log) = (tempfile::tempdir().unwrap(), openstack(Pace::Usual));
    let middle = log[log.len() / 2..].find("\nI0").unwrap() + log.len() / 2 + 1;
    let whole = write(&folder, "a.log", &log);
    let figures = |got: serde_json::Value| {
        [
            got["records"].clone(),
            got["starts"].as_array().unwrap().len().into(),
            got["slow_requests"].clone(),
        ]
    };
    let expected = figures(report(log.clone()));
    for (name, copy) in [
        ("same.txt", log.clone().into_bytes()),
        ("tail.txt", log[middle..].into()),
        ("head.gz", gzip(&log[..middle])),
    ] {
        assert_eq!(
            figures(report_of_paths(&[&whole, &write(&folder, name, copy)])),
            expected,
            "{name}"
        );
    }
    assert_eq!(figures(report(log.repeat(2))), expected);
}

#[test]
fn a_folder_lists_only_what_was_recognised_and_reads_a_termination_log() {
    let (folder, mut log) = (tempfile::tempdir().unwrap(), cluster());
    write(
        &folder,
        "static-pods/kube-apiserver/a-termination.log.gz",
        gzip(
            log.log(
                'I',
                "secure_serving.go:259",
                "Stopped listening on [::]:6443",
            )
            .text(),
        ),
    );
    write(
        &folder,
        "pods/kube-apiserver-a/kube-apiserver/logs/current.log",
        log.wait(30).start("v1.28.9").text(),
    );
    let stray = write(&folder, "notes.txt", "nothing of interest\n");
    let got = report_of_paths(&[folder.path(), &stray]);
    assert_eq!(got["files"].as_array().unwrap().len(), 2);
    assert!(rows(&got["findings"], "text")[0].ends_with("after shutting down in order."));
    assert!(
        got["notices"][0]
            .as_str()
            .unwrap()
            .ends_with("notes.txt was not read: it has no records")
    );
}

#[test]
fn another_components_log_is_not_taken_for_an_api_servers() {
    let shell = Shell::new();
    write(
        &shell.0,
        "node.log",
        "I0704 08:00:00.100000       7 server.go:530] \"Kubelet version\" kubeletVersion=\"v1.33.2\"\n",
    );
    assert!(
        shell
            .refuses("report node.log")
            .contains("the log of the kubelet")
    );
}

#[test]
fn no_report_prints_a_credential() {
    let mut log = cluster();
    log.log(
        'E',
        "a.go:1",
        "Get \"https://me:hunter2@a.example/?token=hunter2\": bad Authorization: Bearer hunter2",
    );
    let snapshot = read(
        log.slow_on_etcd(
            bringup::sample::Call {
                object: "x?password=hunter2",
                ..POD
            },
            900,
        )
        .text(),
    );
    for format in [Format::Text, Format::Markdown, Format::Json] {
        let page = render(&snapshot, "", format);
        assert!(
            page.contains("a.example") && !page.contains("hunter2"),
            "{page}"
        );
    }
}

#[test]
fn a_filtered_finding_counts_what_passes() {
    let mut log = cluster();
    log.slow_on_etcd(POD, 900)
        .slow_on_etcd(SECRET, 800)
        .wait(9)
        .slow_on_etcd(SECRET, 3000)
        .slow_on_etcd(SECRET, 2000);
    log.webhook_failure("a.example", "a/b", false, REFUSED)
        .wait(60)
        .webhook_failure("a.example", "a/b", false, REFUSED);
    let snapshot = read(log.wait(600).start("v1.28.9").text());
    let texts = |filter| rows(&filtered(&snapshot, filter)["findings"], "text").join("\n");
    assert!(
        texts("").contains("stalled twice, holding up 4 requests")
            && texts("").contains("2 requests rejected")
    );
    assert!(
        texts("ns:shop").contains("stalled once, holding up 1 request, in a stall of 900ms"),
        "{}",
        texts("ns:shop")
    );
    assert!(
        texts("until:10:01:30").contains("1 request rejected")
            && !texts("until:10:01:30").contains("restarted")
    );
}

#[test]
fn an_idle_cluster_is_not_said_to_be_inside_an_install() {
    let page = render(
        &read(
            cluster()
                .wait(4 * 3600)
                .log('I', "a.go:1", "still here")
                .text(),
        ),
        "",
        Format::Text,
    );
    assert!(
        page.contains("Last install seen: kubernetes; nothing new for 4h00m."),
        "{page}"
    );
}

/// Three installs, a minute apart, with the clock set back by `seconds` in the second.
fn with_clock_set_back(start: &str, seconds: i64) -> String {
    let mut log = Scenario::new(at(start));
    let before = log
        .start("v1.28.9")
        .create_cluster()
        .service("a/a")
        .wait(60)
        .service("b/b")
        .wait(30)
        .log('I', "a.go:1", "x")
        .text();
    before
        + &log
            .wait(-seconds)
            .log('I', "a.go:1", "x")
            .wait(30)
            .service("c/c")
            .text()
}

#[test]
fn a_clock_that_is_set_back_leaves_the_phases_their_lengths() {
    let lengths = |got: serde_json::Value| {
        rows(&got["phases"], "name duration_s")
            .iter()
            .map(|row| row.split('.').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let expected = ["kubernetes 5", "a 60", "b 60", "c 0"];
    for (start, seconds) in [
        ("2025-05-14T10:00:00Z", 7200),
        ("2025-05-14T10:00:00Z", 45),
        ("2025-10-26T02:58:00Z", 3600 - 26),
    ] {
        let got = report(with_clock_set_back(start, seconds));
        assert_eq!(rows(&got["findings"], "kind"), ["clock-step"]);
        assert_eq!(lengths(got)[..2], expected[..2]);
    }
    assert_eq!(
        lengths(report(with_clock_set_back("2025-05-14T10:00:00Z", 7200))),
        expected
    );
}

#[test]
fn a_named_zone_follows_summer_time() {
    let settings = Settings {
        reading: Reading {
            zone: "Europe/Berlin".parse().ok(),
            ..Reading::default()
        },
        ..Settings::default()
    };
    let mut log = Scenario::new(at("2025-10-26T02:59:00Z"));
    let summer = log
        .start("v1.28.9")
        .slow_on_etcd(POD, 600)
        .service("a/a")
        .text();
    let winter = log.go_to(at("2025-10-26T02:01:03Z")).service("b/b").text();
    let snapshot = engine::read(vec![stream(summer + &winter)], &settings, |_| ()).unwrap();
    assert_eq!(snapshot.phases.list[0].length().nearest_secs(), 120);
    assert_eq!(snapshot.zone.to_string(), "UTC+01:00");
    assert!(
        Selector::new(snapshot, Arc::default())
            .finish()
            .findings
            .iter()
            .all(|finding| finding.kind().into_str() != "clock-step")
    );
}

#[test]
fn json_records_that_end_in_a_carriage_return_are_read() {
    let record = |second: usize| {
        format!(
            "{{\"ts\":{}000.0,\"caller\":\"a.go:1\",\"msg\":\"x\",\"v\":0}}\r",
            1_700_000_000 + second
        )
    };
    assert_eq!(
        report((0..40_000).map(record).collect::<String>())["records"],
        40_000
    );
}
