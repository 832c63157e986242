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
            // GET, POST, PUT, PATCH or DELETE.
            message if matches!(message, [b'G' | b'P' | b'D', b'A'..=b'Z', ..]) => {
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
            [] => line.message.contains_str(") 429 ") || line.message.ends_with(b" resp=429"),
            _ => fields.ends_with(b" resp=429") || fields.ends_with(b"\"resp\":429}"),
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
        let user_agent = rest.rsplit_once_str(b" [").unwrap_or_default().1;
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
