//! Where a slow request's time went.

use super::row::Cause;
use super::trace::{Step, Trace};
use super::trace_fields::{Key, TraceFields};
use crate::base::time::Duration;

/// What the server was doing during a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Etcd,
    /// In the storage layer, which the log does not break down: etcd, unless a cache or a decoder took the time.
    Storage,
    Webhook,
    Queue,
    Auth,
    /// Reading the request, or encoding and sending the response.
    Other,
}

/// Time by kind of [`Work`].
#[derive(Default)]
pub(super) struct Spent([Duration; 6]);

impl Spent {
    pub fn add(&mut self, work: Work, time: Duration) {
        self.0[work as usize] += time.max(Duration::ZERO);
    }

    /// The cause, and whether it is inferred. It is unknown unless half of `total` is accounted for.
    pub fn cause(&self, total: Duration) -> (Cause, bool) {
        let [etcd, storage, webhook, queue, auth, other] = self.0;
        // A storage step spans the etcd calls and webhooks inside it.
        let storage = etcd.max(storage - webhook);
        if (storage + webhook + queue + auth + other).0 <= total.0 / 2 {
            return (Cause::Unknown, false);
        }
        // Of equal parts, the first one listed wins.
        let most = other.max(auth).max(queue).max(storage).max(webhook);
        let largest = match most {
            _ if most == webhook => Cause::Webhook,
            _ if most == storage => Cause::Etcd,
            _ if most == queue => Cause::Queue,
            _ if most == auth => Cause::Auth,
            _ => Cause::Other,
        };
        let is_inferred = largest == Cause::Etcd && etcd.0 <= storage.0 / 2;
        (largest, is_inferred)
    }
}

/// The work of a whole trace or nested trace, where its name tells.
#[inline(always)]
pub fn child_work(name: &[u8]) -> Option<Work> {
    match name {
        b"Call mutating webhook" | b"Call validating webhook" | b"Call conversion webhook" => {
            Some(Work::Webhook)
        }
        b"SerializeObject" => Some(Work::Other),
        // An update runs admission inside this call, so only its steps can tell.
        b"GuaranteedUpdate etcd3" => None,
        _ if name.ends_with(b" etcd3") => Some(Work::Etcd),
        _ if name.starts_with(b"cacher") => Some(Work::Storage),
        _ => None,
    }
}

/// The work that ends with the named step of the trace called `root`.
#[inline(always)]
pub fn step_work(root: &[u8], step: &[u8]) -> Option<Work> {
    match step {
        _ if step.starts_with(b"Txn call ") => Some(Work::Etcd),
        b"Transaction committed" | b"initial value restored" | b"Retry value restored" => {
            Some(Work::Etcd)
        }
        b"About to write a response" if root.starts_with(b"Get") => Some(Work::Storage),
        // Before 1.25 a create has no storage trace of its own.
        b"Object stored in database" if root.starts_with(b"Create") => Some(Work::Storage),
        b"Listing from storage done"
        | b"Object deleted from database"
        | b"watchCache fresh enough" => Some(Work::Storage),
        b"Request completed" => Some(Work::Webhook),
        b"Transformed response object"
        | b"Conversion done"
        | b"About to convert to expected version" => Some(Work::Other),
        b"Write call finished" | b"Write call succeeded" | b"Write call failed" => {
            Some(Work::Other)
        }
        _ if step.starts_with(b"Writing http response") || step.starts_with(b"limitedReadBody") => {
            Some(Work::Other)
        }
        _ => None,
    }
}

/// A trace that has shown no steps of its own, so that all its time counts as one kind of work. The server states a
/// nested trace's time up to the end of the whole trace, so the work that follows it has to be taken off.
struct Opaque {
    work: Work,
    time: Duration,
    depth: usize,
}

