//! A folder that is held open, so that nobody can swap a link into its path while it is in use.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

/// Each level holds folders open, and takes stack.
pub(super) const MAX_DEPTH: usize = 64;

pub(super) struct Folder(File);

fn open(path: &Path, flags: OFlags) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(flags.bits().cast_signed()).open(path)
}

impl Folder {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        open(path, OFlags::PATH | OFlags::DIRECTORY).map(Self)
    }

    /// A path to an entry that leads through the open folder, wherever that is by now.
    pub(super) fn entry(&self, name: impl AsRef<Path>) -> PathBuf {
        Path::new("/proc/self/fd").join(self.0.as_raw_fd().to_string()).join(name)
    }

    pub(super) fn look(&self, name: &str) -> Option<Metadata> {
        self.entry(name).symlink_metadata().ok()
    }

    pub(super) fn enter(&self, name: impl AsRef<Path>) -> io::Result<Self> {
        open(&self.entry(name), OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW).map(Self)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = String> + use<> {
        let entries = interlock_files::entries(&self.entry(""));
        entries.filter_map(|entry| entry.file_name().into_string().ok())
    }

    /// Opens a regular file, and does not wait for a FIFO that took its place.
    pub(super) fn read(&self, name: &str) -> io::Result<File> {
        let file = open(&self.entry(name), OFlags::NOFOLLOW | OFlags::NONBLOCK)?;
        if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a regular file")) }
    }

    pub(super) fn create_file(&self, name: &str, mode: u32) -> io::Result<File> {
        OpenOptions::new().write(true).create_new(true).mode(mode & 0o755).open(self.entry(name))
    }

    pub(super) fn create_folder(&self, name: &str, mode: u32) -> io::Result<()> {
        fs::DirBuilder::new().mode((mode & 0o755) | 0o700).create(self.entry(name))
    }

    /// Removes an entry and all under it, read-only folders too: Go's module cache is full of them.
    pub(super) fn remove(&self, name: &str) -> io::Result<()> {
        if self.enter(name).is_err() {
            return fs::remove_file(self.entry(name));
        }
        fs::remove_dir_all(self.entry(name)).or_else(|_| {
            self.make_writable(name, MAX_DEPTH);
            fs::remove_dir_all(self.entry(name))
        })
    }

    fn make_writable(&self, name: &str, depth: usize) {
        let (Ok(folder), Some(depth)) = (self.enter(name), depth.checked_sub(1)) else { return };
        if fs::set_permissions(folder.entry(""), Permissions::from_mode(0o700)).is_ok() {
            folder.names().for_each(|name| folder.make_writable(&name, depth));
        }
    }
}
