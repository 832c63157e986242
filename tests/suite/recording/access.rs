//! kubectl's conventions for finding a cluster, and a kubeconfig that changes.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::mock::Mock;
use super::objects::pod;
use super::proxies;
use super::run::{Desk, until, until_ended};
use crate::rig::{BINARY, write};

fn cluster_with(pod_name: &str) -> Mock {
    let mock = Mock::start();
    mock.apply(pod("shop", pod_name));
    mock
}

/// With the current context of the first.
fn joined(mut first: Value, second: &Value) -> Value {
    for list in ["contexts", "clusters", "users"] {
        first[list]
            .as_array_mut()
            .unwrap()
            .push(second[list][0].clone());
    }
    first
}

fn with_cluster(mut kubeconfig: Value, key: &str, value: &str) -> Value {
    kubeconfig["clusters"][0]["cluster"][key] = value.into();
    kubeconfig
}

fn with_user(mut kubeconfig: Value, user: Value) -> Value {
    kubeconfig["users"][0]["user"] = user;
    kubeconfig
}

fn with_plugin(kubeconfig: Value, script: &str) -> Value {
    let plugin = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]});
    with_user(kubeconfig, json!({"exec": plugin}))
}

#[track_caller]
fn assert_reaches_the_cluster(desk: &Desk, variables: &[(&str, &str)]) {
    let mut command = desk.command(BINARY);
    command
        .envs(variables.iter().copied())
        .args(["record", "run", "--", "true"]);
    let ended = desk.spawn(&mut command).end();
    assert_eq!(desk.changes(), ["ADDED web"], "{ended:?}");
}

#[test]
fn the_options_outrank_the_environment() {
    let [default, other, chosen] = ["default", "other", "chosen"].map(cluster_with);
    let desk = Desk::with_kubeconfig(&default.kubeconfig("default"));
    write(
        desk.path(""),
        "two",
        joined(other.kubeconfig("other"), &chosen.kubeconfig("chosen")).to_string(),
    );
    desk.bringup(&[
        "record",
        "run",
        "--kubeconfig",
        "two",
        "--context",
        "chosen",
        "--",
        "true",
    ])
    .end();
    assert_eq!(desk.changes(), ["ADDED chosen"]);
}

#[test]
fn as_a_plugin_it_merges_the_files_that_exist_and_goes_to_loopback_without_a_proxy() {
    let (mock, proxy) = (cluster_with("web"), Mock::start());
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("other"));
    write(desk.path(""), "second", mock.kubeconfig("test").to_string());
    symlink(BINARY, desk.path("kubectl-bringup")).unwrap();
    let mut plugin = desk.command(desk.path("kubectl-bringup"));
    plugin
        .env("KUBECONFIG", "missing:config:second")
        .env("HTTPS_PROXY", format!("http://{}", proxy.address));
    desk.spawn(plugin.args(["record", "run", "--context", "test", "--", "true"]))
        .end();
    assert_eq!(desk.changes(), ["ADDED web"]);
}

#[test]
fn a_replaced_kubeconfig_leads_to_the_new_cluster() {
    let [old, new] = ["old", "new"].map(cluster_with);
    let desk = Desk::with_kubeconfig(&old.kubeconfig("test"));
    let running = desk.record();
    desk.until_saved("HEARTBEAT");
    desk.set_kubeconfig(&new.kubeconfig("test"));
    desk.until_saved("VANISHED");
    running.interrupt();
    assert_eq!(desk.changes(), ["ADDED old", "ADDED new", "VANISHED old"]);
    assert!(desk.gaps().contains(&"pods".to_owned()));
}

#[test]
fn new_credentials_are_taken_but_another_current_context_is_not() {
    let [staging, production] = ["staging", "production"].map(cluster_with);
    let desk = Desk::with_kubeconfig(&staging.kubeconfig("staging"));
    let running = desk.record();
    desk.until_saved("HEARTBEAT");

    let mut renewed = staging.kubeconfig("staging");
    renewed["users"][0]["user"]["token"] = "renewed".into();
    desk.set_kubeconfig(&joined(production.kubeconfig("production"), &renewed));
    staging.with(|state| {
        state.required_token = Some("renewed");
        state.end_streams();
        state.apply(pod("shop", "later"));
    });
    desk.until_saved("later");
    running.interrupt();
    assert_eq!(desk.changes(), ["ADDED staging", "ADDED later"]);
    assert_eq!(desk.gaps(), [""; 0]);
    assert!(production.with(|state| state.requests.is_empty()));
}

