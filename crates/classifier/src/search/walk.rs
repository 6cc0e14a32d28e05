//! Walks a tree as a searching program would.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ignore::overrides::OverrideBuilder;
use ignore::{DirEntry, WalkBuilder};

use crate::resolve::{normalise, resolve};

const IGNORE_FILES: &[&str] = &[".gitignore", ".ignore", ".rgignore", ".git/info/exclude"];
const MAX_IGNORE_FILE_BYTES: u64 = 1 << 20;
pub(super) const ODD_IGNORE_FILE: &str = "an ignore file is over 1 MB, or is not a regular file";

/// Which files a search skips.
#[derive(Debug, Clone, Default)]
pub(crate) struct Filter {
    pub(crate) skips_hidden: bool,
    pub(crate) obeys_ignore_files: bool,
    pub(crate) follows_links: bool,
    /// As for `rg --glob`, rooted at `glob_root`.
    pub(crate) globs: Vec<String>,
    pub(crate) glob_root: PathBuf,
    /// Names with `*`, as for `grep --include`, `--exclude` and `--exclude-dir`.
    pub(crate) only_files: Vec<String>,
    pub(crate) skipped_files: Vec<String>,
    pub(crate) skipped_folders: Vec<String>,
}

impl Filter {
    /// Ripgrep matches globs against a path as it was typed, and we walk the real one. Where those may differ, a glob
    /// with a slash is widened to any depth if it selects, and dropped if it excludes.
    pub(crate) fn as_spelled(&self, root: &str) -> Self {
        let is_plain = Path::new(root).is_relative()
            && resolve(&self.glob_root.join(root)) == normalise(&self.glob_root.join(root));
        if is_plain && !root.contains("..") && !root.contains("//") && !root.contains("/.") {
            return self.clone();
        }
        let widened = self.globs.iter().filter_map(|glob| {
            match glob.trim_start_matches('!').trim_start_matches("**/").contains('/') {
                true if glob.starts_with('!') => None,
                true => Some("*".to_owned()),
                false => Some(glob.clone()),
            }
        });
        Self { globs: widened.collect(), ..self.clone() }
    }

    pub(super) fn opens(&self, file: &DirEntry) -> bool {
        (self.follows_links || !file.path_is_symlink())
            && (self.only_files.is_empty() || is_named(&self.only_files, file))
            && !is_named(&self.skipped_files, file)
    }
}

fn is_named(patterns: &[String], entry: &DirEntry) -> bool {
    patterns.iter().any(|pattern| crate::wildcard::matches(pattern, &entry.file_name().to_string_lossy()))
}

pub(super) fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

pub(super) fn looping_link(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::Loop { child, .. } => Some(child),
        ignore::Error::WithDepth { err, .. } | ignore::Error::WithPath { err, .. } => looping_link(err),
        _ => None,
    }
}

/// The walker opens ignore files unchecked, and would never get to the end of a FIFO or of a link to `/dev/zero`.
fn has_odd_ignore_file(folder: &Path) -> bool {
    let is_odd = |file: std::fs::Metadata| !file.is_dir() && (!file.is_file() || file.len() > MAX_IGNORE_FILE_BYTES);
    IGNORE_FILES.iter().any(|name| folder.join(name).metadata().is_ok_and(is_odd))
}

/// The walk, and whether it has left out a folder because of an odd ignore file.
pub(super) fn walker(root: &Path, filter: &Filter) -> Result<(ignore::Walk, Arc<AtomicBool>), &'static str> {
    let (mut walk, obeys) = (WalkBuilder::new(root), filter.obeys_ignore_files);
    walk.standard_filters(obeys).hidden(filter.skips_hidden).follow_links(filter.follows_links);
    if obeys {
        if root.ancestors().any(has_odd_ignore_file) {
            return Err(ODD_IGNORE_FILE);
        }
        walk.add_custom_ignore_filename(".rgignore").current_dir(&filter.glob_root);
    }
    if !filter.globs.is_empty() {
        let mut overrides = OverrideBuilder::new(&filter.glob_root);
        let built = filter.globs.iter().try_for_each(|glob| overrides.add(glob).map(drop)).and_then(|()| overrides.build());
        walk.overrides(built.map_err(|_| "the search's glob can't be understood")?);
    }
    let (skipped, met_odd) = (filter.skipped_folders.clone(), Arc::new(AtomicBool::new(false)));
    let noted = met_odd.clone();
    let enters = move |folder: &DirEntry| {
        if is_git_history(folder) || is_named(&skipped, folder) {
            return false;
        }
        let is_odd = obeys && has_odd_ignore_file(folder.path());
        noted.fetch_or(is_odd, Ordering::Relaxed);
        !is_odd
    };
    Ok((walk.filter_entry(move |entry| !is_folder(entry) || enters(entry)).build(), met_odd))
}

/// These hold compressed objects and branch names, which may look private and are not.
fn is_git_history(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    (name == "objects" || name == "refs" || name == "logs")
        && entry.path().parent().is_some_and(|git| git.ends_with(".git"))
}
