//! The folders in which a project's confined commands keep their caches. Only one command at a time has each.

use std::fs::{self, File, TryLockError};
use std::hash::Hasher;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use interlock_files::{entries, owner_only, walk};

/// In the state folder.
const FOLDER: &str = "sandbox-caches";
const RUN: &str = "run";
const MAX_COMMANDS: usize = 256;
const SWEEP_EVERY: Duration = Duration::from_secs(15 * 60);
const MAX_AGE: Duration = Duration::from_secs(14 * 24 * 60 * 60);
/// For all projects together. What was used longest ago goes first.
const MAX_BYTES: u64 = 4 << 30;

pub(crate) struct Lease {
    folder: PathBuf,
    lock: File,
}

impl Lease {
    /// Takes the first free folder, so that commands which run one after another find the same caches.
    pub(crate) fn take(state: &Path, project: &Path) -> io::Result<Self> {
        let all = state.join(FOLDER);
        owner_only::create_folder(&all)?;
        let all = all.canonicalize()?;
        let swept = all.join("swept");
        if age(&swept).is_none_or(|age| age > SWEEP_EVERY) {
            owner_only::file().write(true).open(swept)?.set_modified(SystemTime::now())?;
            sweep(&all, MAX_BYTES);
        }
        for number in 0..MAX_COMMANDS {
            if let Some(lease) = Self::at(all.join(format!("{}-{number}", name_for(project))))? {
                lease.lock.set_modified(SystemTime::now())?;
                remove(&lease.run_folder());
                owner_only::create_folder(lease.run_folder())?;
                return Ok(lease);
            }
        }
        Err(io::Error::other(format!("{MAX_COMMANDS} confined commands are running already")))
    }

    /// Those whose commands were cut off, and left their folders behind.
    pub(crate) fn abandoned(state: &Path, project: &Path) -> Vec<Self> {
        let folders =
            (0..MAX_COMMANDS).map(|number| state.join(FOLDER).join(format!("{}-{number}", name_for(project))));
        let folders = folders.take_while(|folder| folder.with_extension("lock").exists());
        folders.filter(|folder| folder.join(RUN).exists()).filter_map(|folder| Self::at(folder).ok()?).collect()
    }

    /// For what only this command needs. It goes with the lease.
    pub(crate) fn run_folder(&self) -> PathBuf {
        self.folder.join(RUN)
    }

    pub(super) fn has_files(&self, path: &Path, inner: &str) -> bool {
        entries(&self.folder.join(name_for(path)).join(inner)).next().is_some()
    }

    fn at(folder: PathBuf) -> io::Result<Option<Self>> {
        let lock = owner_only::file().write(true).open(folder.with_extension("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Self { folder, lock })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// The folder of its own that goes with a path.
    pub(super) fn folder(&self, path: &Path) -> io::Result<PathBuf> {
        let folder = self.folder.join(name_for(path));
        owner_only::create_folder(&folder)?;
        Ok(folder)
    }

    /// A file with this text, to stand at a path.
    pub(super) fn file(&self, path: &Path, text: &str) -> io::Result<PathBuf> {
        let file = self.folder.join(name_for(path)).with_extension("txt");
        if !fs::read(&file).is_ok_and(|bytes| bytes == text.as_bytes()) {
            fs::write(&file, text)?;
        }
        Ok(file)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        remove(&self.run_folder());
        // Closing would not do: a child that another thread is starting shares the lock for a moment.
        drop(self.lock.unlock());
    }
}

fn name_for(path: &Path) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(path.as_os_str().as_encoded_bytes());
    format!("{:016x}", hasher.finish())
}

fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// Removes the folders that are not in use, and are too old or no longer fit.
pub(super) fn sweep(all: &Path, mut room: u64) {
    let folders = entries(all).map(|entry| entry.path()).filter(|path| path.is_dir());
    let mut folders: Vec<_> = folders.map(|it| (age(&it.with_extension("lock")).unwrap_or_default(), it)).collect();
    folders.sort();
    for (age, folder) in folders {
        // What a crash left there is yet to be rescued.
        let is_due = age > MAX_AGE || !folder.join(RUN).exists();
        let Some(Ok(Some(_lease))) = is_due.then(|| Lease::at(folder.clone())) else { continue };
        let is_kept = age <= MAX_AGE && folder.extension().is_none();
        match is_kept.then(|| room.checked_sub(size(&folder))).flatten() {
            Some(left) => room = left,
            None => {
                // Half a cache is worse than none, so it leaves its place first.
                let old = folder.with_extension("old");
                drop(fs::rename(&folder, &old));
                remove(&old);
            }
        }
    }
}

fn size(folder: &Path) -> u64 {
    walk(folder).into_iter().flatten().filter_map(|entry| entry.metadata().ok()).map(|status| status.len()).sum()
}

fn remove(folder: &Path) {
    // Go's modules, and an overlay's work folder, are closed to their owner. A walk opens a folder before it yields it.
    #[cfg(unix)]
    for inner in entries(folder).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
        drop(fs::set_permissions(inner.path(), std::os::unix::fs::PermissionsExt::from_mode(0o700)));
        remove(&inner.path());
    }
    drop(fs::remove_dir_all(folder));
}
