//! What the sections of every report share: headings, and the choice of rows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::base::text::number;
use crate::query::View;

/// `Title`, or `Title (63/210)` under a filter.
pub fn heading(view: &View, title: &str, shown: usize, total: usize) -> String {
    if view.filter.is_empty() {
        format!("{title} ({})", number(total))
    } else {
        format!("{title} ({}/{})", number(shown), number(total))
    }
}

/// The indexes with the largest keys, largest first, and earliest first among equals.
pub fn largest<K: Ord>(
    indexes: impl Iterator<Item = usize>,
    most: usize,
    key: impl Fn(usize) -> K,
) -> Vec<usize> {
    let mut heap = BinaryHeap::new();
    for entry in indexes.map(|index| (Reverse(key(index)), index)) {
        if heap.len() < most {
            heap.push(entry);
        } else if let Some(mut least) = heap.peek_mut().filter(|least| entry < **least) {
            *least = entry;
        }
    }
    heap.into_sorted_vec()
        .into_iter()
        .map(|(_, index)| index)
        .collect()
}
