//! The object that a row of `kubectl get` or `flux get` stands for.

use super::age::Age;
use super::columns::{Row, truth};
use super::field::{condition, labels, service_port};
use super::kinds::{capitalised, kind_named, unknown_kind};
use super::pod_name::may_be_name;
use super::pod_row;
use super::printed::{Piece, PrintedObject};
use super::table::Entry;
use crate::formats::objects::object::{
    Address, Condition, IntOrString, Kind, Object, Present, Selector,
};
use crate::formats::objects::scalar::Text;
use crate::formats::resources::Kinds;

/// The columns that show a condition of the same name.
const CONDITION_COLUMNS: [&str; 8] = [
    "READY",
    "AVAILABLE",
    "PROGRESSING",
    "DEGRADED",
    "SYNCED",
    "HEALTHY",
    "INSTALLED",
    "PROGRAMMED",
];

/// `listed` is the kind of the table's rows, if its header or its command tells. Nothing for a line that is no row.
pub fn read(row: &Row, listed: Option<Kind>, namespace: Text) -> Option<Entry> {
    let name = row.get("NAME")?;
    let (prefix, name) = name.split_once('/').unwrap_or(("", name));
    if !may_be_name(name) || !prefix.is_empty() && !may_be_name(prefix) {
        return None;
    }
    let kind = match prefix {
        "" => listed.unwrap_or_else(|| kind_by_cells(row)),
        _ => kind_named(prefix),
    };
    let mut object = Object::default();
    object.metadata.name = Text::new(name);
    object.metadata.namespace = namespace;
    object.metadata.labels = labels(row.get("LABELS").unwrap_or_default());
    let age = row.get("AGE").and_then(Age::parse);
    match with_status(kind, object, row) {
        Some(printed) => Some(Entry::Piece(Piece::Row(Box::new(PrintedObject {
            age,
            ..printed
        })))),
        None if is_of_no_interest(row) => age.map(|_| Entry::Nothing),
        None => None,
    }
}

/// A StatefulSet's table has no title of its own.
fn kind_by_cells(row: &Row) -> Kind {
    if row.fraction("READY").is_some() && row.cell("STATUS").is_none() {
        Kind::StatefulSet
    } else if row.get("READY").and_then(truth).is_some() {
        unknown_kind()
    } else {
        // Its STATUS may be a namespace's or a volume's, which says nothing about readiness.
        kind_named("namespace")
    }
}

/// A row that gave nothing though its table tells readiness was not understood.
fn is_of_no_interest(row: &Row) -> bool {
    row.cell("RESTARTS").is_none() && row.cell("UP-TO-DATE").is_none()
}

fn with_status(kind: Kind, mut object: Object, row: &Row) -> Option<PrintedObject> {
    object.spec.selector = Selector(labels(row.get("SELECTOR").unwrap_or_default()));
    match kind {
        Kind::Pod => return pod_row::read(object, row),
        Kind::Job => return job(object, row),
        Kind::Deployment | Kind::StatefulSet | Kind::ReplicaSet => replicas(&mut object, row)?,
        Kind::DaemonSet => {
            object.spec.node_selector = labels(row.get("NODE SELECTOR").unwrap_or_default());
            let status = &mut object.status;
            status.desired_number_scheduled = Some(row.number("DESIRED")?);
            status.number_ready = Some(row.number("READY")?);
            status.updated_number_scheduled = row.number("UP-TO-DATE");
            status.number_available = row.number("AVAILABLE");
        }
        Kind::Service => service(&mut object, row)?,
        Kind::PersistentVolumeClaim => return claim(object, row),
        Kind::Node => node(&mut object, row)?,
        Kind::Other(_) if !Kinds::default().is_ignored(kind) => resource(&mut object, row)?,
        _ => return None,
    }
    Some(PrintedObject::new(kind, object))
}

fn replicas(workload: &mut Object, row: &Row) -> Option<()> {
    let (ready, desired) = match row.fraction("READY") {
        Some(fraction) => fraction,
        None => (
            row.number("READY").or(row.number("AVAILABLE"))?,
            row.number("DESIRED")?,
        ),
    };
    workload.spec.replicas = Some(desired);
    let status = &mut workload.status;
    status.ready_replicas = Some(ready);
    status.replicas = row.number("CURRENT");
    status.updated_replicas = row.number("UP-TO-DATE");
    status.available_replicas = row.number("AVAILABLE");
    Some(())
}

