//! The parts of a pod's spec. Of a Secret or a ConfigMap only the name is kept, and of a probe only where and when it asks.

use serde::{Deserialize, Serialize};

use super::part::{IntOrString, part};
use super::scalar::{Text, is_default};

part! {
    Container {
        name: Text,
        image: Text,
        /// `Always` makes an init container a sidecar.
        restart_policy: Text,
        env: Dependencies,
        env_from: Vec<Projection>,
        ports: Vec<Port>,
        resources: Resources,
        readiness_probe: Option<Box<Probe>>,
        liveness_probe: Option<Box<Probe>>,
        startup_probe: Option<Box<Probe>>,
    }
}

part! {
    /// A container's port or a Service's.
    Port {
        name: Text,
        container_port: Option<u32>,
        host_port: Option<u32>,
        port: Option<u32>,
        target_port: IntOrString,
    }
}

part! {
    Resources {
        requests: Quantities,
        limits: Quantities,
    }
}

part! {
    Quantities {
        cpu: IntOrString,
        memory: IntOrString,
    }
}

part! {
    /// One with no endpoint runs a command.
    Probe {
        http_get: Option<Endpoint>,
        tcp_socket: Option<Endpoint>,
        grpc: Option<Endpoint>,
        initial_delay_seconds: u32,
        period_seconds: Option<u32>,
        timeout_seconds: Option<u32>,
        failure_threshold: Option<u32>,
    }
}

impl Probe {
    pub fn endpoint(&self) -> Option<&Endpoint> {
        [&self.http_get, &self.tcp_socket, &self.grpc]
            .into_iter()
            .find_map(Option::as_ref)
    }
}

part! {
    Endpoint {
        /// A number, or the name of one of the container's ports.
        port: IntOrString,
        /// `HTTP` or `HTTPS`.
        scheme: Text,
    }
}

part! {
    ReadinessGate {
        condition_type: Text,
    }
}

part! {
    Volume {
        name: Text,
        persistent_volume_claim: Option<LocalReference>,
        secret: Option<LocalReference>,
        config_map: Option<LocalReference>,
        projected: Option<Projected>,
    }
}

part! {
    Projected {
        sources: Vec<Projection>,
    }
}

part! {
    /// What a projected volume or a variable is made from.
    Projection {
        #[serde(alias = "secret", alias = "secretRef")]
        secret_key_ref: Option<LocalReference>,
        #[serde(alias = "configMap", alias = "configMapRef")]
        config_map_key_ref: Option<LocalReference>,
    }
}

part! {
    /// Another object in the pod's namespace.
    LocalReference {
        #[serde(alias = "secretName", alias = "claimName")]
        name: Text,
        optional: bool,
    }
}

part! {
    Affinity {
        node_affinity: NodeAffinity,
    }
}

part! {
    NodeAffinity {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        required: NodeSelector,
    }
}

part! {
    NodeSelector {
        /// A node must match one of them.
        node_selector_terms: Vec<NodeSelectorTerm>,
    }
}

part! {
    NodeSelectorTerm {
        match_expressions: Vec<Requirement>,
        /// By these a DaemonSet's pod names its node before it is scheduled.
        match_fields: Vec<Requirement>,
    }
}

part! {
    Requirement {
        key: Text,
        operator: Text,
        values: Vec<Text>,
    }
}

/// An application may have other variables that begin alike, and those may hold anything.
const DEPENDENCY_VARIABLES: [&str; 4] = [
    "DEPENDENCY_JOBS",
    "DEPENDENCY_JOBS_JSON",
    "DEPENDENCY_SERVICE",
    "DEPENDENCY_DAEMONSET",
];

/// The variables that tell what a container waits for: those in which OpenStack-Helm lists it, and those that come from
/// a Secret or a ConfigMap. All others are dropped as they are read.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(from = "Vec<RawVariable>")]
pub struct Dependencies(pub Vec<Variable>);

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Variable {
    #[serde(skip_serializing_if = "is_default")]
    pub name: Text,
    #[serde(skip_serializing_if = "is_default")]
    pub value: Text,
    #[serde(skip_serializing_if = "is_default")]
    pub value_from: Projection,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawVariable {
    name: Option<String>,
    /// A file that was edited or redacted may have a number here.
    #[serde(default)]
    value: serde_json::Value,
    value_from: Option<Projection>,
}

impl Variable {
    pub fn dependency(name: &str, value: &str) -> Option<Self> {
        (DEPENDENCY_VARIABLES.contains(&name) && !value.is_empty()).then(|| Self {
            name: Text::new(name),
            value: Text::new(value).on_one_line(),
            ..Self::default()
        })
    }

    pub fn projected(value_from: Projection) -> Self {
        Self {
            value_from,
            ..Self::default()
        }
    }
}

impl From<Vec<RawVariable>> for Dependencies {
    fn from(all: Vec<RawVariable>) -> Self {
        let kept = |raw: RawVariable| match raw.value_from {
            Some(source) if !is_default(&source) => Some(Variable::projected(source)),
            _ => Variable::dependency(&raw.name?, raw.value.as_str()?),
        };
        let mut variables: Vec<Variable> = all.into_iter().filter_map(kept).collect();
        // Many variables in a row often come from one Secret.
        variables.dedup();
        Self(variables)
    }
}
