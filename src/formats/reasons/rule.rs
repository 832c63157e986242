//! One reason: what it matches, the sentence that names the things involved, and what to do next.

use std::sync::OnceLock;

use regex::Regex;
use serde::Deserialize;
use strum::{EnumString, VariantNames};

use super::cause::WaitCause;
use super::template::{Template, Wording};
use crate::base::glob::Glob;

/// What a placeholder can name besides a group of the rule's pattern. `docs/reasons.md` defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Fact {
    Namespace,
    Name,
    Object,
    Pod,
    RestartedPod,
    DeletedPod,
    Container,
    Finished,
    Image,
    Node,
    Claim,
    Scheduler,
    Gates,
    Selector,
    CordonedNodes,
    TaintedNodes,
    Cpu,
    Memory,
    MemoryLimit,
    Ports,
    HostPorts,
    ProbePort,
    StrayProbePort,
}

/// A regular expression that is compiled when it is first needed.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
struct Pattern {
    source: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self {
            source,
            compiled: OnceLock::new(),
        }
    }
}

impl Pattern {
    fn regex(&self) -> Result<&Regex, &regex::Error> {
        self.compiled
            .get_or_init(|| Regex::new(&self.source))
            .as_ref()
    }
}

/// The names and texts of a pattern's groups.
pub type Captured = Vec<(String, String)>;

/// A condition that is left out holds for all waits.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReasonRule {
    name: Template,
    causes: Option<Vec<WaitCause>>,
    kinds: Option<Vec<Glob>>,
    codes: Option<Vec<Glob>>,
    containers: Option<Vec<Glob>>,
    message: Option<Pattern>,
    log: Option<Pattern>,
    /// A match that holds this does not count.
    unless: Option<Pattern>,
    /// A clause, to follow what the object is doing and a colon.
    pub says: Wording,
    /// A noun phrase, for tables and for waits that are over.
    pub brief: Option<Wording>,
    /// False if `says` leaves nothing in the message to quote.
    quote: Option<bool>,
    #[serde(default)]
    pub next: Vec<Wording>,
}

impl ReasonRule {
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    pub fn quotes(&self) -> bool {
        self.quote.unwrap_or(true)
    }

    /// Its pattern is for the errors in a container's log, and not for a wait's message.
    pub fn reads_log(&self) -> bool {
        self.log.is_some()
    }

    pub fn applies_to(&self, cause: WaitCause, kind: &str, code: &str, container: &str) -> bool {
        let allows = |globs: &Option<Vec<Glob>>, value| {
            globs
                .as_ref()
                .is_none_or(|globs| globs.iter().any(|glob| glob.matches(value)))
        };
        self.causes
            .as_ref()
            .is_none_or(|causes| causes.contains(&cause))
            && allows(&self.kinds, kind)
            && allows(&self.codes, code)
            && allows(&self.containers, container)
    }

    /// Nothing if its pattern does not match `text`.
    pub fn capture(&self, text: &str) -> Option<Captured> {
        let Some(pattern) = self.pattern() else {
            return Some(Vec::new());
        };
        let regex = pattern.regex().ok()?;
        let unless = self.unless.as_ref().and_then(|unless| unless.regex().ok());
        let found = regex
            .captures_iter(text)
            .find(|found| unless.is_none_or(|unless| !unless.is_match(&found[0])))?;
        let group = |name: &str| {
            let value = found.name(name)?.as_str();
            (!value.is_empty()).then(|| (name.to_owned(), value.to_owned()))
        };
        Some(regex.capture_names().flatten().filter_map(group).collect())
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        let wordings = std::iter::once(&self.says)
            .chain(&self.brief)
            .chain(&self.next);
        wordings
            .flat_map(Wording::alternatives)
            .flat_map(Template::placeholders)
    }

    /// The mistake that would keep it from ever matching or from being said, if it has one.
    pub fn check(&self) -> Result<(), String> {
        let mistake = |what: String| format!("the reason {} {what}", self.name());
        if self.message.is_some() && self.log.is_some() {
            return Err(mistake(
                "has both `message` and `log`; write a rule for each".to_owned(),
            ));
        }
        for pattern in self.pattern().into_iter().chain(&self.unless) {
            if let Err(error) = pattern.regex() {
                let error = error.to_string();
                let cause = error
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ");
                return Err(mistake(format!("has an invalid pattern: {cause}")));
            }
        }
        let regex = self.pattern().and_then(|pattern| pattern.regex().ok());
        let is_group = |name| {
            regex.is_some_and(|regex| regex.capture_names().any(|group| group == Some(name)))
        };
        match self
            .placeholders()
            .find(|name| name.parse::<Fact>().is_err() && !is_group(name))
        {
            Some(name) => Err(mistake(format!(
                "uses {{{name}}}, which is neither a group of its pattern nor one of: {}",
                Fact::VARIANTS.join(", ")
            ))),
            None => Ok(()),
        }
    }

    fn pattern(&self) -> Option<&Pattern> {
        self.message.as_ref().or(self.log.as_ref())
    }
}
