//! The references that a kind's rule finds in its fields: `dependsOn`, sources, issuers and inventories.

use foldhash::HashMap;

use super::index::{Index, facts};
use crate::analysis::install::dependency::{Dependency, Relation};
use crate::analysis::install::wait::WaitCause;
use crate::formats::resources::Role;

pub fn edges(index: &Index) -> Vec<Dependency> {
    let mut edges = Vec::new();
    // For each kind, the resource that names all objects of it.
    let mut claimants = HashMap::default();
    for (waiter, resource, _) in index.resources() {
        for link in facts(resource).iter().flat_map(|facts| &facts.links) {
            if link.target.name == "*" {
                claimants.insert(&*link.target.kind, (waiter, link.role));
            } else if let Some(blocker) = index.target(&link.target) {
                edges.push(edge(index, waiter, link.role, blocker));
            }
        }
    }
    for (blocker, resource, _) in index.resources() {
        if let Some(&(waiter, role)) = claimants.get(resource.kind.into_str()) {
            edges.push(edge(index, waiter, role, blocker));
        }
    }
    edges
}

fn edge(index: &Index, waiter: usize, role: Role, blocker: usize) -> Dependency {
    let relation = match role {
        Role::Needs => Relation::Needs(WaitCause::Reconcile),
        Role::Owns => Relation::Owns,
        Role::Applies => return index.applied(waiter, blocker),
    };
    Dependency {
        waiter,
        blocker,
        relation,
    }
}
