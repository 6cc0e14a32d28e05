//! Random trees, changed at random, and undone by a process that may be killed.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;
use std::time::Duration;

use fastrand::Rng;

use super::*;

const NAMES: [&[u8]; 10] =
    [b"a", b"b", b"A", b"-rf", b"two words", b"line\nbreak", b"\xff\xfe", "日本".as_bytes(), b"0644 a", b"*\\\""];

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

fn scramble(project: &Project, rng: &mut Rng, steps: usize) {
    let folders = || project.state().into_keys().filter(|path| path.symlink_metadata().unwrap().is_dir());
    folders().for_each(|folder| set_mode(&folder, 0o755));
    for _ in 0..steps {
        let mut path = project.root.clone();
        while path == project.root || (path.symlink_metadata().is_ok_and(|it| it.is_dir()) && rng.u8(..8) > 0) {
            path.push(OsStr::from_bytes(rng.choice(NAMES).unwrap()));
        }
        let (found, action) = (path.symlink_metadata().ok(), rng.u8(..10));
        match found {
            Some(found) if found.is_file() && action < 3 => {
                set_mode(&path, 0o644);
                fs::write(&path, fs::read(&path).unwrap().iter().map(|byte| !byte).collect::<Vec<_>>()).unwrap();
                fs::File::open(&path).unwrap().set_modified(found.modified().unwrap()).unwrap();
                fs::set_permissions(&path, found.permissions()).unwrap();
                continue;
            }
            Some(found) if found.is_dir() => fs::remove_dir_all(&path).unwrap(),
            Some(_) => fs::remove_file(&path).unwrap(),
            None => {}
        }
        match rng.u8(..10) {
            0 => {}
            1 => std::os::unix::fs::symlink(rng.choice(["a", "..", "/nowhere", "b/a"]).unwrap(), &path).unwrap(),
            2..5 => fs::create_dir(&path).unwrap(),
            _ => {
                fs::write(&path, (0..rng.usize(..200)).map(|_| rng.u8(..)).collect::<Vec<_>>()).unwrap();
                set_mode(&path, rng.choice([0o644, 0o600, 0o755, 0o444, 0o400, 0o4755]).unwrap());
            }
        }
    }
    folders().for_each(|folder| set_mode(&folder, rng.choice([0o755, 0o755, 0o555, 0o700]).unwrap()));
}

#[test]
fn random_changes_are_undone_byte_for_byte_and_so_is_the_undo() {
    for seed in 0..40 {
        let (project, mut rng) = (Project::new(""), Rng::with_seed(seed));
        scramble(&project, &mut rng, 40);
        let before = project.state();
        let rounds = (0..rng.u8(1..4)).map(|_| {
            let id = project.begin(Extent::Whole);
            scramble(&project, &mut rng, 15);
            project.history.finish(id, &Ending::default()).unwrap().id
        });
        let ids: Vec<Id> = rounds.collect();
        let after = project.state();
        let planned = project.history.plan(Selection::BackTo(ids[0]), false).unwrap();
        assert_eq!(project.state(), after, "seed {seed}");
        let done = project.history.undo(Selection::BackTo(ids[0]), false).unwrap();
        assert_eq!((&done.skipped, &done.put_back), (&vec![], &planned.put_back), "seed {seed}");
        assert_eq!(project.state(), before, "seed {seed}");
        assert_eq!(project.undo(project.history.batches(1).unwrap()[0].id).skipped, [], "seed {seed}");
        assert_eq!(project.state(), after, "seed {seed}");
    }
}

const CHILD: &str = "UNDO_TEST_FOLDER";

fn undo_latest(history: &History) {
    assert_eq!(history.undo(Selection::One(history.batches(1).unwrap()[0].id), false).unwrap().skipped, []);
}

#[test]
fn a_killed_record_or_undo_loses_nothing_and_can_be_run_again() {
    if let Some(folder) = std::env::var_os(CHILD).map(PathBuf::from) {
        let history = store_in(&folder).history(&folder.join("project"));
        println!("\nready");
        if let Some(id) = history.find_open("call").unwrap() {
            history.finish(id, &Ending::default()).unwrap();
        }
        return undo_latest(&history);
    }
    let mut cut_short = 0;
    for seed in 0..24 {
        let (project, mut rng) = (Project::new(""), Rng::with_seed(seed));
        scramble(&project, &mut rng, 200);
        let before = project.state();
        let record = project.store.record(&project.root, &Extent::Whole).unwrap();
        project.history.begin(&keyed("call"), vec![record]).unwrap();
        scramble(&project, &mut rng, 150);
        let after = project.state();

        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["a_killed_record_or_undo", "--nocapture"]).env(CHILD, project.folder.path());
        let mut child = child.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        lines.find(|line| line.as_ref().unwrap() == "ready").unwrap().unwrap();
        // Two in three are killed once a chosen path has been put back, and the rest while they record.
        let look = |path: &Path| (path.is_symlink(), path.is_dir(), fs::read(path).ok());
        let changed = before.iter().filter(|(path, was)| after.get(*path) != Some(was) && !path.is_dir());
        let watched = rng.choice(changed.collect::<Vec<_>>()).unwrap().0;
        let first_look = look(watched);
        if seed % 3 == 0 {
            std::thread::sleep(Duration::from_micros(rng.u64(..20_000)));
        } else {
            while look(watched) == first_look && child.try_wait().unwrap().is_none() {}
        }
        child.kill().unwrap();
        child.wait().unwrap();

        let latest = project.history.batches(1).unwrap().remove(0);
        let is_cut_short = latest.is_undo && project.history.find_open("undo").unwrap().is_some();
        cut_short += usize::from(is_cut_short);
        if let Some(id) = project.history.find_open("call").unwrap() {
            project.history.finish(id, &Ending::default()).unwrap();
        }
        if !latest.is_undo || is_cut_short {
            undo_latest(&project.history);
        }
        assert_eq!(project.state(), before, "seed {seed}");
        undo_latest(&project.history);
        assert_eq!(project.state(), after, "seed {seed}");
    }
    assert!(cut_short > 0, "no undo was caught halfway");
}
