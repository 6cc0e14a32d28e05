//! Keeps the store within its bounds on age and size.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::edits::Edits;
use super::entry::Entry;
use super::journal::{Journal, private_file};
use super::{History, Id};
use crate::record::{GRACE, LARGE_BYTES};
use crate::store::{lock, size_of};
use crate::undo::aside;
use crate::watch::stored;
use crate::{Extent, Record, Store};

const HOUR: Duration = Duration::from_secs(60 * 60);
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// Its time of change says when the store was last tidied.
const STAMP: &str = "tidied";
/// A batch that writes this much has the store tidied before the hour is over.
const MUCH_BYTES: u64 = 64 << 20;

/// For each project, so that none costs another its history.
struct Bounds {
    age: Duration,
    batches: usize,
    /// Beyond one copy of its large files.
    bytes: u64,
}

const BOUNDS: Bounds = Bounds { age: Duration::from_secs(14 * DAY.as_secs()), batches: 1000, bytes: 2 << 30 };

struct Project {
    root: PathBuf,
    journal: Journal,
    /// Newest first.
    entries: Vec<(Id, Entry)>,
}

impl History {
    /// Deletes this project's batches and records, and what undo set aside for it.
    pub fn purge(&self) -> io::Result<()> {
        let (journal, place) = (self.journal()?, self.store.place_of(&self.project));
        let _only_undo = journal.lock_for_undo()?;
        if stored::records(&place).next().is_some() {
            return Err(io::Error::other(
                "a confined command's changes are still to be judged: try again when it has ended",
            ));
        }
        let mut roots = BTreeSet::from([self.project.clone()]);
        for (_, entry) in journal.entries()? {
            roots.extend(entry.records().map(|record| record.root().to_owned()));
        }
        for place in roots.iter().map(|root| self.store.place_of(root)).filter(|it| it.exists()) {
            // Another work tree may be a project with batches of its own.
            if place == self.store.place_of(&self.project) || Journal::create(&place)?.ids()?.is_empty() {
                let _alone = lock(&place, fs::File::try_lock)?;
                aside::remove_tree(&place)?;
            }
        }
        Ok(())
    }
}

