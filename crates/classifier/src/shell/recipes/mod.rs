//! Which script text a package manager or `make` would run, and in which folder. Nothing is run to find out.

mod make;
mod packages;
mod workspaces;

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::git::read_small;
use crate::place::Place;

pub(super) const RUNNERS: &str = "npm pnpm yarn bun make gmake";

/// Shell text that a runner would run.
pub(super) struct Recipe {
    /// Such as `package script "clean"`.
    pub(super) label: String,
    pub(super) folder: PathBuf,
    pub(super) text: String,
}

#[derive(Default)]
pub(super) struct Found {
    pub(super) recipes: Vec<Recipe>,
    /// Why other text may run too.
    pub(super) gaps: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Recipes<'a> {
    pub(super) place: &'a Place,
    pub(super) deadline: Instant,
}

impl Recipes<'_> {
    /// What one of the [`RUNNERS`] would run with these arguments.
    pub(super) fn of(self, cwd: &Path, program: &str, words: &[String]) -> Found {
        let mut found = Found::default();
        let outcome = match program {
            "make" | "gmake" => self.make(cwd, words, &mut found),
            _ => self.package_scripts(cwd, program, words, &mut found),
        };
        found.gaps.extend(outcome.err());
        found
    }

    /// A file's text, or the error that it is private. A project can make any file private, which must not pass for
    /// having nothing to report.
    pub(super) fn public_text(self, cwd: &Path, path: &Path) -> Result<Option<String>, String> {
        let target = self.place.target_from(cwd, path);
        if !target.real.is_file() {
            return Ok(None);
        }
        if self.place.private(&target).is_some() {
            return Err(format!("{} is private, so what it runs is unknown", path.display()));
        }
        let is_ours = target.in_project
            || [std::env::temp_dir().as_path(), Path::new("/tmp")].iter().any(|tmp| target.real.starts_with(tmp));
        Ok(is_ours.then(|| read_small(&target.real)).flatten().filter(|text| !text.contains('\0')))
    }

    fn enter(self, cwd: &Path, folder: &str) -> PathBuf {
        self.place.target_from(cwd, Path::new(folder)).real
    }

    fn is_late(self) -> bool {
        Instant::now() >= self.deadline
    }
}
