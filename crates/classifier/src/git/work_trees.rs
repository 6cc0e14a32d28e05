//! Finds the work trees that share a repository.

use std::path::{Path, PathBuf};

use interlock_files::git::{common_folder, git_folder, pointer};
use interlock_files::{entries, resolve};

/// The real git folder of the repository that `root` is a work tree of. Whoever made a folder chose what its files
/// point at, so a linked work tree counts only if the repository points back at it.
pub(crate) fn shared_folder(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    let kind = dot_git.symlink_metadata().ok()?.file_type();
    if !kind.is_file() {
        return kind.is_dir().then_some(dot_git);
    }
    let own = resolve(&git_folder(root)?);
    let shared = own.parent().filter(|list| list.ends_with("worktrees"))?.parent()?;
    let is_mutual = resolve(&pointer(&own, "gitdir")?) == dot_git && resolve(&common_folder(&own)) == shared;
    is_mutual.then(|| shared.to_owned())
}

/// The folders that a repository's real git folder lists as its work trees. Some may be gone.
pub(crate) fn work_trees(shared: &Path) -> Vec<PathBuf> {
    let entries = entries(&shared.join("worktrees"));
    let linked = entries.filter_map(|entry| Some(resolve(&pointer(&entry.path(), "gitdir")?)));
    linked.chain([shared.to_owned()]).filter_map(|dot_git| dot_git.parent().map(Path::to_owned)).collect()
}

/// Whether another repository lies at or under a folder, as far as a quick look shows.
pub(crate) fn holds_repository(folder: &Path) -> bool {
    let is_entered = |it: &interlock_files::DirEntry| it.file_type().is_dir() && it.file_name() != "node_modules";
    let folders = interlock_files::walk(folder).min_depth(0).follow_root_links(false).max_depth(4).into_iter();
    folders.filter_entry(is_entered).flatten().take(500).any(|it| it.path().join(".git").symlink_metadata().is_ok())
}
