//! An open folder. On Unix all access goes through its descriptor, so a link that is swapped in is never followed.

use std::fs::File;
use std::io::{self, Read};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::limits::LARGE_BYTES;
use crate::record::objects::cache::{Key, key};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::record) enum Type {
    File,
    Link,
    Folder,
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has pipes and devices among files"))]
    Special,
}

#[derive(Clone, Copy)]
pub(in crate::record) struct Status {
    pub(in crate::record) kind: Type,
    pub(in crate::record) mode: u32,
    pub(in crate::record) length: u64,
    pub(in crate::record) inode: u64,
    device: u64,
    /// Seconds and nanoseconds.
    pub(in crate::record) modified: (i64, i64),
    /// Unlike `modified`, no program can set it back.
    pub(in crate::record) changed: (i64, i64),
}

impl Status {
    pub(in crate::record) fn key(&self) -> Key {
        let times = [self.modified.0, self.modified.1, self.changed.0, self.changed.1].map(i64::to_le_bytes);
        let rest = [self.length, self.inode, self.device, self.mode.into()].map(u64::to_le_bytes);
        key([times, rest].as_flattened().as_flattened())
    }

    pub(in crate::record) fn modified_nanos(&self) -> Option<u64> {
        let (seconds, nanoseconds) = (u64::try_from(self.modified.0).ok()?, u64::try_from(self.modified.1).ok()?);
        seconds.checked_mul(1_000_000_000)?.checked_add(nanoseconds)
    }

    /// Whether any change after `now` must give another status. One within the same tick of the clock would not.
    pub(in crate::record) fn is_settled(&self, now: SystemTime) -> bool {
        let is_coarse = self.changed.1 % 1_000_000 == 0;
        let tick = Duration::from_millis(if is_coarse { 2_100 } else { 25 });
        let limit = now.duration_since(UNIX_EPOCH).unwrap_or_default().saturating_sub(tick);
        self.changed < (limit.as_secs() as i64, limit.subsec_nanos().into())
    }
}

pub(in crate::record) use system::Folder;

impl Folder {
    /// An ordinary file's content, with its status from before the reading.
    pub(in crate::record) fn read(&self, name: &[u8]) -> io::Result<(Status, Vec<u8>)> {
        let (status, file): (Status, File) = self.file(name)?;
        if status.kind != Type::File {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let mut bytes = Vec::with_capacity(status.length.min(LARGE_BYTES) as usize + 1);
        if status.length > LARGE_BYTES || file.take(LARGE_BYTES + 1).read_to_end(&mut bytes)? as u64 > LARGE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok((status, bytes))
    }
}

#[cfg(unix)]
mod system {
    use std::os::fd::OwnedFd;
    use std::path::Path;

    use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};

    use super::*;

