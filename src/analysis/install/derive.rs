//! Takes the steps from what was read to the install's facts: its releases, its installer's steps and its objects.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::conclusions::{Input, conclude};
use super::grouping::{self, Group, Groups, WorkloadKey};
use super::installer::Installer;
use super::membership::add_marked_releases;
use super::pod_story::{self, Surroundings};
use super::result::{Install, webhook_holds};
use super::services::Needs;
use super::wait::{Evidence, Wait, WaitCause};
use super::workload::Workload;
use super::workload_story::Teller;
use super::{ages, edges, releases, resources};
use crate::analysis::events::{AuditedWrite, LogEvents};
use crate::analysis::incidents::IncidentKind;
use crate::analysis::phases::Phases;
use crate::base::time::{Duration, Period, Time};
use crate::formats::apiserver::{Audit, Write, message_of};
use crate::formats::objects::object::{Condition, Kind};
use crate::formats::objects::release::Release;
use crate::formats::objects::scalar::Text;
use crate::formats::pod_log::tail::last_error;
use crate::model::{PodLog, Texts, Timeline};

/// Also gives the phases, unless the input tells no more of them than the API server's log does.
pub fn derive(input: &Input) -> (Install, Option<Phases>) {
    let Input {
        timeline, events, ..
    } = *input;
    let cluster = &timeline.cluster;
    let mut releases = releases::gather(timeline, events);
    let timed_events = ages::timed_events(cluster);
    let mut groups = grouping::groups(cluster, timed_events.clone());
    add_audited_workloads(&mut groups, timeline, events);

    let milestones = milestones(&releases, input.logged, &groups);
    let installer = Installer::of(cluster, timeline.reading.zone, &milestones);
    let span = whole_span(timeline, &groups, &installer);
    let end = input.now.max(span.map(|span| span.end)).unwrap_or_default();

    let mut workloads = workloads(&groups, timeline, events, end);
    let kinds = &input.rules.kinds;
    resources::add(&mut workloads, &timed_events, cluster, kinds, end);
    attach_logs(&mut workloads, timeline);
    let mut needs = Needs::find(&workloads, cluster);
    needs.direct.extend(edges::declared(&mut workloads, kinds));
    add_marked_releases(&mut releases, &workloads);

    let install = Install {
        webhook_holds: webhook_holds(&workloads),
        workloads,
        releases: releases.into(),
        installer,
        span,
        ..Install::default()
    };
    conclude(install, &needs, input, end)
}

/// When things that the installer's tasks may name began. They show the zone of the installer's clock.
fn milestones(releases: &[Release], logged: &Phases, groups: &Groups) -> Vec<(Text, Time)> {
    let releases = releases
        .iter()
        .map(|release| (release.name.clone(), release.start));
    let phases = logged
        .list
        .iter()
        .map(|phase| (Text::new(&phase.name), phase.start));
    let workloads = groups.iter().filter_map(|(key, group)| {
        Some((key.name.clone(), group.objects.first()?.object.created()?))
    });
    releases.chain(phases).chain(workloads).collect()
}

/// From the earliest to the latest time in any source.
fn whole_span(timeline: &Timeline, groups: &Groups, installer: &Installer) -> Option<Period> {
    let of_log = timeline.span().map(|(start, end)| Period::new(start, end));
    let pods = groups.values().flat_map(|group| group.pods.values());
    let of_events = pods
        .flat_map(|pod| &pod.events)
        .filter_map(|event| event.period);
    let of_sources = [timeline.cluster.span(), of_log, installer.span];
    of_sources
        .into_iter()
        .flatten()
        .chain(of_events)
        .reduce(Period::joined)
}

fn add_audited_workloads(groups: &mut Groups, timeline: &Timeline, events: &LogEvents) {
    for write in events
        .writes
        .iter()
        .filter(|write| write.write == Write::WorkloadCreated && !write.name.is_none())
    {
        let record = timeline.record(write.id);
        if let Ok(kind) = timeline.names[record.resource]
            .trim_end_matches('s')
            .parse()
        {
            let [namespace, name] =
                [record.namespace, write.name].map(|name| Text::new(&timeline.names[name]));
            groups
                .entry(grouping::key(&namespace, kind, &name))
                .or_default()
                .created
                .push(write.time);
        }
    }
}

