//! Makes a stream's lines fit to be saved, one at a time.

use std::borrow::Cow;

use bstr::ByteSlice;
use serde_json::{Map, Value};

use crate::base::text;
use crate::formats::installers::HelmListing;

const AUDITED_BODIES: [&str; 2] = ["requestObject", "responseObject"];
const MASK: &[u8] = b"***";
/// A shorter word of base64 inside a key could be only its last line.
const KEY_LINE_LENGTH: usize = 16;
/// A name that the next line gives a value to is within this many bytes of its line's end.
const NAMING_LENGTH: usize = 128;

/// Masks what [`text::mask`] does, and also a private key or a name and its value that are spread over lines.
#[derive(Default)]
pub struct Redactor {
    helm_listing: HelmListing,
    is_in_key: bool,
    /// The last line, if it may have named a value that stands on the next.
    naming_line: Option<Vec<u8>>,
}

impl Redactor {
    /// For what a command prints. Of a line that redraws itself, only the last state is kept.
    pub fn printed_line(&mut self, line: &[u8]) -> String {
        let line = line.trim_end_with(|character| character == '\r');
        let last_state = line.rsplit_str("\r").next().unwrap_or(line);
        let unescaped = text::strip_escapes(last_state);
        let unescaped = unescaped.to_str_lossy();
        let kept = self.helm_listing.without_listing(&unescaped);
        text::clean_unmasked(&self.masked(kept.as_bytes()))
    }

    /// For an API server's log, which keeps its tabs and its other bytes for the reader of that format.
    pub fn log_line(&mut self, line: &[u8]) -> Vec<u8> {
        self.masked(&without_audited_bodies(line))
    }

    fn masked(&mut self, line: &[u8]) -> Vec<u8> {
        let line = self.without_key(line);
        let masked = match self.naming_line.take() {
            Some(previous) => text::mask_after(&previous, &line),
            None => text::mask(&line).into_owned(),
        };
        let end = &line[line.len().saturating_sub(NAMING_LENGTH)..];
        if ["name", "Name", ": |", ": >"]
            .iter()
            .any(|sign| end.contains_str(sign))
        {
            self.naming_line = Some(end.to_vec());
        }
        masked
    }

    /// A line of a key may follow any prefix, and be quoted. Its last word is what gets masked.
    fn without_key<'a>(&mut self, line: &'a [u8]) -> Cow<'a, [u8]> {
        if let Some(mark) = line.rfind("PRIVATE KEY") {
            let before = &line[..mark];
            self.is_in_key = before.rfind("BEGIN") > before.rfind("END");
            return line.into();
        }
        if !self.is_in_key {
            return line.into();
        }
        let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
        let content =
            line.trim_end_with(|character| character.is_whitespace() || "\"',".contains(character));
        let start = content
            .iter()
            .rposition(|byte| !is_base64(byte))
            .map_or(0, |index| index + 1);
        let word = &content[start..];
        let follows_prose = content[..start]
            .trim_end()
            .last()
            .is_some_and(u8::is_ascii_lowercase);
        let is_key_line = word.len() >= KEY_LINE_LENGTH || !word.is_empty() && !follows_prose;
        if !is_key_line {
            // An encrypted key has a few headers and an empty line. Other text means that the key's end was cut off.
            self.is_in_key = content.is_empty()
                || content.contains_str("Proc-Type")
                || content.contains_str("DEK-Info");
            return line.into();
        }
        [&line[..start], MASK, &line[content.len()..]]
            .concat()
            .into()
    }
}

/// A server that audits to standard output may log whole objects, among them Secrets.
fn without_audited_bodies(line: &[u8]) -> Cow<'_, [u8]> {
    let first_body = AUDITED_BODIES
        .iter()
        .filter_map(|key| line.find(format!("\"{key}\":")))
        .min();
    let Some(first_body) = first_body else {
        return line.into();
    };
    let (prefix, json) = line.split_at(line.find_byte(b'{').unwrap_or_default());
    match serde_json::from_slice::<Map<String, Value>>(json) {
        Ok(mut event) if AUDITED_BODIES.iter().any(|key| event.contains_key(*key)) => {
            event.retain(|key, _| !AUDITED_BODIES.contains(&key.as_str()));
            [prefix, Value::Object(event).to_string().as_bytes()]
                .concat()
                .into()
        }
        _ => line[..first_body].into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(text: &str) -> Vec<String> {
        let mut redactor = Redactor::default();
        text.split('\n')
            .map(|line| redactor.printed_line(line.as_bytes()))
            .collect()
    }

    #[test]
    fn a_key_is_masked_over_its_lines_and_no_further() {
        let lines = printed(
            "  \"-----BEGIN RSA PRIVATE KEY-----\",\n  \"c2VjcmV0c2VjcmV0c2VjcmV0+/aa\",\n  \"Zm9v\",\n  \"-----END RSA PRIVATE KEY-----\"\ndone",
        );
        assert_eq!(lines[1..3], ["  \"***\",", "  \"***\","]);
        assert_eq!(lines[4], "done");
    }

    #[test]
    fn a_key_without_an_end_does_not_swallow_the_rest() {
        let lines =
            printed("-----BEGIN PRIVATE KEY-----\nc2VjcmV0c2VjcmV0c2VjcmV0\nTASK [next] ***\ndone");
        assert_eq!(lines[1..], ["***", "TASK [next] ***", "done"]);
    }

    #[test]
    fn colours_and_redrawn_states_are_dropped() {
        assert_eq!(
            printed("10%\r\x1b[32m100%\x1b[0m token=abc123\r"),
            ["100% token=***"]
        );
    }

    #[test]
    fn an_audit_event_loses_its_bodies() {
        let mut redactor = Redactor::default();
        let event = br#"2026-01-01T00:00:00Z {"auditID":"1","requestObject":{"data":{"a":"aHVudGVyMg=="}},"verb":"create"}"#;
        assert_eq!(
            redactor.log_line(event).as_bstr(),
            r#"2026-01-01T00:00:00Z {"auditID":"1","verb":"create"}"#
        );
        assert_eq!(
            redactor.log_line(&event[..75]).as_bstr(),
            r#"2026-01-01T00:00:00Z {"auditID":"1","#
        );
    }
}
