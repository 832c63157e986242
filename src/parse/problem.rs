//! Warnings, errors and crashes: their class, their shape, and whether a rule calls them noise.

use std::hash::{BuildHasher, Hasher};

use bstr::ByteSlice;

use super::fields::Fields;
use super::{Class, Level, Line, Problem};
use crate::names::Interner;
use crate::rules::Rules;
use crate::text;

/// Only this much of a message is looked at, or kept as an example.
const MESSAGE_LIMIT: usize = 1000;
/// Messages that agree in this many constant words have the same shape.
const SHAPE_WORDS: usize = 14;

const CLASSES: [(Class, &[&str]); 3] = [
    (Class::Panic, &["Observed a panic", "apiserver panic'd"]),
    (
        Class::Timeout,
        &[
            "imeout or abort while handling",
            "ost-timeout activity",
            "apiserver was unable to write a",
            "Handler timeout",
        ],
    ),
    (
        Class::Etcd,
        &["etcdserver: ", "retrying of unary invoker failed", ":2379", "sql: database", "database is locked"],
    ),
];

/// Whether a line without a header begins the Go runtime's last words.
pub fn is_crash(line: &[u8]) -> bool {
    line.starts_with(b"panic: ") || line.starts_with(b"fatal error: ")
}

/// A problem's message on one line, from the text of its entry.
pub fn message_of(entry: &[u8]) -> String {
    match Line::parse(entry) {
        Some(line) => first_line(&line.sentence()),
        None => first_line(etcd_client_sentence(entry).as_deref().unwrap_or(entry)),
    }
}

fn first_line(sentence: &[u8]) -> String {
    let line = sentence.lines().next().unwrap_or_default();
    text::clean_line(line[..line.len().min(MESSAGE_LIMIT)].trim_ascii())
}

/// The etcd client logs JSON of its own, whatever the server's format.
pub fn etcd_client_sentence(entry: &[u8]) -> Option<Vec<u8>> {
    let members = entry.starts_with(b"{").then_some(Fields::Json(entry))?;
    let (message, error) = (members.get(b"msg")?, members.get(b"error")?);
    members.get(b"target").map(|_| [&*message.text(), b": ", &error.text()].concat())
}

pub fn parse(sentence: &[u8], file: &[u8], level: Level, rules: &Rules, names: &mut Interner) -> Problem {
    let message = first_line(sentence);
    let program = rules.program_of(&file.to_str_lossy()).map(|index| index as u8);
    let api_service = api_service(&message).filter(|_| program.is_none());
    let class = if level == Level::Fatal || message.starts_with("command failed") {
        Class::Crash
    } else if api_service.is_some() {
        Class::ApiService
    } else {
        let known = CLASSES.iter().find(|(_, phrases)| phrases.iter().any(|phrase| message.contains(phrase)));
        known.filter(|_| program.is_none()).map_or(Class::Other, |(class, _)| *class)
    };
    let noise = rules.noise_rule(&message).filter(|_| class != Class::Crash).map(|index| index as u16);
    let subject = names.intern(api_service.unwrap_or_default().as_bytes());
    Problem { shape: shape(file, &message), class, subject, noise, program }
}

/// The `VERSION.GROUP` that the aggregator could not reach.
fn api_service(message: &str) -> Option<&str> {
    let openings = ["loading OpenAPI spec for \"", "Error updating APIService \"", "failed to download "];
    let name = match openings.iter().find_map(|opening| message.strip_prefix(opening)) {
        Some(rest) => rest.split(['"', ':']).next()?,
        None => message.split_once(" failed with: ")?.0,
    };
    let versioned = matches!(name.as_bytes(), [b'v', b'0'..=b'9', ..]) && name.contains('.') && !name.contains(' ');
    // A conflict on writing the status says nothing about availability.
    (versioned && !message.contains("Operation cannot be fulfilled")).then_some(name)
}

/// Hashes the words that a format string would hold: no numbers, paths, dotted or quoted names, or values.
fn shape(file: &[u8], message: &str) -> u32 {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    hasher.write(file);
    let mut after_colon_or_type = false;
    let words: Vec<&str> = message.split_ascii_whitespace().collect();
    let constant = words.iter().enumerate().filter(|&(index, word)| {
        // What ends a message after a colon, or after "cacher", is a name.
        let named = std::mem::replace(&mut after_colon_or_type, word.ends_with(':') || *word == "cacher");
        let word = word.trim_end_matches([':', ',', '.', ';', '!']);
        let plain = word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'\'');
        plain && !(named && index + 1 == words.len())
    });
    constant.take(SHAPE_WORDS).for_each(|(_, word)| hasher.write(word.as_bytes()));
    hasher.finish() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_numbers_do_not_change_a_shape() {
        let of = |message| shape(b"cacher.go", message);
        assert_eq!(
            of("cacher (pods): failed to list *core.Pod: \"a\" at 10.0.0.1: no leader; reinitializing..."),
            of(
                "cacher (trees.example.com): failed to list example.com/v1, Kind=Tree: \"b\" at 10.0.0.2: no leader; reinitializing..."
            ),
        );
        assert_eq!(of("unrecognized feature gate: Red"), of("unrecognized feature gate: Blue"));
        assert_ne!(of("failed to list x: no leader"), of("failed to list x: request timed out"));
    }

    #[test]
    fn finds_the_aggregated_api_in_each_wording() {
        for message in [
            "v1.gauges.example failed with: failing or missing response from https://x",
            "loading OpenAPI spec for \"v1.gauges.example\" failed with: 503",
            "failed to download v1.gauges.example: 503",
        ] {
            assert_eq!(api_service(message), Some("v1.gauges.example"));
        }
        assert_eq!(api_service("key failed with: open x"), None);
    }
}
