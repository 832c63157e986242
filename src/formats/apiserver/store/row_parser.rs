//! Makes a row of a line of text, or of a JSON value.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;
use serde_json::Value;

use super::cells::{Cells, is_record};
use super::row::{Row, Source};
use super::vocabulary::{LINE_PATTERNS, Role, VOCABULARY};
use crate::base::text::{literal_regex, strip_escapes};

impl Row {
    /// Reads a line that is a row by itself. The lines of Docker and the journal are not: they are wrappers, which the
    /// framer takes off a live log.
    pub fn from_line(line: &[u8]) -> Option<Self> {
        if !line.starts_with(b"{") {
            return Self::from_text(line);
        }
        let value: Value = serde_json::from_slice(&strip_escapes(line)).ok()?;
        if is_line_of_log(&value) {
            return None;
        }
        Self::from_json(&value, Cells::default()).filter(Self::is_from_store)
    }

    /// `cells` are those that the document states once for all its rows.
    pub(crate) fn from_json(value: &Value, mut cells: Cells) -> Option<Self> {
        if VOCABULARY
            .object_fields
            .iter()
            .any(|field| value.get(field).is_some())
        {
            return None;
        }
        match value {
            Value::String(message) => cells.add_field(Role::Message, 0, message),
            _ => cells.add_json("", value),
        }
        cells.into_row()
    }

    /// Much JSON has a `message`. A store adds a time or a source to it.
    pub(crate) fn is_from_store(&self) -> bool {
        !self.message.is_empty() && (self.time.is_some() || self.source != Source::Unnamed)
    }

    fn from_text(line: &[u8]) -> Option<Self> {
        static LABEL: LazyLock<Regex> =
            LazyLock::new(|| literal_regex(r#"(?-u)([\w.]+)="((?:[^"\\]|\\.)*)""#));
        let groups = LINE_PATTERNS
            .iter()
            .find_map(|pattern| pattern.captures(line))?;
        let mut cells = Cells::default();
        for (group, role) in [
            ("time", Role::Time),
            ("stream", Role::Stream),
            ("message", Role::Message),
        ] {
            if let Some(text) = groups.name(group) {
                cells.add_field(role, 0, &text.as_bytes().to_str_lossy());
            }
        }
        let labels = groups.name("labels").map(|labels| labels.as_bytes());
        for label in LABEL.captures_iter(labels.unwrap_or_default()) {
            let name = format!("labels.{}", label[1].to_str_lossy());
            cells.add_text(&name, &label[2].to_str_lossy());
        }
        cells.into_row()
    }
}

/// A record, or a line in Docker's, a log shipper's or the journal's wrapper.
pub(crate) fn is_line_of_log(value: &Value) -> bool {
    let is_wrapped = ["log", "MESSAGE"]
        .iter()
        .any(|key| value.get(key).is_some_and(Value::is_string));
    is_wrapped || value.as_object().is_some_and(is_record)
}
