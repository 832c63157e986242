//! The columns of labels to the left of the phases' bars.

use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::cells::{self, GAP};
use crate::base::text;
use crate::tui::axis::Axis;
use crate::tui::theme;
use crate::tui::view_state::ViewState;

const TOOK: usize = 8;
const DIFFERENCE: usize = 9;
/// The pane always has room for this many phases.
pub const FEWEST_ROWS: usize = 3;

/// The widths of the labels. One that is zero is left out.
#[derive(Clone, Copy)]
pub struct Columns {
    name: usize,
    difference: usize,
    cause: usize,
    whole: usize,
}

/// The labels of one row.
pub struct Labels {
    /// What stands before the name: a fold mark, or a branch of the tree.
    pub lead: Span<'static>,
    pub name: Span<'static>,
    pub took: Span<'static>,
    pub difference: Span<'static>,
    pub cause: Span<'static>,
}

impl Columns {
    pub fn new(state: &ViewState, whole: usize) -> Self {
        let has_workloads = !state.snapshot().install.workloads.is_empty();
        let difference = if state.baseline.is_some() {
            DIFFERENCE
        } else {
            0
        };
        let cause = match whole {
            _ if !state.snapshot().install.tells_readiness() => 0,
            150.. => 32,
            100.. => 23,
            70.. if difference == 0 => 17,
            _ => 0,
        };
        let names = state
            .phases()
            .list
            .iter()
            .take(100)
            .map(|phase| phase.name.width() + 2);
        let least = if has_workloads { whole / 5 + 3 } else { 11 };
        // A row of folded phases has a label too. It counts even while none is folded, so that the axis holds still.
        let phases = state.phases().list.len();
        let folded = (phases > FEWEST_ROWS).then(|| folded_name(phases).width() + 2);
        let name = names
            .chain(folded)
            .max()
            .unwrap_or(0)
            .max(least)
            .min(whole * 3 / 10)
            .clamp(11, 44);
        Self {
            name,
            difference,
            cause,
            whole,
        }
    }

    pub fn labels(self) -> usize {
        self.name + TOOK + self.difference + self.cause
    }

    pub fn axis(self, state: &ViewState) -> Axis {
        cells::axis(state, self.whole.saturating_sub(self.labels() + GAP))
    }

    pub fn titles(self, length_title: &str) -> Span<'static> {
        let width = self.name + TOOK;
        let difference = text::suffix("  vs base", self.difference);
        let cause = text::fit("  held by", self.cause);
        Span::styled(
            format!("{length_title:>width$}{difference}{cause}"),
            theme::DIM,
        )
    }

    pub fn spans(self, labels: Labels) -> Vec<Span<'static>> {
        let left = |span: Span<'static>, width: usize| {
            Span::styled(text::fit(&span.content, width), span.style)
        };
        let right = |span: Span<'static>, width: usize| {
            Span::styled(
                text::suffix(&format!("{:>width$}", span.content), width).to_owned(),
                span.style,
            )
        };
        let room = self.name.saturating_sub(labels.lead.width());
        let name = left(
            Span::styled(abridged(&labels.name.content, room), labels.name.style),
            room,
        );
        let cause = Span::styled(format!("  {}", labels.cause.content), labels.cause.style);
        vec![
            labels.lead,
            name,
            right(labels.took, TOOK),
            right(labels.difference, self.difference),
            left(cause, self.cause),
        ]
    }
}

pub fn folded_name(phases: usize) -> String {
    text::count(phases, "more phase")
}

/// Names that begin alike mostly differ at their ends, so the middle gives way.
fn abridged(name: &str, width: usize) -> String {
    if name.width() <= width {
        return name.to_owned();
    }
    let end = text::suffix(name, width / 3);
    format!(
        "{}…{end}",
        text::prefix(name, width.saturating_sub(end.width() + 1))
    )
}
