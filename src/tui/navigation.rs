//! Selection: moving it, linking the panes by time, keeping it as data changes, and going to the log and back.

use std::sync::Arc;

use super::app::{App, Follow};
use super::listing::Place;
use super::panes::{self, Pane};
use super::scene::{Grouping, Options, Spot};
use crate::model::RecordId;
use crate::query::Filter;
use crate::source::State;
use crate::time::{Span, Time};

/// Stands in a [`Spot`] that is only a time.
const NO_RECORD: RecordId = RecordId { log: u32::MAX, index: u32::MAX };

/// Everything needed to come back to a place.
pub struct Bookmark {
    pane: Pane,
    in_detail: bool,
    places: [Place; Pane::COUNT],
    options: Options,
    cursor: Spot,
    /// If leaving changed the filter, what it was.
    filter: Option<Arc<Filter>>,
}

impl App {
    /// Nothing if the pane is empty.
    fn selected_row(&self, pane: Pane) -> Option<usize> {
        Some(self.places[pane as usize].row.min(pane.list(&self.scene).len(&self.scene).checked_sub(1)?))
    }

    /// A line of the detail that stands for no record stands for the row that it describes.
    fn selection(&self) -> Option<(Pane, usize, Spot)> {
        [self.focus(), self.pane].into_iter().find_map(|pane| {
            let row = self.selected_row(pane)?;
            Some((pane, row, pane.list(&self.scene).spot(&self.scene, row)?))
        })
    }

    pub(super) fn selected_spot(&self) -> Option<Spot> {
        self.selection().map(|(.., spot)| spot)
    }

    pub(super) fn selected_records(&self) -> Vec<RecordId> {
        self.selection().map(|(pane, row, _)| pane.list(&self.scene).records(&self.scene, row)).unwrap_or_default()
    }

    pub(super) fn step(&mut self, rows: isize) {
        self.select(self.focus(), self.places[self.focus() as usize].row.saturating_add_signed(rows));
    }

    /// Selects a row as the user would: following pauses, and the time cursor and the other panes come along.
    pub(super) fn select(&mut self, pane: Pane, row: usize) {
        self.pause();
        self.place(pane, row);
        match (self.places[pane as usize].spot, pane) {
            (Some(spot), Pane::Detail) => self.scene.cursor = spot,
            (Some(spot), _) => self.link(spot, Some(pane)),
            (None, _) => {}
        }
    }

    /// Selects a row and moves nothing else.
    pub(super) fn place(&mut self, pane: Pane, row: usize) {
        let (list, place) = (pane.list(&self.scene), &mut self.places[pane as usize]);
        let Some(last) = list.len(&self.scene).checked_sub(1) else { return };
        place.row = row.min(last);
        let spot = list.spot(&self.scene, place.row);
        if std::mem::replace(&mut place.spot, spot) != spot && pane == self.pane {
            self.places[Pane::Detail as usize] = Place::default();
        }
    }

    /// Selects the row for `spot`, a third of the way down if that takes scrolling.
    pub(super) fn reveal(&mut self, pane: Pane, spot: Spot) {
        self.place(pane, pane.list(&self.scene).find(&self.scene, spot).unwrap_or(0));
        let place = &mut self.places[pane as usize];
        if !(place.top..place.top + place.page).contains(&place.row) {
            place.top = place.row.saturating_sub((place.page / 3).max(if pane == Pane::Log { 3 } else { 1 }));
        }
    }

    /// Puts the time cursor on `spot`, and every pane that is in time order but `except`.
    pub(super) fn link(&mut self, spot: Spot, except: Option<Pane>) {
        self.scene.cursor = spot;
        for pane in Pane::NUMBERED.into_iter().filter(|&pane| Some(pane) != except) {
            if pane.list(&self.scene).follows_time(&self.scene) {
                self.reveal(pane, spot);
            }
        }
        self.keep_cursor_in_view();
    }

    pub(super) fn move_cursor(&mut self, time: Time) {
        self.pause();
        self.link(Spot::new(time.clamp(self.scene.snapshot().start, self.scene.now()), NO_RECORD), None);
    }

    /// After the view or the options have changed: each pane keeps its selection, on the same line of the screen.
    pub(super) fn relocate(&mut self) {
        self.scene.refresh();
        let snapshot = self.scene.snapshot();
        if self.follow == Follow::Following {
            let newest = snapshot.order.len().checked_sub(1).map(|last| snapshot.order.get(last));
            self.scene.cursor = Spot::new(snapshot.end, newest.unwrap_or(NO_RECORD));
            self.keep_cursor_in_view();
        } else if self.follow == Follow::Undecided {
            self.scene.cursor = Spot::new(snapshot.start, NO_RECORD);
        } else if !(snapshot.start - Span::DAY..self.scene.now() + Span::DAY).contains(&self.scene.cursor.time) {
            // The year has turned out to be another, which moves every time under us.
            let time = snapshot.timeline.get(self.scene.cursor.id).map_or(snapshot.start, |record| record.time);
            (self.scene.cursor.time, self.scene.frozen, self.scene.options.zoom) = (time, None, None);
        }
        for pane in Pane::NUMBERED {
            let (list, place) = (pane.list(&self.scene), &mut self.places[pane as usize]);
            if self.follow == Follow::Following && list.follows_time(&self.scene) {
                let row = list.find(&self.scene, self.scene.cursor).unwrap_or(0);
                self.place(pane, row);
            } else if let Some(row) = place.spot.and_then(|spot| list.find(&self.scene, spot)) {
                let row = row.min(list.len(&self.scene).saturating_sub(1));
                (place.top, place.row) = (row.saturating_sub(place.row.saturating_sub(place.top)), row);
            }
        }
    }

