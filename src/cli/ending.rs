//! How a command ended, unless by an error.

pub enum Ending {
    Done,
    /// With what the user should know of how little that proves.
    GatePassed(&'static str),
    /// With what the gate caught.
    GateFailed(String),
    /// With the exit status of the command that `record` ran.
    CommandExited(u8),
}

impl From<Option<String>> for Ending {
    fn from(caught: Option<String>) -> Self {
        caught.map_or(Self::Done, Self::GateFailed)
    }
}
