//! The HTML pages. `.ci/page` loads them in a browser as well.

use std::collections::BTreeSet;

use bringup::analysis::install::WaitCause::{Crash, ImagePull, Readiness, Scheduling};
use bringup::report::Format;
use bringup::sample::{FOREVER, Installation, Variant, Workload, install};
use regex::Regex;

use crate::cli::Shell;
use crate::rig::{at, cluster, read, render, write};
use crate::runs::nightly;

const MARKUP: &str = "<img src=x onerror=y></title></pre><script>'&";

fn page_of(input: &str) -> String {
    render(&read(input), "", Format::Html)
}

fn all_matches(pattern: &str, page: &str) -> BTreeSet<String> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(page)
        .map(|groups| groups[1].to_owned())
        .collect()
}

/// It has no element that could load or run anything.
#[track_caller]
fn assert_is_inert(page: &str) {
    let allowed = "html head meta title style body main header section footer article h1 h2 p b span div ul li dl dt dd \
                   blockquote pre code figure figcaption details summary table thead tbody tr th td \
                   svg rect line text";
    let allowed: BTreeSet<String> = allowed.split(' ').map(str::to_owned).collect();
    let elements = all_matches(r"<(\w+)", page);
    assert!(
        elements.is_subset(&allowed),
        "{:?}",
        elements.difference(&allowed)
    );
    assert!(!page.contains("url("));
    assert!(!page.contains("@import") && page.contains("default-src 'none'"));
}

#[test]
fn a_stuck_run_opens_with_its_cause_and_has_its_evidence() {
    let page = page_of(&install(Variant::Stuck));
    assert_is_inert(&page);
    assert!(page.contains("<h1>Stuck in glance for "));
    assert!(
        page.contains("critical path") && page.contains("s steps") && page.contains("slow traces")
    );
    assert_eq!(
        all_matches(
            r#"<details open>\s*<summary[^>]*>\s*<span class="name \w+" title="([^"]+)""#,
            &page
        ),
        ["glance".to_owned()].into()
    );
    assert!(
        all_matches(r"(?s)<pre>(.*?)</pre>", &page)
            .iter()
            .any(|excerpt| excerpt.contains("OperationalError"))
    );
    assert!(
        all_matches(r"(?s)<title>(.*?)</title>", &page)
            .iter()
            .any(|hover| hover.starts_with("crash "))
    );
}

#[test]
fn a_bar_is_where_its_wait_was() {
    let mut install = Installation::new(at("2025-05-14T10:00:00Z"));
    install.release("shop", "till").create(
        Workload::deployment("till")
            .waits(ImagePull, 25)
            .waits(Readiness, 75),
    );
    let page = page_of(&install.wait_for("till").finish().stream());
    assert!(
        page.contains(
            r#"x="0.00%" width="25.00%" y="0.00%" height="100.00%"><title>image-pull 25s"#
        )
    );
    assert!(page.contains(
        r#"x="25.00%" width="75.00%" y="0.00%" height="100.00%"><title>readiness 1m15s"#
    ));
}

#[test]
fn a_log_alone_claims_no_outcome_and_says_what_to_collect() {
    let page = Shell::new().prints("report good.log --format html");
    assert_is_inert(&page);
    assert!(
        page.contains("Outcome unknown")
            && page.contains("until next")
            && page.contains("kubectl get")
    );
    assert!(!page.contains("Critical path"));
}

#[test]
fn an_error_is_in_the_opening_whatever_the_outcome() {
    let page = page_of(
        &cluster()
            .log('F', "hooks.go:203", "PostStartHook failed")
            .text(),
    );
    let opening = all_matches(r#"(?s)<header class="red">(.*?)</header>"#, &page);
    assert!(
        opening
            .iter()
            .any(|opening| opening.contains("The API server crashed"))
    );
}

#[test]
fn input_stays_text_and_credentials_are_masked_on_every_page() {
    let shell = Shell::new();
    let planted = format!("{MARKUP} password=hunter2222");
    let marked = |variant| {
        let phrases = [
            "Access denied",
            "Create the realm",
            "Back-off",
            "Wait until",
        ];
        phrases.iter().fold(install(variant), |text, phrase| {
            text.replace(phrase, &planted)
        })
    };
    write(&shell.0, "in/<b>good", marked(Variant::Usual));
    write(&shell.0, "in/\"><i>stuck", marked(Variant::Stuck));
    write(
        &shell.0,
        "api.log",
        cluster()
            .service("shop/web")
            .log('F', "main.go:1", &planted)
            .text(),
    );
    for command in [
        "report in/\"><i>stuck",
        "report api.log",
        "diff in/<b>good in/\"><i>stuck",
        "runs in/\"><i>stuck in/\"><i>stuck in/<b>good",
    ] {
        let page = shell.prints(&format!("{command} --format html"));
        assert_is_inert(&page);
        assert!(page.contains("&#60;img src=x"), "{command}");
        for raw in ["<b>good", "<i>", "hunter2222", "sample-password"] {
            assert!(!page.contains(raw), "{command}: {raw}");
        }
    }
}

#[test]
fn the_page_of_a_comparison_ranks_the_phases() {
    let page = nightly().prints("diff nightly/job-1 nightly/job-9 --format html");
    assert_is_inert(&page);
    let changes = Regex::new(r#"class="time change \w+">([^<]*)<"#).unwrap();
    let changes: Vec<&str> = changes
        .captures_iter(&page)
        .map(|groups| groups.get(1).unwrap().as_str())
        .collect();
    assert_eq!(changes[..2], ["+2m30s", "+49s"]);
}

#[test]
fn the_page_of_many_runs_has_a_bar_for_each_phase_of_each() {
    let page = nightly().prints("runs nightly --format html");
    assert_is_inert(&page);
    let bars = |tone: &str| {
        let bar = Regex::new(&format!("<rect class=\"{tone}\"[^>]*><title>job-"));
        bar.unwrap().find_iter(&page).count()
    };
    // Each trouble shows in `till` and in the total.
    assert_eq!((bars("orange"), bars("red")), (4, 4));
    assert!(page.contains("store got slower from job-7") && page.contains("job-13"));
}

#[test]
fn the_page_of_5200_pods_is_under_2_mb_and_keeps_the_one_that_is_stuck() {
    let mut install = Installation::new(at("2025-05-14T10:00:00Z"));
    for release in 0..130 {
        install.release("shop", &format!("part{release}"));
        for number in 0..40 {
            let workload = Workload::deployment(&format!("part{release}-web{number}"));
            install.create(
                workload
                    .waits(Scheduling, 3)
                    .waits(ImagePull, 1 + number)
                    .waits(Readiness, 5),
            );
        }
        install.wait(50);
    }
    install
        .create(Workload::job("last-straw").waits(Crash, FOREVER))
        .wait(200);
    let page = page_of(&install.fail("Timed out").stream());
    assert!(page.len() < 2_000_000, "{}", page.len());
    assert!(
        page.contains(r#"title="Job last-straw in shop""#)
            && page.contains("more; the JSON format lists all")
    );
}
