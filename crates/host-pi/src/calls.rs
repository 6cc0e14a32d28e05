//! Groups Pi's calls into batches, and turns outcomes into verdicts.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use interlock_gate::{Batch, Situation};
use interlock_types::{Basis, Decision, ToolCall};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::link::{Link, locked};
use crate::session::Session;
use crate::wire::{Call, FromGate, State};

/// Nested calls arrive one by one. Those with less than this between them count as having arrived together.
const NESTED_PAUSE: Duration = Duration::from_millis(5);
const NESTED_BATCH: usize = 64;
const CALLS_IN_FLIGHT: usize = 1_024;

pub(crate) struct Calls {
    current: Mutex<Option<Arc<Batch>>>,
    /// Nested calls that wait for company, by their parent.
    arriving: Mutex<HashMap<String, Vec<(ToolCall, Verdict)>>>,
    nested: Mutex<Vec<Weak<Batch>>>,
    in_flight: Arc<Semaphore>,
}

impl Default for Calls {
    fn default() -> Self {
        let in_flight = Arc::new(Semaphore::new(CALLS_IN_FLIGHT));
        Self { current: Mutex::default(), arriving: Mutex::default(), nested: Mutex::default(), in_flight }
    }
}

impl Calls {
    pub(crate) fn withdraw(&self, call_id: &str) {
        locked(&self.current).iter().for_each(|batch| batch.withdraw(call_id));
    }

    pub(crate) async fn close(&self) {
        let current = locked(&self.current).take();
        if let Some(batch) = current {
            batch.close().await;
        }
    }

    pub(crate) fn cancel(&self) {
        locked(&self.arriving).clear();
        let nested: Vec<_> = locked(&self.nested).iter().filter_map(Weak::upgrade).collect();
        locked(&self.current).iter().chain(&nested).for_each(|batch| batch.cancel());
    }
}

pub(crate) fn refusal(id: u32, cause: &str) -> FromGate {
    FromGate::Block { id, reason: format!("Interlock blocked this call, and nothing ran: {cause}."), abort: false }
}

/// Pi's wait for one call. It is answered exactly once: with a block, if it is dropped first.
struct Verdict {
    link: Link,
    id: u32,
    answer: Option<FromGate>,
    _in_flight: OwnedSemaphorePermit,
}

impl Drop for Verdict {
    fn drop(&mut self) {
        self.link.send(self.answer.take().unwrap_or_else(|| refusal(self.id, "the gate stopped before it decided")));
    }
}

impl Session {
    pub(crate) async fn open_batch(self: &Arc<Self>, calls: Vec<Call>, state: &State) {
        self.calls.close().await;
        self.screen.start_message();
        if !self.bypassed.load(Ordering::SeqCst) {
            // Pi never presents a call to a tool that it does not know.
            let known = calls.into_iter().filter(|call| call.source.is_some());
            let calls = known.map(|call| self.tools.describe_live(call, state)).collect();
            *locked(&self.calls.current) = Some(Arc::new(self.gate.open(calls, self.situation(state))));
        }
    }

    pub(crate) fn present(self: &Arc<Self>, id: u32, call: Call, parent: Option<String>, state: &State) {
        if self.bypassed.load(Ordering::SeqCst) {
            return self.link.send(FromGate::Allow { id, lock: false });
        }
        let Ok(_in_flight) = self.calls.in_flight.clone().try_acquire_owned() else {
            return self
                .link
                .send(refusal(id, &format!("{CALLS_IN_FLIGHT} calls are already waiting, which is the limit")));
        };
        let verdict = Verdict { link: self.link.clone(), id, answer: None, _in_flight };
        let (session, call, situation) = (self.clone(), self.tools.describe_live(call, state), self.situation(state));
        let Some(parent) = parent else {
            let mut current = locked(&self.calls.current);
            let batch = current.get_or_insert_with(|| Arc::new(self.gate.open(Vec::new(), situation))).clone();
            tokio::spawn(async move { session.decide(&batch, call, verdict).await });
            return;
        };
        let mut arriving = locked(&self.calls.arriving);
        let group = arriving.entry(parent.clone()).or_default();
        group.push((call, verdict));
        if group.len() == 1 {
            tokio::spawn(session.decide_nested(parent, situation));
        }
    }

    async fn decide_nested(self: Arc<Self>, parent: String, mut situation: Situation) {
        let count = || locked(&self.calls.arriving).get(&parent).map_or(0, Vec::len);
        let mut seen = 0;
        while seen < count() && seen < NESTED_BATCH {
            seen = count();
            tokio::time::sleep(NESTED_PAUSE).await;
        }
        let group = locked(&self.calls.arriving).remove(&parent).unwrap_or_default();
        // A result in the transcript belongs to the outermost call, and Pi numbers the inner ones under its id.
        situation.parent_call = parent.split('/').next().map(str::to_owned);
        let batch = Arc::new(self.gate.open(group.iter().map(|(call, _)| call.clone()).collect(), situation));
        {
            let mut nested = locked(&self.calls.nested);
            nested.retain(|batch| batch.strong_count() > 0);
            nested.push(Arc::downgrade(&batch));
        }
        for (call, verdict) in group {
            self.decide(&batch, call, verdict).await;
        }
        batch.close().await;
    }

    async fn decide(&self, batch: &Batch, call: ToolCall, mut verdict: Verdict) {
        let outcome = batch.decide(call).await;
        self.screen.show_outcome(&outcome);
        let id = verdict.id;
        verdict.answer = Some(match outcome.decision {
            Decision::Allow(grant) => FromGate::Allow { id, lock: grant.basis != Basis::Scope },
            Decision::Deny(denial) => FromGate::Block { id, reason: denial.message, abort: outcome.abort_run },
            Decision::Ask(_) => refusal(id, "it needs approval, and nobody was asked"),
        });
    }
}
