//! The JSON formats. Their keys are a promise to users, so their types are their own.

mod advice;
pub mod diff;
mod install;
pub mod report;
pub mod runs;
mod server;
mod streamed;
mod traces;
mod values;
