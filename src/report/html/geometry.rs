//! Places within a chart. They are percentages, so that a chart fits any window and its text is never stretched.

use std::fmt;

use askama::Template;

use crate::base::time::Duration;
use crate::present::Tone;

/// About two pixels, so that a moment can be seen and pointed at.
const THINNEST: f64 = 0.003;

/// Made from a fraction: 1.0 is 100%.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Percent(pub f64);

impl Percent {
    pub fn new(part: Duration, whole: Duration) -> Self {
        Self(part.as_secs_f64() / whole.max(Duration(1)).as_secs_f64())
    }

    /// For people: `37%`.
    pub fn rounded(self) -> String {
        format!("{:.0}%", self.0 * 100.0)
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}%", self.0 * 100.0)
    }
}

#[derive(Template)]
#[template(config = "assets/html/askama.toml", path = "rectangle.html")]
pub struct Rectangle {
    x: Percent,
    width: Percent,
    y: Percent,
    height: Percent,
    tone: Tone,
    hover: String,
}

impl Rectangle {
    /// `from` and `to` are fractions of the chart's width. What lies outside the chart is cut off.
    pub fn new(from: f64, to: f64, tone: Tone, hover: String) -> Self {
        let from = from.clamp(0.0, 1.0 - THINNEST);
        Self {
            x: Percent(from),
            width: Percent((to.min(1.0) - from).max(THINNEST)),
            y: Percent(0.0),
            height: Percent(1.0),
            tone,
            hover,
        }
    }

    /// `top` and `bottom` are fractions of the row's height.
    pub fn between(self, top: f64, bottom: f64) -> Self {
        Self {
            y: Percent(top),
            height: Percent(bottom - top),
            ..self
        }
    }
}

/// Words at a place along a chart.
pub struct Tick {
    pub x: Percent,
    pub label: String,
}
