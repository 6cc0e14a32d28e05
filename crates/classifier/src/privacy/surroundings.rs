//! Finds the secrets around a project: in variables, in tools' settings and in the system's.

use std::path::{Path, PathBuf};

use super::{content, secret_values};
use crate::Classifier;
use crate::catalogue::{Applies, Hit, PRIVATE};
use crate::shell::is_secret_variable;

impl Classifier {
    /// Whether text from a settings file holds a token or a password.
    pub fn holds_secret(&self, text: &str) -> bool {
        !secret_values::find(text, false).is_empty()
    }

    /// Whether a variable looks secret, by its name or by its value.
    pub fn is_secret_variable(&self, name: &str, value: &str) -> bool {
        let is_path = value.starts_with('/') && value.split(':').any(|part| Path::new(part).exists());
        is_secret_variable(name) || (!is_path && self.holds_secret(&format!("{name}={value}")))
    }

    /// What this process could read in a system folder such as `/etc`, although it is private by name or closed to
    /// other users. Content can't tell there: `passwd: files` is no password.
    pub fn system_secrets(&self, folder: &Path) -> Vec<PathBuf> {
        let place = &self.place;
        let (mut found, mut pending) = (Vec::new(), vec![(folder.to_owned(), place.may_hold_private(folder))]);
        while let Some((folder, is_suspect)) = pending.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
                let Some(status) = (!is_link).then(|| entry.metadata().ok()).flatten() else { continue };
                let (path, is_suspect) = (entry.path(), is_suspect || PRIVATE.may_start_at(&entry.file_name()));
                let counts = |hit: Hit| match hit.entry.applies {
                    Applies::UnlessPublic => status.is_file() && !content::is_all_public(&path),
                    _ => hit.is_folder || status.is_file(),
                };
                let is_named = is_suspect && place.hit(&path, false, counts).is_some();
                if is_named || is_closed(&status) || place.own_globs.private.is_match(&path) {
                    let has_content = match status.is_dir() {
                        true => path.read_dir().map_or(is_named, |mut entries| entries.next().is_some()),
                        false => status.is_file() && status.len() > 0 && std::fs::File::open(&path).is_ok(),
                    };
                    found.extend((has_content && !place.own_globs.public.is_match(&path)).then_some(path));
                } else if status.is_dir() {
                    pending.push((path, is_suspect));
                }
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
