//! Asks a repository which versions of a batch's files it holds.

use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Suspect;
use crate::history::Batch;
use crate::history::git::Git;
use crate::record::{GitView, ObjectId, Part, Value};

/// How many of the branches that a batch moved are searched for a file.
const MOST_TIPS: usize = 4;

/// Whether the repository has a file's earlier bytes, and whether the file is now a version that git had before.
#[derive(Clone, Copy, Default)]
pub(super) struct Committed {
    pub(super) before: bool,
    pub(super) after: bool,
}

/// The work tree that a file was in.
pub(super) struct Checkout<'a> {
    pub(super) top: &'a Path,
    /// Its git folder before the batch, if that was recorded, and the one that has its branches.
    pub(super) views: Option<[&'a GitView; 2]>,
    pub(super) kept_objects: PathBuf,
}

/// The commits that a repository's branches and HEAD were at.
struct Tips {
    head: Option<String>,
    branches: Vec<String>,
}

impl Tips {
    fn of([own, common]: [&GitView; 2]) -> io::Result<Self> {
        let id = |value: &Value| value.id().map(str::to_owned);
        let head = match own.value(&Part::Head)? {
            Some(head) => head.symbolic().map_or(Ok(Some(head)), |branch| common.value(&branch))?,
            None => None,
        };
        let branches = common.refs_under("refs/heads")?.iter().filter_map(|(_, tip)| id(tip)).collect();
        Ok(Self { head: head.as_ref().and_then(id), branches })
    }

    fn excluded(&self) -> String {
        self.branches.iter().chain(&self.head).map(|tip| format!("^{tip}\n")).collect()
    }
}

impl Checkout<'_> {
    pub(super) fn is_gone(&self) -> bool {
        !self.top.join(".git").exists()
    }

    pub(super) fn hash(&self) -> gix_hash::Kind {
        match self.views.is_some_and(|[own, _]| own.is_sha256()) {
            true => gix_hash::Kind::Sha256,
            false => gix_hash::Kind::Sha1,
        }
    }

    fn path_in_git(&self, suspect: &Suspect) -> Vec<u8> {
        let path = suspect.place.absolute();
        bstr::join("/", path.strip_prefix(self.top).unwrap_or(&path).iter().map(|name| name.as_encoded_bytes()))
    }

    /// `ids` has each file's two blobs as this repository would name them. Git runs once for them all.
    pub(super) fn committed(
        &self,
        batch: &Batch,
        suspects: &[Suspect],
        ids: &[(ObjectId, Option<ObjectId>)],
    ) -> io::Result<Vec<Committed>> {
        if self.is_gone() {
            // Whether its commits were lost with it is told apart.
            let index = self.views.map(|[own, _]| own.index()).transpose()?.flatten();
            let staged = |suspect| Some(index.as_ref()?.entry_by_path(self.path_in_git(suspect).as_bstr())?.id);
            return Ok(suspects
                .iter()
                .zip(ids)
                .map(|(it, (id, _))| Committed { before: staged(it) == Some(*id), after: false })
                .collect());
        }
        let git = Git::at(self.top);
        let is_own = |folder: &Path| self.views.is_none_or(|views| views.iter().any(|view| view.folder == folder));
        let parts =
            || batch.edits.git.iter().filter(|((folder, _), _)| is_own(folder)).map(|((_, part), edit)| (part, edit));
        // What the batch itself committed, staged or stashed is no old version to be reset to.
        let stashed = parts().any(|(part, edit)| matches!(part, Part::Stash(_)) && edit.before.is_none());
        let staged = parts().any(|(part, _)| *part == Part::Index);
        let moved = parts().any(|(part, _)| part.branch().is_some() || *part == Part::Head);
        let tips =
            self.views.map(Tips::of).transpose()?.filter(|tips| tips.head.is_some() || !tips.branches.is_empty());
        let is_new = |git: &Git, what: &[&str], tips: &Tips| {
            git.run(&[&["rev-list", "-1", "--stdin"], what, &["--"]].concat(), tips.excluded().as_bytes())
                .map(|new| !new.is_empty())
        };
        let with_kept = git.borrowing(self.kept_objects.clone());
        let is_head_old = !stashed
            && (!moved || tips.as_ref().is_some_and(|tips| is_new(&with_kept, &["HEAD"], tips).is_ok_and(|is| !is)));
        // Git keeps the blob of all that was ever staged or stashed, so that alone proves it held only after a commit.
        let has_new_commits = |tips| is_new(&git, &["--branches", "HEAD", "--not", "--remotes"], tips).unwrap_or(false);
        let old = tips.as_ref().filter(|tips| !(stashed || (moved && has_new_commits(tips))));
        let new_tips =
            parts().filter(|(part, _)| part.branch().is_some()).filter_map(|(_, edit)| edit.after.as_ref()?.id());
        let old_head = old.and_then(|tips| tips.head.as_deref());
        let holders: Vec<_> =
            ["HEAD", ":0", "refs/stash"].into_iter().chain(old_head).chain(new_tips.take(MOST_TIPS)).collect();
        let names = suspects.iter().zip(ids).flat_map(|(suspect, (before, _))| {
            let path = self.path_in_git(suspect).replace("\n", " ");
            let held = holders.iter().map(move |holder| [holder.as_bytes(), b":", &*path].concat());
            std::iter::once(before.to_string().into_bytes()).chain(held)
        });
        let found = git.resolve(&names.collect::<Vec<_>>())?;
        let facts = ids.iter().zip(found.chunks(holders.len() + 1)).map(|((_, after), found)| match found {
            [before, held @ ..] if held.len() == holders.len() => Committed {
                before: before.is_some() && (old.is_none() || held.contains(before)),
                after: (is_head_old && held.first() == Some(after))
                    || (!staged && !stashed && held.get(1) == Some(after)),
            },
            _ => Committed::default(),
        });
        Ok(facts.collect())
    }
}
