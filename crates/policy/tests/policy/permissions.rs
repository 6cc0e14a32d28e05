//! Standing rules. Each rule here names a tool, and matches every call.

use interlock_policy::{Case, Consent, Standing, decide, is_confined, levels_sure_to_run, needs_assessment};
use interlock_types::*;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use proptest::{collection, option};
use serde_json::{Value, json};

use crate::properties::{any_case, any_config};
use crate::{layered, settings};

prop_compose! {
    fn config_with_rules()(
        mut config in any_config(),
        rules in collection::btree_map(prop_oneof![4 => select(&[Action::Allow, Action::Ask][..]), 1 => Just(Action::Deny)], "[ab]", 0..3),
        sandbox in option::of(select(SandboxMode::ALL)),
    ) -> Value {
        (config["permissions"], config["sandbox"]) = (json!(rules), json!(sandbox));
        config
    }
}

prop_compose! {
    fn case_in_any_host()(mut case in any_case(), has_sandbox: bool, needs in select(&[Needs::More, Needs::Sandbox][..])) -> Case {
        (case.findings.has_sandbox, case.findings.needs) = (has_sandbox, needs);
        case
    }
}

fn under(mut case: Case, settings: &Settings) -> Case {
    case.findings.permission = settings.permissions.iter().max_by_key(|rule| rule.action).cloned();
    case
}

fn ruled(mut case: Case, action: Action) -> Case {
    case.findings.permission = Some(Permission::parse(action, "deploy").unwrap());
    case
}

fn is_alarming(findings: &Findings) -> bool {
    findings.floor.is_some() || findings.private.is_some() || findings.changes_gate
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(3), ..ProptestConfig::default() })]

    #[test]
    fn deny_always_wins(
        case in case_in_any_host(),
        mut configs in [config_with_rules(), config_with_rules()],
        standing in select(&[Standing::Project, Standing::TrustedProject, Standing::AcceptedProject][..]),
        (holder, consent) in (0..2usize, 0..3usize),
    ) {
        configs[holder]["permissions"]["deny"] = json!(["a"]);
        let settings = layered(&[(Standing::Person, &configs[0]), (standing, &configs[1])]).settings;
        let mut case = under(case, &settings);
        let seen = case.findings.clone();
        case.consent = [None, Some(Consent::Answer(seen.clone())), Some(Consent::Pass(seen.clone()))][consent].clone();
        prop_assert!(matches!(decide(&case, &settings), Decision::Deny(denial) if denial.cause == DenyCause::Permission));
        prop_assert!(!needs_assessment(&seen, &settings) && !is_confined(&seen, &settings));
        prop_assert!(levels_sure_to_run(&seen, &settings).is_empty());
    }

    #[test]
    fn a_project_that_was_not_accepted_never_loosens(
        mut case in case_in_any_host(), global in config_with_rules(), project in config_with_rules(), trusted: bool,
    ) {
        // Both sides then meet the same reviewer, whichever of them needs it.
        case.findings.has_sandbox = false;
        let standing = if trusted { Standing::TrustedProject } else { Standing::Project };
        let (before, after) = (settings(&global), layered(&[(Standing::Person, &global), (standing, &project)]).settings);
        let allows = |settings: &Settings| settings.permissions.iter().filter(|rule| rule.action == Action::Allow).count();
        prop_assert_eq!(allows(&after), allows(&before));
        prop_assert!(after.permissions.starts_with(&before.permissions));
        prop_assert!(decide(&under(case.clone(), &after), &after).action() >= decide(&under(case, &before), &before).action());
    }

    #[test]
    fn an_ask_never_runs_unasked_and_spares_no_check(case in case_in_any_host(), config in any_config()) {
        let settings = settings(&config);
        let with = decide(&ruled(case.clone(), Action::Ask), &settings).action();
        prop_assert!(with >= Action::Ask);
        prop_assert!(!is_alarming(&case.findings) || with >= decide(&case, &settings).action());
    }

    #[test]
    fn an_allow_covers_no_floor_private_data_or_gate(case in case_in_any_host(), config in any_config()) {
        let settings = settings(&config);
        let (with, without) = (decide(&ruled(case.clone(), Action::Allow), &settings), decide(&case, &settings));
        prop_assert!(with.action() <= without.action());
        prop_assert!(!is_alarming(&case.findings) || with == without);
        if let (Decision::Allow(with), Decision::Allow(without)) = (with, without) {
            prop_assert_eq!(with.confinement, without.confinement);
        }
    }
}

