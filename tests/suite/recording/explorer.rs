//! `bringup watch`, and a recording that is opened while it grows.

use bringup::input::Operand;
use rustix::process::Signal;

use super::mock::Mock;
use super::objects::{pod, ready};
use super::run::{Desk, until};
use crate::rig::filtered;
use crate::rig::tail::Tail;

fn is_tidy(desk: &Desk) -> bool {
    desk.path("tmp").read_dir().unwrap().count() == 0
}

#[test]
fn a_change_comes_on_screen_and_nothing_is_left_behind() {
    let mock = Mock::start();
    mock.apply(ready(pod("kiln", "oven")));
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    let mut terminal = desk.in_terminal(&["watch"]);
    terminal.shows("kiln");
    assert!(!is_tidy(&desk));
    mock.apply(pod("glazing", "brush"));
    assert!(terminal.shows("glazing").send("q").ends_cleanly().success());
    assert!(is_tidy(&desk));
}

#[test]
fn no_signal_leaves_anything_behind() {
    for signal in [Signal::TERM, Signal::INT, Signal::HUP, Signal::KILL] {
        let desk = Desk::new();
        let mut terminal = desk.in_terminal(&["watch"]);
        terminal.until("the explorer", vt100::Screen::alternate_screen);
        assert!(!is_tidy(&desk));
        terminal.signal(signal);
        until("an empty folder", || is_tidy(&desk));
    }
}

#[test]
fn what_was_saved_opens_later() {
    let mock = Mock::start();
    mock.apply(ready(pod("kiln", "oven")));
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    let folder = desk.path("run");
    let folder = folder.to_str().unwrap();
    desk.in_terminal(&["watch", "--save", folder])
        .shows("kiln")
        .signal(Signal::TERM)
        .ends_cleanly();
    assert!(desk.read("run/recording.jsonl").contains("END"));
    let mut replay = desk.in_terminal(&[folder]);
    replay.shows("kiln").send("q").ends_cleanly();
    assert!(!String::from_utf8_lossy(&replay.output).contains("watching"));
}

#[test]
fn the_header_names_the_context_and_says_when_contact_is_lost() {
    let mock = Mock::start();
    mock.apply(ready(pod("kiln", "oven")));
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("staging"));
    let mut terminal = desk.in_terminal(&["watch"]);
    terminal.shows("● watching").shows("bringup  staging");
    mock.with(|state| {
        state.is_down = true;
        state.end_streams();
    });
    terminal.shows("no contact since");
}

#[test]
fn following_a_recording_ends_with_the_report_of_its_replay() {
    let mock = Mock::start();
    mock.with(|state| state.refusals.insert("nodes", 403));
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    let mut tail = Tail::start(Operand::Path(desk.path("run")));
    let running = desk.record_script("echo 'TASK [Fire] ***'; read _; echo 'ok: [host]'; echo 'PLAY RECAP ***'; echo 'host : ok=1 changed=0 unreachable=0 failed=0'");
    let oven = pod("kiln", "oven");
    mock.apply(oven.clone());
    tail.until(|snapshot| snapshot.timeline.cluster.object_count() == 1);
    mock.apply(ready(oven));
    running.type_line("").end();

    let replay = desk.report();
    assert_eq!(
        replay["outcome"]["state"], "finished",
        "{}",
        replay["outcome"]
    );
    let mut live = tail.until(|snapshot| snapshot.timeline.cluster.recording.end.is_some());
    while filtered(&live, "") != replay {
        live = tail.next_snapshot();
    }
}

#[test]
fn without_a_terminal_it_points_to_record() {
    let desk = Desk::new();
    let ended = desk.bringup(&["watch"]).end();
    assert_eq!(ended.status, Some(2));
    assert!(
        ended.stderr.contains("bringup record DIR") && is_tidy(&desk),
        "{ended:?}"
    );
}
