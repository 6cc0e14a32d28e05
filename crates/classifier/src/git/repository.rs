//! Checks that a repository's own config names no program for the command in hand.

use std::path::{Path, PathBuf};

use interlock_files::git::{Setting, common_folder, git_folder, read_config};

use super::{Git, check_readable, check_repository_files, read_small};
use crate::shell::GitFeature::{self, Blame, Commits, Diffs, WorkTree};
use crate::stamp::Stamp;
use crate::wildcard::any_matches;

/// Keys that name a program, or a file whose content git may print, each with the feature that uses it. With no
/// feature, any command may.
const RISKY_KEYS: &[(&str, Option<GitFeature>)] = &[
    ("include.* includeif.* core.worktree core.fsmonitor core.pager pager.* hook.* core.alternaterefscommand", None),
    // A partial clone fetches what it lacks, through whatever transport the config names.
    ("extensions.partialclone remote.promisor remote.partialclonefilter", None),
    ("filter.*", Some(WorkTree)),
    ("diff.external diff.command diff.textconv diff.orderfile log.diffmerges", Some(Diffs)),
    ("log.showsignature mailmap.file", Some(Commits)),
    ("blame.ignorerevsfile mailmap.file", Some(Blame)),
];
const FORMAT_KEYS: &str = "format.pretty pretty.* branch.sort tag.sort";
const MAX_SUBMODULE_DEPTH: usize = 4;
const MAX_INDEX_BYTES: u64 = 8 << 20;

pub(crate) struct Repository {
    settings: Vec<Setting>,
    hooks: PathBuf,
}

impl Repository {
    fn read(root: &Path) -> Option<Self> {
        let own = git_folder(root)?;
        let common = common_folder(&own);
        // Git passes over a folder that is not a valid repository, and goes on to one that we have not read.
        let head = read_small(&own.join("HEAD"))?;
        let is_head = head.starts_with("ref: refs/")
            || head.get(..40).is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        if !(is_head && common.join("objects").is_dir() && common.join("refs").is_dir()) {
            return None;
        }
        let mut settings = read_config(&common.join("config")).ok()?;
        let per_work_tree = own.join("config.worktree");
        if settings.iter().any(|setting| setting.key == "extensions.worktreeconfig") && per_work_tree.exists() {
            settings.extend(read_config(&per_work_tree).ok()?);
        }
        Some(Self { settings, hooks: common.join("hooks") })
    }

    /// `%G` and `signature` check signatures with gpg, and `describe` starts another git.
    pub(crate) fn format_runs_program(format: &str) -> bool {
        let format = format.replace('"', "");
        let checks_signature =
            format.split('%').skip(1).any(|rest| rest.trim_start_matches(['+', '-', ' ']).starts_with('G'));
        checks_signature || format.contains("signature") || format.contains("describe")
    }

    /// Whether `name`, as `OWNER/REPO`, is one of the remotes.
    pub(crate) fn has_github_remote(&self, name: &str) -> bool {
        let mut urls = self.settings.iter().filter(|it| it.key == "remote.url").map(|url| url.value.to_lowercase());
        urls.any(|url| {
            let starts = ["https://github.com/", "git@github.com:", "ssh://git@github.com/"];
            let path = starts.iter().find_map(|start| url.strip_prefix(start));
            path.is_some_and(|path| path.trim_end_matches('/').trim_end_matches(".git").eq_ignore_ascii_case(name))
        })
    }

    fn risky_key(&self, features: &[GitFeature], is_submodule: bool) -> Option<&str> {
        let is_risky = |setting: &&Setting| {
            let Setting { key, value, .. } = setting;
            let is_listed = |(keys, feature): &(&str, Option<GitFeature>)| {
                feature.is_none_or(|feature| features.contains(&feature)) && any_matches(keys, key)
            };
            match key.as_str() {
                "core.fsmonitor" | "log.showsignature" if value == "false" => false,
                // Every submodule's config points back at its folder.
                "core.worktree" if is_submodule => false,
                "diff.submodule" => features.contains(&Diffs) && value != "log" && value != "short",
                _ if any_matches(FORMAT_KEYS, key) => {
                    features.contains(&Commits) && (!setting.is_exact || Self::format_runs_program(value))
                }
                _ => RISKY_KEYS.iter().any(is_listed),
            }
        };
        self.settings.iter().find(is_risky).map(|setting| setting.key.as_str())
    }
}

