//! Tells what git checked out from what the command wrote, wherever that went afterwards.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use interlock_checkpoint::{Guarded, Kind};
use interlock_files::names::path_of;

use super::accounts::{Accounted, read_entries};
use super::objects::blob_id;
use super::{RAW_LOG, StandIn, raw_changes};

const CHECK_OUT: &str = "switch checkout stash merge rebase reset restore cherry-pick revert am bisect";
const MOST_REVISIONS: usize = 24;
const LINK_MODE: u32 = 0o120000;

/// A version of a file, by its path in the work tree.
type Version = (PathBuf, String);

/// The id that what is at a path would have in git. A folder has an empty one.
fn present_id(path: &Path) -> Option<String> {
    match path.read_link() {
        Ok(target) => blob_id(target.as_os_str().as_encoded_bytes()),
        Err(_) if path.is_dir() => Some(String::new()),
        Err(_) => blob_id(&interlock_files::read_bytes(path, 256 << 20).ok()?),
    }
}

impl StandIn {
    /// The commits that its git commands may have taken files from, and that some ref held before.
    fn earlier_revisions(&self, found: &Accounted) -> io::Result<Vec<String>> {
        let head = found.after.text(self.head());
        let head = head.strip_prefix("ref: ").and_then(|name| found.after.refs().remove(name)).unwrap_or(head);
        let words = self.words_of(CHECK_OUT).flatten().filter(|word| !word.starts_with('-'));
        let words = words.flat_map(|word| [word.clone(), format!("{word}^"), format!("origin/{word}")]);
        let names: Vec<_> = ["HEAD".to_owned(), head]
            .into_iter()
            .chain(words)
            .take(MOST_REVISIONS)
            .map(|it| it + "^{commit}")
            .collect();
        let ids: BTreeSet<_> = self.repository.look_up(&names)?.into_iter().flatten().map(|(id, _)| id).collect();
        let input: String = ids.iter().map(|id| format!("{id}\n")).collect();
        let unheld = self.repository.git(&["rev-list", "--stdin", "--not", "--all"], input.as_bytes())?;
        Ok(ids.into_iter().filter(|id| !String::from_utf8_lossy(&unheld).contains(id)).collect())
    }

