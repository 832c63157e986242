//! Every sentence and label, once, for the explorer and the reports. All input text in them is already cleaned.

pub mod changes;
pub mod chart;
mod clock;
pub mod comparison;
pub mod completion;
pub mod findings;
mod gist;
pub mod incompleteness;
pub mod labels;
pub mod outcome;
mod quotation;
pub mod runs;
pub mod sources;
pub mod stories;
pub mod summary;
pub mod waits;
pub mod webhooks;

pub use clock::Clock;
pub use quotation::{quote, shorten};
