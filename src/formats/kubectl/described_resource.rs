//! Turns the description of a custom resource back into its JSON.
//!
//! kubectl prints such an object field by field, with `lastTransitionTime` as `Last Transition Time`. It does not mark
//! the items of a list, but sorts the keys of each, so a key that sorts no later than the one before begins the next.

use serde_json::{Map, Value};

use super::field::Field;
use super::kinds::capitalised;

const DEEPEST: usize = 12;
/// A list of one item looks like a map. These are the lists that tell a status or a dependency.
const LISTS: [&str; 5] = [
    "conditions",
    "ownerReferences",
    "dependsOn",
    "history",
    "entries",
];

/// `lines` begin with `API Version`, and end before `Events`.
pub fn to_json(lines: &str) -> Value {
    let fields: Vec<Field> = lines
        .lines()
        .map(Field::new)
        .filter(|field| !field.text.is_empty())
        .collect();
    members(&fields, 0)
        .into_iter()
        .collect::<Map<_, _>>()
        .into()
}

fn members(mut fields: &[Field], depth: usize) -> Vec<(String, Value)> {
    let mut members = Vec::new();
    while let Some((field, rest)) = fields.split_first() {
        // The further lines of a message stand at the margin.
        let is_inner = |other: &&Field| {
            other.indentation > field.indentation
                || other.indentation == 0 && !is_top_level(other.key)
        };
        let (inner, after) = rest.split_at(rest.iter().take_while(is_inner).count());
        let key = camel_case(field.key);
        let value = if field.value.is_empty() && !inner.is_empty() && depth < DEEPEST {
            collection(&key, inner, depth + 1)
        } else {
            scalar(&key, *field, inner)
        };
        members.push((key, value));
        fields = after;
    }
    members
}

pub fn is_top_level(key: &str) -> bool {
    matches!(
        key,
        "API Version" | "Kind" | "Metadata" | "Spec" | "Status" | "Operation" | "Events"
    )
}

fn collection(key: &str, fields: &[Field], depth: usize) -> Value {
    if fields.iter().all(|field| field.key == field.text) {
        return fields.iter().map(|field| field.text).collect();
    }
    let members = members(fields, depth);
    let first_key = members.first().map(|(key, _)| key);
    let repeats = members
        .iter()
        .skip(1)
        .any(|(key, _)| Some(key) == first_key);
    if !repeats && !LISTS.contains(&key) {
        return members.into_iter().collect::<Map<_, _>>().into();
    }
    let items = members.chunk_by(|(before, _), (key, _)| before < key);
    items
        .map(|item| item.iter().cloned().collect::<Map<_, _>>())
        .collect()
}

fn scalar(key: &str, field: Field, further_lines: &[Field]) -> Value {
    match (field.stated(), field.value.parse::<i64>()) {
        (text, _) if !further_lines.is_empty() || key == "message" => {
            let lines = std::iter::once(text).chain(further_lines.iter().map(|line| line.text));
            lines.collect::<Vec<_>>().join(" ").into()
        }
        ("", _) => Value::Null,
        ("true", _) => true.into(),
        ("false", _) => false.into(),
        (_, Ok(number)) if !matches!(key, "name" | "resourceVersion") => number.into(),
        (text, _) => text.into(),
    }
}

fn camel_case(label: &str) -> String {
    let mut words = label.split(' ');
    let first = words.next().unwrap_or_default().to_lowercase();
    words.fold(first, |key, word| key + &capitalised(word))
}
