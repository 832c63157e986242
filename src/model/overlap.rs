//! A server's next file may begin with records that the last one had, as when `kubectl logs` was run later on a
//! longer log. This recognises them by their times, which are to the microsecond.

use crate::column::Column;
use crate::parse::{Form, Record};

#[derive(Clone, Copy, Default)]
pub enum Overlap {
    #[default]
    None,
    /// It would begin within this many records; the first may still be the last file's own.
    Possible(u8),
    /// The index of the record that would be repeated next.
    At(usize),
}

impl Overlap {
    pub const NEW_FILE: Self = Self::Possible(2);

    /// Whether `record` is one of `earlier` again.
    #[inline]
    pub fn repeats(&mut self, record: &Record, earlier: &Column<Record>) -> bool {
        !matches!(self, Self::None) && self.advance(record, earlier)
    }

    #[cold]
    fn advance(&mut self, record: &Record, earlier: &Column<Record>) -> bool {
        let is_same = |&index: &usize| (earlier[index].time, earlier[index].form) == (record.time, record.form);
        let found = match (*self, record.form) {
            (Self::At(next), Form::Text) => earlier.get(next).filter(|next| next.form == Form::Text).map(|_| next),
            (Self::At(next), _) => {
                (next..earlier.len()).find(|&index| earlier[index].form != Form::Text).filter(is_same)
            }
            // A record at the very end may well be another of the same microsecond.
            (Self::Possible(_), Form::Klog | Form::Audit)
                if earlier.last().is_some_and(|last| record.time < last.time) =>
            {
                (0..earlier.len()).find(is_same)
            }
            _ => None,
        };
        *self = match (found, *self) {
            (Some(index), _) if index + 1 < earlier.len() => Self::At(index + 1),
            (None, same) if record.form == Form::Text => same,
            (None, Self::Possible(left @ 2..)) => Self::Possible(left - 1),
            _ => Self::None,
        };
        found.is_some()
    }
}
