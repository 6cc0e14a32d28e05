use std::collections::BTreeSet;
use std::os::unix::fs::symlink;

use super::*;
use interlock_files::names::path_of;

const NAMES: &[&[u8]] = &[
    b"a",
    b"a.b",
    b"a b",
    b"0644 a",
    b"-",
    b"new\nline",
    b"\xc3\xa9",
    b".env",
    b"back\\slash",
    #[cfg(target_os = "linux")]
    b"\xff\xfe",
];

fn change(root: &Path, random: &mut fastrand::Rng) {
    let folders = picture(root).into_iter().filter(|(_, state)| state.0 == 'd').map(|(path, _)| root.join(path));
    let folders: Vec<_> = folders.chain([root.to_owned()]).collect();
    let path = random.choice(folders).unwrap().join(path_of(random.choice(NAMES).unwrap()));
    let old = path.symlink_metadata().ok();
    match (random.u8(..8), old) {
        (0..3, Some(old)) if old.is_file() => {
            fs::write(&path, (0..old.len()).map(|_| random.u8(..)).collect::<Vec<_>>()).unwrap();
            fs::File::open(&path).unwrap().set_modified(old.modified().unwrap()).unwrap();
        }
        (0..5, Some(old)) if !old.is_symlink() => {
            fs::set_permissions(&path, fs::Permissions::from_mode(random.u32(..0o2000) | 0o700)).unwrap();
        }
        (_, old) => {
            if let Some(old) = old {
                if old.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) }.unwrap();
            }
            match random.u8(..7) {
                0 => {}
                1 => symlink(random.choice(["..", "a", "missing"]).unwrap(), &path).unwrap(),
                2 | 3 => fs::create_dir(&path).unwrap(),
                _ => fs::write(&path, (0..random.u8(..)).map(|_| random.u8(..)).collect::<Vec<_>>()).unwrap(),
            }
        }
    }
}

#[test]
fn random_trees_are_recorded_byte_for_byte_and_compared_exactly() {
    for seed in 0..6 {
        let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(seed));
        let mut states = vec![(project.record(), Picture::new())];
        for _ in 0..8 {
            (0..12).for_each(|_| change(&project.root, &mut random));
            if random.bool() {
                settle();
            }
            let (record, files) = (project.record(), project.files());
            let (last, old) = states.last().unwrap();
            let changed: BTreeSet<_> =
                old.keys().chain(files.keys()).filter(|it| old.get(*it) != files.get(*it)).collect();
            let found = project.store.compare(last, &record).unwrap();
            assert_eq!(found.iter().map(|it| &it.path).collect::<BTreeSet<_>>(), changed, "seed {seed}");
            assert!(found.iter().all(|it| project.store.node(&record, &it.path).unwrap() == it.after));
            states.push((record, files));
            if random.u8(..3) == 0 {
                states.remove(random.usize(..states.len() - 1));
                project.collect(&states.iter().map(|(record, _)| record.clone()).collect::<Vec<_>>());
            }
        }
        for (record, files) in &states {
            assert_eq!(&project.recorded(record), files, "seed {seed}");
        }
    }
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let project = Project::with_git();
    let edit =
        |text: &str| project.sh(&format!("touch -r README.md ../t; echo {text} >README.md; touch -r ../t README.md"));
    for text in ["two", "six"] {
        edit(text);
        settle();
        assert_eq!(project.recorded(&project.record()), project.files());
    }
}

#[test]
fn named_paths_hold_only_themselves_and_their_parents() {
    let project = Project::new();
    project.sh("mkdir node_modules ../outside; echo x >node_modules/x; echo y >other; echo z >../outside/z; ln -s ../outside link");
    let extent = Extent::Paths(["node_modules/x", "new/file", "link/z"].map(PathBuf::from).into());
    let before = project.store.record(&project.root, &extent).unwrap();
    assert!(project.recorded(&before).keys().eq(["link", "node_modules", "node_modules/x"].map(Path::new)));
    assert_eq!(reasons(before.left_out()), [("link/z", Why::Unreadable)]);

    project.sh("mkdir new; touch new/file new/aside; echo changed >other");
    for after in [project.store.record(&project.root, &extent).unwrap(), project.record()] {
        let found = project.store.compare(&before, &after).unwrap();
        assert!(found.iter().map(|it| &it.path).eq(["new", "new/file"].map(Path::new)), "{found:?}");
    }
    assert!(project.store.record(&project.root, &Extent::Paths(vec!["../outside/z".into()])).is_err());
}

#[test]
fn a_record_with_any_name_goes_through_json() {
    let project = Project::new();
    let mut record = project.record();
    record.extent = Extent::Paths(vec![path_of(b"\xff"), "plain".into()]);
    record.left_out.push(crate::LeftOut::new(path_of(b"\xfe/a"), Why::Special));
    assert_eq!(serde_json::from_str::<Record>(&serde_json::to_string(&record).unwrap()).unwrap(), record);
}

#[test]
fn a_project_that_was_removed_is_recorded_as_empty() {
    let project = Project::with_git();
    let before = project.record();
    fs::remove_dir_all(&project.root).unwrap();
    let found = project.store.compare(&before, &project.record()).unwrap();
    assert!(matches!(&found[..], [only] if only.after.is_none()));
}

#[test]
fn a_link_swapped_in_after_the_scan_is_not_followed() {
    let project = Project::new();
    project.sh("mkdir folder ../outside; touch file folder/file; echo decoy >../outside/file");
    let (folder, listing) = crate::record::Scan::new(&project.store, &project.root, None).whole(None).unwrap().unwrap();
    project.sh("rm -r file folder; ln -s ../outside folder; ln -s ../outside/file file");
    let place = project.store.folder_of(&project.root).unwrap();
    let (objects, cache) = (crate::record::Objects::at(&place), crate::record::Cache::load(&place));
    let saver = crate::record::Saver::new(&objects, &cache);
    saver.root(folder, &listing, None).unwrap();
    assert_eq!(reasons(&saver.left_out()), [("file", Why::Unreadable), ("folder/file", Why::Unreadable)]);
}