    pub(super) fn pause(&mut self) {
        if !matches!(self.follow, Follow::Paused(_)) {
            self.follow = Follow::Paused(0);
        }
        if self.scene.frozen.is_none()
            && self.scene.snapshot().status.state == State::Following
            && !self.scene.snapshot().is_empty()
        {
            self.scene.frozen = Some((self.scene.now(), self.scene.phase_order.len()));
        }
    }

    pub(super) fn resume_following(&mut self) {
        (self.follow, self.scene.frozen, self.scene.options.context) = (Follow::Following, None, None);
        self.trail.clear();
        self.relocate();
    }

    pub(super) fn switch_to(&mut self, pane: Pane) {
        self.in_detail = pane == Pane::Detail;
        if !self.in_detail && pane != self.pane {
            (self.pane, self.places[Pane::Detail as usize]) = (pane, Place::default());
            if self.scene.options.context.take().is_some() {
                self.trail.retain(|bookmark| bookmark.filter.is_some());
                self.relocate();
            }
        }
    }

    pub(super) fn group_by(&mut self, grouping: Grouping) {
        self.switch_to(Pane::Traces);
        self.scene.options.grouping = grouping;
        self.places[Pane::Traces as usize] = Place::default();
        if Pane::Traces.list(&self.scene).follows_time(&self.scene) {
            self.reveal(Pane::Traces, self.scene.cursor);
        }
    }

    pub(super) fn unfold(&mut self) {
        match (self.pane, self.scene.options.grouping, self.selected_spot()) {
            (Pane::Problems, ..) => self.scene.options.show_noise = !self.scene.options.show_noise,
            (Pane::Traces, Grouping::Stalls, Some(spot)) => {
                let stall = self.scene.snapshot().requests.stalls.get(panes::stall_at(&self.scene, spot));
                let Some(head) = stall.map(|stall| panes::stall_spot(&self.scene, stall)) else { return };
                self.scene.options.unfolded = Some(head.id).filter(|&id| self.scene.options.unfolded != Some(id));
                self.pause();
                self.reveal(Pane::Traces, head);
                let place = &mut self.places[Pane::Traces as usize];
                place.top = if self.scene.options.unfolded.is_some() { place.row } else { place.top };
            }
            _ => self.say("Only stalls and noise unfold"),
        }
    }

    pub(super) fn open(&mut self) {
        let row = self.selected_row(self.pane).filter(|_| self.focus() == Pane::Traces);
        if let Some(term) = row.and_then(|row| panes::share_term(&self.scene, row)) {
            self.leave_bookmark(Some(self.filtering.filter.clone()));
            self.filtering.add(&term);
            return self.group_by(Grouping::Requests);
        }
        let Some(spot) = self.selected_spot() else { return self.say("No record lies behind this row") };
        if self.focus() == Pane::Log && (self.scene.options.context.is_some() || !self.scene.is_filtered()) {
            self.in_detail = true;
            return;
        }
        let mut marked = self.selected_records();
        marked.sort_unstable();
        self.pause();
        self.leave_bookmark(None);
        (self.pane, self.in_detail, self.scene.options.context) = (Pane::Log, false, Some(marked));
        (self.places[Pane::Log as usize], self.scene.options.sideways) = (Place::default(), 0);
        self.link(spot, None);
    }

    /// Undoes the last thing that narrowed the view.
    pub(super) fn go_back(&mut self) {
        if std::mem::take(&mut self.in_detail) {
            return;
        }
        if let Some(bookmark) = self.trail.pop() {
            (self.pane, self.in_detail, self.places) = (bookmark.pane, bookmark.in_detail, bookmark.places);
            (self.scene.options, self.scene.cursor) =
                (Options { wrap: self.scene.options.wrap, ..bookmark.options }, bookmark.cursor);
            bookmark.filter.into_iter().for_each(|filter| self.filtering.set(filter));
            self.relocate();
        } else if !std::mem::take(&mut self.maximized) {
            self.filtering.set(Arc::default());
        }
    }

    fn leave_bookmark(&mut self, filter: Option<Arc<Filter>>) {
        let (options, cursor) = (self.scene.options.clone(), self.scene.cursor);
        self.trail.push(Bookmark {
            pane: self.pane,
            in_detail: self.in_detail,
            places: self.places,
            options,
            cursor,
            filter,
        });
    }
}
