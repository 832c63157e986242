//! The explorer's state. What events do to it is in `update`.

use std::sync::Arc;

use ratatui::layout::Rect;
use strum::EnumCount;

use super::alerts::Alerts;
use super::filtering::Filtering;
use super::listing::Target;
use super::live::Live;
use super::overlay::Overlay;
use super::panes::Pane;
use super::row_key::RowKey;
use super::scroll::ListState;
use super::view_state::{Options, ViewState};
use crate::analysis::compare::Baseline;
use crate::base::time::{Duration, Time};
use crate::engine::Question;
use crate::input::Mode;
use crate::query::{Filter, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Follow {
    /// Nothing has been moved yet: the selection stays on what matters most, unless the log turns out to be growing.
    Undecided,
    Following,
    /// With the number of records that have come since.
    Paused(usize),
}

/// Everything needed to come back to a place.
pub struct Bookmark {
    pub pane: Pane,
    pub in_detail: bool,
    pub lists: [ListState; Pane::COUNT],
    pub options: Options,
    pub cursor: RowKey,
    pub shows_cursor: bool,
    pub pinned_phase: Option<usize>,
    /// If leaving changed the filter, what it was.
    pub filter: Option<Arc<Filter>>,
}

pub struct App {
    pub(super) state: ViewState,
    pub(super) live: Live,
    pub(super) follow: Follow,
    pub(super) filtering: Filtering,
    /// Never the detail, which shows this pane's row.
    pub(super) pane: Pane,
    /// The last pane other than the timeline that the user went to.
    pub(super) companion: Option<Pane>,
    pub(super) alerts: Alerts,
    pub(super) in_detail: bool,
    pub(super) maximized: bool,
    /// No key has been pressed, so the selection is still ours to place.
    pub(super) is_untouched: bool,
    pub(super) lists: [ListState; Pane::COUNT],
    /// Where `Esc` leads, last first.
    pub(super) trail: Vec<Bookmark>,
    pub(super) overlay: Option<Overlay>,
    /// For the footer, until the next key.
    pub(super) notice: Option<String>,
    /// As last drawn.
    pub(super) targets: Vec<Target>,
    pub(super) summary_area: Rect,
}

impl App {
    /// Nothing is selected until the first view is shown.
    pub(super) fn unshown(
        view: View,
        filter: Filter,
        baseline: Option<Arc<Baseline>>,
        mode: Mode,
        now: Time,
    ) -> Self {
        Self {
            state: ViewState::new(view, baseline),
            live: Live::new(now, mode),
            follow: if mode == Mode::Await {
                Follow::Following
            } else {
                Follow::Undecided
            },
            filtering: Filtering::new(filter),
            pane: Pane::Phases,
            companion: None,
            alerts: Alerts::default(),
            is_untouched: true,
            in_detail: false,
            maximized: false,
            lists: Default::default(),
            trail: Vec::new(),
            overlay: None,
            notice: None,
            targets: Vec::new(),
            summary_area: Rect::default(),
        }
    }

    /// What the next view should show.
    pub fn wanted(&self) -> Question {
        let now = self
            .state
            .quiet
            .map(|quiet| self.state.snapshot().end + Duration::secs(quiet.as_secs()));
        Question {
            filter: self.filtering.applied(),
            arrangement: self.state.options.arrangement(),
            now,
        }
    }

    /// Without colour, the kinds of bar differ in shape.
    pub fn set_colour(&mut self, has_colour: bool) {
        self.state.has_colour = has_colour;
    }

    /// Whether a growing log is all that there is to watch, and the user has not paused it.
    pub(super) fn is_tailing(&self) -> bool {
        let snapshot = self.state.snapshot();
        let is_following = match self.follow {
            Follow::Following => true,
            Follow::Undecided => self.state.quiet.is_some(),
            Follow::Paused(_) => false,
        };
        is_following && snapshot.has_log() && snapshot.install.workloads.is_empty()
    }

    pub(super) fn focus(&self) -> Pane {
        if self.in_detail {
            Pane::Detail
        } else {
            self.pane
        }
    }

    pub(super) fn say(&mut self, words: &str) {
        self.notice = Some(words.to_owned());
    }
}
