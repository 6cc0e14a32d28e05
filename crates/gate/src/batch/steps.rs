//! The steps of a call that is to run: [`Allowed`], [`Started`], [`Running`]. Each can be had only from the one before.

use std::path::PathBuf;
use std::sync::Arc;

use interlock_confine::{Permit, Wrapper};
use interlock_types::text::listed;
use interlock_types::{Basis, Confinement, Decision, Denial, Findings, Grant, Right, Rights, Route, ToolCall};
use serde_json::Value;

use super::slots::only_reads;
use super::{Batch, Inner};
use crate::confine::Unavailable;
use crate::host::fault::off_runtime;
use crate::{Fault, Notice, Outcome, Output};

/// Ends its call when it is dropped, so that no fault leaves other calls waiting.
struct Handle {
    batch: Arc<Inner>,
    call: Arc<ToolCall>,
    confinement: Option<Confinement>,
    findings: Findings,
    ran: bool,
}

impl Drop for Handle {
    fn drop(&mut self) {
        // With no runtime left, nothing can be recorded.
        if tokio::runtime::Handle::try_current().is_ok() {
            self.batch.finish(&self.call, self.ran);
        }
    }
}

/// A call that may run. Dropping it says that it will not.
#[must_use]
pub struct Allowed(Handle);

/// A call that was checked again, and whose project was recorded. Dropping it says that it will not run.
#[must_use]
pub struct Started(Handle);

/// A call that the host is running. Dropping it says that it ran.
#[must_use]
pub struct Running {
    // Before the handle, so that it is revoked first.
    permit: Option<Permit>,
    handle: Handle,
}

impl Batch {
    /// Like [`Batch::decide`], for a host that reports each call's start and end. An ask that is left to the host gives
    /// an [`Allowed`] too.
    pub async fn decide_to_run(&self, call: ToolCall) -> (Outcome, Option<Allowed>) {
        let outcome = self.decide(call).await;
        let confinement = match &outcome.decision {
            Decision::Allow(grant) => grant.confinement.clone(),
            Decision::Ask(_) => None,
            Decision::Deny(_) => return (outcome, None),
        };
        let mut findings = outcome.findings.clone().unwrap_or_else(|| Findings::new(Route::Review));
        if let Decision::Allow(Grant { basis: Basis::Person, rating, .. }) = &outcome.decision {
            findings.accepted = rating.as_ref().map(|rating| rating.level);
        }
        let handle =
            Handle { batch: self.inner.clone(), call: outcome.call.clone(), confinement, findings, ran: false };
        (outcome, Some(Allowed(handle)))
    }

    /// For a host that holds calls back until their siblings are decided: starts `next`, and the unfinished ones again.
    ///
    /// On an error, none of them may run.
    pub async fn start_with_held(&self, next: Option<Allowed>) -> Result<Option<Started>, Denial> {
        let calls = self.inner.life.lock().unfinished();
        self.inner.start(&calls).await?;
        Ok(next.map(|allowed| Started(allowed.0)))
    }

    /// How many allowed calls have not finished.
    pub fn unfinished(&self) -> usize {
        self.inner.life.lock().unfinished().len()
    }

    /// For a command that the person runs in the sandbox themselves. It runs whatever becomes of the rights that it asks for.
    pub async fn confine_for_person(&self, call: ToolCall) -> Result<Allowed, Unavailable> {
        let (batch, call) = (self.inner.clone(), Arc::new(call));
        let config = batch.config().await?;
        if !config.settings.checkpoints {
            let why = "checkpoints is false, and nothing runs confined that can't be undone";
            return Err(Unavailable::RuledOut(why.to_owned()));
        }
        batch.gate.0.confiner.status(&config.context).await?;
        let findings = batch.gate.0.actors.classify(&config, &call, Arc::new([]), false).await?;
        let (mut findings, is_free) =
            (findings, |right: &Right| *right == Right::Git || config.classifier.is_ruled(right));
        if !findings.rights.iter().all(is_free) {
            // Another harness's agent may have written the text.
            match self.decide_to_run((*call).clone()).await {
                (_, Some(allowed)) if matches!(allowed.0.confinement, Some(Confinement::Sandbox(_))) => {
                    return Ok(allowed);
                }
                (outcome, _) => {
                    let refused: Vec<_> =
                        findings.rights.iter().filter(|it| !is_free(it)).map(Right::to_string).collect();
                    let why = if let Decision::Deny(denial) = &outcome.decision { denial.why.as_str() } else { "" };
                    (batch.gate.0.notify)(Notice::Warning(format!("it runs without {}: {why}", listed(&refused, 4))));
                }
            }
            findings.rights.retain(is_free);
        }
        let confinement = Some(Confinement::Sandbox(findings.rights.clone()));
        batch.life.lock().note_confined(call.clone());
        Ok(Allowed(Handle { batch, call, confinement, findings, ran: false }))
    }
}

