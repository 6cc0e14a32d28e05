//! What earlier records stored, so that the next need not read it again: a sorted table from the digest of a file's
//! status, or of a folder's listing, to its object. Every object in it is in the store. Losing the table costs only time.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use gix_hash::ObjectId;
use sha1::{Digest, Sha1};
use siphasher::sip128::SipHasher13;

use crate::store::replace;

pub(in crate::record) type Key = u128;
type Row = [u8; 36];
const FILE: &str = "seen";
/// For git's own files.
const SPARE_ROWS: usize = 2_000;

pub(in crate::record) fn key(bytes: &[u8]) -> Key {
    SipHasher13::new().hash(bytes).as_u128()
}

/// The key of a folder's tree, from each name with its file's status or its own tree. A command chooses the names, so
/// this is a hash that it can't steer.
#[derive(Default)]
pub(in crate::record) struct FolderKey(Vec<u8>);

impl FolderKey {
    pub(in crate::record) fn add_leaf(&mut self, name: &[u8], status: Key) {
        [name, b"\0", &status.to_le_bytes()].iter().for_each(|part| self.0.extend_from_slice(part));
    }

    pub(in crate::record) fn add_folder(&mut self, name: &[u8], mode: u32, tree: ObjectId) {
        [name, b"/", &mode.to_le_bytes(), tree.as_bytes()].iter().for_each(|part| self.0.extend_from_slice(part));
    }

    pub(in crate::record) fn finish(self) -> Key {
        Sha1::digest(self.0).first_chunk().map_or(0, |start| Key::from_be_bytes(*start))
    }
}

pub(in crate::record) struct Cache {
    old: Vec<u8>,
    /// For each of its rows.
    was_used: Vec<AtomicBool>,
    new: Mutex<Vec<(Key, ObjectId)>>,
    is_pruning: AtomicBool,
}

impl Cache {
    pub(in crate::record) fn load(place: &Path) -> Self {
        let mut old = std::fs::read(place.join(FILE)).unwrap_or_default();
        let is_whole = old.split_last_chunk().is_some_and(|(rows, sum)| key(rows).to_be_bytes() == *sum);
        old.truncate(if is_whole { old.len() - size_of::<Key>() } else { 0 });
        let was_used = (0..old.len() / size_of::<Row>()).map(|_| AtomicBool::new(false)).collect();
        Self { old, was_used, new: Mutex::default(), is_pruning: AtomicBool::new(false) }
    }

    /// The same as `len`, without reading it.
    pub(in crate::record) fn len_at(place: &Path) -> usize {
        place.join(FILE).metadata().map_or(0, |it| it.len() as usize / size_of::<Row>())
    }

    /// Once most rows must be stale for so many entries, only those that are used from here on are saved.
    pub(in crate::record) fn prune_for(&self, entries: usize) {
        self.is_pruning.store(self.len() > 3 * entries + SPARE_ROWS, Ordering::Relaxed);
    }

    pub(in crate::record) fn is_pruning(&self) -> bool {
        self.is_pruning.load(Ordering::Relaxed)
    }

    fn rows(&self) -> &[Row] {
        self.old.as_chunks().0
    }

    pub(in crate::record) fn len(&self) -> usize {
        self.rows().len()
    }

    pub(in crate::record) fn get(&self, key: Key) -> Option<ObjectId> {
        // Keys are spread evenly, so a row is nearly always within a few standard deviations of this place.
        let (rows, reach) = (self.rows(), 2 * self.len().isqrt() + 1);
        let likeliest = (((key >> 64) * rows.len() as u128) >> 64) as usize;
        let search = |from: usize, to: usize| {
            let part = rows.get(from..to.min(rows.len()))?;
            let is_within = key_of(part.first()?) <= key && key <= key_of(part.last()?);
            is_within.then(|| part.binary_search_by_key(&key, key_of).ok().map(|at| from + at))
        };
        let at = search(likeliest.saturating_sub(reach), likeliest + reach).or_else(|| search(0, rows.len()))??;
        self.was_used.get(at)?.store(true, Ordering::Relaxed);
        id_in(rows.get(at)?)
    }

    pub(in crate::record) fn insert(&self, key: Key, id: ObjectId) {
        self.new.lock().unwrap_or_else(PoisonError::into_inner).push((key, id));
    }

    /// Stores an object, unless the last record did.
    pub(in crate::record) fn once(&self, id: ObjectId, store: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let key = key(id.as_bytes());
        if self.get(key).is_none() {
            store()?;
            self.insert(key, id);
        }
        Ok(())
    }

    pub(in crate::record) fn save(&self, place: &Path) -> io::Result<()> {
        let mut new = self.new.lock().unwrap_or_else(PoisonError::into_inner);
        if new.is_empty() && !self.is_pruning() {
            return Ok(());
        }
        new.sort_unstable_by_key(|(key, _)| *key);
        new.dedup_by_key(|(key, _)| *key);
        let (mut new, mut bytes) =
            (new.iter().peekable(), Vec::with_capacity(self.old.len() + (new.len() + 1) * size_of::<Row>()));
        for (row, was_used) in self.rows().iter().zip(&self.was_used) {
            let mut is_kept = was_used.load(Ordering::Relaxed) || !self.is_pruning();
            while let Some((key, id)) = new.next_if(|(key, _)| *key <= key_of(row)) {
                bytes.extend(key.to_be_bytes().iter().chain(id.as_bytes()));
                is_kept &= *key != key_of(row);
            }
            bytes.extend_from_slice(if is_kept { row } else { &[] });
        }
        new.for_each(|(key, id)| bytes.extend(key.to_be_bytes().iter().chain(id.as_bytes())));
        write(place, bytes)
    }

    pub(super) fn retain(&self, place: &Path, is_kept: impl Fn(ObjectId) -> bool) -> io::Result<()> {
        let rows = self.rows().iter().filter(|row| id_in(row).is_some_and(&is_kept));
        // On a full disk the table goes, so that the collection can still make room.
        write(place, rows.flatten().copied().collect()).or_else(|error| match std::fs::remove_file(place.join(FILE)) {
            Err(other) if other.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        })
    }
}

fn key_of(row: &Row) -> Key {
    row.first_chunk().map_or(0, |key| Key::from_be_bytes(*key))
}

fn id_in(row: &Row) -> Option<ObjectId> {
    row.last_chunk().map(|id| ObjectId::Sha1(*id))
}

fn write(place: &Path, mut bytes: Vec<u8>) -> io::Result<()> {
    bytes.extend(key(&bytes).to_be_bytes());
    replace(&place.join(FILE), &bytes)
}
