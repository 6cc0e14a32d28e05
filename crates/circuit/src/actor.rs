//! The breaker as an actor.

use ractor::{Actor, ActorProcessingErr, ActorRef, RpcReplyPort};

use crate::{Breaker, Outcome};

/// What the breaker can be asked. Each reply is its state afterwards.
pub enum Message {
    /// Changes nothing.
    Get(RpcReplyPort<Breaker>),
    /// Counts one batch.
    Record(Outcome, RpcReplyPort<Breaker>),
    /// Closes it.
    Reset(RpcReplyPort<Breaker>),
}

/// Owns the [`Breaker`] that it is started with.
pub struct CircuitActor;

impl Actor for CircuitActor {
    type Msg = Message;
    type State = Breaker;
    type Arguments = Breaker;

    async fn pre_start(&self, _: ActorRef<Message>, breaker: Breaker) -> Result<Breaker, ActorProcessingErr> {
        Ok(breaker)
    }

    async fn handle(
        &self,
        _: ActorRef<Message>,
        message: Message,
        breaker: &mut Breaker,
    ) -> Result<(), ActorProcessingErr> {
        let reply = match message {
            Message::Get(reply) => reply,
            Message::Record(outcome, reply) => {
                breaker.record(outcome);
                tracing::debug!(?outcome, open = breaker.is_open(), "batch counted");
                reply
            }
            Message::Reset(reply) => {
                breaker.reset();
                reply
            }
        };
        // A caller that has gone needs no answer.
        let _ = reply.send(breaker.clone());
        Ok(())
    }
}

#[cfg(test)]
#[tokio::test]
async fn it_keeps_the_breaker_that_it_was_given() {
    let (actor, _) = Actor::spawn(None, CircuitActor, Breaker::opened()).await.unwrap();
    assert!(ractor::call!(actor, Message::Get).unwrap().is_open());
    assert!(!ractor::call!(actor, Message::Reset).unwrap().is_open());
    for opens in [false, false, true] {
        assert_eq!(ractor::call!(actor, Message::Record, Outcome::Adverse).unwrap().is_open(), opens);
    }
}
