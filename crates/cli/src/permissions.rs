//! `interlock permissions`.

use anyhow::{Error, Result};
use camino::Utf8PathBuf;
use interlock_gate::{Config, ConfigFiles, import, permissions};
use interlock_types::Action;
use interlock_types::text::{counted, visible};

use crate::input::{Place, print};

/// List, add and remove standing rules
#[derive(clap::Args)]
#[command(
    after_help = "Deny beats ask, and ask beats allow. Rules are saved in your own files, never in the repository.

Examples:
  interlock permissions
  interlock permissions add ask 'bash(git push *)'
  interlock permissions add deny 'bash(npm publish *)' --global
  interlock permissions remove 'bash(git push *)'
  interlock permissions import --dry-run"
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    change: Option<Change>,
    #[command(flatten)]
    place: Place,
}

#[derive(clap::Subcommand)]
enum Change {
    /// Show the rules in force, and where each came from. This is the default
    List,
    /// Save a rule for this project and all its work trees
    Add {
        /// allow, ask or deny
        action: Action,
        /// Such as 'bash(git push *)', 'edit(migrations/**)', 'read(notes/**)' or a tool's name
        rule: String,
        /// Save it for every project
        #[arg(long)]
        global: bool,
    },
    /// Remove a rule that was saved for this project, or else one that was saved for every project
    Remove {
        /// The rule, as it is listed
        rule: String,
    },
    /// Save the rules in your Claude Code settings for every project, and those in this project's for it alone
    Import {
        /// Read only this file
        file: Option<Utf8PathBuf>,
        /// Save them for every project, whichever file they are in
        #[arg(long)]
        global: bool,
        /// Show what would be saved, and save nothing
        #[arg(long)]
        dry_run: bool,
    },
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let mut files = ConfigFiles::new(arguments.place.workspace()?);
    let config = files.load(false);
    let text = match arguments.change.unwrap_or(Change::List) {
        Change::List => {
            config.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
            let rules = permissions::list(&config);
            if rules.is_empty() {
                print("No standing rules. Add one with: interlock permissions add ask 'bash(git push *)'")?;
            }
            return Ok(rules.iter().try_for_each(|rule| print(line(rule)))?);
        }
        Change::Add { action, rule, global } => {
            let text = permissions::add(&config, action, &rule, global).map_err(Error::msg)?;
            print(format_args!("Saved for {} project: {action} {text}", if global { "every" } else { "this" }))?;
            let is_stricter = |rule: &&permissions::Listed| rule.text == text && rule.action > action;
            let rules = permissions::list(&config);
            return Ok(rules
                .iter()
                .filter(is_stricter)
                .try_for_each(|rule| print(format_args!("This beats it: {}", line(rule))))?);
        }
        Change::Import { file, global, dry_run } => return import_rules(&config, file, global, dry_run),
        Change::Remove { rule } => {
            permissions::remove(&config, &rule).map_err(Error::msg)?;
            visible(rule.trim()).into_owned()
        }
    };
    print(format_args!("Removed {text}"))?;
    let left = permissions::list(&files.load(false));
    Ok(left
        .iter()
        .filter(|rule| rule.text == text)
        .try_for_each(|rule| print(format_args!("Still in force: {}", line(rule))))?)
}

fn import_rules(config: &Config, file: Option<Utf8PathBuf>, global: bool, dry_run: bool) -> Result<()> {
    let mut imports = import::read(config, file.as_deref()).map_err(Error::msg)?;
    anyhow::ensure!(!imports.is_empty(), "neither ~/.claude nor this project's .claude has a settings file; name one");
    imports.iter_mut().for_each(|import| import.is_global |= global);
    if !dry_run {
        import::save(config, &imports).map_err(Error::msg)?;
    }
    for import in &imports {
        let (verb, scope) =
            (if dry_run { "would save" } else { "saved" }, if import.is_global { "every" } else { "this" });
        print(format_args!("{}: {verb} {} for {scope} project", import.file, counted(import.rules.len(), "rule")))?;
        import.rules.iter().try_for_each(|rule| print(format_args!("  {:6}{}", rule.action, visible(&rule.text))))?;
        import.left.iter().try_for_each(|entry| print(format_args!("  not carried over: {entry}")))?;
    }
    Ok(())
}

fn line(rule: &permissions::Listed) -> String {
    format!("{:6}{}  ({})", rule.action, rule.text, rule.source)
}
