//! Takes what no record can hold out of a project, by renaming it. Nothing is removed until it has long lain aside.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cap_std::fs::Dir;
use interlock_files::entries;
use interlock_files::owner_only::create_folder;

use super::tree::{OWNER_ALL, mode_of};
use crate::store::is_younger;

/// In a root's place in the store.
pub(crate) const FOLDER: &str = "set-aside";
/// In a root, for what can't be renamed into the store.
pub(crate) const SET_ASIDE_IN_PROJECT: &str = ".interlock-set-aside";

/// Gives a folder's owner all rights to it. Returns the mode that it had, if that was less.
pub(super) fn open_up(dir: &Dir, name: &OsStr) -> io::Result<Option<u32>> {
    let found = dir.symlink_metadata(name)?;
    let mode = Some(mode_of(&found)).filter(|mode| found.is_dir() && mode & OWNER_ALL != OWNER_ALL);
    #[cfg(unix)]
    if let Some(mode) = mode {
        use rustix::fs::{AtFlags, Mode, chmodat};
        chmodat(dir, name, Mode::from_raw_mode((mode | OWNER_ALL) as _), AtFlags::empty())?;
    }
    Ok(mode)
}

/// Where under `folder` to set aside what is at `path`.
pub(super) fn target_in(folder: &Path, path: &Path) -> PathBuf {
    static ISSUED: AtomicU64 = AtomicU64::new(0);
    let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros();
    let own = format!("{time:x}-{:x}", ISSUED.fetch_add(1, Ordering::Relaxed));
    folder.join(own).join(path.file_name().unwrap_or_default())
}

pub(super) fn set_aside(dir: &Dir, name: &OsStr, target: &Path) -> io::Result<()> {
    let (own, new_name) = target.parent().zip(target.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    open_up(dir, name)?;
    create_folder(own)?;
    let moved = dir.rename(name, &Dir::open_ambient_dir(own, cap_std::ambient_authority())?, new_name);
    // The rename's error is the one to report.
    moved.inspect_err(|_| drop(std::fs::remove_dir(own)))
}

/// The folder in a root, made so that git ignores it. A link in its place is refused.
pub(super) fn folder_in_project(root: &Path) -> io::Result<PathBuf> {
    let folder = root.join(SET_ASIDE_IN_PROJECT);
    if !folder.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        std::fs::create_dir(&folder)?;
        std::fs::write(folder.join(".gitignore"), "*\n")?;
    }
    Ok(folder)
}

/// Removes that folder if nothing lies in it.
pub(super) fn drop_folder_in_project(root: &Path) {
    let folder = root.join(SET_ASIDE_IN_PROJECT);
    if !folder.is_symlink() && entries(&folder).all(|entry| entry.file_name() == ".gitignore") {
        // An empty one that stays does no harm.
        let _ = std::fs::remove_file(folder.join(".gitignore"));
        let _ = std::fs::remove_dir(folder);
    }
}

/// Nothing need be there.
pub(crate) fn remove_tree(path: &Path) -> io::Result<()> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    match Dir::open_ambient_dir(parent, cap_std::ambient_authority()).and_then(|dir| remove_all(&dir, name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// Removes a tree of any depth and any modes, by lifting each inner folder to the top before it is emptied.
pub(super) fn remove_all(dir: &Dir, name: &OsStr) -> io::Result<()> {
    if !dir.symlink_metadata(name)?.is_dir() {
        return dir.remove_file(name);
    }
    open_up(dir, name)?;
    let top = dir.open_dir(name)?;
    let names = |dir: &Dir| dir.entries()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<OsString>>>();
    let (mut pending, mut count) = (names(&top)?, 0_u64);
    while let Some(next) = pending.pop() {
        if !top.symlink_metadata(&next)?.is_dir() {
            top.remove_file(&next)?;
            continue;
        }
        open_up(&top, &next)?;
        let folder = top.open_dir(&next)?;
        for inner in names(&folder)? {
            while top.symlink_metadata(count.to_string()).is_ok() {
                count += 1;
            }
            open_up(&folder, &inner)?;
            folder.rename(&inner, &top, count.to_string())?;
            pending.push(count.to_string().into());
        }
        drop(folder);
        top.remove_dir(&next)?;
    }
    drop(top);
    dir.remove_dir(name)
}

pub(crate) fn drop_older(place: &Path, age: Duration) -> io::Result<()> {
    entries(&place.join(FOLDER))
        .map(|it| it.path())
        .filter(|it| !is_younger(it, age))
        .try_for_each(|it| remove_tree(&it))
}

#[cfg(target_os = "linux")]
#[test]
fn a_tree_is_removed_whatever_its_depth_and_modes() {
    let folder = tempfile::tempdir().unwrap();
    let script = "touch kept; mkdir -p x/0/1 x/$(seq -s/ 600); ln -s ../kept x/link; chmod 0 x/0/1 x/0 x";
    assert!(std::process::Command::new("sh").args(["-ec", script]).current_dir(&folder).status().unwrap().success());
    let mut rights = rustix::thread::capabilities(None).unwrap();
    rights.effective = rustix::thread::CapabilitySet::empty();
    rustix::thread::set_capabilities(None, rights).unwrap();
    remove_tree(&folder.path().join("x")).unwrap();
    assert_eq!(["x", "kept"].map(|name| folder.path().join(name).exists()), [false, true]);
}
