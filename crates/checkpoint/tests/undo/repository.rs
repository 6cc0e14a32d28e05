//! Refs, HEAD and the index, against real git.

use super::*;

pub(super) const REPOSITORY: &str = "git init -qb main; echo one > f; echo g > g; git add .; git commit -qm one
    git tag -am v1 v1; git branch merged; git switch -qc topic; echo topic > t; git add t; git commit -qm topic
    git switch -q main; echo two >> f; git commit -qam two
    for n in 1 2 3; do echo $n > g; git stash -qm \"work $n\"; done
    echo staged > s; git add s; echo dirty >> f; echo my notes > NOTES.md";
const PRUNE: &str = "git reflog expire --expire=now HEAD $(git for-each-ref --format='%(refname)' refs/heads)
    git gc -q --prune=now";
pub(super) const LOOK: &str = "git status; git for-each-ref; git stash list --format='%H %gs'; git diff --cached
    git ls-files -s; git config --local -l; git worktree list; git submodule status; git fsck --no-dangling 2>&1";
const CONFLICT: &str = "git init -qb main; echo one > f; git add .; git commit -qm one; git switch -qc topic; echo topic > f
    git commit -qam topic; echo t > t; git add t; git commit -qm t; git switch -q main; echo main > f; git commit -qam main";

fn is_undone(project: &Project, script: &str) {
    tick();
    let before = (project.sh(LOOK), project.state());
    let batch = project.batch(script);
    let after = (project.sh(LOOK), project.state());
    assert_ne!(before, after, "{script}");
    project.sh(PRUNE);
    let plan = project.undo(batch.id);
    assert_eq!(plan.skipped, [], "{script}");
    assert_eq!((project.sh(LOOK), project.state()), before, "{script}");
    assert_eq!(project.undo(plan.undo_id.unwrap()).skipped, [], "{script}");
    assert_eq!((project.sh(LOOK), project.state()), after, "{script}");
}

#[test]
fn git_commands_are_undone_even_after_a_prune() {
    for script in [
        "git branch -D topic; git tag -d v1",
        "git branch -m topic topic/sub",
        "git stash drop stash@{1}",
        "git stash drop stash@{2}; git stash -u",
        "git stash clear",
        "git reset --hard HEAD~",
        "git commit -qam three",
        "git switch -qc new; git commit -qam three",
        "git checkout -qf topic",
        "git checkout -q --detach",
    ] {
        is_undone(&Project::new(REPOSITORY), script);
    }
}

#[test]
fn a_linked_worktree_is_undone_too() {
    let project = Project::new(&format!(
        "mkdir ../main; cd ../main; {REPOSITORY}; git worktree add -q ../project -b linked; echo x >> ../project/f"
    ));
    is_undone(&project, "git reset -q --hard HEAD~; git branch -D topic");
}

#[test]
fn an_operation_in_progress_comes_back_as_it_was() {
    for (start, script) in [
        ("git merge topic || echo both > f; git add f", "git commit -q --no-edit"),
        ("git rebase topic || echo both > f; git add f", "git rebase --continue"),
        ("git cherry-pick main..topic || true", "git cherry-pick --abort"),
        ("true", "git rebase topic || true"),
        ("true", "git merge topic || true"),
        ("git config branch.topic.remote .; git config branch.topic.merge refs/heads/main", "git branch -m topic new"),
        ("git remote add origin .; git fetch -q", "git remote remove origin"),
        ("true", "git worktree add -q trees/a topic"),
        ("true", "git worktree add -q ../beside -b new"),
    ] {
        is_undone(&Project::new(&format!("{CONFLICT}; {start}")), script);
    }
}

#[test]
fn a_submodule_comes_back_as_it_was() {
    let setup =
        "git init -qb main ../lib; cd ../lib; echo 1 > l; git add l; git commit -qm 1; echo 2 > l; git commit -qam 2
        cd ../project; git init -qb main; git submodule -q add ../lib sub; git commit -qm sub";
    for (start, script) in [
        ("git -C sub checkout -q HEAD~", "git submodule -q update"),
        ("git submodule -q deinit sub; rm -rf .git/modules", "git submodule -q update --init"),
        ("true", "git mv sub other"),
        ("true", "git rm -q sub; rm -rf .git/modules"),
    ] {
        is_undone(&Project::new(&format!("{setup}; {start}")), script);
    }
}

#[test]
fn other_formats_of_repository_come_back_as_they_were() {
    for option in ["--object-format=sha256", "--ref-format=reftable"] {
        if !Project::new("").shell(&format!("git init -q {option}")).output().unwrap().status.success() {
            interlock_xtask::skipped(&format!("this git has no {option}"));
            continue;
        }
        for script in [
            "git reset -q --hard HEAD~; git branch -D topic; git stash drop",
            "git commit -qam three",
            "git stash drop stash@{1}; git checkout -qf topic~",
        ] {
            is_undone(&Project::new(&REPOSITORY.replacen("-qb", &format!("{option} -qb"), 1)), script);
        }
    }
}

