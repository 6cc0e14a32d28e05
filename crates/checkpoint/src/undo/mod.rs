//! Puts back what batches changed.

pub(crate) mod aside;
pub(crate) mod databases;
mod git;
mod open_files;
mod paths;
mod refused;
mod survey;
mod times;
mod tree;
mod unrecorded;
mod work;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use self::survey::Survey;
use self::tree::{OWNER_ALL, Tree};
use self::work::Work;
use crate::history::entry::{Entry, Intent, Span};
use crate::history::journal::Journal;
use crate::record::Node;
use crate::{Change, Ending, History, Id, Record, Store, Subject};

/// The key of each undo's batch, by which the next finds one that was interrupted.
const KEY: &str = "undo";

/// How much to undo.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// One batch. If that is an undo that was interrupted, it is finished instead.
    One(Id),
    /// This batch and all later ones.
    BackTo(Id),
    /// These batches.
    Many(Vec<Id>),
    /// Only what the selected batches did at or under these absolute paths.
    Paths(Box<Selection>, Vec<PathBuf>),
}

/// What an undo would do, or did. Paths are absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// Each with what the batch did to it.
    pub put_back: Vec<Change>,
    /// What no record can hold and must go, with where it is kept.
    pub set_aside: Vec<(PathBuf, PathBuf)>,
    /// What is not as it was recorded, each with the reason.
    pub skipped: Vec<(Subject, String)>,
    /// What the batch did that undo never covers, each with what to do about it.
    pub not_covered: Vec<(Subject, String)>,
    /// The batch that the undo was stored as, if it ran and had something to do.
    pub undo_id: Option<Id>,
}

impl Plan {
    /// Whether it changes anything.
    pub fn has_steps(&self) -> bool {
        !self.put_back.is_empty() || !self.set_aside.is_empty()
    }

    /// Whether all was as it had been already.
    pub fn is_empty(&self) -> bool {
        !self.has_steps() && self.skipped.is_empty() && self.not_covered.is_empty()
    }
}

/// An undo as asked for.
struct Job {
    intent: Intent,
    /// The interrupted undo that this one finishes.
    resumed: Option<(Id, Entry)>,
    force: bool,
}

/// What an undo may overwrite although it is not as the batch left it.
struct Consent<'a> {
    force: bool,
    /// What an interrupted undo had set out to touch, and the records that it began with.
    started: BTreeSet<&'a Path>,
    began_with: &'a [Record],
}

impl Consent<'_> {
    fn allows(
        &self,
        store: &Store,
        root: &Path,
        path: &Path,
        have: &Option<Node>,
        half_done: bool,
    ) -> io::Result<bool> {
        if self.force || !self.started.contains(root.join(path).as_path()) {
            return Ok(self.force);
        }
        let earlier = self.began_with.iter().find(|record| record.root() == root && record.covers(path));
        Ok(half_done || earlier.map(|record| store.node(record, path)).transpose()?.as_ref() == Some(have))
    }
}

impl History {
    /// What [`History::undo`] would do now. This writes nothing to the project.
    pub fn plan(&self, what: Selection, force: bool) -> io::Result<Plan> {
        self.store.release_reserve_if_full();
        let journal = self.journal()?;
        let job = Job::new(&journal, what, force)?;
        let survey = Survey::new(&self.store, &journal, &job.intent)?;
        Ok(Work::plan(self, &survey, &job.consent())?.report())
    }

    /// Plans afresh, puts things back, and checks the result. It is stored as a batch before it touches anything, so
    /// it can be undone, and can be run again if it is interrupted. `force` also takes back what has changed again
    /// since, or is not known to be a call's.
    pub fn undo(&self, what: Selection, force: bool) -> io::Result<Plan> {
        self.store.release_reserve_if_full();
        let journal = self.journal()?;
        let _only_undo = journal.lock_for_undo()?;
        let mut job = Job::new(&journal, what, force)?;
        let interrupted = job.resumed.as_ref().map(|(id, _)| *id).or_else(|| journal.find_open(KEY));
        if let Some(intent) = interrupted.and_then(|id| journal.read(id).ok()?.undo) {
            self.clear_up_after(&intent);
        }
        let survey = Survey::new(&self.store, &journal, &job.intent)?;
        let mut work = Work::plan(self, &survey, &job.consent())?;
        let planned = work.report();
        // Force may overwrite edits made since the interruption. Only a batch of its own can give those back.
        let resumed = job.resumed.take().filter(|_| !force);
        if let Some(id) = interrupted.filter(|_| resumed.is_none() || !planned.has_steps()) {
            self.finish(id, &Ending::default())?;
        }
        if !planned.has_steps() {
            let is_hopeless = || {
                Ok::<_, io::Error>(
                    force
                        || !Work::plan(self, &survey, &Consent { force: true, ..job.consent() })?.report().has_steps(),
                )
            };
            // So that the next undo with no number steps further back.
            if resumed.is_none() && !planned.is_empty() && work.is_final() && is_hopeless()? {
                let id = self.store_undo(&journal, job.intent, None, Span::open(Vec::new()))?;
                self.finish(id, &Ending::default())?;
            }
            return Ok(Plan { undo_id: resumed.map(|(id, _)| id), ..planned });
        }

        let (mut intent, mut span) = (job.intent, Span::open(survey.present.clone()));
        work.announce(&mut intent, &mut span);
        let id = self.store_undo(&journal, intent, resumed, span)?;
        self.flush()?;
        work.apply()?;
        let after =
            self.finish(id, &Ending::default()).and_then(|_| journal.read(id)).map(|mut entry| entry.spans.pop()?.end);
        let checked = after.and_then(|end| work.verify(&end.map(|end| end.after).unwrap_or_default()));
        let mut done = Plan { undo_id: Some(id), ..work.report() };
        if let Err(error) = checked {
            done.skipped
                .push((Subject::Path(self.project.clone()), format!("the result could not be checked: {error}")));
        }
        Ok(done)
    }

