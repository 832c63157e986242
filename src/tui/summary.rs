//! The lines above the panes: the outcome, where the time went, and the worst finding.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect, Size};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::listing::Target;
use super::panes::Pane;
use super::table::{self, right_aligned};
use super::theme;
use super::view_state::ViewState;
use crate::analysis::install::{State, time_by_cause};
use crate::analysis::{Kind, Severity};
use crate::base::text::{self, ellipsize};
use crate::base::time::Duration;
use crate::present::chart::Shade;
use crate::present::{self, advice, chain, comparison, labels, outcome, sources, summary};

/// From this height on, a screen has room for more than the cause of a stuck run.
const TALL: u16 = 30;

/// Its height does not depend on which pane is shown, so that nothing below it moves.
pub struct Summary {
    lines: Vec<Line<'static>>,
    /// The worst finding takes this last line's place when the findings are not on screen.
    aside: Option<Line<'static>>,
}

impl Summary {
    pub fn new(state: &ViewState, screen: Size) -> Self {
        let snapshot = state.snapshot();
        let mut lines = Lines {
            width: usize::from(screen.width.saturating_sub(2)),
            all: Vec::new(),
        };
        let aside = if snapshot.is_empty() {
            None
        } else if let Some(supposition) = &state.supposition {
            lines.wrapped(&supposition.question, theme::PURPLE.patch(theme::BOLD));
            lines.close();
            lines.sentences(supposition.answer.clone(), theme::PLAIN);
            Some(time_went_to(state, lines.width))
        } else {
            verdict(state, &mut lines);
            let is_stuck = snapshot.install.outcome.state == State::Stuck;
            let is_tall = screen.height >= TALL;
            if is_stuck {
                chain(state, if is_tall { 7 } else { 4 }, &mut lines);
            }
            against_baseline(state, &mut lines);
            if is_stuck {
                // Where the time went matters less than why the run stands still.
                (is_tall && time_by_cause(&snapshot.install.path).len() > 1)
                    .then(|| time_went_to(state, lines.width))
            } else {
                on_time(state, &mut lines);
                Some(aside(state, &mut lines))
            }
        };
        lines.all.retain(|line| line.width() > 0);
        Self {
            lines: lines.all,
            aside,
        }
    }

    pub fn height(&self) -> u16 {
        self.lines.len() as u16 + u16::from(self.aside.is_some())
    }

    /// Gives the place of the finding, if it shows one. `panes` are those whose rows are on screen.
    pub fn draw(
        self,
        state: &ViewState,
        area: Rect,
        panes: &[Pane],
        buffer: &mut Buffer,
    ) -> Option<Target> {
        let mut rows = area.inner(Margin::new(1, 0)).rows();
        for (line, row) in self.lines.iter().zip(&mut rows) {
            line.render(row, buffer);
        }
        let row = rows.next()?;
        if state.supposition.is_some() {
            self.aside?.render(row, buffer);
            return None;
        }
        // The outcome has told of a stuck run. A note tells less than the aside, and so does a warning if that
        // names the longest waits.
        let least = if state.snapshot().install.path.is_empty() {
            Severity::Warning
        } else {
            Severity::Error
        };
        let total = Pane::Findings.list(state).len(state);
        let mut all = (0..total).filter_map(|nth| Some((nth, state.listed_finding(nth)?)));
        let worst = all.find(|(_, one)| {
            one.finding.kind() != Kind::Stuck
                && one.finding.severity <= least
                && !one.is_startup_race()
        });
        let Some((nth, worst)) = worst.filter(|_| !panes.contains(&Pane::Findings)) else {
            self.aside?.render(row, buffer);
            return None;
        };
        let more = if total > nth + 1 {
            format!("+{} in pane 4", total - nth - 1)
        } else {
            String::new()
        };
        let room = right_aligned(&Line::styled(more, theme::DIM), row, buffer);
        let sentence = worst.sentence(state.snapshot());
        Line::from(vec![
            theme::span(worst.finding.severity),
            Span::raw(" "),
            Span::raw(ellipsize(&sentence, room.saturating_sub(1))),
        ])
        .render(row, buffer);
        Some(Target {
            area: row,
            pane: Pane::Findings,
            row: Some(nth),
        })
    }
}

struct Lines {
    width: usize,
    all: Vec<Line<'static>>,
}

impl Lines {
    /// On two lines at most.
    fn wrapped(&mut self, sentence: &str, style: Style) {
        let first = text::wrap(sentence, self.width)
            .first()
            .map_or(0, |line| line.len());
        let (first, rest) = sentence.split_at_checked(first).unwrap_or((sentence, ""));
        for part in [first, rest.trim_start()]
            .into_iter()
            .filter(|part| !part.is_empty())
        {
            self.all
                .push(Span::styled(ellipsize(part, self.width).into_owned(), style).into());
        }
    }

    /// Keeps the next sentence off the last line. The empty line that does so is dropped later.
    fn close(&mut self) {
        self.all.push(Line::default());
    }

    /// Fills lines with whole sentences.
    fn sentences(&mut self, sentences: impl IntoIterator<Item = String>, style: Style) {
        for sentence in sentences {
            match self
                .all
                .last_mut()
                .filter(|line| line.width() + 1 + sentence.width() <= self.width)
            {
                Some(line) if line.width() > 0 => {
                    line.push_span(Span::styled(format!(" {sentence}"), style));
                }
                _ => self.all.push(
                    Span::styled(ellipsize(&sentence, self.width).into_owned(), style).into(),
                ),
            }
        }
    }
}

