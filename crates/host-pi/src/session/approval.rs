//! Deny, Approve, or Approve + Add Rule.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use interlock_gate::{Answer, Approver, Config, Outcome, RuleRefusal, permissions};
use interlock_types::model::Pending;
use interlock_types::text::one_line;
use interlock_types::{Action, AskReason, Decision};

use super::{Session, on_disk};
use crate::pipe::wire::{Choice, FromGate, LineRequest, Prompt, State};
use crate::ui::document::document;

const CHOICES: &[&str] = &["Deny", "Approve", "Approve + Add Rule"];
/// Takes the place of the last, for a right.
const ALWAYS: &str = "Always in this project";
const RULE_EXAMPLE: &str = "For example: Allow pnpm test and pnpm build in this repository";

pub(crate) struct Prompter(pub(crate) Arc<Session>, pub(crate) State);

impl Approver for Prompter {
    fn ask<'a>(&'a self, pending: &'a Outcome) -> Pending<'a, Answer> {
        Box::pin(async { self.0.prompt(pending, &self.1).await.unwrap_or_else(Answer::Unavailable) })
    }
}

/// A session rule only lowers a reviewer's level, so it settles no other kind of question.
fn why_no_rule_helps(pending: &Outcome) -> Option<&'static str> {
    let (Decision::Ask(question), Some(findings)) = (&pending.decision, &pending.findings) else { return None };
    Some(match question.reason {
        AskReason::PrivateData => {
            "No rule covers private data, so calls like this will still ask. Tell the agent that it may use that data, \
             or list the path in publicPaths."
        }
        _ if findings.changes_gate => "No rule covers a change to the gate, so calls like this will still ask.",
        AskReason::Permission => {
            "A standing rule asks about this whatever a session rule says. See /interlock permissions."
        }
        _ if pending.assessed().is_none() => {
            "Rules apply only to calls that a reviewer has rated, and none rated this one."
        }
        _ => return None,
    })
}

impl Session {
    /// Backing out of an input answers nothing, and brings the choices back.
    async fn prompt(self: &Arc<Self>, pending: &Outcome, state: &State) -> Result<Answer, String> {
        // A confined command's other changes are still judged after the person has asked to stop.
        if self.wants_stop.load(Ordering::SeqCst) {
            return Ok(Answer::Decline(None));
        }
        let mut prompt = Prompt { can_stop: true, bell: true, ..Prompt::new(document(pending).await?, CHOICES) };
        if let Some((number, count)) = pending.prompt.filter(|(_, count)| *count > 1 && self.screen.is_tui) {
            prompt.title += &format!(" ({number} of {count})");
        }
        let config = self.config(state).await?;
        // An allow never beats a rule that asks.
        let is_asked_for = pending.findings.as_ref().is_some_and(|findings| findings.permission.is_some());
        let (for_rule, call) = (config.clone(), pending.call.clone());
        let suggested = on_disk(move || permissions::suggest(&for_rule, &call).filter(|_| !is_asked_for)).await?;
        let standing = suggested.clone().filter(|_| pending.call.request().is_some());
        if standing.is_some() {
            prompt.choices.splice(2.., [ALWAYS.to_owned()]);
        }
        prompt.tabs =
            ["add note"].into_iter().chain(suggested.as_ref().map(|_| "always allow")).map(Into::into).collect();
        loop {
            let answer = match (self.screen.show_prompt(prompt.clone()).await?, &suggested) {
                (Some(Choice { stop: true, .. }), _) => {
                    self.wants_stop.store(true, Ordering::SeqCst);
                    Some(Answer::Decline(None))
                }
                (Some(Choice { index: 0, with_tab: true, .. }), _) => self.ask_for_note().await?.map(Answer::Decline),
                (Some(Choice { index: 1, with_tab: true, .. }), Some(rule)) => {
                    self.ask_for_permission(&config, pending, rule).await?.then_some(Answer::Approve)
                }
                (Some(Choice { index: 1, .. }), _) => Some(Answer::Approve),
                (Some(Choice { index: 2, .. }), Some(rule)) if standing.is_some() => {
                    self.save_permission(&config, pending, rule).await??;
                    Some(Answer::Approve)
                }
                (Some(Choice { index: 2, .. }), _) => {
                    self.ask_for_rule(why_no_rule_helps(pending)).await?.then_some(Answer::Approve)
                }
                _ => Some(Answer::Decline(None)),
            };
            if let Some(answer) = answer {
                return Ok(answer);
            }
            prompt.bell = false;
        }
    }

    /// Asks until a rule that covers the call is saved, or the person gives up.
    async fn ask_for_permission(
        &self,
        config: &Arc<Config>,
        pending: &Outcome,
        suggested: &str,
    ) -> Result<bool, String> {
        let hint =
            "Calls that match are no longer reviewed. It is saved in your own files; see /interlock permissions.";
        let mut line =
            LineRequest { text: suggested.to_owned(), ..LineRequest::new("Always allow, in this project", hint) };
        while let Some(text) = self.screen.read_line(line.clone()).await? {
            match self.save_permission(config, pending, &text).await? {
                Ok(()) => return Ok(true),
                Err(why) => (line.problem, line.text) = (Some(why), one_line(&text)),
            }
        }
        Ok(false)
    }

    /// The inner error is why the rule was not saved.
    async fn save_permission(
        &self,
        config: &Arc<Config>,
        pending: &Outcome,
        text: &str,
    ) -> Result<Result<(), String>, String> {
        let (config, call, typed) = (config.clone(), pending.call.clone(), text.to_owned());
        let save = move || match permissions::covers(&config, &call, &typed)? {
            true => permissions::add(&config, Action::Allow, &typed, false),
            false => Err("That rule would not cover this call.".to_owned()),
        };
        Ok(on_disk(save)
            .await?
            .map(|rule| self.screen.stack(format!("Interlock will always allow {rule} in this project."))))
    }

    /// The inner `None` is a blank note.
    async fn ask_for_note(&self) -> Result<Option<Option<String>>, String> {
        let typed = self
            .screen
            .read_line(LineRequest::new("Deny with a note", "Tell the agent why, or what to do instead."))
            .await?;
        let note = typed.map(|typed| Some(one_line(&typed)).filter(|note| !note.is_empty()));
        // These are the person's own words, so later reviews should see them.
        note.iter().flatten().for_each(|text| self.link.send(FromGate::Typed { text: text.clone() }));
        Ok(note)
    }

    /// Asks until a rule is stored, or the person gives up.
    pub(crate) async fn ask_for_rule(&self, warning: Option<&str>) -> Result<bool, String> {
        let mut line =
            LineRequest { problem: warning.map(Into::into), ..LineRequest::new("Session approval rule", RULE_EXAMPLE) };
        while let Some(text) = self.screen.read_line(line.clone()).await? {
            match self.gate.add_rule(&text).await {
                Ok(rule) => {
                    self.remember_rules().await;
                    self.screen.stack(format!("Interlock added session rule {}: {}", rule.id, rule.text));
                    return Ok(true);
                }
                Err(RuleRefusal::Rejected(why)) => (line.problem, line.text) = (Some(why.to_string()), one_line(&text)),
                Err(fault) => return Err(fault.to_string()),
            }
        }
        Ok(false)
    }
}
