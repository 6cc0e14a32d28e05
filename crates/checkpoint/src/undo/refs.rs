//! Puts back branches, tags, stash entries, HEAD and the index, with the objects that they need.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use gix_hash::ObjectId;

use super::{Consent, Plan};
use crate::history::edits::{Edit, Edits};
use crate::history::git::Git;
use crate::history::refs::{RefName, RefValue, RefValues, values};
use crate::{Change, Record, Store, Subject};

const REASON: &str = "interlock undo";

struct Step<'a> {
    name: &'a RefName,
    edit: &'a Edit<RefValue>,
    /// Why it is skipped.
    obstacle: Option<String>,
}

pub(super) struct RefWork<'a> {
    store: &'a Store,
    root: &'a Path,
    present: RefValues,
    steps: Vec<Step<'a>>,
}

impl<'a> RefWork<'a> {
    pub(super) fn plan(store: &'a Store, record: &'a Record, all: &'a Edits, consent: &Consent) -> io::Result<Self> {
        let root = record.root();
        let edits = all.refs.iter().filter(|((of, _), edit)| of == root && edit.kind().is_some());
        let edits: Vec<_> = edits.map(|((_, name), edit)| (name, edit)).collect();
        let is_restored = edits.iter().any(|(name, edit)| **name == RefName::Repository && edit.before.is_some());
        let was_outer = !all.own_repositories.contains(root);
        let present = values(store.refs(record)?.filter(|refs| refs.is_outer == was_outer));
        let has_branches = !present.is_empty() && edits.iter().any(|(name, _)| matches!(name, RefName::Branch(_)));
        let elsewhere = if has_branches { checked_out_elsewhere(root, &present) } else { BTreeMap::new() };
        // A repository that was made again has a HEAD and an empty index of its own, which are nobody's work.
        let is_remade = is_restored && consent.is_resumed();
        let mut steps = Vec::new();
        for &(name, edit) in &edits {
            let have = present.get(name).cloned();
            let worktree = elsewhere.get(name).filter(|_| have.is_some());
            let obstacle = match name {
                _ if have == edit.before => continue,
                _ if root.join(".git").is_symlink() => Some(".git is a link"),
                RefName::Index if edit.before.is_none() => Some("a checkpoint does not hold a conflict"),
                RefName::Repository if edit.before.is_none() => Some("a repository is never removed"),
                _ if present.is_empty() && !is_restored => Some("the repository is gone"),
                // The undo has that worktree too, and moves the branch there along with its files.
                _ if worktree.is_some_and(|it| all.refs.contains_key(&(it.clone(), name.clone()))) => continue,
                _ if worktree.is_some() && (!consent.force || edit.before.is_none()) => {
                    Some("it is checked out in another worktree")
                }
                RefName::Head | RefName::Index if is_remade => None,
                _ => edit.conflict(&have).filter(|_| !consent.force),
            };
            steps.push(Step { name, edit, obstacle: obstacle.map(Into::into) });
        }
        // Stash entries go back in the reverse of the order in which they went, each above those that were under it.
        steps.sort_by_key(|step| match (step.name, &step.edit.before) {
            (RefName::Stash(_), Some(RefValue::Stash { older, .. })) => {
                Some((Reverse(step.edit.period.start), older.len()))
            }
            _ => None,
        });
        let mut work = Self { store, root, present, steps };
        work.keep_checkout_whole();
        Ok(work)
    }

    /// What a ref will be once the steps that have no obstacle are done.
    fn outcome(&self, name: &RefName) -> Option<&RefValue> {
        let step = self.steps.iter().find(|step| step.name == name && step.obstacle.is_none());
        step.map_or(self.present.get(name), |step| step.edit.before.as_ref())
    }

    fn is_skipped(&self, name: &RefName) -> bool {
        self.steps.iter().any(|step| step.name == name && step.obstacle.is_some())
    }

    fn skip(&mut self, name: &RefName, why: &str) {
        if let Some(step) = self.steps.iter_mut().find(|step| step.name == name) {
            step.obstacle.get_or_insert_with(|| why.into());
        }
    }

    fn checked_out(&self) -> Option<RefName> {
        match self.outcome(&RefName::Head)? {
            RefValue::OnBranch(name) => Some(RefName::Branch(name.clone())),
            _ => None,
        }
    }

