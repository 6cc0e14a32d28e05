//! What happens to a call once it is allowed: it starts, and it finishes.

use std::sync::Arc;
use std::time::Instant;

use interlock_confine::Snapshot;
use interlock_types::{Action, Basis, Decision, Denial, Fate, Findings, Route, ToolCall};

use super::Inner;
use super::slots::only_reads;
use crate::{Fault, Outcome};

/// Apart from the slots, which stay locked during a prompt while other calls may finish.
#[derive(Default)]
pub(super) struct Life {
    /// The allowed calls that have not finished. Each is known by its address, since siblings may share an id.
    granted: Vec<Granted>,
    /// When the last prompt was answered.
    pub(super) last_wait: Option<Instant>,
    pub(super) snapshot: Option<Snapshot>,
    /// Whether a call was let change the project with no model and no person looking at it.
    pub(super) has_unreviewed_change: bool,
}

struct Granted {
    call: Arc<ToolCall>,
    findings: Findings,
    /// Whether the batch has waited for a model or the person since the findings were last checked.
    is_stale: bool,
    is_confined: bool,
    shares_temp: bool,
    /// Held from its start, to keep confined commands waiting.
    running: Option<interlock_confine::Running>,
}

impl Granted {
    fn new(call: Arc<ToolCall>, findings: Findings, is_confined: bool) -> Self {
        Self { call, findings, is_stale: false, is_confined, shares_temp: false, running: None }
    }

    fn only_reads(&self) -> bool {
        only_reads(&self.call, &self.findings)
    }
}

fn is_among(call: &Arc<ToolCall>, calls: &[Arc<ToolCall>]) -> bool {
    calls.iter().any(|other| Arc::ptr_eq(other, call))
}

impl Life {
    pub(super) fn note_wait(&mut self) {
        for granted in &mut self.granted {
            granted.is_stale = true;
        }
    }

    /// The person may have edited files while the prompt was open.
    pub(super) fn note_answer(&mut self) {
        (self.last_wait, self.snapshot) = (Some(Instant::now()), None);
    }

    pub(super) fn note_decided(&mut self, outcome: &Outcome, shares_temp: bool) {
        let is_confined = match &outcome.decision {
            Decision::Allow(grant) => grant.rights().is_some(),
            // An ask is left only when the host asks for itself, and may then run the call.
            Decision::Ask(_) => false,
            Decision::Deny(_) => return,
        };
        let is_unreviewed = matches!(&outcome.decision, Decision::Allow(grant) if !matches!(grant.basis, Basis::Model | Basis::Rule | Basis::Person));
        self.has_unreviewed_change |=
            is_unreviewed && outcome.findings.as_ref().is_some_and(|it| !only_reads(&outcome.call, it));
        let granted =
            outcome.findings.clone().map(|findings| Granted::new(outcome.call.clone(), findings, is_confined));
        self.granted.extend(granted.map(|granted| Granted { shares_temp: shares_temp && !is_confined, ..granted }));
    }

    pub(super) fn note_confined(&mut self, call: Arc<ToolCall>) {
        self.granted.push(Granted::new(call, Findings::new(Route::Review), true));
    }

    pub(super) fn is_confined(&self, call: &Arc<ToolCall>) -> bool {
        self.granted.iter().any(|granted| granted.is_confined && Arc::ptr_eq(&granted.call, call))
    }

    pub(super) fn unfinished(&self) -> Vec<Arc<ToolCall>> {
        self.granted.iter().map(|granted| granted.call.clone()).collect()
    }

    fn named(&mut self, calls: &[Arc<ToolCall>]) -> impl Iterator<Item = &mut Granted> {
        self.granted.iter_mut().filter(move |granted| is_among(&granted.call, calls))
    }
}

impl Inner {
    pub(super) async fn start(self: &Arc<Self>, calls: &[Arc<ToolCall>]) -> Result<(), Denial> {
        self.wait_for_confined(calls).await;
        let changing =
            self.life.lock().named(calls).filter(|one| !one.only_reads()).map(|one| one.call.clone()).collect();
        if !self.record_start(changing).await && self.life.lock().named(calls).any(|one| one.is_confined) {
            return Err(interlock_policy::failure(
                "no checkpoint could be saved; make the call again to have it reviewed",
            ));
        }
        match self.find_changed(calls).await {
            Ok(None) => Ok(()),
            Ok(Some(now)) => Err(interlock_policy::changed_before_start(&now)),
            Err(fault) => Err(interlock_policy::failure(&fault.0)),
        }
    }

    async fn wait_for_confined(&self, calls: &[Arc<ToolCall>]) {
        let scheduler = &self.gate.0.confiner.scheduler;
        let is_new = |granted: &&mut Granted| !granted.is_confined && granted.running.is_none();
        let new: Vec<_> = self.life.lock().named(calls).filter(is_new).map(|one| one.call.clone()).collect();
        for call in new {
            let running = scheduler.enter_unconfined(call.id.clone()).await;
            if let Some(granted) = self.life.lock().named(&[call]).find(is_new) {
                // A confined command may have planted a link since the call was classified.
                granted.is_stale |= scheduler.rounds() != self.rounds_seen;
                granted.running = Some(running);
            }
        }
    }

    /// The present findings of a call that now touches something that it was not allowed to.
    async fn find_changed(&self, calls: &[Arc<ToolCall>]) -> Result<Option<Findings>, Fault> {
        let (stale, siblings): (Vec<_>, Arc<[_]>) = {
            let granted = &mut self.life.lock().granted;
            let is_due = |granted: &&Granted| granted.is_stale && is_among(&granted.call, calls);
            let stale = granted.iter().filter(is_due).map(|one| (one.call.clone(), one.findings.clone()));
            (stale.collect(), granted.iter().map(|one| one.call.clone()).collect())
        };
        if stale.is_empty() {
            return Ok(None);
        }
        let config = self.config().await?;
        for (call, findings) in &stale {
            let now = self.classify(&config, call, siblings.clone()).await?;
            let is_no_worse = now.route <= findings.route.min(Route::Trusted)
                && now.private <= findings.private
                && now.permission.as_ref().is_none_or(|rule| rule.action == Action::Allow);
            if !is_no_worse && !now.agrees_with(findings) {
                return Ok(Some(now));
            }
        }
        let granted = &mut self.life.lock().granted;
        granted.iter_mut().for_each(|granted| granted.is_stale &= !is_among(&granted.call, calls));
        Ok(None)
    }

    pub(super) fn finish(self: &Arc<Self>, call: &Arc<ToolCall>, ran: bool) {
        if !ran {
            self.withdrawn.lock().push(call.id.clone());
        }
        let granted = self.life.lock().granted.extract_if(.., |granted| Arc::ptr_eq(&granted.call, call)).next();
        let Some(granted) = granted else { return };
        self.gate.0.conversation.note_end(&call.id, if ran { Fate::Ran } else { Fate::NotRun });
        if !granted.only_reads() {
            self.record_end(granted.call.clone());
        }
        if granted.shares_temp && ran {
            let (this, saving) = (self.clone(), self.gate.0.recorder.start_saving());
            tokio::task::spawn_blocking(move || {
                this.gate.0.confiner.temp.after_unconfined(&this.gate.config(&this.situation).context, &granted.call);
                drop((granted, saving));
            });
        }
    }
}
