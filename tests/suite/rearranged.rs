//! However the sources of an install are ordered, repeated, cut into chunks or damaged. The seeds are fixed.

use bringup::input::Operand;
use bringup::report::Format;
use bringup::sample::{Scenario, json_list, yaml, yaml_list};
use fastrand::Rng;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::documents::{in_full, install_of, scan_chunks, shop};
use crate::installer::{PLAYBOOK, prefixed};
use crate::listings::{DESCRIBED_POD, HELM_LIST, WIDE_EVENTS};
use crate::rig::tail::Tail;
use crate::rig::{POD, cluster, gzip, render, report, report_of_paths, stream, try_read, write};

const SPLINTERS: [&str; 24] = [
    "\n",
    "\r",
    "\t",
    " ",
    "\0",
    "\x1b[31m",
    "日本\u{202e}",
    "\"",
    "'",
    "\\",
    "{",
    "}",
    "[",
    "]",
    "\n{\n",
    "\n- ",
    ": ",
    "&a ",
    "*a",
    "\n---\n",
    "null",
    "4294967295",
    "9999",
    "-",
];

/// One of each kind of text that the readers know.
fn texts() -> Vec<String> {
    let artifacts = shop();
    let etcd = r#"{"level":"warn","ts":"2025-05-14T10:00:02Z","caller":"wal/wal.go:8","msg":"slow fdatasync","took":"2s"}"#;
    let failure = "TASK [Deploy] ***\nfatal: [a]: FAILED! => \n  msg: |-\n    too late\n";
    vec![
        json_list(&artifacts.objects),
        yaml_list(&artifacts.objects),
        format!("{}\n", json!(artifacts.events)),
        artifacts.pod_logs[0].dumped(),
        artifacts.installer,
        prefixed("2025-05-14 10:00:SS.000000 | controller | ", PLAYBOOK),
        prefixed("2025-05-14 12:00:SS,000 p=7 u=root | ", failure),
        [DESCRIBED_POD, WIDE_EVENTS, HELM_LIST].concat(),
        format!("{etcd}\n{}", cluster().text()),
    ]
}

#[test]
fn the_order_of_files_and_repeated_objects_change_nothing() {
    let artifacts = shop();
    let expected = install_of(&report(artifacts.stream()));
    let items = [artifacts.objects.clone(), artifacts.events.clone()].concat();
    for seed in 0..12 {
        let mut rng = Rng::with_seed(seed);
        let mut items: Vec<Value> = items
            .iter()
            .flat_map(|item| vec![item.clone(); rng.usize(1..4)])
            .collect();
        rng.shuffle(&mut items);
        let lists = items.chunks(rng.usize(1..30));
        let mut texts: Vec<String> = lists
            .map(|list| {
                if rng.bool() {
                    json_list(list)
                } else {
                    yaml_list(list)
                }
            })
            .collect();
        texts.extend([artifacts.installer.clone(), artifacts.pod_logs[0].dumped()]);
        rng.shuffle(&mut texts);

        let folder = tempdir().unwrap();
        for (index, text) in texts.iter().enumerate() {
            write(&folder, &format!("part-{index}"), text);
        }
        assert_eq!(
            install_of(&report_of_paths(&[folder.path()])),
            expected,
            "seed {seed}"
        );
        assert_eq!(install_of(&report(texts.concat())), expected, "seed {seed}");
    }
}

#[test]
fn where_a_stream_is_cut_into_chunks_changes_nothing() {
    let mut texts = texts();
    // Its one line is long enough to be handed on in pieces.
    texts.push(format!(
        "{}\n",
        json!({"items": vec![shop().objects; 8].concat()})
    ));
    for seed in 0..12 {
        let mut rng = Rng::with_seed(seed);
        rng.shuffle(&mut texts);
        let text = texts.concat();
        let longest = [3, 200, 100_000][seed as usize % 3];
        let mut rest = text.as_bytes();
        let chunks =
            std::iter::from_fn(|| rest.split_off(..rng.usize(1..longest).min(rest.len().max(1))));
        let (chunked, whole) = (scan_chunks(chunks), scan_chunks([text.as_bytes()]));
        assert!(
            format!("{chunked:?}") == format!("{whole:?}"),
            "seed {seed}"
        );
    }
}

