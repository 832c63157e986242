//! A server that is not there yet, goes away, forgets, or refuses.

use bringup::analysis::Incompleteness;
use bringup::input::Operand;

use super::mock::Mock;
use super::objects::{ago, api_server, crashing, pod, ready};
use super::run::{Desk, until};
use crate::rig::tail::Tail;
use crate::rig::{rows, try_read};

const BUILT_IN_KINDS: usize = 14;

fn watches_of_pods(mock: &Mock) -> usize {
    mock.with(|state| {
        state
            .requests
            .iter()
            .filter(|request| request.resource() == "pods" && request.has("watch"))
            .count()
    })
}

#[test]
fn it_may_start_before_the_kubeconfig_the_server_and_the_permission() {
    let (mock, desk) = (Mock::start(), Desk::new());
    mock.with(|state| {
        state.is_down = true;
        state.apply(pod("shop", "web"));
    });
    let running = desk.record();
    desk.until_in(
        "stderr",
        "had to wait for a usable kubeconfig: there is none at",
    );
    desk.set_kubeconfig(&mock.kubeconfig("test"));
    desk.until_in(
        "stderr",
        &format!("had to wait for http://{}: ", mock.address),
    );
    mock.with(|state| {
        state.refusals.insert("*", 403);
        state.is_down = false;
    });
    desk.until_in("stderr", "had to wait for permission");
    mock.with(|state| state.refusals.clear());
    desk.until_saved("web");
    running.interrupt();

    assert_eq!(desk.notices("usable kubeconfig").len(), 1);
    assert_eq!(desk.notices("forbidden"), [""; 0]);
    assert_eq!(desk.gaps(), [""; 0]);
}

#[test]
fn a_watch_that_is_taken_up_again_misses_nothing_and_has_no_gap() {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    let running = desk.record();
    until("a watch", || watches_of_pods(&mock) == 1);
    mock.apply(pod("shop", "web"));
    desk.until_saved("web");
    mock.with(|state| {
        state.end_streams();
        state.apply(pod("shop", "hook"));
        state.delete(&pod("shop", "hook"));
    });
    desk.until_saved("DELETED");
    running.interrupt();
    assert_eq!(desk.changes(), ["ADDED web", "ADDED hook", "DELETED hook"]);
    assert_eq!(desk.gaps(), [""; 0]);
}

#[test]
fn an_expired_watch_leaves_one_gap_and_doubles_nothing() {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    let [same, changed, gone] = ["same", "changed", "gone"].map(|name| pod("shop", name));
    for object in [&same, &changed, &gone] {
        mock.apply(object.clone());
    }
    let running = desk.record();
    until("a watch", || watches_of_pods(&mock) == 1);
    mock.with(|state| {
        state.end_streams();
        state.apply(ready(changed));
        state.delete(&gone);
        state.compact();
    });
    desk.until_saved("VANISHED");
    running.interrupt();

    assert_eq!(
        desk.changes(),
        [
            "ADDED changed",
            "ADDED gone",
            "ADDED same",
            "MODIFIED changed",
            "VANISHED gone"
        ]
    );
    assert!(
        desk.gaps().contains(&"pods".to_owned()) && !desk.gaps().contains(&"events".to_owned())
    );
    let snapshot = try_read(vec![Operand::Path(desk.path("run"))]).unwrap();
    assert_eq!(snapshot.timeline.cluster.gaps.len(), 1);
    let mut causes = rows(&desk.report()["workloads"], "object cause");
    causes.sort();
    assert_eq!(
        causes,
        ["Pod/changed null", "Pod/gone null", "Pod/same scheduling"]
    );
}

#[test]
fn a_server_that_never_comes_back_leaves_a_gap_to_the_end() {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    let running = desk.record();
    desk.until_saved("HEARTBEAT");
    mock.with(|state| {
        state.is_down = true;
        state.end_streams();
    });
    desk.until_in("stderr", "lost contact with http");
    running.interrupt();
    assert!(desk.gaps().contains(&"pods".to_owned()));
    assert!(matches!(
        desk.damage(),
        Some(Incompleteness::WatchLost { .. })
    ));
}

#[test]
fn a_server_that_has_frozen_with_its_watches_open_is_not_taken_to_be_watched() {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    let running = desk.record_script("read _");
    desk.until_saved("HEARTBEAT");
    until("every watch", || {
        mock.with(|state| {
            state
                .requests
                .iter()
                .filter(|request| request.has("watch"))
                .count()
                == BUILT_IN_KINDS
        })
    });
    mock.with(|state| state.is_frozen = true);
    assert_eq!(running.type_line("").end().status, Some(0));
    assert!(matches!(
        desk.damage(),
        Some(Incompleteness::WatchLost { .. })
    ));
    assert_eq!(desk.notices("it does not answer").len(), 1);
}

