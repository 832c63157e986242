//! The one key table. Dispatch, the help and the footer come from it, and a test holds `docs/keys.md` to it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::panes::Pane;
use super::view_state::{TimelineView, ViewState};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Back,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Step(Direction),
    HalfPage(Direction),
    Page(Direction),
    Edge(Direction),
    Sideways(Direction),
    SlowTrace(Direction),
    Slowest,
    Stall(Direction),
    Warning(Direction),
    Open,
    Return,
    NextPane(Direction),
    Focus(Pane),
    Detail,
    Maximize,
    Grouping(Direction),
    Show(TimelineView),
    Chain,
    CopyNextStep,
    WhatIf,
    Sort,
    Unfold,
    Wrap,
    Zoom(Direction),
    Pan(Direction),
    ZoomToPhase,
    ZoomToAll,
    Filter,
    FilterByNamespace,
    FilterByResource,
    SuspendFilter,
    Follow,
    Copy,
    Inputs,
    Help,
    Repaint,
    Suspend,
    Quit,
}

/// One line of the help.
pub struct Binding {
    /// Each action with its keys, separated by spaces.
    pub keys: &'static [(&'static str, Action)],
    pub help: &'static str,
    /// The footer's word for it, and the panes in which it shows there; all if none are named.
    pub footer: Option<(&'static str, &'static [Pane])>,
}

const fn bind(keys: &'static [(&'static str, Action)], help: &'static str) -> Binding {
    Binding {
        keys,
        help,
        footer: None,
    }
}

impl Binding {
    const fn hint(self, word: &'static str, panes: &'static [Pane]) -> Self {
        Self {
            footer: Some((word, panes)),
            ..self
        }
    }

