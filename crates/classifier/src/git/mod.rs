//! Asks git about the project, in ways that run nothing that the repository controls.

mod config;
mod repository;

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError, mpsc};
use std::time::{Duration, Instant, SystemTime};

use interlock_types::Workspace;

pub(crate) use self::repository::Repository;

const QUERY_TIME: Duration = Duration::from_secs(1);
const OUTPUT_BYTES: u64 = 64 << 20;
/// What git needs to find the person's own ignore rules. Any `GIT_*` variable could redirect it.
const KEPT_VARIABLES: &[&str] = &["XDG_CONFIG_HOME", "USERPROFILE", "SystemRoot", "DEVELOPER_DIR"];
const INERT: &[&str] =
    &["core.fsmonitor=false", "core.hooksPath=/dev/null", "protocol.allow=never", "log.showSignature=false"];

/// A file's time and size.
type Stamp = (SystemTime, u64);

pub(crate) struct Git {
    pub(crate) work_tree: Option<PathBuf>,
    /// The folders of `PATH`.
    folders: Vec<PathBuf>,
    project: Option<PathBuf>,
    program: OnceLock<Option<PathBuf>>,
    variables: Vec<(&'static str, String)>,
    tracked: Mutex<(Option<Stamp>, HashSet<PathBuf>)>,
    submodules: Mutex<HashMap<PathBuf, (Stamp, Vec<PathBuf>)>>,
}

impl Git {
    pub(crate) fn new(workspace: &Workspace, work_tree: Option<&Path>, project: Option<&Path>) -> Self {
        let kept = KEPT_VARIABLES.iter().filter_map(|name| Some((*name, workspace.variable(name)?.to_owned())));
        Self {
            work_tree: work_tree.map(Path::to_owned),
            folders: std::env::split_paths(workspace.variable("PATH").unwrap_or("/usr/bin:/bin")).collect(),
            project: project.map(Path::to_owned),
            program: OnceLock::new(),
            variables: kept.chain([("HOME", workspace.home.to_string())]).collect(),
            tracked: Mutex::default(),
            submodules: Mutex::default(),
        }
    }

    fn program(&self) -> Option<&Path> {
        let find = || {
            let name = format!("git{}", std::env::consts::EXE_SUFFIX);
            let outside = |git: &PathBuf| {
                self.project.as_ref().is_none_or(|root| !crate::resolve::resolve(git).starts_with(root))
            };
            self.folders
                .iter()
                .filter(|folder| folder.is_absolute())
                .map(|folder| folder.join(&name))
                .find(|git| git.is_file() && outside(git))
        };
        self.program.get_or_init(find).as_deref()
    }

    pub(crate) fn command(&self, folder: &Path) -> Option<Command> {
        let mut command = Command::new(self.program()?);
        command.current_dir(folder).env_clear().envs(self.variables.iter().map(|(name, value)| (name, value)));
        command.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_ALLOW_PROTOCOL", "none"),
            ("LC_ALL", "C"),
        ]);
        command.arg("--no-pager").args(INERT.iter().flat_map(|setting| ["-c", setting]));
        Some(command)
    }

    /// Whether git tracks `file`. Only files for which `is_of_interest` holds are remembered, and can be asked about.
    pub(crate) fn tracks(&self, file: &Path, is_of_interest: impl Fn(&Path) -> bool) -> bool {
        let Some(root) = self.work_tree.as_ref().filter(|root| file.starts_with(root)) else { return false };
        let stamp = git_folder(root).and_then(|folder| stamp(&folder.join("index")));
        let mut tracked = self.tracked.lock().unwrap_or_else(PoisonError::into_inner);
        if tracked.0 != stamp {
            let Some((0, listing)) = self.ask(root, &["ls-files", "-z", "--recurse-submodules"]) else { return false };
            *tracked =
                (stamp, listing.split('\0').map(|name| root.join(name)).filter(|path| is_of_interest(path)).collect());
        }
        tracked.1.contains(file)
    }

    /// Whether git ignores `file`, or could not say.
    pub(crate) fn ignores(&self, file: &Path) -> bool {
        let Some(root) = &self.work_tree else { return false };
        let answer = file.to_str().and_then(|file| self.ask(root, &["check-ignore", "-q", "--", file]));
        !matches!(answer, Some((1, _)))
    }

    fn ask(&self, folder: &Path, arguments: &[&str]) -> Option<(i32, String)> {
        output(self.command(folder)?.args(arguments), Instant::now() + QUERY_TIME)
    }
}

/// The exit code and output of a command that ends by `deadline`. It is killed otherwise.
pub(crate) fn output(command: &mut Command, deadline: Instant) -> Option<(i32, String)> {
    let time_left = deadline.checked_duration_since(Instant::now())?;
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let stdout = child.stdout.take()?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        if stdout.take(OUTPUT_BYTES).read_to_end(&mut bytes).is_ok_and(|length| (length as u64) < OUTPUT_BYTES) {
            let _ = sender.send(bytes);
        }
    });
    let bytes = receiver.recv_timeout(time_left).inspect_err(|_| drop(child.kill()));
    let code = child.wait().ok()?.code()?;
    Some((code, String::from_utf8_lossy(&bytes.ok()?).into_owned()))
}

/// The text of a regular file of at most 1 MB. Opening anything else could block.
pub(crate) fn read_small(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= 1 << 20)?;
    std::fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// A password or token in a remote's address, or a header such as CI checkouts leave.
pub(crate) fn config_holds_credentials(file: &Path) -> bool {
    let is_secret = |(key, value): &config::Setting| {
        let user = value.split_once("://").and_then(|(_, rest)| Some(rest.split('/').next()?.split_once('@')?.0));
        key.ends_with("extraheader") || user.is_some_and(|user| user.contains(':') || user.len() >= 32)
    };
    read_small(file).and_then(|text| config::parse(&text)).is_some_and(|settings| settings.iter().any(is_secret))
}

/// The folder with a work tree's own index, which a linked work tree or a submodule keeps elsewhere.
fn git_folder(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.is_dir() {
        return Some(dot_git);
    }
    Some(root.join(read_small(&dot_git)?.strip_prefix("gitdir: ")?.trim_end_matches(['\r', '\n'])))
}

fn stamp(path: &Path) -> Option<Stamp> {
    let file = path.metadata().ok()?;
    Some((file.modified().ok()?, file.len()))
}
