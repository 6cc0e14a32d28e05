//! The walk that holds a folder against its baseline.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gix_hash::ObjectId;
use gix_object::Kind;

use super::super::folder::{Folder, Status, Type};
use super::super::limits::{DEPTH, FILE_BYTES};
use super::super::save::content;
use super::super::{map, pinned, regenerable, with_threads};
use super::baseline::{WATCHED_CACHE, stamp};
use super::{Altered, Baseline, Look, Now, leads_to_packages};
use crate::record::git::Repository;
use crate::record::git::ignores::Place;
use crate::record::objects::cache::{Cache, FolderKey};
use crate::record::objects::tree::{self, Entry};
use crate::record::objects::{Objects, id_of};
use crate::record::{BlobHasher, Node, WORTH_THREADS, Why};
use crate::{Rules, Store};
use interlock_files::names::{bytes_of, path_of};

const CAN_LIST: u32 = 0o500;
/// Beyond this, other programs can no longer name what is in a folder.
const LONGEST_PATH: usize = 3_000;
/// What makes a folder a repository with no `.git`, and what steers git there.
const GIT_NAMES: &[&[u8]] =
    &[b"HEAD", b"objects", b"refs", b"commondir", b"config", b"config.worktree", b"hooks", b"info"];

#[derive(Clone, Copy, PartialEq)]
enum Zone<'a> {
    Work,
    /// In this regenerable folder, where only the watched names are looked at.
    Tool(&'a Path),
    /// All that changes here is guarded.
    Watched,
    Git,
}

/// A folder, as it is and as it was.
struct Level<'a> {
    folder: Option<&'a Folder>,
    path: &'a Path,
    names: &'a [Vec<u8>],
    held: BTreeMap<Vec<u8>, Entry>,
    watched: BTreeMap<Vec<u8>, Entry>,
    zone: Zone<'a>,
}

struct Walk<'a> {
    store: &'a Store,
    baseline: &'a Baseline,
    root: &'a Path,
    rules: &'a dyn Rules,
    objects: Objects,
    caches: [Cache; 2],
    tool_folders: HashSet<&'a Path>,
    unrecorded: HashMap<&'a Path, &'a str>,
    pinned: BTreeSet<PathBuf>,
    found: Mutex<Look>,
}

impl Baseline {
    /// Nothing may be writing to the root. A folder that was closed is opened for the look, and closed again.
    pub(crate) fn look(&self, store: &Store, rules: &dyn Rules) -> io::Result<Look> {
        let root = self.whole.root();
        let place = store.place_of(root);
        self.reopen_root()?;
        let walk = Walk {
            store,
            baseline: self,
            root,
            rules,
            objects: Objects::at(&place),
            caches: [Cache::load(&place), Cache::load(&place.join(WATCHED_CACHE))],
            tool_folders: self.tool_folders.iter().map(|path| &**path).collect(),
            unrecorded: self.unrecorded.iter().map(|it| (&*it.path, &*it.stamp)).collect(),
            pinned: pinned::load(&place),
            found: Mutex::default(),
        };
        let folder = Folder::open(root)?;
        let (names, trees) = (folder.names(usize::MAX)?, [Some(self.whole.tree.0), Some(self.watched.tree.0)]);
        let is_large = walk.caches.iter().map(Cache::len).sum::<usize>() > WORTH_THREADS;
        with_threads(is_large, || walk.folder(Some(&folder), Path::new(""), &names, trees, Zone::Work))?;
        let mut look = walk.found.into_inner().unwrap_or_else(PoisonError::into_inner);
        look.altered.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(look)
    }

    /// No record holds the root's own mode, so rights that its owner lost are given back at once.
    fn reopen_root(&self) -> io::Result<()> {
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            let root = self.whole.root();
            if self.root_mode & 0o700 & !root.metadata()?.permissions().mode() != 0 {
                std::fs::set_permissions(root, PermissionsExt::from_mode(self.root_mode))?;
            }
        }
        Ok(())
    }
}

fn is_repository(names: &[Vec<u8>]) -> bool {
    let has = |name: &[u8]| names.iter().any(|it| it.eq_ignore_ascii_case(name));
    has(b"HEAD") && (has(b"commondir") || has(b"objects") && has(b"refs"))
}

