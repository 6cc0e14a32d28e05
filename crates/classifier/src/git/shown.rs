//! What a confined git needs to see of git's own files.

use std::path::{Path, PathBuf};

use interlock_files::git::{Setting, common_folder, git_folder, read_config};
use interlock_files::resolve;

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
                !is_secret(entry) && !self.holds_secret(&format!("{name} = {}", entry.value))
            };
            let has_secret = !settings.iter().all(|entry| is_shown(&entry)) || self.holds_secret(&text);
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
