//! `interlock log`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use camino::Utf8Path;
use interlock_gate::filter::{Filter, Here, Moment};
use interlock_gate::{AuditEntry, AuditLog, ConfigFiles, Records};
use interlock_types::Workspace;
use interlock_types::text::{json_line, one_line, visible};

use crate::input::print;

const SHOWN: usize = 20;

/// Show recent decisions from the audit log
#[derive(clap::Args)]
#[command(after_help = "Examples:
  interlock log -n 50
  interlock log --here --since 2h
  interlock log --denied --json | jq -r .reason")]
pub(crate) struct Arguments {
    /// How many to show [default: 20, or all with --since or --session]
    #[arg(short = 'n', long)]
    count: Option<usize>,
    /// Only denials, each with its reason
    #[arg(long)]
    denied: bool,
    #[command(flatten)]
    selection: Selection,
    /// Print the records as JSON lines
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(crate) struct Selection {
    /// Only since a time ago (2h, 3d), a date (2026-01-31) or a time (14:30)
    #[arg(long, value_name = "WHEN")]
    since: Option<Moment>,
    /// Only the session with this id, or whose id starts so
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Only this project, with its subfolders
    #[arg(long)]
    here: bool,
}

impl Selection {
    pub(crate) fn filter(&self, workspace: &Workspace) -> Filter {
        let here = self.here.then(|| Here::of(&ConfigFiles::new(workspace.clone()).load(false)));
        Filter { since: self.since, session: self.session.clone(), here }
    }
}

pub(crate) fn read(workspace: &Workspace, read: impl FnOnce(&AuditLog) -> std::io::Result<Records>) -> Result<Records> {
    let log = AuditLog::new(workspace);
    let records = read(&log).with_context(|| format!("could not read {}", log.path()))?;
    if records.unreadable > 0 {
        eprintln!("warning: skipped {} unreadable line(s) of {}", records.unreadable, log.path());
    }
    if records.records.is_empty() {
        eprintln!("No decisions to show from {}.", log.path());
    }
    Ok(records)
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let workspace = interlock_gate::process_workspace(None)?;
    let filter = arguments.selection.filter(&workspace);
    let is_bounded = filter.since.is_some() || filter.session.is_some();
    let count = arguments.count.unwrap_or(if is_bounded { usize::MAX } else { SHOWN });
    let wanted = |record: &AuditEntry| (!arguments.denied || record.decision == "deny") && filter.keeps(record);
    let mut found = read(&workspace, |log| log.read_last(count, wanted))?;
    found.find_checkpoints(&workspace);
    let names = project_names(&found.records, &workspace);
    let width = names.values().map(|name| name.chars().count()).max().unwrap_or_default();
    for record in &found.records {
        if arguments.json {
            print(json_line(serde_json::to_string(record)?))?;
            continue;
        }
        let name = names.get(record.place()).map(|name| format!("{name:width$}  ")).unwrap_or_default();
        print(format_args!("{name}{}", record.line(100)))?;
        if let Some(reason) = record.reason.as_ref().filter(|_| arguments.denied) {
            print(format_args!("    {}", one_line(reason)))?;
        }
    }
    Ok(())
}

/// Each project's folder name, or its path where two share a name. A lone project needs neither.
fn project_names<'a>(records: &'a [AuditEntry], workspace: &Workspace) -> BTreeMap<&'a str, String> {
    let places: BTreeSet<_> = records.iter().map(AuditEntry::place).collect();
    let name = |place: &str| {
        let own = Utf8Path::new(place).file_name();
        let is_unique = places.iter().filter(|other| Utf8Path::new(other).file_name() == own).count() == 1;
        let name = own.filter(|_| is_unique).map_or_else(|| workspace.show(Utf8Path::new(place)), str::to_owned);
        visible(&one_line(&name)).chars().take(200).collect()
    };
    places.iter().filter(|_| places.len() > 1).map(|place| (*place, name(place))).collect()
}
