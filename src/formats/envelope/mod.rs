//! What CI systems, loggers and molecule put around a program's own text.

mod border;
mod prefix;

pub use border::{Border, Bordered};
pub use prefix::{Prefix, Unwrapped, unwrap};
