//! Refs, HEAD and the index, against real git.

use super::*;

pub(super) const REPOSITORY: &str = "git init -qb main; echo one > f; echo g > g; git add .; git commit -qm one
    git tag -am v1 v1; git branch merged; git switch -qc topic; echo topic > t; git add t; git commit -qm topic
    git switch -q main; echo two >> f; git commit -qam two
    for n in 1 2 3; do echo $n > g; git stash -qm \"work $n\"; done
    echo staged > s; git add s; echo dirty >> f; echo my notes > NOTES.md";
const PRUNE: &str = "git reflog expire --expire=now HEAD $(git for-each-ref --format='%(refname)' refs/heads)
    git gc -q --prune=now";
const LOOK: &str = "git status -sb; git for-each-ref; git stash list --format='%H %gs'; git diff --cached
    git fsck --no-dangling";

fn is_undone(project: &Project, script: &str) {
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
fn a_removed_repository_is_made_again_and_what_is_missing_is_said() {
    let project = Project::new(REPOSITORY);
    let before = project.sh(LOOK);
    let plan = project.undo(project.batch("rm -rf .git f").id);
    assert_eq!(project.skipped(&plan), ["git's settings, remotes, hooks and reflogs"]);
    assert_eq!(project.sh(LOOK), before);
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
