//! The glob in an `edit` or `read` rule. One that can be read in two ways stops both, and allows only the plain one.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use globset::{GlobBuilder, GlobMatcher};
use interlock_files::{follow_from, normalise};
use interlock_types::Target;

use crate::place::Place;
use crate::privacy::{comparable, split_at_glob};

/// Paths, each with all that is beneath it.
pub(crate) struct PathRule {
    is_allow: bool,
    is_everything: bool,
    /// Each folder that is spelled out, with the glob below it.
    anchored: Vec<(PathBuf, Glob)>,
    /// The glob from the root of any work tree or folder of the project, for a rule that stops.
    relative: Option<Glob>,
    at_any_depth: bool,
}

impl PathRule {
    pub(super) fn new(written: &str, is_allow: bool, project: &Path, cwd: &Path, home: &Path) -> Self {
        let entry = written.trim_end_matches('/');
        let entry = entry.strip_suffix("/**").filter(|folder| !folder.ends_with('*')).unwrap_or(entry);
        let (first, rest) = entry.split_once('/').unwrap_or((entry, ""));
        let is_name = !(if is_allow { written.trim_end_matches('/') } else { entry }).contains('/');
        let (root, any_depth) = (Path::new("/"), format!("**/{entry}"));
        // The plain reading comes first.
        let (mut starts, relative) = match first {
            "~" | "$HOME" | "${HOME}" => (vec![(home, rest)], None),
            "" if written.starts_with("//") => (vec![(root, rest.trim_start_matches('/'))], None),
            "" if rest.is_empty() => (vec![(project, rest)], None),
            "" => (vec![(project, rest), (root, rest)], Some(rest)),
            "." => (vec![(project, rest), (cwd, rest)], Some(rest)),
            ".." => (vec![(project, entry), (cwd, entry)], None),
            _ if Path::new(entry).is_absolute() => (vec![(root, entry)], None),
            _ if is_name => (vec![(project, any_depth.as_str()), (project, entry)], Some(any_depth.as_str())),
            _ => (vec![(project, entry), (cwd, entry)], Some(entry)),
        };
        starts.truncate(if is_allow { 1 } else { 2 });
        starts.dedup();
        let mut anchored = Vec::new();
        for (base, rest) in starts {
            let (plain, pattern) = split_at_glob(rest);
            let (named, real) = (normalise(&base.join(&plain)), follow_from(base, &plain).real);
            // An agent can make a link in the project, and so must not widen what is allowed by it.
            let follows_link = real != named && !(is_allow && named.starts_with(project));
            for folder in [named].into_iter().chain(follows_link.then_some(real)) {
                anchored.push((folder, Glob::new(&pattern, is_allow)));
            }
        }
        let relative = relative.filter(|_| !is_allow);
        Self {
            is_allow,
            is_everything: written == Target::EVERY_PATH,
            anchored,
            at_any_depth: relative.is_some_and(|glob| glob.starts_with("**/")),
            relative: relative.map(|glob| Glob::new(glob, false)),
        }
    }

    pub(super) fn is_everything(&self) -> bool {
        self.is_everything
    }

    /// Whether it names no particular folder.
    fn is_loose(&self) -> bool {
        self.is_everything || self.at_any_depth
    }

    fn spelling(&self, path: &Path) -> PathBuf {
        if self.is_allow { path.to_owned() } else { comparable(&path.to_string_lossy()).into() }
    }

    /// For one absolute name, without following links.
    pub(super) fn matches(&self, place: &Place, name: &Path) -> bool {
        let path = self.spelling(name);
        let is_below =
            |folder: &Path, glob: &Glob| path.strip_prefix(self.spelling(folder)).is_ok_and(|rest| glob.covers(rest));
        let from_any_root = |glob: &Glob| {
            path.to_string_lossy().contains(&glob.clue)
                && match place.root_of(name) {
                    Some(root) => is_below(root, glob),
                    // Outside the project, a folder that merely has the same name is another one.
                    None => self.at_any_depth && glob.is_match(&path),
                }
        };
        self.is_everything
            || self.anchored.iter().any(|(folder, glob)| is_below(folder, glob))
            || self.relative.as_ref().is_some_and(from_any_root)
    }

    /// Whether the part that is spelled out passes through this name.
    pub(super) fn starts_below(&self, name: &Path) -> bool {
        let name = self.spelling(name);
        self.anchored.iter().any(|(folder, _)| self.spelling(folder).starts_with(&name))
    }

    pub(super) fn may_lie_under(&self, place: &Place, folder: &Path) -> bool {
        let name = self.spelling(folder);
        let is_in_other_root = || place.root_of(folder).is_some_and(|root| Some(root) != place.project.as_deref());
        self.is_loose()
            || self.starts_below(folder)
            || self.anchored.iter().any(|(start, _)| name.starts_with(self.spelling(start)))
            || (self.relative.is_some() && is_in_other_root())
    }

    pub(super) fn spelled_out(&self) -> impl Iterator<Item = PathBuf> {
        self.anchored.iter().filter(|(_, glob)| glob.readings.is_empty()).map(|(folder, _)| folder.clone())
    }
}

/// Compiled only when a path comes near it, since a hook process has no time for a long list.
struct Glob {
    /// Text that every match holds.
    clue: String,
    /// With none, it covers everything.
    readings: Vec<String>,
    compiled: OnceLock<Vec<GlobMatcher>>,
}

impl Glob {
    fn new(pattern: &str, is_allow: bool) -> Self {
        let pattern = if is_allow { pattern.to_owned() } else { comparable(pattern) };
        // Brackets are common in real names, such as `app/[id]`.
        let literal = pattern.replace('[', "\\[").replace(']', "\\]");
        let is_route =
            pattern.split('/').any(|name| name.starts_with('[') && (name.ends_with(']') || name.contains("].")));
        let mut readings = vec![literal];
        readings.extend((!(is_allow && is_route)).then(|| pattern.clone()));
        readings.dedup();
        readings.retain(|reading| !reading.is_empty());
        let before_choices = pattern.split(['[', '{']).next().unwrap_or_default();
        let clue = before_choices.split(['*', '?', '/']).max_by_key(|run| run.len()).unwrap_or_default().to_owned();
        Self { clue, readings, compiled: OnceLock::new() }
    }

    fn is_match(&self, path: &Path) -> bool {
        let compile =
            |reading: &String| GlobBuilder::new(reading).literal_separator(true).backslash_escape(true).build();
        let compiled = || self.readings.iter().flat_map(compile).map(|glob| glob.compile_matcher()).collect();
        self.compiled.get_or_init(compiled).iter().any(|glob| glob.is_match(path))
    }

    /// Whether it matches a relative path, or a folder above it.
    fn covers(&self, rest: &Path) -> bool {
        let mut folders = rest.ancestors().filter(|part| !part.as_os_str().is_empty());
        self.readings.is_empty()
            || (rest.to_string_lossy().contains(&self.clue) && folders.any(|part| self.is_match(part)))
    }
}
