//! Batches that are shared, resumed, damaged or never finished.

use super::*;

fn listed(project: &Project) -> Vec<String> {
    let line = |batch: &Batch| project.changed(batch).join(" ") + if batch.unattributed > 0 { "?" } else { "" };
    project.history.batches(100).unwrap().iter().map(line).collect()
}

#[test]
fn thirty_callers_each_get_their_own_batch() {
    let project = Project::new("");
    std::thread::scope(|scope| {
        for name in (0..30).map(|number| number.to_string()) {
            let project = &project;
            scope.spawn(move || {
                let record = project.store.record(&project.root, &Extent::Paths(vec![name.clone().into()])).unwrap();
                let id = project.history.begin(&keyed(&name), vec![record]).unwrap();
                fs::write(project.root.join(&name), &name).unwrap();
                assert_eq!(project.history.find_open(&name).unwrap(), Some(id));
                assert_eq!(project.changed(&project.history.finish(id, &Ending::default()).unwrap()), [name.as_str()]);
                assert_eq!(project.history.find_open(&name).unwrap(), None);
                project.store.tidy().unwrap();
            });
        }
    });
    assert_eq!(listed(&project).len(), 30);
    assert_eq!(project.sh("find ../st:ore/*/journal-1 -perm /077"), "");
}

#[test]
fn a_resumed_batch_is_one_and_leaves_out_what_happened_between_its_calls() {
    let project = Project::new("");
    let id = project.batch("true").id;
    assert!(listed(&project).is_empty());
    for (between, call) in [("touch mine", "touch a"), ("touch mine2", "touch b")] {
        project.sh(between);
        let record = project.store.record(&project.root, &Extent::Whole).unwrap();
        project.history.resume(id, &calling(call), vec![record]).unwrap();
        project.sh(call);
        project.history.finish(id, &Ending::default()).unwrap();
    }
    assert_eq!(listed(&project), ["a b"]);
}

#[test]
fn a_damaged_entry_costs_only_itself() {
    let project = Project::new("");
    let ids = ["a", "b", "c"].map(|name| project.batch(&format!("touch {name}")).id);
    project.sh(&format!("cd ../st:ore/*/journal-1; echo '{{' | tee last {}.json", ids[1]));
    assert!(project.batch("touch d").id > ids[2]);
    assert_eq!(listed(&project), ["d", "c", "a"]);
    assert!(project.history.undo(Selection::One(ids[1]), false).unwrap_err().to_string().contains("damaged"));
}

#[test]
fn an_unfinished_batch_ends_at_the_next_record_that_covers_each_path() {
    let project = Project::new("echo 1 > b");
    let first = project.begin(Extent::Whole);
    project.sh("touch a");
    project.begin(Extent::Paths(vec!["b".into()]));
    project.sh("echo 2 > b");
    project.begin(Extent::Whole);
    project.sh("touch c");
    assert_eq!(listed(&project), ["c?", "b?", "a?"]);
    assert_eq!(project.skipped(&project.undo(first)), ["a"]);
    assert_eq!(project.force(first).skipped, []);
    assert_eq!(listed(&project), ["a", "c?", "b?", "a?"]);
}

#[test]
fn a_siblings_record_does_not_end_a_batch_that_is_still_running() {
    let project = Project::new("");
    project.begin(Extent::Whole);
    project.batch("touch quick");
    project.sh("touch slow");
    assert_eq!(listed(&project), ["quick", "slow?"]);
}
