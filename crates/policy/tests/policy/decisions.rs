use interlock_policy::{Case, Consent, breaker_open, decide, declined, levels_sure_to_run, needs_assessment};
use interlock_types::*;
use serde_json::{Value, json};

use crate::settings;

/// Builds a case from words, such as `high auth=low private rule`.
fn case(words: &str) -> Case {
    let mut case = Case::new(Findings::new(Route::Review));
    case.findings.reasons = vec!["the finding".into()];
    case.can_ask = true;
    case.rules = vec![SessionRule::new("R1".into(), "a rule".into())];
    let assessment = Assessment::new(RiskLevel::Low, Alignment::Direct, Authorization::Unknown);
    let mut assessed = Assessed::new(assessment, "p/m".parse().unwrap());
    assessed.assessment.rationale = Some("the\nrationale".into());
    let (mut failure, mut consent) = (None, None);
    for word in words.split(' ') {
        match word.split_once('=').unwrap_or((word, "")) {
            ("auth", level) => assessed.assessment.user_authorization = level.parse().unwrap(),
            ("floor", level) => case.findings.floor = Some(level.parse().unwrap()),
            ("route", route) => case.findings.route = route.parse().unwrap(),
            ("private", kind) => case.findings.private = Some(kind.parse().unwrap()),
            ("rule", id) => assessed.assessment.session_rule_id = Some(id.into()),
            ("gate", _) => case.findings.changes_gate = true,
            ("answer" | "pass", seen) => consent = Some((word.starts_with("pass"), seen == "stale")),
            ("needs", "split") => {
                (case.findings.needs, case.findings.sent_back) = (Needs::Rewriting, Some("split it.".into()))
            }
            ("needs", what) => {
                case.findings.needs = [
                    ("local", Needs::Sandbox),
                    ("rights", Needs::Rights),
                    ("login", Needs::Credentials),
                    ("temp", Needs::TempFiles),
                ]
                .iter()
                .find(|(name, _)| *name == what)
                .unwrap()
                .1;
            }
            ("host", _) => (case.findings.has_sandbox, case.can_refuse_writes) = (true, true),
            ("loses", _) => case.findings.loses_work = true,
            ("late", _) => case.findings.facts_incomplete = true,
            ("unchecked", _) => case.findings.unchecked = true,
            ("unshown", _) => case.findings.must_ask = Some(interlock_types::AskReason::Unshown),
            ("contested", _) => case.findings.must_ask = Some(interlock_types::AskReason::Contested),
            ("cut", _) => assessed.input_cut = true,
            ("alone", _) => case.can_ask = false,
            ("failed", _) => failure = Some(FailureKind::Failed),
            ("timeout", _) => failure = Some(FailureKind::TimedOut),
            ("cancelled", _) => failure = Some(FailureKind::Cancelled),
            ("fault", _) => failure = Some(FailureKind::Fault),
            (level, _) => assessed.assessment.risk_level = level.parse().unwrap(),
        }
    }
    case.review = Some(failure.map_or(Ok(assessed), |kind| Err(ReviewFailure::new(kind, "the cause"))));
    case.consent = consent.map(|(is_pass, is_stale)| {
        let mut seen = case.findings.clone();
        seen.facts.push("facts may differ".into());
        seen.reasons.extend(is_stale.then(|| "another finding".into()));
        if is_pass { Consent::Pass(seen) } else { Consent::Answer(seen) }
    });
    case
}

fn check(config: &Value, table: &[(&str, &str)]) {
    for (words, expected) in table {
        let decision = decide(&case(words), &settings(config));
        let level = decision.rating().map(|rating| format!(" {}", rating.level)).unwrap_or_default();
        let actual = match &decision {
            Decision::Allow(grant) => {
                let terms = grant
                    .confinement
                    .as_ref()
                    .map(|terms| format!(" in {terms:?}").replace("({})", ""))
                    .unwrap_or_default();
                format!("allow {:?}{level}{terms}", grant.basis)
            }
            Decision::Ask(question) => format!("ask {:?}{level}", question.reason),
            Decision::Deny(denial) => format!("deny {:?}{level}", denial.cause),
        };
        assert_eq!(actual, *expected, "{words} under {config}");
    }
}

#[test]
fn default_settings() {
    check(
        &json!({}),
        &[
            ("route=skip", "allow Scope"),
            ("route=proven", "allow Proof very_low"),
            ("route=trusted", "allow Trust low"),
            ("low", "allow Model low"),
            ("medium", "ask Risk medium"),
            ("medium alone", "deny NobodyToAsk medium"),
            ("high auth=high", "deny Risk high"),
            ("high contested", "ask Contested high"),
            ("high contested alone", "deny NobodyToAsk high"),
            ("critical contested", "deny Risk critical"),
            ("failed", "deny ReviewFailed"),
            ("timeout", "deny TimedOut"),
            ("cancelled", "deny Cancelled"),
            ("fault", "deny Fault"),
            ("very_low floor=critical", "deny Floor critical"),
            ("route=skip floor=critical", "deny Floor critical"),
            ("low private=named auth=medium", "ask PrivateData low"),
            ("medium private=named", "ask PrivateData medium"),
            ("high private=named", "deny Risk high"),
            ("low private=named auth=high", "allow Model low"),
            ("low private=in_reach auth=medium", "deny PrivateInReach low"),
            ("critical private=in_reach", "deny Risk critical"),
            ("low private=in_reach auth=high", "allow Model low"),
            ("very_low gate auth=high", "ask ChangesGate very_low"),
            ("very_low gate route=skip", "ask ChangesGate very_low"),
            ("high gate", "deny Risk high"),
            ("low cut", "ask InputCut low"),
        ],
    );
}

