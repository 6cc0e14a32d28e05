//! Runs a command where it can reach only what its [`Terms`] list.
//!
//! On Linux, the system's bubblewrap makes the namespaces and starts a helper in them, which adds Landlock and seccomp
//! and then starts the command. The caller stays outside as its [`Supervisor`]. Elsewhere, [`Sandbox::probe`] says that there is no sandbox.
//!
//! `INTERLOCK_LANDLOCK_ABI=N` makes this crate use no Landlock feature newer than ABI `N`, and none at all for 0. It is
//! for testing what older kernels get.

#[cfg(target_os = "linux")]
mod linux;
mod supervisor;
mod terms;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

#[cfg(target_os = "linux")]
use linux as system;
pub use supervisor::{Barrier, Carrier, Change, Leftover, Obstacle, Pause, Stopped, Supervisor};
pub use terms::{Cache, StandIn, Terms};
#[cfg(not(target_os = "linux"))]
use unsupported as system;

/// A sandbox that was seen to work on this machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sandbox(system::Sandbox);

impl Sandbox {
    /// Finds bubblewrap on `path` or in the system's usual folders, never in or through `untrusted`, and tries it.
    ///
    /// `helper` is a program and its first arguments, which must lead to [`enter`]. The error says why there is no
    /// sandbox, and what to install or change.
    pub fn probe(path: &str, untrusted: &[PathBuf], helper: Vec<OsString>) -> Result<Self, String> {
        system::Sandbox::probe(path, untrusted, helper).map(Self)
    }

    /// Runs `command` with this process's folder, environment and standard streams, until all its processes are gone.
    ///
    /// An error means that it never ran.
    pub fn run(&self, terms: &Terms, command: &[OsString], supervisor: &mut dyn Supervisor) -> io::Result<Ended> {
        self.0.run(terms, command, supervisor)
    }

    /// What it is made of, such as "bubblewrap 0.11.1, Landlock ABI 9".
    pub fn describe(&self) -> String {
        self.0.describe()
    }
}

/// A confined command. Another process may hold this, and it never comes to mean a later process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Running(system::Running);

impl Running {
    /// Kills whatever is left of the command, and waits a few seconds at most until it is gone.
    pub fn end(&self) -> io::Result<()> {
        self.0.end()
    }
}

/// How a confined command ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ended {
    /// Its exit code, or 128 plus the signal that killed it.
    pub code: u8,
    /// The names of the processes that it left behind, which were ended. The command chose these names.
    pub left_running: Vec<String>,
    /// Why the sandbox ended it, if it did.
    pub stopped: Option<Stopped>,
    /// Where it met the sandbox.
    pub obstacles: Vec<Obstacle>,
    /// What it left in scratch folders.
    pub leftovers: Vec<Leftover>,
}

/// The helper's work inside the sandbox. `arguments` are those that follow the helper's own.
pub fn enter(arguments: Vec<OsString>) -> ExitCode {
    system::enter(&arguments)
}

/// Whether [`exec_without_writes`] works on this machine.
pub fn can_refuse_writes() -> bool {
    system::can_refuse_writes()
}

/// Replaces this process with `command`, which can write only under `writable`, to its standard streams, and to devices
/// such as `/dev/null`. Its changes to modes, owners and times have no effect anywhere. Returns only on failure.
pub fn exec_without_writes(writable: &[PathBuf], command: &[OsString]) -> io::Error {
    system::exec_without_writes(writable, command)
}
