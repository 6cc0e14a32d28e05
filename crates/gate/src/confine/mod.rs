//! The gate's side of confinement: what the sandbox can do here, and the `authority` that confined commands ask.

pub(crate) mod authority;
pub(crate) mod granted;

use std::path::PathBuf;
use std::sync::Arc;

pub use interlock_confine::{GUIDELINES, Wrapper, run_helper};
use interlock_confine::{Temp, describe_listener, put_back_unjudged, try_sandbox};
use interlock_types::{Exit, Findings, Needs, Right, Rights, Route, ToolCall};

pub use self::authority::{CHANGE_TOOL, REQUEST_TOOL};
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
        interlock_confine::Notice::Remark(text) => notify(Notice::Remark(text)),
    })
}

/// Completes the findings of a call that needs review, where the sandbox works. This blocks.
pub(crate) fn fit_to_sandbox(config: &Config, temp: &Temp, call: &ToolCall, findings: &mut Findings) {
    let (context, classifier) = (&*config.context, &config.classifier);
    if call.shell_command().is_none() {
        findings.has_sandbox = findings.needs == Needs::TempFiles && temp.owns(context, call);
        return;
    }
    findings.has_sandbox = true;
    if findings.passes_over {
        (findings.private, findings.shows_private) = (None, false);
        findings.permission.take_if(|_| std::mem::take(&mut findings.only_reaches));
    }
    let others = if findings.confined_with().is_some() { temp.missing_inside(context, call) } else { Vec::new() };
    if !others.is_empty() {
        let rights: Rights = others.iter().map(|path| Right::Write(classifier.spell(path))).collect();
        match findings.project_code.is_empty() || others.iter().any(|path| classifier.temp_folders().contains(path)) {
            true => findings.leave_sandbox(Exit::Folder),
            false => classifier.add_rights(&rights, findings),
        }
    }
    for (fact, is_open_ended) in findings.rights.clone().iter().filter_map(|right| describe_listener(context, right)) {
        findings.facts.push(fact);
        if is_open_ended {
            (findings.needs, findings.is_beyond_rules) = (Needs::Rights, true);
        }
    }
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

    /// The findings as a gate in Pi would have them, with facts, if a sandbox would take the call.
    pub fn in_sandbox(&self, call: &ToolCall, findings: &Findings) -> Option<Findings> {
        let may_matter = findings.route == Route::Review && (findings.needs != Needs::More || findings.is_beyond_rules);
        if !may_matter || self.status().is_err() {
            return None;
        }
        let mut findings =
            if findings.needs == Needs::Sandbox { self.config.investigate(call) } else { findings.clone() };
        fit_to_sandbox(self.config, &Temp::new(None), call, &mut findings);
        findings.has_sandbox.then_some(findings)
    }

    /// Whether those findings spare the call its review.
    pub fn needs_no_model(&self, findings: &Findings) -> bool {
        interlock_policy::is_confined(findings, &self.config.settings)
    }
}
