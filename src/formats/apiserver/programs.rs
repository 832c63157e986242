//! What the name of a program says about its log.

use super::wordings::WORDINGS;

/// Whether a container, unit or file of this name holds an API server's log.
pub fn runs_api_server(program: &str) -> bool {
    let named = program == "apiserver"
        || program.ends_with("kube-apiserver")
        || program.ends_with("daemon-apiserver");
    named
        || WORDINGS
            .hosts
            .iter()
            .any(|host| program.starts_with(host) || program.ends_with(host))
}

/// Whether it is one of those whose lines are often collected together with the API server's.
pub fn is_neighbour(program: &str) -> bool {
    WORDINGS
        .neighbours
        .iter()
        .any(|other| program.contains(other))
}
