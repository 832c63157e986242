//! The kind that a word in a command or before a name stands for: `po`, `deployments.apps`, `hr`.

use crate::formats::objects::object::Kind;
use crate::formats::resources::Kinds;

/// Those of kubectl and of `flux get sources` that `assets/kinds.toml` has no rule for.
const SHORT_NAMES: [(&str, &str); 21] = [
    ("po", "Pod"),
    ("deploy", "Deployment"),
    ("sts", "StatefulSet"),
    ("ds", "DaemonSet"),
    ("rs", "ReplicaSet"),
    ("ev", "Event"),
    ("ns", "Namespace"),
    ("pv", "PersistentVolume"),
    ("sc", "StorageClass"),
    ("cm", "ConfigMap"),
    ("ep", "Endpoints"),
    ("cj", "CronJob"),
    ("ing", "Ingress"),
    ("rc", "ReplicationController"),
    ("hpa", "HorizontalPodAutoscaler"),
    ("csr", "CertificateSigningRequest"),
    ("cs", "ComponentStatus"),
    ("git", "GitRepository"),
    ("helm", "HelmRepository"),
    ("oci", "OCIRepository"),
    ("chart", "HelmChart"),
];

/// A kind that no rule names is spelt as the text has it.
pub fn kind_named(word: &str) -> Kind {
    let word = word.to_ascii_lowercase();
    let (name, group) = word.split_once('.').unwrap_or((&word, ""));
    let short = SHORT_NAMES.iter().find(|(short, _)| *short == name);
    let name = short.map_or_else(
        || capitalised(&singular(name)),
        |(_, name)| (*name).to_owned(),
    );
    let spelt_out = if short.is_some() { &name } else { &word };
    Kind::stated(&format!("{group}/"), &name)
        .or_else(|| Kinds::default().named(spelt_out))
        .unwrap_or_else(|| Kind::new(group, &name))
}

/// For a table of a kind that nothing in the text names.
pub fn unknown_kind() -> Kind {
    Kind::new("", "Resource")
}

fn singular(name: &str) -> String {
    if let Some(stem) = name.strip_suffix("ies") {
        format!("{stem}y")
    } else if name.ends_with("sses") || name.ends_with("uses") {
        name[..name.len() - "es".len()].to_owned()
    } else if name.ends_with("ss") || name.ends_with("us") {
        name.to_owned()
    } else {
        name.strip_suffix('s').unwrap_or(name).to_owned()
    }
}

pub fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}