/// More than the 1 MiB of a log that is searched for other sources at first.
fn long_log() -> Scenario {
    let mut log = cluster();
    for _ in 0..2600 {
        log.slow_on_etcd(POD, 600);
    }
    log
}

#[test]
fn sources_after_a_long_log_in_one_file_give_what_a_pipe_gives() {
    let artifacts = shop();
    let mut log = long_log();
    let before = log.text();
    let after = log.slow_on_etcd(POD, 900).text();
    // bringup reads half a MiB at a time, and this ends the third read a few bytes into what follows the log.
    let padding = "\n".repeat((3 << 19) - before.len() - 5);
    let on_one_line = format!("{}\n", json!({"items": artifacts.objects, "kind": "List"}));
    for between in [
        artifacts.stream(),
        yaml_list(&artifacts.objects),
        on_one_line,
    ] {
        for (padding, is_compressed) in [("", true), (&padding, false)] {
            let text = [&before, padding, &between, &after].concat();
            let folder = tempdir().unwrap();
            let file = if is_compressed {
                write(&folder, "all.txt.gz", gzip(&text))
            } else {
                write(&folder, "all.txt", &text)
            };
            let from_file = report_of_paths(&[&file]);
            let from_pipe = report(text);
            assert_eq!(from_file["workloads"].as_array().unwrap().len(), 5);
            assert_eq!(install_of(&from_file), install_of(&from_pipe));
            assert_eq!(from_file["records"], from_pipe["records"]);
            assert_eq!(from_file["damage"]["unparsed_lines"], 0);
        }
    }
}

#[test]
fn sources_are_found_however_the_long_log_before_them_ends_and_whoever_wrote_it() {
    let artifacts = shop();
    let server = long_log().text();
    let kubelet =
        "I0514 10:00:00.000000    4711 kubelet.go:2421] \"SyncLoop ADD\" source=\"api\"\n";
    let logs = [
        format!("{server}panic: out of glaze\n\ngoroutine 1 [running]:\nmain.main()\n"),
        format!("{server}Error: unknown flag: --glaze\n"),
        server
            .lines()
            .flat_map(|line| ["[pod/kube-apiserver-a/kube-apiserver] ", line, "\n"])
            .collect(),
        kubelet.repeat(20_000),
        format!(
            "{server}==== START logs for container dns of pod kube-system/dns ====\nready\n==== END logs for container dns of pod kube-system/dns ====\n"
        ),
        server,
    ];
    let without_line_feed = json!({"items": artifacts.objects, "kind": "List"}).to_string();
    let after_prefix = prefixed("2025-05-14 10:00:SS.123456 | controller | ", PLAYBOOK);
    for (number, log) in logs.iter().enumerate() {
        for after in [&artifacts.stream(), &without_line_feed, &after_prefix] {
            let text = format!("{log}{after}");
            let folder = tempdir().unwrap();
            let from_file = report_of_paths(&[&write(&folder, "all.txt", &text)]);
            let from_pipe = report(text);
            let found = |key: &str| from_file[key].as_array().unwrap().len();
            assert!(found("workloads") + found("tasks") > 0, "log {number}");
            assert_eq!(
                install_of(&from_file),
                install_of(&from_pipe),
                "log {number}"
            );
        }
    }
}

