//! The `traces` of a report. There may be millions, so each takes one line, and the lines are made on every core.

use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;

use super::values::present;
use crate::analysis::{Slow, Snapshot};
use crate::formats::apiserver::{Cause, Origin, Role, Verb, object_of};
use crate::model::Texts;
use crate::query::{Selector, View};

/// The traces that one core writes at a time. Their text spans a few blocks of the log.
const CHUNK: usize = 4096;
/// How many chunks are held in memory before they are written.
const CHUNKS_AT_A_TIME: usize = 8;

#[derive(Serialize)]
struct Trace<'a> {
    source: Origin,
    name: &'a str,
    start: String,
    duration_ms: u32,
    verb: Option<Verb>,
    namespace: Option<&'a str>,
    resource: Option<&'a str>,
    object: Option<String>,
    client: Option<&'a str>,
    cause: Cause,
    inferred: bool,
    webhook: Option<&'a str>,
    phase: Option<&'a str>,
    server: &'a str,
    folded: bool,
    long_running: bool,
}

/// Writes the items of the list, each after a line break.
pub fn write(out: &mut impl Write, view: &View, selector: &Selector) -> io::Result<()> {
    let mut all = slow_requests(view, selector);
    let mut buffers = vec![Vec::new(); CHUNKS_AT_A_TIME];
    let mut is_first = true;
    loop {
        let batch: Vec<Slow> = all.by_ref().take(CHUNK * CHUNKS_AT_A_TIME).collect();
        if batch.is_empty() {
            return Ok(());
        }
        let chunks = batch.par_chunks(CHUNK).zip(&mut buffers);
        chunks.try_for_each(|(chunk, buffer)| append(buffer, &view.snapshot, chunk))?;
        for buffer in buffers.iter_mut().filter(|buffer| !buffer.is_empty()) {
            let comma = usize::from(std::mem::take(&mut is_first));
            out.write_all(&buffer[comma..])?;
            buffer.clear();
        }
    }
}

/// Each item comes after a comma.
fn append(buffer: &mut Vec<u8>, snapshot: &Snapshot, chunk: &[Slow]) -> serde_json::Result<()> {
    let mut texts = Texts::new(&snapshot.timeline);
    for trace in chunk
        .iter()
        .filter_map(|slow| trace(snapshot, &mut texts, slow))
    {
        buffer.extend_from_slice(b",\n    ");
        serde_json::to_writer(&mut *buffer, &trace)?;
    }
    Ok(())
}

/// The slow requests, and among them the traces that are in no pane's list. A folded trace passes if its request does.
fn slow_requests(view: &View, selector: &Selector) -> impl Iterator<Item = Slow> {
    let snapshot = &*view.snapshot;
    let requests = &snapshot.requests;
    let mut aside: Vec<Slow> = Vec::new();
    for trace in requests.aside.iter() {
        aside.extend(
            match requests
                .row_of(&snapshot.timeline, trace.id)
                .map(|row| (row, &requests.slow[row]))
            {
                Some((row, whole)) => view.slow.contains(row).then_some(Slow {
                    cause: whole.cause,
                    inferred: whole.inferred,
                    ..*trace
                }),
                None => selector.passes(trace).then_some(*trace),
            },
        );
    }
    aside.sort_by_key(|trace| (trace.start, trace.id));
    let mut own = view.slow_rows().copied().peekable();
    let mut aside = aside.into_iter().peekable();
    std::iter::from_fn(move || {
        aside
            .next_if(|trace| own.peek().is_none_or(|next| trace.start < next.start))
            .or_else(|| own.next())
    })
}

fn trace<'a>(snapshot: &'a Snapshot, texts: &mut Texts, slow: &Slow) -> Option<Trace<'a>> {
    let names = &snapshot.timeline.names;
    let record = snapshot.timeline.record(slow.id);
    let request = snapshot.timeline.request(slow.id)?;
    Some(Trace {
        source: request.origin,
        name: &names[request.name],
        start: snapshot.zone.rfc3339(slow.start),
        duration_ms: slow.millis,
        verb: record.verb,
        namespace: present(&names[record.namespace]),
        resource: present(&names[record.resource]),
        object: texts.get(slow.id).map(object_of),
        client: present(&names[record.client]),
        cause: slow.cause,
        inferred: slow.inferred,
        webhook: present(&names[request.webhook]),
        phase: snapshot.phases.at(slow.start).map(|phase| &*phase.name),
        server: &snapshot.timeline.log(slow.id).name,
        folded: matches!(request.role, Role::Folded(_)),
        long_running: request.role == Role::LongRunning,
    })
}
