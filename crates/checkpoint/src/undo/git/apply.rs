//! Puts git's parts back, under git's own locks. A step that fails is skipped, with the reason.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use bstr::{BString, ByteSlice};

use super::{Folder, GitWork, Step, format_1};
use crate::Store;
use crate::history::git::Git;
use crate::record::{GitFolder, Node, ObjectId, Part, State, Value};
use crate::undo::aside::remove_tree;
use crate::undo::tree::{DRAFT, Tree};

const REASON: &str = "interlock undo";

impl GitWork<'_> {
    /// The undo's own record holds them.
    pub(in crate::undo) fn remove_new_folders(&mut self) {
        for folder in self.folders.iter_mut().rev() {
            let is_removal = |step: &&mut Step| *step.part == Part::Repository && step.edit.before.is_none();
            if let Some(step) = folder.steps.iter_mut().filter(|step| step.obstacle.is_none()).find(is_removal) {
                // One with a gap was to be set aside instead.
                let has_gap = folder.view.as_ref().is_some_and(|view| view.gap().is_some());
                let removed = if has_gap { Ok(()) } else { remove_tree(folder.path) };
                step.obstacle = removed.err().map(|error| error.to_string());
                // Git leaves no empty `worktrees` or `modules`.
                let inside = folder
                    .path
                    .ancestors()
                    .skip(1)
                    .take_while(|it| it.ancestors().skip(1).any(|it| it.ends_with(".git")));
                inside.into_iter().try_for_each(fs::remove_dir).ok();
            }
        }
    }

    pub(in crate::undo) fn apply(&mut self) {
        for folder in &mut self.folders {
            folder.apply(self.store, |step| *step.part == Part::Repository && step.edit.before.is_some());
        }
        for (path, repository) in &self.edits.repositories {
            let needs_them =
                |folder: &Folder| folder.path.starts_with(path) && folder.steps.iter().any(|it| it.obstacle.is_none());
            if !self.folders.iter().any(needs_them)
                || !path.join("objects").is_dir()
                || self.removed_folders().contains(&&**path)
            {
                continue;
            }
            let bring_back = |(holder, list): &(PathBuf, ObjectId)| {
                self.store.bring_back_objects(holder, *list, &path.join("objects"))
            };
            if let Err(error) = repository.object_lists.iter().try_for_each(bring_back) {
                for folder in self.folders.iter_mut().filter(|folder| folder.path.starts_with(path)) {
                    folder.skip(|_| true, &format!("its commits could not be brought back: {error}"));
                }
            }
        }
        for folder in &mut self.folders {
            // Settings come first, since git reads them. Then deletions, or `a/b` could not give way to `a`.
            folder.apply(self.store, |step| matches!(step.part, Part::File(_)) && !step.part.is_of_checkout());
            folder.apply(self.store, |step| {
                matches!(step.part, Part::Ref(_) | Part::Stash(_)) && step.edit.before.is_none()
            });
            folder.apply(self.store, |step| match step.part {
                Part::Repository | Part::File(_) => false,
                Part::Ref(_) | Part::Stash(_) => step.edit.before.is_some(),
                _ => true,
            });
            folder.apply(self.store, |step| matches!(step.part, Part::File(_)) && step.part.is_of_checkout());
        }
    }
}

impl Folder<'_> {
    fn apply(&mut self, store: &Store, is_due: impl Fn(&Step) -> bool) {
        for index in 0..self.steps.len() {
            let Some(step) = self.steps.get(index).filter(|step| step.obstacle.is_none() && is_due(step)) else {
                continue;
            };
            let part = step.part;
            if let Err(error) = self.put_back(store, step) {
                self.skip(|other| other == part || *part == Part::Repository, &error.to_string());
                // If this fails too, the check afterwards names what differs.
                let _ = self.keep_checkout_whole();
            }
        }
    }

    fn put_back(&self, store: &Store, step: &Step) -> io::Result<()> {
        let git = Git::in_git_folder(self.path);
        let Some(want @ Value { holder, state }) = &step.edit.before else {
            return match step.part {
                Part::Ref(name) => update_ref(&git, name, None, step.have.as_ref()),
                Part::Stash(id) => match stashes(&git)?.iter().position(|(stash, _)| stash == id) {
                    Some(number) => drop_stash(&git, number),
                    None => Ok(()),
                },
                Part::File(file) => remove_file(self.path, file),
                _ => Err(io::Error::other("the repository has another format now")),
            };
        };
        let put = |file: &Path, node: &Node| put_file(store, holder, &self.path.join(file), node);
        match (step.part, state) {
            (_, State::Exists(Some(recorded))) => restore_folder(store, holder, recorded, self.path),
            (_, State::Exists(None)) => format_1::make_repository(self.path),
            (part, State::File(node)) => put(&part.file(), node),
            (part, State::Target { log, .. }) => {
                if let Some(id) = want.id() {
                    format_1::bring_back_history(store, holder, &git, id)?;
                }
                if let Some(log) = log.filter(|_| step.have.is_none()) {
                    let file = Path::new("logs").join(part.file());
                    // Git leaves the empty folder of a branch that was under this name.
                    let _ = fs::remove_dir(self.path.join(&file));
                    put(&file, &log)?;
                }
                let name = if let Part::Ref(name) = part { name.clone() } else { "HEAD".into() };
                update_ref(&git, &name, Some(want), step.have.as_ref())
            }
            (Part::Stash(id), State::Stash { message, older, .. }) => {
                format_1::bring_back_history(store, holder, &git, id)?;
                insert_stash(&git, id, &message.to_str_lossy(), older)
            }
            (part, State::Staged { file: Some(node), .. }) => put(&part.file(), node),
            (part, State::Staged { digest, .. }) if digest.is_empty_tree() => remove_file(self.path, &part.file()),
            (_, State::Staged { digest, .. }) => format_1::stage(store, holder, &git, *digest),
            (_, State::Stash { .. }) => Err(io::ErrorKind::InvalidData.into()),
        }
    }
}