#[test]
fn a_last_line_of_objects_is_found_in_a_rotated_file_and_in_one_that_is_followed() {
    let mut log = long_log();
    let objects = json!({"items": shop().objects, "kind": "List"});
    let text = format!("{}{objects}", log.text());
    let folder = tempdir().unwrap();
    let rotated = write(&folder, "all.log.1", text);
    let mut tail = Tail::start(Operand::Path(rotated));
    tail.until(|snapshot| !snapshot.install.workloads.is_empty());

    write(&folder, "all.log", log.slow_on_etcd(POD, 900).text());
    let report = report_of_paths(&[folder.path()]);
    assert_eq!(report["workloads"].as_array().unwrap().len(), 5);
    assert_eq!(report["damage"]["unparsed_lines"], 0);
}

#[test]
fn json_and_yaml_agree_on_any_text() {
    let words = [
        "args:",
        "- name: x",
        "&a",
        "*a",
        "#",
        "---",
        "'",
        "\"",
        "\\",
        "{",
        "]",
        "|",
        "true",
        "007",
        "é",
        "\n",
        "\n  ",
        " ",
        ": ",
    ];
    let pod = shop()
        .objects
        .into_iter()
        .rfind(|object| object["kind"] == "Pod")
        .unwrap();
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut text = || {
            (0..rng.usize(1..40))
                .map(|_| words[rng.usize(..words.len())])
                .collect::<String>()
        };
        let mut pod = pod.clone();
        pod["metadata"]["annotations"] = json!({"note": text()});
        pod["metadata"]["labels"]["args"] = json!(text());
        pod["spec"]["containers"][0]["args"] = json!([text(), text()]);
        pod["status"]["message"] = json!(text());
        pod["status"]["containerStatuses"][0]["state"]["waiting"]["message"] = json!(text());
        let expected = in_full(format!("{pod:#}"));
        assert!(expected[0].starts_with("Object"));
        assert_eq!(in_full(yaml(&pod)), expected, "{}", yaml(&pod));
        assert_eq!(in_full(yaml_list(&[pod])), expected, "seed {seed}");
    }
}

fn mutate(text: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..=text.len());
    let next_digit = text[at..]
        .iter()
        .position(u8::is_ascii_digit)
        .map_or(at, |digit| at + digit);
    let (at, removed, inserted) = match rng.u8(..20) {
        0..6 => (at, 0, SPLINTERS[rng.usize(..SPLINTERS.len())].into()),
        6..12 => (next_digit, 1, vec![rng.u8(b'0'..=b'9')]),
        12..14 => (at, 1, vec![rng.u8(..)]),
        14..17 => (at, rng.usize(1..200), Vec::new()),
        17..19 => (
            at,
            0,
            text[rng.usize(..=text.len())..]
                .iter()
                .take(600)
                .copied()
                .collect(),
        ),
        _ => (at, text.len(), Vec::new()),
    };
    text.splice(at..text.len().min(at + removed), inserted);
}

/// `MUTATIONS=100000 cargo test mutated` tries more cases.
#[test]
fn mutated_sources_never_panic_and_give_only_plain_text() {
    let cases = std::env::var("MUTATIONS").map_or(150, |cases| cases.parse().unwrap());
    let texts = texts();
    for seed in 0..cases {
        let mut rng = Rng::with_seed(seed);
        let mut input = Vec::new();
        for text in rng.choose_multiple(&texts, 3) {
            let mut text = text.clone().into_bytes();
            for _ in 0..rng.usize(..16) {
                mutate(&mut text, &mut rng);
            }
            input.extend(text);
        }
        // A panic on one of the engine's threads shows as a reading that stopped.
        match try_read(vec![stream(input)]) {
            Ok(snapshot) => {
                for format in [Format::Text, Format::Json] {
                    let is_obeyed = |c: char| c != '\n' && c.is_control() || c == '\u{202e}';
                    assert!(
                        !render(&snapshot, "", format).contains(is_obeyed),
                        "seed {seed}"
                    );
                }
            }
            Err(error) => assert!(
                !error.to_string().contains("reading stopped"),
                "seed {seed}"
            ),
        }
    }
}
