//! Finds the secrets in the system's own folders.

use std::path::{Path, PathBuf};

use super::content;
use crate::Classifier;
use crate::catalogue::{Applies, Hit, PRIVATE};

impl Classifier {
    /// What this process could read in a system folder such as `/etc`, although it is private by name or closed to
    /// other users. Content can't tell there: `passwd: files` is no password.
    pub fn system_secrets(&self, folder: &Path) -> Vec<PathBuf> {
        let place = &self.place;
        let mut found = Vec::new();
        // For each folder above the entry in hand, whether a file in it could be private whatever its own name.
        let mut suspects = vec![place.may_hold_private(folder)];
        let mut entries = interlock_files::walk(folder).into_iter();
        while let Some(entry) = entries.next() {
            let Some(entry) = entry.ok().filter(|entry| !entry.path_is_symlink()) else { continue };
            suspects.truncate(entry.depth());
            let is_suspect = suspects.last() == Some(&true) || PRIVATE.may_start_at(entry.file_name());
            suspects.push(is_suspect);
            let (Ok(status), path) = (entry.metadata(), entry.into_path()) else { continue };
            let counts = |hit: Hit| match hit.entry.applies {
                Applies::UnlessPublic => status.is_file() && !content::is_all_public(&path),
                _ => hit.is_folder || status.is_file(),
            };
            let is_named = is_suspect && place.hit(&path, false, counts).is_some();
            if !(is_named || is_closed(&status) || place.own_globs.private.is_match(&path)) {
                continue;
            }
            let has_content = if status.is_dir() {
                entries.skip_current_dir();
                path.read_dir().map_or(is_named, |mut inner| inner.next().is_some())
            } else {
                status.is_file() && status.len() > 0 && std::fs::File::open(&path).is_ok()
            };
            if has_content && !place.own_globs.public.is_match(&path) {
                found.push(path);
            }
        }
        found
    }
}

#[cfg(unix)]
fn is_closed(status: &std::fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(status) & 0o004 == 0
}

#[cfg(not(unix))]
fn is_closed(_: &std::fs::Metadata) -> bool {
    false
}
