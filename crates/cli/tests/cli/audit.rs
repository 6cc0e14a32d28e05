use std::io::{BufRead, BufReader, Write};
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use interlock_xtask::rig::Home;
use serde_json::{Value, json};

use crate::{assert_contains, feed, interlock, reviewed_home, run};

const LOG: &str = "../.local/state/interlock/audit.jsonl";

fn records(home: &Home) -> Vec<Value> {
    run(home, &["log", "--json", "-n", "100000"]).lines()
}

#[test]
fn each_decision_is_recorded_masked_and_for_its_owner_only() {
    let (home, _script) = reviewed_home(json!({"trustedCommands": ["make"]}));
    let token = format!("ghp_{}", "A1".repeat(18));
    run(&home, &["check", "--tool", "write", r#"{"path": "a", "content": "the content"}"#]);
    for command in ["ls", "make", "rm -rf /usr", &format!("deploy {token} \x1b[2J # risk=high")] {
        run(&home, &["check", command]);
    }
    let records = records(&home);
    assert_eq!(
        records.iter().map(|record| record["by"].as_str().unwrap()).collect::<Vec<_>>(),
        ["scope", "proof", "trust", "floor", "model"]
    );
    assert_eq!(
        (&records[4]["v"], &records[4]["usage"]["input"], &records[4]["model"]),
        (&json!(1), &json!(1000), &json!("local/model"))
    );
    let path = home.project().join(LOG);
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(!text.contains("A1A1") && !text.contains("the content"), "{text}");
    #[cfg(unix)]
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    #[cfg(unix)]
    assert_eq!((mode(&path), mode(path.parent().unwrap())), (0o600, 0o700));
    assert_contains(
        &run(&home, &["log", "--denied"]).stdout,
        &["deny  model   high      bash deploy [masked] \\x1b[2J", "    A scripted reason."],
    );
}

#[test]
fn the_file_holds_no_password_written_text_or_hidden_character() {
    let (home, _script) = reviewed_home(json!({}));
    for command in ["curl -u me:opensesame x", "cat > a <<E\nopensesame\nE", "touch a\u{202e}\u{9b}"] {
        run(&home, &["check", command]);
    }
    let text = std::fs::read_to_string(home.project().join(LOG)).unwrap();
    assert!(!text.contains("opensesame") && !text.contains(['\u{202e}', '\u{9b}']), "{text}");
    assert_eq!(records(&home)[2]["subject"], "touch a\u{202e}\u{9b}");
}

/// Stores one record for each of `changes`, which are laid over a reviewed and allowed call in the project.
fn store(home: &Home, changes: &[Value]) {
    let line = |change: &Value| {
        let mut record = json!({
            "v": 1, "time": "2020-01-05T10:00:00.000Z", "host": "pi", "cwd": home.project(), "tool": "bash",
            "subject": "", "decision": "allow", "by": "model", "risk": "low", "model": "p/m",
            "unproven": [change["subject"]],
        });
        record.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        format!("{record}\n")
    };
    home.write(LOG, changes.iter().map(line).collect::<String>()).unwrap();
}

#[test]
fn facts_are_recorded_masked_and_quote_no_script() {
    let (home, _script) = reviewed_home(json!({}));
    home.write("short.sh", "login hunter2\n").unwrap();
    home.write("long.sh", "login hunter2\n".repeat(40)).unwrap();
    let scripts = json!({"scripts": {"ship": format!("deploy ghp_{}", "A1".repeat(18))}});
    home.write("package.json", scripts.to_string()).unwrap();
    for command in ["bash short.sh", "bash long.sh", "npm run ship"] {
        run(&home, &["check", command]);
    }
    let facts = records(&home).iter().map(|record| record["facts"].to_string()).collect::<String>();
    assert_contains(&facts, &["runs the script short.sh", "long.sh (40 lines)", "runs: deploy [masked]"]);
    let text = std::fs::read_to_string(home.project().join(LOG)).unwrap();
    assert!(!text.contains("hunter2") && !text.contains("A1A1"), "{text}");
}

#[test]
fn the_log_is_narrowed_by_time_session_and_project_and_names_mixed_projects() {
    let home = Home::new().unwrap();
    let lookalike = format!("{}-two", home.project().display());
    store(
        &home,
        &[
            json!({"subject": "one", "session": "abc-1"}),
            json!({"subject": "two", "session": "abd-2", "cwd": home.project().join("src"), "project": home.project()}),
            json!({"subject": "three", "session": "x-abc", "cwd": lookalike, "time": "2020-03-01T00:00:00.000Z"}),
        ],
    );
    run(&home, &["check", "ls"]);
    for (options, expected) in [
        ("--since 2h", "ls"),
        ("--since 2020-02-01", "three ls"),
        ("--session abc", "one"),
        ("--session ab -n 1", "two"),
        ("--here", "one two ls"),
        ("--here --since 2020-02-01", "ls"),
    ] {
        let lines = run(&home, &["log", "--json"].into_iter().chain(options.split(' ')).collect::<Vec<_>>()).lines();
        let subjects: Vec<_> = lines.iter().map(|record| record["subject"].as_str().unwrap()).collect();
        assert_eq!(subjects.join(" "), expected, "{options}");
    }
    let mixed = run(&home, &["log"]).stdout;
    let names: Vec<_> = mixed.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(names, ["proj", "proj", "proj-two", "proj"]);
    assert!(!run(&home, &["log", "--here"]).stdout.contains("proj"));
    let refused = run(&home, &["log", "--since", "soon"]);
    assert!(refused.code == 2 && refused.stderr.contains("such as 2h"), "{refused:?}");
}

#[test]
fn stats_shows_the_sandboxs_share_and_counts_no_bypass_as_a_decision() {
    let home = Home::new().unwrap();
    store(
        &home,
        &[
            json!({"subject": "make", "session": "s", "confined": true}),
            json!({"subject": "gh pr create", "session": "s", "confined": false, "all_rights": "a login"}),
            json!({"subject": "a", "session": "s", "confined": false, "unconfined": "the network"}),
            json!({"subject": "b", "session": "s", "confined": false, "unconfined": "the network", "decision": "deny"}),
            json!({"subject": "on", "tool": "bypass", "decision": "bypass", "by": "person"}),
        ],
    );
    let stats = run(&home, &["stats"]).stdout;
    assert_contains(&stats, &["4 decisions\nBypassed 1 time", "Ran confined: 1 of 4 (25.0%)"]);
    assert_contains(
        &stats,
        &["2, of which 1 allowed\n      2  the network", "all rights: 1 of 4 (25.0%)\n      1  a login\n"],
    );
    assert!(!stats.contains("person"), "{stats}");
}

#[test]
fn a_suggested_rule_works_as_printed_and_was_never_refused() {
    let home = Home::new().unwrap();
    let other = home.write("../it's other/file", "").unwrap().parent().unwrap().canonicalize().unwrap();
    let recent = |subject: &str| json!({"subject": subject, "time": "2021-01-01T00:00:00.000Z"});
    let mut changes = ["cargo test -p a", "make deploy", "make check ../../elsewhere"].map(recent).to_vec();
    changes.push(json!({"subject": "go vet", "cwd": other, "time": "2021-01-01T00:00:00.000Z"}));
    changes.extend(changes.clone());
    changes.push(json!({"subject": "make -s deploy", "decision": "deny", "by": "person", "model": null}));
    store(&home, &changes);
    let stats = run(&home, &["stats", "--since", "2020-06-01"]).stdout;
    let commands: Vec<_> = stats.lines().filter_map(|line| line.split_once("  interlock ")).collect();
    assert_eq!(commands.len(), 2, "{stats}");
    for (_, command) in commands {
        let words = shlex::split(command).unwrap();
        assert_eq!(run(&home, &words.iter().map(String::as_str).collect::<Vec<_>>()).code, 0);
    }
    assert_contains(&run(&home, &["check", "cargo test"]).stdout, &["allow (by permission"]);
    let there = feed(interlock(&home, &["check", "go vet"]).current_dir(other), "");
    assert_contains(&there.stdout, &["allow (by permission"]);
    assert_contains(&run(&home, &["stats"]).stdout, &["No standing rule to suggest"]);
}

/// `audit-v1.jsonl` must never change: every later release has to read it whole.
#[test]
fn a_version_1_log_opens_whole() {
    let home = Home::new().unwrap();
    let stored = include_str!("audit-v1.jsonl");
    home.write(LOG, stored).unwrap();
    assert_eq!(
        records(&home),
        stored.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect::<Vec<_>>()
    );
    let stats = run(&home, &["stats"]).stdout;
    assert_contains(
        &stats,
        &["8 decisions", "model          5   62.5%", "Waiting: 6.0 s", "6000 in (600 cached), 300 out", "$0.0060"],
    );
    assert!(stats.ends_with("vouch for.\n      2  interlock permissions add allow 'bash(cargo test *)'\n"), "{stats}");
    assert_contains(&run(&home, &["stats", "--days", "1"]).stdout, &["0 decisions"]);
}

#[test]
fn several_writers_a_torn_line_and_the_size_bound_lose_nothing_new() {
    let home = Home::new().unwrap();
    let old = include_str!("audit-v1.jsonl").lines().next().unwrap();
    let filler = format!("{old}{}\n", " ".repeat((8 << 20) - 3_000 - old.len()));
    home.write(LOG, format!("{filler}{{\"v\":1,\"ti")).unwrap();
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let home = &home;
            scope.spawn(move || {
                (0..10).for_each(|number| drop(run(home, &["check", &format!("echo {writer} {number}")])))
            });
        }
    });
    assert_eq!(records(&home).len(), 41);
    assert_contains(&run(&home, &["log"]).stderr, &["1 unreadable"]);
    assert!(home.project().join(LOG).metadata().unwrap().len() < 20_000);
}

