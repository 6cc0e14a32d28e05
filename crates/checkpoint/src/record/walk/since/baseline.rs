//! A whole record, with what a watch must know of the paths that it leaves out.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use interlock_files::owner_only::create_folder;
use serde::{Deserialize, Serialize};

use super::super::folder::{Folder, Status, Type};
use super::super::limits::DEPTH;
use super::super::named;
use super::{enter, is_folder, leads_to_packages};
use crate::record::objects::cache::Cache;
use crate::record::objects::{Objects, garbage};
use crate::record::{Extent, Record, Why};
use crate::store::lock;
use crate::{Rules, Store};
use interlock_files::names::{self, bytes_of, path_of};

/// Holds the table of the watched files that were last stored.
pub(super) const WATCHED_CACHE: &str = "watched";
const MOST_WATCHED: usize = 50_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub(crate) whole: Record,
    /// The watched paths in the folders that `whole` leaves out.
    #[serde(rename = "glimpse")]
    pub(crate) watched: Record,
    /// Those folders.
    #[serde(with = "names::paths")]
    pub(super) tool_folders: Vec<PathBuf>,
    #[serde(rename = "unheld")]
    pub(super) unrecorded: Vec<Unrecorded>,
    pub(super) root_mode: u32,
}

/// Something that was there, and is in neither record.
#[derive(Serialize, Deserialize)]
pub(super) struct Unrecorded {
    #[serde(with = "names::path")]
    pub(super) path: PathBuf,
    pub(super) stamp: String,
}

/// Changes when a file does. A folder that no record holds is read-only to the command, or git's to write.
pub(super) fn stamp(status: &Status) -> String {
    if status.kind == Type::Folder { status.inode.to_string() } else { format!("{:x}", status.key()) }
}

struct Watched<'a> {
    root: &'a Path,
    rules: &'a dyn Rules,
    paths: Vec<PathBuf>,
    unrecorded: Vec<PathBuf>,
}

impl Watched<'_> {
    fn list(&mut self, folder: &Folder, top: &Path, path: &Path, is_watched: bool) -> io::Result<()> {
        for name in folder.names(usize::MAX)? {
            let path = path.join(path_of(&name));
            let inner = path.strip_prefix(top).unwrap_or(&path);
            let is_watched = is_watched || self.rules.is_watched(self.root, top, inner);
            if !is_watched && !leads_to_packages(inner) {
                continue;
            }
            if name == b".git" || path.iter().count() >= DEPTH {
                self.unrecorded.push(path);
                continue;
            }
            if self.paths.len() >= MOST_WATCHED {
                return Err(io::Error::other(format!("{} holds too many sensitive files to watch", top.display())));
            }
            if is_folder(folder, &name)
                && let Ok(inner) = folder.enter(&name)
            {
                self.list(&inner, top, &path, is_watched)?;
            }
            self.paths.push(path);
        }
        Ok(())
    }
}

impl Baseline {
    pub(crate) fn take(store: &Store, whole: Record, rules: &dyn Rules) -> io::Result<Self> {
        if whole.extent != Extent::Whole {
            return Err(io::Error::other("a watch needs a whole record"));
        }
        let root = whole.root();
        let mut watched = Watched { root, rules, paths: Vec::new(), unrecorded: vec![".git".into()] };
        let mut tool_folders = Vec::new();
        let made_by_tools = whole.tool_folders().iter().map(|path| (path, Why::Regenerable));
        let others = whole.left_out().iter().filter(|it| whole.tool_folder_around(&it.path).is_none());
        for (path, why) in made_by_tools.chain(others.map(|it| (&it.path, it.why))) {
            let why = if why == Why::BuildOutput { Why::Regenerable } else { why };
            let is_open = matches!(why, Why::Regenerable | Why::TooLarge)
                && !path.ends_with(".git")
                && path.iter().count() < DEPTH;
            match is_open.then(|| enter(root, path).ok()).flatten() {
                Some(folder) => {
                    // One that is too large is read-only to the command, so its top is enough.
                    let is_watched = why == Why::Regenerable && rules.is_watched(root, path, Path::new(""));
                    watched.list(&folder, path, path, is_watched)?;
                    watched.paths.push(path.clone());
                    tool_folders.push(path.clone());
                }
                None => watched.unrecorded.push(path.clone()),
            }
        }
        let Watched { paths, mut unrecorded, .. } = watched;
        let watched = record(store, root, &paths)?;
        unrecorded.extend(watched.left_out.iter().map(|it| it.path.clone()));
        let stamped = |path: PathBuf| {
            let status = enter(root, path.parent()?).ok()?.status(&bytes_of(Path::new(path.file_name()?))).ok()?;
            Some(Unrecorded { path, stamp: stamp(&status) })
        };
        let unrecorded = unrecorded.into_iter().filter_map(stamped).collect();
        let root_mode = Folder::open(root)?.status(b".")?.mode;
        Ok(Self { whole, watched, tool_folders, unrecorded, root_mode })
    }
}

/// Only the tree is read later, so the record names no paths.
fn record(store: &Store, root: &Path, paths: &[PathBuf]) -> io::Result<Record> {
    let place = store.place_of(root);
    let _lock = lock(&place, File::try_lock_shared)?;
    let table = place.join(WATCHED_CACHE);
    create_folder(&table)?;
    let cache = Cache::load(&table);
    let (tree, left_out) = named::record(root, paths, &Objects::at(&place), Some(&cache))?;
    cache.prune_for(paths.len());
    cache.save(&table)?;
    let record = Record { left_out, ..Record::empty(root, Extent::Paths(Vec::new()), tree) };
    garbage::spare(&place, &record).map(|()| record)
}
