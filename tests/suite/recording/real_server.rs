//! Against a real etcd and kube-apiserver, which each test starts on loopback.
//!
//! They need `etcd`, `kube-apiserver`, `kubectl` and `openssl` on the `PATH`. `.ci/real-server` runs them.

use std::fs::File;
use std::net::TcpListener;
use std::process::{Child, Command};

use base64::prelude::{BASE64_STANDARD, Engine};
use bringup::analysis::Incompleteness;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::objects::{crd, custom};
use super::run::{Desk, until};
use crate::rig::{rows, write};

/// A process that ends with its test.
struct Daemon(Child);

impl Daemon {
    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct ControlPlane {
    api_server: Option<Daemon>,
    etcd: Daemon,
    etcd_url: String,
    port: u16,
    /// The servers' files, and the administrator's kubeconfig.
    desk: Desk,
}

fn free_ports<const N: usize>() -> [u16; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners
        .each_ref()
        .map(|listener| listener.local_addr().unwrap().port())
}

fn daemon(desk: &Desk, program: &str, arguments: &str) -> Daemon {
    let log = File::create(desk.path(&format!("{program}.log"))).unwrap();
    let mut command = desk.command(program);
    command
        .args(arguments.split_whitespace())
        .stdout(log.try_clone().unwrap())
        .stderr(log);
    Daemon(
        command
            .spawn()
            .unwrap_or_else(|error| panic!("{program} must be on the PATH: {error}")),
    )
}

impl ControlPlane {
    /// The API server is not started yet.
    fn new() -> Self {
        let desk = Desk::new();
        let [port, client_port, peer_port] = free_ports();
        let etcd_url = format!("http://127.0.0.1:{client_port}");
        let arguments = format!(
            "--data-dir etcd --listen-client-urls {etcd_url} --advertise-client-urls {etcd_url}
             --listen-peer-urls http://127.0.0.1:{peer_port}"
        );
        let etcd = daemon(&desk, "etcd", &arguments);
        succeeds(
            desk.command("openssl")
                .args(["genrsa", "-out", "accounts.key", "2048"]),
        );
        let authority = "req -x509 -key accounts.key -subj /CN=clients -out clients.crt";
        succeeds(desk.command("openssl").args(authority.split(' ')));
        write(
            desk.path(""),
            "tokens.csv",
            "admin-token,admin,1,system:masters\nreader-token,reader,2\n",
        );
        let plane = Self {
            api_server: None,
            etcd,
            etcd_url,
            port,
            desk,
        };
        plane.desk.set_kubeconfig(&plane.kubeconfig("admin"));
        plane
    }

    fn running() -> Self {
        let mut plane = Self::new();
        plane.start_api_server();
        plane
    }

    /// It makes its own certificate. With no controllers, no pod could be given a service account.
    fn start_api_server(&mut self) {
        let arguments = format!(
            "--etcd-servers {} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port {}
             --endpoint-reconciler-type none --service-cluster-ip-range 127.96.0.0/16 --cert-dir certs
             --service-account-key-file accounts.key --service-account-signing-key-file accounts.key
             --service-account-issuer https://127.0.0.1 --token-auth-file tokens.csv --authorization-mode RBAC
             --disable-admission-plugins ServiceAccount --client-ca-file clients.crt",
            self.etcd_url, self.port
        );
        self.api_server = Some(daemon(&self.desk, "kube-apiserver", &arguments));
        for path in ["/readyz", "/api/v1/namespaces/default"] {
            until(path, || {
                self.kubectl_command(&format!("get --raw {path}"))
                    .output()
                    .unwrap()
                    .status
                    .success()
            });
        }
    }

    fn kubeconfig(&self, user: &str) -> Value {
        let server = format!("https://127.0.0.1:{}", self.port);
        let authority = self.desk.path("certs/apiserver.crt");
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
            "clusters": [{"name": "test", "cluster": {"server": server, "certificate-authority": authority}}],
            "users": [{"name": user, "user": {"token": format!("{user}-token")}}],
        })
    }

    fn kubectl_command(&self, arguments: &str) -> Command {
        let mut command = self.desk.command("kubectl");
        command
            .args(["--cache-dir", "cache"])
            .args(arguments.split_whitespace());
        command
    }

    #[track_caller]
    fn kubectl(&self, arguments: &str) {
        succeeds(&mut self.kubectl_command(arguments));
    }

    /// The server sets what it owns of the metadata.
    #[track_caller]
    fn apply(&self, mut objects: Vec<Value>) {
        for object in &mut objects {
            let metadata = object["metadata"].as_object_mut().unwrap();
            metadata.retain(|key, _| key == "name" || key == "namespace");
        }
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        write(self.desk.path(""), "objects.json", list.to_string());
        self.kubectl("apply --server-side --validate=false -f objects.json");
    }

    fn apply_the_manuals_role(&self) {
        let manual = include_str!("../../../docs/watch.md");
        let role = manual.split_once("```yaml\n").unwrap().1;
        write(
            self.desk.path(""),
            "role.yaml",
            role.split_once("```").unwrap().0,
        );
        self.kubectl("apply -f role.yaml");
        self.kubectl("create clusterrolebinding bringup --clusterrole bringup --user reader");
    }

    fn create_pod(&self, name: &str) {
        self.kubectl(&format!(
            "run {name} --image images.test/main:1 --env ADMIN=hunter2"
        ));
    }
}

