//! Finding batches: by number, the recent ones, and the one that an undo with no number means.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::SystemTime;

use super::edits::Edits;
use super::entry::Entry;
use super::journal::{self, Journal};
use super::timeline::Timeline;
use super::{Batch, History, Id};
use crate::Selection;

/// What an undo with no number would take back.
#[derive(Debug, Default)]
pub struct Latest {
    /// The newest batch with a call's changes that has not been undone.
    pub batch: Option<Batch>,
    /// Newer ones, none of whose changes is known to be a call's.
    pub passed_over: Vec<Batch>,
}

impl Timeline<'_> {
    fn batch(&mut self, id: Id, entry: &Entry) -> io::Result<Batch> {
        Ok(Batch::new(id, entry, Edits::compose(self.pieces_of(id, entry, &[])?)))
    }
}

impl History {
    /// One batch. For one that was never finished, the next record or the present state stands for its end.
    pub fn batch(&self, id: Id) -> io::Result<Batch> {
        let journal = self.journal()?;
        Timeline::new(&self.store, &journal).batch(id, &journal.read(id)?)
    }

    /// The batches that changed something, newest first.
    pub fn batches(&self, limit: usize) -> io::Result<Vec<Batch>> {
        let journal = self.journal()?;
        let mut timeline = Timeline::new(&self.store, &journal);
        let (mut batches, mut failure) = (Vec::new(), None);
        for id in journal.ids()? {
            if batches.len() >= limit {
                break;
            }
            let Some(entry) = timeline.entry(id).filter(|entry| entry.may_have_changes()) else { continue };
            match timeline.batch(id, &entry) {
                Ok(batch) if batch.changes.is_empty() => {}
                Ok(batch) => batches.push(batch),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        // A batch whose records are damaged costs only itself, but must not pass for an empty history.
        failure.filter(|_| batches.is_empty()).map_or(Ok(batches), Err)
    }

    /// Each undo makes this step further back. With `force`, it stays at a batch whose undo has just skipped paths.
    pub fn latest(&self, force: bool) -> io::Result<Latest> {
        let journal = self.journal()?;
        let mut timeline = Timeline::new(&self.store, &journal);
        let (mut latest, mut undone, mut just_undone) = (Latest::default(), BTreeSet::<Id>::new(), None);
        for id in journal.ids()? {
            let Some(entry) = timeline.entry(id).filter(|entry| !entry.is_put_back()) else { continue };
            let is_retried = force && just_undone == Some(id) && entry.undo.is_none();
            if undone.contains(&id) && !is_retried {
                continue;
            }
            match &entry.undo {
                // One that was interrupted is finished first.
                Some(_) if entry.is_open() => return Ok(Latest { batch: Some(timeline.batch(id, &entry)?), ..latest }),
                Some(intent) if intent.only.is_none() => {
                    just_undone = just_undone.or(intent.batches.first().copied());
                    undone.extend(&intent.batches);
                }
                None if entry.may_have_changes() => {
                    let batch = timeline.batch(id, &entry)?;
                    if batch.changes.is_empty() {
                        continue;
                    }
                    let plan = self.plan(Selection::One(id), force)?;
                    if plan.put_back.is_empty() && (is_retried || plan.is_empty()) {
                        continue;
                    }
                    if !force
                        && batch.unattributed > 0
                        && (entry.is_open() && !entry.has_changes || batch.unattributed == batch.changes.len())
                    {
                        latest.passed_over.push(batch);
                    } else {
                        return Ok(Latest { batch: Some(batch), ..latest });
                    }
                }
                _ => {}
            }
        }
        Ok(latest)
    }

    /// A session's batches that began at or after a time and may have changed something, with the undos of them.
    pub fn of_session(&self, session: &str, since: SystemTime) -> io::Result<Vec<Id>> {
        let journal = self.journal()?;
        let recent: Vec<_> = journal.entries()?.take_while(|(_, entry)| entry.time >= since).collect();
        let mut ids = Vec::new();
        for (id, entry) in recent.into_iter().rev().filter(|(_, entry)| entry.may_have_changes()) {
            let undoes_ours = entry.undo.is_some_and(|intent| intent.batches.iter().any(|id| ids.contains(id)));
            if undoes_ours || entry.session.as_deref() == Some(session) {
                ids.push(id);
            }
        }
        Ok(ids)
    }

    /// The numbers of the marked batches that changed something or are still open. This creates nothing.
    pub fn marks(&self) -> BTreeMap<String, u64> {
        let journal = Journal { folder: self.store.place_of(&self.project).join(journal::FOLDER) };
        let entries = journal.entries().into_iter().flatten().filter(|(_, entry)| entry.may_have_changes());
        entries.filter_map(|(id, entry)| Some((entry.mark?, id.0))).collect()
    }
}
