//! The benchmarks behind `cargo xtask bench`. They classify commands, and never run one that is not harmless.

mod classify;
mod search;

use std::time::Duration;

use anyhow::{Context, Result};
use interlock_gate::ConfigFiles;
use interlock_host_pi::PiTools;
use interlock_types::Workspace;
use interlock_xtask::rig::Home;

type Section = (&'static str, fn() -> Result<()>);

const SECTIONS: &[Section] = &[("classify", classify::run), ("search", search::run)];

fn main() -> Result<()> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (_, run) in SECTIONS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name)) {
        run()?;
        println!();
    }
    Ok(())
}

/// The default settings in the throwaway project.
fn setting(home: &Home) -> Result<(PiTools, std::sync::Arc<interlock_gate::Config>)> {
    let mut workspace =
        Workspace::new(home.project().to_str().context("not UTF-8")?, home.path().to_str().context("not UTF-8")?);
    workspace
        .variables
        .extend([("PATH".to_owned(), std::env::var("PATH")?), ("HOME".to_owned(), workspace.home.to_string())]);
    PiTools::protect(&mut workspace);
    Ok((PiTools::new(&workspace), ConfigFiles::new(workspace).load(false)))
}

fn percentile(times: &mut [Duration], percent: usize) -> Duration {
    times.sort();
    times.get(times.len() * percent / 100).or(times.last()).copied().unwrap_or_default()
}

fn row(what: &str, figure: impl std::fmt::Display) {
    println!("  {what:58}{figure}");
}