#[track_caller]
fn succeeds(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}

fn changes_of_pods(desk: &Desk) -> Vec<String> {
    desk.changes()
        .into_iter()
        .filter(|change| change.contains(" pod-"))
        .collect()
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn it_starts_before_the_server_and_rides_through_a_restart_and_a_frozen_etcd() {
    let mut plane = ControlPlane::new();
    let desk = Desk::with_kubeconfig(&plane.kubeconfig("admin"));
    let running = desk.record_script("read _");
    desk.until_in("stderr", "had to wait");
    plane.start_api_server();
    plane.create_pod("pod-before");
    desk.until_saved("pod-before");

    plane.api_server = None;
    desk.until_in("stderr", "Connection refused");
    plane.start_api_server();
    plane.create_pod("pod-after");
    desk.until_saved("pod-after");

    plane.etcd.signal(Signal::STOP);
    let held = plane
        .kubectl_command("create configmap held --request-timeout 3s")
        .output()
        .unwrap();
    assert!(!held.status.success());
    plane.etcd.signal(Signal::CONT);
    plane.create_pod("pod-thawed");
    desk.until_saved("pod-thawed");

    assert_eq!(running.type_line("").end().status, Some(0));
    assert_eq!(
        changes_of_pods(&desk),
        ["ADDED pod-before", "ADDED pod-after", "ADDED pod-thawed"]
    );
    assert_eq!(rows(&desk.report()["workloads"], "object").len(), 3);
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn an_expired_watch_is_listed_again_and_marked() {
    let mut plane = ControlPlane::running();
    plane.create_pod("pod-kept");
    plane.create_pod("pod-gone");
    let desk = Desk::with_kubeconfig(&plane.kubeconfig("admin"));
    let running = desk.record();
    desk.until_saved("HEARTBEAT");

    // A server that has restarted remembers no change from before.
    running.signal(Signal::STOP);
    plane.api_server = None;
    plane.start_api_server();
    plane.kubectl("delete pod pod-gone");
    plane.create_pod("pod-new");
    plane.api_server = None;
    plane.start_api_server();
    running.signal(Signal::CONT);
    desk.until_saved("VANISHED");
    running.interrupt();

    assert_eq!(
        changes_of_pods(&desk),
        [
            "ADDED pod-gone",
            "ADDED pod-kept",
            "ADDED pod-new",
            "VANISHED pod-gone"
        ]
    );
    assert!(desk.gaps().contains(&"pods".to_owned()));
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn the_manuals_role_is_enough_and_no_secret_is_saved() {
    let plane = ControlPlane::running();
    plane.apply_the_manuals_role();
    plane.kubectl("create secret generic unrelated --from-literal key=hunter2");
    let release = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "sh.helm.release.v1.kiln.v1", "labels": {"owner": "helm", "status": "deployed"}},
        "stringData": {"release": "hunter2"},
    });
    write(plane.desk.path(""), "release.json", release.to_string());

    let desk = Desk::with_kubeconfig(&plane.kubeconfig("reader"));
    let running = desk.record();
    desk.until_saved("HEARTBEAT");
    plane.kubectl("apply -f release.json");
    plane.kubectl("create deployment oven --image images.test/oven:1");
    plane.create_pod("pod-web");
    desk.until_saved("pod-web");
    running.interrupt();

    assert_eq!(desk.notices("forbidden to read"), [""; 0]);
    let saved = desk.all_saved();
    assert!(saved.contains("sh.helm.release.v1.kiln.v1") && saved.contains("oven"));
    for secret in ["hunter2", "aHVudGVyMg", "unrelated", "reader-token"] {
        assert!(!saved.contains(secret), "{secret}");
    }
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn a_forbidden_resource_costs_only_itself() {
    let plane = ControlPlane::running();
    plane.kubectl("create role pods --verb list,watch --resource pods");
    plane.kubectl("create rolebinding pods --role pods --user reader");
    plane.create_pod("pod-web");
    let desk = Desk::with_kubeconfig(&plane.kubeconfig("reader"));
    desk.bringup(&["record", "run", "-n", "default", "--", "true"])
        .end();
    assert_eq!(desk.changes(), ["ADDED pod-web"]);
    assert_eq!(desk.notices("forbidden to read secrets").len(), 1);
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn tls_is_verified_as_the_kubeconfig_says() {
    let plane = ControlPlane::running();
    plane.create_pod("pod-web");
    let stranger = "req -x509 -key accounts.key -subj /CN=stranger -out stranger.crt";
    succeeds(plane.desk.command("openssl").args(stranger.split(' ')));
    let mut kubeconfig = plane.kubeconfig("admin");
    kubeconfig["clusters"][0]["cluster"]["certificate-authority"] =
        json!(plane.desk.path("stranger.crt"));
    let desk = Desk::with_kubeconfig(&kubeconfig);
    let running = desk.record();
    desk.until_in("stderr", "invalid peer certificate");
    assert_eq!(desk.changes(), [""; 0]);

    kubeconfig["clusters"][0]["cluster"]["certificate-authority"] = Value::Null;
    kubeconfig["clusters"][0]["cluster"]["insecure-skip-tls-verify"] = true.into();
    desk.set_kubeconfig(&kubeconfig);
    desk.until_saved("pod-web");
    running.interrupt();
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn kinds_are_recorded_as_their_crds_appear_and_a_forbidden_one_costs_only_itself() {
    const FLUX: &str = "helm.toolkit.fluxcd.io";
    let plane = ControlPlane::running();
    plane.apply_the_manuals_role();
    plane.kubectl("create namespace shop");
    let reader = Desk::with_kubeconfig(&plane.kubeconfig("reader"));
    let admin = Desk::with_kubeconfig(&plane.kubeconfig("admin"));
    let recorders = [reader.record(), admin.record()];
    reader.until_saved("HEARTBEAT");

    // Its other version cannot be served, since nothing answers at the webhook's address.
    let mut kiln = crd("pottery.test", "Kiln", 0);
    let mut other_version = kiln["spec"]["versions"][0].clone();
    other_version["name"] = "v2".into();
    other_version["storage"] = false.into();
    kiln["spec"]["versions"]
        .as_array_mut()
        .unwrap()
        .push(other_version);
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": "shop", "name": "absent"}}});
    kiln["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": webhook});
    plane.apply(vec![crd(FLUX, "HelmRelease", 0), kiln]);
    plane.kubectl("wait --for condition=Established crd --all");
    for ready in ["False", "True"] {
        plane.apply(vec![
            custom(FLUX, "HelmRelease", "till", ready),
            custom("pottery.test", "Kiln", "oven", "False"),
        ]);
        until("the release", || {
            let journal = reader.read("run/objects.jsonl");
            journal
                .lines()
                .any(|line| line.contains("till") && line.contains(ready))
        });
    }
    admin.until_saved("oven");
    for recorder in recorders {
        recorder.interrupt();
    }

    assert_eq!(reader.ready_objects(FLUX, "HelmRelease"), ["till"]);
    assert_eq!(
        reader.notices("forbidden"),
        ["The recorder was forbidden to read kilns.pottery.test"]
    );
    assert!(admin.changes().contains(&"ADDED oven".to_owned()));
    assert_eq!(admin.notices("could not"), [""; 0]);
    assert!(!(reader.all_saved() + &admin.all_saved()).contains("hunter2"));
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn a_client_certificate_of_version_1_in_wrapped_base64_works() {
    let plane = ControlPlane::running();
    plane.create_pod("pod-web");
    // OpenSSL makes version 1 if it is given no extensions and, from 3.2 on, is told to.
    let script = "openssl req -new -newkey rsa:2048 -nodes -keyout ada.key -subj /O=system:masters/CN=ada -out ada.csr &&
        { openssl req -x509v1 -in ada.csr -CA clients.crt -CAkey accounts.key -config /dev/null -out ada.crt ||
          openssl x509 -req -in ada.csr -CA clients.crt -CAkey accounts.key -set_serial 1 -out ada.crt; } &&
        openssl x509 -in ada.crt -text | grep 'Version: 1'";
    succeeds(plane.desk.command("sh").args(["-c", script]));
    let wrapped = |name| textwrap::fill(&BASE64_STANDARD.encode(plane.desk.read(name)), 76);
    let mut kubeconfig = plane.kubeconfig("ada");
    kubeconfig["users"][0]["user"] = json!({"client-certificate-data": wrapped("ada.crt"), "client-key-data": wrapped("ada.key")});
    let desk = Desk::with_kubeconfig(&kubeconfig);
    let ended = desk.record_script("true").end();
    assert_eq!(changes_of_pods(&desk), ["ADDED pod-web"], "{ended:?}");
    assert_eq!(desk.damage(), None);
}

#[test]
#[ignore = "needs etcd and kube-apiserver"]
fn a_server_that_is_frozen_at_the_end_leaves_a_recording_that_is_not_whole() {
    let plane = ControlPlane::running();
    let desk = Desk::with_kubeconfig(&plane.kubeconfig("admin"));
    let running = desk.record_script("read _");
    desk.until_saved("HEARTBEAT");
    plane.api_server.as_ref().unwrap().signal(Signal::STOP);
    assert_eq!(running.type_line("").end().status, Some(0));
    assert!(matches!(
        desk.damage(),
        Some(Incompleteness::WatchLost { .. })
    ));
}
