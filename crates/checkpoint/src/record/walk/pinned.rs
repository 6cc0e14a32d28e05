//! Folders that look regenerable only by a watched command's doing, and so go on being recorded.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::store::replace;
use interlock_files::names::{bytes_of, path_of};

const FILE: &str = "pinned";

pub(super) fn load(place: &Path) -> BTreeSet<PathBuf> {
    let bytes = fs::read(place.join(FILE)).unwrap_or_default();
    bytes.split(|byte| *byte == 0).filter(|path| !path.is_empty()).map(path_of).collect()
}

pub(super) fn save(place: &Path, folders: &BTreeSet<PathBuf>) -> io::Result<()> {
    replace(&place.join(FILE), &folders.iter().map(|path| bytes_of(path)).collect::<Vec<_>>().join(&0))
}
