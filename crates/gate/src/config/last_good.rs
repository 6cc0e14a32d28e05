//! Keeps a copy of each config file as it last parsed, so that a new process has its settings if the file breaks.

use std::cmp::Reverse;
use std::fs;
use std::hash::Hasher;
use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};

use super::file::MAX_BYTES;
use interlock_files::owner_only;

/// For each folder of copies.
const MAX_COPIES: usize = 200;

pub(super) struct LastGood {
    folder: Utf8PathBuf,
    copy: Utf8PathBuf,
    /// Starts the copy and names its original, so that two paths with the same hash never share settings.
    heading: String,
}

impl LastGood {
    pub(super) fn new(folder: Utf8PathBuf, original: &Utf8Path) -> Self {
        // `a/./b` and `a//b` are the same file as `a/b`.
        let original: Utf8PathBuf = original.components().collect();
        let mut hash = fnv::FnvHasher::default();
        hash.write(original.as_str().as_bytes());
        Self { copy: folder.join(format!("{:016x}", hash.finish())), folder, heading: format!("// {original:?}\n") }
    }

    pub(super) fn read(&self) -> Option<Vec<u8>> {
        let stored =
            interlock_files::read_bytes(self.copy.as_std_path(), MAX_BYTES + self.heading.len() as u64).ok()?;
        stored.strip_prefix(self.heading.as_bytes()).map(<[u8]>::to_vec)
    }

    /// Makes the copy hold `content`, and tells whether it does.
    pub(super) fn keep(&self, content: &[u8]) -> bool {
        if self.read().as_deref() == Some(content) {
            return true;
        }
        let written = self.write(content).inspect_err(|error| {
            tracing::warn!(%error, "the last good configuration can't be kept");
            // An outdated copy could bring back settings that the person has since tightened.
            self.forget();
        });
        written.is_ok()
    }

    pub(super) fn forget(&self) {
        drop(fs::remove_file(&self.copy));
    }

    fn write(&self, content: &[u8]) -> io::Result<()> {
        owner_only::create_folder(&self.folder)?;
        if !self.copy.exists() {
            self.make_room()?;
        }
        // A temporary file is made readable by its owner alone.
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&[self.heading.as_bytes(), content].concat())?;
        file.persist(&self.copy)?;
        Ok(())
    }

    /// Removes the oldest copies. A file that is still in use gets a new one when the next process reads it.
    fn make_room(&self) -> io::Result<()> {
        let mut copies: Vec<_> = fs::read_dir(&self.folder)?.flatten().collect();
        copies.sort_by_cached_key(|copy| Reverse(copy.metadata().and_then(|file| file.modified()).ok()));
        for copy in copies.iter().skip(MAX_COPIES - 1) {
            // Another process may have removed it already.
            drop(fs::remove_file(copy.path()));
        }
        Ok(())
    }
}
