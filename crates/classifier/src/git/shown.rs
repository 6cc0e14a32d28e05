//! What a confined git needs to see of git's own files.

use std::path::{Path, PathBuf};

use interlock_files::git::{Setting, common_folder, git_folder, read_config};
use interlock_files::resolve;
use interlock_secrets::holds_secret;

use super::credentials::is_secret;
use super::settings::is_include;
use super::{Git, read_small};
use crate::Classifier;
use crate::wildcard::any_matches;

const MAX_FILES: usize = 64;
/// Keys that name a file which git opens in ordinary local work.
const NAMED_FILES: &str = "core.excludesfile core.attributesfile commit.template blame.ignorerevsfile mailmap.file";

impl Classifier {
    /// A work tree's own git folder and the one that it shares, with links resolved, if they make a repository.
    pub fn git_folders(&self, root: &Path) -> Option<[PathBuf; 2]> {
        let own = resolve(&git_folder(root)?);
        let common = resolve(&common_folder(&own));
        (own.join("HEAD").is_file() && common.join("objects").is_dir()).then_some([own, common])
    }

    /// Git, in a folder of the project, with no hook, monitor or network. `None` if there is none, or if it would hang.
    pub fn inert_git(&self, folder: &Path) -> Option<std::process::Command> {
        self.place.git.command(folder)
    }

    /// Whether git works the same on a copy of the project's small git files.
    pub fn git_fits_stand_in(&self) -> bool {
        self.project().is_some_and(|root| self.place.fits_stand_in(root))
    }

    /// The id of the project's last commit.
    pub fn head(&self) -> Option<String> {
        let root = self.project().filter(|root| git_folder(root).is_some())?;
        Some(self.place.git.answer(root, &["rev-parse", "--verify", "HEAD"]).ok()?.trim().to_owned())
    }

    /// What a file of the project held in a commit.
    pub fn text_at(&self, commit: &str, file: &Path) -> Option<String> {
        let root = self.project()?;
        self.place
            .git
            .answer(root, &["cat-file", "blob", &format!("{commit}:{}", file.strip_prefix(root).ok()?.to_str()?)])
            .ok()
    }

    /// Whether git tracks a path of the project.
    pub fn is_tracked(&self, path: &Path) -> bool {
        let index = self
            .project()
            .and_then(|root| Some((self.place.git.index(root).ok()?, path.strip_prefix(root).ok()?.to_str()?)));
        index.is_some_and(|(index, name)| index.count_under(name) > 0)
    }

    /// Whether a file of the project is as the last commit has it.
    pub fn is_committed(&self, file: &Path) -> bool {
        let name = self.project().and_then(|root| Some((root, file.strip_prefix(root).ok()?.to_str()?)));
        name.is_some_and(|(root, name)| !self.place.git.committed_as_they_are(root, &[name]).is_empty())
    }

    /// The folders that git may take the project's hooks from.
    pub fn git_hook_folders(&self) -> Vec<PathBuf> {
        let Some(root) = self.project() else { return Vec::new() };
        let (git, usual) = (&self.place.git, self.git_folders(root).map(|[_, common]| common.join("hooks")));
        let settings = git.settings(root).unwrap_or_default();
        let chosen = settings.iter().filter(|setting| setting.key == "core.hookspath");
        chosen.flat_map(|setting| git.user_files.locate(root, setting).unwrap_or_default()).chain(usual).collect()
    }

    /// The switches in git's config that are on, and that need a key or a program outside the sandbox.
    pub fn git_needs_outside(&self) -> Vec<&'static str> {
        let keys = ["commit.gpgsign", "tag.gpgsign", "tag.forcesignannotated", "core.fsmonitor"];
        let settings = self.place.git.settings(self.project().unwrap_or(&self.place.cwd)).unwrap_or_default();
        keys.into_iter()
            .filter(|key| settings.iter().any(|entry| entry.key == *key && entry.value != "false"))
            .collect()
    }

    /// The files that git reads its settings from in these work trees, and those that the settings name. A config that
    /// holds a secret comes with a text to show in its place.
    pub fn git_settings(&self, work_trees: &[PathBuf]) -> Vec<(PathBuf, Option<String>)> {
        let place = &self.place;
        let excludes = &place.git.user_files.excludes;
        let mut named = vec![excludes.clone(), excludes.with_file_name("attributes")];
        let mut pending: Vec<_> = work_trees.iter().flat_map(|root| place.git.config_files(root)).collect();
        let mut found: Vec<(PathBuf, Option<String>)> = Vec::new();
        while let Some(file) = pending.pop().filter(|_| found.len() < MAX_FILES + 2 * work_trees.len()) {
            let is_new = found.iter().all(|(known, _)| *known != file);
            let Some(text) = is_new.then(|| read_small(&file)).flatten() else { continue };
            let settings = read_config(&file).unwrap_or_default();
            // A confined command may have written a file in the project, to have some other file shown.
            let real = resolve(&file);
            let is_trusted = !place.contains(&real) || real.iter().any(|name| name == ".git");
            for entry in settings.iter().filter(|_| is_trusted) {
                let paths = |base: &Path| place.git.user_files.locate(base, entry).unwrap_or_default();
                if is_include(entry) {
                    pending.extend(paths(&file.with_file_name("")));
                } else if any_matches(NAMED_FILES, &entry.key) {
                    named.extend(paths(Path::new("")));
                }
            }
            let is_shown = |entry: &&Setting| {
                let name = entry.key.rsplit('.').next().unwrap_or_default();
                !is_secret(entry) && !holds_secret(&format!("{name} = {}", entry.value))
            };
            let has_secret = !settings.iter().all(|entry| is_shown(&entry)) || holds_secret(&text);
            let shown = || settings.iter().filter_map(|entry| spell(entry, is_shown(&entry))).collect();
            found.push((file, has_secret.then(shown)));
        }
        named.retain(|file| file.is_absolute() && file.is_file() && !self.is_private(file));
        found.extend(named.into_iter().map(|file| (file, None)));
        found
    }
}

/// A setting as a config file has it. Of those that are secret, a remote keeps its address without the login.
fn spell(entry: &Setting, is_shown: bool) -> Option<String> {
    let without_login = || {
        let (scheme, rest) = entry.value.split_once("://").filter(|_| entry.key.starts_with("remote."))?;
        Some(format!("{scheme}://{}", rest.rsplit('@').next()?.split('?').next()?))
    };
    let value = if is_shown { entry.value.clone() } else { without_login()? };
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let (section, name) = entry.key.split_once('.').filter(|(section, _)| !section.is_empty())?;
    let subsection =
        if entry.subsection.is_empty() { String::new() } else { format!(" {}", quoted(&entry.subsection)) };
    Some(format!("[{section}{subsection}]\n\t{name} = {}\n", quoted(&value)))
}

impl Git {
    /// Those of the files, named from the work tree at `root`, whose bytes are the last commit's. No filter runs.
    pub(crate) fn committed_as_they_are<'a>(&self, root: &Path, names: &[&'a str]) -> Vec<&'a str> {
        let ask = |start: &[&str]| self.answer(root, &[start, names].concat()).unwrap_or_default();
        let (tree, ids) = (ask(&["ls-tree", "-z", "HEAD", "--"]), ask(&["hash-object", "--no-filters", "--"]));
        let committed: Vec<_> = tree.split('\0').filter_map(|line| line.splitn(3, ' ').nth(2)).collect();
        let same = names.iter().zip(ids.lines()).filter(|(name, id)| committed.contains(&&*format!("{id}\t{name}")));
        same.map(|(name, _)| *name).collect()
    }
}
