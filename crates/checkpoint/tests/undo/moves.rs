//! A move is undone by moving.

use super::*;

const WEB: &str = "git init -q; printf 'node_modules\\n/build\\n' > .gitignore; mkdir -p web/node_modules build
    echo patched > web/node_modules/x; echo a > web/a; git add .; git commit -qm one; cd build; touch $(seq 5001); cd ..";

#[test]
fn what_no_record_holds_is_moved_back_and_forth() {
    for script in [
        "git mv web app",
        "mv build build.old",
        "mv build build.old; mkdir build; touch build/new",
        "mv web/node_modules old; mkdir web/node_modules",
        "mv web app; mv build web",
        "mv .git saved",
    ] {
        let project = Project::new(WEB);
        let inodes = "ls -di web/a web/node_modules build .git; git status -s";
        let before = (project.state(), project.sh(inodes));
        tick();
        let batch = project.batch(script);
        let after = project.state();
        assert!(project.history.lost_for_good(&batch).is_empty(), "{script}");
        let plan = project.undo(batch.id);
        assert_eq!((&plan.skipped, &plan.not_covered), (&vec![], &vec![]), "{script}");
        assert!((project.state(), project.sh(inodes)) == before, "{script}");
        assert_eq!(project.undo(plan.undo_id.unwrap()).skipped, [], "{script}");
        assert!(project.state() == after, "{script}");
    }
}

#[test]
fn a_nested_repository_is_moved_back_and_its_commit_undone() {
    let project = Project::new("git init -q lib; git -C lib commit -qm one --allow-empty");
    let plan = project.undo(project.batch("mv lib moved; git -C moved commit -qm two --allow-empty").id);
    assert_eq!((plan.skipped, project.sh("ls; git -C lib log --format=%s")), (vec![], "lib\none\n".into()));
}

#[test]
fn what_a_call_says_it_moves_in_from_outside_goes_back_there() {
    let elsewhere = tempfile::tempdir_in(if cfg!(target_os = "linux") { "/dev/shm" } else { "/tmp" }).unwrap();
    let project = Project::new("mkdir docs ../downloads; echo old > docs/taken.md");
    for folder in [project.folder.path().join("downloads"), elsewhere.path().to_owned()] {
        for name in ["docs/report.md", "docs/taken.md"] {
            let (source, before) = (folder.join("report.md"), project.state());
            fs::write(&source, "only copy").unwrap();
            let opening = Opening { moves: vec![(source.clone(), project.root.join(name))], ..Opening::default() };
            let batch = project.batch_of(&opening, &format!("mv {} {name}", source.display()));
            assert_eq!(project.undo(batch.id).skipped, []);
            assert_eq!((fs::read_to_string(&source).unwrap(), project.state()), ("only copy".into(), before));
        }
    }
}

#[test]
fn what_came_from_somewhere_unknown_is_removed_only_by_force() {
    let project = Project::new("echo only copy > ../report.md");
    tick();
    let batch = project.batch("mv ../report.md .; touch new");
    assert_eq!(project.skipped(&project.undo(batch.id)), ["report.md"]);
    assert_eq!(project.sh("ls"), "report.md\n");
}

#[cfg(target_os = "linux")]
#[test]
fn what_cannot_be_set_aside_stays() {
    let (mut project, elsewhere) = (Project::new(""), tempfile::tempdir_in("/dev/shm").unwrap());
    project.store = store_in(elsewhere.path());
    project.history = project.store.history(&project.root);
    let plan = project.undo(project.batch("mkdir -p app/node_modules; echo patched > app/node_modules/x").id);
    assert_eq!(project.skipped(&plan), ["app/node_modules", "app"]);
    assert_eq!(project.sh("cat app/node_modules/x"), "patched\n");
}
