//! Records git folders as the files that they are, so that any format and any operation in progress is held.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use interlock_files::git::pointer;
use interlock_files::{entries, identity_at, resolve, walk};
use serde::{Deserialize, Serialize};

use super::{Repository, object_files};
use crate::record::objects::Objects;
use crate::record::objects::cache::Cache;
use crate::record::walk::folder::{Folder, Type};
use crate::record::walk::limits::{DEPTH, GIT_FOLDER_ENTRIES};
use crate::record::walk::save::Saver;
use crate::record::walk::scan::{Item, Listing};
use crate::record::{Hex, LeftOut, Why};
use interlock_files::names::{self, path_of};

/// These hold other git folders, which are recorded by themselves.
const INNER: [&[u8]; 2] = [b"worktrees", b"modules"];
/// Large files' content, which is not held.
const LARGE_FILES: [&str; 2] = ["lfs", "annex"];
/// A submodule's name may have slashes in it.
const SUBMODULE_DEPTH: usize = 8;

/// A repository's git folder, a linked work tree's, or a submodule's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GitFolder {
    /// From the record's root, or absolute if it lies elsewhere.
    #[serde(with = "names::path")]
    pub(crate) path: PathBuf,
    pub(crate) identity: Option<String>,
    pub(crate) files: Hex,
    /// The list of its object files. A linked work tree has none of its own.
    pub(crate) objects: Option<Hex>,
    /// Whether the record holds its work tree too. Another work tree's `HEAD` and index are that one's affair.
    pub(crate) has_work_tree: bool,
    /// Whether the root lies in its work tree, or in another of the same repository.
    pub(crate) is_own: bool,
    pub(crate) is_sha256: bool,
    /// Why some of it is not held.
    pub(crate) gap: Option<Why>,
}

/// `left_out` names the `.git` of each repository under the root.
pub(in crate::record) fn record(
    root: &Path,
    own: Option<&Repository>,
    left_out: &[LeftOut],
    objects: &Objects,
    cache: &Cache,
) -> io::Result<Vec<GitFolder>> {
    let root = resolve(root);
    let [checkout, common] = [own.map(|it| resolve(&it.own)), own.map(|it| resolve(&it.common))];
    let nested = left_out.iter().filter(|it| it.why == Why::Repository).map(|it| resolve(&root.join(&it.path)));
    let nested = nested.filter(|folder| folder.starts_with(&root)).map(|folder| (folder, true));
    let mut found = BTreeMap::new();
    for (folder, has_work_tree) in common.clone().map(|it| (it, common == checkout)).into_iter().chain(nested) {
        find(folder, has_work_tree, &root, checkout.as_deref(), &mut found);
    }
    let mut recorded = Vec::new();
    for (folder, (has_work_tree, is_sha256)) in found {
        let Ok(opened) = Folder::open(&folder) else { continue };
        let (saver, mut room) = (Saver::new(objects, cache), GIT_FOLDER_ENTRIES);
        let listing = list(&opened, 0, &mut room);
        let files = saver.root(opened, &listing, None)?;
        let has_objects = folder.join("objects").is_dir();
        let kept = has_objects.then(|| object_files::keep(&folder.join("objects"), objects, cache)).transpose()?;
        let holds_large_files =
            LARGE_FILES.iter().any(|name| entries(&folder.join(name).join("objects")).next().is_some());
        let gap = saver.left_out().first().map(|it| it.why).or(kept.and_then(|(_, gap)| gap));
        recorded.push(GitFolder {
            path: folder.strip_prefix(&root).unwrap_or(&folder).to_owned(),
            identity: identity_at(&folder),
            files: Hex(files),
            objects: kept.map(|(id, _)| Hex(id)),
            has_work_tree,
            is_own: [&checkout, &common].contains(&&Some(folder)),
            is_sha256,
            gap: gap.or((holds_large_files || room == 0).then_some(Why::TooLarge)),
        });
    }
    Ok(recorded)
}

/// Adds a repository's folder and those in it, each with whether its work tree is held and whether it uses SHA-256.
fn find(
    folder: PathBuf,
    has_work_tree: bool,
    root: &Path,
    checkout: Option<&Path>,
    found: &mut BTreeMap<PathBuf, (bool, bool)>,
) {
    if !folder.join("HEAD").is_file() || found.contains_key(&folder) {
        return;
    }
    let config = interlock_files::git::read_config(&folder.join("config")).unwrap_or_default();
    let is_sha256 = config.iter().any(|it| it.key == "extensions.objectformat" && it.value == "sha256");
    let mut checkouts = vec![(folder.clone(), has_work_tree)];
    for linked in entries(&folder.join("worktrees")).filter(|it| it.file_type().is_ok_and(|it| it.is_dir())) {
        let is_inside = pointer(&linked.path(), "gitdir").is_some_and(|dot_git| resolve(&dot_git).starts_with(root));
        checkouts.push((linked.path(), is_inside || checkout == Some(&linked.path())));
    }
    for (own, has_work_tree) in checkouts {
        found.insert(own.clone(), (has_work_tree, is_sha256));
        let mut inner = walk(&own.join("modules")).follow_root_links(false).max_depth(SUBMODULE_DEPTH).into_iter();
        while let Some(entry) = inner.next() {
            if let Some(entry) = entry.ok().filter(|it| it.file_type().is_dir() && it.path().join("HEAD").is_file()) {
                inner.skip_current_dir();
                find(entry.into_path(), has_work_tree, root, checkout, found);
            }
        }
    }
}

fn list(folder: &Folder, depth: usize, room: &mut usize) -> Listing {
    let mut listing = Listing::default();
    for name in folder.names(*room).unwrap_or_default() {
        let is_top = |names: &[&[u8]]| depth == 0 && names.contains(&name.as_slice());
        let is_apart = is_top(&INNER) || is_top(&LARGE_FILES.map(str::as_bytes));
        let Some(status) = folder.status(&name).ok().filter(|_| !is_apart && *room > 0) else { continue };
        *room -= 1;
        let item = match status.kind {
            Type::Folder if depth < DEPTH => {
                let Ok(inner) = folder.enter(&name) else { continue };
                let listing = if is_top(&[b"objects"]) { alternates(&inner) } else { list(&inner, depth + 1, room) };
                Item::Folder { mode: status.mode, listing }
            }
            // A lock that came back would stop git.
            Type::File | Type::Link if path_of(&name).extension().is_none_or(|it| it != "lock" && it != "pid") => {
                Item::Leaf(status)
            }
            _ => continue,
        };
        listing.0.push((name, item));
    }
    listing
}

/// All that is listed of an objects folder: `info/alternates`.
fn alternates(objects: &Folder) -> Listing {
    let file = objects.enter(b"info").and_then(|info| info.status(b"alternates")).ok();
    let listing = Listing(file.map(|status| (b"alternates".to_vec(), Item::Leaf(status))).into_iter().collect());
    Listing(vec![(b"info".to_vec(), Item::Folder { mode: 0o755, listing })])
}
