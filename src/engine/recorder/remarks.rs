//! The remarks that stand. Each is told once, and withdrawn when its trouble has passed and cost nothing.

use super::folder::Folder;
use crate::base::time::Time;
use crate::formats::recording::entry::{Entry, EntryType};
use crate::formats::recording::remark::Remark;
use crate::input::Notice;

const MOST_STANDING: usize = 100;

pub type OnNotice = Box<dyn Fn(&Notice) + Send>;

pub struct Remarks {
    standing: Vec<Remark>,
    on_notice: OnNotice,
}

impl Remarks {
    pub fn new(on_notice: OnNotice) -> Self {
        Self {
            standing: Vec::new(),
            on_notice,
        }
    }

    pub fn has(&self, remark: &Remark) -> bool {
        let topic = remark.topic();
        self.standing.iter().any(|told| told.topic() == topic)
    }

    pub fn tell(&mut self, remark: Remark, folder: &mut Folder) {
        if self.standing.len() < MOST_STANDING && !self.has(&remark) {
            (self.on_notice)(&remark.notice());
            note(EntryType::Remark, remark.clone(), folder);
            self.standing.push(remark);
        }
    }

    pub fn withdraw(&mut self, has_passed: impl Fn(&Remark) -> bool, folder: &mut Folder) {
        for remark in self.standing.extract_if(.., |remark| has_passed(remark)) {
            note(EntryType::Withdrawn, remark, folder);
        }
    }
}

fn note(entry_type: EntryType, remark: Remark, folder: &mut Folder) {
    folder.add_note(&Entry {
        remark: Some(remark),
        ..Entry::new(entry_type, Time::now())
    });
}
