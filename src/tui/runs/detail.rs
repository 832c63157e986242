//! Below the list: all that is known of the selected row.

use ratatui::Frame;
use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::chart;
use super::screen::{Screen, Tab};
use crate::analysis::runs::{History, Standing};
use crate::base::text::{self, count, end_of};
use crate::present::{runs as words, waits};
use crate::tui::theme;
use crate::tui::theme::boxed;

/// From this width on, the words and the chart stand side by side.
const WIDE: u16 = 100;
const RUNS_NAMED: usize = 12;

type Paragraphs = Vec<(String, Style)>;

pub fn draw(screen: &Screen, frame: &mut Frame, area: Rect) {
    let (title, paragraphs) = match screen.tab {
        Tab::Runs => of_run(screen),
        Tab::Phases | Tab::Steps => of_phase(screen),
        Tab::Advice => of_advice(screen),
        Tab::Waits => of_wait(screen),
        Tab::Findings => of_finding(screen),
        Tab::Unread => {
            let error = &screen.history.unread[screen.selected(Tab::Unread)].error;
            (heading("Not read"), vec![(error.clone(), theme::PLAIN)])
        }
    };
    match screen.tab {
        Tab::Runs | Tab::Phases | Tab::Steps if area.width >= WIDE => {
            let [left, right] = Layout::horizontal([Fill(1), Fill(1)]).areas(area);
            draw_words(title, &paragraphs, frame, left);
            draw_chart(screen, frame, right);
        }
        Tab::Phases | Tab::Steps => draw_chart(screen, frame, area),
        _ => draw_words(title, &paragraphs, frame, area),
    }
}

fn heading(words: &str) -> Line<'static> {
    Line::from(Span::styled(format!(" {words} "), theme::BOLD.not_dim()))
}

fn draw_words(title: Line, paragraphs: &Paragraphs, frame: &mut Frame, area: Rect) {
    let block = boxed().title(title);
    let inner = block.inner(area);
    let mut lines = Vec::new();
    for (paragraph, style) in paragraphs {
        lines.extend(
            text::wrap(paragraph, usize::from(inner.width).max(1))
                .into_iter()
                .map(|line| Line::styled(line, *style)),
        );
    }
    let is_cut = lines.len() > usize::from(inner.height);
    let block = if is_cut {
        block.title_bottom(Line::raw(" … ").right_aligned())
    } else {
        block
    };
    frame.render_widget(Paragraph::new(lines).block(block), area);
}

fn draw_chart(screen: &Screen, frame: &mut Frame, area: Rect) {
    let series = screen.selected_series();
    let run = screen.selected(Tab::Runs);
    let length = series.cells[run]
        .as_ref()
        .map_or_else(|| "not in it".to_owned(), |cell| words::cell(series, cell));
    let pointed_at = format!(
        " ^ {}: {length} ",
        end_of(&screen.history.runs[run].name, 30)
    );
    let block = boxed()
        .title(heading(&format!("{}, run by run", series.name)))
        .title_bottom(Line::raw(pointed_at).right_aligned());
    let inner = block.inner(area);
    let lines = chart::lines(series, run, inner.width.into(), inner.height.into());
    frame.render_widget(Paragraph::new(lines).block(block), area);
}

fn of_run(screen: &Screen) -> (Line<'static>, Paragraphs) {
    let index = screen.selected(Tab::Runs);
    let run = &screen.history.runs[index];
    let account = &run.summary.account;
    let mut title = heading(&end_of(&run.name, 44));
    let mark = theme::span(words::sign(run));
    title.spans.insert(
        0,
        Span::styled(format!(" {}", mark.content), mark.style.not_dim()),
    );

    let mut paragraphs = vec![(account.headline.clone(), theme::PLAIN)];
    paragraphs.extend(account.reason.clone().map(|reason| (reason, theme::DIM)));
    for series in &screen.history.phases {
        if let Some(cell) = series.cells[index]
            .as_ref()
            .filter(|cell| cell.standing == Standing::Outlier)
        {
            paragraphs.push((
                format!("{} {}", words::OUTLIER, words::outlier(series, cell)),
                theme::ORANGE,
            ));
        }
        let shifts = series.shifts.iter().filter(|shift| shift.run == index);
        paragraphs.extend(
            shifts.map(|shift| (words::shift(&screen.history, series, shift), theme::PURPLE)),
        );
    }
    (title, paragraphs)
}

fn of_phase(screen: &Screen) -> (Line<'static>, Paragraphs) {
    let series = screen.selected_series();
    let mut paragraphs = vec![(words::spread(series), theme::PLAIN)];
    if let Some(drift) = &series.drift {
        paragraphs.push((words::drift(&screen.history, series, drift), theme::PURPLE));
    }
    paragraphs.extend(
        series
            .shifts
            .iter()
            .rev()
            .map(|shift| (words::shift(&screen.history, series, shift), theme::PURPLE)),
    );
    paragraphs.extend(
        series
            .is_flaky()
            .then(|| (words::flaky(&screen.history, series), theme::ORANGE)),
    );
    for (run, cell) in series
        .present()
        .rev()
        .filter(|(_, cell)| cell.is_troubled())
    {
        let name = &screen.history.runs[run].name;
        let grown = cell
            .grown
            .as_ref()
            .map(|grown| format!(": {}", words::grown_wait(grown)));
        paragraphs.push((
            format!(
                "{name} {}{}",
                words::cell(series, cell),
                grown.unwrap_or_default()
            ),
            theme::DIM,
        ));
    }
    (heading(&series.name), paragraphs)
}

fn of_wait(screen: &Screen) -> (Line<'static>, Paragraphs) {
    let wait = screen.selected_wait();
    let mut paragraphs = vec![(words::recurring_wait(wait), theme::PLAIN)];
    paragraphs.extend(waits::hint(wait.holder.cause).map(|hint| (hint.to_owned(), theme::PLAIN)));
    paragraphs.push((newest_runs(&screen.history, &wait.runs), theme::DIM));
    (heading(&words::holder(&wait.holder)), paragraphs)
}

fn of_advice(screen: &Screen) -> (Line<'static>, Paragraphs) {
    let advice = screen.selected_advice();
    let paragraphs = vec![
        (
            words::recurring_advice(&screen.history, advice),
            theme::PLAIN,
        ),
        (newest_runs(&screen.history, &advice.runs), theme::DIM),
    ];
    (
        heading(&format!("Up to {} in a usual run", advice.gain)),
        paragraphs,
    )
}

fn of_finding(screen: &Screen) -> (Line<'static>, Paragraphs) {
    let finding = screen.selected_finding();
    let paragraphs = vec![
        (
            words::recurring_finding(&screen.history, finding),
            theme::PLAIN,
        ),
        (newest_runs(&screen.history, &finding.runs), theme::DIM),
    ];
    (heading(finding.newest.kind.into_str()), paragraphs)
}

fn newest_runs(history: &History, runs: &[usize]) -> String {
    let names: Vec<&str> = runs
        .iter()
        .rev()
        .map(|&run| &*history.runs[run].name)
        .collect();
    format!(
        "{}, newest first: {}.",
        count(runs.len(), "run"),
        text::list(&names, RUNS_NAMED)
    )
}
