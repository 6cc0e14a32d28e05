//! Why a command can't be confined.

use std::io;
use std::sync::Arc;

/// Why a command can't be confined.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The host gave no program to wrap commands with.
    #[error("this host does not confine commands")]
    NotWanted,
    /// Nothing runs confined that can't be undone.
    #[error("there is no project here, and home and the folders above it are never recorded")]
    NoProject,
    /// The machine has none that works. The text says what to install or change.
    #[error("{0}")]
    NoSandbox(String),
    /// A folder that the command would see could not be checked for private files.
    #[error("{0}")]
    Unchecked(String),
    /// A sibling that ran first changed what the command would do.
    #[error("what git would do changed after the call was allowed; make the call again")]
    Changed,
    /// The run was stopped first.
    #[error("it was cancelled")]
    Cancelled,
    /// The sandbox's place in the state folder is unusable.
    #[error("the sandbox's own folder can't be used: {0}")]
    OwnFolder(Arc<io::Error>),
    /// Any other failure of the system.
    #[error("{0}")]
    Io(Arc<io::Error>),
    /// A thread panicked.
    #[error("it crashed while setting up the sandbox")]
    Crashed,
}

impl Error {
    pub(crate) fn own_folder(error: io::Error) -> Self {
        Self::OwnFolder(Arc::new(error))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

/// Runs work that touches the disk or waits for a lock, so that the runtime's one thread never does.
pub(crate) async fn off_runtime<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error::Crashed)
}
