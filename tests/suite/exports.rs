//! What a log store hands over gives the timeline of the log that went into it.

use std::io::{self, Write};

use bringup::base::time::Duration;
use bringup::input::{Operand, State};
use bringup::sample::{Pace, Scenario, openstack};
use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::rig::tail::{Tail, text_of};
use crate::rig::{
    POD, at, cluster, filtered, gzip, read, report, report_of_paths, rows, stream, timeline,
    try_read, write,
};

const POD_NAME: &str = "kube-apiserver-n1";
const STREAM: &str = "kube-apiserver-0123456789abcdef0123456789abcdef";
const OTHERS_VERSION: &str = "I0514 10:00:30.000000       1 server.go:154] Version: v1.99.0";

/// A line of a log, with the time of its record.
#[derive(Clone)]
struct Entry {
    time: DateTime<Utc>,
    line: String,
}

impl Entry {
    fn iso(&self) -> String {
        self.written("%FT%T%.6fZ")
    }

    fn millis(&self) -> i64 {
        self.time.timestamp_millis()
    }

    fn written(&self, format: &str) -> String {
        self.time.format(format).to_string()
    }
}

fn entries(log: &str) -> Vec<Entry> {
    let mut time = NaiveDateTime::default();
    let entry = |line: &str| {
        let stamp = format!("2025{}", line.get(1..21).unwrap_or_default());
        time = NaiveDateTime::parse_from_str(&stamp, "%Y%m%d %H:%M:%S%.6f").unwrap_or(time);
        Entry {
            time: time.and_utc(),
            line: line.to_owned(),
        }
    };
    log.lines().map(entry).collect()
}

fn reversed(entries: &[Entry]) -> Vec<Entry> {
    entries.iter().rev().cloned().collect()
}

fn list(entries: &[Entry], row: impl Fn(&Entry) -> Value) -> Value {
    entries.iter().map(row).collect()
}

fn lines<T: std::fmt::Display>(entries: &[Entry], row: impl Fn(&Entry) -> T) -> String {
    entries
        .iter()
        .map(|entry| row(entry).to_string() + "\n")
        .collect()
}

