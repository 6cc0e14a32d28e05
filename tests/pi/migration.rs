//! The predecessors' files and variables work as they are.

use interlock_xtask::rig::Pi;
use serde_json::{Value, json};

use crate::commands::{choose, finish};
use crate::{World, assert_blocked, assert_contains};

fn with_only(file: &str, config: Value) -> World {
    let world = World::new(json!({}));
    std::fs::remove_file(world.home.path().join(".pi/agent/interlock.json")).unwrap();
    world.home.write(&format!("../.pi/agent/{file}"), config.to_string()).unwrap();
    world
}

#[test]
fn an_ai_approval_file_applies_and_init_carries_it_over() {
    let config = json!({
        "primaryModel": "scripted/first", "primaryThinkingLevel": "CURRENT", "assessmentLanguage": "Japanese",
        "riskActions": {"medium": "allow", "critical": "allow"},
    });
    let world = with_only("ai-approval.json", config);
    let mut command = world.command();
    command
        .args(["--thinking", "high"])
        .env("PI_AI_APPROVAL_POLICY", "Old words.")
        .env("INTERLOCK_POLICY", "New words.");
    let mut pi = Pi::start(&mut command).unwrap();
    world.plan(&["touch a # risk=medium", "touch b # risk=critical"]);
    pi.run("Go.").unwrap();
    assert_eq!(world.made("ab"), "a");
    let request = &world.reviews()[0];
    assert_eq!((request.field("model"), request.field("reasoning_effort")), (&json!("first"), &json!("high")));
    assert_contains(&request.texts(&["system", "developer"])[0], &["\"Japanese\"", "Old words.", "New words."]);
    assert_contains(&pi.notices()[0], &["ai-approval.json: riskActions.critical: can't be allow"]);

    pi.prompt("/ai-approval init").unwrap();
    choose(&mut pi, "Global");
    finish(&mut pi);
    assert_contains(&pi.slash("/interlock").unwrap(), &["primaryModel: scripted/first (~/.pi/agent/interlock.json)"]);
}

#[test]
fn a_guardian_file_brings_its_profile_and_its_unlisted_model() {
    let world = with_only("approval-guardian.json", json!({"timeoutMs": 60000}));
    let models = world.home.path().join(".pi/agent/models.json");
    let mut listed: Value = serde_json::from_slice(&std::fs::read(&models).unwrap()).unwrap();
    let provider =
        json!({"baseUrl": listed["providers"]["scripted"]["baseUrl"], "api": "openai-completions", "apiKey": "none"});
    listed["providers"]["scripted"]["models"] = json!([{"id": "scripted-model"}]);
    std::fs::write(models, listed.to_string()).unwrap();
    let mut pi = world.start_with(&format!(
        r#"pi.registerProvider("openai-codex", {{ ...{provider}, models: [{{ id: "other", name: "other", reasoning: false, input: ["text"],
            cost: {{ input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }}, contextWindow: 50000, maxTokens: 500 }}] }});"#
    ));
    world.plan(&[
        "echo shown-to-the-reviewer; touch a # risk=high auth=medium",
        "touch b # risk=high auth=low",
        "touch c; cat .env # auth=medium",
    ]);
    let results = pi.run("Go.").unwrap();
    assert_eq!(world.made("abc"), "a");
    assert_blocked(&results[2], "for what purpose");
    let request = &world.reviews()[1];
    assert_eq!(request.field("model"), "codex-auto-review");
    assert_contains(&request.body.to_string(), &["tokens\":10000"]);
    assert_contains(&request.user(), &[r#"{"origin":"tool_result","text":"shown-to-the-reviewer"#]);
}

#[test]
fn newer_variables_win_and_a_loaded_predecessor_is_named() {
    let world = World::new(json!({}));
    let old = world
        .home
        .write("../old.ts", r#"export default (pi) => pi.registerCommand("approval-guardian", { handler() {} })"#);
    let mut command = world.command();
    command.arg("-e").arg(old.unwrap()).envs([
        ("PI_APPROVAL_GUARDIAN_MODEL", "scripted/second"),
        ("PI_AI_APPROVAL_PRIMARY_MODEL", "scripted/first"),
        ("PI_APPROVAL_GUARDIAN_FALLBACK_MODEL", "scripted/second"),
        ("PI_AI_APPROVAL_TIMEOUT_MS", "2000"),
        ("INTERLOCK_TIMEOUT_MS", "3000"),
    ]);
    let status = Pi::start(&mut command).unwrap().slash("/interlock").unwrap();
    assert_contains(
        &status,
        &[
            "primary: scripted/first",
            "secondary: scripted/second",
            "timeoutMs: 3000",
            "pi remove npm:pi-approval-guardian",
        ],
    );
    assert!(!status.contains("pi-ai-approval is still loaded"));
}

#[test]
fn a_failed_review_can_go_to_the_person() {
    let world = World::new(json!({"onReviewFailure": "ask"}));
    world.script.review_with(|_| interlock_xtask::rig::Answer::Error(401, "no key".into()));
    let mut pi = world.start();
    world.plan(&["touch a"]);
    pi.prompt("Go.").unwrap();
    assert_contains(&pi.answer(Some("Approve")).unwrap(), &["Risk: unknown", "no key"]);
    pi.settle().unwrap();
    assert_eq!(world.made("a"), "a");
}
