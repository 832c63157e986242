//! The fields that bringup reads from an object of any kind. No other field is ever kept, shown or saved.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use super::kind::Kind;
use super::kind::group_of;
use super::part::part;
pub use super::part::{IntOrString, Present};
pub use super::pod_spec::*;
use super::scalar::{Stamp, Text, is_default, multi_line};
use crate::base::time::Time;
use crate::formats::resources::Facts;

pub type Labels = BTreeMap<Text, Text>;

part! {
    Object {
        api_version: Text,
        kind: Text,
        metadata: Metadata,
        spec: Spec,
        status: Status,
        /// What the rules of its kind make of it. Nothing for a workload.
        #[serde(skip)]
        resource: Option<Arc<Facts>>,
        // The rest are an Event's, under their names in the core group and in `events.k8s.io`.
        involved_object: Option<Box<Reference>>,
        regarding: Option<Box<Reference>>,
        r#type: Text,
        reason: Text,
        message: Text,
        note: Text,
        count: Option<u32>,
        deprecated_count: Option<u32>,
        first_timestamp: Stamp,
        deprecated_first_timestamp: Stamp,
        last_timestamp: Stamp,
        deprecated_last_timestamp: Stamp,
        event_time: Stamp,
        series: Option<Series>,
    }
}

part! {
    Metadata {
        name: Text,
        namespace: Text,
        uid: Text,
        resource_version: Text,
        generation: Option<i64>,
        creation_timestamp: Stamp,
        deletion_timestamp: Stamp,
        labels: Labels,
        annotations: Annotations,
        owner_references: Vec<Reference>,
        /// Kept only for the object in which Helm stores a release, where they tell when Helm returned.
        managed_fields: Vec<ManagedFields>,
    }
}

part! {
    ManagedFields {
        time: Stamp,
    }
}

part! {
    Annotations {
        #[serde(rename = "meta.helm.sh/release-name")]
        release: Text,
        #[serde(rename = "meta.helm.sh/release-namespace")]
        release_namespace: Text,
        /// `pre-install,pre-upgrade`
        #[serde(rename = "helm.sh/hook")]
        hook: Text,
        #[serde(rename = "helm.sh/hook-weight")]
        hook_weight: IntOrString,
        /// `APP:GROUP/KIND:NAMESPACE/NAME`. Flux tracks its objects by labels.
        #[serde(rename = "argocd.argoproj.io/tracking-id")]
        argo_tracking_id: Text,
        #[serde(rename = "argocd.argoproj.io/hook")]
        argo_hook: Text,
        #[serde(rename = "argocd.argoproj.io/sync-wave")]
        sync_wave: IntOrString,
        #[serde(rename = "cert-manager.io/certificate-name")]
        certificate: Text,
        #[serde(rename = "cert-manager.io/issuer")]
        issuer: Text,
        #[serde(rename = "cert-manager.io/cluster-issuer")]
        cluster_issuer: Text,
        /// The provisioner that a claim waits for.
        #[serde(rename = "volume.kubernetes.io/storage-provisioner")]
        provisioner: Text,
        /// A DaemonSet's present revision, which its pods have as the label `pod-template-generation`.
        #[serde(rename = "deprecated.daemonset.template.generation")]
        template_generation: Text,
        #[serde(rename = "deployment.kubernetes.io/revision")]
        revision: Text,
        /// The uid by which the kubelet's Events know a static pod.
        #[serde(rename = "kubernetes.io/config.hash")]
        static_pod_uid: Text,
    }
}

part! {
    Reference {
        api_version: Text,
        kind: Text,
        namespace: Text,
        name: Text,
        uid: Text,
        field_path: Text,
    }
}

part! {
    Series {
        count: Option<u32>,
        last_observed_time: Stamp,
    }
}

part! {
    Spec {
        node_name: Text,
        init_containers: Vec<Container>,
        containers: Vec<Container>,
        restart_policy: Text,
        scheduler_name: Text,
        service_account_name: Text,
        host_network: bool,
        node_selector: Labels,
        affinity: Affinity,
        scheduling_gates: Vec<LocalReference>,
        readiness_gates: Vec<ReadinessGate>,
        image_pull_secrets: Vec<LocalReference>,
        volumes: Vec<Volume>,
        // A workload's.
        replicas: Option<u32>,
        min_ready_seconds: u32,
        paused: bool,
        update_strategy: UpdateStrategy,
        completions: Option<u32>,
        parallelism: Option<u32>,
        suspend: bool,
        /// A Service's, or a workload's `matchLabels`.
        selector: Selector,
        // A Service's.
        r#type: Text,
        ports: Vec<Port>,
        #[serde(rename = "clusterIP")]
        cluster_ip: Option<IntOrString>,
        // A claim's.
        storage_class_name: Text,
        volume_name: Text,
        // A node's.
        taints: Vec<Taint>,
        unschedulable: bool,
        /// A CRD's.
        group: Text,
        // Only their presence matters: it tells the kind of an object that does not state it.
        strategy: Option<Present>,
        service_name: Option<Present>,
        backoff_limit: Option<Present>,
        access_modes: Option<Present>,
    }
}

