//! The filter language, pane by pane.

use std::sync::Arc;

use bringup::analysis::Snapshot;
use bringup::base::time::Duration;
use bringup::formats::apiserver::Cause;
use bringup::present::completion::complete;
use bringup::query::{Filter, Selector, View};
use proptest::prelude::*;

use crate::rig::random::config;
use crate::rig::{LEASE, POD, REFUSED, SECRET, cluster, filtered, read};

/// A trace of work that no client waits for.
const BACKGROUND: &str =
    r#"Trace[7]: "Reflector ListAndWatch" name:cache (unknown) (total time: 600ms):"#;

/// Slow requests of 3000 (shop), 600 (mail), 900 (kube-system) and 1500 ms (mail, on a webhook).
fn snapshot() -> Arc<Snapshot> {
    let mut log = cluster();
    log.service("openstack/keystone-api")
        .wait(20)
        .slow_on_etcd(POD, 3000)
        .slow_on_etcd(SECRET, 600);
    log.wait(60)
        .service("kiln-system/kiln-webhook")
        .wait(20)
        .slow_on_etcd(LEASE, 900);
    log.webhook_failure("check.kiln.dev", "kiln-system/kiln-webhook", false, REFUSED);
    log.wait(60)
        .slow_on_webhook(SECRET, "check.kiln.dev", 1500)
        .log('E', "status.go:71", "etcd said: Timed out");
    read(log.text())
}

fn view(snapshot: &Arc<Snapshot>, filter: &str) -> View {
    Selector::new(snapshot.clone(), Arc::new(filter.parse().unwrap())).finish()
}

#[test]
fn each_term_picks_its_slow_traces() {
    let snapshot = snapshot();
    for (filter, expected) in [
        ("ns:mail", &[600, 1500][..]),
        ("namespace:MAIL,shop", &[3000, 600, 1500]),
        ("ns:kube", &[]),
        ("ns:kube*", &[900]),
        ("-ns:mail -ns:shop", &[900]),
        ("ns!=mail !ns=shop", &[900]),
        ("took > 2s kind:Pod", &[3000]),
        ("resource:po", &[3000]),
        (
            "resource:secret,leases.coordination.k8s.io",
            &[600, 900, 1500],
        ),
        ("client:helm verb:create", &[600, 1500]),
        ("dur>900ms", &[3000, 1500]),
        ("dur>=900ms dur<2s", &[900, 1500]),
        ("cause:webhook", &[1500]),
        ("webhook:*kiln*", &[1500]),
        ("component:keystone", &[3000, 600]),
        ("since:10:02 until:10:03", &[900]),
        ("since:2025-05-14T10:03", &[1500]),
        ("web-0", &[3000]),
        ("\"txn call succeeded\"", &[600]),
        ("/total time: [0-9]{3}ms/", &[600, 900]),
        ("/Txn.*(?i)SUCCEEDED/", &[600]),
        ("-/Txn.*completed/ /(secrets|leases),/", &[600, 1500]),
        ("level:error", &[3000, 600, 900, 1500]),
    ] {
        let passing: Vec<u32> = view(&snapshot, filter)
            .slow_rows()
            .map(|slow| slow.millis)
            .collect();
        assert_eq!(passing, expected, "{filter}");
    }
}

#[test]
fn a_term_that_means_nothing_in_a_pane_is_ignored_there() {
    let snapshot = snapshot();
    let shown = |filter| {
        let view = view(&snapshot, filter);
        [
            view.phases.len(),
            view.incidents.len(),
            view.problems.len(),
            view.records.len(),
        ]
    };
    assert_eq!(shown("dur>1s"), [3, 1, 3, 2]);
    assert_eq!(shown("ns:kiln-system"), [1, 1, 3, 2]);
    assert_eq!(shown("level:error"), [3, 0, 1, 1]);
    assert_eq!(shown("/etcd.*Timed/"), [0, 0, 1, 1]);
}

#[test]
fn a_filter_changes_no_phases_times_and_no_stalls_members() {
    let snapshot = snapshot();
    let (all, some) = (
        filtered(&snapshot, ""),
        filtered(&snapshot, "ns:shop,openstack"),
    );
    assert_eq!(
        (&some["slow_requests"], &some["stalls"]),
        (&1.into(), &all["stalls"])
    );
    assert_eq!(some["phases"][0], all["phases"][1]);
}

