//! The git commands that discard files or changes to them.

use std::path::{Path, PathBuf};

use crate::shell::facts::fact::{Doubt, NO_ANSWER};
use crate::shell::facts::survey::{OVERLOOKED, Selection};
use crate::shell::facts::{Fact, Gatherer, counted, listed};
use crate::shell::programs::files::{Copy, Method};
use crate::shell::programs::options::Options;

const DISCARDS: &str = "may discard uncommitted changes";

impl Gatherer<'_> {
    pub(super) fn reset(self, options: &Options<'_>) -> Vec<Fact> {
        if !options.has("hard merge") {
            return Vec::new();
        }
        let target = options.operands.first().copied();
        let files = match options.has("hard") {
            true => self.discarded(&[], Some(target.unwrap_or("HEAD")), true),
            false => Fact::unmeasured("may discard staged changes".to_owned(), "it depends on the merge"),
        };
        [files].into_iter().chain(target.and_then(|target| self.rewound(target))).collect()
    }

    pub(super) fn checkout(self, options: &Options<'_>) -> Vec<Fact> {
        let operands = options.operands.as_slice();
        let names_commit = || operands.first().is_some_and(|first| self.commit(first).is_some());
        let (source, paths) = match options.separator {
            _ if options.has("b B orphan") => return self.switch(options),
            Some(at) => operands.split_at(at),
            None => operands.split_at(usize::from(names_commit())),
        };
        // Git also takes a name that only a remote has as a branch.
        let is_branch = |word: &str| !self.cwd.join(word).exists() && !word.contains(['*', '?', '[', ':']);
        match paths {
            [] if !options.has("pathspec-from-file") => self.switch(options),
            [only] if options.separator.is_none() && source.is_empty() && is_branch(only) => self.switch(options),
            _ => vec![self.discarded(paths, source.first().copied(), !source.is_empty())],
        }
    }

    pub(super) fn switch(self, options: &Options<'_>) -> Vec<Fact> {
        let target = options.operands.first().copied().unwrap_or("HEAD");
        let files = options.has("force").then(|| self.discarded(&[], Some(target), true));
        let moved = options.value("B").and_then(|name| self.moved("branch", name, target));
        files
            .into_iter()
            .chain(moved)
            .chain(options.operands.first().and_then(|target| self.left_behind(target)))
            .collect()
    }

    pub(super) fn read_tree(self, options: &Options<'_>) -> Vec<Fact> {
        let source = options.operands.last().filter(|_| options.has("reset") && options.has("u"));
        source.map(|source| self.discarded(&[], Some(source), true)).into_iter().collect()
    }

    pub(super) fn checkout_index(self, options: &Options<'_>) -> Vec<Fact> {
        let paths = if options.has("all") { &["."] } else { options.operands.as_slice() };
        options.has("force").then(|| self.discarded(paths, None, false)).into_iter().collect()
    }

    pub(super) fn rename(self, options: &Options<'_>) -> Vec<Fact> {
        Copy::of(Method::Move, options)
            .filter(|_| options.has("force"))
            .map_or_else(Vec::new, |copy| self.copy(&copy, false))
    }

    pub(super) fn restore(self, options: &Options<'_>) -> Vec<Fact> {
        let is_staged = options.has("staged");
        if is_staged && !options.has("worktree") {
            return self.unstaged(&options.operands).into_iter().collect();
        }
        vec![self.discarded(&options.operands, options.value("source").or(is_staged.then_some("HEAD")), is_staged)]
    }

    pub(super) fn remove(self, options: &Options<'_>) -> Vec<Fact> {
        let action = format!("deletes the tracked files in {}", listed(&options.operands));
        match (options.has("cached"), options.has("force")) {
            (true, true) => self.unstaged(&options.operands).into_iter().collect(),
            (true, false) => Vec::new(),
            (false, true) => vec![self.discarded(&options.operands, None, true), Fact::note(action)],
            (false, false) => {
                let targets = options.operands.iter().map(|path| self.entry(path));
                vec![Fact::safe(action.clone(), format!("{action}, and refuses if one has changes")).at(targets)]
            }
        }
    }

    /// A staged version that was edited again is only in the index.
    fn unstaged(self, paths: &[&str]) -> Option<Fact> {
        let mut changes = self.status("--untracked-files=no", paths)?;
        changes.retain(|change| change.is_staged() && change.is_unstaged());
        let names = listed(changes.iter().map(|change| &change.name));
        (!changes.is_empty()).then(|| Fact::loss(format!("discards the staged version of {names}"), true))
    }

    /// What is lost when `paths`, or all files, are replaced from `source`, or else from the index.
    fn discarded(self, paths: &[&str], source: Option<&str>, staged_too: bool) -> Fact {
        let (Some(root), Some(changes)) = (self.root(), self.status("--untracked-files=no", paths)) else {
            return Fact::unmeasured(DISCARDS.to_owned(), NO_ANSWER);
        };
        let lost = changes.into_iter().filter(|change| staged_too || change.is_unstaged());
        let mut names: Vec<_> = lost.map(|change| change.name).collect();
        let in_the_way = source.map_or(Some(Vec::new()), |source| self.in_the_way(&root, source, paths));
        let doubt = in_the_way.is_none().then_some(NO_ANSWER).or_else(|| self.blind_spot(&root, paths));
        names.extend(in_the_way.into_iter().flatten());
        names.sort();
        names.dedup();
        let fact = match names.len() {
            0 => Fact::safe(DISCARDS.to_owned(), "no uncommitted change would be lost".to_owned()),
            count => {
                let files = counted(count, "file");
                Fact::loss(format!("discards uncommitted changes in {files}: {}", listed(&names)), true)
            }
        };
        fact.doubted(doubt).at(names.iter().map(|name| root.join(name)))
    }

    /// The untracked or ignored paths that the files of `source` would replace.
    fn in_the_way(self, root: &Path, source: &str, paths: &[&str]) -> Option<Vec<String>> {
        let (commit, index) = (self.commit(source)?, self.place.git.index(root).ok()?);
        let compare = ["diff-index", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=D", &commit, "--"];
        let obstacle = |name: &String| {
            let mut above = name.match_indices('/').filter_map(|(at, _)| name.get(..at));
            let exists = |name: &str| root.join(name).symlink_metadata().ok();
            match above.find(|folder| exists(folder).is_some_and(|entry| !entry.is_dir())) {
                Some(file) => (index.count_under(file) == 0).then(|| file.to_owned()),
                None => exists(name).map(|_| name.clone()),
            }
        };
        let names = self.git_names(&[&compare, paths].concat())?;
        let obstacles = names.iter().take_while(|_| !self.is_late()).filter_map(obstacle).collect();
        (!self.is_late()).then_some(obstacles)
    }

    /// Why `git status` may miss a change in these paths.
    fn blind_spot(self, root: &Path, paths: &[&str]) -> Option<Doubt> {
        let Ok(index) = self.place.git.index(root) else { return Some(NO_ANSWER) };
        let submodules = index.submodules().map(|name| (name, "submodules were not looked into"));
        let mut hidden = index.overlooked(root).map(|name| (name, OVERLOOKED)).chain(submodules).peekable();
        let (_, first) = *hidden.peek()?;
        if paths.is_empty() {
            return Some(first);
        }
        let chosen = self.git_names(&[&["ls-files", "-z", "--full-name", "--"], paths].concat());
        let Some(chosen) = chosen else { return Some(NO_ANSWER) };
        hidden.find(|(name, _)| chosen.binary_search_by(|it| it.as_str().cmp(name)).is_ok()).map(|(_, why)| why)
    }

    /// Git's own dry run knows best what the options select.
    pub(super) fn clean(self, options: &Options<'_>) -> Vec<Fact> {
        let action = "deletes untracked files".to_owned();
        let excludes: Vec<_> = options.each("exclude").flatten().map(|text| format!("--exclude={text}")).collect();
        let mut arguments = vec!["-c", "core.quotePath=false", "clean", "--dry-run"];
        for (name, flag) in [("d", "-d"), ("x", "-x"), ("X", "-X"), ("f", "-f")] {
            arguments.extend(options.each(name).map(|_| flag));
        }
        arguments.extend(excludes.iter().map(String::as_str).chain(["--"]).chain(options.operands.iter().copied()));
        let Some(listing) = self.git(&arguments) else { return vec![Fact::unmeasured(action, NO_ANSWER)] };
        let names: Vec<_> = listing.lines().filter_map(|line| line.strip_prefix("Would remove ")).collect();
        if names.is_empty() {
            return vec![Fact::safe(action, "there is nothing for it to delete".to_owned())];
        }
        let paths = counted(names.len(), "untracked path");
        let has_new_files = || {
            self.status("--untracked-files=normal", &options.operands)
                .is_none_or(|changes| changes.iter().any(|change| change.is_new()))
        };
        let is_work = !options.has("X") && (!options.has("x") || has_new_files());
        let fact = Fact::loss(format!("deletes {paths} that git can't restore: {}", listed(&names)), is_work);
        vec![fact.at(names.iter().map(|name| self.cwd.join(name)))]
    }

    pub(super) fn worktree(self, options: &Options<'_>) -> Vec<Fact> {
        let name = match options.operands.as_slice() {
            ["remove", name] => name,
            ["add", _, start @ ..] => {
                let start = start.first().copied().unwrap_or("HEAD");
                return options.value("B").and_then(|name| self.moved("branch", name, start)).into_iter().collect();
            }
            _ => return Vec::new(),
        };
        let Some(folder) = self.work_tree_named(name) else {
            return vec![Fact::unmeasured(format!("deletes the work tree {name}"), "it was not found")];
        };
        let unless = if options.has("force") { "" } else { " unless it has changes (ignored files are no obstacle)" };
        let action = format!("deletes the work tree {}{unless}", self.place.show(&folder));
        let detached = Gatherer { cwd: &folder, ..self }.held_only_by("HEAD", &[], None);
        let doubt = detached.is_none().then_some(NO_ANSWER);
        let selection = Selection { with_index: true, ..Selection::ALL };
        let files = self.survey(&action, std::slice::from_ref(&folder), selection);
        let commits = detached.filter(|count| *count > 0).map(|count| {
            Fact::loss(format!("{action}, whose HEAD has {} that no ref holds", counted(count, "commit")), true)
        });
        files.into_iter().map(|fact| fact.at_most(!options.has("force")).doubted(doubt)).chain(commits).collect()
    }

    /// Git first takes the name as the end of just one work tree's path.
    fn work_tree_named(self, name: &str) -> Option<PathBuf> {
        let listing = self.git(&["worktree", "list", "--porcelain"])?;
        let all: Vec<_> = listing.lines().filter_map(|line| line.strip_prefix("worktree ")).map(Path::new).collect();
        match all.iter().filter(|path| path.ends_with(name)).collect::<Vec<_>>().as_slice() {
            [only] => Some(self.real(only)),
            _ => Some(self.real(name)).filter(|named| all.iter().any(|path| self.real(path) == *named)),
        }
    }
}
