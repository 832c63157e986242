//! What an install waited for, and how it ended.

use bringup::analysis::install::WaitCause::{
    self, Admission, Config, Crash, ImageError, ImagePull, Node, Readiness, Running, Sandbox,
    Scheduling, Storage,
};
use bringup::base::time::Time;
use bringup::report::Format;
use bringup::sample::{
    Artifacts, ContainerLog, FOREVER, Installation, Workload, json_list, yaml_list,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::cli::Shell;
use crate::documents::{install_of, shop};
use crate::rig::random::config;
use crate::rig::{at, cluster, filtered, read, render, report, rows, write};

const FAULTS: [WaitCause; 7] = [
    Admission, Scheduling, Storage, Config, ImageError, Crash, Node,
];
/// What the pod of a Deployment can wait for, and then get ready.
const PASSING_CAUSES: [WaitCause; 9] = [
    Admission, Scheduling, Storage, Sandbox, Config, ImagePull, ImageError, Crash, Readiness,
];

pub fn installation() -> Installation {
    Installation::new(at("2025-05-14T10:00:00Z"))
}

/// `store` is ready after 20 s. Then `till-api` begins, with this wait and ten seconds for its probe.
pub fn till_waiting_for(cause: WaitCause, seconds: i64) -> Installation {
    let mut install = installation();
    install
        .release("shop", "store")
        .create(Workload::stateful_set("store").waits(Readiness, 20))
        .wait_for("store")
        .release("shop", "till")
        .create(
            Workload::deployment("till-api")
                .waits(cause, seconds)
                .waits(Readiness, 10),
        );
    install
}

fn finished_after(cause: WaitCause, seconds: i64) -> Artifacts {
    till_waiting_for(cause, seconds)
        .wait_for("till-api")
        .finish()
}

pub fn without_installer(artifacts: Artifacts) -> String {
    Artifacts {
        installer: String::new(),
        ..artifacts
    }
    .stream()
}

pub fn outcome(report: &Value) -> String {
    rows(&json!([report["outcome"]]), "state phase object cause").concat()
}

fn time(value: &Value) -> Time {
    at(value.as_str().unwrap())
}

/// Each row of a list, as the values of some keys and then the seconds from its `start` to the time under `end`.
fn timed_rows(list: &Value, keys: &str, end: &str) -> Vec<String> {
    let lengths = list
        .as_array()
        .unwrap()
        .iter()
        .map(|row| time(&row[end]) - time(&row["start"]));
    let rows = rows(list, keys).into_iter().zip(lengths);
    rows.map(|(row, length)| format!("{row} {}", length.as_secs()))
        .collect()
}

pub fn path(report: &Value) -> Vec<String> {
    timed_rows(&report["path"], "object cause", "end")
}

fn workload<'a>(report: &'a Value, object: &str) -> &'a Value {
    let mut workloads = report["workloads"].as_array().unwrap().iter();
    workloads
        .find(|workload| workload["object"] == object)
        .unwrap()
}

#[test]
fn each_cause_is_told_with_its_length() {
    for cause in PASSING_CAUSES
        .into_iter()
        .filter(|&cause| cause != Readiness)
    {
        let report = report(finished_after(cause, 35).stream());
        let waits = &workload(&report, "Deployment/till-api")["waits"];
        assert_eq!(
            timed_rows(waits, "cause", "end"),
            [&format!("{cause} 35"), "readiness 10"]
        );
    }
}

#[test]
fn the_warnings_of_a_run_that_finished_are_no_findings() {
    for cause in [Scheduling, Storage, Sandbox, Config, Readiness] {
        let report = report(finished_after(cause, 8).stream());
        assert_eq!(outcome(&report), "finished null null null");
        let severities = rows(&report["findings"], "severity");
        assert!(
            severities.iter().all(|severity| severity == "info"),
            "{cause}: {severities:?}"
        );
    }
}

#[test]
fn a_fault_makes_a_run_stuck_once_it_has_held_something_for_a_minute() {
    for cause in FAULTS {
        let after = |seconds| {
            let mut install = till_waiting_for(cause, FOREVER);
            outcome(&report(
                install.wait(seconds).task("Look again").so_far().stream(),
            ))
        };
        let root = if cause == Node {
            "kubernetes Node/compute-2"
        } else {
            "till Deployment/till-api"
        };
        assert_eq!(after(50), format!("unknown {root} {cause}"));
        assert_eq!(after(70), format!("stuck {root} {cause}"));
    }
}

#[test]
fn a_run_with_no_fault_is_stuck_only_after_ten_minutes_without_progress() {
    for cause in [ImagePull, Readiness] {
        for (seconds, state) in [(590, "unknown"), (610, "stuck")] {
            let mut install = till_waiting_for(cause, FOREVER);
            let report = report(install.wait(seconds).task("Look again").so_far().stream());
            assert_eq!(
                outcome(&report),
                format!("{state} till Deployment/till-api {cause}")
            );
        }
    }
}

