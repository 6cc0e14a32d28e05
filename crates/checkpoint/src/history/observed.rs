//! What two records can't tell, and the disk can at the end of a span: what moved, and what changed too early.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use interlock_files::{changed_at, identity, identity_at, names};
use serde::{Deserialize, Serialize};

use super::entry::Span;
use crate::record::{Difference, Node};
use crate::{Footprint, Record, Store};

/// A file's times may lag the clock by one tick of the kernel.
pub(crate) const TICK: Duration = Duration::from_millis(12);
/// Between a call's end and the start of the process that hears of it.
const REPORT_DELAY: Duration = Duration::from_secs(2);

/// A rename of something that no record holds. Paths are absolute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Move {
    #[serde(with = "names::path")]
    pub(crate) from: PathBuf,
    #[serde(with = "names::path")]
    pub(crate) to: PathBuf,
    pub(crate) identity: String,
}

impl Move {
    /// For what is at `from` now.
    pub(crate) fn of(from: &Path, to: &Path) -> Option<Self> {
        Some(Self { from: from.to_owned(), to: to.to_owned(), identity: identity_at(from)? })
    }

    /// Where a path at or under `from` ended up.
    pub(crate) fn carry(&self, path: &Path) -> Option<PathBuf> {
        path.strip_prefix(&self.from).ok().map(|inner| self.to.join(inner).components().collect())
    }

    pub(super) fn relocate(&mut self, renamed: &dyn Fn(&Path) -> PathBuf) {
        (self.from, self.to) = (renamed(&self.from), renamed(&self.to));
    }
}

/// Paths are absolute and in order.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Observed {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) moves: Vec<Move>,
    /// Files that are new here and older than the span, so that they were moved in from somewhere unknown.
    #[serde(with = "names::paths", skip_serializing_if = "Vec::is_empty")]
    arrived: Vec<PathBuf>,
    /// What the calls can't have changed.
    #[serde(with = "names::paths", skip_serializing_if = "Vec::is_empty")]
    foreign: Vec<PathBuf>,
    /// What someone else saved before the calls changed it.
    #[serde(with = "names::paths", skip_serializing_if = "Vec::is_empty")]
    pub(super) contested: Vec<PathBuf>,
    /// Something outside went, and not by a move that can be taken back.
    pub(super) has_lost_source: bool,
}

impl Observed {
    /// The later record of each pair must have been made just now. `ran_from` is when the calls really began.
    pub(crate) fn of<'a>(
        store: &Store,
        span: &Span,
        pairs: impl Iterator<Item = (&'a Record, &'a Record)>,
        ran_from: Option<SystemTime>,
    ) -> io::Result<Self> {
        let mut observed = Self::default();
        for expected in &span.expected {
            observed.moves.extend(as_made(expected, span.start));
        }
        for (before, after) in pairs.filter(|(before, after)| before != after) {
            let differences = store.compare(before, after)?;
            observed.find_moves(span, before, after, &differences);
            observed.find_arrivals(span.start, before.root(), &differences);
            if let Some(limit) = ran_from.and_then(|time| time.checked_sub(REPORT_DELAY)).filter(|it| *it > span.start)
            {
                observed.disown(changed_before(limit, before.root(), &differences));
                observed.disown(git_changed_before(limit, store, before, after)?);
            }
        }
        observed.arrived.sort();
        observed.has_lost_source =
            span.sources.iter().any(|it| it.symlink_metadata().is_err() && !observed.was_moved_away(it));
        Ok(observed)
    }

    /// Disowns what the calls were not seen to touch.
    pub(super) fn keep_to(
        &mut self,
        footprint: &Footprint,
        store: &Store,
        before: &Record,
        after: &Record,
    ) -> io::Result<()> {
        let root = before.root();
        let changed: Vec<_> = store.compare(before, after)?.into_iter().map(|it| root.join(it.path)).collect();
        self.contested.extend(changed.iter().filter(|path| footprint.was_edited_before(path)).cloned());
        self.disown(changed.into_iter().filter(|path| !footprint.holds(path)));
        for (one, other) in [(before, after), (after, before)] {
            let differing = one.left_out().iter().filter(|it| other.left_out_at(&it.path) != Some(it));
            self.disown(differing.map(|it| root.join(&it.path)).filter(|path| !footprint.reaches(path)));
        }
        self.moves.retain(|it| footprint.reaches(&it.from) || footprint.reaches(&it.to));
        let (earlier, later) = (store.git_views(before)?, store.git_views(after)?);
        for (was, is) in earlier.iter().map(|was| (was, later.iter().find(|it| it.folder == was.folder))) {
            let Some(is) = is else {
                self.disown((!footprint.reaches(&was.folder)).then(|| was.folder.clone()));
                continue;
            };
            let has_packed = ["packed-refs", "reftable"].iter().any(|name| footprint.reaches(&was.folder.join(name)));
            let files = was.changes_to(is)?.into_iter().map(|(part, ..)| was.folder.join(part.file()));
            self.disown(files.filter(|file| !has_packed && !footprint.reaches(file)));
        }
        let new = later.into_iter().filter(|is| earlier.iter().all(|was| was.folder != is.folder));
        self.disown(new.map(|is| is.folder).filter(|folder| !footprint.reaches(folder)));
        Ok(())
    }

    fn disown(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.foreign.extend(paths);
        self.foreign.sort();
        self.foreign.dedup();
    }

    pub(crate) fn is_foreign(&self, path: &Path) -> bool {
        self.foreign.binary_search_by(|it| it.as_path().cmp(path)).is_ok()
    }

    pub(crate) fn has_arrived(&self, path: &Path) -> bool {
        self.arrived.binary_search_by(|it| it.as_path().cmp(path)).is_ok()
    }

    pub(crate) fn was_moved_away(&self, path: &Path) -> bool {
        self.moves.iter().any(|it| path.starts_with(&it.from))
    }

    pub(crate) fn was_moved_here(&self, path: &Path) -> bool {
        self.moves.iter().any(|it| path.starts_with(&it.to))
    }

    fn find_moves(&mut self, span: &Span, before: &Record, after: &Record, differences: &[Difference]) {
        let root = before.root();
        let still_there: HashSet<_> = identified(after).collect();
        let gone = identified(before).filter(|it| !still_there.contains(it)).map(|(path, id)| (root.join(path), id));
        let expected = span.expected.iter().map(|it| (it.from.clone(), &*it.identity));
        let mut missing: BTreeMap<&str, PathBuf> = gone.chain(expected).map(|(path, id)| (id, path)).collect();
        missing.retain(|id, path| identity_at(path).as_deref() != Some(*id) && !self.was_moved_away(path));
        if missing.is_empty() {
            return;
        }
        let new = differences.iter().filter(|it| it.after.is_some()).flat_map(|it| it.path.ancestors());
        // Outer ones come first, and take along what is in them.
        for path in new.chain(identified(after).map(|(path, _)| path)).collect::<BTreeSet<_>>() {
            let to = root.join(path);
            if let Some(identity) = identity_at(&to)
                && let Some(from) = missing.remove(&*identity)
                && !self.moves.iter().any(|outer| outer.carry(&from).as_ref() == Some(&to))
            {
                self.moves.push(Move { from, to, identity });
            }
        }
    }

    fn find_arrivals(&mut self, start: SystemTime, root: &Path, differences: &[Difference]) {
        let blobs = |side: fn(&Difference) -> Option<Node>| -> HashSet<_> {
            differences.iter().filter_map(|it| side(it)?.blob()).collect()
        };
        let (old, new) = (blobs(|it| it.before), blobs(|it| it.after));
        // One that went may have been renamed and then edited.
        let may_be_renamed = |it: &Difference| {
            it.after.is_none() && it.before.and_then(Node::blob).is_some_and(|blob| !new.contains(&blob))
        };
        if differences.iter().any(may_be_renamed) {
            return;
        }
        for difference in differences.iter().filter(|it| it.before.is_none()) {
            let path = root.join(&difference.path);
            let is_old = |found: Metadata| is_born_before(&found, start) && !crate::store::is_shared(&found);
            if difference.after.and_then(Node::blob).is_some_and(|blob| !old.contains(&blob))
                && !self.was_moved_here(&path)
                && path.symlink_metadata().is_ok_and(is_old)
            {
                self.arrived.push(path);
            }
        }
    }

    pub(super) fn relocate(&mut self, renamed: &dyn Fn(&Path) -> PathBuf) {
        self.moves.iter_mut().for_each(|it| it.relocate(renamed));
        for paths in [&mut self.arrived, &mut self.foreign, &mut self.contested] {
            paths.iter_mut().for_each(|path| *path = renamed(path));
            paths.sort();
        }
    }
}

