//! What checkpoints need from the classifier, and how their store is guarded.
#![cfg(unix)]

use interlock_classifier::Classifier;
use interlock_types::{Effect, Search, Settings, ToolCall};
use interlock_xtask::rig::Home;
use serde_json::json;

use crate::{bash, call, check, classifier, workspace};

/// Each root by its name, with `.` for the project, and any paths in brackets.
fn reach(classifier: &Classifier, call: &ToolCall) -> String {
    let mut roots = Vec::new();
    for (root, paths) in classifier.may_change(call) {
        let name = if classifier.project() == Some(&root) { "." } else { root.file_name().unwrap().to_str().unwrap() };
        roots.push(format!("{name}{}", paths.map(|paths| format!("{paths:?}")).unwrap_or_default()));
    }
    roots.sort();
    roots.join(" ")
}

#[test]
fn a_call_reaches_the_roots_that_it_can_change() {
    let home = Home::new().unwrap();
    home.git(&["worktree", "add", "-q", "../trees/side"]).unwrap();
    home.write("../my notes/a.md", "").unwrap();
    home.link("shortcut", "../my notes/a.md").unwrap();
    let settings = Settings { project_folders: vec!["~/my notes".into()], ..Settings::default() };
    let classifier = Classifier::new(workspace(&home), &settings);
    for (effect, expected) in [
        (Effect::Read("README.md".into()), ""),
        (bash("cat README.md | head".into()), ""),
        (Effect::Write("~/elsewhere".into()), ""),
        (Effect::Edit("src/../README.md".into()), r#".["README.md"]"#),
        (Effect::Write("shortcut".into()), r#"my notes["a.md"]"#),
        (Effect::Write("../trees/side/new/a".into()), r#"side["new/a"]"#),
        (Effect::Opaque("unknown".into()), "."),
        (bash("npm test .".into()), "."),
        (bash("cd ../trees/side && make".into()), ". side"),
        (bash("git -C ../trees -C side reset --hard".into()), ". side"),
        (bash("git worktree remove side".into()), ". side"),
        (bash("rm -r ../trees".into()), ". side"),
        (bash("make --directory=../trees/side".into()), ". side"),
        (bash("date > shortcut".into()), ". my notes"),
        (bash(r#"python3 -c "open('../my notes/a.md', 'w')""#.into()), ". my notes"),
    ] {
        assert_eq!(reach(&classifier, &call(effect.clone())), expected, "{effect:?}");
    }
    let both = ToolCall::new("1", "tool", json!({}), vec![Effect::Write("build/a".into()), bash("make".into())]);
    assert_eq!(reach(&classifier, &both), r#". .["build/a"]"#);
    let mut unknown = ToolCall::new("1", "tool", json!({ "files": ["~/trees/side/a"] }), Vec::new());
    assert_eq!(reach(&classifier, &unknown), ". side");
    unknown.changes_nothing = true;
    assert_eq!(reach(&classifier, &unknown), "");
}

#[test]
fn facts_come_with_their_targets() {
    let home = Home::new().unwrap();
    home.write("NOTES.md", "mine").unwrap();
    let classifier = classifier(&home);
    for (effect, name, loses_work) in [
        (bash("rm NOTES.md".into()), "NOTES.md", true),
        (bash("rm README.md".into()), "README.md", false),
        (Effect::Write(".env".into()), ".env", false),
    ] {
        let call = call(effect);
        let attempts = std::iter::repeat_with(|| classifier.investigate::<ToolCall>(&call, &[]));
        let findings = attempts.take(200).find(|findings| !findings.facts_incomplete).unwrap();
        assert_eq!(findings.targets, [classifier.project().unwrap().join(name)]);
        assert_eq!(findings.loses_work, loses_work, "{name}");
        assert!(findings.agrees_with(&classifier.classify(&call)));
    }
}

#[test]
fn the_store_is_private_wherever_it_is() {
    let home = Home::new().unwrap();
    let mut workspace = workspace(&home);
    workspace.relocated.push((workspace.home.join("state/checkpoints"), ".local/state/interlock/checkpoints".into()));
    let classifier = Classifier::new(workspace, &Settings::default());
    for folder in [".local/state/interlock", "state"] {
        home.write(&format!("../{folder}/checkpoints/a/b"), "copy").unwrap();
        check(&classifier, Effect::Read, "review named", &[&format!("~/{folder}/checkpoints/a/b")]);
        let search = call(Effect::Search(Search::new(format!("~/{folder}"))));
        assert!(classifier.classify(&search).private.is_some(), "{folder}");
    }
    check(&classifier, Effect::Read, "skip", &["interlock/checkpoints/model.txt"]);
}

#[test]
fn changing_rules_or_trust_is_a_change_to_the_gate() {
    let home = Home::new().unwrap();
    home.link("alias", "../bin/interlock").unwrap();
    let changes = [
        "interlock trust --yes",
        "interlock init",
        "~/bin/interlock permissions add allow 'bash(make *)' --global",
        "interlock permissions --cwd . remove x",
        "interlock permissions $(cat words)",
        "echo add allow x | xargs interlock permissions",
        "./alias trust",
        "yes | env A=1 timeout 5 interlock trust",
        "sh -c 'interlock permissions remove x'",
        "mise exec -- interlock init",
        "$(which interlock) trust",
        "pwsh -c 'interlock trust'",
        r#"python3 -c "import subprocess; subprocess.run(['interlock', 'trust', '--yes'])""#,
    ];
    check(&classifier(&home), bash, "review gate", &changes);
    let others = ["interlock permissions", "interlock trust --help", "interlock explain init", "npm init"];
    check(&classifier(&home), bash, "review", &others);
}

#[test]
fn an_undo_is_a_change_to_the_gate() {
    let home = Home::new().unwrap();
    home.link("alias", "../bin/interlock").unwrap();
    let reverts = [
        "interlock undo",
        "~/bin/interlock undo --yes",
        "./alias undo",
        "yes | env A=1 timeout 5 interlock undo 3",
        "sh -c 'interlock undo --force'",
        "mise exec -- interlock undo",
        "$(which interlock) undo",
        "interlock $(cat verb)",
        "interlock undo --list --yes",
        "pwsh -c 'interlock undo'",
        r#"python3 -c "import subprocess; subprocess.run(['interlock', 'undo'])""#,
    ];
    check(&classifier(&home), bash, "review gate", &reverts);
    let others = ["interlock undo --list", "interlock undo 3 --diff", "interlock explain undo", "jj undo"];
    check(&classifier(&home), bash, "review", &others);
}