#[test]
fn a_credential_plugin_is_run_again_when_its_token_is_refused() {
    let mock = cluster_with("web");
    mock.with(|state| state.required_token = Some("second"));
    let script = r#"printf '{"kind": "ExecCredential", "status": {"token": "%s"}}' "$(cat token)""#;
    let desk = Desk::with_kubeconfig(&with_plugin(mock.kubeconfig("test"), script));
    write(desk.path(""), "token", "first");
    let running = desk.record();
    desk.until_in("stderr", "answered 401");
    write(desk.path(""), "token", "second");
    until("the pod", || desk.changes() == ["ADDED web"]);
    running.interrupt();
}

#[test]
fn an_unusable_kubeconfig_is_explained_and_never_quoted() {
    let kubeconfig = || Mock::start().kubeconfig("test");
    let mut without_context = kubeconfig();
    without_context["current-context"] = "gone".into();
    let failing = with_plugin(kubeconfig(), "echo hunter2; echo hunter2 >&2; exit 1");
    for (text, cause) in [
        (
            "users: [{name: a, user: {token: hunter2}\n- ]]".to_owned(),
            "config: not a valid kubeconfig",
        ),
        (
            json!({"users": "hunter2"}).to_string(),
            "config: not a valid kubeconfig",
        ),
        (String::new(), "it has no current context"),
        (without_context.to_string(), "it has no context named gone"),
        (
            failing.to_string(),
            "the credential plugin sh failed (exit status: 1)",
        ),
        (
            with_plugin(kubeconfig(), "echo '{hunter2'").to_string(),
            "the credential plugin sh gave no credential",
        ),
        (
            with_cluster(kubeconfig(), "server", "ftp://127.0.0.1").to_string(),
            "its server is no http or https URL",
        ),
        (
            with_cluster(kubeconfig(), "proxy-url", "socks4://a:hunter2@127.0.0.1").to_string(),
            "its proxy is no URL of the scheme",
        ),
        (
            with_user(kubeconfig(), json!({"token": "hunter2\nhunter2"})).to_string(),
            "its token has a line break",
        ),
    ] {
        let desk = Desk::new();
        write(desk.path(""), "config", text);
        let running = desk.record_script("read _");
        desk.until_in("stderr", "kubeconfig");
        let ended = running.type_line("").end();
        assert_eq!(ended.status, Some(0));
        assert_eq!(desk.notices(cause).len(), 1, "{ended:?}");
        assert!(
            !(desk.all_saved() + &ended.stderr + &ended.stdout).contains("hunter2"),
            "{ended:?}"
        );
    }
}

#[test]
fn an_empty_current_context_yields_to_the_next_files() {
    let desk = Desk::with_kubeconfig(&cluster_with("web").kubeconfig("test"));
    write(
        desk.path(""),
        "first",
        "apiVersion: v1\nkind: Config\ncurrent-context: \"\"\n",
    );
    assert_reaches_the_cluster(&desk, &[("KUBECONFIG", "first:config")]);
}

#[test]
fn a_token_file_is_trimmed_and_outranks_the_token_and_an_empty_string_is_no_value() {
    let mock = cluster_with("web");
    mock.with(|state| state.required_token = Some("right"));
    let mut kubeconfig = mock.kubeconfig("test");
    for key in [
        "certificate-authority",
        "certificate-authority-data",
        "proxy-url",
        "tls-server-name",
    ] {
        kubeconfig = with_cluster(kubeconfig, key, "");
    }
    for user in [
        json!({"token": "stale", "tokenFile": "token"}),
        json!({"token": "right", "tokenFile": "", "username": "", "password": "", "client-certificate": "", "client-key-data": "", "as": ""}),
    ] {
        let desk = Desk::with_kubeconfig(&with_user(kubeconfig.clone(), user));
        write(desk.path(""), "token", "right\n");
        assert_reaches_the_cluster(&desk, &[]);
    }
}

