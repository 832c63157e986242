//! The screens. [`App`] holds the explorer's state and changes it without I/O; `explore` feeds it and carries out its
//! effects; [`Console`] is the terminal that all screens share.

mod alerts;
mod app;

mod chooser;
mod console;
mod detail;
mod detail_text;
mod draw;
mod effect;

mod explore;
mod filtering;

mod footer;
mod header;
mod jumps;
pub mod keys;
mod layout;
mod listing;
mod live;
mod navigation;
mod opening;
mod outline;
mod overlay;
mod panes;
mod prompt;

mod row_key;
pub mod runs;
mod scroll;
mod summary;
mod supposing;
mod table;
pub mod terminal;
mod theme;
mod trail;
mod unfolding;
mod update;
mod view_state;
mod window;
mod zooming;

use std::sync::Arc;

pub use app::App;
pub use chooser::{Answer, Chooser};
pub use console::{Console, Input, Interruption};
pub use effect::Effect;
pub use explore::{Error, Explorer, Launch};

use crate::analysis::compare::Baseline;
use crate::engine::Settings;
use crate::input::{Mode, Operand};
use crate::query::Filter;

/// Explores one input, and gives the terminal back.
pub fn run(
    operands: Vec<Operand>,
    mode: Mode,
    settings: &Settings,
    filter: Filter,
    baseline: Option<Baseline>,
) -> Result<(), Error> {
    let launch = Launch {
        mode,
        settings: settings.clone(),
        filter,
        baseline: baseline.map(Arc::new),
    };
    let explorer = Explorer::start(operands, launch)?;
    with_console(|console| explorer.show(console))
}

/// Takes the terminal over for `show`. If a signal ends that, the process dies of it, which tells its parent why.
pub fn with_console(show: impl FnOnce(&mut Console) -> Result<(), Error>) -> Result<(), Error> {
    let ending = show(&mut Console::open()?);
    match ending {
        Err(Error::Interrupted(Interruption::Signal(signal))) => {
            Ok(signal_hook::low_level::emulate_default_handler(signal)?)
        }
        Err(Error::Interrupted(Interruption::HungUp)) => Ok(()),
        other => other,
    }
}
