use std::fs;
use std::path::PathBuf;

use interlock_xtask::rig::Home;
use serde_json::{Value, json};

use crate::{Ran, assert_contains, feed, interlock, run};

const GLOBAL: &str = "../.pi/agent/interlock.json";
const PROJECT: &str = ".pi/interlock.json";
const COPIES: &str = ".local/state/interlock/last-good-config";
const HALF_SAVED: &str = r#"{"privatePaths": ["READ"#;
const PRIVATE_README: &str = r#"{"privatePaths": ["README.md"]}"#;

fn read_readme(home: &Home) -> Ran {
    run(home, &["explain", "--tool", "read", "README.md"])
}

/// Claude Code's hook, asked about a command that is proven unless the file is private: its decision and its warning.
fn hook(home: &Home, command: &str) -> (String, String) {
    home.write("README.md", "text").unwrap();
    let payload = json!({
        "hook_event_name": "PreToolUse", "session_id": "one", "cwd": home.project(),
        "tool_name": "Bash", "tool_input": {"command": command},
    });
    let ran = feed(interlock(home, &["hook", "claude-code"]).env("SHELL", "/bin/bash"), payload.to_string());
    assert_eq!(ran.code, 0, "{ran:?}");
    let reply = ran.lines().pop().unwrap_or_default();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    (text(&reply["hookSpecificOutput"]["permissionDecision"]), text(&reply["systemMessage"]))
}

