//! Lets one process at a time run confined commands in a project.
//!
//! A second watch would start from the first one's unjudged changes, and could put those back after they were refused.

use std::fs::{File, TryLockError};
use std::hash::Hasher;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::Context;
use interlock_files::owner_only;

/// In the state folder.
const FOLDER: &str = "sandbox-turns";

#[derive(Default)]
pub(crate) struct Turns(Mutex<Weak<Turn>>);

/// Its file is empty once the turn has been given up, so a holder that is killed leaves a mark.
pub(crate) struct Turn {
    file: File,
    follows_crash: AtomicBool,
}

impl Turn {
    fn new(file: File) -> io::Result<Self> {
        let follows_crash = AtomicBool::new(file.metadata()?.len() > 0);
        file.set_len(1)?;
        Ok(Self { file, follows_crash })
    }

    /// True once, if the last holder was killed. The caller then answers for what that one left unjudged.
    pub(super) fn take_crash(&self) -> bool {
        self.follows_crash.swap(false, Ordering::SeqCst)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if !self.take_crash() {
            drop(self.file.set_len(0));
        }
        drop(self.file.unlock());
    }
}

impl Turns {
    /// `None` while another process has the turn. This blocks.
    pub(crate) fn take(&self, context: &Context) -> io::Result<Option<Arc<Turn>>> {
        let held = &mut *self.0.lock();
        if let Some(turn) = held.upgrade() {
            return Ok(Some(turn));
        }
        let (folder, mut name) = (context.state_folder.join(FOLDER), fnv::FnvHasher::default());
        name.write(context.classifier.project().ok_or(io::ErrorKind::NotFound)?.as_os_str().as_encoded_bytes());
        owner_only::create_folder(&folder)?;
        let file = owner_only::file().write(true).open(folder.join(format!("{:016x}", name.finish())))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Arc::new(Turn::new(file)?)).inspect(|turn| *held = Arc::downgrade(turn))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
