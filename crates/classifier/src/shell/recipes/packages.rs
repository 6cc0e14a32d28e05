//! The scripts that npm, pnpm, yarn or bun would run.

use std::path::Path;

use serde_json::Value;

use super::{Found, Recipe, Recipes};
use crate::shell::programs::options::Options;

const NPM: &str = "w|workspace|filter= workspaces|ws|recursive C|prefix= loglevel= include-workspace-root";
const PNPM: &str = "F|filter|filter-prod= r|recursive C|dir|prefix= w|workspace-root workspace-concurrency= reporter=";
const YARN_AND_BUN: &str = "F|filter= C|cwd=";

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
        let known = match program {
            "npm" => NPM,
            "pnpm" => PNPM,
            _ => YARN_AND_BUN,
        };
        let long_form = |word: &String| if word == "-ws" { "--workspaces".to_owned() } else { word.clone() };
        let mut words: Vec<_> = words.iter().map(long_form).collect();
        if program != "npm" {
            // Only npm takes options after the script's name. The others pass them to the script.
            let is_name = |word: &&str| !["run", "run-script", "workspace", "workspaces", "foreach"].contains(word);
            let names = |end: &usize| {
                let operands = Options::parse(words.iter().take(*end).map(String::as_str), known).operands;
                operands.iter().copied().filter(is_name).count() > usize::from(operands.first() == Some(&"workspace"))
            };
            words.truncate((1..words.len().min(64)).find(names).unwrap_or(words.len()));
        }
        let options = Options::parse(words.iter().map(String::as_str), known);
        let mut selectors: Vec<_> = options.each("filter").flatten().collect();
        let (operands, is_recursive) = match options.operands.as_slice() {
            ["workspace", name, rest @ ..] if program == "yarn" => {
                selectors.push(name);
                (rest, false)
            }
            ["workspaces", "foreach", rest @ ..] | ["workspaces", rest @ ..] if program == "yarn" => (rest, true),
            operands => (operands, options.has("recursive")),
        };
        let name = match operands {
            ["run" | "run-script", name, ..] => *name,
            ["t" | "tst", ..] => "test",
            [name, ..] => *name,
            [] => return Ok(()),
        };
        let cwd = options.value("C").map_or_else(|| cwd.to_owned(), |folder| self.enter(cwd, folder));
        let mut folders = Vec::new();
        if is_recursive || !selectors.is_empty() {
            folders = self.members(&cwd, &selectors, found)?;
        }
        if options.has("workspace-root include-workspace-root") {
            folders.extend(self.workspace(&cwd)?.map(|(root, _)| root));
        } else if !is_recursive && selectors.is_empty() {
            folders.extend(cwd.ancestors().find(|folder| folder.join("package.json").is_file()).map(Path::to_owned));
        }
        for folder in folders {
            let manifest = self.manifest(&folder)?;
            let script = |name: String| {
                let text = manifest.get("scripts")?.get(&name)?.as_str()?.to_owned();
                Some(Recipe { label: format!("package script \"{name}\""), folder: folder.clone(), text })
            };
            found.recipes.extend(["pre", "", "post"].iter().filter_map(|stage| script(format!("{stage}{name}"))));
        }
        Ok(())
    }
}
