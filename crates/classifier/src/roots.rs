//! The folders that make up the project: its own, the repository's other work trees, and `projectFolders`.
//!
//! Work trees are looked for on the disk at each question, so none is missed or outlives its removal.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use interlock_files::resolve;
use interlock_types::git_root;

use crate::catalogue::{SENSITIVE, folded};
use crate::git::{shared_folder, work_trees};

pub(crate) struct Roots {
    pub(crate) project: Option<PathBuf>,
    /// The work tree that holds the cwd. It is not the project if it is home.
    pub(crate) work_tree: Option<PathBuf>,
    home: PathBuf,
    folders: Vec<PathBuf>,
    /// The git folder that the project's work trees share.
    shared: OnceLock<Option<PathBuf>>,
}

/// Whether a folder is neither home, nor above it, nor the root of a drive.
pub(crate) fn is_narrow(folder: &Path, home: &Path) -> bool {
    folder.parent().is_some() && !home.starts_with(folder)
}

impl Roots {
    pub(crate) fn new(cwd: &Path, home: &Path, project_folders: &[String]) -> Self {
        let work_tree = git_root(cwd);
        let project = work_tree.into_iter().chain([cwd]).find(|folder| is_narrow(folder, home));
        let locate = |entry: &String| {
            let entry = Path::new(entry.trim());
            match ["~", "$HOME", "${HOME}"].iter().find_map(|start| entry.strip_prefix(start).ok()) {
                Some(rest) => Some(home.join(rest)),
                None if entry.is_absolute() => Some(entry.to_owned()),
                None => Some(project?.join(entry)),
            }
        };
        let folders = project_folders.iter().filter_map(locate).map(|folder| resolve(&folder));
        let mut folders: Vec<_> = folders.filter(|folder| is_narrow(folder, home)).collect();
        // Outer folders first, so that naming an inner one hides no sensitive name above it.
        folders.sort();
        Self {
            project: project.map(Path::to_owned),
            work_tree: work_tree.map(Path::to_owned),
            home: home.to_owned(),
            folders,
            shared: OnceLock::new(),
        }
    }

    pub(crate) fn contains(&self, real: &Path) -> bool {
        self.project.iter().chain(&self.folders).any(|root| real.starts_with(root)) || self.work_tree_of(real).is_some()
    }

    /// The root whose checkpoint holds a real path.
    pub(crate) fn holder_of<'a>(&'a self, real: &'a Path) -> Option<&'a Path> {
        let named = || self.project.iter().chain(&self.folders).find(|root| real.starts_with(root));
        self.work_tree_of(real).or_else(|| named().map(PathBuf::as_path))
    }

    /// Every such root but the project's own.
    pub(crate) fn others(&self) -> Vec<PathBuf> {
        let shared = self.project.as_deref().and_then(shared_folder);
        let all = shared.iter().flat_map(|shared| work_trees(shared)).chain(self.folders.iter().cloned());
        all.filter(|root| self.project.as_ref() != Some(root) && self.holder_of(root) == Some(root)).collect()
    }

    /// The folder that a path's name is judged from.
    pub(crate) fn root_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let named = self.project.iter().chain(&self.folders).find(|root| path.starts_with(root));
        let named = named.and_then(|root| path.ancestors().find(|folder| folder == root));
        let mut work_trees: Vec<_> = self.work_trees_above(path).collect();
        let outermost = work_trees.pop().or(named)?;
        let enter = |outer: &'a Path, inner: &'a Path| if is_apart(outer, inner) { inner } else { outer };
        Some(work_trees.into_iter().rev().fold(outermost, enter))
    }

    /// The innermost of the project's own work trees that holds a path.
    pub(crate) fn work_tree_of<'a>(&self, real: &'a Path) -> Option<&'a Path> {
        self.work_trees_above(real).next()
    }

    /// The work tree to ask about a file. One of `projectFolders` may be a repository of its own.
    pub(crate) fn repository_of<'a>(&'a self, file: &'a Path) -> Option<&'a Path> {
        let nearest = || file.parent().and_then(git_root);
        self.work_tree_of(file)
            .or_else(|| self.folders.iter().any(|root| file.starts_with(root)).then(nearest).flatten())
            .or_else(|| self.work_tree.as_deref().filter(|root| file.starts_with(root)))
    }

    fn work_trees_above<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        let own = self.work_tree.as_deref().filter(|root| self.project.as_deref() == Some(root));
        let is_linked = move |folder: &Path| {
            shared_folder(folder)
                .is_some_and(|found| self.shared.get_or_init(|| shared_folder(own?)).as_ref() == Some(&found))
        };
        // A path in the project's own work tree is judged from there, whatever lies above.
        let limit = own.filter(|own| path.starts_with(own)).and_then(Path::parent);
        let is_in_range =
            move |folder: &&Path| own.is_some() && Some(*folder) != limit && is_narrow(folder, &self.home);
        let folders = path.ancestors().take_while(is_in_range);
        folders.filter(move |folder| own == Some(folder) || is_linked(folder))
    }
}

/// Whether a nested work tree is judged from its own root. One in `.claude/worktrees` is, since agents keep them there.
/// One in another sensitive folder, such as `.pi/extensions`, is not: the agent would load its files as code.
fn is_apart(outer: &Path, inner: &Path) -> bool {
    let way = folded(inner.strip_prefix(outer).unwrap_or(inner));
    let is_kept_by_agent = way.split('/').nth(1) == Some("worktrees") && !way.starts_with(".git/");
    is_kept_by_agent || SENSITIVE.find(&way, |_| true).is_none()
}