fn copies(home: &Home, kind: &str) -> Vec<PathBuf> {
    fs::read_dir(home.path().join(COPIES).join(kind)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn the_generated_schema_is_current() {
    interlock_xtask::check_generated("interlock.schema.json", &run(&Home::new().unwrap(), &["schema"]).stdout).unwrap();
}

#[test]
fn a_file_is_read_as_people_save_it() {
    let home = Home::new().unwrap();
    let typed = "\u{feff}// mine\r\n{\"privatePaths\": [\"README.md\",], /* more later */}\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| typed.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for content in [typed.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        home.write(GLOBAL, content).unwrap();
        let ran = read_readme(&home);
        assert!(ran.stdout.contains("named") && ran.stderr.is_empty(), "{ran:?}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_cause() {
    let home = Home::new().unwrap();
    for (content, cause) in [
        (&b"{\n  \"policy\": }"[..], "line 2 column 13"),
        (b"[]", "one object"),
        (b"", "empty"),
        (b"{\"policy\": \"caf\xe9\"}", "not valid UTF-8"),
        (b"{\"review\": {}, \"review\": {}}", "review: given twice"),
        (&[b' '; 2 << 20], "1 MB"),
        (&[b'['; 500_000], "line 1"),
    ] {
        home.write(GLOBAL, content).unwrap();
        assert_contains(&read_readme(&home).stderr, &["~/.pi/agent/interlock.json", cause]);
    }
}

#[test]
fn the_first_global_file_that_exists_is_the_only_one() {
    let home = Home::new().unwrap();
    let weakest_first = [
        ".pi/agent/approval-guardian.json",
        ".pi/agent/ai-approval.json",
        ".config/interlock/interlock.json",
        ".pi/agent/interlock.json",
        "named.json",
    ];
    for name in weakest_first {
        let ask = || {
            feed(
                interlock(&home, &["explain", "--tool", "read", "README.md"]).env("INTERLOCK_CONFIG", "~/named.json"),
                "",
            )
            .stdout
        };
        home.write(&format!("../{name}"), "{}").unwrap();
        assert_contains(&ask(), &["skip"]);
        home.write(&format!("../{name}"), PRIVATE_README).unwrap();
        assert_contains(&ask(), &["named"]);
    }
}

#[test]
fn a_project_folder_that_leads_to_home_is_skipped() {
    let home = Home::new().unwrap();
    home.write(GLOBAL, r#"{"projectFolders": ["..", "../shared"]}"#).unwrap();
    let ran = run(&home, &["explain", "--tool", "read", "../notes.txt"]);
    assert_contains(&ran.stderr, &[r#"projectFolders: skipped: ".." is home"#]);
    assert!(ran.stdout.contains("outside the project") && !ran.stderr.contains("shared"), "{ran:?}");
}

#[test]
fn a_broken_file_keeps_its_last_good_settings_in_later_processes() {
    for file in [GLOBAL, PROJECT] {
        let home = Home::new().unwrap();
        home.write(file, "{}").unwrap();
        assert_eq!(hook(&home, "cat README.md").0, "allow");
        home.write(file, PRIVATE_README).unwrap();
        read_readme(&home);
        for broken in [HALF_SAVED, "", "// all gone", "[]", &" ".repeat(2 << 20)] {
            home.write(file, broken).unwrap();
            let ran = read_readme(&home);
            assert_contains(&ran.stdout, &["named"]);
            assert_contains(&ran.stderr, &["interlock.json", "its last good settings stay in force"]);
            let (decision, warning) = hook(&home, "cat README.md");
            assert_eq!(decision, "deny");
            assert_contains(&warning, &["its last good settings stay in force"]);
        }
        assert_eq!(hook(&home, "pwd").0, "allow");
    }
}

#[test]
fn a_broken_file_with_no_good_copy_stops_a_hook_from_allowing() {
    for file in [GLOBAL, PROJECT] {
        let home = Home::new().unwrap();
        home.write(file, HALF_SAVED).unwrap();
        let (decision, warning) = hook(&home, "cat README.md");
        assert_eq!(decision, "");
        assert_contains(&warning, &["interlock.json: skipped"]);
        assert_eq!(hook(&home, "cat .env").0, "deny");
    }
}

#[test]
fn a_deleted_file_takes_its_copy_with_it() {
    let home = Home::new().unwrap();
    let file = home.write(GLOBAL, PRIVATE_README).unwrap();
    read_readme(&home);
    fs::remove_file(file).unwrap();
    assert_eq!(hook(&home, "cat README.md").0, "allow");
    home.write(GLOBAL, HALF_SAVED).unwrap();
    assert_contains(&read_readme(&home).stderr, &["skipped"]);
}

#[test]
#[cfg(unix)]
fn a_copy_is_private_and_written_only_when_its_file_changes() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let home = Home::new().unwrap();
    let stored = |content| {
        home.write(GLOBAL, content).unwrap();
        read_readme(&home);
        let [copy] = &copies(&home, "global")[..] else { panic!("expected one copy") };
        assert_contains(&run(&home, &["explain", "--tool", "read", copy.to_str().unwrap()]).stdout, &["named"]);
        let file = copy.metadata().unwrap();
        assert_eq!(file.permissions().mode() & 0o777, 0o600);
        file.ino()
    };
    let first = stored("{}");
    assert_eq!(stored("{}"), first);
    assert_ne!(stored(PRIVATE_README), first);
}

#[test]
fn copies_are_bounded_and_projects_never_push_out_the_global_one() {
    let home = Home::new().unwrap();
    home.write(GLOBAL, PRIVATE_README).unwrap();
    read_readme(&home);
    for number in 0..250 {
        home.write(&format!("../{COPIES}/project/{number}"), "").unwrap();
    }
    home.write(PROJECT, "{}").unwrap();
    read_readme(&home);
    assert_eq!((copies(&home, "global").len(), copies(&home, "project").len()), (1, 200));
}

#[test]
fn a_copy_that_is_damaged_or_cannot_be_written_stops_no_decision() {
    let home = Home::new().unwrap();
    home.write(GLOBAL, "{}").unwrap();
    read_readme(&home);
    fs::write(&copies(&home, "global")[0], "{}").unwrap();
    home.write(GLOBAL, HALF_SAVED).unwrap();
    assert_eq!(hook(&home, "cat README.md").0, "");

    fs::remove_dir_all(home.path().join(COPIES)).unwrap();
    home.write(&format!("../{COPIES}"), "a file in the folder's place").unwrap();
    home.write(GLOBAL, PRIVATE_README).unwrap();
    assert_eq!((hook(&home, "pwd").0, hook(&home, "cat README.md").0), ("allow".to_owned(), "deny".to_owned()));
}
