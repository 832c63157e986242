//! Events of the audit log.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::cause::{Spent, Work};
use crate::time::{Span, Time};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Audit<'a> {
    #[serde(borrow, rename = "auditID")]
    pub id: Cow<'a, str>,
    pub stage: &'a str,
    pub verb: &'a str,
    #[serde(borrow, rename = "requestURI")]
    pub uri: Cow<'a, str>,
    #[serde(borrow, default)]
    pub user_agent: Cow<'a, str>,
    request_received_timestamp: &'a str,
    stage_timestamp: &'a str,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
    response_status: Option<ResponseStatus>,
}

#[derive(Deserialize)]
struct ResponseStatus {
    #[serde(default)]
    code: serde_json::Value,
}

impl<'a> Audit<'a> {
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(text).ok()
    }

    pub fn time(&self) -> Option<Time> {
        Time::from_rfc3339(self.stage_timestamp)
    }

    /// The connection became a stream, as for a console.
    pub(super) fn is_upgraded(&self) -> bool {
        self.response_status.as_ref().is_some_and(|status| status.code == 101)
    }

    /// How long the request took, if this event is its last.
    pub fn duration(&self) -> Option<Span> {
        let duration = self.time()? - Time::from_rfc3339(self.request_received_timestamp)?;
        let last = matches!(self.stage, "ResponseComplete" | "Panic");
        (last && (Span::ZERO..=Span::LONGEST).contains(&duration)).then_some(duration)
    }

    /// The parts of the request that the server timed, from 1.24 on.
    pub fn latencies(&self) -> impl Iterator<Item = (&str, Work, Span)> {
        self.annotations.iter().filter_map(|(key, value)| {
            let part = key.strip_prefix("apiserver.latency.k8s.io/").filter(|&part| part != "total")?;
            let work = match part {
                "etcd" => Work::Etcd,
                "mutating-webhook" | "validating-webhook" => Work::Webhook,
                _ => Work::Other,
            };
            Some((part, work, Span::parse(value.as_bytes())?))
        })
    }

    pub(super) fn spent(&self) -> Spent {
        let mut spent = Spent::default();
        self.latencies().for_each(|(_, work, time)| spent.add(work, time));
        spent
    }
}
