//! What a recording tells of its own course, whichever part of the run the user chose to read.

use crate::base::time::Time;
use crate::formats::observation::Observation;

#[derive(Clone, Copy, Debug, Default)]
pub struct Recording {
    /// Some of the input was written by a recorder.
    pub exists: bool,
    /// The last time at which the pods were being watched.
    pub last_heartbeat: Option<Time>,
    /// When the recorder was stopped.
    pub end: Option<Time>,
}

impl Recording {
    pub(super) fn observe(&mut self, observation: &Observation) {
        match *observation {
            Observation::RecordingBegan => self.exists = true,
            Observation::Watched(time) => self.last_heartbeat = self.last_heartbeat.max(Some(time)),
            Observation::RecordingEnded(time) => self.end = self.end.max(Some(time)),
            _ => {}
        }
    }
}
