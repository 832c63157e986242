//! The terminal with its keys and signals, shared by the screens that follow one another in it.

use std::io::{self, IsTerminal};
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded, never, select};
use crossterm::event::{self, Event, MouseEventKind};
use ratatui::Frame;
use ratatui::style::Color;
use signal_hook::consts::{SIGCONT, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;

use super::keys::{self, Action};
use super::terminal::Session;

/// How often the timers on the screen move.
const TICK: Duration = Duration::from_secs(1);
/// At most this many waiting events are handled before the next frame.
const BURST: usize = 64;

/// Why a screen ended other than by a choice of its own.
#[derive(Debug, thiserror::Error)]
pub enum Interruption {
    #[error("the terminal failed: {0}")]
    Terminal(#[from] io::Error),
    /// The process should die of it, once all has been cleaned up.
    #[error("ended by signal {0}")]
    Signal(i32),
    #[error("the terminal is gone")]
    HungUp,
}

/// What a screen's loop must deal with.
pub enum Input<T> {
    Event(Event),
    /// From the screen's own workers.
    Update(T),
}

enum Message {
    Event(Event),
    Signal(i32),
    Failed(io::Error),
}

/// There is one in a process, since its input thread never ends. Dropping it gives the terminal back.
pub struct Console {
    session: Session,
    messages: Receiver<Message>,
    has_colour: bool,
}

impl Console {
    pub fn open() -> io::Result<Self> {
        let (sender, messages) = bounded(BURST);
        forward_signals(sender.clone())?;
        let session = Session::enter()?;
        forward_input(sender);
        let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Ok(Self {
            session,
            messages,
            has_colour,
        })
    }

    pub fn has_colour(&self) -> bool {
        self.has_colour
    }

    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.session.draw(|frame| {
            render(frame);
            if !self.has_colour {
                frame
                    .buffer_mut()
                    .content
                    .iter_mut()
                    .for_each(|cell| cell.fg = Color::Reset);
            }
        })
    }

    /// Waits for events or `updates`, but for no more than a tick. Suspending and repainting are dealt with here.
    pub fn wait<T>(&mut self, updates: &Receiver<T>) -> Result<Vec<Input<T>>, Interruption> {
        let mut inputs = Vec::new();
        let mut first = None;
        select! {
            recv(self.messages) -> message => first = message.ok(),
            recv(updates) -> update => inputs.extend(update.ok().map(Input::Update)),
            // A hang-up normally ends us by its signal; this is for when that is ignored or goes to another process.
            default(TICK) => if !io::stdout().is_terminal() {
                return Err(Interruption::HungUp);
            },
        }
        inputs.extend(updates.try_iter().take(BURST).map(Input::Update));
        let messages: Vec<Message> = first
            .into_iter()
            .chain(self.messages.try_iter().take(BURST))
            .collect();
        for message in messages {
            match message {
                Message::Event(event) => match event.as_key_press_event().and_then(keys::action) {
                    Some(Action::Suspend) => self.session.suspend_job()?,
                    Some(Action::Repaint) => self.session.resume()?,
                    _ => inputs.push(Input::Event(event)),
                },
                Message::Signal(SIGCONT) => self.session.resume()?,
                Message::Signal(SIGTSTP) => self.session.suspend()?,
                Message::Signal(signal) => return Err(Interruption::Signal(signal)),
                Message::Failed(error) => return Err(error.into()),
            }
        }
        Ok(inputs)
    }

    /// The same, for a screen that has no workers.
    pub fn wait_for_events(&mut self) -> Result<Vec<Event>, Interruption> {
        let events = self
            .wait(&never::<()>())?
            .into_iter()
            .filter_map(|input| match input {
                Input::Event(event) => Some(event),
                Input::Update(()) => None,
            });
        Ok(events.collect())
    }
}

/// Reads block, because polling does not work on the `/dev/tty` that piped input makes us use on macOS.
fn forward_input(sender: Sender<Message>) {
    thread::spawn(move || {
        loop {
            let message = match event::read() {
                Ok(Event::Mouse(mouse))
                    if matches!(mouse.kind, MouseEventKind::Moved | MouseEventKind::Drag(_)) =>
                {
                    continue;
                }
                Ok(event) => Message::Event(event),
                Err(error) => return drop(sender.send(Message::Failed(error))),
            };
            if sender.send(message).is_err() {
                return;
            }
        }
    });
}

/// SIGHUP keeps its default, since crossterm would spin on the dead terminal.
fn forward_signals(sender: Sender<Message>) -> io::Result<()> {
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGQUIT, SIGTSTP, SIGCONT])?;
    thread::spawn(move || {
        signals
            .forever()
            .try_for_each(|signal| sender.send(Message::Signal(signal)).ok())
    });
    Ok(())
}
