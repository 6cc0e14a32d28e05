//! Tells the temp folder from the projects and homes that may lie in it.

use std::path::{Path, PathBuf};

use interlock_files::normalise;
use interlock_types::{Effect, Findings, Route, Scope, ToolCall};

use crate::Classifier;
use crate::place::Place;

impl Place {
    fn temp_folders(&self) -> Vec<PathBuf> {
        let usual = PathBuf::from("/tmp");
        let chosen = self.workspace.variable("TMPDIR").map(|folder| normalise(Path::new(folder))).filter(|folder| {
            folder.is_absolute() && !usual.starts_with(folder) && *folder != self.home && !self.contains(folder)
        });
        chosen.into_iter().chain([usual]).collect()
    }

    fn is_temp_file(&self, folder: &Path, path: &Path) -> bool {
        path.starts_with(folder)
            && !(self.home.starts_with(folder) && path.starts_with(&self.home))
            && !self.contains(path)
    }

    pub(crate) fn is_temp(&self, real: &Path) -> bool {
        self.temp_folders().iter().any(|folder| self.is_temp_file(folder, real))
    }
}

impl Classifier {
    /// `TMPDIR`, if it names another folder that is neither home nor part of the project, and then `/tmp`.
    pub fn temp_folders(&self) -> Vec<PathBuf> {
        self.place.temp_folders()
    }

    /// Whether a real path under the temp folder `folder` is a temp file, and no part of the project or of home.
    pub fn is_temp_file(&self, folder: &Path, path: &Path) -> bool {
        self.place.is_temp_file(folder, path)
    }

    /// Whether a call needs review only because its paths are in the temp folder.
    pub(crate) fn needs_only_temp_files(&self, call: &ToolCall, findings: &Findings) -> bool {
        let is_in_temp = |effect: &Effect| {
            let path = match effect {
                Effect::Read(path) | Effect::Find(path) | Effect::List(path) => path,
                Effect::Write(path) | Effect::Edit(path) => path,
                Effect::Search(search) => &search.path,
                _ => return false,
            };
            let target = self.place.typed_target(path);
            target.aliases.is_empty()
                && self.scope(&call.tool, effect) < Scope::Always
                && self.place.is_temp(&target.real)
        };
        findings.route == Route::Review
            && findings.private.is_none()
            && !(findings.unchecked || findings.changes_gate)
            && self.configured_effects(call).is_empty()
            && call.effects.iter().all(is_in_temp)
    }
}
