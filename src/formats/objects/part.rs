//! What the parts of an object are declared with.

use std::fmt;
use std::ops::Deref;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::scalar::Text;

/// Declares a part of an object. Any field may be absent or null, and one that is empty is not written.
macro_rules! part {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Deserialize, serde::Serialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {
            $(
                $(#[$attribute])*
                #[serde(
                    deserialize_with = "crate::formats::objects::scalar::or_default",
                    skip_serializing_if = "crate::formats::objects::scalar::is_default"
                )]
                pub $field: $type,
            )*
        }
    };
}
pub(super) use part;

/// A field whose value is of no interest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(from = "IgnoredAny")]
pub struct Present {}

impl From<IgnoredAny> for Present {
    fn from(_: IgnoredAny) -> Self {
        Self {}
    }
}

/// A number or a string, such as a port or a quantity, as text. A value of any other type is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(from = "Value")]
pub struct IntOrString(pub Text);

impl IntOrString {
    pub fn new(raw: &str) -> Self {
        Self(Text::new(raw).on_one_line())
    }
}

impl From<Value> for IntOrString {
    fn from(value: Value) -> Self {
        match value {
            Value::String(text) => Self::new(&text),
            Value::Number(number) => Self::new(&number.to_string()),
            _ => Self::default(),
        }
    }
}

impl Deref for IntOrString {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for IntOrString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
