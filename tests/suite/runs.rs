//! Many runs side by side, a folder of them as a baseline, and the gate on progress.

use std::fs;
use std::path::Path;

use bringup::analysis::install::WaitCause::{Crash, Readiness, Running};
use bringup::base::time::Duration;
use bringup::engine::Settings;
use bringup::engine::many_runs::Survey;
use bringup::present;
use bringup::sample::{Artifacts, FOREVER, Installation, Scenario, Workload, json_list};
use bringup::tui::keys;
use bringup::tui::runs::{Request, Screen};
use crossterm::event::Event;
use insta::assert_snapshot;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use serde_json::{Value, json};

use crate::cli::Shell;
use crate::rig::pty::Pty;
use crate::rig::{BINARY, REFUSED, at, rows, write};

/// The seconds that `store`, `till` and `mail` wait on one night.
#[derive(Clone, Copy)]
struct Night {
    day: i64,
    store: i64,
    till_crashing: i64,
    mail: i64,
}

impl Night {
    fn usual(day: i64) -> Self {
        Self {
            day,
            store: 40 + day % 3,
            till_crashing: 0,
            mail: 30,
        }
    }

    fn artifacts(self) -> Artifacts {
        let mut install = Installation::new(
            at("2025-05-01T02:00:00Z") + Duration::mins(24 * 60 * (self.day - 1)),
        );
        install
            .release("shop", "store")
            .create(Workload::stateful_set("store").waits(Readiness, self.store))
            .wait_for("store")
            .release("shop", "till")
            .create(
                Workload::job("till-db-sync")
                    .waits(Crash, self.till_crashing)
                    .waits(Running, 20),
            );
        if self.till_crashing == FOREVER {
            return install
                .task("Wait for till-db-sync")
                .wait(300)
                .fail("Timed out");
        }
        install
            .wait_for("till-db-sync")
            .release("shop", "mail")
            .create(Workload::deployment("mail").waits(Readiness, self.mail))
            .wait_for("mail")
            .finish()
    }

    fn save(self, folder: &Path) {
        let artifacts = self.artifacts();
        write(folder, "job-output.txt", &artifacts.installer);
        write(
            folder,
            "cluster/objects.json",
            json_list(&artifacts.objects),
        );
        write(folder, "cluster/events.json", json_list(&artifacts.events));
    }
}

/// Twelve nights in `nightly`, whose names are not in time order. `store` is slower from the seventh on. `till`
/// crashes for a while on two, and for ever on two. One more entry holds nothing to read.
pub fn nightly() -> Shell {
    let shell = Shell::new();
    for day in 1..=12 {
        let mut night = Night::usual(day);
        night.store += if day >= 7 { 50 } else { 0 };
        night.till_crashing = match day {
            3 => 70,
            9 => 150,
            5 | 11 => FOREVER,
            _ => 0,
        };
        night.save(&shell.0.path().join(format!("nightly/job-{day}")));
    }
    write(&shell.0, "nightly/job-13/console.txt", "no node was free\n");
    shell
}

/// The API server's log of a new cluster on this day of May, in which each component takes a minute.
fn log_of(day: i64, components: &[&str]) -> String {
    let mut log = Scenario::new(at("2025-05-01T02:00:00Z") + Duration::mins(24 * 60 * (day - 1)));
    log.start("v1.28.9")
        .create_cluster()
        .slow_on_etcd(crate::rig::POD, 600);
    for component in components {
        log.wait(60).service(&format!("openstack/{component}-api"));
    }
    log.text()
}

pub fn json_of(shell: &Shell, command: &str) -> Value {
    serde_json::from_str(&shell.prints(&format!("{command} --format json"))).unwrap()
}

/// These keys of each phase but the cluster's own, which is there at once.
pub fn phases(report: &Value, keys: &str) -> Vec<String> {
    let mut all = rows(&report["phases"], keys);
    all.retain(|row| !row.starts_with("kubernetes"));
    all
}

fn names(shell: &Shell, paths: &str) -> Vec<String> {
    rows(&json_of(shell, &format!("runs {paths}"))["runs"], "name")
}

