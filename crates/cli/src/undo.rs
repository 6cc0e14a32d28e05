//! `interlock undo`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use interlock_gate::undo::{self, Batch, History, Id, Selection, text};
use interlock_gate::{Config, ConfigFiles};

use crate::input::{Place, confirm, print};

const LISTED: usize = 10;

/// List what recent calls changed in this project, and put it back
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 all is as recorded, 1 something is not and was named, 2 could not undo.

Examples:
  interlock undo                  list recent batches, and offer to undo the latest
  interlock undo 12 --diff        show what batch 12 changed
  interlock undo 12 -- src/a.ts   undo only what it did to that path
  interlock undo 12 --and-later   go back to just before batch 12
  interlock undo --yes            undo the latest batch, unasked; again, to step further back")]
pub(crate) struct Arguments {
    /// The batch's number [default: the latest that has not been undone]
    #[arg(value_parser = |typed: &str| typed.parse::<Id>().map_err(|_| "expected a batch's number"))]
    batch: Option<Id>,
    /// Undo only what is at or under these paths
    #[arg(last = true, conflicts_with_all = ["list", "diff"])]
    paths: Vec<PathBuf>,
    /// Only list the last COUNT batches
    #[arg(long, value_name = "COUNT", num_args = 0..=1, default_missing_value = "20", conflicts_with_all = ["batch", "diff", "yes"])]
    list: Option<usize>,
    /// Only show what the batch changed
    #[arg(long, conflicts_with_all = ["yes", "and_later"])]
    diff: bool,
    /// Undo every later batch too
    #[arg(long, requires = "batch")]
    and_later: bool,
    /// Also put back what has changed again since, or is not known to be a call's change
    #[arg(long)]
    force: bool,
    /// Delete this project's checkpoints instead
    #[arg(long, conflicts_with_all = ["batch", "paths", "list", "diff", "force"])]
    purge: bool,
    /// Don't ask
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    place: Place,
}

pub(crate) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let config = ConfigFiles::new(arguments.place.workspace()?).load(false);
    let history = undo::history(&config)?;
    if arguments.purge {
        return purge(&history, arguments.yes);
    }
    undo::tidy(&config);
    if arguments.batch.is_none() && !arguments.yes && !arguments.diff {
        let batches = history.batches(arguments.list.unwrap_or(LISTED))?;
        if batches.is_empty() {
            return done(print(undo::nothing_recorded(&config)));
        }
        list(&config, &batches)?;
        if arguments.list.is_some() {
            return Ok(ExitCode::SUCCESS);
        }
    }
    let batch = match arguments.batch {
        Some(id) => history.batch(id)?,
        None => {
            let latest = history.latest(arguments.force)?;
            latest.passed_over.iter().try_for_each(|batch| print(text::passed_over(&config, batch, "interlock")))?;
            match latest.batch {
                Some(batch) if latest.passed_over.is_empty() || !arguments.yes => batch,
                // Whoever did not look may have meant one of those.
                Some(batch) => {
                    print(format_args!(
                        "Nothing was put back. `interlock undo {}` undoes the batch before.",
                        batch.id
                    ))?;
                    return Ok(ExitCode::FAILURE);
                }
                None if !latest.passed_over.is_empty() => return Ok(ExitCode::from(u8::from(arguments.yes))),
                None if history.batches(1)?.is_empty() => return done(print(undo::nothing_recorded(&config))),
                None => return done(print("No batch is left to undo.")),
            }
        }
    };
    if arguments.diff {
        let diff = undo::diff(&config, &history, &batch)?;
        return done(print(format_args!("{}\n{}", text::headline(&batch, 300), diff.trim_end())));
    }
    revert(arguments, &config, &history, batch.id)
}

fn revert(arguments: &Arguments, config: &Config, history: &History, id: Id) -> Result<ExitCode> {
    let mut selection = if arguments.and_later { Selection::BackTo(id) } else { Selection::One(id) };
    let mut what = format!("batch {id}{}", if arguments.and_later { " and all later ones" } else { "" });
    if !arguments.paths.is_empty() {
        ensure!(arguments.paths.iter().all(|path| !path.as_os_str().is_empty()), "a path is empty");
        let paths = arguments.paths.iter().map(|path| undo::locate(config, path)).collect();
        (selection, what) = (Selection::Paths(Box::new(selection), paths), format!("part of {what}"));
    }
    if !arguments.yes {
        print(format_args!("\nUndoing {what} would:"))?;
        indented(&text::steps(config, &history.plan(selection.clone(), arguments.force)?, false))?;
        if !confirm()? {
            return Ok(ExitCode::SUCCESS);
        }
    }
    let plan = history.undo(selection.clone(), arguments.force)?;
    let partly = if plan.skipped.is_empty() { "Undid" } else { "Partly undid" };
    print(match plan.undo_id.filter(|_| plan.has_steps()) {
        Some(id) => format!("{partly} {what}. `interlock undo {id}` takes that back."),
        None if plan.is_empty() => format!("Nothing was put back: all is as it was before {what}."),
        None => "Nothing was put back.".to_owned(),
    })?;
    indented(&text::steps(config, &plan, true))?;
    if plan.skipped.is_empty() && (plan.has_steps() || plan.is_empty()) {
        return Ok(ExitCode::SUCCESS);
    }
    if !arguments.force && history.plan(selection, true).is_ok_and(|forced| forced.has_steps()) {
        let later = if arguments.and_later { " --and-later" } else { "" };
        print(format_args!(
            "`interlock undo {id}{later} --force` also takes the skipped paths that it can save first."
        ))?;
    }
    Ok(ExitCode::FAILURE)
}

fn purge(history: &History, is_confirmed: bool) -> Result<ExitCode> {
    if !is_confirmed {
        print(
            "This deletes the project's checkpoints, and what undo has set aside for it. Nothing can be undone after it.",
        )?;
        if !confirm()? {
            return Ok(ExitCode::SUCCESS);
        }
    }
    history.purge()?;
    done(print("Deleted this project's checkpoints."))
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