    /// What each path was: in each of those commits, and then in the index and the stash. A folder has an empty id.
    fn earlier_versions(&self, found: &Accounted, paths: &[&Path]) -> io::Result<Vec<[Vec<Option<String>>; 2]>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut revisions = self.earlier_revisions(found)?;
        let commits = revisions.len();
        revisions.push(":0".to_owned());
        revisions.extend(self.before.stashes().into_iter().rev().take(4).flat_map(|id| [format!("{id}^3"), id]));
        let names = paths.iter().flat_map(|path| revisions.iter().map(move |it| format!("{it}:{}", path.display())));
        let ids = self.repository.look_up(&names.collect::<Vec<_>>())?.into_iter();
        let ids: Vec<_> = ids.map(|it| it.map(|(id, kind)| if kind == "tree" { String::new() } else { id })).collect();
        let parts = ids.chunks(revisions.len()).filter_map(|all| all.split_at_checked(commits));
        Ok(parts.map(|(committed, others)| [committed.to_vec(), others.to_vec()]).collect())
    }

    /// Takes out the changes to the work tree that git made from an earlier commit. `before` gives a file as it was.
    pub(crate) fn excuse_checkouts(
        &self,
        found: &Accounted,
        guarded: &mut Vec<Guarded>,
        before: &dyn Fn(&Path) -> Option<Vec<u8>>,
    ) -> io::Result<()> {
        let root = &self.repository.root;
        if guarded.is_empty() || !self.runs(CHECK_OUT) {
            return Ok(());
        }
        let paths: Vec<_> = guarded.iter().map(|it| it.path.strip_prefix(root).unwrap_or(&it.path)).collect();
        let mut versions = self.earlier_versions(found, &paths)?.into_iter();
        let old_ids: Vec<_> =
            guarded.iter().map(|it| before(&it.path).as_deref().and_then(blob_id).unwrap_or_default()).collect();
        let mut are_held = self.repository.look_up(&old_ids)?.into_iter().zip(&old_ids);
        guarded.retain(|change| {
            let ([committed, others], held) = (versions.next().unwrap_or_default(), are_held.next());
            // A folder or a link has no content to lose.
            let is_held = held.is_some_and(|(found, id)| found.is_some() || Some(id) == blob_id(b"").as_ref());
            match change.kind {
                Kind::Removed => !(is_held && (committed.contains(&None) || committed.is_empty())),
                _ => present_id(&change.path).is_none_or(|id| ![committed, others].concat().contains(&Some(id))),
            }
        });
        Ok(())
    }

    /// Each version that it staged, stashed or committed, and whether it is a link.
    fn stored_versions(&self, found: &Accounted) -> io::Result<BTreeSet<(Version, bool)>> {
        let mut versions = BTreeSet::new();
        if found.index.is_some() {
            let [before, after] = [&self.before, &found.after].map(|files| read_entries(files.get(&self.index)));
            let (before, after) = (before?.0, after?.0);
            let new = after.iter().filter(|(key, value)| before.get(*key) != Some(*value));
            versions.extend(new.map(|((path, _), (mode, id))| ((path_of(path), id.clone()), *mode == LINK_MODE)));
        }
        let tips = found.tips(self).join("\n");
        if !tips.is_empty() {
            let output =
                self.repository.git(&[&RAW_LOG[..], &["--not", "--all"]].concat(), (tips + "\n").as_bytes())?;
            versions
                .extend(raw_changes(&output).into_iter().map(|(path, id, is_link)| ((path_of(&path), id), is_link)));
        }
        Ok(versions)
    }

    /// The sensitive paths that it stored in git. Those with content that is in neither the work tree nor an earlier
    /// commit come with a change to judge. `before` gives a file as it was, if the command changed it.
    pub(crate) fn stored(
        &self,
        found: &Accounted,
        before: &dyn Fn(&Path) -> Option<Vec<u8>>,
    ) -> io::Result<Vec<(PathBuf, Option<Guarded>)>> {
        let (root, classifier) = (&self.repository.root, &self.repository.context.classifier);
        let is_private = |path: &Path| classifier.is_private(&root.join(path));
        let mut versions = self.stored_versions(found)?;
        versions.retain(|((path, _), _)| classifier.is_sensitive_by_name(root, path, false) || is_private(path));
        let earlier =
            self.earlier_versions(found, &versions.iter().map(|((path, _), _)| &**path).collect::<Vec<_>>())?;
        let mut stored = Vec::new();
        for (((name, id), is_link), earlier) in versions.iter().zip(earlier) {
            let path = root.join(name);
            // A reviewed rebase replays what older commits held.
            let is_replayed =
                self.work.may_rewrite && !found.new_objects.contains(id) && self.runs("rebase cherry-pick merge");
            let is_known = is_replayed
                || earlier.concat().contains(&Some(id.clone()))
                || [present_id(&path), before(&path).as_deref().and_then(blob_id)].contains(&Some(id.clone()));
            let change = (!is_known).then(|| self.as_change(name, id, *is_link, is_private(name)));
            stored.push((path, change));
        }
        Ok(stored)
    }

    fn as_change(&self, name: &Path, id: &str, is_link: bool, is_private: bool) -> Guarded {
        let read = |object: &str| self.repository.git(&["cat-file", "blob", object], b"");
        let old = read(&format!("HEAD:{}", name.display())).unwrap_or_default();
        let diff = read(id).ok().and_then(|new| interlock_checkpoint::text_diff(name, &old, &new));
        let what = if is_link { "a link" } else { "this" };
        Guarded {
            path: self.repository.root.join(name),
            kind: Kind::Changed,
            is_unjudgeable: diff.is_none(),
            is_contested: false,
            diff: (!is_private).then(|| {
                format!("{what} was stored in git, and is not in the work tree\n{}", diff.unwrap_or_default())
            }),
        }
    }
}
