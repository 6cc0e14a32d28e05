//! `interlock hook install` and `uninstall`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use interlock_host_hook::Harness;
use interlock_types::Workspace;
use interlock_xtask::rig::Home;
use serde_json::{Value, json};

use super::{CLAUDE, CODEX, GEMINI, HOSTS, Reply, Session};
use crate::{Ran, assert_contains, feed, interlock, run};

const OTHER_SETTINGS: &str = r#"{
    "zebra": 1.50,
    "hooks": {
        "Stop": [],
        "EVENT": [
            { "matcher": "Bash", "hooks": [{ "type": "command", "command": "check \u00e9 && interlock hook HOST" }] }
        ]
    },
    "apple": 12345678901234567890123
}
"#;

fn event(host: &str) -> &'static str {
    if host == GEMINI { "BeforeTool" } else { "PreToolUse" }
}

fn settings_file(home: &Home, host: &str) -> PathBuf {
    home.path().join(match host {
        CLAUDE => ".claude/settings.json",
        CODEX => ".codex/hooks.json",
        _ => ".gemini/settings.json",
    })
}

fn write_settings(home: &Home, host: &str, content: impl AsRef<[u8]>) -> PathBuf {
    home.write(settings_file(home, host).to_str().unwrap(), content).unwrap()
}

fn other_settings(host: &str) -> String {
    OTHER_SETTINGS.replace("EVENT", event(host)).replace("HOST", host)
}

/// Runs the action, and returns what it printed and the file's text.
#[track_caller]
fn edit(home: &Home, action: &str, host: &str) -> (String, String) {
    let ran = run(home, &["hook", action, host]);
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
    (ran.stdout, fs::read_to_string(settings_file(home, host)).unwrap_or_default())
}

fn groups(text: &str, host: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(text).unwrap()["hooks"][event(host)].as_array().unwrap().clone()
}

fn is_installed(home: &Home, host: &str) -> bool {
    let folder = home.path().to_str().unwrap();
    host.parse::<Harness>().unwrap().is_installed(&Workspace::new(folder, folder))
}

#[test]
fn a_first_install_makes_the_file_and_says_what_is_left_to_do() {
    let home = Home::new().unwrap();
    for (host, timeout, advice) in [(CLAUDE, 600, "new sessions"), (CODEX, 600, "/hooks"), (GEMINI, 600_000, "trust")] {
        assert_contains(&edit(&home, "uninstall", host).0, &["is not in"]);
        assert!(!settings_file(&home, host).exists() && !is_installed(&home, host));
        let (printed, text) = edit(&home, "install", host);
        assert_contains(&printed, &["Installed", advice, "primaryModel"]);
        assert_eq!(groups(&text, host)[0]["hooks"][0]["timeout"], timeout);
        assert!(is_installed(&home, host));
        assert_eq!(edit(&home, "uninstall", host).1.trim(), "{}");
    }
}

#[test]
fn install_is_idempotent_and_uninstall_gives_back_the_same_bytes() {
    let home = Home::new().unwrap();
    for (host, line_ending) in HOSTS.into_iter().flat_map(|host| [(host, "\n"), (host, "\r\n")]) {
        let original = other_settings(host).replace('\n', line_ending);
        write_settings(&home, host, &original);
        let installed = edit(&home, "install", host).1;
        assert_eq!(groups(&installed, host).len(), 2);
        assert_eq!(installed.matches('\n').count(), installed.matches(line_ending).count());
        let (printed, again) = edit(&home, "install", host);
        assert_contains(&printed, &["already"]);
        assert_eq!(again, installed);
        assert_eq!(edit(&home, "uninstall", host).1, original);
    }
}

#[test]
fn a_byte_order_mark_or_an_empty_file_changes_nothing() {
    let home = Home::new().unwrap();
    let installed_over = |content: &str| {
        write_settings(&home, CODEX, content);
        edit(&home, "install", CODEX).1
    };
    assert_eq!(installed_over(&format!("\u{feff}{}", other_settings(CODEX))), installed_over(&other_settings(CODEX)));
    assert_eq!(groups(&installed_over(""), CODEX), groups(&installed_over("{}"), CODEX));
}

#[test]
fn comments_stay_where_the_harness_allows_them() {
    let home = Home::new().unwrap();
    let original = "// mine\n{\n  \"a\": 1, /* why */\n  \"hooks\": {\n    // none yet\n  }\n}\n";
    write_settings(&home, GEMINI, original);
    assert_contains(&edit(&home, "install", GEMINI).1, &["// mine", "/* why */", "// none yet", "hook gemini"]);
    assert_eq!(edit(&home, "uninstall", GEMINI).1, original);
}

#[test]
fn an_earlier_hook_is_replaced_and_its_neighbours_stay() {
    let home = Home::new().unwrap();
    let [ours, other] = ["/old/interlock hook codex", "other"].map(|command| json!({ "command": command }));
    write_settings(
        &home,
        CODEX,
        json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [ours, other] }] } }).to_string(),
    );
    let groups = groups(&edit(&home, "install", CODEX).1, CODEX);
    assert_eq!((groups.len(), &groups[0]), (2, &json!({ "matcher": "Bash", "hooks": [other] })));
}

