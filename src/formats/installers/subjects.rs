//! The releases and objects that commands and their errors name.

use std::sync::LazyLock;

use serde::Deserialize;

use super::wording::{Found, Wording, load};
use crate::formats::installer::About;
use crate::formats::kubectl::kind_named;
use crate::formats::objects::scalar::Text;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wordings {
    unready: Wording,
    unready_job: Wording,
}

static WORDINGS: LazyLock<Wordings> =
    LazyLock::new(|| load(include_str!("../../../assets/installers/subjects.toml")));

/// The text, if an object could be called that.
pub fn as_name(text: &str) -> Option<&str> {
    let is_allowed =
        |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte);
    (!text.is_empty() && text.bytes().all(is_allowed)).then_some(text)
}

pub fn release(namespace: &str, name: &str) -> Option<About> {
    Some(About::Release {
        namespace: Text::new(as_name(namespace).unwrap_or_default()),
        name: Text::new(as_name(name)?),
    })
}

/// `kind` may be in any form that kubectl takes or prints: `deploy`, `deployments`, `deployment.apps`.
pub fn object(kind: &str, namespace: &str, name: &str) -> Option<About> {
    Some(About::Object {
        kind: Text::new(&kind_in_singular(kind)?),
        namespace: Text::new(as_name(namespace).unwrap_or_default()),
        name: Text::new(as_name(name)?),
    })
}

/// The object in the holes `kind`, `namespace` and `name`.
pub fn found_object(found: &Found) -> Option<About> {
    object(found.get("kind"), found.get("namespace"), found.get("name"))
}

/// As kubectl writes it: `deployment/api`.
pub fn in_kubectl_form(about: &About) -> String {
    match about {
        About::Release { name, .. } => format!("release {name}"),
        About::Object { kind, name, .. } => format!("{}/{name}", kind.to_ascii_lowercase()),
    }
}

/// The objects that an error of Helm or kubectl says were not ready.
pub fn unready_in(error: &str) -> Vec<About> {
    let in_line = |line: &str| match WORDINGS.unready.find(line) {
        Some(found) => found_object(&found),
        None => object("Job", "", WORDINGS.unready_job.find(line)?.get("name")),
    };
    error.lines().filter_map(in_line).collect()
}

fn kind_in_singular(written: &str) -> Option<String> {
    let written = written.replace(' ', "");
    if !written.starts_with(|first: char| first.is_ascii_alphabetic())
        || !written
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
    {
        return None;
    }
    if written.starts_with(char::is_uppercase) && !written.contains('.') {
        return Some(written);
    }
    Some(kind_named(&written).to_string())
}
