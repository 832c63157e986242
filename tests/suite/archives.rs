//! An archive reads as the folder that it was made from, and a compressed file as the plain one.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use bringup::analysis::Incompleteness;
use bringup::input::{InputError, Limit, Operand, State, Trouble};
use bringup::sample::{Pace, openstack};
use serde_json::{Value, json};
use tempfile::tempdir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::rig::tail::{Tail, text_of};
use crate::rig::{
    cluster, filtered, gzip, report, report_of_paths, rows, stream, timeline, try_read, write,
};

const LOG: &str = "logs/pod-logs/kube-system/kube-apiserver-n1/kube-apiserver.txt";
const SCHEDULER: &str = "I0514 09:13:00.000000       1 server.go:154] Version: v1.99.0\n";
/// 2025-05-20
const PACKED_AT: u64 = 1_747_699_200;

type Members = Vec<(String, Vec<u8>)>;
type Compress = fn(&[u8]) -> Vec<u8>;

const COMPRESSIONS: [(&str, Compress); 4] = [
    ("gz", |bytes| gzip(bytes)),
    ("xz", xz),
    ("bz2", bzip2),
    ("zst", zstd),
];

fn xz(bytes: &[u8]) -> Vec<u8> {
    let mut writer =
        lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(1)).unwrap();
    writer.write_all(bytes).unwrap();
    writer.finish().unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut writer = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    writer.write_all(bytes).unwrap();
    writer.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

fn member(name: &str, content: impl Into<Vec<u8>>) -> (String, Vec<u8>) {
    (name.to_owned(), content.into())
}

/// The name is written as it is, since the library refuses to pack one that leads outside.
fn tar_header(name: &str, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_size(size);
    header.set_mtime(PACKED_AT);
    header.set_cksum();
    header
}

fn tar_builder(members: &[(String, Vec<u8>)]) -> tar::Builder<Vec<u8>> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in members {
        builder
            .append(&tar_header(name, content.len() as u64), &content[..])
            .unwrap();
    }
    builder
}

fn tar(members: &[(String, Vec<u8>)]) -> Vec<u8> {
    tar_builder(members).into_inner().unwrap()
}

/// With each member's size in its header.
fn zip(members: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer
            .start_file(name, SimpleFileOptions::default())
            .unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// With each member's size after it, as CI systems write.
fn streamed_zip(members: &[(String, Vec<u8>)], method: CompressionMethod) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = ZipWriter::new_stream(&mut bytes);
    for (name, content) in members {
        writer
            .start_file(
                name,
                SimpleFileOptions::default().compression_method(method),
            )
            .unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap();
    bytes
}

/// A job's logs: a pod that keeps failing, its log, the scheduler's log, and last the API server's.
fn artifacts() -> Members {
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": { "name": "nova-api-0", "namespace": "openstack", "creationTimestamp": "2025-05-14T09:30:00Z" },
        "spec": { "containers": [{ "name": "api" }] },
        "status": {
            "phase": "Running",
            "containerStatuses": [{
                "name": "api",
                "ready": false,
                "restartCount": 4,
                "state": { "waiting": { "reason": "CrashLoopBackOff" } },
            }],
        },
    });
    vec![
        member("logs/objects/pods.json", format!("{pod:#}")),
        member(
            "logs/pod-logs/openstack/nova-api-0/api.txt",
            "ERROR the database is away\n",
        ),
        member(
            "logs/pod-logs/kube-system/kube-scheduler-n1/kube-scheduler.txt",
            SCHEDULER,
        ),
        member(LOG, openstack(Pace::Usual)),
    ]
}

fn report_of_file(name: &str, content: &[u8]) -> Value {
    let folder = tempdir().unwrap();
    report_of_paths(&[&write(&folder, name, content)])
}

fn refusal_of(name: &str, content: &[u8]) -> InputError {
    let folder = tempdir().unwrap();
    try_read(vec![Operand::Path(write(&folder, name, content))])
        .err()
        .unwrap()
}

