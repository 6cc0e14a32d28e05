//! Follows a path as the operating system would, through dangling links and folders that don't exist yet.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

const MAX_LINKS: usize = 40;

/// Where a path leads.
#[derive(Debug, Clone)]
pub(crate) struct Resolved {
    pub(crate) real: PathBuf,
    /// The path as it read at each link on the way.
    pub(crate) via: Vec<PathBuf>,
    /// False after a link loop, or a link under `/proc` that leads elsewhere for each process.
    pub(crate) certain: bool,
}

/// Resolves `rest` from `real`, a folder whose own path holds no links.
pub(crate) fn resolve_from(real: &Path, rest: &Path) -> Resolved {
    let mut resolved = Resolved { real: real.to_owned(), via: Vec::new(), certain: true };
    let mut pending = rest.to_owned();
    while let Some(next) = follow(&mut resolved, &pending) {
        pending = next;
    }
    if cfg!(windows) {
        // Expands short names such as PROGRA~1.
        resolved.real = dunce::canonicalize(&resolved.real).unwrap_or(resolved.real);
    }
    resolved
}

pub(crate) fn resolve(path: &Path) -> PathBuf {
    resolve_from(Path::new(""), path).real
}

/// Walks `pending` up to its first link, and returns what is left to walk from there.
fn follow(resolved: &mut Resolved, pending: &Path) -> Option<PathBuf> {
    let (mut components, mut is_missing) = (pending.components(), false);
    while let Some(component) = components.next() {
        step(&mut resolved.real, component);
        // Nothing under a missing folder is a link, but `..` may lead back out of it.
        is_missing &= component != Component::ParentDir;
        if matches!(component, Component::Normal(_))
            && !is_missing
            && let Ok(link) =
                std::fs::read_link(&resolved.real).inspect_err(|error| is_missing = error.kind() == ErrorKind::NotFound)
        {
            resolved.certain &= !resolved.real.starts_with("/proc") && resolved.via.len() < MAX_LINKS;
            if resolved.via.len() >= MAX_LINKS {
                continue;
            }
            resolved.via.push(normalise(&resolved.real.join(components.as_path())));
            resolved.real.pop();
            return Some(link.join(components.as_path()));
        }
    }
    None
}

fn step(path: &mut PathBuf, component: Component<'_>) {
    match component {
        Component::CurDir => {}
        Component::ParentDir => {
            path.pop();
        }
        other => path.push(other),
    }
}

/// Removes `.` and `..` without looking at the disk.
pub(crate) fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    path.components().for_each(|component| step(&mut normal, component));
    normal
}
