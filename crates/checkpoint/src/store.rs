//! The folder that holds every project's records: its layout, version and lock.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use interlock_files::entries;
use interlock_files::owner_only::create_folder;

use interlock_files::names::{bytes_of, path_of};

const VERSION: u32 = 2;
const LOCK_WAIT: Duration = Duration::from_secs(10);
/// How the names of unfinished files start.
pub(crate) const TEMPORARY: &str = ".tmp";

/// Where the records of all projects are kept. Any number of processes may share it.
#[derive(Clone, Debug)]
pub struct Store {
    pub(crate) folder: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) variables: BTreeMap<String, String>,
}

impl Store {
    /// Touches nothing. `home` and `variables` only locate the person's global git config and excludes.
    pub fn new(folder: PathBuf, home: PathBuf, variables: BTreeMap<String, String>) -> Self {
        Self { folder, home, variables }
    }

    /// The bytes that the store holds, without the files that it still shares with a repository.
    pub fn size(&self) -> u64 {
        entries(&self.folder).map(|place| size_of(&place.path())).sum()
    }

    pub(crate) fn place_of(&self, root: &Path) -> PathBuf {
        let root: PathBuf = root.components().collect();
        self.folder.join(format!("{:032x}", siphasher::sip128::SipHasher13::new().hash(&bytes_of(&root)).as_u128()))
    }

    /// The folder of one root: created, owner only, version checked.
    pub(crate) fn folder_of(&self, root: &Path) -> io::Result<PathBuf> {
        let place = self.place_of(root);
        let prepare = || {
            self.check_version()?;
            if !place.join("root").exists() {
                create_folder(&place)?;
                replace(&place.join("root"), &bytes_of(root))?;
            }
            Ok(())
        };
        prepare()
            .map_err(|error| explain(format!("the checkpoints in {} can't be used", self.folder.display()), error))?;
        Ok(place)
    }

    fn check_version(&self) -> io::Result<()> {
        let file = self.folder.join("version");
        match fs::read_to_string(&file) {
            Ok(text) if text.trim().parse() == Ok(VERSION) => Ok(()),
            // Format 2 reads all that format 1 wrote. The number keeps an older Interlock from collecting what it can't read.
            Ok(text) if text.trim() == "1" => replace(&file, format!("{VERSION}\n").as_bytes()),
            Ok(text) if !text.is_empty() => Err(io::Error::other(format!(
                "they have format {:?}, and this Interlock reads format {VERSION}: upgrade it, or remove that folder",
                text.trim()
            ))),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => {
                create_folder(&self.folder)?;
                #[cfg(unix)]
                fs::set_permissions(&self.folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
                replace(&file, format!("{VERSION}\n").as_bytes())
            }
        }
    }

    pub(crate) fn roots(&self) -> Vec<PathBuf> {
        entries(&self.folder)
            .filter_map(|entry| fs::read(entry.path().join("root")).ok())
            .map(|it| path_of(&it))
            .collect()
    }
}

/// Recorders share a root's lock, and the collector takes it alone. It ends with the file, or with the process.
pub(crate) fn lock(place: &Path, attempt: fn(&File) -> Result<(), TryLockError>) -> io::Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(place.join("objects.lock"))?;
    let started = Instant::now();
    loop {
        match attempt(&file) {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_WAIT => {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "another process is holding the checkpoints"));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(3)),
        }
    }
}

/// Writes a file whole or not at all.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::with_prefix_in(TEMPORARY, path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

pub(crate) fn is_younger(path: &Path, age: Duration) -> bool {
    fs::metadata(path).and_then(|it| it.modified()).is_ok_and(|time| time.elapsed().unwrap_or_default() < age)
}

/// Whether the file has another name, so that keeping it costs nothing.
pub(crate) fn is_shared(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(metadata) > 1;
    #[cfg(not(unix))]
    return metadata.is_symlink();
}

pub(crate) fn explain(what: String, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{what}: {error}"))
}

pub(crate) fn size_of(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        // It has no bound, so counting it would let one command push out every batch.
        Ok(_) if entry.file_name() == crate::undo::aside::FOLDER => 0,
        Ok(metadata) if metadata.is_dir() => size_of(&entry.path()),
        Ok(metadata) if !is_shared(&metadata) => metadata.len(),
        _ => 0,
    };
    entries(folder).map(size).sum()
}