#[test]
fn a_server_with_no_scheme_is_reached_as_kubectl_reaches_it_without_credentials() {
    let mock = cluster_with("web");
    let kubeconfig = with_cluster(mock.kubeconfig("test"), "server", &mock.address.to_string());
    assert_reaches_the_cluster(&Desk::with_kubeconfig(&kubeconfig), &[]);
    let requests = mock.with(|state| state.requests.clone());
    assert!(
        requests
            .iter()
            .all(|request| !request.headers.contains_key("authorization"))
    );
}

#[test]
fn proxies_work_in_each_form_that_kubectl_takes() {
    let mock = cluster_with("web");
    let http = proxies::http(mock.address).to_string();
    let socks = format!("socks5h://ada:p%40ss@{}", proxies::socks(mock.address));
    let exceptions = ("NO_PROXY", "127.0.0.1,169.254/16,<local>,");

    let direct = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    assert_reaches_the_cluster(
        &direct,
        &[("HTTPS_PROXY", &http), ("HTTP_PROXY", &http), exceptions],
    );
    // Only the proxies know this name.
    let hidden = with_cluster(mock.kubeconfig("test"), "server", "http://cluster.test:80");
    assert_reaches_the_cluster(
        &Desk::with_kubeconfig(&hidden),
        &[("HTTP_PROXY", &http), exceptions],
    );
    let own_proxy = with_cluster(hidden, "proxy-url", &socks);
    assert_reaches_the_cluster(&Desk::with_kubeconfig(&own_proxy), &[exceptions]);
}

#[test]
fn an_expired_oidc_token_is_refreshed_by_kubectl_which_saves_the_next_refresh_token() {
    let mock = cluster_with("web");
    mock.with(|state| state.required_token = Some("fresh"));
    let with_token = |token: &str| {
        let provider = json!({"name": "oidc", "config": {"id-token": token, "refresh-token": token, "client-id": "a"}});
        with_user(mock.kubeconfig("test"), json!({"auth-provider": provider}))
    };
    let desk = Desk::with_kubeconfig(&with_token("expired"));
    write(desk.path(""), "refreshed", with_token("fresh").to_string());
    let kubectl = write(
        desk.path(""),
        "bin/kubectl",
        "#!/bin/sh\n/bin/mv refreshed config\n",
    );
    fs::set_permissions(kubectl, Permissions::from_mode(0o700)).unwrap();
    let running = desk.spawn(
        desk.command(BINARY)
            .env("PATH", desk.path("bin"))
            .args(["record", "run"]),
    );
    desk.until_saved("web");
    running.interrupt();
    assert_eq!(desk.notices("401"), [""; 0]);
}

#[test]
fn a_plugin_is_run_once_for_a_credential_and_gets_its_variables() {
    let mock = cluster_with("web");
    mock.with(|state| state.required_token = Some("right"));
    let script =
        r#"echo "$KUBERNETES_EXEC_INFO" >> runs; printf '{"status": {"token": "%s"}}' "$A$B""#;
    let mut kubeconfig = with_plugin(mock.kubeconfig("test"), script);
    kubeconfig["users"][0]["user"]["exec"]["env"] =
        json!([{"name": "A", "value": "rig"}, {"name": "B", "value": "ht"}]);
    let desk = Desk::with_kubeconfig(&kubeconfig);
    assert_reaches_the_cluster(&desk, &[]);
    let request: Value = serde_json::from_str(&desk.read("runs")).unwrap();
    assert_eq!(request["spec"]["interactive"], false);
}

#[test]
fn a_hung_plugin_ends_with_bringup_however_that_ends() {
    for signal in [Signal::TERM, Signal::KILL] {
        let script = "sleep 100 & echo $! > pid; wait";
        let desk = Desk::with_kubeconfig(&with_plugin(Mock::start().kubeconfig("test"), script));
        let running = desk.record();
        desk.until_in("pid", "\n");
        running.end_by(signal);
        until_ended(&desk.read("pid"));
    }
}