impl Store {
    /// Drops a project's batches past 14 days, past 1,000, and its oldest while it has over 2 GiB. This works at most
    /// hourly, or when much was added, and otherwise costs one stat.
    pub fn tidy(&self) -> io::Result<()> {
        let stamp = self.folder.join(STAMP);
        if fs::metadata(&stamp)
            .and_then(|stamp| stamp.modified())
            .is_ok_and(|t| t.elapsed().is_ok_and(|age| age < HOUR))
        {
            return Ok(());
        }
        let stamp = match private_file(&stamp) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            stamp => stamp?,
        };
        match stamp.try_lock() {
            Err(fs::TryLockError::WouldBlock) => return Ok(()),
            locked => locked?,
        }
        stamp.set_modified(SystemTime::now())?;
        self.keep_within(&BOUNDS, SystemTime::now())
    }

    pub(super) fn note_growth(&self, id: Id, edits: &Edits) {
        let sizes = edits.paths.keys().filter_map(|place| Some(place.absolute().symlink_metadata().ok()?.len()));
        if id.0.is_multiple_of(250) || sizes.sum::<u64>() > MUCH_BYTES {
            // Failing that, the hourly round does it.
            let stamp = private_file(&self.folder.join(STAMP));
            let _ = stamp.and_then(|stamp| stamp.set_modified(SystemTime::UNIX_EPOCH));
        }
    }

    fn keep_within(&self, bounds: &Bounds, now: SystemTime) -> io::Result<()> {
        let (mut projects, mut touched) = (Vec::new(), BTreeSet::new());
        for root in self.roots() {
            let journal = Journal::create(&self.folder_of(&root)?)?;
            let entries = journal.entries()?.collect();
            let mut project = Project { root, journal, entries };
            touched.extend(project.drop_expired(bounds, now)?);
            // What was recorded for a batch that never began, or has expired within the grace, must go too.
            if project.entries.is_empty() || size_of(&self.place_of(&project.root)) > bounds.bytes {
                touched.insert(project.root.clone());
            }
            projects.push(project);
        }
        let mut outcome = self.collect(&projects, &touched, bounds, now);
        for index in 0..projects.len() {
            while let Some(project) = projects.get_mut(index)
                && self.is_over(project, bounds)
            {
                // The records of a younger batch are spared in any case, so dropping it would free nothing.
                let old: Vec<_> =
                    project.droppable().filter(|(_, it)| it.time + GRACE < now).map(|(id, _)| *id).collect();
                if old.is_empty() {
                    break;
                }
                let roots = project.remove(&old.iter().rev().take(old.len().div_ceil(4)).copied().collect())?;
                outcome = outcome.and(self.collect(&projects, &roots, bounds, now));
            }
        }
        outcome
    }

    fn is_over(&self, project: &Project, bounds: &Bounds) -> bool {
        let size = size_of(&self.place_of(&project.root));
        let large_files = || {
            let is_whole = |record: &&Record| record.root() == project.root && *record.extent() == Extent::Whole;
            let newest = project.entries.iter().find_map(|(_, entry)| entry.records().find(is_whole));
            let files = newest.and_then(|record| self.files(record).ok()).unwrap_or_default();
            let lengths = files.into_iter().filter_map(|(_, blob)| self.blob_length(&project.root, blob));
            lengths.filter(|length| *length > LARGE_BYTES).sum::<u64>()
        };
        size > bounds.bytes && size > bounds.bytes + large_files()
    }

    /// Frees what was stored for one root and that nothing needs.
    pub(crate) fn collect_garbage_of(&self, root: &Path) -> io::Result<()> {
        let mut keep = Vec::new();
        for place in self.roots().iter().map(|project| self.place_of(project)) {
            for (_, entry) in Journal::create(&place)?.entries()? {
                keep.extend(entry.records().filter(|record| record.root() == root).cloned());
            }
            keep.extend(stored::records(&place));
        }
        self.collect_garbage(root, &keep)
    }

    /// Frees what no batch of any project needs. One root's fault does not stop the others.
    fn collect(
        &self,
        projects: &[Project],
        roots: &BTreeSet<PathBuf>,
        bounds: &Bounds,
        now: SystemTime,
    ) -> io::Result<()> {
        let mut keep: BTreeMap<PathBuf, Vec<Record>> = BTreeMap::new();
        // Read again, for the batches that began meanwhile.
        for (_, entry) in projects.iter().flat_map(|project| project.journal.entries()).flatten() {
            entry.records().for_each(|record| keep.entry(record.root().into()).or_default().push(record.clone()));
        }
        let mut watching = BTreeSet::new();
        for project in projects {
            for record in stored::records(&self.place_of(&project.root)) {
                watching.insert(&project.root);
                keep.entry(record.root().into()).or_default().push(record);
            }
        }
        let mut outcome = Ok(());
        for project in projects {
            let keep = keep.remove(&project.root).unwrap_or_default();
            let folder = self.folder_of(&project.root)?;
            outcome = outcome.and(aside::drop_older(&folder, bounds.age));
            let is_unused = keep.is_empty() && project.entries.is_empty() && !watching.contains(&project.root);
            // A record may have been made just now, for a batch that is about to begin.
            if is_unused
                && is_idle(
                    &folder,
                    if project.root.exists() || folder.join(aside::FOLDER).exists() { bounds.age } else { HOUR },
                    now,
                )
            {
                outcome = outcome.and(aside::remove_tree(&folder));
            } else if roots.contains(&project.root) {
                outcome = outcome.and(self.collect_garbage(&project.root, &keep));
            }
        }
        outcome
    }
}

