//! The scripts that npm, pnpm, yarn or bun would run.

use std::path::Path;

use serde_json::Value;

use super::{Found, Recipe, Recipes};
use crate::shell::programs::package_managers;

impl Recipes<'_> {
    pub(super) fn manifest(self, folder: &Path) -> Result<Value, String> {
        let text = self.public_text(folder, Path::new("package.json"))?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
    }

    pub(super) fn package_scripts(
        self,
        cwd: &Path,
        program: &str,
        words: &[String],
        found: &mut Found,
    ) -> Result<(), String> {
        let scripts = package_managers::scripts(program, &words.iter().map(String::as_str).collect::<Vec<_>>());
        if scripts.names.is_empty() {
            return Ok(());
        }
        let cwd = scripts.folder.map_or_else(|| cwd.to_owned(), |folder| self.enter(cwd, folder));
        let is_chosen = scripts.is_recursive || !scripts.selectors.is_empty();
        let installs_workspace = scripts.installs && self.workspace(&cwd)?.is_some();
        let mut folders = Vec::new();
        if is_chosen || installs_workspace {
            folders = self.members(&cwd, &scripts.selectors, found)?;
        }
        if scripts.has_root || installs_workspace {
            folders.extend(self.workspace(&cwd)?.map(|(root, _)| root));
        }
        if !scripts.has_root && !is_chosen {
            folders.extend(cwd.ancestors().find(|folder| folder.join("package.json").is_file()).map(Path::to_owned));
        }
        let mut seen = std::collections::HashSet::new();
        folders.retain(|folder| seen.insert(folder.clone()));
        for folder in folders {
            let manifest = self.manifest(&folder)?;
            let script = |name: &String| {
                let text = manifest.get("scripts")?.get(name)?.as_str()?.to_owned();
                Some(Recipe { label: format!("package script \"{name}\""), folder: folder.clone(), text })
            };
            found.recipes.extend(scripts.names.iter().filter_map(script));
        }
        Ok(())
    }
}
