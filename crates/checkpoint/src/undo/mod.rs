//! Puts back what batches changed.

pub(crate) mod aside;
mod paths;
mod refs;
mod refused;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use self::paths::PathWork;
use self::refs::RefWork;
use self::tree::{OWNER_ALL, Tree};
use crate::history::edits::{Edits, Place, Unsaved};
use crate::history::journal::{Entry, Intent, Journal, Span};
use crate::history::timeline::Timeline;
use crate::record::Node;
use crate::{Change, Extent, History, Id, Record, Store, Subject};

/// How much to undo.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// One batch. If that is an undo that was interrupted, it is finished instead.
    One(Id),
    /// This batch and all later ones.
    BackTo(Id),
    /// Only what a batch did at or under these absolute paths.
    Paths(Id, Vec<PathBuf>),
}

/// What an undo would do, or did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// Each with what the batch did to it.
    pub put_back: Vec<Change>,
    /// Each with the reason.
    pub skipped: Vec<(Subject, String)>,
    /// A batch was never finished, so the changes may hold the person's own.
    pub end_is_assumed: bool,
    /// The batch that the undo was stored as, if it ran and had something to do.
    pub undo_id: Option<Id>,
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
    fn is_resumed(&self) -> bool {
        !self.began_with.is_empty()
    }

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
        let journal = self.journal()?;
        let job = Job::new(&journal, what, force)?;
        let survey = Survey::new(&self.store, &journal, &job)?;
        Ok(survey.work(&self.store, &job)?.report())
    }

    /// Plans afresh and puts things back. It is stored as a batch before it touches anything, so it can be undone, and
    /// can be run again if it is interrupted. `force` also overwrites what has changed again since.
    pub fn undo(&self, what: Selection, force: bool) -> io::Result<Plan> {
        let journal = self.journal()?;
        let _only_undo = journal.lock_for_undo()?;
        let mut job = Job::new(&journal, what, force)?;
        let interrupted: Vec<_> = journal.entries()?.filter(|(_, e)| e.is_open() && e.undo.is_some()).collect();
        for intent in interrupted.iter().filter_map(|(_, entry)| entry.undo.as_ref()) {
            self.clear_up_after(intent);
        }
        let survey = Survey::new(&self.store, &journal, &job)?;
        let mut work = survey.work(&self.store, &job)?;
        let planned = work.report();
        // Force may overwrite edits made since the interruption. Only a batch of its own can give those back.
        let resumed = job.resumed.take().filter(|_| !force);
        let resumed_id = resumed.as_ref().map(|(id, _)| *id);
        for (id, _) in interrupted.iter().filter(|(id, _)| Some(*id) != resumed_id) {
            self.finish(*id)?;
        }
        if planned.put_back.is_empty() {
            resumed_id.map(|id| self.finish(id)).transpose()?;
            return Ok(Plan { undo_id: resumed_id, ..planned });
        }

        let mut intent = job.intent;
        intent.paths.extend(planned.put_back.iter().filter_map(|change| match &change.subject {
            Subject::Path(path) => Some(path.into()),
            Subject::Ref(_) => None,
        }));
        let read_only = work.paths.iter().flat_map(|work| work.read_only.iter().map(|folder| (work.root(), folder)));
        intent.read_only = read_only.map(|(root, (folder, mode))| (root.into(), folder.into(), *mode)).collect();
        let id = self.store_undo(&journal, intent, resumed, survey.present.clone())?;

        work.paths.iter_mut().try_for_each(PathWork::apply)?;
        work.refs.iter_mut().for_each(RefWork::apply);
        self.finish(id)?;
        Ok(Plan { undo_id: Some(id), ..work.report() })
    }

    fn store_undo(
        &self,
        journal: &Journal,
        intent: Intent,
        resumed: Option<(Id, Entry)>,
        present: Vec<Record>,
    ) -> io::Result<Id> {
        let Some((id, mut entry)) = resumed else {
            let command = match intent.batches.as_slice() {
                [_, .., oldest] => format!("undo back to {oldest}"),
                batches => batches.iter().map(|id| format!("undo {id}")).collect(),
            };
            return journal.add(&Entry { undo: Some(intent), ..Entry::new(vec![command], present) });
        };
        // One write, so that the entry is never seen as finished.
        if let Some(span) = entry.spans.last_mut() {
            span.close(&self.store)?;
        }
        // The two runs overlap, so that a half-done path is not taken for someone else's change between them.
        entry.spans.push(Span { start: entry.time, ..Span::open(present) });
        entry.undo = Some(intent);
        journal.write(id, &entry).map(|()| id)
    }

    /// Removes the draft that a killed undo may have left, and makes read-only folders so again.
    fn clear_up_after(&self, intent: &Intent) {
        // Most of these find nothing to do. What does stay in the way is reported by the step that meets it.
        let folders: BTreeSet<&Path> = intent.paths.iter().filter_map(|path| Path::new(path).parent()).collect();
        for root in intent.roots.iter().map(Path::new) {
            let Ok(tree) = Tree::open(&self.store, root) else { continue };
            for folder in folders.iter().filter_map(|folder| folder.strip_prefix(root).ok()) {
                let _ = tree.remove_draft(folder);
            }
            for (_, folder, mode) in intent.read_only.iter().filter(|(of, ..)| root == of) {
                if tree.folder_mode(folder.as_ref()) == Some(mode | OWNER_ALL) {
                    let _ = tree.set_folder_mode(folder.as_ref(), *mode);
                }
            }
        }
    }
}

