//! The logs of ordinary pods. Only the end of one is kept, and only to explain a wait.

mod dumped;
pub mod paths;
pub mod tail;
mod window;

pub use dumped::{DumpedLogs, dumped_logs};
pub use window::LogWindow;