    /// `j k  ↓ ↑`: the first key of each action, then the second, and so on.
    pub fn label(&self) -> String {
        let nth = |n| {
            self.keys
                .iter()
                .filter_map(|(keys, _)| keys.split(' ').nth(n))
                .collect::<Vec<_>>()
                .join(" ")
        };
        (0..self.keys[0].0.len())
            .map(nth)
            .take_while(|keys| !keys.is_empty())
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// `n/N`
    pub fn short_label(&self) -> String {
        self.keys
            .iter()
            .filter_map(|(keys, _)| keys.split(' ').next())
            .collect::<Vec<_>>()
            .join("/")
    }
}

use crate::present::chain;
use Action as A;
use Direction::{Back, Forward};

const PANES: &[(&str, Action)] = &[
    ("1", A::Focus(Pane::Phases)),
    ("2", A::Focus(Pane::Traces)),
    ("3", A::Focus(Pane::Webhooks)),
    ("4", A::Focus(Pane::Findings)),
    ("5", A::Focus(Pane::Problems)),
    ("6", A::Focus(Pane::Log)),
];

/// The footer shows its hints in this order, as many as fit.
#[rustfmt::skip]
pub const SECTIONS: [(&str, &[Binding]); 7] = [
    ("Install", &[
        bind(&[("o", A::Unfold)], "unfold a phase, a step or a stall").hint("unfold", &[Pane::Phases, Pane::Problems]),
        bind(&[("W", A::Chain)], "what it waits for and holds up").hint("chain", &[Pane::Phases, Pane::Findings]),
        bind(&[("Y", A::CopyNextStep)], "copy the next step").hint("copy next", &[Pane::Phases, Pane::Findings]),
        bind(&[("a", A::Show(TimelineView::Advice))], "advice: what would make it faster").hint("advice", &[Pane::Phases, Pane::Findings]),
        bind(&[("c", A::Show(TimelineView::Path))], "the critical path alone").hint("path", &[Pane::Phases, Pane::Findings]),
        bind(&[("r", A::Show(TimelineView::Waits))], "the waits, ranked by gain").hint("waits", &[Pane::Phases, Pane::Findings]),
        bind(&[("x", A::WhatIf)], "what if the row's wait were gone?").hint("what if", &[Pane::Phases]),
        bind(&[("t", A::Show(TimelineView::Tasks))], "the installer's steps").hint("steps", &[Pane::Phases]),
    ]),
    ("Filter", &[
        bind(&[("/", A::Filter)], "edit the filter").hint("filter", &[]),
        bind(&[("*", A::FilterByNamespace)], "add the row's namespace"),
        bind(&[("#", A::FilterByResource)], "add the row's resource"),
        bind(&[("\\", A::SuspendFilter)], "suspend or resume the filter"),
    ]),
    ("Jump", &[
        bind(&[("n", A::SlowTrace(Forward)), ("N", A::SlowTrace(Back))], "next, previous slow trace").hint("slow trace", &[]),
        bind(&[("S", A::Slowest)], "the slowest trace"),
        bind(&[("]", A::Stall(Forward)), ("[", A::Stall(Back))], "next, previous stall"),
        bind(&[("e", A::Warning(Forward)), ("E", A::Warning(Back))], "next, previous warning or error").hint("error", &[Pane::Log]),
        bind(&[("Enter", A::Open)], "the input behind the row, in context").hint("source", &[Pane::Phases, Pane::Traces, Pane::Webhooks, Pane::Findings, Pane::Problems, Pane::Detail]),
        bind(&[("Esc", A::Return)], "back; last, clear the filter").hint("back", &[Pane::Log, Pane::Detail]),
    ]),
    ("Panes", &[
        bind(&[("Tab", A::NextPane(Forward)), ("Shift-Tab", A::NextPane(Back))], "next, previous pane"),
        bind(PANES, "a pane by its number"),
        bind(&[("v", A::Grouping(Forward)), ("V", A::Grouping(Back))], "traces, stalls, leases, who suffered").hint("view", &[Pane::Traces]),
        bind(&[("s", A::Sort)], "sort by time or by size").hint("sort", &[Pane::Traces]),
        bind(&[("w", A::Wrap)], "wrap the log").hint("wrap", &[Pane::Log]),
        bind(&[("d", A::Detail)], "scroll through the detail").hint("detail", &[Pane::Phases, Pane::Traces, Pane::Webhooks, Pane::Findings]),
        bind(&[("z", A::Maximize)], "fill the screen with the pane").hint("full", &[]),
    ]),
    ("Time axis", &[
        bind(&[("+ =", A::Zoom(Forward)), ("-", A::Zoom(Back))], "zoom in, out").hint("zoom", &[Pane::Phases]),
        bind(&[("H <", A::Pan(Back)), ("L >", A::Pan(Forward))], "pan"),
        bind(&[("p", A::ZoomToPhase)], "zoom to the selected phase"),
        bind(&[("0", A::ZoomToAll)], "show everything"),
    ]),
    ("Move", &[
        bind(&[("j ↓", A::Step(Forward)), ("k ↑", A::Step(Back))], "down, up"),
        bind(&[("h ←", A::Sideways(Back)), ("l →", A::Sideways(Forward))], "time cursor; in the log, sideways"),
        bind(&[("Ctrl-d", A::HalfPage(Forward)), ("Ctrl-u", A::HalfPage(Back))], "half a page down, up"),
        bind(&[("f Space PgDn Ctrl-f", A::Page(Forward))], "a page down"),
        bind(&[("b PgUp Ctrl-b", A::Page(Back))], "a page up"),
        bind(&[("g Home", A::Edge(Back)), ("G End", A::Edge(Forward))], "first, last row"),
    ]),
    ("General", &[
        bind(&[("F", A::Follow)], "follow the newest record").hint("follow", &[]),
        bind(&[("y", A::Copy)], "copy the record, or a sentence"),
        bind(&[("i", A::Inputs)], "which files were read"),
        bind(&[("Ctrl-l", A::Repaint)], "repaint"),
        bind(&[("Ctrl-z", A::Suspend)], "suspend"),
        bind(&[("?", A::Help)], "this help").hint("help", &[]),
        bind(&[("q Ctrl-c", A::Quit)], "quit").hint("quit", &[]),
    ]),
];

pub fn bindings() -> impl DoubleEndedIterator<Item = &'static Binding> {
    SECTIONS.iter().flat_map(|(_, bindings)| *bindings)
}

