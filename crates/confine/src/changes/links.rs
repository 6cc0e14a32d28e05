//! The links that give a project's files a sensitive name, as in `AGENTS.md -> docs/rules.md`. A command that writes
//! through one changes only a path whose own name says nothing.

use std::path::{Path, PathBuf};

use interlock_classifier::Classifier;
use interlock_files::{DirEntry, resolve, walk};

/// As in `.claude/skills/NAME`.
const MAX_DEPTH: usize = 3;

pub(super) struct Link {
    root: PathBuf,
    /// Relative to the root.
    name: PathBuf,
    real: PathBuf,
}

impl Link {
    /// Those at the top of a root, in its sensitive dot folders, and among git's hooks.
    pub(super) fn all_in(classifier: &Classifier, root: &Path) -> Vec<Self> {
        let name_of = |entry: &DirEntry| entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
        let is_entered = |entry: &DirEntry| {
            let name = name_of(entry);
            name.as_os_str().as_encoded_bytes().starts_with(b".")
                && !name.ends_with(".git")
                && classifier.is_sensitive_by_name(root, &name, true)
        };
        let top =
            walk(root).max_depth(MAX_DEPTH).into_iter().filter_entry(|it| !it.file_type().is_dir() || is_entered(it));
        let entries = top.chain(walk(&root.join(".git/hooks")).max_depth(1)).flatten();
        // One that leads nowhere counts, since writing through it makes the file.
        let link = |entry: DirEntry| Self { root: root.to_owned(), name: name_of(&entry), real: resolve(entry.path()) };
        entries.filter(DirEntry::path_is_symlink).map(link).collect()
    }

    /// The sensitive name that this gives a real path, if it does.
    pub(super) fn sensitive_name(&self, classifier: &Classifier, real: &Path, is_folder: bool) -> Option<PathBuf> {
        let name: PathBuf = self.name.iter().chain(real.strip_prefix(&self.real).ok()?).collect();
        classifier.is_sensitive_by_name(&self.root, &name, is_folder).then_some(name)
    }
}
