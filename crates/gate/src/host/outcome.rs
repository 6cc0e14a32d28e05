//! A decision, with everything that led to it.

use std::sync::Arc;
use std::time::Duration;

use interlock_circuit::Outcome as Count;
use interlock_types::{
    Action, Assessed, Basis, Decision, DenyCause, Findings, Permission, Review, Right, Route, ToolCall,
};

/// What the gate made of one call.
#[derive(Debug, Clone)]
#[must_use = "a call may run only if the decision allows it"]
pub struct Outcome {
    /// The exact call that was decided.
    pub call: Arc<ToolCall>,
    /// The decision.
    pub decision: Decision,
    /// Absent if the gate failed before it had them.
    pub findings: Option<Findings>,
    /// Absent if no model was asked.
    pub review: Option<Review>,
    /// How long the call waited for the gate, without the time that the person took.
    pub waited: Duration,
    /// Whether the circuit breaker is open, so that the host should abort the run.
    pub abort_run: bool,
    /// While the person is asked: which of the batch's prompts this is, from 1, and how many are expected.
    pub prompt: Option<(usize, usize)>,
}

impl Outcome {
    /// How this call makes its batch count for the circuit breaker, if at all.
    pub(crate) fn count(&self) -> Option<Count> {
        // Calls that the sandbox or a rule took with no model must not water down a run of refusals.
        let is_unreviewed = matches!(&self.decision, Decision::Allow(grant) if matches!(grant.basis, Basis::Sandbox | Basis::Scope | Basis::Permission | Basis::Harness));
        let needed_review =
            !is_unreviewed && self.findings.as_ref().is_some_and(|findings| findings.route == Route::Review);
        match &self.decision {
            Decision::Deny(denial)
                if matches!(denial.cause, DenyCause::PrivateInReach | DenyCause::SentBack | DenyCause::Breaker) =>
            {
                None
            }
            // The command goes on, and the agent never asked for that connection.
            Decision::Deny(_) if self.call.request().is_some_and(|it| matches!(it.right, Right::Net(_))) => None,
            Decision::Deny(denial) if denial.cause != DenyCause::Cancelled => Some(Count::Adverse),
            _ => needed_review.then_some(Count::Clean),
        }
    }

    /// The standing rule that allowed the call, denied it or had it asked about.
    pub fn permission(&self) -> Option<&Permission> {
        let rule = self.findings.as_ref()?.permission.as_ref()?;
        let has_decided = match &self.decision {
            Decision::Allow(grant) => grant.basis == Basis::Permission || rule.action == Action::Ask,
            Decision::Ask(_) => rule.action == Action::Ask,
            Decision::Deny(denial) => match denial.cause {
                DenyCause::NobodyToAsk | DenyCause::Declined => rule.action == Action::Ask,
                cause => cause == DenyCause::Permission,
            },
        };
        has_decided.then_some(rule)
    }

    /// The assessment behind the decision, if there was one.
    pub fn assessed(&self) -> Option<&Assessed> {
        self.review.as_ref()?.as_ref().ok()
    }
}
