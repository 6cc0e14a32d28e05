//! What a confined command may see and change, as plain data.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A command's view of the machine. Whatever is not listed is absent.
///
/// Paths are absolute. Their order does not matter: the deeper of two wins. A link that a confined command could have
/// made is never followed to show something.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    /// Shown read-only. Missing ones are skipped.
    pub readable: Vec<PathBuf>,
    /// Shown writable. Missing ones are skipped, and none may itself be a link.
    pub writable: Vec<PathBuf>,
    /// Read-only although under a writable path. Neither it nor a parent can be renamed or removed. Shows nothing new.
    pub protected: Vec<PathBuf>,
    /// Files and folders that read as empty, and can't be changed, renamed or removed. Shows nothing new.
    pub emptied: Vec<PathBuf>,
    /// Paths at which something else is shown.
    pub stand_ins: Vec<StandIn>,
    /// Folders whose changes are kept apart from the real ones.
    pub caches: Vec<Cache>,
    /// Folders that are empty, writable and thrown away.
    pub scratch: Vec<PathBuf>,
    /// Variables to remove.
    pub unset: Vec<String>,
    /// Variables to set.
    pub set: BTreeMap<String, String>,
}

/// A file or folder shown in another's place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StandIn {
    /// Where the command finds it.
    pub path: PathBuf,
    /// Where it really is. It must exist.
    pub source: PathBuf,
    /// Whether the command may change it.
    pub is_writable: bool,
}

/// A folder that a command may change without changing the real one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cache {
    /// The real folder, which may be missing.
    pub path: PathBuf,
    /// Keeps the changes from one command to the next. It serves one command at a time, and must lie outside `path`.
    pub own: PathBuf,
}