#[test]
fn a_log_that_is_off_or_cannot_be_written_changes_no_decision() {
    let (home, _script) = reviewed_home(json!({"auditLog": false}));
    assert_eq!((run(&home, &["check", "ls"]).code, home.has(LOG)), (0, false));
    let home = Home::new().unwrap();
    home.write("../.local", "").unwrap();
    let (allowed, denied) = (run(&home, &["check", "ls"]), run(&home, &["check", "rm -rf /usr"]));
    assert_eq!((allowed.code, denied.code), (0, 1));
    assert_contains(&allowed.stderr, &["not being logged", "audit.jsonl"]);
}

#[test]
fn a_held_lock_loses_no_record_until_the_log_is_overfull_and_is_then_named() {
    let home = Home::new().unwrap();
    let held = std::fs::File::open(home.write("../.local/state/interlock/audit.lock", "").unwrap()).unwrap();
    held.lock().unwrap();
    let filler = |megabytes: usize| home.write(LOG, format!("{}\n", " ".repeat(megabytes << 20))).unwrap();
    filler(8);
    assert_eq!((run(&home, &["check", "ls"]).stderr.as_str(), records(&home).len()), ("", 1));
    assert_contains(&run(&home, &["doctor"]).stdout, &["WRONG audit log", "audit.lock"]);
    let log = filler(9);
    assert_contains(&run(&home, &["check", "ls"]).stderr, &["audit.lock: another process holds its lock"]);
    held.unlock().unwrap();
    assert_eq!((run(&home, &["check", "ls"]).stderr.as_str(), records(&home).len()), ("", 1));
    assert!(log.metadata().unwrap().len() < 20_000);
}

