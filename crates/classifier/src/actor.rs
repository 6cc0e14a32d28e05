//! The classifier as an actor.

use std::sync::Arc;

use interlock_types::{Findings, ToolCall};
use ractor::{Actor, ActorProcessingErr, ActorRef, RpcReplyPort};

use crate::Classifier;

/// One call to classify.
pub struct Order {
    /// The classifier for the settings in force.
    pub classifier: Arc<Classifier>,
    /// The call.
    pub call: Arc<ToolCall>,
    /// The calls that may run at the same moment.
    pub siblings: Arc<[Arc<ToolCall>]>,
    /// Whether to gather facts too, if the call needs review.
    pub with_facts: bool,
}

impl Order {
    /// A call to classify among its siblings.
    pub fn new(
        classifier: Arc<Classifier>,
        call: Arc<ToolCall>,
        siblings: Arc<[Arc<ToolCall>]>,
        with_facts: bool,
    ) -> Self {
        Self { classifier, call, siblings, with_facts }
    }
}

/// What the classifier can be asked.
pub enum Message {
    /// Classifies one call.
    Classify(Order, RpcReplyPort<Findings>),
}

/// Holds no state, so a restart loses nothing.
pub struct ClassifierActor;

impl Actor for ClassifierActor {
    type Msg = Message;
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Message>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn handle(&self, _: ActorRef<Message>, message: Message, (): &mut ()) -> Result<(), ActorProcessingErr> {
        let Message::Classify(order, reply) = message;
        // Off the runtime, so that a slow disk delays only this call. A panic drops the reply, which denies it.
        tokio::task::spawn_blocking(move || {
            let classify = if order.with_facts { Classifier::investigate } else { Classifier::classify_among };
            let _ = reply.send(classify(&order.classifier, &order.call, &order.siblings));
        });
        Ok(())
    }
}
