//! Threads and channels: reading and parsing on every core, and filtering beside them.

mod builder;
mod ingest;
mod search;

pub use ingest::{Ingest, Settings, read};
pub use search::Search;
