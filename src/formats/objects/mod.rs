//! A cluster's objects, as JSON or YAML: lists, lone objects, and the streams of a watch.
//!
//! [`Json`] and [`Yaml`] cut a text into documents of one object each, which are then parsed on every core.

mod batch;
mod custom;
mod damage;
mod document;
pub mod event;
mod json;
pub mod kind;
pub mod object;
mod part;
mod pod_spec;
pub mod release;
pub mod scalar;
mod yaml;
mod yaml_outline;
mod yaml_pruning;

pub use custom::trimmed_json;
pub use damage::DOCUMENT_LIMIT;
pub use document::observe_json;
pub(super) use document::parse_yaml;
pub use json::Json;
pub use yaml::Yaml;
