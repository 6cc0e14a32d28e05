//! Groups Pi's calls into batches, and follows each to its end.

mod nested;
mod verdict;
mod wrapped;

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use interlock_gate::{Batch, Outcome};
use interlock_types::{Basis, Decision, Fate, ToolCall};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::Semaphore;

use self::verdict::Verdict;
pub(crate) use self::verdict::refusal;
use crate::pi::tools::LiveCall;
use crate::pipe::wire::{Call, FromGate, Level, OUTCOME_ENTRY, State};
use crate::session::Session;

const CALLS_IN_FLIGHT: usize = 1_024;

pub(crate) struct Calls {
    session: Arc<Session>,
    batches: Mutex<Batches>,
    in_flight: Arc<Semaphore>,
}

#[derive(Default)]
struct Batches {
    current: Option<Arc<Batch>>,
    /// Nested calls that wait for others to share a review with, by their parent.
    arriving: HashMap<String, Vec<(ToolCall, Verdict)>>,
    nested: Vec<Weak<Batch>>,
    /// The batch of each nested call that is running.
    running: HashMap<String, Arc<Batch>>,
}

impl Calls {
    pub(crate) fn new(session: Arc<Session>) -> Arc<Self> {
        Arc::new(Self { session, batches: Mutex::default(), in_flight: Arc::new(Semaphore::new(CALLS_IN_FLIGHT)) })
    }

    pub(crate) async fn open(&self, calls: Vec<Call>, state: &State) {
        self.close().await;
        let session = &self.session;
        session.screen.start_message();
        if !session.bypassed.load(Ordering::SeqCst) {
            // Pi never presents a call to a tool that it does not know.
            let known = calls.into_iter().filter(|call| call.source.is_some());
            let calls = known.map(|call| session.tools.describe_live(call, state).call).collect();
            self.batches.lock().current = Some(Arc::new(session.gate.open(calls, session.situation(state))));
        }
    }

    pub(crate) fn present(self: &Arc<Self>, id: u32, call: Call, parent: Option<String>, state: &State) {
        let session = &self.session;
        if session.bypassed.load(Ordering::SeqCst) {
            return session.link.send(FromGate::Allow { id, lock: false, command: None, path: None, judged: false });
        }
        let Ok(in_flight) = self.in_flight.clone().try_acquire_owned() else {
            let why = format!("{CALLS_IN_FLIGHT} calls are already waiting, which is the limit");
            return session.link.send(refusal(id, &why));
        };
        let LiveCall { call, path } = session.tools.describe_live(call, state);
        let verdict = Verdict::new(session.link.clone(), id, path, in_flight);
        let situation = session.situation(state);
        if let Some(parent) = parent {
            return self.present_nested(parent, call, verdict, situation);
        }
        let open = || Arc::new(session.gate.open(Vec::new(), situation));
        let (this, batch) = (self.clone(), self.batches.lock().current.get_or_insert_with(open).clone());
        tokio::spawn(async move { this.decide_with_siblings(&batch, call, verdict).await });
    }

    /// This may be the last call that Pi presents, so it and the siblings before it may all start next.
    async fn decide_with_siblings(&self, batch: &Batch, call: ToolCall, verdict: Verdict) {
        let mut outcome = self.decide(batch, call).await;
        // Pi holds allowed calls back until it has presented every sibling.
        let starting = batch.unfinished();
        let has_siblings = starting.len() > usize::from(matches!(outcome.decision, Decision::Allow(_)));
        if let Err(denial) = batch.start(&starting).await {
            // An allow can't be taken back from Pi. Only ending the run keeps the siblings from starting.
            if has_siblings {
                let why = denial.message.lines().next().unwrap_or_default();
                self.session.screen.notify(Level::Warning, &format!("{why} The run was stopped."));
            }
            (outcome.decision, outcome.abort_run) = (Decision::Deny(denial), outcome.abort_run || has_siblings);
        }
        self.answer(batch, verdict, outcome).await;
    }

    async fn decide(&self, batch: &Batch, call: ToolCall) -> Outcome {
        let outcome = batch.decide(call).await;
        self.session.remember();
        self.session.screen.show_outcome(&outcome);
        outcome
    }

    async fn answer(&self, batch: &Batch, verdict: Verdict, mut outcome: Outcome) {
        let (id, path) = (verdict.id, verdict.path.clone());
        let wrapper = batch.wrapper(&outcome).await.unwrap_or_else(|denial| {
            outcome.decision = Decision::Deny(denial);
            None
        });
        let wrap = |wrapper| wrapped::wrapped(wrapper, outcome.call.shell_command().ok_or("it is no shell command")?);
        let command = match wrapper.as_ref().map(wrap).transpose() {
            Ok(command) => command,
            Err(why) => return verdict.send(refusal(id, &why)),
        };
        let judged = wrapper.is_some_and(|wrapper| wrapper.is_judged);
        verdict.send(match outcome.decision {
            Decision::Allow(grant) => FromGate::Allow { id, lock: grant.basis != Basis::Scope, command, path, judged },
            Decision::Deny(denial) => {
                if outcome.abort_run && !self.session.start.has_ui {
                    self.session.link.send(FromGate::Fail);
                }
                let data = json!({ "call": outcome.call.id, "fate": Fate::from(denial.cause) });
                self.session.link.send(FromGate::Keep { kind: OUTCOME_ENTRY.to_owned(), data });
                FromGate::Block {
                    id,
                    reason: denial.message,
                    abort: self.session.wants_stop.swap(false, Ordering::SeqCst) || outcome.abort_run,
                }
            }
            Decision::Ask(_) => refusal(id, "it needs approval, and nobody was asked"),
        });
    }

    /// Pi holds the result back until the answer comes, so the agent never goes on ahead of the judging.
    pub(crate) fn conclude(&self, id: u32, call_id: String, output: String, saved: Option<String>) {
        let (session, batch) = {
            let batches = self.batches.lock();
            (self.session.clone(), batches.running.get(&call_id).or(batches.current.as_ref()).cloned())
        };
        let concluding = tokio::spawn(async move {
            let batch = batch?;
            if let Some(saved) = saved {
                batch.adopt_temp_file(saved.into()).await;
            }
            batch.conclude(&call_id, output).await
        });
        tokio::spawn(async move {
            let text = concluding.await.ok().flatten();
            session.link.send(FromGate::Note { id, text, abort: session.wants_stop.swap(false, Ordering::SeqCst) });
        });
    }

    pub(crate) fn finish(&self, call_id: &str, ran: bool) {
        let batches = &mut *self.batches.lock();
        if let Some(batch) = batches.running.remove(call_id).or(batches.current.clone()) {
            batch.finish(call_id, ran);
        }
    }

    pub(crate) async fn close(&self) {
        let current = self.batches.lock().current.take();
        if let Some(batch) = current {
            batch.close().await;
            self.session.remember();
        }
    }

    pub(crate) fn cancel(&self) {
        let batches = &mut *self.batches.lock();
        batches.arriving.clear();
        batches.nested.iter().filter_map(Weak::upgrade).chain(batches.current.clone()).for_each(|batch| batch.cancel());
    }
}
