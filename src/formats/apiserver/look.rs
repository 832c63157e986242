//! Says whether a file is an API server's log, from its start.

use std::io::{self, BufRead};
use std::sync::LazyLock;

use bstr::ByteSlice;
use bstr::io::BufReadExt;
use regex::bytes::Regex;

use super::frame::Framer;
use super::klog;
use super::opening::{Fingerprint, fingerprints};
use super::paths::{is_named_for_api_server, is_system_log};
use super::wordings::WORDINGS;
use crate::base::text::literal_regex;
use crate::input::{Progress, TailedFile};

/// How far into a file its first record is looked for. A dump or a system log opens with other things.
const LOG_LIMIT: u64 = 256 << 10;
const DUMP_LIMIT: u64 = 64 << 20;
/// Those limits count bytes on disk, unless a file is compressed more than this many times.
const USUAL_COMPRESSION: u64 = 16;
/// Files that share this many records in a row are copies of one log.
const FIRST_RECORDS: usize = 3;

#[derive(Clone, Default)]
pub struct Look {
    pub first_records: Vec<Fingerprint>,
    /// This holds without a first record if the server exited before it wrote one.
    pub has_records: bool,
    pub is_audit: bool,
    /// It has a line that no other component of Kubernetes writes.
    pub has_signature: bool,
    /// Another component whose own log it has. An API server's may follow that: see [`start_of_server_log`].
    pub other_program: Option<&'static str>,
}

impl Look {
    pub fn at(file: &mut TailedFile) -> Self {
        let mut look = Self::default();
        let mut framer = Framer::default();
        if is_named_for_api_server(&file.path) {
            framer.trust_origin();
        }
        let mut limit = if is_system_log(&file.path) {
            DUMP_LIMIT
        } else {
            LOG_LIMIT
        };
        // One process runs several components, or a dump has sections that the framer tells apart.
        let mut is_shared = false;
        let mut text_len = 0;
        let mut buffer = vec![0; 32 << 10];
        while let Progress::Read(len) = file.read(&mut buffer) {
            let bytes = &buffer[..len];
            let has_any =
                |phrases: &[String]| phrases.iter().any(|phrase| bytes.contains_str(phrase));
            look.has_signature |= has_any(&WORDINGS.signatures);
            is_shared |= has_any(&WORDINGS.hosts);
            let other = WORDINGS
                .other_logs
                .iter()
                .find(|(_, phrases)| has_any(phrases));
            look.other_program = look
                .other_program
                .or(other.map(|(program, _)| program.as_str()));
            if has_any(&WORDINGS.dump_signatures) {
                look.has_signature = true;
                is_shared = true;
                limit = DUMP_LIMIT;
            }
            if look.first_records.len() < FIRST_RECORDS {
                framer.push(bytes);
                look.note(&framer.take());
            }
            text_len += len as u64;
            let is_far_enough = file.offset() > limit || text_len > limit * USUAL_COMPRESSION;
            if (!look.first_records.is_empty() && look.has_signature) || is_far_enough {
                break;
            }
        }
        look.note(&framer.finish());
        look.has_records = framer.has_records() || !look.first_records.is_empty();
        look.other_program.take_if(|_| is_shared);
        look
    }

    fn note(&mut self, blocks: &[super::frame::Block]) {
        if self.first_records.is_empty() {
            self.is_audit = blocks
                .iter()
                .any(|block| block.text.contains_str("\"auditID\""));
        }
        let wanted = FIRST_RECORDS - self.first_records.len();
        self.first_records.extend(fingerprints(blocks).take(wanted));
    }
}

/// The offset at which an API server's log begins in a text that has another component's. Nothing if there is none.
///
/// It begins with the records of the process that first writes what only an API server does.
pub fn start_of_server_log(mut text: impl BufRead) -> io::Result<Option<u64>> {
    /// Every container's process has this id, so it does not show that two programs are one.
    const CONTAINER_PID: &[u8] = b"1";
    static OWN: LazyLock<Regex> =
        LazyLock::new(|| any_of(WORDINGS.signatures.iter().chain(&WORDINGS.request_signs)));
    static OTHER: LazyLock<Regex> =
        LazyLock::new(|| any_of(WORDINGS.other_logs.values().flatten()));

    let mut offset = 0;
    let mut pid = Vec::new();
    let mut process_start = 0;
    let mut is_other_process = false;
    let mut has_other_log = false;
    let mut start = None;
    text.for_byte_line_with_terminator(|line| {
        let own_pid = line.fields().nth(2).filter(|_| klog::starts_record(line));
        if let Some(own_pid) = own_pid.filter(|own_pid| *own_pid != pid) {
            pid = own_pid.to_vec();
            process_start = offset;
            is_other_process = false;
        }
        if OWN.is_match(line) {
            start = Some(match own_pid {
                // The framer tells programs apart by their prefixes.
                None => 0,
                Some(_) if !has_other_log => 0,
                Some(CONTAINER_PID) if is_other_process => offset,
                Some(_) => process_start,
            });
        }
        is_other_process |= OTHER.is_match(line);
        has_other_log |= is_other_process;
        offset += line.len() as u64;
        Ok(start.is_none())
    })?;
    Ok(start)
}

fn any_of<'a>(phrases: impl Iterator<Item = &'a String>) -> Regex {
    let escaped: Vec<String> = phrases.map(|phrase| regex::escape(phrase)).collect();
    literal_regex(&escaped.join("|"))
}