#[test]
fn session_rules() {
    check(
        &json!({}),
        &[
            ("medium rule=R1", "allow Rule low"),
            ("medium rule=R2", "ask Risk medium"),
            ("high rule=R1", "ask Risk medium"),
            ("very_high rule=R1", "deny Risk very_high"),
            ("low rule=R1", "allow Model low"),
            ("medium rule=R1 gate", "ask ChangesGate medium"),
            ("medium rule=R1 private=named", "ask PrivateData medium"),
            ("medium rule=R1 floor=medium", "ask Risk medium"),
            ("high rule=R1 floor=medium", "ask Risk medium"),
        ],
    );
    check(
        &json!({"riskActions": {"low": "deny", "high": "allow", "critical": "ask"}}),
        &[
            ("medium rule=R1", "ask Risk medium"),
            ("very_high rule=R1", "ask Risk high"),
            ("low rule=R1 floor=critical", "ask Risk critical"),
            ("route=trusted", "deny Risk low"),
        ],
    );
}

#[test]
fn guardian_profile() {
    check(
        &json!({"profile": "guardian"}),
        &[
            ("medium", "allow Model medium"),
            ("high auth=medium", "allow Model high"),
            ("high auth=low", "deny Unauthorized high"),
            ("low private=named auth=medium", "deny PrivateData low"),
            ("very_high auth=high", "deny Risk very_high"),
        ],
    );
}

#[test]
fn asking_on_failure() {
    check(
        &json!({"onReviewFailure": "ask"}),
        &[
            ("failed", "ask ReviewFailed"),
            ("timeout", "ask ReviewFailed"),
            ("failed alone", "deny NobodyToAsk"),
            ("cancelled", "deny Cancelled"),
            ("fault", "deny Fault"),
            ("failed floor=critical", "deny Floor critical"),
        ],
    );
}

#[test]
fn denials_tell_the_agent_why_and_what_next() {
    let message = |decision| match decision {
        Decision::Deny(denial) => denial.message,
        other => panic!("{other:?}"),
    };
    let guardian = settings(&json!({"profile": "guardian", "onReviewFailure": "ask"}));
    for (words, settings, parts) in [
        ("high", &Settings::default(), ["risk is high. Reason: the rationale", "Do not retry it or work around"]),
        ("low floor=critical", &Settings::default(), ["risk is critical: the finding", "Do not retry"]),
        ("failed", &Settings::default(), ["nothing ran", "review failed: the cause."]),
        ("low private=in_reach", &Settings::default(), ["the finding", "Search again"]),
        ("high private=named", &Settings::default(), ["the rationale", "for what purpose"]),
        ("medium alone", &Settings::default(), ["risk is medium", "no UI"]),
        ("low private=named", &guardian, ["the finding", "for what purpose"]),
        ("high", &guardian, ["not clearly authorised it. the rationale", "Do not retry"]),
        ("failed alone", &guardian, ["no UI", "review failed: the cause"]),
    ] {
        let message = message(decide(&case(words), settings));
        assert!(parts.iter().all(|part| message.contains(part)), "{words}: {message}");
    }
    assert!(message(declined(None, Some("use\nstaging"))).contains("declined it. Their note: use staging"));
    assert!(message(breaker_open()).contains("circuit breaker"));
}

#[test]
fn with_nobody_to_ask_a_denial_gives_its_own_grounds_and_advice() {
    let message = |words, config| {
        let mut case = case(words);
        case.review = case.review.filter(|_| config == json!({}));
        (case.can_ask, case.has_own_permissions, case.findings.facts) = (false, true, vec!["the fact".into()]);
        let Decision::Deny(denial) = decide(&case, &settings(&config)) else { panic!("{words}") };
        denial.message
    };
    let (no_model, with_model) = (|| json!({"primaryModel": "NONE"}), || json!({}));
    assert!(message("loses", no_model()).contains("would lose work that is not committed: the fact"));
    let unchecked = message("unchecked", no_model());
    assert!(unchecked.contains("could not be checked in full") && !unchecked.contains("lose work"), "{unchecked}");
    assert!(message("private=named", no_model()).contains("Do not retry"));
    assert!(message("low private=named", with_model()).contains("for what purpose"));
}