    /// HEAD, its branch and the index only make sense together.
    fn keep_checkout_whole(&mut self) {
        let moved_on = |name: &RefName| self.is_skipped(name) && self.present.contains_key(name);
        if let Some(RefValue::OnBranch(name)) = self.present.get(&RefName::Head)
            && moved_on(&RefName::Branch(name.clone()))
        {
            self.skip(&RefName::Head, "the branch that is checked out has moved since");
        }
        let branch = self.checked_out();
        let has_others =
            self.present.keys().any(|name| matches!(name, RefName::Branch(_)) && Some(name) != branch.as_ref());
        if let Some(branch) = branch.filter(|branch| has_others && self.outcome(branch).is_none()) {
            match self.present.contains_key(&branch) {
                true => self.skip(&branch, "it is checked out"),
                false => self.skip(&RefName::Head, "its branch is gone"),
            }
        }
        if self.is_skipped(&RefName::Head) || self.checked_out().is_some_and(|branch| self.is_skipped(&branch)) {
            self.skip(&RefName::Index, "HEAD is not put back");
        }
    }

    /// A step that fails is skipped, with the reason.
    pub(super) fn apply(&mut self) {
        // Deletions come first, or `a/b` could not give way to `a`.
        self.steps.sort_by_key(|step| step.edit.before.is_some());
        for index in 0..self.steps.len() {
            let Some(step) = self.steps.get(index).filter(|step| step.obstacle.is_none()) else { continue };
            let name = step.name;
            if let Err(error) = self.put_back(name, step.edit.before.as_ref()) {
                self.skip(name, &error.to_string());
                if *name == RefName::Repository {
                    // Git would go on in a repository further up.
                    self.steps.iter_mut().for_each(|step| step.obstacle = Some(error.to_string()));
                }
                self.keep_checkout_whole();
            }
        }
    }

    fn put_back(&self, name: &RefName, want: Option<&RefValue>) -> io::Result<()> {
        let git = Git::at(self.root);
        match (name, want) {
            (RefName::Repository, _) if self.root.join(".git").exists() => {
                Err(io::Error::other("a damaged .git is in the way: move it aside, and undo again"))
            }
            (RefName::Repository, _) => git.run(&["init", "--quiet", "--template="], b"").map(drop),
            (RefName::Branch(short), _) => self.move_ref(name, &[b"refs/heads/", &short[..]].concat(), want),
            (RefName::Tag(short), _) => self.move_ref(name, &[b"refs/tags/", &short[..]].concat(), want),
            (RefName::Stash(id), Some(RefValue::Stash { message, older, .. })) => {
                self.insert_stash(*id, message, older)
            }
            (RefName::Stash(id), _) => match self.stashes()?.iter().position(|stash| stash == id) {
                Some(number) => git.run(&["stash", "drop", "--quiet", &format!("stash@{{{number}}}")], b"").map(drop),
                None => Ok(()),
            },
            (RefName::Head, Some(RefValue::OnBranch(short))) => {
                let full = [b"refs/heads/", &short[..]].concat();
                let full = full.to_os_str().map_err(io::Error::other)?;
                git.run(&[OsStr::new("symbolic-ref"), "-m".as_ref(), REASON.as_ref(), "HEAD".as_ref(), full], b"")
                    .map(drop)
            }
            (RefName::Head, Some(RefValue::Object(id))) => {
                self.bring_back_history(*id)?;
                git.run(&["update-ref", "--no-deref", "-m", REASON, "HEAD", &id.to_string()], b"").map(drop)
            }
            (RefName::Index, Some(RefValue::Object(tree))) => {
                self.bring_back_history(*tree)?;
                git.without_filters()?
                    .run(&["read-tree", "--reset", "--no-recurse-submodules", &tree.to_string()], b"")
                    .map(drop)
            }
            (RefName::Head | RefName::Index, _) => Err(io::Error::other("there was no repository")),
        }
    }

    fn move_ref(&self, name: &RefName, full: &[u8], want: Option<&RefValue>) -> io::Result<()> {
        let git = Git::at(self.root);
        let id = |value: Option<&RefValue>| match value {
            Some(RefValue::Object(id)) => *id,
            _ => gix_hash::Kind::Sha1.null(),
        };
        let (old, new) = (id(self.present.get(name)), id(want));
        // Two worktrees of one repository both ask for it.
        if git.resolve(&[full.to_vec()])? == [want.map(|_| new)] {
            return Ok(());
        }
        if want.is_some() {
            self.bring_back_history(new)?;
        }
        let order = [b"update ", full, format!("\0{new}\0{old}\0").as_bytes()].concat();
        git.run(&["update-ref", "--no-deref", "-m", REASON, "-z", "--stdin"], &order).map(drop)
    }