#[test]
fn a_linked_file_stays_linked_and_keeps_its_permissions() {
    let home = Home::new().unwrap();
    let (real, link) = (home.write("../dotfiles/claude.json", "{}").unwrap(), settings_file(&home, CLAUDE));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink("../dotfiles/claude.json", &link).unwrap();
    edit(&home, "install", CLAUDE);
    assert!(link.is_symlink() && is_installed(&home, CLAUDE));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(real.parent().unwrap().read_dir().unwrap().count(), 1);

    fs::remove_file(real).unwrap();
    assert_contains(&run(&home, &["hook", "install", CLAUDE]).stderr, &["links to a file that does not exist"]);
}

#[test]
fn a_file_that_cannot_be_edited_safely_is_left_alone() {
    let home = Home::new().unwrap();
    let cases: [(&[u8], &str); 10] = [
        (b"{\n\"a\": }", "line 2"),
        (b"{} // note", "comments"),
        (b"{\"a\":1,}", "Trailing comma"),
        (b"[]", "not a JSON object"),
        (b"{\"hooks\":[]}", "not an object"),
        (b"{\"hooks\":{\"PreToolUse\":{}}}", "not a list"),
        (b"{\"hooks\":{},\"hooks\":{}}", "twice"),
        (b"\xff\xfe{\0}\0", "UTF-16"),
        (&[b'['; 100_000], "depth"),
        (&vec![b' '; 5 << 20], "4 MB"),
    ];
    for (content, cause) in cases {
        let file = write_settings(&home, CLAUDE, content);
        let ran = run(&home, &["hook", "install", CLAUDE]);
        assert_contains(&ran.stderr, &["~/.claude/settings.json is unchanged", cause]);
        assert!(ran.code == 2 && fs::read(file).unwrap() == content);
    }
    assert_contains(&run(&home, &["hook", "install", "cursor"]).stderr, &["claude-code, codex or gemini"]);
}

#[test]
fn hooks_that_are_switched_off_do_not_count_as_installed() {
    let home = Home::new().unwrap();
    write_settings(&home, CLAUDE, r#"{"disableAllHooks":true}"#);
    assert_contains(&edit(&home, "install", CLAUDE).0, &["will not run", "disableAllHooks"]);
    assert!(!is_installed(&home, CLAUDE));
}

#[test]
fn a_moved_settings_folder_is_followed() {
    let home = Home::new().unwrap();
    for (host, variable, file) in [
        (CLAUDE, "CLAUDE_CONFIG_DIR", "moved/settings.json"),
        (CODEX, "CODEX_HOME", "moved/hooks.json"),
        (GEMINI, "GEMINI_CLI_HOME", "moved/.gemini/settings.json"),
    ] {
        let ran = feed(interlock(&home, &["hook", "install", host]).env(variable, home.project().join("moved")), "");
        assert!(ran.code == 0 && home.has(file), "{ran:?}");
    }
}

#[test]
fn the_installed_command_keeps_its_path_as_text_and_blocks_without_a_working_binary() {
    for session in HOSTS.map(Session::new) {
        let (home, host) = (&session.home, session.host);
        let binary = home.write("../it's \"$(touch ran)\" $GEMINI_CWD `touch ran`/interlock", "").unwrap();
        // A copy made by this process could still be open in a child that another test is starting.
        assert!(
            home.command("cp").arg("-fp").arg(env!("CARGO_BIN_EXE_interlock")).arg(&binary).status().unwrap().success()
        );
        assert_eq!(feed(home.command(&binary).args(["hook", "install", host]), "").code, 0);
        let installed = groups(&fs::read_to_string(settings_file(home, host)).unwrap(), host);
        let line = installed[0]["hooks"][0]["command"].as_str().unwrap();
        assert!(!line.contains("$GEMINI_CWD"), "{line}");
        let call = |text| feed(home.command("sh").args(["-c", line]), session.shell_payload(text).to_string());
        let verdicts = ["echo hello", "touch a # risk=high"].map(|text| Reply::of(host, &call(text)).verdict);
        assert_eq!(verdicts, [session.allowed(), "deny"]);

        let is_block = |ran: Ran| ran.code == 2 && ran.stderr.contains("Interlock gave no decision");
        fs::remove_file(&binary).unwrap();
        assert!(is_block(call("echo hello")));
        home.write_program(binary.to_str().unwrap(), "#!/bin/sh\nkill -KILL $$\n").unwrap();
        assert!(is_block(call("echo hello")));
        assert!(!home.has("ran"));
    }
}

#[test]
fn the_after_hook_never_fails_a_call() {
    let claude_events = ["PostToolUse", "PostToolUseFailure"];
    for (host, events) in [(CLAUDE, &claude_events[..]), (CODEX, &["PostToolUse"]), (GEMINI, &["AfterTool"])] {
        let session = Session::new(host);
        let home = &session.home;
        let text = edit(home, "install", host).1;
        for event in events {
            let settings: Value = serde_json::from_str(&text).unwrap();
            let line = settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
            let send = |line: &str, payload: String| feed(home.command("sh").args(["-c", line]), payload);
            let mut payload = session.shell_payload("echo hello");
            payload["hook_event_name"] = json!(event);
            let ran = send(line, payload.to_string());
            assert_eq!((ran.code, ran.stdout.as_str(), ran.stderr.as_str()), (0, "", ""));
            let ran = send(line, "{".to_owned());
            assert_contains(&ran.stdout, &["systemMessage", "not recorded"]);
            let missing = send(&line.replace(env!("CARGO_BIN_EXE_interlock"), "./missing"), payload.to_string());
            assert_contains(&missing.stderr, &["missing"]);
            assert_eq!((ran.code, missing.code), (0, 0));
        }
        assert!(!edit(home, "uninstall", host).1.contains("hook"));
    }
}
