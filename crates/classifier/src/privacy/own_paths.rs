//! `privatePaths` and `publicPaths`, as people type them.
//!
//! An entry that can be read in two ways protects both, and exempts only the plain one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use globset::{GlobBuilder, GlobMatcher};
use interlock_files::{follow_from, normalise};
use interlock_types::Settings;
use unicode_normalization::UnicodeNormalization;

use crate::roots::Roots;

const HOME_SPELLINGS: &[&str] = &["~", "$HOME", "${HOME}", "%USERPROFILE%", "%HOME%", "$env:USERPROFILE", "$env:HOME"];
const GLOB_MARKS: [char; 4] = ['*', '?', '[', '{'];

pub(crate) struct OwnGlobs {
    pub(crate) private: Paths,
    pub(super) public: Paths,
}

impl OwnGlobs {
    pub(crate) fn new(settings: &Settings, project: &Path, home: &Path, roots: Arc<Roots>) -> Self {
        let (mut private, mut public) = (Paths::default(), Paths::default());
        settings.private_paths.iter().for_each(|entry| private.protect(&with_slashes(entry), project, home));
        settings.public_paths.iter().for_each(|entry| public.exempt(&with_slashes(entry), project, home));
        private.work_trees = WorkTrees::new(&private, project, roots);
        Self { private, public }
    }
}

/// Paths, each with all that is beneath it. All text here has been through [`comparable`].
#[derive(Default)]
pub(crate) struct Paths {
    whole: HashSet<String>,
    /// Names that count at any depth.
    names: HashSet<String>,
    globs: Vec<Glob>,
    work_trees: Option<WorkTrees>,
}

/// What is private in the project is private at the same place in the repository's other work trees.
struct WorkTrees {
    roots: Arc<Roots>,
    /// Ends in a slash.
    project: String,
    /// The names in the project's root that entries start with. An empty one stands for any name.
    starts: HashSet<String>,
}

impl WorkTrees {
    fn new(paths: &Paths, project: &Path, roots: Arc<Roots>) -> Option<Self> {
        let project = comparable(&project.to_string_lossy()) + "/";
        let folders =
            paths.whole.iter().map(|path| format!("{path}/")).chain(paths.globs.iter().map(|glob| glob.folder.clone()));
        let starts: HashSet<_> =
            folders.filter_map(|folder| Some(folder.strip_prefix(&project)?.split('/').next()?.to_owned())).collect();
        (!starts.is_empty()).then_some(Self { roots, project, starts })
    }

    /// A search asks this of every file, so the disk is asked only once the text fits.
    fn cover(&self, paths: &Paths, text: &str, path: &Path) -> bool {
        let endings = text.rmatch_indices('/').filter_map(|(at, _)| text.get(at + 1..));
        endings.zip(path.ancestors().skip(1)).any(|(rest, root)| {
            (self.starts.contains(rest.split('/').next().unwrap_or_default()) || self.starts.contains(""))
                && paths.covers(&format!("{}{rest}", self.project), path)
                && self.roots.work_tree_of(root) == Some(root)
        })
    }
}

impl Paths {
    pub(crate) fn is_empty(&self) -> bool {
        self.whole.is_empty() && self.names.is_empty() && self.globs.is_empty()
    }

    pub(crate) fn is_match(&self, path: &Path) -> bool {
        if self.is_empty() {
            return false;
        }
        let text = comparable(&path.to_string_lossy());
        self.covers(&text, path) || self.work_trees.as_ref().is_some_and(|others| others.cover(self, &text, path))
    }

    fn covers(&self, text: &str, path: &Path) -> bool {
        with_folders(text).any(|folder| self.whole.contains(folder))
            || text.split('/').any(|name| self.names.contains(name))
            || self.globs.iter().any(|glob| glob.covers(text, path))
    }

    fn protect(&mut self, entry: &str, project: &Path, home: &Path) {
        let entry = without_contents(entry);
        let starts = match Start::of(entry) {
            Start::AnyDepth if !entry.contains('/') && !entry.contains(GLOB_MARKS) => {
                self.names.insert(comparable(entry));
                return;
            }
            Start::AnyDepth => return self.add_globs(Path::new(""), &format!("**/{entry}"), true, false),
            Start::Home(rest) => vec![(home, rest)],
            Start::Project => vec![(project, entry)],
            Start::Root("") => vec![(project, "")],
            Start::Root(rest) => vec![(Path::new(""), entry), (project, rest)],
        };
        for (base, rest) in starts {
            let (plain, pattern) = split_at_glob(rest);
            // What a listed link leads to is the same data.
            for folder in HashSet::from([normalise(&base.join(&plain)), follow_from(base, &plain).real]) {
                if pattern.is_empty() {
                    self.whole.insert(comparable(&folder.to_string_lossy()));
                } else {
                    self.add_globs(&folder, &pattern, true, false);
                }
            }
        }
    }

