//! Gathers the settings that git would see: the system's, the person's and the repository's, with what they include.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use interlock_files::git::{ConfigError, PathContext, Setting, common_folder, git_folder, read_config};
use interlock_types::text::shorten;

use super::{Git, check_readable};

const MAX_FILES: usize = 64;

/// The files outside any repository that git reads, for one environment.
pub(super) struct UserFiles {
    home: PathBuf,
    pub(super) configs: Vec<PathBuf>,
    pub(super) excludes: PathBuf,
}

impl UserFiles {
    pub(super) fn new(home: &Path, variable: impl Fn(&str) -> Option<PathBuf>) -> Self {
        let xdg = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("git");
        let mut configs = vec![variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into())];
        configs.extend([xdg.join("config"), home.join(".gitconfig")].into_iter().chain(variable("GIT_CONFIG_GLOBAL")));
        Self { home: home.to_owned(), configs, excludes: xdg.join("ignore") }
    }

    /// The settings in `files`. A conditional include counts whatever its condition.
    fn load(&self, mut files: Vec<PathBuf>) -> Result<Vec<Setting>, String> {
        let (mut all, mut next) = (Vec::new(), 0);
        while let Some(file) = files.get(next).cloned() {
            next += 1;
            if next > MAX_FILES {
                return Err("git's config includes too many files".to_owned());
            }
            check_readable(&file)?;
            let found = match read_config(&file) {
                Ok(found) => found,
                Err(ConfigError::Read(_)) => continue,
                Err(error) => {
                    return Err(format!("{} can't be checked: {error}", shorten(&file.to_string_lossy(), 200)));
                }
            };
            for include in found.iter().filter(|setting| is_include(setting)) {
                files.extend(self.locate(file.parent().unwrap_or(&file), include)?);
            }
            all.extend(found);
        }
        Ok(all)
    }

    /// Every path that git may take a setting's value for.
    pub(super) fn locate(&self, base: &Path, setting: &Setting) -> Result<Vec<PathBuf>, String> {
        let paths = setting.paths(base, PathContext { home: &self.home, prefix: None });
        paths.ok_or_else(|| format!("git's config sets {} to a path that can't be followed", setting.key))
    }

    /// Checks that these config files, and the excludes files that they name, can be read to their end.
    pub(super) fn check(&self, configs: Vec<PathBuf>, cwd: &Path) -> Result<(), String> {
        for setting in self.load(configs)?.iter().filter(|setting| setting.key == "core.excludesfile") {
            self.locate(cwd, setting)?.iter().try_for_each(|file| check_readable(file))?;
        }
        check_readable(&self.excludes)
    }
}

pub(super) fn is_include(setting: &Setting) -> bool {
    setting.key == "include.path" || setting.key == "includeif.path"
}

impl Git {
    pub(super) fn config_files(&self, root: &Path) -> Vec<PathBuf> {
        let mut files = self.user_files.configs.clone();
        // A git that was installed under another prefix keeps its system config there.
        files.extend(self.program().and_then(|git| Some(git.parent()?.parent()?.join("etc/gitconfig"))));
        if let Some(own) = git_folder(root) {
            files.extend([common_folder(&own).join("config"), own.join("config.worktree")]);
        }
        files.retain(|file| !file.metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound));
        files
    }

    /// Whether any config may switch this key on. It is in lower case.
    pub(crate) fn may_switch_on(&self, root: &Path, key: &str) -> bool {
        let is_on = |entry: &Setting| entry.key == key && !entry.value.eq_ignore_ascii_case("false");
        self.settings(root).map_or(true, |all| all.iter().any(is_on))
    }

    pub(super) fn settings(&self, root: &Path) -> Result<Vec<Setting>, String> {
        self.user_files.load(self.config_files(root))
    }
}
