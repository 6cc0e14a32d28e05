//! A batch's side of the sandbox: whether a call can run there, and the words that put it there.

use std::ffi::OsString;
use std::sync::Arc;

use interlock_types::{Confinement, Decision, Denial, Findings, Needs, Route, ToolCall};

use super::{Batch, Inner};
use crate::confine::launch::Job;
use crate::confine::{terms, without_writes};
use crate::host::fault::off_runtime;
use crate::{Config, Fault, Outcome};

/// How a host must run an allowed command.
pub struct Wrapper {
    /// The words to put before the shell and its arguments.
    pub words: Vec<OsString>,
    /// Variables to set first.
    pub variables: Vec<(String, String)>,
    /// Whether the host must call [`Batch::conclude`] before the agent goes on.
    pub is_judged: bool,
}

impl Inner {
    /// Whether the sandbox would take this call, as far as can be told without recording the project.
    pub(super) async fn is_for_sandbox(&self, config: &Arc<Config>, call: &Arc<ToolCall>, findings: &Findings) -> bool {
        if !interlock_policy::may_confine(findings, &config.settings)
            || self.gate.0.recorder.is_failing()
            || self.gate.0.confiner.sandbox(config).await.is_err()
        {
            return false;
        }
        self.gate.0.recorder.caught_up().await;
        let (gate, config, call) = (self.gate.clone(), config.clone(), call.clone());
        off_runtime("looking at temp files", move || gate.0.confiner.temp.owns(&config, &call)).await == Ok(true)
    }

    /// With no checkpoint there is no confined run, so the record is made now. The call's start uses it too.
    pub(super) async fn can_confine(&self, config: &Arc<Config>, call: &Arc<ToolCall>, findings: &Findings) -> bool {
        if !self.is_for_sandbox(config, call, findings).await {
            return false;
        }
        let (gate, config, call) = (self.gate.clone(), config.clone(), call.clone());
        let record = move || {
            let is_recorded = |(root, _): &(std::path::PathBuf, _)| {
                gate.0.recorder.record(&config, root, &interlock_checkpoint::Extent::Whole).is_ok()
            };
            config.classifier.may_change(&call).iter().all(is_recorded)
        };
        findings.needs == Needs::TempFiles || off_runtime("recording", record).await == Ok(true)
    }

    pub(super) fn can_refuse_writes(&self, findings: &Findings) -> bool {
        findings.route == Route::Proven
            && self.gate.0.confiner.program.is_some()
            && interlock_sandbox::can_refuse_writes()
    }

    /// Whether a call that runs outside the sandbox may name one of the session's temp files.
    pub(super) fn may_share_temp(&self, config: &Config, call: &ToolCall) -> bool {
        let names_temp = || {
            let input = call.input.to_string();
            input.to_ascii_lowercase().contains("tmp")
                || config.workspace().variable("TMPDIR").is_some_and(|temp| input.contains(temp))
        };
        let is_on =
            self.gate.0.confiner.program.is_some() && interlock_policy::sandbox_ruled_out(&config.settings).is_none();
        is_on && !self.is_judging() && names_temp()
    }

    pub(super) async fn publish_temp(&self, config: &Arc<Config>, call: &Arc<ToolCall>) -> Result<(), Fault> {
        self.gate.0.recorder.caught_up().await;
        self.gate.0.confiner.traffic.quiet().await;
        let (gate, config, call) = (self.gate.clone(), config.clone(), call.clone());
        off_runtime("sharing temp files", move || gate.0.confiner.temp.before_unconfined(&config, &call)).await
    }

    fn admit(&self, call: Arc<ToolCall>, writes_git: bool) -> Result<Wrapper, Fault> {
        let (gate, situation, id) = (self.gate.clone(), self.situation.clone(), call.id.clone());
        let job = Job { gate, situation, call, writes_git, abort: self.abort.clone() };
        let admitted = self.gate.0.confiner.launcher.admit(job);
        let (words, ticket) = admitted.map_err(|error| Fault(format!("the sandbox could not be set up: {error}")))?;
        self.life.lock().tickets.push((id, ticket));
        Ok(Wrapper { words, variables: Vec::new(), is_judged: true })
    }

    async fn refuse_writes(&self) -> Result<Wrapper, Fault> {
        let (gate, situation) = (self.gate.clone(), self.situation.clone());
        let lay_out = move || {
            let (config, confiner) = (gate.config(&situation), &gate.0.confiner);
            let (writable, variables) = terms::for_proof(&config, &|| confiner.temp.folder(&config));
            Some(Wrapper { words: without_writes(confiner.program.as_ref()?, writable), variables, is_judged: false })
        };
        off_runtime("confining a command", lay_out)
            .await?
            .ok_or_else(|| Fault("it has no program to confine with".to_owned()))
    }
}

impl Batch {
    /// How to run an allowed call, if its grant has terms. On an error it must not run.
    pub async fn wrapper(&self, outcome: &Outcome) -> Result<Option<Wrapper>, Denial> {
        let Decision::Allow(grant) = &outcome.decision else { return Ok(None) };
        let wrapper = match grant.confinement {
            None => return Ok(None),
            Some(Confinement::NoWrites) => self.inner.refuse_writes().await,
            Some(terms) => self.inner.admit(outcome.call.clone(), terms == Confinement::SandboxWithGit),
        };
        wrapper.map(Some).map_err(|fault| interlock_policy::failure(&fault.0))
    }

    /// Waits until a confined command's effects are judged, and gives a note for the agent if one is due.
    pub async fn conclude(&self, call_id: &str, output: String) -> Option<String> {
        let (_, ticket) = self.inner.life.lock().tickets.extract_if(.., |(id, _)| id == call_id).next()?;
        ticket.conclude(output).await
    }

    /// Says that the host itself put this file in the temp folder for one of the session's calls.
    pub async fn adopt_temp_file(&self, path: std::path::PathBuf) {
        let (gate, situation) = (self.inner.gate.clone(), self.inner.situation.clone());
        if gate.0.confiner.program.is_some() {
            drop(
                off_runtime("noting a temp file", move || gate.0.confiner.temp.adopt(&gate.config(&situation), &path))
                    .await,
            );
        }
    }

    /// For a command that the person runs in the sandbox themselves, so that there is nothing to decide.
    pub async fn confine_for_person(&self, call: ToolCall) -> Result<Wrapper, String> {
        let (inner, call) = (&self.inner, Arc::new(call));
        let config = inner.config().await.map_err(|fault| fault.0)?;
        if !config.settings.checkpoints {
            return Err("checkpoints is false, and nothing runs confined that can't be undone".to_owned());
        }
        inner.gate.0.confiner.sandbox(&config).await?;
        let findings =
            inner.gate.0.actors.classify(&config, &call, Arc::new([]), false).await.map_err(|fault| fault.0)?;
        let writes_git = findings.needs == Needs::SandboxWithGit && findings.private.is_none();
        inner.life.lock().note_confined(call.clone());
        inner.start(std::slice::from_ref(&call.id)).await.map_err(|denial| denial.message)?;
        inner.admit(call, writes_git).map_err(|fault| fault.0)
    }
}
