//! The names and shapes of credentials, as `assets/credentials.toml` has them.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vocabulary {
    names: Names,
    pub values: Values,
    #[serde(rename = "shape")]
    pub shapes: Vec<Shape>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Names {
    certain: Vec<String>,
    likely: Vec<String>,
    possible: Vec<String>,
    harmless: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Values {
    placeholders: Vec<String>,
    prose: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    pub clues: Vec<String>,
    pub pattern: String,
}

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../assets/credentials.toml"))
        .expect("the built-in credentials are valid")
});

/// How sure it is, by its name alone, that a value is a credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Harmless,
    Possible,
    Likely,
    Certain,
}

type Ending = (&'static [u8], Family);

/// A list for each last letter, longest first.
static ENDINGS: LazyLock<[Vec<Ending>; 26]> = LazyLock::new(|| {
    let names = &VOCABULARY.names;
    let mut by_last_letter: [Vec<Ending>; 26] = Default::default();
    for (endings, family) in [
        (&names.certain, Family::Certain),
        (&names.likely, Family::Likely),
        (&names.possible, Family::Possible),
        (&names.harmless, Family::Harmless),
    ] {
        for ending in endings.iter().map(String::as_bytes) {
            if let Some(letter) = last_letter(ending) {
                by_last_letter[letter].push((ending, family));
            }
        }
    }
    for endings in &mut by_last_letter {
        endings.sort_by_key(|(ending, _)| std::cmp::Reverse(ending.len()));
    }
    by_last_letter
});

/// Its place in the alphabet.
fn last_letter(name: &[u8]) -> Option<usize> {
    let last = name.last()?.to_ascii_lowercase();
    last.is_ascii_lowercase().then(|| usize::from(last - b'a'))
}

pub fn family(name: &[u8]) -> Family {
    // A second password is `password2` or `PASSWORD_2`.
    let length = name.iter().rposition(u8::is_ascii_alphabetic);
    let name = &name[..length.map_or(0, |last| last + 1)];
    let Some(letter) = last_letter(name) else {
        return Family::Harmless;
    };
    for &(ending, family) in &ENDINGS[letter] {
        let Some(qualifier) = strip_ending(name, ending) else {
            continue;
        };
        // Objects' names have hyphens and dots, and end in "secret" or "token" often enough.
        let is_qualified = !matches!(qualifier, [] | [.., b'-' | b'.']);
        if family == Family::Likely && is_qualified {
            return Family::Certain;
        }
        return family;
    }
    Family::Harmless
}

/// What comes before `ending` in `name`, whatever their case and the marks between the words.
fn strip_ending<'a>(mut name: &'a [u8], ending: &[u8]) -> Option<&'a [u8]> {
    for letter in ending.iter().rev() {
        let last = name.iter().rposition(|byte| !b"_-.".contains(byte))?;
        if !name[last].eq_ignore_ascii_case(letter) {
            return None;
        }
        name = &name[..last];
    }
    Some(name)
}

impl Values {
    pub fn is_placeholder(&self, value: &[u8]) -> bool {
        has_word(&self.placeholders, value)
    }

    /// Whether `word`, which `rest` follows, begins a sentence.
    pub fn is_prose(&self, word: &[u8], rest: &[u8]) -> bool {
        rest.starts_with(b" ") && has_word(&self.prose, word)
    }
}

fn has_word(words: &[String], word: &[u8]) -> bool {
    words
        .iter()
        .any(|known| known.as_bytes().eq_ignore_ascii_case(word))
}
