//! Asks which run to open, when an input holds several.

use crossterm::event::Event;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin};
use ratatui::text::{Line, Span};

use super::console::{Console, Interruption};
use super::keys::{self, Action};
use super::scroll::{ListState, ScrollList};
use super::theme;
use crate::analysis::Snapshot;
use crate::base::text::clean_path;
use crate::engine::RunChoice;
use crate::present::{sources, summary};

pub struct Chooser {
    title: String,
    runs: Vec<RunChoice>,
    rows: Vec<Line<'static>>,
    list: ListState,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    Open(RunChoice),
    Quit,
}

impl Chooser {
    /// The newest run is selected.
    pub fn new(snapshot: &Snapshot, runs: Vec<RunChoice>) -> Self {
        let row = |run: &RunChoice| {
            let path = clean_path(&run.path);
            Line::from(vec![
                Span::raw(snapshot.zone.date_and_clock(run.created)),
                Span::raw(format!("  {}", sources::short_path(snapshot, &path))),
            ])
        };
        Self {
            title: summary::title(snapshot),
            rows: runs.iter().map(row).collect(),
            list: ListState {
                row: runs.len().saturating_sub(1),
                ..ListState::default()
            },
            runs,
        }
    }

    /// Nothing if the user quits.
    pub fn show(&mut self, console: &mut Console) -> Result<Option<RunChoice>, Interruption> {
        loop {
            console.draw(|frame| self.draw(frame))?;
            for event in console.wait_for_events()? {
                match self.handle(&event) {
                    Some(Answer::Open(run)) => return Ok(Some(run)),
                    Some(Answer::Quit) => return Ok(None),
                    None => {}
                }
            }
        }
    }

    pub fn handle(&mut self, event: &Event) -> Option<Answer> {
        let selected = self.list.row;
        let rows = match keys::action(event.as_key_press_event()?)? {
            Action::Open => return Some(Answer::Open(self.runs.get(selected)?.clone())),
            Action::Quit | Action::Return => return Some(Answer::Quit),
            Action::Step(direction) => direction.sign(),
            Action::HalfPage(direction) | Action::Page(direction) => direction.sign() * 10,
            Action::Edge(direction) => direction.sign() * isize::MAX,
            _ => 0,
        };
        self.list.row = selected
            .saturating_add_signed(rows)
            .min(self.runs.len().saturating_sub(1));
        None
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        let rows = self.runs.len().min(1000) as u16 + 2;
        let [header, question, list, _, footer] =
            Layout::vertical([Length(1), Length(1), Length(rows), Fill(1), Length(1)])
                .areas(frame.area());
        let indent = Margin::new(1, 0);
        let title = Line::from(vec![
            Span::styled("bringup  ", theme::ACCENT),
            Span::styled(&self.title, theme::BOLD),
        ]);
        frame.render_widget(title, header.inner(indent));
        frame.render_widget(
            Line::raw(format!(
                "This holds {} runs, each with a cluster of its own. Which one?",
                self.runs.len()
            )),
            question.inner(indent),
        );

        let block = theme::border(theme::BLUE);
        let block = block.title(Span::styled(
            " Runs, by when their clusters were created ",
            theme::ACCENT,
        ));
        let inner = block.inner(list);
        frame.render_widget(block, list);
        let rows = ScrollList {
            len: self.rows.len(),
            lines_of: &mut |row| vec![self.rows[row].clone()],
            highlight: Some((theme::SELECTED, inner.width.into())),
        };
        rows.draw(&mut self.list, inner, frame.buffer_mut());

        let hints = [
            theme::hint("j/k", "move"),
            theme::hint("Enter", "open"),
            theme::hint("q", "quit"),
        ]
        .concat();
        frame.render_widget(Line::from(hints).right_aligned(), footer.inner(indent));
    }
}