#[test]
fn the_objects_alone_tell_the_outcome() {
    let finished = report(without_installer(finished_after(Crash, 90)));
    assert_eq!(outcome(&finished), "finished null null null");
    let stuck = report(without_installer(shop()));
    assert_eq!(outcome(&stuck), "stuck till Job/till-db-sync crash");
}

#[test]
fn a_stuck_run_opens_with_the_cause_and_not_with_its_victim() {
    let snapshot = read(shop().stream());
    let report = filtered(&snapshot, "");
    assert_eq!(outcome(&report), "stuck till Job/till-db-sync crash");
    assert_eq!(workload(&report, "Deployment/till-api")["cause"], "init");
    assert_eq!(rows(&report["findings"], "kind severity")[0], "stuck error");
    let text = render(&snapshot, "", Format::Text);
    let opening = text.lines().take(5).collect::<Vec<_>>().join(" ");
    for words in [
        "Job till-db-sync has crashed 4 times",
        "1 object waits for this Job",
        "OperationalError: (1045",
    ] {
        assert!(opening.contains(words), "{opening}");
    }
}

#[test]
fn an_installer_that_fails_with_every_workload_ready_is_itself_the_cause() {
    let mut install = till_waiting_for(ImagePull, 5);
    let artifacts = install
        .wait_for("till-api")
        .task("Create the admin")
        .wait(4)
        .fail("no such role");
    let report = report(artifacts.stream());
    assert_eq!(outcome(&report), "stuck till null installer");
    assert!(report["findings"][0].to_string().contains("no such role"));
}

#[test]
fn a_task_that_fails_at_once_is_not_blamed_on_a_workload_that_is_only_starting() {
    for (cause, role) in [(ImagePull, "till"), (Readiness, "mail"), (Config, "mail")] {
        let mut install = till_waiting_for(cause, FOREVER);
        install
            .wait(20)
            .component("shop", role)
            .task("Copy the key");
        let input = install.wait(1).fail("No such file").stream();
        let outcome = &report(input.clone())["outcome"];
        assert_eq!(
            rows(&json!([outcome]), "state object cause"),
            ["stuck null installer"]
        );
        let page = render(&read(input), "", Format::Text);
        assert!(
            page.contains("No such file") && !page.contains("Stuck in"),
            "{page}"
        );
    }
}

#[test]
fn what_happens_between_a_failure_and_the_dump_is_not_its_cause() {
    for (role, task_length, is_created_later) in [
        ("mail", 1, false),
        ("mail", 1, true),
        ("mail", 30, true),
        ("till", 30, true),
    ] {
        let mut install = installation();
        let stranded = || Workload::deployment("till-api").waits(Readiness, FOREVER);
        if !is_created_later {
            install.release("shop", "till").create(stranded()).wait(5);
        }
        install.component("shop", role).task("Copy the key");
        let failed = install.wait(task_length).fail("No such file");
        if is_created_later {
            install.wait(20).release("shop", "till").create(stranded());
        }
        let dumped_later = Artifacts {
            installer: failed.installer,
            ..install.wait(300).so_far()
        };
        let outcome = &report(dumped_later.stream())["outcome"];
        assert_eq!(
            rows(&json!([outcome]), "state object cause"),
            ["stuck null installer"]
        );
    }
}

#[test]
fn a_failed_task_is_blamed_on_a_workload_that_it_waited_for_or_that_it_installs() {
    for (cause, role, length, error) in [
        (Readiness, "mail", 30, "timed out"),
        (Config, "till", 1, "No answer"),
    ] {
        let mut install = till_waiting_for(cause, FOREVER);
        install.wait(20).component("shop", role).task("Check");
        let report = report(install.wait(length).fail(error).stream());
        assert_eq!(
            outcome(&report),
            format!("stuck till Deployment/till-api {cause}")
        );
        assert!(report["findings"][0].to_string().contains(error));
    }
}

#[test]
fn a_task_that_fails_for_its_own_reason_is_the_root_beside_a_broken_workload() {
    let mut install = till_waiting_for(Config, FOREVER);
    install
        .wait(90)
        .component("shop", "mail")
        .task("Copy the key");
    let report = report(install.wait(1).fail("No such file").stream());
    assert_eq!(outcome(&report), "stuck null null installer");
    assert_eq!(
        rows(&report["findings"], "kind severity"),
        ["stuck error", "not-ready error"]
    );
}

