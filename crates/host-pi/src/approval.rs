//! Deny, Approve, or Approve + Add Rule.

use std::sync::Arc;

use interlock_gate::{Answer, Approver, Outcome, RuleRefusal};
use interlock_types::model::Pending;

use crate::document::{document, to_markdown};
use crate::session::Session;
use crate::wire::Request;

const CHOICES: [&str; 3] = ["Deny", "Approve", "Approve + Add Rule"];

pub(crate) struct Prompter(pub(crate) Arc<Session>);

impl Approver for Prompter {
    fn ask<'a>(&'a self, pending: &'a Outcome) -> Pending<'a, Answer> {
        Box::pin(async { self.0.prompt(pending).await.unwrap_or_else(Answer::Unavailable) })
    }
}

impl Session {
    async fn prompt(&self, pending: &Outcome) -> Result<Answer, String> {
        let blocks = document(pending);
        loop {
            match self.link.select(to_markdown(&blocks), CHOICES.map(str::to_owned).into(), true).await? {
                Some(1) => return Ok(Answer::Approve),
                Some(2) if self.ask_for_rule().await? => return Ok(Answer::Approve),
                Some(2) => {}
                _ => return Ok(Answer::Decline(None)),
            }
        }
    }

    /// Asks until a rule is stored, or the person gives up.
    async fn ask_for_rule(&self) -> Result<bool, String> {
        let mut title = "Session approval rule".to_owned();
        loop {
            let placeholder = "For example: Allow pnpm test and pnpm build in this repository".to_owned();
            let Some(text): Option<String> = self.link.ask(Request::Input { title, placeholder }).await? else {
                return Ok(false);
            };
            match self.gate.add_rule(&text).await {
                Ok(rule) => {
                    self.screen.stack(format!("Interlock added session rule {}: {}", rule.id, rule.text));
                    self.remember().await;
                    return Ok(true);
                }
                Err(RuleRefusal::Rejected(why)) => title = format!("Session approval rule\n{why}"),
                Err(fault) => return Err(fault.to_string()),
            }
        }
    }
}
