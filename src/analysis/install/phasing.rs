//! Each phase's true start and readiness, from its Helm release and its workloads.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::installer::InstallerState;
use super::membership::Membership;
use super::pod_story::LONG_AFTER;
use super::workload::Workload;
use crate::analysis::install_evidence::EvidenceKind;
use crate::analysis::phases::{Phase, Phases};
use crate::base::time::{Duration, Period, Time};
use crate::formats::objects::release::{Release, ReleaseStatus};
use crate::formats::rules::KUBERNETES;

/// Phases that begin within this of each other began together.
pub const TOGETHER: Duration = Duration::secs(3);

/// What makes up one phase.
#[derive(Default)]
struct Parts<'a> {
    releases: Vec<&'a Release>,
    workloads: Vec<usize>,
    /// The phases of the API server's log that are this one.
    logged: Vec<&'a Phase>,
}

impl Parts<'_> {
    /// Its earliest sign, but for those in the API server's log.
    fn start(&self, workloads: &[Workload]) -> Option<Time> {
        let starts = self.releases.iter().map(|release| release.start);
        starts
            .chain(self.workloads.iter().map(|&index| workloads[index].start))
            .min()
    }
}

pub struct Phasing<'a> {
    pub logged: &'a Phases,
    pub releases: &'a [Release],
    pub membership: &'a Membership<'a>,
    pub installer: InstallerState,
    pub end: Time,
}

impl<'a> Phasing<'a> {
    /// By start. Also gives each workload its phase, and marks those that are late or were left behind.
    pub fn phases(&self, workloads: &mut [Workload]) -> Vec<Phase> {
        let mut by_name = BTreeMap::<Arc<str>, Parts>::new();
        for release in self.releases {
            by_name
                .entry(release.name.shared())
                .or_default()
                .releases
                .push(release);
        }
        for (index, workload) in workloads.iter().enumerate() {
            by_name
                .entry(self.membership.phase_of(workload))
                .or_default()
                .workloads
                .push(index);
        }
        self.add_logged(&mut by_name, workloads);

        let starts = by_name.into_iter().filter_map(|(name, parts)| {
            let own = parts.start(workloads);
            let logged = parts
                .logged
                .iter()
                .map(|phase| phase.start)
                .filter(|&start| own.is_none_or(|own| own - start <= LONG_AFTER));
            Some((logged.chain(own).min()?, name, parts))
        });
        let mut all: Vec<(Time, Arc<str>, Parts)> = starts.collect();
        all.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        // A phase of nothing but a CronJob's runs is no sign that the install went on.
        let is_install = |parts: &Parts| {
            !parts.releases.is_empty()
                || parts.workloads.is_empty()
                || parts
                    .workloads
                    .iter()
                    .any(|&index| !workloads[index].is_late)
        };
        let starts: Vec<Time> = all
            .iter()
            .filter(|(.., parts)| is_install(parts))
            .map(|(start, ..)| *start)
            .collect();

        let mut phases: Vec<Phase> = Vec::new();
        let mut busy_until = Time::MIN;
        for (index, (start, name, parts)) in all.into_iter().enumerate() {
            parts
                .workloads
                .iter()
                .for_each(|&workload| workloads[workload].phase = index);
            let mut phase = self.phase(name, start, parts, &starts, workloads);
            phase.parallel = start + TOGETHER < busy_until;
            busy_until = busy_until.max(phase.end);
            phases.push(phase);
        }
        phases
    }

    /// A phase of the log is that of the release whose Service it has, or of its own name, or that began with it.
    fn add_logged(&self, by_name: &mut BTreeMap<Arc<str>, Parts<'a>>, workloads: &[Workload]) {
        let mut starts: Vec<(Time, Arc<str>)> = by_name
            .iter()
            .filter_map(|(name, parts)| Some((parts.start(workloads)?, name.clone())))
            .collect();
        starts.sort();
        for phase in &self.logged.list {
            let mut services = phase
                .evidence
                .iter()
                .filter(|evidence| evidence.kind == EvidenceKind::Service)
                .filter_map(|evidence| evidence.label.split_once('/'));
            let by_service = || {
                services
                    .find_map(|(namespace, name)| self.membership.release_by_name(namespace, name))
            };
            let by_time = || {
                let near =
                    &starts[starts.partition_point(|(start, _)| *start < phase.start - TOGETHER)..];
                near.first()
                    .filter(|(start, _)| *start <= phase.start + TOGETHER)
                    .map(|(_, name)| name.clone())
            };
            let own = (by_name.contains_key(&phase.name) || &*phase.name == KUBERNETES)
                .then(|| phase.name.clone());
            let name = own
                .or_else(by_service)
                .or_else(by_time)
                .unwrap_or_else(|| phase.name.clone());
            by_name.entry(name).or_default().logged.push(phase);
        }
    }

