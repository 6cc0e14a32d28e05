//! Keeps an overlay from hiding what has become of the real cache since.

use std::fs;
use std::path::Path;

use interlock_files::{changed_at, entries};

/// An overlay marks so a folder of its own that hides the real one.
const OPAQUE: &str = "user.overlay.opaque";

/// Removes from `upper` whatever the real folder has in a later state. No overlay may be using it.
pub(super) fn sweep(upper: &Path, real: &Path) {
    for entry in entries(upper) {
        let (own, other) = (entry.path(), real.join(entry.file_name()));
        let Ok((theirs, ours)) = other.symlink_metadata().and_then(|theirs| Ok((theirs, entry.metadata()?))) else {
            continue;
        };
        let is_older = changed_at(&ours) < changed_at(&theirs);
        if ours.is_dir() && theirs.is_dir() {
            if is_older {
                let _ = rustix::fs::lremovexattr(&own, OPAQUE);
            }
            sweep(&own, &other);
        } else if is_older {
            let _ = if ours.is_dir() { fs::remove_dir_all(&own) } else { fs::remove_file(&own) };
        }
    }
}
