//! Reads the documents whose kinds have no fixed fields. Which of theirs are kept is for the rules to say.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value, json};

use super::kind::{Kind, group_of};
use super::object::Object;
use super::scalar::Text;
use crate::formats::observation::Observation;
use crate::formats::resources::Kinds;

/// They are large, and no rule could want them: a chart's values may hold any credential.
pub const NEVER_READ: [&str; 3] = ["managedFields", "values", "valuesObject"];

/// What can be read of any object or of a watch's event, whatever the types of its other fields.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TypeMeta {
    api_version: Text,
    kind: Text,
    object: Option<Box<TypeMeta>>,
}

impl TypeMeta {
    pub fn is_custom(&self, kinds: &Kinds) -> bool {
        if self.kind.is_empty() {
            return self
                .object
                .as_ref()
                .is_some_and(|object| object.is_custom(kinds));
        }
        // A file of settings may have a kind too, but has no version of an API.
        if self.api_version.is_empty() {
            return false;
        }
        let kind = Kind::new(group_of(&self.api_version), &self.kind);
        matches!(kind, Kind::Other(_)) && !kinds.is_ignored(kind)
    }
}

/// An object, or a watch's event with its object.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Untyped {
    api_version: Value,
    kind: Value,
    metadata: Section,
    spec: Section,
    status: Section,
    r#type: Value,
    object: Option<Box<Untyped>>,
}

impl Untyped {
    fn into_value(self) -> Value {
        let mut object = json!({ "apiVersion": self.api_version, "kind": self.kind });
        object["metadata"] = self.metadata.0.into();
        object["spec"] = self.spec.0.into();
        object["status"] = self.status.0.into();
        object
    }

    pub fn observe(mut self, kinds: &Kinds) -> Option<Observation> {
        let is_deletion = self.r#type == "DELETED";
        let whole = self
            .object
            .take()
            .map_or(self, |object| *object)
            .into_value();
        let object = Box::new(kinds.read(&whole)?);
        Some(if is_deletion {
            Observation::Deleted(object)
        } else {
            Observation::Object(object)
        })
    }
}

/// A map without the keys that are [`NEVER_READ`].
#[derive(Default)]
struct Section(Map<String, Value>);

impl<'de> Deserialize<'de> for Section {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Section {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map or null")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    /// A few kinds have one word for a status.
    fn visit_str<E>(mut self, word: &str) -> Result<Self, E> {
        self.0.insert("status".to_owned(), word.into());
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if NEVER_READ.contains(&key.as_str()) {
                map.next_value::<IgnoredAny>()?;
            } else {
                self.0.insert(key, map.next_value()?);
            }
        }
        Ok(self)
    }
}

/// An object of any kind as the JSON of only the fields that bringup reads, cleaned and masked. `kind` is for an item
/// of a typed list, which states none.
pub fn trimmed_json(kinds: &Kinds, kind: Kind, object: &[u8]) -> Result<String, serde_json::Error> {
    if !matches!(kind, Kind::Other(_)) {
        let object: Object = serde_json::from_slice(object)?;
        return serde_json::to_string(&object.stated_as(kind));
    }
    let whole = serde_json::from_slice::<Untyped>(object)?.into_value();
    Ok(kinds.trimmed(kind, &whole)?.to_string())
}
