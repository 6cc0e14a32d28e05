//! Following the files of a record into folders that a later one leaves out.

use std::io;
use std::path::{Path, PathBuf};

use super::{DEPTH, Extent, Node, Record, Why};
use crate::Store;

impl Extent {
    /// In order, and without what lies too deep to be named.
    pub(crate) fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut paths: Vec<_> = paths.into_iter().filter(|path| path.iter().count() <= DEPTH).collect();
        paths.sort();
        paths.dedup();
        Self::Paths(paths)
    }
}

impl Record {
    fn narrowed(&self, extent: Extent) -> Self {
        Self { left_out: self.left_out.clone(), ..Self::empty(&self.root, extent, self.tree.0) }
    }
}

impl Store {
    /// What `before` held in folders that `after` leaves out, and that is different now: as it was, and as it is.
    /// With no `after`, that is the whole root.
    pub(crate) fn record_unseen(&self, before: &Record, after: Option<&Record>) -> io::Result<Option<[Record; 2]>> {
        let mut folders = Vec::from_iter(after.is_none().then(PathBuf::new));
        let left_out = after.into_iter().flat_map(Record::left_out);
        let unseen = left_out.filter(|it| matches!(it.why, Why::Regenerable | Why::TooLarge | Why::BuildOutput));
        folders.extend(unseen.map(|it| &*it.path).filter(|path| before.covers(path)).map(Path::to_owned));
        let mut held = Vec::new();
        while let Some(folder) = folders.pop() {
            for (path, node) in self.children(before, &folder)? {
                folders.extend(matches!(node, Node::Folder { .. }).then(|| path.clone()));
                held.push(path);
            }
        }
        if held.is_empty() {
            return Ok(None);
        }
        let now = self.record_in_any_room(&before.root, &Extent::of(held))?;
        let differences = self.compare(before, &now)?.into_iter().map(|it| it.path);
        let changed: Vec<_> = differences.chain(now.left_out.iter().map(|it| it.path.clone())).collect();
        let extent = (!changed.is_empty()).then(|| Extent::of(changed));
        Ok(extent.map(|extent| [before.narrowed(extent.clone()), now.narrowed(extent)]))
    }
}
