//! Lines typed from the format strings in Kubernetes' source, so that a misunderstanding which the sample generator
//! shares with the parser does not pass.

use serde_json::{Value, json};

use crate::rig::{filtered, report, rows, stream, try_read};

const START: &str = "I0704 08:00:00.100000       7 server.go:152] Version: v1.33.2\n";
const SERVING: &str =
    "I0704 08:00:03.000000       7 secure_serving.go:211] Serving securely on [::]:6443\n";
const MUCH_LATER: &str =
    "I0704 09:00:00.000000       7 cidrallocator.go:301] updated ClusterIP allocator\n";

fn findings(log: &str) -> Vec<String> {
    rows(&report(log)["findings"], "kind severity text")
        .into_iter()
        .filter(|row| !row.starts_with("traces-off"))
        .collect()
}

#[track_caller]
fn assert_only(log: &str, opening: &str, cause: &str) {
    let found = findings(log);
    assert!(
        matches!(&found[..], [only] if only.starts_with(opening) && only.contains(cause)),
        "{found:#?}"
    );
}

fn dial(second: u8, address: &str, error: &str) -> String {
    format!(
        "W0704 08:00:{second:02}.500000       7 logging.go:55] [core] [Channel #1 SubChannel #4]grpc: addrConn.createTransport failed to connect to {{Addr: \"{address}\", ServerName: \"{address}\", }}. Err: connection error: desc = \"transport: Error while dialing: dial tcp {address}: {error}\"\n"
    )
}

#[test]
fn a_bare_error_line_is_a_crash_unless_the_process_goes_on() {
    let exit =
        "Error: unable to load client CA file: open /pki/ca.crt: no such file or directory\n";
    assert_only(&format!("{START}{exit}"), "crash error", "no such file");
    assert_only(
        &format!("Jul  4 08:00:00 wren kube-apiserver[7]: {exit}"),
        "crash error",
        "before its first record",
    );
    assert_only(
        &format!("{START}{SERVING}{exit}{MUCH_LATER}"),
        "errors warning",
        "no such file",
    );
    let of_helm = try_read(vec![stream("Error: INSTALLATION FAILED: no such chart\n")]).unwrap();
    assert!(!of_helm.has_log() && of_helm.install.installer.failure().is_some());
}

#[test]
fn etcd_out_of_reach_is_an_error_on_any_port_until_the_server_serves() {
    let refused = dial(1, "192.0.2.5:12379", "connect: connection refused");
    assert_only(
        &format!("{START}{refused}"),
        "etcd-errors error",
        "connection refused",
    );
    assert_eq!(findings(&format!("{START}{refused}{SERVING}")), [""; 0]);
    assert_eq!(
        findings(&format!(
            "{START}{}",
            dial(1, "192.0.2.5:2379", "operation was canceled")
        )),
        [""; 0]
    );
    let over_lines = refused.replace("{Addr", "{\n  Addr").replace(", }", "\n}");
    assert_only(
        &format!("{START}{SERVING}{}", over_lines.replace(":01.5", ":09.5")),
        "etcd-errors error",
        "connection refused",
    );
}

#[test]
fn a_failing_authorizer_is_one_finding_with_its_cause() {
    let failure = "E0704 08:00:09.000000       7 webhook.go:268] Failed to make webhook authorizer request: Post \"https://gate/authz\": EOF\n\
        E0704 08:00:09.000200       7 errors.go:77] Post \"https://gate/authz\": EOF\n";
    assert_only(
        &format!("{START}{SERVING}{failure}"),
        "auth-webhook error 1 call",
        "EOF",
    );
    assert_only(
        &format!("{START}{SERVING}{failure}{MUCH_LATER}"),
        "auth-webhook warning",
        "EOF",
    );
}

#[test]
fn a_429_is_throttling_only_if_the_request_never_got_its_turn() {
    let line = |ran: &str| {
        format!(
            "I0704 08:00:09.000000       7 httplog.go:134] \"HTTP\" verb=\"LIST\" URI=\"/api/v1/pods\" latency=\"1.2ms\" userAgent=\"sieve/v1\" audit-ID=\"a\" srcIP=\"192.0.2.9:1\" apf_pl=\"workload-low\" apf_fs=\"service-accounts\"{ran} resp=429\n"
        )
    };
    assert_only(
        &line(""),
        "throttled warning",
        "sieve in priority level workload-low",
    );
    assert_eq!(findings(&line(" apf_execution_time=\"1ms\"")), [""; 0]);
}

#[test]
fn an_aggregated_api_gives_its_reason_and_its_recovery() {
    let failure = "E0704 08:00:09.000000       7 remote_available_controller.go:462] \"Unhandled Error\" err=\"v1.dials.example failed with: failing or missing response from https://192.0.2.8:443/apis/dials.example/v1: bad status from https://192.0.2.8:443/apis/dials.example/v1: 401\" logger=\"UnhandledError\"\n";
    let recovery = "I0704 08:00:10.000000       7 remote_available_controller.go:420] \"changing APIService availability\" name=\"v1.dials.example\" oldStatus=\"False\" newStatus=\"True\" message=\"all checks passed\" reason=\"Passed\"\n";
    assert_only(failure, "apiservice-unavailable error", ": 401");
    assert_only(
        &format!("{failure}{recovery}"),
        "apiservice-unavailable note",
        "recovered at 08:00:10",
    );
}