    const READ: OFlags = OFlags::RDONLY.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK).union(OFlags::NOCTTY);

    pub(in crate::record) struct Folder(OwnedFd);

    impl Folder {
        pub(in crate::record) fn open(path: &Path) -> io::Result<Self> {
            Ok(Self(fs::open(path, READ | OFlags::DIRECTORY, Mode::empty())?))
        }

        pub(in crate::record) fn enter(&self, name: &[u8]) -> io::Result<Self> {
            Ok(Self(fs::openat(&self.0, name, READ | OFlags::DIRECTORY | OFlags::NOFOLLOW, Mode::empty())?))
        }

        pub(in crate::record) fn names(&self, most: usize) -> io::Result<Vec<Vec<u8>>> {
            let names = fs::Dir::read_from(&self.0)?.map(|entry| Ok(entry?.file_name().to_bytes().to_vec()));
            names.filter(|name| !matches!(name.as_deref(), Ok(b"." | b".."))).take(most).collect()
        }

        /// A file system that does not say which are folders gives all its names.
        pub(in crate::record) fn folder_names(&self) -> io::Result<Vec<Vec<u8>>> {
            let entries = fs::Dir::read_from(&self.0)?.flatten();
            let folders = entries.filter(|entry| matches!(entry.file_type(), FileType::Directory | FileType::Unknown));
            let names = folders.map(|entry| entry.file_name().to_bytes().to_vec());
            Ok(names.filter(|name| !matches!(name.as_slice(), b"." | b"..")).collect())
        }

        pub(in crate::record) fn status(&self, name: &[u8]) -> io::Result<Status> {
            Ok(status(&fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?))
        }

        pub(in crate::record) fn link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
            Ok(fs::readlinkat(&self.0, name, Vec::new())?.into_bytes())
        }

        pub(in crate::record) fn can_read(&self, name: &[u8]) -> bool {
            fs::accessat(&self.0, name, fs::Access::READ_OK, AtFlags::EACCESS).is_ok()
        }

        /// For a name that is known to be no link.
        pub(in crate::record) fn set_mode(&self, name: &[u8], mode: u32) -> io::Result<()> {
            Ok(fs::chmodat(&self.0, name, Mode::from_raw_mode(mode as _), AtFlags::empty())?)
        }

        pub(in crate::record) fn file(&self, name: &[u8]) -> io::Result<(Status, File)> {
            let file = fs::openat(&self.0, name, READ | OFlags::NOFOLLOW, Mode::empty())?;
            Ok((status(&fs::fstat(&file)?), file.into()))
        }
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    fn status(stat: &fs::Stat) -> Status {
        Status {
            kind: match FileType::from_raw_mode(stat.st_mode as _) {
                FileType::RegularFile => Type::File,
                FileType::Symlink => Type::Link,
                FileType::Directory => Type::Folder,
                _ => Type::Special,
            },
            mode: stat.st_mode as u32 & 0o7777,
            length: stat.st_size as u64,
            inode: stat.st_ino as u64,
            device: stat.st_dev as u64,
            modified: (stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed: (stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        }
    }
}

#[cfg(not(unix))]
mod system {
    use std::path::{Path, PathBuf};

    use super::*;
    use interlock_files::names::{bytes_of, path_of};

    pub(in crate::record) struct Folder(PathBuf);

    impl Folder {
        pub(in crate::record) fn open(path: &Path) -> io::Result<Self> {
            path.read_dir().map(|_| Self(path.to_owned()))
        }

        pub(in crate::record) fn enter(&self, name: &[u8]) -> io::Result<Self> {
            match self.status(name)?.kind {
                Type::Folder => Ok(Self(self.0.join(path_of(name)))),
                _ => Err(io::ErrorKind::NotADirectory.into()),
            }
        }

        pub(in crate::record) fn names(&self, most: usize) -> io::Result<Vec<Vec<u8>>> {
            self.0.read_dir()?.take(most).map(|entry| Ok(bytes_of(entry?.file_name().as_ref()).into_owned())).collect()
        }

        pub(in crate::record) fn folder_names(&self) -> io::Result<Vec<Vec<u8>>> {
            self.names(usize::MAX)
        }

        pub(in crate::record) fn status(&self, name: &[u8]) -> io::Result<Status> {
            let path = self.0.join(path_of(name));
            let metadata = path.symlink_metadata()?;
            let time = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
            let time = (time.as_secs() as i64, time.subsec_nanos().into());
            let (kind, mode) = match metadata.file_type() {
                it if it.is_symlink() => (Type::Link, 0),
                it if it.is_dir() => (Type::Folder, 0o755),
                _ => (Type::File, if metadata.permissions().readonly() { 0o444 } else { 0o644 }),
            };
            // The path stands in for an inode.
            let inode = key(&bytes_of(&path)) as u64;
            Ok(Status { kind, mode, length: metadata.len(), inode, device: 0, modified: time, changed: time })
        }

        pub(in crate::record) fn link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
            Ok(bytes_of(&self.0.join(path_of(name)).read_link()?).into_owned())
        }

        pub(in crate::record) fn can_read(&self, name: &[u8]) -> bool {
            self.file(name).is_ok()
        }

        pub(in crate::record) fn set_mode(&self, _: &[u8], _: u32) -> io::Result<()> {
            Ok(())
        }

        pub(in crate::record) fn file(&self, name: &[u8]) -> io::Result<(Status, File)> {
            Ok((self.status(name)?, File::open(self.0.join(path_of(name)))?))
        }
    }
}