    /// Newest first.
    fn stashes(&self) -> io::Result<Vec<ObjectId>> {
        let git = Git::at(self.root);
        if git.resolve(&[b"refs/stash".to_vec()])? == [None] {
            return Ok(Vec::new());
        }
        let list = git.run(&["rev-list", "--walk-reflogs", "refs/stash", "--"], b"")?;
        list.lines().map(|line| ObjectId::from_hex(line).map_err(io::Error::other)).collect()
    }

    fn insert_stash(&self, id: ObjectId, message: &BString, older: &[ObjectId]) -> io::Result<()> {
        let git = Git::at(self.root);
        let stashes = self.stashes()?;
        if stashes.contains(&id) {
            return Ok(());
        }
        self.bring_back_history(id)?;
        let message = if message.is_empty() { REASON.into() } else { message.to_str_lossy() };
        git.run(&["update-ref", "--create-reflog", "-m", &message, "refs/stash", &id.to_string()], b"")?;
        let newer = stashes.iter().take_while(|stash| !older.contains(stash)).count();
        if newer == 0 {
            return Ok(());
        }
        // Git can only add at the top. The line is moved down, and git then mends the chain and the ref.
        let path = git.path("logs/refs/stash")?;
        let log = std::fs::read(&path)?;
        let mut lines: Vec<&[u8]> = log.lines_with_terminator().collect();
        let from = lines.len().saturating_sub(newer + 1);
        lines.get_mut(from..).filter(|moved| !moved.is_empty()).into_iter().for_each(|moved| moved.rotate_right(1));
        replace(&path, &lines.concat())?;
        let keep_all = ["--expire=never", "--expire-unreachable=never"];
        git.run(&[&["reflog", "expire", "--rewrite", "--updateref"][..], &keep_all, &["refs/stash"]].concat(), b"")
            .map(drop)
    }

    fn with_store(&self) -> Git<'a> {
        Git::at(self.root).borrowing(self.store.objects_folder(self.root))
    }

    fn bring_back_history(&self, tip: ObjectId) -> io::Result<()> {
        let arguments = ["rev-list", "--objects", "--no-object-names", &tip.to_string(), "--not", "--all"];
        self.bring_back(self.with_store().run(&arguments, b"")?.lines().map(<[u8]>::to_vec).collect())
    }

    /// Copies those of the objects that the repository lacks into it, as one pack.
    fn bring_back(&self, objects: Vec<Vec<u8>>) -> io::Result<()> {
        let git = Git::at(self.root);
        let missing = objects.iter().zip(git.resolve(&objects)?).filter(|(_, found)| found.is_none());
        let list: Vec<u8> = missing.flat_map(|(id, _)| id.iter().chain(b"\n")).copied().collect();
        if list.is_empty() {
            return Ok(());
        }
        let pack = git.path("objects/pack/pack")?;
        self.with_store().run(&[OsStr::new("pack-objects"), "--quiet".as_ref(), pack.as_ref()], &list).map(drop)
    }

    pub(super) fn report(&self, plan: &mut Plan) {
        for Step { name, edit, obstacle } in &self.steps {
            let subject = Subject::Ref(name.label(edit));
            match obstacle {
                Some(why) => plan.skipped.push((subject, why.clone())),
                None => plan.put_back.extend(edit.kind().map(|kind| Change { subject, kind })),
            }
            if **name == RefName::Index && obstacle.is_none() && edit.after.is_none() && !self.present.is_empty() {
                let rest = Subject::Ref("a merge or rebase in progress".into());
                plan.skipped.push((rest, "end it with git's --quit".into()));
            }
            if **name == RefName::Repository && obstacle.is_none() {
                let rest = Subject::Ref("git's settings, remotes, hooks and reflogs".into());
                plan.skipped.push((rest, "a checkpoint does not hold them".into()));
            }
        }
    }
}

/// The branches that other worktrees are on, with their folders. If git can't say, it can't move a branch either.
fn checked_out_elsewhere(root: &Path, present: &RefValues) -> BTreeMap<RefName, PathBuf> {
    let list = Git::at(root).run(&["worktree", "list", "--porcelain"], b"").unwrap_or_default();
    let worktree = |lines: &[u8]| {
        let field = |start: &[u8]| lines.lines().find_map(|line| line.strip_prefix(start));
        let branch = BString::from(field(b"branch refs/heads/")?);
        let is_here = present.get(&RefName::Head) == Some(&RefValue::OnBranch(branch.clone()));
        (!is_here).then_some((RefName::Branch(branch), field(b"worktree ")?.to_path_lossy().into_owned()))
    };
    list.split_str("\n\n").filter_map(worktree).collect()
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(content)?;
    if let Ok(old) = std::fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.persist(path)?;
    Ok(())
}
