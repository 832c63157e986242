//! The pods' logs that `kubectl cluster-info dump` writes between its lists of objects.

use bstr::ByteSlice;

use super::LogWindow;
use super::tail::{LogTail, last_lines};
use crate::formats::etcd;
use crate::formats::format::{Claim, Format, Line};
use crate::formats::objects::scalar::Text;
use crate::formats::observation::{Observation, Observations};
use crate::input::Trouble;

#[derive(Default)]
pub struct DumpedLogs {
    /// The log that is being read, still without its lines, and the line at which it began.
    current: Option<(u32, LogTail)>,
    window: LogWindow,
}

impl Format for DumpedLogs {
    /// One of the logs is the API server's, so all lines are shared.
    fn read(&mut self, line: Line, out: &mut Observations) -> Claim {
        if let Some(names) = line.text().strip_prefix(b"==== START logs for container ") {
            self.end_log(out);
            self.current = banner(&names.to_str_lossy()).map(|log| (line.number, log));
            return Claim::Shared;
        }
        let Some((_, log)) = &self.current else {
            return Claim::No;
        };
        if log.container == "etcd"
            && let Some(warning) = etcd::warning_in(line.bytes)
        {
            out.push((line.number, Observation::Etcd(warning)));
        }
        match before_last_banner(line) {
            Some(last_line) => {
                self.window.push(last_line);
                self.end_log(out);
            }
            None => self.window.push(line.bytes),
        }
        Claim::Shared
    }

    fn close(&mut self, out: &mut Observations) {
        if let Some((line, log)) = &self.current {
            let cause = format!("it is cut short in the log of pod {}", log.pod);
            out.push((*line, Observation::Trouble(Trouble::PartlyRead(cause))));
        }
        self.end_log(out);
    }
}

impl DumpedLogs {
    fn end_log(&mut self, out: &mut Observations) {
        let window = std::mem::take(&mut self.window);
        if let Some((line, mut log)) = self.current.take() {
            log.lines = window.last_lines();
            out.push((line, Observation::PodLog(log)));
        }
    }
}

/// The logs in the end of a file that has those of all a pod's containers. Empty for any other text.
pub fn dumped_logs(end_of_file: &[u8]) -> Vec<LogTail> {
    let mut logs = Vec::new();
    let mut start = 0;
    let mut offset = 0;
    for bytes in end_of_file.lines_with_terminator() {
        let next = offset + bytes.len();
        if bytes.starts_with(b"==== START logs for container ") {
            start = next;
        } else if let Some((last_line, names)) = bytes
            .trim_ascii_end()
            .split_once_str("==== END logs for container ")
        {
            let lines = last_lines(&end_of_file[start..offset + last_line.len()]);
            logs.extend(banner(&names.to_str_lossy()).map(|log| LogTail { lines, ..log }));
            start = next;
        }
        offset = next;
    }
    logs
}

/// A log that lacks its last line feed has the banner on its last line.
fn before_last_banner(line: Line<'_>) -> Option<&[u8]> {
    let (before, _) = line
        .text()
        .strip_suffix(b" ====")?
        .split_once_str("==== END logs for container ")?;
    Some(before)
}

/// `CONTAINER of pod NAMESPACE/POD ====`
fn banner(names: &str) -> Option<LogTail> {
    let (container, pod) = names.trim_end_matches([' ', '=']).split_once(" of pod ")?;
    let (namespace, pod) = pod.split_once('/')?;
    Some(LogTail {
        namespace: Text::new(namespace),
        pod: Text::new(pod),
        container: Text::new(container),
        lines: Vec::new(),
    })
}
