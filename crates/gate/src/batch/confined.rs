//! A batch's side of the sandbox: whether a call can run there, and the words that put it there.

use std::sync::{Arc, OnceLock};

use interlock_checkpoint::Extent;
use interlock_confine::{Command, Permit, Wrapper};
use interlock_types::{Findings, Needs, Route, ToolCall};

use super::Inner;
use crate::confine::authority::GateAuthority;
use crate::host::fault::off_runtime;
use crate::{Config, Fault, Gate, Situation};

impl Inner {
    /// Whether the sandbox would take this call, as far as can be told without recording the project.
    pub(super) async fn is_for_sandbox(&self, config: &Arc<Config>, call: &Arc<ToolCall>, findings: &Findings) -> bool {
        if !interlock_policy::may_confine(findings, &config.settings)
            || self.gate.0.recorder.is_failing()
            || self.gate.0.confiner.status(&config.context).await.is_err()
        {
            return false;
        }
        self.gate.0.recorder.caught_up().await;
        let (gate, config, call) = (self.gate.clone(), config.clone(), call.clone());
        off_runtime("looking at temp files", move || gate.0.confiner.temp.owns(&config.context, &call)).await
            == Ok(true)
    }

    /// With no checkpoint there is no confined run, so the record is made now. The call's start uses it too.
    pub(super) async fn can_confine(
        self: &Arc<Self>,
        config: &Arc<Config>,
        call: &Arc<ToolCall>,
        findings: &Findings,
    ) -> bool {
        if !self.is_for_sandbox(config, call, findings).await {
            return false;
        }
        let (this, config, call) = (self.clone(), config.clone(), call.clone());
        let record = move || {
            let (recorder, roots) = (&this.gate.0.recorder, config.classifier.may_change(&call));
            this.with_snapshot(|snapshot| {
                roots.iter().all(|(root, _)| recorder.record(snapshot, &config, root, &Extent::Whole).is_ok())
            })
        };
        findings.needs == Needs::TempFiles || off_runtime("recording", record).await == Ok(true)
    }

    pub(super) fn can_refuse_writes(&self, findings: &Findings) -> bool {
        findings.route == Route::Proven && self.gate.0.confiner.can_refuse_writes()
    }

    /// Whether a call that runs outside the sandbox may name one of the session's temp files.
    pub(super) fn may_share_temp(&self, config: &Config, call: &ToolCall) -> bool {
        let names_temp = || {
            let input = call.input.to_string();
            input.to_ascii_lowercase().contains("tmp")
                || config.workspace().variable("TMPDIR").is_some_and(|temp| input.contains(temp))
        };
        let is_on = self.gate.0.confiner.is_wanted() && interlock_policy::sandbox_ruled_out(&config.settings).is_none();
        is_on && !self.is_judging() && names_temp()
    }

    pub(super) async fn publish_temp(&self, config: &Arc<Config>, call: &Arc<ToolCall>) -> Result<(), Fault> {
        self.gate.0.recorder.caught_up().await;
        self.gate.0.confiner.scheduler.quiet().await;
        let (gate, config, call) = (self.gate.clone(), config.clone(), call.clone());
        off_runtime("sharing temp files", move || gate.0.confiner.temp.before_unconfined(&config.context, &call)).await
    }

    pub(super) fn admit(&self, call: Arc<ToolCall>, writes_git: bool) -> Result<(Wrapper, Permit), Fault> {
        let authority = Arc::new(GateAuthority {
            gate: self.gate.clone(),
            situation: self.situation.clone(),
            call_id: call.id.clone(),
            abort: self.abort.clone(),
            snapshot: self.life.lock().snapshot.clone(),
            config: OnceLock::new(),
        });
        let (label, ancestors) = (crate::AuditEntry::subject_of(&call), self.situation.ancestors.clone());
        let command = Command { call, label, writes_git, ancestors, abort: self.abort.clone(), authority };
        self.gate.0.confiner.admit(command).map_err(|error| Fault(format!("the sandbox could not be set up: {error}")))
    }

    pub(super) async fn refuse_writes(&self) -> Result<Wrapper, Fault> {
        let (gate, situation) = (self.gate.clone(), self.situation.clone());
        let lay_out = move || gate.0.confiner.without_writes(&gate.config(&situation).context);
        off_runtime("confining a command", lay_out).await?.map_err(|error| Fault(error.to_string()))
    }
}

impl Gate {
    /// Says that the host itself put this file in the temp folder for one of the session's calls.
    pub(super) async fn adopt_temp_file(&self, situation: Situation, path: std::path::PathBuf) {
        let gate = self.clone();
        if gate.0.confiner.is_wanted() {
            let adopt = move || gate.0.confiner.temp.adopt(&gate.config(&situation).context, &path);
            drop(off_runtime("noting a temp file", adopt).await);
        }
    }
}
