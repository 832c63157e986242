//! Selection: moving it, linking the panes by time, and keeping it as data changes.

use super::app::{App, Follow};
use super::listing::Place;
use super::opening::culprit;
use super::panes::{List, Pane};
use super::spot::Spot;
use super::view_state::{Angle, Frozen, ViewState};
use crate::base::time::{Duration, Time};
use crate::model::RecordId;

impl App {
    /// Nothing if the pane is empty.
    pub(super) fn selected_row(&self, pane: Pane) -> Option<usize> {
        Some(
            self.places[pane as usize]
                .row
                .min(pane.list(&self.state).len(&self.state).checked_sub(1)?),
        )
    }

    /// A line of the detail that stands for no record stands for the row that it describes.
    fn selection(&self) -> Option<(Pane, usize, Spot)> {
        [self.focus(), self.pane].into_iter().find_map(|pane| {
            let row = self.selected_row(pane)?;
            Some((pane, row, pane.list(&self.state).spot(&self.state, row)?))
        })
    }

    pub(super) fn selected_spot(&self) -> Option<Spot> {
        self.selection().map(|(.., spot)| spot)
    }

    pub(super) fn selected_records(&self) -> Vec<RecordId> {
        self.selection()
            .map(|(pane, row, _)| pane.list(&self.state).records(&self.state, row))
            .unwrap_or_default()
    }

    /// Asks the list that has the focus about its selected row, and failing that the list whose row the detail describes.
    pub(super) fn ask_selected<T>(
        &self,
        ask: impl Fn(&dyn List, &ViewState, usize) -> Option<T>,
    ) -> Option<T> {
        let answer = |pane: Pane| {
            ask(
                pane.list(&self.state),
                &self.state,
                self.selected_row(pane)?,
            )
        };
        let is_own_record = self
            .selection()
            .is_some_and(|(pane, _, spot)| pane == Pane::Detail && spot.record().is_some());
        answer(self.focus()).or_else(|| answer(self.pane).filter(|_| !is_own_record))
    }

    pub(super) fn step(&mut self, rows: isize) {
        self.select(
            self.focus(),
            self.places[self.focus() as usize]
                .row
                .saturating_add_signed(rows),
        );
    }

    /// Selects a row as the user would: following pauses, and the time cursor and the other panes come along.
    pub(super) fn select(&mut self, pane: Pane, row: usize) {
        self.pause();
        self.place(pane, row);
        match (self.places[pane as usize].spot, pane) {
            (Some(spot), Pane::Detail) => self.state.cursor = spot,
            (Some(spot), _) => self.link(spot, Some(pane)),
            (None, _) => {}
        }
    }

    /// Selects a row and moves nothing else.
    pub(super) fn place(&mut self, pane: Pane, row: usize) {
        let (list, place) = (pane.list(&self.state), &mut self.places[pane as usize]);
        let Some(last) = list.len(&self.state).checked_sub(1) else {
            return;
        };
        place.row = row.min(last);
        let spot = list.spot(&self.state, place.row);
        if std::mem::replace(&mut place.spot, spot) != spot && pane == self.pane {
            self.places[Pane::Detail as usize] = Place::default();
        }
    }

    /// Selects the row for `spot`, a third of the way down if that takes scrolling.
    pub(super) fn reveal(&mut self, pane: Pane, spot: Spot) {
        self.place(
            pane,
            pane.list(&self.state).find(&self.state, spot).unwrap_or(0),
        );
        let place = &mut self.places[pane as usize];
        if !(place.top..place.top + place.page).contains(&place.row) {
            place.top = place
                .row
                .saturating_sub((place.page / 3).max(if pane == Pane::Log { 3 } else { 1 }));
        }
    }

    /// Puts the time cursor on `spot`, and every pane that is in time order but `except`.
    pub(super) fn link(&mut self, spot: Spot, except: Option<Pane>) {
        self.state.cursor = spot;
        for pane in Pane::NUMBERED
            .into_iter()
            .filter(|&pane| Some(pane) != except)
        {
            if pane.list(&self.state).follows_time(&self.state) {
                self.reveal(pane, spot);
            }
        }
        self.keep_cursor_in_view();
    }

    pub(super) fn move_cursor(&mut self, time: Time) {
        self.pause();
        self.link(
            Spot::at(time.clamp(self.state.snapshot().start, self.state.now())),
            None,
        );
    }

    /// After the view or the options have changed: each pane keeps its selection, on the same line of the screen.
    pub(super) fn relocate(&mut self) {
        self.state.refresh();
        let snapshot = self.state.snapshot();
        if self.follow == Follow::Following {
            let newest = snapshot
                .order
                .len()
                .checked_sub(1)
                .map(|last| snapshot.order.get(last));
            self.state.cursor = Spot::maybe_record(snapshot.end, newest);
            self.state.shows_cursor = false;
            self.keep_cursor_in_view();
        } else if self.follow == Follow::Undecided {
            self.state.cursor = Spot::at(snapshot.start);
            self.select_what_matters();
        } else if !(snapshot.start - Duration::DAY..self.state.now() + Duration::DAY)
            .contains(&self.state.cursor.time)
        {
            // The year has turned out to be another, which moves every time under us.
            let time = snapshot
                .timeline
                .get(self.state.cursor.id)
                .map_or(snapshot.start, |record| record.time);
            (
                self.state.cursor.time,
                self.state.frozen,
                self.state.options.zoom,
            ) = (time, None, None);
        }
        for pane in Pane::NUMBERED {
            self.find_again(pane);
        }
    }

    /// Keeps a pane's selection on the same thing although its rows have changed, or on the newest while following.
    pub(super) fn find_again(&mut self, pane: Pane) {
        let list = pane.list(&self.state);
        let place = &mut self.places[pane as usize];
        if self.follow == Follow::Following && list.follows_time(&self.state) {
            let awaited = culprit(&self.state)
                .filter(|_| pane == Pane::Phases && self.state.options.angle == Angle::Phases);
            let row = list.find(&self.state, awaited.unwrap_or(self.state.cursor));
            self.place(pane, row.unwrap_or(0));
        } else if let Some(row) = place
            .spot
            .and_then(|spot| list.find_from(&self.state, spot, place.row))
        {
            let row = row.min(list.len(&self.state).saturating_sub(1));
            place.top = row.saturating_sub(place.row.saturating_sub(place.top));
            place.row = row;
        }
    }

    pub(super) fn pause(&mut self) {
        self.state.shows_cursor = true;
        if !matches!(self.follow, Follow::Paused(_)) {
            self.follow = Follow::Paused(0);
        }
        if self.state.frozen.is_none()
            && self.state.quiet.is_some()
            && !self.state.snapshot().is_empty()
        {
            self.state.frozen = Some(Frozen {
                end: self.state.now(),
                rows: self.state.unfitted_rows,
            });
        }
    }

    pub(super) fn resume_following(&mut self) {
        (self.follow, self.state.frozen, self.state.options.context) =
            (Follow::Following, None, None);
        self.trail.clear();
        self.relocate();
    }

    pub(super) fn switch_to(&mut self, pane: Pane) {
        self.in_detail = pane == Pane::Detail;
        if !matches!(pane, Pane::Phases | Pane::Detail | Pane::Log) {
            self.companion = Some(pane);
        }
        if !self.in_detail && pane != self.pane {
            (self.pane, self.places[Pane::Detail as usize]) = (pane, Place::default());
            if self.state.options.context.take().is_some() {
                self.trail.retain(|bookmark| bookmark.filter.is_some());
                self.relocate();
            }
        }
    }
}
