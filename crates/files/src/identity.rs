//! Knows a file or folder again after it was renamed.

use std::fs::Metadata;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

/// Its inode and time of birth, as text. A device's number is left out, since it may change at a restart.
///
/// `None` where the system keeps no time of birth: an inode alone is soon used again.
pub fn identity(found: &Metadata) -> Option<String> {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(found);
    #[cfg(not(unix))]
    let inode = 0;
    Some(format!("{inode:x}-{:x}", found.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos()))
}

/// The same for what is at a path. A link is not followed.
pub fn identity_at(path: &Path) -> Option<String> {
    identity(&path.symlink_metadata().ok()?)
}

/// When it, or its name, last changed. Unlike the time of modification, no program can set this back.
pub fn changed_at(found: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since = std::time::Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
        UNIX_EPOCH.checked_add(since)
    }
    #[cfg(not(unix))]
    found.modified().ok().max(found.created().ok())
}
