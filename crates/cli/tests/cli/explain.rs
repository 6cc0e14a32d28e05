use std::path::Path;

use interlock_xtask::rig::Home;
use serde_json::{Value, json};

use crate::{assert_contains, feed, interlock, run};

/// Facts have a time limit, so a busy machine is asked again.
pub(crate) fn explain_with_facts(home: &Home, cwd: &Path, call: &Value) -> Value {
    let mut command = interlock(home, &["explain", "--jsonl", "--facts"]);
    let attempts = std::iter::repeat_with(|| feed(command.current_dir(cwd), call.to_string()).lines().remove(0));
    let complete = attempts.take(100).find(|result| result["facts_incomplete"] != true);
    complete.unwrap_or_else(|| json!({"error": "the facts ran out of time on every attempt"}))
}

#[test]
fn a_bad_line_yields_an_error_and_the_rest_go_on() {
    let home = Home::new().unwrap();
    let mut input =
        "\u{feff}{\"tool\":\"read\",\"input\":{\"path\":\"README.md\"},\"other\":1}\r\nnonsense\n{\"tool\":\"read\"}\n"
            .to_owned();
    input += &format!("{}\n{}", "x".repeat(17 << 20), json!({"tool": "read", "input": {"path": "../.env"}}));
    let lines = feed(&mut interlock(&home, &["explain", "--jsonl", "--cwd", "src"]), input).lines();
    assert_eq!(
        (&lines[0]["route"], lines[0].get("private"), lines[0].get("floor")),
        (&json!("skip"), Some(&json!(null)), Some(&json!(null)))
    );
    for (line, cause) in lines[1..4].iter().zip(["expected", "missing field `input`", "16 MB"]) {
        assert_contains(line["error"].as_str().unwrap(), &[cause]);
    }
    assert_eq!((&lines[4]["route"], &lines[4]["private"]), (&json!("review"), &json!("named")));
}

#[test]
fn a_person_is_told_why() {
    let home = Home::new().unwrap();
    let ran = run(&home, &["explain", "--tool", "read", "\x1b[2J/../link-to-key"]);
    assert_contains(&ran.stdout, &["Route:    review", "Private:  named", "~/.ssh/id_ed25519 is"]);
    assert_contains(&run(&home, &["explain", "--tool", "write", "/\x1b[2J"]).stdout, &["/\\x1b[2J is outside"]);
    assert_contains(&run(&home, &["explain", "--tool", "Bash", "{}"]).stdout, &["is read as a custom tool"]);
    let ran = run(&home, &["explain", "--cwd", "nowhere", "ls"]);
    assert!(ran.code == 2 && ran.stderr.contains("is not a folder"), "{ran:?}");
}

#[test]
fn a_person_is_told_what_would_happen_under_their_settings() {
    let home = Home::new().unwrap();
    let skipped = ["--tool", "read", "README.md"];
    for (actions, call, route) in [
        (json!({}), &skipped[..], "skip: outside the review scope, so it runs"),
        (json!({"very_low": "deny"}), &skipped, "skip: outside the review scope, so it runs"),
        (json!({}), &["ls"], "proven: harmless, so it counts as very_low, and it runs with no model"),
        (json!({"very_low": "ask"}), &["ls"], "proven: harmless, so it counts as very_low, and you are asked"),
        (json!({"very_low": "deny"}), &["ls"], "proven: harmless, so it counts as very_low, and it is denied"),
        (json!({}), &["make"], "trusted: you vouched for it, so it counts as low, and it runs"),
        (json!({"low": "ask"}), &["make"], "trusted: you vouched for it, so it counts as low, and you are asked"),
        (json!({}), &["rm -rf src"], "review: a model assesses it"),
        (json!({}), &["rm -rf ~"], "deny: it has a floor, so it is denied with no model\nFloor:    critical"),
        (json!({"critical": "ask"}), &["rm -rf ~"], "review: a model assesses it"),
    ] {
        let config = json!({"riskActions": actions, "trustedCommands": ["make"]});
        home.write("../.pi/agent/interlock.json", config.to_string()).unwrap();
        let ran = run(&home, &[&["explain"], call].concat());
        assert!(ran.stdout.starts_with(&format!("Route:    {route}")), "{actions} {call:?}: {ran:?}");
    }
}

#[test]
fn facts_are_added_on_request_and_nothing_else_changes() {
    let home = Home::new().unwrap();
    home.write("drafts/one.md", "").unwrap();
    let call = |command| json!({"tool": "bash", "input": {"command": command}});
    for (command, fact) in [("rm -rf drafts", Some("drafts")), ("ls", None), ("rm -rf ~", Some("deletes"))] {
        let plain = feed(&mut interlock(&home, &["explain", "--jsonl"]), call(command).to_string()).lines().remove(0);
        let mut full = explain_with_facts(&home, &home.project(), &call(command));
        let facts = full.as_object_mut().unwrap().remove("facts").unwrap();
        assert_eq!(full, plain);
        match fact {
            Some(fact) => assert_contains(facts[0].as_str().unwrap(), &[fact]),
            None => assert_eq!(facts, json!([])),
        }
    }
    assert_contains(&run(&home, &["explain", "rm -rf drafts"]).stdout, &["\nFacts:    "]);
    for arguments in [&["explain", "--facts"][..], &["explain", "--facts", "ls"]] {
        let ran = run(&home, arguments);
        assert!(ran.code == 2 && ran.stderr.contains("--facts"), "{ran:?}");
    }
}

#[test]
fn the_binary_refuses_a_broken_protocol_by_name() {
    let home = Home::new().unwrap();
    for (input, cause) in [
        ("{oops\n".to_owned(), "malformed"),
        ("x".repeat(17 << 20), "over 16 MB"),
        ("{\"type\":\"settled\"}\n".into(), "hello"),
    ] {
        let ran = feed(&mut interlock(&home, &["host-pi", &interlock_host_pi::PROTOCOL.to_string()]), input);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{ran:?}");
    }
}
