//! The values and manifests that Helm lists under `--debug` and `--dry-run`, Secrets included. None of it is kept.

use std::sync::LazyLock;

use serde::Deserialize;

use super::wording::{Wording, load};
use crate::formats::envelope::after_prefix;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wordings {
    headings: Vec<String>,
    others: Wording,
}

static WORDINGS: LazyLock<Wordings> =
    LazyLock::new(|| load(include_str!("../../../assets/installers/helm_listing.toml")));

/// Must be given every line in turn.
#[derive(Default)]
pub struct HelmListing {
    /// While a listing goes on, what stands before each of its lines.
    prefix: Option<String>,
}

impl HelmListing {
    /// Whether the line is a part of a listing that has no prefix.
    pub fn holds(&mut self, line: &str) -> bool {
        if WORDINGS.headings.iter().any(|heading| heading == line) {
            self.prefix = Some(String::new());
        }
        self.prefix.take_if(|_| !is_yaml(line));
        self.prefix.is_some()
    }

    /// What may be saved of a line. A listing may also be behind another program's prefix, or in a string of JSON.
    pub fn without_listing<'a>(&mut self, line: &'a str) -> &'a str {
        let headings = WORDINGS.headings.iter();
        let heading = headings
            .filter_map(|heading| Some((line.find(heading)?, heading.len())))
            .min();
        if let Some((start, len)) = heading {
            let rest = line[start + len..].trim_end();
            if rest.starts_with(['\\', '"']) || rest.is_empty() {
                let prefix = line[..start].trim_end_matches(['"', ' ']);
                let is_over = rest.len() > r#"","#.len();
                self.prefix = (!is_over).then(|| prefix.to_owned());
                return &line[..start + len];
            }
        }
        let Some(prefix) = &self.prefix else {
            return line;
        };
        // Other commands may print in between.
        let Some(text) = after_prefix(line, prefix) else {
            return line;
        };
        let own = &line[..prefix.len()];
        let text = if own.is_empty() {
            text
        } else {
            text.strip_prefix(' ').unwrap_or(text)
        };
        if is_yaml(text) {
            return own;
        }
        self.prefix = None;
        line
    }
}

/// Whether the line could be one of a YAML document, and is not known to be an installer's.
fn is_yaml(line: &str) -> bool {
    if line.is_empty()
        || line.starts_with([' ', '\t', '#', '-', '{', '}', '"', '\''])
        || line == "null"
    {
        return !line.starts_with("##[");
    }
    let first_word = line.split(' ').next().unwrap_or_default();
    let has_key =
        first_word.ends_with(':') || WORDINGS.headings.iter().any(|heading| heading == line);
    has_key && !WORDINGS.others.matches(line)
}
