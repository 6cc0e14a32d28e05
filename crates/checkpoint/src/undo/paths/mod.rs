//! Decides which of a root's paths can be put back.

pub(super) mod apply;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use interlock_files::changed_at;

use super::survey::{Lookup, Survey};
use super::tree::{DRAFT, OWNER_ALL, Tree, mode_of};
use super::unrecorded::{MoveWork, doubt_about, is_untouched_since};
use super::{Consent, Plan, databases, open_files};
use crate::history::edits::{Doubt, Edit};
use crate::record::Node;
use crate::{Change, Kind, Record, Store, Subject, Why};

/// The mode of a parent folder that has to be made again and that the batch did not touch.
const NEW_FOLDER: Node = Node::Folder { mode: 0o755 };

struct Step {
    have: Option<Node>,
    want: Option<Node>,
    kind: Kind,
}

/// The work in one root. Parents sort before what is in them.
pub(super) struct PathWork<'a> {
    store: &'a Store,
    pub(super) root: &'a Path,
    steps: BTreeMap<PathBuf, Step>,
    skipped: BTreeMap<PathBuf, String>,
    /// Folders that must be made writable for a while, with their modes.
    pub(super) read_only: BTreeMap<PathBuf, u32>,
    tool_folders: Vec<&'a Path>,
}

fn is_folder(node: &Option<Node>) -> bool {
    matches!(node, Some(Node::Folder { .. }))
}

/// The mode of a folder that a batch closed. What is in it is still there, and out of reach.
fn closed_mode(folder: &Path, edit: &Edit<Node>) -> Option<u32> {
    let found = folder.symlink_metadata().ok().filter(|it| it.is_dir() && is_folder(&edit.before))?;
    Some(mode_of(&cap_std::fs::Metadata::from_just_metadata(found))).filter(|mode| mode & OWNER_ALL != OWNER_ALL)
}

fn parents(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty())
}

impl<'a> PathWork<'a> {
    /// `removed_apart` holds the git folders that go.
    pub(super) fn plan(
        store: &'a Store,
        root: &'a Path,
        survey: &'a Survey,
        (moves, removed_apart): (&mut MoveWork, &[&Path]),
        consent: &Consent,
    ) -> io::Result<Self> {
        let (steps, skipped, read_only) = Default::default();
        let tool_folders = survey.earliest.iter().filter(|it| it.root() == root).flat_map(Record::output_folders);
        let mut work =
            Self { store, root, steps, skipped, read_only, tool_folders: tool_folders.map(|it| &**it).collect() };
        let mut present = Lookup::new(store, root, &survey.present);
        let edits = survey.edits.paths.iter().filter(|(place, _)| place.root == root);
        let edits: BTreeMap<&Path, &Edit<Node>> = edits.map(|(place, edit)| (&*place.path, edit)).collect();
        for (path, edit) in &edits {
            work.consider(path, edit, &mut present, moves, consent)?;
        }
        let units =
            work.complete_databases(&edits, &mut Lookup::new(store, root, &survey.earliest), &mut present, consent)?;
        work.spare_open_files(&units);
        // A root that is gone has nothing to look at.
        let tree = Tree::open(store, root).ok();
        if let Some(tree) = &tree {
            work.keep_folders_in_use(tree, &present, moves, removed_apart);
        }
        work.provide_parents(&mut present, moves)?;
        let moved = moves.going().flat_map(|way| [&way.from, &way.to]).filter_map(|path| path.strip_prefix(root).ok());
        let folders: BTreeSet<&Path> =
            work.steps.keys().map(|it| &**it).chain(moved).filter_map(Path::parent).collect();
        for folder in folders {
            if let Some(mode) =
                tree.as_ref().and_then(|tree| tree.folder_mode(folder)).filter(|it| it & OWNER_ALL != OWNER_ALL)
            {
                work.read_only.insert(folder.to_owned(), mode);
            }
        }
        Ok(work)
    }

