//! Finds the objects that hold a private file which was only staged or stashed.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use interlock_files::names::path_of;
use parking_lot::Mutex;

use super::Repository;
use super::files::Files;
use super::objects::blob_id;

const MOST_STASHES: usize = 20;

/// The repository, when its index and its stash last changed, and the ids that were found then.
type Found = (PathBuf, [Option<SystemTime>; 2], Vec<String>);

static KNOWN: Mutex<Option<Found>> = Mutex::new(None);

/// The loose ones, relative to the folder of objects. `withheld` are the private files of the work tree.
pub(crate) fn objects(repository: &Repository, withheld: &[PathBuf]) -> Vec<PathBuf> {
    let common = &repository.common;
    let files = [common.join(&repository.own).join("index"), common.join("logs/refs/stash")];
    let times = files.map(|file| file.metadata().and_then(|it| it.modified()).ok());
    let mut known = KNOWN.lock();
    known.take_if(|(root, then, _)| *root != repository.root || *then != times);
    let (.., stored) = known.get_or_insert_with(|| (repository.root.clone(), times, uncommitted(repository)));
    // One that was staged and unstaged again is in no list.
    let present = withheld.iter().filter_map(|file| blob_id(&interlock_files::read_bytes(file, 1 << 20).ok()?));
    let paths = stored
        .iter()
        .cloned()
        .chain(present)
        .filter_map(|id| id.split_at_checked(2).map(|(top, rest)| Path::new(top).join(rest)));
    paths.filter(|path| common.join("objects").join(path).exists()).collect()
}

fn uncommitted(repository: &Repository) -> Vec<String> {
    let stashes = Files::of_refs(&repository.common, ["logs/refs/stash"]).stashes();
    let mut listings =
        vec![repository.git(&["diff", "--cached", "--raw", "--no-abbrev", "--no-renames", "--no-ext-diff", "-z"], b"")];
    if !stashes.is_empty() {
        // Each has its index and its untracked files as further parents.
        let input: String = stashes.iter().rev().take(MOST_STASHES).map(|id| format!("{id}\n^{id}^\n")).collect();
        listings.push(repository.git(&super::RAW_LOG, input.as_bytes()));
    }
    let (classifier, mut ids) = (&repository.context.classifier, Vec::new());
    for (path, id, _) in listings.iter().flatten().flat_map(|listing| super::raw_changes(listing)) {
        let content = || [Some(Vec::new()), repository.git(&["cat-file", "blob", &id], b"").ok()];
        if classifier.is_private_change(&repository.root.join(path_of(&path)), false, &content) {
            ids.push(id);
        }
    }
    ids
}
