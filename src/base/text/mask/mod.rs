//! Replaces credentials in text with `***`. They are known by families of names and by shapes, which are data.

mod assignments;
mod shapes;
mod vocabulary;

use std::borrow::Cow;
use std::ops::Range;

const MASK: &[u8] = b"***";

pub fn mask(text: &[u8]) -> Cow<'_, [u8]> {
    let credentials = credentials(text);
    if credentials.is_empty() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(masked_from(0, text, credentials))
}

/// Masks one line of a stream, in which `previous` may have given the name of a credential.
pub fn mask_after(previous: &[u8], line: &[u8]) -> Vec<u8> {
    let text = [previous, b"\n", line].concat();
    masked_from(previous.len() + 1, &text, credentials(&text))
}

/// They may overlap.
fn credentials(text: &[u8]) -> Vec<Range<usize>> {
    let mut credentials = Vec::new();
    assignments::find(text, &mut credentials);
    shapes::find(text, &mut credentials);
    credentials
}

fn masked_from(start: usize, text: &[u8], mut credentials: Vec<Range<usize>>) -> Vec<u8> {
    credentials.retain(|credential| credential.start >= start);
    credentials.sort_by_key(|credential| credential.start);
    let mut masked = Vec::with_capacity(text.len());
    let mut done = start;
    for (index, credential) in credentials.into_iter().enumerate() {
        if index == 0 || credential.start > done {
            let before = &text[done..credential.start];
            masked.extend_from_slice(before);
            // A number in JSON becomes a string, so that the JSON can still be read.
            let is_in_json = before.trim_ascii_end().ends_with(b"\":");
            let quote: &[u8] = if is_in_json { b"\"" } else { b"" };
            masked.extend([quote, MASK, quote].concat());
        }
        done = done.max(credential.end);
    }
    masked.extend_from_slice(&text[done..]);
    masked
}