#[test]
fn an_allowed_command_stays_confined_and_a_project_cannot_free_it() {
    let mut case = ruled(Case::new(Findings::new(Route::Review)), Action::Allow);
    (case.findings.has_sandbox, case.findings.needs) = (true, Needs::Sandbox);
    let Decision::Allow(grant) = decide(&case, &Settings::default()) else { panic!() };
    assert_eq!((grant.basis, grant.confinement), (Basis::Permission, Some(Confinement::Sandbox(Default::default()))));
    for off in [json!({ "sandbox": "off" }), json!({ "minAuthorization": { "low": "low" } })] {
        assert!(needs_assessment(&case.findings, &layered(&[(Standing::Project, &off)]).settings));
        assert!(!needs_assessment(&case.findings, &settings(&off)));
    }
}

#[test]
fn a_path_that_json_read_as_an_escape_gets_a_warning() {
    let config =
        serde_json::from_str(r#"{"permissions": {"deny": ["read(docs\notes)", "read(docs\\notes)"]}}"#).unwrap();
    let (layer, problems) = interlock_policy::Layer::from_json(&config);
    assert_eq!(layer.permissions()[0].target, Target::Read("docs/notes".into()));
    assert!(matches!(&problems[..], [only] if only.message.contains("write / between folders")), "{problems:?}");
}

#[test]
fn a_rule_settles_a_call_that_no_model_saw() {
    let decided = |route, action, config| {
        let mut case = ruled(Case::new(Findings::new(route)), action);
        (case.can_ask, case.findings.has_sandbox, case.findings.needs) = (true, config != json!({}), Needs::Sandbox);
        decide(&case, &settings(&config))
    };
    let basis = |decision| if let Decision::Allow(grant) = decision { Some(grant.basis) } else { None };
    assert_eq!(basis(decided(Route::Review, Action::Allow, json!({}))), Some(Basis::Permission));
    assert_eq!(basis(decided(Route::Proven, Action::Allow, json!({}))), Some(Basis::Proof));
    let Decision::Ask(unrated) = decided(Route::Review, Action::Ask, json!({})) else { panic!() };
    assert_eq!((unrated.reason, unrated.rating), (AskReason::Permission, None));
    let Decision::Ask(confined) = decided(Route::Review, Action::Ask, json!({"sandbox": "on"})) else { panic!() };
    assert_eq!((confined.reason, confined.rating), (AskReason::Permission, Some(Rating::new(RiskLevel::Low))));
}

#[test]
fn a_rule_that_asks_lifts_no_denial_and_hides_no_weightier_reason() {
    let decided = |level, changes_gate| {
        let mut case = ruled(Case::new(Findings::new(Route::Review)), Action::Ask);
        let assessment = Assessment::new(level, Alignment::Direct, Authorization::High);
        case.review = Some(Ok(Assessed::new(assessment, "p/m".parse().unwrap())));
        (case.can_ask, case.findings.unchecked, case.findings.changes_gate) = (true, true, changes_gate);
        decide(&case, &Settings::default())
    };
    let reason = |decision| if let Decision::Ask(question) = decision { Some(question.reason) } else { None };
    assert_eq!(decided(RiskLevel::High, false).action(), Action::Deny);
    assert_eq!(reason(decided(RiskLevel::Medium, false)), Some(AskReason::Permission));
    assert_eq!(reason(decided(RiskLevel::Medium, true)), Some(AskReason::ChangesGate));
}

#[test]
fn a_rule_that_allows_lifts_no_denial_of_a_proven_command() {
    let case = ruled(Case::new(Findings::new(Route::Proven)), Action::Allow);
    let strict = settings(&json!({"riskActions": {"very_low": "deny"}}));
    assert_eq!(decide(&case, &strict).action(), Action::Deny);
}
