//! What a proven command may still write.

use std::io;
use std::path::{Path, PathBuf};

use super::TEMP;
use super::git::large_file_stores;
use crate::Context;
use interlock_files::owner_only;

/// The folders, and the variables to set. `temp` gives the session's own folder, if the real one won't do.
pub(crate) fn for_proof(
    context: &Context,
    temp: &dyn Fn() -> io::Result<PathBuf>,
) -> (Vec<PathBuf>, Vec<(String, String)>) {
    let (workspace, classifier) = (context.workspace(), &context.classifier);
    let real = |path: &Path| path.canonicalize().ok();
    let mut roots = classifier.other_roots();
    roots.extend(classifier.project().map(Path::to_owned));
    let own = [&workspace.home, &workspace.cwd].into_iter().chain(&workspace.gate_paths);
    let guarded: Vec<_> = own.filter_map(|path| real(path.as_std_path())).chain(roots.clone()).collect();
    let is_apart = |folder: &PathBuf| {
        !guarded.iter().any(|path| path.starts_with(folder)) && !roots.iter().any(|root| folder.starts_with(root))
    };

    // `sort` and here-documents need a temp folder.
    let (mut writable, mut variables) = (Vec::new(), Vec::new());
    let named = workspace.variable("TMPDIR").map(Path::new).and_then(real);
    match named.or_else(|| real(Path::new(TEMP))).filter(is_apart) {
        Some(folder) => writable.push(folder),
        None => {
            if let Ok(folder) = temp() {
                variables.push(("TMPDIR".to_owned(), folder.to_string_lossy().into_owned()));
                writable.push(folder);
            }
        }
    }
    for root in &roots {
        if let Some([_, common]) = classifier.git_folders(root) {
            writable.extend(large_file_stores(root, &common));
        }
    }
    writable.extend(folders_of_gh(context).filter(|folder| real(folder).is_some_and(|folder| is_apart(&folder))));
    (writable, variables)
}

/// Where `gh` keeps a run's logs, and the time of its last look for an update. It can't make them itself.
fn folders_of_gh(context: &Context) -> impl Iterator<Item = PathBuf> {
    let workspace = context.workspace();
    let mut path = std::env::split_paths(workspace.variable("PATH").unwrap_or_default());
    let is_installed = path.any(|folder| folder.join("gh").is_file());
    let places = [("XDG_CACHE_HOME", "~/.cache"), ("XDG_STATE_HOME", "~/.local/state")].into_iter();
    let folders = places.map(|(variable, usual)| workspace.absolute(workspace.variable(variable).unwrap_or(usual)));
    let folders = folders.map(|folder| PathBuf::from(folder.join("gh")));
    folders.filter(move |folder| is_installed && owner_only::create_folder(folder).is_ok())
}
