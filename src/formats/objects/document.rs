//! What the text of one object tells.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::custom::{TypeMeta, Untyped};
use super::damage::{DEPTH_LIMIT, Damage};
use super::event::Event;
use super::object::{Kind, Metadata, Object};
use super::release::{Listed, Release};
use super::scalar::Text;
use super::yaml_pruning::{pruned, pruned_custom};
use crate::base::text::literal_regex;
use crate::formats::kubectl::error_in_place_of_output;
use crate::formats::observation::Observation;
use crate::formats::resources::Kinds;

/// A watch's event has named its object within this many bytes.
const WATCH_HEAD: usize = 200;
/// Neither a row of `helm list` nor a Secret's metadata is longer than this.
const RELEASE_LIMIT: usize = 64 << 10;
/// Aliases may add this many of YAML's nodes for each byte of a document, up to [`MOST_ALIASED_NODES`].
const ALIASED_NODES_PER_BYTE: usize = 10;
const MOST_ALIASED_NODES: usize = 1_000_000;
/// And they may make its text this many times as long.
const ALIASED_BYTES_PER_BYTE: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Yaml(Layout),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Object,
    /// One or more items of a sequence, with their dashes.
    Items,
    /// A whole list, with its `items` key.
    List,
}

pub struct Document {
    /// Where it begins in its source.
    pub line: u32,
    pub syntax: Syntax,
    pub text: Vec<u8>,
}

/// What one object, or one event of a watch, tells. `line` is for the message if it cannot be read.
pub fn observe_json(text: &[u8], line: u32, kinds: &Kinds) -> Vec<Observation> {
    Document {
        line,
        syntax: Syntax::Json,
        text: text.to_vec(),
    }
    .observe(kinds)
}

#[derive(Deserialize)]
struct WatchEvent {
    #[serde(default)]
    r#type: Text,
    object: Object,
}

#[derive(Deserialize)]
struct List<T> {
    items: Option<Vec<T>>,
}

/// What can be read of any document, whatever the types of its other fields.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Heading {
    api_version: Text,
    kind: Text,
    metadata: Option<IgnoredAny>,
}

/// What the API server answers in place of an object.
#[derive(Deserialize)]
struct Failure {
    message: Text,
}

impl Document {
    pub fn observe(self, kinds: &Kinds) -> Vec<Observation> {
        let pruned = (self.syntax != Syntax::Json).then(|| self.with_text(pruned(&self.text)));
        let typed = pruned.as_ref().unwrap_or(&self);
        let mut observations = typed.as_built_in();
        // Pods are most of any dump, and are parsed only once.
        let is_unread = |observation: &Observation| matches!(observation, Observation::Irrelevant);
        if (observations.is_empty() || observations.iter().any(is_unread))
            && typed.has_custom(kinds)
        {
            let custom = self.as_custom(kinds);
            observations.retain(|observation| custom.is_empty() || !is_unread(observation));
            observations.extend(custom);
        }
        for observation in &mut observations {
            if let Observation::Object(object) | Observation::Deleted(object) = observation {
                kinds.judge(object);
            }
        }
        observations
    }

    fn with_text(&self, text: Vec<u8>) -> Self {
        Self { text, ..*self }
    }

    fn has_custom(&self, kinds: &Kinds) -> bool {
        let types = self.parse::<TypeMeta>().unwrap_or_default();
        types.iter().any(|stated| stated.is_custom(kinds))
    }

    fn as_custom(&self, kinds: &Kinds) -> Vec<Observation> {
        let objects = match self.syntax {
            Syntax::Json => self.parse::<Untyped>(),
            Syntax::Yaml(_) => self.with_text(pruned_custom(&self.text)).parse(),
        };
        match objects {
            Ok(objects) => objects
                .into_iter()
                .filter_map(|object| object.observe(kinds))
                .collect(),
            Err(damage) => self.as_damaged(damage),
        }
    }

    fn as_built_in(&self) -> Vec<Observation> {
        if let Some(observations) = self.as_watch_events() {
            return observations;
        }
        match self.parse::<Object>() {
            Ok(objects)
                if objects
                    .iter()
                    .any(|object| !object.metadata.name.is_empty()) =>
            {
                objects
                    .into_iter()
                    .filter_map(|object| self.classify(object))
                    .collect()
            }
            Ok(nameless) => self.as_nameless(nameless.first()),
            Err(damage) if damage.is_past_limit() => vec![damage.at(self.line)],
            Err(damage) => self.as_misfit(damage),
        }
    }