/// The one hook that a reading command can run, when it refreshes the index.
fn has_hook(hooks: &Path) -> bool {
    ["post-index-change", "post-index-change.exe"].iter().any(|name| hooks.join(name).symlink_metadata().is_ok())
}

impl Git {
    /// The repository at `root`, if a command that uses these features runs nothing that it names.
    pub(crate) fn vetted(&self, root: &Path, features: &[GitFeature]) -> Result<Repository, String> {
        check_repository_files(root)?;
        self.user_files.configs.iter().try_for_each(|file| check_readable(file))?;
        self.vet(root, features, 0)
    }

    fn vet(&self, root: &Path, features: &[GitFeature], depth: usize) -> Result<Repository, String> {
        let whose = if depth == 0 { "the repository's" } else { "a submodule's" };
        let repository = Repository::read(root).filter(|_| depth <= MAX_SUBMODULE_DEPTH);
        let repository = repository.ok_or_else(|| format!("{whose} config can't be checked"))?;
        if let Some(key) = repository.risky_key(features, depth > 0) {
            return Err(format!("{whose} config sets {key}"));
        }
        if features.contains(&WorkTree) {
            // The person's own `core.hooksPath` may be relative, and so lead into the project too.
            let mut hooks = vec![repository.hooks.clone()];
            for setting in self.settings(root)?.iter().filter(|setting| setting.key == "core.hookspath") {
                let is_own = repository.settings.contains(setting);
                let folders = self.user_files.locate(root, setting)?.into_iter();
                hooks.extend(folders.filter(|folder| is_own || self.roots.contains(&interlock_files::resolve(folder))));
            }
            if hooks.iter().any(|folder| has_hook(folder)) {
                return Err(format!("git would run {whose} post-index-change hook"));
            }
            // Git runs `git status` in each submodule that is checked out.
            for submodule in self.submodules(root).ok_or_else(|| format!("{whose} submodules can't be listed"))? {
                if submodule.join(".git").symlink_metadata().is_ok() {
                    self.vet(&submodule, &[WorkTree, Diffs, Commits], depth + 1)?;
                }
            }
        }
        Ok(repository)
    }

    fn submodules(&self, root: &Path) -> Option<Vec<PathBuf>> {
        let folder = git_folder(root)?;
        let index = folder.join("index");
        let Ok(file) = index.metadata() else { return Some(Vec::new()) };
        let mut known = self.submodules.lock();
        let stamp = Stamp::of(&index);
        if let Some((_, found)) = known.get(root).filter(|(then, _)| Some(*then) == stamp) {
            return Some(found.clone());
        }
        let mut found = Vec::new();
        if file.len() > MAX_INDEX_BYTES || may_have_submodules(&folder) {
            for name in self.index(root).ok()?.submodules() {
                found.push(root.join(Some(name).filter(|name| !name.contains('\u{fffd}'))?));
            }
        }
        known.extend(stamp.map(|stamp| (root.to_owned(), (stamp, found.clone()))));
        Some(found)
    }
}

/// Saves parsing the index in the usual case: an index in one file, where no entry has a submodule's mode.
fn may_have_submodules(git_folder: &Path) -> bool {
    let index = git_folder.join("index");
    let is_split = |entry: std::fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b"sharedindex.");
    let has_mode = |bytes: Vec<u8>| bytes.windows(4).any(|window| matches!(window, [0, 0, 0xe0..=0xef, _]));
    !index.is_file()
        || interlock_files::entries(git_folder).any(is_split)
        || std::fs::read(index).map_or(true, has_mode)
}
