//! What released binaries stored still opens whole. The files in `released/` must never change.
//!
//! Release f38ff91 wrote the log under Pi, `check` and a hook, with a scripted model; only the home folder's name was replaced.
//! It wrote the config on `/interlock init`, with each key unlike its default.
//! Release a289840 wrote the saved permissions and, under a hook, the checkpoints, for a project at `/home/user/proj`.

use interlock_xtask::rig::Home;
use serde_json::Value;

use crate::{Ran, assert_contains, run};

const LOG: &str = include_str!("released/audit.jsonl");
const PERMISSIONS: &str = include_str!("released/permissions.json");
const PROJECT: &str = "/home/user/proj";
const CONFIG: &str = include_str!("released/interlock.json");

fn run_without_warning(home: &Home, arguments: &[&str]) -> Ran {
    let ran = run(home, arguments);
    assert!(ran.code == 0 && ran.stderr.is_empty(), "{ran:?}");
    ran
}

#[test]
fn the_log_keeps_every_record_and_field() {
    let home = Home::new().unwrap();
    home.write("../.local/state/interlock/audit.jsonl", LOG).unwrap();
    let stored: Vec<Value> = LOG.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(run_without_warning(&home, &["log", "--json", "-n", "1000"]).lines(), stored);

    let shown = run_without_warning(&home, &["log", "-n", "1000"]).stdout;
    assert_eq!(shown.lines().count(), stored.len(), "{shown}");
    let stats = run_without_warning(&home, &["stats"]).stdout;
    assert_contains(&stats, &[&format!("{} decisions", stored.len())]);
    for by in ["scope", "proof", "trust", "floor", "model", "rule", "person", "breaker", "failure", "cancel"] {
        let count = stored.iter().filter(|record| record["by"] == by).count().to_string();
        assert!(count != "0", "the log has no {by}");
        assert!(stats.lines().any(|line| line.split_whitespace().take(2).eq([by, &count])), "{by}: {stats}");
    }
}

#[test]
fn the_config_keeps_every_setting() {
    let home = Home::new().unwrap();
    home.write("../.pi/agent/interlock.json", CONFIG).unwrap();
    // `doctor` prints each setting that a file gave, as it is in force, and fails on any warning.
    let report = run_without_warning(&home, &["doctor"]).stdout;
    for (key, stored) in serde_json::from_str::<serde_json::Map<_, _>>(CONFIG).unwrap() {
        let shown = report.lines().find_map(|line| line.strip_prefix(&format!("ok      {key}: ")));
        assert_eq!(shown.map(|shown| serde_json::from_str(shown).unwrap()), Some(stored), "{key} in:\n{report}");
    }
}

#[test]
fn the_config_still_has_its_effect() {
    let home = Home::new().unwrap();
    home.write("../.pi/agent/interlock.json", CONFIG).unwrap();
    for (tool, path, expected) in [
        ("read", "README.md", "Route:    review"),
        ("read", "data/customers/list.csv", "Private:  named"),
        ("read", "~/tax/return.txt", "Private:  named"),
        ("read", "books/main.ledger", "Private:  named"),
        ("write", "fixtures/test.pem", "Route:    skip"),
        ("ls", "~/.ssh", "Route:    skip"),
        ("deploy_site", "{}", "Route:    review"),
        ("bash", "ls", "Route:    review"),
    ] {
        assert_contains(&run_without_warning(&home, &["explain", "--tool", tool, path]).stdout, &[expected]);
    }
}

#[test]
#[cfg_attr(windows, ignore = "names Unix paths")]
fn saved_rules_and_acceptances_are_still_in_force() {
    let home = Home::new().unwrap();
    let saved = PERMISSIONS.replace(PROJECT, home.project().to_str().unwrap());
    home.write("../.local/state/interlock/permissions.json", saved).unwrap();
    home.write(".pi/interlock.json", "{\"permissions\": {\"allow\": [\"bash(make lint)\"]}}\n").unwrap();
    for (tool, input, rule) in [
        ("bash", "npm publish", "deny bash(npm publish *)"),
        ("bash", "git push origin main", "allow bash(git push origin main)"),
        ("write", "docs/a.md", "ask edit(docs/**)"),
        ("bash", "make lint", "allow bash(make lint)"),
    ] {
        assert_contains(&run_without_warning(&home, &["explain", "--tool", tool, input]).stdout, &[rule]);
    }
}

/// Lays the store out as if its project had been at `home`'s, which its last batch emptied.
#[cfg(unix)]
fn with_released_store() -> Home {
    let home = Home::new().unwrap();
    std::fs::remove_dir_all(home.project()).unwrap();
    std::fs::create_dir(home.project()).unwrap();
    let (project, store) = (home.project(), home.path().join(".local/state/interlock/checkpoints"));
    let project = project.to_str().unwrap();
    interlock_xtask::copy_tree(&interlock_xtask::root().join("crates/cli/tests/cli/released/checkpoints"), &store)
        .unwrap();
    let as_numbers = |text: &str| text.bytes().map(|byte| byte.to_string()).collect::<Vec<_>>().join(",");
    for name in (1..=5).map(|id| format!("journal-1/{id}.json")).chain(["root".to_owned()]) {
        let file = store.join("project").join(name);
        let text = std::fs::read_to_string(&file).unwrap();
        std::fs::write(file, text.replace(PROJECT, project).replace(&as_numbers(PROJECT), &as_numbers(project)))
            .unwrap();
    }
    let name = siphasher::sip128::SipHasher13::new().hash(project.as_bytes()).as_u128();
    std::fs::rename(store.join("project"), store.join(format!("{name:032x}"))).unwrap();
    home
}

#[test]
#[cfg(unix)]
fn every_stored_batch_is_listed_and_can_be_undone() {
    let home = with_released_store();
    let sh = |script: &str| interlock_xtask::printed(home.command("sh").args(["-ec", script])).unwrap();
    let listed = run_without_warning(&home, &["undo", "--list"]).stdout;
    assert_contains(
        &listed,
        &["-NOTES.md, ~a.txt", "-branch topic, -tag v1, -stash: WIP", "undo 3", "-.env, -.gitignore"],
    );
    assert_contains(&run_without_warning(&home, &["undo", "3", "--diff"]).stdout, &["-two\n+three"]);

    // That release kept no settings or reflogs of a deleted repository, and the undo says so.
    assert_eq!(run(&home, &["undo", "5", "--yes"]).code, 1);
    assert_eq!(sh("cat .env link; ls -d empty; git log --format=%s"), "A=1\ntwo\nempty\nfirst\n");
    run_without_warning(&home, &["undo", "2", "--yes"]);
    assert_eq!(sh("git show topic:t.txt stash:a.txt; git tag; git fsck --no-dangling"), "topic\none\nstashed\nv1\n");
    run_without_warning(&home, &["undo", "1", "--yes"]);
    assert_eq!(sh("cat NOTES.md a.txt"), "notes\none\n");
}
