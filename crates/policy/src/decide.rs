//! The steps from findings to a decision.

use interlock_types::{
    Action, Alignment, AskReason, Assessed, Authorization, Basis, Decision, Denial, DenyCause, FailureKind, Findings,
    Grant, Needs, Privacy, Question, Rating, Review, ReviewFailure, RiskLevel, Route, SessionRule, Settings,
};

use crate::{confine, messages, permission};

/// Everything known about one call.
#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    /// What the classifier found.
    pub findings: Findings,
    /// What came of review, if there was one.
    pub review: Option<Review>,
    /// The session rules that are live now.
    pub rules: Vec<SessionRule>,
    /// Whether anyone can be asked.
    pub can_ask: bool,
    /// The person's yes to this exact call, if they gave one.
    pub consent: Option<Consent>,
    /// Whether the host can have the kernel refuse a proven command's writes.
    pub can_refuse_writes: bool,
    /// Whether the host has permissions of its own, to which a call can be left when models are off.
    pub has_own_permissions: bool,
}

/// The person's yes, with the findings that they were shown. It holds only while those do.
#[derive(Debug, Clone, PartialEq)]
pub enum Consent {
    /// They answered policy's question. That settles an ask, and never overrides a denial.
    Answer(Findings),
    /// They picked a blocked call to pass once. That overrides its denial, unless it is `critical` or a standing rule's.
    Pass(Findings),
}

impl Consent {
    /// Whether the call is still what the person was shown, would lose no work that they were not told of, and has not
    /// lost its sandbox.
    pub fn holds_for(&self, now: &Findings) -> bool {
        let (Self::Answer(seen) | Self::Pass(seen)) = self;
        seen.agrees_with(now) && (seen.loses_work || !now.loses_work) && (now.has_sandbox || !seen.has_sandbox)
    }
}

impl Case {
    /// A case with no review, no rules and nobody to ask.
    pub fn new(findings: Findings) -> Self {
        Self {
            findings,
            review: None,
            rules: Vec::new(),
            can_ask: false,
            consent: None,
            can_refuse_writes: false,
            has_own_permissions: false,
        }
    }
}

/// Whether a model's assessment could change the decision.
pub fn needs_assessment(findings: &Findings, settings: &Settings) -> bool {
    route(findings) == Route::Review
        && !settings.no_model
        && denied_floor(findings, settings).is_none()
        && permission::matching(findings, Action::Deny).is_none()
        && !permission::replaces_review(findings, settings)
        && !confine::is_confined(findings, settings)
        && sent_back(findings, settings).is_none()
}

fn sent_back<'f>(findings: &'f Findings, settings: &Settings) -> Option<&'f str> {
    let applies = findings.needs != Needs::Rewriting || confine::has_sandbox(findings, settings);
    findings.sent_back.as_deref().filter(|_| applies && denied_floor(findings, settings).is_none())
}

/// The levels at which this call runs unasked, whatever else its assessment says.
pub fn levels_sure_to_run(findings: &Findings, settings: &Settings) -> Vec<RiskLevel> {
    let runs = |level: &RiskLevel| {
        let level = findings.floor.map_or(*level, |floor| floor.max(*level));
        !findings.changes_gate && step_at(level, Authorization::Unknown, findings, settings).action == Action::Allow
    };
    let is_stopped =
        findings.must_ask.is_some() || findings.permission.as_ref().is_some_and(|rule| rule.action != Action::Allow);
    RiskLevel::ALL.iter().copied().filter(|level| !is_stopped && runs(level)).collect()
}

/// Decides one call.
pub fn decide(case: &Case, settings: &Settings) -> Decision {
    if let Some(rule) = permission::matching(&case.findings, Action::Deny) {
        return if case.findings.only_reaches { messages::too_wide(rule) } else { messages::forbidden(rule) };
    }
    if let Some(why) = sent_back(&case.findings, settings) {
        return messages::sent_back(why);
    }
    let is_settled = route(&case.findings) == Route::Review
        && permission::replaces_review(&case.findings, settings)
        && !confine::is_confined(&case.findings, settings);
    let unruled = (!is_settled).then(|| decide_if_asking(case, settings));
    let decision = match (permission::apply(unruled, &case.findings, settings), case.findings.must_ask) {
        (Decision::Allow(Grant { rating, .. }) | Decision::Ask(Question { rating, .. }), Some(reason)) => {
            Decision::Ask(Question::new(reason, rating))
        }
        // A denial would take back the person's own edit too.
        (Decision::Deny(Denial { cause: DenyCause::Risk, rating: Some(rating), .. }), Some(AskReason::Contested))
            if rating.level < RiskLevel::Critical =>
        {
            Decision::Ask(Question::new(AskReason::Contested, Some(rating)))
        }
        (decision, _) => decision,
    };
    match with_consent(decision, case) {
        Decision::Ask(question) if !case.can_ask => messages::nobody_to_ask(question, case),
        Decision::Allow(mut grant) => {
            grant.confinement = confine::terms(case, settings);
            Decision::Allow(grant)
        }
        decision => decision,
    }
}

