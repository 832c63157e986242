//! The request lines of `-v=3`, in their three shapes: a structured record with the message `HTTP`, the same
//! fields with no message, and the plain sentence of old releases.

use bstr::ByteSlice;

use super::fields::Fields;
use super::line::Line;
use super::row::SLOW;
use crate::base::time::Duration;

#[derive(Default)]
pub(super) struct Http<'a> {
    pub verb: &'a [u8],
    pub uri: &'a [u8],
    pub latency: Duration,
    pub user_agent: &'a [u8],
    /// Only read for a slow request, as is `hijacked`.
    pub audit_id: &'a [u8],
    pub hijacked: bool,
}

impl<'a> Http<'a> {
    #[inline(always)]
    pub fn parse(line: &'a Line) -> Option<Self> {
        match &*line.message {
            b"HTTP" => Self::structured(line.fields),
            message if message.starts_with(b"verb=\"") => Self::structured(Fields::Klog(message)),
            // A method, such as GET.
            message if matches!(message, [b'A'..=b'Z', b'A'..=b'Z', b'A'..=b'Z', ..]) => {
                Self::printed(message)
            }
            _ => None,
        }
    }

    /// Whether the server turned the request in `line` away for lack of capacity. A request that got its turn and then
    /// met a 429, from a cache that is still starting or a disruption budget, has an execution time.
    #[inline(always)]
    pub fn is_throttled(&self, line: &Line) -> bool {
        let (Fields::Klog(fields) | Fields::Json(fields)) = line.fields;
        let is_429 = match fields {
            [] => states_429(&line.message),
            // The status is nearly always the last field.
            [.., b'=', first, second, third] | [.., b':', first, second, third, b'}'] => {
                [*first, *second, *third] == *b"429"
            }
            _ => line
                .fields
                .get(b"resp")
                .is_some_and(|status| status.raw == b"429"),
        };
        is_429
            && line.fields.get(b"apf_execution_time").is_none()
            && !self.uri.contains_str("/eviction")
    }

    #[inline(always)]
    fn structured(all: Fields<'a>) -> Option<Self> {
        let mut rest = all;
        let verb = rest.expected(b"verb", all)?;
        let uri = rest.expected(b"URI", all)?;
        let latency = Duration::parse(rest.expected(b"latency", all)?)?;
        let user_agent = rest
            .expected(b"userAgent", all)
            .or_else(|| Some(all.get(b"UserAgent")?.raw));
        let mut http = Self {
            verb,
            uri,
            latency,
            user_agent: user_agent.unwrap_or_default(),
            ..Self::default()
        };
        if latency >= SLOW {
            http.audit_id = all.get(b"audit-ID").unwrap_or_default().raw;
            http.hijacked = all.get(b"hijacked").is_some();
        }
        Some(http)
    }

    /// `METHOD URI: (DURATION) STATUS [AGENT ADDRESS]`, up to 1.17.
    #[inline(never)]
    fn printed(message: &'a [u8]) -> Option<Self> {
        let (verb, rest) = message.split_once_str(b" ")?;
        let (uri, rest) = rest
            .split_once_str(b": (")
            .filter(|(uri, _)| uri.starts_with(b"/"))?;
        let (latency, rest) = rest.split_once_str(b") ")?;
        // A stack and the server's answer may come between the status and the client.
        let last_line = rest.lines().next_back().unwrap_or_default();
        let user_agent = last_line.rsplit_once_str(b" [").unwrap_or_default().1;
        let hijacked = rest.starts_with(b"hijacked");
        Some(Self {
            verb,
            uri,
            latency: Duration::parse(latency)?,
            user_agent,
            audit_id: &[],
            hijacked,
        })
    }
}

/// For the shapes that have their status in the message, where the client or a stack may follow it.
#[inline(never)]
fn states_429(message: &[u8]) -> bool {
    let status = if message.starts_with(b"verb=") {
        message.split_once_str(" resp=")
    } else {
        let after_uri = message.split_once_str(": (").unwrap_or_default().1;
        after_uri.split_once_str(") ")
    };
    status.is_some_and(|(_, status)| status.starts_with(b"429"))
}
