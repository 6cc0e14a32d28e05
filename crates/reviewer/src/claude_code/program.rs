//! Finds a `claude` that the project did not supply.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use interlock_types::Workspace;
use interlock_types::model::ModelError;

/// Windows gets no `claude.cmd`, since `cmd.exe` can't be handed a prompt safely.
const NAME: &str = if cfg!(windows) { "claude.exe" } else { "claude" };
/// As much of a `#!` line as a kernel reads.
const FIRST_LINE_BYTES: u64 = 512;

pub(super) struct Program {
    pub(super) file: PathBuf,
    /// `PATH` without the project's folders, for whatever the program starts.
    pub(super) search_path: OsString,
}

impl Program {
    pub(super) fn find(workspace: &Workspace) -> Result<Self, ModelError> {
        let project = Project::of(workspace);
        let path = workspace.variables.iter().find(|(name, _)| *name == "PATH" || cfg!(windows) && *name == "Path");
        let folders = std::env::split_paths(path.map_or("", |(_, path)| path));
        let folders: Vec<_> = folders.filter(|folder| project.is_clear_of(folder)).collect();
        let file = programs(&folders, NAME).find(|file| {
            project.is_clear_of(file) && interpreters(file, &folders).iter().all(|runner| project.is_clear_of(runner))
        });
        let found = file.zip(std::env::join_paths(&folders).ok());
        found.map(|(file, search_path)| Self { file, search_path }).ok_or_else(|| {
            ModelError::permanent(format!(
                "{NAME} is not on PATH outside the project; install Claude Code, or set another primaryModel"
            ))
        })
    }
}

/// The real paths of the cwd and of the repository around it.
struct Project(Vec<PathBuf>);

impl Project {
    /// A folder that holds home is left out, since Claude Code installs itself there.
    fn of(workspace: &Workspace) -> Self {
        let home = workspace.home.canonicalize().unwrap_or_default();
        let roots = workspace.git_root().into_iter().chain([workspace.cwd.as_path()]);
        Self(roots.filter_map(|root| root.canonicalize().ok()).filter(|root| !home.starts_with(root)).collect())
    }

    /// Whether the path is absolute and exists, and neither it nor a link on the way to it is in the project.
    fn is_clear_of(&self, path: &Path) -> bool {
        let is_outside = |step: &Path| !self.0.iter().any(|root| step.starts_with(root));
        path.is_absolute() && path.exists() && interlock_files::follow(path).steps().all(is_outside)
    }
}

fn programs<'a>(folders: &'a [PathBuf], name: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
    folders.iter().map(move |folder| folder.join(name)).filter(|file| {
        file.metadata().is_ok_and(|found| {
            #[cfg(unix)]
            if std::os::unix::fs::MetadataExt::mode(&found) & 0o111 == 0 {
                return false;
            }
            found.is_file()
        })
    })
}

/// What a script's `#!` line starts, directly or through `env`.
fn interpreters(file: &Path, folders: &[PathBuf]) -> Vec<PathBuf> {
    let mut start = Vec::new();
    // A file that can't be read can't run as a script either.
    drop(File::open(file).and_then(|file| file.take(FIRST_LINE_BYTES).read_to_end(&mut start)));
    let start = String::from_utf8_lossy(&start);
    let mut words =
        start.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default().split_whitespace();
    let direct = words.next().map(PathBuf::from);
    direct.into_iter().chain(words.filter_map(|word| programs(folders, word).next())).collect()
}