impl Project {
    /// For size: all but the newest batch that changed something, and those that may be running.
    fn droppable(&self) -> impl Iterator<Item = &(Id, Entry)> {
        let newest =
            self.entries.iter().find(|(_, entry)| entry.has_changes).or(self.entries.first()).map(|(id, _)| *id);
        let is_running = |entry: &Entry| entry.is_open() && entry.time.elapsed().is_ok_and(|age| age < HOUR);
        self.entries.iter().filter(move |(id, entry)| Some(*id) != newest && !is_running(entry))
    }

    fn drop_expired(&mut self, bounds: &Bounds, now: SystemTime) -> io::Result<BTreeSet<PathBuf>> {
        let age = |entry: &Entry| now.duration_since(entry.time).unwrap_or_default();
        let counted = self.entries.iter().filter(|(_, entry)| entry.may_have_changes());
        let first_over = counted.map(|(id, _)| *id).nth(bounds.batches);
        // The batch after an unfinished one stands for its end, even if it changed nothing itself.
        let pairs = self.entries.iter().zip(self.entries.iter().skip(1));
        let ends: BTreeSet<Id> = pairs.filter(|(_, (_, earlier))| earlier.is_open()).map(|((id, _), _)| *id).collect();
        let is_expired = |(id, entry): &&(Id, Entry)| {
            // An undo that put nothing back still tells that its batch was tried.
            let is_empty = !entry.may_have_changes() && entry.undo.is_none() && !ends.contains(id);
            age(entry) > bounds.age || Some(*id) <= first_over || (is_empty && age(entry) > DAY)
        };
        let roots = self.remove(&self.entries.iter().filter(is_expired).map(|(id, _)| *id).collect())?;

        let entries: BTreeSet<PathBuf> = self.entries.iter().map(|(id, _)| self.journal.path(*id)).collect();
        let leftovers = self.journal.disposable_files()?.filter(|file| !entries.contains(file));
        leftovers.filter(|file| is_older(file, DAY, now)).try_for_each(fs::remove_file)?;
        Ok(roots)
    }

    /// Returns the roots whose records were dropped.
    fn remove(&mut self, ids: &BTreeSet<Id>) -> io::Result<BTreeSet<PathBuf>> {
        let mut roots = BTreeSet::new();
        for (id, entry) in self.entries.extract_if(.., |(id, _)| ids.contains(id)) {
            roots.extend(entry.records().map(|record| record.root().to_owned()));
            fs::remove_file(self.journal.path(id))?;
        }
        Ok(roots)
    }
}

fn is_older(path: &Path, age: Duration, now: SystemTime) -> bool {
    fs::metadata(path).and_then(|found| found.modified()).is_ok_and(|time| time + age < now)
}

