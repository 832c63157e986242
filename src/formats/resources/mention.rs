//! The wordings in which controllers name what they wait for.

use std::sync::OnceLock;

use regex::Regex;
use serde::Deserialize;

use super::links::{Link, Role, Target};
use crate::formats::objects::kind::Kind;
use crate::formats::objects::scalar::Text;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mention {
    role: Role,
    /// It has the group `name`, and may have `namespace` and `kind`.
    pattern: String,
    /// For a wording that names no kind. Without it, that is the speaker's own.
    kind: Option<Text>,
    #[serde(skip)]
    regex: OnceLock<Regex>,
}

impl Mention {
    pub fn links(&self, speaker: Kind, message: &str) -> Vec<Link> {
        let regex = self
            .regex
            .get_or_init(|| Regex::new(&self.pattern).expect("the built-in wordings are valid"));
        let links = regex.captures_iter(message).map(|captures| {
            let part = |name| captures.name(name).map(|found| Text::new(found.as_str()));
            let target = Target {
                kind: part("kind")
                    .or_else(|| self.kind.clone())
                    .unwrap_or_else(|| Text::new(speaker.into_str())),
                namespace: part("namespace").unwrap_or_default(),
                name: part("name").unwrap_or_default(),
            };
            Link {
                role: self.role,
                target,
                wave: None,
            }
        });
        links.collect()
    }
}
