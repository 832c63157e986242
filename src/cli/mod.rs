//! Runs the command that the user asked for, and turns its outcome into an exit status.

mod args;
mod load;

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser};

pub use args::Cli;
use args::{Command, Explore, Gate, Input};

use crate::analysis::compare::{Changes, Comparison};
use crate::analysis::summary;
use crate::query::{Filter, FilterError, Selector};
use crate::report::{self, Format};
use crate::rules::RulesError;
use crate::sample::{self, Pace};
use crate::source::{InputError, Mode};
use crate::{text, tui};

/// Each is one line for the user, and exit status 2.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Rules(#[from] RulesError),
    #[error("--filter: {0}")]
    Filter(#[from] FilterError),
    #[error(transparent)]
    Explorer(#[from] tui::Error),
    #[error("could not write the output: {0}")]
    Output(#[from] io::Error),
    #[error("give a log file or folder, or pipe a log in; try `bringup --demo` or `bringup --help`")]
    NoInput,
    #[error("--baseline is for the explorer; `bringup diff BASELINE RUN` prints a comparison")]
    BaselineWithoutScreen,
    #[error("nothing to compare: {0} and the baseline have no install phase in common")]
    NothingInCommon(String),
}

/// What a gate caught, if it caught anything.
type Caught = Option<String>;

pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command {
        None => explore(&cli.explore),
        Some(Command::Report(args)) if !args.baseline.is_empty() => Err(Failure::BaselineWithoutScreen),
        Some(Command::Report(args)) => report(&args.input, args.format, &args.fail_on),
        Some(Command::Diff(args)) => diff(&args),
        Some(Command::Sample { slow }) => {
            print(|out| out.write_all(sample::openstack(if slow { Pace::Slow } else { Pace::Usual }).as_bytes()))
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "bringup", &mut script);
            print(|out| out.write_all(&script))
        }
        Some(Command::Man) => print(manual),
    };
    let (status, message) = match outcome {
        Ok(None) => return ExitCode::SUCCESS,
        Ok(Some(caught)) => (1, caught),
        Err(failure) => (2, failure.to_string()),
    };
    // With standard error closed there is nobody to tell.
    let _ = writeln!(io::stderr(), "bringup: {message}");
    ExitCode::from(status)
}

/// A reader that has seen enough, such as `head`, is not a failure.
fn print(write: impl FnOnce(&mut BufWriter<io::StdoutLock<'static>>) -> io::Result<()>) -> Result<Caught, Failure> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(None),
    }
}

/// One page, with a section for each command that has options.
fn manual(out: &mut impl Write) -> io::Result<()> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    for subcommand in command.get_subcommands() {
        let mut options = Vec::new();
        clap_mangen::Man::new(subcommand.clone()).render_options_section(&mut options)?;
        let about = subcommand.get_about().map(ToString::to_string).unwrap_or_default();
        let heading = format!(".SH \"BRINGUP {}\"\n{about}.", subcommand.get_name().to_uppercase());
        out.write_all(String::from_utf8_lossy(&options).replacen(".SH OPTIONS", &heading, 1).as_bytes())?;
    }
    let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    writeln!(out, ".SH EXAMPLES\n.nf{}\n.fi", examples.trim_start_matches("Examples:").replace('-', "\\-"))
}

fn explore(args: &Explore) -> Result<Caught, Failure> {
    if !io::stdout().is_terminal() {
        return if args.baseline.is_empty() {
            report(&args.input, Format::Text, &[])
        } else {
            Err(Failure::BaselineWithoutScreen)
        };
    }
    let (filter, settings) = (args.input.filter.parse()?, load::settings(&args.input.reading)?);
    let operands = load::operands(&args.input)?;
    let baseline = (!args.baseline.is_empty()).then(|| load::baseline(args.baseline.iter(), &settings)).transpose()?;
    let mode = if args.follow { Mode::Await } else { Mode::Follow };
    tui::run(operands, mode, &settings, filter, baseline)?;
    Ok(None)
}

fn report(input: &Input, format: Format, gates: &[Gate]) -> Result<Caught, Failure> {
    let filter: Filter = input.filter.parse()?;
    let snapshot = load::read(load::operands(input)?, &load::settings(&input.reading)?)?;
    let mut selector = Selector::new(snapshot, Arc::new(filter));
    let view = selector.finish();
    print(|out| report::write_report(out, format, &view, &selector))?;
    let findings = view.findings.iter().map(|index| &view.snapshot.findings[index]);
    let mut caught: Vec<_> = findings
        .filter(|finding| gates.iter().any(|gate| gate.catches(finding)))
        .map(|finding| finding.kind.word())
        .collect();
    caught.dedup();
    // The process is about to end, and freeing a gigabyte's rows one segment at a time would only delay that.
    std::mem::forget(view);
    Ok((!caught.is_empty()).then(|| format!("--fail-on found {}", text::list(&caught, 5))))
}

fn diff(args: &args::Diff) -> Result<Caught, Failure> {
    let settings = load::settings(&args.reading)?;
    let baseline = load::baseline([&args.first_baseline].into_iter().chain(&args.baseline), &settings)?;
    let run = load::read(vec![load::operand(&args.run)?], &settings)?;
    let comparison = Comparison::new(&run, &baseline, run.end);
    if !comparison.has_common_ground() {
        return Err(Failure::NothingInCommon(summary::title(&run)));
    }
    let diff = report::Diff {
        run: &run,
        baseline: &baseline,
        comparison: &comparison,
        changes: Changes::between(&baseline, &run),
    };
    print(|out| report::write_diff(out, args.format, &diff))?;
    let over =
        comparison.ranked().into_iter().filter(|row| args.max_slowdown.is_some_and(|limit| limit.is_exceeded_by(row)));
    let over: Vec<_> = over.map(|row| format!("{} ({})", row.name, row.difference().unwrap_or_default())).collect();
    Ok((!over.is_empty()).then(|| format!("--max-slowdown exceeded by {}", text::list(&over, 5))))
}
