//! One entry of a log store, and who wrote it.

use super::store_time::StoreTime;
use super::vocabulary::VOCABULARY;
use crate::base::text::{clean_line, strip_escapes};
use crate::formats::apiserver::WORDINGS;
use crate::formats::apiserver::programs::runs_api_server;

const API_SERVER: &str = "kube-apiserver";

pub struct Row {
    /// One line of the log, or several.
    pub message: Vec<u8>,
    pub time: Option<StoreTime>,
    pub source: Source,
}

/// Each name is safe to show, and has no space or slash.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// An API server's own log, or its audit log.
    Server(String),
    /// A stream whose name does not say what wrote it.
    Stream(String),
    /// This other program.
    Other(String),
    Unnamed,
}

impl Source {
    pub(crate) fn new(names: &Names, message: &str) -> Self {
        let is_audit = message.starts_with('{') && message.contains("\"auditID\"");
        // Audit events are often shipped by a sidecar, so only another server's name speaks against them.
        let other = names
            .other_program()
            .filter(|other| !is_audit || is_other_server(other));
        if let Some(other) = other {
            return Self::Other(tidy(other));
        }
        let is_server = is_audit
            || names.program.or(names.pod).is_some()
            || names
                .stream
                .is_some_and(|stream| is_servers_pod(stream) || runs_api_server(stream));
        let own_name = names.pod.or(names
            .stream
            .filter(|stream| is_servers_pod(stream) && !runs_api_server(stream)));
        let name = own_name.or(names.host).or(names.stream);
        match (name.map(tidy), is_server) {
            (None, false) => Self::Unnamed,
            (Some(name), false) => Self::Stream(name),
            (name, true) => {
                let name = name.unwrap_or_else(|| API_SERVER.to_owned());
                let suffix = if is_audit && !name.contains("audit") {
                    "-audit"
                } else {
                    ""
                };
                Self::Server(name + suffix)
            }
        }
    }
}

/// What a row says of who wrote it.
pub(crate) struct Names<'a> {
    pub program: Option<&'a str>,
    pub pod: Option<&'a str>,
    pub stream: Option<&'a str>,
    pub host: Option<&'a str>,
}

impl Names<'_> {
    /// The name that shows the row to be no API server's, if one does.
    fn other_program(&self) -> Option<&str> {
        match (self.program, self.pod) {
            (Some(program), _)
                if VOCABULARY
                    .audit_programs
                    .iter()
                    .any(|audit| audit == program) =>
            {
                None
            }
            // Aggregated servers call their containers so too.
            (Some("apiserver"), Some(pod)) if !is_servers_pod(pod) => Some(pod),
            (Some(program), _) => Some(program).filter(|program| !runs_api_server(program)),
            (None, Some(pod)) => {
                Some(pod).filter(|pod| !is_servers_pod(pod) && !runs_api_server(pod))
            }
            (None, None) => self.stream.filter(|stream| {
                let mut others = WORDINGS.neighbours.iter().chain(&VOCABULARY.other_streams);
                !is_servers_pod(stream) && others.any(|other| stream.contains(other))
            }),
        }
    }
}

fn is_servers_pod(name: &str) -> bool {
    name.contains(API_SERVER) && !name.contains("-operator")
}

fn is_other_server(name: &str) -> bool {
    name.contains("apiserver") && !name.contains(API_SERVER)
}

fn tidy(name: &str) -> String {
    let name = strip_escapes(name.as_bytes());
    clean_line(&name[..name.len().min(253)]).replace([' ', '/'], "-")
}
