//! Warnings and errors, grouped by the shape of their message.

use std::sync::Arc;

use foldhash::HashMap;

use super::replay::Item;
use super::run::Run;
use super::servers::Servers;
use crate::column::Column;
use crate::model::{Texts, Timeline};
use crate::names::Name;
use crate::parse::{Class, Level, Problem, message_of};
use crate::rules::{Rules, When};
use crate::time::Span;

/// Shapes past this many share one group for each class, so that a log of unlike errors stays quick.
const SHAPE_LIMIT: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProblemGroup {
    /// The message of its first record.
    pub example: Arc<str>,
    /// The highest of its records'.
    pub level: Level,
    pub class: Class,
    /// The APIService, for [`Class::ApiService`].
    pub subject: Name,
    pub run: Run,
    /// The noise rule whose message and moment all its records have. Its rate is checked at the end.
    noise_rule: Option<u16>,
    program: Option<u8>,
}

impl ProblemGroup {
    /// Why it is harmless, if it is, in a log of this length.
    pub fn noise<'a>(&self, rules: &'a Rules, log_length: Span) -> Option<&'a str> {
        let rule = &rules.noise[usize::from(self.noise_rule?)];
        let hours = (log_length.as_secs_f64() / 3600.0).max(1.0);
        rule.max_per_hour.is_none_or(|most| self.run.count as f64 <= most as f64 * hours).then_some(&rule.reason)
    }

    /// Higher for what should be read first: crashes, then the API server's own, then the commonest.
    pub fn rank(&self) -> (bool, bool, usize) {
        (self.class == Class::Crash, self.program.is_none(), self.run.count)
    }

    /// Whose it is, if not the API server's.
    pub fn program<'a>(&self, rules: &'a Rules) -> Option<&'a str> {
        self.program.map(|index| rules.programs[usize::from(index)].name.as_str())
    }
}

/// Shape, class, subject, noise rule and program.
type Key = (Option<u32>, Class, Name, Option<u16>, Option<u8>);

#[derive(Clone, Default)]
pub struct Problems {
    /// By their first record.
    pub list: Column<ProblemGroup>,
    by_key: HashMap<Key, u32>,
}

impl Problems {
    /// Gives the group that the record belongs to.
    pub(super) fn add(
        &mut self,
        timeline: &Timeline,
        rules: &Rules,
        servers: &Servers,
        item: &Item,
        problem: Problem,
    ) -> u32 {
        let Problem { shape, class, subject, noise, program } = problem;
        let noise_rule = noise.filter(|&rule| match rules.noise[usize::from(rule)].when {
            When::Always => true,
            When::Startup => servers.is_starting(timeline, item),
            When::Shutdown => servers.is_stopping(item),
        });
        let mut key = (Some(shape), class, subject, noise_rule, program);
        if self.list.len() >= SHAPE_LIMIT && !self.by_key.contains_key(&key) {
            key.0 = None;
        }
        let level = timeline.record(item.id).level;
        let index = *self.by_key.entry(key).or_insert_with(|| {
            let message = Texts::new(timeline).get(item.id).map(message_of).unwrap_or_default();
            let example =
                if key.0.is_some() { message } else { format!("Further unlike messages, such as: {message}") };
            let run = Run::new(item.start, item.id);
            self.list.push(ProblemGroup { example: example.into(), level, class, subject, run, noise_rule, program });
            self.list.len() as u32 - 1
        });
        let group = &mut self.list[index as usize];
        group.run.add(item.start);
        group.level = group.level.max(level);
        index
    }
}
