//! Reads which files git tracks. Starting git takes longer than a whole hook may, so the usual index is read here.

use std::fs::Metadata;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use gix_index::Entry;
use gix_index::entry::Flags;
use gix_index::entry::stat::Time;
use interlock_files::git::{common_folder, git_folder, read_config, read_index};

use super::Git;
use crate::stamp::Stamp;

const SUBMODULE: u32 = 0o160_000;
pub(super) const LINK: u32 = 0o120_000;

#[derive(Default)]
pub(crate) struct Index {
    /// Sorted by name.
    pub(super) files: Vec<Tracked>,
    /// The positions of those whose names look private.
    pub(super) suspects: OnceLock<Vec<usize>>,
    written: Option<SystemTime>,
}

#[derive(Default)]
pub(super) struct Tracked {
    pub(super) name: String,
    pub(super) mode: u32,
    pub(super) id: String,
    pub(super) is_unmerged: bool,
    /// With `--assume-unchanged` or `--skip-worktree`, git does not look at the file.
    pub(super) is_overlooked: bool,
    /// The change time, modification time and size that the file had when git last compared it.
    seen: Option<(Duration, Duration, u32)>,
}

/// How far `git status` can be believed about a tracked file.
#[derive(PartialEq)]
pub(crate) enum Standing {
    Watched,
    /// It may hold changes that git does not report.
    Overlooked,
}

impl Index {
    /// `None` if the file at `path` is not tracked under `name`.
    pub(crate) fn standing(&self, name: &str, path: &Path) -> Option<Standing> {
        self.find(name)
            .map(|file| if self.may_hide_change(file, path) { Standing::Overlooked } else { Standing::Watched })
    }

    /// The files that may hold changes that git does not report.
    pub(crate) fn overlooked(&self, root: &Path) -> impl Iterator<Item = &str> {
        let hides = |file: &&Tracked| file.is_overlooked && self.may_hide_change(file, &root.join(&file.name));
        self.files.iter().filter(hides).map(|file| file.name.as_str())
    }

    fn may_hide_change(&self, file: &Tracked, path: &Path) -> bool {
        file.is_overlooked && path.symlink_metadata().is_ok_and(|found| !self.vouches_for(file, &found))
    }

    /// How many files are tracked at or under `name`, which is empty for the root.
    pub(crate) fn count_under(&self, name: &str) -> usize {
        let before = |bound: String| self.files.partition_point(|file| file.name < bound);
        match name {
            "" => self.files.len(),
            // `0` follows `/`.
            _ => before(format!("{name}0")) - before(format!("{name}/")) + usize::from(self.find(name).is_some()),
        }
    }

    fn find(&self, name: &str) -> Option<&Tracked> {
        self.files.get(self.files.binary_search_by(|file| file.name.as_str().cmp(name)).ok()?)
    }

    pub(crate) fn submodules(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter(|file| file.mode == SUBMODULE).map(|file| file.name.as_str())
    }

    /// Whether times and size show that the file holds what is staged. One as new as the index may have changed since.
    pub(super) fn vouches_for(&self, tracked: &Tracked, file: &Metadata) -> bool {
        let Some((changed, modified, size)) = tracked.seen else { return false };
        let modified = SystemTime::UNIX_EPOCH + modified;
        #[cfg(unix)]
        let same_change = {
            use std::os::unix::fs::MetadataExt;
            i128::from(file.ctime()) * 1_000_000_000 + i128::from(file.ctime_nsec()) == changed.as_nanos().cast_signed()
        };
        #[cfg(not(unix))]
        let same_change = file.created().ok() == Some(SystemTime::UNIX_EPOCH + changed);
        same_change
            && file.modified().ok() == Some(modified)
            && file.len() == u64::from(size)
            && Some(modified) < self.written
    }
}

impl Git {
    /// Whether git tracks `file`, for which `is_of_interest` must hold.
    pub(crate) fn tracks(&self, file: &Path, is_of_interest: impl Fn(&Path) -> bool) -> bool {
        is_of_interest(file) && self.roots.repository_of(file).is_some_and(|root| self.tracks_in(root, file))
    }

    fn tracks_in(&self, root: &Path, file: &Path) -> bool {
        let Ok(index) = self.index(root) else { return false };
        let find =
            |path: &Path| index.find(&path.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"));
        let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != root);
        find(file).is_some()
            || folders.any(|folder| find(folder).is_some_and(|at| at.mode == SUBMODULE) && self.tracks_in(folder, file))
    }

    pub(crate) fn index(&self, root: &Path) -> Result<Arc<Index>, String> {
        let own = git_folder(root).ok_or("the repository's index can't be found")?;
        let path = own.join("index");
        let mut known = self.indexes.lock();
        let stamp = Stamp::of(&path);
        if let Some((_, index)) = known.get(&path).filter(|(then, _)| Some(*then) == stamp) {
            return Ok(index.clone());
        }
        let file = match path.metadata() {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Arc::default()),
            file => file.ok(),
        };
        let config = read_config(&common_folder(&own).join("config")).unwrap_or_default();
        let has_long_ids = config.iter().any(|it| it.key == "extensions.objectformat" && it.value != "sha1");
        let files = if has_long_ids { None } else { read(&own) }.map_or_else(|| self.list_files(root), Ok)?;
        let written = file.and_then(|file| file.modified().ok());
        let index = Arc::new(Index { files, written, suspects: OnceLock::new() });
        known.extend(stamp.map(|stamp| (path, (stamp, index.clone()))));
        Ok(index)
    }

    fn list_files(&self, root: &Path) -> Result<Vec<Tracked>, String> {
        let read = |line: &str| {
            let (fields, name) = line.split_once('\t')?;
            let [tag, mode, id, stage] = fields.split(' ').collect::<Vec<_>>().try_into().ok()?;
            Some(Tracked {
                name: name.to_owned(),
                mode: u32::from_str_radix(mode, 8).ok()?,
                id: id.to_owned(),
                is_unmerged: stage != "0",
                is_overlooked: ["h", "s", "S"].contains(&tag),
                seen: None,
            })
        };
        let listing = self.answer(root, &["ls-files", "-z", "-v", "--stage"])?;
        listing
            .split_terminator('\0')
            .map(read)
            .collect::<Option<_>>()
            .ok_or("git's list of files can't be read".into())
    }
}

/// `None` for an index that is sparse or damaged.
fn read(git_folder: &Path) -> Option<Vec<Tracked>> {
    let index = read_index(git_folder).ok().filter(|index| !index.is_sparse())?;
    let time = |time: Time| Duration::new(time.secs.into(), time.nsecs);
    let tracked = |entry: &Entry| Tracked {
        name: entry.path(&index).to_string(),
        mode: entry.mode.bits(),
        id: entry.id.to_string(),
        is_unmerged: entry.stage_raw() != 0,
        is_overlooked: entry.flags.intersects(Flags::ASSUME_VALID | Flags::SKIP_WORKTREE),
        seen: Some((time(entry.stat.ctime), time(entry.stat.mtime), entry.stat.size)),
    };
    Some(index.entries().iter().map(tracked).collect())
}
