//! What different releases and formats log about the same thing.

use serde_json::json;

use crate::rig::{POD, REFUSED, at, cluster, report, rows};

fn started(version: &str, rest: &str) -> String {
    format!("I0514 10:00:00.000000       1 server.go:150] Version: {version}\n{rest}")
}

#[test]
fn a_trace_of_1_13_has_its_url_in_its_name() {
    let got = report(started(
        "v1.13.3",
        r#"I0514 10:00:05.000000       1 trace.go:76] Trace[5]: "Get /api/v1/namespaces/shop/pods/web" (started: 2019-05-14 10:00:03.5 +0000 UTC m=+9.1) (total time: 1.5s):
Trace[5]: [1.49s] [1.49s] About to write a response
"#,
    ));
    let expected = ["Get 2019-05-14T10:00:03.500000Z 1500 shop pods/web etcd true"];
    assert_eq!(
        rows(
            &got["traces"],
            "name start duration_ms namespace object cause inferred"
        ),
        expected
    );
}

#[test]
fn before_1_26_a_requests_traces_count_once_and_share_its_cause() {
    let got = report(started(
        "v1.21.14",
        r#"I0514 10:00:05.000000       1 trace.go:205] Trace[1]: "Call mutating webhook" configuration:c,webhook:slow.kiln.dev,resource:/v1, Resource=pods,subresource:,operation:UPDATE,UID:u (14-May-2021 10:00:03.010) (total time: 1990ms):
Trace[1]: [1.99s] [1.99s] END
I0514 10:00:05.010000       1 trace.go:205] Trace[2]: "GuaranteedUpdate etcd3" type:*core.Pod (14-May-2021 10:00:03.005) (total time: 2005ms):
Trace[2]: ---"Transaction prepared" 1995ms (10:00:00.001)
Trace[2]: [2.005s] [2.005s] END
I0514 10:00:05.011000       1 trace.go:205] Trace[3]: "Patch" url:/api/v1/namespaces/shop/pods/web,user-agent:kubectl/v1.21.0,client:::1 (14-May-2021 10:00:03.000) (total time: 2011ms):
Trace[3]: [2.011s] [2.011s] END
"#,
    ));
    assert_eq!(
        (&got["slow_requests"], rows(&got["stalls"], "cause").len()),
        (&json!(1), 0)
    );
    let expected = [
        "Patch webhook false",
        "GuaranteedUpdate etcd3 webhook true",
        "Call mutating webhook webhook true",
    ];
    assert_eq!(rows(&got["traces"], "name cause folded"), expected);
    assert_eq!(got["traces"][0]["webhook"], "slow.kiln.dev");
}

#[test]
fn the_fields_of_1_29_are_read() {
    let got = report(started(
        "v1.29.4",
        r#"I0514 10:00:05.000000       1 trace.go:236] Trace[1]: "List" accept:application/json, */*,audit-id:a1,client:10.0.0.1,api-group:apps,api-version:v1,name:,subresource:,namespace:shop,protocol:HTTP/2.0,resource:deployments,scope:namespace,url:/apis/apps/v1/namespaces/shop/deployments,user-agent:k9s/v0.32 (linux, amd64),verb:LIST (14-May-2024 10:00:04.100) (total time: 900ms):
Trace[1]: ---"Writing http response done" count:812 880ms (10:00:05.000)
Trace[1]: [900ms] [900ms] END
"#,
    ));
    assert_eq!(
        rows(&got["traces"], "verb namespace resource client cause"),
        ["LIST shop deployments k9s other"]
    );
}

#[test]
fn from_1_31_silence_is_not_taken_for_speed() {
    let got = report(started("v1.31.4", ""));
    assert_eq!(
        (&got["traces_logged"], rows(&got["findings"], "kind")),
        (&json!(false), vec!["traces-off".into()])
    );
    assert!(
        got["findings"][0]["text"]
            .as_str()
            .unwrap()
            .contains("-v=2")
    );
    let verbose = "I0514 10:00:00.000001       1 flags.go:64] FLAG: --v=\"2\"\n";
    assert_eq!(report(started("v1.31.4", verbose))["traces_logged"], true);
    assert_eq!(report(started("v1.30.9", ""))["traces_logged"], true);
    assert_eq!(
        report("I0514 10:00:00.000000       1 a.go:1] x")["traces_logged"],
        json!(null)
    );
}

#[test]
fn an_old_version_says_what_it_cannot_show() {
    let got = report(started("v1.25.3", ""));
    assert!(
        rows(&got["findings"], "kind text")[0]
            .starts_with("blind-spot v1.25.3 does not log API groups")
    );
}

