//! A growing list whose clones share all but the last few rows, which makes a snapshot of a gigabyte cheap.

use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

const SEGMENT: usize = 2048;

#[derive(Clone, Debug)]
pub struct SharedVec<T> {
    /// Full segments, which clones share. Changing a row copies its segment first.
    sealed: Vec<Arc<Vec<T>>>,
    /// The rows after those, of which each clone has its own copy.
    tail: Vec<T>,
}

impl<T> Default for SharedVec<T> {
    fn default() -> Self {
        Self {
            sealed: Vec::new(),
            tail: Vec::new(),
        }
    }
}

impl<T> SharedVec<T> {
    pub fn len(&self) -> usize {
        self.sealed.len() * SEGMENT + self.tail.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        match self.sealed.get(index / SEGMENT) {
            Some(segment) => segment.get(index % SEGMENT),
            None => self.tail.get(index - self.sealed.len() * SEGMENT),
        }
    }

    pub fn last(&self) -> Option<&T> {
        self.get(self.len().checked_sub(1)?)
    }

    #[inline(always)]
    pub fn push(&mut self, row: T) {
        if self.tail.len() == SEGMENT {
            self.seal();
        }
        self.tail.push(row);
    }

    #[cold]
    fn seal(&mut self) {
        let full = std::mem::replace(&mut self.tail, Vec::with_capacity(SEGMENT));
        self.sealed.push(Arc::new(full));
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.sealed
            .iter()
            .flat_map(|segment| segment.iter())
            .chain(&self.tail)
    }

    /// All rows, as slices of a few thousand. The last may be empty.
    pub fn segments(&self) -> impl Iterator<Item = &[T]> {
        let sealed = self.sealed.iter().map(|segment| segment.as_slice());
        sealed.chain([self.tail.as_slice()])
    }

    /// Those of `rows` that exist.
    pub fn range(&self, rows: Range<usize>) -> impl DoubleEndedIterator<Item = &T> + Clone {
        rows.filter_map(|index| self.get(index))
    }

    /// The first index at which `before` is false, given that it is true up to some row and false after.
    pub fn partition_point(&self, before: impl Fn(&T) -> bool) -> usize {
        partition_point(self.len(), |index| before(&self[index]))
    }
}

impl<T: Clone> SharedVec<T> {
    pub fn extend_from_slice(&mut self, mut rows: &[T]) {
        while let Some((fitting, rest)) = rows.split_at_checked(SEGMENT - self.tail.len()) {
            self.tail.extend_from_slice(fitting);
            rows = rest;
            self.seal();
        }
        self.tail.extend_from_slice(rows);
    }

    pub fn truncate(&mut self, len: usize) {
        if len / SEGMENT < self.sealed.len() {
            self.sealed.truncate(len / SEGMENT + 1);
            self.tail = self
                .sealed
                .pop()
                .map(Arc::unwrap_or_clone)
                .unwrap_or_default();
        }
        self.tail.truncate(len - self.sealed.len() * SEGMENT);
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.sealed
            .iter_mut()
            .flat_map(|segment| Arc::make_mut(segment).iter_mut())
            .chain(&mut self.tail)
    }
}

impl<T> Index<usize> for SharedVec<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        match self.sealed.get(index / SEGMENT) {
            Some(segment) => &segment[index % SEGMENT],
            None => &self.tail[index - self.sealed.len() * SEGMENT],
        }
    }
}

impl<T: Clone> IndexMut<usize> for SharedVec<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        let sealed_rows = self.sealed.len() * SEGMENT;
        match self.sealed.get_mut(index / SEGMENT) {
            Some(segment) => &mut Arc::make_mut(segment)[index % SEGMENT],
            None => &mut self.tail[index - sealed_rows],
        }
    }
}

impl<T> Extend<T> for SharedVec<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, rows: I) {
        rows.into_iter().for_each(|row| self.push(row));
    }
}

/// Binary search over `0..len`, for lists that are reached through an index.
pub fn partition_point(len: usize, before: impl Fn(usize) -> bool) -> usize {
    let mut low = 0;
    let mut high = len;
    while low < high {
        let middle = low.midpoint(high);
        if before(middle) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clone_is_untouched_by_later_changes() {
        let mut rows = SharedVec::default();
        rows.extend(0..5);
        rows.extend_from_slice(&(5..3 * SEGMENT).collect::<Vec<_>>());
        let snapshot = rows.clone();
        rows[5] = 0;
        rows.truncate(SEGMENT + 1);
        rows.push(7);
        assert!(snapshot.iter().copied().eq(0..3 * SEGMENT));
        assert_eq!(
            (rows.len(), rows[5], rows.last()),
            (SEGMENT + 2, 0, Some(&7))
        );
        assert_eq!(snapshot.partition_point(|&row| row < 4000), 4000);
    }
}
