//! Where the system looks for a process's code, and whether the project can put its own there.
//!
//! Proven commands, the host's shell and its search tools all start outside the sandbox, with the person's variables.

mod libraries;
mod programs;
mod shims;

use std::path::{Path, PathBuf};

use interlock_files::{follow, resolve};
use interlock_types::Workspace;

use self::libraries::Libraries;
use self::programs::Programs;
pub(crate) use self::shims::settings_in;
use crate::place::Place;
use crate::roots::Roots;

/// What hosts run for their search tools.
const SEARCH_TOOLS: &[&str] = &["rg", "fd", "fdfind"];
/// These name files whose code, or whose choice of code, such a process takes in.
const FILE_VARIABLES: &[&str] = &["LD_PRELOAD", "LD_AUDIT", "DYLD_INSERT_LIBRARIES", "RIPGREP_CONFIG_PATH"];
/// The same for all that is in a folder.
const FOLDER_VARIABLES: &[&str] = &["GCONV_PATH", "GIT_EXEC_PATH"];

pub(crate) struct SearchPaths {
    programs: Programs,
    libraries: Libraries,
    /// What the other variables name in the project, each with its variable.
    named: Vec<(&'static str, PathBuf)>,
}

/// One folder or file of a search path.
enum Entry {
    /// Relative, in the project, or behind a link that is. An empty entry is the working folder.
    Project(PathBuf),
    Outside(PathBuf),
}

impl Entry {
    fn new(path: PathBuf, roots: &Roots) -> Self {
        if path.is_relative() || follow(&path).steps().any(|step| roots.contains(step)) {
            Self::Project(path)
        } else {
            Self::Outside(path)
        }
    }
}

impl SearchPaths {
    pub(crate) fn new(workspace: &Workspace, home: &Path, roots: &Roots) -> Self {
        let mut named = Vec::new();
        for variable in FILE_VARIABLES.iter().chain(FOLDER_VARIABLES) {
            let value = workspace.variable(variable).unwrap_or_default();
            for path in value.split([':', ' ']).chain([value]).filter(|path| !path.is_empty()) {
                if let Entry::Project(path) = Entry::new(path.into(), roots) {
                    named.push((*variable, path));
                }
            }
        }
        Self { programs: Programs::new(workspace, home, roots), libraries: Libraries::new(workspace, roots), named }
    }
}

impl Place {
    /// Checks that a program which starts in `cwd` is not the project's, and loads nothing of it.
    pub(crate) fn check_program(&self, name: &str, cwd: Option<&Path>) -> Result<(), String> {
        self.search_paths.programs.check(self, name, cwd)?;
        self.search_paths.libraries.check(self, cwd, |_| true)
    }

    /// Checks that the shell which a host starts for every command, confined or not, loads nothing of the project.
    pub(crate) fn check_host_shell(&self) -> Result<(), String> {
        let SearchPaths { programs, libraries, named } = &self.search_paths;
        let is_loaded = |(variable, path): &&(&str, PathBuf)| {
            !["RIPGREP_CONFIG_PATH", "GIT_EXEC_PATH"].contains(variable) && self.cwd.join(path).exists()
        };
        if let Some((variable, _)) = named.iter().find(is_loaded) {
            return Err(format!("{variable} makes every program load code from the project"));
        }
        libraries.check(self, Some(&self.cwd), |name| libraries.shadows(name, programs))
    }

    /// The same for the programs behind a host's search tools.
    pub(crate) fn check_search_tools(&self) -> Result<(), String> {
        self.check_host_shell()?;
        SEARCH_TOOLS.iter().try_for_each(|name| self.search_paths.programs.check(self, name, Some(&self.cwd)))
    }

    /// Completes "PATH is …", if a file there would be run or loaded in the place of one of the system's.
    pub(crate) fn supplies_code(&self, file: &Path) -> Option<&'static str> {
        let SearchPaths { programs, libraries, named } = &self.search_paths;
        if named.iter().any(|(_, path)| file.starts_with(self.real_entry(path)) || self.is_link_to(file, path)) {
            Some("loaded by other programs, through a variable")
        } else if programs.would_find(self, file) {
            Some("on PATH, where it stands in for another program")
        } else if libraries.would_find(self, file, programs) {
            Some("on the library path, where it stands in for another library")
        } else {
            None
        }
    }

    /// Whether a search path leads to or through a folder, so that what is in it may matter.
    pub(crate) fn is_searched(&self, folder: &Path) -> bool {
        let SearchPaths { programs, libraries, named } = &self.search_paths;
        let mut entries = programs.in_project().chain(libraries.in_project()).chain(named.iter().map(|it| &it.1));
        entries.any(|entry| self.real_entry(entry).starts_with(folder))
    }

    fn real_entry(&self, entry: &Path) -> PathBuf {
        resolve(&self.cwd.join(entry))
    }

    /// Whether a link at `file` decides, or would decide, where an entry leads.
    fn is_link_to(&self, file: &Path, entry: &Path) -> bool {
        let resolved = follow(&self.cwd.join(entry));
        resolved.links.iter().any(|link| link.path == file) || (resolved.real.starts_with(file) && !file.is_dir())
    }
}
