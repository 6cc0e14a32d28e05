//! Large files, cut where their content says, so that a small change adds little.
//!
//! Such a file has the id of a git blob like any other. `lists/ID` holds its length and the ids of its chunks.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use fastcdc::v2020::StreamCDC;
use gix_hash::ObjectId;
use interlock_files::{entries, owner_only};
use sha1::{Digest, Sha1};

use crate::store::replace;

/// A longer file is stored in chunks.
pub(in crate::record) const LEAST_BYTES: u64 = 1 << 20;
const LISTS: &str = "lists";

pub(super) struct Chunks(pub(super) PathBuf);

/// Works out a blob's id as its content is written to it.
pub(crate) struct BlobHasher(Sha1);

impl BlobHasher {
    pub(crate) fn new(length: u64) -> Self {
        Self(Sha1::new_with_prefix(format!("blob {length}\0")))
    }

    pub(crate) fn id(self) -> ObjectId {
        ObjectId::Sha1(self.0.finalize().into())
    }

    /// The id of all that is in a file.
    pub(crate) fn of(mut file: impl Read, length: u64) -> io::Result<ObjectId> {
        let mut hasher = Self::new(length);
        io::copy(&mut file, &mut hasher.0)?;
        Ok(hasher.id())
    }
}

impl Chunks {
    fn list_path(&self, id: ObjectId) -> PathBuf {
        self.0.join(LISTS).join(id.to_string())
    }

    fn chunk_path(&self, id: [u8; 20]) -> PathBuf {
        let name = ObjectId::Sha1(id).to_string();
        self.0.join(name.get(..1).unwrap_or_default()).join(&name)
    }

    fn list(&self, id: ObjectId) -> Option<(u64, Vec<[u8; 20]>)> {
        let bytes = fs::read(self.list_path(id)).ok()?;
        let (length, ids) = bytes.split_first_chunk()?;
        Some((u64::from_be_bytes(*length), ids.as_chunks().0.to_vec()))
    }

    pub(super) fn has(&self, id: ObjectId) -> bool {
        self.list_path(id).metadata().is_ok_and(|it| it.len() > 0)
    }

    pub(super) fn length(&self, id: ObjectId) -> Option<u64> {
        self.list(id).map(|(length, _)| length)
    }

    /// Stores the first `length` bytes. `None` if they can't all be read.
    pub(super) fn put(&self, file: File, length: u64) -> io::Result<Option<ObjectId>> {
        let write = |path: &Path, bytes: &[u8]| {
            // A power cut can leave a short file.
            if path.metadata().is_ok_and(|it| it.len() == bytes.len() as u64) {
                return Ok(());
            }
            path.parent().map(owner_only::create_folder).transpose()?;
            replace(path, bytes)
        };
        let (mut whole, mut list, mut read) = (BlobHasher::new(length), length.to_be_bytes().to_vec(), 0);
        for chunk in StreamCDC::new(file.take(length), 16 << 10, 64 << 10, 256 << 10) {
            let Ok(chunk) = chunk else { return Ok(None) };
            let id: [u8; 20] = Sha1::digest(&chunk.data).into();
            write(&self.chunk_path(id), &chunk.data)?;
            whole.0.update(&chunk.data);
            list.extend(id);
            read += chunk.data.len() as u64;
        }
        if read != length {
            return Ok(None);
        }
        let id = whole.id();
        write(&self.list_path(id), &list).map(|()| Some(id))
    }

    /// Tells whether the file is here. It fails if what it wrote is not the file's content.
    pub(super) fn copy_to(&self, id: ObjectId, target: &mut dyn Write) -> io::Result<bool> {
        let Some((length, chunks)) = self.list(id) else { return Ok(false) };
        let mut whole = BlobHasher::new(length);
        for chunk in chunks {
            let bytes = fs::read(self.chunk_path(chunk))?;
            whole.0.update(&bytes);
            target.write_all(&bytes)?;
        }
        if whole.id() == id {
            Ok(true)
        } else {
            Err(io::Error::other(format!("the checkpoints' copy of {id} is damaged")))
        }
    }

    pub(super) fn sweep(&self, is_kept: impl Fn(ObjectId) -> bool) -> io::Result<()> {
        let mut kept = HashSet::new();
        for list in entries(&self.0.join(LISTS)) {
            match list.file_name().to_string_lossy().parse().ok().filter(|id| is_kept(*id)).and_then(|id| self.list(id))
            {
                Some((_, chunks)) => kept.extend(chunks.into_iter().map(|chunk| self.chunk_path(chunk))),
                None => fs::remove_file(list.path())?,
            }
        }
        let folders = entries(&self.0).filter(|folder| folder.file_name() != LISTS);
        let chunks = folders.flat_map(|folder| entries(&folder.path())).map(|chunk| chunk.path());
        chunks.filter(|chunk| !kept.contains(chunk)).try_for_each(fs::remove_file)
    }
}
