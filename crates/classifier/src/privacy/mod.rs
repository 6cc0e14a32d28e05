//! Applies the catalogues, their exceptions and the person's own globs to a path.

mod content;
mod guarded;
mod hard_links;
mod inventory;
mod own_paths;
mod public_keys;
mod secrets_folder;
mod surroundings;

use std::path::Path;

pub use self::inventory::Inventory;
pub(crate) use self::inventory::{DEPENDENCY_FOLDERS, Remembered};
pub(crate) use self::own_paths::{OwnGlobs, comparable, split_at_glob};
use crate::catalogue::{self, Applies, Hit, PRIVATE, SENSITIVE, folded, last_part, suspect};
use crate::place::{Place, Target};

impl Place {
    /// Why the target is private, if it is.
    pub(crate) fn private(&self, target: &Target) -> Option<String> {
        target.names().find_map(|name| self.private_name(name, target.in_project).map(|what| self.explain(name, what)))
    }

    /// Why listing the names in the target is private, if it is.
    pub(crate) fn private_to_list(&self, target: &Target) -> Option<String> {
        let is_folder = |name: &Path| {
            target.real.is_dir() || (!target.real.exists() && self.hit(name, false, |hit| hit.is_folder).is_some())
        };
        self.private(target).filter(|_| target.names().any(is_folder))
    }

    /// Why changing the target is risky even inside the project, if it is.
    pub(crate) fn sensitive(&self, target: &Target) -> Option<String> {
        target.names().find_map(|name| {
            let within = name.strip_prefix(self.root_of(name)?).ok()?;
            let agent_folder =
                self.relocated.iter().any(|(folder, _)| name.starts_with(folder) && self.contains(folder));
            let what = SENSITIVE.find(&folded(within), |_| true).map(|hit| hit.entry.what);
            let what = what.or_else(|| self.supplies_code(name));
            Some(self.explain(name, what.or(agent_folder.then_some("in the agent's own folder"))?))
        })
    }

    /// Why changing the target is private. Harmless content makes a file safe to read, but not safe to change.
    pub(crate) fn private_to_change(&self, target: &Target) -> Option<String> {
        let is_clearable = |hit: Hit| matches!(hit.entry.applies, Applies::UnlessPublic | Applies::UnlessShared);
        let by_name = |name: &Path| {
            let hit = self.hit(name, target.in_project, is_clearable)?;
            (!name.is_dir() && !self.own_globs.public.is_match(name)).then(|| self.explain(name, hit.entry.what))
        };
        self.private(target).or_else(|| target.names().find_map(by_name))
    }

    fn explain(&self, name: &Path, what: &str) -> String {
        format!("{} is {what}", self.show(name))
    }

    /// What kind of private path `name` is, without following links.
    pub(crate) fn private_name(&self, name: &Path, in_project: bool) -> Option<&'static str> {
        let what = if self.own_globs.private.is_match(name) {
            "listed in privatePaths"
        } else if name.ends_with(".git/config") && crate::git::config_holds_credentials(name) {
            "a git config with a credential in it"
        } else {
            let counts = |hit: Hit| match hit.entry.applies {
                Applies::ToContents => self.holds_secrets(name),
                Applies::UnlessPublic => !name.is_dir() && !content::is_all_public(name),
                Applies::UnlessShared => !(in_project && content::is_clean(name) && self.is_in_index(name)),
                // A Python environment is often a folder called .env.
                _ => hit.is_folder || !name.is_dir(),
            };
            self.hit(name, in_project, counts).map(|hit| hit.entry.what).or_else(|| self.private_by_content(name))?
        };
        (!self.own_globs.public.is_match(name)).then_some(what)
    }

    /// Whether a file under `folder` could be private although no name below the folder suggests it.
    pub(crate) fn may_hold_private(&self, folder: &Path) -> bool {
        !self.own_globs.private.is_empty()
            || folder.iter().any(|name| PRIVATE.may_start_at(name))
            || self.relocated.iter().any(|(moved, _)| moved.starts_with(folder) || folder.starts_with(moved))
    }

    /// Whether the name alone could make a path private.
    pub(crate) fn looks_private(&self, name: &Path) -> bool {
        self.own_globs.private.is_match(name)
            || self.hit(name, true, |_| true).is_some()
            || suspect::kind(&folded(name)).is_some()
    }

    fn hit(&self, name: &Path, in_project: bool, counts: impl Fn(Hit) -> bool) -> Option<Hit> {
        let root = std::cell::LazyCell::new(|| self.root_of(name));
        let find = |path: &Path, is_in_place: bool| {
            let project = || if is_in_place { *root } else { None };
            let path = folded(path);
            PRIVATE.find(&path, |hit| {
                let below_project =
                    || project().is_some_and(|project| hit.start >= folded(project).matches('/').count());
                let applies = match hit.entry.applies {
                    Applies::Anywhere | Applies::UnlessPublic | Applies::UnlessShared => true,
                    Applies::OutsideProject => !(in_project && below_project()),
                    Applies::ToContents => project().is_none() || below_project(),
                };
                let excusable = !hit.is_folder || hit.entry.applies == Applies::ToContents;
                applies && !(excusable && catalogue::is_template(last_part(&path))) && counts(hit)
            })
        };
        let mut usual =
            self.relocated.iter().filter_map(|(folder, usual)| Some(usual.join(name.strip_prefix(folder).ok()?)));
        find(name, true)
            .or_else(|| find(&catalogue::without_colons(name)?, true))
            .or_else(|| usual.find_map(|path| find(&path, false)))
    }

    /// Whether git tracks a file whose name looks private, and its working copy holds no secret that was not committed.
    /// That excuses no file that the person listed.
    pub(crate) fn is_tracked(&self, file: &Path) -> bool {
        !self.own_globs.private.is_match(file) && self.is_in_index(file) && !self.has_uncommitted_secret(file)
    }

    fn is_in_index(&self, file: &Path) -> bool {
        self.git.tracks(file, |path| self.looks_private(path))
    }
}
