//! Follows a path as the operating system would, through dangling links and folders that don't exist yet.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Where a path leads, and the links on the way.
#[derive(Debug, Clone)]
pub struct Resolved {
    /// It may be missing. It holds no link, unless the path loops.
    pub real: PathBuf,
    /// In the order in which they were followed.
    pub links: Vec<Link>,
    /// Whether there were more links than the system follows.
    pub loops: bool,
}

/// A link that was followed.
#[derive(Debug, Clone)]
pub struct Link {
    /// Where the link itself is. Its folder holds no link.
    pub path: PathBuf,
    /// The link's text.
    pub target: PathBuf,
    /// The whole path as it read at this link: `path`, and then what was still to be followed.
    pub whole_path: PathBuf,
}

impl Resolved {
    /// Each link and then the end. Whoever can replace one of these chooses what the path opens.
    pub fn steps(&self) -> impl Iterator<Item = &Path> {
        self.links.iter().map(|link| link.path.as_path()).chain([self.real.as_path()])
    }

    /// False after a loop, or a link under `/proc`, which leads elsewhere for each process.
    pub fn is_certain(&self) -> bool {
        !self.loops && !self.links.iter().any(|link| link.path.starts_with("/proc"))
    }

    /// Walks `pending` up to its first link, and returns what is left to walk from there.
    fn advance(&mut self, pending: &Path) -> Option<PathBuf> {
        let (mut components, mut is_missing) = (pending.components(), false);
        while let Some(component) = components.next() {
            step(&mut self.real, component);
            // Nothing under a missing folder is a link, but `..` may lead back out of it.
            is_missing &= component != Component::ParentDir;
            if is_missing || !matches!(component, Component::Normal(_)) {
                continue;
            }
            match std::fs::read_link(&self.real) {
                Err(error) => is_missing = error.kind() == ErrorKind::NotFound,
                Ok(_) if self.links.len() == MAX_LINKS => self.loops = true,
                Ok(target) => {
                    let rest = target.join(components.as_path());
                    let whole_path = self.real.components().chain(components).collect();
                    self.links.push(Link { path: self.real.clone(), target, whole_path });
                    self.real.pop();
                    return Some(rest);
                }
            }
        }
        None
    }
}

/// Follows an absolute path.
pub fn follow(path: &Path) -> Resolved {
    follow_from(Path::new(""), path)
}

/// Follows `path` from `folder`, whose own path holds no link.
pub fn follow_from(folder: &Path, path: &Path) -> Resolved {
    let mut resolved = Resolved { real: folder.to_owned(), links: Vec::new(), loops: false };
    let mut pending = path.to_owned();
    while let Some(rest) = resolved.advance(&pending) {
        pending = rest;
    }
    if cfg!(windows) {
        // Expands short names such as PROGRA~1.
        resolved.real = dunce::canonicalize(&resolved.real).unwrap_or(resolved.real);
    }
    resolved
}

/// Where an absolute path leads.
pub fn resolve(path: &Path) -> PathBuf {
    follow(path).real
}

/// Removes `.` and `..` without looking at the disk.
pub fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        step(&mut normal, component);
    }
    normal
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

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_path_leads_where_the_system_writes_it() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("a/b")).unwrap();
        for (link, target) in [("deep", "a/b"), ("dangling", "deep/../new"), ("loop", "loop")] {
            symlink(target, root.join(link)).unwrap();
        }
        let resolved = follow(&root.join("dangling"));
        std::fs::write(root.join("dangling"), "").unwrap();
        assert_eq!(resolved.real, root.join("dangling").canonicalize().unwrap());
        assert_eq!(resolved.steps().collect::<Vec<_>>(), ["dangling", "deep", "a/new"].map(|name| root.join(name)));
        assert!(resolved.is_certain());
        assert_eq!(resolve(&root.join("missing/../deep/x")), root.join("a/b/x"));
        assert!(follow(&root.join("loop/x")).loops);
    }
}
