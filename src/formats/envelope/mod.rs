//! What CI systems, loggers and molecule put around a program's own text.

mod border;
mod margin;
mod prefix;

pub use border::{Border, Bordered};
pub use margin::{Margin, after_prefix};
pub use prefix::{Prefix, Unwrapped, unwrap};
