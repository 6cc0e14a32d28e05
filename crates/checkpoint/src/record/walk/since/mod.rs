//! What has changed since a record, found by a direct walk. Unlike a second record, it takes no advice from ignore
//! files, tags or sizes as they are now, since whoever made the changes may have written those too.

mod baseline;
mod walk;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use self::baseline::Baseline;
use super::folder::{Folder, Type};
use super::save::content;
use super::scan::Scan;
use super::{pinned, regenerable};
use crate::Store;
use crate::record::git::Repository;
use crate::record::{Node, Why};
use interlock_files::names::bytes_of;

/// What is at a path now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Now {
    Absent,
    File {
        mode: u32,
    },
    Link,
    Folder {
        mode: u32,
    },
    /// No record could hold it, and nothing under it was looked at.
    Unrecorded(Why),
}

/// A path that is not as it was.
#[derive(Clone, Debug)]
pub(crate) struct Altered {
    /// Relative to the root.
    pub(crate) path: PathBuf,
    pub(crate) before: Option<Node>,
    /// Something was there that no record holds.
    pub(crate) was_unrecorded: bool,
    pub(crate) now: Now,
    /// It is guarded for where it is, whatever its name.
    pub(crate) is_watched: bool,
    /// It is, or is part of, what git takes for a repository.
    pub(crate) is_git: bool,
    /// It is a folder that no later record could see into.
    pub(crate) hides: bool,
}

#[derive(Default)]
pub(crate) struct Look {
    /// Each folder before what it holds.
    pub(crate) altered: Vec<Altered>,
    /// Folders of work that have a name or a mark of regenerable ones.
    doubtful: Vec<PathBuf>,
}

/// Whether a path in a tool's folder is on the way to a Python environment's start-up files, or to npm's scoped packages.
fn leads_to_packages(inner: &Path) -> bool {
    let names: Vec<_> = inner.iter().map(|name| name.as_encoded_bytes()).collect();
    let is_python = |name: &[u8]| name.starts_with(b"python") || name.starts_with(b"pypy");
    match names.as_slice() {
        [b"lib" | b"lib64" | b"Lib"] | [b"Lib", b"site-packages"] => true,
        [b"lib" | b"lib64", python] | [b"lib" | b"lib64", python, b"site-packages"] => is_python(python),
        [scope] => scope.starts_with(b"@"),
        _ => false,
    }
}

fn enter(root: &Path, path: &Path) -> io::Result<Folder> {
    path.iter().try_fold(Folder::open(root)?, |folder, name| folder.enter(&bytes_of(Path::new(name))))
}

impl Altered {
    /// The file's content or the link's target as it is now. No link is followed.
    pub(crate) fn read(&self, root: &Path) -> io::Result<Vec<u8>> {
        let (parent, name) = self.path.parent().zip(self.path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        let (folder, name) = (enter(root, parent)?, bytes_of(Path::new(name)));
        Ok(content(&folder, &name, &folder.status(&name)?)?.1)
    }
}

impl Look {
    /// Keeps the folders of work that now look regenerable in later records.
    pub(crate) fn pin(&self, store: &Store, root: &Path) -> io::Result<()> {
        let place = store.place_of(root);
        let known = pinned::load(&place);
        let doubtful: Vec<_> = self.doubtful.iter().filter(|path| !known.contains(*path)).collect();
        let (mut left_out, mut tool_folders) = (Vec::new(), Vec::new());
        let mut is_unsure = false;
        if !doubtful.is_empty() {
            let scan = Scan::new(store, root, None);
            if let Some((_, listing)) = scan.whole(Repository::around(store, root).map(Arc::new))? {
                listing.left_out(Path::new(""), &mut left_out);
            }
            is_unsure = scan.excess().is_some();
            [tool_folders, _] = scan.tool_folders();
        }
        // A mark may take effect much later, when the folder comes to be ignored.
        let marks = self
            .altered
            .iter()
            .filter(|it| it.path.file_name().is_some_and(|name| regenerable::is_mark(name.as_encoded_bytes())));
        let marked: Vec<_> = marks.filter_map(|it| it.path.parent()).collect();
        let is_lost = |path: &&PathBuf| {
            is_unsure
                || marked.contains(&path.as_path())
                || tool_folders.iter().any(|it| path.starts_with(it))
                || left_out.iter().any(|it| path.starts_with(&it.path))
        };
        let mut all = known.clone();
        all.extend(doubtful.into_iter().filter(is_lost).cloned());
        all.retain(|path| !root.join(path).symlink_metadata().is_err_and(|it| it.kind() == io::ErrorKind::NotFound));
        if all == known { Ok(()) } else { pinned::save(&place, &all) }
    }
}

fn is_folder(folder: &Folder, name: &[u8]) -> bool {
    folder.status(name).is_ok_and(|status| status.kind == Type::Folder)
}
