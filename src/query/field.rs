//! The fields of the filter language, and the other names that their values go by.

use crate::parse::{Cause, Failure, Level, Verb};
use crate::words::worded;

worded! {
    Field {
        Namespace = "ns",
        Resource = "resource",
        Client = "client",
        Verb = "verb",
        Duration = "dur",
        Cause = "cause",
        Component = "component",
        Webhook = "webhook",
        Level = "level",
        Source = "source",
        Since = "since",
        Until = "until",
    }
}

const FIELD_ALIASES: [(&str, Field); 5] = [
    ("namespace", Field::Namespace),
    ("phase", Field::Component),
    ("duration", Field::Duration),
    ("took", Field::Duration),
    ("kind", Field::Resource),
];

/// kubectl's short names.
const SHORT_NAMES: [(&str, &str); 27] = [
    ("cj", "cronjobs"),
    ("cm", "configmaps"),
    ("crd", "customresourcedefinitions"),
    ("crds", "customresourcedefinitions"),
    ("cs", "componentstatuses"),
    ("csr", "certificatesigningrequests"),
    ("deploy", "deployments"),
    ("ds", "daemonsets"),
    ("ep", "endpoints"),
    ("ev", "events"),
    ("hpa", "horizontalpodautoscalers"),
    ("ing", "ingresses"),
    ("limits", "limitranges"),
    ("netpol", "networkpolicies"),
    ("no", "nodes"),
    ("ns", "namespaces"),
    ("pc", "priorityclasses"),
    ("pdb", "poddisruptionbudgets"),
    ("po", "pods"),
    ("pv", "persistentvolumes"),
    ("pvc", "persistentvolumeclaims"),
    ("quota", "resourcequotas"),
    ("rc", "replicationcontrollers"),
    ("rs", "replicasets"),
    ("sa", "serviceaccounts"),
    ("sc", "storageclasses"),
    ("sts", "statefulsets"),
];

impl Field {
    pub fn named(name: &str) -> Option<Self> {
        Self::names().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, field)| field)
    }

    pub fn names() -> impl Iterator<Item = (&'static str, Self)> {
        Self::ALL.iter().map(|&field| (field.word(), field)).chain(FIELD_ALIASES)
    }

    /// Every value, for a field that has a fixed set; in lower case.
    pub fn fixed_values(self) -> Vec<String> {
        let words: Vec<&str> = match self {
            Self::Verb => Verb::ALL.iter().map(|verb| verb.word()).collect(),
            Self::Level => Level::ALL.iter().map(|level| level.word()).collect(),
            Self::Cause => {
                let failures =
                    Failure::ALL.iter().filter(|&&failure| failure != Failure::Other).map(|failure| failure.word());
                Cause::ALL.iter().map(|cause| cause.word()).chain(failures).collect()
            }
            _ => Vec::new(),
        };
        words.iter().map(|word| word.to_ascii_lowercase()).collect()
    }

    /// The values in a log that a lower-case value as typed stands for.
    pub fn spellings(self, value: &str) -> Vec<String> {
        let others: &[&str] = match (self, value) {
            (Self::Verb, "create") => &["post"],
            (Self::Verb, "update") => &["put"],
            (Self::Level, "warn") => &["warning"],
            (Self::Level, "error") => &["fatal"],
            (Self::Resource, "svc") => &["services"],
            (Self::Resource, _) => return resource_spellings(value.split('.').next().unwrap_or(value)),
            _ => &[],
        };
        others.iter().chain([&value]).map(|&word| word.to_owned()).collect()
    }
}

fn resource_spellings(name: &str) -> Vec<String> {
    if let Some((_, plural)) = SHORT_NAMES.iter().find(|(short, _)| *short == name) {
        return vec![(*plural).to_owned()];
    }
    let mut spellings = vec![name.to_owned(), format!("{name}s"), format!("{name}es")];
    spellings.extend(name.strip_suffix('y').map(|stem| format!("{stem}ies")));
    spellings
}
