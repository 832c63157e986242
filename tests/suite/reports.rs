//! What the reports for people must hold, whatever the input.

use bringup::report::Format;
use bringup::sample::{Call, Variant, install};

use crate::rig::{LEASE, cluster, read, render};

const FOR_PEOPLE: [Format; 3] = [Format::Text, Format::Markdown, Format::Html];

#[test]
fn the_verdict_is_told_once() {
    let stuck = read(install(Variant::Stuck));
    for format in FOR_PEOPLE {
        assert_eq!(
            render(&stuck, "", format)
                .matches("Stuck in glance")
                .count(),
            1,
            "{format:?}"
        );
    }
}

#[test]
fn markdown_opens_with_the_verdict_and_its_cause_and_folds_the_rest() {
    let page = render(&read(install(Variant::Stuck)), "", Format::Markdown);
    let (opening, rest) = page.split_once("<details>").unwrap();
    assert!(opening.starts_with("### ❌ Stuck in glance") && opening.contains("Access denied"));
    let mut code_blocks = rest.split("```").skip(1).step_by(2);
    assert!(code_blocks.any(|block| block.contains("critical path") && block.contains('█')));
    assert_eq!(
        page.matches("<details>").count(),
        page.matches("</details>").count()
    );
}

#[test]
fn no_line_is_a_command_for_a_ci_runner() {
    for padding in 0..120 {
        let message = format!("{} ::error::planted ##[error]planted", "x".repeat(padding));
        let snapshot = read(
            cluster()
                .log('E', "a.go:1", &message)
                .log('F', "b.go:1", &message)
                .text(),
        );
        for format in FOR_PEOPLE {
            let page = render(&snapshot, "", format);
            assert!(page.contains("planted") && !page.contains("##["), "{page}");
            assert!(
                !page.lines().any(|line| line.trim_start().starts_with("::")),
                "{page}"
            );
        }
    }
}

#[test]
fn a_long_path_is_not_broken() {
    let path = "/var/lib/kubelet/pods".repeat(7);
    let snapshot = read(
        cluster()
            .log('F', "b.go:1", &format!("cannot open {path}"))
            .text(),
    );
    assert!(render(&snapshot, "", Format::Text).contains(&path));
}

#[test]
fn one_frozen_etcd_is_one_finding() {
    let mut log = cluster();
    let read_lease = Call {
        verb: "GET",
        ..LEASE
    };
    log.slow_on_etcd(read_lease, 6000)
        .wait(6)
        .slow_on_etcd(LEASE, 6000)
        .wait(600)
        .service("shop/web");
    let page = render(&read(log.text()), "", Format::Text);
    assert!(
        page.contains("Findings (1)") && page.contains("etcd stalled once"),
        "{page}"
    );
    assert!(
        page.contains("plndr-cp-lock was past its deadline"),
        "{page}"
    );
}