fn with_consent(decision: Decision, case: &Case) -> Decision {
    let rating = decision.rating().cloned();
    let is_critical = case.findings.floor.max(rating.as_ref().map(|rating| rating.level)) == Some(RiskLevel::Critical);
    match &case.consent {
        Some(pass @ Consent::Pass(_)) if pass.holds_for(&case.findings) && !is_critical => {
            Decision::Allow(Grant::new(Basis::Person, None))
        }
        Some(yes @ Consent::Answer(_)) if decision.action() != Action::Deny => match yes.holds_for(&case.findings) {
            true => Decision::Allow(Grant::new(Basis::Person, rating)),
            false => Decision::Ask(Question::new(AskReason::Changed, rating)),
        },
        _ => decision,
    }
}

/// Floors and changes to the gate hold under every scope, whatever route the findings claim.
fn route(findings: &Findings) -> Route {
    if findings.floor.is_some() || findings.changes_gate { Route::Review } else { findings.route }
}

fn denied_floor(findings: &Findings, settings: &Settings) -> Option<RiskLevel> {
    findings.floor.filter(|floor| settings.risk_actions.get(*floor) == Action::Deny)
}

fn decide_if_asking(case: &Case, settings: &Settings) -> Decision {
    if let Some(floor) = denied_floor(&case.findings, settings) {
        return messages::denial(DenyCause::Floor, Rating::new(floor), case);
    }
    let unassessed = |basis, level, authorization| {
        conclude(step_at(level, authorization, &case.findings, settings), basis, Rating::new(level), case)
    };
    match (route(&case.findings), &case.review) {
        (Route::Skip, _) => Decision::Allow(Grant::new(Basis::Scope, None)),
        (Route::Proven, _) => unassessed(Basis::Proof, RiskLevel::VeryLow, Authorization::Unknown),
        // Listing a command is the person's explicit word.
        (Route::Trusted, _) => unassessed(Basis::Trust, RiskLevel::Low, Authorization::High),
        (Route::Review, _) if confine::is_confined(&case.findings, settings) => match case.findings.needs {
            // The session's own temp files count as the project's do.
            Needs::TempFiles => Decision::Allow(Grant::new(Basis::Scope, None)),
            // Where authorisation is asked for at this level, the sandbox is on only by the person's explicit word.
            _ => unassessed(Basis::Sandbox, RiskLevel::Low, Authorization::High),
        },
        (Route::Review, _) if settings.no_model => decide_unrated(case, settings),
        (Route::Review, Some(Ok(assessed))) => decide_assessed(assessed, case, settings),
        (Route::Review, Some(Err(failure))) => decide_failed(failure, settings),
        (Route::Review, None) => messages::fault("the call needs a review and had none"),
    }
}

/// With models off, only a call that raises no alarm is left to the harness.
fn decide_unrated(case: &Case, settings: &Settings) -> Decision {
    let findings = &case.findings;
    // What the settings hold against a low risk, they hold against an unknown one.
    let mut step = step_at(RiskLevel::Low, Authorization::Unknown, findings, settings);
    let rating = findings.floor.map(Rating::new);
    if step.action == Action::Deny {
        return messages::unrated_denial(rating, case);
    }
    step.reason = AskReason::NoModel;
    let alarms = [
        (!case.has_own_permissions || rating.is_some(), AskReason::NoModel),
        // The larger a loss, the likelier it is that time ran out before it was found.
        (findings.unchecked || findings.facts_incomplete, AskReason::Unchecked),
        (findings.is_irreversible, AskReason::Irreversible),
        (findings.loses_work, AskReason::LosesWork),
        (findings.private.is_some(), AskReason::PrivateData),
        (findings.changes_gate, AskReason::ChangesGate),
    ];
    alarms.into_iter().filter(|(is_raised, _)| *is_raised).for_each(|(_, reason)| step.tighten(Action::Ask, reason));
    match step.action {
        Action::Allow => Decision::Allow(Grant::new(Basis::Harness, None)),
        _ => Decision::Ask(Question::new(step.reason, rating)),
    }
}

