//! The file of saved rules and acceptances. One holds those of all projects, so that a hook needs one read.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use camino::Utf8PathBuf;
use interlock_policy::{Layer, Problem};
use interlock_types::text::one_line;
use interlock_types::{Action, Permission, Workspace};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::edit::edited;
use super::file::{Content, MAX_BYTES, parse_object};
use super::last_good::LastGood;
use super::locations;
use crate::state::{guarded, renamed};
use interlock_files::owner_only;

const VERSION: u64 = 1;
/// Each writer in the queue waits for the disk.
const LOCK_WAIT: Duration = Duration::from_secs(10);

/// A key that is not known makes the file damaged, since it may be a mistyped `deny`.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Saved {
    v: u64,
    pub(super) everywhere: Rules,
    /// By [`locations::project_key`].
    pub(super) projects: BTreeMap<String, Project>,
}

pub(super) type Rules = BTreeMap<Action, Vec<String>>;

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Project {
    pub(super) rules: Rules,
    /// The digest of each accepted file, by its path from the project's root.
    pub(super) accepted: BTreeMap<String, String>,
}

pub(super) fn as_layer(rules: &Rules) -> (Layer, Vec<Problem>) {
    Layer::from_json(&json!({ "permissions": rules }))
}

impl Saved {
    fn parse(content: &Content) -> Result<Self, String> {
        let (json, warnings) = match content {
            Content::NotReadYet | Content::Missing => return Ok(Self { v: VERSION, ..Self::default() }),
            Content::Unreadable(why) => return Err(why.clone()),
            Content::Bytes(bytes) => parse_object(bytes)?,
        };
        // Each such warning may stand for a lost `deny`.
        warnings.into_iter().try_for_each(|warning| Err(warning.replace(", and the last one counts", "")))?;
        match json.get("v").and_then(Value::as_u64) {
            Some(VERSION) => serde_json::from_value(json).map_err(|error| error.to_string()),
            Some(other) => Err(format!("it has format {other}, and this Interlock reads format {VERSION}")),
            None => Err(format!(r#"it names no format; add "v": {VERSION}"#)),
        }
    }

    /// With no project, it is for all.
    pub(super) fn add(&mut self, project: Option<&String>, rule: &Permission) {
        let rules =
            project.map_or(&mut self.everywhere, |key| &mut self.projects.entry(key.clone()).or_default().rules);
        let texts = rules.entry(rule.action).or_default();
        if !texts.contains(&rule.text) {
            texts.push(rule.text.clone());
        }
    }

    /// An old copy may hold what the person has since taken back.
    fn without_grants(mut self) -> Self {
        self.everywhere.remove(&Action::Allow);
        for project in self.projects.values_mut() {
            project.rules.remove(&Action::Allow);
            project.accepted.clear();
        }
        self
    }
}

pub(super) struct SavedFile {
    pub(super) path: Utf8PathBuf,
    last_good: LastGood,
    content: Content,
    /// Absent if it is damaged, with no good version to fall back on.
    pub(super) saved: Option<Saved>,
    /// What is wrong with it, and what comes of that.
    pub(super) damage: Option<String>,
}

impl SavedFile {
    pub(super) fn new(workspace: &Workspace) -> Self {
        let path = locations::state_folder(workspace).join("permissions.json");
        let last_good = LastGood::new(locations::copies(workspace, "saved"), &path);
        Self { path, last_good, content: Content::NotReadYet, saved: None, damage: None }
    }

    /// Rereads the file, and tells whether it changed. Writers keep the copy, so that this is one read.
    pub(super) fn refresh(&mut self) -> bool {
        let content = Content::read(&self.path);
        if content == self.content {
            return false;
        }
        (self.saved, self.damage) = match Saved::parse(&content) {
            Ok(saved) => (Some(saved), None),
            Err(why) => {
                let copy = self.last_good.read().and_then(|bytes| Saved::parse(&Content::Bytes(bytes)).ok());
                let saved = copy.or(self.saved.take()).map(Saved::without_grants);
                let result = match saved {
                    Some(_) => "only its last good deny and ask rules are in force",
                    None => "NO saved rule is in force, not even a deny",
                };
                (saved, Some(format!("{why}; {result}, until you mend or delete it")))
            }
        };
        self.content = content;
        true
    }

    /// Changes the file as it stands now, and tells whether that made a difference.
    pub(super) fn update(workspace: &Workspace, change: impl FnOnce(&mut Saved)) -> Result<bool, String> {
        let file = Self::new(workspace);
        renamed::note(workspace, locations::project_key(workspace).as_ref());
        file.rewrite(change)
            .map_err(|error| one_line(&format!("{} can't be changed: {error}.", workspace.show(&file.path))))
    }

    /// Gives the rules of projects at or under `old` to those at `new`.
    pub(super) fn follow_rename(&self, old: &Path, new: &Path) -> io::Result<()> {
        if !self.path.exists() {
            return Ok(());
        }
        let rename = |saved: &mut Saved| {
            let moved: Vec<_> = saved.projects.extract_if(.., |key, _| Path::new(key).starts_with(old)).collect();
            for (key, project) in moved {
                let key: PathBuf = new.join(Path::new(&key).strip_prefix(old).unwrap_or(new)).components().collect();
                saved.projects.insert(key.to_string_lossy().into_owned(), project);
            }
        };
        self.rewrite(rename).map(drop)
    }

    fn rewrite(&self, change: impl FnOnce(&mut Saved)) -> io::Result<bool> {
        let folder = self.path.with_file_name("");
        owner_only::create_folder(&folder)?;
        let lock = guarded::open(owner_only::file().append(true), self.path.with_extension("lock").as_ref())?;
        guarded::lock(&lock, LOCK_WAIT)?;
        let content = Content::read(&self.path);
        let before =
            Saved::parse(&content).map_err(|why| io::Error::other(format!("{why}; mend or delete it first")))?;
        let mut saved = before.clone();
        change(&mut saved);
        let lists = saved.projects.values_mut().map(|project| &mut project.rules).chain([&mut saved.everywhere]);
        lists.for_each(|rules| rules.retain(|_, texts| !texts.is_empty()));
        saved.projects.retain(|_, project| *project != Project::default());
        if saved == before {
            return Ok(false);
        }
        let text = match &content {
            Content::Bytes(bytes) => edited(&interlock_files::decode(bytes), &serde_json::to_value(&saved)?)?,
            _ => serde_json::to_string_pretty(&saved)? + "\n",
        };
        if text.len() as u64 > MAX_BYTES {
            return Err(io::Error::other("it would be over the limit of 1 MB"));
        }
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_data()?;
        file.persist(&self.path)?;
        self.last_good.keep(text.as_bytes());
        Ok(true)
    }
}
