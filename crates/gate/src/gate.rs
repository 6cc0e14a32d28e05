//! The gate's handle, and the parts that its batches share.

use std::path::PathBuf;
use std::sync::Arc;

use interlock_circuit::Breaker;
use interlock_confine::Confiner;
use interlock_types::{Entry, ToolCall};
use serde_json::Value;

use crate::actors::Actors;
use crate::actors::supervisor::Supervision;
use crate::batch::ask::Prompts;
use crate::batch::passes::Passes;
use crate::config::live::LiveConfig;
use crate::confine::granted::Granted;
use crate::host::fault::off_runtime;
use crate::host::notice::Notify;
use crate::review::conversation::Conversation;
use crate::review::requests::Requests;
use crate::state::audit::Logger;
use crate::undo::recorder::Recorder;
use crate::{Batch, Channel, Config, Fault, Masks, Options, Outcome, Output, Situation};

/// One session's gate. Clones share it, and its actors stop when the last is dropped.
#[derive(Clone)]
pub struct Gate(pub(crate) Arc<Parts>);

/// Each part guards its own state and knows nothing of the gate around it.
pub(crate) struct Parts {
    pub(crate) config: LiveConfig,
    pub(crate) actors: Actors,
    pub(crate) conversation: Conversation,
    pub(crate) requests: Requests,
    pub(crate) prompts: Prompts,
    pub(crate) passes: Passes,
    pub(crate) recorder: Recorder,
    pub(crate) confiner: Arc<Confiner>,
    pub(crate) granted: Granted,
    pub(crate) masks: Masks,
    pub(crate) logger: Logger,
    pub(crate) notify: Notify,
    _supervision: Supervision,
}

impl Gate {
    /// Starts the actors on the current tokio runtime.
    pub async fn start(options: Options) -> Result<Self, Fault> {
        let Options {
            workspace,
            models,
            notify,
            rule_ids_issued,
            is_hook,
            breaker_open,
            breaker,
            host,
            audited,
            checkpoints,
            sandbox_program,
            session,
        } = options;
        let actors = Actors::new(rule_ids_issued, if breaker_open { Breaker::opened() } else { breaker });
        Ok(Self(Arc::new(Parts {
            _supervision: Supervision::start(actors.clone(), models, notify.clone()).await?,
            config: LiveConfig::new(workspace, notify.clone(), is_hook),
            conversation: Conversation::default(),
            requests: Requests::new(actors.clone(), notify.clone()),
            prompts: Prompts::default(),
            passes: Passes::default(),
            recorder: Recorder::new(checkpoints, session.clone(), notify.clone()),
            confiner: Confiner::new(
                sandbox_program.filter(|_| checkpoints),
                session.as_deref(),
                crate::confine::relay(&notify),
            ),
            granted: Granted::default(),
            masks: Masks::default(),
            logger: Logger::new(audited.then_some(host), session, notify.clone()),
            notify,
            actors,
        })))
    }

    /// Opens a batch for the calls of one assistant message, and starts to review them.
    pub fn open(&self, calls: Vec<ToolCall>, situation: Situation) -> Batch {
        Batch::open(self.clone(), calls, situation)
    }

    /// Decides a call that has no siblings.
    pub async fn decide(&self, call: ToolCall, situation: Situation) -> Outcome {
        let batch = self.open(Vec::new(), situation);
        let outcome = batch.decide(call).await;
        batch.close().await;
        outcome
    }

    /// Learns the project's secrets and its last commit, for a host that has results masked. Call it at the start.
    pub async fn prepare_masks(&self, situation: Situation) {
        let gate = self.clone();
        // If this fails, the first result does the same work.
        drop(off_runtime("listing secrets", move || gate.0.masks.begin(&gate.config(&situation))).await);
    }

    /// Like [`Running::conclude`](crate::Running::conclude), for the result of a call that this gate did not see start.
    pub async fn mask_result(&self, mut result: Value, saved: Option<PathBuf>) -> (Value, Option<String>) {
        let (gate, call) = (self.clone(), ToolCall::new("", "", Value::Null, Vec::new()));
        let masked = off_runtime("masking", move || {
            let output = Output { content: &mut result, saved: saved.as_deref() };
            let note = gate.0.masks.apply(&gate.0.config.last(), &call, None, output);
            (result, note)
        });
        masked.await.unwrap_or_default()
    }

    /// Adds to the evidence that reviewers see.
    pub fn record(&self, entry: Entry) {
        self.0.conversation.push(entry);
    }

    /// Has the next review record what `read` returns, on a thread where it may block. With no review, it never runs.
    pub fn record_on_demand(&self, read: impl FnOnce() -> Vec<Entry> + Send + 'static) {
        self.0.conversation.push_on_demand(Box::new(read));
    }

    /// Drops all evidence, as when the session moves to another branch.
    pub fn forget_conversation(&self) {
        self.0.conversation.clear();
    }

    /// Closes the circuit breaker. Call it when the person writes.
    ///
    /// A pass from [`Gate::allow_once`] lasts until the second time that this is called, at most.
    pub async fn reset_breaker(&self) {
        self.0.passes.person_wrote();
        self.0.actors.reset_breaker().await;
    }

    /// Closes the circuit breaker, and drops the passes that were for this run. Call it when the agent settles.
    pub async fn end_run(&self) {
        self.0.passes.run_ended();
        self.0.actors.reset_breaker().await;
    }

    /// Waits until the checkpoints of all finished calls are stored, and what confined ones changed is judged.
    /// Call it before the process exits.
    pub async fn checkpoints_saved(&self) {
        self.0.confiner.scheduler.quiet().await;
        self.0.recorder.caught_up().await;
    }

    /// The circuit breaker's counts, for [`Options::breaker`].
    pub fn breaker(&self) -> Breaker {
        self.0.actors.last_breaker()
    }

    /// The configuration as the files stand now. New warnings go out as notices.
    ///
    /// This reads files on the calling thread. [`Gate::load_config`] does not.
    pub fn config(&self, situation: &Situation) -> Arc<Config> {
        self.0.config.read(situation.project_trusted)
    }

    /// The same, read on a thread that may block.
    pub async fn load_config(&self, situation: &Situation) -> Result<Arc<Config>, Fault> {
        self.0.config.load(situation.project_trusted).await
    }

    /// The reviewer channels, in the order in which they are tried.
    pub fn channels(&self, situation: &Situation) -> Vec<Channel> {
        situation.channels(&self.config(situation))
    }
}

#[cfg(feature = "faults")]
impl Gate {
    /// Kills an actor now.
    pub fn kill(&self, component: crate::Component) {
        self.0.actors.cell(component).inspect(|cell| cell.kill());
    }

    /// Kills an actor just as its next message is sent.
    pub fn kill_on_next_message(&self, component: crate::Component) {
        self.0.actors.doomed.lock().push(component);
    }

    /// Calls off the kills that still wait for a message.
    pub fn spare_all(&self) {
        self.0.actors.doomed.lock().clear();
    }
}
