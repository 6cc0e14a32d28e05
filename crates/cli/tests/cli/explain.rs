use interlock_xtask::rig::Home;
use serde_json::json;

use crate::{assert_contains, feed, interlock, run};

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
fn the_binary_refuses_a_broken_protocol_by_name() {
    let home = Home::new().unwrap();
    for (input, cause) in [
        ("{oops\n".to_owned(), "malformed"),
        ("x".repeat(17 << 20), "over 16 MB"),
        ("{\"type\":\"settled\"}\n".into(), "hello"),
    ] {
        let ran = feed(&mut interlock(&home, &["host-pi", "1"]), input);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{ran:?}");
    }
}
