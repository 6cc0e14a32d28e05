//! Claude Code lets the hook after a call replace what the agent reads.

use serde_json::{Value, json};

use super::{CLAUDE, Session};
use crate::feed;

#[test]
fn a_result_is_masked_in_its_own_shape_unless_the_call_was_to_show_private_data() {
    let session = Session::new(CLAUDE);
    session.home.write(".env", "DB_PASSWORD=correct-horse-7\n").unwrap();
    let saved = session.home.write("../output.txt", "line correct-horse-7\n").unwrap();
    let after = |command: &str, stdout: &str| {
        let mut event = session.shell_payload(command);
        event["hook_event_name"] = json!("PostToolUse");
        event["tool_response"] = json!({ "stdout": stdout, "interrupted": false, "persistedOutputPath": saved });
        let reply = feed(session.command().arg("--after"), event.to_string()).lines().pop().unwrap_or_default();
        reply["hookSpecificOutput"]["updatedToolOutput"].clone()
    };
    assert_eq!(after("cat .env", "DB_PASSWORD=correct-horse-7"), Value::Null);
    let masked = after("node app.js", "using correct-horse-7 on 3000");
    assert_eq!(
        (&masked["stdout"], &masked["interrupted"]),
        (&json!("using [interlock:masked] on 3000"), &json!(false))
    );
    assert_eq!(std::fs::read_to_string(&saved).unwrap(), "line [interlock:masked]\n");
    assert_eq!(after("node app.js", "listening on 3000"), Value::Null);
}

#[test]
fn the_person_is_told_of_a_secret_that_a_failed_call_printed() {
    let session = Session::new(CLAUDE);
    session.home.write(".env", "DB_PASSWORD=correct-horse-7\n").unwrap();
    for (error, is_told) in [("Exit code 1\nusing correct-horse-7", true), ("Exit code 1", false)] {
        let mut event = session.shell_payload("node app.js");
        (event["hook_event_name"], event["error"]) = (json!("PostToolUseFailure"), json!(error));
        let reply = feed(session.command().arg("--after"), event.to_string()).stdout;
        assert_eq!(reply.contains("printed a secret"), is_told, "{reply}");
    }
}
