//! One row of a log store, which wraps a line of a log. To add a store, start with `assets/exports.toml`.
//!
//! The framer meets such rows in a live stream, and `formats::export` in a download.

pub(crate) mod cells;
pub(crate) mod row;
pub(crate) mod row_parser;
pub(crate) mod store_time;
pub(crate) mod vocabulary;

pub use row::{Row, Source};
pub use store_time::StoreTime;
