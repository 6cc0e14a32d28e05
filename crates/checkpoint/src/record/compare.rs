//! What a record holds at a path, and how two records differ.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::objects::Objects;
use super::objects::tree::{self, Entry, Node};
use super::{Extent, ObjectId, Record};
use crate::Store;
use interlock_files::names::{bytes_of, path_of};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Difference {
    /// Relative to the root.
    pub(crate) path: PathBuf,
    pub(crate) before: Option<Node>,
    pub(crate) after: Option<Node>,
}

impl Record {
    /// Whether the record can tell what was at this relative path, be it nothing.
    pub(crate) fn covers(&self, path: &Path) -> bool {
        path.ancestors().all(|path| self.left_out_at(path).is_none())
            && match &self.extent {
                Extent::Whole => true,
                Extent::Paths(paths) => {
                    // A long list is in order, so a hit in it needs no search from the start.
                    let likeliest = paths.get(paths.partition_point(|named| named.as_path() < path));
                    let mut named = likeliest.into_iter().chain(paths);
                    named.any(|named| named.strip_prefix(".").unwrap_or(named).starts_with(path))
                }
            }
    }
}

impl Store {
    /// The differences among the paths that both records cover, each folder before what it holds.
    pub(crate) fn compare(&self, before: &Record, after: &Record) -> io::Result<Vec<Difference>> {
        let objects = Objects::at(&self.place_of(&before.root));
        let covers = |path: &Path| before.covers(path) && after.covers(path);
        differences([&objects; 2], &covers, [Some(before.tree.0), Some(after.tree.0)])
    }

    pub(crate) fn node(&self, record: &Record, path: &Path) -> io::Result<Option<Node>> {
        Ok(entry_at(&Objects::at(&self.place_of(&record.root)), record.tree.0, path)?.map(Entry::node))
    }
}

pub(super) fn entry_at(objects: &Objects, tree: ObjectId, path: &Path) -> io::Result<Option<Entry>> {
    let (mut tree, mut entry) = (Some(tree), None);
    for name in path {
        entry = tree::get(objects, tree)?.remove(&*bytes_of(Path::new(name)));
        tree = entry.and_then(Entry::tree);
    }
    Ok(entry)
}

/// Each tree is read from its own objects.
pub(super) fn differences(
    objects: [&Objects; 2],
    covers: &dyn Fn(&Path) -> bool,
    trees: [Option<ObjectId>; 2],
) -> io::Result<Vec<Difference>> {
    let mut found = Vec::new();
    descend(objects, covers, Path::new(""), trees, &mut found)?;
    Ok(found)
}

fn descend(
    objects: [&Objects; 2],
    covers: &dyn Fn(&Path) -> bool,
    folder: &Path,
    [before, after]: [Option<ObjectId>; 2],
    found: &mut Vec<Difference>,
) -> io::Result<()> {
    if before == after {
        return Ok(());
    }
    let [earlier, later] = objects;
    let sides = [tree::get(earlier, before)?, tree::get(later, after)?];
    for name in sides.iter().flat_map(|side| side.keys()).collect::<BTreeSet<_>>() {
        let [old, new] = sides.each_ref().map(|side| side.get(name).copied());
        let path = folder.join(path_of(name));
        if old == new || !covers(&path) {
            continue;
        }
        let [before, after] = [old, new].map(|entry| entry.map(Entry::node));
        if before != after {
            found.push(Difference { path: path.clone(), before, after });
        }
        descend(objects, covers, &path, [old, new].map(|entry| entry.and_then(Entry::tree)), found)?;
    }
    Ok(())
}
