//! Diffs, and the losses that the person is told of.

use super::repository::REPOSITORY;
use super::*;

#[test]
fn only_real_losses_are_named() {
    for (script, losses) in [
        ("rm NOTES.md g", &["NOTES.md"][..]),
        (": > NOTES.md", &["NOTES.md"]),
        ("git checkout -- f", &["f"]),
        ("git reset -q --hard v2~", &["code", "f", "s"]),
        ("git rm -qf s", &["s"]),
        ("git switch -qc wip; git commit -qam wip; git switch -q main", &[]),
        ("rm s", &[]),
        ("git branch -D topic merged", &["branch topic"]),
        ("git stash drop stash@{1}", &["stash@{1}"]),
        ("echo more >> NOTES.md; sed -i s/dirty/neat/ f", &[]),
        ("mv NOTES.md moved; git branch -m topic renamed", &[]),
        ("echo more >> f; git commit -qam three", &[]),
        ("git stash -u", &[]),
        ("git stash pop", &[]),
        ("rm copy", &[]),
        ("rm .DS_Store", &[]),
        ("rm -r .venv", &[]),
        ("echo 'say(\"hi\")' > code", &[]),
    ] {
        let extras = "echo twice | tee original copy; echo finder > .DS_Store; mkdir .venv; echo 'home = x' > .venv/pyvenv.cfg
            echo .venv > .git/info/exclude; echo 'say(\"hi\")' > code; git add code; git commit -qm code code; git tag -f v2 HEAD~
            echo \"say( 'hi' );\" > code";
        let project = Project::new(&format!("{REPOSITORY}; {extras}"));
        assert_eq!(project.history.losses(&project.batch(script)).unwrap(), losses, "{script}");
    }
}

#[test]
fn work_is_not_taken_for_committed_because_it_was_once_stashed() {
    let project = Project::new(&format!("{REPOSITORY}; git stash -q; git stash apply -q"));
    assert!(project.history.losses(&project.batch("git reset -q --hard")).unwrap().is_empty());
    project.sh("git stash pop -q");
    assert_eq!(project.history.losses(&project.batch("git checkout -- f")).unwrap(), ["f"]);
    project.sh("git reset -q --hard");
    assert!(project.history.losses(&project.batch("git switch -q topic")).unwrap().is_empty());
}

#[test]
fn the_diff_of_a_lone_edit_hides_private_content_too() {
    let project = Project::new("echo KEY=hunter2hunter2 > .env");
    let id = project.begin(Extent::Paths(vec!["x".into()]));
    project.sh("echo key: hunter2hunter2 > x");
    let diff = project
        .history
        .diff(&project.history.finish(id, &Ending::default()).unwrap(), &|path| path.ends_with(".env"))
        .unwrap();
    assert!(!diff.contains("hunter2") && diff.contains("private content"), "{diff}");
}

#[test]
fn a_diff_hides_private_content_wherever_it_went() {
    let is_private = |path: &Path| path.is_absolute() && path.ends_with(".env");
    for script in ["echo B=x >> .env", "mv .env x", "cp .env x", "cat f .env > x", "sed 's/KEY=/key: /' .env > x"] {
        let project = Project::new("echo KEY=hunter2hunter2 > .env; echo old > f");
        let batch = project.batch(&format!("{script}; printf 'new\\033[2J\\n' > f"));
        let diff = project.history.diff(&batch, &is_private).unwrap();
        assert!(!diff.contains("hunter2") && diff.contains("private content"), "{diff}");
        assert!(diff.contains("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\\x1b[2J\n"), "{diff}");
    }
}

#[test]
fn a_diff_is_bounded() {
    let project = Project::new("");
    let diff = project.history.diff(&project.batch("seq 9000 > long"), &|_| false).unwrap();
    assert_eq!((diff.lines().count(), diff.lines().last()), (2001, Some("(cut after 2000 lines)")));
}
