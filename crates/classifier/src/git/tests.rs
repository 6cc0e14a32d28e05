//! What we read of a repository, checked against what git prints.

use std::path::Path;

use interlock_types::{Settings, Workspace};
use interlock_xtask::rig::Home;

use super::config_holds_credentials;
use crate::place::Place;
use crate::shell::GitFeature;

fn place(home: &Home) -> Place {
    let mut workspace = Workspace::new(home.project().to_str().unwrap(), home.path().to_str().unwrap());
    workspace.variables.insert("PATH".into(), std::env::var("PATH").unwrap());
    Place::new(workspace, &Settings::default())
}

/// Runs a test's own harmless script in the project, and gives what it prints.
fn sh(home: &Home, script: &str) -> String {
    let commit = "commit() { git add -f \"$@\"; git -c user.name=T -c user.email=t@example.invalid commit -qm more; }";
    let output = home.command("sh").args(["-ec", &format!("{commit}\n{script}")]).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[cfg_attr(windows, ignore = "sets up with a POSIX shell")]
fn remotes_hold_credentials_just_when_git_prints_one() {
    let home = Home::new().unwrap();
    home.git(&["remote", "add", "origin", "https://example.invalid/a.git"]).unwrap();
    let (place, original) = (place(&home), std::fs::read_to_string(home.project().join(".git/config")).unwrap());
    home.write("../more", "[url \"https://dev:canary@example.invalid/\"]\n\tinsteadOf = https://example.invalid/")
        .unwrap();
    let mut printed = 0;
    for (file, text) in [
        (".git/config", "[remote \"b\"]\nurl = https://dev:canary@example.invalid/a"),
        (".git/config", "[remote \"b\"] URL = \"https://dev:can\\\nary@example.invalid/a\" # note"),
        (".git/config", "[remote.b]\r\npushurl = https://ghp_canary@example.invalid/a\r\n"),
        (".git/config", "[remote \"b\"]\nurl = https://dev:canary/x@example.invalid/a"),
        (".git/config", "[remote \"b\"]\nurl = https://example.invalid/a?private_token=canary"),
        (".git/config", "[remote \"b\"]\nurl = https://dev@example.invalid:8443/a@b"),
        (".git/config", "[remote \"b\"]\nurl = https://a.long.name.of.2.people%40example.invalid@example.invalid/a"),
        (".git/config", "[remote \"b\"]\nurl = git@example.invalid:a\n# url = https://dev:canary@example.invalid"),
        (".git/config", "[include]\npath = ../../more"),
        ("../.gitconfig", "[alias]\na = !a \\\n b\n[include]\npath = more"),
        ("../.gitconfig", "[includeIf \"gitdir:~/proj/\"]\npath = \"~/more\""),
        ("../.gitconfig", "[url \"https://dev:canary@other.invalid/\"]\ninsteadOf = https://other.invalid/"),
        ("../.gitconfig", "[url \"ssh://git@example.invalid/\"]\ninsteadOf = https://example.invalid/"),
        ("../.config/git/config", "[url \"https://dev:canary@\"]\npushInsteadOf = https://"),
    ] {
        let before = if file == ".git/config" { original.as_str() } else { "" };
        home.write(file, format!("{before}{text}\n")).unwrap();
        let prints = sh(&home, "git remote -v").contains("canary");
        assert_eq!(place.git.remotes_hold_credentials(&home.project()).is_some(), prints, "{text}");
        let lists = sh(&home, "git config --list").contains("canary");
        assert_eq!(place.git.settings_hold_credentials(&home.project()).is_some(), lists, "{text}");
        printed += usize::from(prints);
        home.write(file, before).unwrap();
    }
    assert_eq!(printed, 9);
    assert!(config_holds_credentials(&home.path().join("more")));
}

#[test]
#[cfg_attr(windows, ignore = "sets up with a POSIX shell")]
fn the_index_is_read_as_git_lists_it() {
    for (init, change) in [
        ("", "true"),
        ("", "git update-index --index-version 4"),
        ("", "git update-index --skip-worktree README.md; echo a > new; git add -N new"),
        ("", "git update-index --split-index"),
        ("--object-format=sha256", "true"),
    ] {
        let home = Home::new().unwrap();
        home.write(&format!("{}/été", "long".repeat(50)), "").unwrap();
        sh(&home, &format!("mv .git ../old; git init -q {init}; commit .; {change}"));
        let index = place(&home).git.index(&home.project()).unwrap();
        let line = |file: &super::index::Tracked| format!("{:o} {} 0\t{}\0", file.mode, file.id, file.name);
        assert_eq!(index.files.iter().map(line).collect::<String>(), sh(&home, "git ls-files -z --stage"), "{change}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "sets up with a POSIX shell")]
fn a_private_file_is_uncommitted_just_when_a_diff_prints_it() {
    for (change, pathspecs, expected) in [
        ("echo a >> README.md; echo canary >> src/secrets/manager.ts", "", false),
        ("touch .env", "", false),
        ("echo A=canary > .env", "", true),
        ("echo A=canary > .env; git add -f .env", "", true),
        ("cp .env kept; echo A=canary > .env; git add -f .env; cp kept .env", "", true),
        ("echo A=canary > src/new.env; git add -N src/new.env", "src", true),
        ("echo A=canary > .env; git update-index --split-index", "*.env", true),
        ("echo A=canary > .env; git checkout -q --orphan new; git add -f .env", "", true),
        ("echo A=canary > .env", "src docs", false),
        ("echo A=canary > .env", ". :!.env", false),
        ("git update-index --assume-unchanged .env; echo A=canary > .env", "", false),
        ("git update-index --skip-worktree .env; echo A=canary > .env", "", false),
    ] {
        let home = Home::new().unwrap();
        sh(&home, &format!("commit .env; {change}"));
        let words: Vec<_> = pathspecs.split_whitespace().collect();
        let found = place(&home).private_uncommitted(&home.project(), &home.project(), &words, false).unwrap();
        let printed = sh(&home, &format!("set -f; git diff -- {pathspecs}; git diff --cached -- {pathspecs}"));
        assert_eq!((found.is_some(), printed.contains("+A=canary")), (expected, expected), "{change}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs scripts that run as programs")]
fn looking_for_uncommitted_secrets_runs_no_filter_and_usually_no_git() {
    let home = Home::new().unwrap();
    home.write_program("../bin/git", "#!/bin/sh\n: > \"$HOME/started\"").unwrap();
    let mut workspace = place(&home).workspace;
    workspace.variables.insert("PATH".into(), workspace.home.join("bin").into());
    let ask = |place: Place| place.private_uncommitted(&home.project(), &home.project(), &[], false);
    assert_eq!(ask(Place::new(workspace, &Settings::default())), Ok(None));
    sh(&home, "commit .env; echo '* filter=a' > .gitattributes; git config filter.a.clean 'touch ../started; cat'");
    home.write(".env", "TOKEN=OTHER\n").unwrap();
    assert!(ask(place(&home)).unwrap().unwrap().starts_with(".env"));
    assert!(!home.has("../started"));
}

#[test]
#[cfg_attr(windows, ignore = "sets up with a POSIX shell")]
fn each_work_tree_is_found_and_can_be_vetted() {
    let home = Home::new().unwrap();
    let place = place(&home);
    sh(&home, "git worktree add -q ../fix; git worktree add -q .claude/worktrees/inner");
    for root in [home.project(), home.path().join("fix"), home.project().join(".claude/worktrees/inner")] {
        assert_eq!(place.work_tree_of(&root.join("src/main.ts")).as_ref(), Some(&root));
        assert!(place.git.vetted(&root, &[GitFeature::WorkTree]).is_ok());
    }
    assert_eq!(place.work_tree_of(Path::new("/etc")), None);
}
