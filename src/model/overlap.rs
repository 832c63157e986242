//! A server's next file may begin with records that the last one had, as when `kubectl logs` was run later on a
//! longer log. This recognises them by their times, which are to the microsecond.

use std::ops::Range;

use super::log::JITTER;
use crate::column::Column;
use crate::parse::{Form, Record};

/// One copy may lack this many records in a row that the other has, as a journal that dropped lines does.
const REACH: usize = 256;

#[derive(Clone, Default)]
pub enum Overlap {
    #[default]
    None,
    /// It would begin within this many records; the first few may still be the last file's own.
    Possible(u8),
    /// The records that have not been repeated yet.
    Within(Range<usize>),
}

impl Overlap {
    pub const NEW_FILE: Self = Self::Possible(4);

    /// Whether `record` is one of `earlier` again. `same_text` compares it with the one at an index.
    #[inline]
    pub fn repeats(&mut self, record: &Record, earlier: &Column<Record>, same_text: impl Fn(usize) -> bool) -> bool {
        !matches!(self, Self::None) && self.advance(record, earlier, &same_text)
    }

    #[cold]
    fn advance(&mut self, record: &Record, earlier: &Column<Record>, same_text: &dyn Fn(usize) -> bool) -> bool {
        let is_same = |&index: &usize| (earlier[index].time, earlier[index].form) == (record.time, record.form);
        let (found, end) = match (self.clone(), record.form) {
            (Self::Within(rest), Form::Text) => {
                (rest.clone().next().filter(|&next| earlier[next].form == Form::Text), rest.end)
            }
            (Self::Within(rest), _) => (rest.clone().take(REACH).find(is_same), rest.end),
            (Self::Possible(_), Form::Text) | (Self::None, _) => (None, 0),
            (Self::Possible(_), _) => {
                let since = (0..earlier.len()).rev().take_while(|&index| earlier[index].time + JITTER >= record.time);
                // At the very end, another record of the same microsecond is as likely as a repeat.
                let is_sure =
                    |&index: &usize| earlier.last().is_some_and(|last| record.time < last.time) || same_text(index);
                (since.filter(is_same).last().filter(is_sure), earlier.len())
            }
        };
        *self = match (found, self.clone()) {
            (Some(index), _) => Self::Within(index + 1..end),
            (None, same) if record.form == Form::Text => same,
            (None, Self::Within(rest)) if !rest.is_empty() && record.time < earlier[end - 1].time => Self::Within(rest),
            (None, Self::Possible(left @ 2..)) => Self::Possible(left - 1),
            (None, _) => Self::None,
        };
        found.is_some()
    }
}
