//! The rules that tell why something is stuck, and what to do next. The built-in ones are in `assets/reasons.toml`.

mod cause;
mod rule;
mod template;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Deserializer};

pub use cause::WaitCause;
pub use rule::{Fact, ReasonRule};
pub use template::{Template, Wording};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuiltIn {
    #[serde(rename = "reason", deserialize_with = "shared_rules")]
    pub rules: Vec<Arc<ReasonRule>>,
    /// What to do about a cause whose reason is not known.
    pub next: BTreeMap<WaitCause, Vec<Wording>>,
}

/// Read on first use, since most inputs need none of it.
pub static BUILT_IN: LazyLock<BuiltIn> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../assets/reasons.toml"))
        .expect("the built-in reasons are valid")
});

/// Each wait that a rule fits keeps a hold on it.
pub(super) fn shared_rules<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Arc<ReasonRule>>, D::Error> {
    let rules = Vec::<ReasonRule>::deserialize(deserializer)?;
    Ok(rules.into_iter().map(Arc::new).collect())
}
