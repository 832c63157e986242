//! The request lines of `-v=3`, in their three shapes.

use bstr::ByteSlice;

use super::Line;
use super::fields::Fields;
use crate::time::Span;

#[derive(Default)]
pub struct Http<'a> {
    pub verb: &'a [u8],
    pub uri: &'a [u8],
    pub latency: Span,
    pub user_agent: &'a [u8],
    /// Only read for a slow request, as is `hijacked`.
    pub audit_id: &'a [u8],
    pub hijacked: bool,
}

impl<'a> Http<'a> {
    #[inline]
    pub fn parse(line: &'a Line) -> Option<Self> {
        match &*line.message {
            b"HTTP" => Self::structured(line.fields),
            message if message.starts_with(b"verb=\"") => Self::structured(Fields::Klog(message)),
            message if matches!(message, [b'G' | b'P' | b'D', b'A'..=b'Z', ..]) => Self::printed(message),
            _ => None,
        }
    }

    #[inline]
    fn structured(fields: Fields<'a>) -> Option<Self> {
        let (mut http, mut latency) = (Self::default(), None);
        for (key, value) in fields {
            match key {
                b"verb" => http.verb = value.raw,
                b"URI" => http.uri = value.raw,
                b"latency" => latency = Span::parse(value.raw),
                b"userAgent" | b"UserAgent" => {
                    http.user_agent = value.raw;
                    if latency.is_some_and(|latency| latency < super::SLOW) && !http.verb.is_empty() {
                        break;
                    }
                }
                b"audit-ID" => http.audit_id = value.raw,
                b"hijacked" => http.hijacked = true,
                _ => {}
            }
        }
        Some(Self { latency: latency?, ..http })
    }

    /// `METHOD URI: (DURATION) STATUS [AGENT ADDRESS]`, up to 1.17.
    fn printed(message: &'a [u8]) -> Option<Self> {
        let (verb, rest) = message.split_once_str(b" ")?;
        let (uri, rest) = rest.split_once_str(b": (").filter(|(uri, _)| uri.starts_with(b"/"))?;
        let (latency, rest) = rest.split_once_str(b") ")?;
        let user_agent = rest.rsplit_once_str(b" [").unwrap_or_default().1;
        let hijacked = rest.starts_with(b"hijacked");
        Some(Self { verb, uri, latency: Span::parse(latency)?, user_agent, audit_id: &[], hijacked })
    }
}
