//! Where an agent works.

use std::collections::BTreeMap;
use std::path::Path;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

/// The surroundings in which calls run, as their host reports them.
#[derive(Clone, PartialEq, Eq)]
pub struct Workspace {
    /// The absolute folder that relative paths start from.
    pub cwd: Utf8PathBuf,
    /// The person's home folder.
    pub home: Utf8PathBuf,
    /// The environment that shell commands inherit.
    pub variables: BTreeMap<String, String>,
    /// The files and folders that make up the gate and the host's own settings, whether or not they exist.
    pub gate_paths: Vec<Utf8PathBuf>,
    /// Folders that were moved, each with its usual place under home, such as `.pi/agent`.
    pub relocated: Vec<(Utf8PathBuf, String)>,
}

impl Workspace {
    /// A workspace with an empty environment.
    pub fn new(cwd: impl Into<Utf8PathBuf>, home: impl Into<Utf8PathBuf>) -> Self {
        Self {
            cwd: cwd.into(),
            home: home.into(),
            variables: BTreeMap::new(),
            gate_paths: Vec::new(),
            relocated: Vec::new(),
        }
    }

    /// The value of an environment variable, unless it is unset or blank.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.trim().is_empty())
    }

    /// The root of the git work tree that holds the cwd.
    pub fn git_root(&self) -> Option<&Utf8Path> {
        git_root(self.cwd.as_std_path()).and_then(Utf8Path::from_path)
    }

    /// A path as a person types it: `~` is home, and a relative path starts at the cwd.
    pub fn absolute(&self, typed: &str) -> Utf8PathBuf {
        match typed.strip_prefix('~') {
            Some("") => self.home.clone(),
            Some(rest) if rest.starts_with(std::path::is_separator) => {
                self.home.join(rest.trim_start_matches(std::path::is_separator))
            }
            _ => self.cwd.join(typed),
        }
    }

    /// A path as a person reads it, with `~` for home.
    pub fn show(&self, path: &Utf8Path) -> String {
        path.strip_prefix(&self.home).map_or_else(|_| path.to_string(), |rest| format!("~/{rest}"))
    }
}

/// The nearest folder, from `folder` upwards, that holds a `.git` folder or file.
pub fn git_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// Removes `..` by text, as hosts do before any link is followed.
pub fn without_parents(path: &Utf8Path) -> Utf8PathBuf {
    let mut plain = Utf8PathBuf::new();
    for component in path.components() {
        match component {
            Utf8Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

// Variables hold secrets, so they stay out of logs.
impl std::fmt::Debug for Workspace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Workspace").field("cwd", &self.cwd).field("home", &self.home).finish_non_exhaustive()
    }
}
