//! Finds what commands did to the paths that matter, and puts back what is refused, even after a crash.

mod diff;
mod effects;
mod footprint;
pub(crate) mod stored;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub use self::diff::text_diff;
use self::effects::Seen;
pub use self::footprint::{Footprint, Touch, Tracer};
use self::stored::{Lease, Stored};
use crate::record::Baseline;
use crate::{History, Id, Kind, Record};

/// Which paths are guarded. Each is given relative to its root, and must be judged without following links.
pub trait Rules: Sync {
    /// Why a change to this path is guarded, if it is. `contents` gives the file as it was and as it is, where it can.
    fn concern(
        &self,
        root: &Path,
        path: &Path,
        is_folder: bool,
        contents: &dyn Fn() -> [Option<Vec<u8>>; 2],
    ) -> Option<Concern>;

    /// Whether `inner` is guarded, with all under it, although `folder` is regenerable. It is empty for the folder itself.
    fn is_watched(&self, root: &Path, folder: &Path, inner: &Path) -> bool;
}

/// Why a path is guarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concern {
    /// It steers other programs.
    Sensitive,
    /// Its content must not be shown.
    Private,
}

/// What the watched commands did.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// Absolute. Of a regenerable folder's content, only what is watched is listed.
    pub changed: Vec<PathBuf>,
    /// Each folder before what it holds. A new repository is one entry.
    pub guarded: Vec<Guarded>,
    /// The guarded paths that changed meanwhile, and that they did not touch.
    pub foreign: Vec<PathBuf>,
    /// What they were seen to touch.
    pub footprint: Footprint,
}

/// A change to a guarded path.
#[derive(Clone, Debug)]
pub struct Guarded {
    /// Absolute.
    pub path: PathBuf,
    /// What was done to it.
    pub kind: Kind,
    /// A whole unified diff, with modes and link targets, or why there can be none. `None` if the path is private.
    pub diff: Option<String>,
    /// It is too large, unreadable or special to be shown.
    pub is_unjudgeable: bool,
    /// Someone else may have saved it too.
    pub is_contested: bool,
}

/// What was put back. Paths are absolute.
#[derive(Clone, Debug, Default)]
pub struct PutBack {
    /// The guarded paths that were to be put back.
    pub paths: Vec<PathBuf>,
    /// Undoing this batch brings the changes back.
    pub batch: Option<Id>,
    /// What is not as it was, with why.
    pub failed: Vec<(PathBuf, String)>,
    /// What went although the batch does not hold it, with where it is now.
    pub set_aside: Vec<(PathBuf, String)>,
    /// What the person has saved or committed since, and so stays.
    pub left_alone: Vec<PathBuf>,
    /// What someone else saved before a command changed it and that change stood, with where their version is.
    pub overwritten: Vec<(PathBuf, PathBuf)>,
}

/// Commands whose effects are not yet judged. If it is not closed, [`History::recover`] puts back all that it guards.
pub struct Watch {
    history: History,
    stored: Stored,
    lease: Lease,
    /// For each root, once effects have been reported.
    seen: Mutex<Option<Vec<Seen>>>,
}

impl History {
    /// Starts a watch. `before` has one whole record for each root that the commands can write.
    pub fn watch(&self, before: Vec<Record>, commands: Vec<String>, rules: &dyn Rules) -> io::Result<Watch> {
        let baselines = before.into_iter().map(|record| Baseline::take(&self.store, record, rules));
        let stored = Stored { commands, baselines: baselines.collect::<io::Result<_>>()? };
        let lease = stored.save(&self.store.folder_of(&self.project)?)?;
        Ok(Watch { history: self.clone(), stored, lease, seen: Mutex::default() })
    }

    /// Closes the watches that nobody holds any more, newest first, and puts back what they guard.
    ///
    /// `is_committed` tells whether a file is as the last commit has it.
    pub fn recover(&self, rules: &dyn Rules, is_committed: &dyn Fn(&Path) -> bool) -> io::Result<Vec<PutBack>> {
        let close = |(stored, lease)| {
            let watch = Watch { history: self.clone(), stored, lease, seen: Mutex::default() };
            let Effects { guarded, footprint, .. } = watch.effects(rules)?;
            let paths: Vec<_> = guarded.into_iter().map(|it| it.path).collect();
            watch.refuse(&paths, &|path| footprint.has_changed_since(path) || is_committed(path), rules)
        };
        stored::abandoned(&self.store.place_of(&self.project))?.into_iter().map(close).collect()
    }
}

