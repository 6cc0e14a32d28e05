//! What no record holds is never removed. It is moved back, or set aside.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use interlock_files::{changed_at, identity_at, walk};

use super::aside::{self, SET_ASIDE_IN_PROJECT};
use super::tree::Tree;
use super::{Consent, Plan};
use crate::history::edits::{Doubt, Edit, Edits, Period};
use crate::history::observed::{Move, is_born_before};
use crate::{Change, Kind, Store, Subject};

const MOST_ENTRIES: usize = 500_000;

/// Whether nothing at or under a path has changed after the period.
pub(super) fn is_untouched_since(path: &Path, period: Period) -> bool {
    let is_old = |entry: interlock_files::DirEntry| {
        // A new link to one of git's object files changes that time too.
        let time = entry.metadata().ok().and_then(|it| {
            if crate::store::is_shared(&it) && it.is_file() { it.modified().ok() } else { changed_at(&it) }
        });
        time.is_some_and(|time| time <= period.end)
    };
    let all = walk(path).min_depth(0).follow_root_links(false).into_iter().enumerate();
    all.into_iter().all(|(count, entry)| count < MOST_ENTRIES && entry.is_ok_and(is_old))
}

/// Why what is at a path may be more than what a batch made there.
pub(super) fn doubt_about(path: &Path, period: Period) -> Option<String> {
    if path.symlink_metadata().is_ok_and(|found| is_born_before(&found, period.start)) {
        return Some(Doubt::MovedIn.reason());
    }
    (!is_untouched_since(path, period)).then(|| "it has changed again since".into())
}

struct Step {
    /// From where the batch left it, to where it belongs.
    way: Move,
    /// Where it is.
    at: PathBuf,
    is_set_aside: bool,
    obstacle: Option<String>,
}

pub(super) struct MoveWork<'a> {
    store: &'a Store,
    project: &'a Path,
    roots: Vec<&'a Path>,
    steps: Vec<Step>,
}

impl<'a> MoveWork<'a> {
    pub(super) fn plan(
        store: &'a Store,
        project: &'a Path,
        roots: Vec<&'a Path>,
        edits: &Edits,
        consent: &Consent,
    ) -> Self {
        let mut work = Self { store, project, roots, steps: Vec::new() };
        for (identity, edit) in edits.moves.iter().filter(|(_, edit)| edit.kind().is_some()) {
            let Edit { before: Some(home), after: Some(left_at), .. } = edit else { continue };
            let is_at = |path: &PathBuf| identity_at(path).as_ref() == Some(identity);
            if is_at(home) {
                continue;
            }
            let way = Move { from: left_at.clone(), to: home.clone(), identity: identity.clone() };
            let found = [left_at.clone()].into_iter().chain(work.stopover(&way)).find(is_at);
            let obstacle = match found {
                None => Some("it has been moved, replaced or removed since".to_owned()),
                Some(_) => edit.doubt.filter(|_| !consent.force).map(Doubt::reason),
            };
            // It came into being with its folder, in an earlier one of the batches.
            let is_new = edits.paths.iter().any(|(place, it)| {
                it.kind().is_none() && it.before.is_none() && home.parent() == Some(&place.absolute())
            });
            if let Some(place) = found.as_ref().filter(|_| is_new && obstacle.is_none()) {
                work.set_aside(place);
                continue;
            }
            work.steps.push(Step { at: found.unwrap_or_else(|| left_at.clone()), way, is_set_aside: false, obstacle });
        }
        for index in 0..work.steps.len() {
            work.make_way(index, edits, consent);
        }
        work
    }

    /// Something else may have taken the place that it goes back to.
    fn make_way(&mut self, index: usize, edits: &Edits, consent: &Consent) {
        let Some(Step { way, .. }) = self.steps.get(index).filter(|step| step.obstacle.is_none()) else { return };
        let (home, Some(edit)) = (way.to.clone(), edits.moves.get(&way.identity)) else { return };
        let is_undone = edits.paths.iter().any(|(place, it)| it.before.is_none() && place.absolute() == home);
        if home.symlink_metadata().is_err() || is_undone || self.vacates(&home) {
            return;
        }
        if self.root_of(&home).is_some() && (consent.force || doubt_about(&home, edit.period).is_none()) {
            self.set_aside(&home);
        } else if let Some(step) = self.steps.get_mut(index) {
            step.obstacle = Some("something else is in its old place".into());
        }
    }

    pub(super) fn set_aside(&mut self, path: &Path) {
        let to = aside::target_in(&self.store.place_of(self.project).join(aside::FOLDER), path);
        let way = Move { from: path.to_owned(), to, identity: identity_at(path).unwrap_or_default() };
        self.steps.push(Step { way, at: path.to_owned(), is_set_aside: true, obstacle: None });
    }