#[test]
fn only_a_streams_error_means_that_a_watching_client_left() {
    let is_noise = |message: &str| {
        report(format!(
            "E0704 08:00:09.000000       7 watch.go:1] {message}\n"
        ))["problems"][0]["noise"]
            == true
    };
    assert!(is_noise(
        "unable to encode watch object *v1.WatchEvent: write tcp 192.0.2.1:6443->192.0.2.2:5: write: broken pipe (&streaming.encoder{})"
    ));
    assert!(is_noise(
        "\"Failed to encode watch event\" err=\"client disconnected\""
    ));
    assert!(!is_noise(
        "unable to encode watch object *v1.Pod: json: unsupported value"
    ));
    assert!(is_noise(
        "the node port 30001 for service a/b is not allocated; repairing"
    ));
}

#[test]
fn a_runtime_error_in_a_shared_process_is_the_kubelets() {
    let got = report(
        "E0704 08:00:09.000000       7 log.go:32] \"RunPodSandbox from runtime service failed\" err=\"rpc error\"\n",
    );
    assert_eq!(rows(&got["problems"], "program"), ["kubelet"]);
}

#[test]
fn a_watch_list_is_a_slow_list() {
    let got = report(
        "I0704 08:00:09.000000       7 trace.go:236] Trace[9]: \"WatchList\" accept:*/*,audit-id:a,resource:pods,scope:cluster,url:/api/v1/pods,user-agent:sieve/v1,verb:WATCH (04-Jul-2026 08:00:07.000) (total time: 2000ms):\nTrace[9]: [2s] [2s] END\n",
    );
    assert_eq!(rows(&got["traces"], "verb long_running"), ["LIST false"]);
}

#[test]
fn an_etcd_clients_line_has_its_own_time() {
    let line = r#"{"level":"warn","ts":"2026-07-04T08:30:00.250Z","logger":"etcd-client","caller":"v3/retry_interceptor.go:63","msg":"retrying of unary invoker failed","target":"etcd-endpoints://0x1/192.0.2.5:2379","attempt":0,"error":"rpc error: code = DeadlineExceeded"}"#;
    assert_eq!(
        rows(
            &report(format!("{START}{line}\n{MUCH_LATER}"))["problems"],
            "first"
        ),
        ["2026-07-04T08:30:00.250000Z"]
    );
}

pub fn audit_event(second: u8, status: &Value, annotations: &Value) -> String {
    let event = json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": format!("id-{second}"), "stage": "ResponseComplete",
        "requestURI": "/api/v1/namespaces/shop/pods", "verb": "create", "userAgent": "sieve/v1", "responseStatus": status,
        "requestReceivedTimestamp": format!("2026-07-04T08:00:{second:02}.000000Z"),
        "stageTimestamp": format!("2026-07-04T08:00:{:02}.000000Z", second + 1), "annotations": annotations,
    });
    format!("{event}\n")
}

#[test]
fn audit_annotations_give_the_cause() {
    let cause = |parts: &[(&str, &str)]| {
        let annotations = parts
            .iter()
            .map(|(part, time)| (format!("apiserver.latency.k8s.io/{part}"), json!(time)));
        rows(
            &report(audit_event(
                9,
                &json!({}),
                &Value::Object(annotations.collect()),
            ))["traces"],
            "cause",
        )
        .concat()
    };
    assert_eq!(cause(&[("apf-queue-wait", "900ms")]), "queue");
    assert_eq!(
        cause(&[("authentication", "400ms"), ("impersonation", "300ms")]),
        "auth"
    );
    assert_eq!(
        cause(&[
            ("etcd", "500ms"),
            ("serialize-response-object", "400ms"),
            ("response-write", "390ms")
        ]),
        "etcd"
    );
}

#[test]
fn webhook_calls_in_the_audit_log_count_once() {
    let error = "failed calling webhook \"a.example\": failed to call webhook: Post \"https://a.b.svc:443/?timeout=10s\": EOF";
    let audit = [
        audit_event(9, &json!({ "code": 500, "message": format!("Internal error occurred: {error}") }), &json!({})),
        audit_event(12, &json!({ "code": 201 }), &json!({ "failed-open.mutation.webhook.admission.k8s.io/round_0_index_1": "b.example" })),
        audit_event(15, &json!({ "code": 400, "message": "admission webhook \"c.example\" denied the request: no" }), &json!({})),
    ].concat();
    let own = format!(
        "{START}W0704 08:00:09.900000       7 dispatcher.go:225] Failed calling webhook, failing closed a.example: {error}\n"
    );
    for operands in [
        vec![stream(audit.clone())],
        vec![stream(own), stream(audit)],
    ] {
        let got = filtered(&try_read(operands).unwrap(), "");
        assert_eq!(
            rows(&got["webhooks"], "name policy cause calls"),
            ["a.example closed network 1", "b.example open unknown 1"]
        );
        assert_eq!(rows(&got["denials"], "name calls"), ["c.example 1"]);
    }
}
