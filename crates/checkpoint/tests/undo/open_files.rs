//! Databases, and files that a process holds.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use super::*;

/// A shell that has run `script`, and stays until its input is closed.
fn holder(project: &Project, script: &str) -> Child {
    let mut shell = project.shell(&format!("{script}; echo ready; read line"));
    let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    child
}

#[test]
fn a_database_goes_back_with_its_side_files_or_not_at_all() {
    let project = Project::new("echo old > dev.db; echo 1 > other");
    let batch = project.batch("echo new > dev.db; echo 2 > other");
    project.sh("echo later > dev.db-wal; echo index > dev.db-shm");
    assert_eq!(project.skipped(&project.undo(batch.id)), ["dev.db", "dev.db-shm"]);
    assert_eq!(project.sh("cat dev.db dev.db-wal other"), "new\nlater\n1\n");
    assert_eq!(project.force(batch.id).skipped, []);
    assert_eq!(project.sh("cat dev.db*"), "old\n");

    let batch = project.batch("echo new > dev.db; echo log > dev.db-wal");
    let only = Selection::Paths(Box::new(Selection::One(batch.id)), vec![project.root.join("dev.db")]);
    assert_eq!(project.history.undo(only, false).unwrap().skipped, []);
    assert_eq!(project.sh("cat dev.db*"), "old\n");
}

#[test]
fn a_file_that_is_open_for_writing_is_skipped_with_the_process_named() {
    let project = Project::new("echo 1 | tee log read dev.db dev.db-wal");
    let batch = project.batch("echo 2 | tee log read dev.db-wal");
    let mut child = holder(&project, "exec 3>>log 4<read 5<dev.db");
    let plan = project.force(batch.id);
    assert_eq!(project.skipped(&plan), ["dev.db-wal", "log"]);
    assert!(
        plan.skipped.iter().all(|(_, why)| why.contains(&format!("is open in sh (process {})", child.id()))),
        "{plan:?}"
    );
    drop(child.stdin.take());
    child.wait().unwrap();
    assert_eq!(project.undo(batch.id).skipped, []);
    assert_eq!(project.sh("cat log read dev.db-wal"), "1\n1\n1\n");
}
