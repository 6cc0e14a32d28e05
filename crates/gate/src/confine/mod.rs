//! The gate's side of confinement: what the sandbox can do here, and the `authority` that confined commands ask.

pub(crate) mod authority;

use std::path::PathBuf;
use std::sync::Arc;

pub use interlock_confine::{GUIDELINES, Wrapper, run_helper};
use interlock_confine::{Temp, put_back_unjudged, try_sandbox};
use interlock_types::{Findings, ToolCall};

pub use self::authority::CHANGE_TOOL;
use crate::host::notice::Notify;
use crate::{Config, Fault, Gate, Notice, Situation};

/// Why no command is confined.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Unavailable {
    /// The settings rule it out.
    #[error("{0}")]
    RuledOut(String),
    /// The machine, the host or the folder does.
    #[error(transparent)]
    Here(#[from] interlock_confine::Error),
    /// The gate failed.
    #[error(transparent)]
    Fault(#[from] Fault),
}

fn check_settings(config: &Config) -> Result<(), Unavailable> {
    interlock_policy::sandbox_ruled_out(&config.settings).map_or(Ok(()), |why| Err(Unavailable::RuledOut(why.into())))
}

pub(crate) fn relay(notify: &Notify) -> interlock_confine::Notify {
    let notify = notify.clone();
    Arc::new(move |notice| match notice {
        interlock_confine::Notice::Warning(text) => notify(Notice::Warning(text)),
        interlock_confine::Notice::PutBack(text) => notify(Notice::PutBack(text)),
    })
}

impl Gate {
    /// What confines commands.
    pub async fn sandbox_status(&self, situation: &Situation) -> Result<String, Unavailable> {
        let config = self.load_config(situation).await?;
        check_settings(&config)?;
        Ok(self.0.confiner.status(&config.context).await?)
    }

    /// Puts back the sensitive changes of confined commands that nobody lived to judge, and gives the words for the agent.
    pub async fn put_back_unjudged(&self, situation: &Situation) -> Option<String> {
        put_back_unjudged(&self.0.confiner, &self.load_config(situation).await.ok()?.context).await
    }
}

/// Tells, with no gate, what one in Pi would do on this machine. All of it may block.
pub struct Forecast<'a> {
    config: &'a Config,
    status: std::cell::OnceCell<Result<String, Unavailable>>,
    program: PathBuf,
}

impl<'a> Forecast<'a> {
    /// `program` is the `interlock` binary.
    pub fn new(config: &'a Config, program: PathBuf) -> Self {
        Self { config, status: Default::default(), program }
    }

    /// What confines commands.
    pub fn status(&self) -> &Result<String, Unavailable> {
        self.status.get_or_init(|| {
            check_settings(self.config)?;
            Ok(try_sandbox(&self.config.context, &self.program)?)
        })
    }

    /// Whether a call with these findings, which need no facts, would run with no model although its route is review.
    pub fn confines(&self, call: &ToolCall, findings: &Findings) -> bool {
        let fits = |findings: &Findings| interlock_policy::may_confine(findings, &self.config.settings);
        fits(findings)
            && self.status().is_ok()
            && Temp::new(None).owns(&self.config.context, call)
            && fits(&self.config.investigate(call))
    }
}