impl Allowed {
    /// Says that the call starts now. One that was decided before a prompt or a review is checked again.
    ///
    /// With [`Options::checkpoints`](crate::Options::checkpoints), what it can change is recorded first.
    pub async fn start(self) -> Result<Started, Denial> {
        self.0.batch.start(std::slice::from_ref(&self.0.call)).await?;
        Ok(Started(self.0))
    }
}

impl Started {
    /// How to run the call, if its grant has terms. On an error it must not run.
    pub async fn wrap(self) -> Result<(Running, Option<Wrapper>), Denial> {
        let (mut handle, refusal) = (self.0, |fault: Fault| interlock_policy::failure(&fault.0));
        let Handle { batch, call, findings, .. } = &handle;
        let admitted = |(wrapper, permit)| (Some(wrapper), Some(permit));
        let terms = match &handle.confinement {
            None => Ok((None, None)),
            Some(Confinement::NoWrites) => batch.refuse_writes().await.map(|wrapper| (Some(wrapper), None)),
            Some(Confinement::Sandbox(rights)) => batch.admit(call.clone(), rights.clone(), findings).map(admitted),
            Some(Confinement::Hooks) => batch.admit_hooks(call.clone(), findings).await.map(admitted),
        };
        let (wrapper, permit) = terms.map_err(refusal)?;
        handle.ran = true;
        Ok((Running { permit, handle }, wrapper))
    }

    /// For a process that exits before the call runs. Another ends it with [`finish_batch`](crate::finish_batch).
    pub fn hand_over(self) {
        std::mem::forget(self);
    }
}

impl Running {
    /// Whether the agent must not go on until [`Running::conclude`] has answered.
    pub fn is_judged(&self) -> bool {
        self.permit.is_some()
    }

    /// Whether the call is known to change nothing.
    pub fn only_reads(&self) -> bool {
        only_reads(&self.handle.call, &self.handle.findings)
    }

    /// Waits until a confined command's effects are judged, and masks the secrets in the call's result. Gives that
    /// (null after a fault),
    /// and a note for the agent if one is due. `saved` is a file in the temp folder where the host put all of it.
    pub async fn conclude(mut self, mut result: Value, saved: Option<PathBuf>) -> (Value, Option<String>) {
        let mut notes = Vec::new();
        if let Some(permit) = self.permit.take() {
            notes.extend(permit.conclude(&result.to_string()).await);
        }
        let Handle { batch, call, confinement, findings, .. } = &self.handle;
        let (batch, call, is_masked) = (batch.clone(), call.clone(), !findings.shows_private);
        let rights = match confinement {
            Some(Confinement::Sandbox(rights)) => Some(rights.clone()),
            _ => (findings.route <= Route::Proven).then(Rights::new),
        };
        let masked = off_runtime("masking", move || {
            let (parts, config) = (&batch.gate.0, batch.gate.config(&batch.situation));
            let output = Output { content: &mut result, saved: saved.as_deref() };
            let note = if is_masked { parts.masks.apply(&config, &call, rights.as_ref(), output) } else { None };
            if let Some(saved) = saved.filter(|_| parts.confiner.is_wanted() && is_masked) {
                parts.confiner.temp.adopt(&config.context, &saved);
            }
            (result, note)
        });
        let (result, note) = masked.await.unwrap_or_default();
        notes.extend(note);
        (result, (!notes.is_empty()).then(|| notes.join("\n")))
    }

    /// Says that the call is over, and whether it ran.
    pub fn finish(mut self, ran: bool) {
        self.handle.ran = ran;
    }
}
