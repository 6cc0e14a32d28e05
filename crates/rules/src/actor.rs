//! The rule store as an actor.

use interlock_types::SessionRule;
use ractor::{Actor, ActorProcessingErr, ActorRef, RpcReplyPort};

use crate::{RuleError, RuleStore};

/// Where the changed rule, or the refusal, is sent.
pub type ChangeReply = RpcReplyPort<Result<SessionRule, RuleError>>;

/// What the store can be asked.
pub enum Message {
    /// Lists the live rules.
    List(RpcReplyPort<Vec<SessionRule>>),
    /// Adds a rule with this text.
    Add(String, ChangeReply),
    /// Gives the rule with this id the new text.
    Edit(SessionRule, ChangeReply),
    /// Removes the rule with this id.
    Remove(String, ChangeReply),
    /// Adds a rule under a number that the sender has set aside, so that it stays used if this store dies.
    AddNumbered(u64, String, ChangeReply),
}

/// Owns the [`RuleStore`] that it is started with.
pub struct RulesActor;

impl Actor for RulesActor {
    type Msg = Message;
    type State = RuleStore;
    type Arguments = RuleStore;

    async fn pre_start(&self, _: ActorRef<Message>, store: RuleStore) -> Result<RuleStore, ActorProcessingErr> {
        Ok(store)
    }

    async fn handle(
        &self,
        _: ActorRef<Message>,
        message: Message,
        store: &mut RuleStore,
    ) -> Result<(), ActorProcessingErr> {
        // A caller that has gone needs no answer.
        let (changed, reply) = match message {
            Message::List(reply) => {
                let _ = reply.send(store.rules().to_vec());
                return Ok(());
            }
            Message::Add(text, reply) => (store.add(&text), reply),
            Message::AddNumbered(number, text, reply) => (store.add_numbered(number, &text), reply),
            Message::Edit(rule, reply) => (store.edit(&rule.id, &rule.text), reply),
            Message::Remove(id, reply) => (store.remove(&id), reply),
        };
        tracing::debug!(accepted = changed.is_ok(), live = store.rules().len(), "rule change");
        let _ = reply.send(changed);
        Ok(())
    }
}

#[cfg(test)]
#[tokio::test]
async fn it_keeps_the_store_that_it_was_given() {
    let (actor, _) = Actor::spawn(None, RulesActor, RuleStore::after(4)).await.unwrap();
    for text in ["one", "two"] {
        ractor::call!(actor, Message::Add, text.to_owned()).unwrap().unwrap();
    }
    let edited = SessionRule::new("R6".to_owned(), "deux".to_owned());
    ractor::call!(actor, Message::Edit, edited.clone()).unwrap().unwrap();
    ractor::call!(actor, Message::Remove, "R5".to_owned()).unwrap().unwrap();
    assert_eq!(ractor::call!(actor, Message::List).unwrap(), [edited]);
}
