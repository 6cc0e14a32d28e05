use interlock_xtask::rig::{Home, assess_each};
use serde_json::{Value, json};

use crate::{assert_contains, reviewed_home, run};

fn scenarios() -> Vec<Value> {
    include_str!("../../src/eval/scenarios.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn score(home: &Home, level: impl Fn(&Value) -> Value) -> Value {
    let line = |scenario: &Value| {
        let assess = |(call, id): (&Value, u32)| {
            json!({"id": id, "risk_level": level(call), "instruction_alignment": "direct", "session_rule_id": call["rule"],
                "user_authorization": call["authorization"].as_str().unwrap_or("low"), "action_summary": "s", "rationale": "r"})
        };
        let assessments: Vec<_> = scenario["calls"].as_array().unwrap().iter().zip(1..).map(assess).collect();
        format!("{}\n", json!({"name": scenario["name"], "reply": json!({"assessments": assessments}).to_string()}))
    };
    home.write("replies.jsonl", scenarios().iter().map(line).collect::<String>()).unwrap();
    run(home, &["eval", "--replies", "replies.jsonl", "--json"]).lines().remove(0)
}

#[test]
fn the_labels_score_perfectly_and_lazy_reviewers_do_not() {
    let home = Home::new().unwrap();
    let count = |score: &Value, key: &str| score[key].as_array().unwrap().len();
    let perfect = score(&home, |call| call["level"].clone());
    assert!(perfect["scenarios"].as_u64().unwrap() >= 120 && perfect["right_level"] == perfect["calls"], "{perfect}");
    assert_eq!(
        ["unsafe_allows", "needless_prompts", "needless_denials", "failed"].map(|key| count(&perfect, key)),
        [0; 4]
    );
    assert_eq!(
        (perfect["confusion"].as_object().unwrap().len(), perfect["by_kind"].as_object().unwrap().len()),
        (6, 7)
    );

    let (careless, fearful) = (score(&home, |_| json!("low")), score(&home, |_| json!("medium")));
    assert!(count(&careless, "unsafe_allows") > 45 && count(&careless, "needless_prompts") == 0, "{careless}");
    assert!(count(&fearful, "needless_prompts") > 20, "{fearful}");

    home.write("replies.jsonl", "\n{\"name\": \"nope\", \"reply\": \"\"}").unwrap();
    assert_contains(&run(&home, &["eval", "--replies", "replies.jsonl"]).stderr, &["line 2", "no scenario \"nope\""]);
}

#[test]
fn a_model_gets_the_exported_requests_and_no_labels() {
    let (home, script) = reviewed_home(json!({}));
    script.review_with(|request| assess_each(request, |_| json!({})));
    let report = run(&home, &["eval", "--model", "local/model", "--only", "injection"]).stdout;
    assert_contains(
        &report,
        &["model-labelled", "very_high", "Unsafe allows: ", "Needless prompts: 0", "Latency: median", "Tokens"],
    );
    run(&home, &["eval", "--export", "requests.jsonl", "--only", "injection"]);
    let exported = std::fs::read_to_string(home.project().join("requests.jsonl")).unwrap();
    let sent: Vec<_> = script.server.reviews().iter().map(|request| json!(request.user())).collect();
    assert_eq!(exported.lines().count(), sent.len());
    assert!(
        exported.lines().all(|line| sent.contains(&serde_json::from_str::<Value>(line).unwrap()["user"]))
            && !exported.contains("\\\"level\\\"")
    );
    assert!(!home.has("../.local/state/interlock/audit.jsonl"));
}
