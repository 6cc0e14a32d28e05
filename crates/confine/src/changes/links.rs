//! The links that give a project's files a sensitive name, as in `AGENTS.md -> docs/rules.md`. A command that writes
//! through one changes only a path whose own name says nothing.

use std::path::{Path, PathBuf};

use interlock_classifier::Classifier;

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
        let (mut links, mut pending) = (Vec::new(), vec![PathBuf::new(), PathBuf::from(".git/hooks")]);
        while let Some(folder) = pending.pop() {
            for entry in root.join(&folder).read_dir().into_iter().flatten().flatten() {
                let (Ok(kind), name) = (entry.file_type(), folder.join(entry.file_name())) else { continue };
                if kind.is_symlink() {
                    let path = entry.path();
                    // Writing through a link that leads nowhere makes the file.
                    let missing = || {
                        let target = path.with_file_name(path.read_link().ok()?);
                        Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?))
                    };
                    let real = path.canonicalize().ok().or_else(missing);
                    links.extend(real.map(|real| Self { root: root.to_owned(), name, real }));
                } else if kind.is_dir()
                    && name.as_os_str().as_encoded_bytes().starts_with(b".")
                    && !name.ends_with(".git")
                    && name.iter().count() < MAX_DEPTH
                    && classifier.is_sensitive_by_name(root, &name, true)
                {
                    pending.push(name);
                }
            }
        }
        links
    }

    /// The sensitive name that this gives a real path, if it does.
    pub(super) fn sensitive_name(&self, classifier: &Classifier, real: &Path, is_folder: bool) -> Option<PathBuf> {
        let name: PathBuf = self.name.iter().chain(real.strip_prefix(&self.real).ok()?).collect();
        classifier.is_sensitive_by_name(&self.root, &name, is_folder).then_some(name)
    }
}
