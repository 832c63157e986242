//! The references that a kind's rule finds in its fields: `dependsOn`, sources, issuers and inventories.

use foldhash::HashMap;

use super::index::{Index, facts};
use crate::analysis::install::dependency::Dependency;

pub fn edges(index: &Index) -> Vec<Dependency> {
    let mut edges = Vec::new();
    // For each kind, the resource that names all objects of it.
    let mut claimants = HashMap::default();
    for (waiter, resource, _) in index.resources() {
        for link in facts(resource).iter().flat_map(|facts| &facts.links) {
            if link.target.name == "*" {
                claimants.insert(&*link.target.kind, (waiter, link.role));
            } else if let Some(blocker) = index.target(&link.target) {
                edges.push(index.edge(waiter, link.role, blocker));
            }
        }
    }
    for (blocker, resource, _) in index.resources() {
        if let Some(&(waiter, role)) = claimants.get(resource.kind.into_str()) {
            edges.push(index.edge(waiter, role, blocker));
        }
    }
    edges
}
