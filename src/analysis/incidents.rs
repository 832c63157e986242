//! Webhook failures, counted by call and grouped into incidents.

use foldhash::HashMap;

use super::replay::Item;
use super::run::Run;
use super::servers::Release;
use super::stage;
use crate::column::Column;
use crate::names::{Name, Names};
use crate::parse::{Call, Failure, Outcome, Stage};
use crate::text;
use crate::time::{Span, Time};
use crate::words::worded;

/// A webhook that has been quiet for longer begins a new incident.
const QUIET: Span = Span::mins(2);
/// A start-up race is over within this of the Service's creation.
const RACE: Span = Span::mins(3);

worded! { Policy { Open = "open", Closed = "closed", } }

worded! { IncidentKind { Failure = "failure", Denial = "denial", Conversion = "conversion", } }

worded! {
    Verdict {
        /// It failed as a backend does that is not up yet, soon after its Service was created.
        StartupRace = "startup-race",
        StillFailing = "still-failing",
        /// The failures stopped, which is all that the log can show of a recovery.
        Stopped = "stopped",
    }
}

impl Verdict {
    pub fn phrase(self) -> &'static str {
        match self {
            Self::StartupRace => "likely a race",
            Self::StillFailing => "still failing",
            Self::Stopped => "stopped",
        }
    }
}

/// The calls of one incident that failed in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    pub policy: Policy,
    pub failure: Failure,
    pub run: Run,
}

/// `refused`, or `service-not-found, refused`.
pub fn causes<'a>(tallies: impl Iterator<Item = &'a Tally>) -> String {
    let mut words: Vec<&str> = Vec::new();
    for tally in tallies {
        if !words.contains(&tally.failure.word()) {
            words.push(tally.failure.word());
        }
    }
    words.join(", ")
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Incident {
    pub kind: IncidentKind,
    pub webhook: Name,
    pub stage: Option<Stage>,
    pub namespace: Name,
    pub service: Name,
    pub service_created: Option<Time>,
    /// It counts calls; for a conversion it counts lines, since the watch cache retries.
    pub run: Run,
    /// In order of first appearance. A denial has none.
    pub tallies: Vec<Tally>,
    /// Warnings about failing open whose error line has not come yet.
    errors_due: usize,
    /// The webhook denied a request after its last failure, so it was up again.
    answered: bool,
}

impl Incident {
    /// How many requests a failure to call the webhook rejected.
    pub fn rejected(&self) -> usize {
        let closed = self.tallies.iter().filter(|tally| tally.policy == Policy::Closed);
        if self.kind == IncidentKind::Failure { closed.map(|tally| tally.run.count).sum() } else { 0 }
    }

    /// The cause of most calls.
    pub fn failure(&self) -> Option<Failure> {
        self.tallies.iter().max_by_key(|tally| tally.run.count).map(|tally| tally.failure)
    }

    pub fn causes(&self) -> String {
        causes(self.tallies.iter())
    }

    /// `open`, `closed`, `2 closed` if only some were, `denied` or `conversion`.
    pub fn outcome(&self) -> String {
        match (self.kind, self.rejected()) {
            (IncidentKind::Failure, 0) => Policy::Open.to_string(),
            (IncidentKind::Failure, all) if all == self.run.count => Policy::Closed.to_string(),
            (IncidentKind::Failure, some) => format!("{some} {}", Policy::Closed),
            (IncidentKind::Denial, _) => "denied".to_owned(),
            (IncidentKind::Conversion, _) => "conversion".to_owned(),
        }
    }

    /// `16 calls`, or `8 lines` for a conversion.
    pub fn amount(&self) -> String {
        text::count(self.run.count, if self.kind == IncidentKind::Conversion { "line" } else { "call" })
    }

    pub fn service(&self, names: &Names) -> Option<String> {
        (!self.service.is_none()).then(|| format!("{}/{}", &names[self.namespace], &names[self.service]))
    }

    /// `under 1s after its Service was created`
    pub fn timing(&self) -> Option<String> {
        let after = self.run.first - self.service_created?;
        let length = if after.abs() < Span::secs(1) { "under 1s".to_owned() } else { after.abs().to_string() };
        Some(format!("{length} {} its Service was created", if after < Span::ZERO { "before" } else { "after" }))
    }

    /// Whether it has the marks of a start-up race so far, whatever comes next.
    pub fn is_early(&self) -> bool {
        let not_up_yet =
            |tally: &Tally| !matches!(tally.failure, Failure::Timeout | Failure::HttpError | Failure::Other);
        let near = |created: Time| self.run.last - created <= RACE && created - self.run.first <= RACE;
        self.service_created.is_some_and(near) && self.tallies.iter().all(not_up_yet)
    }

    /// Nothing for a denial, which is not a failure.
    pub fn verdict(&self, log_end: Time) -> Option<Verdict> {
        (self.kind != IncidentKind::Denial).then(|| match () {
            () if self.run.reaches(log_end) && !self.answered => Verdict::StillFailing,
            () if self.is_early() => Verdict::StartupRace,
            () => Verdict::Stopped,
        })
    }

    pub fn hint(&self) -> &'static str {
        match self.failure() {
            None => "The webhook answered no. Its reason is in the record.",
            Some(Failure::Refused) => "Nothing was listening behind the Service: check that its pod is up.",
            Some(Failure::ServiceNotFound) => "The webhook is registered but its Service does not exist.",
            Some(Failure::NoEndpoints) => "The Service has no pod that passes its probes, or lacks that port.",
            Some(Failure::Timeout) => "No answer in time: check the pod's load, and the route from the control plane.",
            Some(Failure::Canceled) => "The client left before the webhook answered, which is not the webhook's fault.",
            Some(Failure::Tls) => "The certificate was not accepted: check the caBundle, the names and the expiry.",
            Some(Failure::HttpError) => "The webhook answered with an error: read its own log, and check its path.",
            Some(Failure::Network) => "The connection failed or dropped: check the CNI, network policies and DNS.",
            Some(Failure::Other) => "The cause is not a common one: read the record.",
        }
    }
}

