//! A root's git objects: those that recording wrote, and those linked from the person's repository.

pub(super) mod cache;
pub(super) mod chunks;
pub(super) mod garbage;
pub(super) mod tree;

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gix_features::zlib::Inflate;
use gix_hash::ObjectId;
use gix_object::{Kind, Write};
use gix_pack::Bundle;
use interlock_files::entries;
use interlock_files::owner_only::create_folder;

use self::chunks::Chunks;
use super::LARGE_BYTES;

pub(super) const HASH: gix_hash::Kind = gix_hash::Kind::Sha1;

thread_local! {
    static INFLATE: RefCell<Inflate> = RefCell::default();
}

pub(super) fn id_of(kind: Kind, bytes: &[u8]) -> io::Result<ObjectId> {
    gix_object::compute_hash(HASH, kind, bytes).map_err(io::Error::other)
}

pub(super) struct Objects {
    pub(super) own: Database,
    pub(super) history: Database,
    chunks: Chunks,
}

impl Objects {
    pub(super) fn at(place: &Path) -> Self {
        Self {
            own: Database::at(place.join("objects")),
            history: Database::at(place.join("git-objects")),
            chunks: Chunks(place.join("chunks")),
        }
    }

    pub(super) fn put(&self, kind: Kind, bytes: &[u8]) -> io::Result<ObjectId> {
        let id = id_of(kind, bytes)?;
        self.put_as(id, kind, bytes)?;
        Ok(id)
    }

    pub(super) fn put_as(&self, id: ObjectId, kind: Kind, bytes: &[u8]) -> io::Result<()> {
        if self.has(id) { Ok(()) } else { self.own.write(id, kind, bytes) }
    }

    pub(super) fn has(&self, id: ObjectId) -> bool {
        self.history.has(id) || self.own.has(id) || self.chunks.has(id)
    }

    /// `None` if the file ends before `length`.
    pub(super) fn put_large(&self, file: File, length: u64) -> io::Result<Option<ObjectId>> {
        self.chunks.put(file, length)
    }

    /// The disk's last twentieth, or gibibyte, is left to the person.
    pub(super) fn has_room_for(&self, bytes: u64) -> bool {
        crate::room::space(self.own.folder()).is_none_or(|(free, total)| free >= bytes + (total / 20).min(1 << 30))
    }

    pub(super) fn length(&self, id: ObjectId) -> Option<u64> {
        self.own.length(id).or_else(|| self.chunks.length(id)).or_else(|| self.history.length(id))
    }

    fn find(&self, id: ObjectId) -> io::Result<Option<(Kind, Vec<u8>)>> {
        self.history.find(id)?.map_or_else(|| self.own.find(id), |found| Ok(Some(found)))
    }

    /// Content that is small enough to hold in memory.
    pub(super) fn get(&self, id: ObjectId) -> io::Result<Vec<u8>> {
        if let Some((_, bytes)) = self.find(id)? {
            return Ok(bytes);
        }
        if self.chunks.length(id) > Some(LARGE_BYTES) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut bytes = Vec::new();
        self.copy_to(id, &mut bytes).map(|()| bytes)
    }

    pub(super) fn copy_to(&self, id: ObjectId, target: &mut dyn io::Write) -> io::Result<()> {
        if self.chunks.copy_to(id, target)? {
            return Ok(());
        }
        let missing = || io::Error::new(io::ErrorKind::NotFound, format!("the checkpoints no longer hold object {id}"));
        let (kind, bytes) = self.find(id)?.ok_or_else(missing)?;
        // A write to one of git's files in place reaches the store's link to it too.
        if id_of(kind, &bytes)? != id {
            return Err(io::Error::other(format!("the checkpoints' copy of {id} is damaged")));
        }
        target.write_all(&bytes)
    }
}

/// One objects folder in git's layout. Its packs are listed at first use.
pub(super) struct Database {
    loose: gix_odb::loose::Store,
    packs: OnceLock<Vec<Bundle>>,
    made: OnceLock<()>,
}

impl Database {
    fn at(folder: PathBuf) -> Self {
        Self { loose: gix_odb::loose::Store::at(folder, HASH, None), packs: OnceLock::new(), made: OnceLock::new() }
    }

    pub(super) fn folder(&self) -> &Path {
        self.loose.path()
    }

    fn packs(&self) -> &[Bundle] {
        self.packs.get_or_init(|| {
            let paths = entries(&self.folder().join("pack")).map(|entry| entry.path());
            let indexes = paths.filter(|path| path.extension().is_some_and(|it| it == "idx"));
            indexes.filter_map(|path| Bundle::at(path, HASH).ok()).collect()
        })
    }

    pub(super) fn has(&self, id: ObjectId) -> bool {
        // A power cut can leave an empty file.
        self.packs().iter().any(|pack| pack.index.lookup(id).is_some())
            || self.loose.object_path(&id).metadata().is_ok_and(|it| it.len() > 0)
    }

    pub(super) fn write(&self, id: ObjectId, kind: Kind, bytes: &[u8]) -> io::Result<()> {
        if self.made.get().is_none() {
            create_folder(self.folder())?;
            self.made.get_or_init(|| ());
        }
        let error = match self.loose.write_buf_with_known_id(kind, bytes, id) {
            Ok(_) => return Ok(()),
            Err(error) => error,
        };
        // The innermost cause is the one that says "no space left".
        let outer: &(dyn std::error::Error + 'static) = &*error;
        let cause = std::iter::successors(Some(outer), |it| it.source()).last().unwrap_or(outer);
        let kind = cause.downcast_ref::<io::Error>().map_or(io::ErrorKind::Other, io::Error::kind);
        Err(io::Error::new(kind, format!("writing to {} failed: {cause}", self.folder().display())))
    }

    fn find(&self, id: ObjectId) -> io::Result<Option<(Kind, Vec<u8>)>> {
        let mut buffer = Vec::new();
        for pack in self.packs() {
            let found = INFLATE.with_borrow_mut(|inflate| {
                let found = pack.find(&id, &mut buffer, inflate, &mut gix_pack::cache::Never);
                found.map(|found| found.map(|(object, _)| (object.kind, object.data.to_vec())))
            });
            if let Some(found) = found.map_err(io::Error::other)? {
                return Ok(Some(found));
            }
        }
        let kind = self.loose.try_find(&id, &mut buffer).map_err(io::Error::other)?.map(|object| object.kind);
        Ok(kind.map(|kind| (kind, buffer)))
    }

    /// The length of an object's content, if it is here.
    pub(super) fn length(&self, id: ObjectId) -> Option<u64> {
        let Some((pack, at)) = self.packs().iter().find_map(|pack| Some((pack, pack.index.lookup(id)?))) else {
            return Some(self.loose.try_header(&id).ok()??.0);
        };
        let entry = |at| pack.pack.entry(pack.index.pack_offset_at_index(at)).ok();
        let base = |id: &gix_hash::oid| {
            Some(gix_pack::data::decode::header::ResolvedBase::InPack(entry(pack.index.lookup(id)?)?))
        };
        INFLATE.with_borrow_mut(|inflate| Some(pack.pack.decode_header(entry(at)?, inflate, &base).ok()?.object_size))
    }
}
