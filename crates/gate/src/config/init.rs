//! Writes the settings in force to a new config file.

use std::io;

use camino::Utf8PathBuf;
use interlock_policy::{Layer, Standing, merge, to_config};
use interlock_types::{Profile, RiskLevel, Settings};
use serde_json::{Value, json};

use super::{Config, locations};

/// The profiles that `init` offers, a line each.
pub const PROFILES: &[(Profile, &str)] = &[
    (Profile::Default, "Asks at medium risk, such as an install; blocks high risk"),
    (Profile::Autonomous, "Runs medium risk that you asked for; asks at high risk"),
    (Profile::Guardian, "Never asks on risk; runs high risk that you asked for"),
];

/// The settings of a file that only names `profile`.
pub fn profile_settings(profile: Profile) -> Settings {
    merge(&[(Standing::Person, Layer::default().or_profile(profile))]).settings
}

/// Which file `init` writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileScope {
    /// The person's own, for every project.
    Global,
    /// The cwd's `.pi/interlock.json`.
    Project,
}

impl Config {
    /// The file that [`Config::write`] would write.
    pub fn file_to_write(&self, scope: FileScope) -> Utf8PathBuf {
        let workspace = self.workspace();
        let named = locations::named_file(workspace);
        let in_use = self.global_file.clone().filter(|file| file.file_name() == Some(locations::FILE));
        match scope {
            FileScope::Global => {
                named.or(in_use).unwrap_or_else(|| locations::agent_folder(workspace).join(locations::FILE))
            }
            FileScope::Project => locations::project_folder(&workspace.cwd).join(locations::FILE),
        }
    }

    /// Writes the settings that the files give, on `profile`'s defaults if one is named. Variables are left out, and
    /// a project's settings never reach the global file.
    pub fn write(&self, scope: FileScope, profile: Option<Profile>) -> io::Result<()> {
        let is_own = |(standing, _): &&(Standing, Layer)| *standing == Standing::Person;
        let mut layers: Vec<_> =
            self.file_layers.iter().filter(|layer| scope == FileScope::Project || is_own(layer)).cloned().collect();
        let settings = merge(&layers).settings;
        let mut config = profile.map_or_else(|| to_config(&settings), |profile| adopt(profile, settings.clone()));
        if let (FileScope::Project, Some(keys)) = (scope, config.as_object_mut()) {
            // A project file is shared, so the person's own texts and paths stay out of it.
            layers.retain(|layer| !is_own(&layer));
            let project =
                merge(&layers.into_iter().map(|(_, layer)| (Standing::AcceptedProject, layer)).collect::<Vec<_>>());
            let mut review = self.settings.review.defaults.clone();
            review.retain(|key, scope| self.settings.review.chosen.get(key).is_none_or(|chosen| chosen >= scope));
            review.extend(project.settings.review.project.clone());
            keys.insert("review".to_owned(), json!(review));
            let own = to_config(&project.settings);
            for (key, needs) in Layer::keys() {
                let needs_trust = needs == Standing::TrustedProject;
                if needs == Standing::Person || (needs_trust && !project.sources.contains_key(key)) {
                    keys.shift_remove(key);
                } else if let Some(value) =
                    own.get(key).filter(|value| needs_trust || value.is_array() || key == "permissions")
                {
                    keys.insert(key.to_owned(), value.clone());
                }
            }
        }
        let path = self.file_to_write(scope);
        // A cloned repository could link this path to one of the person's own files, which would be overwritten.
        if scope == FileScope::Project && path.ancestors().take(2).any(|part| part.is_symlink()) {
            return Err(io::Error::other("it is a symbolic link"));
        }
        path.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(path, format!("{config:#}\n"))
    }
}

/// The file that moves `settings` to `profile`. `init` writes every key out, and a key in the file wins over its
/// profile, so naming the new one is not enough.
fn adopt(profile: Profile, mut settings: Settings) -> Value {
    let wanted = profile_settings(profile);
    let former = [settings.profile, Profile::Default].map(|profile| to_config(&profile_settings(profile)));
    // These are what a profile promises, so they replace even the person's own values.
    settings.risk_actions = wanted.risk_actions.clone();
    settings.unauthorized_action = wanted.unauthorized_action;
    settings.min_authorization.retain(|level, _| *level < RiskLevel::Medium);
    settings.min_authorization.extend(wanted.min_authorization.clone());
    let mut config = to_config(&settings);
    swap_defaults(&mut config, former.each_ref().map(Some), &to_config(&wanted));
    config
}

/// Gives each entry that holds a `former` default its `wanted` one. Any other value is the person's choice.
fn swap_defaults(value: &mut Value, former: [Option<&Value>; 2], wanted: &Value) {
    if let Some(entries) = value.as_object_mut() {
        for (key, entry) in entries {
            if let Some(wanted) = wanted.get(key) {
                swap_defaults(entry, former.map(|table| table?.get(key)), wanted);
            }
        }
    } else if former.contains(&Some(value)) {
        *value = wanted.clone();
    }
}
