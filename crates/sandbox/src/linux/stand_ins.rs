//! The files that take the place of withheld ones. Each looks like its original, and is blank until it is granted.

use std::collections::HashMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
use tempfile::TempDir;

pub(super) struct StandIns {
    folder: TempDir,
    pub(super) are_empty: bool,
    /// By device and inode: its name, and whether it is still blank.
    files: HashMap<(u64, u64), (String, bool)>,
}

fn id(status: &Metadata) -> (u64, u64) {
    (status.dev(), status.ino())
}

fn imitate(file: &File, original: &Metadata) -> io::Result<()> {
    file.set_modified(original.modified()?)?;
    file.set_permissions(Permissions::from_mode(original.mode() & 0o777))
}

impl StandIns {
    pub(super) fn new(own_folder: &Path, are_empty: bool) -> io::Result<Self> {
        let parent = if own_folder.as_os_str().is_empty() { std::env::temp_dir() } else { own_folder.to_owned() };
        let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
        Ok(Self { folder, are_empty, files: HashMap::new() })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A file that nobody can open.
    pub(super) fn closed(&self) -> io::Result<PathBuf> {
        let path = self.folder().join("closed");
        if !path.exists() {
            File::options().write(true).create_new(true).mode(0o000).open(&path)?;
        }
        Ok(path)
    }

    /// Gives its name in the folder.
    pub(super) fn add(&mut self, original: &Path) -> io::Result<String> {
        let (name, original) = (self.files.len().to_string(), original.symlink_metadata()?);
        let file = File::create(self.folder().join(&name))?;
        file.set_len(if self.are_empty { 0 } else { original.len() })?;
        imitate(&file, &original)?;
        self.files.insert(id(&file.metadata()?), (name.clone(), true));
        Ok(name)
    }

    pub(super) fn holds(&self, status: &Metadata) -> bool {
        self.files.contains_key(&id(status))
    }

    pub(super) fn is_blank(&self, status: &Metadata) -> bool {
        self.files.get(&id(status)).is_some_and(|(_, is_blank)| *is_blank)
    }

    /// Gives a stand-in the content that is at `real` now.
    pub(super) fn fill(&mut self, stand_in: &Metadata, real: &Path) -> io::Result<()> {
        let (name, is_blank) = self.files.get_mut(&id(stand_in)).ok_or(io::ErrorKind::NotFound)?;
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let mut original = File::from(openat2(CWD, real, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?);
        let path = self.folder.path().join(name);
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        let mut file = File::create(path)?;
        io::copy(&mut original, &mut file)?;
        *is_blank = false;
        imitate(&file, &original.metadata()?)
    }
}
