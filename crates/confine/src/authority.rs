//! What confinement asks of its caller.

use std::sync::Arc;

use interlock_checkpoint::Footprint;
use interlock_types::RightRequest;
use interlock_types::model::Pending;

use crate::{Context, Guarded, Snapshot};

/// Decides for one command. Confinement itself allows nothing.
pub trait Authority: Send + Sync {
    /// The configuration that the command runs under. It is asked for before the command starts. This may block.
    fn context(&self) -> Arc<Context>;

    /// The latest record of the project that the caller has, to spare making another.
    fn snapshot(&self) -> Option<Snapshot>;

    /// Answers under that same configuration, since the command may have written its own.
    fn decide<'a>(&'a self, question: Question<'a>) -> Pending<'a, Result<(), Refusal>>;

    /// Hears what the command, and those beside it, touched in the project, once their changes are settled.
    fn observed(&self, footprint: &Footprint);
}

/// What needs a decision.
pub enum Question<'a> {
    /// The command is frozen until it gets this right, or is refused.
    Right {
        /// What it waits for.
        request: RightRequest,
        /// Whether it is an address of a private network, to which an allowed name led.
        is_private_address: bool,
    },
    /// These commands made these sensitive changes, which stand or fall together.
    Changes {
        /// Their texts.
        commands: &'a [String],
        /// The changes.
        changes: &'a [Guarded],
    },
    /// The command saved these new files in its own home. They go to the person's if they are allowed.
    Delivery(&'a [Guarded]),
}

/// A no, with its reason as the end of a sentence.
pub struct Refusal(pub String);

/// Something to tell the person.
pub enum Notice {
    /// It needs their attention.
    Warning(String),
    /// Sensitive files that a command changed were put back.
    PutBack(String),
    /// They may like to know.
    Remark(String),
}

/// Shows a notice. It must not block.
pub type Notify = Arc<dyn Fn(Notice) + Send + Sync>;
