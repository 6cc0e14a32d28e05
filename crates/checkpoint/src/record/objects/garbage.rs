//! Dropping the objects that no record needs.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use gix_hash::ObjectId;
use gix_object::TreeRefIter;
use interlock_files::entries;
use interlock_files::owner_only::create_folder;
use serde::{Deserialize, Serialize};

use super::cache::{Cache, key};
use super::{Database, HASH, Objects};
use crate::record::git::object_files;
use crate::record::{Hex, Record};
use crate::store::{Store, TEMPORARY, is_younger, lock, replace};

/// How long a new record is kept unasked, since its maker may not have stored it in a batch yet.
pub(crate) const GRACE: Duration = Duration::from_secs(600);
pub(in crate::record) const RECENT: &str = "recent";
/// A pack that no record lists is unpacked when no more than this many of its objects are needed.
const WORTH_UNPACKING: usize = 2_000;

/// Keeps a new record from being collected for a while.
pub(in crate::record) fn spare(place: &Path, record: &Record) -> io::Result<()> {
    let (folder, trees) = (place.join(RECENT), serde_json::to_vec(&Trees::of(record))?);
    let file = folder.join(format!("{:032x}", key(&trees)));
    if File::options().write(true).open(&file).and_then(|file| file.set_modified(SystemTime::now())).is_ok() {
        return Ok(());
    }
    create_folder(&folder)?;
    replace(&file, &trees)
}

/// All that a record's content hangs from.
#[derive(Serialize, Deserialize)]
struct Trees {
    files: Vec<Hex>,
    object_lists: Vec<Hex>,
}

impl Trees {
    fn of(record: &Record) -> Self {
        let files = record.git.iter().map(|folder| folder.files).chain([record.tree]).collect();
        Self { files, object_lists: record.git.iter().filter_map(|folder| folder.objects).collect() }
    }
}

impl Store {
    /// Drops what neither `keep` nor a record of the last ten minutes needs.
    pub(crate) fn collect_garbage(&self, root: &Path, keep: &[Record]) -> io::Result<()> {
        let place = self.folder_of(root)?;
        let (mut needed, keep) = (Needed::default(), keep.iter().filter(|record| record.root == root));
        needed.objects.extend(keep.clone().filter_map(|record| Some(record.refs?.0)));
        // Format 1 did not list the object files that its branches need.
        let keeps_all_history = !needed.objects.is_empty();
        {
            // The slow part shares the lock, so that recorders wait only for the sweep.
            let _lock = lock(&place, File::try_lock_shared)?;
            let objects = Objects::at(&place);
            for record in keep {
                needed.add(&objects, &Trees::of(record))?;
            }
            needed.add_recent(&objects, &place)?;
        }
        let _lock = lock(&place, File::try_lock)?;
        let objects = Objects::at(&place);
        needed.add_recent(&objects, &place)?;
        // First, so that a kill never leaves the table naming an object that has gone.
        Cache::load(&place).retain(&place, |id| needed.has(id))?;
        for entry in entries(&place.join(RECENT)).filter(|entry| !is_younger(&entry.path(), GRACE)) {
            fs::remove_file(entry.path())?;
        }
        sweep_loose(&objects.own, |id| needed.has(id))?;
        objects.chunks.sweep(|id| needed.has(id))?;
        if !keeps_all_history {
            sweep_history(&objects, &needed)?;
        }
        for folder in [&self.folder, &place, objects.own.folder(), objects.history.folder()] {
            for entry in entries(folder).filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY)) {
                if !is_younger(&entry.path(), GRACE) {
                    fs::remove_file(entry.path()).ok();
                }
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Needed {
    objects: HashSet<ObjectId>,
    /// Git's object files, by their places in the store.
    files: HashSet<PathBuf>,
}

impl Needed {
    fn has(&self, id: ObjectId) -> bool {
        self.objects.contains(&id)
    }

    fn add_recent(&mut self, objects: &Objects, place: &Path) -> io::Result<()> {
        for entry in entries(&place.join(RECENT)).filter(|entry| is_younger(&entry.path(), GRACE)) {
            if let Some(trees) = fs::read(entry.path()).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
                self.add(objects, &trees)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, objects: &Objects, trees: &Trees) -> io::Result<()> {
        for list in trees.object_lists.iter().filter(|list| !self.objects.contains(&list.0) && objects.has(list.0)) {
            self.files.extend(object_files::listed(objects, list.0)?.into_iter().map(|(_, kept)| kept));
        }
        let mut pending: Vec<_> = trees.files.iter().chain(&trees.object_lists).map(|id| id.0).collect();
        while let Some(id) = pending.pop() {
            if !self.objects.insert(id) {
                continue;
            }
            let Some((_, bytes)) = objects.find(id)? else { continue };
            for entry in TreeRefIter::from_bytes(&bytes, HASH) {
                let entry = entry.map_err(io::Error::other)?;
                if entry.mode.is_tree() {
                    pending.push(entry.oid.to_owned());
                } else {
                    self.objects.insert(entry.oid.to_owned());
                }
            }
        }
        Ok(())
    }
}

fn sweep_loose(database: &Database, is_kept: impl Fn(ObjectId) -> bool) -> io::Result<()> {
    for id in database.loose.iter().flatten().filter(|id| !is_kept(*id)) {
        fs::remove_file(database.loose.object_path(&id))?;
    }
    Ok(())
}

/// Drops the object files that no record lists. A recorded file may have its only copy in one.
fn sweep_history(objects: &Objects, needed: &Needed) -> io::Result<()> {
    let (history, mut kept) = (&objects.history, needed.files.clone());
    let (listed, others): (Vec<_>, Vec<_>) = history.packs().iter().partition(|pack| kept.contains(pack.index.path()));
    for pack in others {
        let is_elsewhere =
            |id: &ObjectId| listed.iter().any(|it| it.index.lookup(id).is_some()) || objects.own.has(*id);
        let ids = pack.index.iter().map(|entry| entry.oid);
        let only_here: Vec<_> = ids.filter(|id| needed.has(*id) && !is_elsewhere(id)).collect();
        let unpack = |id: &ObjectId| match history.find(*id) {
            Ok(Some((kind, bytes))) => objects.own.write(*id, kind, &bytes).is_ok(),
            _ => false,
        };
        if only_here.len() > WORTH_UNPACKING || !only_here.iter().all(unpack) {
            kept.extend([pack.index.path().to_owned(), pack.pack.path().to_owned()]);
        }
    }
    kept.extend(history.loose.iter().flatten().filter(|id| needed.has(*id)).map(|id| history.loose.object_path(&id)));
    let files = interlock_files::walk(history.folder()).into_iter().flatten().filter(|it| !it.file_type().is_dir());
    let mut unneeded: Vec<_> = files.map(|it| it.into_path()).filter(|file| !kept.contains(file)).collect();
    // An index goes before its pack.
    unneeded.sort();
    unneeded.iter().try_for_each(fs::remove_file)
}
