//! Works out what a confined command may read and write.

mod caches;
mod draft;
mod git;
mod installs;
pub(crate) mod lease;
pub(crate) mod linked;
mod logins;
mod mount_points;
mod network;
mod programs;
mod project;
mod proof;
mod rights;
mod system;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;
mod toolchains;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use interlock_checkpoint::Record;
use interlock_sandbox::Terms;
use interlock_types::Rights;

use self::draft::Draft;
use self::lease::Lease;
use self::mount_points::MountPoints;
pub(crate) use self::proof::for_proof;
pub(crate) use self::variables::PLACEHOLDER;
use crate::git::StandIn;
use crate::{Context, Error};

const TEMP: &str = "/tmp";

/// Where a command is to run.
pub(crate) struct Site<'a> {
    pub context: &'a Arc<Context>,
    /// Whole records of the roots that it may write.
    pub records: &'a [Record],
    /// The folder that stands at `/tmp`.
    pub temp: &'a Path,
    /// The command's own. The host may have set more since the gate started.
    pub variables: &'a BTreeMap<String, String>,
    pub text: &'a str,
    /// Beside the standing ones.
    pub rights: &'a Rights,
    /// Whether it is git's additive work, with nothing unproven beside it, and so gets the real folder to write.
    pub writes_git: bool,
    /// What any other command that changes the repository gets.
    pub stand_in: Option<&'a StandIn>,
}

/// The terms for one command. Keep it until the command has ended.
pub(crate) struct Layout {
    pub terms: Terms,
    /// The variables that have a placeholder for a value.
    pub withheld_variables: Vec<String>,
    /// The settings that are shown without their secret lines.
    pub without_logins: Vec<PathBuf>,
    _mount_points: MountPoints,
}

pub(crate) fn lay_out(site: &Site, lease: &Lease) -> Result<Layout, Error> {
    let mut draft = Draft::new(site, lease);
    (draft.terms.checked_at, draft.terms.own_folder) = (Some(SystemTime::now()), lease.run_folder());
    system::add(&mut draft);
    let mut repositories = project::add(&mut draft).map_err(Error::Unchecked)?;
    repositories.extend(rights::show_folders(&mut draft).map_err(Error::Unchecked)?);
    let work_trees: Vec<_> = repositories.iter().filter_map(|dot_git| Some(dot_git.parent()?.to_owned())).collect();
    add_surroundings(&mut draft, &work_trees).map_err(Error::own_folder)?;
    let (withheld_variables, without_logins) = (variables::add(&mut draft), std::mem::take(&mut draft.without_logins));
    let terms = draft.finish();
    let mount_points = MountPoints::hold(&terms).map_err(Error::own_folder)?;
    Ok(Layout { terms, withheld_variables, without_logins, _mount_points: mount_points })
}

fn add_surroundings(draft: &mut Draft, work_trees: &[PathBuf]) -> std::io::Result<()> {
    caches::add(draft)?;
    toolchains::add(draft)?;
    programs::add(draft);
    logins::hide(draft)?;
    linked::add(draft);
    network::add(draft)?;
    git::add(draft, work_trees)?;
    project::hide_listed(draft);
    installs::add(draft)?;
    rights::uncover_files(draft);
    project::guard_gate(draft)
}
