//! What in the inherited environment could make a known program something else.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use interlock_files::resolve;
use parking_lot::Mutex;

use super::Doubt;
use crate::place::Place;
use crate::shell::expand::World;
use crate::wildcard::any_matches;

/// These run code at bash's start, or change how it or the core utilities read a command.
const ALTER_BASH: &str =
    "BASH_ENV SHELLOPTS BASHOPTS BASH_COMPAT GLOBIGNORE POSIXLY_CORRECT BASH_FUNC_command_not_found_handle*";
/// These change what some program runs or reads, so not even the host's prefix may set them.
const STEER_PROGRAMS: &str = "PATH CDPATH HOME PWD IFS ENV PS4 TMPDIR EXECIGNORE BASH* LD_* DYLD_* XDG_* GIT_* GH_* RIPGREP_* \
    GREP_OPTIONS MAGIC *PAGER LOCPATH NLSPATH GCONV_PATH TZ TZDIR OPTIND RANDOM SRANDOM SECONDS HISTCMD";
/// How long the place of a program outside the project is remembered.
const LOOKUP_LIFETIME: Duration = Duration::from_secs(1);

pub(super) fn steers_programs(name: &str) -> bool {
    (any_matches(STEER_PROGRAMS, name) || any_matches(ALTER_BASH, name))
        && !any_matches("GIT_TERMINAL_PROMPT GIT_EDITOR", name)
}

pub(super) fn is_harmless_variable(name: &str, value: &str) -> bool {
    match name {
        "CI" | "NO_COLOR" | "FORCE_COLOR" | "CLICOLOR" | "COLUMNS" | "TERM" => {
            value.chars().all(|c| c.is_ascii_alphanumeric())
        }
        // Some other locales change how bash splits bytes into characters.
        "LANG" | "LC_ALL" => any_matches("C POSIX C.UTF-8 en_US.UTF-8", value),
        "PAGER" | "GIT_PAGER" | "GH_PAGER" => value.is_empty() || value == "cat",
        _ => false,
    }
}

enum PathEntry {
    /// Relative, or inside the project.
    Doubtful(PathBuf),
    Outside(PathBuf),
}

pub(super) struct Environment {
    pub(super) alters_bash: Option<String>,
    path: Vec<PathEntry>,
    /// For each program: the first outside entry that has it, and whether that links into the project.
    lookups: Mutex<HashMap<String, (Instant, usize, bool)>>,
}

impl Environment {
    pub(super) fn new(place: &Place) -> Self {
        let variables = &place.workspace.variables;
        let altering = variables
            .iter()
            .find(|(name, value)| any_matches(ALTER_BASH, name) && (!value.is_empty() || *name == "POSIXLY_CORRECT"));
        // With no PATH, bash's own default ends in the cwd.
        let path = variables.get("PATH").map_or("/usr/local/bin:/usr/bin:/bin:.", String::as_str);
        let entry = |folder: PathBuf| {
            // Bash expands a leading `~` in PATH.
            let folder = folder.strip_prefix("~").map_or(folder.clone(), |rest| place.home.join(rest));
            if folder.is_relative() || place.contains(&resolve(&folder)) {
                PathEntry::Doubtful(folder)
            } else {
                PathEntry::Outside(folder)
            }
        };
        Self {
            alters_bash: altering.map(|(name, _)| format!("{name} is set, which changes how bash behaves")),
            path: std::env::split_paths(path).map(entry).collect(),
            lookups: Mutex::default(),
        }
    }

    pub(super) fn check_function(&self, place: &Place, name: &str) -> Result<(), Doubt> {
        let functions = place
            .workspace
            .variables
            .range("BASH_FUNC_".to_owned()..)
            .map_while(|(key, _)| key.strip_prefix("BASH_FUNC_"));
        match functions.into_iter().any(|function| function.trim_end_matches(['%', '(', ')']) == name) {
            true => Err(format!("{name} is an exported shell function").into()),
            false => Ok(()),
        }
    }

    /// Checks that `PATH` does not find `name` inside the project.
    pub(super) fn check_program(&self, place: &Place, name: &str, world: &World) -> Result<(), Doubt> {
        self.check_function(place, name)?;
        let (found_at, links_inside) = self.find_outside(place, name);
        let shadows = |entry: &PathEntry| match (entry, &world.cwd) {
            (PathEntry::Outside(_), _) => false,
            (PathEntry::Doubtful(folder), Some(cwd)) => has_program(&cwd.real.join(folder), name),
            (PathEntry::Doubtful(folder), None) => folder.is_relative() || has_program(folder, name),
        };
        if links_inside || self.path.iter().take(found_at).any(shadows) {
            return Err(format!("PATH would find {name} inside the project").into());
        }
        Ok(())
    }

    fn find_outside(&self, place: &Place, name: &str) -> (usize, bool) {
        let mut lookups = self.lookups.lock();
        if let Some((_, index, links_inside)) = lookups.get(name).filter(|(made, ..)| made.elapsed() < LOOKUP_LIFETIME)
        {
            return (*index, *links_inside);
        }
        let found = self.path.iter().enumerate().find_map(|(index, entry)| match entry {
            PathEntry::Outside(folder) if is_executable(&folder.join(name)) => {
                Some((index, place.contains(&resolve(&folder.join(name)))))
            }
            _ => None,
        });
        let (index, links_inside) = found.unwrap_or((self.path.len(), false));
        lookups.insert(name.to_owned(), (Instant::now(), index, links_inside));
        (index, links_inside)
    }
}

fn has_program(folder: &Path, name: &str) -> bool {
    let endings: &[&str] = if cfg!(windows) { &["", ".exe", ".com", ".bat", ".cmd"] } else { &[""] };
    endings.iter().any(|ending| folder.join(format!("{name}{ending}")).symlink_metadata().is_ok())
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o001 != 0)
}

#[cfg(not(unix))]
fn is_executable(path: &Path) -> bool {
    path.with_extension("exe").is_file()
}