#[test]
fn the_trace_is_rotated_under_a_running_process_wherever_it_is() {
    for (name, older) in
        [(".local/state/interlock/trace.log", ".local/state/interlock/trace.1.log"), ("mine", "mine.1")]
    {
        let home = Home::new().unwrap();
        let (trace, older) = (home.path().join(name), home.path().join(older));
        let mut serve = interlock(&home, &["serve"]);
        serve.env("INTERLOCK_LOG", "debug").envs((name == "mine").then_some(("INTERLOCK_LOG_FILE", &trace)));
        let mut server = serve.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();
        std::fs::write(&trace, "\n".repeat(8 << 20)).unwrap();
        let call = json!({"id": "a", "tool": "bash", "input": {"command": "ls"}});
        writeln!(server.stdin.take().unwrap(), "{}", json!({"type": "batch", "id": 1, "calls": [call]})).unwrap();
        assert!(server.wait().unwrap().success());
        assert_eq!(older.metadata().unwrap().len(), 8 << 20);
        assert!((1..20_000).contains(&trace.metadata().unwrap().len()));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn doctor_finds_a_full_disk_and_leaves_no_record() {
    let home = Home::new().unwrap();
    assert_contains(&run(&home, &["doctor"]).stdout, &["ok    audit log"]);
    let state = home.path().join(".local/state/interlock");
    assert!(
        state.read_dir().unwrap().flatten().all(|file| file.path().is_dir() || file.metadata().unwrap().len() == 0)
    );

    let mut full = home.command(interlock_xtask::toolchain::program("bwrap", "bubblewrap").unwrap());
    full.args(["--dev-bind", "/", "/", "--die-with-parent", "--size", "65536", "--tmpfs"]).arg(&state);
    full.args(["sh", "-c", r#"cat /dev/zero >"$0/filler" 2>/dev/null; exec "$@""#]).arg(&state);
    let ran = feed(full.args([env!("CARGO_BIN_EXE_interlock"), "doctor"]), "");
    assert_eq!(ran.code, 1, "{ran:?}");
    assert_contains(&ran.stdout, &["WRONG audit log", "No space left"]);
}
