//! A project's batches on disk, one JSON file each. A file appears whole or not at all, so nothing is locked.

use std::fs;
use std::hash::Hasher;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use interlock_files::owner_only::create_folder;
use serde::Serialize;
use tempfile::NamedTempFile;

use super::Id;

use super::entry::Entry;

pub(super) const FOLDER: &str = "journal-1";
const LAST_ID: &str = "last";
const UNDO_LOCK: &str = "undo.lock";

pub(crate) struct Journal {
    pub(crate) folder: PathBuf,
}

impl Journal {
    pub(super) fn create(project_folder: &Path) -> io::Result<Self> {
        let folder = project_folder.join(FOLDER);
        create_folder(&folder)?;
        Ok(Self { folder })
    }

    pub(super) fn path(&self, id: Id) -> PathBuf {
        self.folder.join(format!("{id}.json"))
    }

    fn key_path(&self, key: &str) -> PathBuf {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(key.as_bytes());
        self.folder.join(format!("key-{:016x}", hasher.finish()))
    }

    fn draft(&self, content: &impl Serialize) -> io::Result<NamedTempFile> {
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec(content)?)?;
        Ok(file)
    }

    /// Stores the entry under the next free id.
    pub(crate) fn add(&self, entry: &Entry) -> io::Result<Id> {
        let last = self.folder.join(LAST_ID);
        let mut id = match read_id(&last) {
            Some(id) => id,
            None => self.ids()?.first().copied().unwrap_or(Id(0)),
        };
        let mut draft = self.draft(entry)?;
        loop {
            id =
                Id(id.0.checked_add(1).ok_or_else(|| io::Error::other("the checkpoint journal has run out of ids"))?);
            match draft.persist_noclobber(self.path(id)) {
                Ok(_) => break,
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => draft = taken.file,
                Err(failed) => return Err(failed.error),
            }
        }
        if read_id(&last) < Some(id) {
            // Only a hint for where to start, so it is overwritten in place.
            private_file(&last)?.write_all(format!("{:020}", id.0).as_bytes())?;
        }
        if let Some(key) = &entry.key {
            self.draft(&id)?.persist(self.key_path(key))?;
        }
        Ok(id)
    }

    pub(crate) fn write(&self, id: Id, entry: &Entry) -> io::Result<()> {
        self.draft(entry)?.persist(self.path(id))?;
        Ok(())
    }

    pub(crate) fn read(&self, id: Id) -> io::Result<Entry> {
        let bytes = fs::read(self.path(id)).map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::new(ErrorKind::NotFound, format!("there is no batch {id}")),
            _ => error,
        })?;
        serde_json::from_slice(&bytes)
            .map_err(|error| io::Error::new(ErrorKind::InvalidData, format!("batch {id} is damaged: {error}")))
    }

    /// The latest batch that was begun with this key, if it is still open.
    pub(crate) fn find_open(&self, key: &str) -> Option<Id> {
        let id = read_id(&self.key_path(key))?;
        self.read(id).is_ok_and(|entry| entry.is_open() && entry.key.as_deref() == Some(key)).then_some(id)
    }

    /// Newest first.
    pub(crate) fn ids(&self) -> io::Result<Vec<Id>> {
        let names = fs::read_dir(&self.folder)?.flatten().map(|file| file.file_name());
        let mut ids: Vec<Id> = names.filter_map(|name| name.to_str()?.strip_suffix(".json")?.parse().ok()).collect();
        ids.sort_unstable_by(|a, b| b.cmp(a));
        Ok(ids)
    }

    /// The numbers that later batches may have, oldest first. The folder is not listed.
    pub(crate) fn ids_after(&self, id: Id) -> impl Iterator<Item = Id> {
        let last = read_id(&self.folder.join(LAST_ID)).or_else(|| self.ids().ok()?.first().copied());
        (id.0.saturating_add(1)..).map(Id).take_while(move |id| Some(*id) <= last || self.path(*id).exists())
    }

    /// Newest first, without the damaged ones.
    pub(crate) fn entries(&self) -> io::Result<impl Iterator<Item = (Id, Entry)>> {
        Ok(self.ids()?.into_iter().filter_map(|id| Some((id, self.read(id).ok()?))))
    }

    /// Keys, drafts that a killed process left, and entries.
    pub(super) fn disposable_files(&self) -> io::Result<impl Iterator<Item = PathBuf>> {
        let files = fs::read_dir(&self.folder)?.flatten();
        Ok(files.filter(|file| file.file_name() != LAST_ID && file.file_name() != UNDO_LOCK).map(|file| file.path()))
    }

    /// Held while an undo runs. The system releases it when the process ends, however that happens.
    pub(crate) fn lock_for_undo(&self) -> io::Result<fs::File> {
        let file = private_file(&self.folder.join(UNDO_LOCK))?;
        for _ in 0..200 {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(fs::TryLockError::WouldBlock) => std::thread::sleep(std::time::Duration::from_millis(10)),
                Err(fs::TryLockError::Error(error)) => return Err(error),
            }
        }
        Err(io::Error::new(ErrorKind::ResourceBusy, "another undo is running in this project"))
    }
}

fn read_id(path: &Path) -> Option<Id> {
    fs::read_to_string(path).ok()?.parse().ok()
}

/// Opens for writing, without emptying it.
pub(super) fn private_file(path: &Path) -> io::Result<fs::File> {
    interlock_files::owner_only::file().write(true).create(true).truncate(false).open(path)
}
