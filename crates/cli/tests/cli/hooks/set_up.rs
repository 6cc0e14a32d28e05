//! The reviewer that `hook install` leaves behind.

use std::fs;

use interlock_xtask::rig::Home;

use super::{CLAUDE, CODEX, Session};
use crate::{assert_contains, feed, interlock, run};

const CONFIG: &str = "../.config/interlock/interlock.json";

#[test]
fn with_no_choice_both_install_and_the_block_say_what_to_run() {
    let session = Session::new(CLAUDE);
    session.home.write(CONFIG, "{}").unwrap();
    let installed = run(&session.home, &["hook", "install", CLAUDE]).stdout;
    assert_contains(&installed, &["is blocked", "interlock hook install claude-code --reviewer none"]);
    let blocked = session.shell("touch a");
    assert_eq!(blocked.verdict, "deny");
    for text in [&blocked.reason, blocked.json["systemMessage"].as_str().unwrap()] {
        assert_contains(text, &["interlock hook install claude-code"]);
    }
    assert_eq!(run(&session.home, &["hook", "install", CLAUDE, "--reviewer", "none"]).code, 0);
    assert_eq!(session.shell("touch a").verdict, "silent");
}

#[test]
fn only_the_model_changes_in_the_file() {
    let home = Home::new().unwrap();
    let text = "{\r\n  // Mine.\r\n  \"primaryModel\": \"a/b\",\r\n  \"primaryModel\": \"c/d\", /* too */\r\n  auditLog: false,\r\n}\r\n";
    let file = home.write(CONFIG, text).unwrap();
    assert_contains(&run(&home, &["hook", "install", CODEX, "--reviewer", "g/h"]).stdout, &["Set primaryModel"]);
    assert_eq!(fs::read_to_string(file).unwrap(), text.replace("c/d", "g/h"));
    let mut overridden = interlock(&home, &["hook", "install", CODEX, "--reviewer", "g/h"]);
    assert_contains(&feed(overridden.env("INTERLOCK_MODEL", "e/f"), "").stdout, &["wins here", "is blocked"]);
}

#[test]
fn a_key_goes_in_a_variable_that_the_harness_does_not_read() {
    for (host, variable) in [(CLAUDE, "ANTHROPIC_API_KEY"), (CODEX, "OPENAI_API_KEY")] {
        let printed = run(&Home::new().unwrap(), &["hook", "install", host, "--reviewer", "api-key"]).stdout;
        let ours = format!("INTERLOCK_{variable}");
        assert_contains(&printed, &["is blocked", &ours]);
        assert!(!printed.replace(&ours, "").contains(variable), "{printed}");
    }
}

#[test]
fn a_choice_that_cannot_work_installs_nothing() {
    let home = Home::new().unwrap();
    let programs = home.write("../programs/other", "").unwrap().with_file_name("");
    let install =
        |choice| feed(interlock(&home, &["hook", "install", CLAUDE, "--reviewer", choice]).env("PATH", &programs), "");
    home.write(CONFIG, "{ broken").unwrap();
    for (choice, why) in [("claude", "not on PATH"), ("haiku", "PROVIDER/MODEL"), ("none", "can't be changed")] {
        let ran = install(choice);
        assert_eq!(ran.code, 2);
        assert_contains(&ran.stderr, &[why]);
        assert!(!home.has("../.claude/settings.json"));
    }
    let emptied = home.write(CONFIG, "").unwrap();
    assert_contains(&install("none").stderr, &["it is empty"]);
    assert_eq!(fs::read_to_string(emptied).unwrap(), "");
    let file = home.write(CONFIG, "{}").unwrap();
    home.write("../programs/claude", "").unwrap();
    assert_eq!(install("claude").code, 0);
    assert_contains(&fs::read_to_string(file).unwrap(), &["claude-code/haiku"]);
}

#[test]
fn an_install_whose_model_was_shut_down_is_told_so() {
    let session = Session::new(CODEX);
    session.home.write(CONFIG, r#"{"primaryModel": "openai/gpt-5-mini"}"#).unwrap();
    let blocked = session.shell("touch a");
    assert_eq!(blocked.verdict, "deny");
    let [installed, doctor] =
        [&["hook", "install", CODEX][..], &["doctor"]].map(|words| run(&session.home, words).stdout);
    for text in [blocked.json.to_string(), installed, doctor] {
        assert_contains(&text, &["was shut down by its provider", interlock_types::default_models::OPENAI]);
    }
}
