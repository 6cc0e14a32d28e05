//! What an undo leaves alone.

use super::*;

#[test]
fn what_changed_again_is_skipped_unless_forced() {
    let project = Project::new("echo 1 > a; echo 1 > b; echo 1 > c");
    let batch = project.batch("echo 2 > a; echo 2 > b; echo 2 > c");
    project.sh("echo mine > a; echo 1 > c; echo mine > d");
    let plan = project.undo(batch.id);
    assert_eq!((project.skipped(&plan), plan.put_back.len()), (vec!["a".into()], 1));
    assert_eq!(project.sh("cat a b c d"), "mine\n1\n1\nmine\n");
    let forced = project.history.undo(Selection::One(batch.id), true).unwrap();
    assert_eq!(project.sh("cat a"), "1\n");
    project.undo(forced.undo_id.unwrap());
    assert_eq!(project.sh("cat a"), "mine\n");
}

#[test]
fn a_new_folder_stays_while_it_holds_more_than_regenerable_content() {
    let project = Project::new("git init -q; echo node_modules > .gitignore");
    let batch = project.batch("mkdir -p a/node_modules b c; touch a/package.json a/node_modules/x b/f; mkfifo c/pipe");
    project.sh("touch b/mine");
    let plan = project.history.undo(Selection::One(batch.id), true).unwrap();
    assert_eq!(project.skipped(&plan), ["b", "c"]);
    assert_eq!(project.sh("ls -d */*"), "b/mine\nc/pipe\n");
}

#[test]
fn force_never_destroys_what_a_record_cannot_hold() {
    let project = Project::new("echo 1 > big; echo 1 > pipe");
    let batch = project.batch("truncate -s 3G big; rm pipe");
    project.sh("mkfifo pipe");
    let plan = project.force(batch.id);
    assert_eq!(project.skipped(&plan), ["pipe"]);
    assert_eq!(project.sh("test -p pipe; cat big"), "1\n");
    assert_eq!(plan.set_aside[0].1.metadata().unwrap().len(), 3 << 30);
    assert_eq!(project.undo(plan.undo_id.unwrap()).skipped, []);
    assert_eq!(project.root.join("big").metadata().unwrap().len(), 3 << 30);
}

#[test]
fn nothing_is_written_through_a_link() {
    let project = Project::new("mkdir d e ../out; echo 1 | tee d/f e/f soft hard; echo decoy > ../out/f");
    let batch = project.batch("rm -r d/f e; ln -s ../out e; ln -sf ../out/f soft; ln -f ../out/f hard");
    project.sh("rmdir d; ln -s ../out d");
    let plan = project.history.undo(Selection::One(batch.id), true).unwrap();
    assert_eq!(project.skipped(&plan), ["d/f"]);
    assert_eq!(project.sh("ls -A ../out; cat ../out/f e/f soft hard"), "f\ndecoy\n1\n1\n1\n");
}

#[test]
fn going_back_skips_what_someone_changed_between_the_batches() {
    let project = Project::new("echo 1 | tee a b");
    let first = project.batch("echo 2 | tee a b");
    project.sh("echo mine >> a");
    project.batch("echo 3 | tee -a a b");
    assert_eq!(project.skipped(&project.history.undo(Selection::BackTo(first.id), false).unwrap()), ["a"]);
    assert_eq!(project.sh("cat a b"), "2\nmine\n3\n1\n");
}

#[test]
fn chosen_paths_alone_are_put_back_even_if_their_folder_went() {
    let project = Project::new("mkdir d; echo 1 | tee d/a d/b c");
    let batch = project.batch("rm -r d c");
    project
        .history
        .undo(Selection::Paths(Box::new(Selection::One(batch.id)), vec![project.root.join("d/a")]), false)
        .unwrap();
    assert_eq!(project.sh("find . -type f"), "./d/a\n");
}

#[test]
fn a_named_file_in_a_regenerable_folder_and_a_removed_root_come_back() {
    let project =
        Project::new("git init -q; echo node_modules > .gitignore; mkdir node_modules; echo 1 > node_modules/x");
    let before = project.state();
    let id = project.begin(Extent::Paths(vec!["node_modules/x".into(), "new/deep/f".into()]));
    project.sh("echo 2 > node_modules/x; mkdir -p new/deep; touch new/deep/f");
    project.history.finish(id, &Ending::default()).unwrap();
    project.batch("touch other");
    assert_eq!(project.history.undo(Selection::BackTo(id), false).unwrap().skipped, []);
    assert_eq!(project.state(), before);

    let project = Project::new("echo 1 > a");
    project.undo(project.batch("rm -r ../project").id);
    assert_eq!(project.sh("cat a"), "1\n");
}

#[test]
fn a_root_that_became_a_link_is_refused() {
    let project = Project::new("echo 1 > a; mkdir ../out; echo decoy > ../out/f");
    let batch = project.batch("cd ..; mv project moved; ln -s out project");
    let refusal = project.history.undo(Selection::One(batch.id), true).unwrap_err();
    assert!(refusal.to_string().contains("leads somewhere else"), "{refusal}");
    assert_eq!(project.sh("ls -A ../out"), "f\n");
}

#[test]
fn what_went_without_a_record_is_named() {
    let project = Project::new("git init -q nested; echo 1 > nested/f; truncate -s 3G big kept");
    let plan = project.undo(project.batch("rm -rf nested big").id);
    assert_eq!(project.skipped(&plan), ["big"]);
    assert_eq!(project.sh("cat nested/f; test -d nested/.git"), "1\n");
}
