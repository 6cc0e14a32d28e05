//! Watches on disk, one JSON file each. Whoever holds a file's lock is alive and answers for it.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use interlock_files::entries;
use interlock_files::owner_only::create_folder;
use serde::{Deserialize, Serialize};

use crate::Record;
use crate::record::Baseline;
use crate::store::{TEMPORARY, explain};

const FOLDER: &str = "watches";
/// Beside it, with a folder for each watch.
const TRACES: &str = "traces";

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    pub(super) commands: Vec<String>,
    pub(super) baselines: Vec<Baseline>,
}

pub(super) struct Lease {
    path: PathBuf,
    _locked: File,
}

impl Lease {
    pub(super) fn traces(&self) -> PathBuf {
        let place = self.path.ancestors().nth(2).unwrap_or(&self.path);
        place.join(TRACES).join(self.path.file_stem().unwrap_or_default())
    }

    pub(super) fn end(self) -> io::Result<()> {
        fs::remove_file(&self.path)?;
        crate::undo::aside::remove_tree(&self.traces())
    }
}

impl Stored {
    /// The file is whole and locked before it appears.
    pub(super) fn save(&self, place: &Path) -> io::Result<Lease> {
        create_folder(place.join(FOLDER))?;
        let mut draft = tempfile::NamedTempFile::with_prefix_in(TEMPORARY, place)?;
        draft.as_file().try_lock()?;
        draft.write_all(&serde_json::to_vec(self)?)?;
        let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let path = place.join(FOLDER).join(format!("{time:024}-{}.json", std::process::id()));
        let lease = Lease { _locked: draft.persist_noclobber(&path)?, path };
        create_folder(lease.traces()).map(|()| lease)
    }
}

/// Takes over the watches that nobody holds, newest first.
pub(super) fn abandoned(place: &Path) -> io::Result<Vec<(Stored, Lease)>> {
    let mut paths: Vec<_> = entries(&place.join(FOLDER)).map(|entry| entry.path()).collect();
    paths.sort();
    let mut found = Vec::new();
    for path in paths.into_iter().rev() {
        let mut file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            file => file?,
        };
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => continue,
            locked => locked?,
        }
        // Its owner may have ended it since it was opened.
        if path.exists() {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            let damaged = |error: serde_json::Error| {
                explain(format!("{} is damaged: check the project, and remove that file", path.display()), error.into())
            };
            found.push((serde_json::from_slice(&bytes).map_err(damaged)?, Lease { path, _locked: file }));
        }
    }
    Ok(found)
}

/// For when a folder above the roots was renamed.
pub(crate) fn relocate(place: &Path, renamed: &dyn Fn(&Path) -> PathBuf) -> io::Result<()> {
    for (mut stored, lease) in abandoned(place)? {
        for record in stored.baselines.iter_mut().flat_map(|it| [&mut it.whole, &mut it.watched]) {
            record.relocate(renamed);
        }
        crate::store::replace(&lease.path, &serde_json::to_vec(&stored)?)?;
        // They name the old paths, and would excuse everything.
        crate::undo::aside::remove_tree(&lease.traces())?;
    }
    Ok(())
}

/// What a project's watches need, live or dead.
pub(crate) fn records(place: &Path) -> impl Iterator<Item = Record> + use<> {
    let read = |entry: fs::DirEntry| serde_json::from_slice::<Stored>(&fs::read(entry.path()).ok()?).ok();
    entries(&place.join(FOLDER)).filter_map(read).flat_map(|it| it.baselines).flat_map(|it| [it.whole, it.watched])
}
