//! A custom resource waits for what it owns.

use super::index::{Index, metadata};
use crate::analysis::install::dependency::{Dependency, Relation};
use crate::analysis::install::workload::Workload;
use crate::formats::objects::object::Kind;

pub fn edges(index: &Index) -> Vec<Dependency> {
    let owned = index
        .all()
        .filter_map(|(place, workload)| Some((place, stated_owner(index, workload)?)));
    // A table or an Event shows no owner, but cert-manager names each object after its owner.
    let named = index.resources().filter_map(|(place, resource, rule)| {
        if stated_owner(index, resource).is_some() {
            return None;
        }
        let (owner, _last_word) = resource.name.rsplit_once('-')?;
        Some((
            place,
            index.find(rule.owner.as_ref()?, &resource.namespace, owner)?,
        ))
    });
    let edge = |(blocker, waiter)| Dependency {
        waiter,
        blocker,
        relation: Relation::Owns,
    };
    owned.chain(named).map(edge).collect()
}

fn stated_owner(index: &Index, workload: &Workload) -> Option<usize> {
    let references = metadata(workload)?.owner_references.iter();
    let mut owners =
        references.filter_map(|owner| index.find(&owner.kind, &workload.namespace, &owner.name));
    // A node owns its static pods, and does not wait for them.
    owners.find(|&owner| matches!(index.workloads[owner].kind, Kind::Other(_)))
}
