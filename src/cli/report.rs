//! `bringup report`.

use std::path::PathBuf;
use std::sync::Arc;

use color_eyre::eyre::{Result, WrapErr, ensure};

use super::args::{Input, Report};
use super::ending::Ending;
use super::gate::Gates;
use super::{load, output};
use crate::query::{Filter, Selector};
use crate::report::{self, Format};

pub fn run(args: &Report) -> Result<Ending> {
    refuse_baseline(&args.baseline)?;
    print(&args.input, args.format, &args.gates)
}

pub fn refuse_baseline(baseline: &[PathBuf]) -> Result<()> {
    ensure!(
        baseline.is_empty(),
        "--baseline is for the explorer; `bringup diff BASELINE RUN` prints a comparison"
    );
    Ok(())
}

pub fn print(input: &Input, format: Format, gates: &Gates) -> Result<Ending> {
    let filter: Filter = input.filter.parse().wrap_err("--filter")?;
    let snapshot = load::read(load::operands(input)?, &load::settings(&input.reading)?)?;
    let mut selector = Selector::new(snapshot, Arc::new(filter));
    let view = selector.finish();
    let ending = gates.check(&view);
    output::print(|out| report::write_report(out, format, &view, &selector))?;
    // The process is about to end, and freeing a gigabyte's rows one segment at a time would only delay that.
    std::mem::forget(view);
    ending
}
