//! The person's repository, read from its files. No git program runs, so no hook, filter or monitor can.

pub(super) mod folders;
mod format_1;
pub(super) mod ignores;
pub(super) mod object_files;
pub(super) mod parts;
mod reftable;
mod staged;
pub(super) mod view;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bstr::ByteSlice;
use gix_config::file::{Metadata, includes, init};
use gix_hash::ObjectId;
use interlock_files::git::{common_folder, git_folder, read_index};

use super::walk::folder::Status;
use crate::Store;
use interlock_files::names::{bytes_of, path_of};

/// The content of an ordinary file. Anything else could block, and reads as missing.
fn read(path: &Path) -> Option<Vec<u8>> {
    interlock_files::read_bytes(path, super::LARGE_BYTES).ok()
}

/// Whether an attributes file can make a blob differ from its file and keep the length.
pub(super) fn attributes_convert(text: &[u8]) -> bool {
    text.contains_str("filter") || text.contains_str("working-tree-encoding")
}

pub(super) struct Repository {
    top: PathBuf,
    /// From the top to the folder that was asked about, with `/` after each name.
    pub(super) prefix: Vec<u8>,
    own: PathBuf,
    /// What linked worktrees share.
    common: PathBuf,
    excludes: PathBuf,
    attributes: PathBuf,
    has_filters: bool,
    pub(super) ignores_case: bool,
    is_sha1: bool,
    index: OnceLock<Option<gix_index::State>>,
}

impl Repository {
    pub(super) fn around(store: &Store, folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().ok()?;
        let mut repository = folder.ancestors().find_map(|top| Self::at(store, top))?;
        for name in folder.strip_prefix(&repository.top).ok()? {
            repository.prefix.extend([&*bytes_of(Path::new(name)), b"/"].concat());
        }
        Some(repository)
    }

    pub(super) fn at(store: &Store, top: &Path) -> Option<Self> {
        let own = git_folder(top).filter(|own| own.join("HEAD").is_file())?;
        let common = common_folder(&own);

        let variable = |name: &str| store.variables.get(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let personal = variable("XDG_CONFIG_HOME").unwrap_or_else(|| store.home.join(".config")).join("git");
        let mut files = vec![variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into())];
        match variable("GIT_CONFIG_GLOBAL") {
            Some(file) => files.push(file),
            None => files.extend([personal.join("config"), store.home.join(".gitconfig")]),
        }
        files.extend([common.join("config"), own.join("config.worktree")]);
        let paths = gix_config::path::interpolate::Context { home_dir: Some(&store.home), ..Default::default() };
        let conditions = includes::conditional::Context { git_dir: Some(&own), branch_name: None };
        let options =
            init::Options { includes: includes::Options::follow(paths, conditions), lossy: true, ..Default::default() };
        let files = files.into_iter().filter(|file| file.is_file()).map(|file| Metadata::api().at(file));
        let config = gix_config::File::from_paths_metadata(files, options).ok().flatten().unwrap_or_default();
        let file = |key: &str, default: &str| {
            let named = config.path(key).and_then(|path| path.interpolate(paths).ok());
            named.map_or_else(|| personal.join(default), |path| top.join(path))
        };
        let is_default = |key: &str, default: &str| config.string(key).is_none_or(|value| *value == default);
        // Many machines define LFS for every repository. Attributes tell where it is used.
        let mut filters = config.sections_by_name("filter").into_iter().flatten();
        Some(Self {
            top: top.to_owned(),
            prefix: Vec::new(),
            excludes: file("core.excludesFile", "ignore"),
            attributes: file("core.attributesFile", "attributes"),
            has_filters: filters.any(|it| it.header().subsection_name().is_none_or(|name| name != "lfs")),
            ignores_case: matches!(config.boolean("core.ignoreCase"), Some(Ok(true))),
            is_sha1: is_default("extensions.objectFormat", "sha1"),
            index: OnceLock::new(),
            own,
            common,
        })
    }

    fn index(&self) -> Option<&gix_index::State> {
        let load = || {
            if self.is_sha1 { read_index(&self.own).ok() } else { staged::parse(&read(&self.own.join("index"))?, true) }
        };
        self.index.get_or_init(load).as_ref()
    }

    /// Whether git tracks anything under a folder, whose path ends in `/`. `None` if the index can't be read.
    pub(super) fn tracks_under(&self, folder: &[u8]) -> Option<bool> {
        let index = self.index()?;
        let at = index.entries().partition_point(|entry| entry.path(index).as_bytes() < folder);
        Some(index.entries().get(at).is_some_and(|entry| entry.path(index).starts_with(folder)))
    }

    /// Whether config, or attributes from above the folder that was asked about, can convert content.
    pub(super) fn converts(&self) -> bool {
        let folder = self.top.join(path_of(&self.prefix));
        let above = folder.ancestors().take_while(|it| it.starts_with(&self.top)).map(|it| it.join(".gitattributes"));
        let general = [self.attributes.clone(), self.common.join("info/attributes"), "/etc/gitattributes".into()];
        self.has_filters || above.chain(general).filter_map(|it| read(&it)).any(|text| attributes_convert(&text))
    }

    /// The blob that git made from this very file, if the file has not been touched since.
    pub(super) fn staged_blob(&self, path: &[u8], status: &Status) -> Option<ObjectId> {
        use gix_index::entry::{Flags, Mode};
        let index = self.index().filter(|_| self.is_sha1)?;
        let entry = index.entry_by_path(path.as_bstr())?;
        let time = |time: gix_index::entry::stat::Time| (i64::from(time.secs), i64::from(time.nsecs));
        let written = (index.timestamp().unix_seconds(), i64::from(index.timestamp().nanoseconds()));
        let is_same = matches!(entry.mode, Mode::FILE | Mode::FILE_EXECUTABLE)
            && !entry
                .flags
                .intersects(Flags::ASSUME_VALID | Flags::SKIP_WORKTREE | Flags::INTENT_TO_ADD | Flags::STAGE_MASK)
            && (time(entry.stat.ctime), time(entry.stat.mtime)) == (status.changed, status.modified)
            && (entry.stat.ino, u64::from(entry.stat.size)) == (status.inode as u32, status.length)
            && status.changed.max(status.modified) < written;
        is_same.then_some(entry.id)
    }
}
