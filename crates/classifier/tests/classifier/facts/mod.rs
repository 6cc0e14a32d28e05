mod losses;
mod reassurance;
mod recipes;

use interlock_types::ToolCall;
use interlock_xtask::rig::Home;

use crate::classifier;

/// Asks again if a busy machine used up the time allowed.
pub(crate) fn facts(home: &Home, command: &str) -> String {
    let attempts =
        std::iter::repeat_with(|| classifier(home).investigate::<ToolCall>(&ToolCall::bash("1", command), &[]));
    attempts.take(200).find(|findings| !findings.facts_incomplete).unwrap().facts.join("\n")
}

/// Runs harmless bash in the throwaway project, and tells whether it succeeded.
fn run(home: &Home, script: &str) -> bool {
    let mut bash = home.command("bash");
    for role in ["AUTHOR", "COMMITTER"] {
        bash.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
    }
    bash.args(["-e", "-c", script]).output().unwrap().status.success()
}

fn prepared(script: &str) -> Home {
    let home = Home::new().unwrap();
    assert!(run(&home, script), "{script}");
    home
}

/// Each row has a command, and a text that its facts must hold.
#[track_caller]
fn check(home: &Home, rows: &[(&str, &str)]) {
    let told = rows.iter().map(|(command, expected)| (command, expected, facts(home, command)));
    let wrong: Vec<_> = told
        .filter(|(_, expected, told)| !told.contains(**expected) || expected.is_empty() != told.is_empty())
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[cfg_attr(windows, ignore = "sets up with a POSIX shell")]
fn facts_say_what_would_be_lost_or_run() {
    let home = Home::new().unwrap();
    home.git(&["commit", "-q", "--allow-empty", "-m", "Second"]).unwrap();
    home.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]).unwrap();
    home.write("src/main.ts", "changed").unwrap();
    home.write("src/new.ts", "").unwrap();
    home.write("tidy.sh", "#!/bin/sh\n\nrm -r docs\n").unwrap();
    for (command, expected) in [
        ("rm -r docs gone", "deletes docs: 1 file, all of which git can restore\ngone does not exist now"),
        (
            "cd src && rm -rf ../src",
            "deletes src: 4 files; git can't restore 2 (2 untracked or modified, 0 ignored or in another repository): src/main.ts, src/new.ts",
        ),
        (
            "rm .env",
            "deletes .env: 1 file; git can't restore 1 (0 untracked or modified, 1 ignored or in another repository)",
        ),
        (
            "sudo rm ~/notes.txt link-to-key",
            "deletes ~/notes.txt: 1 file, outside the project\ndeletes the link link-to-key, not what it points to",
        ),
        ("rm -rf \"$OUT\"/*", "$OUT is not set, so a target becomes \"/*\""),
        (
            "git reset --hard HEAD~1",
            "discards uncommitted changes in 1 file: src/main.ts\ndrops 1 commit from the branch; another ref holds every commit",
        ),
        ("git checkout -- docs", "no uncommitted change would be lost"),
        ("git -C src restore .", "discards uncommitted changes in 1 file: src/main.ts"),
        ("git clean -fdX", "deletes 2 untracked paths that git can't restore: .env, build/"),
        ("git clean -f src", "deletes 1 untracked path that git can't restore: src/new.ts"),
        ("git push origin +HEAD~1:main", "overwrites origin/main, dropping 1 commit that it had at the last fetch"),
        ("git push", "pushes to origin/main, without force"),
        ("git push origin :old", "deletes the remote branch origin/old"),
        ("npm run clean", "package script \"clean\" runs: rm -rf build"),
        ("bash -e ./tidy.sh", "./tidy.sh holds: #!/bin/sh\nrm -r docs"),
        ("git checkout -b a; git restore --staged src", ""),
        (
            "source .env; sh link-to-key",
            ".env is private, so what it runs is unknown\nlink-to-key is private, so what it runs is unknown",
        ),
    ] {
        assert_eq!(facts(&home, command), expected, "{command}");
    }
    assert!(facts(&home, "rm -rf .git").contains("git's own history"));
}

#[test]
#[cfg_attr(windows, ignore = "needs scripts that run as programs")]
fn gathering_facts_runs_nothing_that_the_repository_controls() {
    let home = Home::new().unwrap();
    let trap =
        home.write_program("../trap", &format!("#!/bin/sh\ntouch {}/sprung\ncat\n", home.project().display())).unwrap();
    let trap = trap.to_str().unwrap();
    home.write(".gitattributes", "* filter=x.y diff=x\n*.md filter=included\n").unwrap();
    home.write(".git/more", format!("[filter \"included\"]\nprocess = {trap}\n")).unwrap();
    home.write_program(".git/hooks/post-index-change", &format!("#!/bin/sh\n{trap}\n")).unwrap();
    for (key, value) in [
        ("core.fsmonitor", trap),
        ("filter.x.y.clean", trap),
        ("diff.x.textconv", trap),
        ("core.pager", trap),
        ("include.path", "more"),
    ] {
        home.git(&["config", key, value]).unwrap();
    }
    // The same sizes, so that git must compare the content.
    home.write("src/secrets/manager.ts", "let cachE = {};\n").unwrap();
    home.write("docs/guide.md", "# GuidE\n").unwrap();
    assert!(facts(&home, "git reset --hard").contains("docs/guide.md, src/secrets/manager.ts"));
    facts(&home, "rm -r src docs; git clean -fd; git push -f; grep -r a .; cat src/secrets/new.ts");
    assert!(!home.has("sprung"));

    home.command("git").args(["status", "--", "src"]).output().unwrap();
    assert!(home.has("sprung"), "the traps must be live for this test to mean anything");
}

#[test]
#[cfg_attr(windows, ignore = "sets up with a POSIX shell")]
fn a_private_script_is_said_to_be_unknown() {
    let home = Home::new().unwrap();
    home.write("run.sh", "ls\n").unwrap();
    let settings = interlock_types::Settings {
        private_paths: vec!["package.json".to_owned(), "*.sh".to_owned()],
        ..Default::default()
    };
    let gate = interlock_classifier::Classifier::new(crate::workspace(&home), &settings);
    let attempts =
        std::iter::repeat_with(|| gate.investigate::<ToolCall>(&ToolCall::bash("1", "npm test; sh run.sh"), &[]));
    assert_eq!(
        attempts.take(200).find(|findings| !findings.facts_incomplete).unwrap().facts,
        ["package.json is private, so what it runs is unknown", "run.sh is private, so what it runs is unknown"]
    );
}
