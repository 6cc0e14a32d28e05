//! Lets a confined command change the repository without being able to write its folder.
//!
//! No mount can forbid a missing name, and a new `commondir` would redirect config and hooks for every other program.
//! So the command gets a stand-in: a copy of git's small `files`, over the real objects. Afterwards its `objects` are
//! verified, `accounts` picks what its git commands explain, `contents` finds the sensitive files among that, and
//! `carry` writes it back. `hooks` is for git that runs outside.

mod accounts;
mod carry;
mod contents;
mod files;
pub(crate) mod hooks;
mod objects;
pub(crate) mod private;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use interlock_types::GitWork;
use interlock_types::text::one_line;

pub(crate) use self::accounts::Accounted;
pub(crate) use self::carry::rescue;
use self::files::Files;
use crate::Context;

/// The stand-in's name in a command's own folder.
pub(crate) const FOLDER: &str = "git";
/// Where the command finds the real objects.
pub(crate) const REAL_OBJECTS: &str = "/run/interlock/objects";
/// These stay where they are, and are shown read-only.
pub(crate) const NOT_COPIED: [&str; 2] = ["modules", "lfs"];

/// Lists the changes of the commits that its input names.
const RAW_LOG: [&str; 10] =
    ["log", "--raw", "-m", "--root", "--no-renames", "--no-abbrev", "--no-ext-diff", "--format=", "-z", "--stdin"];

/// The project's repository.
#[derive(Clone)]
pub(crate) struct Repository {
    context: Arc<Context>,
    root: PathBuf,
    /// The folder with the objects and the config.
    pub(crate) common: PathBuf,
    /// The work tree's own folder, relative to that.
    own: PathBuf,
}

impl Repository {
    pub(crate) fn of(context: &Arc<Context>) -> Option<Self> {
        let root = context.classifier.project()?.to_owned();
        let [own, common] = context.classifier.git_folders(&root)?;
        Some(Self { context: context.clone(), root, own: own.strip_prefix(&common).ok()?.to_owned(), common })
    }

    pub(crate) fn has_head_moved_since(&self, time: std::time::SystemTime) -> bool {
        let changed = |name| interlock_files::changed_at(&self.common.join(&self.own).join(name).metadata().ok()?);
        ["HEAD", "logs/HEAD", "reftable/tables.list"].into_iter().any(|name| changed(name) > Some(time))
    }

    /// What the real git prints. It starts no hook.
    fn git(&self, arguments: &[&str], input: &[u8]) -> io::Result<Vec<u8>> {
        let mut git =
            self.context.classifier.inert_git(&self.root).ok_or_else(|| io::Error::other("git can't be run"))?;
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        io::Seek::rewind(&mut file)?;
        let output = git.arg("--no-replace-objects").args(arguments).stdin(Stdio::from(file)).output()?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(io::Error::other(one_line(&String::from_utf8_lossy(&output.stderr)))),
        }
    }

    /// The id and the kind of what each name stands for, if it exists.
    fn look_up(&self, names: &[String]) -> io::Result<Vec<Option<(String, String)>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let input: String = names.iter().map(|name| name.replace('\n', "?") + "\n").collect();
        let output = self.git(&["cat-file", "--batch-check=%(objectname) %(objecttype) found"], input.as_bytes())?;
        let found = |line: &str| {
            let (id, kind) = line.strip_suffix(" found")?.split_once(' ')?;
            Some((id.to_owned(), kind.to_owned()))
        };
        Ok(String::from_utf8_lossy(&output).lines().map(found).collect())
    }
}

/// One command's copy of the git folder.
pub(crate) struct StandIn {
    pub(crate) repository: Repository,
    pub(crate) folder: PathBuf,
    /// Relative to the common folder. While `git commit -a` runs a hook, it is another file than usual.
    index: PathBuf,
    before: Files,
    work: GitWork,
}

impl StandIn {
    /// `None` where a copy would not work. `index` is the command's `GIT_INDEX_FILE`.
    pub(crate) fn make(
        context: &Arc<Context>,
        work: &GitWork,
        index: Option<&str>,
        folder: PathBuf,
    ) -> io::Result<Option<Self>> {
        let Some(repository) = Repository::of(context).filter(|_| context.classifier.git_fits_stand_in()) else {
            return Ok(None);
        };
        let named = index.map(|index| interlock_files::resolve(&repository.root.join(index)));
        let named = named.as_deref().and_then(|index| index.strip_prefix(&repository.common).ok());
        let index = named.map_or_else(|| repository.own.join("index"), Path::to_owned);
        let before = files::copy(&repository, &index, &folder)?;
        Ok(Some(Self { repository, folder, index, before, work: work.clone() }))
    }
}

fn is_id(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Each path, its new id and whether it is a link, in git's `--raw -z` format. What was removed is left out.
fn raw_changes(output: &[u8]) -> Vec<(Vec<u8>, String, bool)> {
    let (mut fields, mut changes) = (output.split(|byte| *byte == 0), Vec::new());
    while let Some(status) = fields.next() {
        let status = String::from_utf8_lossy(status);
        if let [_, mode, _, id, _] = status.trim_start().split(' ').collect::<Vec<_>>().as_slice()
            && let Some(path) = fields.next().filter(|_| *mode != "000000")
        {
            changes.push((path.to_vec(), (*id).to_owned(), *mode == "120000"));
        }
    }
    changes
}
