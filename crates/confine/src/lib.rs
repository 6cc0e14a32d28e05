//! Takes one confined command from its start to the judging of its effects.
//!
//! A host runs a wrapper in the command's place. `command` waits until it may run, and hands the wrapper its `terms`.
//! Afterwards `changes` has the sensitive ones judged, `git` carries back what it did to the repository, `delivery` what
//! it saved in its home, and `note` tells the agent. Whatever needs a decision goes to the caller's [`Authority`].

mod authority;
mod changes;
mod command;
mod context;
mod delivery;
mod error;
mod git;
mod note;
mod snapshot;
mod temp;
mod terms;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use interlock_sandbox::Sandbox;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

pub use self::authority::{Authority, Notice, Notify, Question, Refusal};
pub use self::changes::{Guarded, Kind, put_back_unjudged};
pub use self::command::Command;
pub use self::command::permit::Permit;
use self::command::permit::Permits;
pub use self::command::requests::describe_listener;
pub use self::command::scheduler::{Running, Scheduler};
use self::command::turn::Turns;
use self::command::wrapper;
pub use self::command::wrapper::{Wrapper, run_helper};
pub use self::context::Context;
pub use self::error::Error;
use self::error::off_runtime;
pub use self::note::GUIDELINES;
pub use self::snapshot::Snapshot;
pub use self::temp::{FOLDER as TEMP_FOLDER, Temp};

/// Confines one session's commands.
pub struct Confiner {
    /// The binary that acts as the wrapper. Without it, nothing is confined.
    program: Option<PathBuf>,
    probed: OnceCell<Result<Sandbox, Error>>,
    /// The session's temp files.
    pub temp: Temp,
    /// Every call must pass through this, confined or not.
    pub scheduler: Scheduler,
    turns: Turns,
    permits: Permits,
    /// The commands that are running now. Taken only on threads that may block.
    group: Mutex<Option<changes::Group>>,
    notify: Notify,
}

impl Confiner {
    /// `program` must pass its arguments to [`run_helper`]. The same `session` finds the same temp files again.
    pub fn new(program: Option<PathBuf>, session: Option<&str>, notify: Notify) -> Arc<Self> {
        let (probed, scheduler, turns, permits, group) = Default::default();
        Arc::new(Self { program, probed, temp: Temp::new(session), scheduler, turns, permits, group, notify })
    }

    /// Whether the host runs commands through a wrapper at all.
    pub fn is_wanted(&self) -> bool {
        self.program.is_some()
    }

    /// Whether the kernel can be made to refuse a proven command's writes.
    pub fn can_refuse_writes(&self) -> bool {
        self.is_wanted() && interlock_sandbox::can_refuse_writes()
    }

    /// What confines commands. The sandbox is tried for real once, and a call that comes before the answer waits.
    pub async fn status(&self, context: &Arc<Context>) -> Result<String, Error> {
        Ok(self.sandbox(context).await?.describe())
    }

    /// How to run a proven command. This blocks.
    pub fn without_writes(&self, context: &Context) -> Result<Wrapper, Error> {
        let (writable, variables) = terms::for_proof(context, &|| self.temp.folder(context));
        Ok(Wrapper { words: wrapper::without_writes(self.program()?, writable), variables, keeps_time: false })
    }

    fn program(&self) -> Result<&Path, Error> {
        self.program.as_deref().ok_or(Error::NotWanted)
    }

    async fn sandbox(&self, context: &Arc<Context>) -> Result<Sandbox, Error> {
        let (program, context) = (self.program()?.to_owned(), context.clone());
        let probing = || async { off_runtime(move || probe(&context, &program)).await? };
        self.probed.get_or_init(probing).await.clone()
    }
}

/// What would confine commands here, with `program` as the wrapper. This blocks.
pub fn try_sandbox(context: &Context, program: &Path) -> Result<String, Error> {
    Ok(probe(context, program)?.describe())
}

fn probe(context: &Context, program: &Path) -> Result<Sandbox, Error> {
    // Whatever a confined command may write could hold a bubblewrap of its making.
    let mut untrusted = context.classifier.other_roots();
    untrusted.push(context.project()?.to_owned());
    for right in context.classifier.standing_rights() {
        if let interlock_types::Right::Write(path) = right {
            untrusted.push(context.classifier.locate_right(path.trim_end_matches("/**")));
        }
    }
    let path = context.workspace().variable("PATH").unwrap_or_default();
    Sandbox::probe(path, &untrusted, wrapper::inner_stage(program)).map_err(Error::NoSandbox)
}
