//! Storing what a scan listed. Only files that are new to the store are read.

use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use gix_hash::ObjectId;
use gix_object::Kind;
use gix_object::tree::EntryKind;

use super::folder::{Folder, Status, Type};
use super::limits::FILE_BYTES;
use super::map;
use super::scan::{Item, Listing};
use crate::record::git::{Repository, attributes_convert};
use crate::record::objects::cache::{Cache, FolderKey};
use crate::record::objects::tree::{self, Entry};
use crate::record::objects::{Objects, chunks};
use crate::record::{LeftOut, Why};
use interlock_files::names::path_of;

pub(in crate::record) struct Saver<'a> {
    objects: &'a Objects,
    cache: &'a Cache,
    started: SystemTime,
    left_out: Mutex<Vec<LeftOut>>,
}

/// A folder that is opened only if something in it must be read.
struct Visit<'a> {
    outer: Option<(&'a Visit<'a>, &'a [u8])>,
    folder: OnceLock<Result<Folder, io::ErrorKind>>,
    path: PathBuf,
}

impl Visit<'_> {
    fn folder(&self) -> io::Result<&Folder> {
        let open = || {
            let (outer, name) = self.outer.ok_or(io::ErrorKind::NotFound)?;
            outer.folder().and_then(|folder| folder.enter(name)).map_err(|error| error.kind())
        };
        self.folder.get_or_init(open).as_ref().map_err(|kind| (*kind).into())
    }
}

/// The repository whose index may say what is in a folder's files, and that folder's path in it.
type Staged<'a> = Option<(&'a Repository, Vec<u8>)>;

impl<'a> Saver<'a> {
    pub(in crate::record) fn new(objects: &'a Objects, cache: &'a Cache) -> Self {
        Self { objects, cache, started: SystemTime::now(), left_out: Mutex::default() }
    }

    fn leave_out(&self, left_out: LeftOut) {
        self.left_out.lock().unwrap_or_else(PoisonError::into_inner).push(left_out);
    }

    pub(in crate::record) fn left_out(self) -> Vec<LeftOut> {
        let mut left_out = self.left_out.into_inner().unwrap_or_else(PoisonError::into_inner);
        left_out.sort_by(|a, b| a.path.cmp(&b.path));
        left_out
    }

    pub(in crate::record) fn root(
        &self,
        folder: Folder,
        listing: &Listing,
        repository: Option<&Repository>,
    ) -> io::Result<ObjectId> {
        let staged = repository.filter(|it| self.cache.len() == 0 && !it.converts()).map(|it| (it, it.prefix.clone()));
        self.tree(&Visit { outer: None, folder: Ok(folder).into(), path: PathBuf::new() }, listing, staged)
    }

