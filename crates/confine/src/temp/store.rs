//! A session's place in the state folder: its files, its ledger, and a lock that shows it to be alive.

use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::FOLDER;
use super::folder::Folder;
use super::ledger::Ledger;
use crate::Context;
use interlock_files::owner_only;

const FILES: &str = "files";
const LEDGER: &str = "ledger.json";
const LOCK: &str = "lock";
const UNNAMED: &str = "unnamed-";
/// How long after its gate's last start a session may still be taken up again.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// Covers the moment between making a folder and locking it.
const UNNAMED_KEPT_FOR: Duration = Duration::from_secs(60);

pub(super) struct Store {
    path: PathBuf,
    is_named: bool,
    lock: File,
}

fn sessions(context: &Context) -> PathBuf {
    context.state_folder.join(FOLDER)
}

fn named(context: &Context, session: &str) -> PathBuf {
    let mut hash = fnv::FnvHasher::default();
    hash.write(session.as_bytes());
    sessions(context).join(format!("{:016x}", hash.finish()))
}

impl Store {
    /// What an earlier gate left for this session, if anything. It creates nothing.
    pub(super) fn recall(context: &Context, session: &str) -> Option<Ledger> {
        let path = named(context, session);
        let mut ledger: Ledger = serde_json::from_slice(&fs::read(path.join(LEDGER)).ok()?).ok()?;
        if !path.join(FILES).is_dir() {
            ledger.forget_inside();
        }
        Some(ledger)
    }

    pub(super) fn was_opened(context: &Context, session: &str) -> bool {
        named(context, session).is_dir()
    }

    pub(super) fn open(context: &Context, session: Option<&str>) -> io::Result<Self> {
        let sessions = sessions(context);
        owner_only::create_folder(&sessions)?;
        let path = match session {
            Some(session) => named(context, session),
            None => tempfile::Builder::new().prefix(UNNAMED).tempdir_in(&sessions)?.keep(),
        };
        owner_only::create_folder(&path)?;
        let lock = owner_only::file().write(true).open(path.join(LOCK))?;
        lock.try_lock_shared()?;
        lock.set_modified(SystemTime::now())?;
        // A dead session may have left much to remove, and no call should wait for that.
        std::thread::Builder::new().spawn(move || sweep(&sessions))?;
        Ok(Self { path, is_named: session.is_some(), lock })
    }

    pub(super) fn files(&self) -> PathBuf {
        self.path.join(FILES)
    }

    pub(super) fn save(&self, ledger: &Ledger) -> io::Result<()> {
        if self.is_named {
            let mut file = tempfile::NamedTempFile::new_in(&self.path)?;
            file.write_all(&serde_json::to_vec(ledger)?)?;
            file.persist(self.path.join(LEDGER))?;
        }
        Ok(())
    }

    /// Removes the files, unless another gate of the same session has them. A named session's ledger stays.
    pub(super) fn close(self, ledger: &mut Ledger) -> io::Result<()> {
        if self.lock.try_lock().is_err() {
            return Ok(());
        }
        ledger.forget_inside();
        self.save(ledger)?;
        Folder::open(&self.path)?.remove(FILES)?;
        if self.is_named && !ledger.owned().is_empty() { Ok(()) } else { fs::remove_dir_all(&self.path) }
    }
}

pub(super) fn sweep(sessions: &Path) {
    let Ok(sessions) = Folder::open(sessions) else { return };
    for name in sessions.names() {
        let Ok(lock) = File::open(sessions.entry(&name).join(LOCK)) else { continue };
        let age = lock.metadata().and_then(|lock| lock.modified()).ok().and_then(|time| time.elapsed().ok());
        let kept_for = if name.starts_with(UNNAMED) { UNNAMED_KEPT_FOR } else { KEPT_FOR };
        if age.is_some_and(|age| age > kept_for)
            && lock.try_lock().is_ok()
            && let Err(error) = sessions.remove(&name)
        {
            tracing::debug!(%error, "a dead session's temp files stay");
        }
    }
}
