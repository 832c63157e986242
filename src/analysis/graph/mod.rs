//! An install as a graph: what happened when, and what waited for what. It knows nothing of Kubernetes.

mod roots;

pub use roots::Roots;
use serde::Serialize;

use crate::base::time::{Period, Time};

/// No real chain of owners is this long. The limit also ends a walk along owners that own each other.
const DEEPEST_NESTING: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub usize);

/// How it is known that one thing waited for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// It is taken from the order of events.
    Inferred,
    /// The input says so.
    Declared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// An object or a release.
    Work,
    /// A step of an installer. What it leaves running is not awaited by the next step merely because it ends first.
    Step,
    /// It takes no time, and stands for all that it waits for, so that many can wait for many at a linear cost.
    Junction,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    /// Nothing if its times are unknown, or are no part of an install.
    pub period: Option<Period>,
    /// The moments at which one of its waits gave way to the next, in order.
    pub turns: Vec<Time>,
    /// It was over at the end of its period, so that others could go on.
    pub has_ended: bool,
    /// It is unready, or has failed, at the end of the input.
    pub is_unready: bool,
    /// What made it.
    pub parent: Option<(NodeId, Basis)>,
}

impl Node {
    /// Nothing unless it is known to have ended, and when.
    pub fn end(&self) -> Option<Time> {
        self.has_ended.then_some(self.period?.end)
    }
}

/// What a waiter cannot do before its blocker has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocks {
    Start,
    /// Get past its first turn at or after this time or, if it has none, end.
    Turn(Time),
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub waiter: NodeId,
    pub blocker: NodeId,
    pub blocks: Blocks,
    pub basis: Basis,
    /// If both are unready at the end, the blocker is why the waiter is.
    pub explains: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

impl Graph {
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }

    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    /// Its parent first.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let parent_of = |child: &NodeId| Some(self.node(*child).parent?.0);
        std::iter::successors(parent_of(&id), parent_of).take(DEEPEST_NESTING)
    }
}
