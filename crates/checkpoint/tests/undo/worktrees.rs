//! Roots that share a repository, or lie inside one.

use super::repository::REPOSITORY;
use super::*;

impl Project {
    fn batch_with(&self, other: &Path, script: &str) -> Batch {
        let before = [&*self.root, other].map(|root| self.store.record(root, &Extent::Whole).unwrap());
        let id = self.history.begin(&Opening::default(), before.into()).unwrap();
        self.sh(script);
        self.history.finish(id, &Ending::default()).unwrap()
    }
}

#[test]
fn a_branch_is_not_moved_under_a_worktree_that_the_batch_did_not_record() {
    let project = Project::new(&format!("{REPOSITORY}; git worktree add -q ../other topic"));
    let commit = "cd ../other; echo more >> t; git commit -qam more";
    let look = || project.sh("cd ../other; git rev-parse HEAD; git status -s");
    let batch = project.batch(&format!("touch new; {commit}"));
    let committed = look();
    assert_eq!(project.skipped(&project.history.plan(Selection::One(batch.id), false).unwrap()), ["branch topic"]);
    assert_eq!(project.skipped(&project.undo(batch.id)), ["branch topic"]);
    assert_eq!(look(), committed);

    let batch = project.batch_with(&project.folder.path().join("other"), commit);
    assert_eq!(project.undo(batch.id).skipped, []);
    assert_eq!(look(), committed);
}

#[test]
fn a_file_that_two_roots_hold_is_put_back_once() {
    let project = Project::new(&format!("{REPOSITORY}; git worktree add -q trees/inner topic"));
    let (inner, before) = (project.root.join("trees/inner"), project.state());
    let record = project.store.record(&inner, &Extent::Paths(vec!["t".into()])).unwrap();
    let first = project.history.begin(&Opening::default(), vec![record]).unwrap();
    project.sh("echo edited > trees/inner/t");
    project.history.finish(first, &Ending::default()).unwrap();
    let batch = project.batch_with(&inner, "cd trees/inner; echo again >> t; rm g");
    assert_eq!(project.changed(&batch), ["trees/inner/g", "trees/inner/t"]);
    project.batch("echo last >> trees/inner/t");
    let after = project.state();
    let plan = project.history.undo(Selection::BackTo(first), false).unwrap();
    assert_eq!((&plan.skipped, project.state()), (&vec![], before));
    assert_eq!((project.undo(plan.undo_id.unwrap()).skipped, project.state()), (vec![], after));
}

#[test]
fn removing_a_worktree_loses_only_what_was_uncommitted_there() {
    for place in ["../other", "trees/inner"] {
        let project = Project::new(&format!("{REPOSITORY}; git worktree add -q {place} topic; echo x > {place}/mine"));
        let root = project.root.join(place).canonicalize().unwrap();
        let batch = project.batch_with(&root, &format!("git worktree remove --force {place}"));
        let losses = project.history.losses(&batch).unwrap();
        assert!(matches!(&losses[..], [only] if only.ends_with("mine")), "{losses:?}");
        assert!(project.history.lost_for_good(&batch).is_empty());
        project.undo(batch.id);
        assert_eq!(project.sh(&format!("cd {place}; git status -sb")), "## topic\n?? mine\n");
    }
}

#[test]
fn the_repository_around_a_root_is_not_taken_for_its_own() {
    let look = "git symbolic-ref HEAD; git ls-files -s; git for-each-ref";
    let project = Project::new(&format!("{REPOSITORY}; git worktree add -q inner topic; mkdir plain; touch plain/f"));
    let before = project.sh(look);
    project.undo(project.batch_with(&project.root.join("inner"), "rm inner/.git").id);
    assert_eq!(project.sh(look), before);

    let plain = project.root.join("plain");
    assert_eq!(project.undo(project.batch_with(&plain, "rm -r plain").id).skipped, []);
    assert_eq!(project.sh("ls -A plain"), "f\n");
    assert_eq!(project.changed(&project.batch_with(&plain, "git init -q plain")), ["git repository"]);
}