    fn phase(
        &self,
        name: Arc<str>,
        start: Time,
        mut parts: Parts,
        starts: &[Time],
        workloads: &mut [Workload],
    ) -> Phase {
        let next_after = |time: Time| {
            starts
                .get(starts.partition_point(|&other| other <= time))
                .copied()
        };
        let went_on = next_after(start + TOGETHER);
        parts.workloads.sort_by_key(|&index| workloads[index].start);
        parts.releases.sort_by_key(|release| release.start);

        // What begins long after all else was done is an upgrade, and does not move the end.
        let mut done = start;
        let mut last_release = None;
        let mut releases = parts.releases.iter().peekable();
        let mut is_held = false;
        let mut holding: Vec<usize> = Vec::new();
        for index in parts.workloads.iter().copied().map(Some).chain([None]) {
            let begins = index.map_or(Time::MAX, |index| workloads[index].start);
            while let Some(release) = releases.next_if(|release| release.start <= begins) {
                if is_held || release.start - done <= LONG_AFTER {
                    done = done.max(release.end.unwrap_or(release.start));
                    last_release = Some(release);
                }
            }
            let Some(index) = index else { break };
            let workload = &mut workloads[index];
            // A pod that failed is not restarted: the install goes on with another, or not at all.
            let was_replaced =
                workload.has_failed_for_good() && parts.workloads.last() != Some(&index);
            if was_replaced {
                workload.end_with_its_pod();
            }
            workload.is_late |= !is_held && begins - done > LONG_AFTER;
            if workload.is_late {
                continue;
            }

            let later_phase = next_after(begins.max(start + TOGETHER));
            workload.is_left_behind = workload.is_pending()
                && (self.installer == InstallerState::Finished
                    || later_phase.is_some()
                    || was_replaced);
            is_held |= workload.is_pending() && !workload.is_left_behind;
            done = done.max(workload.ready.unwrap_or(begins));
            holding.extend((!workload.is_left_behind).then_some(index));
        }

        let helm_is_busy =
            last_release.is_some_and(|release| release.status.is_pending()) && went_on.is_none();
        let helm_gave_up = last_release
            .is_some_and(|release| release.status == ReleaseStatus::Failed)
            && went_on.is_none();
        let has_ready = holding
            .iter()
            .any(|&index| workloads[index].ready.is_some());
        let helm_alone = parts.workloads.is_empty()
            && last_release.is_some_and(|release| release.end.is_some())
            && workloads.iter().any(|workload| workload.ready.is_some());
        let is_open =
            is_held || (helm_is_busy || helm_gave_up) && self.installer != InstallerState::Finished;
        let ready = ((has_ready || helm_alone) && !is_open).then_some(done);
        // Its pods have all been replaced since, so it is over, though not known when.
        let is_bygone = !parts.workloads.is_empty()
            && parts
                .workloads
                .iter()
                .all(|&index| workloads[index].is_late);
        let end = match ready {
            Some(ready) => ready,
            None if is_open => self.end,
            None if is_bygone => next_after(start).unwrap_or(done).max(done),
            None => next_after(start).unwrap_or(self.end).max(done),
        };

        let mut phase = Phase::measured(name, Period::new(start, end));
        phase.ready = ready;
        phase.open = is_open
            || ready.is_none()
                && !is_bygone
                && next_after(start).is_none()
                && self.installer != InstallerState::Finished;
        phase.first_id = parts.logged.iter().find_map(|phase| phase.first_id);
        phase.evidence = parts
            .logged
            .iter()
            .flat_map(|phase| phase.evidence.clone())
            .collect();
        phase.evidence.sort_by_key(|evidence| evidence.time);
        phase.quiet_from = if ready.is_some() || is_open {
            end
        } else {
            parts
                .logged
                .iter()
                .map(|phase| phase.quiet_from)
                .fold(done, Time::max)
                .min(end)
        };
        phase.workloads = parts.workloads;
        phase
    }
}