#[derive(Clone, Default)]
pub struct Incidents {
    /// By their first call.
    pub list: Column<Incident>,
    latest: HashMap<(IncidentKind, Name), u32>,
    /// By namespace and name: when it was last created, and the incidents that began while it was missing.
    services: HashMap<(Name, Name), (Option<Time>, Vec<u32>)>,
}

impl Incidents {
    pub fn failed_calls(&self) -> usize {
        self.list
            .iter()
            .filter(|incident| incident.kind == IncidentKind::Failure)
            .map(|incident| incident.run.count)
            .sum()
    }

    pub fn rejected(&self) -> usize {
        self.list.iter().map(Incident::rejected).sum()
    }

    pub(super) fn service_created(&mut self, namespace: Name, name: Name, time: Time) {
        let (_, waiting) = self.services.insert((namespace, name), (Some(time), Vec::new())).unwrap_or_default();
        for index in waiting {
            self.list[index as usize].service_created = Some(time);
        }
    }

    /// Gives the incident that the line belongs to.
    pub(super) fn add(&mut self, item: &Item, namespace: Name, call: Call, release: Option<Release>) -> Option<u32> {
        let (kind, policy) = match call.outcome {
            Outcome::FailedOpen | Outcome::OpenError | Outcome::Echo => (IncidentKind::Failure, Some(Policy::Open)),
            Outcome::FailedClosed => (IncidentKind::Failure, Some(Policy::Closed)),
            Outcome::Denied => (IncidentKind::Denial, None),
            Outcome::ConversionFailed => (IncidentKind::Conversion, Some(Policy::Closed)),
        };
        let recent = |kind| self.recent(kind, item, call.webhook);
        if call.outcome == Outcome::Echo {
            return recent(kind).or_else(|| recent(IncidentKind::Denial));
        }
        if let Some(failure) = recent(IncidentKind::Failure).filter(|_| kind != IncidentKind::Conversion) {
            self.list[failure as usize].answered = kind == IncidentKind::Denial;
        }
        let index = self.recent(kind, item, call.webhook).unwrap_or_else(|| self.begin(kind, item, call.webhook));
        if self.list[index as usize].service.is_none() && !call.service.is_none() {
            self.locate(index, namespace, call.service);
        }
        let incident = &mut self.list[index as usize];
        if call.outcome == Outcome::OpenError && incident.errors_due > 0 {
            incident.errors_due -= 1;
            return Some(index);
        }
        incident.errors_due += usize::from(call.outcome == Outcome::FailedOpen);
        let by_line = || stage::of(call.source_line, release).filter(|_| kind == IncidentKind::Failure);
        incident.stage = incident.stage.or(call.stage).or_else(by_line);
        incident.run.add(item.start);
        if let Some(policy) = policy {
            let known =
                incident.tallies.iter().position(|tally| (tally.policy, tally.failure) == (policy, call.failure));
            let place = known.unwrap_or(incident.tallies.len());
            incident.tallies.extend(known.is_none().then(|| Tally {
                policy,
                failure: call.failure,
                run: Run::new(item.start, item.id),
            }));
            incident.tallies[place].run.add(item.start);
        }
        Some(index)
    }

    fn recent(&self, kind: IncidentKind, item: &Item, webhook: Name) -> Option<u32> {
        let index = *self.latest.get(&(kind, webhook))?;
        (item.start - self.list[index as usize].run.last <= QUIET).then_some(index)
    }

    fn begin(&mut self, kind: IncidentKind, item: &Item, webhook: Name) -> u32 {
        let index = self.list.len() as u32;
        let run = match self.latest.insert((kind, webhook), index) {
            Some(earlier) => self.list[earlier as usize].run.sequel(item.start, item.id),
            None => Run::new(item.start, item.id),
        };
        self.list.push(Incident {
            kind,
            webhook,
            stage: None,
            namespace: Name::NONE,
            service: Name::NONE,
            service_created: None,
            run,
            tallies: Vec::new(),
            errors_due: 0,
            answered: false,
        });
        index
    }

    fn locate(&mut self, index: u32, namespace: Name, service: Name) {
        let (created, waiting) = self.services.entry((namespace, service)).or_default();
        if created.is_none() {
            waiting.push(index);
        }
        let incident = &mut self.list[index as usize];
        (incident.namespace, incident.service, incident.service_created) = (namespace, service, *created);
    }
}
