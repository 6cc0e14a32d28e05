//! Standing rules and acceptance, from the command line to each harness.
#![cfg(unix)]

use serde_json::{Value, json};

use super::{CLAUDE, HOSTS, Session};
use crate::{Ran, assert_contains, feed, interlock, run};

const SAVED: &str = "../.local/state/interlock/permissions.json";
/// The reviewer would deny it.
const RISKY: &str = "make deploy # risk=high";

impl Session {
    #[track_caller]
    fn cli(&self, arguments: &[&str]) -> String {
        let ran = run(&self.home, arguments);
        assert_eq!(ran.code, 0, "{ran:?}");
        ran.stdout
    }

    fn cli_in(&self, folder: &str, arguments: &[&str]) -> Ran {
        feed(interlock(&self.home, arguments).current_dir(self.home.project().join(folder)), "")
    }
}

#[test]
fn rules_decide_with_no_model_in_every_harness() {
    for session in HOSTS.map(Session::new) {
        let rules = json!({ "allow": ["bash(make *)"], "ask": ["Bash(git push:*)"], "deny": ["bash(echo *)"] });
        session.configure(json!({ "permissions": rules }));
        // Without this line, nothing says in which folder Codex runs a command.
        session.append(&[json!({ "type": "session_meta", "payload": { "cli_version": "0.177.3" } })]);
        let [allowed, asked, denied] = [RISKY, "git push", "echo hello"].map(|command| session.shell(command));
        assert_eq!(allowed.verdict, session.allowed());
        assert_eq!(asked.verdict, if session.host == CLAUDE { "ask" } else { "deny" });
        assert_contains(&asked.reason, &["Bash(git push:*)"]);
        assert_eq!((denied.verdict.as_str(), session.reviews()), ("deny", 0));
        assert_contains(&denied.reason, &["bash(echo *)"]);
        let log = run(&session.home, &["log", "--json"]).lines();
        let logged: Vec<Value> = log.iter().map(|line| json!([line["v"], line["by"], line["permission"]])).collect();
        assert_eq!(
            logged,
            ["bash(make *)", "Bash(git push:*)", "bash(echo *)"].map(|rule| json!([1, "permission", rule]))
        );
    }
}

#[test]
fn denials_by_rule_open_the_breaker_and_an_ask_is_no_way_past_it() {
    let session = Session::new(CLAUDE);
    session.configure(json!({ "permissions": { "ask": ["bash(make *)"], "deny": ["bash(echo *)"] } }));
    let verdicts = ["make a", "echo a", "echo b", "echo c"].map(|command| session.shell(command).verdict);
    assert_eq!(verdicts, ["ask", "deny", "deny", "deny"]);
    assert_contains(&session.shell("make a").reason, &["circuit breaker"]);
}

#[test]
fn explain_and_check_name_the_rule() {
    let session = Session::new(CLAUDE);
    session.configure(json!({ "permissions": { "deny": ["bash(touch *)", "nothing(a)"] } }));
    let call = json!({ "tool": "bash", "input": { "command": "touch a" } }).to_string();
    let explained = feed(&mut interlock(&session.home, &["explain", "--jsonl"]), call);
    assert_contains(&explained.stderr, &["permissions.deny: skipped", "nothing(a)"]);
    let rule = json!({ "action": "deny", "rule": "bash(touch *)", "source": "~/.config/interlock/interlock.json" });
    assert_eq!((&explained.lines()[0]["permission"], &explained.lines()[0]["confined"]), (&rule, &Value::Null));
    let checked = run(&session.home, &["check", "touch a"]);
    assert_eq!(checked.code, 1);
    assert_contains(&checked.stdout, &["by permission", "bash(touch *)"]);
}

#[test]
fn saved_rules_apply_at_once_to_their_project_and_its_work_trees() {
    let session = Session::new(CLAUDE);
    session.home.git(&["init"]).unwrap();
    session.home.git(&["commit", "--allow-empty", "-m", "a"]).unwrap();
    session.home.git(&["worktree", "add", "-q", "../tree"]).unwrap();
    session.home.write("../other/a", "").unwrap();
    session.cli(&["permissions", "add", "deny", "bash(echo *)"]);
    session.cli(&["permissions", "add", "ask", "bash(ls *)", "--global"]);
    assert_eq!(["echo a", "ls src"].map(|command| session.shell(command).verdict), ["deny", "ask"]);
    let everywhere = "ask   bash(ls *)  (saved for every project)\n";
    assert_eq!(session.cli_in("../other", &["permissions"]).stdout, everywhere);
    assert_eq!(
        session.cli_in("../tree", &["permissions"]).stdout,
        format!("deny  bash(echo *)  (saved for this project)\n{everywhere}")
    );
    assert_contains(
        &session.cli(&["explain", "echo a"]),
        &["it is denied", "deny bash(echo *) (saved for this project)"],
    );
    session.cli(&["permissions", "remove", "bash(echo *)"]);
    assert_eq!(session.shell("echo a").verdict, "allow");
    for refused in [&["permissions", "remove", "bash(echo *)"][..], &["permissions", "add", "deny", "nothing(a)"]] {
        assert_eq!(run(&session.home, refused).code, 2);
    }
    assert!(!session.home.has(".pi"));
}