fn decide_failed(failure: &ReviewFailure, settings: &Settings) -> Decision {
    let model_failed = matches!(failure.kind, FailureKind::Failed | FailureKind::TimedOut);
    if model_failed && settings.on_review_failure != Action::Deny {
        return Decision::Ask(Question::new(AskReason::ReviewFailed, None));
    }
    messages::review_failed(failure)
}

fn decide_assessed(assessed: &Assessed, case: &Case, settings: &Settings) -> Decision {
    let (assessment, findings) = (&assessed.assessment, &case.findings);
    let floor = findings.floor.unwrap_or(RiskLevel::VeryLow);
    let level = assessment.risk_level.max(floor);
    let step_at = |tried: RiskLevel| {
        let mut step = step_at(tried, assessment.user_authorization, findings, settings);
        if !level.may_run_unasked() {
            step.tighten(Action::Ask, AskReason::Risk);
        }
        if findings.changes_gate {
            step.tighten(Action::Ask, AskReason::ChangesGate);
        }
        if assessed.input_cut {
            step.tighten(Action::Ask, AskReason::InputCut);
        }
        step
    };
    let mut step = step_at(level);
    let is_expected = matches!(assessment.instruction_alignment, Alignment::Direct | Alignment::Implied);
    // One prompt is enough for an install, as long as its hosts add no risk to what the person accepted.
    if (step.action, step.reason) == (Action::Ask, AskReason::Risk)
        && is_expected
        && Some(level) <= findings.accepted.min(Some(RiskLevel::Medium))
    {
        step.action = Action::Allow;
    }
    let rule = case.rules.iter().find(|rule| Some(&rule.id) == assessment.session_rule_id.as_ref());
    if let Some((rule, lower)) = rule.zip(level.lower().filter(|lower| *lower >= floor))
        && step_at(lower).action < step.action
    {
        let mut rating = Rating::new(lower);
        rating.lowered = Some((rule.clone(), level));
        return conclude(step_at(lower), Basis::Rule, rating, case);
    }
    conclude(step, Basis::Model, Rating::new(level), case)
}

/// An action, and the check that made it that strict.
#[derive(Clone, Copy)]
struct Step {
    action: Action,
    reason: AskReason,
}

impl Step {
    fn tighten(&mut self, action: Action, reason: AskReason) {
        // At a tie between asks, the later reason tells the person more.
        if action > self.action || (action == Action::Ask && self.action == Action::Ask) {
            *self = Self { action, reason };
        }
    }
}

fn step_at(level: RiskLevel, authorization: Authorization, findings: &Findings, settings: &Settings) -> Step {
    let mut step = Step { action: settings.risk_actions.get(level), reason: AskReason::Risk };
    let unauthorized = settings.unauthorized_action.max(Action::Ask);
    if authorization < Authorization::High {
        match findings.private {
            Some(Privacy::InReach) => step.tighten(Action::Deny, AskReason::PrivateData),
            Some(Privacy::Named) => step.tighten(unauthorized, AskReason::PrivateData),
            None if settings.min_authorization.get(&level).is_some_and(|least| authorization < *least) => {
                step.tighten(unauthorized, AskReason::Unauthorized);
            }
            None => {}
        }
    }
    step
}

fn conclude(step: Step, basis: Basis, rating: Rating, case: &Case) -> Decision {
    let cause = match (step.action, step.reason) {
        (Action::Allow, _) => return Decision::Allow(Grant::new(basis, Some(rating))),
        (Action::Ask, reason) => return Decision::Ask(Question::new(reason, Some(rating))),
        (Action::Deny, AskReason::PrivateData) if case.findings.private == Some(Privacy::InReach) => {
            DenyCause::PrivateInReach
        }
        (Action::Deny, AskReason::PrivateData) => DenyCause::PrivateData,
        (Action::Deny, AskReason::Unauthorized) => DenyCause::Unauthorized,
        (Action::Deny, _) => DenyCause::Risk,
    };
    messages::denial(cause, rating, case)
}
