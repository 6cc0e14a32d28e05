//! Lists folders.

use std::fs;
use std::path::Path;

pub use walkdir::{DirEntry, WalkDir};

/// What is directly in a folder. One that can't be read is empty, so use `read_dir` where that would be unsafe.
pub fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Everything under a folder, depth first. It follows no link but `folder` itself, and obeys no ignore file.
pub fn walk(folder: &Path) -> WalkDir {
    WalkDir::new(folder).min_depth(1)
}
