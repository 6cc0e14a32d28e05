//! Which files and folders a searching program passes over.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ignore::overrides::OverrideBuilder;
use ignore::{IncrementalIgnore, WalkBuilder};
use interlock_files::{normalise, resolve};

use crate::git::{check_readable, check_repository_files};

pub(super) const IGNORE_FILES: &[&str] = &[".gitignore", ".ignore", ".rgignore"];

/// Which files a search skips.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Filter {
    pub(crate) skips_hidden: bool,
    pub(crate) obeys_ignore_files: bool,
    pub(crate) knows_only_gitignore: bool,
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
    /// That of a host's own search tool, in the real folder `root`.
    pub(crate) fn of(search: &interlock_types::Search, root: &Path) -> Self {
        Self {
            obeys_ignore_files: search.obeys_ignore_files,
            knows_only_gitignore: search.knows_only_gitignore,
            follows_links: search.follows_links,
            globs: search.globs.clone(),
            glob_root: root.to_owned(),
            skipped_folders: search.skipped_folders.clone(),
            ..Self::default()
        }
    }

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

    pub(super) fn opens(&self, file: &OsStr) -> bool {
        (self.only_files.is_empty() || is_named(&self.only_files, file)) && !is_named(&self.skipped_files, file)
    }

    pub(super) fn enters(&self, folder: &OsStr) -> bool {
        !is_named(&self.skipped_folders, folder)
    }

    /// Applies the globs, the ignore files and the rule for hidden names to paths under `root`, as ripgrep does.
    pub(super) fn matcher(&self, root: &Path) -> Result<IncrementalIgnore, &'static str> {
        let mut rules = WalkBuilder::new(root);
        rules.standard_filters(self.obeys_ignore_files).hidden(self.skips_hidden);
        if self.obeys_ignore_files {
            rules.ignore(!self.knows_only_gitignore).current_dir(&self.glob_root);
            if !self.knows_only_gitignore {
                rules.add_custom_ignore_filename(".rgignore");
            }
        }
        if !self.globs.is_empty() {
            let mut overrides = OverrideBuilder::new(&self.glob_root);
            let built =
                self.globs.iter().try_for_each(|glob| overrides.add(glob).map(drop)).and_then(|()| overrides.build());
            rules.overrides(built.map_err(|_| "the search's glob can't be understood")?);
        }
        rules.build_matchers().pop().ok_or("the search has no root")
    }
}

fn is_named(patterns: &[String], name: &OsStr) -> bool {
    patterns.iter().any(|pattern| crate::wildcard::matches(pattern, &name.to_string_lossy()))
}

/// The matcher opens a folder's ignore files unchecked.
pub(super) fn check_ignore_files(folder: &Path) -> Result<(), String> {
    IGNORE_FILES.iter().try_for_each(|name| check_readable(&folder.join(name)))?;
    check_repository_files(folder)
}