    fn consider(
        &mut self,
        path: &Path,
        edit: &Edit<Node>,
        present: &mut Lookup,
        moves: &mut MoveWork,
        consent: &Consent,
    ) -> io::Result<()> {
        let (Some(kind), absolute) = (edit.kind(), self.root.join(path)) else { return Ok(()) };
        let outcome = match present.node(path)? {
            _ if moves.keeps(&absolute) => Err("what was moved there stays".to_owned()),
            _ if moves.vacates(&absolute) && edit.after.is_none() => Ok(None),
            _ if moves.vacates(&absolute) => Err("the folder that it is in is moved back as it is".to_owned()),
            Some(have) if have == edit.before => return Ok(()),
            Some(have) => {
                // A killed undo may have removed the old thing already, or made a folder and not yet set its mode.
                let is_half_done = have.is_none() || (is_folder(&have) && is_folder(&edit.before));
                match edit.conflict(&have) {
                    Some(why) if !consent.allows(self.store, self.root, path, &have, is_half_done)? => Err(why),
                    _ => Ok(have),
                }
            }
            None => match present.left_out(path) {
                Some(left_out)
                    if left_out.path == path
                        && let Some(mode) = closed_mode(&absolute, edit) =>
                {
                    let is_changed =
                        absolute.symlink_metadata().ok().and_then(|it| changed_at(&it)) > Some(edit.period.end);
                    let doubt =
                        edit.doubt.map(Doubt::reason).or(is_changed.then(|| "it has changed again since".into()));
                    doubt.filter(|_| !consent.force).map_or(Ok(Some(Node::Folder { mode })), Err)
                }
                Some(left_out) if left_out.path == path && edit.is_after_left_out => {
                    let doubt = edit.doubt.map(Doubt::reason).or_else(|| match edit.before {
                        None => doubt_about(&absolute, edit.period),
                        Some(_) => {
                            (!is_untouched_since(&absolute, edit.period)).then(|| "it has changed again since".into())
                        }
                    });
                    let holder =
                        open_files::holders(std::slice::from_ref(&absolute)).into_values().find(|it| it.writes);
                    match holder.map(|it| it.reason()).or(doubt.filter(|_| !consent.force)) {
                        Some(why) => Err(why),
                        None => {
                            moves.set_aside(&absolute);
                            Ok(None)
                        }
                    }
                }
                Some(left_out) => Err(format!("what is there now can't be saved first ({})", left_out.why)),
                None => Err("what is there now can't be saved first".to_owned()),
            },
        };
        match outcome {
            Ok(have) if have == edit.before => {}
            Ok(have) => drop(self.steps.insert(path.to_owned(), Step { have, want: edit.before, kind })),
            Err(why) => self.skip(path, why),
        }
        Ok(())
    }

    fn skip(&mut self, path: &Path, why: String) {
        self.steps.remove(path);
        self.skipped.insert(path.to_owned(), why);
    }

    /// A database goes back with its side files, or not at all. Gives the files of each one that has any.
    fn complete_databases(
        &mut self,
        edits: &BTreeMap<&Path, &Edit<Node>>,
        earliest: &mut Lookup,
        present: &mut Lookup,
        consent: &Consent,
    ) -> io::Result<Vec<Vec<PathBuf>>> {
        let is_file = |node: Option<Node>| matches!(node, Some(Node::File { .. }));
        let files = self.steps.iter().filter(|(_, step)| is_file(step.have) || is_file(step.want));
        let mains: BTreeSet<PathBuf> = files.map(|(path, _)| databases::main_file(path).to_owned()).collect();
        let mut units = Vec::new();
        for main in mains {
            let mut members = Vec::new();
            for path in [main.clone()].into_iter().chain(databases::side_files(&main)) {
                let want =
                    edits.get(&*path).map_or_else(|| earliest.node(&path).map(Option::flatten), |it| Ok(it.before))?;
                let have = present.node(&path)?;
                let is_unseen = have.is_none() && present.left_out(&path).is_some_and(|it| it.path == path);
                if is_file(want) || is_file(have.flatten()) || is_unseen {
                    members.push((path, have, want));
                }
            }
            if members.len() < 2 {
                continue;
            }
            let mut obstacle = members.iter().find_map(|(path, ..)| {
                Some((path, self.skipped.get(path).filter(|_| !databases::is_scratch(path))?.clone()))
            });
            for (path, have, want) in &members {
                match have {
                    _ if self.steps.contains_key(path) => {}
                    None => obstacle = obstacle.or(Some((path, "it can't be saved first".into()))),
                    Some(have) if have == want => {}
                    Some(have) if consent.force || databases::is_scratch(path) => {
                        let kind = if want.is_none() { Kind::Added } else { Kind::Changed };
                        self.skipped.remove(path);
                        self.steps.insert(path.clone(), Step { have: *have, want: *want, kind });
                    }
                    Some(_) => obstacle = obstacle.or(Some((path, "it has changed since".into()))),
                }
            }
            if let Some((cause, why)) = obstacle {
                let name = cause.file_name().unwrap_or_default().display();
                for (path, ..) in members.iter().filter(|(path, ..)| self.steps.contains_key(path)).collect::<Vec<_>>()
                {
                    self.skip(path, format!("it is one database with {name}, and {why}"));
                }
            }
            units.push(members.into_iter().map(|(path, ..)| path).collect());
        }
        Ok(units)
    }

