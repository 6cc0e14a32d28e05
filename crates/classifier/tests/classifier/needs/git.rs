//! Who gets a writable `.git`, checked against what git and bash really do.

use interlock_classifier::Classifier;
use interlock_types::Settings;
use interlock_xtask::rig::Home;

use super::{check, check_each};
use crate::{classifier, workspace};

fn home() -> Home {
    let home = Home::new().unwrap();
    home.write("../.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n").unwrap();
    home.write("README.md", "changed\n").unwrap();
    home
}

/// What git traced.
fn run(home: &Home, script: &str) -> String {
    let output = home.command("bash").args(["-c", script]).env("GIT_TRACE", "1").output().unwrap();
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
#[rustfmt::skip]
fn additive_forms_start_only_git_and_write_no_config() {
    let home = home();
    home.git(&["config", "--global", "filter.lfs.clean", "false"]).unwrap();
    let config = || std::fs::read(home.project().join(".git/config")).unwrap();
    let (gate, before) = (classifier(&home), config());
    for command in [
        "git commit -qam one", "git add -A && git status --short | head -3", "cd src && git add *.ts ../docs", "git -C src add -u",
        "git commit -m \"$(cat <<'EOF'\nIt's `touch ran` $(touch ran) \"a\" :)\n\nBody\nEOF\n)\" && git log -1 2>&1",
        "git commit --allow-empty -F - <<EOF\nPlain\nEOF\ngit status", "git switch -c a", "git checkout -b b HEAD", "git branch c", "git branch d main",
        "git tag v1", "git tag -a v2 -m two HEAD~1",
    ] {
        check(&gate, "direct", &[command]);
        let trace = run(&home, command);
        let mut started = trace.lines().filter_map(|line| line.split_once("run_command: "));
        assert!(started.all(|(_, program)| program.starts_with("git ")), "{trace}");
        assert!(trace.contains("built-in: git") && !trace.contains("fatal:") && !trace.contains("error:"), "{trace}");
        assert!(config() == before && !home.has("ran"), "{command}");
    }
}

#[test]
#[rustfmt::skip]
fn no_other_form_or_company_gets_the_real_folder() {
    let home = home();
    home.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]).unwrap();
    home.git(&["init", "-q", "build/inner"]).unwrap();
    let settings = Settings { trusted_commands: vec!["make".into()], ..Settings::default() };
    check(&Classifier::new(workspace(&home), &settings), "not direct", &[
        "git commit", "git commit --amend -m a", "git commit --am -m a", "git commit -nm a", "git commit --no-verify -m a", "git commit -em a",
        "git commit -S -m a", "git add -f build", "git add -p", "git -c a.b=c add .", "git --git-dir=a add .", "git tag -a v1", "git tag -f v1",
        "git tag -sm a v1", "git branch -f a", "git branch -m a", "git branch --track a main", "git branch a origin/main", "git switch a",
        "git switch -C a", "git switch -c a origin/main", "git checkout -b a HEAD~1", "git checkout -B a", "git checkout .",
        "git add . && make", "git add . && ./a", "git add . > log", "git add $FILES", "git add . &", "GIT_DIR=a git add .", "./git add .", "env git add .",
        "git -C build/inner add .", "cd /tmp && git add .", "git commit -m \"$(./a)\"", "git commit -m *",
    ]);
}

#[test]
#[rustfmt::skip]
fn a_message_can_hide_no_command() {
    let home = home();
    let gate = classifier(&home);
    for command in [
        "git commit -m \"$(cat <<EOF\n$(touch ran)\nEOF\n)\"",
        "git commit -m \"$(cat <<'EOF'\na\nEOF\ntouch ran\n)\"",
        "git commit -m \"$(cat <<'EOF'; touch ran\na\nEOF\n)\"",
        "git commit -m \"$(cat <<'EOF'\nEOF\ntouch ran\nEOF\n)\"",
        "git commit -m \"$(cat <<'EOF'\na\nEOF)\"; touch ran; echo \"\nEOF\n)\"",
        "git commit -m a # \"$(cat <<'EOF'\ntouch ran\nEOF\n)\"",
        "git commit -m '\"$(cat <<'EOF'\n'; touch ran; echo '\nEOF\n)\"'",
        "git commit -m a # -F - <<'EOF'\ntouch ran\nEOF",
    ] {
        check(&gate, "not direct", &[command]);
        run(&home, command);
        assert!(std::fs::remove_file(home.project().join("ran")).is_ok(), "{command}");
    }
    check(&gate, "not direct", &["git commit -m \"\"$(cat <<'EOF'\na --amend\nEOF\n)\"\""]);
}