#[test]
fn an_unhandled_error_is_the_twin_of_its_warning() {
    let error = format!(
        r#"failed calling webhook "m.kiln.dev": failed to call webhook: Post "https://w.kiln.svc:443/": {REFUSED}"#
    );
    let got = report(started(
        "v1.32.0",
        &format!(
            "W0514 10:00:01.000000       1 dispatcher.go:210] Failed calling webhook, failing open m.kiln.dev: {error}\n\
             E0514 10:00:01.000100       1 dispatcher.go:214] \"Unhandled Error\" err={} logger=\"UnhandledError\"\n",
            json!(error)
        ),
    ));
    assert_eq!(
        rows(&got["webhooks"], "name policy cause calls type service"),
        ["m.kiln.dev open refused 1 mutating kiln/w"]
    );
    assert_eq!(got["problems"], json!([]));
}

#[test]
fn json_logs_give_what_text_logs_do() {
    let text = cluster().text();
    let trace = cluster().wait(9).slow_on_etcd(POD, 800).text()[text.len()..]
        .split_once("] ")
        .unwrap()
        .1
        .to_owned();
    let failure = format!(
        r#"Failed calling webhook, failing closed v.kiln.dev: Post "https://w.kiln.svc/": {REFUSED}"#
    );
    let ts = |clock: &str| at(&format!("2025-05-14T{clock}Z")).0 as f64 / 1000.0;
    let records = [
        json!({ "ts": ts("10:00:00"), "caller": "app/server.go:150", "msg": "Version: v1.34.3", "v": 0 }),
        json!({
            "ts": ts("10:01:00"), "caller": "storage/alloc.go:328", "msg": "allocated clusterIPs", "v": 0,
            "service": { "name": "keystone-api", "namespace": "openstack" }, "clusterIPs": { "IPv4": "10.96.0.9" },
        }),
        json!({ "ts": ts("10:01:09"), "caller": "trace/trace.go:236", "msg": trace, "v": 0 }),
        json!({ "ts": ts("10:01:10"), "caller": "validating/dispatcher.go:217", "msg": failure, "v": 0 }),
        json!({ "ts": ts("10:01:11"), "caller": "cacher/cacher.go:1", "msg": "Unhandled Error", "err": "no leader" }),
    ];
    let got = report(records.map(|record| record.to_string()).join("\n"));
    assert_eq!(
        (
            rows(&got["starts"], "version"),
            rows(&got["phases"], "name")
        ),
        (vec!["v1.34.3".into()], vec!["keystone".into()])
    );
    assert_eq!(
        rows(&got["traces"], "name duration_ms namespace cause"),
        ["Patch 800 shop etcd"]
    );
    assert_eq!(
        rows(&got["webhooks"], "policy type calls"),
        ["closed validating 1"]
    );
    assert_eq!(rows(&got["problems"], "level message"), ["error no leader"]);
}

#[test]
fn a_request_line_is_known_by_its_shape_whatever_logs_it_and_whatever_follows_its_status() {
    for line in [
        "HEAD /api/v1/nodes: (1.2ms) 429 [kubelet/v1.9.8 192.0.2.7:4000]",
        "GET /api/v1/nodes: (1.2ms) 429\ngoroutine 7 [running]:\n\t/go/a.go:1 +0x1\n\nlogging error output: \"Too many\"\n [[kubelet/v1.5.2 (linux/amd64)] 192.0.2.7:4000]",
        r#"verb="GET" URI="/api/v1/nodes" latency=1.2ms resp=429 UserAgent="kubelet/v1.18.2" srcIP="192.0.2.7:4000": "#,
        r#""HTTP" verb="LIST" URI="/api/v1/nodes" latency="1.2ms" userAgent="kubelet/v1.22.1" resp=429 addedInfo="busy""#,
    ] {
        let report = report(cluster().log('I', "asm_amd64.s:479", line).text());
        assert_eq!(
            rows(&report["findings"], "kind")
                .iter()
                .filter(|kind| *kind == "throttled")
                .count(),
            1,
            "{line}"
        );
        assert!(
            report["findings"].to_string().contains("429 for kubelet"),
            "{}",
            report["findings"]
        );
    }
}

#[test]
fn errors_that_nothing_explains_are_a_warning_however_long_they_go_on() {
    let mut log = cluster();
    for _ in 0..100 {
        log.log('E', "odd.go:1", "the weather is unexpected")
            .wait(1);
    }
    let findings = rows(&report(log.text())["findings"], "kind severity");
    assert!(
        findings.contains(&"errors warning".to_owned()),
        "{findings:?}"
    );
}
