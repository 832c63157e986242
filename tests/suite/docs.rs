//! The manual's tables and examples are true.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use bringup::analysis::Kind;
use bringup::cli::Cli;
use bringup::formats::rules::Rules;
use bringup::query::{Field, Filter};
use bringup::tui::keys::SECTIONS;
use clap::{CommandFactory, Parser};
use regex::Regex;
use serde_json::Value;
use strum::VariantArray;

use crate::cli::Shell;
use crate::rig::{cluster, write};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(name)).unwrap()
}

fn pages() -> Vec<String> {
    let names = fs::read_dir(Path::new(ROOT).join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    names
        .map(|name| page(&format!("docs/{}", name.display())))
        .chain([page("README.md")])
        .collect()
}

/// The first group of each match; there must be one.
fn found(pattern: &str, text: &str) -> Vec<String> {
    let all: Vec<_> = Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|groups| groups[1].to_owned())
        .collect();
    assert!(!all.is_empty(), "nothing matches {pattern}");
    all
}

#[test]
fn the_key_table_is_the_programs() {
    let rows = SECTIONS.iter().flat_map(|(title, bindings)| {
        bindings.iter().enumerate().map(move |(nth, binding)| {
            let keys = binding
                .label()
                .split(", ")
                .map(|keys| keys.replace(' ', "` `"))
                .collect::<Vec<_>>()
                .join("`, `");
            format!(
                "| {} | `{keys}` | {} |\n",
                if nth == 0 { title } else { "" },
                binding.help
            )
        })
    });
    let table = format!(
        "| | Keys | Do |\n|---|---|---|\n{}\n",
        rows.collect::<String>()
    );
    assert!(
        page("docs/keys.md").contains(&table),
        "docs/keys.md should have:\n{table}"
    );
}

#[test]
fn every_command_shown_is_accepted() {
    let manual = pages().concat();
    let help = Cli::command().get_after_help().unwrap().to_string();
    let code = [
        found(r"(?s)```sh\n(.*?)```", &manual),
        found("`([^`\n]+)`", &manual),
        vec![help],
    ]
    .concat()
    .join("\n");
    for command in found(r"(?m)(?:^ *|\| |&& )(bringup(?: [^>|#\n]*|$))", &code) {
        let is_a_name = |name| Cli::command().find_subcommand(name).is_some();
        assert!(
            Cli::try_parse_from(command.split_whitespace()).is_ok()
                || command.strip_prefix("bringup ").is_some_and(is_a_name),
            "{command}"
        );
    }
}

#[test]
fn the_readmes_output_is_what_the_command_prints() {
    let block = &found(r"(?s)```console\n(.*?)```", &page("README.md"))[0];
    let (command, shown) = block
        .rsplit_once("$ bringup ")
        .unwrap()
        .1
        .split_once('\n')
        .unwrap();
    let shell = Shell::new();
    for (arguments, file) in [("sample", "good.log"), ("sample --slow", "slow.log")] {
        assert!(block.contains(&format!("$ bringup {arguments} > {file}\n")));
        write(&shell.0, file, shell.prints(arguments));
    }
    assert!(
        shell
            .prints(command)
            .starts_with(shown.trim_end_matches("…\n"))
    );
}

#[test]
fn every_filter_shown_is_one_and_every_field_is_shown() {
    let cells = found(
        r"(?m)^\| (`.*?`) \|",
        page("docs/keys.md").split_once("## Filters").unwrap().1,
    )
    .concat();
    for term in found("`([^`]+)`", &cells) {
        assert!(term.parse::<Filter>().is_ok(), "{term}");
    }
    assert!(
        Field::VARIANTS
            .iter()
            .all(|field| cells.contains(&format!("`{field}")))
    );
}

#[test]
fn every_rule_shown_loads() {
    let folder = tempfile::tempdir().unwrap();
    for toml in found(
        r"(?s)```toml\n(.*?)```",
        &(page("docs/rules.md") + &page("docs/resources.md")),
    ) {
        Rules::load(&[&write(&folder, "rules.toml", toml)]).unwrap();
    }
}

#[test]
fn there_is_one_collecting_command() {
    let help = Cli::command().get_after_help().unwrap().to_string();
    let shown = found(
        r"(kubectl get [a-z]+,.* -A -o json)",
        &(pages().concat() + &help),
    );
    assert!(
        shown
            .iter()
            .all(|command| command == bringup::input::COLLECTING_COMMAND),
        "{shown:#?}"
    );
}

#[test]
fn the_findings_are_listed_by_rank() {
    let analysis = page("docs/analysis.md");
    let listed = found(
        r"(?m)^\| `([a-z-]+)` \|",
        analysis.split_once("## Phases").unwrap().0,
    );
    assert_eq!(
        listed,
        Kind::VARIANTS
            .iter()
            .map(bringup::analysis::Kind::into_str)
            .collect::<Vec<_>>()
    );
}

fn keys(value: &Value) -> BTreeSet<String> {
    match value {
        Value::Object(members) => members
            .keys()
            .cloned()
            .chain(members.values().flat_map(keys))
            .collect(),
        Value::Array(items) => items.iter().flat_map(keys).collect(),
        _ => BTreeSet::new(),
    }
}

#[test]
fn the_json_keys_are_those_listed() {
    let (shell, manual) = (crate::runs::nightly(), page("docs/ci.md"));
    write(
        &shell.0,
        "install",
        bringup::sample::install(bringup::sample::Variant::Usual),
    );
    let conversion = "conversion webhook for kiln.dev/v1, Kind=Pot failed: EOF";
    write(
        &shell.0,
        "more.log",
        cluster().log('W', "reflector.go:1", conversion).text(),
    );
    let sections = found(r"(?s)json`\n(.*?)(?:\n\n#|\z)", &manual);
    assert_eq!(sections.len(), 3);
    for (section, commands) in sections.iter().zip([
        &["report good.log", "report more.log", "report install"][..],
        &["diff good.log slow.log", "diff nightly/job-1 nightly/job-9"],
        &["runs nightly"],
    ]) {
        let printed = commands
            .iter()
            .map(|command| shell.prints(&format!("{command} --format json")));
        let printed = keys(
            &printed
                .map(|json| serde_json::from_str::<Value>(&json).unwrap())
                .collect(),
        );
        assert_eq!(
            BTreeSet::from_iter(found("`([a-z_0-9]+)`", section)),
            printed
        );
    }
}
