//! The signs that components leave: Services, API groups and first uses, each with what the log proves about it.

use std::sync::Arc;

use foldhash::HashSet;

use super::replay::Item;
use super::servers::Servers;
use crate::column::Column;
use crate::model::{RecordId, Timeline};
use crate::parse::Event;
use crate::rules::{KUBERNETES, Rules};
use crate::time::Time;
use crate::words::worded;

worded! { SignKind { Service = "Service", Group = "API group", FirstUse = "first use", } }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// A start found it in etcd.
    Replayed,
    /// It is known to have come into being now.
    New,
    /// It may have been there all along.
    Unproven,
    /// The first use of a kind that every cluster has.
    BuiltIn,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sign {
    pub time: Time,
    pub id: RecordId,
    pub kind: SignKind,
    /// `namespace/name`, `group` or `resource.group`.
    pub label: Arc<str>,
    pub(super) standing: Standing,
    /// The index of the component rule that claims it.
    pub(super) rule: Option<usize>,
}

impl Sign {
    /// The API group, unless it is a Service.
    pub(super) fn group(&self) -> &str {
        match self.kind {
            SignKind::Service => "",
            SignKind::Group => &self.label,
            SignKind::FirstUse => self.label.split_once('.').map_or("", |(_, group)| group),
        }
    }
}

#[derive(Clone, Default)]
pub struct Signs {
    /// In time order, without the repeats of a group or a first use.
    pub list: Column<Sign>,
    /// The log began with the cluster's creation.
    pub cluster_is_new: bool,
    has_installs: bool,
    seen: HashSet<(SignKind, crate::names::Name)>,
}

impl Signs {
    pub fn add(&mut self, timeline: &Timeline, rules: &Rules, servers: &Servers, item: &Item, event: Event) {
        let (kind, name) = match event {
            Event::Service(name) => (SignKind::Service, name),
            Event::Group(name) => (SignKind::Group, name),
            Event::FirstUse(name) => (SignKind::FirstUse, name),
            Event::ClusterCreated => return self.cluster_is_new |= !self.has_installs,
            _ => return,
        };
        if kind != SignKind::Service && !self.seen.insert((kind, name)) {
            return;
        }
        let (namespace, name) = (&timeline.names[timeline.record(item.id).namespace], &timeline.names[name]);
        let label = if kind == SignKind::Service { format!("{namespace}/{name}").into() } else { name.into() };
        let mut sign = Sign { time: item.start, id: item.id, kind, label, standing: Standing::New, rule: None };
        sign.rule = match kind {
            SignKind::Service => rules.component_of_service(namespace, name),
            SignKind::Group | SignKind::FirstUse => rules.component_of_group(sign.group()),
        };
        let is_core = sign.rule.is_some_and(|rule| rules.components[rule].name == KUBERNETES);
        let is_built_in = is_core || !sign.group().contains('.');
        sign.standing = match kind {
            SignKind::Service => Standing::New,
            SignKind::Group if is_built_in => return,
            SignKind::Group
                if sign.rule.is_none() && sign.label.ends_with(".k8s.io") && servers.is_before_serving(item) =>
            {
                return;
            }
            SignKind::Group if servers.is_replaying(item) => Standing::Replayed,
            SignKind::Group if servers.groups_listed => Standing::New,
            SignKind::FirstUse if is_built_in => Standing::BuiltIn,
            SignKind::Group | SignKind::FirstUse => Standing::Unproven,
        };
        self.cluster_is_new |= &*sign.label == "default/kubernetes" && !self.has_installs;
        self.has_installs |= kind == SignKind::Service && !is_core;
        self.list.push(sign);
    }
}
