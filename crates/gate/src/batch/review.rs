//! Sends calls to the reviewer, and ties each assessment to exactly what was assessed.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use interlock_reviewer::{Brief, MAX_CALLS, Sibling, Subject};
use interlock_types::{FailureKind, Findings, Review, ReviewFailure, SessionRule, Settings, ToolCall};
use tokio_util::sync::DropGuard;

use super::Inner;
use super::slots::{Departures, State};
use crate::host::fault::off_runtime;
use crate::review::guard::ClassifierGuard;
use crate::review::requests::{Assessments, levels_sure_to_run};
use crate::{Config, Fault};

/// One call's place in a review, with the conditions under which it was made.
#[derive(Clone)]
pub(super) struct PendingReview {
    pub(super) call: Arc<ToolCall>,
    pub(super) departures: Departures,
    findings: Findings,
    rules: Vec<SessionRule>,
    settings: Arc<Settings>,
    result: Shared<BoxFuture<'static, Assessments>>,
    index: usize,
    /// Ends the request once no call needs it.
    _cancel: Arc<DropGuard>,
}

impl PendingReview {
    pub(super) async fn review(&self) -> Review {
        let assessed = self.result.clone().await?.into_iter().nth(self.index);
        assessed.ok_or_else(|| ReviewFailure::new(FailureKind::Fault, "its reviewer left a call out"))
    }

    /// The review, if it has come.
    pub(super) fn peek(&self) -> Option<Review> {
        self.review().now_or_never()
    }

    pub(super) fn holds_under(&self, rules: &[SessionRule], settings: &Settings) -> bool {
        self.rules == rules && *self.settings == *settings
    }

    /// Facts count only where both sets are complete.
    pub(super) fn describes(&self, call: &ToolCall, findings: &Findings, compare_facts: bool) -> bool {
        let comparable = compare_facts && !findings.facts_incomplete && !self.findings.facts_incomplete;
        *self.call == *call
            && self.findings.agrees_with(findings)
            && self.findings.has_sandbox == findings.has_sandbox
            && (!comparable || self.findings.facts == findings.facts)
    }
}

impl Inner {
    /// Gives each of these slots a new pending review.
    pub(super) async fn start_reviews(
        &self,
        state: &mut State,
        indexes: &[usize],
        config: &Arc<Config>,
    ) -> Result<(), Fault> {
        // The reviewer's tools must not meet a link that a confined command is planting.
        if !self.is_judging() {
            self.gate.0.confiner.scheduler.quiet().await;
        }
        let rules = self.gate.rules().await?;
        let (gate, for_evidence) = (self.gate.clone(), config.clone());
        let evidence =
            off_runtime("gathering the evidence", move || gate.0.conversation.evidence(&for_evidence)).await?;
        let channels = self.situation.channels(config);
        let departures = state.departures();
        for chunk in indexes.chunks(MAX_CALLS) {
            let mut brief = brief_of(state, chunk, config)?;
            (brief.evidence, brief.rules) = (evidence.clone(), rules.clone());
            let (brief, cancel) = (Arc::new(brief), self.cancel.child_token());
            let (gate, order) = (self.gate.clone(), (brief.clone(), channels.clone(), cancel.clone()));
            let task = tokio::spawn(async move { gate.0.requests.review(order.0, order.1, order.2).await });
            let crashed = |_| Err(ReviewFailure::new(FailureKind::Fault, "its review task crashed"));
            let result = task.map(move |joined| joined.unwrap_or_else(crashed)).boxed().shared();
            let cancel = Arc::new(cancel.drop_guard());
            for (index, (slot, subject)) in chunk.iter().zip(&brief.subjects).enumerate() {
                let slot = state.slot(*slot)?;
                slot.pending = Some(PendingReview {
                    call: slot.call.clone(),
                    departures: departures.clone(),
                    findings: subject.findings.clone(),
                    rules: rules.clone(),
                    settings: config.settings.clone(),
                    result: result.clone(),
                    index,
                    _cancel: cancel.clone(),
                });
            }
        }
        Ok(())
    }
}

fn brief_of(state: &State, indexes: &[usize], config: &Config) -> Result<Brief, Fault> {
    let subject = |index: &usize| {
        let slot = state.slots.get(*index)?;
        Some(Subject::new(ToolCall::clone(&slot.call), slot.findings.clone()?))
    };
    let subjects = indexes.iter().map(subject).collect::<Option<_>>();
    let mut brief =
        Brief::new(subjects.ok_or_else(|| Fault("it lost a call's findings".to_owned()))?, config.settings.clone());
    let others = state.slots.iter().enumerate().filter(|(index, _)| !indexes.contains(index));
    brief.siblings.extend(others.map(|(_, slot)| {
        Sibling::new(
            slot.call.clone(),
            slot.blocked,
            slot.findings.as_ref().is_some_and(|findings| findings.private.is_some()),
        )
    }));
    brief.brief_at = levels_sure_to_run(&brief);
    // Other commands run on beside one that waits, and could plant a link for the reviewer's tools.
    if brief.subjects.iter().all(|subject| subject.call.request().is_none()) {
        brief.guard = Some(Arc::new(ClassifierGuard(config.classifier.clone())));
    }
    Ok(brief)
}
