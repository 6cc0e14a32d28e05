//! Policy as an actor.

use std::sync::Arc;

use interlock_types::{Decision, Settings};
use ractor::{Actor, ActorProcessingErr, ActorRef, RpcReplyPort};

use crate::Case;

/// What policy can be asked.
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

#[cfg(test)]
#[tokio::test]
async fn it_answers_with_the_decision() {
    use interlock_types::{Action, Findings, Route};

    let (actor, _) = Actor::spawn(None, PolicyActor, ()).await.unwrap();
    for (route, action) in [(Route::Proven, Action::Allow), (Route::Review, Action::Deny)] {
        let case = Box::new(Case::new(Findings::new(route)));
        assert_eq!(ractor::call!(actor, Message::Decide, case, Arc::default()).unwrap().action(), action);
    }
}
