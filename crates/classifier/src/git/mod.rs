//! Asks git about the project, in ways that run nothing that the repository controls.

mod adding;
mod credentials;
mod index;
mod repository;
mod settings;
mod shown;
#[cfg(test)]
mod tests;
mod uncommitted;
mod work_trees;

use std::cell::Cell;
use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use interlock_files::git::{common_folder, git_folder};
use interlock_files::{normalise, resolve};
use interlock_types::text::shorten;
use interlock_types::{Workspace, git_root};
use parking_lot::Mutex;

pub(crate) use self::adding::Staged;
pub(crate) use self::credentials::config_holds_credentials;
pub(crate) use self::index::{Index, Standing};
pub(crate) use self::repository::Repository;
use self::settings::UserFiles;
pub(crate) use self::work_trees::holds_repository;
pub(crate) use self::work_trees::{shared_folder, work_trees};
use crate::roots::Roots;
use crate::stamp::Stamp;

const QUERY_TIME: Duration = Duration::from_secs(1);
/// How long a git that hung is left alone.
const REST_TIME: Duration = Duration::from_secs(30);
const HUNG: &str = "git did not answer within a second";
const SMALL_BYTES: u64 = 1 << 20;
const OUTPUT_BYTES: u64 = 64 << 20;
/// What git needs to find the person's own ignore rules. Any `GIT_*` variable could redirect it.
const KEPT_VARIABLES: &[&str] = &["XDG_CONFIG_HOME", "USERPROFILE", "SystemRoot", "DEVELOPER_DIR"];
const INERT: &[&str] =
    &["core.fsmonitor=false", "core.hooksPath=/dev/null", "protocol.allow=never", "log.showSignature=false"];

thread_local! {
    /// Why git could not be asked. Helpers such as `ignores` return a safe answer and no error, so the cause is kept
    /// here. A call is classified on one thread.
    static TROUBLE: Cell<Option<String>> = const { Cell::new(None) };
}

/// Why git could not be asked on this thread since the last time that this was called.
pub(crate) fn take_trouble() -> Option<String> {
    TROUBLE.take()
}

pub(crate) fn restore_trouble(trouble: Option<String>) {
    TROUBLE.set(trouble);
}

fn note_trouble(why: String) -> String {
    TROUBLE.set(Some(why.clone()));
    why
}

pub(crate) struct Git {
    pub(crate) work_tree: Option<PathBuf>,
    /// The folders of `PATH`.
    folders: Vec<PathBuf>,
    roots: Arc<Roots>,
    program: OnceLock<Option<PathBuf>>,
    variables: Vec<(&'static str, String)>,
    user_files: UserFiles,
    indexes: Mutex<HashMap<PathBuf, (Stamp, Arc<Index>)>>,
    submodules: Mutex<HashMap<PathBuf, (Stamp, Vec<PathBuf>)>>,
    hung_at: Mutex<Option<Instant>>,
}

impl Git {
    pub(crate) fn new(workspace: &Workspace, roots: Arc<Roots>) -> Self {
        let kept = KEPT_VARIABLES.iter().filter_map(|name| Some((*name, workspace.variable(name)?.to_owned())));
        Self {
            work_tree: roots.work_tree.clone(),
            folders: std::env::split_paths(workspace.variable("PATH").unwrap_or("/usr/bin:/bin")).collect(),
            roots,
            program: OnceLock::new(),
            variables: kept.chain([("HOME", workspace.home.to_string())]).collect(),
            user_files: UserFiles::new(workspace.home.as_std_path(), |name| workspace.variable(name).map(Into::into)),
            indexes: Mutex::default(),
            submodules: Mutex::default(),
            hung_at: Mutex::default(),
        }
    }

    fn program(&self) -> Option<&Path> {
        let find = || {
            let name = format!("git{}", std::env::consts::EXE_SUFFIX);
            let outside = |git: &PathBuf| !self.roots.contains(&resolve(git));
            self.folders
                .iter()
                .filter(|folder| folder.is_absolute())
                .map(|folder| folder.join(&name))
                .find(|git| git.is_file() && outside(git))
        };
        self.program.get_or_init(find).as_deref()
    }

    /// Git, made inert. `None` if there is none, or if it would hang.
    pub(crate) fn command(&self, folder: &Path) -> Option<Command> {
        self.prepare(folder).ok()
    }

