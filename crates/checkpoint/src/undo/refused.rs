//! Puts back the changes that a watch refuses. They must not stay, so it goes on where an undo would skip a path.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use super::aside::{self, open_up, remove_all};
use super::tree::{DRAFT, Tree};
use crate::history::entry::PUT_BACK;
use crate::record::{Altered, DEPTH, Node, Now};
use crate::{Ending, Extent, History, Opening, PutBack, Record, Store};

/// With more paths to remove than this, each refused folder is set aside whole.
const MOST_RECORDED: usize = 5_000;

/// The work in one root.
struct Reversal<'a> {
    store: &'a Store,
    root: &'a Path,
    tree: Tree<'a>,
    /// Each folder before what it holds.
    steps: Vec<&'a Altered>,
    /// Folders that stay and were made writable for a while, with their modes.
    opened: BTreeMap<&'a Path, u32>,
}

/// Whether only the folder's mode differs.
fn stays(step: &Altered) -> bool {
    matches!((step.before, step.now), (Some(Node::Folder { .. }), Now::Folder { .. }))
}

fn goes(step: &Altered) -> bool {
    step.now != Now::Absent && !stays(step)
}

fn can_be_named(step: &Altered) -> bool {
    step.path.iter().count() <= DEPTH
}

impl History {
    /// Also tells whether something that had to go is still there. A path in `earlier` gets that copy's content.
    pub(crate) fn put_back(
        &self,
        roots: &[(&Path, &[Altered])],
        paths: Vec<PathBuf>,
        commands: &[String],
        earlier: &HashMap<PathBuf, PathBuf>,
    ) -> io::Result<(PutBack, bool)> {
        // Neither a busy nor a full store may keep a refused change in force.
        let _only_undo = self.journal().and_then(|journal| journal.lock_for_undo());
        let plan = |&(root, altered)| Reversal::plan(&self.store, root, altered, &paths);
        let mut work = roots.iter().map(plan).collect::<io::Result<Vec<_>>>()?;
        work.retain(|it| !it.steps.is_empty());
        work.iter_mut().for_each(Reversal::open_folders);
        let mut done = PutBack { paths, ..PutBack::default() };
        let commands = commands.iter().map(|command| format!("{PUT_BACK}{command}")).collect();
        let (opening, ending) = (Opening { commands, ..Opening::default() }, Ending::default());

        // Two spans, since no one record holds both a link and the files of the folder that it replaced.
        let saved = work
            .iter()
            .map(|it| {
                it.record(&|step| goes(step) && !(step.hides && matches!(step.now, Now::Unrecorded(_))), MOST_RECORDED)
            })
            .collect::<io::Result<Vec<_>>>();
        let saved = saved.and_then(|saved| Ok((self.begin(&opening, saved.clone())?, saved))).ok();
        for (index, reversal) in work.iter().enumerate() {
            reversal.clear(saved.as_ref().and_then(|(_, records)| records.get(index)), &mut done);
        }
        let is_in_force = !done.failed.is_empty();
        let id = saved.map(|(id, _)| id);
        let resumed = id.map(|id| {
            self.finish(id, &ending)?;
            let records = work.iter().map(|it| {
                let root = it.root;
                it.record(&|step| step.before.is_some() || earlier.contains_key(&root.join(&step.path)), usize::MAX)
            });
            self.resume(id, &opening, records.collect::<io::Result<_>>()?)
        });
        work.iter().for_each(|it| it.restore(&mut done));
        for (path, copy) in earlier.iter().filter(|(path, _)| done.paths.contains(path)) {
            let _ = std::fs::remove_file(path);
            let written =
                path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::copy(copy, path));
            if written.is_err() {
                done.overwritten.push((path.clone(), self.keep_aside(copy, path)?));
            }
        }
        let batch = id.filter(|_| resumed.is_some_and(|it| it.is_ok())).and_then(|id| self.finish(id, &ending).ok());
        done.batch = id.filter(|_| batch.is_none_or(|batch| batch.edits.paths.values().any(|it| it.kind().is_some())));
        for Reversal { tree, opened, root, .. } in &work {
            for (folder, mode) in opened.iter().rev() {
                done.failed
                    .extend(tree.set_folder_mode(folder, *mode).err().map(|it| (root.join(folder), it.to_string())));
            }
        }
        Ok((done, is_in_force))
    }

    /// Moves a copy of `path` that is in the store to where it lasts, and gives that place.
    pub(crate) fn keep_aside(&self, copy: &Path, path: &Path) -> io::Result<PathBuf> {
        let target = aside::target_in(&self.store.place_of(&self.project).join(aside::FOLDER), path);
        interlock_files::owner_only::create_folder(target.with_file_name(""))?;
        std::fs::rename(copy, &target).map(|()| target)
    }
}