fn job(mut job: Object, row: &Row) -> Option<PrintedObject> {
    let (succeeded, completions) = row.fraction("COMPLETIONS")?;
    job.spec.completions = Some(completions);
    job.status.succeeded = succeeded;
    // The column came with 1.30.
    let state = row.get("STATUS");
    let is_complete = state.map_or(succeeded >= completions, |state| state == "Complete");
    match state {
        _ if is_complete => job.status.conditions.push(condition("Complete", "True")),
        Some("Failed" | "FailureTarget") => job.status.conditions.push(condition("Failed", "True")),
        Some("Suspended") => job.spec.suspend = true,
        _ => {}
    }
    let mut printed = PrintedObject::new(Kind::Job, job);
    printed.is_terminating = state == Some("Terminating");
    if is_complete {
        printed.took = row
            .get("DURATION")
            .and_then(Age::parse)
            .map(|took| took.at_least);
    }
    Some(printed)
}

fn service(service: &mut Object, row: &Row) -> Option<()> {
    let types = ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"];
    service.spec.r#type = Text::new(row.get("TYPE").filter(|name| types.contains(name))?);
    service.spec.cluster_ip = row.get("CLUSTER-IP").map(IntOrString::new);
    let ports = row.get("PORT(S)").unwrap_or_default().split(',');
    service.spec.ports = ports.filter_map(service_port).collect();
    if let Some(address) = row
        .get("EXTERNAL-IP")
        .filter(|address| *address != "<pending>")
    {
        service.status.load_balancer.ingress.push(Address {
            ip: Text::new(address),
            ..Address::default()
        });
    }
    Some(())
}

fn claim(mut claim: Object, row: &Row) -> Option<PrintedObject> {
    let state = row.get("STATUS")?;
    let volume = row.get("VOLUME").unwrap_or_default();
    let class = row.get("STORAGECLASS").unwrap_or_default();
    // A pending claim has no volume. If the gaps were lost, its class has slid into that column.
    let (phase, volume, class) = match state {
        "Pending" if class.is_empty() => ("Pending", "", volume),
        "Pending" | "Bound" | "Lost" => (state, volume, class),
        "Terminating" => ("Bound", volume, class),
        _ => return None,
    };
    claim.status.phase = Text::new(phase);
    claim.spec.volume_name = Text::new(volume);
    claim.spec.storage_class_name = Text::new(class);
    let mut printed = PrintedObject::new(Kind::PersistentVolumeClaim, claim);
    printed.is_terminating = state == "Terminating";
    Some(printed)
}

fn node(node: &mut Object, row: &Row) -> Option<()> {
    let state = row.get("STATUS")?;
    let is_ready = match state.split(',').next()? {
        "Ready" => "True",
        "NotReady" => "False",
        "Unknown" => "Unknown",
        _ => return None,
    };
    node.status.conditions.push(condition("Ready", is_ready));
    node.status.node_info = Some(Present {});
    node.spec.unschedulable = state.contains("SchedulingDisabled");
    for role in row
        .get("ROLES")
        .into_iter()
        .flat_map(|roles| roles.split(','))
    {
        let label = Text::new(&format!("node-role.kubernetes.io/{role}"));
        node.metadata.labels.insert(label, Text::default());
    }
    Some(())
}

/// Nothing for a row that shows no status.
fn resource(resource: &mut Object, row: &Row) -> Option<()> {
    let is_one_word = |text: &&str| text.bytes().all(|byte| byte.is_ascii_alphabetic());
    let message = row
        .get("MESSAGE")
        .or(row.get("STATUS").filter(|text| !is_one_word(text)));
    let message = Text::new(message.unwrap_or_default());
    resource.spec.suspend = row.get("SUSPENDED").and_then(truth) == Some("True");
    let status = &mut resource.status;
    for title in CONDITION_COLUMNS {
        // An APIService's is `False (MissingEndpoints)`.
        let cell = row.get(title).unwrap_or_default();
        let (state, reason) = cell.split_once(" (").unwrap_or((cell, ""));
        status
            .conditions
            .extend(truth(state).map(|state| Condition {
                reason: Text::new(reason.trim_end_matches(')')),
                message: message.clone(),
                ..condition(&capitalised(&title.to_lowercase()), state)
            }));
    }
    if !status.conditions.is_empty() {
        return Some(());
    }
    if let Some((ready, desired)) = row.fraction("READY") {
        status.conditions.push(condition(
            "Ready",
            if ready >= desired { "True" } else { "False" },
        ));
        return Some(());
    }
    // Its controller has not reported yet.
    if row.cell("READY") == Some("") && row.get("AGE").is_some() {
        status.conditions.push(condition("Ready", "Unknown"));
        return Some(());
    }
    let word = match (row.get("HEALTH STATUS"), row.get("SYNC STATUS")) {
        // An Application is healthy with what it has, even if it has applied nothing.
        (Some("Healthy"), Some(sync)) if sync != "Synced" => sync,
        (Some(health), _) => health,
        _ => row
            .get("AGE")
            .and(row.get("PHASE").or(row.get("STATE")).or(row.get("STATUS")))?,
    };
    status.phase = Text::new(Some(word).filter(is_one_word)?);
    status.message = message;
    Some(())
}
