//! Works out what a confined command may read and write.

mod caches;
mod draft;
mod git;
mod lease;
mod mount_points;
mod programs;
mod project;
mod proof;
mod system;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;
mod toolchains;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use interlock_checkpoint::Record;
use interlock_sandbox::Terms;

use self::draft::Draft;
use self::lease::Lease;
use self::mount_points::MountPoints;
pub(crate) use self::proof::for_proof;
use crate::{Context, Error};

const TEMP: &str = "/tmp";

/// Where a command is to run.
pub(crate) struct Site<'a> {
    pub context: &'a Context,
    /// Whole records of the roots that it may write.
    pub records: &'a [Record],
    /// The folder that stands at `/tmp`.
    pub temp: &'a Path,
    /// The command's own. The host may have set more since the gate started.
    pub variables: &'a BTreeMap<String, String>,
    /// Whether it is git's additive work, with nothing unproven beside it.
    pub writes_git: bool,
}

/// The terms for one command. Keep it until the command has ended.
pub(crate) struct Layout {
    pub terms: Terms,
    pub(crate) cwd: PathBuf,
    pub(crate) home: PathBuf,
    _mount_points: MountPoints,
    _lease: Lease,
}

pub(crate) fn lay_out(site: &Site) -> Result<Layout, Error> {
    let project = site.context.project()?;
    let unusable = |error| Error::OwnFolder(std::sync::Arc::new(error));
    let lease = Lease::take(&site.context.state_folder, project).map_err(unusable)?;
    let mut draft = Draft::new(site, &lease);
    system::add(&mut draft);
    let work_trees = project::add(&mut draft).map_err(Error::Unchecked)?;
    caches::add(&mut draft).map_err(unusable)?;
    toolchains::add(&mut draft).map_err(unusable)?;
    programs::add(&mut draft).map_err(unusable)?;
    git::add(&mut draft, &work_trees).map_err(unusable)?;
    project::hide_listed(&mut draft);
    project::guard_gate(&mut draft).map_err(unusable)?;
    variables::add(&mut draft);
    let (home, terms) = (draft.home.clone(), draft.finish());
    let mount_points = MountPoints::hold(&terms).map_err(unusable)?;
    Ok(Layout {
        terms,
        cwd: site.context.workspace().cwd.clone().into(),
        home,
        _mount_points: mount_points,
        _lease: lease,
    })
}

impl Layout {
    /// Whether something is at this real path outside, and nothing is inside.
    pub(crate) fn hides(&self, path: &Path) -> bool {
        let terms = &self.terms;
        let is_own = terms.stand_ins.iter().any(|stand_in| {
            path.strip_prefix(&stand_in.path).is_ok_and(|rest| stand_in.source.join(rest).symlink_metadata().is_ok())
        });
        let is_made = ["/proc", "/dev"].iter().any(|folder| path.starts_with(folder));
        let is_on_the_way = draft::listed(terms).any(|listed| listed.starts_with(path));
        !is_own && !is_made && !is_on_the_way && !draft::shows(terms, path) && path.exists()
    }
}
