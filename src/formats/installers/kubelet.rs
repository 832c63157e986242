//! The line in the kubelet's journal that explains why kubeadm's control plane never came up.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::wording::{Phrases, load};
use crate::formats::apiserver::fields::Fields;
use crate::formats::objects::scalar::Text;

/// The journal's `HOST kubelet[PID]: ` ends within this many bytes.
const PREFIX_LIMIT: usize = 120;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wordings {
    faults: Vec<Fault>,
    explains: Phrases,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fault {
    phrases: Phrases,
    /// The line must have one of these too.
    with: Option<Phrases>,
    mended_by: Phrases,
}

static WORDINGS: LazyLock<Wordings> =
    LazyLock::new(|| load(include_str!("../../../assets/installers/kubelet.toml")));

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KubeletFault {
    /// A fault of a higher rank explains more.
    rank: usize,
    pub message: Text,
}

/// Whether the kubelet could be the cause of an installer's failure, given the step's name or its error.
pub fn may_explain(text: &str) -> bool {
    WORDINGS.explains.occur_in(text)
}

pub(super) fn is_in_journal(line: &[u8]) -> bool {
    memchr::memmem::find(&line[..line.len().min(PREFIX_LIMIT)], b" kubelet[").is_some()
}

#[derive(Default)]
pub(super) struct Journal {
    /// The most telling fault that still stands.
    pub fault: Option<KubeletFault>,
}

impl Journal {
    /// Gives whether the fault has changed.
    pub fn read(&mut self, line: &str) -> bool {
        static ANY_PHRASE: LazyLock<Option<Regex>> = LazyLock::new(|| {
            let phrases = WORDINGS
                .faults
                .iter()
                .flat_map(|fault| fault.phrases.iter());
            Regex::new(&phrases.map(regex::escape).collect::<Vec<_>>().join("|")).ok()
        });
        let faults = &WORDINGS.faults;
        if self
            .fault
            .take_if(|fault| faults[fault.rank].mended_by.occur_in(line))
            .is_some()
        {
            return true;
        }
        if !ANY_PHRASE
            .as_ref()
            .is_some_and(|phrases| phrases.is_match(line))
        {
            return false;
        }
        let is_shown = |fault: &Fault| {
            fault.phrases.occur_in(line)
                && fault.with.as_ref().is_none_or(|with| with.occur_in(line))
        };
        let Some(rank) = faults.iter().rposition(is_shown) else {
            return false;
        };
        if self.fault.as_ref().is_some_and(|known| known.rank > rank) {
            return false;
        }
        let fault = Some(KubeletFault {
            rank,
            message: message(line),
        });
        std::mem::replace(&mut self.fault, fault) != self.fault
    }
}

/// The line's `err` field, or else all that follows its prefixes.
fn message(line: &str) -> Text {
    let text = line
        .split_once(".go:")
        .and_then(|(_, rest)| rest.split_once("] "));
    let text = text
        .or_else(|| line.split_once("]: "))
        .map_or(line, |(_, text)| text);
    let fields = text
        .find(" err=")
        .map(|start| Fields::Klog(&text.as_bytes()[start + 1..]));
    match fields.and_then(|fields| fields.get(b"err")) {
        Some(error) => Text::new(&String::from_utf8_lossy(&error.text())).on_one_line(),
        None => Text::new(text.trim_matches(['`', ' '])),
    }
}
