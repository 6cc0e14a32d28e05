//! The project, and where a path stands in relation to it and to the gate's own files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use interlock_files::{follow_from, normalise, resolve};
use interlock_types::text::shorten;
use interlock_types::{Permission, Right, Settings, Workspace};
use parking_lot::Mutex;

use crate::catalogue::folded;
use crate::git::Git;
use crate::installed::Installed;
use crate::permissions::{Rules, rules_for_rights};
use crate::privacy::{OwnGlobs, Remembered};
use crate::roots::Roots;
use crate::search::Listings;
use crate::search_paths::SearchPaths;

/// How long the resolved gate paths are reused. They change only when the person relinks a config file.
const GATE_PATHS_LIFETIME: Duration = Duration::from_secs(1);

pub(crate) struct Place {
    pub(crate) workspace: Workspace,
    pub(crate) cwd: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) project: Option<PathBuf>,
    pub(crate) git: Git,
    pub(crate) own_globs: OwnGlobs,
    pub(crate) rules: Rules,
    pub(crate) rights: Vec<(Permission, Right)>,
    /// Moved folders, each with the path that the catalogues know it by.
    pub(crate) relocated: Vec<(PathBuf, PathBuf)>,
    pub(crate) search_paths: SearchPaths,
    pub(crate) listings: Listings,
    pub(crate) remembered: Remembered,
    pub(crate) roots: Arc<Roots>,
    installed: OnceLock<Installed>,
    gate_paths: Mutex<Option<(Instant, Arc<[String]>)>>,
}

/// A path under every name that it goes by.
#[derive(Debug, Clone)]
pub(crate) struct Target {
    pub(crate) real: PathBuf,
    /// The name given, and each link's, where they differ from the real one.
    pub(crate) aliases: Vec<PathBuf>,
    pub(crate) in_project: bool,
    /// False if another process may get elsewhere by the same path.
    pub(crate) is_certain: bool,
}

impl Target {
    pub(crate) fn names(&self) -> impl Iterator<Item = &Path> {
        self.aliases.iter().chain([&self.real]).map(PathBuf::as_path)
    }
}

impl Place {
    pub(crate) fn new(workspace: Workspace, settings: &Settings) -> Self {
        let (cwd, home) = (resolve(workspace.cwd.as_std_path()), resolve(workspace.home.as_std_path()));
        let roots = Arc::new(Roots::new(&cwd, &home, &settings.project_folders));
        let project = roots.project.clone();
        let moved = workspace.relocated.iter().map(|(folder, usual)| (resolve(folder.as_std_path()), home.join(usual)));
        Self {
            git: Git::new(&workspace, roots.clone()),
            own_globs: OwnGlobs::new(settings, project.as_deref().unwrap_or(&cwd), &home, roots.clone()),
            rules: Rules::new(settings, project.as_deref().unwrap_or(&cwd), &cwd, &home),
            rights: rules_for_rights(settings),
            relocated: moved.filter(|(folder, usual)| folder != usual).collect(),
            search_paths: SearchPaths::new(&workspace, &home, &roots),
            gate_paths: Mutex::default(),
            listings: Listings::default(),
            remembered: Remembered::default(),
            installed: OnceLock::new(),
            roots,
            workspace,
            cwd,
            home,
            project,
        }
    }

    /// Whether a real path is in the project, in another work tree of its repository, or in one of `projectFolders`.
    pub(crate) fn contains(&self, real: &Path) -> bool {
        self.roots.contains(real)
    }

    /// The one of those folders that a path's name is judged from. It looks at the disk.
    pub(crate) fn root_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        self.roots.root_of(path)
    }

    /// The root of the innermost of the project's own work trees that holds a real path. Another repository may lie between.
    pub(crate) fn work_tree_of(&self, real: &Path) -> Option<PathBuf> {
        self.roots.work_tree_of(real).map(Path::to_owned)
    }

    /// Whether the target is part of an installed skill or of a dependency's source.
    pub(crate) fn is_installed(&self, target: &Target) -> bool {
        let installed = self.installed.get_or_init(|| Installed::new(&self.workspace, &self.home));
        target.is_certain && installed.holds(&target.real, &self.home)
    }

    /// The target of a path as a tool is given it.
    pub(crate) fn typed_target(&self, typed: &str) -> Target {
        let mut target = self.target(self.workspace.absolute(typed).as_std_path());
        target.is_certain &= cfg!(windows) || !is_windows_absolute(typed);
        target.in_project &= target.is_certain;
        target
    }

    pub(crate) fn target(&self, path: &Path) -> Target {
        let relative = path.strip_prefix(&self.workspace.cwd).unwrap_or(path);
        self.target_from(&self.cwd, relative)
    }

    /// The target of `path` for a process in `folder`, whose own path holds no links.
    pub(crate) fn target_from(&self, folder: &Path, path: &Path) -> Target {
        let resolved = follow_from(folder, path);
        let mut aliases: Vec<_> = resolved.links.iter().map(|link| normalise(&link.whole_path)).collect();
        if !aliases.is_empty() {
            aliases.push(normalise(&folder.join(path)));
        }
        let is_certain = resolved.is_certain();
        let in_project = is_certain && self.contains(&resolved.real);
        Target { in_project, is_certain, real: resolved.real, aliases }
    }

    /// Whether changing the target changes the gate. With `whole_tree`, so does changing anything beneath it.
    pub(crate) fn is_part_of_gate(&self, target: &Target, whole_tree: bool) -> bool {
        target.names().any(|name| self.names_gate(name, whole_tree))
    }

    /// The same for one name, without following links.
    pub(crate) fn names_gate(&self, name: &Path, whole_tree: bool) -> bool {
        let name = folded(name);
        self.gate_paths().iter().any(|gate| name.starts_with(gate.as_str()) || (whole_tree && gate.starts_with(&name)))
            || crate::catalogue::gate::is_config(&name)
    }

    fn gate_paths(&self) -> Arc<[String]> {
        let mut cached = self.gate_paths.lock();
        if let Some((_, paths)) = cached.as_ref().filter(|(made, _)| made.elapsed() < GATE_PATHS_LIFETIME) {
            return paths.clone();
        }
        let targets = self.workspace.gate_paths.iter().map(|path| self.target(path.as_std_path()));
        let paths = targets.flat_map(|target| target.names().map(folded).collect::<Vec<_>>()).collect();
        cached.insert((Instant::now(), paths)).1.clone()
    }

    /// A short spelling of a path for a person.
    pub(crate) fn show(&self, path: &Path) -> String {
        let shown = match (path.strip_prefix(&self.cwd), path.strip_prefix(&self.home)) {
            (_, Ok(rest)) if rest.as_os_str().is_empty() => "~".to_owned(),
            (Ok(rest), _) if rest.as_os_str().is_empty() && self.project.is_some() => ".".to_owned(),
            (Ok(rest), _) if self.project.is_some() => rest.display().to_string(),
            (_, Ok(rest)) => format!("~/{}", rest.display()),
            _ => path.display().to_string(),
        };
        shorten(&shown, 200).into_owned()
    }
}

pub(crate) fn is_windows_absolute(typed: &str) -> bool {
    matches!(typed.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic())
        || typed.starts_with("\\\\")
        || typed.starts_with("~\\")
        || typed.strip_prefix('%').is_some_and(|rest| rest.contains("%\\") || rest.contains("%/"))
}
