//! Text with `{placeholders}`.

use serde::Deserialize;

use crate::base::text;

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub struct Template(String);

impl From<String> for Template {
    fn from(raw: String) -> Self {
        Self(text::clean_line(raw.as_bytes()))
    }
}

impl Template {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn without(&self, words: &str) -> Self {
        Self(self.0.replace(words, ""))
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.0
            .split('{')
            .skip(1)
            .filter_map(|rest| Some(placeholder(rest)?.0))
    }

    /// Nothing if a placeholder has no value. A value is never searched for further placeholders.
    pub fn fill(&self, value: impl Fn(&str) -> Option<String>) -> Option<String> {
        let mut parts = self.0.split('{');
        let mut filled = parts.next()?.to_owned();
        for part in parts {
            if let Some((name, rest)) = placeholder(part) {
                filled.push_str(&value(name)?);
                filled.push_str(rest);
            } else {
                filled.push('{');
                filled.push_str(part);
            }
        }
        Some(filled)
    }
}

/// The name that follows an opening brace, and the text after its closing one. Other braces, such as those of a
/// `jsonpath`, are text.
fn placeholder(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_once('}')?;
    let is_name = !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then_some((name, rest))
}

/// Ways of saying one thing, the most specific first. The first whose placeholders all have values is used.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "a text, or a list of texts")]
pub enum Wording {
    One(Template),
    Alternatives(Vec<Template>),
}

impl Wording {
    pub fn alternatives(&self) -> &[Template] {
        match self {
            Self::One(template) => std::slice::from_ref(template),
            Self::Alternatives(templates) => templates,
        }
    }

    pub fn fill(&self, value: impl Fn(&str) -> Option<String>) -> Option<String> {
        self.alternatives()
            .iter()
            .find_map(|template| template.fill(&value))
    }
}
