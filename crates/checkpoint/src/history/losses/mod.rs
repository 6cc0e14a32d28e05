//! Tells a loss of uncommitted work from an ordinary change.

mod committed;
mod content;
mod refs;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use self::committed::{Checkout, Committed};
use super::edits::Place;
use super::git::Git;
use super::{Batch, History};
use crate::record::{GitView, LARGE_BYTES, Node, ObjectId};
use crate::{Extent, Record};

/// A file whose earlier bytes may be lost.
struct Suspect<'a> {
    place: &'a Place,
    before: ObjectId,
    after: Option<ObjectId>,
}

impl History {
    /// What the batch removed or overwrote that no checkpoint holds, as short names.
    pub fn lost_for_good(&self, batch: &Batch) -> Vec<String> {
        let lost = batch.edits.unsaved.iter().filter(|(_, unsaved)| unsaved.is_loss);
        lost.map(|(place, _)| self.name_of(&place.absolute())).collect()
    }

    /// Uncommitted work that the batch destroyed, as short names: `NOTES.md`, `branch topic`, `stash@{0}`.
    pub fn losses(&self, batch: &Batch) -> io::Result<Vec<String>> {
        let suspects = suspects(batch);
        if batch.is_undo || (suspects.is_empty() && batch.edits.git.values().all(|edit| edit.after.is_some())) {
            return Ok(Vec::new());
        }
        let mut views: Vec<GitView> = Vec::new();
        for record in &batch.records {
            let unknown: Vec<_> = self
                .store
                .git_views(record)?
                .into_iter()
                .filter(|it| views.iter().all(|known| known.folder != it.folder))
                .collect();
            views.extend(unknown);
        }
        let tops: HashMap<PathBuf, &GitView> =
            views.iter().filter_map(|view| Some((view.work_tree()?, view))).collect();
        let (mut by_top, mut known) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
        for suspect in suspects {
            let folder = suspect.place.absolute().with_file_name("");
            let find = |folder: &PathBuf| {
                folder.ancestors().find(|it| tops.contains_key(*it) || it.join(".git").exists()).map(Path::to_owned)
            };
            by_top.entry(known.entry(folder).or_insert_with_key(find).clone()).or_default().push(suspect);
        }
        let mut lost = Vec::new();
        for (top, suspects) in by_top {
            let checkout = top.as_deref().map(|top| {
                let own = tops.get(top).copied();
                let common = own
                    .filter(|own| own.is_linked())
                    .and_then(|own| views.iter().find(|it| Some(&*it.folder) == own.folder.ancestors().nth(2)));
                let kept_objects = self.store.objects_folder(own.map_or(&self.project, |own| &own.holder));
                Checkout { top, views: own.map(|own| [own, common.unwrap_or(own)]), kept_objects }
            });
            lost.extend(self.lost_files(batch, checkout.as_ref(), suspects)?);
        }
        if !lost.is_empty() {
            let latest: HashMap<_, _> =
                batch.records.iter().filter(|it| *it.extent() == Extent::Whole).map(|it| (it.root(), it)).collect();
            for record in latest.into_values() {
                let wanted: HashSet<_> = lost.iter().map(|suspect| suspect.before).collect();
                let is_copy = |(path, blob): &(PathBuf, ObjectId)| {
                    wanted.contains(blob) && !batch.edits.paths.contains_key(&Place::new(record.root(), path))
                };
                let copies: HashSet<_> =
                    self.store.files(record)?.into_iter().filter(is_copy).map(|(_, blob)| blob).collect();
                lost.retain(|suspect| !copies.contains(&suspect.before));
            }
        }
        lost.sort_by_key(|suspect| suspect.place);
        let files = lost.iter().map(|suspect| self.name_of(&suspect.place.absolute()));
        Ok(files.chain(self.lost_refs(batch, &views)?).collect())
    }

