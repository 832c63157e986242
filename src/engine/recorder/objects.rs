//! Decides which versions of one resource's objects are worth saving, so that none is saved twice.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use serde_json::value::RawValue;

use super::folder::Folder;
use crate::base::time::Time;
use crate::formats::objects::object::{Kind, Object, Reference};
use crate::formats::objects::scalar::Text;
use crate::formats::objects::trimmed_json;
use crate::formats::recording::entry::{Entry, EntryType};
use crate::formats::resources::Kinds;
use crate::input::cluster::Change;

/// An object with only the fields that bringup reads, cleaned and masked.
pub struct Trimmed {
    pub object: Object,
    json: Box<RawValue>,
}

impl Trimmed {
    pub fn new(kind: Kind, json: &[u8]) -> Result<Self, serde_json::Error> {
        let json = RawValue::from_string(trimmed_json(&Kinds::default(), kind, json)?)?;
        Ok(Self {
            object: serde_json::from_str(json.get())?,
            json,
        })
    }

    /// The same for two versions that differ only in fields that were dropped, as a node's do with each heartbeat.
    fn digest(&self) -> u64 {
        let version = format!(
            r#""resourceVersion":"{}""#,
            self.object.metadata.resource_version
        );
        FixedState::default().hash_one(
            self.json
                .get()
                .split_once(&version)
                .unwrap_or((self.json.get(), "")),
        )
    }
}

#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Key {
    namespace: Text,
    name: Text,
    uid: Text,
}

struct Saved {
    digest: u64,
    /// It has not come again since a list began.
    is_unconfirmed: bool,
}

/// The objects of one kind that exist, as far as the recording tells.
pub struct Objects {
    kind: Kind,
    saved: HashMap<Key, Saved>,
}

impl Objects {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            saved: HashMap::default(),
        }
    }

    pub fn save(&mut self, change: Change, trimmed: &Trimmed, seen: Time, folder: &mut Folder) {
        let metadata = &trimmed.object.metadata;
        let key = Key {
            namespace: metadata.namespace.clone(),
            name: metadata.name.clone(),
            uid: metadata.uid.clone(),
        };
        let entry_type = if change == Change::Deleted {
            self.saved.remove(&key);
            EntryType::Deleted
        } else {
            let digest = trimmed.digest();
            match self.saved.insert(
                key,
                Saved {
                    digest,
                    is_unconfirmed: false,
                },
            ) {
                None => EntryType::Added,
                Some(before) if before.digest == digest => return,
                Some(_) => EntryType::Modified,
            }
        };
        // An Event's deletion is only its expiry.
        if entry_type != EntryType::Deleted || self.kind != Kind::Event {
            folder.add_entry(&Entry {
                object: Some(&trimmed.json),
                ..Entry::new(entry_type, seen)
            });
        }
    }

    pub fn begin_list(&mut self) {
        for saved in self.saved.values_mut() {
            saved.is_unconfirmed = true;
        }
    }

    /// What the list did not have is gone.
    pub fn end_list(&mut self, seen: Time, folder: &mut Folder) {
        let unconfirmed = self.saved.extract_if(|_, saved| saved.is_unconfirmed);
        let mut vanished: Vec<Key> = unconfirmed.map(|(key, _)| key).collect();
        if self.kind == Kind::Event {
            return;
        }
        vanished.sort();
        for Key {
            namespace,
            name,
            uid,
        } in vanished
        {
            let reference = Reference {
                kind: Text::new(self.kind.into_str()),
                namespace,
                name,
                uid,
                ..Reference::default()
            };
            folder.add_entry(&Entry {
                reference: Some(reference),
                ..Entry::new(EntryType::Vanished, seen)
            });
        }
    }
}
