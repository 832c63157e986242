//! Decides which versions of one resource's objects are worth saving, so that none is saved twice.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::folder::Folder;
use crate::base::time::Time;
use crate::formats::objects::object::{Kind, Metadata, Object, Reference};
use crate::formats::objects::scalar::Text;
use crate::formats::objects::{observe_json, trimmed_json};
use crate::formats::observation::Observation;
use crate::formats::recording::entry::{Entry, EntryType};
use crate::formats::resources::Kinds;
use crate::input::cluster::Change;

/// An object with only the fields that bringup reads, cleaned and masked.
pub struct Trimmed {
    pub object: Object,
    json: Box<RawValue>,
}

impl Trimmed {
    pub fn new(kinds: &Kinds, kind: Kind, json: &[u8]) -> Result<Self, serde_json::Error> {
        let json = RawValue::from_string(trimmed_json(kinds, kind, json)?)?;
        let object = match kind {
            Kind::Other(_) => custom_object(kinds, json.get())?,
            _ => serde_json::from_str(json.get())?,
        };
        Ok(Self { object, json })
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

/// Of one that has no status yet, only the metadata is known.
fn custom_object(kinds: &Kinds, json: &str) -> Result<Object, serde_json::Error> {
    #[derive(Deserialize)]
    struct Named {
        metadata: Metadata,
    }
    if let Some(Observation::Object(object)) = observe_json(json.as_bytes(), 0, kinds).pop() {
        return Ok(*object);
    }
    Ok(Object {
        metadata: serde_json::from_str::<Named>(json)?.metadata,
        ..Object::default()
    })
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

    pub fn kind(&self) -> Kind {
        self.kind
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

    /// What the list did not have is gone. Gives the names that no object has any more.
    pub fn end_list(&mut self, seen: Time, folder: &mut Folder) -> Vec<Text> {
        let unconfirmed = self.saved.extract_if(|_, saved| saved.is_unconfirmed);
        let mut vanished: Vec<Key> = unconfirmed.map(|(key, _)| key).collect();
        if self.kind == Kind::Event || vanished.is_empty() {
            return Vec::new();
        }
        vanished.sort();
        for key in &vanished {
            let reference = Reference {
                api_version: self.kind.api_version(),
                kind: Text::new(self.kind.into_str()),
                namespace: key.namespace.clone(),
                name: key.name.clone(),
                uid: key.uid.clone(),
                ..Reference::default()
            };
            folder.add_entry(&Entry {
                reference: Some(reference),
                ..Entry::new(EntryType::Vanished, seen)
            });
        }
        let in_use: HashSet<&Text> = self.saved.keys().map(|key| &key.name).collect();
        let names = vanished.into_iter().map(|key| key.name);
        names.filter(|name| !in_use.contains(name)).collect()
    }
}