#[test]
fn whatever_would_start_a_program_does_not_get_the_real_folder() {
    const COMMAND: &str = "git add -A && git commit -m a && git tag -m a v1";
    for setup in [
        "cp ~/mark .git/hooks/pre-commit",
        "cp ~/mark .git/hooks/reference-transaction",
        "mkdir h && cp ~/mark h/commit-msg && git config core.hooksPath h",
        "mkdir ~/h && cp ~/mark ~/h/post-commit && git config --global core.hooksPath '~/h'",
        "git config --global filter.a.clean ~/mark && echo '*.md filter=a' > .gitattributes",
        "git config --global filter.a.clean ~/mark && echo 'new filter=a' > .git/info/attributes && echo a > src/new",
        "git config --global gpg.program ~/mark && git config commit.gpgSign yes",
        "git config --global gpg.program ~/mark && git config -f ~/more tag.gpgSign 1 && git config --global include.path more",
        "git config --global core.fsmonitor ~/mark",
        "git clone -q . inner && git -C inner config core.fsmonitor ~/mark && git add -A && git commit -qm a",
    ] {
        let home = home();
        home.write_program("../mark", "#!/bin/sh\ntouch ~/proj/ran\n").unwrap();
        run(&home, &format!("{setup}; rm -f ran"));
        check(&classifier(&home), "not direct", &[COMMAND]);
        run(&home, COMMAND);
        assert!(home.has("ran"), "{setup}");
    }
}

#[test]
#[rustfmt::skip]
fn no_private_file_or_other_repository_is_staged() {
    let home = home();
    let gate = classifier(&home);
    home.write("src/.env.local", "API_TOKEN=never-committed\n").unwrap();
    check(&gate, "hooks", &["git add -A", "git add .", "git add src", "cd docs && git add -A", "git add ':/s*'"]);
    check(&gate, "direct", &["git add docs", "cd docs && git add .", "git add -u", "git commit -am a"]);

    home.git(&["add", "src"]).unwrap();
    check(&gate, "hooks", &["git commit -m a"]);
    home.git(&["commit", "-qm", "a"]).unwrap();
    check(&gate, "direct", &["git add -A"]);
    let settings = Settings { private_paths: vec!["docs/**".into()], ..Settings::default() };
    check(&Classifier::new(workspace(&home), &settings), "hooks", &["git add -A", "git commit -am a"]);

    home.write("src/.env.local", "API_TOKEN=another-one\n").unwrap();
    check(&gate, "hooks", &["git add -u", "git commit -am a", "git commit -m a src"]);
    check(&gate, "direct", &["git add README.md && git commit -m a"]);
    home.write(".github/gcp.json", r#"{"token":"canary-4f9Qx7Lm2Vb8Zr1T"}"#).unwrap();
    check(&gate, "hooks", &["git add .github"]);
    home.git(&["init", "-q", "docs/inner"]).unwrap();
    check(&gate, "hooks", &["git add docs"]);
}

#[test]
fn no_change_that_a_rule_keeps_from_being_read_is_staged() {
    let home = home();
    let settings = Settings {
        permissions: vec![interlock_types::Permission::parse(interlock_types::Action::Deny, "read(docs/**)").unwrap()],
        ..Default::default()
    };
    let gate = Classifier::new(workspace(&home), &settings);
    check(&gate, "direct", &["git add -A"]);
    home.write("docs/new.md", "new\n").unwrap();
    check(&gate, "hooks", &["git add -A"]);
    check(&gate, "direct", &["git commit -am a"]);
    home.write("docs/guide.md", "changed\n").unwrap();
    check(&gate, "hooks", &["git commit -am a"]);
}

#[test]
#[rustfmt::skip]
fn everyday_git_needs_no_model_with_hooks_or_beside_other_commands() {
    let home = home();
    home.write_program(".git/hooks/pre-commit", "#!/bin/sh\n").unwrap();
    let gate = classifier(&home);
    check(&gate, "local, git", &[
        "git commit -am a", "make && git add -A && git commit -m a", "git switch a", "git checkout main", "git stash", "git stash pop",
        "git mv README.md b", "git rm -q --cached README.md", "git merge --ff-only a", "git restore --staged README.md",
    ]);
    check(&gate, "review, git", &[
        "git commit --amend -m a", "git commit -nm a", "HUSKY=0 git commit -m a", "git reset --hard", "git rebase main", "git checkout .",
        "git branch -D a", "git stash drop", "git clean -fd", "git merge a",
    ]);
    check_each(&gate, &[("git config a.b c", "outside"), ("cd /tmp && git init -q a", "local")]);
}
