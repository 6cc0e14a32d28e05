//! Tables of private and sensitive paths, and how a path is matched against them.

pub(crate) mod gate;
mod private;
mod sensitive;
pub(crate) mod suspect;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub(crate) use self::sensitive::VERSION_MANAGER_SETTINGS;
use crate::wildcard;

/// One kind of path.
pub(crate) struct Entry {
    /// Completes "PATH is …".
    pub(crate) what: &'static str,
    pub(crate) applies: Applies,
    /// Lower-case patterns, separated by white space. Each matches the last parts of a path, and one that ends in `/`
    /// matches a folder and all beneath it. `*` stands for any characters in one part, and `+` for a space.
    patterns: &'static str,
    /// Paths that must match. A test checks them.
    #[cfg_attr(not(test), expect(dead_code, reason = "examples are read by tests"))]
    examples: &'static [&'static str],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Applies {
    Anywhere,
    /// Projects use these names for other things.
    OutsideProject,
    /// A folder that counts for what it holds, unless that is source code.
    ToContents,
    /// A file that may be read if it holds nothing but certificates and public keys.
    UnlessPublic,
    /// Settings that may be read if git tracks them and they hold no secret.
    UnlessShared,
}

pub(crate) struct Catalogue {
    /// Patterns by their first part, when that has no `*`.
    by_first_part: HashMap<String, Vec<Pattern>>,
    others: Vec<Pattern>,
}

struct Pattern {
    parts: Vec<String>,
    is_folder: bool,
    entry: &'static Entry,
}

impl Pattern {
    fn starts_with(&self, name: &str) -> bool {
        self.parts.first().is_some_and(|first| wildcard::matches(first, name))
    }
}

/// An entry that a path matched.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    pub(crate) entry: &'static Entry,
    /// The index of the path's first part that matched.
    pub(crate) start: usize,
    pub(crate) is_folder: bool,
}

pub(crate) static PRIVATE: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::new(private::ENTRIES));
pub(crate) static SENSITIVE: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::new(sensitive::ENTRIES));

impl Catalogue {
    fn new(entries: &'static [Entry]) -> Self {
        let mut catalogue = Self { by_first_part: HashMap::new(), others: Vec::new() };
        for entry in entries {
            for text in entry.patterns.split_ascii_whitespace() {
                let parts: Vec<_> = text.split_terminator('/').map(|part| part.replace('+', " ")).collect();
                let list = match parts.first().filter(|first| !first.contains('*')) {
                    Some(first) => catalogue.by_first_part.entry(first.clone()).or_default(),
                    None => &mut catalogue.others,
                };
                list.push(Pattern { parts, is_folder: text.ends_with('/'), entry });
            }
        }
        catalogue
    }

    /// Whether a match could start at a part with this name. It lets a walk pass most entries at a glance.
    pub(crate) fn may_start_at(&self, name: &OsStr) -> bool {
        let folded = folded(Path::new(name));
        name.as_encoded_bytes().contains(&b':')
            || folded.split_terminator('/').any(|part| {
                self.by_first_part.contains_key(part)
                    || suspect::may_start_at(part)
                    || self.others.iter().any(|pattern| pattern.starts_with(part))
            })
    }

    /// Whether a folded path ends in the first parts of a longer pattern that applies anywhere.
    pub(crate) fn is_on_the_way(&self, folded: &str) -> bool {
        let parts: Vec<_> = folded.split_terminator('/').collect();
        (0..parts.len()).filter_map(|start| parts.get(start..)).any(|rest| {
            rest.first().and_then(|first| self.by_first_part.get(*first)).into_iter().flatten().any(|pattern| {
                pattern.entry.applies == Applies::Anywhere
                    && pattern.parts.len() > rest.len()
                    && pattern.parts.iter().zip(rest).all(|(part, name)| wildcard::matches(part, name))
            })
        })
    }

    /// The first hit on a folded path that `counts`.
    pub(crate) fn find(&self, folded: &str, mut counts: impl FnMut(Hit) -> bool) -> Option<Hit> {
        let parts: Vec<_> = folded.split_terminator('/').collect();
        for (start, first) in parts.iter().enumerate() {
            let rest = parts.get(start..)?;
            let others = if rest.len() == 1 { self.others.as_slice() } else { &[] };
            for pattern in self.by_first_part.get(*first).into_iter().flatten().chain(others) {
                let fits = pattern.parts.len() == rest.len() || (pattern.is_folder && pattern.parts.len() < rest.len());
                let hit = Hit { entry: pattern.entry, start, is_folder: pattern.is_folder };
                if fits
                    && pattern.parts.iter().zip(rest).all(|(part, name)| wildcard::matches(part, name))
                    && counts(hit)
                {
                    return Some(hit);
                }
            }
        }
        None
    }
}

/// The path with each part in one spelling and followed by `/`: no case, and none of the endings that Windows ignores.
pub(crate) fn folded(path: &Path) -> String {
    let mut folded = String::with_capacity(path.as_os_str().len() + 1);
    for part in path.to_string_lossy().split(['/', '\\']) {
        let name = part.split_once(':').filter(|(name, _)| name.len() > 1).map_or(part, |(name, _stream)| name);
        let name = name.trim_end_matches(['.', ' ']);
        if name.is_ascii() {
            folded.push_str(name);
        } else {
            // Through upper case, so that letters such as the long s fold as macOS folds them.
            folded.extend(name.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase));
        }
        if !name.is_empty() {
            folded.push('/');
        }
    }
    folded.make_ascii_lowercase();
    folded
}

/// The path without its colons, if it has any and exists. Outside Windows a colon starts no stream, so the rest counts.
pub(crate) fn without_colons(path: &Path) -> Option<PathBuf> {
    let text = path.to_string_lossy();
    (text.contains(':') && path.symlink_metadata().is_ok()).then(|| text.replace(':', "_").into())
}

pub(crate) fn last_part(folded: &str) -> &str {
    folded.split_terminator('/').next_back().unwrap_or_default()
}

pub(crate) fn is_template(name: &str) -> bool {
    wildcard::any_matches(private::TEMPLATES, name)
}

pub(crate) fn is_source_code(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, ending)| private::SOURCE_ENDINGS.split_ascii_whitespace().any(|known| known == ending))
}

pub(crate) fn is_package_file(name: &str) -> bool {
    wildcard::any_matches(private::PACKAGE_FILES, name)
}

pub(crate) fn is_ignore_file(folded: &str) -> bool {
    ["/.gitignore/", "/.ignore/", "/.rgignore/", "/info/exclude/", "/git/ignore/"]
        .iter()
        .any(|name| folded.ends_with(name))
        || last_part(folded).starts_with(".gitignore")
}

#[test]
fn every_entry_matches_its_examples_and_is_well_formed() {
    for entry in private::ENTRIES.iter().chain(sensitive::ENTRIES) {
        let catalogue = Catalogue::new(std::slice::from_ref(entry));
        assert!(!entry.examples.is_empty() && entry.patterns == entry.patterns.to_lowercase(), "{}", entry.what);
        assert!(
            catalogue.others.iter().all(|pattern| pattern.parts.len() == 1 && !pattern.is_folder),
            "{}",
            entry.what
        );
        for example in entry.examples {
            assert!(
                catalogue.find(&folded(Path::new(example)), |_| true).is_some(),
                "{example} should be {}",
                entry.what
            );
        }
    }
}