/// The time by kind of work, and the name of the webhook that took longest.
#[inline(always)]
pub(super) fn attribute<'a>(trace: &Trace<'a>) -> (Spent, &'a [u8]) {
    let name = trace.bare_name();
    let mut spent = Spent::default();
    let mut opaque = child_work(name).map(|work| Opaque {
        work,
        time: trace.total,
        depth: 0,
    });
    let mut calls = SlowestCall::default();
    for step in trace.steps() {
        let work = if step.is_child() {
            child_work(step.name)
        } else {
            step_work(name, step.name)
        };
        // A deeper step is one of its own, and tells more than its name does.
        opaque = opaque.filter(|outer| step.depth <= outer.depth);
        if step.is_child() {
            if let Some(before) = opaque.take() {
                spent.add(before.work, before.time - step.duration);
            }
            opaque = work.map(|work| Opaque {
                work,
                time: step.duration,
                depth: step.depth,
            });
            calls.child(&step, work);
        } else if let Some(work) = work {
            spent.add(work, step.duration);
            if work == Work::Other
                && let Some(before) = &mut opaque
            {
                before.time = before.time - step.duration;
            }
        }
    }
    if let Some(last) = opaque {
        spent.add(last.work, last.time);
    }
    (spent, calls.finish())
}

/// Finds the slowest call to a webhook. A nested trace's stated time includes that of the next one, so a call's own time
/// is known only when that arrives.
#[derive(Default)]
struct SlowestCall<'a> {
    /// The latest call, with its stated time.
    open: Option<WebhookCall<'a>>,
    slowest: Option<WebhookCall<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct WebhookCall<'a> {
    time: Duration,
    fields: &'a [u8],
}

impl<'a> SlowestCall<'a> {
    #[inline(always)]
    fn child(&mut self, step: &Step<'a>, work: Option<Work>) {
        self.close(step.duration);
        if work == Some(Work::Webhook) {
            self.open = Some(WebhookCall {
                time: step.duration,
                fields: step.fields,
            });
        }
    }

    #[inline(always)]
    fn close(&mut self, later: Duration) {
        if let Some(mut call) = self.open.take() {
            call.time = call.time - later;
            self.slowest = self.slowest.max(Some(call));
        }
    }

    #[inline(always)]
    fn finish(mut self) -> &'a [u8] {
        self.close(Duration::ZERO);
        self.slowest
            .and_then(|call| TraceFields::new(call.fields).get(Key::Webhook))
            .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cause_of(name: &str, steps: &[&str]) -> (Cause, bool, String) {
        let head =
            format!("Trace[1]: \"{name}\" url:/x (01-Jan-2025 10:00:00.000) (total time: 3000ms):");
        let message = steps.iter().fold(head, |message, step| {
            let (step, closing) = step.split_at(step.trim_end_matches(']').len());
            format!("{message}\nTrace[1]: {step} (10:00:00.000){closing}")
        });
        let trace = Trace::parse(message.as_bytes()).unwrap();
        let (spent, webhook) = attribute(&trace);
        let (cause, inferred) = spent.cause(trace.total);
        (
            cause,
            inferred,
            String::from_utf8_lossy(webhook).into_owned(),
        )
    }

    #[test]
    fn a_webhook_inside_a_storage_call_is_not_etcd() {
        let steps = [
            r#"["GuaranteedUpdate etcd3" key:/x 3000ms"#,
            r#"---"About to Encode" 2900ms"#,
            r#"---"Txn call completed" 90ms]"#,
            r#"["Call mutating webhook" configuration:c,webhook:slow.example 2995ms"#,
            r#"---"Request completed" 2900ms]"#,
        ];
        assert_eq!(
            cause_of("Patch", &steps),
            (Cause::Webhook, false, "slow.example".to_owned())
        );
    }

    #[test]
    fn an_overstated_child_gives_way_to_what_came_after() {
        let steps = [
            r#"["List(recursive=true) etcd3" key:/x 3000ms]"#,
            r#"---"Writing http response done" 2400ms"#,
        ];
        assert_eq!(cause_of("List", &steps).0, Cause::Other);
        let steps = [
            r#"["Call validating webhook" webhook:quick.example 3000ms]"#,
            r#"["Create etcd3" key:/x 2400ms"#,
            r#"---"Txn call succeeded" 2400ms]"#,
        ];
        assert_eq!(cause_of("Create", &steps).0, Cause::Etcd);
    }

    #[test]
    fn a_slow_read_is_only_inferred_to_be_etcd() {
        assert_eq!(
            cause_of("Get", &[r#"---"About to write a response" 2990ms"#]),
            (Cause::Etcd, true, String::new())
        );
        assert_eq!(cause_of("Get", &[]).0, Cause::Unknown);
    }
}