impl Spec {
    /// A pod's init containers, and then its others.
    pub fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().chain(&self.containers)
    }

    /// The names of the claims that a pod mounts.
    pub fn claims(&self) -> impl Iterator<Item = &Text> {
        let claims = self.volumes.iter();
        claims.filter_map(|volume| Some(&volume.persistent_volume_claim.as_ref()?.name))
    }

    /// The names of the Secrets that a pod cannot start without. One may come more than once.
    pub fn secrets(&self) -> impl Iterator<Item = &Text> {
        let mounted = self.volumes.iter().map(|volume| &volume.secret);
        let projected = self.projections().map(|source| &source.secret_key_ref);
        required_names(mounted.chain(projected))
    }

    /// The same for each ConfigMap.
    pub fn config_maps(&self) -> impl Iterator<Item = &Text> {
        let mounted = self.volumes.iter().map(|volume| &volume.config_map);
        let projected = self.projections().map(|source| &source.config_map_key_ref);
        required_names(mounted.chain(projected))
    }

    fn projections(&self) -> impl Iterator<Item = &Projection> {
        let projected = self.volumes.iter().flat_map(|volume| &volume.projected);
        let in_variables = self.all_containers().flat_map(|container| {
            let single = container.env.0.iter().map(|variable| &variable.value_from);
            single.chain(&container.env_from)
        });
        projected
            .flat_map(|volume| &volume.sources)
            .chain(in_variables)
    }
}

fn required_names<'a>(
    references: impl Iterator<Item = &'a Option<LocalReference>>,
) -> impl Iterator<Item = &'a Text> {
    references
        .flatten()
        .filter(|reference| !reference.optional)
        .map(|reference| &reference.name)
}

part! {
    /// A StatefulSet's or a DaemonSet's.
    UpdateStrategy {
        /// `RollingUpdate` or `OnDelete`.
        r#type: Text,
        rolling_update: RollingUpdate,
    }
}

part! {
    RollingUpdate {
        /// The pods below this ordinal keep their old revision.
        partition: u32,
    }
}

part! {
    Taint {
        key: Text,
        value: Text,
        effect: Text,
    }
}

part! {
    Status {
        phase: Text,
        reason: Text,
        message: Text,
        start_time: Stamp,
        completion_time: Stamp,
        conditions: Vec<Condition>,
        init_container_statuses: Vec<ContainerStatus>,
        container_statuses: Vec<ContainerStatus>,
        observed_generation: Option<i64>,
        // A Deployment's or a StatefulSet's.
        replicas: Option<u32>,
        ready_replicas: Option<u32>,
        available_replicas: Option<u32>,
        updated_replicas: Option<u32>,
        /// A StatefulSet's pods have one of these two as the label `controller-revision-hash`.
        current_revision: Text,
        update_revision: Text,
        // A DaemonSet's.
        desired_number_scheduled: Option<u32>,
        updated_number_scheduled: Option<u32>,
        number_ready: Option<u32>,
        number_available: Option<u32>,
        // A Job's numbers of pods.
        succeeded: u32,
        failed: u32,
        load_balancer: LoadBalancer,
        // A node's.
        allocatable: Quantities,
        node_info: Option<Present>,
    }
}

part! {
    LoadBalancer {
        ingress: Vec<Address>,
    }
}

part! {
    Address {
        ip: Text,
        hostname: Text,
    }
}

part! {
    Condition {
        r#type: Text,
        status: Text,
        reason: Text,
        message: Text,
        last_transition_time: Stamp,
        last_update_time: Stamp,
        /// When a node's kubelet last reported. A recording has heartbeats of its own, and would grow with each of these.
        #[serde(skip_serializing)]
        last_heartbeat_time: Stamp,
    }
}

part! {
    ContainerStatus {
        name: Text,
        ready: bool,
        /// Its startup probe has passed, or it has none and is running.
        started: Option<bool>,
        restart_count: u32,
        state: ContainerState,
        last_state: ContainerState,
    }
}