    fn exempt(&mut self, typed: &str, project: &Path, home: &Path) {
        let entry = without_contents(typed);
        let any_depth = format!("**/{entry}");
        let (base, rest) = match Start::of(entry) {
            Start::AnyDepth => (Path::new(""), any_depth.as_str()),
            Start::Home(rest) => (home, rest),
            Start::Project => (project, entry),
            Start::Root(rest) => {
                let first = Path::new("/").join(rest.split('/').next().unwrap_or_default());
                let is_absolute = !entry.starts_with('/') || first.exists() || rest.starts_with("**");
                if is_absolute && !rest.is_empty() { (Path::new(""), entry) } else { (project, rest) }
            }
        };
        let (plain, pattern) = split_at_glob(rest);
        let (path, only_folders) = (normalise(&base.join(plain)), entry != typed);
        if pattern.is_empty() {
            if !(only_folders && path.is_file()) {
                self.whole.insert(comparable(&path.to_string_lossy()));
            }
        } else {
            let is_route = |name: &str| name.starts_with('[') && (name.ends_with(']') || name.contains("]."));
            self.add_globs(&path, &pattern, !pattern.split('/').any(is_route), only_folders);
        }
    }

    /// Brackets and braces are common in real names, such as `app/[id]` and `{{name}}`, so they also stand for themselves.
    fn add_globs(&mut self, folder: &Path, pattern: &str, with_classes: bool, only_folders: bool) {
        let pattern = comparable(pattern);
        let escaped = |marks: &str| -> String {
            pattern.chars().flat_map(|c| marks.contains(c).then_some('\\').into_iter().chain([c])).collect()
        };
        let mut readings = vec![escaped("[]{}"), escaped("[]")];
        readings.extend(with_classes.then(|| pattern.clone()));
        readings.dedup();
        let mut folder = comparable(&folder.to_string_lossy());
        if !folder.is_empty() && !folder.ends_with('/') {
            folder.push('/');
        }
        let before_choices = pattern.split(['[', '{']).next().unwrap_or_default();
        let clue = before_choices.split(['*', '?', '/']).max_by_key(|run| run.len()).unwrap_or_default().to_owned();
        self.globs.push(Glob { folder, clue, readings, only_folders, compiled: OnceLock::new() });
    }
}

/// Compiled only when a path comes near it, since a hook process has no time for a long list.
struct Glob {
    folder: String,
    /// Text that every match holds.
    clue: String,
    readings: Vec<String>,
    only_folders: bool,
    compiled: OnceLock<Vec<GlobMatcher>>,
}

impl Glob {
    fn covers(&self, text: &str, path: &Path) -> bool {
        let Some(rest) = text.strip_prefix(&self.folder).filter(|rest| rest.contains(&self.clue)) else { return false };
        let compile =
            |reading: &String| GlobBuilder::new(reading).literal_separator(true).backslash_escape(true).build();
        let globs = self
            .compiled
            .get_or_init(|| self.readings.iter().flat_map(compile).map(|glob| glob.compile_matcher()).collect());
        with_folders(rest).any(|part| {
            globs.iter().any(|glob| glob.is_match(part)) && (!self.only_folders || part != rest || path.is_dir())
        })
    }
}

enum Start<'a> {
    AnyDepth,
    Home(&'a str),
    Project,
    /// The machine's root, or as in `.gitignore` the project's.
    Root(&'a str),
}

impl<'a> Start<'a> {
    fn of(entry: &'a str) -> Self {
        let (first, rest) = entry.split_once('/').unwrap_or((entry, ""));
        match first {
            _ if HOME_SPELLINGS.iter().any(|home| home.eq_ignore_ascii_case(first)) => {
                Self::Home(rest.trim_start_matches('/'))
            }
            "." | ".." => Self::Project,
            _ if first.is_empty() || Path::new(entry).is_absolute() => Self::Root(rest.trim_start_matches('/')),
            _ if first == "**" || first == entry => Self::AnyDepth,
            _ => Self::Project,
        }
    }
}

/// A backslash parts folders as on Windows, unless it plainly escapes a character.
fn with_slashes(entry: &str) -> String {
    let escapes = ["\\]", "\\ ", "\\)", "/\\"].iter().any(|sign| entry.contains(sign));
    let marks = if escapes { "[](){} #!$" } else { "" };
    marks.chars().fold(entry.to_owned(), |text, c| text.replace(&format!("\\{c}"), &c.to_string())).replace('\\', "/")
}

fn without_contents(entry: &str) -> &str {
    entry.trim_end_matches('/').trim_end_matches("/**")
}

/// The parts before the first one with a glob in it, and the rest.
pub(crate) fn split_at_glob(entry: &str) -> (PathBuf, String) {
    let mut parts = Path::new(entry).iter().peekable();
    let plain = std::iter::from_fn(|| parts.next_if(|part| !part.to_string_lossy().contains(GLOB_MARKS))).collect();
    (plain, parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
}

/// The path, and each folder above it.
fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0)).filter(|path| !path.is_empty())
}

/// One spelling for every letter case and Unicode form.
pub(crate) fn comparable(text: &str) -> String {
    let text = text.replace('\\', "/");
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
}
