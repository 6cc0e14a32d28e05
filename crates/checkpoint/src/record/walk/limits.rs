//! How much a record holds at most.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::scan::Item;

pub(in crate::record) const FILE_BYTES: u64 = 2 << 30;
/// A longer file is never held in memory, and counts only towards [`LARGE_FILES_BYTES`], unless it is build output.
pub(crate) const LARGE_BYTES: u64 = 32 << 20;
/// For one root. The smallest are taken first.
pub(in crate::record) const LARGE_FILES_BYTES: u64 = 4 << 30;
pub(crate) const DEPTH: usize = 100;
pub(in crate::record) const IGNORED_FOLDER: Size = Size { entries: 5_000, bytes: 128 << 20 };
/// For each folder in an ignored one that is past its limit, and for all of those together.
pub(super) const PART_OF_OVERSIZED: Size = Size { entries: 200, bytes: 32 << 20 };
pub(super) const PARTS_OF_OVERSIZED: Size = Size { entries: 1_000, bytes: 128 << 20 };
pub(super) const NESTED_REPOSITORY: Size = Size { entries: 25_000, bytes: 512 << 20 };
pub(in crate::record) const GIT_FOLDER_ENTRIES: usize = 100_000;
pub(in crate::record) const TREE: Size = Size { entries: 250_000, bytes: 2 << 30 };
/// For a repository whose objects can't be linked, as on another file system.
pub(in crate::record) const COPIED_HISTORY_BYTES: u64 = 512 << 20;

#[derive(Clone, Copy)]
pub(in crate::record) struct Size {
    pub(in crate::record) entries: u64,
    pub(in crate::record) bytes: u64,
}

/// A running total against a limit.
pub(super) struct Tally {
    limit: Size,
    entries: AtomicU64,
    bytes: AtomicU64,
}

impl Tally {
    pub(super) fn new(limit: Size) -> Self {
        Self { limit, entries: AtomicU64::new(0), bytes: AtomicU64::new(0) }
    }

    pub(super) fn add(&self, size: Size) {
        self.entries.fetch_add(size.entries, Relaxed);
        self.bytes.fetch_add(size.bytes, Relaxed);
    }

    pub(super) fn add_entry(&self, item: Option<&Item>) {
        let bytes = if let Some(Item::Leaf(status)) = item { status.length } else { 0 };
        self.add(Size { entries: 1, bytes });
    }

    pub(super) fn total(&self) -> Size {
        Size { entries: self.entries.load(Relaxed), bytes: self.bytes.load(Relaxed) }
    }

    pub(super) fn most_entries(&self) -> usize {
        self.limit.entries as usize
    }

    pub(super) fn is_over(&self) -> bool {
        let total = self.total();
        total.entries > self.limit.entries || total.bytes > self.limit.bytes
    }
}
