//! Checks that staging, committing or making a ref starts no program and takes in no private file.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Instant;

use interlock_files::git::{Setting, common_folder, git_folder};

use super::{QUERY_TIME, output};
use crate::place::Place;
use crate::wildcard::any_matches;

/// Unless they are off, these start a program or reach into submodules.
const SWITCHES: &str = "commit.gpgsign tag.gpgsign tag.forcesignannotated log.showsignature core.fsmonitor submodule.recurse \
    submodule.propagatebranches";
const PROGRAMS: &str = "hook.* trailer.cmd trailer.command gc.recentobjectshook core.alternaterefscommand diff.external \
    diff.command diff.textconv";
/// Refs in tables, other hashes, an index in two files, objects that are fetched on demand, and commands that reach into submodules.
const NEED_MORE: &str = "extensions.refstorage extensions.objectformat extensions.partialclone remote.promisor \
    core.splitindex submodule.recurse";
const MAX_FILES: usize = 20_000;

/// The files that a command stages.
pub(crate) struct Staged<'a> {
    /// With none, the whole work tree.
    pub(crate) pathspecs: &'a [&'a str],
    pub(crate) has_new_files: bool,
}

fn is_risky(Setting { key, value, .. }: &Setting) -> bool {
    let is = |values| any_matches(values, &value.to_ascii_lowercase());
    match key.as_str() {
        // Even an empty folder counts, since a command may yet put a hook there.
        "core.hookspath" => value != "/dev/null",
        // Otherwise each new branch writes the config.
        "branch.autosetupmerge" => !is("true false simple"),
        key => any_matches(PROGRAMS, key) || (any_matches(SWITCHES, key) && !is("false no off 0")),
    }
}

fn has_no_hook(hooks: &Path) -> bool {
    let is_sample = |entry: std::fs::DirEntry| entry.file_name().as_encoded_bytes().ends_with(b".sample");
    !hooks.is_symlink()
        && match hooks.read_dir() {
            Ok(mut entries) => entries.all(|entry| entry.is_ok_and(is_sample)),
            Err(error) => error.kind() == ErrorKind::NotFound,
        }
}

impl Place {
    /// Whether git would start no hook, filter, signer or monitor in the work tree at `root`, by anyone's config.
    pub(crate) fn adds_by_itself(&self, root: &Path) -> bool {
        let (Ok(settings), Some(own)) = (self.git.settings(root), git_folder(root)) else { return false };
        !settings.iter().any(is_risky)
            && has_no_hook(&common_folder(&own).join("hooks"))
            && !self.uses_filter(root, &settings)
    }

    /// Installing git-lfs defines its filter for every repository, but only attributes put it to use.
    fn uses_filter(&self, root: &Path, settings: &[Setting]) -> bool {
        settings.iter().any(|entry| entry.key.starts_with("filter."))
            && self.files(root, "-co", &[":(exclude,attr:!filter)"]).is_none_or(|names| !names.is_empty())
    }

    /// Whether git works the same on a copy of the repository's small files, with no network.
    pub(crate) fn fits_stand_in(&self, root: &Path) -> bool {
        let needs_more = |Setting { key, value, .. }: &Setting| {
            any_matches(NEED_MORE, key) && !any_matches("false no off 0 files sha1", &value.to_ascii_lowercase())
        };
        self.git.settings(root).is_ok_and(|all| !all.iter().any(needs_more) && !self.uses_filter(root, &all))
    }

    /// Whether the config names a hook's command itself, so that no folder of hooks can stand in for it.
    pub(crate) fn has_hooks_in_config(&self) -> bool {
        let settings = self.project.as_deref().map(|root| self.git.settings(root));
        settings.is_none_or(|all| all.is_ok_and(|all| all.iter().any(|it| it.key.starts_with("hook."))))
    }

    /// Whether git may start a hook in the project.
    pub(crate) fn may_run_hooks(&self) -> bool {
        let Some((root, own)) = self.project.as_deref().and_then(|root| Some((root, git_folder(root)?))) else {
            return false;
        };
        let moves_hooks =
            |it: &Setting| it.key.starts_with("hook.") || (it.key == "core.hookspath" && it.value != "/dev/null");
        !has_no_hook(&common_folder(&own).join("hooks"))
            || self.git.settings(root).map_or(true, |all| all.iter().any(moves_hooks))
    }

    /// Whether none of the files is private, is kept from being read by a rule, or is a repository with its own config.
    pub(crate) fn is_fit_to_stage(&self, root: &Path, cwd: &Path, staged: &Staged<'_>) -> bool {
        let pathspecs = if staged.pathspecs.is_empty() { &[":/"] } else { staged.pathspecs };
        let all = |kind, is_fit: &dyn Fn(&str) -> bool| {
            self.files(cwd, kind, pathspecs).is_some_and(|names| names.split_terminator('\0').all(is_fit))
        };
        let seen = std::cell::Cell::new(0);
        let is_public = |name: &str| {
            seen.update(|count| count + 1);
            let is_plain = seen.get() <= MAX_FILES && !name.ends_with('/') && !name.contains('\u{fffd}');
            let file = root.join(name);
            // Git stages a link, and not what it leads to.
            let holds_secret = || {
                !file.is_symlink() && self.private_under_any_name(&self.target_from(root, Path::new(name))).is_some()
            };
            is_plain && self.private_name(&file, true).is_none() && !self.is_hidden(&file) && !holds_secret()
        };
        // A pathspec that is just the name of a file, or of nothing, needs no git to list it.
        let is_public_file = |pathspec: &&str| {
            let file = cwd.join(pathspec);
            let name = file.strip_prefix(root).ok().and_then(Path::to_str).filter(|name| !name.contains(".."));
            !pathspec.contains(['*', '?', '[', ':', '\\']) && !file.is_dir() && name.is_some_and(&is_public)
        };
        let has_pathspec_rules = self.workspace.variable("GIT_ICASE_PATHSPECS").is_some();
        let are_public_files = || !has_pathspec_rules && pathspecs.iter().all(is_public_file);
        let own = &self.own_globs.private;
        self.private_uncommitted(root, cwd, staged.pathspecs, false) == Ok(None)
            && (!staged.has_new_files || are_public_files() || all("-o", &is_public))
            && (!self.rules.hides_any() || all("-m", &|name| !self.is_hidden(&root.join(name))))
            && (own.is_empty() || all("-c", &|name| !own.is_match(root.join(name).as_path())))
    }

    /// What `git ls-files` lists, under the config that the agent's own git would read.
    fn files(&self, cwd: &Path, kind: &str, pathspecs: &[&str]) -> Option<String> {
        let mut git = self.git.command(cwd)?;
        for name in ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"] {
            git.envs(self.workspace.variable(name).map(|value| (name, value)));
        }
        git.args(["ls-files", "-z", "--full-name", "--exclude-standard", kind, "--"]).args(pathspecs);
        output(&mut git, Instant::now() + QUERY_TIME).filter(|(code, _)| *code == 0).map(|(_, names)| names)
    }
}