impl<'a> Reversal<'a> {
    fn plan(store: &'a Store, root: &'a Path, altered: &'a [Altered], refused: &[PathBuf]) -> io::Result<Self> {
        let refused: BTreeSet<&Path> = refused.iter().filter_map(|path| path.strip_prefix(root).ok()).collect();
        let chosen = || altered.iter().filter(|it| refused.contains(&*it.path));
        let whole: BTreeSet<&Path> = chosen().filter(|it| !stays(it)).map(|it| &*it.path).collect();
        let needed: BTreeSet<&Path> =
            chosen().filter(|it| it.before.is_some()).flat_map(|it| it.path.ancestors()).collect();
        let is_step = |it: &&Altered| {
            refused.contains(&*it.path)
                || it.path.ancestors().any(|above| whole.contains(above))
                || needed.contains(&*it.path) && !stays(it)
        };
        let steps = altered.iter().filter(is_step).collect();
        Ok(Self { store, root, tree: Tree::open(store, root)?, steps, opened: BTreeMap::new() })
    }

    fn open_folders(&mut self) {
        let own = |step: &Altered| usize::from(stays(step) && !step.hides);
        let folders: BTreeSet<&Path> =
            self.steps.iter().flat_map(|step| step.path.ancestors().skip(own(step))).collect();
        for folder in folders {
            // If this fails, so do the steps in the folder, and they say why.
            if let Ok(Some(mode)) = self.tree.parent(folder).and_then(|(dir, name)| open_up(&dir, name)) {
                self.opened.insert(folder, mode);
            }
        }
        for step in &self.steps {
            self.opened.remove(&*step.path);
        }
    }

    fn record(&self, is_wanted: &dyn Fn(&Altered) -> bool, most: usize) -> io::Result<Record> {
        let wanted = self.steps.iter().filter(|step| is_wanted(step) && can_be_named(step));
        let paths: Vec<_> = wanted.map(|step| step.path.clone()).collect();
        if paths.len() > most {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.store.record_in_any_room(self.root, &Extent::Paths(paths))
    }

    /// Takes away what is there now. What `saved` does not hold is set aside.
    fn clear(&self, saved: Option<&Record>, done: &mut PutBack) {
        let is_held = |step: &Altered| {
            !matches!(step.now, Now::Unrecorded(_))
                && can_be_named(step)
                && saved.is_some_and(|it| !it.left_out().iter().any(|left_out| step.path.starts_with(&left_out.path)))
        };
        let (held, unrecorded): (Vec<&Altered>, Vec<_>) =
            self.steps.iter().filter(|it| goes(it)).partition(|it| is_held(it));
        let mut gone: Option<&Path> = None;
        for step in unrecorded {
            if !gone.is_some_and(|above| step.path.starts_with(above)) {
                self.set_aside(&step.path, done);
                gone = Some(&step.path);
            }
        }
        for step in held.into_iter().rev() {
            let removed = self.tree.parent(&step.path).and_then(|(dir, name)| match step.now {
                Now::Folder { .. } => dir.remove_dir(name),
                _ => dir.remove_file(name),
            });
            // A folder may still hold regenerable content, which no look lists.
            if removed.is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
                self.set_aside(&step.path, done);
            }
        }
    }

    fn set_aside(&self, path: &Path, done: &mut PutBack) {
        let absolute = self.root.join(path);
        let move_into = |folder: PathBuf| {
            let ((dir, name), target) = (self.tree.parent(path)?, aside::target_in(&folder, path));
            aside::set_aside(&dir, name, &target).map(|()| target)
        };
        let in_store = move_into(self.store.place_of(self.root).join(aside::FOLDER));
        match in_store.or_else(|_| aside::folder_in_project(self.root).and_then(move_into)) {
            Ok(moved) => done.set_aside.push((absolute, format!("it was moved to {}", moved.display()))),
            Err(error) => done.failed.push((absolute, error.to_string())),
        }
    }

    fn restore(&self, done: &mut PutBack) {
        let mut fail = |path: &Path, why: String| done.failed.push((self.root.join(path), why));
        for step in &self.steps {
            match &step.before {
                Some(node) if !stays(step) => {
                    // Something under the draft's name would block the put.
                    let _ = self.tree.parent(&step.path).and_then(|(dir, _)| remove_all(&dir, DRAFT.as_ref()));
                    if let Err(error) = self.tree.put(&step.path, None, node) {
                        fail(&step.path, error.to_string());
                    }
                }
                None if step.was_unrecorded => fail(&step.path, "what was there before is in no checkpoint".into()),
                _ => {}
            }
        }
        for step in self.steps.iter().rev() {
            if let Some(Node::Folder { mode }) = step.before
                && let Err(error) = self.tree.set_folder_mode(&step.path, mode)
            {
                fail(&step.path, error.to_string());
            }
        }
    }
}
