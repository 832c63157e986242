//! What a CRD says about how to ask for its objects.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::formats::objects::object::Kind;
use crate::input::cluster::is_name;

pub struct Definition {
    pub kind: Kind,
    /// Such as `/apis/cert-manager.io/v1`.
    pub api: String,
    pub plural: String,
    pub is_cluster_wide: bool,
    /// Its schema allows a status.
    pub may_have_status: bool,
}

#[derive(Deserialize)]
struct Crd {
    spec: Spec,
}

#[derive(Deserialize)]
struct Spec {
    group: String,
    names: Names,
    scope: String,
    versions: Vec<Version>,
}

#[derive(Deserialize)]
struct Names {
    kind: String,
    plural: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    name: String,
    served: bool,
    storage: bool,
    subresources: Option<Fields>,
    schema: Option<Validation>,
}

#[derive(Deserialize)]
struct Validation {
    #[serde(rename = "openAPIV3Schema")]
    root: Option<Schema>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Schema {
    properties: Fields,
    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    takes_any_field: bool,
}

#[derive(Default, Deserialize)]
struct Fields {
    status: Option<IgnoredAny>,
}

impl Definition {
    /// Nothing if no version is served, or a name is none that a URL can hold.
    pub fn parse(json: &[u8]) -> Option<Self> {
        let Crd { spec } = serde_json::from_slice(json).ok()?;
        // The stored version needs no conversion, whose webhook may be the very thing that the install waits for.
        let served = spec.versions.iter().filter(|version| version.served);
        let version = served.max_by_key(|version| version.storage)?;
        let names = [&spec.group, &version.name, &spec.names.plural];
        if !names.into_iter().all(|name| is_name(name)) {
            return None;
        }
        Some(Self {
            kind: Kind::new(&spec.group, &spec.names.kind),
            api: format!("/apis/{}/{}", spec.group, version.name),
            is_cluster_wide: spec.scope == "Cluster",
            may_have_status: version.may_have_status(),
            plural: spec.names.plural,
        })
    }
}

impl Version {
    fn may_have_status(&self) -> bool {
        let has_subresource = self
            .subresources
            .as_ref()
            .is_some_and(|all| all.status.is_some());
        let schema = self.schema.as_ref().and_then(|schema| schema.root.as_ref());
        has_subresource
            || schema.is_none_or(|root| root.takes_any_field || root.properties.status.is_some())
    }
}
