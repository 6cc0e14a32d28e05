//! Making records, and reading them back.

mod compare;
mod git;
mod listing;
mod objects;
pub(crate) mod spelling;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod unseen;
mod walk;

use std::fmt;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use gix_hash::ObjectId;
use interlock_files::names;
use serde::{Deserialize, Serialize};

pub(crate) use self::{
    compare::Difference,
    git::folders::GitFolder,
    git::parts::{Part, State, Value},
    git::view::GitView,
    objects::chunks::BlobHasher,
    objects::garbage::GRACE,
    objects::tree::Node,
    walk::limits::{DEPTH, LARGE_BYTES},
    walk::since::{Altered, Baseline, Look, Now},
};
use self::{
    git::Repository,
    objects::{Objects, cache::Cache},
    walk::{save::Saver, scan::Scan},
};
use crate::store::{Store, explain, is_younger, lock, replace};

const REFUSAL: &str = "too-large";
/// How long a tree that was past the limit is refused without another look.
const REFUSAL_LASTS: Duration = Duration::from_secs(300);
const QUICK_LOOK: Duration = Duration::from_millis(20);
/// Below this many files, starting threads costs more than it saves.
const WORTH_THREADS: usize = 500;
const LARGE_TREE: usize = 10_000;
/// Below this many named paths, reading them costs less than loading the table of what was seen.
const WORTH_CACHE: usize = 500;

/// How much of a root a record holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extent {
    /// Everything under it, with git's own folders.
    Whole,
    /// These relative paths and their parent folders, even inside a regenerable folder. No folder is listed.
    Paths(#[serde(with = "names::paths")] Vec<PathBuf>),
}

/// The state of a root at one time. The content is in the [`Store`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    #[serde(with = "names::path")]
    root: PathBuf,
    extent: Extent,
    tree: Hex,
    /// In format 1, which had no `git`, the list of the repository's branches, tags and stashes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    refs: Option<Hex>,
    #[serde(default)]
    pub(crate) git: Vec<GitFolder>,
    left_out: Vec<LeftOut>,
    #[serde(default, with = "names::paths")]
    tool_folders: Vec<PathBuf>,
    /// Ignored folders that only their name marks as build output.
    #[serde(default, with = "names::paths")]
    build_folders: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Hex(pub(crate) ObjectId);

impl TryFrom<String> for Hex {
    type Error = gix_hash::decode::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

impl From<Hex> for String {
    fn from(id: Hex) -> Self {
        id.0.to_string()
    }
}

impl Record {
    /// The folder that was recorded.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// How much of it was asked for.
    pub fn extent(&self) -> &Extent {
        &self.extent
    }

    /// What was there and is not in the record, sorted by path.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    pub(crate) fn left_out_at(&self, path: &Path) -> Option<&LeftOut> {
        self.left_out.get(self.left_out.binary_search_by(|it| it.path.as_path().cmp(path)).ok()?)
    }

    /// The tool's folder that is or holds this relative path.
    pub fn tool_folder_around(&self, path: &Path) -> Option<&PathBuf> {
        let last = self.tool_folders.partition_point(|folder| folder.as_path() <= path).checked_sub(1)?;
        self.tool_folders.get(last).filter(|folder| path.starts_with(folder))
    }

    /// The outermost folders of dependencies, caches and build output, whether or not they are left out.
    pub fn tool_folders(&self) -> &[PathBuf] {
        &self.tool_folders
    }

    /// Those, and the folders that are likely to be such.
    pub(crate) fn output_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.tool_folders.iter().chain(&self.build_folders)
    }

    fn empty(root: &Path, extent: Extent, tree: ObjectId) -> Self {
        let (git, left_out, tool_folders, build_folders) = Default::default();
        Self { root: root.to_owned(), extent, tree: Hex(tree), refs: None, git, left_out, tool_folders, build_folders }
    }

    /// Format 1 knew only the root's own repository.
    pub(crate) fn lists_git_folders(&self) -> bool {
        self.refs.is_none()
    }

    pub(crate) fn has_same_git(&self, other: &Self) -> bool {
        (&self.git, self.refs) == (&other.git, other.refs)
    }

    /// For when a folder above it was renamed.
    pub(crate) fn relocate(&mut self, renamed: &dyn Fn(&Path) -> PathBuf) {
        self.root = renamed(&self.root);
        self.git.iter_mut().for_each(|folder| folder.path = renamed(&folder.path));
    }
}

