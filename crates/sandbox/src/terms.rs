//! What a confined command may see and change, as plain data.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use interlock_files::names;
use serde::{Deserialize, Serialize};

/// A command's view of the machine. Whatever is not listed is absent.
///
/// Paths are absolute. Their order does not matter: the deeper of two wins. A link that a confined command could have
/// made is never followed to show something.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    /// Shown read-only. Missing ones are skipped.
    #[serde(with = "names::paths")]
    pub readable: Vec<PathBuf>,
    /// Shown writable. Missing ones are skipped, and none may itself be a link.
    #[serde(with = "names::paths")]
    pub writable: Vec<PathBuf>,
    /// Read-only although under a writable path. Neither it nor a parent can be renamed or removed. Shows nothing new.
    #[serde(with = "names::paths")]
    pub protected: Vec<PathBuf>,
    /// Files and folders that can't be opened, changed, renamed or removed. Shows nothing new.
    #[serde(with = "names::paths")]
    pub closed: Vec<PathBuf>,
    /// The same for files that keep their size, mode and time, and that the supervisor may let it read.
    #[serde(with = "names::paths")]
    pub withheld: Vec<PathBuf>,
    /// Whether each of those is empty instead, and opening it is only reported. For a search, which then passes over it.
    pub skips_withheld: bool,
    /// When `withheld` was worked out. The supervisor is asked about each file that someone else has saved since.
    pub checked_at: Option<SystemTime>,
    /// Paths at which something else is shown.
    pub stand_ins: Vec<StandIn>,
    /// Folders whose changes are kept apart from the real ones.
    pub caches: Vec<Cache>,
    /// Folders that are empty and writable. What is left in them is reported, and goes with the sandbox.
    #[serde(with = "names::paths")]
    pub scratch: Vec<PathBuf>,
    /// Paths in scratch folders, under which every file that is left is copied, whatever its name and mode.
    #[serde(with = "names::paths")]
    pub kept: Vec<PathBuf>,
    /// Variables to remove.
    pub unset: Vec<String>,
    /// Variables to set.
    pub set: BTreeMap<String, String>,
    /// How long it may run, not counting the time for which it is frozen.
    pub time_limit: Option<Duration>,
    /// An empty folder for the stand-ins of withheld files, and for copies of leftovers. The command must not see it.
    #[serde(with = "names::path")]
    pub own_folder: PathBuf,
}

/// A file or folder shown in another's place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StandIn {
    /// Where the command finds it.
    #[serde(with = "names::path")]
    pub path: PathBuf,
    /// Where it really is. It must exist.
    #[serde(with = "names::path")]
    pub source: PathBuf,
    /// Whether the command may change it.
    pub is_writable: bool,
}

/// A folder that a command may change without changing the real one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cache {
    /// The real folder, which may be missing.
    #[serde(with = "names::path")]
    pub path: PathBuf,
    /// Keeps the changes from one command to the next. It serves one command at a time, and must lie outside `path`.
    #[serde(with = "names::path")]
    pub own: PathBuf,
    /// Where the two can't be laid over each other, whether to show only the command's own, and not the real one.
    pub must_be_writable: bool,
    /// Whether a name in it always means the same content, so that a command's copy never goes stale.
    pub is_content_addressed: bool,
}