fn is_idle(folder: &Path, age: Duration, now: SystemTime) -> bool {
    fs::read_dir(folder).is_ok_and(|files| files.flatten().all(|file| is_older(&file.path(), age, now)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Ending, Opening, Selection};

    /// A project with five batches, each of which rewrote one file.
    fn five_batches(folder: &Path) -> (Store, PathBuf) {
        let root = folder.join("project");
        fs::create_dir(&root).unwrap();
        let store = Store::new(folder.join("store"), folder.join("home"), BTreeMap::new());
        let history = store.history(&root);
        for round in 0..5 {
            let id = history.begin(&Opening::default(), vec![store.record(&root, &Extent::Whole).unwrap()]).unwrap();
            fs::write(root.join("file"), round.to_string()).unwrap();
            history.finish(id, &Ending::default()).unwrap();
        }
        (store, root)
    }

    #[test]
    fn each_bound_drops_the_oldest_and_the_newest_can_still_be_undone() {
        let now = SystemTime::now();
        for (bounds, now, most, least) in [
            (BOUNDS, now + DAY * 13, 5, 5),
            (Bounds { batches: 3, ..BOUNDS }, now, 3, 3),
            (Bounds { bytes: 1, ..BOUNDS }, now, 5, 5),
            (Bounds { bytes: 1, ..BOUNDS }, now + HOUR, 3, 1),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let (store, root) = five_batches(folder.path());
            store.keep_within(&bounds, now).unwrap();
            let left = store.history(&root).batches(10).unwrap();
            assert!((least..=most).contains(&left.len()), "{} left", left.len());
            store.history(&root).undo(Selection::One(left[0].id), false).unwrap();
            assert_eq!(fs::read_to_string(root.join("file")).unwrap(), "3");
        }
    }

    #[test]
    fn even_the_newest_batch_expires_and_takes_its_content_along() {
        let folder = tempfile::tempdir().unwrap();
        let (store, root) = five_batches(folder.path());
        fs::remove_dir_all(store.place_of(&root).join("recent")).unwrap();
        fs::write(store.place_of(&root).join("in-use"), "").unwrap();
        fs::File::open(store.place_of(&root).join("in-use"))
            .unwrap()
            .set_modified(SystemTime::now() + DAY * 15)
            .unwrap();
        store.keep_within(&BOUNDS, SystemTime::now() + DAY * 15).unwrap();
        assert!(store.history(&root).batches(10).unwrap().is_empty());
        assert_eq!(size_of(&store.place_of(&root).join("objects")), 0);
    }

    #[test]
    fn a_project_over_its_bound_costs_another_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (store, small) = five_batches(folder.path());
        let large = folder.path().join("large");
        fs::create_dir(&large).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3 {
            let id =
                store.history(&large).begin(&Opening::default(), vec![store.record(&large, &Extent::Whole).unwrap()]);
            fs::write(large.join("file"), (0..100_000).map(|_| random.u8(..)).collect::<Vec<_>>()).unwrap();
            store.history(&large).finish(id.unwrap(), &Ending::default()).unwrap();
        }
        store.keep_within(&Bounds { bytes: 50_000, ..BOUNDS }, SystemTime::now() + HOUR).unwrap();
        assert_eq!([small, large].map(|root| store.history(&root).batches(10).unwrap().len()), [5, 1]);
    }

    #[test]
    fn an_abandoned_watch_keeps_what_it_needs() {
        struct Everything;
        impl crate::Rules for Everything {
            fn concern(
                &self,
                _: &Path,
                _: &Path,
                _: bool,
                _: &dyn Fn() -> [Option<Vec<u8>>; 2],
            ) -> Option<crate::Concern> {
                Some(crate::Concern::Sensitive)
            }
            fn is_watched(&self, _: &Path, _: &Path, _: &Path) -> bool {
                true
            }
        }
        let folder = tempfile::tempdir().unwrap();
        let (store, root) = five_batches(folder.path());
        fs::create_dir(root.join("node_modules")).unwrap();
        let files = ["file", "node_modules/file"];
        files.iter().for_each(|file| fs::write(root.join(file), file).unwrap());
        let before = vec![store.record(&root, &Extent::Whole).unwrap()];
        let watch = store.history(&root).watch(before, Vec::new(), &Everything).unwrap();
        let mut tracer = crate::Tracer::new(&watch.traces()).unwrap();
        for file in files.map(|file| root.join(file)) {
            tracer.note(crate::Touch::Path(&file));
            fs::write(file, "planted").unwrap();
        }
        drop((tracer, watch));
        fs::remove_dir_all(store.place_of(&root).join("recent")).unwrap();
        store.keep_within(&BOUNDS, SystemTime::now() + DAY * 15).unwrap();
        store.history(&root).recover(&Everything, &|_| false).unwrap();
        assert_eq!(files.map(|file| fs::read_to_string(root.join(file)).unwrap()), files);
    }

    #[test]
    fn a_project_that_is_gone_is_forgotten_only_once_it_is_old() {
        let folder = tempfile::tempdir().unwrap();
        let (store, root) = five_batches(folder.path());
        fs::remove_dir_all(&root).unwrap();
        store.tidy().unwrap();
        assert_eq!(store.history(&root).batches(10).unwrap().len(), 5);
        store.keep_within(&BOUNDS, SystemTime::now() + DAY * 15).unwrap();
        assert!(store.roots().is_empty());
    }
}
