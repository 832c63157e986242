//! Finds the line that says what went wrong, among all that a failed command printed.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::wording::load;

/// This many of a command's last lines are searched.
const LINES: usize = 80;
/// In bytes. The rest of a line is not kept.
const LINE_LIMIT: usize = 2000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wordings {
    noise: Patterns,
    errors: Vec<Patterns>,
    time_out: Patterns,
    cause: Patterns,
}

/// Regular expressions, any of which may match.
#[derive(Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Patterns(pub Regex);

impl TryFrom<Vec<String>> for Patterns {
    type Error = regex::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, regex::Error> {
        Regex::new(&format!("(?:{})", patterns.join(")|(?:"))).map(Self)
    }
}

static WORDINGS: LazyLock<Wordings> =
    LazyLock::new(|| load(include_str!("../../../assets/installers/errors.toml")));

fn meaningful_lines(text: &str) -> Vec<&str> {
    let lines = text.split(['\n', '\r']).map(str::trim);
    lines
        .filter(|line| line.contains(char::is_alphanumeric) && !WORDINGS.noise.0.is_match(line))
        .collect()
}

/// The last line of the clearest kind of error that the text has.
pub fn error_line(text: &str) -> Option<String> {
    let lines = meaningful_lines(text);
    let index = WORDINGS
        .errors
        .iter()
        .find_map(|kind| lines.iter().rposition(|line| kind.0.is_match(line)))?;
    Some(with_cause(with_sequel(&lines[index..]), &lines))
}

/// How a message begins.
pub fn first_line(text: &str) -> Option<String> {
    let lines = meaningful_lines(text);
    (!lines.is_empty()).then(|| with_sequel(&lines))
}

pub fn last_line(text: &str) -> Option<String> {
    meaningful_lines(text).pop().map(str::to_owned)
}

/// The first line, and the next too if the first only announces it.
fn with_sequel(lines: &[&str]) -> String {
    match lines {
        [first, next, ..] if first.ends_with(':') => {
            format!("{first} {}", next.trim_start_matches(['*', '-', ' ']))
        }
        _ => lines.first().copied().unwrap_or_default().to_owned(),
    }
}

/// A time-out does not say why nothing answered, but an earlier line may.
fn with_cause(error: String, lines: &[&str]) -> String {
    if !WORDINGS.time_out.0.is_match(&error) || WORDINGS.cause.0.is_match(&error) {
        return error;
    }
    match lines
        .iter()
        .rev()
        .find_map(|line| WORDINGS.cause.0.find(line))
    {
        Some(cause) => format!("{error}, after {}", cause.as_str()),
        None => error,
    }
}

/// The last lines that a command printed.
#[derive(Default)]
pub struct RecentLines(VecDeque<String>);

impl RecentLines {
    pub fn push(&mut self, line: &str) {
        let mut kept = String::new();
        if self.0.len() == LINES {
            kept = self.0.pop_front().unwrap_or_default();
            kept.clear();
        }
        kept.push_str(&line[..line.floor_char_boundary(LINE_LIMIT)]);
        self.0.push_back(kept);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn last_error(&self) -> Option<String> {
        let lines: Vec<&str> = self.0.iter().map(String::as_str).collect();
        error_line(&lines.join("\n"))
    }
}
