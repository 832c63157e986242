//! Hands each line of a text to the format that it belongs to. One text may hold several, end to end.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::apiserver::klog;
use super::format::{Claim, Format, Line};
use super::observation::Observations;
use super::{etcd, installers, kubectl, objects, pod_log, recording};
use crate::base::text::literal_regex;

/// A longer line is handed on in pieces.
const PIECE: usize = 64 << 10;
/// No prefix before a record is longer than this.
const PREFIX_LIMIT: usize = 400;

/// Every format, in the order in which they are asked.
fn formats() -> Vec<Box<dyn Format>> {
    vec![
        Box::<recording::Journal>::default(),
        Box::<recording::CommandOutput>::default(),
        Box::<pod_log::DumpedLogs>::default(),
        Box::<etcd::EtcdLog>::default(),
        Box::<objects::Json>::default(),
        Box::<objects::Yaml>::default(),
        Box::<kubectl::Transcript>::default(),
        Box::<installers::Output>::default(),
        Box::<kubectl::ErrorMessage>::default(),
    ]
}

pub struct Scanner {
    formats: Vec<Box<dyn Format>>,
    /// The format that claimed the last line, and how.
    current: Option<(usize, Claim)>,
    /// The line that has not ended yet.
    pending: Vec<u8>,
    is_mid_line: bool,
    line_number: u32,
    has_claims: bool,
    /// Lines with words that no format has claimed. Nothing once a log has shown, whose reader counts those.
    unclaimed_lines: Option<u32>,
}

/// What a scanner has made of some text.
#[derive(Default)]
pub struct Scanned {
    pub observations: Observations,
    /// The text that is left for the reader of API server logs.
    pub rest: Vec<u8>,
    /// That text has a line with a klog header.
    pub has_log_records: bool,
}

impl Default for Scanner {
    fn default() -> Self {
        Self::of(formats())
    }
}

impl Scanner {
    /// For a pod's log, which may quote objects or a playbook's output that are not the install's.
    pub fn for_etcd() -> Self {
        Self::of(vec![Box::<etcd::EtcdLog>::default()])
    }

    fn of(formats: Vec<Box<dyn Format>>) -> Self {
        Self {
            formats,
            current: None,
            pending: Vec::new(),
            is_mid_line: false,
            line_number: 0,
            has_claims: false,
            unclaimed_lines: Some(0),
        }
    }

    /// Whether any format has claimed a line.
    pub fn has_claims(&self) -> bool {
        self.has_claims
    }

    /// See [`Format::needs_end`].
    pub fn needs_end(&self) -> bool {
        self.current
            .is_some_and(|(index, _)| self.formats[index].needs_end())
    }

    pub fn push(&mut self, bytes: &[u8]) -> Scanned {
        let mut scanned = Scanned::default();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            let line = &bytes[start..=end];
            if self.pending.is_empty() {
                self.piece(line, &mut scanned);
            } else {
                self.pending.extend_from_slice(line);
                self.release_pending(&mut scanned);
            }
            start = end + 1;
        }
        self.pending.extend_from_slice(&bytes[start..]);
        // A record that is half written should be on screen, unless it may be a part of another format's text.
        let is_record = klog::starts_record(&self.pending) && !self.needs_end();
        if self.pending.len() > PIECE || self.is_mid_line || is_record {
            self.release_pending(&mut scanned);
        }
        self.formats
            .iter_mut()
            .for_each(|format| format.flush(&mut scanned.observations));
        scanned
    }

    pub fn finish(&mut self) -> Scanned {
        let mut scanned = Scanned::default();
        self.release_pending(&mut scanned);
        self.close_current(&mut scanned.observations);
        for format in &mut self.formats {
            format.end(self.unclaimed_lines.unwrap_or(0), &mut scanned.observations);
        }
        scanned
    }

    fn release_pending(&mut self, scanned: &mut Scanned) {
        let line = std::mem::take(&mut self.pending);
        if !line.is_empty() {
            self.piece(&line, scanned);
        }
    }

    fn piece(&mut self, bytes: &[u8], scanned: &mut Scanned) {
        let continues = std::mem::replace(&mut self.is_mid_line, !bytes.ends_with(b"\n"));
        self.line_number = self.line_number.saturating_add(u32::from(!continues));
        let line = Line {
            bytes,
            number: self.line_number,
            continues,
        };
        let claim = self.offer(line, &mut scanned.observations);
        self.has_claims |= claim != Claim::No;
        if claim != Claim::Own {
            scanned.has_log_records = scanned.has_log_records || has_klog_header(bytes);
            scanned.rest.extend_from_slice(bytes);
        }
        if scanned.has_log_records || claim != Claim::Own && klog::starts_record(bytes) {
            self.unclaimed_lines = None;
        } else if let Some(count) = &mut self.unclaimed_lines
            && claim == Claim::No
            && !continues
            && kubectl::has_words(bytes)
        {
            *count = count.saturating_add(1);
        }
    }

    fn offer(&mut self, line: Line, out: &mut Observations) -> Claim {
        if let Some((index, before)) = self.current {
            let claim = self.formats[index].read(line, out);
            if line.continues {
                return before;
            }
            if claim != Claim::No {
                self.current = Some((index, claim));
                return claim;
            }
            self.close_current(out);
        }
        if line.continues || klog::starts_record(line.bytes) || line.bytes.starts_with(b"Trace[") {
            return Claim::No;
        }
        let mut claims = self
            .formats
            .iter_mut()
            .map(|format| format.read(line, out))
            .enumerate();
        self.current = claims.find(|(_, claim)| *claim != Claim::No);
        self.current.map_or(Claim::No, |(_, claim)| claim)
    }

    fn close_current(&mut self, out: &mut Observations) {
        if let Some((index, _)) = self.current.take() {
            self.formats[index].close(out);
        }
    }
}

pub(super) fn has_klog_header(line: &[u8]) -> bool {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        literal_regex(&format!(
            r#"(?-u){}|\{{"ts":[0-9]|"auditID""#,
            klog::PATTERN
        ))
    });
    HEADER.is_match(&line[..line.len().min(PREFIX_LIMIT)])
}
