//! Takes one presented call to its decision.

use std::sync::Arc;
use std::time::Duration;

use interlock_policy::{Case, Consent};
use interlock_reviewer::MAX_CALLS;
use interlock_types::{Action, Basis, Decision, Fate, Review, Route, Scope, SessionRule, ToolCall};
use tokio::time::Instant;

use super::Inner;
use super::review::PendingReview;
use super::slots::{Slot, State};
use crate::{Asking, Config, Fault, Outcome};

/// How often one call is reviewed again, or put to the person again, because something changed meanwhile.
pub(super) const FRESH_REVIEWS: usize = 3;

impl Inner {
    pub(super) async fn decide(self: &Arc<Self>, call: Arc<ToolCall>) -> Outcome {
        let started = Instant::now();
        let mut state = self.state.lock().await;
        let index = self.present(&mut state, &call);
        let mut outcome = Outcome {
            call,
            decision: interlock_policy::cancelled(),
            findings: None,
            review: None,
            waited: Duration::ZERO,
            abort_run: false,
            prompt: None,
        };

        let mut asking_time = Duration::ZERO;
        let settled = self.settle(&mut state, index, &mut outcome, &mut asking_time);
        if let Some(settled) = self.cancel.run_until_cancelled(settled).await {
            outcome.decision = settled.unwrap_or_else(|fault| interlock_policy::fault(&fault.0));
        }
        outcome.waited = started.elapsed().saturating_sub(asking_time);
        self.conclude(&mut state, index, &mut outcome).await;
        outcome
    }

    /// Finds the call's slot, or adds one. A slot is presented only once, so an assessment is used only once.
    fn present(&self, state: &mut State, call: &Arc<ToolCall>) -> usize {
        for id in self.withdrawn.lock().drain(..) {
            let slots = state.slots.iter_mut().filter(|slot| slot.call.id == id);
            slots.take(1).for_each(|slot| (slot.blocked, slot.pending) = (true, None));
        }
        let found = state.slots.iter_mut().enumerate().find(|(_, slot)| !slot.presented && slot.call.id == call.id);
        if let Some((index, slot)) = found {
            slot.rewritten = slot.call != *call;
            (slot.call, slot.presented, slot.blocked) = (call.clone(), true, false);
            return index;
        }
        state.slots.push(Slot { presented: true, ..Slot::new(call.clone()) });
        state.slots.len() - 1
    }

    /// What policy says of the call as it is now, and the case that it was given. `answer` is an earlier yes.
    pub(super) async fn judge(
        self: &Arc<Self>,
        state: &mut State,
        index: usize,
        outcome: &mut Outcome,
        answer: Option<&Consent>,
    ) -> Result<(Decision, Option<Case>), Fault> {
        let call = outcome.call.clone();
        // The early review is awaited first, so that the findings are no older than the decision.
        if let Some(pending) = state.slot(index)?.pending.as_ref().filter(|pending| pending.call == call)
            && !self.gate.0.actors.breaker_is_open().await?
        {
            drop(self.wait_for(pending).await);
        }
        for round in 0..=FRESH_REVIEWS {
            let config = self.config().await?;
            // Facts such as a file count may never hold still, so only the first round compares them.
            let mut findings = match round {
                0 => self.investigate(&config, &call, state.calls()).await?,
                _ => self.classify(&config, &call, state.calls()).await?,
            };
            if let Some(earlier) = outcome.findings.take().filter(|_| round > 0) {
                (findings.facts, findings.facts_incomplete) = (earlier.facts, earlier.facts_incomplete);
                (findings.targets, findings.loses_work) = (earlier.targets, earlier.loses_work);
            }
            // The host could not say which of two calls with one id had ended.
            let may_end = |slot: &&Slot| slot.call.id == call.id && !(slot.blocked && slot.presented);
            let has_own_id = state.slots.iter().filter(may_end).count() == 1;
            let is_sandbox_lost =
                findings.confined_with().is_some() && !(has_own_id && self.can_record(&config, &call).await);
            if round == 0
                && (is_sandbox_lost || findings.confined_with().is_none())
                && self.may_share_temp(&config, &call)
            {
                self.publish_temp(&config, &call).await?;
                findings = self.investigate(&config, &call, state.calls()).await?;
            }
            findings.has_sandbox &= !is_sandbox_lost;
            (outcome.findings, outcome.review) = (Some(findings.clone()), None);
            state.slot(index)?.findings = Some(findings.clone());
            let mut case = Case::new(findings.clone());
            case.can_ask = !matches!(self.situation.asking, Asking::Nobody);
            case.can_refuse_writes = self.can_refuse_writes(&findings);
            case.has_own_permissions = self.situation.has_own_permissions;
            let pass = self.gate.0.passes.take(&call, &findings);
            let needs_assessment = pass.is_none() && interlock_policy::needs_assessment(&findings, &config.settings);
            case.consent = pass.or(answer.cloned());
            if !needs_assessment {
                let decision = self.gate.0.actors.decide(case.clone(), &config).await?;
                // What takes the place of a review is no way past the breaker.
                let replaces_review = match &decision {
                    Decision::Ask(question) => question.rating.is_none() || findings.floor.is_some(),
                    Decision::Allow(grant) => grant.basis == Basis::Harness,
                    Decision::Deny(_) => false,
                };
                if replaces_review && findings.route == Route::Review && self.gate.0.actors.breaker_is_open().await? {
                    return Ok((interlock_policy::breaker_open(), None));
                }
                return Ok((decision, Some(case)));
            }
            if self.gate.0.actors.breaker_is_open().await? {
                return Ok((interlock_policy::breaker_open(), None));
            }

            let rules = self.gate.rules().await?;
            let pending = state.slot(index)?.pending.clone();
            if let Some(pending) = pending.filter(|pending| pending.describes(&call, &findings, round == 0)) {
                let review = self.wait_for(&pending).await;
                let stands = review.is_err() || pending.holds_under(&rules, &config.settings);
                outcome.review = Some(review);
                if stands {
                    (case.review, case.rules) = (outcome.review.clone(), rules.clone());
                    let decision = self.gate.0.actors.decide(case.clone(), &config).await?;
                    let counted_on_sibling = pending.departures != state.departures() && outcome.assessed().is_some();
                    if !counted_on_sibling || decision.action() == Action::Deny {
                        return Ok((decision, Some(case)));
                    }
                }
            }
            if round < FRESH_REVIEWS {
                self.record_early(&config, state.calls());
                self.review_again(state, index, &rules, &config).await?;
            }
        }
        Err(Fault("the call's files or the settings kept changing during review".to_owned()))
    }