#[test]
fn a_reader_knows_which_cluster_is_watched_and_each_time_that_it_is_lost() {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("staging"));
    let mut tail = Tail::start(Operand::Path(desk.path("run")));
    let _running = desk.record();
    tail.until(|snapshot| snapshot.timeline.cluster.watched_until.is_some());
    tail.until(|snapshot| snapshot.timeline.cluster.context.as_deref() == Some("staging"));
    for is_down in [true, false, true, false] {
        mock.with(|state| {
            state.is_down = is_down;
            state.end_streams();
        });
        tail.until(|snapshot| snapshot.timeline.cluster.lost_since().is_some() == is_down);
    }
}

#[test]
fn throttling_and_timeouts_are_waited_out() {
    for status in [429, 500, 504] {
        let mock = Mock::start();
        let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
        mock.with(|state| {
            state.refusals.insert("pods", status);
            state.apply(pod("shop", "web"));
        });
        let running = desk.record();
        let attempts = || {
            mock.with(|state| {
                state
                    .requests
                    .iter()
                    .filter(|request| request.resource() == "pods")
                    .count()
            })
        };
        until("some attempts", || attempts() >= 3);
        mock.with(|state| state.refusals.clear());
        desk.until_saved("web");
        running.interrupt();
        assert_eq!(desk.changes(), ["ADDED web"]);
    }
}

#[test]
fn a_forbidden_resource_costs_only_itself_and_is_named_once() {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    mock.with(|state| {
        state.refusals.insert("secrets", 403);
        state.apply(pod("shop", "web"));
    });
    let running = desk.record();
    desk.until_in("stderr", "forbidden");
    let ended = running.interrupt();

    assert_eq!(ended.stderr.matches("forbidden").count(), 1, "{ended:?}");
    assert_eq!(
        desk.notices("forbidden"),
        ["The recorder was forbidden to read secrets"]
    );
    assert_eq!(desk.changes(), ["ADDED web"]);
}

#[test]
fn logs_are_called_forbidden_only_if_they_still_are_once_a_restarted_server_serves() {
    for (stays_forbidden, notices) in [(false, 0), (true, 1)] {
        let mock = Mock::start();
        let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
        let line = |text: &str| format!("{} {text}", ago(0));
        let name = "kube-apiserver-cp1";
        mock.with(|state| {
            state.logs.insert(name.to_owned(), vec![line("first")]);
            state.apply(api_server("kube-system"));
        });
        let running = desk.record();
        until("the log", || desk.all_saved().contains("first"));
        mock.with(|state| {
            state.is_down = true;
            state.end_streams();
        });
        desk.until_in("stderr", "lost contact");
        mock.with(|state| {
            state.is_down = false;
            state.refusals.insert("*", 403);
            state.requests.clear();
        });
        until("a refusal that was heard", || {
            mock.with(|state| {
                state
                    .requests
                    .iter()
                    .filter(|request| request.resource() == "log")
                    .count()
                    >= 2
            })
        });
        mock.with(|state| {
            state.refusals.clear();
            state
                .refusals
                .extend(stays_forbidden.then_some(("log", 403)));
            state.logs.get_mut(name).unwrap().push(line("second"));
        });
        until("the log", || {
            stays_forbidden || desk.all_saved().contains("second")
        });
        running.interrupt();
        assert_eq!(desk.notices("forbidden to read pods/log").len(), notices);
    }
}

#[test]
fn without_its_pods_a_recording_does_not_claim_to_have_watched() {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    mock.with(|state| state.refusals.insert("pods", 403));
    desk.record_script("true").end();
    assert_eq!(
        desk.notices(""),
        ["The recorder was forbidden to read pods"]
    );
    assert!(!desk.all_saved().contains("HEARTBEAT"));
    assert_eq!(desk.damage(), Some(Incompleteness::NeverWatched));
}

#[test]
fn a_refusal_that_has_passed_is_no_longer_reported() {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    mock.with(|state| state.refusals.insert("secrets", 403));
    let running = desk.record();
    desk.until_in("stderr", "forbidden to read secrets");
    mock.with(|state| state.refusals.clear());
    running.interrupt();
    assert_eq!(
        desk.notices(""),
        [
            "The recorder found no API server pod, as is usual on a managed cluster, and went on without that log"
        ]
    );
}

#[test]
fn pods_that_can_be_listed_but_not_watched_are_said_to_be() {
    for (status, cause) in [(403, "that is forbidden"), (405, "405: not now")] {
        let mock = Mock::start();
        let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
        mock.with(|state| state.watch_refusal = Some(status));
        desk.record_script("true").end();
        assert_eq!(
            desk.notices("pods"),
            [format!(
                "The recorder could list pods, but not watch them: {cause}"
            )]
        );
    }
}

#[test]
fn a_log_that_cannot_be_fetched_is_named() {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    mock.with(|state| {
        state.refusals.insert("log", 500);
        state.apply(crashing(pod("shop", "till")));
        state.apply(api_server("kube-system"));
    });
    desk.record_script("true").end();
    assert_eq!(
        desk.notices("the log of"),
        ["kube-apiserver-cp1", "till"]
            .map(|pod| format!("The recorder could not read the log of {pod}: 500: not now"))
    );
}
