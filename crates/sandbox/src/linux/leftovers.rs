//! Collects what a command left in its scratch folders, which go with the sandbox.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use interlock_files::walk;

use super::observe::view::View;
use super::plan::{Mount, Plan};
use crate::{Leftover, Terms};

const MOST_ENTRIES: usize = 20_000;
const MOST_LISTED: usize = 1_000;
const MOST_BYTES: u64 = 1 << 30;
/// As in `.local/share/tool`.
const DOT_PATH_NAMES: usize = 3;

/// The folders, held open so that they outlast their mounts.
pub(super) struct Scratch(Vec<(PathBuf, File)>);

impl Scratch {
    pub(super) fn hold(plan: &Plan, view: &View) -> Self {
        let paths = plan.mounts.iter().filter(|(_, mount)| matches!(mount, Mount::Scratch));
        Self(paths.filter_map(|(path, _)| Some((path.clone(), view.open(path).ok()?))).collect())
    }

    /// The command must be gone, so that nothing changes during the walk.
    pub(super) fn collect(&self, plan: &Plan, terms: &Terms) -> Vec<Leftover> {
        let (mut found, mut room) = (Vec::<Leftover>::new(), MOST_BYTES);
        let into = &terms.own_folder;
        for (top, folder) in &self.0 {
            let held = PathBuf::from(format!("/proc/self/fd/{}", folder.as_raw_fd()));
            let inner = |path: &Path| path.strip_prefix(&held).unwrap_or(path).to_owned();
            let entries =
                walk(&held).into_iter().filter_entry(|it| !plan.mounts.contains_key(&top.join(inner(it.path()))));
            for entry in entries.take(MOST_ENTRIES).flatten().filter(|entry| !entry.file_type().is_dir()) {
                let name = inner(entry.path());
                let dot = name.iter().position(|name| name.as_encoded_bytes().starts_with(b"."));
                let is_kept = terms.kept.iter().any(|kept| top.join(&name).starts_with(kept));
                let dot = dot.filter(|_| !is_kept);
                let path =
                    top.join(name.iter().take(dot.map_or(usize::MAX, |at| at + DOT_PATH_NAMES)).collect::<PathBuf>());
                if found.len() > MOST_LISTED || found.last().is_some_and(|last| last.path == path) {
                    continue;
                }
                let fits = |status: &fs::Metadata| {
                    status.is_file() && (is_kept || status.mode() & 0o111 == 0) && status.len() <= room
                };
                let mut copy = None;
                if let Some(status) = entry.metadata().ok().filter(|status| dot.is_none() && fits(status)) {
                    let name = format!("left-{}", found.len());
                    room -= status.len();
                    copy = (into.is_absolute() && fs::copy(entry.path(), into.join(&name)).is_ok()).then_some(name);
                }
                found.push(Leftover { path, copy });
            }
        }
        found
    }
}
