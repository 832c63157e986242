//! Whether the server is alive. An open watch does not show that, since a frozen server keeps its connections.

use crate::base::time::{Duration, Time};

/// A server that has sent nothing for this long is asked for one pod.
const SILENCE: Duration = Duration::secs(10);

pub struct Pulse {
    last_heard: Time,
    last_probe: Time,
    unanswered_probes: usize,
    is_lost: bool,
}

impl Pulse {
    pub fn new(now: Time) -> Self {
        Self {
            last_heard: now,
            last_probe: now,
            unanswered_probes: 0,
            is_lost: false,
        }
    }

    pub fn heard(&mut self, now: Time) {
        self.last_heard = now;
        self.is_lost = false;
    }

    pub fn needs_probe(&self, now: Time) -> bool {
        !self.awaits_probe() && now - self.last_heard.max(self.last_probe) >= SILENCE
    }

    pub fn probe_sent(&mut self, now: Time) {
        self.last_probe = now;
        self.unanswered_probes += 1;
    }

    pub fn probe_answered(&mut self, now: Time) {
        self.unanswered_probes -= 1;
        self.heard(now);
    }

    /// A server that has sent changes meanwhile is only slow.
    pub fn probe_failed(&mut self) {
        self.unanswered_probes -= 1;
        self.is_lost = self.last_heard <= self.last_probe;
    }

    pub fn awaits_probe(&self) -> bool {
        self.unanswered_probes > 0
    }

    /// The last sign of life, if a probe has failed since.
    pub fn lost_since(&self) -> Option<Time> {
        self.is_lost.then_some(self.last_heard)
    }

    /// It is neither lost nor in doubt.
    pub fn is_alive(&self) -> bool {
        !self.is_lost && (!self.awaits_probe() || self.last_heard > self.last_probe)
    }
}