#[test]
fn only_the_installer_s_word_finishes_a_run_that_went_on_without_a_broken_workload() {
    let mut install = till_waiting_for(ImageError, FOREVER);
    install
        .wait(30)
        .release("shop", "web")
        .create(Workload::deployment("web").waits(Readiness, 90))
        .wait_for("web");
    let with_word = report(install.finish().stream());
    assert_eq!(outcome(&with_word), "finished null null null");
    assert_eq!(
        rows(&with_word["findings"], "kind severity")[0],
        "not-ready error"
    );
    let without_word = report(without_installer(install.finish()));
    assert_eq!(
        outcome(&without_word),
        "stuck till Deployment/till-api image-error"
    );
    for report in [with_word, without_word] {
        assert!(path(&report).contains(&"Deployment/web readiness 90".to_owned()));
    }
}

#[test]
fn the_path_goes_through_the_job_that_an_init_container_waited_for() {
    let mut install = installation();
    install
        .release("shop", "till")
        .create(
            Workload::job("till-db-sync")
                .waits(ImagePull, 9)
                .waits(Running, 20),
        )
        .create(Workload::job("till-fonts").waits(Running, 25))
        .create(
            Workload::deployment("till-api")
                .after("till-db-sync")
                .waits(Readiness, 5),
        )
        .wait_for("till-api")
        .task("Pause")
        .wait(12);
    assert_eq!(
        path(&report(install.finish().stream())),
        [
            "Job/till-db-sync image-pull 9",
            "Job/till-db-sync running 20",
            "Deployment/till-api init 1",
            "Deployment/till-api readiness 5",
            "null installer 12",
        ]
    );
}

#[test]
fn parallel_phases_each_have_their_own_length_and_only_the_last_holds_the_run() {
    let mut install = installation();
    install
        .release("shop", "store")
        .create(Workload::stateful_set("store").waits(Readiness, 48))
        .release("shop", "till")
        .create(Workload::daemon_set("till").waits(ImagePull, 43))
        .wait_for("store");
    for stream in [
        install.finish().stream(),
        without_installer(install.finish()),
    ] {
        let report = report(stream);
        assert_eq!(
            timed_rows(&report["phases"], "name held_s", "ready")[1..],
            ["store 48.0 48", "till 0.0 43"]
        );
        assert_eq!(path(&report), ["StatefulSet/store readiness 48"]);
    }
}

#[test]
fn diff_names_the_wait_that_grew() {
    let shell = Shell::new();
    write(&shell.0, "usual", finished_after(Admission, 4).stream());
    write(&shell.0, "refused", finished_after(Admission, 30).stream());
    let diff: Value =
        serde_json::from_str(&shell.prints("diff usual refused --format json")).unwrap();
    assert_eq!(
        rows(&diff["waits"], "object cause delta_s"),
        ["Deployment/till-api admission 26.0"]
    );
    let text = shell.prints("diff usual refused").replace('\n', " ");
    assert!(
        text.contains(
            "till +26s: till-api's pod was refused by the webhook pods.policy.example for 30s"
        ),
        "{text}"
    );
}

#[test]
fn the_stuck_gate_passes_only_on_evidence() {
    let shell = Shell::new();
    let status =
        |input: &str, gate: &str| shell.piped(input, &format!("report --fail-on {gate}")).0;
    for gate in ["stuck", "error", "warning"] {
        assert_eq!(status(&shop().stream(), gate), 1, "{gate}");
    }
    assert_eq!(status(&finished_after(Crash, 90).stream(), "stuck"), 0);
    let under_way = till_waiting_for(ImagePull, 30).wait(9).so_far();
    for undecided in [cluster().text(), under_way.stream()] {
        assert_eq!(status(&undecided, "stuck"), 2);
    }
}

#[test]
fn filters_choose_workloads_by_name_and_by_what_they_waited_for() {
    let snapshot = read(shop().stream());
    for (filter, expected) in [
        ("workload:till-api", "Deployment/till-api"),
        ("workload:job/*", "Job/till-db-init Job/till-db-sync"),
        ("workload:store* -workload:*agent", "StatefulSet/store"),
        ("wait:crash", "Job/till-db-sync"),
        (
            "wait:storage,config",
            "DaemonSet/store-agent StatefulSet/store",
        ),
        ("wait:init -wait:crash", "Deployment/till-api"),
        ("wait:sandbox", ""),
    ] {
        let mut objects = rows(&filtered(&snapshot, filter)["workloads"], "object");
        objects.sort();
        assert_eq!(objects.join(" "), expected, "{filter}");
    }
}

