//! The store's format 1 held a repository as a list of refs and a tree. Git has to make the rest.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use bstr::ByteSlice;

use crate::Store;
use crate::history::git::Git;
use crate::record::ObjectId;

pub(super) fn make_repository(git_folder: &Path) -> io::Result<()> {
    Git::at(git_folder.parent().unwrap_or(git_folder)).run(&["init", "--quiet", "--template="], b"").map(drop)
}

pub(super) fn stage(store: &Store, holder: &Path, git: &Git, tree: ObjectId) -> io::Result<()> {
    bring_back_history(store, holder, git, &tree.to_string())?;
    git.without_filters()?.run(&["read-tree", "--reset", "--no-recurse-submodules", &tree.to_string()], b"").map(drop)
}

/// Copies what `tip` leads to into the repository, as one pack, if it lacks `tip`. Later formats list their objects.
pub(super) fn bring_back_history(store: &Store, holder: &Path, git: &Git, tip: &str) -> io::Result<()> {
    if git.resolve(&[tip.into()])? != [None] {
        return Ok(());
    }
    let with_store = git.borrowing(store.objects_folder(holder));
    let listed = with_store.run(&["rev-list", "--objects", "--no-object-names", tip, "--not", "--all"], b"")?;
    let objects: Vec<_> = listed.lines().map(<[u8]>::to_vec).collect();
    let missing = objects.iter().zip(git.resolve(&objects)?).filter(|(_, found)| found.is_none());
    let list: Vec<u8> = missing.flat_map(|(id, _)| id.iter().chain(b"\n")).copied().collect();
    with_store
        .run(&[OsStr::new("pack-objects"), "--quiet".as_ref(), git.path("objects/pack/pack")?.as_ref()], &list)
        .map(drop)
}
