//! The steps of a call that is to run: [`Allowed`], [`Started`], [`Running`]. Each can be had only from the one before.

use std::path::PathBuf;
use std::sync::Arc;

use interlock_confine::{Permit, Wrapper};
use interlock_types::{Confinement, Decision, Denial, Needs, ToolCall};

use super::slots::only_reads;
use super::{Batch, Inner};
use crate::confine::Unavailable;
use crate::{Fault, Outcome};

/// Ends its call when it is dropped, so that no fault leaves other calls waiting.
struct Handle {
    batch: Arc<Inner>,
    call: Arc<ToolCall>,
    confinement: Option<Confinement>,
    only_reads: bool,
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
            Decision::Allow(grant) => grant.confinement,
            Decision::Ask(_) => None,
            Decision::Deny(_) => return (outcome, None),
        };
        let only_reads = outcome.findings.as_ref().is_some_and(|findings| only_reads(&outcome.call, findings));
        let handle =
            Handle { batch: self.inner.clone(), call: outcome.call.clone(), confinement, only_reads, ran: false };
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

    /// For a command that the person runs in the sandbox themselves, so that there is nothing to decide.
    pub async fn confine_for_person(&self, call: ToolCall) -> Result<Allowed, Unavailable> {
        let (batch, call) = (self.inner.clone(), Arc::new(call));
        let config = batch.config().await?;
        if !config.settings.checkpoints {
            let why = "checkpoints is false, and nothing runs confined that can't be undone";
            return Err(Unavailable::RuledOut(why.to_owned()));
        }
        batch.gate.0.confiner.status(&config.context).await?;
        let findings = batch.gate.0.actors.classify(&config, &call, Arc::new([]), false).await?;
        let writes_git = findings.needs == Needs::SandboxWithGit && findings.private.is_none();
        let confinement = Some(if writes_git { Confinement::SandboxWithGit } else { Confinement::Sandbox });
        batch.life.lock().note_confined(call.clone());
        Ok(Allowed(Handle { batch, call, confinement, only_reads: false, ran: false }))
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
        let (wrapper, permit) = match handle.confinement {
            None => (None, None),
            Some(Confinement::NoWrites) => (Some(handle.batch.refuse_writes().await.map_err(refusal)?), None),
            Some(terms) => {
                let admitted = handle.batch.admit(handle.call.clone(), terms == Confinement::SandboxWithGit);
                admitted.map(|(wrapper, permit)| (Some(wrapper), Some(permit))).map_err(refusal)?
            }
        };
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
        self.handle.only_reads
    }

    /// Waits until a confined command's effects are judged, finishes it, and gives a note for the agent if one is due.
    ///
    /// `saved` is a file in the temp folder where the host put the whole output.
    pub async fn conclude(self, output: String, saved: Option<PathBuf>) -> Option<String> {
        let batch = &self.handle.batch;
        if let Some(saved) = saved {
            batch.gate.adopt_temp_file(batch.situation.clone(), saved).await;
        }
        let note = self.permit?.conclude(output).await;
        drop(self.handle);
        note
    }

    /// Says that the call is over, and whether it ran.
    pub fn finish(mut self, ran: bool) {
        self.handle.ran = ran;
    }
}
