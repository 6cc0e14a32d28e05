//! Runs ordinary commands in the sandbox, and judges them by their effects.
//!
//! The host runs a `wrapper` in the command's place, which calls back over a `socket`. `launch` waits for its turn in
//! the `traffic`, sets a `watch` on the project and hands over the `terms`. Afterwards `judge` has sensitive changes
//! reviewed, and `note` tells the agent of that and of any `obstacles`.

mod judge;
pub(crate) mod launch;
mod note;
mod obstacles;
mod socket;
pub(crate) mod temp;
pub(crate) mod terms;
pub(crate) mod traffic;
mod turn;
mod watch;
mod wrapper;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use interlock_sandbox::Sandbox;
use interlock_types::{Findings, ToolCall};
use tokio::sync::OnceCell;

pub use self::judge::CHANGE_TOOL;
use self::launch::Launcher;
pub use self::note::GUIDELINES;
use self::temp::Temp;
use self::traffic::Traffic;
pub use self::wrapper::run_helper;
pub(crate) use self::wrapper::without_writes;
pub use crate::batch::confined::Wrapper;
use crate::host::fault::off_runtime;
use crate::host::notice::Notify;
use crate::{Config, Gate, Situation};

pub(crate) struct Confiner {
    /// Absent unless the host has opted in.
    pub(crate) program: Option<PathBuf>,
    probed: OnceCell<Result<Sandbox, String>>,
    pub(crate) temp: Temp,
    pub(crate) traffic: Traffic,
    pub(crate) turns: turn::Turns,
    pub(crate) launcher: Launcher,
    notify: Notify,
}

impl Confiner {
    pub(crate) fn new(program: Option<PathBuf>, session: Option<&str>, notify: Notify) -> Self {
        let (probed, traffic, turns, launcher) = Default::default();
        Self { program, probed, temp: Temp::new(session), traffic, turns, launcher, notify }
    }

    /// The sandbox is tried for real once. A call that comes before the answer waits for it.
    pub(crate) async fn sandbox(&self, config: &Arc<Config>) -> Result<Sandbox, String> {
        let (program, config) = (self.program.clone().ok_or("this host does not confine commands")?, config.clone());
        let probing = || async {
            off_runtime("trying the sandbox", move || probe(&config, &program)).await.map_err(|fault| fault.0)?
        };
        self.probed.get_or_init(probing).await.clone()
    }
}

fn probe(config: &Config, program: &Path) -> Result<Sandbox, String> {
    crate::undo::history(config)?;
    // Whatever a confined command may write could hold a bubblewrap of its making.
    let mut untrusted = config.classifier.other_roots();
    untrusted.extend(config.classifier.project().map(Path::to_owned));
    untrusted.extend(config.settings.sandbox_write.iter().map(|path| config.workspace().absolute(path).into()));
    Sandbox::probe(config.workspace().variable("PATH").unwrap_or_default(), &untrusted, wrapper::inner_stage(program))
}

impl Gate {
    /// What confines commands, or why nothing does.
    pub async fn sandbox_status(&self, situation: &Situation) -> Result<String, String> {
        let config = self.load_config(situation).await.map_err(|fault| fault.0)?;
        interlock_policy::sandbox_ruled_out(&config.settings).map_or(Ok(()), Err)?;
        Ok(self.0.confiner.sandbox(&config).await?.describe())
    }
}

/// Tells, with no gate, what one in Pi would do on this machine. All of it may block.
pub struct Forecast<'a> {
    config: &'a Config,
    status: std::cell::OnceCell<Result<String, String>>,
    program: PathBuf,
}

impl<'a> Forecast<'a> {
    /// `program` is the `interlock` binary.
    pub fn new(config: &'a Config, program: PathBuf) -> Self {
        Self { config, status: Default::default(), program }
    }

    /// What confines commands, or why nothing does.
    pub fn status(&self) -> &Result<String, String> {
        self.status.get_or_init(|| {
            interlock_policy::sandbox_ruled_out(&self.config.settings).map_or(Ok(()), Err)?;
            Ok(probe(self.config, &self.program)?.describe())
        })
    }

    /// Whether a call with these findings, which need no facts, would run with no model although its route is review.
    pub fn confines(&self, call: &ToolCall, findings: &Findings) -> bool {
        let fits = |findings: &Findings| interlock_policy::may_confine(findings, &self.config.settings);
        fits(findings)
            && self.status().is_ok()
            && Temp::new(None).owns(self.config, call)
            && fits(&self.config.investigate(call))
    }
}
