//! Decides which of a root's paths can be put back, and puts them back.

use std::collections::{BTreeMap, BTreeSet, btree_map};
use std::io;
use std::path::{Path, PathBuf};

use super::tree::{DRAFT, OWNER_ALL, Tree};
use super::{Consent, Plan};
use crate::history::edits::Edit;
use crate::record::Node;
use crate::{Change, Kind, Record, Store, Subject, Why};

/// The mode of a parent folder that has to be made again and that the batch did not touch.
const NEW_FOLDER: Node = Node::Folder { mode: 0o755 };

struct Step {
    have: Option<Node>,
    want: Option<Node>,
    kind: Kind,
    /// Regenerable content that goes with a folder.
    regenerable: Vec<PathBuf>,
}

/// The work in one root. Parents sort before what is in them.
pub(super) struct PathWork<'a> {
    store: &'a Store,
    root: &'a Path,
    steps: BTreeMap<PathBuf, Step>,
    skipped: BTreeMap<PathBuf, String>,
    /// Folders that must be made writable for a while, with their modes.
    pub(super) read_only: BTreeMap<PathBuf, u32>,
}

fn is_folder(node: &Option<Node>) -> bool {
    matches!(node, Some(Node::Folder { .. }))
}

fn parents(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty())
}

impl<'a> PathWork<'a> {
    /// `present` holds the records of this root that the undo begins with.
    pub(super) fn plan<'e>(
        store: &'a Store,
        root: &'a Path,
        edits: impl Iterator<Item = (&'e Path, &'e Edit<Node>)>,
        present: &[&Record],
        consent: &Consent,
    ) -> io::Result<Self> {
        let (steps, skipped, read_only) = Default::default();
        let mut work = Self { store, root, steps, skipped, read_only };
        // Each folder is read from the store once, however many of its files changed.
        let mut listings = BTreeMap::new();
        for (path, edit) in edits {
            let Some(kind) = edit.kind() else { continue };
            let Some((index, record)) = present.iter().enumerate().find(|(_, record)| record.covers(path)) else {
                work.skipped.insert(path.to_owned(), why_unsaved(present, path));
                continue;
            };
            let folder = path.parent().unwrap_or(path);
            let listing = match listings.entry((index, folder)) {
                btree_map::Entry::Occupied(known) => known.into_mut(),
                btree_map::Entry::Vacant(new) => new.insert(store.children(record, folder)?),
            };
            let have = listing.get(path).copied();
            if have == edit.before {
                continue;
            }
            // A killed undo may have removed the old thing already, or made a folder and not yet set its mode.
            let is_half_done = have.is_none() || (is_folder(&have) && is_folder(&edit.before));
            match edit.conflict(&have) {
                Some(why) if !consent.allows(store, root, path, &have, is_half_done)? => {
                    work.skipped.insert(path.to_owned(), why.into());
                }
                _ => {
                    let step = Step { have, want: edit.before, kind, regenerable: Vec::new() };
                    work.steps.insert(path.to_owned(), step);
                }
            }
        }
        // A root that is gone has nothing to look at.
        let tree = Tree::open(store, root).ok();
        if let Some(tree) = &tree {
            work.keep_folders_in_use(tree, present);
        }
        work.provide_parents(present)?;
        let folders: BTreeSet<&Path> = work.steps.keys().filter_map(|path| path.parent()).collect();
        let emptied = work.steps.iter().filter(|(_, step)| !step.regenerable.is_empty()).map(|(path, _)| &**path);
        for folder in folders.into_iter().chain(emptied) {
            let mode = tree.as_ref().and_then(|tree| tree.folder_mode(folder));
            work.read_only.extend(mode.filter(|mode| mode & OWNER_ALL != OWNER_ALL).map(|m| (folder.to_owned(), m)));
        }
        Ok(work)
    }

    fn skip(&mut self, path: &Path, why: String) {
        self.steps.remove(path);
        self.skipped.insert(path.to_owned(), why);
    }

    /// A folder goes only if all that is in it goes too, or is regenerable.
    fn keep_folders_in_use(&mut self, tree: &Tree, present: &[&Record]) {
        let left_out = present.iter().flat_map(|record| record.left_out());
        let regenerable: BTreeSet<&Path> = left_out.filter(|l| l.why == Why::Regenerable).map(|l| &*l.path).collect();
        let doomed = self.steps.iter().rev().filter(|(_, step)| is_folder(&step.have) && !is_folder(&step.want));
        for folder in doomed.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            let mut staying = match tree.list(&folder) {
                Ok(children) => children,
                Err(error) => {
                    self.skip(&folder, error.to_string());
                    continue;
                }
            };
            staying.retain(|child| !child.ends_with(DRAFT) && self.steps.get(child).is_none_or(|s| s.want.is_some()));
            let can_go = |child: &Path| regenerable.contains(child) && !self.skipped.contains_key(child);
            if let Some(child) = staying.iter().filter(|child| !can_go(child)).min() {
                let name = child.file_name().unwrap_or_default().display();
                self.skip(&folder, format!("it still holds {name}"));
            } else if let Some(step) = self.steps.get_mut(&folder) {
                step.regenerable = staying;
            }
        }
    }

    /// What is put back needs real folders above it. Missing ones are made.
    fn provide_parents(&mut self, present: &[&Record]) -> io::Result<()> {
        let wanted = self.steps.iter().filter(|(_, step)| step.want.is_some());
        'paths: for path in wanted.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            let mut missing = Vec::new();
            for parent in parents(&path) {
                let node = match (self.steps.get(parent), present.iter().find(|record| record.covers(parent))) {
                    (Some(step), _) => step.want,
                    (None, Some(record)) => self.store.node(record, parent)?,
                    (None, None) => break,
                };
                if is_folder(&node) {
                    break;
                }
                if node.is_some() || self.steps.contains_key(parent) {
                    self.skip(&path, format!("{} is no longer a folder", parent.display()));
                    continue 'paths;
                }
                missing.push(parent.to_owned());
            }
            for parent in missing {
                self.skipped.remove(&parent);
                let step = Step { have: None, want: Some(NEW_FOLDER), kind: Kind::Removed, regenerable: Vec::new() };
                self.steps.insert(parent, step);
            }
        }
        Ok(())
    }

    pub(super) fn root(&self) -> &Path {
        self.root
    }

    /// Removes from the leaves up, then builds from the root down. A path that fails is skipped, with the reason.
    pub(super) fn apply(&mut self) -> io::Result<()> {
        if self.steps.is_empty() {
            return Ok(());
        }
        std::fs::create_dir_all(self.root)?;
        let tree = Tree::open(self.store, self.root)?;
        let mut failed = BTreeMap::new();
        for (folder, mode) in &self.read_only {
            // If this fails, so do the steps in the folder, and they say why.
            let _ = tree.set_folder_mode(folder, mode | OWNER_ALL);
        }
        let must_go_first = |step: &Step| step.want.is_none() || is_folder(&step.have) != is_folder(&step.want);
        for (path, step) in self.steps.iter().rev().filter(|(_, step)| must_go_first(step)) {
            if let Some(have) = &step.have {
                let emptied = step.regenerable.iter().try_for_each(|path| tree.remove_regenerable(path));
                failed.extend(emptied.and_then(|()| tree.remove(path, have)).err().map(|error| (path.clone(), error)));
            }
        }
        let mut modes = self.read_only.clone();
        for (path, step) in &self.steps {
            if failed.contains_key(path) {
                continue;
            }
            modes.remove(path);
            let Some(want) = &step.want else { continue };
            match (tree.put(path, step.have.as_ref().filter(|_| !must_go_first(step)), want), want) {
                (Err(error), _) => drop(failed.insert(path.clone(), error)),
                (Ok(()), Node::Folder { mode }) => drop(modes.insert(path.clone(), *mode)),
                (Ok(()), _) => {}
            }
        }
        for (folder, mode) in modes.into_iter().rev() {
            failed.extend(tree.set_folder_mode(&folder, mode).err().map(|error| (folder, error)));
        }
        for (path, error) in failed {
            self.skip(&path, error.to_string());
        }
        Ok(())
    }

    pub(super) fn report(&self, plan: &mut Plan) {
        let subject = |path| Subject::Path(self.root.join(path));
        plan.put_back.extend(self.steps.iter().map(|(path, step)| Change { subject: subject(path), kind: step.kind }));
        let regenerable = self.steps.values().flat_map(|step| &step.regenerable);
        plan.put_back.extend(regenerable.map(|path| Change { subject: subject(path), kind: Kind::Added }));
        plan.skipped.extend(self.skipped.iter().map(|(path, why)| (subject(path), why.clone())));
    }
}

fn why_unsaved(present: &[&Record], path: &Path) -> String {
    match present.iter().flat_map(|record| record.left_out()).find(|left_out| path.starts_with(&left_out.path)) {
        Some(left_out) => format!("what is there now can't be saved first ({})", left_out.why),
        None => "what is there now can't be saved first".into(),
    }
}
