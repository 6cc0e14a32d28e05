//! Takes a project's history along when its folder was renamed.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::journal::Journal;
use crate::Store;
use crate::store::replace;
use crate::undo::aside::remove_tree;
use crate::watch::stored;
use interlock_files::names::bytes_of;

impl Store {
    /// What was stored for roots at or under `old` now belongs to those at `new`. Batches of an earlier project at
    /// that place are kept, under `old`.
    pub fn follow_rename(&self, old: &Path, new: &Path) -> io::Result<()> {
        let swap =
            |path: &Path, from: &Path, to: &Path| Some(to.join(path.strip_prefix(from).ok()?).components().collect());
        let mut places: Vec<(PathBuf, PathBuf)> = Vec::new();
        for root in self.roots() {
            if let Some(renamed) = swap(&root, old, new) {
                places.push((root, renamed));
            }
        }
        for (from, to) in &places {
            let ([here, there], parked) =
                ([from, to].map(|root| self.place_of(root)), self.place_of(to).with_extension("parked"));
            if !there.exists() {
                fs::rename(&here, &there)?;
            } else {
                remove_tree(&parked)?;
                fs::rename(&there, &parked)?;
                fs::rename(&here, &there)?;
                fs::rename(&parked, &here)?;
                relocate(&here, from, &|path| swap(path, new, old).unwrap_or_else(|| path.to_owned()))?;
            }
            let renamed = |path: &Path| {
                swap(path, old, new).or_else(|| swap(path, &here, &there)).unwrap_or_else(|| path.to_owned())
            };
            relocate(&there, to, &renamed)?;
        }
        Ok(())
    }
}

fn relocate(place: &Path, root: &Path, renamed: &dyn Fn(&Path) -> PathBuf) -> io::Result<()> {
    let journal = Journal::create(place)?;
    for (id, mut entry) in journal.entries()? {
        entry.relocate(renamed);
        journal.write(id, &entry)?;
    }
    stored::relocate(place, renamed)?;
    replace(&place.join("root"), &bytes_of(root))
}
