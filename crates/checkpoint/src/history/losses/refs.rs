//! Branches, stash entries and repositories that a batch destroyed.

use std::io;
use std::path::Path;

use bstr::ByteSlice;

use crate::history::edits::Place;
use crate::history::git::Git;
use crate::history::{Batch, History, Kind};
use crate::record::{BlobHasher, GitView, ObjectId, Part, State};

impl History {
    /// `views` holds the git folders as they were.
    pub(super) fn lost_refs(&self, batch: &Batch, views: &[GitView]) -> io::Result<Vec<String>> {
        let mut lost = Vec::new();
        for ((folder, part), edit) in batch.edits.git.iter().filter(|(_, edit)| edit.kind() == Some(Kind::Removed)) {
            let (Some(was), Some(view)) = (&edit.before, views.iter().find(|view| view.folder == *folder)) else {
                continue;
            };
            let git = Git::in_git_folder(folder).borrowing(self.store.objects_folder(&was.holder));
            let is_held =
                |id: &str| git.run(&["rev-list", "-1", id, "--not", "--all"], b"").is_ok_and(|rest| rest.is_empty());
            match (part, &was.state) {
                // Its branches live on in the repository that it shared.
                (Part::Repository, _) if view.is_linked() => {}
                (Part::Repository, _) if view.is_own() => return Ok(vec!["the git repository".into()]),
                (Part::Repository, _) if holds_own_work(view)? => {
                    lost.push(format!("the {}", batch.edits.label(folder, part, edit)))
                }
                (Part::Ref(_), _) if part.branch().is_some() && was.id().is_some_and(|id| !is_held(id)) => {
                    lost.push(batch.edits.label(folder, part, edit));
                }
                (Part::Stash(id), State::Stash { number, .. })
                    if !is_held(id) && !was_applied(batch, view, &git, id) =>
                {
                    lost.push(format!("stash@{{{number}}}"));
                }
                _ => {}
            }
        }
        Ok(lost)
    }
}

/// Whether a clone has anything that its remote does not.
fn holds_own_work(view: &GitView) -> io::Result<bool> {
    let remote = view.refs_under("refs/remotes")?;
    let is_unpushed =
        view.refs_under("refs/heads")?.iter().any(|(_, tip)| remote.iter().all(|(_, theirs)| theirs != tip));
    Ok(is_unpushed || view.has_stash()?)
}

/// Whether each file of a stash entry was changed by this batch, as by `pop`, or already is what the entry holds.
fn was_applied(batch: &Batch, view: &GitView, git: &Git, stash: &str) -> bool {
    let top = view.work_tree().filter(|_| view.has_work_tree()).unwrap_or_else(|| view.holder.clone());
    let changed = |trees: &[&str]| git.run(&[&["diff-tree", "-r", "-z", "--no-commit-id"], trees].concat(), b"");
    let Ok(mut listing) = changed(&[&format!("{stash}^1"), stash]) else { return false };
    // Only an entry that holds untracked files has a third parent.
    listing.extend(changed(&["--root", &format!("{stash}^3")]).unwrap_or_default());
    let fields: Vec<&[u8]> = listing.split_str("\0").collect();
    fields.as_chunks().0.iter().all(|[summary, path]| {
        let file = top.join(path.to_path_lossy());
        let is_edited = file
            .strip_prefix(&view.holder)
            .is_ok_and(|it| batch.edits.paths.contains_key(&Place::new(&view.holder, it)));
        let held = summary.fields().nth(3).and_then(|id| ObjectId::from_hex(id).ok()).filter(|id| !id.is_null());
        is_edited || held == blob_at(&file)
    })
}

fn blob_at(file: &Path) -> Option<ObjectId> {
    let length = file.symlink_metadata().ok().filter(|found| found.is_file())?.len();
    BlobHasher::of(std::fs::File::open(file).ok()?, length).ok()
}
