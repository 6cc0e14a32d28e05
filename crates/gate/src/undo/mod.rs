//! Drives the checkpoint store, and offers it to `interlock undo` and `/interlock undo`. All of it may block.

mod coverage;
pub(crate) mod recorder;
pub mod text;

use std::io;
use std::path::{Path, PathBuf};

use interlock_checkpoint::Store;
pub use interlock_checkpoint::{Batch, History, Id, Plan, Selection};
use interlock_types::Workspace;

pub use self::recorder::tidy;
use crate::{Config, state_folder};

/// In the state folder.
pub(crate) const FOLDER: &str = "checkpoints";

/// The project's history, or why it has none.
pub fn history(config: &Config) -> Result<History, interlock_confine::Error> {
    config.history().ok_or(interlock_confine::Error::NoProject)
}

/// Why there is nothing to undo.
pub fn nothing_recorded(config: &Config) -> &'static str {
    match config.settings.checkpoints {
        true => "No recorded batch has changed this project.",
        false => "No recorded batch has changed this project, and \"checkpoints\" is false.",
    }
}

/// What a batch changed, without any private file's content.
pub fn diff(config: &Config, history: &History, batch: &Batch) -> io::Result<String> {
    let diff = history.diff(batch, &|path| config.classifier.may_have_been_private(path))?;
    Ok(crate::mask(&diff).into_owned())
}

/// A path that the person typed, as batches name it. A link at its end is not followed.
pub fn locate(config: &Config, typed: &Path) -> PathBuf {
    let path = interlock_files::normalise(&config.workspace().cwd.as_std_path().join(typed));
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) if !path.ends_with(&config.workspace().cwd) => interlock_files::resolve(folder).join(name),
        _ => interlock_files::resolve(&path),
    }
}

/// The store's folder, and its size in bytes.
pub fn store_size(config: &Config) -> (String, u64) {
    (config.workspace().show(&state_folder(config.workspace()).join(FOLDER)), config.store().size())
}

pub(crate) fn store(workspace: &Workspace) -> Store {
    Store::new(state_folder(workspace).join(FOLDER).into(), workspace.home.clone().into(), workspace.variables.clone())
}

impl Config {
    pub(crate) fn store(&self) -> &Store {
        &self.context.store
    }

    pub(crate) fn history(&self) -> Option<History> {
        Some(self.store().history(self.classifier.project()?))
    }
}
