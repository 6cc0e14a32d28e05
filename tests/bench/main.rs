//! The benchmarks behind `cargo xtask bench`. They classify commands, and never run one that is not harmless.

mod checkpoint;
mod classify;
mod masks;
#[cfg(target_os = "linux")]
mod network;
mod pi;
mod process;
mod sandbox;
mod search;

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use interlock_gate::ConfigFiles;
use interlock_host_pi::PiTools;
use interlock_types::Workspace;
use interlock_xtask::rig::{Home, Pi};

type Section = (&'static str, fn() -> Result<()>);

const SECTIONS: &[Section] = &[
    ("classify", classify::run),
    ("search", search::run),
    ("checkpoint", checkpoint::run),
    ("limits", process::limits),
    ("hook", process::hook),
    ("memory", process::memory),
    ("start", pi::start_up),
    ("turns", pi::turns),
    ("sandbox", sandbox::run),
    ("large", sandbox::large_projects),
    ("build", sandbox::build),
    #[cfg(target_os = "linux")]
    ("network", network::run),
    ("masks", masks::run),
    ("sessions", pi::long_sessions),
    ("nested", pi::nested),
];

fn main() -> Result<()> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
    ensure!(wanted.iter().all(|word| names.contains(&word.as_str())), "the sections are {}", names.join(", "));
    for (_, run) in SECTIONS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name)) {
        run()?;
        println!();
    }
    Ok(())
}

fn binary() -> std::path::PathBuf {
    interlock_xtask::root().join("target/release/interlock").with_extension(std::env::consts::EXE_EXTENSION)
}

fn with_sandbox(command: &mut Command) -> Result<&mut Command> {
    if cfg!(target_os = "linux") { Pi::with_sandbox(command) } else { Ok(command) }
}

/// The default settings in the throwaway project.
fn setting(home: &Home) -> Result<(PiTools, std::sync::Arc<interlock_gate::Config>)> {
    let mut workspace =
        Workspace::new(home.project().to_str().context("not UTF-8")?, home.path().to_str().context("not UTF-8")?);
    let mut command = home.command(binary());
    let variables = with_sandbox(&mut command)?.get_envs();
    workspace
        .variables
        .extend(variables.filter_map(|(name, value)| Some((name.to_str()?.into(), value?.to_str()?.into()))));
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