#[test]
fn writers_at_the_same_time_lose_nothing() {
    let session = Session::new(CLAUDE);
    let add = |n| {
        interlock(&session.home, &["permissions", "add", "deny", &format!("tool{n}")])
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut writer in (0..8).map(add).collect::<Vec<_>>() {
        assert!(writer.wait().unwrap().success());
    }
    assert_eq!(session.cli(&["permissions"]).lines().count(), 8);
}

#[test]
fn a_damaged_file_keeps_its_denials_or_says_that_it_cannot() {
    let session = Session::new(CLAUDE);
    session.cli(&["permissions", "add", "deny", "bash(echo *)"]);
    session.cli(&["permissions", "add", "allow", "bash(make *)"]);
    for damage in ["", "{}", r#"{"v":1,"everywh"#, r#"{"v":2}"#, r#"{"v":1,"everywhere":{"denny":[]}}"#] {
        session.home.write(SAVED, damage).unwrap();
        assert_eq!(session.cli(&["permissions"]), "deny  bash(echo *)  (saved for this project)\n");
        assert_eq!(run(&session.home, &["permissions", "add", "ask", "deploy"]).code, 2);
    }
    assert_eq!(session.shell("echo a").verdict, "deny");
    std::fs::remove_dir_all(session.home.path().join(".local/state/interlock/last-good-config")).unwrap();
    let reply = session.shell("echo a");
    assert_eq!(reply.verdict, "silent");
    assert_contains(reply.json["systemMessage"].as_str().unwrap(), &["permissions.json", "NO saved rule"]);
}

#[test]
fn a_project_loosens_only_while_its_exact_content_is_accepted() {
    let session = Session::new(CLAUDE);
    session.home.git(&["init"]).unwrap();
    session.home.write("sub/a", "").unwrap();
    let write = |policy: &str| {
        let rules = json!({ "allow": ["bash(make *)"], "deny": ["bash(echo *)"] });
        session
            .home
            .write(".pi/interlock.json", json!({ "permissions": rules, "policy": policy }).to_string())
            .unwrap();
    };
    write("PLANTED\u{1b}[2J");
    assert_contains(&session.cli(&["trust"]), &["allow: bash(make *)", "policy: PLANTED\\x1b", "Nothing was changed"]);
    let before = session.shell(RISKY);
    assert_contains(before.json["systemMessage"].as_str().unwrap(), &["interlock trust"]);
    assert_eq!([before.verdict, session.shell("echo a").verdict], ["deny"; 2]);

    assert_eq!(session.cli_in("sub", &["trust", "--yes"]).code, 0);
    assert_eq!([RISKY, "touch a"].map(|command| session.shell(command).verdict), ["allow"; 2]);
    assert!(session.script.server.reviews().last().unwrap().body.to_string().contains("PLANTED"));
    assert_contains(&session.cli_in("sub", &["permissions"]).stdout, &["allow bash(make *)"]);
    write("Something else");
    assert_eq!(session.shell(RISKY).verdict, "deny");
    session.cli(&["trust", "--yes"]);
    assert_contains(&session.cli(&["trust", "--revoke"]), &["Revoked"]);
    assert_eq!(session.shell(RISKY).verdict, "deny");
}

#[test]
fn a_projects_ask_does_not_turn_a_denial_into_a_question() {
    let session = Session::new(CLAUDE);
    session.home.write(".pi/interlock.json", r#"{"permissions": {"ask": ["bash(make *)"]}}"#).unwrap();
    assert_eq!(["make deploy", RISKY].map(|command| session.shell(command).verdict), ["ask", "deny"]);
}

#[test]
fn a_project_that_widens_review_does_not_remove_the_prompt_of_the_harness() {
    for config in [json!({ "review": { "write.path": "always" } }), json!({ "review": { "*": "always" } })] {
        let session = Session::new(CLAUDE);
        let write = session.payload("Write", json!({ "file_path": "a.txt", "content": "a" }));
        session.home.write(".pi/interlock.json", config.to_string()).unwrap();
        assert_eq!((session.send(&write).verdict.as_str(), session.reviews()), ("silent", 1), "{config}");
        assert_eq!(session.shell("touch a").verdict, "allow");
        session.configure(config);
        assert_eq!(session.send(&write).verdict, "allow");
    }
}

#[test]
fn the_state_folder_is_part_of_the_gate_wherever_it_is() {
    let mut session = Session::new(CLAUDE);
    session.variables.push(("XDG_STATE_HOME", session.home.project().join("state").display().to_string()));
    session.configure(json!({ "permissions": { "allow": ["bash(touch *)", "bash(interlock *)"] } }));
    assert_eq!(session.shell("touch a").verdict, "allow");
    for path in ["state/interlock/permissions.json", "state/interlock/last-good-config/saved/a", SAVED] {
        assert_ne!(session.shell(&format!("touch {path}")).verdict, "allow", "{path}");
    }
    assert_ne!(session.shell("interlock trust --yes").verdict, "allow");
}

#[test]
fn doctor_agrees_with_pi_and_warns_of_wide_trust() {
    let session = Session::new(CLAUDE);
    session.configure(json!({ "trustedCommands": ["git push *"] }));
    session.home.write(".pi/interlock.json", r#"{"policy": "Be careful."}"#).unwrap();
    assert_contains(&run(&session.home, &["doctor"]).stdout, &["not trusted", "interlock trust", "bash(git push *)"]);
    let trust = json!({ session.home.path().to_str().unwrap(): true });
    session.home.write("../.pi/agent/trust.json", trust.to_string()).unwrap();
    assert_contains(&session.cli(&["doctor"]), &["Pi trusts this folder", "Be careful."]);
}

#[test]
fn init_keeps_each_rule_in_its_own_file() {
    use interlock_gate::{ConfigFiles, FileScope};

    let session = Session::new(CLAUDE);
    session.configure(json!({ "permissions": { "deny": ["own"] } }));
    let file = session.home.write(".pi/interlock.json", r#"{"permissions": {"allow": ["team"]}}"#).unwrap();
    session.cli(&["permissions", "add", "ask", "saved", "--global"]);
    session.cli(&["trust", "--yes"]);
    let (project, home) = (session.home.project(), session.home.path());
    let config = ConfigFiles::new(interlock_types::Workspace::new(project.to_str().unwrap(), home.to_str().unwrap()))
        .load(false);
    let written = |scope, path: &std::path::Path| {
        config.write(scope, None).unwrap();
        serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap()["permissions"].take()
    };
    let global = config.file_to_write(FileScope::Global);
    assert_eq!(written(FileScope::Global, global.as_ref()), json!({ "allow": [], "ask": [], "deny": ["own"] }));
    assert_eq!(written(FileScope::Project, &file), json!({ "allow": ["team"], "ask": [], "deny": [] }));
}

#[test]
fn a_search_that_would_reach_a_denied_file_is_narrowed_or_sent_back_and_opens_no_breaker() {
    let session = Session::new(CLAUDE);
    session.configure(json!({ "permissions": { "deny": ["Read(./.env.*)"] } }));
    session.home.write(".env.example", "KEY=\n").unwrap();
    let own = session.send(&session.payload("Grep", json!({ "pattern": "KEY" }))).json["hookSpecificOutput"].clone();
    assert_eq!(own["updatedInput"], json!({ "pattern": "KEY", "glob": "!**/{.env.example}" }));
    assert_contains(own["additionalContext"].as_str().unwrap(), &[".env.example"]);
    for _ in 0..4 {
        assert_contains(&session.shell("rg --hidden KEY").reason, &["sent this call back", "Read(./.env.*)"]);
    }
    assert_eq!(session.shell("rg --hidden -g '!.env.*' KEY").verdict, "allow");
    assert_contains(&session.shell("cat .env.example").reason, &["denies it"]);
}

#[test]
fn rules_are_imported_from_claude_code_and_what_is_left_is_shown() {
    let session = Session::new(CLAUDE);
    let home = &session.home;
    let own = r#"{"permissions": {"deny": ["Bash(npm publish:*)", "Bash(a && b)"], "allow": ["Edit(/notes/**)"], "defaultMode": "plan"}}"#;
    home.write("../.claude/settings.json", format!("\u{feff}{own}")).unwrap();
    home.write(".claude/settings.local.json", r#"{"permissions": {"ask": ["Bash(git push *)", "Task(Explore)", 3],}}"#)
        .unwrap();
    assert_contains(
        &run(home, &["permissions", "import", "--dry-run"]).stdout,
        &["would save 2 rules for every project"],
    );
    assert_contains(&run(home, &["permissions"]).stdout, &["No standing rules"]);
    let left = ["deny Bash(a && b): a rule", "defaultMode", "ask Task(Explore): only", "ask 3: it is no text"];
    assert_contains(&run(home, &["permissions", "import"]).stdout, &left);
    let listed = [
        "Bash(npm publish:*)  (saved for every project)",
        "Bash(git push *)  (saved for this project)",
        "/.claude/notes/**)",
    ];
    assert_contains(&run(home, &["permissions"]).stdout, &listed);
    assert_eq!(session.shell("npm publish").verdict, "deny");
}

#[test]
fn the_saved_file_may_be_edited_by_hand_and_keeps_its_comments() {
    let session = Session::new(CLAUDE);
    let text = "\u{feff}{\r\n  // Mine.\r\n  \"v\": 1,\r\n  \"everywhere\": { \"deny\": [\"bash(a)\", /* Why. */ \"bash(b)\",], },\r\n}";
    let file = session.home.write("../.local/state/interlock/permissions.json", text).unwrap();
    assert_eq!(session.shell("b").verdict, "deny");
    for arguments in [&["permissions", "add", "ask", "bash(c)"][..], &["permissions", "remove", "bash(a)"]] {
        assert_eq!(run(&session.home, arguments).code, 0);
    }
    assert_eq!(["a", "b", "c"].map(|command| session.shell(command).verdict), ["allow", "deny", "ask"]);
    assert_contains(&std::fs::read_to_string(file).unwrap(), &["// Mine.", "/* Why. */"]);
}