    fn tree<'t>(&self, visit: &Visit<'_>, listing: &'t Listing, staged: Staged<'_>) -> io::Result<ObjectId> {
        let converts = |name: &[u8]| {
            let read = || visit.folder()?.read(name);
            name == b".gitattributes" && !read().is_ok_and(|(_, text)| !attributes_convert(&text))
        };
        let staged = staged.filter(|_| !listing.0.iter().any(|(name, _)| converts(name)));
        let (leaves, others): (Vec<_>, Vec<_>) = listing.0.iter().partition(|(_, item)| matches!(item, Item::Leaf(_)));
        let store_all = |items: &[&'t (Vec<u8>, Item)]| {
            let entries = map(items, |(name, item)| self.entry(visit, name, item, &staged));
            entries.into_iter().filter_map(Result::transpose).collect::<io::Result<Vec<_>>>()
        };
        let (mut entries, mut key, mut is_settled) = (store_all(&others)?, FolderKey::default(), true);
        entries.iter().for_each(|(name, entry)| key.add_folder(name, entry.mode, entry.id));
        for (name, item) in &leaves {
            if let Item::Leaf(status) = item {
                key.add_leaf(name, status.key());
                is_settled &= status.is_settled(self.started);
            }
        }
        let key = key.finish();
        let known = self.cache.get(key);
        if let Some(id) = known.filter(|_| !self.cache.is_pruning()) {
            return Ok(id);
        }
        let files = store_all(&leaves)?;
        // A file that changed after the scan has another status by now, which no later listing shares with this one.
        let is_whole = is_settled && files.len() == leaves.len();
        entries.extend(files);
        let id = tree::put(self.objects, Some(self.cache), entries)?;
        if is_whole && known.is_none() {
            self.cache.insert(key, id);
        }
        Ok(id)
    }

    fn entry<'n>(
        &self,
        visit: &Visit<'_>,
        name: &'n [u8],
        item: &Item,
        staged: &Staged<'_>,
    ) -> io::Result<Option<(&'n [u8], Entry)>> {
        let path = || visit.path.join(path_of(name));
        let outcome = match item {
            Item::LeftOut(why) => Err(Some(*why)),
            Item::Leaf(status) => self.leaf(visit, name, status, staged)?,
            Item::Folder { mode, listing } => {
                let inner = Visit { outer: Some((visit, name)), folder: OnceLock::new(), path: path() };
                let staged = staged.as_ref().map(|(it, prefix)| (*it, [prefix, name, &b"/"[..]].concat()));
                Ok(Entry {
                    kind: EntryKind::Tree,
                    mode: *mode,
                    modified: None,
                    id: self.tree(&inner, listing, staged)?,
                })
            }
        };
        if let Err(Some(why)) = outcome {
            self.leave_out(LeftOut::new(path(), why));
        }
        Ok(outcome.ok().map(|entry| (name, entry)))
    }

    fn leaf(&self, visit: &Visit<'_>, name: &[u8], status: &Status, staged: &Staged<'_>) -> io::Result<Outcome> {
        if let Some(id) = self.cache.get(status.key()) {
            return Ok(Ok(entry(status, id)));
        }
        // Converting line endings or `$Id$` changes the length, and the length also shows that the blob is here.
        let from_index = staged.as_ref().filter(|_| status.kind == Type::File).and_then(|(repository, prefix)| {
            let id = repository.staged_blob(&[prefix, name].concat(), status)?;
            (self.objects.history.length(id)? == status.length).then_some(id)
        });
        let (status, id) = match from_index {
            Some(id) => (*status, id),
            None => {
                match visit.folder().map_or_else(|error| Ok(Err(error)), |it| store(self.objects, it, name, status))? {
                    Ok(stored) => stored,
                    Err(error) => return Ok(Err(why_not(&error))),
                }
            }
        };
        if status.is_settled(self.started) {
            self.cache.insert(status.key(), id);
        }
        Ok(Ok(entry(&status, id)))
    }
}

/// An entry, or why there is none. One that has gone needs no reason.
pub(super) type Outcome = Result<Entry, Option<Why>>;

/// Stores a file or a link. The outer error is the store's, and the inner one the file's.
pub(super) fn store(
    objects: &Objects,
    folder: &Folder,
    name: &[u8],
    status: &Status,
) -> io::Result<io::Result<(Status, ObjectId)>> {
    if status.length <= chunks::LEAST_BYTES {
        return match content(folder, name, status) {
            Ok((status, bytes)) => Ok(Ok((status, objects.put(Kind::Blob, &bytes)?))),
            Err(error) => Ok(Err(error)),
        };
    }
    match folder.file(name) {
        Ok((status, _)) if status.kind != Type::File => Ok(Err(io::ErrorKind::InvalidInput.into())),
        Ok((status, _)) if status.length > FILE_BYTES || !objects.has_room_for(status.length) => {
            Ok(Err(io::ErrorKind::FileTooLarge.into()))
        }
        Ok((status, file)) => {
            let id = objects.put_large(file, status.length)?;
            Ok(id.map(|id| (status, id)).ok_or_else(|| io::ErrorKind::UnexpectedEof.into()))
        }
        Err(error) => Ok(Err(error)),
    }
}

pub(super) fn content(folder: &Folder, name: &[u8], status: &Status) -> io::Result<(Status, Vec<u8>)> {
    if status.kind == Type::Link { Ok((*status, folder.link(name)?)) } else { folder.read(name) }
}

pub(super) fn entry(status: &Status, id: ObjectId) -> Entry {
    match status.kind {
        Type::Link => Entry { kind: EntryKind::Link, mode: 0o777, modified: None, id },
        _ => Entry { kind: EntryKind::Blob, mode: status.mode, modified: status.modified_nanos(), id },
    }
}

pub(super) fn why_not(error: &io::Error) -> Option<Why> {
    match error.kind() {
        io::ErrorKind::NotFound => None,
        io::ErrorKind::FileTooLarge => Some(Why::TooLarge),
        _ => Some(Why::Unreadable),
    }
}
