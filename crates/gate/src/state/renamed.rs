//! Knows a project's folder again after it was renamed, so that its history and its saved rules can follow.

use std::io;
use std::path::{Path, PathBuf};

use interlock_files::{entries, identity_at, owner_only};
use interlock_types::Workspace;

use crate::state_folder;

/// Holds a file for each project that has something stored. It is named by the folder's identity, and holds its path.
const FOLDER: &str = "projects";

/// The project's file there, and the path that the file held.
fn look_up(workspace: &Workspace, project: &Path) -> Option<(PathBuf, Option<PathBuf>)> {
    let file = PathBuf::from(state_folder(workspace).join(FOLDER).join(identity_at(project)?));
    let known = std::fs::read_to_string(&file).ok().filter(|path| !path.is_empty());
    Some((file, known.map(PathBuf::from)))
}

fn write(file: &Path, project: &Path) -> io::Result<()> {
    owner_only::create_folder(file.with_file_name(""))?;
    std::fs::write(file, project.as_os_str().as_encoded_bytes())
}

/// For when something is stored for a project, whose path has its links resolved.
pub(crate) fn note(workspace: &Workspace, project: &Path) {
    if let Some((file, None)) = look_up(workspace, project)
        && let Err(error) = write(&file, project)
    {
        tracing::warn!(%error, "the project won't be known again if it is renamed");
    }
}

/// Calls `follow` with the old path and the new, once, if the project was renamed since something was stored for it, or
/// if it has taken the name of one that was.
pub(crate) fn follow(workspace: &Workspace, project: &Path, follow: impl Fn(&Path, &Path) -> io::Result<()>) {
    for renamed in predecessor(workspace, project).iter().map(PathBuf::as_path).chain([project]) {
        follow_one(workspace, renamed, |old| follow(old, renamed));
    }
}

/// The folder beside a new project that used to have its path, as after `mv app app.old`.
fn predecessor(workspace: &Workspace, project: &Path) -> Option<PathBuf> {
    let (file, None) = look_up(workspace, project)? else { return None };
    let held_it = |it: &std::fs::DirEntry| {
        std::fs::read(it.path()).is_ok_and(|path| path == project.as_os_str().as_encoded_bytes())
    };
    let earlier: Vec<_> = entries(file.parent()?).filter(held_it).map(|it| it.file_name()).collect();
    earlier.first()?;
    let mut beside = entries(project.parent()?).map(|it| it.path());
    beside.find(|path| identity_at(path).is_some_and(|identity| earlier.contains(&identity.into())))
}

fn follow_one(workspace: &Workspace, project: &Path, follow: impl FnOnce(&Path) -> io::Result<()>) {
    let was_renamed = || {
        let (file, old) = look_up(workspace, project)?;
        // A folder can be mounted in two places.
        let old = old.filter(|old| old != project && identity_at(old) != identity_at(project))?;
        Some((file, old))
    };
    let Some((file, _)) = was_renamed() else { return };
    let followed = || {
        let lock = std::fs::File::open(&file)?;
        lock.lock()?;
        was_renamed().map_or(Ok(()), |(file, old)| follow(&old).and_then(|()| write(&file, project)))
    };
    if let Err(error) = followed() {
        tracing::warn!(%error, "what was stored for the project did not follow its new name");
    }
}
