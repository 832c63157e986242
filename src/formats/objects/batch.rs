//! Documents that wait to be parsed, so that many can be parsed at a time.

use rayon::prelude::*;

use super::document::{Document, Syntax};
use crate::formats::observation::Observations;
use crate::formats::resources::Kinds;

/// Fewer documents than this are not worth waking another thread for.
const FEW: usize = 4;

#[derive(Default)]
pub struct Batch {
    documents: Vec<Document>,
    kinds: Kinds,
}

impl Batch {
    pub fn new(kinds: Kinds) -> Self {
        Self {
            documents: Vec::new(),
            kinds,
        }
    }

    pub fn push(&mut self, line: u32, syntax: Syntax, text: Vec<u8>) {
        self.documents.push(Document { line, syntax, text });
    }

    pub fn parse_into(&mut self, out: &mut Observations) {
        let parse = |document: Document| {
            let line = document.line;
            document
                .observe(&self.kinds)
                .into_iter()
                .map(move |observation| (line, observation))
        };
        if self.documents.len() < FEW {
            out.extend(self.documents.drain(..).flat_map(parse));
        } else {
            out.par_extend(self.documents.par_drain(..).flat_map_iter(parse));
        }
    }
}
