//! A batch's side of the sandbox: whether a call can run there, and the words that put it there.

use std::sync::{Arc, OnceLock};

use interlock_checkpoint::Extent;
use interlock_confine::{Command, Permit, Wrapper};
use interlock_types::text::listed;
use interlock_types::{Findings, GitWork, Needs, Rights, Route, ToolCall};

use super::Inner;
use crate::confine::authority::GateAuthority;
use crate::confine::fit_to_sandbox;
use crate::host::fault::off_runtime;
use crate::{AuditEntry, Config, Fault};

impl Inner {
    /// Adds what the sandbox makes of a call, as far as can be told without recording the project.
    pub(super) async fn fit(
        &self,
        config: &Arc<Config>,
        call: &Arc<ToolCall>,
        mut findings: Findings,
    ) -> Result<Findings, Fault> {
        let parts = &self.gate.0;
        if self.is_judging() {
            findings.has_sandbox = call.request().is_some();
            return Ok(findings);
        }
        if findings.route != Route::Review
            || (call.shell_command().is_none() && findings.needs != Needs::TempFiles)
            || interlock_policy::sandbox_ruled_out(&config.settings).is_some()
            || parts.recorder.is_failing()
            || parts.confiner.status(&config.context).await.is_err()
        {
            return Ok(findings);
        }
        self.catch_up().await;
        let earlier = call.shell_command().and_then(|command| self.earlier.lock().get(&command.text).cloned());
        let (gate, config, call) = (self.gate.clone(), config.clone(), call.clone());
        off_runtime("fitting a call to the sandbox", move || {
            if let Some(earlier) = earlier.filter(|_| matches!(findings.needs, Needs::Sandbox | Needs::Rights)) {
                let unruled: Rights = earlier.into_iter().filter(|right| !config.classifier.is_ruled(right)).collect();
                if !unruled.is_empty() {
                    config.classifier.add_rights(&unruled, &mut findings);
                }
            }
            fit_to_sandbox(&config, &gate.0.confiner.temp, &call, &mut findings);
            if findings.needs == Needs::More && !findings.project_code.is_empty() {
                let changed = gate.0.recorder.unreviewed_changes(&config, &call, &findings.facts);
                let changed =
                    (!changed.is_empty()).then(|| format!("; unreviewed calls have changed {}", listed(&changed, 8)));
                let code = listed(&findings.project_code, 4);
                findings.facts.push(format!(
                    "the project's code runs outside the sandbox: {code}{}",
                    changed.unwrap_or_default()
                ));
            }
            findings
        })
        .await
    }

    /// Stops asking early for the rights that a command had before. Tells whether there were any.
    pub(super) fn forget_earlier_rights(&self, call: &ToolCall) -> bool {
        let Some(command) = call.shell_command() else { return false };
        self.gate.0.granted.forget(&command.text);
        self.earlier.lock().remove(&command.text).is_some()
    }

    /// With no checkpoint there is no confined run, so the record is made now. The call's start uses it too.
    pub(super) async fn can_record(self: &Arc<Self>, config: &Arc<Config>, call: &Arc<ToolCall>) -> bool {
        let (this, config, call) = (self.clone(), config.clone(), call.clone());
        let record = move || {
            let (recorder, roots) = (&this.gate.0.recorder, config.classifier.may_change(&call));
            this.with_snapshot(|snapshot| {
                roots.iter().all(|(root, _)| recorder.record(snapshot, &config, root, &Extent::Whole).is_ok())
            })
        };
        off_runtime("recording", record).await == Ok(true)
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

    fn command(&self, call: Arc<ToolCall>, rights: Rights, findings: &Findings) -> Command {
        let authority = Arc::new(GateAuthority {
            gate: self.gate.clone(),
            situation: self.situation.clone(),
            call: call.clone(),
            label: AuditEntry::subject_of(&call),
            abort: self.abort.clone(),
            snapshot: self.life.lock().snapshot.clone(),
            touched: self.touched.clone(),
            accepted: findings.accepted.into(),
            config: OnceLock::new(),
        });
        Command {
            label: authority.label.clone(),
            call,
            rights,
            git: findings.git.clone(),
            runs_project_code: !findings.project_code.is_empty(),
            passes_over: findings.passes_over,
            is_hook: false,
            ancestors: self.situation.ancestors.clone(),
            abort: self.abort.clone(),
            authority,
        }
    }

    pub(super) fn admit(
        &self,
        call: Arc<ToolCall>,
        rights: Rights,
        findings: &Findings,
    ) -> Result<(Wrapper, Permit), Fault> {
        self.gate.0.confiner.admit(self.command(call, rights, findings)).map_err(not_set_up)
    }

    pub(super) async fn admit_hooks(
        &self,
        call: Arc<ToolCall>,
        findings: &Findings,
    ) -> Result<(Wrapper, Permit), Fault> {
        let mut command = self.command(call, Rights::new(), findings);
        // A hook may stage what it has formatted.
        command.git = Some(GitWork { commands: vec![vec!["add".to_owned()]], ..GitWork::default() });
        command.ancestors.push(command.call.id.clone());
        let confiner = self.gate.0.confiner.clone();
        off_runtime("confining hooks", move || confiner.admit_hooks(&command.authority.context(), command))
            .await?
            .map_err(not_set_up)
    }

    pub(super) async fn refuse_writes(&self) -> Result<Wrapper, Fault> {
        let (gate, situation) = (self.gate.clone(), self.situation.clone());
        let lay_out = move || gate.0.confiner.without_writes(&gate.config(&situation).context);
        off_runtime("confining a command", lay_out).await?.map_err(|error| Fault(error.to_string()))
    }
}

fn not_set_up(error: interlock_confine::Error) -> Fault {
    Fault(format!("the sandbox could not be set up: {error}"))
}