fn restore_folder(store: &Store, holder: &Path, recorded: &GitFolder, folder: &Path) -> io::Result<()> {
    let draft = folder.with_file_name(DRAFT);
    remove_tree(&draft)?;
    fs::create_dir_all(&draft)?;
    let fill = || {
        let (tree, files) = (Tree::open_for(store, holder, &draft)?, store.all_under(holder, recorded.files.0)?);
        for (path, node) in &files {
            tree.put(path, None, node)?;
        }
        if let Some(list) = recorded.objects {
            fs::create_dir_all(draft.join("objects/pack"))?;
            store.bring_back_objects(holder, list.0, &draft.join("objects"))?;
        }
        for (path, node) in files.iter().rev() {
            match node {
                Node::Folder { mode } => tree.set_folder_mode(path, *mode)?,
                Node::File { modified: Some(time), .. } => {
                    tree.set_modified(path, UNIX_EPOCH + Duration::from_nanos(*time))?
                }
                _ => {}
            }
        }
        fs::rename(&draft, folder)
    };
    // The first error is the one to report.
    fill().inspect_err(|_| drop(remove_tree(&draft)))
}

/// As git does: writes `FILE.lock`, which fails while git is at it, and renames that.
fn put_file(store: &Store, holder: &Path, file: &Path, node: &Node) -> io::Result<()> {
    let folder = file.with_file_name("");
    fs::create_dir_all(&folder)?;
    let mut name = file.file_name().unwrap_or_default().to_owned();
    name.push(".lock");
    let (tree, lock) = (Tree::open_for(store, holder, &folder)?, folder.join(&name));
    fs::File::create_new(&lock)
        .map_err(|error| io::Error::new(error.kind(), format!("{} can't be made: {error}", lock.display())))?;
    let empty = Node::File { blob: ObjectId::empty_blob(gix_hash::Kind::Sha1), mode: 0, modified: None };
    let written = tree.put(name.as_ref(), Some(&empty), node).and_then(|()| match node {
        // Git tells by an index's time which entries it can't trust.
        Node::File { modified: Some(time), .. } if file.ends_with("index") => {
            tree.set_modified(name.as_ref(), UNIX_EPOCH + Duration::from_nanos(*time))
        }
        _ => Ok(()),
    });
    written.and_then(|()| fs::rename(&lock, file)).inspect_err(|_| drop(fs::remove_file(&lock)))
}

fn remove_file(folder: &Path, file: &Path) -> io::Result<()> {
    match fs::remove_file(folder.join(file)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    // Git takes an empty `rebase-merge` for a rebase.
    if Part::File(file.to_owned()).is_of_checkout() {
        let above = file.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
        above.into_iter().try_for_each(|it| fs::remove_dir(folder.join(it))).ok();
    }
    Ok(())
}

/// Fails unless the ref is still as in `have`.
fn update_ref(git: &Git, name: &BString, want: Option<&Value>, have: Option<&Value>) -> io::Result<()> {
    let name = name.to_os_str().map_err(io::Error::other)?;
    if let Some(Part::Ref(target)) = want.and_then(Value::symbolic) {
        let target = target.to_os_str().map_err(io::Error::other)?;
        return git.run(&[OsStr::new("symbolic-ref"), "-m".as_ref(), REASON.as_ref(), name, target], b"").map(drop);
    }
    // `git status` tells from this wording where HEAD was detached.
    let detached = want
        .and_then(Value::id)
        .filter(|_| name == "HEAD" && have.and_then(Value::id).is_none())
        .map(|id| format!("checkout: moving from undo to {id}"));
    let mut words = ["update-ref", "--no-deref", "-m", detached.as_deref().unwrap_or(REASON)].map(OsStr::new).to_vec();
    match want.and_then(Value::id) {
        Some(id) => words.extend([name, id.as_ref()]),
        None => words.extend(["-d".as_ref(), name]),
    }
    words.extend(have.and_then(Value::id).map(OsStr::new));
    git.run(&words, b"").map(drop)
}

/// Each entry's commit and message, newest first.
fn stashes(git: &Git) -> io::Result<Vec<(String, String)>> {
    if git.resolve(&[b"refs/stash".to_vec()])? == [None] {
        return Ok(Vec::new());
    }
    let list =
        git.run(&["log", "--no-show-signature", "--walk-reflogs", "--format=%H %gs", "refs/stash", "--"], b"")?;
    let list = String::from_utf8_lossy(&list);
    Ok(list
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(id, text)| (id.to_owned(), text.to_owned()))
        .collect())
}

fn drop_stash(git: &Git, number: usize) -> io::Result<()> {
    git.run(&["stash", "drop", "--quiet", &format!("stash@{{{number}}}")], b"").map(drop)
}

/// Git can only add at the top. So the newer entries are added again above it, and only then dropped from below it.
fn insert_stash(git: &Git, id: &str, message: &str, older: &[String]) -> io::Result<()> {
    let stashes = stashes(git)?;
    if stashes.iter().any(|(stash, _)| stash == id) {
        return Ok(());
    }
    let newer: Vec<_> = stashes.iter().take_while(|(stash, _)| !older.contains(stash)).collect();
    for (id, message) in [(id, message)].into_iter().chain(newer.iter().rev().map(|(id, text)| (&**id, &**text))) {
        let message = if message.is_empty() { REASON } else { message };
        git.run(&["update-ref", "--create-reflog", "-m", message, "refs/stash", id], b"")?;
    }
    newer.iter().try_for_each(|_| drop_stash(git, newer.len() + 1))
}
