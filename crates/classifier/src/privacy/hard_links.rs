//! Finds files that also have a name elsewhere. Writing to one changes it there too, whatever is mounted where.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use interlock_files::{DirEntry, WalkDir};

/// Past this many shared files, a package counts as shared without a look at the rest.
const ENOUGH_FILES: usize = 200;
/// Each path costs a mount, so past this many the folders that hold them stand for them.
const MAX_PATHS: usize = 24;

/// The identity of a file with several names, and how many it has.
#[cfg(unix)]
fn shared(file: &Path) -> Option<((u64, u64), u64)> {
    use std::os::unix::fs::MetadataExt;
    let status = file.symlink_metadata().ok().filter(|status| status.is_file() && status.nlink() > 1)?;
    Some(((status.dev(), status.ino()), status.nlink()))
}

#[cfg(not(unix))]
fn shared(_: &Path) -> Option<((u64, u64), u64)> {
    None
}

pub(super) fn has_other_names(file: &Path) -> bool {
    shared(file).is_some()
}

/// Those of the files that have a name which is not among them.
pub(super) fn leading_out(files: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut names: HashMap<_, Vec<PathBuf>> = HashMap::new();
    for file in files {
        if let Some(identity) = shared(&file) {
            names.entry(identity).or_default().push(file);
        }
    }
    names.into_iter().filter(|((_, count), names)| (names.len() as u64) < *count).flat_map(|(_, names)| names).collect()
}

/// The packages in a folder of dependencies that share files with a store, or the folder itself if they are many.
pub(super) fn in_dependencies(folder: &Path) -> Vec<PathBuf> {
    let (mut packages, mut files) = (Vec::new(), Vec::new());
    for package in interlock_files::entries(folder) {
        if package.file_type().is_ok_and(|kind| kind.is_symlink()) {
            continue;
        }
        let walk = WalkDir::new(package.path()).into_iter().flatten();
        let found: Vec<_> =
            walk.map(DirEntry::into_path).filter(|file| has_other_names(file)).take(ENOUGH_FILES).collect();
        if found.len() == ENOUGH_FILES { packages.push(package.path()) } else { files.extend(found) }
    }
    let package_of = |file: &PathBuf| Some(file.ancestors().find(|above| above.parent() == Some(folder))?.to_owned());
    packages.extend(leading_out(files).iter().filter_map(package_of));
    few(packages, folder)
}

/// Few paths that hold all of these, none of them above `top`.
pub(super) fn few(mut paths: Vec<PathBuf>, top: &Path) -> Vec<PathBuf> {
    loop {
        paths.sort();
        paths.dedup_by(|inner, outer| inner.starts_with(outer));
        let deepest = paths.iter().map(|path| path.iter().count()).max().unwrap_or(0);
        if paths.len() <= MAX_PATHS || deepest <= top.iter().count() {
            return paths;
        }
        for path in paths.iter_mut().filter(|path| path.iter().count() == deepest) {
            path.pop();
        }
    }
}
