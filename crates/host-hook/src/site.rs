//! Where one call runs, and what its paths mean there.

use camino::{Utf8Path, Utf8PathBuf};
use interlock_types::{Workspace, without_parents};

#[derive(Clone)]
pub(crate) struct Site<'a> {
    /// Its cwd is the folder in which the person started the harness.
    pub(crate) workspace: &'a Workspace,
    /// The folder that the agent has moved to.
    pub(crate) folder: Utf8PathBuf,
    /// False when a shell command may run in a folder that the harness does not report.
    pub(crate) folder_is_sure: bool,
}

impl<'a> Site<'a> {
    pub(crate) fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, folder: workspace.cwd.clone(), folder_is_sure: true }
    }

    pub(crate) fn moved_to(&self, folder: impl AsRef<Utf8Path>) -> Self {
        Self { folder: without_parents(&self.folder.join(folder)), ..self.clone() }
    }

    pub(crate) fn has_moved(&self) -> bool {
        self.folder != self.workspace.cwd
    }

    /// Each file that a tool may open for `typed`. Tools differ on `~`, and on whether `..` comes before a link.
    pub(crate) fn paths(&self, typed: &str) -> Vec<String> {
        let as_typed = self.folder.join(typed);
        let expanded = typed.starts_with('~').then(|| self.workspace.absolute(typed));
        let spellings = expanded.into_iter().chain([as_typed]).flat_map(|path| [without_parents(&path), path]);
        let mut paths: Vec<_> = spellings.collect();
        paths.dedup();
        paths.into_iter().map(Utf8PathBuf::into_string).collect()
    }
}
