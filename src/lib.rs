//! bringup reads a kube-apiserver log and shows a cluster's bring-up as a timeline.
//!
//! Each module imports only from those listed below it.
//!
//! | Module | Its job |
//! |---|---|
//! | [`cli`] | Arguments, commands and exit statuses. |
//! | [`tui`] | The explorer: state, one key table, one file per pane. The only user of ratatui. |
//! | [`report`] | Text, Markdown and JSON. |
//! | [`sample`] | Invented logs, for the demo, the tests and the benchmark. |
//! | [`engine`] | Threads and channels: ingest and search. |
//! | [`query`] | The filter language, and the rows that pass a filter. |
//! | [`analysis`] | Phases, stalls, incidents, problems, findings and comparisons. |
//! | [`model`] | The append-only timeline. |
//! | [`source`] | Finds, decodes and follows files, and keeps their text. The only user of notify. |
//! | [`frame`] | Bytes to whole entries: lines, wrappers, dumps. |
//! | [`parse`] | Entries to rows: klog, JSON, traces, webhooks, anchors, audit events. |
//! | [`rules`] | The rules in `assets/` and the user's own. |
//! | [`names`], [`column`](mod@column) | Interned names, and lists that snapshots share. |
//! | [`glob`], [`scan`], [`text`], [`time`], `words` | Patterns, byte searches, safe text, times, worded enums. |

pub mod analysis;
pub mod cli;
pub mod column;
pub mod engine;
pub mod frame;
pub mod glob;
pub mod model;
pub mod names;
pub mod parse;
pub mod query;
pub mod report;
pub mod rules;
pub mod sample;
pub mod scan;
pub mod source;
pub mod text;
pub mod time;
pub mod tui;
mod words;
