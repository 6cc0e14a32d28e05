//! `PATH`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use interlock_files::follow;
use interlock_types::Workspace;
use parking_lot::Mutex;

use super::{Entry, SEARCH_TOOLS, shims};
use crate::place::Place;
use crate::roots::Roots;

/// How long the place of a program outside the project is remembered.
const LOOKUP_LIFETIME: Duration = Duration::from_secs(1);

pub(super) struct Programs {
    entries: Vec<Entry>,
    lookups: Mutex<HashMap<String, (Instant, Found)>>,
}

/// What the outside entries have by one name.
#[derive(Clone, Copy)]
struct Found {
    /// Of the first that surely runs it, or else past the last entry.
    position: usize,
    links_inside: bool,
    is_shim: bool,
}

impl Programs {
    pub(super) fn new(workspace: &Workspace, home: &Path, roots: &Roots) -> Self {
        // With no PATH, bash's own default ends in the cwd.
        let path = workspace.variables.get("PATH").map_or("/usr/local/bin:/usr/bin:/bin:.", String::as_str);
        // Bash expands a leading `~` in PATH.
        let expand = |folder: PathBuf| folder.strip_prefix("~").map_or(folder.clone(), |rest| home.join(rest));
        let entries = std::env::split_paths(path).map(|folder| Entry::new(expand(folder), roots)).collect();
        Self { entries, lookups: Mutex::default() }
    }

    pub(super) fn in_project(&self) -> impl Iterator<Item = &PathBuf> {
        self.entries.iter().filter_map(|entry| if let Entry::Project(folder) = entry { Some(folder) } else { None })
    }

    pub(super) fn outside(&self) -> impl Iterator<Item = &PathBuf> {
        self.entries.iter().filter_map(|entry| if let Entry::Outside(folder) = entry { Some(folder) } else { None })
    }

    pub(super) fn check(&self, place: &Place, name: &str, cwd: Option<&Path>) -> Result<(), String> {
        let found = self.find_outside(place, name);
        let shadows = |entry: &Entry| match (entry, cwd) {
            (Entry::Outside(_), _) => false,
            (Entry::Project(folder), Some(cwd)) => has_program(&cwd.join(folder), name),
            (Entry::Project(folder), None) => folder.is_relative() || has_program(folder, name),
        };
        let mut earlier = self.entries.iter().take(found.position);
        if found.links_inside || earlier.any(shadows) {
            return Err(format!("PATH would find {name} inside the project"));
        }
        if found.is_shim { shims::check(place, name, cwd) } else { Ok(()) }
    }

    /// Whether a program at `file` would be found in the place of one outside, or of one that is looked for unasked.
    pub(super) fn would_find(&self, place: &Place, file: &Path) -> bool {
        let name =
            if cfg!(windows) { file.file_stem() } else { file.file_name() }.unwrap_or_default().to_string_lossy();
        let shadows = |position: usize| match self.find_outside(place, &name) {
            found if found.position < self.entries.len() => position < found.position,
            _ => SEARCH_TOOLS.contains(&&*name) || name.starts_with("git-"),
        };
        self.entries.iter().enumerate().any(|(position, entry)| match entry {
            Entry::Project(folder) if file.parent() == Some(&place.real_entry(folder)) => shadows(position),
            Entry::Project(folder) => place.is_link_to(file, folder),
            Entry::Outside(_) => false,
        })
    }

    fn find_outside(&self, place: &Place, name: &str) -> Found {
        let mut lookups = self.lookups.lock();
        if let Some((_, found)) = lookups.get(name).filter(|(made, _)| made.elapsed() < LOOKUP_LIFETIME) {
            return *found;
        }
        let mut found = Found { position: self.entries.len(), links_inside: false, is_shim: false };
        for (position, entry) in self.entries.iter().enumerate() {
            let Entry::Outside(folder) = entry else { continue };
            let file = folder.join(name);
            if !has_program(folder, name) {
                continue;
            }
            let resolved = follow(&file);
            found.links_inside |= resolved.steps().any(|step| place.contains(step));
            found.is_shim |= shims::is_shim(&file, &resolved.real);
            // One that not everyone may run may be passed over.
            if is_executable(&file) {
                found.position = position;
                break;
            }
        }
        lookups.insert(name.to_owned(), (Instant::now(), found));
        found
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
