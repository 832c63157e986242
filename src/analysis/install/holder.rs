//! Puts what never became ready on the path: only if the run is held by it, and only from when the installer stopped
//! beginning other releases or steps.

use super::nodes::{InstallGraph, Parts, Subject};
use super::outcome::Hold;
use crate::analysis::graph::{Basis, Blocks, Edge, Node, NodeId};
use crate::base::time::{Period, Time};

/// Adds a node for the part of the root's time in which it held the run, and gives its id.
pub fn add(install: &mut InstallGraph, parts: &Parts, hold: Hold, run: Period) -> Option<NodeId> {
    let subject = install.subject(hold.root);
    let root = install.graph.node(hold.root).clone();
    let is_first_wait = !root.has_ended && root.period.is_some();
    let start = match subject {
        _ if is_first_wait => root.period?.start,
        Subject::Object(index) => parts.workloads[index].trouble.as_ref()?.period.start,
        _ => return None,
    };
    // An Issuer that is broken from the start holds nothing until something needs it.
    let first_waiter =
        first_waiter(install, parts, hold.root).filter(|&(_, needed)| needed > start);
    let start = first_waiter.map_or(start, |(_, needed)| needed);
    let step = hold
        .task
        .and_then(|task| Some((install.task(task), parts.period_of(&parts.tasks[task])?)));
    let went_on = match step {
        Some(_) => None,
        None => last_begun_after(install, parts, hold.root, start),
    };
    let floor = step
        .map(|(_, ran)| ran.start)
        .or(went_on.map(|(_, end)| end));
    let is_cut = floor.is_some_and(|floor| floor.whole_second() > start);
    // A step that is still under way has not stopped waiting.
    let end = hold
        .task
        .and_then(|task| parts.tasks[task].period())
        .map_or(run.end, |ran| ran.end);
    let period = Period::new(floor.map_or(start, |floor| floor.max(start)).min(end), end);

    let parent = if is_first_wait && !is_cut {
        first_waiter.map_or(root.parent, |(waiter, _)| install.graph.node(waiter).parent)
    } else {
        None
    };
    let holder = Node {
        period: Some(period),
        has_ended: true,
        is_unready: false,
        parent: parent.or(step.map(|(task, _)| (task, hold.basis))),
        ..root
    };
    let holder = install.add(subject, holder);
    let ends_within = |edge: &&Edge| {
        let blocker = install.graph.node(edge.blocker).period;
        edge.waiter == hold.root && (!is_cut || blocker.is_some_and(|own| own.end > period.start))
    };
    let own_edges = install.graph.edges.iter().filter(ends_within);
    let own_edges: Vec<Edge> = own_edges
        .map(|&edge| Edge {
            waiter: holder,
            ..edge
        })
        .collect();
    install.graph.edges.extend(own_edges);
    if let Some((task, _)) = step {
        install.add_wait(task, holder, hold.basis);
    }
    if let Some((blocker, _)) = went_on.filter(|_| is_cut) {
        install.graph.edges.push(Edge {
            waiter: holder,
            blocker,
            blocks: Blocks::Start,
            basis: Basis::Inferred,
            explains: false,
        });
    }
    Some(holder)
}

/// For a resource: the first of the unready things that wait for it, with its start.
fn first_waiter(install: &InstallGraph, parts: &Parts, root: NodeId) -> Option<(NodeId, Time)> {
    parts.workloads[install.object_index(root)?]
        .resource
        .as_ref()?;
    let graph = &install.graph;
    let waiters = graph
        .edges
        .iter()
        .filter(|edge| edge.blocker == root && graph.node(edge.waiter).is_unready);
    let starts =
        waiters.filter_map(|edge| Some((edge.waiter, graph.node(edge.waiter).period?.start)));
    starts.min_by_key(|&(_, start)| start)
}

/// Of all in the other releases that were begun after the root, the last to end.
fn last_begun_after(
    install: &InstallGraph,
    parts: &Parts,
    root: NodeId,
    start: Time,
) -> Option<(NodeId, Time)> {
    let graph = &install.graph;
    let top = |id: NodeId| {
        let makers = graph
            .ancestors(id)
            .filter(|&maker| !matches!(install.subject(maker), Subject::Task(_)));
        makers.last().unwrap_or(id)
    };
    let root_top = top(root);
    let others = install.objects_and_releases().filter_map(|id| {
        let node = graph.node(id);
        let is_release = match install.subject(top(id)) {
            Subject::Object(index) => parts.workloads[index]
                .resource
                .as_ref()
                .is_some_and(|resource| resource.names_phase),
            subject => matches!(subject, Subject::Release(_)),
        };
        let is_other =
            install.phase_names[id.0] != install.phase_names[root.0] && top(id) != root_top;
        let is_later = graph.node(top(id)).period?.start > start;
        (node.has_ended && is_release && is_other && is_later).then_some((id, node.period?.end))
    });
    others.max_by_key(|&(_, end)| end)
}
