//! A program's format strings, as patterns for its lines.

use serde::Deserialize;
use serde::de::DeserializeOwned;

const MOST_HOLES: usize = 6;

/// # Panics
/// If the file has a mistake, which any test of its installer would show.
pub fn load<T: DeserializeOwned>(file: &str) -> T {
    toml::from_str(file).expect("the built-in wordings are valid")
}

/// The ways in which a program says one thing. Each is a whole line, in which `{name}` stands for any text.
#[derive(Deserialize)]
pub struct Wording(Vec<Template>);

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Template {
    opening: String,
    holes: Vec<Hole>,
}

struct Hole {
    name: String,
    /// The fixed text that ends the hole.
    closing: String,
}

/// The texts that filled a template's holes.
pub struct Found<'t> {
    holes: &'static [Hole],
    texts: [&'t str; MOST_HOLES],
}

impl<'t> Found<'t> {
    /// Empty if the template has no such hole.
    pub fn get(&self, name: &str) -> &'t str {
        let index = self.holes.iter().position(|hole| hole.name == name);
        index.map_or("", |index| self.texts[index])
    }
}

impl Wording {
    pub fn find<'t>(&'static self, line: &'t str) -> Option<Found<'t>> {
        self.0.iter().find_map(|template| template.find(line))
    }

    pub fn matches(&'static self, line: &str) -> bool {
        self.find(line).is_some()
    }
}

impl Template {
    fn find<'t>(&'static self, line: &'t str) -> Option<Found<'t>> {
        // Nearly every line differs from nearly every template in its first byte.
        if !self.opening.is_empty() && self.opening.as_bytes().first() != line.as_bytes().first() {
            return None;
        }
        let mut rest = line.strip_prefix(&self.opening)?;
        let mut found = Found {
            holes: &self.holes,
            texts: [""; MOST_HOLES],
        };
        let Some((last, others)) = self.holes.split_last() else {
            return rest.is_empty().then_some(found);
        };
        rest = rest.strip_suffix(&last.closing)?;
        for (index, hole) in others.iter().enumerate() {
            (found.texts[index], rest) = rest.split_once(&hole.closing)?;
        }
        found.texts[others.len()] = rest;
        Some(found)
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(template: String) -> Result<Self, String> {
        let mut parts = template.split('{');
        let opening = parts.next().unwrap_or_default().to_owned();
        let hole = |part: &str| {
            let (name, closing) = part.split_once('}')?;
            Some(Hole {
                name: name.to_owned(),
                closing: closing.to_owned(),
            })
        };
        match parts.map(hole).collect::<Option<Vec<_>>>() {
            Some(holes) if holes.len() <= MOST_HOLES => Ok(Self { opening, holes }),
            _ => Err(format!("{template} has an open brace, or too many holes")),
        }
    }
}

/// Phrases, any of which may stand anywhere in a text.
#[derive(Deserialize)]
pub struct Phrases(Vec<String>);

impl Phrases {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.0.iter().any(|phrase| text.contains(phrase))
    }
}
