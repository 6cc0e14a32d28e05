//! Whether a walk of a folder comes to a path that a standing rule names.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use super::filter::check_ignore_files;
use super::{Budget, Filter};
use crate::place::Place;

impl Place {
    /// The first `most` such files, by their way from `root`. `None` if that can't be told. Only folders that `may_hold` such a path are entered, unless links are followed.
    pub(crate) fn reached(
        &self,
        root: &Path,
        filter: &Filter,
        budget: &mut Budget<'_>,
        may_hold: &dyn Fn(&Path) -> bool,
        is_wanted: &dyn Fn(&Path) -> bool,
        most: usize,
    ) -> Option<Vec<PathBuf>> {
        if filter.obeys_ignore_files {
            self.git.check_global_excludes(&filter.glob_root).ok()?;
            root.ancestors().try_for_each(check_ignore_files).ok()?;
        }
        let (mut ignored, mut seen) = (filter.matcher(root).ok()?, HashSet::new());
        let mut found = Vec::new();
        let mut pending = VecDeque::from([(PathBuf::new(), root.to_owned())]);
        while let Some((way, folder)) = pending.pop_front() {
            if !(filter.follows_links || may_hold(&folder)) || !seen.insert(folder.clone()) {
                continue;
            }
            let listing = self.listings.get(&folder, budget)?;
            if filter.obeys_ignore_files && listing.has_ignore_files {
                check_ignore_files(&folder).ok()?;
            }
            for entry in listing.entries.iter().filter(|entry| entry.name != ".git") {
                let (way, named) = (way.join(&entry.name), folder.join(&entry.name));
                let is_followed = entry.kind.is_symlink() && filter.follows_links;
                let behind = is_followed.then(|| self.target_from(&folder, Path::new(&entry.name)).real);
                if behind.as_ref().map_or(entry.kind.is_dir(), |real| real.is_dir()) {
                    if filter.enters(&entry.name) && !ignored.matched(&way, true).is_ignore() {
                        pending.push_back((way, behind.unwrap_or(named)));
                    }
                } else if (is_wanted(&named) || behind.is_some_and(|real| is_wanted(&real)))
                    && filter.opens(&entry.name)
                    && !ignored.matched(&way, false).is_ignore()
                {
                    found.push(way);
                    if found.len() >= most {
                        return Some(found);
                    }
                }
            }
            budget.has_time().then_some(())?;
        }
        Some(found)
    }
}