    fn store_undo(
        &self,
        journal: &Journal,
        intent: Intent,
        resumed: Option<(Id, Entry)>,
        span: Span,
    ) -> io::Result<Id> {
        let Some((id, mut entry)) = resumed else {
            let command = match intent.batches.as_slice() {
                [_, .., oldest] => format!("undo back to {oldest}"),
                batches => batches.iter().map(|id| format!("undo {id}")).collect(),
            };
            return journal.add(&Entry {
                undo: Some(intent),
                key: Some(KEY.into()),
                ..Entry::new(vec![command], span)
            });
        };
        // One write, so that the entry is never seen as finished.
        if let Some(span) = entry.spans.last_mut() {
            span.close(&self.store, &Ending::default())?;
        }
        // The two runs overlap, so that a half-done path is not taken for someone else's change between them.
        entry.spans.push(Span { start: entry.time, ..span });
        entry.undo = Some(intent);
        journal.write(id, &entry).map(|()| id)
    }

    /// Removes the drafts that a killed undo may have left, and makes read-only folders so again.
    fn clear_up_after(&self, intent: &Intent) {
        // Most of these find nothing to do. What does stay in the way is reported by the step that meets it.
        let folders: BTreeSet<&Path> = intent.paths.iter().filter_map(|path| Path::new(path).parent()).collect();
        for root in intent.roots.iter().map(Path::new) {
            let Ok(tree) = Tree::open(&self.store, root) else { continue };
            for folder in folders.iter().filter_map(|folder| folder.strip_prefix(root).ok()) {
                let _ = tree.remove_draft(folder);
            }
            work::clear_stopover(root);
            for (_, folder, mode) in intent.read_only.iter().filter(|(of, ..)| root == of) {
                if tree.folder_mode(folder.as_ref()) == Some(mode | OWNER_ALL) {
                    let _ = tree.set_folder_mode(folder.as_ref(), *mode);
                }
            }
        }
    }
}

impl Selection {
    /// Newest first.
    fn batches(&self, journal: &Journal) -> io::Result<Vec<Id>> {
        let mut ids = match self {
            Self::Paths(inner, _) => return inner.batches(journal),
            Self::Many(ids) => ids.clone(),
            Self::One(id) => vec![*id],
            Self::BackTo(id) => {
                // Undoing one of those would bring back what was refused.
                let later = journal.ids_after(*id).filter(|id| journal.read(*id).is_ok_and(|it| !it.is_put_back()));
                later.chain([*id]).collect()
            }
        };
        ids.sort_unstable_by(|a, b| b.cmp(a));
        Ok(ids)
    }
}

impl Job {
    fn new(journal: &Journal, what: Selection, force: bool) -> io::Result<Self> {
        let batches = what.batches(journal)?;
        let mut roots = BTreeSet::new();
        for id in &batches {
            roots.extend(journal.read(*id)?.records().map(|record| record.root().into()));
        }
        let only = match &what {
            Selection::Paths(_, paths) => Some(paths.iter().map(Into::into).collect()),
            _ => None,
        };
        let named = if let Selection::One(id) = what { Some(id) } else { None };
        let resumed = named.into_iter().chain(journal.find_open(KEY)).find_map(|id| {
            let entry = journal.read(id).ok().filter(Entry::is_open)?;
            let intent = entry.undo.as_ref()?;
            let is_repeated = intent.only == only && intent.batches.iter().eq(batches.iter().filter(|it| **it != id));
            (is_repeated || named == Some(id)).then_some((id, entry))
        });
        let intent = resumed.as_ref().and_then(|(_, entry)| entry.undo.clone());
        let intent = intent.unwrap_or(Intent { batches, only, roots, paths: Vec::new(), read_only: Vec::new() });
        Ok(Self { intent, resumed, force })
    }

    fn consent(&self) -> Consent<'_> {
        let first_run = self.resumed.as_ref().and_then(|(_, entry)| entry.spans.first());
        Consent {
            force: self.force,
            started: self.intent.paths.iter().map(Path::new).collect(),
            began_with: first_run.map_or(&[], |span| &span.before),
        }
    }
}