/// A path that a record does not hold, with everything under it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    /// Relative to the root.
    #[serde(with = "names::path")]
    pub path: PathBuf,
    /// The reason.
    pub why: Why,
    /// Tells whether it turns up under another name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) identity: Option<String>,
    /// Tells whether it changes. Only what is too large has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) stamp: Option<Stamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    /// In nanoseconds.
    modified: u64,
    /// A folder has none.
    length: Option<u64>,
}

impl LeftOut {
    fn new(path: PathBuf, why: Why) -> Self {
        Self { path, why, identity: None, stamp: None }
    }

    fn identify(&mut self, root: &Path) {
        // A project may have thousands, and they are worth nothing.
        if self.path.ends_with("__pycache__") {
            return;
        }
        let Ok(found) = root.join(&self.path).symlink_metadata() else { return };
        self.identity = interlock_files::identity(&found);
        if matches!(self.why, Why::TooLarge | Why::BuildOutput) {
            let time = found.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
            let length = found.is_file().then_some(found.len());
            self.stamp = time.map(|time| Stamp { modified: time.as_nanos() as u64, length });
        }
    }

    pub(crate) fn is_file(&self) -> bool {
        self.stamp.is_some_and(|stamp| stamp.length.is_some())
    }

    /// Whether another record holds this very file, as when the disk had room for it then.
    pub(crate) fn is_file_of(&self, node: Node) -> bool {
        matches!(node, Node::File { modified, .. } if modified.is_some() && modified == self.stamp.map(|it| it.modified))
    }

    /// Whether its tool makes it again unasked.
    pub(crate) fn is_cache(&self) -> bool {
        self.why == Why::Regenerable && self.path.file_name().is_some_and(|it| it.to_string_lossy().contains("cache"))
    }
}

/// Why a path was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Why {
    /// A tool alone owns it, and can make it again.
    Regenerable,
    /// It is past the limit for a file, for an ignored folder, or for depth.
    TooLarge,
    /// The same, for what a build made, and may make again.
    BuildOutput,
    /// It could not be read.
    Unreadable,
    /// A socket, a FIFO or a device.
    Special,
    /// A `.git` folder, which is recorded apart from the files. A whole record lists every one but the root's own.
    Repository,
    /// The store itself, where it lies under the root.
    Store,
}

impl fmt::Display for Why {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Regenerable => "regenerable",
            Self::TooLarge | Self::BuildOutput => "too large",
            Self::Unreadable => "unreadable",
            Self::Special => "not an ordinary file",
            Self::Repository => "git's own data",
            Self::Store => "the checkpoints themselves",
        })
    }
}

impl Store {
    /// Records `root` as it is now. One that does not exist is recorded as empty.
    pub fn record(&self, root: &Path, extent: &Extent) -> io::Result<Record> {
        self.check_room()?;
        self.record_in_any_room(root, extent)
    }

    /// The same, though it takes the disk's last bytes.
    pub(crate) fn record_in_any_room(&self, root: &Path, extent: &Extent) -> io::Result<Record> {
        let place = self.folder_of(root)?;
        let record = || {
            let _lock = lock(&place, File::try_lock_shared)?;
            let objects = Objects::at(&place);
            let mut record = match extent {
                Extent::Whole => self.record_whole(root, &place, &objects)?,
                Extent::Paths(paths) => {
                    let is_large = |path: &PathBuf| root.join(path).metadata().is_ok_and(|it| it.len() > LARGE_BYTES);
                    let cache = (paths.len() > WORTH_CACHE || paths.iter().any(is_large)).then(|| Cache::load(&place));
                    let (tree, left_out) = walk::named::record(root, paths, &objects, cache.as_ref())?;
                    Record { left_out, ..Record::empty(root, extent.clone(), tree) }
                }
            };
            record.left_out.sort_by(|a, b| a.path.cmp(&b.path));
            record.left_out.iter_mut().for_each(|left_out| left_out.identify(root));
            objects::garbage::spare(&place, &record)?;
            Ok(record)
        };
        record().map_err(|error: io::Error| {
            if !matches!(error.kind(), io::ErrorKind::TimedOut | io::ErrorKind::FileTooLarge) {
                // What it had stored is of no use, and may be what fills the disk. The first error is the one to report.
                let _ = self.collect_garbage_of(root);
            }
            explain(format!("{} could not be recorded", root.display()), error)
        })
    }

