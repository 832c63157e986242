//! What is selected on the screen of many runs, and what each key does to that.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::{Position, Rect};
use strum::VariantArray;

use crate::analysis::install::State;
use crate::analysis::runs::{
    Cell, History, Location, RecurringAdvice, RecurringFinding, RecurringWait, Series,
};
use crate::present::runs as words;
use crate::tui::keys::{self, Action, Direction};
use crate::tui::scroll::ListState;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Tab {
    Runs,
    Phases,
    Waits,
    Findings,
    Advice,
    Steps,
    Unread,
}

/// What the screen cannot do by itself.
#[derive(Debug, PartialEq, Eq)]
pub enum Request {
    Open(Location),
    Quit,
}

pub struct Screen {
    pub(super) title: String,
    pub(super) history: History,
    pub(super) points: Vec<String>,
    pub(super) tab: Tab,
    pub(super) lists: [ListState; Tab::VARIANTS.len()],
    /// The indexes of the phases, as they are shown after the total.
    order: Vec<usize>,
    /// The indexes of the steps that stand out.
    steps: Vec<usize>,
    pub(super) is_in_install_order: bool,
    /// The first of the grid's columns that scroll.
    pub(super) first_column: usize,
    /// Where the rows were last drawn.
    pub(super) rows_area: Rect,
    pub(super) message: Option<String>,
    pub(super) shows_help: bool,
}

impl Screen {
    /// The newest run and the phase that stands out most are selected. `history` has at least one run.
    pub fn new(title: String, history: History) -> Self {
        let mut screen = Self {
            title,
            points: words::points(&history),
            tab: Tab::Runs,
            lists: Default::default(),
            order: words::by_interest(&history),
            steps: history.notable_steps(),
            is_in_install_order: false,
            first_column: 1,
            rows_area: Rect::default(),
            message: None,
            shows_help: false,
            history,
        };
        screen.select(Tab::Runs, usize::MAX);
        screen.select(Tab::Phases, 1);
        screen
    }

    /// It stays in the footer until the next key.
    pub fn tell(&mut self, message: String) {
        self.message = Some(message);
    }

    pub fn handle(&mut self, event: &Event) -> Option<Request> {
        if let Event::Mouse(mouse) = event {
            self.mouse(*mouse);
        }
        let key = event.as_key_press_event()?;
        self.message = None;
        if std::mem::take(&mut self.shows_help) && key.modifiers != KeyModifiers::CONTROL {
            return None;
        }
        if let Some(tab) = self.tab_of(key) {
            self.tab = tab;
            return None;
        }
        let page = self.rows_area.height.max(2) as isize;
        match keys::action(key)? {
            Action::Quit => return Some(Request::Quit),
            Action::Open => {
                return Some(Request::Open(
                    self.history.runs[self.run_to_open()?].location.clone(),
                ));
            }
            Action::Return => self.tab = Tab::Runs,
            Action::NextPane(direction) => self.tab = direction.around(&self.tabs(), self.tab),
            Action::Step(direction) => self.step(self.tab, direction.sign()),
            Action::HalfPage(direction) => self.step(self.tab, direction.sign() * (page / 2)),
            Action::Page(direction) => self.step(self.tab, direction.sign() * page),
            Action::Edge(direction) => self.step(self.tab, direction.sign() * isize::MAX),
            Action::Sideways(direction) if self.tab == Tab::Runs => {
                self.step(Tab::Phases, direction.sign());
            }
            Action::Sideways(direction) if matches!(self.tab, Tab::Phases | Tab::Steps) => {
                self.step(Tab::Runs, direction.sign());
            }
            Action::SlowTrace(direction) => self.jump_to_trouble(direction),
            Action::Sort => self.sort(),
            Action::Help => self.shows_help = true,
            _ => {}
        }
        None
    }

    /// Those that have rows.
    pub(super) fn tabs(&self) -> Vec<Tab> {
        Tab::VARIANTS
            .iter()
            .copied()
            .filter(|&tab| self.rows(tab) > 0)
            .collect()
    }

    pub(super) fn rows(&self, tab: Tab) -> usize {
        match tab {
            Tab::Runs => self.history.runs.len(),
            Tab::Phases => 1 + self.order.len(),
            Tab::Waits => self.history.waits.len(),
            Tab::Findings => self.history.findings.len(),
            Tab::Advice => self.history.advice.len(),
            Tab::Steps => self.steps.len(),
            Tab::Unread => self.history.unread.len(),
        }
    }

    pub(super) fn selected(&self, tab: Tab) -> usize {
        self.lists[tab as usize].row
    }

