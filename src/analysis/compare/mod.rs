//! How a run compares with one or more baselines.

mod baseline;
mod comparison;
mod gate;
mod point;
mod row;
mod shortfall;

pub use baseline::{Baseline, Usual};
pub use comparison::{BetweenPhases, Comparison};
pub use gate::{Allowance, Breach};
pub use point::{Edge, Point};
pub use row::{Row, Standing};
pub use shortfall::{Shortfall, shortfalls};