/// The whole report, with each path cut down to what follows `logs/`.
fn without_roots(report: &Value) -> String {
    let root = regex::Regex::new(r#"(?:standard input|api\.log|/)[^" ]*?/logs/"#).unwrap();
    root.replace_all(&format!("{report:#}"), "").into_owned()
}

fn report_of_folder(members: &Members) -> Value {
    let folder = tempdir().unwrap();
    for (name, content) in members {
        write(&folder, name, content);
    }
    report_of_paths(&[folder.path()])
}

fn notices(report: &Value) -> String {
    report["notices"].to_string()
}

#[test]
fn each_kind_of_archive_gives_the_folders_report_as_a_file_in_a_folder_and_piped() {
    let members = artifacts();
    let expected = report_of_folder(&members);
    assert_eq!(expected["files"].as_array().unwrap().len(), 3);
    let expected = without_roots(&expected);

    let mut archives = vec![
        member("a.tar", tar(&members)),
        member("a.tgz", gzip(tar(&members))),
        member("a.zip", zip(&members)),
        member(
            "streamed.ZIP",
            streamed_zip(&members, CompressionMethod::Deflated),
        ),
        member(
            "nested.zip",
            zip(&[member("in/a.tar.gz", gzip(tar(&members)))]),
        ),
        member(
            "nested.tar",
            tar(&[member("a.zip", zip(&members)), member("note.txt", "hello")]),
        ),
    ];
    archives
        .extend(COMPRESSIONS.map(|(suffix, compress)| {
            member(&format!("a.tar.{suffix}"), compress(&tar(&members)))
        }));
    for (name, bytes) in archives {
        assert_eq!(
            without_roots(&report_of_file("download", &bytes)),
            expected,
            "{name}"
        );
        assert_eq!(
            without_roots(&report(bytes.clone())),
            expected,
            "piped {name}"
        );
        let in_folder = report_of_folder(&vec![member(&name, bytes)]);
        assert_eq!(without_roots(&in_folder), expected, "{name} in a folder");
    }
}

#[test]
fn each_compression_is_read_alone_piped_in_a_folder_and_in_an_archive() {
    let log = openstack(Pace::Usual);
    let expected = timeline(report(log.clone()));
    for (suffix, compress) in COMPRESSIONS {
        // As `cat` joins two compressed files.
        let (first, second) = log.as_bytes().split_at(log.len() / 2);
        let bytes = [compress(first), compress(second)].concat();
        let members = vec![
            member(&format!("{LOG}.{suffix}"), bytes.clone()),
            member("other.log", SCHEDULER),
        ];
        for got in [
            report_of_file("api", &bytes),
            report(bytes.clone()),
            report_of_folder(&members),
            report(tar(&members)),
        ] {
            assert_eq!(timeline(got), expected, "{suffix}");
        }
    }
}

#[test]
fn rotated_parts_in_an_archive_are_one_server_and_links_double_nothing() {
    let mut log = cluster();
    let (older, newer) = (log.text(), log.wait(5).service("a/one").text());
    let mut builder = tar_builder(&[
        member("var/api.log", newer.clone()),
        member("var/api.1.log", older.clone()),
    ]);
    for kind in [tar::EntryType::Symlink, tar::EntryType::Link] {
        let mut header = tar_header("", 0);
        header.set_entry_type(kind);
        builder
            .append_link(&mut header, format!("{kind:?}.log"), "var/api.1.log")
            .unwrap();
    }
    let snapshot = try_read(vec![stream(builder.into_inner().unwrap())]).unwrap();
    assert_eq!(snapshot.timeline.servers().count(), 1);
    assert_eq!(text_of(&snapshot), (older + &newer).trim_end());
}

#[test]
fn a_link_gives_its_name_to_a_member_and_never_leads_out_of_the_archive() {
    let folder = tempdir().unwrap();
    let outside = write(&folder, "outside.log", openstack(Pace::Usual));
    let archive_with_link_to = |target: &Path| {
        let mut builder = tar_builder(&[
            member("data/blob.bin", cluster().text()),
            member("note.txt", "hello"),
        ]);
        let mut header = tar_header("", 0);
        header.set_entry_type(tar::EntryType::Symlink);
        builder
            .append_link(&mut header, "links/kube-apiserver.log", target)
            .unwrap();
        write(&folder, "a.tar", builder.into_inner().unwrap())
    };
    let inside = report_of_paths(&[&archive_with_link_to(Path::new("../data/blob.bin"))]);
    assert_eq!(rows(&inside["starts"], "version"), ["v1.28.9"]);
    for target in [&outside, Path::new("../../outside.log")] {
        let refusal = try_read(vec![Operand::Path(archive_with_link_to(target))]).err();
        assert!(
            matches!(refusal, Some(InputError::NoLogsInArchive(_))),
            "{refusal:?}"
        );
    }
}

#[test]
fn a_members_name_is_only_a_label() {
    let folder = tempdir().unwrap();
    let absolute = folder.path().join("b.txt").display().to_string();
    let members = [
        member("../../kube-apiserver.log", cluster().text()),
        member(&absolute, "hello"),
    ];
    for (name, bytes) in [("in/a.tar", tar(&members)), ("in/a.zip", zip(&members))] {
        let path = write(&folder, name, bytes);
        let got = report_of_paths(&[&path]);
        assert_eq!(got["files"], json!([path.join("kube-apiserver.log")]));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[test]
fn backslashes_are_folders_and_macos_attributes_are_no_files() {
    let got = report(zip(&[
        member(&LOG.replace('/', "\\"), cluster().text()),
        member("__MACOSX/kube-apiserver/._0.log", "\0\u{5}\u{16}\u{7}"),
        member("other.log", SCHEDULER),
    ]));
    assert_eq!(got["files"], json!([format!("api.log/{LOG}")]));
    assert_eq!(notices(&got), "[]");
}

#[test]
fn the_only_file_in_an_archive_is_as_good_as_named() {
    assert_eq!(
        report(zip(&[member("excerpt.dat", SCHEDULER)]))["records"],
        1
    );
}

#[test]
fn a_members_date_gives_the_year_that_its_log_lacks() {
    let got = report(tar(&[member("api.log", SCHEDULER)]));
    assert_eq!(got["start"], "2025-05-14T09:13:00.000000Z");
}

#[test]
fn a_path_may_lead_into_an_archive() {
    let folder = tempdir().unwrap();
    let runs = [
        member("one/kube-apiserver.log", openstack(Pace::Usual)),
        member("two/kube-apiserver.log", cluster().text()),
    ];
    let archive = write(&folder, "runs.zip", zip(&runs));
    assert_eq!(
        timeline(report_of_paths(&[&archive.join("one")])),
        timeline(report(openstack(Pace::Usual)))
    );
    let missing = try_read(vec![Operand::Path(archive.join("three"))]).err();
    assert!(
        matches!(missing, Some(InputError::Missing(_))),
        "{missing:?}"
    );
}

#[test]
fn an_archive_beside_its_extracted_files_adds_nothing() {
    let mut members = artifacts();
    let expected = without_roots(&report_of_folder(&members));
    members.push(member("logs.tar", tar(&members)));
    assert_eq!(without_roots(&report_of_folder(&members)), expected);
}

#[test]
fn a_cut_archive_gives_what_it_has_and_says_so() {
    let members = artifacts();
    let whole = report(tar(&members))["records"].as_u64().unwrap();
    for (name, bytes) in [
        ("a.tar", tar(&members)),
        ("a.tar.gz", gzip(tar(&members))),
        // xz gives nothing of a block that is cut, and so small an archive would have only one.
        (
            "a.tar.xz",
            tar(&members).chunks(4 << 10).flat_map(xz).collect(),
        ),
        ("a.zip", zip(&members)),
        (
            "deflated.zip",
            streamed_zip(&members, CompressionMethod::Deflated),
        ),
        (
            "stored.zip",
            streamed_zip(&members, CompressionMethod::Stored),
        ),
    ] {
        let cut = &bytes[..bytes.len() * 2 / 3];
        for got in [report_of_file(name, cut), report(cut)] {
            let records = got["records"].as_u64().unwrap();
            assert!((whole / 4..whole).contains(&records), "{name}: {records}");
            assert!(got["files"].to_string().contains("pods.json"), "{name}");
            assert!(
                notices(&got).contains("was read in part: it is damaged or cut short"),
                "{name}"
            );
            assert!(
                rows(&got["findings"], "kind").contains(&"gap".to_owned()),
                "{name}"
            );
        }
    }
}

#[test]
fn a_cut_zstd_file_gives_its_whole_blocks() {
    let mut log = cluster();
    for number in 0..6000 {
        log.wait(1).log('I', "a.go:1", &format!("line {number}"));
    }
    let bytes = zstd(log.text().as_bytes());
    let got = report(&bytes[..bytes.len() - 20]);
    assert!(got["records"].as_u64().unwrap() > 4000);
    assert!(notices(&got).contains("damaged or cut short"));
}

#[test]
fn a_tar_that_is_cut_between_members_says_so_too() {
    let bytes = tar(&artifacts());
    let got = report(&bytes[..bytes.len() - 1024]);
    assert!(notices(&got).contains("cut short (it ends too soon)"));
    assert!(rows(&got["findings"], "kind").contains(&"damaged-input".to_owned()));
}

#[test]
fn an_archive_with_nothing_to_read_is_refused_by_name() {
    let notes = [member("a.txt", "one"), member("b.txt", "two")];
    for bytes in [zip(&[]), zip(&notes), tar(&notes)] {
        let refusal = refusal_of("notes", &bytes).to_string();
        assert!(refusal.contains("notes: no API server log"), "{refusal}");
    }
}

#[test]
fn an_encrypted_member_is_named() {
    let mut bytes = zip(&[member("api.log", cluster().text())]);
    let directory = bytes
        .windows(4)
        .position(|magic| magic == b"PK\x01\x02")
        .unwrap();
    bytes[directory + 8] |= 1;
    let refusal = refusal_of("a.zip", &bytes).to_string();
    assert!(
        refusal.ends_with("a.zip/api.log was not read: it is encrypted"),
        "{refusal}"
    );
}

#[track_caller]
fn assert_past(refusal: InputError, limit: Limit) {
    let InputError::Unusable(notice) = refusal else {
        panic!("{refusal}");
    };
    assert_eq!(notice.trouble, Trouble::PastLimit(limit));
}

#[test]
fn archives_nest_eight_deep_and_no_deeper() {
    let nested = |depth| {
        let innermost = tar(&[member("api.log", cluster().text())]);
        (1..depth).fold(innermost, |inner, _| tar(&[member("inner.tar", inner)]))
    };
    assert_eq!(rows(&report(nested(8))["starts"], "version"), ["v1.28.9"]);
    assert_past(refusal_of("a.tar", &nested(9)), Limit::Nesting);
}

#[test]
fn what_expands_past_the_limit_is_refused_without_being_read_to_its_end() {
    let mut zeros = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    zeros.write_all(&vec![0; 8 << 20]).unwrap();
    let header = gzip(tar_header("big.log", 4 << 30).as_bytes());
    let bomb = [header, zeros.finish().unwrap().repeat(512)].concat();
    assert_past(refusal_of("a.tar.gz", &bomb), Limit::Ratio);
    assert_past(try_read(vec![stream(bomb)]).err().unwrap(), Limit::Ratio);
}

#[test]
fn a_zip_that_states_too_much_is_refused_and_in_a_folder_costs_only_itself() {
    let mut bytes = zip(&[member("big.log", "small")]);
    let directory = bytes
        .windows(4)
        .position(|magic| magic == b"PK\x01\x02")
        .unwrap();
    bytes[directory + 24..][..4].copy_from_slice(&(1_u32 << 31).to_le_bytes());
    assert_past(refusal_of("a.zip", &bytes), Limit::Ratio);

    let got = report_of_folder(&vec![member("a.zip", bytes), member(LOG, cluster().text())]);
    assert_eq!(rows(&got["starts"], "version"), ["v1.28.9"]);
    assert!(notices(&got).contains("a.zip was not read: it expands to over 256 MiB"));
}

#[test]
fn an_archive_is_not_followed_but_one_that_appears_in_a_followed_folder_is_read() {
    let (folder, log) = (tempdir().unwrap(), cluster().text());
    let bytes = tar(&[member(LOG, log.clone()), member("note.txt", "hello")]);
    let mut tail = Tail::start(Operand::Path(folder.path().into()));
    tail.until(|snapshot| snapshot.status.state == State::Following);
    let path = write(&folder, "a.tar", bytes);
    tail.until_text(&log);

    let ended =
        Tail::start(Operand::Path(path)).until(|snapshot| snapshot.status.state == State::Ended);
    assert_eq!(text_of(&ended), log.trim_end());
    assert_eq!(filtered(&ended, "")["notices"], json!([]));
}

#[test]
fn a_dump_or_an_archive_that_is_cut_is_not_whole() {
    let pod = |number| {
        format!(
            "- apiVersion: v1\n  kind: Pod\n  metadata:\n    creationTimestamp: \"2025-05-14T10:00:00Z\"\n    name: web-{number}\n  status:\n    phase: Pending\n"
        )
    };
    let dump = format!(
        "apiVersion: v1\nitems:\n{}kind: List\n",
        (0..40).map(pod).collect::<String>()
    );
    let mut archive = tar::Builder::new(Vec::new());
    for number in 0..10 {
        let mut header = tar::Header::new_gnu();
        header.set_size(dump.len() as u64);
        archive
            .append_data(&mut header, format!("{number}/pods.yaml"), dump.as_bytes())
            .unwrap();
    }
    let archive = archive.into_inner().unwrap();

    let folder = tempdir().unwrap();
    let damage = |name: &str, content: &[u8]| {
        try_read(vec![Operand::Path(write(&folder, name, content))])
            .unwrap()
            .damage()
    };
    for (name, whole) in [("dump.yaml", dump.as_bytes()), ("dump.tar", &archive)] {
        assert_eq!(damage(name, whole), None);
        for tenths in 2..10 {
            let cut = damage(name, &whole[..whole.len() * tenths / 10]);
            assert!(
                matches!(cut, Some(Incompleteness::Damaged(_))),
                "{name} at {tenths}"
            );
        }
    }
}