    /// The total is at place 0.
    pub(super) fn series_at(&self, place: usize) -> &Series {
        match place.checked_sub(1) {
            Some(place) => &self.history.phases[self.order[place]],
            None => &self.history.total,
        }
    }

    pub(super) fn selected_series(&self) -> &Series {
        match self.tab {
            Tab::Steps => self.step_at(self.selected(Tab::Steps)),
            _ => self.series_at(self.selected(Tab::Phases)),
        }
    }

    pub(super) fn step_at(&self, place: usize) -> &Series {
        &self.history.steps[self.steps[place]]
    }

    pub(super) fn selected_advice(&self) -> &RecurringAdvice {
        &self.history.advice[self.selected(Tab::Advice)]
    }

    pub(super) fn selected_wait(&self) -> &RecurringWait {
        &self.history.waits[self.selected(Tab::Waits)]
    }

    pub(super) fn selected_finding(&self) -> &RecurringFinding {
        &self.history.findings[self.selected(Tab::Findings)]
    }

    /// For a wait, a finding or advice, it is the newest run that has it.
    pub(super) fn run_to_open(&self) -> Option<usize> {
        match self.tab {
            Tab::Runs | Tab::Phases | Tab::Steps => Some(self.selected(Tab::Runs)),
            Tab::Waits => self.selected_wait().runs.last().copied(),
            Tab::Findings => self.selected_finding().runs.last().copied(),
            Tab::Advice => self.selected_advice().runs.last().copied(),
            Tab::Unread => None,
        }
    }

    fn tab_of(&self, key: KeyEvent) -> Option<Tab> {
        let KeyCode::Char(digit) = key.code else {
            return None;
        };
        self.tabs()
            .get(digit.to_digit(10)?.checked_sub(1)? as usize)
            .copied()
    }

    fn select(&mut self, tab: Tab, row: usize) {
        self.lists[tab as usize].row = row.min(self.rows(tab).saturating_sub(1));
    }

    fn step(&mut self, tab: Tab, rows: isize) {
        self.select(tab, self.selected(tab).saturating_add_signed(rows));
    }

    fn sort(&mut self) {
        let selected = self
            .selected(Tab::Phases)
            .checked_sub(1)
            .map(|place| self.order[place]);
        self.is_in_install_order = !self.is_in_install_order;
        if self.is_in_install_order {
            self.order.sort_unstable();
        } else {
            self.order = words::by_interest(&self.history);
        }
        let place = self.order.iter().position(|&phase| Some(phase) == selected);
        self.select(Tab::Phases, place.map_or(0, |place| place + 1));
    }

    /// To the next cell that is stuck or an outlier, run by run, and round from the last to the first.
    fn jump_to_trouble(&mut self, direction: Direction) {
        let mut troubles: Vec<(usize, usize)> = Vec::new();
        for (index, run) in self.history.runs.iter().enumerate() {
            let is_troubled = |place: &usize| {
                self.series_at(*place).cells[index]
                    .as_ref()
                    .is_some_and(Cell::is_troubled)
            };
            let lists: Vec<usize> = (1..self.rows(Tab::Phases)).filter(is_troubled).collect();
            // The total stands for a run whose trouble is in no phase.
            if lists.is_empty() && (is_troubled(&0) || run.summary.state == State::Stuck) {
                troubles.push((index, 0));
            }
            troubles.extend(lists.into_iter().map(|place| (index, place)));
        }
        let here = (self.selected(Tab::Runs), self.selected(Tab::Phases));
        let next = match direction {
            Direction::Forward => troubles
                .iter()
                .find(|&&cell| cell > here)
                .or(troubles.first()),
            Direction::Back => troubles
                .iter()
                .rfind(|&&cell| cell < here)
                .or(troubles.last()),
        };
        let Some(&(run, place)) = next else {
            return self.tell("No run is stuck or has an outlier.".to_owned());
        };
        self.select(Tab::Runs, run);
        self.select(Tab::Phases, place);
        if self.tab != Tab::Phases {
            self.tab = Tab::Runs;
        }
    }

    fn mouse(&mut self, mouse: MouseEvent) {
        match mouse.kind {
            MouseEventKind::ScrollDown => self.step(self.tab, 1),
            MouseEventKind::ScrollUp => self.step(self.tab, -1),
            MouseEventKind::Down(MouseButton::Left)
                if self
                    .rows_area
                    .contains(Position::new(mouse.column, mouse.row)) =>
            {
                self.select(
                    self.tab,
                    self.lists[self.tab as usize].top + usize::from(mouse.row - self.rows_area.y),
                );
            }
            _ => {}
        }
    }
}
