//! The tables about the API server: slow requests, leases, webhooks and problems.

use super::clock;
use crate::analysis::{
    Incident, IncidentKind, Phases, Renewal, Share, Slow, Snapshot, Stall, Verdict,
};
use crate::base::names::Name;
use crate::base::text::{count, number};
use crate::base::time::{Duration, Time};
use crate::formats::apiserver::{Cause, Class, Level, Record, object_of};
use crate::model::Texts;
use crate::present::table::{Column, Table, gauge};
use crate::present::{Cell, Clock, Tone, labels, webhooks};
use crate::query::View;

pub const GAUGE_WIDTH: usize = 12;
/// In a narrower table, an incident has no room for its cause, its Service and its verdict.
pub const WHOLE_INCIDENT_WIDTH: usize = 100;

/// A slow request, or a stall of several.
pub struct RequestRow {
    /// It stands in place of the start, for a request below its stall.
    pub branch: Option<&'static str>,
    start: Time,
    took: Duration,
    cause: Cause,
    is_inferred: bool,
    verb: &'static str,
    namespace: String,
    pub object: Cell,
    client: String,
}

impl RequestRow {
    pub fn request(snapshot: &Snapshot, texts: &mut Texts, slow: &Slow) -> Self {
        let names = &snapshot.timeline.names;
        let record = snapshot.timeline.record(slow.id);
        let object = texts
            .get(slow.id)
            .map_or_else(|| names[record.resource].to_owned(), object_of);
        Self {
            branch: None,
            start: slow.start,
            took: slow.duration(),
            cause: slow.cause,
            is_inferred: slow.inferred,
            verb: record.verb.map_or("", Into::into),
            namespace: names[record.namespace].to_owned(),
            object: object.into(),
            client: names[record.client].to_owned(),
        }
    }

    pub fn stall(snapshot: &Snapshot, stall: &Stall) -> Self {
        let members = count(stall.members as usize, "request");
        let webhook = &snapshot.timeline.names[stall.webhook];
        Self {
            branch: None,
            start: stall.start,
            took: stall.length(),
            cause: stall.cause,
            is_inferred: stall.inferred,
            verb: "",
            namespace: first_names(snapshot, stall, |record| record.namespace),
            object: Tone::Strong.cell(format!("{members} {webhook}").trim_end()),
            client: first_names(snapshot, stall, |record| record.client),
        }
    }
}

/// The first few different names among a stall's requests.
fn first_names(snapshot: &Snapshot, stall: &Stall, name: fn(&Record) -> Name) -> String {
    let timeline = &snapshot.timeline;
    let first_requests = snapshot.requests.slow.range(stall.rows()).take(50);
    let mut names: Vec<&str> = Vec::new();
    for slow in first_requests.filter(|slow| slow.in_stall) {
        let name = &timeline.names[name(timeline.record(slow.id))];
        if !name.is_empty() && !names.contains(&name) {
            names.push(name);
        }
    }
    names.join(", ")
}

/// `what` is the title of the column of objects.
pub fn requests<'a>(
    snapshot: &'a Snapshot,
    phases: &'a Phases,
    what: &str,
) -> Table<'a, RequestRow> {
    Table::<RequestRow>::default()
        .with(clock(snapshot, "start"), |row| match row.branch {
            Some(branch) => Tone::Faint.cell(branch),
            None => Tone::Faint.cell(snapshot.clock(row.start)),
        })
        .with(Column::number("took", 6), |row| latency(row.took))
        .with(Column::name("cause", 8).from(72), |row| {
            cause_tone(row.cause).cell(labels::cause(row.cause, row.is_inferred))
        })
        .with(Column::name("verb", 5), |row| row.verb)
        .with(Column::name("namespace", 11).grow(1), |row| {
            Tone::Teal.cell(&row.namespace)
        })
        .with(Column::name(what, 16).grow(4), |row| row.object.clone())
        .with(Column::name("client", 12).grow(2).from(88), |row| {
            row.client.clone()
        })
        .with(Column::name("phase", 10).grow(1).from(100), |row| {
            Tone::Faint.cell(phases.at(row.start).map_or("", |phase| &phase.name))
        })
}

pub fn cause_tone(cause: Cause) -> Tone {
    match cause {
        Cause::Etcd => Tone::Orange,
        Cause::Webhook => Tone::Purple,
        Cause::Queue | Cause::Auth | Cause::Other => Tone::Teal,
        Cause::Unknown => Tone::Faint,
    }
}

fn latency(time: Duration) -> Cell {
    let tone = match time.as_millis() {
        3000.. => Tone::Red,
        1000.. => Tone::Strong,
        _ => Tone::Plain,
    };
    tone.cell(time.precise())
}

/// Who suffered. `most` is the count that fills the gauge.
pub fn shares(dimension: &str, most: usize) -> Table<'static, Share> {
    Table::<Share>::default()
        .with(Column::name(dimension, 14).grow(1), |share| {
            if share.value.is_empty() {
                Tone::Faint.cell("(none)")
            } else {
                Tone::Plain.cell(&share.value)
            }
        })
        .with(Column::number("count", 9), |share| number(share.count))
        .with(Column::number("median", 6), |share| latency(share.median))
        .with(Column::number("p99", 6), |share| latency(share.p99))
        .with(Column::number("max", 6), |share| latency(share.max))
        .with(Column::prose("", GAUGE_WIDTH).screen_only(), move |share| {
            Tone::Blue.cell(gauge(share.count as f64 / most as f64, GAUGE_WIDTH))
        })
}

