//! Works out which files a recursive search would really open.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ignore::overrides::OverrideBuilder;
use ignore::{DirEntry, WalkBuilder};
use interlock_types::Privacy;

use crate::catalogue::PRIVATE;
use crate::place::{Place, Target};
use crate::resolve::{normalise, resolve};
use crate::touch::Touch;

const MAX_ENTRIES: usize = 200_000;
const MAX_TIME: Duration = Duration::from_secs(1);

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

    fn opens(&self, file: &DirEntry) -> bool {
        (self.follows_links || !file.path_is_symlink())
            && (self.only_files.is_empty() || is_named(&self.only_files, file))
            && !is_named(&self.skipped_files, file)
    }
}

fn is_named(patterns: &[String], entry: &DirEntry) -> bool {
    patterns.iter().any(|pattern| crate::wildcard::matches(pattern, &entry.file_name().to_string_lossy()))
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// The time and entries that all the searches of one call may use.
pub(crate) struct Budget<'a> {
    deadline: Instant,
    entries: usize,
    ignore_files_may_change: &'a dyn Fn() -> bool,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(ignore_files_may_change: &'a dyn Fn() -> bool) -> Self {
        Self { deadline: Instant::now() + MAX_TIME, entries: MAX_ENTRIES, ignore_files_may_change }
    }

    /// Counts one entry, and tells whether there was room for it.
    pub(crate) fn spend(&mut self) -> bool {
        if self.entries.is_multiple_of(64) && Instant::now() > self.deadline {
            self.entries = 0;
        }
        self.entries.checked_sub(1).map(|left| self.entries = left).is_some()
    }
}

impl Place {
    /// Notes in `touch` what a search of `root` reads.
    pub(crate) fn search(&self, root: &Target, filter: &Filter, budget: &mut Budget<'_>, touch: &mut Touch) {
        self.read(root, touch);
        if touch.private.is_some() || !root.real.is_dir() {
            return;
        }
        if filter.obeys_ignore_files && (budget.ignore_files_may_change)() {
            touch.unsettle("another call of this message may change an ignore file".to_owned());
        }
        let Ok(walk) = walker(&root.real, filter) else {
            return touch.unsettle("the search's glob can't be understood".to_owned());
        };
        let looks_at_all = filter.follows_links || self.may_hold_private(&root.real);
        // The depth of the outermost entry on the current branch whose name could start a private path.
        let mut suspect_depth = None;
        for entry in walk {
            if !budget.spend() {
                return touch.unsettle(format!("the search of {} is too large to check", self.show(&root.real)));
            }
            let entry = match entry {
                Ok(entry) => entry,
                // Any other entry that we can't read, the search can't read either.
                Err(error) => {
                    self.search_above(&error, root, filter, budget, touch);
                    continue;
                }
            };
            if filter.follows_links && entry.path_is_symlink() {
                self.note_if_outside(&self.target(entry.path()), touch);
            }
            suspect_depth = suspect_depth.filter(|depth| *depth < entry.depth());
            suspect_depth = suspect_depth.or_else(|| PRIVATE.may_start_at(entry.file_name()).then_some(entry.depth()));
            if is_folder(&entry) || !(looks_at_all || suspect_depth.is_some()) || !filter.opens(&entry) {
                continue;
            }
            if let Some(why) = self.private_in_reach(entry.path(), root, filter) {
                return touch.expose(Privacy::InReach, format!("the search reaches {why}"));
            }
        }
    }

    /// Our walker takes a link to a folder above the root for a loop. Searching programs go into it.
    fn search_above(
        &self,
        error: &ignore::Error,
        root: &Target,
        filter: &Filter,
        budget: &mut Budget<'_>,
        touch: &mut Touch,
    ) {
        let Some(above) = looping_link(error).map(|link| self.target(link)) else { return };
        if above.real != root.real && root.real.starts_with(&above.real) {
            touch.unsettle(format!("the search follows a link up to {}", self.show(&above.real)));
            self.search(&above, filter, budget, touch);
        }
    }

    fn private_in_reach(&self, file: &Path, root: &Target, filter: &Filter) -> Option<String> {
        let exposed = |name: &Path, in_project| {
            let what = self.private_name(name, in_project).filter(|_| !(in_project && self.is_tracked(name)))?;
            Some(format!("{}, which is {what}", self.show(name)))
        };
        if !filter.follows_links {
            return exposed(file, root.in_project);
        }
        let target = self.target(file);
        target.names().find_map(|name| exposed(name, target.in_project))
    }
}

fn looping_link(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::Loop { child, .. } => Some(child),
        ignore::Error::WithDepth { err, .. } | ignore::Error::WithPath { err, .. } => looping_link(err),
        _ => None,
    }
}

fn walker(root: &Path, filter: &Filter) -> Result<ignore::Walk, ignore::Error> {
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(filter.obeys_ignore_files).hidden(filter.skips_hidden).follow_links(filter.follows_links);
    if filter.obeys_ignore_files {
        walk.add_custom_ignore_filename(".rgignore").current_dir(&filter.glob_root);
    }
    if !filter.globs.is_empty() {
        let mut overrides = OverrideBuilder::new(&filter.glob_root);
        for glob in &filter.globs {
            overrides.add(glob)?;
        }
        walk.overrides(overrides.build()?);
    }
    let skipped = filter.skipped_folders.clone();
    Ok(walk
        .filter_entry(move |entry| !(is_folder(entry) && (is_git_history(entry) || is_named(&skipped, entry))))
        .build())
}

/// These hold compressed objects and branch names, which may look private and are not.
fn is_git_history(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    (name == "objects" || name == "refs" || name == "logs")
        && entry.path().parent().is_some_and(|git| git.ends_with(".git"))
}
