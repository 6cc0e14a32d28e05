//! Finds a work tree's git folders.

use std::path::{Path, PathBuf};

use crate::read_bytes;

const MAX_POINTER_BYTES: u64 = 1 << 20;

/// The folder with a work tree's own `HEAD` and index, which a linked work tree or a submodule keeps elsewhere.
pub fn git_folder(work_tree: &Path) -> Option<PathBuf> {
    let dot_git = work_tree.join(".git");
    if dot_git.is_dir() {
        return Some(dot_git);
    }
    named_path(work_tree, ".git", "gitdir: ")
}

/// The folder with the config and the objects, as a work tree's own git folder claims.
pub fn common_folder(git_folder: &Path) -> PathBuf {
    pointer(git_folder, "commondir").unwrap_or_else(|| git_folder.to_owned())
}

/// The path that a file such as `commondir` or `gitdir` holds.
pub fn pointer(git_folder: &Path, name: &str) -> Option<PathBuf> {
    named_path(git_folder, name, "")
}

fn named_path(folder: &Path, name: &str, prefix: &str) -> Option<PathBuf> {
    let bytes = read_bytes(&folder.join(name), MAX_POINTER_BYTES).ok()?;
    let mut path = bytes.strip_prefix(prefix.as_bytes())?;
    while let [rest @ .., b'\r' | b'\n'] = path {
        path = rest;
    }
    // To git, a path ends at a NUL.
    let path = path.split(|byte| *byte == 0).next()?;
    #[cfg(unix)]
    let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path);
    #[cfg(not(unix))]
    let path = str::from_utf8(path).ok()?;
    Some(folder.join(path))
}
