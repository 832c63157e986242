//! When each node joined.

use super::Clock;
use crate::analysis::Snapshot;
use crate::analysis::install::{Install, Workload};
use crate::base::time::Duration;
use crate::formats::objects::object::Kind;

/// The first node joins while its cluster is being created, which may be this long before the run's first sign.
const BEFORE_RUN: Duration = Duration::mins(1);

/// The nodes that joined during the run, in that order, each with its index among the workloads.
pub fn joined(install: &Install) -> impl Iterator<Item = (usize, &Workload)> {
    let run = install.run();
    install
        .workloads
        .iter()
        .enumerate()
        .filter(move |(_, workload)| {
            workload.kind == Kind::Node
                && run.is_some_and(|run| workload.start >= run.start - BEFORE_RUN)
        })
}

/// `n3 joined at 10:02:11, and was ready 41s later`
pub fn arrival(snapshot: &Snapshot, node: &Workload) -> String {
    let joined = format!("{} joined at {}", node.name, snapshot.clock(node.start));
    match (node.ready, &node.trouble) {
        (_, Some(_)) => format!("{joined}, and is not ready"),
        (Some(ready), None) if ready > node.start && !node.is_readiness_lost => {
            format!("{joined}, and was ready {} later", ready - node.start)
        }
        _ => joined,
    }
}
