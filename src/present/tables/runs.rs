//! The tables about many runs.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use crate::analysis::runs::{History, RecurringAdvice, RecurringFinding, RecurringWait, Series};
use crate::base::text::{ellipsize, number};
use crate::present::chart::Shade;
use crate::present::table::{Column, NAME_WIDTH, Table};
use crate::present::{Cell, Tone, runs as words};

/// A row is the index of a run. It has a column for each of `series`.
pub fn runs<'a>(history: &'a History, series: &[&'a Series]) -> Table<'a, usize> {
    let all = &history.runs;
    let mut table = Table::<usize>::default()
        .with(Column::name("run", 6), |&run| {
            Tone::Strong.cell(&*all[run].name)
        })
        .with(Column::name("started", 11), |&run| {
            Tone::Faint.cell(words::started(&all[run]))
        })
        .with(Column::name("outcome", 8), |&run| {
            words::sign(&all[run]).tone.cell(words::ending(&all[run]))
        });
    for &series in series {
        let column = Column::number(&ellipsize(&series.name, NAME_WIDTH), 8);
        table = table.with(column, move |&run| match &series.cells[run] {
            Some(cell) => words::tone(cell).cell(words::cell(series, cell)),
            None => Cell::default(),
        });
    }
    table
}

pub fn phases(history: &History, shown: Range<usize>) -> Table<'_, &Series> {
    let names = history.all_series().map(|series| series.name.width());
    let name_width = names.max().unwrap_or(0).clamp(5, 22);
    series(history, Column::name("phase", name_width), shown)
}

pub fn steps(history: &History, shown: Range<usize>) -> Table<'_, &Series> {
    series(history, Column::prose("step", 24).grow(2), shown)
}

/// Each series has a spark for each of the runs in `shown`, unless nothing in it stands out.
fn series(history: &History, name: Column, shown: Range<usize>) -> Table<'_, &Series> {
    let trend = if shown.len() == history.runs.len() {
        "by run".to_owned()
    } else {
        format!("{} runs", shown.len())
    };
    let trend = Column::prose(&trend, shown.len().max(trend.len()));
    Table::<&Series>::default()
        .with(name, |series| series.name.to_string())
        .with(Column::number("runs", 4).from(90), |series| {
            number(series.present().count())
        })
        .with(Column::number("median", 8), |series| words::median(series))
        .with(Column::number("range", 15).from(90), |series| {
            Tone::Faint.cell(words::range(series))
        })
        .with(trend, move |series| {
            if !series.is_notable() {
                return Cell::default();
            }
            let scale = words::spark_scale(series);
            let cells = series.cells[shown.clone()].iter();
            let sparks: String = cells
                .map(|cell| words::spark(cell.as_ref(), scale))
                .collect();
            Tone::Orange.cell(sparks)
        })
        .with(Column::prose("note", 4).grow(1), |series| {
            words::note(history, series)
        })
}

pub fn waits(history: &History) -> Table<'_, &RecurringWait> {
    Table::<&RecurringWait>::default()
        .with(Column::number("runs", 7), |wait| {
            words::share_of_runs(history, &wait.runs)
        })
        .with(Column::number("median", 7), |wait| wait.median.to_string())
        .with(Column::number("in all", 8), |wait| wait.total.to_string())
        .with(Column::name("cause", 11), |wait| {
            Shade::from(wait.holder.cause)
                .word_tone()
                .cell(wait.holder.cause.to_string())
        })
        .with(Column::name("phase", 12).grow(1).from(90), |wait| {
            wait.holder.phase.as_deref().unwrap_or_default().to_owned()
        })
        .with(Column::prose("waited for", 20).grow(4), |wait| {
            words::holder(&wait.holder)
        })
}

pub fn advice(history: &History) -> Table<'_, &RecurringAdvice> {
    Table::<&RecurringAdvice>::default()
        .with(Column::number("up to", 7), |advice| advice.gain.to_string())
        .with(Column::number("runs", 7), |advice| {
            words::share_of_runs(history, &advice.runs)
        })
        .with(Column::prose("change", 20).grow(1), |advice| {
            advice.newest.sentence.clone()
        })
}

pub fn findings(history: &History) -> Table<'_, &RecurringFinding> {
    Table::<&RecurringFinding>::default()
        .with(Column::name("", 1), |finding| finding.severity)
        .with(Column::number("runs", 7), |finding| {
            words::share_of_runs(history, &finding.runs)
        })
        .with(Column::name("kind", 22), |finding| {
            finding.newest.kind.into_str()
        })
        .with(Column::name("about", 20).grow(1), |finding| {
            finding.newest.topic.clone()
        })
}
