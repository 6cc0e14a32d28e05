//! What the caller hears of a running command, and what it is asked.
//!
//! All of it comes from the arguments of system calls, which another thread can change after they were read. So it
//! informs, and may grant. What a command is kept from rests on mounts, Landlock and the namespaces.

use std::io;
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};

use interlock_files::names;
use serde::{Deserialize, Serialize};

use crate::Running;

/// Follows one command. Each method holds up the system call that led to it, and those of other threads.
pub trait Supervisor {
    /// The command starts once this returns.
    fn started(&mut self, running: Running);

    /// It may be about to change one of the host's files.
    fn changes(&mut self, change: Change<'_>);

    /// Whether a file that someone else saved during the run must be withheld.
    fn is_private(&mut self, path: &Path) -> bool;

    /// It opens a withheld file, and all of it is frozen. A no ends it.
    fn may_read(&mut self, path: &Path) -> bool;

    /// It connects to an address that is not its own. An error is what its call fails with.
    fn connects(&mut self, address: SocketAddr, pause: &dyn Pause) -> io::Result<Carrier>;

    /// The answer to one of its DNS queries.
    fn resolves(&mut self, query: &[u8]) -> Option<Vec<u8>>;

    /// Called about 40 times a second while it runs, and once when it has ended.
    fn tick(&mut self);
}

/// Takes the far end of a command's connection.
pub type Carrier = Box<dyn FnOnce(TcpStream)>;

/// Freezes a whole command. That time does not count towards its limit.
pub trait Pause {
    /// Gives what `decide` does.
    fn during(&self, decide: &mut dyn FnMut() -> bool) -> bool;
}

/// What one system call may change. Paths are real.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    /// This name, or the file that it has.
    Path(&'a Path),
    /// This name and all that is under it.
    Tree(&'a Path),
    /// A file under any of its names.
    Inode(u64),
    /// Anything, since the call could not be read.
    Unknown,
}

/// Somewhere that a command met the sandbox, and so went on otherwise than it would have outside.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Obstacle {
    /// What it met.
    pub kind: Barrier,
    /// Where.
    #[serde(with = "names::path")]
    pub path: PathBuf,
}

/// The kinds of [`Obstacle`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Barrier {
    /// A file that it may not read, and did not wait for.
    Withheld,
    /// Something that exists only outside.
    Hidden,
    /// A place that it may not write.
    ReadOnly,
    /// A unix socket of the host's.
    Socket,
}

/// Why the sandbox ended a command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stopped {
    /// It opened this withheld file, and was refused.
    Refused(#[serde(with = "names::path")] PathBuf),
    /// This private file appeared during the run, and could not be withheld.
    Exposed(#[serde(with = "names::path")] PathBuf),
    /// Its time was up.
    TimedOut,
}

/// A file that a command left in a scratch folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leftover {
    /// Where the command put it. Of a path with a dot name in it, only the first few names are given.
    #[serde(with = "names::path")]
    pub path: PathBuf,
    /// The name of its copy in [`Terms::own_folder`](crate::Terms::own_folder). Only a plain file that is not
    /// executable, and has no dot name in its path, has one, unless the terms keep it.
    pub copy: Option<String>,
}