#[test]
fn a_log_too_long_for_one_core_is_filtered_in_order() {
    let mut log = cluster();
    for number in 0..20_000 {
        log.log(
            'W',
            "a.go:1",
            if number % 7 == 0 { "needle" } else { "hay" },
        );
    }
    let (snapshot, before) = (read(log.text()), read(cluster().text()).order.len());
    assert!(
        view(&snapshot, "level:warning needle")
            .records
            .iter()
            .eq((before..before + 20_000).step_by(7))
    );
}

#[test]
fn the_totals_of_a_long_log_count_each_stall_once_and_each_request_that_passes() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut log = cluster();
    for size in [1, 9000, 1, 2, 3, 7000, 1, 40, 3000] {
        let has_one_cause = size < 5000;
        for _ in 0..size {
            let call = [POD, SECRET][rng.usize(..2)];
            match rng.u8(..20) {
                0 if !has_one_cause => log.slow_on_webhook(call, "check.kiln.dev", 700),
                1 if !has_one_cause => log.log('I', "trace.go:236", BACKGROUND),
                _ => log.slow_on_etcd(call, 600),
            };
        }
        log.wait(5).log('I', "trace.go:236", BACKGROUND).wait(5);
    }
    let snapshot = read(log.text());
    let requests = &snapshot.requests;
    assert!(requests.slow.iter().any(|slow| slow.is_background));

    for (filter, excluded) in [
        ("-ns:mail", "mail"),
        ("-ns:shop", "shop"),
        ("dur>1ms", "none"),
    ] {
        let view = view(&snapshot, filter);
        let namespace = |row: usize| snapshot.timeline.record(requests.slow[row].id).namespace;
        let passes = |row: &usize| &snapshot.timeline.names[namespace(*row)] != excluded;
        assert!(view.slow.iter().eq((0..requests.slow.len()).filter(passes)));

        let mut stalls = Vec::new();
        let (mut members, mut held_up, mut lone) = (0, 0, 0);
        let mut time = Duration::ZERO;
        for row in view.slow.iter() {
            let slow = &requests.slow[row];
            if let Some(index) = requests.stall_of(row) {
                members += 1;
                held_up += usize::from(slow.cause == requests.stalls[index].cause);
                if stalls.last() != Some(&index) {
                    stalls.push(index);
                    time += requests.stalls[index].length();
                }
            } else if !slow.is_background {
                lone += 1;
                time += slow.duration();
            }
        }
        let totals = &view.figures.slow;
        let on_etcd = totals.stalls[Cause::Etcd as usize];
        assert!(view.stalls.iter().eq(stalls.iter().copied()), "{filter}");
        assert_eq!(
            (on_etcd.count, on_etcd.members, on_etcd.held_up),
            (stalls.len(), members, held_up)
        );
        assert_eq!(totals.lone[Cause::Etcd as usize].count, lone);
        assert_eq!(totals.time(), time);
    }
}

#[test]
fn completion_offers_fields_and_then_values_with_counts() {
    let snapshot = snapshot();
    let offered = |typed| {
        let candidates = complete(&snapshot, typed).candidates;
        candidates
            .iter()
            .map(|candidate| format!("{} ({})", candidate.text, candidate.note))
            .collect::<Vec<_>>()
    };
    assert_eq!(offered("dur>1s -res"), ["resource: (resource:pods,leases)"]);
    assert_eq!(offered("ns:")[0], "mail (2 slow, 2 records)");
    assert_eq!(offered("resource:pods,lea"), ["leases (1 slow, 1 record)"]);
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn any_text_is_a_filter_or_a_mistake_on_one_line(
        text in r#"((-|ns:|dur>|since:|verb:|level:)?[a-c0-9:*,"/\\(é\x1b]{0,5} ?){0,4}"#,
    ) {
        match text.parse::<Filter>() {
            Ok(filter) => prop_assert!(!filter.text().contains(char::is_control)),
            Err(mistake) => prop_assert!(!mistake.to_string().contains(char::is_control)),
        }
    }
}
