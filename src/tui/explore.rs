//! Feeds the explorer with views and keys, and carries out its effects.

use std::sync::Arc;

use crossbeam_channel::{Receiver, bounded};

use super::app::App;
use super::chooser::Chooser;
use super::console::{Console, Input, Interruption};
use super::effect::Effect;
use crate::analysis::Analyzer;
use crate::analysis::compare::Baseline;
use crate::base::time::Time;
use crate::engine::{self, Ingest, RunChoice, Search, Settings};
use crate::input::{InputError, Mode, Operand, State, Status};
use crate::model::{Reading, Timeline};
use crate::query::{Filter, View};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Interrupted(#[from] Interruption),
    #[error(
        "this input holds several runs, and a pipe cannot be read twice: choose one with --since and --before"
    )]
    RunsInPipe,
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Interrupted(error.into())
    }
}

/// How to explore an input.
#[derive(Clone)]
pub struct Launch {
    pub mode: Mode,
    pub settings: Settings,
    pub filter: Filter,
    pub baseline: Option<Arc<Baseline>>,
}

/// An input that is being read. Reading stops when this is dropped.
pub struct Explorer {
    app: App,
    launch: Launch,
    search: Search,
    views: Receiver<Result<Box<View>, InputError>>,
    _ingest: Ingest,
}

enum Exit {
    Quit,
    SeveralRuns(Box<Chooser>),
}

impl Explorer {
    /// Fails at once for a path that is missing, before the terminal is touched.
    pub fn start(operands: Vec<Operand>, launch: Launch) -> Result<Self, InputError> {
        let empty = Analyzer::new(launch.settings.rules.clone())
            .snapshot(Timeline::default(), Status::default());
        let app = App::new(
            View::unfiltered(Arc::new(empty)),
            launch.filter.clone(),
            launch.baseline.clone(),
            launch.mode,
            Time::now(),
        );

        let (sender, views) = bounded(4);
        let failures = sender.clone();
        let search = Search::start(app.wanted(), move |view| {
            drop(sender.send(Ok(Box::new(view))));
        });
        let snapshots = search.clone();
        let ingest =
            Ingest::start(
                operands,
                launch.mode,
                &launch.settings,
                move |update| match update {
                    Ok(snapshot) => snapshots.set_snapshot(snapshot),
                    Err(error) => drop(failures.send(Err(error))),
                },
            )?;
        Ok(Self {
            app,
            launch,
            search,
            views,
            _ingest: ingest,
        })
    }

    /// Returns when the user quits. An input with several runs gets a chooser first.
    pub fn show(mut self, console: &mut Console) -> Result<(), Error> {
        let Exit::SeveralRuns(mut chooser) = self.event_loop(console)? else {
            return Ok(());
        };
        let launch = self.launch.clone();
        drop(self);
        match chooser.show(console)? {
            Some(run) => Self::of_run(&run, launch)?.show(console),
            None => Ok(()),
        }
    }

    fn of_run(run: &RunChoice, mut launch: Launch) -> Result<Self, Error> {
        if !run.path.exists() {
            return Err(Error::RunsInPipe);
        }
        let given = launch.settings.reading;
        launch.settings.reading = Reading {
            since: run.since.or(given.since),
            before: run.before.or(given.before),
            ..given
        };
        Ok(Self::start(vec![Operand::Path(run.path.clone())], launch)?)
    }

    fn event_loop(&mut self, console: &mut Console) -> Result<Exit, Error> {
        self.app.set_colour(console.has_colour());
        let mut asked = self.app.wanted();
        loop {
            console.draw(|frame| self.app.draw(frame))?;
            let inputs = console.wait(&self.views)?;
            self.app.tick(Time::now());
            for input in inputs {
                let effects = match input {
                    Input::Event(event) => Vec::from_iter(self.app.handle(&event)),
                    Input::Update(view) => {
                        let view = view?;
                        let runs = engine::several_runs(&view.snapshot);
                        if !runs.is_empty()
                            && !matches!(view.snapshot.status.state, State::Loading { .. })
                        {
                            return Ok(Exit::SeveralRuns(Box::new(Chooser::new(
                                &view.snapshot,
                                runs,
                            ))));
                        }
                        self.app.show(*view)
                    }
                };
                for effect in effects {
                    match effect {
                        Effect::Quit => return Ok(Exit::Quit),
                        Effect::Copy(text) => console.session().copy(&text)?,
                        Effect::Title(title) => console.session().set_title(&title)?,
                        Effect::Bell => console.session().ring()?,
                    }
                }
            }
            let wanted = self.app.wanted();
            if wanted != asked {
                self.search.ask(wanted.clone());
            }
            asked = wanted;
        }
    }
}
