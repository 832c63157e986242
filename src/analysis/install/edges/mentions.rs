//! The objects that a controller's message says it waits for. A table or an Event has no other reference.

use super::index::Index;
use crate::analysis::install::dependency::{Dependency, Relation};
use crate::analysis::install::wait::WaitCause;
use crate::analysis::install::workload::Workload;
use crate::formats::resources::Role;

pub fn edges(index: &Index) -> Vec<Dependency> {
    let mut edges = Vec::new();
    for (waiter, resource, _) in index.resources() {
        for wait in resource.waits.iter().chain(&resource.trouble) {
            for (role, blocker) in mentioned(index, resource, &wait.message) {
                let relation = match role {
                    Role::Needs => Relation::Needs(WaitCause::Reconcile),
                    Role::Owns | Role::Applies => Relation::Owns,
                };
                edges.extend(blocker.map(|blocker| Dependency {
                    waiter,
                    blocker,
                    relation,
                }));
            }
        }
    }
    edges
}

/// Each has no index if the input lacks it.
pub fn mentioned(index: &Index, resource: &Workload, message: &str) -> Vec<(Role, Option<usize>)> {
    let links = index.kinds.mentions(resource.kind, message);
    let resolved = links.into_iter().map(|link| {
        let target = &link.target;
        let found = if target.namespace.is_empty() {
            index
                .find(&target.kind, &resource.namespace, &target.name)
                .or_else(|| index.target(target))
        } else {
            index.target(target)
        };
        (link.role, found)
    });
    resolved.collect()
}
