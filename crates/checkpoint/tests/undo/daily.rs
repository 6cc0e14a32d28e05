//! Undo in daily use.

use super::*;

#[test]
fn each_undo_with_no_number_steps_further_back() {
    let project = Project::new("echo 0 > f");
    let [_, second, _] = [1, 2, 3].map(|n| project.batch(&format!("echo {n} > f")).id);
    let step = || project.undo(project.history.latest(false).unwrap().batch.unwrap().id).undo_id.unwrap();
    step();
    let redone = step();
    assert_eq!(project.sh("cat f"), "1\n");
    project.undo(redone);
    assert_eq!(project.history.latest(false).unwrap().batch.unwrap().id, second);
    step();
    step();
    assert_eq!(project.sh("cat f"), "0\n");
    assert!(project.history.latest(false).unwrap().batch.is_none());
}

#[test]
fn force_after_a_partial_undo_means_the_same_batch() {
    let project = Project::new("echo 0 | tee a b");
    project.batch("touch earlier");
    let batch = project.batch("echo 1 | tee a b");
    project.sh("echo mine > a");
    project.undo(batch.id);
    assert_eq!(project.history.latest(true).unwrap().batch.unwrap().id, batch.id);
}

#[test]
fn make_rebuilds_what_it_should_after_an_undo() {
    let setup = "printf 'out.txt: in.txt\\n\\tcp in.txt out.txt\\n' > Makefile; echo 1 > in.txt; make -s; sleep 0.03";
    // A stale product comes back.
    let project = Project::new(&format!("{setup}; echo 2 > in.txt"));
    project.undo(project.batch("make -s").id);
    assert_eq!(project.sh("cat out.txt; make -s; cat out.txt"), "1\n2\n");
    // A source comes back under a product that was built later.
    let project = Project::new(setup);
    let batch = project.batch("echo 2 > in.txt");
    project.sh("make -s; sleep 0.03");
    project.undo(batch.id);
    assert_eq!(project.sh("make -s; cat out.txt"), "1\n");
}

#[test]
fn history_follows_a_renamed_project() {
    let mut project = Project::new(repository::REPOSITORY);
    let before = project.sh("cat NOTES.md; git for-each-ref");
    let batch = project.batch("rm NOTES.md; git branch -D topic");
    let old = std::mem::replace(&mut project.root, project.folder.path().join("renamed"));
    fs::rename(&old, &project.root).unwrap();
    project.store.follow_rename(&old, &project.root).unwrap();
    project.history = project.store.history(&project.root);
    assert_eq!(project.undo(batch.id).skipped, []);
    assert_eq!((project.sh("cat NOTES.md; git for-each-ref"), old.exists()), (before, false));
}

#[test]
fn a_purge_leaves_nothing_of_this_project_and_all_of_another() {
    let project = Project::new("echo secret > .env; mkdir ../other");
    project.batch("rm .env");
    let other = project.folder.path().join("other");
    let history = project.store.history(&other);
    let id = history.begin(&Opening::default(), vec![project.store.record(&other, &Extent::Whole).unwrap()]).unwrap();
    project.history.purge().unwrap();
    assert_eq!(project.sh("cat ../st:ore/*/root"), other.to_str().unwrap());
    assert!(project.history.batches(1).unwrap().is_empty() && history.batch(id).is_ok());
}

#[test]
fn an_undo_that_does_not_hold_says_so() {
    let project = Project::new(repository::REPOSITORY);
    let batch = project.batch("git commit -qam three; rm NOTES.md");
    project.sh("touch .git/index.lock");
    assert_eq!(project.skipped(&project.undo(batch.id)), ["staged changes"]);
}