fn table<const N: usize>(
    separator: u8,
    headings: [&str; N],
    entries: &[Entry],
    row: impl Fn(&Entry) -> [String; N],
) -> String {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(separator)
        .from_writer(Vec::new());
    writer.write_record(headings).unwrap();
    for entry in entries {
        writer.write_record(row(entry)).unwrap();
    }
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn cloudwatch(entries: &[Entry]) -> String {
    let event = |entry: &Entry| json!({ "logStreamName": STREAM, "timestamp": entry.millis(), "message": entry.line });
    format!(
        "{:#}",
        json!({ "events": list(entries, event), "searchedLogStreams": [] })
    )
}

fn insights_table(separator: u8, entries: &[Entry]) -> String {
    table(
        separator,
        ["@timestamp", "@message", "@logStream"],
        entries,
        |entry| {
            [
                entry.written("%F %T%.3f"),
                entry.line.clone(),
                STREAM.to_owned(),
            ]
        },
    )
}

fn azure_blob(entries: &[Entry]) -> String {
    lines(entries, |entry| {
        let properties =
            json!({ "log": format!("{}\n", entry.line), "stream": "stderr", "pod": POD_NAME });
        json!({ "category": "kube-apiserver", "properties": properties, "time": entry.written("%FT%T.0000000Z") })
    })
}

fn elastic_hit(entry: &Entry) -> Value {
    let pod = json!({ "pod": { "name": POD_NAME }, "container": { "name": "kube-apiserver" } });
    let source = json!({ "@timestamp": entry.iso(), "log": { "offset": 7 }, "message": entry.line, "kubernetes": pod });
    json!({ "_index": "filebeat", "_source": source })
}

/// A record's header becomes fields, and its further lines are text.
fn cloud_logging(entry: &Entry) -> Value {
    let header = regex::Regex::new(r"^([IWEF])\d{4} \S+ +(\d+) (\S+):(\d+)\] (.*)").unwrap();
    let mut row = json!({ "resource": { "labels": { "component_name": "apiserver" } }, "timestamp": entry.iso() });
    let Some(parts) = header.captures(&entry.line) else {
        row["textPayload"] = json!(entry.line);
        return row;
    };
    let severities = ["INFO", "WARNING", "ERROR"];
    row["severity"] = json!(
        severities
            .into_iter()
            .find(|name| name.starts_with(&parts[1]))
    );
    row["jsonPayload"] = json!({ "message": parts[5], "pid": parts[2] });
    row["sourceLocation"] = json!({ "file": parts[3], "line": parts[4] });
    row
}

fn stern(pod: &str, container: &str, line: &str) -> Value {
    json!({ "message": line, "nodeName": "n1", "namespace": "kube-system", "podName": pod, "containerName": container })
}

type Form = fn(&[Entry]) -> String;

const AWS: &[(&str, Form)] = &[
    ("filter-log-events.json", cloudwatch),
    ("filter-log-events.txt", |entries| {
        lines(entries, |entry| {
            format!(
                "EVENTS\t77\t1\t{STREAM}\t{}\t{}",
                entry.line,
                entry.millis()
            )
        })
    }),
    ("messages-only.json", |entries| {
        list(entries, |entry| json!(entry.line)).to_string()
    }),
    ("tail.log", |entries| {
        lines(entries, |entry| {
            format!(
                "{} {STREAM} {}",
                entry.written("%FT%T%.6f+00:00"),
                entry.line
            )
        })
    }),
    ("insights.csv", |entries| insights_table(b',', entries)),
    ("get-query-results.json", |entries| {
        let row = |entry: &Entry| {
            json!([
                { "field": "@timestamp", "value": entry.written("%F %T%.3f") },
                { "field": "@message", "value": entry.line },
            ])
        };
        format!(
            "{:#}",
            json!({ "results": list(entries, row), "status": "Complete" })
        )
    }),
    ("firehose", |entries| {
        let event = |entry: &Entry| json!({ "id": "1", "timestamp": entry.millis(), "message": entry.line });
        let batch =
            |batch| json!({ "logStream": STREAM, "logEvents": list(batch, event) }).to_string();
        entries.chunks(100).map(batch).collect()
    }),
    ("s3.log", |entries| {
        lines(entries, |entry| {
            format!("{} {}", entry.written("%FT%T%.3fZ"), entry.line)
        })
    }),
];

const AZURE: &[(&str, Form)] = &[
    ("PT1H.json", azure_blob),
    ("AKSControlPlane.csv", |entries| {
        table(
            b',',
            [
                "TimeGenerated [UTC]",
                "Category",
                "Level",
                "Message",
                "PodName",
            ],
            entries,
            |entry| {
                let time = entry.written("%-m/%-d/%Y, %-I:%M:%S%.3f %p");
                [
                    time,
                    "kube-apiserver".into(),
                    "INFO".into(),
                    entry.line.clone(),
                    POD_NAME.into(),
                ]
            },
        )
    }),
    ("AzureDiagnostics.json", |entries| {
        let row = |entry: &Entry| json!({ "Category": "kube-apiserver", "log_s": entry.line, "Message": "", "pod_s": POD_NAME, "TimeGenerated": entry.iso() });
        format!("{:#}", list(entries, row))
    }),
    ("query-api.json", |entries| {
        let columns = json!([{ "name": "TimeGenerated" }, { "name": "Message" }]);
        let rows = list(entries, |entry| json!([entry.iso(), entry.line]));
        json!({ "tables": [{ "name": "PrimaryResult", "columns": columns, "rows": rows }] })
            .to_string()
    }),
];

const GOOGLE: &[(&str, Form)] = &[
    ("read.json", |entries| {
        format!("{:#}", list(entries, cloud_logging))
    }),
    ("sink.json", |entries| lines(entries, cloud_logging)),
    ("gcloud.csv", |entries| {
        table(b',', ["timestamp", "text_payload"], entries, |entry| {
            [entry.iso(), entry.line.clone()]
        })
    }),
];

const SELF_HOSTED: &[(&str, Form)] = &[
    ("logcli.jsonl", |entries| {
        lines(
            entries,
            |entry| json!({ "labels": {}, "line": entry.line, "timestamp": entry.iso() }),
        )
    }),
    ("logcli.log", |entries| {
        lines(entries, |entry| {
            let labels = format!(r#"{{container="kube-apiserver", pod="{POD_NAME}"}}"#);
            format!("{} {labels}   {}", entry.written("%FT%TZ"), entry.line)
        })
    }),
    ("query-range.json", |entries| {
        let values = list(entries, |entry| {
            json!([format!("{}000", entry.time.timestamp_micros()), entry.line])
        });
        let result = json!([{ "stream": { "pod": POD_NAME }, "values": values }]);
        json!({ "status": "success", "data": { "resultType": "streams", "result": result } })
            .to_string()
    }),
    ("search.json", |entries| {
        json!({ "took": 3, "hits": { "total": { "value": 9 }, "hits": list(entries, elastic_hit) } }).to_string()
    }),
    ("elasticdump.json", |entries| lines(entries, elastic_hit)),
    ("filebeat.ndjson", |entries| {
        lines(entries, |entry| elastic_hit(entry)["_source"].clone())
    }),
    ("kibana.csv", |entries| {
        table(
            b',',
            ["@timestamp", "kubernetes.pod.name", "message"],
            entries,
            |entry| {
                [
                    entry.written("%b %-d, %Y @ %T%.3f"),
                    POD_NAME.into(),
                    entry.line.clone(),
                ]
            },
        )
    }),
    ("stern.json", |entries| {
        lines(entries, |entry| {
            stern(POD_NAME, "kube-apiserver", &entry.line)
        })
    }),
    ("raw.log", |entries| {
        lines(entries, |entry| entry.line.clone())
    }),
];

/// A start, two installs, and traces whose causes are in their further lines.
fn sample() -> String {
    let mut log = cluster();
    log.service("shop/web")
        .wait(20)
        .slow_on_etcd(POD, 900)
        .wait(3);
    log.slow_on_webhook(POD, "check.example.com", 1200).wait(9);
    log.log('W', "a.go:7", r#"a "quoted", <odd>; line \ é"#)
        .service("mail/smtp");
    log.wait(2).slow_on_etcd(POD, 700).text()
}

/// Its entries as the log pane shows them. Equal text means an equal timeline.
fn text_read(export: impl Into<Vec<u8>>) -> String {
    text_of(&read(export)) + "\n"
}

fn refusal(export: impl Into<Vec<u8>>) -> String {
    try_read(vec![stream(export)]).err().unwrap().to_string()
}

fn assert_reads_in_every_way(forms: &[(&str, Form)]) {
    let log = sample();
    let expected = timeline(report(log.clone()));
    let oldest_first = entries(&log);
    for (name, form) in forms {
        for entries in [&oldest_first, &reversed(&oldest_first)] {
            let export = form(entries);
            assert_eq!(text_read(export.clone()), log, "{name}");

            let folder = tempdir().unwrap();
            let plain = write(&folder, &format!("plain/{name}"), &export);
            let compressed = write(&folder, &format!("packed/{name}.gz"), gzip(&export));
            for path in [
                &plain,
                plain.parent().unwrap(),
                compressed.parent().unwrap(),
            ] {
                assert_eq!(
                    timeline(report_of_paths(&[path])),
                    expected,
                    "{}",
                    path.display()
                );
            }
            for operand in [Operand::Path(compressed), stream(export)] {
                Tail::start(operand).until(|snapshot| text_of(snapshot) == log.trim_end());
            }
        }
    }
}

#[test]
fn cloudwatch_is_read_in_either_order_piped_compressed_and_in_a_folder() {
    assert_reads_in_every_way(AWS);
}

#[test]
fn azure_monitor_is_read_in_either_order_piped_compressed_and_in_a_folder() {
    assert_reads_in_every_way(AZURE);
}

#[test]
fn cloud_logging_is_read_in_either_order_piped_compressed_and_in_a_folder() {
    assert_reads_in_every_way(GOOGLE);
}

#[test]
fn loki_elasticsearch_and_stern_are_read_in_either_order_piped_compressed_and_in_a_folder() {
    assert_reads_in_every_way(SELF_HOSTED);
}

#[test]
fn rows_that_tie_may_run_against_the_others() {
    let log = sample();
    let mut newest_first = entries(&log);
    newest_first.sort_by_key(|entry| std::cmp::Reverse(entry.time.timestamp()));
    assert_eq!(text_read(azure_blob(&newest_first)), log);
    let prefixed = lines(&newest_first, |entry| {
        format!("{} {}", entry.written("%FT%TZ"), entry.line)
    });
    assert_eq!(text_read(prefixed), log);
}

#[test]
fn shuffled_rows_keep_every_traces_cause() {
    let log = openstack(Pace::Usual);
    let mut shuffled = entries(&log);
    fastrand::Rng::with_seed(3).shuffle(&mut shuffled);
    let (got, expected) = (report(lines(&shuffled, elastic_hit)), report(log));
    assert_eq!(
        rows(&got["traces"], "start cause"),
        rows(&expected["traces"], "start cause")
    );
    assert_eq!(got["phases"], expected["phases"]);
}

#[test]
fn a_row_may_hold_a_whole_trace() {
    let log = sample();
    let mut joined: Vec<Entry> = Vec::new();
    for entry in entries(&log) {
        match joined
            .last_mut()
            .filter(|_| entry.line.starts_with("Trace["))
        {
            Some(header) => header.line = format!("{}\n{}", header.line, entry.line),
            None => joined.push(entry),
        }
    }
    assert_eq!(text_read(insights_table(b',', &reversed(&joined))), log);
    Tail::start(stream(azure_blob(&joined))).until(|snapshot| text_of(snapshot) == log.trim_end());
}

#[test]
fn a_table_may_have_been_saved_by_a_spreadsheet() {
    let log = sample();
    let entries = reversed(&entries(&log));
    let semicolons = insights_table(b';', &entries);
    let utf16 = |text: String| {
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    };
    let with_times = |format| {
        table(b',', ["Message", "Time"], &entries, |entry| {
            [entry.line.clone(), entry.written(format)]
        })
    };
    for saved in [
        format!("\u{feff}{}", semicolons.replace('\n', "\r\n")).into_bytes(),
        format!(
            "sep=;\nAPI server log;;\n;;\n{}",
            semicolons.replace('\n', "\n;;\n\n")
        )
        .into_bytes(),
        utf16(format!("\u{feff}{}", insights_table(b'\t', &entries))),
        semicolons.replace('\n', "\r").into_bytes(),
        with_times("%d.%m.%Y %H:%M").into_bytes(),
        with_times("%M:%S.0").into_bytes(),
        table(b',', ["@message"], &entries, |entry| [entry.line.clone()]).into_bytes(),
    ] {
        assert_eq!(text_read(saved), log);
    }
}

#[test]
fn json_may_stand_between_prompts() {
    let log = sample();
    let export = format!(
        "$ aws logs filter-log-events\n{}\n$ ",
        cloudwatch(&entries(&log))
    );
    assert_eq!(text_read(export), log);
}

#[test]
fn the_records_settle_whether_the_day_or_the_month_comes_first() {
    // Read the wrong way round, the second of these days is a month after the third.
    let mut log = Scenario::new(at("2025-03-12T23:59:58Z"));
    let log = log.start("v1.28.9").wait(10).service("a/b").text();
    for format in ["%-m/%-d/%Y %T%.3f", "%d/%m/%Y %T%.3f"] {
        let export = table(
            b',',
            ["time", "message"],
            &reversed(&entries(&log)),
            |entry| [entry.written(format), entry.line.clone()],
        );
        let snapshot = read(export);
        assert_eq!(text_of(&snapshot), log.trim_end(), "{format}");
        assert!(
            filtered(&snapshot, "")["start"]
                .as_str()
                .unwrap()
                .starts_with("2025-03-12T")
        );
    }
}

#[test]
fn a_stores_time_gives_the_year_and_proves_a_zone_only_if_it_states_its_own() {
    let mut two_hours_behind = entries(&cluster().text());
    for entry in &mut two_hours_behind {
        entry.time -= TimeDelta::hours(2);
    }
    let start = |export| read(export).timeline.span().unwrap().0;
    let in_utc = start(cloudwatch(&entries(&cluster().text())));
    assert!((in_utc - at("2025-05-14T10:00:00Z")).abs() < Duration::secs(1));
    assert_eq!(
        start(cloudwatch(&two_hours_behind)),
        in_utc - Duration::mins(120)
    );
    assert_eq!(start(insights_table(b',', &two_hours_behind)), in_utc);
}

#[test]
fn rows_of_other_programs_are_no_api_servers() {
    let log = sample();
    let own = entries(&log);
    let time = own[0].iso();
    let in_stream = |stream: &str, line: &str| json!({ "logStreamName": stream, "time": time, "message": line });
    let mut all: Vec<Value> = vec![
        in_stream("kube-scheduler-0a1b", OTHERS_VERSION),
        in_stream("i-0a1b2c3d", OTHERS_VERSION),
        json!({ "Category": "cluster-autoscaler", "TimeGenerated": time, "Message": OTHERS_VERSION }),
        stern(POD_NAME, "kube-apiserver-cert-syncer", OTHERS_VERSION),
        stern("calico-apiserver-7d", "apiserver", OTHERS_VERSION),
    ];
    all.extend(own.iter().map(|entry| in_stream(STREAM, &entry.line)));
    let snapshot = read(Value::from(all).to_string());
    assert_eq!(text_of(&snapshot), log.trim_end());
    assert_eq!(filtered(&snapshot, "")["skipped_lines"], 5);

    let only_others =
        refusal(json!([in_stream("kube-scheduler-0a1b", OTHERS_VERSION)]).to_string());
    assert!(
        only_others.ends_with("no API server records (its rows are from kube-scheduler-0a1b)"),
        "{only_others}"
    );
}

#[test]
fn stern_is_shown_as_it_comes_without_its_other_containers() {
    let (reader, mut writer) = io::pipe().unwrap();
    let mut tail = Tail::start(Operand::Stream {
        name: "stern".to_owned(),
        reader: Box::new(reader),
    });
    writeln!(writer, "{}", stern("csi-0", "provisioner", OTHERS_VERSION)).unwrap();
    let log = cluster().text();
    let rows_of_log = lines(&entries(&log), |entry| {
        stern(POD_NAME, "kube-apiserver", &entry.line)
    });
    writer.write_all(rows_of_log.as_bytes()).unwrap();
    let snapshot = tail.until(|snapshot| {
        snapshot.status.state == State::Following && text_of(snapshot).ends_with(log.trim_end())
    });
    assert_eq!(
        rows(&filtered(&snapshot, "")["starts"], "version server"),
        [format!("v1.28.9 {POD_NAME}")]
    );
}

#[test]
fn each_pod_is_a_server_of_its_own() {
    let row = |entry: &Entry| {
        let mut hits = [elastic_hit(entry), elastic_hit(entry)];
        hits[1]["_source"]["kubernetes"]["pod"]["name"] = json!("kube-apiserver-n2");
        format!("{}\n{}", hits[0], hits[1])
    };
    let got = report(lines(&reversed(&entries(&cluster().text())), row));
    assert_eq!(
        rows(&got["starts"], "server restart"),
        ["kube-apiserver-n1 false", "kube-apiserver-n2 false"]
    );
}

#[test]
fn an_export_in_several_files_is_one_log() {
    let log = sample();
    let entries = entries(&log);
    let (earlier, later) = entries.split_at(entries.len() - 12);
    let s3 = |part| {
        gzip(lines(&reversed(part), |entry| {
            format!("{} {}", entry.written("%FT%T%.3fZ"), entry.line)
        }))
    };
    let folder = tempdir().unwrap();
    write(&folder, "azure/h=09/PT1H.json", azure_blob(earlier));
    write(&folder, "azure/h=10/PT1H.json", azure_blob(later));
    write(&folder, &format!("s3/{STREAM}/000000.gz"), s3(later));
    write(&folder, &format!("s3/{STREAM}/000001.gz"), s3(earlier));
    write(
        &folder,
        "s3/kube-scheduler-0a1b/000000.gz",
        gzip(OTHERS_VERSION),
    );
    for store in ["azure", "s3"] {
        let snapshot = try_read(vec![Operand::Path(folder.path().join(store))]).unwrap();
        assert_eq!(snapshot.timeline.servers().count(), 1, "{store}");
        assert_eq!(text_of(&snapshot), log.trim_end(), "{store}");
    }
}

fn audit_event() -> Value {
    json!({
        "kind": "Event",
        "apiVersion": "audit.k8s.io/v1",
        "auditID": "5e1f",
        "stage": "ResponseComplete",
        "requestURI": "/api/v1/namespaces/shop/pods",
        "verb": "list",
        "userAgent": "kubectl/v1.28.9",
        "requestReceivedTimestamp": "2025-05-14T10:00:40.000000Z",
        "stageTimestamp": "2025-05-14T10:00:42.500000Z",
        "annotations": { "apiserver.latency.k8s.io/etcd": "2.4s" },
    })
}

#[test]
fn audit_events_are_read_as_text_as_objects_and_as_columns() {
    let event = audit_event();
    let expected = report(event.to_string())["traces"][0].clone();
    assert_eq!(expected["cause"], "etcd");
    let columns = json!({
        "AuditId": event["auditID"],
        "Stage": event["stage"],
        "RequestUri": event["requestURI"],
        "Verb": event["verb"],
        "UserAgent": event["userAgent"],
        "ObjectRef": "None",
        "RequestReceivedTime": "2025-05-14T10:00:40Z",
        "StageReceivedTime": "2025-05-14T10:00:42.5Z",
        "Annotations": event["annotations"].to_string(),
        "PodName": POD_NAME,
    });
    for export in [
        json!({ "events": [{ "logStreamName": "kube-apiserver-audit-0a", "message": event.to_string() }] }),
        json!({ "records": [{ "category": "kube-audit", "properties": { "log": event.to_string() } }] }),
        json!({ "_source": { "kubernetes": { "audit": event } } }),
        json!([{ "@message": event }]),
        json!([event]),
        json!([columns]),
    ] {
        let mut got = report(format!("{export:#}"))["traces"][0].clone();
        got["server"] = expected["server"].clone();
        assert_eq!(got, expected, "{export}");
    }
}

#[test]
fn a_pods_audit_events_are_a_log_beside_its_own() {
    let mut all = entries(&cluster().text());
    all.push(Entry {
        line: audit_event().to_string(),
        ..all[0].clone()
    });
    let snapshot = read(azure_blob(&all));
    let logs = snapshot
        .timeline
        .servers()
        .map(|(_, log)| (&*log.name, log.is_audit()));
    assert_eq!(
        logs.collect::<Vec<_>>(),
        [(POD_NAME, false), ("kube-apiserver-n1-audit", true)]
    );
}

#[test]
fn a_json_log_that_the_store_has_parsed_is_read() {
    let record = json!({ "caller": "app/server.go:1", "msg": "Version: v1.31.2\n", "ts": 1_747_216_800_123.5, "v": 0 });
    let got =
        report(json!([{ "timestamp": "2025-05-14T10:00:00Z", "jsonPayload": record }]).to_string());
    assert_eq!(rows(&got["starts"], "version"), ["v1.31.2"]);
}

#[test]
fn a_cut_export_gives_what_it_has_and_says_so() {
    let entries = entries(&openstack(Pace::Usual));
    let half = |text: String| {
        let inside_a_message = text.len() / 2 + text[text.len() / 2..].find("Trace[").unwrap();
        text.as_bytes()[..inside_a_message].to_vec()
    };
    let compressed = gzip(cloudwatch(&entries));
    for cut in [
        half(cloudwatch(&entries)),
        half(azure_blob(&entries)),
        half(insights_table(b',', &entries)),
        compressed[..compressed.len() / 2].to_vec(),
    ] {
        let got = report(cut);
        assert!(rows(&got["phases"], "name").contains(&"keycloak".to_owned()));
        assert!(
            got["notices"][0]
                .as_str()
                .unwrap()
                .starts_with("api.log was read in part")
        );
        assert!(rows(&got["findings"], "kind").contains(&"damaged-input".to_owned()));
    }
}

#[test]
fn a_shape_that_is_not_understood_is_named_and_not_guessed_at() {
    let entries = entries(&sample());
    let row = |entry: &Entry| json!({ "when": entry.iso(), "blurb": entry.line });
    let cells = |entry: &Entry| [entry.iso(), entry.line.clone()];
    let with_headings = table(b',', ["when", "blurb"], &entries, cells);
    let quoted = lines(&entries, |entry| {
        format!("{},\"{}\"", entry.iso(), entry.line.replace('"', "\"\""))
    });
    for (export, named) in [
        (
            lines(&entries, row),
            "JSON with the fields when and blurb, which is no export",
        ),
        (
            list(&entries, row).to_string(),
            "JSON with the fields when and blurb, which is no export",
        ),
        (
            format!("{:#}", json!({ "found": list(&entries, row) })),
            "JSON with the fields found, which is no export",
        ),
        (
            with_headings,
            "a table with the columns when and blurb, which is no export",
        ),
        (quoted, "a table without a row of headings"),
        (
            json!([{ "protoPayload": {}, "insertId": "1" }]).to_string(),
            "JSON with the fields protoPayload and insertId",
        ),
        (
            json!({ "events": [] }).to_string(),
            "JSON with the fields events and no rows",
        ),
    ] {
        let folder = tempdir().unwrap();
        let as_file = try_read(vec![Operand::Path(write(&folder, "export", &export))])
            .err()
            .unwrap();
        for refusal in [as_file.to_string(), refusal(export)] {
            assert!(refusal.contains(named), "{refusal}");
        }
    }
}

#[test]
fn json_that_only_quotes_a_log_is_passed_over_in_a_folder() {
    let folder = tempdir().unwrap();
    write(&folder, "kube-apiserver.log", sample());
    write(
        &folder,
        "job.json",
        json!([{ "task": "logs", "stdout": OTHERS_VERSION }]).to_string(),
    );
    write(
        &folder,
        "app.json",
        json!({ "time": 1_747_216_800, "message": OTHERS_VERSION }).to_string(),
    );
    assert_eq!(
        timeline(report_of_paths(&[folder.path()])),
        timeline(report(sample()))
    );
}

#[test]
fn the_traces_year_outranks_a_stores() {
    let log = openstack(Pace::Usual);
    for days in [-365, 365] {
        let mut entries = entries(&log);
        for entry in &mut entries {
            entry.time += TimeDelta::days(days);
        }
        assert_eq!(
            timeline(report(cloudwatch(&entries))),
            timeline(report(log.clone()))
        );
    }
}

#[test]
fn rows_may_end_in_a_carriage_return_alone() {
    let forwards = entries(&sample());
    let row = |entry: &Entry| {
        format!(
            r#"{} {{pod="{POD_NAME}"}} {}"#,
            entry.written("%FT%TZ"),
            entry.line
        )
    };
    for entries in [reversed(&forwards), forwards] {
        let export = lines(&entries, row);
        assert_eq!(
            report(export.replace('\n', "\r"))["traces"],
            report(export)["traces"]
        );
    }
}