    /// Later siblings whose reviews went stale for the same reason share the request.
    async fn review_again(
        &self,
        state: &mut State,
        index: usize,
        rules: &[SessionRule],
        config: &Arc<Config>,
    ) -> Result<(), Fault> {
        let departures = state.departures();
        let is_stale = |slot: &Slot| {
            let stale = |pending: &PendingReview| {
                pending.departures != departures || !pending.holds_under(rules, &config.settings)
            };
            !slot.presented && slot.pending.as_ref().is_some_and(stale)
        };
        let others = state.slots.iter().enumerate().filter(|(_, slot)| is_stale(slot)).map(|(index, _)| index);
        let indexes: Vec<_> = [index].into_iter().chain(others).take(MAX_CALLS).collect();
        self.start_reviews(state, &indexes, config).await?;
        if let Some(pending) = &state.slot(index)?.pending {
            drop(self.wait_for(pending).await);
        }
        Ok(())
    }

    /// Whatever comes of the review, the siblings that were allowed before it must be checked again.
    async fn wait_for(&self, pending: &PendingReview) -> Review {
        self.life.lock().note_wait();
        pending.review().await
    }

    async fn conclude(&self, state: &mut State, index: usize, outcome: &mut Outcome) {
        if let Ok(slot) = state.slot(index) {
            (slot.blocked, slot.pending) = (outcome.decision.action() == Action::Deny, None);
        }
        let config = self.config().await;
        self.tell_conversation(state, outcome, config.as_deref().ok());
        let shares_temp = config.as_ref().is_ok_and(|config| self.may_share_temp(config, &outcome.call));
        self.life.lock().note_decided(outcome, shares_temp);
        outcome.abort_run = self.count_if_adverse(state, outcome).await;
        if !self.is_judging() {
            self.gate.0.passes.note(outcome);
        }
        if let Ok(config) = config {
            self.gate.0.logger.log(outcome, self.mark_for(outcome, &config), &config).await;
        }
        tracing::info!(tool = ?outcome.call.tool, action = %outcome.decision.action(), waited = ?outcome.waited, "call decided");
    }

    fn tell_conversation(&self, state: &State, outcome: &Outcome, config: Option<&Config>) {
        let (conversation, id) = (&self.gate.0.conversation, &outcome.call.id);
        // With a scope off, findings leave out what the call reaches.
        let sees_all =
            config.is_some_and(|config| !config.settings.review.chosen.values().any(|scope| *scope == Scope::Off));
        match &outcome.findings {
            Some(findings) if findings.private.is_some() => {
                self.situation.parent_call.iter().chain([id]).for_each(|id| conversation.mark_private(id));
            }
            Some(findings) if !findings.unchecked && sees_all && state.only_reads() => {
                conversation.mark_public(&outcome.call);
            }
            _ => conversation.mark_unknown(id),
        }
        match &outcome.decision {
            Decision::Allow(_) => conversation.note_decision(id, Fate::Allowed),
            Decision::Deny(denial) => conversation.note_decision(id, denial.cause.into()),
            Decision::Ask(_) => {}
        }
    }
}
