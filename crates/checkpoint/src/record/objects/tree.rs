//! A folder as a git tree. Git's own modes hold one permission bit, so each name starts with the full mode in octal, and a
//! file's with its time in hexadecimal nanoseconds: `0600:18f3a2c4d5e6f700 .env`. An empty folder is an entry for the empty tree.

use std::collections::BTreeMap;
use std::io;

use bstr::ByteSlice;
use gix_hash::ObjectId;
use gix_object::tree::{EntryKind, EntryRef};
use gix_object::{Kind, TreeRef, WriteTo};

use super::cache::Cache;
use super::{HASH, Objects, id_of};

#[derive(Clone, Copy, Debug, Eq)]
pub(crate) enum Node {
    File { blob: ObjectId, mode: u32, modified: Option<u64> },
    Link { blob: ObjectId },
    Folder { mode: u32 },
}

/// A new time alone is no change.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { blob: a, mode: m, .. }, Self::File { blob: b, mode: n, .. }) => (a, m) == (b, n),
            (Self::Link { blob: a }, Self::Link { blob: b }) => a == b,
            (Self::Folder { mode: m }, Self::Folder { mode: n }) => m == n,
            _ => false,
        }
    }
}

impl Node {
    /// An ordinary file's content.
    pub(crate) fn blob(self) -> Option<ObjectId> {
        if let Self::File { blob, .. } = self { Some(blob) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::record) struct Entry {
    pub(in crate::record) kind: EntryKind,
    pub(in crate::record) mode: u32,
    pub(in crate::record) modified: Option<u64>,
    pub(in crate::record) id: ObjectId,
}

impl Entry {
    pub(in crate::record) fn node(self) -> Node {
        match self.kind {
            EntryKind::Tree => Node::Folder { mode: self.mode },
            EntryKind::Link => Node::Link { blob: self.id },
            _ => Node::File { blob: self.id, mode: self.mode, modified: self.modified },
        }
    }

    pub(in crate::record) fn tree(self) -> Option<ObjectId> {
        (self.kind == EntryKind::Tree).then_some(self.id)
    }
}

pub(in crate::record) fn encode(mut entries: Vec<EntryRef<'_>>) -> io::Result<Vec<u8>> {
    entries.sort();
    let mut bytes = Vec::with_capacity(entries.len() * 56);
    TreeRef { entries }.write_to(&mut bytes)?;
    Ok(bytes)
}

pub(in crate::record) fn put(
    objects: &Objects,
    cache: Option<&Cache>,
    entries: Vec<(&[u8], Entry)>,
) -> io::Result<ObjectId> {
    let prefix = |mode: u32| [9, 6, 3, 0].map(|shift| b'0' + (mode >> shift & 7) as u8);
    let names: Vec<_> = entries
        .iter()
        .map(|(name, entry)| {
            let mut text = Vec::with_capacity(name.len() + 22);
            text.extend(prefix(entry.mode));
            if let Some(time) = entry.modified {
                text.push(b':');
                text.extend(
                    (0..16).rev().filter_map(|digit| b"0123456789abcdef".get((time >> (digit * 4) & 15) as usize)),
                );
            }
            text.push(b' ');
            text.extend(*name);
            text
        })
        .collect();
    let entries = entries.iter().zip(&names);
    let bytes = encode(
        entries
            .map(|((_, it), name)| EntryRef { mode: it.kind.into(), filename: name.as_bstr(), oid: &it.id })
            .collect(),
    )?;
    let id = id_of(Kind::Tree, &bytes)?;
    match cache {
        Some(cache) => cache.once(id, || objects.put_as(id, Kind::Tree, &bytes))?,
        None => objects.put_as(id, Kind::Tree, &bytes)?,
    }
    Ok(id)
}

pub(in crate::record) fn get(objects: &Objects, id: Option<ObjectId>) -> io::Result<BTreeMap<Vec<u8>, Entry>> {
    let Some(id) = id else { return Ok(BTreeMap::new()) };
    let bytes = objects.get(id)?;
    let read = |entry: &EntryRef<'_>| {
        let (mode, name) = entry.filename.split_once_str(" ")?;
        let (mode, time) = mode.to_str().ok().map(|mode| mode.split_once(':').unwrap_or((mode, "")))?;
        let (mode, modified) = (u32::from_str_radix(mode, 8).ok()?, u64::from_str_radix(time, 16).ok());
        let is_name = !matches!(name, b"" | b"." | b"..") && !name.contains(&b'/');
        is_name.then(|| (name.to_vec(), Entry { kind: entry.mode.kind(), mode, modified, id: entry.oid.to_owned() }))
    };
    let entries = TreeRef::from_bytes(&bytes, HASH).ok().and_then(|tree| tree.entries.iter().map(read).collect());
    entries.ok_or_else(|| io::Error::other(format!("the checkpoints' tree {id} is damaged")))
}
