//! Finds how the disk spells a name, where it ignores case or Unicode form.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use interlock_files::entries;

/// `path`, from `root`, with each name as its folder lists it.
pub fn as_on_disk(root: &Path, path: &Path) -> PathBuf {
    let mut spelled = PathBuf::new();
    for name in path {
        let listed = listed_name(&root.join(&spelled), name);
        spelled.push(listed.as_deref().unwrap_or(name));
    }
    spelled
}

/// `None` if the name needs no other spelling.
fn listed_name(folder: &Path, name: &OsStr) -> Option<OsString> {
    let text = name.to_str()?;
    let other_case = if text.contains(char::is_lowercase) { text.to_uppercase() } else { text.to_lowercase() };
    // Listing a folder is slow, and where case matters the other spelling is nearly never there.
    if text.is_ascii() && (other_case == text || folder.join(other_case).symlink_metadata().is_err()) {
        return None;
    }
    let wanted = interlock_files::identity_at(&folder.join(name));
    folder.join(name).symlink_metadata().ok()?;
    let listed: Vec<_> = entries(folder).map(|entry| entry.file_name()).collect();
    if listed.iter().any(|listed| listed == name) {
        return None;
    }
    let is_same = |listed: &OsString| {
        listed.to_string_lossy().to_lowercase() == text.to_lowercase()
            || (!listed.is_ascii() && wanted.is_some() && interlock_files::identity_at(&folder.join(listed)) == wanted)
    };
    listed.into_iter().find(is_same)
}