    fn prepare(&self, folder: &Path) -> Result<Command, String> {
        let mut command = Command::new(self.program().ok_or("git is not on PATH")?);
        self.check_for_hang(folder).map_err(note_trouble)?;
        command.current_dir(folder).env_clear().envs(self.variables.iter().map(|(name, value)| (name, value)));
        command.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_ALLOW_PROTOCOL", "none"),
            ("LC_ALL", "C"),
        ]);
        command.arg("--no-pager").args(INERT.iter().flat_map(|setting| ["-c", setting]));
        Ok(command)
    }

    fn check_for_hang(&self, folder: &Path) -> Result<(), String> {
        if self.hung_at.lock().is_some_and(|then| then.elapsed() < REST_TIME) {
            return Err(HUNG.to_owned());
        }
        let root = git_root(folder).unwrap_or(folder);
        check_repository_files(root)?;
        self.user_files.check(self.config_files(root), root)
    }

    /// Checks the files that a searching program reads to find the global excludes.
    pub(crate) fn check_global_excludes(&self, cwd: &Path) -> Result<(), String> {
        // The ignore crate looks where this process's own environment says.
        let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let own = std::env::home_dir().map(|home| UserFiles::new(&home, variable));
        let own = own.filter(|own| own.configs != self.user_files.configs);
        own.iter().chain([&self.user_files]).try_for_each(|files| files.check(files.configs.clone(), cwd))
    }

    /// Whether git ignores `file`, or could not say.
    pub(crate) fn ignores(&self, file: &Path) -> bool {
        let Some(root) = self.roots.repository_of(file) else { return false };
        let answer = file.to_str().map(|file| self.ask(root, &["check-ignore", "-q", "--", file]));
        !matches!(answer, Some(Ok((1, _))))
    }

    /// The output of a question that succeeds. Unlike `output`, it remembers a git that hangs.
    pub(crate) fn answer(&self, folder: &Path, arguments: &[&str]) -> Result<String, String> {
        match self.ask(folder, arguments)? {
            (0, text) => Ok(text),
            _ => Err(format!("git {} failed", arguments.first().unwrap_or(&""))),
        }
    }

    fn ask(&self, folder: &Path, arguments: &[&str]) -> Result<(i32, String), String> {
        let mut command = self.prepare(folder)?;
        let deadline = Instant::now() + QUERY_TIME;
        output(command.args(arguments), deadline).ok_or_else(|| {
            if Instant::now() < deadline {
                return "git could not be run".to_owned();
            }
            *self.hung_at.lock() = Some(Instant::now());
            note_trouble(HUNG.to_owned())
        })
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
    let bytes = receiver.recv_timeout(time_left).ok();
    // A program may close its output and still not end.
    while bytes.is_some() && Instant::now() < deadline && matches!(child.try_wait(), Ok(None)) {
        std::thread::sleep(Duration::from_micros(50));
    }
    drop(child.kill());
    let code = child.wait().ok()?.code()?;
    Some((code, String::from_utf8_lossy(&bytes?).into_owned()))
}

/// The text of a regular file of at most 1 MB. Opening anything else could block.
pub(crate) fn read_small(path: &Path) -> Option<String> {
    interlock_files::read_text(path, SMALL_BYTES).ok()
}

/// Refuses a config or ignore file whose reader may never get to its end, such as a FIFO or a link to `/dev/zero`.
pub(crate) fn check_readable(path: &Path) -> Result<(), String> {
    check_file(path, SMALL_BYTES)
}

fn check_file(path: &Path, max_bytes: u64) -> Result<(), String> {
    let fault = match path.metadata() {
        Ok(file) if file.is_file() && file.len() > max_bytes => "is over 1 MB",
        Ok(file) if !file.is_file() && !file.is_dir() && resolve(path) != Path::new("/dev/null") => {
            "is not a regular file"
        }
        _ => return Ok(()),
    };
    Err(format!("{} {fault}, so reading it may never end", shorten(&normalise(path).to_string_lossy(), 200)))
}

/// Checks the files that git, or a searching program, opens to make sense of the repository at `root`.
pub(crate) fn check_repository_files(root: &Path) -> Result<(), String> {
    let Some(own) = git_folder(root) else { return check_readable(&root.join(".git")) };
    ["commondir", "HEAD", "index"].iter().try_for_each(|name| check_file(&own.join(name), u64::MAX))?;
    let common = common_folder(&own);
    ["config", "info/exclude"].iter().try_for_each(|name| check_readable(&common.join(name)))
}
