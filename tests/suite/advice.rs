//! What would make an install faster, and by how much.

use bringup::analysis::install::WaitCause::{Config, Crash, ImagePull, Readiness, Running};
use bringup::sample::{FOREVER, Installation, Workload};
use serde_json::{Value, json};

use crate::cli::Shell;
use crate::installs::{installation, till_waiting_for, without_installer};
use crate::rig::{cluster, read, report, rows, write};

fn advice(report: &Value) -> Vec<String> {
    rows(&report["advice"], "kind gain_s")
}

/// `store` needs 60 s, of which 36 are a missing Secret, and beside it `till` needs 44 s.
fn side_by_side() -> Installation {
    let mut install = installation();
    let store = Workload::stateful_set("store")
        .waits(Config, 36)
        .waits(Readiness, 24);
    install.release("shop", "store").create(store);
    install
        .release("shop", "till")
        .create(Workload::deployment("till").waits(Readiness, 44));
    install.wait(60);
    install
}

#[test]
fn a_wait_gains_only_until_the_next_longest_release_takes_over() {
    let shell = Shell::new();
    write(&shell.0, "run", without_installer(side_by_side().finish()));
    let without = |filter: &str| -> Value {
        serde_json::from_str(&shell.prints(&format!("report run --format json --without {filter}")))
            .unwrap()
    };
    let report = without("wait:config");
    assert_eq!(
        rows(&json!([report["what_if"]]), "gain_s duration_s"),
        ["16.0 44.0"]
    );
    assert_eq!(
        rows(&report["what_if"]["path"], "object"),
        ["Deployment/till"]
    );
    assert_eq!(
        rows(&report["path"], "cause gain_s"),
        ["config 16.0", "readiness 16.0"]
    );
    assert_eq!(
        rows(&report["phases"], "name slack_s")[1..],
        ["store 0.0", "till 16.0"]
    );
    assert_eq!(without("workload:till")["what_if"]["gain_s"], 0.0);
    assert!(
        shell
            .refuses("report run --without workload:stor")
            .contains("did you mean")
    );
    assert!(
        shell
            .refuses("report good.log --without wait:config")
            .contains("shows no waits")
    );
}

#[test]
fn a_supposed_run_moves_what_came_after_the_wait() {
    let snapshot = read(
        till_waiting_for(ImagePull, 30)
            .wait_for("till-api")
            .finish()
            .stream(),
    );
    let supposed = snapshot.without(|step| {
        snapshot
            .install
            .workload_of(step)
            .is_some_and(|workload| workload.name == "store")
    });
    let since_start = |time: bringup::base::time::Time| (time - snapshot.start).as_secs();
    let till = supposed
        .phases
        .list
        .iter()
        .find(|phase| &*phase.name == "till")
        .unwrap();
    assert_eq!((since_start(till.start), since_start(till.end)), (1, 41));
    assert_eq!(supposed.install.run().unwrap().length().as_secs(), 41);
}

#[test]
fn a_slow_probe_is_advice_and_a_quick_one_is_not() {
    // Helm takes a second whatever the probe does.
    for (period, expected) in [(60, "probe 58.0"), (5, "wait 59.0")] {
        let mut install = installation();
        install
            .release("shop", "till")
            .create(Workload::deployment("till").waits(Readiness, 60));
        let mut artifacts = install.wait_for("till").finish();
        for pod in artifacts
            .objects
            .iter_mut()
            .filter(|object| object["kind"] == "Pod")
        {
            pod["spec"]["containers"][0]["readinessProbe"] =
                json!({"periodSeconds": period, "tcpSocket": {"port": 80}});
        }
        assert_eq!(advice(&report(artifacts.stream())), [expected]);
    }
}

#[test]
fn a_pull_that_was_queued_gains_its_time_in_the_queue() {
    let input = till_waiting_for(ImagePull, 50)
        .wait_for("till-api")
        .finish()
        .stream();
    let report = report(input.replace("in 50s (50s including", "in 10s (50s including"));
    assert_eq!(advice(&report)[0], "pull-queue 40.0");
    assert!(
        report["advice"][0]["text"]
            .as_str()
            .unwrap()
            .contains("serializeImagePulls")
    );
}

#[test]
fn steps_that_idle_or_recur_are_advice() {
    let mut install = installation();
    install.component("hosts", "download");
    for seconds in [25, 40, 25, 25] {
        install.task("Download an image").wait(seconds);
    }
    install
        .release("shop", "till")
        .create(Workload::deployment("till").waits(Readiness, 8));
    install.wait_for("till").task("Copy the fonts").wait(30);
    assert_eq!(
        advice(&report(install.finish().stream())),
        ["repeated 75.0", "idle 30.0", "wait 7.0"]
    );
}

#[test]
fn phases_in_turn_and_what_each_begins_with_are_advice() {
    let mut install = installation();
    for (name, queue) in [("till", 30), ("mail", 40), ("web", 20)] {
        let job = format!("queue-{name}");
        install
            .release("shop", name)
            .create(Workload::job(&job).waits(Running, queue));
        install
            .create(Workload::deployment(name).after(&job).waits(Readiness, 9))
            .wait_for(name);
    }
    let report = report(install.finish().stream());
    assert_eq!(advice(&report)[..2], ["serial 70.0", "repeated 50.0"]);
    assert!(
        report["advice"][1]["text"]
            .as_str()
            .unwrap()
            .contains("queue-*")
    );
}

#[test]
fn phases_in_turn_gain_no_more_than_a_long_one_beside_them_allows() {
    let mut install = installation();
    install
        .release("shop", "store")
        .create(Workload::stateful_set("store").waits(Readiness, 280));
    for name in ["till", "mail", "web"] {
        install
            .release("shop", name)
            .create(Workload::deployment(name).waits(Readiness, 100))
            .wait(100);
    }
    let advice = advice(&report(without_installer(install.finish())));
    assert!(advice.contains(&"serial 20.0".to_owned()), "{advice:?}");
}

#[test]
fn the_api_server_s_log_alone_gives_advice() {
    let mut log = cluster();
    for (name, queue) in [("keystone", 30), ("glance", 40), ("cinder", 20)] {
        log.service(&format!("openstack/rabbitmq-{name}"))
            .wait(queue);
        log.service(&format!("openstack/{name}-api")).wait(100);
    }
    let report = report(log.service("openstack/horizon").text());
    let gains: Vec<(&str, f64)> = (report["advice"].as_array().unwrap().iter())
        .map(|advice| {
            (
                advice["kind"].as_str().unwrap(),
                advice["gain_s"].as_f64().unwrap().round(),
            )
        })
        .collect();
    assert_eq!(gains, [("serial", 250.0), ("repeated", 50.0)]);
}

#[test]
fn a_stuck_run_gets_no_advice_on_speed() {
    let report = report(
        till_waiting_for(Crash, FOREVER)
            .wait(200)
            .fail("timed out")
            .stream(),
    );
    assert_eq!(report["advice"], json!([]));
}