    fn as_watch_events(&self) -> Option<Vec<Observation>> {
        let head = &self.text[..self.text.len().min(WATCH_HEAD)];
        if !head.contains_str("\"object\":") && !head.starts_with(b"object:") {
            return None;
        }
        let observe = |event: WatchEvent| match self.classify(event.object)? {
            Observation::Object(object) if event.r#type == "DELETED" => {
                Some(Observation::Deleted(object))
            }
            observation => Some(observation),
        };
        Some(self.parse().ok()?.into_iter().filter_map(observe).collect())
    }

    fn as_nameless(&self, object: Option<&Object>) -> Vec<Observation> {
        match object {
            None => vec![Observation::Irrelevant],
            Some(object) if self.is_empty_list(object) => vec![Observation::Irrelevant],
            // With sorted keys, the name comes after the time of creation.
            Some(object) if object.kind().is_some() && object.created().is_some() => {
                vec![Damage::CutShort.at(self.line)]
            }
            Some(_) => self.as_helm_releases(),
        }
    }

    /// Go writes no items as null, and a typed client leaves out the list's kind.
    fn is_empty_list(&self, nameless: &Object) -> bool {
        nameless.kind.ends_with("List") || self.text.contains_str("\"items\"")
    }

    /// It does not parse as an object, which is damage only if it was meant to be one that bringup reads.
    fn as_misfit(&self, damage: Damage) -> Vec<Observation> {
        match self.parse::<Heading>().as_deref() {
            Ok([heading, ..]) if heading.metadata.is_none() => self.as_helm_releases(),
            Ok([heading]) if heading.kind == "Status" => self.as_failure(),
            Ok([heading])
                if !heading.kind.is_empty()
                    && Kind::stated(&heading.api_version, &heading.kind).is_none() =>
            {
                vec![Observation::Irrelevant]
            }
            _ => self.as_damaged(damage),
        }
    }

    /// A manifest, or a template of one, has no time of creation.
    fn as_damaged(&self, damage: Damage) -> Vec<Observation> {
        static CREATION: LazyLock<Regex> =
            LazyLock::new(|| literal_regex(r#"(?-u)creationTimestamp"? ?: *["']?[0-9]"#));
        Vec::from_iter(CREATION.is_match(&self.text).then(|| damage.at(self.line)))
    }

    fn as_failure(&self) -> Vec<Observation> {
        let failures = self.parse::<Failure>().unwrap_or_default();
        failures
            .iter()
            .map(|failure| error_in_place_of_output(&failure.message))
            .collect()
    }

    /// A row of `helm list`, or the bare metadata of a release's Secret.
    fn as_helm_releases(&self) -> Vec<Observation> {
        if self.text.len() > RELEASE_LIMIT {
            return Vec::new();
        }
        let rows = self.parse::<Listed>().unwrap_or_default();
        let secrets = self.parse::<Metadata>().unwrap_or_default();
        let listed = rows.into_iter().filter_map(Listed::release);
        let stored = secrets.iter().filter_map(Release::of_secret);
        listed.chain(stored).map(Observation::Release).collect()
    }

    fn classify(&self, object: Object) -> Option<Observation> {
        let Some(kind) = object.kind() else {
            return Some(Observation::Irrelevant);
        };
        Some(match kind {
            Kind::Event => Observation::Event(Box::new(Event::of_object(object)?)),
            Kind::Secret => Release::of_secret(&object.metadata)
                .map_or(Observation::Irrelevant, Observation::Release),
            Kind::Other(_) => Observation::Irrelevant,
            // A manifest, which no cluster has seen.
            _ if object.created().is_none() => Observation::Irrelevant,
            _ if self.lacks_status(kind, &object) => Damage::NoStatus.at(self.line),
            _ => Observation::Object(Box::new(object.stated_as(kind))),
        })
    }

    /// YAML that is cut at the end of a line is still valid. The status comes last, and without it a healthy workload
    /// would seem unready.
    fn lacks_status(&self, kind: Kind, object: &Object) -> bool {
        match kind {
            Kind::Pod => object.status.phase.is_empty(),
            Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet | Kind::Job => {
                let has_key = || {
                    ["status:", "status\":"]
                        .iter()
                        .any(|key| self.text.contains_str(key))
                };
                self.syntax != Syntax::Json && !has_key()
            }
            _ => false,
        }
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<Vec<T>, Damage> {
        let text = self.text.to_str_lossy();
        Ok(match self.syntax {
            Syntax::Json => vec![serde_json::from_str(&text)?],
            Syntax::Yaml(Layout::Object) => vec![parse_yaml(&text)?],
            Syntax::Yaml(Layout::Items) => parse_yaml(&text)?,
            Syntax::Yaml(Layout::List) => parse_yaml::<List<T>>(&text)?.items.unwrap_or_default(),
        })
    }
}

/// The text's own nodes are limited by its length. What its aliases add is limited in proportion to that, so that many
/// small documents cost no more than one large one.
pub fn parse_yaml<T: DeserializeOwned>(text: &str) -> Result<T, Damage> {
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: DEPTH_LIMIT,
            max_nodes: usize::MAX,
            max_events: usize::MAX,
            max_total_scalar_bytes: text.len() * ALIASED_BYTES_PER_BYTE,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! {
            max_total_replayed_events: (text.len() * ALIASED_NODES_PER_BYTE).min(MOST_ALIASED_NODES),
        },
    };
    Ok(serde_saphyr::from_str_with_options(text, options)?)
}