/// The sentence that names most things, up to three, within `width`; failing that, the one that names one.
fn fitting(width: usize, naming: impl Fn(usize) -> Option<String>) -> Option<String> {
    let fits = |most| naming(most).filter(|sentence| sentence.width() <= width);
    fits(3).or_else(|| fits(2)).or_else(|| naming(1))
}

/// The outcome, the input's words for its cause, and the next step.
fn verdict(state: &ViewState, lines: &mut Lines) {
    let snapshot = state.snapshot();
    let style = if snapshot.install.outcome.state == State::Stuck {
        theme::RED
    } else {
        theme::BOLD
    };
    lines.wrapped(&outcome::sentence(snapshot, state.phases()), style);
    if let Some(reason) = outcome::reason(snapshot) {
        let quotation = present::shorten(reason, lines.width.saturating_sub(2));
        lines.all.push(Line::raw(format!("  {quotation}")));
        lines.close();
    }
    for (place, step) in state.next_steps.iter().take(2).enumerate() {
        let lead = Span::styled(
            if place == 0 { "  Next: " } else { "        " },
            theme::BOLD,
        );
        let text = ellipsize(&step.text, lines.width.saturating_sub(lead.width())).into_owned();
        let style = if step.is_command {
            theme::TEAL
        } else {
            theme::PLAIN
        };
        lines
            .all
            .push(Line::from(vec![lead, Span::styled(text, style)]));
        lines.close();
    }
}

fn chain(state: &ViewState, most: usize, lines: &mut Lines) {
    let install = &state.snapshot().install;
    let rows = chain::to_root(install, most);

    let columns = chain::table(
        install,
        chain::width(install, &rows).min(lines.width * 2 / 3),
    );
    for row in &rows {
        let mut line = table::row(&columns, row, lines.width.saturating_sub(2));
        line.spans.insert(0, Span::raw("  "));
        lines.all.push(line);
        lines.close();
    }
}

fn on_time(state: &ViewState, lines: &mut Lines) {
    if !state.snapshot().install.path.is_empty() {
        lines.all.push(time_went_to(state, lines.width));
    } else if state.comparison.is_none() {
        let longest = fitting(lines.width, |most| summary::longest(state.phases(), most));
        lines.sentences(longest, theme::PLAIN);
    }
}

fn against_baseline(state: &ViewState, lines: &mut Lines) {
    let Some((compared, baseline)) = state.comparison.as_ref().zip(state.baseline.as_ref()) else {
        return;
    };
    let is_over = compared
        .open_row()
        .is_some_and(|(row, _)| row.slowdown().is_some());
    let headline = comparison::headline(state.snapshot(), baseline, compared);
    lines.sentences(headline, if is_over { theme::ORANGE } else { theme::PLAIN });
    let next = if state.quiet.is_some() {
        comparison::outlook(compared)
    } else {
        comparison::sequel(compared, 2)
    };
    lines.sentences(
        comparison::most_slowed(compared, 2).into_iter().chain(next),
        theme::PLAIN,
    );
}

/// Each cause has the mark of its bars. The shortest are summed up if they do not all fit.
fn time_went_to(state: &ViewState, width: usize) -> Line<'static> {
    let install = &*state.snapshot().install;
    let totals = time_by_cause(&install.path);
    let shades: Vec<Shade> = totals
        .iter()
        .map(|(cause, _)| Shade::among(install, &install.path, *cause))
        .collect();
    let naming = |named: usize| {
        let mut line = Line::from("Time went to");
        for ((cause, time), shade) in totals[..named].iter().zip(&shades) {
            line.push_span(Span::styled(
                format!("  {}", shade.glyph(state.has_colour)),
                theme::paint(shade.tone()),
            ));
            line.push_span(format!(" {cause} "));
            line.push_span(Span::styled(time.to_string(), theme::BOLD));
        }
        let rest: Duration = totals[named..].iter().map(|(_, time)| *time).sum();
        if rest > Duration::ZERO {
            line.push_span(Span::styled(format!("  others {rest}"), theme::DIM));
        }
        line
    };
    (2..=totals.len())
        .rev()
        .map(naming)
        .find(|line| line.width() <= width)
        .unwrap_or_else(|| naming(1))
}

/// With a path, the best advice or else the longest waits. Without one, how the API server fared, and then what would tell more.
fn aside(state: &ViewState, lines: &mut Lines) -> Line<'static> {
    let snapshot = state.snapshot();
    // What a replay bears out is surer than what another order of phases might gain.
    if let Some(best) = snapshot
        .advice
        .iter()
        .find(|one| one.change.can_be_replayed())
    {
        let lead = Span::styled(format!("Gain {}: ", labels::up_to(best.gain)), theme::GREEN);
        let sentence = advice::sentence(snapshot, best);
        let words = ellipsize(&sentence, lines.width.saturating_sub(lead.width())).into_owned();
        return Line::from(vec![lead, Span::raw(words)]);
    }
    if let Some(sentence) = fitting(lines.width, |most| {
        outcome::longest_waits(&snapshot.install, most)
    }) {
        return Line::raw(ellipsize(&sentence, lines.width).into_owned());
    }
    if snapshot.has_log() {
        let figures = &state.view.figures;
        let totals = [
            summary::slow(snapshot, figures),
            summary::webhooks(snapshot, figures),
        ];
        lines.sentences(
            totals.into_iter().chain(sources::unparsed(snapshot)),
            theme::PLAIN,
        );
    }
    match outcome::what_to_collect(snapshot) {
        Some(_) => Line::styled(
            ellipsize(outcome::WHAT_TO_COLLECT_BRIEFLY, lines.width).into_owned(),
            theme::DIM,
        ),
        None if state.all_findings == 0 => {
            Line::styled("✓ Nothing in this input stands out.", theme::GREEN)
        }
        None => Line::default(),
    }
}
