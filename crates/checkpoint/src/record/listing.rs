//! Reading many of a record's paths at once.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::compare::entry_at;
use super::objects::Objects;
use super::objects::tree::{self, Entry, Node};
use super::{ObjectId, Record};
use crate::Store;
use interlock_files::names::{bytes_of, path_of};

impl Store {
    /// What a folder holds, by path from the root.
    pub(crate) fn children(&self, record: &Record, folder: &Path) -> io::Result<BTreeMap<PathBuf, Node>> {
        let objects = Objects::at(&self.place_of(&record.root));
        let mut entries = tree::get(&objects, Some(record.tree.0))?;
        for name in folder {
            entries = tree::get(&objects, entries.remove(&*bytes_of(Path::new(name))).and_then(Entry::tree))?;
        }
        Ok(entries.into_iter().map(|(name, entry)| (folder.join(path_of(&name)), entry.node())).collect())
    }

    /// What is at a path, and all under it.
    pub(crate) fn subtree(&self, record: &Record, path: &Path) -> io::Result<Vec<(PathBuf, Node)>> {
        let entry = entry_at(&Objects::at(&self.place_of(&record.root)), record.tree.0, path)?;
        let inner = entry.and_then(Entry::tree).map(|tree| self.all_under(&record.root, tree)).transpose()?;
        let inner = inner.into_iter().flatten().map(|(inner, node)| (path.join(inner), node));
        Ok(entry.map(|entry| (path.to_owned(), entry.node())).into_iter().chain(inner).collect())
    }

    /// Every ordinary file, with its blob.
    pub(crate) fn files(&self, record: &Record) -> io::Result<Vec<(PathBuf, ObjectId)>> {
        let objects = Objects::at(&self.place_of(&record.root));
        let (mut files, mut folders) = (Vec::new(), vec![(PathBuf::new(), record.tree.0)]);
        while let Some((folder, id)) = folders.pop() {
            for (name, entry) in tree::get(&objects, Some(id))? {
                match entry.node() {
                    Node::File { blob, .. } => files.push((folder.join(path_of(&name)), blob)),
                    Node::Folder { .. } => folders.push((folder.join(path_of(&name)), entry.id)),
                    Node::Link { .. } => {}
                }
            }
        }
        Ok(files)
    }
}
