//! The files as a confined command sees them.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use interlock_files::normalise;
use rustix::fs::{Mode, OFlags, ResolveFlags, openat2, readlinkat};
use rustix::io::Errno;

use super::thread::Thread;

const MAX_LINKS: usize = 40;

/// Holds the sandbox's root.
pub(in crate::linux) struct View(pub(in crate::linux) OwnedFd);

/// Where a path leads, and what is there.
pub(super) struct Found {
    pub(super) real: PathBuf,
    pub(super) status: Option<Metadata>,
}

impl View {
    fn open_with(&self, path: &Path, flags: OFlags, resolve: ResolveFlags) -> Result<File, Errno> {
        let (flags, resolve) = (flags | OFlags::PATH | OFlags::CLOEXEC, resolve | ResolveFlags::IN_ROOT);
        loop {
            match openat2(&self.0, path, flags, Mode::empty(), resolve) {
                // Some rename on this machine ran beside a `..`.
                Err(Errno::AGAIN) => {}
                opened => return opened.map(File::from),
            }
        }
    }

    /// What is at a path that has no link in it.
    pub(in crate::linux) fn open(&self, real: &Path) -> io::Result<File> {
        Ok(self.open_with(real, OFlags::NOFOLLOW, ResolveFlags::NO_SYMLINKS)?)
    }

    /// The quick look, for a file that is only read. It fails for a link under `/proc`.
    pub(super) fn status(&self, path: &Path) -> io::Result<Metadata> {
        self.open_with(path, OFlags::empty(), ResolveFlags::empty())?.metadata()
    }

    /// `None` for what has no name, such as a pipe. A link at the end is followed only on request.
    pub(super) fn find(&self, thread: Option<&Thread>, path: &Path, follows: bool) -> io::Result<Option<Found>> {
        let last = if follows { OFlags::empty() } else { OFlags::NOFOLLOW };
        let real = match self.open_with(path, last, ResolveFlags::NO_SYMLINKS) {
            Ok(file) => return Ok(Some(Found { real: normalise(path), status: Some(file.metadata()?) })),
            Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS) => {
                return Ok(Some(Found { real: normalise(path), status: None }));
            }
            Err(Errno::LOOP) => self.follow(thread, path, follows),
            Err(error) => return Err(error.into()),
        };
        Ok(real.map(|real| Found { status: self.open(&real).and_then(|file| file.metadata()).ok(), real }))
    }

    fn follow(&self, thread: Option<&Thread>, path: &Path, follows: bool) -> Option<PathBuf> {
        let (mut real, mut rest, mut links) = (PathBuf::new(), path.to_owned(), 0);
        loop {
            let mut components = rest.components();
            let Some(next) = components.next() else { return Some(real) };
            let after = components.as_path().to_owned();
            real = normalise(&real.join(next));
            let is_followed = matches!(next, Component::Normal(_)) && (follows || after.iter().next().is_some());
            rest = match is_followed.then(|| self.read_link(thread, &real)).flatten() {
                None => after,
                Some(target) if links == MAX_LINKS || (real.starts_with("/proc") && target.is_relative()) => {
                    return None;
                }
                Some(target) => {
                    links += 1;
                    real.pop();
                    target.join(after)
                }
            };
        }
    }

    fn read_link(&self, thread: Option<&Thread>, real: &Path) -> Option<PathBuf> {
        // To us, the sandbox's `/proc/self` is nobody.
        if let Some(own) = ["/proc/self", "/proc/thread-self"].iter().find_map(|own| real.strip_prefix(own).ok()) {
            return fs::read_link(thread?.entry(own)).ok();
        }
        let target = readlinkat(&self.0, real.strip_prefix("/").ok()?, Vec::new()).ok()?;
        Some(OsString::from_vec(target.into_bytes()).into())
    }
}