    /// A reader keeps a whole old file, which is safe, unless it is one of a database's.
    fn spare_open_files(&mut self, databases: &[Vec<PathBuf>]) {
        let replaced = self.steps.iter().filter(|(_, step)| matches!(step.have, Some(Node::File { .. })));
        let files = replaced.map(|(path, _)| path).chain(databases.iter().flatten());
        for (file, holder) in open_files::holders(&files.map(|path| self.root.join(path)).collect::<Vec<_>>()) {
            let Ok(path) = file.strip_prefix(self.root) else { continue };
            match databases.iter().find(|members| members.iter().any(|member| member == path)) {
                Some(members) => {
                    for member in members
                        .iter()
                        .filter(|it| self.steps.contains_key(*it) || self.skipped.contains_key(*it))
                        .collect::<Vec<_>>()
                    {
                        self.skip(member, holder.reason());
                    }
                }
                None if holder.writes => self.skip(path, holder.reason()),
                None => {}
            }
        }
    }

    /// A folder goes only if all that is in it goes too, or is a tool's and can be set aside.
    fn keep_folders_in_use(&mut self, tree: &Tree, present: &Lookup, moves: &mut MoveWork, removed_apart: &[&Path]) {
        let doomed = self.steps.iter().rev().filter(|(_, step)| is_folder(&step.have) && !is_folder(&step.want));
        for folder in doomed.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            let mut staying = match tree.list(&folder) {
                Ok(children) => children,
                Err(error) => {
                    self.skip(&folder, error.to_string());
                    continue;
                }
            };
            staying.retain(|child| {
                let absolute = self.root.join(child);
                !child.ends_with(DRAFT)
                    && self.steps.get(child).is_none_or(|step| step.want.is_some())
                    && !moves.vacates(&absolute)
                    && !removed_apart.contains(&&*absolute)
            });
            let can_go = |child: &Path| {
                let is_tools = present
                    .left_out(child)
                    .is_some_and(|it| it.path == child && matches!(it.why, Why::Regenerable | Why::BuildOutput));
                is_tools && !self.skipped.contains_key(child) && !moves.keeps(&self.root.join(child))
            };
            match staying.iter().filter(|child| !can_go(child)).min() {
                Some(child) => {
                    self.skip(&folder, format!("it still holds {}", child.file_name().unwrap_or_default().display()))
                }
                None => staying.iter().for_each(|child| moves.set_aside(&self.root.join(child))),
            }
        }
    }

    /// What is put back needs real folders above it. Missing ones are made.
    fn provide_parents(&mut self, present: &mut Lookup, moves: &MoveWork) -> io::Result<()> {
        let wanted = self.steps.iter().filter(|(_, step)| step.want.is_some());
        'paths: for path in wanted.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            let mut missing = Vec::new();
            for parent in parents(&path) {
                let node = match (self.steps.get(parent), present.node(parent)?) {
                    (Some(step), _) => step.want,
                    _ if moves.vacates(&self.root.join(parent)) => None,
                    (None, Some(node)) => node,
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
                self.steps.insert(parent, Step { have: None, want: Some(NEW_FOLDER), kind: Kind::Removed });
            }
        }
        Ok(())
    }

    /// Takes back the claim to each path that `after` does not show as it was.
    pub(super) fn verify(&mut self, survey: &Survey, after: &[Record], moves: &MoveWork) -> io::Result<()> {
        let mut after = Lookup::new(self.store, self.root, after);
        let mut differing = Vec::new();
        for (path, step) in &self.steps {
            let is_moved_here = moves.going().any(|way| self.root.join(path).starts_with(&way.to));
            let is_as_wanted = match after.node(path)? {
                Some(node) => node == step.want,
                // Its folder has come to be left out.
                None => self.root.join(path).symlink_metadata().is_ok() == step.want.is_some(),
            };
            if !is_as_wanted && !is_moved_here {
                differing.push(path.clone());
            }
        }
        differing
            .iter()
            .for_each(|path| self.skip(path, "it was put back, but is still not as it was recorded".into()));
        // No record showed what the batch did in a folder that it closed.
        let closed = survey.edits.paths.iter().filter(|(it, edit)| it.root == self.root && edit.is_after_left_out);
        for (place, _) in closed.filter(|(it, edit)| is_folder(&edit.before) && self.steps.contains_key(&it.path)) {
            let Some(before) = survey.earliest.iter().find(|it| it.root() == self.root && it.covers(&place.path))
            else {
                continue;
            };
            for (path, node) in self.store.subtree(before, &place.path)? {
                if after.node(&path)?.is_some_and(|now| now != Some(node)) {
                    self.skipped
                        .insert(path, "it differs, and its folder could not be read when the call ended".into());
                }
            }
        }
        Ok(())
    }

    pub(super) fn report(&self, plan: &mut Plan) {
        let subject = |path| Subject::Path(self.root.join(path));
        plan.put_back.extend(self.steps.iter().map(|(path, step)| Change { subject: subject(path), kind: step.kind }));
        plan.skipped.extend(self.skipped.iter().map(|(path, why)| (subject(path), why.clone())));
    }
}
