//! The screen of many runs. [`Screen`] holds its state and changes it without I/O; [`show`] puts it on the terminal.

mod chart;
mod detail;
mod draw;
mod grid;

mod screen;

pub use screen::{Request, Screen};

use super::{Console, Error, Explorer, Launch, with_console};
use crate::analysis::runs::{History, Location};
use crate::engine::Settings;
use crate::input::{Mode, Operand};
use crate::query::Filter;

/// Returns when the user quits. Quitting a run that was opened from here comes back here.
pub fn show(title: String, history: History, settings: &Settings) -> Result<(), Error> {
    let mut screen = Screen::new(title, history);
    with_console(|console| {
        console.session().set_title("bringup runs")?;
        loop {
            console.draw(|frame| screen.draw(frame))?;
            let events = console.wait_for_events()?;
            match events.iter().find_map(|event| screen.handle(event)) {
                Some(Request::Open(location)) => {
                    match explore(&location, settings, console) {
                        Err(Error::Input(error)) => screen.tell(error.to_string()),
                        ending => ending?,
                    }
                    console.session().set_title("bringup runs")?;
                }
                Some(Request::Quit) => return Ok(()),
                None => {}
            }
        }
    })
}

fn explore(location: &Location, settings: &Settings, console: &mut Console) -> Result<(), Error> {
    let launch = Launch {
        // As it was read for this screen, so that the two agree on how it ended.
        mode: Mode::Once,
        settings: Settings {
            reading: location.reading(settings.reading),
            ..settings.clone()
        },
        filter: Filter::default(),
        baseline: None,
    };
    Explorer::start(vec![Operand::Path(location.path.clone())], launch)?.show(console)
}