impl Job {
    fn new(journal: &Journal, what: Selection, force: bool) -> io::Result<Self> {
        let (Selection::One(id) | Selection::BackTo(id) | Selection::Paths(id, _)) = what;
        journal.read(id)?;
        let only = match &what {
            Selection::Paths(_, paths) => Some(paths.iter().map(Into::into).collect()),
            _ => None,
        };
        let mut batches = vec![id];
        if let Selection::BackTo(_) = what {
            batches = journal.ids()?.into_iter().filter(|later| *later >= id).collect();
        }
        let resumed = journal.entries()?.take_while(|(later, _)| *later >= id).find(|(own_id, entry)| {
            entry.undo.as_ref().filter(|_| entry.is_open()).is_some_and(|intent| {
                let is_repeated =
                    intent.only == only && intent.batches.iter().eq(batches.iter().filter(|b| *b != own_id));
                is_repeated || what == Selection::One(*own_id)
            })
        });
        let intent = match resumed.as_ref().and_then(|(_, entry)| entry.undo.clone()) {
            Some(intent) => intent,
            None => {
                let entries = batches.iter().filter_map(|id| journal.read(*id).ok());
                let roots = entries.flat_map(|e| e.records().map(|r| r.root().into()).collect::<Vec<_>>()).collect();
                Intent { batches, only, roots, paths: Vec::new(), read_only: Vec::new() }
            }
        };
        Ok(Self { intent, resumed, force })
    }
}

/// What the batches changed, and how things stand now.
struct Survey {
    edits: Edits,
    present: Vec<Record>,
    end_is_assumed: bool,
}

struct Work<'a> {
    paths: Vec<PathWork<'a>>,
    refs: Vec<RefWork<'a>>,
    survey: &'a Survey,
}

impl Survey {
    fn new(store: &Store, journal: &Journal, job: &Job) -> io::Result<Self> {
        let Intent { batches, only, .. } = &job.intent;
        let mut timeline = Timeline::new(store);
        let (mut pieces, mut end_is_assumed) = (Vec::new(), false);
        // A whole record leaves out regenerable folders, so a file that a call named there needs its own.
        let mut whole = BTreeSet::new();
        let mut named: BTreeMap<PathBuf, BTreeSet<PathBuf>> = BTreeMap::new();
        for (id, entry) in journal.entries()?.take_while(|(id, _)| Some(id) >= batches.last()) {
            if batches.contains(&id) && (entry.has_changes || entry.is_open()) {
                if let Some(root) = entry.spans.iter().find_map(Span::diverted_root) {
                    let root = root.display();
                    return Err(io::Error::other(format!("{root} now leads somewhere else: remove that link first")));
                }
                pieces.extend(timeline.pieces_of(&entry)?.into_iter().rev());
                end_is_assumed |= entry.is_open() && entry.undo.is_none();
                for record in entry.records() {
                    match record.extent() {
                        Extent::Whole => drop(whole.insert(record.root().to_owned())),
                        Extent::Paths(paths) => named.entry(record.root().into()).or_default().extend(paths.clone()),
                    }
                }
            }
            timeline.step_back(entry);
        }
        pieces.reverse();
        let mut edits = Edits::compose(pieces);
        if let Some(only) = only {
            edits.refs.clear();
            edits.unsaved.retain(|place, _| only.iter().any(|path| place.absolute().starts_with(path)));
            edits.paths.retain(|place, _| only.iter().any(|path| place.absolute().starts_with(path)));
        }
        let mut present = Vec::new();
        for root in whole {
            present.extend(timeline.present_whole(&root)?);
        }
        // A folder may have come to be left out since, or the whole root may have grown past the limit.
        for Place { root, path } in edits.paths.keys() {
            if !present.iter().any(|record| record.root() == root && record.covers(path)) {
                named.entry(root.clone()).or_default().insert(path.clone());
            }
        }
        for (root, paths) in named {
            present.push(timeline.present(&root, &Extent::of(paths))?);
        }
        Ok(Self { edits, present, end_is_assumed })
    }

    fn whole(&self, root: &Path) -> Option<&Record> {
        self.present.iter().find(|record| record.root() == root && *record.extent() == Extent::Whole)
    }

    fn work<'a>(&'a self, store: &'a Store, job: &Job) -> io::Result<Work<'a>> {
        let first_run = job.resumed.as_ref().and_then(|(_, entry)| entry.spans.first());
        let consent = Consent {
            force: job.force,
            started: job.intent.paths.iter().map(Path::new).collect(),
            began_with: first_run.map_or(&[], |span| &span.before),
        };
        let mut work = Work { paths: Vec::new(), refs: Vec::new(), survey: self };
        for root in self.present.iter().map(Record::root).collect::<BTreeSet<_>>() {
            let present: Vec<&Record> = self.present.iter().filter(|record| record.root() == root).collect();
            let edits = self.edits.paths.iter().filter(|(place, _)| place.root == root);
            work.paths.push(PathWork::plan(store, root, edits.map(|(p, edit)| (&*p.path, edit)), &present, &consent)?);
            if let Some(record) = self.whole(root) {
                work.refs.push(RefWork::plan(store, record, &self.edits, &consent)?);
            }
        }
        Ok(work)
    }
}

impl Work<'_> {
    fn report(&self) -> Plan {
        let mut plan = Plan { end_is_assumed: self.survey.end_is_assumed, ..Plan::default() };
        self.paths.iter().for_each(|work| work.report(&mut plan));
        self.refs.iter().for_each(|work| work.report(&mut plan));
        for ((root, name), edit) in &self.survey.edits.refs {
            if edit.kind().is_some() && self.survey.whole(root).is_none() {
                plan.skipped
                    .push((Subject::Ref(name.label(edit)), "the project is too large to be saved first".into()));
            }
        }
        for (place, Unsaved { why, .. }) in &self.survey.edits.unsaved {
            plan.skipped.push((Subject::Path(place.absolute()), format!("it was in no checkpoint ({why})")));
        }
        plan
    }
}