impl Watch {
    /// The folder for each command's [`Tracer`]. Without it, every change is the commands'.
    pub fn traces(&self) -> PathBuf {
        self.lease.traces()
    }

    fn look(&self, rules: &dyn Rules, footprint: &Footprint) -> io::Result<Vec<Seen>> {
        self.stored
            .baselines
            .iter()
            .map(|baseline| Seen::new(&self.history.store, baseline, rules, footprint))
            .collect()
    }

    /// What has changed. The commands must be gone.
    pub fn effects(&self, rules: &dyn Rules) -> io::Result<Effects> {
        let mut last = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        *last = None;
        let mut effects = Effects { footprint: Footprint::read(&self.traces()), ..Effects::default() };
        for seen in last.insert(self.look(rules, &effects.footprint)?) {
            effects.changed.extend(seen.look.altered.iter().map(|it| seen.root.join(&it.path)));
            effects.guarded.extend(seen.guarded.iter().cloned());
            effects.foreign.extend(seen.foreign.iter().cloned());
        }
        Ok(effects)
    }

    /// A reported file as it was and as it is. A side that is missing is empty, and one that can't be read is `None`.
    pub fn contents(&self, path: &Path) -> [Option<Vec<u8>>; 2] {
        let all = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().flatten().find_map(|seen| seen.contents(&self.history.store, path)).unwrap_or_default()
    }

    /// Closes it with these paths refused, less those that the person has taken over.
    pub fn refuse(
        self,
        paths: &[PathBuf],
        is_persons: &dyn Fn(&Path) -> bool,
        rules: &dyn Rules,
    ) -> io::Result<PutBack> {
        let left_alone: Vec<_> = paths.iter().filter(|path| is_persons(path)).cloned().collect();
        // A folder goes with all that is in it.
        let refused: Vec<_> =
            paths.iter().filter(|path| !left_alone.iter().any(|it| it.starts_with(path))).cloned().collect();
        Ok(PutBack { left_alone, ..self.close(&refused, rules)? })
    }

    /// Puts back the refused paths, as a batch. If no effects were reported, all that is guarded counts as refused.
    /// After an error, or if a change is still in force, the watch is left to be recovered.
    fn close(self, refused: &[PathBuf], rules: &dyn Rules) -> io::Result<PutBack> {
        let reported = self.seen.lock().unwrap_or_else(PoisonError::into_inner).take();
        let (was_judged, footprint) = (reported.is_some(), Footprint::read(&self.traces()));
        let mut seen = reported.map_or_else(|| self.look(rules, &footprint), Ok)?;
        let guarded = seen.iter().flat_map(|it| &it.guarded).map(|it| it.path.clone());
        let (paths, standing): (Vec<_>, Vec<_>) = guarded.partition(|path| !was_judged || refused.contains(path));
        let (mut done, mut is_in_force) = (PutBack::default(), false);
        if !paths.is_empty() {
            // A review takes time, in which the person may have changed something.
            if was_judged {
                seen = self.look(rules, &footprint)?;
            }
            let roots: Vec<_> = seen.iter().map(|it| (&*it.root, &*it.look.altered)).collect();
            (done, is_in_force) = self.history.put_back(&roots, paths, &self.stored.commands, &footprint.earlier)?;
            // What makes a folder regenerable may have gone with the rest.
            seen = self.look(rules, &footprint)?;
        }
        for (path, copy) in standing.into_iter().filter_map(|path| Some((path.clone(), footprint.earlier.get(&path)?)))
        {
            done.overwritten.push((path.clone(), self.history.keep_aside(copy, &path)?));
        }
        seen.iter().try_for_each(|it| it.look.pin(&self.history.store, &it.root))?;
        if !is_in_force {
            self.lease.end()?;
        }
        Ok(done)
    }
}
