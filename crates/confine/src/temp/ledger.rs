//! Which of the real temp files are the session's, and how both copies stood when they last agreed.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Inside,
    Outside,
}

/// Tells a file from a later one of the same name.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Identity(u64, Option<SystemTime>);

impl Identity {
    fn of(found: &Metadata) -> Self {
        Self(found.ino(), found.created().ok())
    }
}

/// Differs after any change to a file. All folders have the same one, since their entries have their own.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Stamp(u64, u64, (i64, i64));

impl Stamp {
    fn of(found: &Metadata) -> Self {
        if found.is_dir() { Self::default() } else { Self(found.ino(), found.len(), changed_at(found)) }
    }
}

/// Unlike the time of modification, no program can set this.
pub(super) fn changed_at(found: &Metadata) -> (i64, i64) {
    (found.ctime(), found.ctime_nsec())
}

pub(super) fn is_this_users(found: &Metadata) -> bool {
    static USER: std::sync::LazyLock<Option<u32>> =
        std::sync::LazyLock::new(|| Path::new("/proc/self").metadata().ok().map(|process| process.uid()));
    *USER == Some(found.uid())
}

/// All paths are those of the outside.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// Each with all that is under it.
    owned: BTreeMap<PathBuf, Identity>,
    agreed: BTreeMap<PathBuf, (Stamp, Stamp)>,
}

impl Ledger {
    pub(super) fn owned(&self) -> Vec<PathBuf> {
        self.owned.keys().cloned().collect()
    }

    /// Whether the session made this very file.
    pub(super) fn made(&self, path: &Path, found: &Metadata) -> bool {
        self.owned.get(path) == Some(&Identity::of(found)) && is_this_users(found)
    }

    /// The path itself, or the folder above it, that the session made.
    pub(super) fn owner<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let is_made = |above: &&Path| above.symlink_metadata().is_ok_and(|found| self.made(above, &found));
        path.ancestors().filter(|above| self.owned.contains_key(*above)).find(is_made)
    }

    pub(super) fn own(&mut self, path: &Path, found: &Metadata) {
        if is_this_users(found) && !found.is_symlink() {
            self.owned.insert(path.to_owned(), Identity::of(found));
        }
    }

    pub(super) fn disown(&mut self, path: &Path) {
        self.owned.remove(path);
        self.forget(path);
    }

    pub(super) fn agree(&mut self, path: &Path, inside: &Metadata, outside: &Metadata) {
        self.agreed.insert(path.to_owned(), (Stamp::of(inside), Stamp::of(outside)));
    }

    pub(super) fn is_as_agreed(&self, path: &Path, side: Side, found: &Metadata) -> bool {
        let stamp = self.agreed.get(path).map(|(inside, outside)| if side == Side::Inside { inside } else { outside });
        stamp == Some(&Stamp::of(found))
    }

    pub(super) fn forget(&mut self, path: &Path) {
        let from_here = self.agreed.range(path.to_owned()..).map(|(known, _)| known);
        for known in from_here.take_while(|known| known.starts_with(path)).cloned().collect::<Vec<_>>() {
            self.agreed.remove(&known);
        }
    }

    /// Without this, the loss of the inside would look like a command's removal of every file in it.
    pub(super) fn forget_inside(&mut self) {
        self.agreed.clear();
    }
}
