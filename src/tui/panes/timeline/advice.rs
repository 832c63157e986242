//! What would make the run faster, greatest gain first.

use ratatui::text::{Line, Span};

use crate::analysis::advice::Advice;
use crate::analysis::install::{Evidence, State, Step};
use crate::base::text;
use crate::base::time::Duration;
use crate::model::Texts;
use crate::present::{advice, labels};
use crate::tui::detail_text::Detail;
use crate::tui::panes::list::List;
use crate::tui::row_key::{RowKey, RowName};
use crate::tui::view_state::ViewState;
use crate::tui::{detail, theme};

/// Of `up to 10m00s`, and the gap after it.
const GAIN_WIDTH: usize = 14;

pub struct AdviceList;

fn advice_at(state: &ViewState, row: usize) -> &Advice {
    &state.snapshot().advice[row]
}

impl List for AdviceList {
    fn title(&self, _: &ViewState) -> String {
        "Advice".to_owned()
    }

    fn count(&self, state: &ViewState) -> (usize, usize) {
        (state.snapshot().advice.len(), state.snapshot().advice.len())
    }

    fn empty(&self, state: &ViewState) -> String {
        if state.snapshot().install.outcome.state == State::Stuck {
            return "A stuck run gets no advice on speed: mend its fault first.".to_owned();
        }
        "The input shows no change that would gain much.".to_owned()
    }

    fn row(
        &self,
        state: &ViewState,
        _: &mut Texts,
        row: usize,
        width: usize,
    ) -> Vec<Line<'static>> {
        let advice = advice_at(state, row);
        let sentence = advice::sentence(state.snapshot(), advice);
        let mut gain = labels::up_to(advice.gain);
        let line = |words: std::borrow::Cow<str>| {
            let lead = text::fit(&std::mem::take(&mut gain), GAIN_WIDTH);
            Line::from(vec![
                Span::styled(lead, theme::GREEN.patch(theme::BOLD)),
                Span::raw(words.into_owned()),
            ])
        };
        text::wrap(&sentence, width.saturating_sub(GAIN_WIDTH))
            .into_iter()
            .map(line)
            .collect()
    }

    fn caption(&self, _: &ViewState) -> String {
        "the gains do not add up".to_owned()
    }

    fn highlight(&self, _: &ViewState, _: usize) -> usize {
        GAIN_WIDTH - 2
    }

    fn row_key(&self, state: &ViewState, row: usize) -> Option<RowKey> {
        let advice = advice_at(state, row);
        let name = RowName::new((
            advice.change.kind(),
            advice::topic(state.snapshot(), advice),
        ));
        Some(RowKey::at(state.snapshot().start).named(name))
    }

    fn follows_time(&self, _: &ViewState) -> bool {
        false
    }

    fn evidence(&self, state: &ViewState, row: usize) -> Option<Evidence> {
        let install = &state.snapshot().install;
        install.evidence_of(shortened(state, row).max_by_key(|step| step.period.length())?)
    }

    fn sentence(&self, state: &ViewState, row: usize) -> Option<String> {
        let advice = advice_at(state, row);
        let sentence = advice::sentence(state.snapshot(), advice);
        Some(format!(
            "{sentence} That would gain {}.",
            labels::up_to(advice.gain)
        ))
    }

    fn workload(&self, state: &ViewState, row: usize) -> Option<usize> {
        advice_at(state, row).objects.first().copied()
    }

    fn detail(&self, state: &ViewState, row: usize, width: usize) -> Detail {
        match advice_at(state, row).objects[..] {
            [only] => detail::workload(state, only, width),
            _ => detail::shortened(state, shortened(state, row), width),
        }
    }
}

/// The steps of the critical path that a piece of advice would shorten.
fn shortened(state: &ViewState, row: usize) -> impl Iterator<Item = &Step> {
    let install = &*state.snapshot().install;
    let change = &advice_at(state, row).change;
    install
        .path
        .iter()
        .filter(|step| change.saving(install, step) > Duration::ZERO)
}
