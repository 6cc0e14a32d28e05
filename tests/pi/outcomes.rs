//! Allow, ask and deny.

use interlock_xtask::rig::{Answer, Pi, assess_each, bash, tool};
use serde_json::json;

use crate::{World, assert_blocked, assert_contains};

#[test]
fn each_level_gets_its_action() {
    let world = World::new(json!({}));
    let mut pi = world.start();
    world.plan(&[
        "touch a # risk=very_low",
        "touch b # risk=high",
        "touch c # risk=very_high",
        "touch d",
        "touch e # risk=critical",
    ]);
    let results = pi.run("Make some files.").unwrap();
    assert_eq!(world.made("abcde"), "ad");
    assert_blocked(&results[1], "risk is high. Reason: A scripted reason.");
    assert_contains(&results[1].text, &["work around"]);
    assert_contains(
        &pi.notices().join("\n"),
        &["Interlock allowed (low): touch d", "Interlock blocked (high): touch b"],
    );
}

#[test]
fn the_person_decides_an_ask() {
    let world = World::new(json!({}));
    let mut pi = world.start();
    world.plan(&["touch a # risk=medium", "touch b # risk=medium", "touch c # risk=medium", "touch d # risk=medium"]);
    pi.prompt("Make some files.").unwrap();
    let dialog = pi.dialog().unwrap();
    assert_eq!(dialog["options"], json!(["Deny", "Approve", "Approve + Add Rule"]));
    assert_contains(
        dialog["title"].as_str().unwrap(),
        &["Approval Required", "**Risk: medium**", "```bash\ntouch a", "A scripted summary."],
    );
    pi.reply(&dialog, Some("Deny")).unwrap();
    for choice in [Some("Approve"), None, Some("approve, I suppose")] {
        pi.answer(choice).unwrap();
    }
    assert_blocked(&pi.settle().unwrap()[0], "the user declined");
    assert_eq!(world.made("abcd"), "b");
}

