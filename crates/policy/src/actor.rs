//! Policy as an actor.

use std::sync::Arc;

use interlock_types::{Decision, Settings};
use ractor::{Actor, ActorProcessingErr, ActorRef, RpcReplyPort};

use crate::Case;

/// What policy can be asked.
#[non_exhaustive]
pub enum Message {
    /// Decides one call under these settings.
    Decide(Box<Case>, Arc<Settings>, RpcReplyPort<Decision>),
}

/// Holds no state, so a restart loses nothing.
pub struct PolicyActor;

impl Actor for PolicyActor {
    type Msg = Message;
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Message>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn handle(&self, _: ActorRef<Message>, message: Message, (): &mut ()) -> Result<(), ActorProcessingErr> {
        let Message::Decide(case, settings, reply) = message;
        let decision = crate::decide(&case, &settings);
        tracing::debug!(action = %decision.action(), route = %case.findings.route, "decided");
        // A caller that has gone needs no answer.
        let _ = reply.send(decision);
        Ok(())
    }
}
