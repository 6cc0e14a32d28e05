//! Tells a store of secrets from code that lives in a folder named `secrets` or `credentials`.

use std::path::Path;

use interlock_files::{DirEntry, walk};

use super::content;
use crate::catalogue::{self, folded, last_part};
use crate::place::Place;

/// Folders whose source files belong to dependencies. Git ignores them, yet they are nobody's secrets.
const DEPENDENCY_FOLDERS: &[&str] =
    &["/node_modules/", "/site-packages/", "/vendor/", "/pkg/mod/", "/registry/src/", "/git/checkouts/"];
const MANIFESTS: &[&str] = &["package.json", "Cargo.toml", "pyproject.toml", "go.mod"];
/// Past either count, a folder is private without a look at the rest. Each untracked file costs a question to git.
const MAX_FILES: usize = 20_000;
const MAX_UNTRACKED_FILES: usize = 200;

impl Place {
    /// For a path in or at a `secrets` folder: whether it is, or holds, anything but a package's own files.
    pub(super) fn holds_secrets(&self, name: &Path) -> bool {
        if !name.is_dir() {
            return !self.is_plain_file(name);
        }
        if self.is_dependency(name) {
            return false;
        }
        if !self.contains(name) {
            return true;
        }
        let is_installed = |entry: &DirEntry| entry.file_name() == "node_modules" && is_in_package(entry.path());
        let entries = walk(name).into_iter().filter_entry(|entry| !is_installed(entry));
        let mut files = entries.flatten().filter(|entry| !entry.file_type().is_dir());
        let mut untracked = 0;
        let is_secret = |file: DirEntry| {
            untracked += usize::from(!self.is_in_index(file.path()));
            // A folder at this point is a symbolic link to one, and following it could loop.
            untracked > MAX_UNTRACKED_FILES || file.path().is_dir() || self.private_name(file.path(), true).is_some()
        };
        files.by_ref().take(MAX_FILES).any(is_secret) || files.next().is_some()
    }

    fn is_plain_file(&self, file: &Path) -> bool {
        let name = folded(file);
        let is_shared =
            || self.is_dependency(file) || (self.contains(file) && (self.is_in_index(file) || !self.git.ignores(file)));
        match last_part(&name) {
            name if catalogue::is_source_code(name) => is_shared(),
            name if catalogue::is_package_file(name) => is_shared() && (!file.exists() || content::is_clean(file)),
            _ => content::is_all_public(file),
        }
    }

    /// The secrets folder lies inside a dependency, or is a package of the project with dependencies of its own.
    fn is_dependency(&self, path: &Path) -> bool {
        let name = folded(path);
        let secrets = ["secrets/", "credentials/"].iter().filter_map(|folder| name.find(folder)).min();
        dependency_start(&name).is_some_and(|at| Some(at) < secrets)
            || path
                .ancestors()
                .any(|above| above.ends_with("node_modules") && self.contains(above) && is_in_package(above))
    }
}

fn is_in_package(path: &Path) -> bool {
    MANIFESTS.iter().any(|manifest| path.with_file_name(manifest).is_file())
}

pub(super) fn dependency_start(folded: &str) -> Option<usize> {
    DEPENDENCY_FOLDERS.iter().filter_map(|folder| folded.find(folder)).min()
}
