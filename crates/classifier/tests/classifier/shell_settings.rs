//! What the settings, the host, the environment and the repository do to a proof.

use interlock_classifier::Classifier;
use interlock_types::{Effect, Scope, Settings, Shell, ShellCommand};
use interlock_xtask::rig::Home;

use crate::{bash, call, check, classifier, verdict, workspace};

fn with(home: &Home, change: impl FnOnce(&mut Settings)) -> Classifier {
    let mut settings = Settings::default();
    change(&mut settings);
    Classifier::new(workspace(home), &settings)
}

#[test]
#[rustfmt::skip]
fn trusted_commands_match_parsed_words_and_are_still_checked() {
    let home = Home::new().unwrap();
    let gate = with(&home, |settings| settings.trusted_commands = ["cargo test *", "make 'a b'", "./run", "rm *", "timeout *"].map(String::from).into());
    check(&gate, bash, "trusted", &[
        "cargo test", "cargo 'test' -p a -- --nocapture", "cd src && cargo test 2>&1 | tail -5", "make a\\ b", "./run", "cargo test /pattern/", "timeout 5 make",
    ]);
    check(&gate, bash, "review", &[
        "cargo testing", "cargo +x test", "make 'a b' c", "make a b", "./run a", "RUSTC=a cargo test", "export RUSTC=a; cargo test", "cd /tmp && cargo test",
        "cargo test > out", "cargo test; cargo publish", "cargo test $(ls)", "cargo test $A", "cargo test --manifest-path ../notes.txt", "/tmp/cargo test",
    ]);
    check(&gate, bash, "review named", &["cargo test --config .env"]);
    check(&gate, bash, "review floor gate", &["rm -rf ~", "timeout 5 rm -rf ~"]);
}

#[test]
#[cfg_attr(windows, ignore = "names Unix paths")]
fn switching_proofs_or_review_off() {
    let home = Home::new().unwrap();
    let no_proofs = with(&home, |settings| {
        (settings.prove_shell_commands, settings.trusted_commands) = (false, vec!["make".into()])
    });
    check(&no_proofs, bash, "review", &["ls", "make"]);
    let off = with(&home, |settings| settings.review.chosen = [("bash.command".into(), Scope::Off)].into());
    check(&off, bash, "skip", &["ls", "make"]);
    check(&off, bash, "review floor", &["rm -rf /usr"]);
    check(&off, bash, "review gate", &["touch .pi/interlock.json"]);
    check(&off, bash, "review", &[&format!("{} rm -rf /usr", " ".repeat(300_000))]);
    check(
        &with(&home, |settings| settings.review.chosen = [("bash.command".into(), Scope::PrivateOnly)].into()),
        bash,
        "review",
        &["make"],
    );
}

