//! However a log was collected or saved, it gives the timeline of the clean log.

use bringup::sample::{Pace, openstack};
use chrono::{Duration, NaiveDateTime};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::rig::random::{bring_up, config};
use crate::rig::{cluster, gzip, report, rows, timeline};

const POD: &str = "kube-apiserver-node1";

macro_rules! listed {
    ($name:ident, $all:ident: $($variant:ident),*) => {
        #[derive(Clone, Copy, Debug)]
        enum $name { $($variant),* }
        const $all: &[$name] = &[$($name::$variant),*];
    };
}

listed! {
    Wrapper, WRAPPERS: Cri, Docker, Shipper, KubectlPrefix, KubectlTimestamps, Stern, Journal, JournalIso, JournalJson,
    Rsyslog, K0s, MustGather, Talos, Quoted, Zuul
}
listed! { Saved, SAVED: AsItIs, Crlf, Bom, Utf16Le, Utf16Be, Gzip, BlankLines, NoBreakSpaces, UnderPrompt, Fenced }

/// Each line with the time of its record.
fn stamped(log: &str) -> impl Iterator<Item = (NaiveDateTime, &str)> {
    log.lines().scan(NaiveDateTime::default(), |time, line| {
        let stamp = format!("2025{}", line.get(1..21).unwrap_or_default());
        *time = NaiveDateTime::parse_from_str(&stamp, "%Y%m%d %H:%M:%S%.6f").unwrap_or(*time);
        Some((*time, line))
    })
}

/// Runtimes split a line after `chunk` characters.
fn wrap(log: &str, wrapper: Wrapper, chunk: usize) -> String {
    let wrapped = stamped(log).map(|(time, line)| {
        let (iso, syslog) = (time.format("%FT%T%.9fZ").to_string(), time.format("%b %e %T"));
        let chars: Vec<char> = line.chars().collect();
        let chunks = |piece: &dyn Fn(String, bool) -> String| {
            let last = (chars.len() - 1) / chunk;
            let pieces = chars.chunks(chunk).enumerate().map(|(nth, chars)| piece(chars.iter().collect(), nth == last));
            pieces.collect::<Vec<_>>().join("\n")
        };
        let cri =
            |lead: &str| chunks(&|text, last| format!("{lead}{iso} stderr {} {text}", if last { 'F' } else { 'P' }));
        match wrapper {
            Wrapper::Cri => cri(""),
            Wrapper::Talos => cri("192.0.2.7: "),
            Wrapper::Docker => chunks(&|text, last| {
                json!({ "log": text + if last { "\n" } else { "" }, "stream": "stderr", "time": iso }).to_string()
            }),
            Wrapper::Shipper => json!({ "time": iso, "stream": "stderr", "log": line }).to_string(),
            Wrapper::KubectlPrefix => format!("[pod/{POD}/kube-apiserver] {line}"),
            Wrapper::KubectlTimestamps => format!("[pod/{POD}/kube-apiserver] {iso} {line}"),
            Wrapper::Stern => format!("kube-system \x1b[92m{POD}\x1b[0m \x1b[32mkube-apiserver\x1b[0m {line}"),
            Wrapper::Journal => format!("{syslog} node1 k3s[811]: {line}"),
            Wrapper::JournalIso => format!("{}+0000 vm microk8s.daemon-kubelite[29]: {line}", time.format("%FT%T")),
            Wrapper::JournalJson => {
                let micros = time.and_utc().timestamp_micros().to_string();
                json!({ "__REALTIME_TIMESTAMP": micros, "_HOSTNAME": "n", "SYSLOG_IDENTIFIER": "k3s", "MESSAGE": line })
                    .to_string()
            }
            Wrapper::Rsyslog => format!("{syslog} node1 kube-apiserver[7]: {}", line.replace('\t', "#011")),
            Wrapper::K0s => format!(
                "{syslog} n k0s[5]: time=\"{}\" level=info msg={} component=kube-apiserver stream=stderr",
                time.format("%F %T"),
                json!(line)
            ),
            Wrapper::MustGather => format!("{iso} {line}"),
            Wrapper::Quoted => format!("> {line}"),
            Wrapper::Zuul => format!("{} | controller | {line}", time.format("%F %T%.6f")),
        }
    });
    wrapped.map(|line| line + "\n").collect()
}

fn save(text: &str, saved: Saved) -> Vec<u8> {
    let utf16 = || {
        format!("\u{feff}{}", text.replace('\n', "\r\n"))
            .encode_utf16()
            .collect::<Vec<_>>()
            .into_iter()
    };
    match saved {
        Saved::AsItIs => text.into(),
        Saved::Crlf => text.replace('\n', "\r\n").into(),
        Saved::Bom => format!("\u{feff}{text}").into(),
        Saved::Utf16Le => utf16().flat_map(u16::to_le_bytes).collect(),
        Saved::Utf16Be => utf16().flat_map(u16::to_be_bytes).collect(),
        Saved::Gzip => gzip(text),
        Saved::BlankLines => text.replace('\n', "\n\n").into(),
        Saved::NoBreakSpaces => text
            .replace("  ", "\u{a0} ")
            .replace(" calling ", "\u{a0}calling ")
            .into(),
        Saved::UnderPrompt => format!("$ kubectl -n kube-system logs {POD}\n{text}$ ").into(),
        Saved::Fenced => format!("The log:\n\n```\n{text}```\n").into(),
    }
}

