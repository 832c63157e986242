//! Turns bytes into facts, with a folder for each kind of source.
//!
//! The API server's log is large, and has a pipeline of its own in [`apiserver`]. A log store's [`export`] is turned
//! into such a log first. Every other kind of source is a [`format::Format`], listed in [`scanner`].

pub mod apiserver;
mod boundary;
pub mod envelope;
pub mod etcd;
pub mod export;
pub mod format;
pub mod installer;
pub mod installers;
pub mod kubectl;
pub mod objects;
pub mod observation;
pub mod pod_log;
pub mod reasons;
pub mod recording;
pub mod resources;
pub mod rules;
pub mod scanner;
pub mod splitter;
