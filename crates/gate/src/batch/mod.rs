//! The calls of one assistant message: proposed, decided, started and finished.
//!
//! `propose` sends them for `review` together. `decide` takes each to policy, by way of `passes` and `ask`, and
//! `count` tells the breaker. A host takes an allowed one through its `steps`, while `life` follows it,
//! `checkpoint` records around it, and `confined` puts it in the sandbox.

pub(crate) mod ask;
mod checkpoint;
mod confined;
mod count;
mod decide;
mod life;
pub(crate) mod passes;
mod propose;
mod review;
mod slots;
pub(crate) mod steps;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use interlock_types::model::Pending;
use interlock_types::{Findings, ToolCall};
use parking_lot::Mutex;
use tokio_util::sync::{CancellationToken, DropGuard};

use self::checkpoint::Checkpoint;
use self::life::Life;
use self::slots::{Slot, State};
use crate::confine::authority::Touched;
use crate::confine::granted::Earlier;
use crate::host::fault::off_runtime;
use crate::{Config, Fault, Gate, Outcome, Situation};

/// An open batch. Dropping it cancels its reviews and prompts.
pub struct Batch {
    inner: Arc<Inner>,
    _cancel_on_drop: DropGuard,
}

struct Inner {
    gate: Gate,
    situation: Situation,
    /// Ends the waits for decisions.
    cancel: CancellationToken,
    /// Also ends confined commands and their judging, which may outlast the decisions.
    abort: CancellationToken,
    /// If its calls stand for a confined command's requests or changes: the config from before that command.
    judging_under: Option<Arc<Config>>,
    /// How often confined commands had ended when it was opened.
    rounds_seen: u64,
    /// Held for a whole decision, so that each call knows what became of those before it.
    state: Arc<tokio::sync::Mutex<State>>,
    withdrawn: Mutex<Vec<String>>,
    life: Mutex<Life>,
    /// As of its opening, so that a sibling's request changes no call's findings.
    earlier: Mutex<Earlier>,
    touched: Arc<Mutex<Touched>>,
    /// Taken only on threads that may block.
    checkpoint: Mutex<Checkpoint>,
    has_recorded_early: AtomicBool,
    /// Ties its records in the audit log to its checkpoint, which has no number until a call starts.
    mark: OnceLock<String>,
}

impl Batch {
    pub(crate) fn open(gate: Gate, calls: Vec<ToolCall>, situation: Situation) -> Self {
        Self::new(gate, calls, situation, CancellationToken::new(), None)
    }

    pub(crate) fn open_to_judge(
        gate: Gate,
        situation: Situation,
        abort: &CancellationToken,
        config: Arc<Config>,
    ) -> Self {
        Self::new(gate, Vec::new(), situation, abort.child_token(), Some(config))
    }

    fn new(
        gate: Gate,
        calls: Vec<ToolCall>,
        situation: Situation,
        abort: CancellationToken,
        judging_under: Option<Arc<Config>>,
    ) -> Self {
        let slots = calls.into_iter().map(|call| Slot::new(Arc::new(call))).collect();
        let state = Arc::new(tokio::sync::Mutex::new(State { slots, ..State::default() }));
        let (cancel, rounds_seen) = (abort.child_token(), gate.0.confiner.scheduler.rounds());
        let (withdrawn, life, touched, checkpoint, has_recorded_early) = Default::default();
        let inner = Arc::new(Inner {
            earlier: Mutex::new(gate.0.granted.earlier()),
            touched,
            gate,
            situation,
            cancel: cancel.clone(),
            abort,
            judging_under,
            rounds_seen,
            state,
            withdrawn,
            life,
            checkpoint,
            has_recorded_early,
            mark: OnceLock::new(),
        });
        // Locked before the task starts, so that no decision gets ahead of it.
        if let Ok(mut state) = inner.state.clone().try_lock_owned()
            && !state.slots.is_empty()
        {
            let inner = inner.clone();
            tokio::spawn(async move {
                // A fault here costs only the head start: each call is classified again when it is presented.
                if let Some(Err(fault)) = inner.cancel.run_until_cancelled(inner.review_proposed(&mut state)).await {
                    tracing::warn!(%fault, "review did not start early");
                }
            });
        }
        Self { inner, _cancel_on_drop: cancel.drop_guard() }
    }

    /// Decides a call as the host now presents it. Its input may differ from what the batch was opened with.
    pub async fn decide(&self, call: ToolCall) -> Outcome {
        self.decision(call).await
    }

    // Boxed, or each host's crate would compile all of it again.
    #[inline(never)]
    fn decision(&self, call: ToolCall) -> Pending<'_, Outcome> {
        Box::pin(self.inner.decide(Arc::new(call)))
    }

    /// Says that the host will not run this call after all, so that no sibling's assessment counts on it.
    pub fn withdraw(&self, call_id: &str) {
        self.inner.withdrawn.lock().push(call_id.to_owned());
    }

    /// Denies every call that is still waiting, and all that follow.
    pub fn cancel(&self) {
        self.inner.abort.cancel();
    }

    /// Ends the batch, and counts it for the breaker if nothing has yet.
    pub async fn close(&self) {
        self.inner.cancel.cancel();
        self.inner.count_if_clean(&mut *self.inner.state.lock().await).await;
    }
}

impl Inner {
    async fn classify(
        &self,
        config: &Arc<Config>,
        call: &Arc<ToolCall>,
        siblings: Arc<[Arc<ToolCall>]>,
    ) -> Result<Findings, Fault> {
        self.fit(config, call, self.gate.0.actors.classify(config, call, siblings, false).await?).await
    }

    /// The findings, with facts, among them what undo would not cover.
    async fn investigate(
        &self,
        config: &Arc<Config>,
        call: &Arc<ToolCall>,
        siblings: Arc<[Arc<ToolCall>]>,
    ) -> Result<Findings, Fault> {
        let mut findings =
            self.fit(config, call, self.gate.0.actors.classify(config, call, siblings, true).await?).await?;
        if findings.targets.is_empty() || self.is_judging() || !self.gate.0.recorder.is_on(config) {
            return Ok(findings);
        }
        let (config, call) = (config.clone(), call.clone());
        off_runtime("checking what undo covers", move || {
            config.add_coverage_facts(&call, &mut findings);
            findings
        })
        .await
    }

    async fn config(&self) -> Result<Arc<Config>, Fault> {
        match &self.judging_under {
            Some(config) => Ok(config.clone()),
            None => self.gate.load_config(&self.situation).await,
        }
    }

    fn is_judging(&self) -> bool {
        self.judging_under.is_some()
    }
}
