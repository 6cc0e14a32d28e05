//! What a standing rule does to the call that it matches.

use interlock_types::{
    Action, AskReason, Basis, Decision, Findings, Grant, Needs, Permission, Question, RiskLevel, Route, Settings,
};

use crate::confine;

/// The rule that matches, if it has this action.
pub(crate) fn matching(findings: &Findings, action: Action) -> Option<&Permission> {
    findings.permission.as_ref().filter(|rule| rule.action == action)
}

/// Whether an `allow` or an `ask` decides the call, so that no model need look at it.
pub(crate) fn replaces_review(findings: &Findings, settings: &Settings) -> bool {
    let Some(rule) = &findings.permission else { return false };
    let is_alarming =
        findings.floor.is_some() || findings.private.is_some() || findings.changes_gate || findings.unchecked;
    let has_the_right = match rule.action {
        // Otherwise a project could free a command from the sandbox by turning it off.
        Action::Allow
            if settings.project_forgoes_sandbox && (confine::fits(findings) || findings.needs == Needs::Rights) =>
        {
            false
        }
        Action::Allow => !is_beyond_rules(findings, settings) && findings.must_ask.is_none(),
        // Otherwise a project could turn what the reviewer would deny into a question.
        Action::Ask => !settings.asks_after_review.contains(&rule.text),
        Action::Deny => false,
    };
    has_the_right && !is_alarming && settings.risk_actions.get(RiskLevel::Low) != Action::Deny
}

/// With no sandbox, a command asks nothing of one. A request is about nothing else.
fn is_beyond_rules(findings: &Findings, settings: &Settings) -> bool {
    findings.is_beyond_rules && confine::has_sandbox(findings, settings)
}

/// The decision under an `allow` or an `ask`. `unruled` is what would happen without it, and is absent if only a model
/// could say and none was needed.
pub(crate) fn apply(unruled: Option<Decision>, findings: &Findings, settings: &Settings) -> Decision {
    let ask = |rating| Decision::Ask(Question::new(AskReason::Permission, rating));
    let allow = || Decision::Allow(Grant::new(Basis::Permission, None));
    let asks = matching(findings, Action::Ask).is_some();
    match unruled {
        Some(denied @ Decision::Deny(_)) => denied,
        Some(Decision::Allow(grant)) if asks => ask(grant.rating),
        Some(Decision::Ask(question)) if asks && question.reason == AskReason::Risk => ask(question.rating),
        Some(proven @ Decision::Allow(_)) if findings.route == Route::Proven => proven,
        Some(decision) if asks || !replaces_review(findings, settings) => decision,
        None if asks => ask(None),
        _ => allow(),
    }
}
