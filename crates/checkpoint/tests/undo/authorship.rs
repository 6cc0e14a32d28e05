//! Only what is known to be a call's change is taken back unasked.

use std::time::Duration;

use super::*;

impl Project {
    fn start(&self, command: &str) -> Id {
        self.history.begin(&calling(command), vec![self.store.record(&self.root, &Extent::Whole).unwrap()]).unwrap()
    }

    fn end(&self, id: Id) {
        self.history.finish(id, &Ending::default()).unwrap();
    }
}

#[test]
fn the_work_after_a_call_that_never_ran_is_not_taken_back() {
    let project = Project::new("echo 1 | tee a b");
    let earlier = project.batch("touch agent");
    let refused = project.start("rm -r .");
    project.sh("echo mine | tee a new; rm b");
    let state = project.state();
    let latest = project.history.latest(false).unwrap();
    assert_eq!((latest.batch.unwrap().id, latest.passed_over[0].id), (earlier.id, refused));
    assert_eq!(project.skipped(&project.undo(refused)), ["a", "b", "new"]);
    assert_eq!(project.state(), state);
    project.history.undo(Selection::BackTo(earlier.id), false).unwrap();
    assert_eq!(project.sh("ls; cat a"), "a\nnew\nmine\n");
}

#[test]
fn what_a_background_command_does_later_can_be_taken_back_by_force() {
    let project = Project::new("echo 1 | tee early late last other");
    let background = project.batch_of(&Opening { has_background: true, ..Opening::default() }, "true");
    project.sh("rm early");
    project.batch("echo 2 > other");
    project.sh("rm late");
    project.batch("true");
    project.sh("rm last");
    assert_eq!(project.skipped(&project.undo(background.id)), ["early", "last", "late"]);
    assert_eq!(project.force(background.id).skipped, []);
    assert_eq!(project.sh("cat early late last other"), "1\n1\n1\n2\n");
}

#[test]
fn a_parallel_calls_changes_stay_with_its_own_batch() {
    // One runs within the other.
    let project = Project::new("");
    let long = project.start("make");
    project.sh("touch slow");
    let short = project.batch("touch quick").id;
    project.end(long);
    assert_eq!(project.skipped(&project.undo(long)), ["quick"]);
    assert_eq!(project.sh("ls"), "quick\n");
    assert_eq!(project.undo(short).skipped, []);

    // They overlap, and each names its file.
    let [one, two] = ["touch a", "touch b"].map(|command| project.start(command));
    project.sh("touch a b unnamed");
    [one, two].into_iter().for_each(|id| project.end(id));
    assert_eq!(project.changed(&project.history.batch(one).unwrap()), ["a", "unnamed"]);
    assert_eq!(project.skipped(&project.undo(one)), ["unnamed"]);
    assert_eq!(project.sh("ls"), "b\nunnamed\n");
    assert_eq!(project.history.undo(Selection::Many(vec![one, two]), false).unwrap().skipped, []);
    assert_eq!(project.sh("ls"), "");
}

#[test]
fn what_changed_while_a_call_waited_for_the_person_is_not_in_its_batch() {
    let project = Project::new("git init -q; mkdir d e; echo 1 | tee a d/b e/c; git add .; git commit -qm one");
    let id = project.start("call");
    project.sh("echo mine > a; rm d/b; git commit -qam mine");
    std::thread::sleep(Duration::from_millis(2_300));
    let began = std::time::Instant::now();
    project.sh("mv e f");
    let batch = project.history.finish(id, &Ending { ran_for: Some(began.elapsed()), ..Ending::default() }).unwrap();
    assert_eq!(project.changed(&batch), ["e", "e/c", "f", "f/c"]);
}
