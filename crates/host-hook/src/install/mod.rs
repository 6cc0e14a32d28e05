//! Adds the hook to a harness's user settings, and takes it out again.

mod document;
mod file;
mod handler;
pub(crate) mod reviewer;

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use interlock_types::Workspace;

use self::document::Document;
use crate::Harness;

/// What came of editing a harness's settings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SettingsChange {
    /// The settings file.
    pub file: Utf8PathBuf,
    /// False if it already was as asked.
    pub changed: bool,
    /// A setting in the file that keeps the harness from running the hook.
    pub disabled_by: Option<&'static str>,
}

impl Harness {
    /// Whether the person's settings for this harness name Interlock's hooks, and don't switch hooks off.
    pub fn is_installed(self, workspace: &Workspace) -> bool {
        let document = file::read(&self.hooks_file(workspace)).and_then(|text| Document::parse(self, &text));
        document.is_ok_and(|document| {
            self.events().all(|event| document.has_hook(event)) && document.disabled_by().is_none()
        })
    }

    /// Makes the harness run `binary` before and after every tool call, in place of any earlier Interlock hook.
    pub fn install(self, workspace: &Workspace, binary: &Utf8Path) -> io::Result<SettingsChange> {
        if cfg!(windows) {
            return Err(io::Error::other("the installed hook needs a POSIX shell, so on Windows add it by hand"));
        }
        self.edit(workspace, |document, event| document.set_hook(event, &handler::handler(self, event, binary)))
    }

    /// Removes Interlock's hooks, and nothing else.
    pub fn uninstall(self, workspace: &Workspace) -> io::Result<SettingsChange> {
        self.edit(workspace, |document, event| Ok(document.remove_hook(event)))
    }

    fn edit(
        self,
        workspace: &Workspace,
        change: impl Fn(&Document, &str) -> io::Result<bool>,
    ) -> io::Result<SettingsChange> {
        let path = self.hooks_file(workspace);
        let edit = || {
            let document = Document::parse(self, &file::read(&path)?)?;
            let mut changed = false;
            for event in self.events() {
                changed |= change(&document, event)?;
            }
            if changed {
                file::replace(&path, &document.to_text())?;
            }
            io::Result::Ok(SettingsChange { file: path.clone(), changed, disabled_by: document.disabled_by() })
        };
        edit().map_err(|error| io::Error::new(error.kind(), format!("{} is unchanged: {error}", workspace.show(&path))))
    }
}
