//! What in the inherited environment could make a known program something else.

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

pub(super) fn steers_programs(name: &str) -> bool {
    (any_matches(STEER_PROGRAMS, name) || any_matches(ALTER_BASH, name))
        && !any_matches("GIT_TERMINAL_PROMPT GIT_EDITOR", name)
}

pub(in crate::shell) fn is_harmless_variable(name: &str, value: &str) -> bool {
    match name {
        "CI" | "NO_COLOR" | "FORCE_COLOR" | "CLICOLOR" | "COLUMNS" | "TERM" => {
            value.chars().all(|c| c.is_ascii_alphanumeric())
        }
        "RUST_BACKTRACE" | "RUST_LOG" | "CARGO_TERM_COLOR" | "PYTHONUNBUFFERED" | "PYTHONDONTWRITEBYTECODE" => {
            value.chars().all(|c| c.is_ascii_alphanumeric())
        }
        // Any other may point a script at real data.
        "NODE_ENV" | "RAILS_ENV" => value == "test",
        // Some other locales change how bash splits bytes into characters.
        "LANG" | "LC_ALL" => any_matches("C POSIX C.UTF-8 en_US.UTF-8", value),
        "PAGER" | "GIT_PAGER" | "GH_PAGER" => value.is_empty() || value == "cat",
        _ => false,
    }
}

pub(super) struct Environment {
    /// Why the host's shell can't be relied on, whatever it runs.
    pub(super) alters_bash: Option<String>,
}

impl Environment {
    pub(super) fn new(place: &Place) -> Self {
        let variables = &place.workspace.variables;
        let altering = variables
            .iter()
            .find(|(name, value)| any_matches(ALTER_BASH, name) && (!value.is_empty() || *name == "POSIXLY_CORRECT"));
        Self { alters_bash: altering.map(|(name, _)| format!("{name} is set, which changes how bash behaves")) }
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

    /// Checks that `name` stands for a program outside the project.
    pub(super) fn check_program(&self, place: &Place, name: &str, world: &World) -> Result<(), Doubt> {
        self.check_function(place, name)?;
        Ok(place.check_program(name, world.cwd.as_ref().map(|cwd| cwd.real.as_path()))?)
    }
}
