//! Finds the packages of a workspace that a filter selects.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Found, Recipes};
use crate::wildcard::matches;

/// How many folders deep `**` is followed.
const MAX_DEPTH: usize = 5;

impl Recipes<'_> {
    /// The nearest workspace's root, and the patterns of its packages' folders.
    pub(super) fn workspace(self, cwd: &Path) -> Result<Option<(PathBuf, Vec<String>)>, String> {
        for root in cwd.ancestors().take_while(|folder| self.place.contains(folder)) {
            if let Some(yaml) = self.public_text(root, Path::new("pnpm-workspace.yaml"))? {
                return Ok(Some((root.to_owned(), listed_packages(&yaml))));
            }
            let manifest = self.manifest(root)?;
            if let Some(list) = manifest.pointer("/workspaces/packages").or(manifest.get("workspaces")) {
                let patterns = list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned);
                return Ok(Some((root.to_owned(), patterns.collect())));
            }
        }
        Ok(None)
    }

    /// With no selector, all of them.
    pub(super) fn members(self, cwd: &Path, selectors: &[&str], found: &mut Found) -> Result<Vec<PathBuf>, String> {
        // With no list, pnpm takes every package below.
        let (root, patterns) = self.workspace(cwd)?.unwrap_or_else(|| (cwd.to_owned(), vec!["**".to_owned()]));
        let expand = |base: &Path, pattern: &str| {
            let mut folders = Vec::new();
            self.folders_matching(base, &pattern.split('/').collect::<Vec<_>>(), 0, &mut folders);
            folders
        };
        let left_out: Vec<_> =
            patterns.iter().filter_map(|it| it.strip_prefix('!')).flat_map(|it| expand(&root, it)).collect();
        let mut members: Vec<_> = patterns.iter().flat_map(|pattern| expand(&root, pattern)).collect();
        members.extend((!selectors.is_empty()).then(|| root.clone()));
        members.retain(|folder| !left_out.contains(folder) && folder.join("package.json").is_file());
        members.sort();
        members.dedup();
        if selectors.iter().any(|selector| selector.contains("...") || selector.contains('[')) {
            found.gaps.push("its filter may select other packages too, whose scripts are not shown".to_owned());
        }
        let picked = |selector: &str| -> Vec<PathBuf> {
            let selector = selector.trim_start_matches("...").trim_end_matches("...").trim_matches(['^', '{', '}']);
            let folders = expand(cwd, selector);
            let is_picked = |folder: &&PathBuf| {
                let manifest = self.manifest(folder).unwrap_or_default();
                let name = manifest.get("name").and_then(Value::as_str).unwrap_or_default();
                [name, name.rsplit('/').next().unwrap_or(name)].iter().any(|name| matches(selector, name))
                    || folders.iter().any(|named| *folder == named || (*named != root && folder.starts_with(named)))
            };
            members.iter().take_while(|_| !self.is_late()).filter(is_picked).cloned().collect()
        };
        let (unwanted, wanted): (Vec<&str>, Vec<&str>) = selectors.iter().partition(|it| it.starts_with('!'));
        let unwanted: Vec<_> = unwanted.iter().flat_map(|selector| picked(selector.trim_start_matches('!'))).collect();
        let chosen: Vec<_> = wanted.iter().flat_map(|selector| picked(selector)).collect();
        members.retain(|folder| (wanted.is_empty() || chosen.contains(folder)) && !unwanted.contains(folder));
        if self.is_late() {
            found.gaps.push("not every package was looked at".to_owned());
        }
        Ok(members)
    }

    fn folders_matching(self, folder: &Path, pattern: &[&str], depth: usize, found: &mut Vec<PathBuf>) {
        let Some((first, rest)) = pattern.split_first() else { return found.push(folder.to_owned()) };
        if self.is_late() || depth > MAX_DEPTH || pattern.len() > 32 {
            return;
        }
        if !first.contains('*') {
            return self.folders_matching(&self.enter(folder, first), rest, depth, found);
        }
        if *first == "**" {
            self.folders_matching(folder, rest, depth, found);
        }
        for entry in interlock_files::entries(folder) {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder && name != "node_modules" && !name.starts_with('.') && matches(first, &name) {
                self.folders_matching(&entry.path(), if *first == "**" { pattern } else { rest }, depth + 1, found);
            }
        }
    }
}

/// The `packages` list of `pnpm-workspace.yaml`, in block or flow style.
fn listed_packages(yaml: &str) -> Vec<String> {
    let mut lines = yaml.lines().map(|line| line.split('#').next().unwrap_or_default());
    let first = lines.find_map(|line| line.strip_prefix("packages:"));
    let rest = lines.take_while(|line| !line.starts_with(|c: char| c.is_alphabetic()));
    let items = first.into_iter().chain(rest).flat_map(|line| line.split(','));
    let bare = items.map(|item| item.trim().trim_start_matches("- ").trim_matches([' ', '[', ']', '"', '\'']));
    bare.filter(|item| !item.is_empty()).map(str::to_owned).collect()
}
