//! The wordings in `assets/wordings.toml`, by which lines and files are recognised.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::event::{Class, Failure, Outcome};

pub static WORDINGS: LazyLock<Wordings> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../assets/wordings.toml"))
        .expect("the built-in wordings are valid")
});

/// The file explains each field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wordings {
    pub signatures: Vec<String>,
    pub request_signs: Vec<String>,
    pub dump_signatures: Vec<String>,
    pub hosts: Vec<String>,
    pub neighbours: Vec<String>,
    pub exits: Vec<String>,
    pub causes: Vec<String>,
    pub outages: Vec<String>,
    pub other_logs: BTreeMap<String, Vec<String>>,
    #[serde(rename = "problem")]
    pub problems: Vec<ProblemWording>,
    #[serde(rename = "webhook_failure")]
    pub webhook_failures: Vec<FailureWording>,
    #[serde(rename = "webhook_call")]
    pub webhook_calls: Vec<CallWording>,
    #[serde(rename = "milestone")]
    pub milestones: Vec<MilestoneWording>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProblemWording {
    pub class: Class,
    pub phrases: Vec<String>,
    #[serde(default)]
    pub unless: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FailureWording {
    pub failure: Failure,
    pub phrases: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallWording {
    pub outcome: Outcome,
    pub openings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MilestoneWording {
    pub milestone: Milestone,
    pub openings: Vec<String>,
}

/// The events that a message's opening alone tells.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Milestone {
    Serving,
    CrdSync,
    ClusterCreated,
    Stopping,
}
