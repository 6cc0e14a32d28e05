//! Where what a record holds meets what it leaves out.

use super::*;

const IGNORING: &str = "git init -q; printf 'data\\nbuild\\nnode_modules\\n' > .gitignore";
const PAST_FOLDER_LIMIT: &str = "truncate -s 30M data/1 data/2 data/3 data/4 data/5";
const PAST_TREE_LIMIT: &str = "mkdir huge; cd huge; truncate -s 30M $(seq 70); cd ..";

#[test]
fn a_loss_in_a_folder_that_the_same_batch_gets_left_out_is_undone() {
    for (folder, hide) in [
        ("data", PAST_FOLDER_LIMIT),
        ("build", "touch build/CMakeCache.txt"),
        ("notes", "echo '*' > notes/.gitignore; touch notes/pyvenv.cfg"),
        ("dist", "touch package.json; echo dist >> .gitignore"),
    ] {
        for is_finished in [true, false] {
            let project = Project::new(&format!(
                "{IGNORING}; mkdir -p {folder}/in; cd {folder}; echo my work > in/a; echo 1 > b; echo 2 > same"
            ));
            let id = project.begin(Extent::Whole);
            project.sh(&format!("rm -r {folder}/in; echo 3 > {folder}/b; {hide}"));
            if is_finished {
                let batch = project.history.finish(id).unwrap();
                assert_eq!(project.history.losses(&batch).unwrap(), [format!("{folder}/in/a")]);
            }
            let plan = project.undo(id);
            assert_eq!(plan.skipped, [], "{folder}");
            assert_eq!(project.sh(&format!("cd {folder}; cat in/a b same")), "my work\n1\n2\n");
            project.undo(plan.undo_id.unwrap());
            assert_eq!(project.sh(&format!("cd {folder}; test ! -e in; cat b")), "3\n");
        }
    }
}

#[test]
fn a_batch_may_have_both_a_whole_and_a_named_record_of_one_root() {
    let project = Project::new(&format!("{IGNORING}; mkdir node_modules; echo 1 | tee a node_modules/x"));
    let extents = [Extent::Whole, Extent::Paths(vec!["a".into(), "node_modules/x".into()])];
    let before = extents.map(|extent| project.store.record(&project.root, &extent).unwrap());
    let id = project.history.begin(None, vec![], before.into()).unwrap();
    project.sh("echo 2 | tee a node_modules/x");
    assert_eq!(project.changed(&project.history.finish(id).unwrap()), ["a", "node_modules/x"]);
    assert_eq!(project.undo(id).skipped, []);
    assert_eq!(project.sh("cat a node_modules/x"), "1\n1\n");
}

#[test]
fn a_file_comes_back_into_a_folder_that_has_outgrown_the_limit_since() {
    let project = Project::new(&format!("{IGNORING}; mkdir data; echo 1 | tee data/a data/b"));
    let batch = project.batch("rm data/a data/b");
    project.sh(&format!("{PAST_FOLDER_LIMIT}; echo mine > data/b"));
    assert_eq!(project.skipped(&project.undo(batch.id)), ["data/b"]);
    assert_eq!(project.sh("cat data/a data/b"), "1\nmine\n");
}

#[test]
fn files_come_back_in_a_project_that_has_outgrown_the_limit() {
    let project = Project::new(repository::REPOSITORY);
    let earlier = project.batch("rm g; git branch -D topic");
    let id = project.begin(Extent::Whole);
    project.sh(&format!("rm NOTES.md; {PAST_TREE_LIMIT}"));
    project.history.finish(id).unwrap_err();
    assert_eq!(project.changed(&project.history.batches(1).unwrap()[0]), ["NOTES.md"]);
    assert_eq!(project.skipped(&project.history.undo(Selection::BackTo(earlier.id), false).unwrap()), ["branch topic"]);
    assert_eq!(project.sh("cat g NOTES.md; rm -r huge"), "g\nmy notes\n");
    assert_eq!(project.undo(earlier.id).skipped, []);
    project.sh("git rev-parse topic");
}

#[test]
fn what_may_be_left_of_something_unsaved_is_removed_only_by_force() {
    for (script, added) in
        [("gzip big", "big.gz"), ("tar cf all.tar nested; rm -rf nested", "all.tar"), ("mv .git saved", "saved/config")]
    {
        let project = Project::new("git init -q; git init -q nested; truncate -s 33M big");
        let batch = project.batch(script);
        assert!(project.skipped(&project.undo(batch.id)).contains(&added.into()), "{script}");
        assert!(project.root.join(added).exists(), "{script}");
        project.history.undo(Selection::One(batch.id), true).unwrap();
        assert!(!project.root.join(added).exists(), "{script}");
    }
}

#[test]
fn a_batch_that_removed_only_something_unsaved_is_the_latest() {
    let project = Project::new("truncate -s 1G big");
    project.batch("touch earlier");
    assert!(project.history.lost_for_good(&project.batch("mv big moved")).is_empty());
    assert_eq!(project.history.lost_for_good(&project.batch("rm moved")), ["moved"]);
    assert_eq!(project.changed(&project.history.batches(1).unwrap()[0]), ["moved"]);
}

#[test]
fn a_regenerable_folder_that_goes_with_its_parent_is_named_and_set_aside() {
    let project = Project::new(&format!("{IGNORING}; mkdir -p app/node_modules; echo patched > app/node_modules/x"));
    let plan = project.undo(project.batch("mv app web").id);
    assert!(plan.put_back.iter().any(|change| project.name(&change.subject) == "web/node_modules"), "{plan:?}");
    assert_eq!(project.sh("test ! -e web; cat ../st:ore/*/set-aside/*/node_modules/x"), "patched\n");
}