#[test]
fn the_host_has_a_say() {
    let home = Home::new().unwrap();
    let gate = with(&home, |settings| settings.trusted_commands = vec!["make".into()]);
    let route = |text: &str, change: &dyn Fn(&mut ShellCommand)| {
        let mut command = ShellCommand::new(Shell::Bash, text);
        change(&mut command);
        verdict(&gate.classify(&call(Effect::Run(command))))
    };
    for (prefix, text, expected) in [
        ("export CI=1 MY_FLAG=on", "ls", "proven"),
        ("export CI=1", "make", "trusted"),
        ("export PATH=bin", "ls", "review"),
        ("source ~/.bashrc", "ls", "review"),
        ("cd ~", "cat notes.txt", "review"),
        ("echo \\", "ls", "review"),
    ] {
        assert_eq!(route(text, &|command| command.prefix = Some(prefix.into())), expected, "{prefix}");
    }
    assert_eq!(route("ls", &|command| command.unprovable = Some("it is zsh".into())), "review");
    for (text, expected) in [
        ("ls", "review"),
        ("git status", "review"),
        ("make", "review"),
        ("cat ~/proj/README.md", "proven"),
        ("cat .env", "review named"),
    ] {
        assert_eq!(route(text, &|command| command.runs_in_cwd = false), expected, "{text}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs scripts that run as programs")]
fn the_environment_has_a_say() {
    let home = Home::new().unwrap();
    home.write_program("src/bin/cat", "").unwrap();
    home.write("../bin/keep", "").unwrap();
    home.link("../bin/cat", "../proj/src/bin/cat").unwrap();
    let project = home.project().display().to_string();
    for (name, value, reviewed, proven) in [
        ("PATH", format!("{project}/src/bin:/usr/bin:/bin"), "cat README.md", "ls"),
        ("PATH", format!("{project}/../bin:/usr/bin:/bin"), "cat README.md", "ls"),
        ("PATH", "bin:/usr/bin:/bin".into(), "cd src && cat main.ts", "cat README.md"),
        ("PATH", ":/usr/bin:/bin".into(), "cd src/bin && cat a", "cat README.md"),
        ("BASH_FUNC_ls%%", "() { :; }".into(), "ls", "pwd"),
        ("CDPATH", "/".into(), "cd etc && ls", "cd ./src && ls"),
        ("GIT_EXTERNAL_DIFF", "a".into(), "git diff", "ls"),
        ("RIPGREP_CONFIG_PATH", "a".into(), "rg a", "rg --no-config a"),
    ] {
        let mut workspace = workspace(&home);
        workspace.variables.insert(name.into(), value);
        let gate = Classifier::new(workspace, &Settings::default());
        check(&gate, bash, "review", &[reviewed]);
        check(&gate, bash, "proven", &[proven]);
    }
    let mut workspace = workspace(&home);
    workspace.variables.insert("BASH_ENV".into(), "a".into());
    check(&Classifier::new(workspace, &Settings::default()), bash, "review", &["pwd"]);
}

#[test]
fn git_is_proven_only_when_the_repository_names_no_program_for_the_command() {
    let home = Home::new().unwrap();
    let gate = classifier(&home);
    let original = std::fs::read_to_string(home.project().join(".git/config")).unwrap();
    home.write("hooks/post-index-change", "").unwrap();
    for (config, reviewed, proven) in [
        ("[core]\n\tFsMonitor = ./a", "git status", "ls"),
        ("[user] [diff] external = a", "git diff", "git status"),
        ("[diff \"x\"]\ntextconv = a", "git log -p", "git branch"),
        ("[filter.x]\nclean = a", "git status", "git log"),
        ("[include]\npath = ../a", "git log", "ls"),
        ("[core]\nb = \\\n[c]\npager = a", "git log", "ls"),
        ("[log]\nshowSignature", "git log", "git status"),
        ("[format]\npretty = %G?", "git show", "git diff"),
        ("[remote \"o\"]\npromisor = true", "git show", "ls"),
        ("[core]\nhooksPath = hooks", "git status", "git log"),
        ("[core]\nhooksPath = .husky/_\nfsmonitor = false\n[alias]\nst = !a", "git st", "git status"),
    ] {
        home.write(".git/config", format!("{original}{config}\n")).unwrap();
        check(&gate, bash, "review", &[reviewed]);
        check(&gate, bash, "proven", &[proven]);
    }

    home.git(&["init", "-q", "inner"]).unwrap();
    home.git(&["-C", "inner", "commit", "-q", "--allow-empty", "-m", "a"]).unwrap();
    home.git(&["-c", "advice.addEmbeddedRepo=false", "add", "--no-warn-embedded-repo", "inner"]).unwrap();
    check(&gate, bash, "review", &["git -C inner status", "cd inner && git log"]);
    check(&gate, bash, "proven", &["git status"]);
    home.git(&["-C", "inner", "config", "core.fsmonitor", "a"]).unwrap();
    check(&gate, bash, "review", &["git status"]);
}

#[test]
fn files_that_a_glob_would_turn_into_flags_or_that_a_sibling_may_unignore() {
    let home = Home::new().unwrap();
    home.write("docs/--pre=sh", "").unwrap();
    let gate = classifier(&home);
    check(&gate, bash, "review", &["cd docs && rg a *", "cd docs && find *"]);
    check(&gate, bash, "proven", &["rg a docs/*", "rg a -- docs/*"]);
    for (sibling, expected) in
        [(": > .gitignore", "review"), ("sed -i d .gitignore", "review"), ("cat .gitignore", "proven")]
    {
        assert_eq!(
            verdict(&gate.classify_among(&call(bash("rg a".into())), &[call(bash(sibling.into()))])),
            expected,
            "{sibling}"
        );
    }
}
