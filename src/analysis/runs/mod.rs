//! Many runs of one install: what each phase usually takes, when that changed, and what goes wrong again and again.
//!
//! Each run is first reduced to a [`Summary`], whose size does not depend on its logs. Its [`Lengths`] are also what
//! [`super::compare`] works on.

mod drift;
mod history;
mod lengths;
mod levels;
mod recurring;
mod run;
mod series;
mod spread;
mod summary;
mod waits;

pub use history::{History, Unread};
pub(super) use lengths::{Aligned, align, part_in_phase};
pub use lengths::{Length, Lengths};
pub use recurring::{RecurringAdvice, RecurringFinding, RecurringWait};
pub use run::{Location, Run};
pub use series::{Cell, Drift, Scope, Series, Shift, Standing};
pub use spread::Spread;
pub(super) use spread::commonest_timing;
pub use summary::{Account, AdviceNote, FindingNote, Summary};
pub use waits::{Holder, WaitChange};
pub(super) use waits::{add_up, wait_changes};
