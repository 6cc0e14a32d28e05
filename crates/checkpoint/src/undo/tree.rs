//! Changes a project's files without following any link, each by one rename.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::aside::remove_all;
use crate::Store;
use crate::record::{BlobHasher, Node, ObjectId};

/// One fixed name, so that the next undo finds what a killed one left. Only one undo runs at a time.
pub(super) const DRAFT: &str = ".interlock-undo-draft";
pub(super) const OWNER_ALL: u32 = 0o700;

/// A root, opened so that no path can lead out of it even if a link appears meanwhile.
pub(super) struct Tree<'a> {
    store: &'a Store,
    /// The root under which the store keeps the content.
    holder: &'a Path,
    dir: Dir,
}

impl<'a> Tree<'a> {
    pub(super) fn open(store: &'a Store, root: &'a Path) -> io::Result<Self> {
        Self::open_for(store, root, root)
    }

    pub(super) fn open_for(store: &'a Store, holder: &'a Path, folder: &Path) -> io::Result<Self> {
        Ok(Self { store, holder, dir: Dir::open_ambient_dir(folder, cap_std::ambient_authority())? })
    }

    fn folder(&self, path: &Path) -> io::Result<Dir> {
        path.iter().try_fold(self.dir.try_clone()?, |dir, name| match dir.symlink_metadata(name)?.is_dir() {
            true => dir.open_dir(name),
            false => Err(io::Error::new(ErrorKind::NotADirectory, "a folder above it is now a link or a file")),
        })
    }

    pub(super) fn parent<'p>(&self, path: &'p Path) -> io::Result<(Dir, &'p OsStr)> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidInput)?;
        Ok((self.folder(parent)?, name))
    }

    /// The names in a folder.
    pub(super) fn list(&self, path: &Path) -> io::Result<Vec<PathBuf>> {
        self.folder(path)?.entries()?.map(|entry| Ok(path.join(entry?.file_name()))).collect()
    }

    /// `None` if this is no folder.
    pub(super) fn folder_mode(&self, path: &Path) -> Option<u32> {
        Some(mode_of(&self.folder(path).ok()?.dir_metadata().ok()?))
    }

    pub(super) fn set_folder_mode(&self, path: &Path, mode: u32) -> io::Result<()> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return self.dir.set_permissions(".", with_mode(&self.dir.dir_metadata()?, mode));
        };
        // From outside, since it may be closed.
        let dir = self.folder(parent)?;
        let found = Some(dir.symlink_metadata(name)?).filter(Metadata::is_dir).ok_or(ErrorKind::NotADirectory)?;
        dir.set_permissions(name, with_mode(&found, mode))
    }

    /// Fails unless the path holds just what was recorded, so that nothing unsaved is destroyed.
    fn expect(&self, dir: &Dir, name: &OsStr, recorded: Option<&Node>) -> io::Result<()> {
        let found = match dir.symlink_metadata(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            found => found?,
        };
        let is_same = match recorded {
            Some(Node::File { blob, .. }) if found.is_file() => BlobHasher::of(dir.open(name)?, found.len())? == *blob,
            Some(Node::Link { blob }) if found.is_symlink() => {
                dir.read_link_contents(name)?.as_os_str().as_encoded_bytes() == self.store.blob(self.holder, *blob)?
            }
            Some(Node::Folder { .. }) => found.is_dir(),
            _ => false,
        };
        if is_same { Ok(()) } else { Err(io::Error::other("what is there now is in no checkpoint")) }
    }

    /// Removes a file, a link or an empty folder.
    pub(super) fn remove(&self, path: &Path, recorded: &Node) -> io::Result<()> {
        let (dir, name) = self.parent(path)?;
        self.expect(&dir, name, Some(recorded))?;
        if matches!(recorded, Node::Folder { .. }) { dir.remove_dir(name) } else { dir.remove_file(name) }
    }

    /// Renames a file that is as recorded to a path in the same root.
    pub(super) fn rename(&self, path: &Path, recorded: &Node, to: &Path) -> io::Result<()> {
        let ((dir, name), (to_dir, to_name)) = (self.parent(path)?, self.parent(to)?);
        self.expect(&dir, name, Some(recorded))?;
        self.expect(&to_dir, to_name, None)?;
        dir.rename(name, &to_dir, to_name)
    }

    /// Makes the folders above a path.
    pub(super) fn make_parents(&self, path: &Path) -> io::Result<()> {
        let mut missing: Vec<_> = path.ancestors().skip(1).take_while(|it| self.folder(it).is_err()).collect();
        while let Some(folder) = missing.pop() {
            let (dir, name) = self.parent(folder)?;
            dir.create_dir(name)?;
        }
        Ok(())
    }

    pub(super) fn set_modified(&self, path: &Path, time: SystemTime) -> io::Result<()> {
        let (dir, name) = self.parent(path)?;
        dir.open_with(name, OpenOptions::new().read(true).write(cfg!(windows)))?.into_std().set_modified(time)
    }

    pub(super) fn remove_draft(&self, folder: &Path) -> io::Result<()> {
        remove_all(&self.folder(folder)?, DRAFT.as_ref())
    }

    /// Puts `node` in the place of `recorded`. A new folder is the owner's alone until it is given its mode.
    pub(super) fn put(&self, path: &Path, recorded: Option<&Node>, node: &Node) -> io::Result<()> {
        let (dir, name) = self.parent(path)?;
        let drafted = match node {
            Node::Folder { .. } if matches!(recorded, Some(Node::Folder { .. })) => return Ok(()),
            Node::Folder { .. } => return dir.create_dir(name).and_then(|()| self.set_folder_mode(path, OWNER_ALL)),
            Node::File { blob, mode, .. } => self.draft_file(&dir, *blob, *mode),
            Node::Link { blob } => draft_link(&dir, &self.store.blob(self.holder, *blob)?),
        };
        // A rename leaves other hard links to the old file as they are.
        let done =
            drafted.and_then(|()| self.expect(&dir, name, recorded)).and_then(|()| dir.rename(DRAFT, &dir, name));
        if done.as_ref().is_err_and(|error| error.kind() != ErrorKind::AlreadyExists) {
            // The first error is the one to report.
            let _ = dir.remove_file(DRAFT);
        }
        done
    }

    fn draft_file(&self, dir: &Dir, blob: ObjectId, mode: u32) -> io::Result<()> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = dir.open_with(DRAFT, options.write(true).create_new(true))?;
        self.store.copy_blob(self.holder, blob, &mut file)?;
        file.set_permissions(with_mode(&file.metadata()?, mode))
    }
}

#[cfg(unix)]
fn draft_link(dir: &Dir, target: &[u8]) -> io::Result<()> {
    dir.symlink_contents(<OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(target), DRAFT)
}

#[cfg(not(unix))]
fn draft_link(dir: &Dir, target: &[u8]) -> io::Result<()> {
    dir.symlink_file(&*String::from_utf8_lossy(target), DRAFT)
}

#[cfg(unix)]
pub(super) fn mode_of(metadata: &Metadata) -> u32 {
    cap_std::fs::MetadataExt::mode(metadata) & 0o7777
}

#[cfg(not(unix))]
pub(super) fn mode_of(_: &Metadata) -> u32 {
    0o755
}

fn with_mode(metadata: &Metadata, mode: u32) -> cap_std::fs::Permissions {
    let mut permissions = metadata.permissions();
    #[cfg(unix)]
    cap_std::fs::PermissionsExt::set_mode(&mut permissions, mode);
    #[cfg(not(unix))]
    permissions.set_readonly(mode & 0o200 == 0);
    permissions
}
