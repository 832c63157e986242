//! Cuts a resource down to the fields that its rules name, and judges it by those.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::facts::Facts;
use super::health::Detail;
use super::kinds::{Kinds, conventions};
use super::path;
use super::status::{Condition, Status};
use crate::formats::objects::kind::{Kind, group_of};
use crate::formats::objects::object::{self, Metadata, Object};

impl Kinds {
    /// An object of [`Kind::Other`], with only the fields that are read, cleaned and masked. It is judged as the whole
    /// one would be.
    pub fn trimmed(&self, kind: Kind, whole: &Value) -> Result<Value, serde_json::Error> {
        let paths = self
            .rule(kind)
            .paths(conventions())
            .iter()
            .chain(conventions().paths());
        let mut kept = path::keep(whole, paths);
        let metadata = Metadata::deserialize(with_text_values(&whole["metadata"]))?;
        let mut metadata = serde_json::to_value(metadata)?;
        if let Value::Object(named) = kept
            .pointer_mut("/metadata/annotations")
            .map(Value::take)
            .unwrap_or_default()
        {
            for (key, value) in named {
                metadata["annotations"][key] = value;
            }
        }

        let api_version = match path::text(&whole["apiVersion"]) {
            stated if stated.is_empty() => kind.api_version(),
            stated => stated,
        };
        let mut trimmed = Map::new();
        trimmed.insert("apiVersion".into(), api_version.to_string().into());
        trimmed.insert("kind".into(), kind.into_str().into());
        trimmed.insert("metadata".into(), metadata);
        for part in ["spec", "status"] {
            if let Some(fields) = kept.get_mut(part) {
                trimmed.insert(part.into(), fields.take());
            }
        }
        // A status with none of the fields that are read must not be taken for a missing one.
        if !has_status(whole) {
            trimmed.remove("status");
        } else if let Some(Value::Object(status)) = trimmed.get_mut("status")
            && status.is_empty()
        {
            status.insert("conditions".into(), Value::Array(Vec::new()));
        }
        Ok(trimmed.into())
    }

    /// Reads an object of [`Kind::Other`]. Nothing for one that is ignored, a manifest that no cluster has seen, or one
    /// that has no status and is not known to get one.
    pub fn read(&self, whole: &Value) -> Option<Object> {
        let api_version = path::text(&whole["apiVersion"]);
        let kind = Kind::new(group_of(&api_version), whole["kind"].as_str()?);
        let rule = self.rule(kind);
        let is_created = path::time(&whole["metadata"]["creationTimestamp"]).is_some();
        let awaits_status = is_created && !rule.ready.is_empty();
        let has_name = whole["metadata"].get("name").is_some();
        if !matches!(kind, Kind::Other(_)) || !has_name {
            return None;
        }
        if rule.ignored || !has_status(whole) && !awaits_status {
            return None;
        }
        let trimmed = self.trimmed(kind, whole).ok()?;
        let metadata = Metadata::deserialize(&trimmed["metadata"]).ok()?;
        let status = Status::new(&trimmed, rule, conventions());
        let facts = Facts::new(&status, rule, Detail::Whole, version(&metadata));
        Some(Object {
            api_version,
            kind: path::text(&trimmed["kind"]),
            metadata,
            status: object::Status {
                phase: status
                    .words()
                    .map(|word| path::text(word.value))
                    .next()
                    .unwrap_or_default(),
                message: path::text(&trimmed["status"]["message"]),
                conditions: status.conditions.iter().map(Condition::typed).collect(),
                ..object::Status::default()
            },
            resource: Some(Arc::new(facts)),
            ..Object::default()
        })
    }

    /// Judges a resource by the fields that [`Object`] has, unless it has been judged. Those are all that is read of
    /// the core's kinds, and all that a table or a description tells.
    pub fn judge(&self, object: &mut Object) {
        let Some(kind) = object.kind().filter(|kind| kind.is_resource()) else {
            return;
        };
        if object.resource.is_some() {
            return;
        }
        let fields = serde_json::to_value(&*object).unwrap_or_default();
        let rule = self.rule(kind);
        let status = Status::new(&fields, rule, conventions());
        let facts = Facts::new(&status, rule, Detail::Summary, version(&object.metadata));
        object.resource = Some(Arc::new(facts));
    }
}

fn has_status(object: &Value) -> bool {
    object["status"]
        .as_object()
        .is_some_and(|status| !status.is_empty())
}

fn version(metadata: &Metadata) -> u64 {
    metadata.resource_version.parse().unwrap_or(0)
}

/// In YAML that was written by hand, a version or a label's value may be a bare number or a boolean.
fn with_text_values(metadata: &Value) -> Value {
    let text_unless_generation = |(key, value): (&String, &Value)| {
        let value = if key == "generation" && value.is_i64() {
            value.clone()
        } else {
            with_text_values(value)
        };
        (key.clone(), value)
    };
    match metadata {
        Value::Bool(_) | Value::Number(_) => metadata.to_string().into(),
        Value::Object(members) => members.iter().map(text_unless_generation).collect(),
        _ => metadata.clone(),
    }
}