impl Walk<'_> {
    fn found(&self) -> MutexGuard<'_, Look> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn folder(
        &self,
        folder: Option<&Folder>,
        path: &Path,
        names: &[Vec<u8>],
        [held, watched]: [Option<ObjectId>; 2],
        zone: Zone<'_>,
    ) -> io::Result<()> {
        let statuses: Vec<_> = match folder.filter(|_| zone == Zone::Work && watched.is_none()) {
            Some(folder) => names.iter().map_while(|name| folder.status(name).ok()).collect(),
            None => Vec::new(),
        };
        if !names.is_empty() && held.is_some() && self.tree_of_leaves(names, &statuses) == held {
            return Ok(());
        }
        let (held, watched) = (tree::get(&self.objects, held)?, tree::get(&self.objects, watched)?);
        let level = Level { folder, path, names, held, watched, zone };
        let mut all: BTreeSet<_> = names.iter().chain(level.held.keys()).chain(level.watched.keys()).collect();
        for (name, status) in names.iter().zip(&statuses).filter(|(_, status)| status.kind == Type::File) {
            let now =
                self.caches[0].get(status.key()).map(|blob| Node::File { blob, mode: status.mode, modified: None });
            if now.is_some() && now == level.held.get(name).map(|entry| entry.node()) {
                all.remove(name);
            }
        }
        let is_bare = is_repository(names);
        let each = |name: &&Vec<u8>| {
            let is_git = is_bare && GIT_NAMES.iter().any(|it| it.eq_ignore_ascii_case(name));
            self.entry(&level, name, is_git || name.eq_ignore_ascii_case(b".git"))
        };
        map(&all.into_iter().collect::<Vec<_>>(), each).into_iter().collect()
    }

    /// The tree that a record made of a folder with just these files in it.
    fn tree_of_leaves(&self, names: &[Vec<u8>], statuses: &[Status]) -> Option<ObjectId> {
        let are_leaves = statuses.len() == names.len() && statuses.iter().all(|it| it.kind != Type::Folder);
        let mut key = are_leaves.then(FolderKey::default)?;
        names.iter().zip(statuses).for_each(|(name, status)| key.add_leaf(name, status.key()));
        self.caches[0].get(key.finish())
    }

    fn entry(&self, level: &Level<'_>, name: &[u8], is_git: bool) -> io::Result<()> {
        let path = level.path.join(path_of(name));
        let mut zone = level.zone;
        let mut is_way = false;
        if let Zone::Tool(top) = zone {
            let inner = path.strip_prefix(top).unwrap_or(&path);
            is_way = leads_to_packages(inner);
            if self.rules.is_watched(self.root, top, inner) {
                zone = Zone::Watched;
            } else if !is_way {
                return Ok(());
            }
        }
        if is_git && !matches!(zone, Zone::Tool(_)) {
            zone = Zone::Git;
        }
        let status = match level.folder.map(|folder| folder.status(name)) {
            Some(Err(error)) if error.kind() == io::ErrorKind::NotFound => None,
            // It was out of reach before too.
            Some(Err(_)) if !self.baseline.whole.covers(&path) && zone == Zone::Work => return Ok(()),
            status => status.transpose()?,
        };
        let unrecorded = self.unrecorded.get(&*path);
        if unrecorded.is_some_and(|was| status.is_some_and(|status| stamp(&status) == *was)) {
            return Ok(());
        }
        let (held, watched) = (level.held.get(name).copied(), level.watched.get(name).copied());
        let before = held.or(watched).map(Entry::node);
        let mut trees = [held, watched].map(|entry| entry.and_then(Entry::tree));
        let is_folder = status.is_some_and(|status| status.kind == Type::Folder);
        if self.tool_folders.contains(&*path) {
            let found = self.baseline.whole.left_out_at(&path);
            let is_regenerable = found.is_some_and(|it| matches!(it.why, Why::Regenerable | Why::BuildOutput))
                || self.baseline.whole.tool_folder_around(&path) == Some(&path);
            if is_regenerable && self.rules.is_watched(self.root, &path, Path::new("")) {
                zone = Zone::Watched;
            } else if is_folder {
                zone = Zone::Tool(&path);
            } else {
                // With the whole folder gone, nothing in it is left to run.
                trees = [None, None];
            }
        } else if zone == Zone::Work && is_folder && self.is_new_tool_folder(level, name, &path, trees)? {
            zone = Zone::Tool(&path);
        }
        let mut altered = Altered {
            path: path.clone(),
            before,
            was_unrecorded: unrecorded.is_some(),
            now: Now::Absent,
            is_watched: matches!(zone, Zone::Watched | Zone::Git)
                || is_way && status.is_some_and(|status| status.kind == Type::Link),
            is_git: zone == Zone::Git,
            hides: false,
        };
        let is_same = match level.folder.zip(status) {
            Some((outer, status)) if is_folder => self.enter(level, outer, name, &status, trees, zone, &mut altered)?,
            other => {
                if trees != [None, None] {
                    self.folder(None, &path, &[], trees, zone)?;
                }
                altered.now = other.map_or(Now::Absent, |(_, status)| match status.kind {
                    Type::Link => Now::Link,
                    Type::File if status.length > FILE_BYTES => Now::Unrecorded(Why::TooLarge),
                    Type::File => Now::File { mode: status.mode },
                    _ => Now::Unrecorded(Why::Special),
                });
                other.map_or(before.is_none(), |(outer, status)| self.is_same(outer, name, &status, before))
            }
        };
        if !is_same {
            self.found().altered.push(altered);
        }
        Ok(())
    }

    /// Walks a folder that is there now, and tells whether the folder itself is as it was.
    #[expect(clippy::too_many_arguments, reason = "it is the second half of `entry`")]
    fn enter(
        &self,
        level: &Level<'_>,
        outer: &Folder,
        name: &[u8],
        status: &Status,
        trees: [Option<ObjectId>; 2],
        mut zone: Zone<'_>,
        altered: &mut Altered,
    ) -> io::Result<bool> {
        let (path, mode) = (altered.path.clone(), status.mode);
        let is_same = altered.before == Some(Node::Folder { mode });
        let is_new = !matches!(altered.before, Some(Node::Folder { .. }));
        if is_new && (path.iter().count() > DEPTH || path.as_os_str().len() > LONGEST_PATH) {
            (altered.now, altered.hides) = (Now::Unrecorded(Why::TooLarge), true);
            return Ok(false);
        }
        altered.now = Now::Folder { mode };
        let is_closed = mode & CAN_LIST != CAN_LIST && !is_same;
        altered.hides = is_closed;
        if is_closed {
            outer.set_mode(name, mode | CAN_LIST)?;
        }
        let walked = outer.enter(name).and_then(|folder| {
            let names = folder.names(usize::MAX)?;
            if is_new && !matches!(zone, Zone::Tool(_)) && is_repository(&names) {
                (zone, altered.is_git, altered.is_watched) = (Zone::Git, true, true);
            }
            let looks_regenerable = names.iter().any(|name| regenerable::is_mark(name))
                || regenerable::by_name_alone(name)
                || regenerable::by_neighbours(name, level.names);
            if looks_regenerable
                && !matches!(zone, Zone::Tool(_))
                && self.baseline.whole.covers(&path)
                && !(self.is_empty(trees)? && regenerable::is_usual_build(name, &names, level.names))
            {
                self.found().doubtful.push(path.clone());
            }
            self.folder(Some(&folder), &path, &names, trees, zone)
        });
        if is_closed {
            outer.set_mode(name, mode)?;
        }
        walked.map(|()| is_same)
    }

    fn is_empty(&self, [held, _]: [Option<ObjectId>; 2]) -> io::Result<bool> {
        Ok(tree::get(&self.objects, held)?.is_empty())
    }

    fn is_same(&self, folder: &Folder, name: &[u8], status: &Status, before: Option<Node>) -> bool {
        let blob = match before {
            Some(Node::File { blob, mode, .. }) if status.kind == Type::File && mode == status.mode => blob,
            Some(Node::Link { blob }) if status.kind == Type::Link => blob,
            _ => return false,
        };
        let known = self.caches.iter().find_map(|cache| cache.get(status.key()));
        let read = || match status.kind {
            Type::File => folder.file(name).and_then(|(status, file)| BlobHasher::of(file, status.length)),
            _ => id_of(Kind::Blob, &content(folder, name, status)?.1),
        };
        known.or_else(|| read().ok()) == Some(blob)
    }

    /// Whether a folder that held nothing is a tool's, going only by its name and by what was there before.
    fn is_new_tool_folder(
        &self,
        level: &Level<'_>,
        name: &[u8],
        path: &Path,
        trees: [Option<ObjectId>; 2],
    ) -> io::Result<bool> {
        let is_plain = regenerable::by_name_alone(name) || matches!(name, b".venv" | b"venv");
        let is_beside = || regenerable::by_neighbours(name, &level.held.keys().cloned().collect::<Vec<_>>());
        let is_named = is_plain || regenerable::may_be_by_neighbours(name) && is_beside();
        Ok(is_named
            && !self.pinned.contains(path)
            && self.is_empty(trees)?
            && !self.rules.is_watched(self.root, path, Path::new(""))
            && (is_plain || name == b"target" || self.was_ignored(path)?))
    }

    fn was_ignored(&self, path: &Path) -> io::Result<bool> {
        let has_git = self.unrecorded.contains_key(Path::new(".git")) || !self.root.join(".git").exists();
        let Some(repository) = has_git.then(|| Repository::around(self.store, self.root)).flatten() else {
            return Ok(false);
        };
        let (mut place, mut tree) = (Place::new(Arc::new(repository)), Some(self.baseline.whole.tree.0));
        for name in path.iter().map(|name| bytes_of(Path::new(name))) {
            let entries = tree::get(&self.objects, tree)?;
            if let Some(Node::File { blob, .. }) = entries.get(&b".gitignore"[..]).map(|entry| entry.node()) {
                place.add_rules(&self.objects.get(blob)?);
            }
            (place, tree) = (place.enter(&name), entries.get(&*name).and_then(|entry| entry.tree()));
        }
        Ok(place.is_ignored)
    }
}
