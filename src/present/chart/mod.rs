//! The chart of a run, for the screen and for every report: its time axis, its bars, and its rows.
//!
//! Only what the run waited for is drawn solid, so that the critical path is what the eye sees first.

mod bar;
mod hover;
mod lanes;
mod rows;
mod scale;

pub use bar::{Bar, Key, LEVELS, Shade, Shape, legend};
pub use lanes::SideLane;
pub use rows::{Chart, Row};
pub use scale::{Scale, install_period};

/// At the end of a bar that is still open.
pub const OPEN: char = '▸';