fn workloads(groups: &Groups, timeline: &Timeline, events: &LogEvents, end: Time) -> Vec<Workload> {
    let cluster = &timeline.cluster;
    let lists_pods = cluster.objects(Kind::Pod).next().is_some() || cluster.watched_until.is_some();
    let nodes: HashMap<&str, &Condition> = cluster
        .objects(Kind::Node)
        .filter_map(|node| Some((&*node.object.metadata.name, node.object.condition("Ready")?)))
        .collect();
    // A StatefulSet names a claim after its template and its pod.
    let pending = cluster
        .objects(Kind::PersistentVolumeClaim)
        .map(|seen| &seen.object)
        .filter(|claim| claim.status.phase == "Pending");
    let claimants: HashSet<(&str, &str)> = pending
        .flat_map(|claim| {
            claim
                .metadata
                .name
                .match_indices('-')
                .map(|(dash, _)| (&*claim.metadata.namespace, &claim.metadata.name[dash + 1..]))
        })
        .collect();
    let refused: Vec<&AuditedWrite> = events
        .writes
        .iter()
        .filter(|write| write.write == Write::PodRefused)
        .collect();

    let tell = |(key, group): (&WorkloadKey, &Group)| {
        let stories = group.pods.iter().filter_map(|((name, _), pod)| {
            let node = pod
                .seen
                .as_ref()
                .and_then(|seen| nodes.get(&*seen.object.spec.node_name).copied());
            let has_pending_claim = claimants.contains(&(&*key.namespace, &**name));
            pod_story::story(
                pod,
                &Surroundings {
                    end,
                    is_job: key.kind == Kind::Job,
                    lists_pods,
                    node,
                    has_pending_claim,
                },
            )
        });
        let mut pods: Vec<_> = stories.collect();
        pods.sort_by_key(|pod| pod.created);
        let refusal = |period| {
            audited_refusal(timeline, &refused, &key.namespace, period)
                .or_else(|| logged_refusal(timeline, events, period))
        };
        Teller {
            key,
            group,
            pods,
            end,
            lists_pods,
            refusal: &refusal,
        }
        .workload()
    };
    let mut workloads: Vec<Workload> = groups.par_iter().filter_map(tell).collect();
    workloads.sort_by_key(|workload| workload.start);
    workloads
}

fn audited_refusal(
    timeline: &Timeline,
    refused: &[&AuditedWrite],
    namespace: &str,
    period: Period,
) -> Option<Wait> {
    let later = &refused[refused.partition_point(|write| write.time < period.start)..];
    let mut during = later.iter().take_while(|write| write.time <= period.end);
    let write =
        during.find(|write| &timeline.names[timeline.record(write.id).namespace] == namespace)?;
    let message =
        Text::new(Audit::parse(Texts::new(timeline).get(write.id)?)?.error()).on_one_line();
    Some(Wait {
        message,
        evidence: Some(Evidence::Record(write.id)),
        ..Wait::new(WaitCause::Admission)
    })
}

/// The server's own log does not say which request a webhook rejected. A controller tries at once and then again and
/// again, so the rejections must begin as the wait does, and repeat.
fn logged_refusal(timeline: &Timeline, events: &LogEvents, period: Period) -> Option<Wait> {
    let begins_with_it = |first: Time, last: Time| {
        first <= period.start + Duration::secs(2) && last > period.start + Duration::secs(1)
    };
    let incidents = events
        .incidents
        .list
        .iter()
        .filter(|incident| incident.kind == IncidentKind::Failure && incident.rejected() > 1);
    let incident = incidents
        .into_iter()
        .find(|incident| begins_with_it(incident.occurrences.first, incident.occurrences.last))?;
    let id = incident.occurrences.first_id;
    let logged = message_of(Texts::new(timeline).get(id)?);
    let message = Text::new(&logged[logged.find("failed calling webhook").unwrap_or(0)..]);
    Some(Wait {
        message,
        evidence: Some(Evidence::Record(id)),
        ..Wait::new(WaitCause::Admission)
    })
}

/// Gives each workload the log of the container that held it back. Of several, one with an error is best.
fn attach_logs(workloads: &mut [Workload], timeline: &Timeline) {
    let mut by_pod = HashMap::<(&str, &str), Vec<&Arc<PodLog>>>::default();
    for log in timeline
        .cluster
        .pod_logs
        .iter()
        .chain(&timeline.pod_logs)
        .filter(|log| !log.tail.lines.is_empty())
    {
        by_pod
            .entry((&log.tail.namespace, &log.tail.pod))
            .or_default()
            .push(log);
    }
    for workload in workloads.iter_mut().filter(|_| !by_pod.is_empty()) {
        let crash = workload
            .waits
            .iter()
            .rfind(|wait| wait.cause == WaitCause::Crash);
        let Some(wait) = workload.trouble.as_ref().or(crash) else {
            continue;
        };
        let logs = workload
            .pods
            .iter()
            .rev()
            .filter_map(|pod| by_pod.get(&(&*workload.namespace, &*pod.object.metadata.name)))
            .flatten();
        // A file that names no container may hold the logs of all, so it is the last resort.
        let has_named_logs = logs.clone().any(|log| !log.tail.container.is_empty());
        let fitting = logs.filter(|log| !has_named_logs || log.tail.container == wait.container);
        let best = fitting.max_by_key(|log| {
            wait.cause == WaitCause::Crash && last_error(&log.tail.lines).is_some()
        });
        workload.log = best.map(|log| Arc::clone(log));
    }
}
