//! What confinement asks of its caller.

use std::path::PathBuf;
use std::sync::Arc;

use interlock_types::model::Pending;

use crate::{Context, Guarded, Snapshot};

/// Decides for one command. Confinement itself allows nothing.
pub trait Authority: Send + Sync {
    /// The configuration that the command runs under. It is asked for before the command starts. This may block.
    fn context(&self) -> Arc<Context>;

    /// The latest record of the project that the caller has, to spare making another.
    fn snapshot(&self) -> Option<Snapshot>;

    /// Judges the sensitive changes that `commands` made, under that same configuration: they may have written their own.
    fn judge<'a>(&'a self, commands: &'a [String], changes: &'a [&'a Guarded]) -> Pending<'a, Option<Refusal>>;
}

/// The changes that may not stand.
pub struct Refusal {
    /// Their paths.
    pub paths: Vec<PathBuf>,
    /// A sentence for the agent and the person.
    pub why: String,
}

/// Something to tell the person.
pub enum Notice {
    /// It needs their attention.
    Warning(String),
    /// Sensitive files that a command changed were put back.
    PutBack(String),
}

/// Shows a notice. It must not block.
pub type Notify = Arc<dyn Fn(Notice) + Send + Sync>;
