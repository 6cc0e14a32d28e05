//! Takes standing rules from Claude Code's settings. This blocks, and its texts are safe to show.

use camino::{Utf8Path, Utf8PathBuf};
use interlock_types::text::{shorten, visible};
use interlock_types::{Action, Permission, Target};
use serde_json::Value;

use super::file::{Content, parse_object};
use super::saved::SavedFile;
use super::{Config, locations};

/// What one file holds.
pub struct Import {
    /// Its path, as the person would write it.
    pub file: String,
    /// Whether its rules are for every project.
    pub is_global: bool,
    /// Those that carry over.
    pub rules: Vec<Permission>,
    /// Each entry that does not, and why.
    pub left: Vec<String>,
}

/// Reads the person's settings and the project's, or else the one file that is named.
pub fn read(config: &Config, named: Option<&Utf8Path>) -> Result<Vec<Import>, String> {
    let workspace = config.workspace();
    let own = workspace.absolute(workspace.variable("CLAUDE_CONFIG_DIR").unwrap_or("~/.claude"));
    let folders = [own.clone(), locations::project_root(workspace).join(".claude"), workspace.cwd.join(".claude")];
    let mut paths: Vec<Utf8PathBuf> = named.map(|path| workspace.absolute(path.as_str())).into_iter().collect();
    for path in folders.iter().flat_map(|folder| ["settings.json", "settings.local.json"].map(|name| folder.join(name)))
    {
        if named.is_none() && path.exists() && !paths.contains(&path) {
            paths.push(path);
        }
    }
    let import = |path: &Utf8PathBuf| {
        let file = visible(&workspace.show(path)).into_owned();
        let parsed = match Content::read(path) {
            Content::Bytes(bytes) => parse_object(&bytes),
            Content::Unreadable(why) => Err(why),
            _ => Err("there is no such file".to_owned()),
        };
        let (settings, left) = parsed.map_err(|why| format!("{file}: {}", visible(&why)))?;
        let mut import = Import { file, is_global: path.starts_with(&own), rules: Vec::new(), left };
        import.take(&settings, &own);
        Ok(import)
    };
    paths.iter().map(import).collect()
}

impl Import {
    fn take(&mut self, settings: &Value, own: &Utf8Path) {
        for (key, value) in settings.get("permissions").and_then(Value::as_object).into_iter().flatten() {
            let (Ok(action), Some(entries)) = (key.parse::<Action>(), value.as_array()) else {
                let why = if key == "additionalDirectories" {
                    "list them under projectFolders"
                } else {
                    "it is no list of rules"
                };
                self.leave(key, why);
                continue;
            };
            for entry in entries {
                match entry
                    .as_str()
                    .ok_or_else(|| "it is no text".to_owned())
                    .and_then(|text| self.rule(action, text, own))
                {
                    Ok(rule) => self.rules.push(rule),
                    Err(why) => self
                        .leave(&format!("{action} {}", entry.as_str().map_or(entry.to_string(), str::to_owned)), &why),
                }
            }
        }
        self.rules.sort_by_key(|rule| std::cmp::Reverse(rule.action));
    }

    fn rule(&self, action: Action, text: &str, own: &Utf8Path) -> Result<Permission, String> {
        let rule = Permission::parse(action, text)?;
        match &rule.target {
            // In the person's own file, one slash starts at that file's folder. A stop keeps its wider reading here.
            Target::Edit(glob) | Target::Read(glob)
                if self.is_global && action == Action::Allow && glob.starts_with('/') && !glob.starts_with("//") =>
            {
                Permission::parse(action, &text.replacen('/', &format!("/{own}/"), 1))
            }
            _ => Ok(rule),
        }
    }

    fn leave(&mut self, entry: &str, why: &str) {
        self.left.push(visible(&format!("{}: {why}", shorten(entry, 100))).into_owned());
    }
}

/// Saves all of their rules, or none.
pub fn save(config: &Config, imports: &[Import]) -> Result<(), String> {
    let project = locations::project_key(config.workspace());
    let saved = SavedFile::update(config.workspace(), |saved| {
        for import in imports {
            import.rules.iter().for_each(|rule| saved.add((!import.is_global).then_some(&project), rule));
        }
    });
    saved.map(drop)
}