#[test]
fn refs_in_many_blocks_of_tables_are_read_as_git_reads_them() {
    let project = Project::new("");
    if !project.shell("git init -qb main --ref-format=reftable").output().unwrap().status.success() {
        return interlock_xtask::skipped("this git has no reftable");
    }
    project.sh("git commit -qm one --allow-empty");
    let create =
        "seq 2000 | sed 's,.*,create refs/heads/b& HEAD,' | git update-ref --stdin; git tag -am v1 v1; git pack-refs";
    let mut names = project.changed(&project.batch(create));
    let listed = project
        .sh("git for-each-ref --format='%(refname)' | sed '/main/d; s,refs/heads/,branch ,; s,refs/tags/,tag ,'");
    names.sort();
    assert!(names.iter().eq(listed.lines()));
    assert_eq!(project.changed(&project.batch("git branch -d b1500")), ["branch b1500"]);
}

#[test]
fn a_removed_repository_comes_back_whole() {
    let origin = "git init -qb main ../origin; cd ../origin; git config uploadpack.allowFilter true
        for n in 1 2; do echo $n > f; git add f; git commit -qm $n; done; cd ../project";
    for (clone, folder) in [("", "."), ("--depth 1", "."), ("--filter=blob:none", "."), ("", "nested")] {
        let project = Project::new(&format!(
            "{origin}; git clone -q {clone} file://$PWD/../origin {folder}; cd {folder}
            echo mine > f; git commit -qam mine; echo more > f; git stash -q; echo '#' > .git/hooks/pre-commit"
        ));
        let look = format!("cd {folder}; {LOOK}; git reflog; cat .git/hooks/pre-commit");
        let before = project.sh(&look);
        let plan = project.undo(project.batch(&format!("cd {folder}; rm -rf .git f")).id);
        assert_eq!((&plan.skipped, project.sh(&look)), (&vec![], before), "{clone} {folder}");
        assert_eq!(project.undo(plan.undo_id.unwrap()).skipped, []);
        project.sh(&format!("test ! -e {folder}/.git"));
    }
}

#[test]
fn a_new_repository_goes_unless_it_has_been_worked_in_since() {
    let project = Project::new("");
    let make = "git init -q new; cd new; echo a > a; git add a; git commit -qm a";
    assert_eq!(project.undo(project.batch(make).id).skipped, []);
    assert_eq!(project.sh("ls -A"), "");
    let batch = project.batch(make);
    project.sh("git -C new commit -qm mine --allow-empty");
    assert!(project.skipped(&project.undo(batch.id)).contains(&"git repository in new".into()));
    assert_eq!(project.sh("git -C new log -1 --format=%s"), "mine\n");
}

#[test]
fn a_push_is_not_passed_off_as_undone() {
    let project = Project::new(&format!("{CONFLICT}; git init -q --bare ../origin; git remote add origin ../origin"));
    let plan = project.undo(project.batch("git push -q origin main").id);
    assert!(!plan.has_steps() && plan.not_covered[0].1.contains("push"), "{plan:?}");
    project.sh("git rev-parse origin/main");
}

#[test]
fn a_repository_further_up_is_not_taken_for_the_removed_one() {
    let project = Project::new(&format!("{REPOSITORY}; cd ..; git init -qb outer; git commit -qm outer --allow-empty"));
    let before = project.sh("git -C .. for-each-ref; git -C .. ls-files");
    let own = project.sh(LOOK);
    let removal = project.batch("rm -rf .git");
    project.batch("touch later");
    project.history.undo(Selection::BackTo(removal.id), false).unwrap();
    assert_eq!(project.sh(LOOK), own);
    let earlier = project.batch("git branch -D topic");
    project.sh("rm -rf .git");
    assert_eq!(project.history.undo(Selection::One(earlier.id), true).unwrap().put_back, []);
    assert_eq!(project.sh("git -C .. for-each-ref; git -C .. ls-files"), before);
}

#[test]
fn a_branch_that_moved_again_is_skipped() {
    let project = Project::new(REPOSITORY);
    let batch = project.batch("git commit -qam three");
    let tip = project.sh("git commit -qm mine --allow-empty; git rev-parse HEAD");
    assert_eq!(project.skipped(&project.undo(batch.id)), ["branch main", "staged changes"]);
    assert_eq!(project.sh("git rev-parse HEAD"), tip);
}

#[test]
fn no_hook_filter_or_monitor_runs() {
    let project = Project::new(REPOSITORY);
    let batch = project.batch("git reset -q --hard HEAD~; git stash drop stash@{1}");
    project.sh(
        "printf '#!/bin/sh\ntouch %s/../ran\n' \"$PWD\" > ../spy; chmod +x ../spy; mkdir -p .git/hooks .git/info
        for hook in reference-transaction post-index-change; do cp ../spy .git/hooks/$hook; done
        for key in core.fsmonitor filter.x.clean filter.x.smudge; do git config $key \"$PWD/../spy\"; done
        git config filter.x.required true; echo '* filter=x' > .git/info/attributes; touch -d 2001-01-01 .git/index",
    );
    project.history.losses(&batch).unwrap();
    assert_eq!(project.undo(batch.id).skipped, []);
    project.sh("test ! -e ../ran; git status || true; test -e ../ran");
}