part! {
    ContainerState {
        waiting: Option<Box<StateDetail>>,
        running: Option<Box<StateDetail>>,
        terminated: Option<Box<StateDetail>>,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StateDetail {
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Text,
    /// For a container that failed, this may be the end of its log.
    #[serde(deserialize_with = "multi_line", skip_serializing_if = "is_default")]
    pub message: Text,
    #[serde(skip_serializing_if = "is_default")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub started_at: Stamp,
    #[serde(skip_serializing_if = "is_default")]
    pub finished_at: Stamp,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(from = "serde_json::Value")]
pub struct Selector(pub Labels);

impl From<serde_json::Value> for Selector {
    fn from(selector: serde_json::Value) -> Self {
        let labels = selector.get("matchLabels").unwrap_or(&selector);
        let members = labels.as_object().into_iter().flatten();
        Self(
            members
                .filter_map(|(key, value)| Some((Text::new(key), Text::new(value.as_str()?))))
                .collect(),
        )
    }
}

impl Object {
    /// The kind that it states or, as in a typed list, the kind that its shape shows. Nothing if neither tells.
    pub fn kind(&self) -> Option<Kind> {
        if self.kind.is_empty() {
            self.kind_by_shape()
        } else if self.kind == "ConfigMap" && self.stores_release() {
            // Helm's other driver gives its ConfigMaps the names and labels of the Secrets.
            Some(Kind::Secret)
        } else {
            Some(Kind::new(group_of(&self.api_version), &self.kind))
        }
    }

    fn stores_release(&self) -> bool {
        self.metadata.name.starts_with("sh.helm.release.")
    }

    fn kind_by_shape(&self) -> Option<Kind> {
        let Self {
            metadata,
            spec,
            status,
            ..
        } = self;
        let is_owned_by = |kind: &str| {
            metadata
                .owner_references
                .iter()
                .any(|owner| owner.kind == kind)
        };
        Some(
            if self.involved_object.is_some() || self.regarding.is_some() {
                Kind::Event
            } else if !spec.containers.is_empty() {
                Kind::Pod
            } else if spec.strategy.is_some() && spec.replicas.is_some() {
                Kind::Deployment
            } else if spec.service_name.is_some() {
                Kind::StatefulSet
            } else if status.desired_number_scheduled.is_some() {
                Kind::DaemonSet
            } else if spec.backoff_limit.is_some() {
                Kind::Job
            } else if spec.replicas.is_some() && is_owned_by("Deployment") {
                Kind::ReplicaSet
            } else if status.node_info.is_some() {
                Kind::Node
            } else if spec.access_modes.is_some() && !metadata.namespace.is_empty() {
                Kind::PersistentVolumeClaim
            } else if spec.cluster_ip.is_some() {
                Kind::Service
            } else if self.stores_release() {
                Kind::Secret
            } else {
                return None;
            },
        )
    }

    /// A list that is parsed has room for at least four items, and most of a pod's have one. With thousands of pods, that
    /// room would be half of their memory.
    fn shrink_to_fit(&mut self) {
        let Self {
            metadata,
            spec,
            status,
            ..
        } = self;
        metadata.owner_references.shrink_to_fit();
        for containers in [&mut spec.init_containers, &mut spec.containers] {
            containers.shrink_to_fit();
            for container in containers {
                container.ports.shrink_to_fit();
                container.env.0.shrink_to_fit();
            }
        }
        spec.volumes.shrink_to_fit();
        status.conditions.shrink_to_fit();
        status.init_container_statuses.shrink_to_fit();
        status.container_statuses.shrink_to_fit();
    }

    /// The same object, however it came to be known as a `kind`.
    pub fn stated_as(mut self, kind: Kind) -> Self {
        if !self.stores_release() {
            self.metadata.managed_fields = Vec::new();
        }
        self.shrink_to_fit();
        let api_version = match kind {
            Kind::Other(_) if group_of(&self.api_version) == kind.group() => {
                self.api_version.clone()
            }
            Kind::Other(_) => kind.api_version(),
            _ => Text::default(),
        };
        Self {
            api_version,
            kind: Text::new(kind.into_str()),
            ..self
        }
    }

    pub fn condition(&self, name: &str) -> Option<&Condition> {
        self.status
            .conditions
            .iter()
            .find(|condition| condition.r#type == name)
    }

    pub fn true_condition(&self, name: &str) -> Option<&Condition> {
        self.condition(name)
            .filter(|condition| condition.status == "True")
    }

    /// An exported object has no creation time, and a description gives only a pod's start.
    pub fn created(&self) -> Option<Time> {
        self.metadata
            .creation_timestamp
            .0
            .or(self.status.start_time.0)
    }
}