    /// Whether what is at this path leaves before any file is put back.
    pub(super) fn vacates(&self, path: &Path) -> bool {
        self.going().any(|way| path.starts_with(&way.from))
    }

    pub(super) fn keeps(&self, path: &Path) -> bool {
        self.steps.iter().any(|step| step.obstacle.is_some() && path.starts_with(&step.at) && step.at.exists())
    }

    pub(super) fn going(&self) -> impl Iterator<Item = &Move> {
        self.steps.iter().filter(|step| step.obstacle.is_none()).map(|step| &step.way)
    }

    fn root_of(&self, path: &Path) -> Option<&'a Path> {
        self.roots.iter().copied().filter(|root| path.starts_with(root)).max()
    }

    /// Where it waits while the folders around both of its places change.
    fn stopover(&self, way: &Move) -> Option<PathBuf> {
        self.root_of(&way.to)?;
        Some(self.root_of(&way.from)?.join(SET_ASIDE_IN_PROJECT).join(format!("moving-{}", way.identity)))
    }

    /// Inside a root, no link is followed.
    fn open_parent<'p>(&self, path: &'p Path, makes_it: bool) -> io::Result<(Dir, &'p OsStr)> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        let Some((root, inner)) = self.root_of(parent).and_then(|root| Some((root, path.strip_prefix(root).ok()?)))
        else {
            if makes_it {
                std::fs::create_dir_all(parent)?;
            }
            return Ok((Dir::open_ambient_dir(parent, cap_std::ambient_authority())?, name));
        };
        let tree = Tree::open(self.store, root)?;
        if makes_it {
            tree.make_parents(inner)?;
        }
        tree.parent(inner)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let ((dir, name), (to_dir, to_name)) = (self.open_parent(from, false)?, self.open_parent(to, true)?);
        if to_dir.symlink_metadata(to_name).is_ok() {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "something else is in its old place"));
        }
        match dir.rename(name, &to_dir, to_name) {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices && dir.symlink_metadata(name)?.is_file() => {
                let mut copy = tempfile::NamedTempFile::new_in(to.with_file_name(""))?;
                let mut original = dir.open(name)?.into_std();
                io::copy(&mut original, copy.as_file_mut())?;
                copy.as_file().set_permissions(original.metadata()?.permissions())?;
                copy.as_file().set_modified(original.metadata()?.modified()?)?;
                copy.persist_noclobber(to)?.sync_all()?;
                dir.remove_file(name)
            }
            renamed => renamed,
        }
    }

    fn advance(&mut self, next: impl Fn(&Self, &Step) -> io::Result<Option<PathBuf>>) {
        let mut steps = std::mem::take(&mut self.steps);
        for step in steps.iter_mut().filter(|step| step.obstacle.is_none() && step.at != step.way.to) {
            match next(self, step) {
                Ok(Some(place)) => step.at = place,
                Ok(None) => {}
                Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                    step.obstacle = Some(format!("{} is on another file system", step.way.to.display()));
                }
                Err(error) => step.obstacle = Some(error.to_string()),
            }
        }
        self.steps = steps;
    }

    /// Takes each out of the way.
    pub(super) fn lift(&mut self) {
        self.advance(|this, step| {
            let to = match (this.stopover(&step.way), this.root_of(&step.way.from)) {
                _ if step.is_set_aside => {
                    let (dir, name) = this.open_parent(&step.at, false)?;
                    return aside::set_aside(&dir, name, &step.way.to).map(|()| Some(step.way.to.clone()));
                }
                (Some(stopover), Some(root)) if step.at != stopover => {
                    aside::folder_in_project(root).map(|_| stopover)?
                }
                (None, Some(_)) => step.way.to.clone(),
                _ => return Ok(None),
            };
            this.rename(&step.at, &to).map(|()| Some(to))
        });
    }

    /// Puts each where it belongs, or else back where it was.
    pub(super) fn land(&mut self) {
        self.advance(|this, step| {
            this.rename(&step.at, &step.way.to).map(|()| Some(step.way.to.clone())).map_err(|error| {
                if step.at == step.way.from || this.rename(&step.at, &step.way.from).is_ok() {
                    return error;
                }
                io::Error::other(format!("{error}; it is in {}", step.at.display()))
            })
        });
    }

    pub(super) fn report(&self, plan: &mut Plan) {
        for Step { way, is_set_aside, obstacle, .. } in &self.steps {
            let subject = match is_set_aside {
                true => Subject::Path(way.from.clone()),
                false => Subject::Move { from: way.to.clone(), to: way.from.clone() },
            };
            match obstacle {
                Some(why) if *is_set_aside => plan.skipped.push((subject, format!("it can't be set aside: {why}"))),
                Some(why) => plan.skipped.push((subject, why.clone())),
                None if *is_set_aside => plan.set_aside.push((way.from.clone(), way.to.clone())),
                None => plan.put_back.push(Change { subject, kind: Kind::Changed }),
            }
        }
    }
}
