//! Ansible's output: plain, with `profile_tasks`, or from `ANSIBLE_LOG_PATH`.

mod clock;
mod free;
mod playbook;
mod reader;
mod recap;
mod result;
mod wordings;

pub use playbook::Playbook;
pub use reader::Ansible;
pub use recap::Counts;
pub use result::FailedResult;
pub use wordings::{Banner, banner};
