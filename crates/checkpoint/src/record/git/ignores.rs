//! Which folders git ignores.

use std::sync::Arc;

use bstr::ByteSlice;
use gix_glob::pattern::Case;
use gix_ignore::Search;

use super::{Repository, read};
use interlock_files::names::path_of;

/// A folder's place in its repository, with the ignore files that apply there.
#[derive(Clone)]
pub(in crate::record) struct Place {
    repository: Arc<Repository>,
    /// From the repository's top, with `/` after each name.
    path: Vec<u8>,
    /// Each with the length of its folder's path. Later ones win.
    rules: Vec<(usize, Arc<Search>)>,
    pub(in crate::record) is_ignored: bool,
}

impl Place {
    pub(in crate::record) fn new(repository: Arc<Repository>) -> Self {
        let mut place = Self { repository: repository.clone(), path: Vec::new(), rules: Vec::new(), is_ignored: false };
        for file in [&repository.excludes, &repository.common.join("info/exclude")] {
            place.add_rules(&read(file).unwrap_or_default());
        }
        for name in repository.prefix.split_str("/").filter(|name| !name.is_empty()) {
            place.add_rules(&read(&repository.top.join(path_of(&place.path)).join(".gitignore")).unwrap_or_default());
            place = place.enter(name);
        }
        // A project in a folder that an outer repository ignores is not thereby all scratch.
        place.is_ignored = false;
        place
    }

    pub(in crate::record) fn add_rules(&mut self, text: &[u8]) {
        let mut search = Search::default();
        search.add_patterns_buffer(text, ".gitignore", None, Default::default());
        self.rules.push((self.path.len(), Arc::new(search)));
    }

    pub(in crate::record) fn enter(&self, name: &[u8]) -> Self {
        let mut inner = self.clone();
        inner.path.extend(name);
        let case = if self.repository.ignores_case { Case::Fold } else { Case::Sensitive };
        let verdict = |(start, search): &(usize, Arc<Search>)| {
            let found = search.pattern_matching_relative_path(inner.path.get(*start..)?.as_bstr(), Some(true), case)?;
            Some(!found.pattern.is_negative())
        };
        inner.is_ignored = self.is_ignored || self.rules.iter().rev().find_map(verdict).unwrap_or(false);
        inner.path.push(b'/');
        inner
    }

    /// Whether the folder's own ignore file ignores all in it, as those of virtual environments and caches do.
    pub(in crate::record) fn ignores_everything(text: &[u8]) -> bool {
        text.lines().any(|line| line.trim_ascii_end() == b"*") && !text.lines().any(|line| line.starts_with(b"!"))
    }

    pub(in crate::record) fn holds_tracked(&self) -> Option<bool> {
        self.repository.tracks_under(&self.path)
    }
}
