//! Groups Pi's calls into batches, and follows each to its end.

mod nested;
mod table;
mod verdict;
mod wrapped;

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use interlock_gate::{Allowed, Batch, Narrowing, Outcome, Started};
use interlock_types::{Basis, Decision, Denial, Fate, ToolCall};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use self::table::{Stage, Table};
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
    table: Table,
    /// What the agent is told with the result of a narrowed search, by the call's id.
    notes: HashMap<String, String>,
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
            let calls = known.map(|call| self.describe(call, state).0.call).collect();
            self.batches.lock().current = Some(Arc::new(session.gate.open(calls, session.situation(state))));
        }
    }

    /// Pi's search takes one glob, so only a search that has none can be narrowed.
    fn describe(&self, mut call: Call, state: &State) -> (LiveCall, Option<Narrowing>) {
        let session = &self.session;
        if call.source.as_deref() != Some("builtin:grep")
            || call.input.get("glob").is_some_and(|glob| glob.as_str().is_some_and(|it| !it.is_empty()))
        {
            return (session.tools.describe_live(call, state), None);
        }
        let whole = session.tools.describe_live(call.clone(), state);
        let narrowing = session.gate.config(&session.situation(state)).narrowing(&whole.call);
        let Some((input, narrowing)) = call.input.as_object_mut().zip(narrowing) else { return (whole, None) };
        input.insert("glob".to_owned(), narrowing.glob.as_str().into());
        (session.tools.describe_live(call, state), Some(narrowing))
    }

    pub(crate) fn present(self: &Arc<Self>, id: u32, call: Call, parent: Option<String>, state: &State) {
        let session = &self.session;
        if session.bypassed.load(Ordering::SeqCst) {
            return session.link.send(FromGate::Allow {
                id,
                lock: false,
                command: None,
                path: None,
                glob: None,
                untimed: false,
                judged: false,
            });
        }
        let Ok(in_flight) = self.in_flight.clone().try_acquire_owned() else {
            let why = format!("{CALLS_IN_FLIGHT} calls are already waiting, which is the limit");
            return session.link.send(refusal(id, &why));
        };
        let (LiveCall { call, path }, narrowing) = self.describe(call, state);
        let mut verdict = Verdict::new(session.link.clone(), id, path, in_flight);
        if let Some(Narrowing { glob, note }) = narrowing {
            verdict.glob = Some(glob);
            self.batches.lock().notes.insert(call.id.clone(), note);
        }
        let situation = session.situation(state);
        self.batches.lock().table.present(id, call.id.clone());
        if let Some(parent) = parent {
            return self.present_nested(parent, call, verdict, situation);
        }
        let open = || Arc::new(session.gate.open(Vec::new(), situation));
        let (this, batch) = (self.clone(), self.batches.lock().current.get_or_insert_with(open).clone());
        tokio::spawn(async move { this.decide_with_siblings(&batch, call, verdict).await });
    }

    /// This may be the last call that Pi presents, so it and the siblings before it may all start next.
    async fn decide_with_siblings(&self, batch: &Batch, call: ToolCall, verdict: Verdict) {
        let (mut outcome, allowed) = self.decide(batch, call).await;
        let has_siblings = batch.unfinished() > usize::from(allowed.is_some());
        let started = batch.start_with_held(allowed).await;
        // An allow can't be taken back from Pi. Only ending the run keeps the siblings from starting.
        if let (Err(denial), true) = (&started, has_siblings) {
            let why = denial.message.lines().next().unwrap_or_default();
            self.session.screen.notify(Level::Warning, &format!("{why} The run was stopped."));
            outcome.abort_run = true;
        }
        self.answer(verdict, outcome, started).await;
    }

    async fn decide(&self, batch: &Batch, call: ToolCall) -> (Outcome, Option<Allowed>) {
        let (outcome, allowed) = batch.decide_to_run(call).await;
        self.session.remember();
        self.session.screen.show_outcome(&outcome);
        (outcome, allowed)
    }

    async fn answer(&self, verdict: Verdict, outcome: Outcome, started: Result<Option<Started>, Denial>) {
        let (answer, stage) = match (started, &outcome.decision) {
            (Ok(Some(started)), Decision::Allow(grant)) => match started.wrap().await {
                Ok((running, wrapper)) => {
                    match wrapper.as_ref().map(|it| wrapped::wrapped(it, &outcome.call)).transpose() {
                        Ok(command) => {
                            let (id, path, judged) = (verdict.id, verdict.path.clone(), running.is_judged());
                            let lock = grant.basis != Basis::Scope;
                            let untimed = wrapper.is_some_and(|it| it.keeps_time);
                            (
                                FromGate::Allow {
                                    id,
                                    lock,
                                    command,
                                    path,
                                    glob: verdict.glob.clone(),
                                    untimed,
                                    judged,
                                },
                                Stage::Running(Box::new(running)),
                            )
                        }
                        Err(why) => {
                            running.finish(false);
                            (refusal(verdict.id, why), Stage::Denied)
                        }
                    }
                }
                Err(denial) => (self.block(verdict.id, &outcome, &denial), Stage::Denied),
            },
            (Err(denial), _) => (self.block(verdict.id, &outcome, &denial), Stage::Denied),
            (_, Decision::Deny(denial)) => (self.block(verdict.id, &outcome, denial), Stage::Denied),
            _ => (refusal(verdict.id, "it needs approval, and nobody was asked"), Stage::Denied),
        };
        self.batches.lock().table.answer(verdict.id, stage);
        verdict.send(answer);
    }

    fn block(&self, id: u32, outcome: &Outcome, denial: &Denial) -> FromGate {
        let session = &self.session;
        if outcome.abort_run && !session.start.has_ui {
            session.link.send(FromGate::Fail);
        }
        let data = json!({ "call": outcome.call.id, "fate": Fate::from(denial.cause) });
        session.link.send(FromGate::Keep { kind: OUTCOME_ENTRY.to_owned(), data });
        let abort = session.wants_stop.swap(false, Ordering::SeqCst) || outcome.abort_run;
        FromGate::Block { id, reason: denial.message.clone(), abort }
    }

    /// Pi holds the result back until the answer comes, so the agent never goes on ahead of the judging.
    pub(crate) fn conclude(&self, id: u32, call_id: &str, content: Value, saved: Option<String>) {
        let (session, running) = (self.session.clone(), self.batches.lock().table.take_to_conclude(call_id));
        let (for_masking, narrowed) = (session.clone(), self.batches.lock().notes.remove(call_id));
        let concluding = tokio::spawn(async move {
            match running {
                Some(running) => running.conclude(content, saved.map(Into::into)).await,
                None if for_masking.bypassed.load(Ordering::SeqCst) => (content, None),
                // An earlier gate allowed it, and died.
                None => for_masking.gate.mask_result(content, saved.map(Into::into)).await,
            }
        });
        tokio::spawn(async move {
            let (content, note) = concluding.await.unwrap_or_default();
            let note = narrowed.into_iter().chain(note).reduce(|first, second| format!("{first}\n{second}"));
            session.link.send(FromGate::Checked {
                id,
                content,
                note,
                abort: session.wants_stop.swap(false, Ordering::SeqCst),
            });
        });
    }

    pub(crate) fn finish(&self, call_id: &str, ran: bool) {
        let batches = &mut *self.batches.lock();
        // Another extension blocked it before it was presented.
        if let (false, false, Some(batch)) = (batches.table.finish(call_id, ran), ran, &batches.current) {
            batch.withdraw(call_id);
        }
    }

    pub(crate) async fn close(&self) {
        let current = {
            let batches = &mut *self.batches.lock();
            batches.table.clear();
            batches.notes.clear();
            batches.current.take()
        };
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