pub(crate) fn is_born_before(found: &Metadata, time: SystemTime) -> bool {
    found.created().is_ok_and(|born| born + TICK < time)
}

/// Across file systems, a move makes a copy.
fn as_made(expected: &Move, start: SystemTime) -> Option<Move> {
    let found = expected.to.symlink_metadata().ok()?;
    let identity = identity(&found)?;
    let is_copy = || expected.from.symlink_metadata().is_err() && !is_born_before(&found, start);
    (identity == expected.identity || is_copy()).then(|| Move { identity, ..expected.clone() })
}

/// What a record knows by its identity alone.
fn identified(record: &Record) -> impl Iterator<Item = (&Path, &str)> {
    let left_out = record.left_out().iter().map(|it| (&it.path, &it.identity));
    let git = record.git.iter().filter(|it| it.path.is_relative()).map(|it| (&it.path, &it.identity));
    left_out.chain(git).filter_map(|(path, identity)| Some((&**path, identity.as_deref()?)))
}

/// A path that is gone last changed no later than the nearest folder above it.
fn last_changed_before(path: &Path, limit: SystemTime) -> bool {
    let found = path.ancestors().find_map(|path| path.symlink_metadata().ok());
    found.and_then(|found| changed_at(&found)).is_some_and(|time| time < limit)
}

fn changed_before(limit: SystemTime, root: &Path, differences: &[Difference]) -> Vec<PathBuf> {
    let (mut early, mut late) = (Vec::new(), HashSet::new());
    for Difference { path, .. } in differences {
        // Renaming a folder leaves the times of what is in it.
        if path.ancestors().any(|above| late.contains(above)) || !last_changed_before(&root.join(path), limit) {
            late.insert(path.as_path());
        } else {
            early.push(root.join(path));
        }
    }
    early
}

fn git_changed_before(limit: SystemTime, store: &Store, before: &Record, after: &Record) -> io::Result<Vec<PathBuf>> {
    let (later, mut early) = (store.git_views(after)?, Vec::new());
    for was in store.git_views(before)? {
        let Some(is) = later.iter().find(|it| it.folder == was.folder) else { continue };
        let is_early = |file: &Path| last_changed_before(&was.folder.join(file), limit);
        for file in was.changes_to(is)?.into_iter().map(|(part, ..)| part.file()) {
            if is_early(&file)
                && (was.folder.join(&file).exists() && !was.folder.join("reftable").exists()
                    || ["packed-refs", "reftable/tables.list"].iter().all(|it| is_early(it.as_ref())))
            {
                early.push(was.folder.join(file));
            }
        }
    }
    Ok(early)
}