#[test]
fn runs_are_in_time_order_and_a_bad_one_costs_only_its_row() {
    let report = json_of(&nightly(), "runs nightly");
    let expected: Vec<String> = (1..=12).map(|day| format!("job-{day}")).collect();
    assert_eq!(rows(&report["runs"], "name"), expected);
    assert_eq!(rows(&report["unread"], "path"), ["nightly/job-13"]);
    assert_eq!(
        rows(
            &json!([report["runs"][4]["outcome"]]),
            "state phase object cause"
        ),
        ["stuck till Job/till-db-sync crash"]
    );
    assert_eq!(report["runs"][0]["total_s"], 41.0 + 20.0 + 30.0);
}

#[test]
fn it_tells_which_phase_is_flaky_and_when_one_got_slower() {
    let report = json_of(&nightly(), "runs nightly");
    assert_eq!(
        phases(
            &report,
            "name compared median_s min_s max_s outliers stuck flaky"
        ),
        [
            "store 12 66.0 40.0 92.0 0 0 false",
            "till 10 20.0 20.0 170.0 2 2 true",
            "mail 10 30.0 30.0 30.0 0 0 false"
        ]
    );
    let mut all = report["phases"].as_array().unwrap().iter();
    let shifts = &all.find(|phase| phase["name"] == "store").unwrap()["shifts"];
    assert_eq!(rows(shifts, "run before_s after_s"), ["job-7 41.0 91.0"]);
    assert_eq!(
        rows(&json!([shifts[0]["wait"]]), "object cause delta_s"),
        ["StatefulSet/store readiness 50.0"]
    );
    assert_eq!(
        rows(&report["outliers"], "run phase duration_s usual_s"),
        ["job-9 till 170.0 20.0", "job-3 till 90.0 20.0"]
    );
    assert_eq!(report["waits"][0]["cause"], "crash");
    assert_eq!(
        report["waits"][0]["runs"],
        json!(["job-3", "job-5", "job-9", "job-11"])
    );
    assert_eq!(
        rows(&report["findings"], "kind topic runs"),
        [r#"stuck Job/till-db-sync ["job-5","job-11"]"#]
    );
}

#[test]
fn a_phase_that_has_been_stuck_ever_since_is_broken_and_not_flaky() {
    let shell = Shell::new();
    for day in 1..=5 {
        let night = Night {
            till_crashing: if day > 3 { FOREVER } else { 0 },
            ..Night::usual(day)
        };
        write(
            &shell.0,
            &format!("nightly/{day}"),
            night.artifacts().stream(),
        );
    }
    let text = shell.prints("runs nightly");
    assert!(
        text.contains("No run has finished from 4 on.") && !text.contains("flaky"),
        "{text}"
    );
}

#[test]
fn text_and_markdown() {
    let shell = nightly();
    assert_snapshot!("text", shell.prints("runs nightly"));
    assert_snapshot!(
        "markdown",
        shell.prints("runs nightly/job-1 nightly/job-2 nightly/job-3 --format markdown")
    );
}

#[test]
fn lengths_that_were_timed_differently_are_not_compared() {
    let shell = Shell::new();
    for day in 1..=3 {
        write(
            &shell.0,
            &format!("mixed/{day}"),
            log_of(day, &["store", "till", "mail"]),
        );
    }
    write(
        &shell.0,
        "mixed/4",
        Night {
            store: 900,
            ..Night::usual(4)
        }
        .artifacts()
        .stream(),
    );
    let report = json_of(&shell, "runs mixed");
    assert_eq!(
        rows(&report["runs"][3]["phases"], "timing status")[0],
        "ready not-compared"
    );
    assert_eq!(report["outliers"], json!([]));
}

#[test]
fn the_parts_of_one_run_are_not_taken_for_runs() {
    let shell = Shell::new();
    Night::usual(1).save(&shell.0.path().join("job"));
    let log = log_of(1, &["keystone", "glance", "cinder", "nova"]);
    let (first, second) = log.split_at(
        log[..log.find("openstack/cinder").unwrap()]
            .rfind('\n')
            .unwrap()
            + 1,
    );
    write(&shell.0, "rotated/api.log.1", first);
    write(&shell.0, "rotated/api.log", second);
    write(&shell.0, "twice/node/api.log", &log);
    write(&shell.0, "twice/dump/api.log", &log);
    write(
        &shell.0,
        "twice/job-output.txt",
        Night::usual(1).artifacts().installer,
    );
    // The log's clock is some hours off the objects'.
    let mut local = Scenario::new(at("2025-05-01T09:00:00Z"));
    local
        .start("v1.28.9")
        .create_cluster()
        .slow_on_etcd(crate::rig::POD, 600);
    local
        .wait(20)
        .service("openstack/keystone-api")
        .wait(60)
        .service("openstack/glance-api");
    let mut install = Installation::new(at("2025-05-01T02:00:20Z"));
    for name in ["keystone", "glance"] {
        install
            .release("openstack", name)
            .create(Workload::deployment(name).waits(Readiness, 60))
            .wait_for(name);
    }
    write(&shell.0, "zoned/api.log", local.text());
    write(
        &shell.0,
        "zoned/objects.json",
        json_list(&install.finish().objects),
    );
    for folder in ["job", "rotated", "twice", "zoned"] {
        assert_eq!(names(&shell, folder), [folder]);
    }
}

#[test]
fn runs_are_found_however_they_are_kept() {
    let shell = Shell::new();
    let log = |day| log_of(day, &["keystone", "glance"]);
    for day in 1..=2 {
        write(&shell.0, &format!("deep/artifacts/{day}/api.log"), log(day));
        write(&shell.0, &format!("by-week/a/{day}.log"), log(day));
        write(&shell.0, &format!("by-week/b/{day}.log"), log(day + 7));
        write(&shell.0, &format!("copies/{day}.log"), log(1));
        write(
            &shell.0,
            &format!("plays/{day}.txt"),
            Night::usual(day).artifacts().installer,
        );
        write(
            &shell.0,
            &format!("dumps/{day}.json"),
            json_list(&Night::usual(day).artifacts().objects),
        );
    }
    write(&shell.0, "one.log", log(1) + &log(2));
    write(&shell.0, "deep/artifacts/.cache/api.log", log(3));
    std::os::unix::fs::symlink("2", shell.0.path().join("deep/artifacts/latest")).unwrap();

    assert_eq!(names(&shell, "deep"), ["1", "2"]);
    assert_eq!(
        names(&shell, "by-week"),
        ["a/1.log", "a/2.log", "b/1.log", "b/2.log"]
    );
    assert_eq!(names(&shell, "copies"), ["1.log", "2.log"]);
    assert_eq!(names(&shell, "plays"), ["1.txt", "2.txt"]);
    assert_eq!(names(&shell, "dumps"), ["1.json", "2.json"]);
    assert_eq!(names(&shell, "one.log"), ["one.log (1)", "one.log (2)"]);
    let totals = rows(&json_of(&shell, "runs one.log")["runs"], "total_s");
    assert!(
        totals.iter().all(|total| total.starts_with("125.")),
        "{totals:?}"
    );
    assert_eq!(names(&shell, "good.log gone.log"), ["good.log"]);
}

#[test]
fn with_no_run_at_all_it_names_the_cause() {
    let shell = Shell::new();
    fs::create_dir(shell.0.path().join("empty")).unwrap();
    assert_eq!(
        shell.refuses("runs gone"),
        "bringup: gone: no such file or folder"
    );
    assert!(
        shell
            .refuses("runs empty")
            .contains("empty: no API server log")
    );
    assert!(
        shell
            .refuses("runs gone empty")
            .contains("none of the 2 inputs could be read")
    );
}

#[test]
fn a_folder_as_a_baseline_gives_its_good_runs_without_the_one_compared() {
    let shell = nightly();
    let diff = json_of(&shell, "diff nightly ./nightly/job-12");
    let good = [1, 2, 4, 6, 7, 8, 10].map(|day| format!("nightly/job-{day}"));
    assert_eq!(diff["baselines"], json!(good));

    // The nights on which `till` crashed must not widen what the gate allows.
    Night {
        till_crashing: 100,
        ..Night::usual(13)
    }
    .save(&shell.0.path().join("today"));
    let (status, _, errors) = shell.piped("", "diff nightly today --max-slowdown 1m");
    assert!(status == 1 && errors.contains("till"), "{errors}");
    assert_eq!(
        json_of(&shell, "diff nightly/job-5 today")["baselines"],
        json!(["nightly/job-5"])
    );
}

#[test]
fn of_logs_alone_the_good_runs_are_those_that_got_furthest() {
    let shell = Shell::new();
    let all = ["keystone", "glance", "nova"];
    let mut broken = Scenario::new(at("2025-05-04T02:10:00Z"));
    broken.log(
        'F',
        "hooks.go:203",
        &format!("PostStartHook failed: {REFUSED}"),
    );
    write(&shell.0, "logs/1.log", log_of(1, &all));
    write(&shell.0, "logs/2.log", log_of(2, &all[..2]));
    write(&shell.0, "logs/3.log", log_of(3, &all[..1]));
    write(&shell.0, "logs/4.log", log_of(4, &all) + &broken.text());
    assert_eq!(
        rows(&json_of(&shell, "runs logs")["runs"], "good"),
        ["true", "false", "false", "false"]
    );
    assert!(
        shell
            .prints("runs logs")
            .contains("2 of 4 runs end before nova, in glance and keystone.")
    );
}

#[test]
fn clusters_that_were_created_side_by_side_are_runs_too() {
    let shell = Shell::new();
    for (name, start) in [("a", "2025-05-01T02:00:00Z"), ("b", "2025-05-01T02:00:40Z")] {
        let mut log = Scenario::new(at(start));
        log.start("v1.28.9")
            .create_cluster()
            .wait(60)
            .service("openstack/keystone-api");
        write(&shell.0, &format!("matrix/{name}/api.log"), log.text());
    }
    assert_eq!(names(&shell, "matrix"), ["a", "b"]);
    assert_eq!(
        json_of(&shell, "diff matrix matrix/b")["baselines"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_baseline_folder_without_a_good_run_is_refused() {
    let shell = Shell::new();
    for day in 1..=2 {
        let night = Night {
            till_crashing: FOREVER,
            ..Night::usual(day)
        };
        night.save(&shell.0.path().join(format!("bad/{day}")));
    }
    assert!(
        shell
            .refuses("diff bad good.log")
            .contains("bad: no good run to compare with, among 2 other runs")
    );
}

#[test]
fn must_reach_passes_only_if_the_phase_began() {
    let shell = Shell::new();
    write(&shell.0, "api.log", log_of(1, &["keystone", "glance"]));
    for (options, expected_status, expected_error) in [
        ("glance", 0, ""),
        ("Keystone,glance --filter ns:openstack", 0, ""),
        (
            "nova",
            1,
            "bringup: --must-reach nova: not reached; the last phase is glance\n",
        ),
        (
            "glance --must-reach keystoen",
            1,
            "bringup: --must-reach keystoen: not reached; the last phase is glance; did you mean keystone?\n",
        ),
        // The second gate cannot be decided.
        (
            "nova --fail-on stuck",
            1,
            "bringup: --must-reach nova: not reached; the last phase is glance\n",
        ),
    ] {
        let (status, output, errors) =
            shell.piped("", &format!("report api.log --must-reach {options}"));
        assert_eq!(
            (status, &*errors),
            (expected_status, expected_error),
            "{options}"
        );
        assert!(output.contains("Last install seen: glance"));
    }
    assert!(
        shell
            .cannot_decide("report api.log --must-reach glance --fail-on stuck")
            .contains("cannot show that")
    );
    assert_eq!(shell.piped("", "report api.log --must-reach=").0, 2);
}

#[test]
fn must_reach_is_bad_usage_where_the_input_cannot_tell() {
    let shell = Shell::new();
    write(&shell.0, "play.txt", Night::usual(1).artifacts().installer);
    shell.prints("report play.txt --must-reach till");
    let untimed = "PLAY [all] ****\n\nTASK [Check] ****\nok: [a]\n";
    write(&shell.0, "untimed.txt", untimed);
    assert!(
        shell
            .cannot_decide("report untimed.txt --must-reach till")
            .contains("cannot show phases")
    );

    let mut restarted = Scenario::new(at("2025-05-01T02:00:00Z"));
    write(
        &shell.0,
        "later.log",
        restarted.wait(60).group("cert-manager.io").text(),
    );
    assert!(
        shell
            .cannot_decide("report later.log --must-reach cert-manager")
            .contains("does not show it being installed")
    );
}

fn screen_of(shell: &Shell) -> Screen {
    let survey = Survey {
        settings: &Settings::default(),
        account: present::runs::account,
        progress: &|_, _| (),
    };
    let mut history = survey.of_paths(&[shell.0.path().join("nightly")]);
    for unread in &mut history.unread {
        unread.error = unread.error.replace(shell.0.path().to_str().unwrap(), "");
    }
    Screen::new("nightly".to_owned(), history)
}

/// Gives what the last key asked for.
fn press(screen: &mut Screen, names: &str) -> Option<Request> {
    let mut request = None;
    for name in names.split(' ') {
        request = screen.handle(&Event::Key(keys::named(name).unwrap()));
    }
    request
}

fn drawn(screen: &mut Screen, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| screen.draw(frame)).unwrap();
    terminal.backend().to_string()
}

#[test]
fn the_screen_at_two_sizes() {
    let mut screen = screen_of(&nightly());
    press(&mut screen, "N N");
    assert_snapshot!("screen_120x36", drawn(&mut screen, 120, 36));
    press(&mut screen, "2");
    assert_snapshot!("screen_80x24", drawn(&mut screen, 80, 24));
}

#[test]
fn enter_opens_the_run_of_the_selected_row() {
    let shell = nightly();
    for (keys, run) in [
        ("Enter", "job-12"),
        ("g j Enter", "job-2"),
        ("n Enter", "job-3"),
        ("N N Enter", "job-9"),
        ("2 h h Enter", "job-10"),
        ("3 Enter", "job-11"),
    ] {
        let Some(Request::Open(location)) = press(&mut screen_of(&shell), keys) else {
            panic!("{keys} opened nothing")
        };
        assert!(location.path.ends_with(run), "{keys}: {location:?}");
    }
    assert_eq!(press(&mut screen_of(&shell), "7 Enter"), None);
}

#[test]
fn no_key_at_any_size_breaks_the_screen() {
    let mut screen = screen_of(&nightly());
    let names: Vec<&str> = "j k h l g G f b n N s Tab Esc ? 1 2 3 4 5 6 7 9 0 Enter"
        .split(' ')
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..600 {
        press(&mut screen, names[random.usize(..names.len())]);
        drawn(&mut screen, random.u16(1..130), random.u16(1..40));
    }
}

#[test]
fn in_a_terminal_a_run_is_opened_and_left_again() {
    let shell = nightly();
    let folder = shell.0.path().join("nightly");
    let mut pty = Pty::run(&[BINARY, "runs", folder.to_str().unwrap()]);
    pty.shows("Enter open job-12")
        .send("k")
        .shows("Enter open job-11")
        .send("\r");
    pty.until("the explorer", |screen| {
        !screen.contents().contains("12 runs")
    })
    .shows("Stuck in till");
    pty.send("q").shows("12 runs");

    fs::remove_dir_all(folder.join("job-11")).unwrap();
    pty.send("\r").shows("no such file or folder").send("q");
    assert!(pty.ends_cleanly().success());
}

/// Ten nights in `nightly`, on each of which `store` takes 5 s longer.
fn drifting() -> Shell {
    let shell = Shell::new();
    for day in 1..=10 {
        let mut night = Night::usual(day);
        night.store = 40 + 5 * day;
        night.save(&shell.0.path().join(format!("nightly/job-{day}")));
    }
    shell
}

#[test]
fn a_drift_is_named_and_a_step_is_none() {
    let shell = drifting();
    let report = json_of(&shell, "runs nightly");
    assert_eq!(report["total"]["drift_s"], 45.0);
    assert_eq!(
        phases(&report, "name drift_s shifts"),
        ["store 45.0 []", "till null []", "mail null []"]
    );
    for format in ["text", "markdown", "html"] {
        let report = shell.prints(&format!("runs nightly --format {format}"));
        assert!(
            report.contains("The install drifted slower from job-1 to job-10"),
            "{report}"
        );
    }
    let stepped = json_of(&nightly(), "runs nightly");
    assert!(stepped["total"]["drift_s"].is_null());
    assert_eq!(phases(&stepped, "name drift_s")[0], "store null");
}

#[test]
fn logs_alone_drift_too_if_they_got_equally_far() {
    let shell = Shell::new();
    for day in 1..=8 {
        let mut log = Scenario::new(at(&format!("2025-05-0{day}T02:00:00Z")));
        log.start("v1.28.9").create_cluster();
        log.wait(60).service("openstack/keystone-api");
        log.wait(60 + 10 * day).service("openstack/glance-api");
        write(&shell.0, &format!("logs/{day}.log"), log.text());
    }
    write(&shell.0, "logs/9.log", log_of(9, &["keystone"]));
    let total = &json_of(&shell, "runs logs")["total"];
    assert_eq!(total["compared"], 8);
    assert!((total["drift_s"].as_f64().unwrap() - 70.0).abs() < 0.5);
}

#[test]
fn a_folder_as_a_baseline_does_not_drift_along() {
    let shell = drifting();
    assert_eq!(
        json_of(&shell, "diff nightly nightly/job-10")["baselines"],
        json!(["nightly/job-1", "nightly/job-2", "nightly/job-3"])
    );
    let (status, report, _) = shell.piped("", "diff nightly nightly/job-10 --max-slowdown 30s");
    assert!(
        status == 1 && report.contains("before the drift"),
        "{report}"
    );
}

#[test]
fn an_installers_steps_are_followed_through_the_runs() {
    let shell = Shell::new();
    for day in 1..=6 {
        let mut install = Installation::new(at(&format!("2025-05-0{day}T02:00:00Z")));
        install.component("", "hosts").task("Unpack").wait(20);
        install.task("Download").wait(if day > 3 { 90 } else { 30 });
        write(
            &shell.0,
            &format!("plays/{day}"),
            install.finish().installer,
        );
    }
    let report = json_of(&shell, "runs plays");
    assert_eq!(
        rows(&report["tasks"], "name"),
        ["hosts : Unpack", "hosts : Download"]
    );
    assert_eq!(
        rows(&report["tasks"][1]["shifts"], "run before_s after_s"),
        ["4 30.0 90.0"]
    );
    for format in ["text", "markdown", "html"] {
        let report = shell.prints(&format!("runs plays --format {format}"));
        assert!(report.contains("Steps that stand out (1)"), "{report}");
    }
}

#[test]
fn advice_is_given_for_what_would_gain_in_most_runs() {
    let shell = nightly();
    let report = json_of(&shell, "runs nightly");
    let advice = report["advice"].as_array().unwrap();
    let about = |topic: &str| advice.iter().find(|one| one["topic"] == topic);
    // The Job runs for 20 s in each of the ten that finished. Its crashes gain more, but only two have them.
    let job = about("Job/till-db-sync running").unwrap();
    assert!(job["runs"].as_array().unwrap().len() > 5);
    assert!(
        (19.0..=20.0).contains(&job["gain_s"].as_f64().unwrap()),
        "{job}"
    );
    assert_eq!(about("Job/till-db-sync crash"), None);
    for format in ["text", "markdown", "html"] {
        let report = shell.prints(&format!("runs nightly --format {format}"));
        assert!(report.contains("What would gain in most runs"), "{report}");
    }
    let mut screen = screen_of(&shell);
    press(&mut screen, "5");
    assert!(drawn(&mut screen, 120, 36).contains("till-db-sync ran for 20s"));
    press(&mut screen, "6");
    assert!(drawn(&mut screen, 120, 36).contains("Wait until store is ready"));
}
