//! Findings, webhook incidents and errors that a run has and no baseline does, or the other way round.

use std::collections::BTreeMap;

use super::Baseline;
use crate::analysis::Snapshot;
use crate::parse::Event;
use crate::text::{abridge, number};

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Change {
    /// `finding`, `webhook` or `error`.
    pub what: &'static str,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// In the run, and in no baseline.
    pub new: Vec<Change>,
    /// In every baseline, and not in the run.
    pub gone: Vec<Change>,
}

/// Each thing's rank in its list and its words, by what identifies it across runs.
type Inventory = BTreeMap<(&'static str, String), (usize, String)>;

impl Changes {
    pub fn between(baseline: &Baseline, run: &Snapshot) -> Self {
        let (own, others) = (inventory(run), baseline.runs.iter().map(|run| inventory(run)).collect::<Vec<_>>());
        let listed = |from: &Inventory, keep: &dyn Fn(&(&'static str, String)) -> bool| {
            let mut kept: Vec<_> = from.iter().filter(|(key, _)| keep(key)).collect();
            kept.sort_by_key(|(_, (rank, _))| *rank);
            kept.into_iter().map(|((what, _), (_, text))| Change { what, text: text.clone() }).collect()
        };
        let always = |key: &_| others.iter().all(|other| other.contains_key(key)) && !own.contains_key(key);
        Self {
            new: listed(&own, &|key| others.iter().all(|other| !other.contains_key(key))),
            gone: others.first().map_or_else(Vec::new, |first| listed(first, &always)),
        }
    }
}

fn inventory(run: &Snapshot) -> Inventory {
    let findings = run
        .findings
        .iter()
        .map(|finding| ("finding", format!("{} {}", finding.kind, finding.about), finding.text.clone()));
    let incidents = run.events.incidents.list.iter().map(|incident| {
        let name = format!(
            "{} {}",
            &run.timeline.names[incident.webhook],
            incident.outcome().rsplit(' ').next().unwrap_or_default()
        );
        let causes = Some(incident.causes()).filter(|causes| !causes.is_empty());
        let name = causes.map_or(name.clone(), |causes| format!("{name} ({causes})"));
        ("webhook", name.clone(), format!("{name}, {} at {}", incident.amount(), run.clock(incident.run.first)))
    });
    let errors = run.events.problems.list.iter().filter(|group| !run.is_noise(group)).filter_map(|group| {
        let Event::Problem(problem) = run.timeline.event(group.run.first_id)? else { return None };
        Some((
            "error",
            problem.shape.to_string(),
            format!("×{} {}", number(group.run.count), abridge(&group.example, 160)),
        ))
    });
    let mut all = Inventory::new();
    for (rank, (what, key, text)) in findings.chain(incidents).chain(errors).enumerate() {
        all.entry((what, key)).or_insert((rank, text));
    }
    all
}
