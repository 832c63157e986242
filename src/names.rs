//! Interned names, so that a row holds four bytes for a namespace, client or webhook.

use std::ops::Index;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use crate::column::Column;
use crate::text;

/// Longer than any Kubernetes name with its namespace.
const NAME_LIMIT: usize = 320;

/// Numbers depend on thread timing: compare them for equality, never for order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(u32);

impl Name {
    /// The empty string.
    pub const NONE: Self = Self(0);

    pub fn is_none(self) -> bool {
        self == Self::NONE
    }

    pub fn or(self, fallback: Self) -> Self {
        if self.is_none() { fallback } else { self }
    }

    /// A dense index, for tables kept beside [`Names`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The text of every name so far, already cleaned for display.
#[derive(Clone, Debug, Default)]
pub struct Names(Column<Arc<str>>);

impl Names {
    /// Every name from the given [`Name::index`] on.
    pub fn from_index(&self, first: usize) -> impl Iterator<Item = (Name, &str)> {
        (first..=self.0.len()).map(|index| Name(index as u32)).map(|name| (name, &self[name]))
    }
}

impl Index<Name> for Names {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        name.index().checked_sub(1).and_then(|index| self.0.get(index)).map_or("", |text| text)
    }
}

#[derive(Default)]
struct Table {
    names: Names,
    by_text: HashMap<Arc<str>, Name>,
}

/// Clones share one table, and each keeps a cache in front of its lock.
#[derive(Clone, Default)]
pub struct Interner {
    table: Arc<Mutex<Table>>,
    cache: HashMap<Box<[u8]>, Name>,
}

impl Interner {
    #[inline]
    pub fn intern(&mut self, bytes: &[u8]) -> Name {
        if bytes.is_empty() {
            return Name::NONE;
        }
        let bytes = &bytes[..bytes.len().min(NAME_LIMIT)];
        self.cache.get(bytes).copied().unwrap_or_else(|| self.add(bytes))
    }

    pub fn names(&self) -> Names {
        self.table().names.clone()
    }

    #[cold]
    fn add(&mut self, bytes: &[u8]) -> Name {
        let text: Arc<str> = text::clean_line(bytes).into();
        let name = {
            let Table { names, by_text } = &mut *self.table();
            *by_text.entry(text).or_insert_with_key(|text| {
                names.0.push(text.clone());
                Name(names.0.len() as u32)
            })
        };
        self.cache.insert(bytes.into(), name);
        name
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