    /// Whether a whole record of `root` takes long enough to be worth sparing.
    pub fn is_large(&self, root: &Path) -> bool {
        Cache::len_at(&self.place_of(root)) > LARGE_TREE
    }

    /// Lets the next record measure a tree that was past the limit.
    pub(crate) fn forget_refusal(&self, root: &Path) {
        // If it stays, the record fails as it would have.
        let _ = fs::remove_file(self.place_of(root).join(REFUSAL));
    }

    fn record_whole(&self, root: &Path, place: &Path, objects: &Objects) -> io::Result<Record> {
        let refusal = place.join(REFUSAL);
        if is_younger(&refusal, REFUSAL_LASTS) {
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, fs::read_to_string(&refusal)?));
        }
        let cache = Cache::load(place);
        let repository = Repository::around(self, root).map(Arc::new);
        let record = || {
            let scan = Scan::new(self, root, None).with_cache(&cache);
            let Some((folder, listing)) = scan.whole(repository.clone())? else {
                return Ok(Record::empty(root, Extent::Whole, objects::tree::put(objects, None, Vec::new())?));
            };
            if let Some(excess) = scan.excess() {
                replace(&refusal, excess.as_bytes())?;
                return Err(io::Error::new(io::ErrorKind::FileTooLarge, excess));
            }
            cache.prune_for(scan.entries());
            let mut repositories = Vec::new();
            listing.left_out(Path::new(""), &mut repositories);
            // First, so that a file which git holds already is not stored again.
            let git = git::folders::record(root, repository.as_deref(), &repositories, objects, &cache)?;
            let saver = Saver::new(objects, &cache);
            let tree = saver.root(folder, &listing, repository.as_deref())?;
            cache.save(place)?;
            let (left_out, [tool_folders, build_folders]) = (saver.left_out(), scan.tool_folders());
            Ok(Record { git, left_out, tool_folders, build_folders, ..Record::empty(root, Extent::Whole, tree) })
        };
        walk::with_threads(cache.len() == 0 || cache.len() > WORTH_THREADS, record)
    }

    /// What a record of `root` would leave out at or under `target`, as far as a look of 20 ms shows. Writes nothing.
    pub fn uncovered(&self, root: &Path, target: &Path) -> Vec<LeftOut> {
        let target = target.strip_prefix(root).unwrap_or(target);
        if is_younger(&self.place_of(root).join(REFUSAL), REFUSAL_LASTS) {
            return vec![LeftOut::new(target.to_owned(), Why::TooLarge)];
        }
        let scan = Scan::new(self, root, Some((target, Instant::now() + QUICK_LOOK)));
        let mut found = Vec::new();
        match scan.whole(Repository::around(self, root).map(Arc::new)) {
            Ok(Some((_, listing))) => listing.left_out(Path::new(""), &mut found),
            Ok(None) => {}
            Err(_) => found.push(LeftOut::new(target.to_owned(), Why::Unreadable)),
        }
        found.retain(|it| it.why != Why::Repository && (it.path.starts_with(target) || target.starts_with(&it.path)));
        found.sort_by(|a, b| a.path.cmp(&b.path));
        found
    }

    pub(crate) fn blob(&self, root: &Path, id: ObjectId) -> io::Result<Vec<u8>> {
        Objects::at(&self.place_of(root)).get(id)
    }

    pub(crate) fn copy_blob(&self, root: &Path, id: ObjectId, target: &mut dyn io::Write) -> io::Result<()> {
        Objects::at(&self.place_of(root)).copy_to(id, target)
    }

    pub(crate) fn blob_length(&self, root: &Path, id: ObjectId) -> Option<u64> {
        Objects::at(&self.place_of(root)).length(id)
    }

    /// A git objects folder with the objects of a root's SHA-1 repositories.
    pub(crate) fn objects_folder(&self, root: &Path) -> PathBuf {
        Objects::at(&self.place_of(root)).history.folder().to_owned()
    }
}
