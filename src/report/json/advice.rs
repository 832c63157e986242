//! The JSON of what would make a run faster.

use serde::Serialize;

use super::install::{self, Step};
use crate::analysis::Snapshot;
use crate::analysis::advice::AdviceKind;
use crate::present::advice::sentence;

#[derive(Serialize)]
pub struct Advice {
    kind: AdviceKind,
    text: String,
    objects: Vec<String>,
    gain_s: f64,
}

#[derive(Serialize)]
pub struct WhatIf<'a> {
    filter: &'a str,
    gain_s: f64,
    duration_s: f64,
    path: Vec<Step<'a>>,
}

pub fn advice(snapshot: &Snapshot) -> Vec<Advice> {
    let name = |&index: &usize| snapshot.install.workloads[index].object_name();
    let all = snapshot.advice.iter().map(|advice| Advice {
        kind: advice.change.kind(),
        text: sentence(snapshot, advice),
        objects: advice.objects.iter().map(name).collect(),
        gain_s: advice.gain.as_secs_f64(),
    });
    all.collect()
}

pub fn what_if(snapshot: &Snapshot) -> Option<WhatIf<'_>> {
    let what_if = snapshot.what_if.as_deref()?;
    let run = what_if.supposed.install.run().unwrap_or_default();
    Some(WhatIf {
        filter: &what_if.filter,
        gain_s: what_if.gain.as_secs_f64(),
        duration_s: run.length().as_secs_f64(),
        path: install::path(&what_if.supposed),
    })
}