#[test]
fn no_output_has_a_secret_s_data_or_an_environment_value() {
    let mut artifacts = shop();
    for pod in artifacts
        .objects
        .iter_mut()
        .filter(|object| object["kind"] == "Pod")
    {
        // Nothing in this would make it be masked.
        pod["spec"]["containers"][0]["env"] = json!([{"name": "GREETING", "value": "marmalade"}]);
    }
    let shell = Shell::new();
    write(&shell.0, "usual", finished_after(ImagePull, 5).stream());
    for input in [
        artifacts.stream(),
        yaml_list(&artifacts.objects) + &artifacts.pod_logs[0].dumped(),
    ] {
        write(&shell.0, "run", &input);
        for format in ["text", "markdown", "json"] {
            let output = ["report run", "diff usual run", "diff run usual"]
                .map(|command| shell.prints(&format!("{command} --format {format}")))
                .concat();
            for secret in ["marmalade", "sample-password", "c2FtcGxlLXJlbGVhc2U="] {
                assert!(
                    input.contains(secret) && !output.contains(secret),
                    "{secret} in {format}"
                );
            }
        }
    }
}

/// A chart with a Job, and a server that may wait for it.
#[derive(Clone, Debug)]
pub struct Chart {
    job_seconds: i64,
    server_waits: Vec<(WaitCause, i64)>,
    server_awaits_job: bool,
    installer_awaits_server: bool,
    pause_seconds: i64,
}

#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Finished,
    Failed,
    UnderWay,
    NoInstaller,
}

pub fn charts() -> impl Strategy<Value = Vec<Chart>> {
    let seconds = prop_oneof![9 => 1..90_i64, 1 => Just(FOREVER)];
    let waits = vec((select(&PASSING_CAUSES[..]), seconds), 1..4);
    let chart = (1..60_i64, waits, any::<bool>(), any::<bool>(), 0..30_i64).prop_map(
        |(job_seconds, server_waits, server_awaits_job, installer_awaits_server, pause_seconds)| {
            Chart {
                job_seconds,
                server_waits,
                server_awaits_job,
                installer_awaits_server,
                pause_seconds,
            }
        },
    );
    vec(chart, 1..6)
}

pub fn endings() -> impl Strategy<Value = Ending> {
    select(
        &[
            Ending::Finished,
            Ending::Failed,
            Ending::UnderWay,
            Ending::NoInstaller,
        ][..],
    )
}

pub fn artifacts_of(charts: &[Chart], ending: Ending) -> Artifacts {
    let mut install = installation();
    for (index, chart) in charts.iter().enumerate() {
        let (name, job) = (format!("app{index}"), format!("app{index}-setup"));
        let mut server = Workload::deployment(&name);
        for &(cause, seconds) in &chart.server_waits {
            server = server.waits(cause, seconds);
        }
        if chart.server_awaits_job {
            server = server.after(&job);
        }
        install
            .release("shop", &name)
            .create(Workload::job(&job).waits(Running, chart.job_seconds))
            .create(server);
        let gets_ready = chart
            .server_waits
            .iter()
            .all(|&(_, seconds)| seconds < FOREVER);
        if chart.installer_awaits_server && gets_ready {
            install.wait_for(&name);
        }
        install.wait(chart.pause_seconds);
    }
    install.wait(60).task("Look again");
    match ending {
        Ending::Finished => install.finish(),
        Ending::Failed => install.fail("timed out"),
        Ending::UnderWay => install.so_far(),
        Ending::NoInstaller => Artifacts {
            installer: String::new(),
            ..install.so_far()
        },
    }
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn the_path_tiles_the_run_and_waits_tile_their_workload(charts in charts(), ending in endings()) {
        let artifacts = artifacts_of(&charts, ending);
        let report = report(artifacts.stream());
        let end_of_tiles = |start: Time, tiles: &Value| {
            tiles.as_array().unwrap().iter().fold(start, |cursor, tile| {
                assert_eq!(time(&tile["start"]), cursor, "{tiles:#}");
                assert!(time(&tile["end"]) > cursor, "{tiles:#}");
                time(&tile["end"])
            })
        };
        let end = end_of_tiles(installation().now(), &report["path"]);
        prop_assert!(end > installation().now());
        if let Some(last_task) = report["tasks"].as_array().unwrap().last() {
            prop_assert_eq!(end, time(&last_task["start"]));
        }
        for workload in report["workloads"].as_array().unwrap() {
            let end = end_of_tiles(time(&workload["start"]), &workload["waits"]);
            prop_assert!(workload["ready"].is_null() || time(&workload["ready"]) == end, "{workload:#}");
        }
    }

    #[test]
    fn order_and_repeats_change_nothing_in_any_install(charts in charts(), ending in endings(), seed: u64) {
        let artifacts = artifacts_of(&charts, ending);
        let items = artifacts.objects.iter().chain(&artifacts.events);
        let mut parts: Vec<String> = items.flat_map(|item| [json_list(std::slice::from_ref(item)), format!("{item}\n")]).collect();
        parts.extend(artifacts.pod_logs.iter().map(ContainerLog::dumped));
        parts.push(artifacts.installer.clone());
        fastrand::Rng::with_seed(seed).shuffle(&mut parts);
        prop_assert_eq!(install_of(&report(parts.concat())), install_of(&report(artifacts.stream())));
    }
}
