//! The lines that Ansible prints.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::formats::installer::TaskStatus;
use crate::formats::installers::wording::{Phrases, Wording, load};

/// The file explains each field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wordings {
    pub retrying: Wording,
    pub pausing: Wording,
    pub fatal_error: Wording,
    pub error: Wording,
    pub origin: Wording,
    pub errors_before_plays: Phrases,
    pub empty_messages: Wording,
    pub advice: Vec<String>,
    pub silent_tasks: Phrases,
    pub reporting_tasks: Phrases,
    pub diagnostic_tasks: Phrases,
    pub waiting_verbs: Vec<String>,
    pub pausing_verbs: Vec<String>,
    pub making_verbs: Vec<String>,
}

pub static WORDINGS: LazyLock<Wordings> =
    LazyLock::new(|| load(include_str!("../../../../assets/installers/ansible.toml")));

pub enum Banner<'a> {
    Play(&'a str),
    Task(&'a str),
    Recap,
}

pub fn banner(line: &str) -> Option<Banner<'_>> {
    if line.starts_with("PLAY RECAP") {
        return Some(Banner::Recap);
    }
    if let Some(rest) = line.strip_prefix("PLAY [") {
        return Some(Banner::Play(banner_name(rest).unwrap_or(rest)));
    }
    let rest = ["TASK [", "RUNNING HANDLER [", "LOOP [", "TASK: ["]
        .iter()
        .find_map(|opening| line.strip_prefix(opening))?;
    banner_name(rest).map(Banner::Task)
}

fn banner_name(after_bracket: &str) -> Option<&str> {
    let bracketed = after_bracket.trim_end_matches([' ', '*', '\\']);
    let bracketed = bracketed.strip_suffix(" [CHECK MODE]").unwrap_or(bracketed);
    bracketed.strip_suffix(']')
}

/// The host and the status in `ok: [host]`, or in `fatal: [host -> delegate]: FAILED! => {…}`.
pub fn result(line: &str) -> Option<(&str, TaskStatus)> {
    let statuses = [
        ("ok: [", TaskStatus::Ok),
        ("changed: [", TaskStatus::Changed),
        ("skipping: [", TaskStatus::Skipped),
        ("fatal: [", TaskStatus::Failed),
        ("failed: [", TaskStatus::Failed),
    ];
    let (rest, status) = statuses
        .into_iter()
        .find_map(|(opening, status)| Some((line.strip_prefix(opening)?, status)))?;
    Some((rest.split([']', ' ']).next()?, status))
}
