//! Where what a record holds meets what it leaves out.

use super::*;

const IGNORING: &str = "git init -q; printf 'data\\nbuild\\nnode_modules\\n' > .gitignore";
const PAST_FOLDER_LIMIT: &str = "mkdir data/many; (cd data/many; touch $(seq 5001))";
const PAST_TREE_LIMIT: &str = "mkdir huge; cd huge; truncate -s 30M $(seq 70); cd ..";

#[test]
fn a_loss_in_a_folder_that_the_same_batch_gets_left_out_is_undone() {
    for (folder, hide) in [
        ("data", PAST_FOLDER_LIMIT),
        ("build", "echo 'Signature: 8a477f597d28d172789f06886806bc55' > build/CACHEDIR.TAG"),
        ("env/lib", "echo '*' > env/.gitignore; touch env/pyvenv.cfg"),
    ] {
        for is_finished in [true, false] {
            let project = Project::new(&format!(
                "{IGNORING}; mkdir -p {folder}/in; cd {folder}; echo my work > in/a; echo 1 > b; echo 2 > same"
            ));
            let id = project.begin(Extent::Whole);
            project.sh(&format!("rm -r {folder}/in; echo 3 > {folder}/b; {hide}"));
            if is_finished {
                let batch = project.history.finish(id, &Ending::default()).unwrap();
                assert!(project.changed(&batch).contains(&format!("{folder}/in/a")), "{folder}");
            }
            let plan = if is_finished { project.undo(id) } else { project.force(id) };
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
    let id = project.history.begin(&Opening::default(), before.into()).unwrap();
    project.sh("echo 2 | tee a node_modules/x");
    assert_eq!(project.changed(&project.history.finish(id, &Ending::default()).unwrap()), ["a", "node_modules/x"]);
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
    project.history.finish(id, &Ending::default()).unwrap_err();
    assert_eq!(project.changed(&project.history.batches(1).unwrap()[0]), ["NOTES.md"]);
    assert_eq!(project.skipped(&project.history.undo(Selection::BackTo(earlier.id), true).unwrap()), ["branch topic"]);
    assert_eq!(project.sh("cat g NOTES.md; rm -r huge"), "g\nmy notes\n");
    assert_eq!(project.undo(earlier.id).skipped, []);
    project.sh("git rev-parse topic");
}

#[test]
fn what_may_be_left_of_something_unsaved_is_removed_only_by_force() {
    let project = Project::new("truncate -s 3G big");
    let batch = project.batch("head -c 9 big | gzip > big.gz; rm big");
    assert_eq!(project.skipped(&project.undo(batch.id)), ["big.gz", "big"]);
    assert!(project.root.join("big.gz").exists());
    project.force(batch.id);
    assert!(!project.root.join("big.gz").exists());
}

#[test]
fn a_change_past_the_limit_is_noticed_and_named() {
    for script in ["rm big", ": > big", "echo more >> big"] {
        let project = Project::new("truncate -s 3G big");
        project.batch("touch earlier");
        let batch = project.batch(script);
        assert_eq!(project.history.lost_for_good(&batch), ["big"], "{script}");
        assert_eq!(project.history.latest(false).unwrap().batch.unwrap().id, batch.id, "{script}");
        assert_eq!(project.skipped(&project.undo(batch.id)), ["big"], "{script}");
        assert_eq!(project.changed(&project.history.latest(false).unwrap().batch.unwrap()), ["earlier"], "{script}");
    }
}

#[test]
fn hand_written_work_in_folders_that_tools_fill_comes_back() {
    let project = Project::new(
        "git init -q; printf 'build\\nvendor\\nscratch\\n' > .gitignore; touch package.json go.mod
        mkdir -p build/many scratch/lib vendor/example.com/me; echo my notes > build/NOTES.md; touch scratch/lib/x
        (cd build/many; touch $(seq 5001)); echo 'print(1)' > scratch/try.py; touch scratch/pyvenv.cfg
        git init -q vendor/example.com/me/fork; cd vendor/example.com/me/fork; echo a > a; git add a; git commit -qm unpushed",
    );
    let batch = project.batch("rm -rf build vendor scratch");
    let losses = project.history.losses(&batch).unwrap();
    assert_eq!(losses, ["build/NOTES.md", "scratch/try.py", "the git repository in vendor/example.com/me/fork"]);
    let plan = project.undo(batch.id);
    let not_covered: Vec<_> = plan.not_covered.iter().map(|(subject, _)| project.name(subject)).collect();
    assert_eq!((plan.skipped, not_covered), (vec![], vec!["build/many".to_owned(), "scratch/lib".to_owned()]));
    let look = "cat build/NOTES.md scratch/try.py; cd vendor/example.com/me/fork; git fsck; git status -s; git log --format=%s";
    assert_eq!(project.sh(look), "my notes\nprint(1)\nunpushed\n");
}

#[test]
fn a_large_file_comes_back_and_a_small_change_to_it_adds_little() {
    let project = Project::new("head -c 36000000 /dev/urandom > dev.db; cp dev.db ../original");
    project.batch("true");
    let size = project.store.size();
    let page = project.batch("head -c 4096 /dev/urandom | dd of=dev.db bs=4096 seek=4000 conv=notrunc 2>/dev/null");
    assert!(project.store.size() - size < 1 << 20);
    let emptied = project.batch(": > dev.db");
    assert_eq!(project.history.losses(&emptied).unwrap(), ["dev.db"]);
    assert_eq!(project.history.undo(Selection::BackTo(page.id), false).unwrap().skipped, []);
    project.sh("cmp dev.db ../original");
}

#[cfg(target_os = "linux")]
#[test]
fn a_folder_that_was_closed_is_opened_again_and_what_differs_in_it_is_named() {
    // Root reads everything, unless this thread and those that it starts give that up.
    let mut rights = rustix::thread::capabilities(None).unwrap();
    rights.effective = rustix::thread::CapabilitySet::empty();
    rustix::thread::set_capabilities(None, rights).unwrap();
    for (script, differing) in [("chmod 644 a", None), ("chmod 0 a", None), ("rm a/c; chmod 0 a", Some("a/c"))] {
        let project = Project::new("mkdir a; echo b > a/b; echo c > a/c");
        let plan = project.undo(project.batch(script).id);
        assert_eq!(Vec::from_iter(plan.skipped.iter().map(|(it, _)| project.name(it))), Vec::from_iter(differing));
        assert_eq!((plan.set_aside, project.sh("stat -c %a a; cat a/b")), (vec![], "755\nb\n".into()));
    }
}
