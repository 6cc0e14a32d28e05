//! The gate's session rules, for hosts that let the person manage them.

use std::sync::atomic::Ordering;

use interlock_rules::RuleError;
use interlock_rules::actor::Message;
use interlock_types::SessionRule;

use crate::{Fault, Gate};

/// Why a rule was not changed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RuleRefusal {
    /// The text or id was not acceptable, or the store is full.
    #[error(transparent)]
    Rejected(#[from] RuleError),
    /// The store did not answer.
    #[error("The gate failed: {0}.")]
    Fault(#[from] Fault),
}

impl Gate {
    /// The live rules, oldest first.
    pub async fn rules(&self) -> Result<Vec<SessionRule>, Fault> {
        self.0.actors.call(Message::List).await
    }

    /// Adds a rule that the person typed.
    pub async fn add_rule(&self, text: &str) -> Result<SessionRule, RuleRefusal> {
        let actors = &self.0.actors;
        let _only_addition = actors.adding_rule.lock().await;
        // Counted first: the store may die with the rule added, before we hear of it.
        let number = actors.rule_ids_issued.fetch_add(1, Ordering::SeqCst) + 1;
        let added = actors.call(|reply| Message::AddNumbered(number, text.to_owned(), reply)).await?;
        actors.rule_ids_issued.fetch_sub(u64::from(added.is_err()), Ordering::SeqCst);
        Ok(added?)
    }

    /// Replaces a rule's text.
    pub async fn edit_rule(&self, id: &str, text: &str) -> Result<SessionRule, RuleRefusal> {
        let rule = SessionRule::new(id.to_owned(), text.to_owned());
        Ok(self.0.actors.call(|reply| Message::Edit(rule, reply)).await??)
    }

    /// Removes a rule.
    pub async fn remove_rule(&self, id: &str) -> Result<SessionRule, RuleRefusal> {
        Ok(self.0.actors.call(|reply| Message::Remove(id.to_owned(), reply)).await??)
    }

    /// How many rule ids this session has handed out.
    pub fn rule_ids_issued(&self) -> u64 {
        self.0.actors.rule_ids_issued.load(Ordering::SeqCst)
    }
}
