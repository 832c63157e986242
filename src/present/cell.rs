//! Words with a colour, which each front end shows in its own way.

use crate::analysis::Severity;

/// A sign or a word always goes with a colour, so a front end may ignore it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Grey,
    Blue,
    Teal,
    Purple,
    Green,
    Orange,
    Red,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
}

impl Tone {
    pub fn cell(self, text: impl Into<String>) -> Cell {
        Cell {
            text: text.into(),
            tone: self,
        }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Tone::Plain.cell(text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Tone::Plain.cell(text)
    }
}

/// The sign of a severity.
impl From<Severity> for Cell {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Tone::Red.cell("✖"),
            Severity::Warning => Tone::Orange.cell("▲"),
            Severity::Note => Tone::Blue.cell("•"),
        }
    }
}
