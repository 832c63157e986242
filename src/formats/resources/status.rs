//! An object's status, as the predicates of the rules look at it.

use serde_json::Value;

use super::path::{self, Field, FieldPath};
use super::rule::{Conventions, KindRule};
use crate::base::time::Time;
use crate::formats::objects::object;
use crate::formats::objects::scalar::{Stamp, Text};

pub const CONDITION_KEYS: [&str; 10] = [
    "type",
    "phase",
    "status",
    "reason",
    "message",
    "severity",
    "observedGeneration",
    "lastTransitionTime",
    "lastUpdateTime",
    "timestamp",
];

pub struct Condition {
    pub name: Text,
    pub status: Text,
    pub reason: Text,
    pub message: Text,
    pub severity: Text,
    pub generation: Option<i64>,
    pub time: Option<Time>,
    /// The list is a log, in which a later entry has the same type.
    pub is_outdated: bool,
    /// The name, the status and the reason in lower case, in which rules compare them.
    pub folded: [String; 3],
}

impl Condition {
    fn new(entry: &Value) -> Self {
        // OLM's conditions have a phase in place of a type.
        let name = path::text(entry.get("type").unwrap_or(&entry["phase"]));
        // Argo CD's have no status, and YAML reads a bare True as a boolean.
        let status = match &entry["status"] {
            Value::Null | Value::Bool(true) => Text::new("True"),
            Value::Bool(false) => Text::new("False"),
            status => path::text(status),
        };
        let reason = path::text(&entry["reason"]);
        let times = ["lastTransitionTime", "lastUpdateTime", "timestamp"];
        Self {
            folded: [&name, &status, &reason].map(|text| text.to_lowercase()),
            name,
            status,
            reason,
            message: path::text(&entry["message"]),
            severity: path::text(&entry["severity"]),
            generation: entry["observedGeneration"].as_i64(),
            time: times.iter().find_map(|key| path::time(&entry[key])),
            is_outdated: false,
        }
    }

    pub fn is_true(&self) -> bool {
        self.status.eq_ignore_ascii_case("true")
    }

    pub fn typed(&self) -> object::Condition {
        object::Condition {
            r#type: self.name.clone(),
            status: self.status.clone(),
            reason: self.reason.clone(),
            message: self.message.clone(),
            last_transition_time: Stamp(self.time),
            ..object::Condition::default()
        }
    }
}

pub struct Status<'a> {
    pub object: &'a Value,
    pub conventions: &'a Conventions,
    pub conditions: Vec<Condition>,
}

impl<'a> Status<'a> {
    pub fn new(object: &'a Value, rule: &KindRule, conventions: &'a Conventions) -> Self {
        let own = object["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten();
        let mut conditions: Vec<Condition> = own.map(Condition::new).collect();
        let mut later = foldhash::HashSet::default();
        for condition in conditions.iter_mut().rev() {
            condition.is_outdated = !later.insert(condition.name.clone());
        }
        // These lists are side by side, one for each listener or parent, so their types repeat.
        let nested = rule.conditions.iter().flat_map(|path| path.fields(object));
        conditions.extend(nested.map(|field| Condition::new(field.value)));
        Self {
            object,
            conventions,
            conditions,
        }
    }

    pub fn present_conditions(&self) -> impl Iterator<Item = &Condition> {
        self.conditions
            .iter()
            .filter(|condition| !condition.is_outdated)
    }

    /// The fields in which operators sum an object up, such as its phase.
    pub fn words(&self) -> impl Iterator<Item = Field<'a>> {
        let fields = self
            .conventions
            .words
            .iter()
            .flat_map(|path| path.fields(self.object));
        fields.filter(|field| field.value.is_string())
    }

    /// How many replicas are ready, and how many are wanted. Nothing unless it counts both.
    pub fn replicas(&self) -> Option<(i64, i64)> {
        let number = |path: &FieldPath| path.number(self.object);
        let ready = self
            .conventions
            .ready_replicas
            .iter()
            .filter_map(number)
            .min()?;
        let wanted = self.conventions.wanted_replicas.iter().find_map(number)?;
        Some((ready, wanted))
    }

    pub fn generation(&self) -> Option<i64> {
        self.object["metadata"]["generation"].as_i64()
    }

    /// Whether its controller has yet to see its latest change. `condition` is the one that calls it ready.
    pub fn is_stale(&self, condition: Option<&Condition>) -> bool {
        let Some(generation) = self.generation() else {
            return false;
        };
        let of_status = || {
            path::scalar(&self.object["status"]["observedGeneration"])?
                .parse()
                .ok()
        };
        let observed = condition
            .and_then(|condition| condition.generation)
            .max(of_status());
        // Zero is what Go writes for a field that the controller never sets.
        observed.is_some_and(|observed| observed != 0 && observed < generation)
    }
}