pub fn action(key: KeyEvent) -> Option<Action> {
    let mut all = bindings().flat_map(|binding| binding.keys);
    let pressed = (key.code, key.modifiers - KeyModifiers::SHIFT);
    let is_pressed =
        |name| named(name).is_some_and(|named| (named.code, named.modifiers) == pressed);
    all.find(|(keys, _)| keys.split(' ').any(is_pressed))
        .map(|(_, action)| *action)
}

/// The key that the table calls `name`.
pub fn named(name: &str) -> Option<KeyEvent> {
    let (modifiers, name) = name
        .strip_prefix("Ctrl-")
        .map_or((KeyModifiers::NONE, name), |name| {
            (KeyModifiers::CONTROL, name)
        });
    let code = match name {
        "Enter" => KeyCode::Enter,
        "Esc" => KeyCode::Esc,
        "Tab" => KeyCode::Tab,
        "Shift-Tab" => KeyCode::BackTab,
        "Space" => KeyCode::Char(' '),
        "PgDn" => KeyCode::PageDown,
        "PgUp" => KeyCode::PageUp,
        "Home" => KeyCode::Home,
        "End" => KeyCode::End,
        "↓" => KeyCode::Down,
        "↑" => KeyCode::Up,
        "←" => KeyCode::Left,
        "→" => KeyCode::Right,
        _ => KeyCode::Char(name.parse().ok()?),
    };
    Some(KeyEvent::new(code, modifiers))
}

impl Action {
    /// Whether it can do anything for this input. Only such keys are offered.
    pub(super) fn has_use(self, state: &ViewState) -> bool {
        let snapshot = state.snapshot();
        let install = &snapshot.install;
        match self {
            Self::Show(TimelineView::Tasks) => !install.installer.tasks.is_empty(),
            Self::Show(TimelineView::Advice) => !snapshot.advice.is_empty(),
            Self::Chain => install.workloads.iter().any(chain::has_links),
            Self::CopyNextStep => !install.roots.is_empty() || !state.next_steps.is_empty(),
            Self::Show(_) | Self::WhatIf => !install.path.is_empty(),
            Self::SlowTrace(_) | Self::Slowest | Self::Grouping(_) => {
                !snapshot.requests.slow.is_empty()
            }
            Self::Stall(_) => !snapshot.requests.stalls.is_empty(),
            Self::Warning(_) | Self::Wrap => snapshot.has_log(),
            Self::Zoom(_) | Self::Pan(_) | Self::ZoomToAll => snapshot.has_times(),
            Self::ZoomToPhase => !snapshot.phases.list.is_empty(),
            Self::Follow => snapshot.status.state != crate::input::State::Ended,
            _ => true,
        }
    }
}

impl Direction {
    pub fn sign(self) -> isize {
        if self == Self::Forward { 1 } else { -1 }
    }

    /// The neighbour of `current` in a ring.
    pub fn around<T: Copy + PartialEq>(self, ring: &[T], current: T) -> T {
        let place = ring.iter().position(|item| *item == current).unwrap_or(0);
        ring[(place + ring.len()).saturating_add_signed(self.sign()) % ring.len()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_reaches_its_own_action() {
        for (keys, expected) in bindings().flat_map(|binding| binding.keys) {
            for name in keys.split(' ') {
                assert_eq!(action(named(name).unwrap()), Some(*expected), "{name}");
            }
        }
        assert_eq!(
            action(KeyEvent::new(KeyCode::Char('N'), KeyModifiers::SHIFT)),
            Some(Action::SlowTrace(Back))
        );
    }
}
