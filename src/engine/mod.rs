//! Threads and channels: finding, reading and parsing on every core, and filtering beside them.

mod builder;
mod document;
mod documents;
mod exported;
mod folder_intake;
mod ingest;
mod intake;
mod log_stream;
mod log_streams;
pub mod many_runs;
mod pod_logs;
mod reader;
pub mod recorder;
mod runs;
mod search;
mod server_logs;

pub use ingest::{Ingest, Settings, read};
pub use runs::{RunChoice, several_runs};
pub use search::{Question, Search};
