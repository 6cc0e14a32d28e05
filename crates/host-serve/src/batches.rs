//! The batches that a client has open, and the question that it has been asked.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use interlock_gate::{Answer, Approver, Asking, Batch, Gate, Outcome, Situation, Verdict};
use interlock_types::model::Pending;
use interlock_types::{Entry, Workspace};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{Semaphore, oneshot};

use crate::outbox::Outbox;
use crate::protocol::{self, Describe};

const OPEN_BATCHES: u32 = 64;
const BATCH_CALLS: usize = 256;

#[derive(Default)]
struct State {
    open: HashMap<Value, Arc<Batch>>,
    /// The gate asks one question at a time.
    question: Option<(Value, String, oneshot::Sender<Answer>)>,
    input_ended: bool,
}

#[derive(Clone)]
pub(super) struct Batches {
    gate: Gate,
    workspace: Arc<Workspace>,
    outbox: Outbox,
    state: Arc<Mutex<State>>,
    room: Arc<Semaphore>,
}

impl Batches {
    pub(super) fn new(gate: Gate, workspace: Workspace, outbox: Outbox) -> Self {
        Self {
            gate,
            workspace: Arc::new(workspace),
            outbox,
            state: Arc::default(),
            room: Arc::new(Semaphore::new(OPEN_BATCHES as usize)),
        }
    }

    pub(super) fn open(&self, batch: protocol::Batch, describe: &impl Describe) -> Result<()> {
        let id = batch.id;
        ensure!(!self.state.lock().open.contains_key(&id), "that batch is already open");
        ensure!(batch.calls.len() <= BATCH_CALLS, "a batch holds at most {BATCH_CALLS} calls");
        let room =
            self.room.clone().try_acquire_owned().ok().context("64 batches are already open, which is the limit")?;
        let mut situation = Situation {
            session_model: batch.model.map(|model| model.parse()).transpose().map_err(anyhow::Error::msg)?,
            ..Situation::default()
        };
        if batch.can_ask {
            situation.asking = Asking::Person(Arc::new(Client { batches: self.clone(), batch: id.clone() }));
        }
        let calls: Vec<_> = batch.calls.into_iter().map(|call| call.describe(describe)).collect();
        let batch = Arc::new(self.gate.open(calls.clone(), situation));
        self.state.lock().open.insert(id.clone(), batch.clone());
        let this = self.clone();
        tokio::spawn(async move {
            for call in calls {
                let outcome = batch.decide(call.clone()).await;
                this.gate.record(Entry::Call(call));
                this.outbox.send(about("decision", &id, &outcome, &this.workspace)).await;
            }
            batch.close().await;
            this.state.lock().open.remove(&id);
            this.outbox.send(json!({ "type": "done", "batch": id })).await;
            drop(room);
        });
        Ok(())
    }

    /// A rule that is refused leaves the question open.
    pub(super) async fn answer(
        &self,
        batch: &Value,
        call: &str,
        approve: bool,
        note: Option<String>,
        rule: Option<String>,
    ) -> Result<()> {
        let is_asked =
            |question: &(Value, String, oneshot::Sender<Answer>)| (&question.0, question.1.as_str()) == (batch, call);
        ensure!(self.state.lock().question.as_ref().is_some_and(is_asked), "no question about that call is open");
        if let Some(rule) = rule.filter(|_| approve) {
            self.gate.add_rule(&rule).await?;
        }
        if let Some((.., sender)) = self.state.lock().question.take_if(|question| is_asked(question)) {
            let _ = sender.send(if approve { Answer::Approve } else { Answer::Decline(note) });
        }
        Ok(())
    }

    pub(super) fn cancel(&self, batch: &Value) {
        self.state.lock().open.get(batch).inspect(|batch| batch.cancel());
    }

    /// Lets the open batches end. Nobody is left to answer a question.
    pub(super) async fn finish(&self) {
        {
            let mut state = self.state.lock();
            (state.input_ended, state.question) = (true, None);
        }
        drop(self.room.acquire_many(OPEN_BATCHES).await);
    }
}

fn about(kind: &str, batch: &Value, outcome: &Outcome, workspace: &Workspace) -> Value {
    let mut message = json!({ "type": kind, "batch": batch, "call": outcome.call.id });
    if let (Some(fields), Value::Object(verdict)) = (message.as_object_mut(), json!(Verdict::new(outcome, workspace))) {
        fields.extend(verdict);
    }
    message
}

struct Client {
    batches: Batches,
    batch: Value,
}

impl Approver for Client {
    fn ask<'a>(&'a self, pending: &'a Outcome) -> Pending<'a, Answer> {
        let (sender, answer) = oneshot::channel();
        let mut state = self.batches.state.lock();
        let is_asked = !state.input_ended;
        if is_asked {
            state.question = Some((self.batch.clone(), pending.call.id.clone(), sender));
        }
        Box::pin(async move {
            if is_asked {
                self.batches.outbox.send(about("ask", &self.batch, pending, &self.batches.workspace)).await;
            }
            answer.await.unwrap_or_else(|_| Answer::Unavailable("the client closed its input".to_owned()))
        })
    }
}
