//! `interlock undo`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use interlock_gate::undo::{self, Batch, Id, Selection, text};
use interlock_gate::{Config, ConfigFiles};

use crate::input::{Place, confirm, print};

const LISTED: usize = 10;

/// List what recent calls changed in this project, and put it back
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 done, 1 some paths were skipped, 2 could not undo.

Examples:
  interlock undo                  list recent batches, and offer to undo the latest
  interlock undo 12 --diff        show what batch 12 changed
  interlock undo 12 --and-later   go back to just before batch 12
  interlock undo --yes            undo the latest batch that changed something, unasked")]
pub(crate) struct Arguments {
    /// The batch's number [default: the latest that changed something]
    #[arg(value_parser = |typed: &str| typed.parse::<Id>().map_err(|_| "expected a batch's number"))]
    batch: Option<Id>,
    /// Only list the last COUNT batches
    #[arg(long, value_name = "COUNT", num_args = 0..=1, default_missing_value = "20", conflicts_with_all = ["batch", "diff", "yes"])]
    list: Option<usize>,
    /// Only show what the batch changed
    #[arg(long, conflicts_with_all = ["yes", "and_later"])]
    diff: bool,
    /// Undo every later batch too
    #[arg(long, requires = "batch")]
    and_later: bool,
    /// Also put back paths that have changed again since
    #[arg(long)]
    force: bool,
    /// Don't ask
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    place: Place,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let config = ConfigFiles::new(arguments.place.workspace()?).load(false);
    let history = undo::history(&config)?;
    let wants_latest = arguments.yes || arguments.diff;
    let count = arguments.batch.map(|_| usize::MAX).or(arguments.list).unwrap_or(if wants_latest { 1 } else { LISTED });
    let batches = history.batches(count)?;
    let batch = match (arguments.batch, batches.first()) {
        (Some(id), _) => {
            batches.iter().find(|batch| batch.id == id).with_context(|| format!("there is no batch {id}"))?
        }
        (None, Some(latest)) => latest,
        (None, None) => return done(print(undo::nothing_recorded(&config))),
    };
    if arguments.diff {
        return done(print(format_args!(
            "{}\n{}",
            text::headline(batch, 300),
            undo::diff(&config, &history, batch)?.trim_end()
        )));
    }
    if arguments.batch.is_none() && !arguments.yes {
        list(&config, &batches)?;
    }
    if arguments.list.is_some() {
        return Ok(ExitCode::SUCCESS);
    }

    let selection = || if arguments.and_later { Selection::BackTo(batch.id) } else { Selection::One(batch.id) };
    let what = format!("batch {}{}", batch.id, if arguments.and_later { " and all later ones" } else { "" });
    if !arguments.yes {
        print(format_args!("\nUndoing {what} would:"))?;
        indented(&text::steps(&config, &history.plan(selection(), arguments.force)?, false))?;
        if !confirm()? {
            return Ok(ExitCode::SUCCESS);
        }
    }
    let plan = history.undo(selection(), arguments.force)?;
    print(match plan.undo_id.filter(|_| !plan.put_back.is_empty()) {
        Some(id) => format!("Undid {what}. `interlock undo {id}` takes that back."),
        None => "Nothing was put back.".to_owned(),
    })?;
    indented(&text::steps(&config, &plan, true))?;
    if plan.skipped.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    if !arguments.force {
        let (id, later) = (batch.id, if arguments.and_later { " --and-later" } else { "" });
        print(format_args!(
            "`interlock undo {id}{later} --force` also takes the skipped paths that it can save first."
        ))?;
    }
    Ok(ExitCode::FAILURE)
}

fn done(printed: std::io::Result<()>) -> Result<ExitCode> {
    Ok(printed.map(|()| ExitCode::SUCCESS)?)
}

fn indented(lines: &[String]) -> std::io::Result<()> {
    lines.iter().try_for_each(|line| print(format_args!("  {line}")))
}

/// Oldest first, so that the latest is next to the question.
fn list(config: &Config, batches: &[Batch]) -> std::io::Result<()> {
    let entry = |batch| format!("{}\n    {}", text::headline(batch, 100), text::changes(config, batch, 6));
    batches.iter().rev().try_for_each(|batch| print(entry(batch)))
}
