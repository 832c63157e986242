//! Lines about admission and conversion webhooks.

use bstr::ByteSlice;

use super::{Call, Failure, Line, Outcome, Record, Stage, fields};
use crate::names::Interner;
use crate::text;

/// Checked in order against what follows the URL, which itself always contains `timeout`.
const FAILURES: [(Failure, &[&str]); 8] = [
    (Failure::HttpError, &["an error on the server", "the server could not find", "the server is currently unable"]),
    (Failure::Refused, &["connection refused"]),
    (Failure::NoEndpoints, &["no endpoints available", "no service port"]),
    (Failure::Canceled, &["context canceled"]),
    (Failure::Tls, &["x509:", "tls:", "HTTP response to HTTPS client", "unable to load root certificates"]),
    (Failure::Network, &["no route to host", "i/o timeout", "no such host", "unreachable", "connection reset", "EOF"]),
    (Failure::Timeout, &["deadline exceeded", "Client.Timeout", "handshake timeout", "timed out"]),
    (
        Failure::HttpError,
        &["the server has asked for", "the server rejected", "the server responded", "the server does"],
    ),
];

/// Whether an informational line could be about a webhook: JSON logs have no warnings.
#[inline]
pub fn may_be_warning(message: &[u8]) -> bool {
    matches!(message, [b'F' | b'P' | b'r' | b'C', ..])
}

/// Also gives the record the namespace of the webhook's Service.
pub fn parse(line: &Line, sentence: &[u8], record: &mut Record, names: &mut Interner) -> Option<Call> {
    let (outcome, webhook, error) = admission(sentence, line).or_else(|| conversion(sentence))?;
    let (service, namespace) = service(error).filter(|_| outcome != Outcome::Denied).unwrap_or_default();
    record.namespace = names.intern(namespace);
    let stage = match line.caller().split_str("/").next() {
        Some(b"mutating") => Some(Stage::Mutating),
        Some(b"validating") => Some(Stage::Validating),
        _ => (outcome == Outcome::Denied).then_some(Stage::Validating),
    };
    let (webhook, service) = (names.intern(&webhook), names.intern(service));
    Some(Call { webhook, service, outcome, failure: failure(error), stage, source_line: line.source().1 })
}

fn admission<'a>(sentence: &'a [u8], line: &Line) -> Option<(Outcome, Vec<u8>, &'a [u8])> {
    // Other programs in the same process repeat the errors that they get, in the same words.
    let dispatcher = matches!(line.source().0, b"dispatcher.go" | b"admission.go" | b"");
    let openings: [(&[u8], Outcome); 12] = [
        (b"Failed calling webhook, failing open ", Outcome::FailedOpen),
        (b"Failed calling webhook, failing closed ", Outcome::FailedClosed),
        (b"Panic calling webhook, failing open ", Outcome::FailedOpen),
        (b"Failed evaluating match conditions, failing closed ", Outcome::FailedClosed),
        (b"failed calling webhook \"", Outcome::OpenError),
        (b"failed calling admission webhook \"", Outcome::OpenError),
        (b"rejected by webhook \"", Outcome::Denied),
        (b"Context canceled when calling webhook ", Outcome::Echo),
        (b"Context Canceled when calling webhook ", Outcome::Echo),
        (b"Internal error occurred: failed calling webhook \"", Outcome::Echo),
        (b"Internal error occurred: failed calling admission webhook \"", Outcome::Echo),
        (b"admission webhook \"", Outcome::Echo),
    ];
    let (rest, outcome) =
        openings.iter().find_map(|(opening, outcome)| Some((sentence.strip_prefix(*opening)?, *outcome)))?;
    let (name, error) = rest.split_at(rest.find_byteset(b":\" \n").unwrap_or(rest.len()));
    let is_warning = matches!(outcome, Outcome::FailedOpen | Outcome::FailedClosed);
    (dispatcher || is_warning).then(|| (outcome, name.to_vec(), error))
}

/// What the webhook said, from the Go value that the server prints in the entry about a denial.
pub fn denial_reason(entry: &[u8]) -> Option<String> {
    let line = Line::parse(entry)?;
    let (message, _) = fields::quoted(line.message.split_once_str(b"Message:\"")?.1);
    Some(text::clean_line(message.text().split_once_str(b"denied the request: ")?.1))
}

/// `conversion webhook for GROUP/VERSION, Kind=KIND failed: ERROR`, anywhere inside another error.
fn conversion(sentence: &[u8]) -> Option<(Outcome, Vec<u8>, &[u8])> {
    let (group, rest) = sentence.split_once_str(b"conversion webhook for ")?.1.split_once_str(b"/")?;
    let (kind, error) = rest.split_once_str(b", Kind=")?.1.split_once_str(b" ")?;
    Some((Outcome::ConversionFailed, [kind, b".", group].concat(), error))
}

/// The name and namespace in `https://NAME.NAMESPACE.svc`.
fn service(error: &[u8]) -> Option<(&[u8], &[u8])> {
    let url = error.split_once_str(b"https://")?.1;
    url[..url.find_byteset(b":/\" ")?].rsplit_once_str(b".svc")?.0.split_once_str(b".")
}

fn failure(error: &[u8]) -> Failure {
    let after_url = error.split_once_str(b"https://").and_then(|(_, url)| url.split_once_str(b": "));
    let is_reply = error.contains_str("an error on the server");
    let reason = after_url.filter(|_| !is_reply).map_or(error, |(_, reason)| reason);
    if !is_reply && reason.contains_str("service ") && reason.contains_str("\" not found") {
        return Failure::ServiceNotFound;
    }
    let known = FAILURES.iter().find(|(_, phrases)| phrases.iter().any(|phrase| reason.contains_str(phrase)));
    known.map_or(Failure::Other, |(failure, _)| *failure)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_follows_the_url_gives_the_cause() {
        for (reason, expected) in [
            ("dial tcp 10.0.0.1:443: connect: connection refused", Failure::Refused),
            (r#"service "tls" not found"#, Failure::ServiceNotFound),
            (r#"no endpoints available for service "a""#, Failure::NoEndpoints),
            ("tls: failed to verify certificate: x509: unknown authority", Failure::Tls),
            ("net/http: request canceled (Client.Timeout exceeded while awaiting headers)", Failure::Timeout),
            ("context canceled", Failure::Canceled),
            ("dial tcp 10.0.0.1:443: i/o timeout", Failure::Network),
            ("something new", Failure::Other),
        ] {
            let error = format!(r#"failed to call webhook: Post "https://a.b.svc:443/EOF?timeout=10s": {reason}"#);
            assert_eq!(failure(error.as_bytes()), expected, "{reason}");
            assert_eq!(service(error.as_bytes()), Some((&b"a"[..], &b"b"[..])));
        }
    }

    #[test]
    fn the_body_of_an_error_reply_is_not_the_cause() {
        let error = br#"an error on the server ("Get https://db: connection refused") has prevented the request"#;
        assert_eq!(failure(error), Failure::HttpError);
    }
}
