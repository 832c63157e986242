//! Folders, dumps, and the logs of several servers.

use std::os::unix::fs::symlink;

use bringup::input::Operand;
use bringup::sample::{Pace, Scenario, openstack};
use tempfile::tempdir;

use crate::rig::tail::text_of;
use crate::rig::{
    POD, at, cluster, filtered, gzip, report, report_of_paths, rows, timeline, try_read, write,
};

const SCHEDULER: &str = "I0514 09:13:00.000000       1 server.go:154] Version: v1.99.0\n";

#[test]
fn the_kubelets_rotated_files_are_ordered_and_its_symlink_is_read_once() {
    let (folder, log) = (tempdir().unwrap(), openstack(Pace::Usual));
    let lines: Vec<_> = log.split_inclusive('\n').collect();
    let inside_trace = lines
        .iter()
        .position(|line| line.starts_with("Trace["))
        .unwrap();
    let [oldest, older, newest] = [
        &lines[..inside_trace],
        &lines[inside_trace..200],
        &lines[200..],
    ]
    .map(<[_]>::concat);
    let container = folder
        .path()
        .join("pods/kube-system_kube-apiserver-n1_0c1d/kube-apiserver");
    write(&container, "9.log.20250514-091500.gz", gzip(&oldest));
    write(&container, "9.log.20250514-091500.tmp", &oldest);
    write(&container, "9.log", older);
    write(
        &folder,
        "containers/etcd-n1_kube-system_etcd-77.log",
        SCHEDULER,
    );
    let link = folder
        .path()
        .join("containers/kube-apiserver-n1_kube-system_kube-apiserver-9f8e.log");
    symlink(write(&container, "10.log", newest), link).unwrap();

    let got = report_of_paths(&[folder.path()]);
    let names = got["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file.as_str().unwrap().rsplit('/').next().unwrap());
    assert_eq!(
        names.collect::<Vec<_>>(),
        ["9.log.20250514-091500.gz", "9.log", "10.log"]
    );
    assert_eq!(timeline(got), timeline(report(log)));
}

#[test]
fn each_collectors_tree_gives_the_api_servers_log_alone() {
    let log = openstack(Pace::Usual);
    for (own, other) in [
        (
            "pod-logs/kube-system/kube-apiserver-n1/kube-apiserver.txt",
            "pod-logs/kube-system/sched/kube-scheduler.txt",
        ),
        (
            "kind/containers/kube-apiserver-kind_kube-system_kube-apiserver-1a.log",
            "kind/kubelet.log",
        ),
        (
            "pods/kube-apiserver-m0/kube-apiserver/kube-apiserver/logs/current.log",
            "pods/kube-apiserver-m0/kube-apiserver-check-endpoints/kube-apiserver-check-endpoints/logs/current.log",
        ),
        (
            "kube-system/kube-apiserver-n1/logs.txt",
            "kube-system/kube-scheduler-n1/logs.txt",
        ),
        ("kube-apiserver.json", "kube-scheduler.json"),
        ("job/output-17.txt", "job/output-18.txt"),
    ] {
        let folder = tempdir().unwrap();
        write(&folder, own, &log);
        write(&folder, other, SCHEDULER);
        assert_eq!(
            timeline(report_of_paths(&[folder.path()])),
            timeline(report(&*log)),
            "{own}"
        );
    }
}

#[test]
fn a_folder_without_such_a_log_is_refused() {
    let folder = tempdir().unwrap();
    write(&folder, "kube-scheduler.log", SCHEDULER);
    let error = try_read(vec![Operand::Path(folder.path().into())])
        .err()
        .unwrap();
    assert!(
        error
            .to_string()
            .ends_with("or installer output in this folder"),
        "{error}"
    );
}

#[test]
fn an_unreadable_file_costs_only_itself_and_is_named() {
    let folder = tempdir().unwrap();
    write(&folder, "a/kube-apiserver.log", cluster().text());
    symlink("gone", folder.path().join("kube-apiserver.log")).unwrap();
    let got = report_of_paths(&[folder.path()]);
    assert_eq!(got["records"], report(cluster().text())["records"]);
    assert!(
        rows(&got["findings"], "text")[0].contains("kube-apiserver.log was not read"),
        "{got:#}"
    );
}

#[test]
fn only_the_api_servers_sections_of_a_dump_count() {
    let log = openstack(Pace::Usual);
    let section = |container: &str, text: &str| {
        let name = format!("logs for container {container} of pod kube-system/{container}-n1 ====");
        format!("==== START {name}\n{text}==== END {name}\n")
    };
    let dumps = [
        [
            "{\n    \"kind\": \"NodeList\"\n}\n",
            &section("etcd", SCHEDULER),
            &section("kube-apiserver", &log),
        ]
        .concat(),
        format!(
            "==> Last Start <==\n{SCHEDULER}\n==> kube-apiserver [1f] <==\n{log}\n==> kube-proxy [2e] <==\n{SCHEDULER}"
        ),
    ];
    for dump in dumps {
        assert_eq!(timeline(report(dump)), timeline(report(&*log)));
    }
}

/// Each sees cert-manager's group, and one of them allocates its Service.
fn control_plane() -> [String; 3] {
    [0, 1, 2].map(|node| {
        let mut log = if node == 0 {
            cluster()
        } else {
            Scenario::new(at("2025-05-14T10:00:20Z"))
        };
        if node > 0 {
            log.wait(10 * node).start("v1.28.9");
        }
        log.go_to(at("2025-05-14T10:02:00Z"))
            .group("cert-manager.io");
        if node == 1 {
            log.wait(1)
                .service("cert-manager/cert-manager")
                .wait(5)
                .slow_on_etcd(POD, 800);
        }
        log.go_to(at("2025-05-14T10:03:00Z"))
            .log('I', "a.go:1", "end")
            .text()
    })
}

#[test]
fn three_servers_are_one_timeline_and_their_first_starts_are_no_restarts() {
    let (folder, mut interleaved) = (tempdir().unwrap(), String::new());
    for (node, log) in control_plane().iter().enumerate() {
        write(
            &folder,
            &format!("kube-system_kube-apiserver-n{node}_aa/kube-apiserver/0.log"),
            log,
        );
        interleaved.extend(
            log.lines()
                .map(|line| format!("[pod/kube-apiserver-n{node}/kube-apiserver] {line}\n")),
        );
    }
    let snapshot = try_read(vec![Operand::Path(folder.path().into())]).unwrap();
    let got = filtered(&snapshot, "");
    assert_eq!(rows(&got["phases"], "name"), ["kubernetes", "cert-manager"]);
    assert_eq!(
        rows(&got["starts"], "server restart"),
        (0..3)
            .map(|n| format!("kube-apiserver-n{n} false"))
            .collect::<Vec<_>>()
    );
    assert_eq!(
        ["source:*n1", "source:*n2"]
            .map(|filter| filtered(&snapshot, filter)["slow_requests"].clone()),
        [1, 0]
    );
    assert_eq!(timeline(report(interleaved)), timeline(got));
}

#[test]
fn what_two_files_both_have_is_read_once() {
    let log = openstack(Pace::Usual);
    let starts: Vec<usize> = log.match_indices("\nI0514").map(|(at, _)| at + 1).collect();
    let (early, late) = (
        &log[..starts[90]],
        format!("$ kubectl logs\n{}", &log[starts[40]..]),
    );
    let warnings: String = log
        .split_inclusive('\n')
        .filter(|line| line.starts_with(['W', 'E']))
        .collect();
    let pod = "kube-system_kube-apiserver-n1_aa/kube-apiserver/0.log";
    for files in [
        [
            ("kube-apiserver.log.1", early),
            ("kube-apiserver.log", &late),
        ],
        [
            (pod, &log),
            (
                "kube-apiserver-n1/kube-apiserver.txt",
                &log[starts[40]..starts[90]],
            ),
        ],
        [
            ("kube-apiserver.log.1", early.trim_end()),
            ("kube-apiserver.log", &log[starts[40]..]),
        ],
        [
            ("kube-apiserver.log.1", early),
            ("kube-apiserver.log", &log[starts[89]..]),
        ],
        [
            ("kube-apiserver.log.1", &log),
            ("kube-apiserver.log", early),
        ],
        [(pod, &log), ("kube-apiserver.log", early)],
        [
            ("kube-apiserver.n.root.log.INFO.20250514-091204.1", &log),
            (
                "kube-apiserver.n.root.log.WARNING.20250514-091204.1",
                &warnings,
            ),
        ],
    ] {
        let folder = tempdir().unwrap();
        for (name, text) in files {
            write(&folder, name, text);
        }
        let snapshot = try_read(vec![Operand::Path(folder.path().into())]).unwrap();
        assert_eq!(
            text_of(&snapshot).replace("$ kubectl logs\n", ""),
            log.trim_end(),
            "{}",
            files[1].0
        );
        assert_eq!(timeline(filtered(&snapshot, "")), timeline(report(&*log)));
    }
}

#[test]
fn the_log_from_before_a_restart_belongs_to_the_same_server() {
    let mut log = cluster();
    let (before, after) = (log.text(), log.start("v1.28.9").text());
    for name in [
        "kube-apiserver-previous.log",
        "kube-apiserver_previous.log",
        "kube-apiserver.1.log",
        "kube-apiserver.log.old",
    ] {
        for parent in ["logs", "kube-apiserver-n1"] {
            let folder = tempdir().unwrap();
            write(folder.path().join(parent), name, &before);
            write(folder.path().join(parent), "kube-apiserver.log", &after);
            assert_eq!(
                rows(&report_of_paths(&[folder.path()])["starts"], "restart"),
                ["false", "true"],
                "{parent}/{name}"
            );
        }
    }
}

#[test]
fn a_system_log_is_found_though_the_server_starts_late_in_it() {
    let folder = tempdir().unwrap();
    let own: String = cluster()
        .text()
        .lines()
        .map(|line| ["May 14 10:00:00 n1 k3s[7]: ", line, "\n"].concat())
        .collect();
    write(
        &folder,
        "var/log/syslog",
        "May 14 09:00:00 n1 kernel: a line about a disk\n".repeat(7000) + &own,
    );
    assert_eq!(
        rows(&report_of_paths(&[folder.path()])["starts"], "version"),
        ["v1.28.9"]
    );
}

#[test]
fn a_rotated_part_needs_no_telling_line_of_its_own() {
    let (folder, mut log) = (tempdir().unwrap(), cluster());
    write(&folder, "server.log.1", log.text());
    write(&folder, "server.log", log.slow_on_etcd(POD, 700).text());
    assert_eq!(report_of_paths(&[folder.path()])["slow_requests"], 1);
}

#[test]
fn two_records_of_one_microsecond_around_a_rotation_are_both_kept() {
    let (folder, record) = (tempdir().unwrap(), |text| {
        format!("I0514 10:00:00.000000       1 a.go:1] {text}\n")
    });
    write(
        &folder,
        "kube-apiserver.log.1",
        record("first").replace("10:00", "09:00") + &record("one"),
    );
    write(&folder, "kube-apiserver.log", record("other"));
    assert_eq!(report_of_paths(&[folder.path()])["records"], 3);
}

#[test]
fn a_shippers_pod_names_tell_servers_apart() {
    let mut shipped = String::new();
    for (node, log) in control_plane().iter().enumerate() {
        let pod = serde_json::json!({ "pod_name": format!("kube-apiserver-n{node}"), "container_name": "kube-apiserver" });
        shipped.extend(log.lines().map(|line| {
            format!(
                "{}\n",
                serde_json::json!({ "log": line, "kubernetes": pod })
            )
        }));
    }
    assert_eq!(rows(&report(shipped)["starts"], "restart"), ["false"; 3]);
}

#[test]
fn many_copies_of_a_log_under_other_names_are_one_server() {
    let (folder, log) = (tempdir().unwrap(), cluster().text());
    for job in 0..40 {
        write(&folder, &format!("job-{job}/kube-apiserver.log"), &log);
    }
    let snapshot = try_read(vec![Operand::Path(folder.path().into())]).unwrap();
    assert_eq!(snapshot.timeline.servers().count(), 1);
}

#[test]
fn a_dumps_copy_of_a_nodes_log_is_the_same_server_whichever_is_newer() {
    let log = openstack(Pace::Usual);
    let banner = |word| {
        format!(
            "==== {word} logs for container kube-apiserver of pod kube-system/kube-apiserver-n1 ====\n"
        )
    };
    let half: String = log.split_inclusive('\n').take(40).collect();
    for newer in 0..2 {
        let folder = tempdir().unwrap();
        let files = [
            write(
                &folder,
                "dump/kube-system/kube-apiserver-n1/logs.txt",
                banner("START") + &half + &banner("END"),
            ),
            write(
                &folder,
                "pods/kube-system_kube-apiserver-n1_0c1d/kube-apiserver/0.log",
                &log,
            ),
        ];
        let later = std::time::SystemTime::now() + std::time::Duration::from_mins(1);
        std::fs::File::open(&files[newer])
            .unwrap()
            .set_modified(later)
            .unwrap();
        assert_eq!(
            timeline(report_of_paths(&[folder.path()])),
            timeline(report(log.clone()))
        );
    }
}