proptest! {
    #![proptest_config(config(160))]

    #[test]
    fn wrapping_and_saving_a_log_change_nothing(
        log in bring_up(),
        wrapper in proptest::option::weighted(0.9, select(WRAPPERS)),
        chunk in 1..400_usize,
        saved in select(SAVED),
    ) {
        let wrapped = wrapper.map_or(log.clone(), |wrapper| wrap(&log, wrapper, chunk));
        prop_assert_eq!(timeline(report(save(&wrapped, saved))), timeline(report(log)));
    }
}

#[test]
fn every_wrapper_gives_the_sample_with_no_line_unparsed() {
    let log = openstack(Pace::Usual);
    let clean = report(&*log);
    for &wrapper in WRAPPERS {
        let wrapped = report(wrap(&log, wrapper, 200));
        assert_eq!(wrapped["damage"], clean["damage"], "{wrapper:?}");
        assert_eq!(timeline(wrapped), timeline(clean.clone()), "{wrapper:?}");
    }
}

#[test]
fn wrappers_stack() {
    let log = openstack(Pace::Usual);
    let stacked: String = wrap(&log, Wrapper::Cri, 90)
        .lines()
        .map(|line| ["> ", line, "\n"].concat())
        .collect();
    assert_eq!(timeline(report(stacked)), timeline(report(log)));
}

#[test]
fn a_log_that_lost_its_line_breaks_reads_the_same() {
    let log = openstack(Pace::Usual);
    assert_eq!(
        report(log.split_whitespace().collect::<Vec<_>>().join(" ")),
        report(log)
    );
}

#[test]
fn text_that_is_no_record_is_counted() {
    let got = report(save(&cluster().text(), Saved::Fenced));
    assert_eq!(got["damage"]["unparsed_lines"], 3);
}

#[test]
fn a_wrapper_gives_the_year_and_proves_the_zone() {
    let log = cluster().text();
    let seen = |(time, line): (NaiveDateTime, &str)| {
        format!(
            "{} {line}\n",
            (time - Duration::hours(2)).format("%FT%T%.6fZ")
        )
    };
    let got = report(stamped(&log).map(seen).collect::<String>());
    assert!(
        got["start"]
            .as_str()
            .unwrap()
            .starts_with("2025-05-14T10:00:00.")
            && got["year_assumed"] == false
    );
    assert!(got["start"].as_str().unwrap().ends_with("+02:00"));
    assert_eq!(report(log)["year_assumed"], true);
}

#[test]
fn other_programs_in_the_same_process_are_not_blamed_on_the_api_server() {
    let mut log = cluster();
    log.log(
        'E',
        "pod_workers.go:1300",
        "Error syncing pod: etcdserver: request timed out",
    );
    let got = report(wrap(&log.text(), Wrapper::Journal, 1));
    assert_eq!(
        rows(&got["findings"], "kind severity"),
        ["other-programs note"]
    );
    assert_eq!(rows(&got["problems"], "program").last().unwrap(), "kubelet");
}

#[test]
fn a_line_that_could_begin_another_format_costs_no_record() {
    let log = openstack(Pace::Usual);
    let lines: Vec<&str> = log
        .lines()
        .filter(|line| line.starts_with('I') && !line.contains("Trace["))
        .take(40)
        .collect();
    let bare = lines.join("\n") + "\n";
    let as_json = |number| {
        format!(
            "{{\"ts\":17472168{number:02}000.5,\"caller\":\"a.go:1\",\"msg\":\"up\",\"v\":0}}\n"
        )
    };
    let mut forms = vec![(0..40).map(as_json).collect(), bare.clone()];
    forms.extend(WRAPPERS.iter().map(|&wrapper| wrap(&bare, wrapper, 9000)));
    let strays = [
        "[",
        "{",
        "[{",
        "{\n\"items\": [",
        "---",
        "apiVersion: v1",
        "- apiVersion: v1",
        "Name:   web",
        "NAME   READY   STATUS   RESTARTS   AGE",
    ];
    let mut losses = Vec::new();
    for form in forms {
        let lines: Vec<&str> = form.lines().collect();
        let (before, after) = (lines[..10].join("\n"), lines[10..].join("\n"));
        for stray in strays {
            let report = report(format!("{before}\n{stray}\n{after}\n"));
            if report["records"] != 40 {
                losses.push(format!("{stray} before {}", lines[10]));
            }
        }
    }
    assert!(losses.is_empty(), "{losses:#?}");
}
