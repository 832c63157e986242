//! Flux marks what it applies with labels, and Argo CD with an annotation.

use foldhash::HashSet;

use super::index::{Index, metadata};
use crate::analysis::install::dependency::Dependency;
use crate::formats::objects::object::Metadata;
use crate::formats::resources::Role;

/// The labels by which one kind marks what it applies.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Marks {
    kind: &'static str,
    name_label: String,
    namespace_label: String,
}

/// An owner may copy its own marks to what it makes, so those that `owned` has are left out.
pub fn edges(index: &Index, owned: &[Dependency]) -> Vec<Dependency> {
    let has_owner: HashSet<usize> = owned.iter().map(|edge| edge.blocker).collect();
    let mut all_marks: Vec<Marks> = index
        .resources()
        .filter_map(|(_, resource, rule)| {
            let prefix = rule.label_prefix.as_ref()?;
            Some(Marks {
                kind: resource.kind.into_str(),
                name_label: format!("{prefix}/name"),
                namespace_label: format!("{prefix}/namespace"),
            })
        })
        .collect();
    all_marks.sort_unstable();
    all_marks.dedup();

    let mut edges = Vec::new();
    for (place, workload) in index.all().filter(|(place, _)| !has_owner.contains(place)) {
        let Some(metadata) = metadata(workload) else {
            continue;
        };
        let by_labels = all_marks.iter().filter_map(|marks| {
            let name = metadata.labels.get(marks.name_label.as_str())?;
            let namespace = metadata.labels.get(marks.namespace_label.as_str())?;
            index.find(marks.kind, namespace, name)
        });
        let makers = by_labels.chain(application(index, metadata));
        edges.extend(makers.map(|maker| index.edge(maker, Role::Applies, place)));
    }
    edges
}

/// The annotation is `APP:GROUP/KIND:NAMESPACE/NAME`. An Application outside Argo CD's own namespace is `NAMESPACE_NAME`.
fn application(index: &Index, metadata: &Metadata) -> Option<usize> {
    let (application, object) = metadata.annotations.argo_tracking_id.split_once(':')?;
    // An annotation that names another object was copied from that.
    if object.rsplit('/').next() != Some(&metadata.name) {
        return None;
    }
    let (namespace, name) = application.split_once('_').unwrap_or(("", application));
    index.find("Application", namespace, name)
}