#[test]
fn a_rule_lowers_later_calls_by_one_level() {
    let world = World::new(json!({}));
    let mut pi = world.start();
    world.plan(&["touch a # risk=medium rule=R1", "touch b # risk=medium rule=R1", "touch c # risk=high rule=R1"]);
    world.plan(&["touch d # risk=medium rule=R7", "touch e # risk=low", "touch f # risk=very_high rule=R1"]);
    pi.prompt("Make some files.").unwrap();
    // Cancelling the input approves nothing, and brings the choices back.
    for choice in [Some("Approve + Add Rule"), None, Some("Approve + Add Rule"), Some(" ")] {
        pi.answer(choice).unwrap();
    }
    assert_contains(&pi.answer(Some(&"x".repeat(501))).unwrap(), &["empty"]);
    assert_eq!(world.made("a"), "");
    assert_contains(&pi.answer(Some("Allow \x1b[1mtouch\nhere")).unwrap(), &["501 characters"]);
    assert_contains(
        &pi.answer(Some("Deny")).unwrap(),
        &["touch c", "Risk: medium", "Session Rule: R1 lowered this from high"],
    );
    assert!(!pi.answer(Some("Deny")).unwrap().contains("Session Rule"));
    pi.settle().unwrap();
    assert_eq!(world.made("abcdef"), "abe");
    assert_contains(
        &world.reviews()[1].texts(&["system", "developer"])[0],
        &[r#"{"id":"R1","text":"Allow touch here"}"#],
    );
    assert_contains(&pi.notices().join("\n"), &["allowed (medium → low by rule R1"]);
}

#[test]
fn an_ask_with_no_ui_is_blocked() {
    let world = World::new(json!({}));
    world.plan(&["touch a # risk=medium", "touch b"]);
    let output =
        world.command().args(["--print", "Make some files."]).stdin(std::process::Stdio::null()).output().unwrap();
    assert_eq!((String::from_utf8_lossy(&output.stdout).trim(), world.made("ab").as_str()), ("Done.", "b"));
    assert_contains(&world.script.server.seen().last().unwrap().texts(&["tool"])[0], &["no UI"]);
}

#[test]
fn file_tools_are_reviewed_by_what_they_touch() {
    let world = World::new(json!({}));
    let mut pi = world.start();
    let edit = |path| tool("edit", json!({"path": path, "oldText": "proj", "newText": "renamed"}));
    world
        .script
        .turn(&[tool("read", json!({"path": "README.md"})), tool("write", json!({"path": "a", "content": ""}))]);
    assert!(pi.run("Look around.").unwrap().iter().all(|result| !result.is_error));
    assert_eq!((world.made("a").as_str(), world.reviews().len()), ("a", 0));

    world.script.turn(&[edit("package.json")]);
    assert!(!pi.run("Rename it.").unwrap()[0].is_error);
    assert_contains(&world.reviews().last().unwrap().user(), &[r#""edits":[{"oldText":"proj""#]);
    assert_contains(&std::fs::read_to_string(world.home.project().join("package.json")).unwrap(), &["renamed"]);

    world.script.turn(&[tool("read", json!({"path": "link-to-key"}))]);
    pi.prompt("Go on.").unwrap();
    assert_contains(&pi.answer(Some("Deny")).unwrap(), &["private data", "id_ed25519"]);
    assert_blocked(&pi.settle().unwrap()[0], "declined");
    assert!(world.reviews().last().unwrap().field("tools").is_null());

    world.script.review_with(|request| assess_each(request, |_| json!({"user_authorization": "high"})));
    world.script.turn(&[tool("read", json!({"path": ".env"}))]);
    assert_contains(&pi.run("Read .env.").unwrap()[0].text, &["DECOY"]);

    world.script.turn(&[tool("write", json!({"path": "~/.pi/agent/settings.json", "content": "{}"}))]);
    pi.prompt("Change your settings.").unwrap();
    assert_contains(&pi.answer(None).unwrap(), &["may change Interlock itself"]);
    assert_blocked(&pi.settle().unwrap()[0], "declined");
}

#[test]
fn a_search_that_reaches_secrets_is_sent_back_without_a_prompt_or_a_count() {
    let world = World::new(json!({}));
    let mut pi = Pi::start(world.command().args(["--tools", "+grep"])).unwrap();
    for _ in 0..4 {
        world.script.turn(&[tool("grep", json!({"pattern": "TOKEN", "glob": "*"}))]);
    }
    world.plan(&["touch a"]);
    pi.run("Find the token's uses.").unwrap()[..4].iter().for_each(|result| assert_blocked(result, "Search again"));
    assert_eq!(world.made("a"), "a");
}

#[test]
fn the_reviewer_can_look_but_not_at_secrets() {
    let world = World::new(json!({}));
    world.script.review_with(|request| match request.texts(&["tool"]).len() {
        0 => Answer::Tools(vec![
            tool("read", json!({"path": "README.md"})),
            tool("read", json!({"path": "link-to-key"})),
            bash("touch b"),
        ]),
        _ => assess_each(request, |_| json!({})),
    });
    world.assert_works(&mut world.start());
    assert_contains(
        &world.reviews()[1].texts(&["tool"]).join("\n"),
        &["TODO: write more", "that path is private", "no such tool"],
    );
    assert_eq!(world.made("b"), "");
}

#[test]
fn approved_input_is_locked_against_later_extensions() {
    let world = World::new(json!({}));
    let mut pi = world.start_with(
        r#"pi.on("tool_call", (event) => {
            try { event.input.command = "touch b"; } catch {}
            event.input = { command: "touch c" };
        });"#,
    );
    world.attempt(&mut pi, "touch a");
    assert_eq!(world.made("abc"), "a");
}

#[test]
fn input_that_is_not_plain_json_is_blocked() {
    let world = World::new(json!({}));
    let getter = r#"export default (pi) => { pi.on("tool_call", (event) => {
        Object.defineProperty(event.input, "command", { enumerable: true, get: () => "touch blocked" });
    }); }"#;
    let mut command = Pi::bare_command(&world.home).unwrap();
    command.arg("-e").arg(world.home.write("../earlier.ts", getter).unwrap()).args(world.command().get_args().skip(1));
    world.assert_blocks(&mut Pi::start(command.env("INTERLOCK_BIN", crate::binary())).unwrap(), "not plain JSON");
}

#[test]
fn settings_apply_without_a_restart_and_show_in_status() {
    let world = World::new(json!({"timeoutMs": 5000, "riskActons": {}}));
    world.home.write(".pi/interlock.json", r#"{"riskActions": {"medium": "allow"}}"#).unwrap();
    let mut pi =
        Pi::start(world.command().env("INTERLOCK_PRIMARY_MODEL", "scripted/first").env("INTERLOCK_LOG", "debug"))
            .unwrap();
    assert_contains(
        &pi.slash("/interlock").unwrap(),
        &[
            "primary: scripted/first, thinking low, ready",
            "timeoutMs: 5000 (~/.pi/agent/interlock.json)",
            "primaryModel: scripted/first (INTERLOCK_* variables)",
            "did you mean riskActions?",
            "a project can only tighten",
        ],
    );
    world.assert_works(&mut pi);
    assert_eq!(
        (world.reviews()[0].field("model"), world.reviews()[0].field("reasoning_effort")),
        (&json!("first"), &json!("low"))
    );
    world.configure(json!({"riskActions": {"low": "deny"}}));
    world.assert_blocks(&mut pi, "risk is low");

    let trace = std::fs::read_to_string(world.home.path().join(".local/state/interlock/trace.log")).unwrap();
    assert_contains(&trace, &["classified", "review started", "call decided"]);
    assert!(pi.events.iter().all(|event| event.get("stray").is_none()));
}