pub fn leases(snapshot: &Snapshot) -> Table<'_, Renewal> {
    let names = &snapshot.timeline.names;
    Table::<Renewal>::default()
        .with(clock(snapshot, "start"), |lease| {
            Tone::Faint.cell(snapshot.clock(lease.start))
        })
        .with(Column::number("worst", 6), |lease| lease.worst.precise())
        .with(Column::number("deadline", 8), |lease| {
            lease.deadline(snapshot).to_string()
        })
        .with(
            Column::prose("", GAUGE_WIDTH).from(90).screen_only(),
            |lease| Tone::Blue.cell(gauge(lease.share_of_deadline(snapshot), GAUGE_WIDTH)),
        )
        .with(Column::name("", 7), |lease| {
            Tone::Red.cell(if lease.is_at_risk(snapshot) {
                "at risk"
            } else {
                ""
            })
        })
        .with(Column::name("lease", 16).grow(3), |lease| {
            names[lease.name].to_owned()
        })
        .with(Column::name("leader", 12).grow(2).from(70), |lease| {
            names[lease.client].to_owned()
        })
}

/// A row is the index of an incident. It counts the calls that pass the filter, and is judged by all.
pub fn incidents(view: &View) -> Table<'_, usize> {
    let snapshot = &*view.snapshot;
    let names = &snapshot.timeline.names;
    let counted = move |index: &usize| &view.figures.incidents[&(*index as u32)];
    let wide = |column: Column| column.from(WHOLE_INCIDENT_WIDTH);
    Table::<usize>::default()
        .with(clock(snapshot, "start"), move |index| {
            Tone::Faint.cell(snapshot.clock(counted(index).occurrences.first))
        })
        .with(Column::number("count", 5), move |index| {
            number(counted(index).occurrences.count)
        })
        .with(Column::name("policy", 13), move |index| {
            policy(counted(index))
        })
        .with(Column::name("webhook", 14).grow(5), move |index| {
            names[counted(index).webhook].to_owned()
        })
        .with(wide(Column::name("cause", 12).grow(1)), move |index| {
            webhooks::causes(counted(index))
        })
        .with(wide(Column::name("Service", 12).grow(4)), move |index| {
            Tone::Teal.cell(webhooks::service(counted(index), names).unwrap_or_default())
        })
        .with(wide(Column::name("", 15)), |&index| {
            verdict(snapshot, &snapshot.events.incidents.list[index])
        })
}

fn policy(incident: &Incident) -> Cell {
    match (incident.kind, incident.rejected()) {
        (IncidentKind::Denial, _) => Tone::Blue.cell("• denied"),
        (IncidentKind::Conversion, _) => Tone::Red.cell("✖ conversion"),
        (IncidentKind::Failure, 0) => Tone::Orange.cell("▲ fail-open"),
        (IncidentKind::Failure, all) if all == incident.occurrences.count => {
            Tone::Red.cell("✖ fail-closed")
        }
        (IncidentKind::Failure, some) => Tone::Red.cell(format!("✖ {} closed", number(some))),
    }
}

/// It is empty for a denial.
pub fn verdict(snapshot: &Snapshot, incident: &Incident) -> Cell {
    match snapshot.verdict(incident) {
        Some(verdict @ Verdict::StillFailing) => Tone::Red.cell(webhooks::verdict(verdict)),
        Some(verdict) => Tone::Faint.cell(webhooks::verdict(verdict)),
        None => Cell::default(),
    }
}

/// A row is the index of a group of problems. It counts the lines that pass the filter.
pub fn problems(view: &View) -> Table<'_, usize> {
    let snapshot = &*view.snapshot;
    let groups = &snapshot.events.problems.list;
    let counted = move |index: &usize| &view.figures.problems[&(*index as u32)];
    Table::<usize>::default()
        .with(Column::number("count", 7), move |index| {
            number(counted(index).count)
        })
        .with(Column::name("level", 7), |&index| {
            match groups[index].level {
                level @ (Level::Info | Level::Warning) => Tone::Orange.cell(level.to_string()),
                level @ (Level::Error | Level::Fatal) => Tone::Red.cell(level.to_string()),
            }
        })
        .with(clock(snapshot, "first"), move |index| {
            Tone::Faint.cell(snapshot.clock(counted(index).first))
        })
        .with(clock(snapshot, "last").from(80), move |index| {
            Tone::Faint.cell(snapshot.clock(counted(index).last))
        })
        .with(Column::message("message", 10).grow(1), |&index| {
            let group = &groups[index];
            let message = labels::problem(group);
            let program = group.program(&snapshot.rules);
            let tone = match group.class {
                Class::Crash => Tone::Red,
                _ if program.is_some() || snapshot.is_noise(group) => Tone::Faint,
                _ => Tone::Plain,
            };
            match program {
                Some(program) => tone.cell(format!("{program}: {message}")),
                None => tone.cell(message),
            }
        })
}
