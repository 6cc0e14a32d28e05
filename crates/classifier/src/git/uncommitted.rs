//! Finds private content that a diff would print although it was never committed.

use std::path::{Path, PathBuf};

use super::Git;
use super::index::{Index, LINK, Tracked};
use crate::catalogue::{PRIVATE, is_source_code};
use crate::place::Place;

impl Place {
    /// Names the first private file within `pathspecs`, as git reads them in `cwd`, that differs between HEAD, the index
    /// and the work tree at `root`. The error says why that can't be told.
    pub(crate) fn private_uncommitted(
        &self,
        root: &Path,
        cwd: &Path,
        pathspecs: &[&str],
        only_staged: bool,
    ) -> Result<Option<String>, String> {
        let index = self.git.index(root)?;
        let mut suspects = Vec::new();
        for file in
            index.suspects.get_or_init(|| self.suspects(root, &index)).iter().filter_map(|at| index.files.get(*at))
        {
            if file.name.contains('\u{fffd}') {
                return Err("a tracked file that looks private has a name that is not text".to_owned());
            }
            let path = root.join(&file.name);
            let (what, on_disk) = (self.private_name(&path, true), path.symlink_metadata().ok());
            // A diff of a link prints only where it points.
            if (what.is_none() && is_source_code(&file.name))
                || (file.mode == LINK && on_disk.as_ref().is_none_or(|found| found.is_symlink()))
            {
                continue;
            }
            let is_clean = file.is_overlooked || on_disk.as_ref().is_some_and(|found| index.vouches_for(file, found));
            if what.is_some() || !is_clean || file.is_overlooked {
                suspects.push((file, what, is_clean));
            }
        }
        if suspects.is_empty() {
            return Ok(None);
        }
        let staged = self.git.staged(root)?;
        let is_staged =
            |file: &Tracked| file.is_unmerged || staged.as_ref().is_none_or(|names| names.contains(&file.name));
        // Checking the content only covers the file on disk. The staged version may differ.
        suspects.retain(|(file, what, _)| (what.is_some() && !only_staged) || is_staged(file));
        let touched = suspects.iter().filter(|(file, _, is_clean)| !is_clean && root.join(&file.name).is_file());
        let unchanged = self.git.unchanged(root, &touched.map(|(file, ..)| *file).collect::<Vec<_>>())?;
        suspects.retain(|(file, what, is_clean)| {
            let is_edited = !is_clean && !unchanged.contains(&file.name.as_str());
            is_edited || (is_staged(file) && (what.is_some() || file.is_overlooked))
        });
        if !suspects.is_empty() && !pathspecs.is_empty() {
            let chosen = self.git.answer(cwd, &[&["ls-files", "-z", "--full-name", "--"], pathspecs].concat())?;
            suspects.retain(|(file, ..)| chosen.split('\0').any(|name| name == file.name));
        }
        Ok(suspects.first().map(|(file, what, _)| {
            let what = what.unwrap_or("a file that may be private");
            format!("{}, which is {what}, has changes that were never committed", self.show(&root.join(&file.name)))
        }))
    }

    /// Names the first tracked file within `pathspecs` that is in `privatePaths`. With none, any counts.
    pub(crate) fn listed_as_private(
        &self,
        root: &Path,
        cwd: &Path,
        pathspecs: &[&str],
    ) -> Result<Option<String>, String> {
        if self.own_globs.private.is_empty() {
            return Ok(None);
        }
        let pathspecs = if pathspecs.is_empty() { &[":/"] } else { pathspecs };
        let names = self.git.answer(cwd, &[&["ls-files", "-z", "--full-name", "--"], pathspecs].concat())?;
        let is_listed =
            |file: &PathBuf| self.own_globs.private.is_match(file) && self.private_name(file, true).is_some();
        let found = names.split_terminator('\0').map(|name| root.join(name)).find(is_listed);
        Ok(found.map(|file| format!("the search reaches {}, which is listed in privatePaths", self.show(&file))))
    }

    /// Names the first file in a stash that may be private. What it holds there is not looked at.
    pub(crate) fn private_stashed(
        &self,
        root: &Path,
        stash: &str,
        with_untracked: bool,
    ) -> Result<Option<String>, String> {
        let (base, untracked) = (format!("{stash}^1"), format!("{stash}^3"));
        let compare =
            ["diff-tree", "-r", "--name-only", "-z", "--no-renames", "--ignore-submodules", &base, stash, "--"];
        // Git prints no names if there is no such stash.
        let mut names = self.git.ask(root, &compare)?.1;
        if with_untracked {
            names += &self.git.ask(root, &["ls-tree", "-r", "--name-only", "-z", &untracked])?.1;
        }
        let may_be_private = |name: &&str| {
            let path = root.join(name);
            self.private_name(&path, true).is_some() || (self.looks_private(&path) && !is_source_code(name))
        };
        let found = names.split_terminator('\0').find(may_be_private);
        Ok(found
            .map(|name| format!("the stash holds changes to {}, which may be private", self.show(&root.join(name)))))
    }

    fn suspects(&self, root: &Path, index: &Index) -> Vec<usize> {
        let looks_at_all = self.may_hold_private(root);
        let may_start = |name: &str| name.split('/').any(|part| PRIVATE.may_start_at(part.as_ref()));
        // Names are sorted, so the files of a folder mostly follow each other.
        let mut last_folder = ("", false);
        let mut suspects = Vec::new();
        for (at, file) in index.files.iter().enumerate() {
            let (folder, name) = file.name.rsplit_once('/').unwrap_or(("", &file.name));
            if folder != last_folder.0 {
                last_folder = (folder, may_start(folder));
            }
            if (looks_at_all || last_folder.1 || may_start(name)) && self.looks_private(&root.join(&file.name)) {
                suspects.push(at);
            }
        }
        suspects
    }
}

impl Git {
    /// The names of those `files` whose bytes are the staged ones. No filter runs, so a filtered file counts as changed.
    fn unchanged<'a>(&self, root: &Path, files: &[&'a Tracked]) -> Result<Vec<&'a str>, String> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let names = files.iter().map(|file| file.name.as_str());
        let ids =
            self.answer(root, &["hash-object", "--no-filters", "--"].into_iter().chain(names).collect::<Vec<_>>())?;
        let same = files.iter().zip(ids.lines()).filter(|(file, id)| *id == file.id);
        Ok(same.map(|(file, _)| file.name.as_str()).collect())
    }

    /// The names that differ between HEAD and the index. `None` if there is no commit to compare with.
    fn staged(&self, root: &Path) -> Result<Option<Vec<String>>, String> {
        let compare =
            ["diff-index", "--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules", "HEAD", "--"];
        let (code, names) = self.ask(root, &compare)?;
        Ok((code == 0).then(|| names.split_terminator('\0').map(str::to_owned).collect()))
    }
}