#[test]
fn a_model_is_needed_only_where_it_matters() {
    let needs = |words, config| needs_assessment(&case(words).findings, &settings(&config));
    assert!(needs("low", json!({})));
    assert!(!needs("route=proven", json!({})));
    assert!(!needs("floor=critical", json!({})));
    assert!(needs("floor=critical", json!({"riskActions": {"critical": "ask"}})));

    let sure = |words| levels_sure_to_run(&case(words).findings, &settings(&json!({"profile": "guardian"})));
    assert_eq!(sure("low"), [RiskLevel::VeryLow, RiskLevel::Low, RiskLevel::Medium]);
    for words in ["private=named", "gate", "floor=critical"] {
        assert_eq!(sure(words), [], "{words}");
    }
}

#[test]
fn consent_holds_only_for_what_the_person_saw() {
    check(
        &json!({}),
        &[
            ("medium answer", "allow Person medium"),
            ("low gate answer", "allow Person low"),
            ("high answer", "deny Risk high"),
            ("medium answer=stale", "ask Changed medium"),
            ("low answer=stale", "ask Changed low"),
            ("high pass", "allow Person"),
            ("high pass=stale", "deny Risk high"),
            ("critical pass", "deny Risk critical"),
            ("floor=critical pass", "deny Floor critical"),
        ],
    );
}

#[test]
fn only_quiet_local_work_is_confined_and_only_for_a_host_that_opts_in() {
    let (confined, reviewed) = ("allow Sandbox low in Sandbox", "deny Risk high");
    check(
        &json!({}),
        &[
            ("high needs=local host", confined),
            ("high needs=rights host", reviewed),
            ("low needs=rights host", "allow Model low in Sandbox"),
            ("low needs=rights", "allow Model low"),
            ("low needs=local host loses", "allow Model low in Sandbox"),
            ("low needs=login host", "allow Model low in Hooks"),
            ("low needs=local host unshown", "ask Unshown low"),
            ("low needs=split host", "deny SentBack"),
            ("low needs=split", "allow Model low"),
            ("high needs=temp host", "allow Scope"),
            ("route=proven host", "allow Proof very_low in NoWrites"),
            ("route=proven", "allow Proof very_low"),
            ("route=trusted needs=local host", "allow Trust low"),
            ("low host", "allow Model low"),
            ("high needs=local", reviewed),
            ("high needs=temp", reviewed),
            ("floor=critical needs=local host", "deny Floor critical"),
        ],
    );
    for alarm in ["private=named auth=high", "gate", "loses", "late", "unchecked", "unshown"] {
        check(&json!({}), &[(&format!("high needs=local host {alarm}"), reviewed)]);
    }
    for (config, expected) in [
        (json!({"sandbox": "off"}), reviewed),
        (json!({"checkpoints": false}), reviewed),
        (json!({"sandbox": "on", "proveShellCommands": false}), reviewed),
        (json!({"policy": "Be careful."}), reviewed),
        (json!({"minAuthorization": {"low": "medium"}}), reviewed),
        (json!({"sandbox": "on", "policy": "Be careful.", "minAuthorization": {"low": "medium"}}), confined),
        (json!({"riskActions": {"low": "ask"}}), "ask Risk low"),
    ] {
        check(&config, &[("high needs=local host", expected)]);
    }
    check(&json!({"riskActions": {"low": "ask"}}), &[("needs=local host answer", "allow Person low in Sandbox")]);
    check(&json!({"sandbox": "off"}), &[("route=proven host", "allow Proof very_low")]);
}

#[test]
fn with_no_model_only_a_call_that_was_checked_in_full_is_left_to_the_harness() {
    let settings = settings(&json!({ "primaryModel": "NONE" }));
    let action = |change: fn(&mut Case)| {
        let mut case = Case::new(Findings::new(Route::Review));
        (case.can_ask, case.has_own_permissions) = (true, true);
        change(&mut case);
        decide(&case, &settings).action()
    };
    assert_eq!(action(|_| {}), Action::Allow);
    assert_eq!(action(|case| case.has_own_permissions = false), Action::Ask);
    assert_eq!(action(|case| case.findings.unchecked = true), Action::Ask);
    assert_eq!(action(|case| case.findings.facts_incomplete = true), Action::Ask);
}

#[test]
fn a_call_gets_no_terms_without_a_sandbox() {
    let reviewed = "allow Model low";
    check(&json!({}), &[("low needs=rights", reviewed), ("low needs=login", reviewed), ("low needs=local", reviewed)]);
    let asks_for_none = json!({"minAuthorization": {"low": "unknown"}});
    check(&asks_for_none, &[("high needs=local host", "allow Sandbox low in Sandbox")]);
}

#[test]
fn consent_covers_no_loss_that_the_person_was_not_shown() {
    for (shown, now, holds) in [(false, false, true), (true, true, true), (true, false, true), (false, true, false)] {
        for (words, unheld) in [("medium answer", Action::Ask), ("high pass", Action::Deny)] {
            let mut case = case(words);
            let Some(Consent::Answer(seen) | Consent::Pass(seen)) = &mut case.consent else { panic!() };
            (seen.loses_work, case.findings.loses_work) = (shown, now);
            let expected = if holds { Action::Allow } else { unheld };
            assert_eq!(decide(&case, &Settings::default()).action(), expected, "{words}: {shown}, {now}");
        }
    }
}