    fn lost_files<'a>(
        &self,
        batch: &Batch,
        checkout: Option<&Checkout>,
        suspects: Vec<Suspect<'a>>,
    ) -> io::Result<Vec<Suspect<'a>>> {
        let is_command = batch.records.iter().any(|record| *record.extent() == Extent::Whole);
        let hash = checkout.map_or(gix_hash::Kind::Sha1, Checkout::hash);
        let id_of = |content: &[u8]| gix_object::compute_hash(hash, gix_object::Kind::Blob, content).ok();
        let in_git = |suspect: &Suspect, blob: ObjectId| match hash {
            gix_hash::Kind::Sha1 => blob,
            _ => {
                self.content(batch, &suspect.place.root, blob).ok().and_then(|content| id_of(&content)).unwrap_or(blob)
            }
        };
        let ids: Vec<_> =
            suspects.iter().map(|it| (in_git(it, it.before), it.after.map(|blob| in_git(it, blob)))).collect();
        let facts = checkout.filter(|_| is_command).and_then(|it| it.committed(batch, &suspects, &ids).ok());
        let facts = facts.unwrap_or_else(|| vec![Committed::default(); suspects.len()]);
        let mut lost = Vec::new();
        for ((suspect, committed), (id, _)) in
            suspects.into_iter().zip(facts).zip(ids).filter(|((_, it), _)| !it.before)
        {
            let root = &suspect.place.root;
            let [old_length, new_length] =
                [Some(suspect.before), suspect.after].map(|it| it.map_or(0, |blob| self.length(batch, root, blob)));
            if old_length.max(new_length) > LARGE_BYTES {
                lost.extend((new_length * 2 < old_length).then_some((suspect, [Some(id), None], false)));
                continue;
            }
            let old = self.content(batch, root, suspect.before)?;
            let is_lost = match suspect.after.map(|blob| self.content(batch, root, blob)).transpose()? {
                _ if old.trim_ascii().is_empty() => false,
                Some(new) if committed.after => !content::is_reformatted(&old, &new),
                Some(new) => content::lost_most(&old, &new) && !content::is_reformatted(&old, &new),
                None => true,
            };
            if is_lost {
                // Git may hold it with other line endings.
                let with_unix_lines = old.contains_str("\r\n").then(|| id_of(&old.replace("\r\n", "\n"))).flatten();
                lost.push((suspect, [Some(id), with_unix_lines], !is_command || with_unix_lines.is_some()));
            }
        }
        let unsure = lost.iter().filter(|(.., ask)| *ask).flat_map(|(_, forms, _)| forms.iter().flatten());
        let names: Vec<_> = unsure.map(|id| id.to_string().into_bytes()).collect();
        let found = checkout
            .filter(|it| !names.is_empty() && !it.is_gone())
            .and_then(|it| Git::at(it.top).resolve(&names).ok());
        let found: HashSet<_> = found.into_iter().flatten().flatten().collect();
        lost.retain(|(_, forms, _)| !forms.iter().flatten().any(|id| found.contains(id)));
        Ok(lost.into_iter().map(|(suspect, ..)| suspect).collect())
    }
}

/// The files that may have been work, and whose content the batch put nowhere else.
fn suspects(batch: &Batch) -> Vec<Suspect<'_>> {
    let made: HashSet<_> = batch.edits.paths.values().filter_map(|edit| edit.after?.blob()).collect();
    let mut suspects = Vec::new();
    for (place, edit) in batch.edits.paths.iter().filter(|(_, edit)| !edit.is_after_left_out) {
        let Some(before) = edit.before.and_then(Node::blob).filter(|blob| !made.contains(blob)) else { continue };
        let mut tool_folders =
            batch.records.iter().filter(|it| it.root() == place.root).flat_map(Record::output_folders);
        let in_tool_folder = tool_folders.find_map(|folder| place.path.strip_prefix(folder).ok());
        // A build rewrites its own files.
        if content::may_be_work(&place.path, in_tool_folder) && (in_tool_folder.is_none() || edit.after.is_none()) {
            suspects.push(Suspect { place, before, after: edit.after.and_then(Node::blob) });
        }
    }
    suspects
}
