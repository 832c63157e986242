//! Where the time went, as one stacked bar.

use std::cmp::Reverse;

use askama::Template;

use super::geometry::Percent;

use crate::analysis::Snapshot;
use crate::analysis::install::{WaitCause, time_by_cause};
use crate::base::text::count;
use crate::base::time::Duration;
use crate::present::Tone;
use crate::present::chart::Shade;

/// The shorter phases share one part of the bar.
const PHASES: usize = 8;

#[derive(Template)]
#[template(config = "assets/html/askama.toml", path = "shares.html")]
pub struct Shares {
    pub caption: Option<String>,
    /// Under 100% beside the bar of a longer run.
    pub width: Percent,
    parts: Vec<Share>,
}

struct Share {
    name: String,
    time: Duration,
    part: Percent,
    tone: Tone,
}

impl Shares {
    /// The critical path by cause, longest first.
    pub fn by_cause(snapshot: &Snapshot) -> Option<Self> {
        let whole = snapshot.install.run()?.length();
        let share = |(cause, time): (WaitCause, Duration)| Share {
            name: cause.to_string(),
            time,
            part: Percent::new(time, whole),
            tone: Shade::among(&snapshot.install, &snapshot.install.path, cause).tone(),
        };
        Some(Self::new(
            time_by_cause(&snapshot.install.path)
                .into_iter()
                .map(share)
                .collect(),
        ))
    }

    /// The phases that ended, longest first. That is all that a log tells of where the time went.
    pub fn by_phase(snapshot: &Snapshot) -> Self {
        let mut phases: Vec<_> = snapshot
            .phases
            .sequential()
            .filter(|phase| !phase.is_open())
            .collect();
        phases.sort_by_key(|phase| Reverse(phase.length()));
        let whole: Duration = phases.iter().map(|phase| phase.length()).sum();
        let share = |name, time, tone| Share {
            name,
            time,
            part: Percent::new(time, whole),
            tone,
        };

        let (longest, others) = phases.split_at(phases.len().min(PHASES));
        let mut shares: Vec<Share> = longest
            .iter()
            .map(|phase| share(phase.name.to_string(), phase.length(), Tone::Blue))
            .collect();
        if !others.is_empty() {
            let time = others.iter().map(|phase| phase.length()).sum();
            shares.push(share(count(others.len(), "other"), time, Tone::Grey));
        }
        Self::new(shares)
    }

    pub fn is_divided(&self) -> bool {
        self.parts.len() > 1
    }

    fn new(parts: Vec<Share>) -> Self {
        Self {
            caption: None,
            width: Percent(1.0),
            parts,
        }
    }
}
