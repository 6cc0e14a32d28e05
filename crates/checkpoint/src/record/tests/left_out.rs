use super::*;
use crate::record::walk::limits::{FILE_BYTES, IGNORED_FOLDER, LARGE_BYTES, TREE};

fn sparse(path: PathBuf, length: u64) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::File::create(path).unwrap().set_len(length).unwrap();
}

#[test]
fn regenerable_folders_are_left_out_only_where_git_ignores_them_and_tracks_nothing() {
    let project = Project::with_git();
    project.sh(r"printf 'node_modules/\n/target\nbuild\ndist\nnotes\n!kept/node_modules\n' >.gitignore
        mkdir -p ../.config/git; echo __pycache__ >../.config/git/ignore
        for d in node_modules target build web/dist web/build notes kept/node_modules a/__pycache__ env/lib env/mine .next tagged; do
            mkdir -p $d; echo x >$d/x
        done
        touch Cargo.toml web/package.json env/pyvenv.cfg; echo '*' >env/.gitignore; git add -f web/build/x
        echo 'Signature: 8a477f597d28d172789f06886806bc55' >tagged/CACHEDIR.TAG");
    let record = project.record();
    let expected = ["a/__pycache__", "env/lib", "node_modules", "target"];
    assert_eq!(reasons(record.left_out()), expected.map(|path| (path, Why::Regenerable)));
    for path in expected {
        project.sh(&format!("git check-ignore {path}/x"));
    }
    let mut files = project.files();
    files.retain(|path, _| !expected.iter().any(|it| path.starts_with(it)));
    assert_eq!(project.recorded(&record), files);
}

#[test]
fn without_git_only_unmistakable_folders_are_left_out() {
    let project = Project::new();
    project.sh("mkdir -p node_modules dist .venv/bin mine/bin; touch package.json .venv/pyvenv.cfg mine/pyvenv.cfg; echo dist >.gitignore");
    assert_eq!(
        reasons(project.record().left_out()),
        [(".venv/bin", Why::Regenerable), ("node_modules", Why::Regenerable)]
    );
}

#[test]
fn a_nested_repository_has_its_files_recorded_by_its_own_rules() {
    let project = Project::with_git();
    project.sh("echo dist >.gitignore; git init -q inner; cd inner; echo node_modules >.gitignore
        mkdir node_modules dist other; touch package.json dist/a; echo 'gitdir: x' >other/.git");
    let record = project.record();
    assert_eq!(reasons(record.left_out()), [("inner/.git", Why::Repository), ("inner/node_modules", Why::Regenerable)]);
    assert!(project.recorded(&record).contains_key(Path::new("inner/dist/a")));
}

#[test]
fn what_is_too_large_or_special_is_named_and_is_no_difference() {
    let project = Project::with_git();
    project.sh("echo data >.gitignore; mkdir d; mkfifo d/pipe d/.gitignore; echo small >grows");
    let before = project.record();
    sparse(project.root.join("grows"), FILE_BYTES + 1);
    (0..=IGNORED_FOLDER.entries).for_each(|n| sparse(project.root.join(format!("data/{n}")), 0));
    let after = project.record();
    let special = [("d/.gitignore", Why::Special), ("d/pipe", Why::Special)];
    assert_eq!(reasons(after.left_out()), [special, [("data", Why::TooLarge), ("grows", Why::TooLarge)]].concat());
    assert_eq!(project.store.compare(&before, &after).unwrap(), []);
    assert_eq!(project.store.compare(&after, &before).unwrap(), []);
}

#[test]
fn uncovered_names_what_is_at_or_above_the_target_and_writes_nothing() {
    let project = Project::with_git();
    project.sh("echo node_modules >.gitignore; mkdir -p node_modules/a; mkfifo pipe");
    let uncovered = |target| project.store.uncovered(&project.root, &project.root.join(target));
    assert_eq!(reasons(&uncovered("node_modules/a")), [("node_modules", Why::Regenerable)]);
    assert_eq!(reasons(&uncovered("pipe")), [("pipe", Why::Special)]);
    assert_eq!(uncovered(".git/config"), []);
    assert_eq!(uncovered("README.md"), []);
    assert!(!project.store.folder.exists());
}

#[test]
fn a_tree_past_the_limit_is_refused_before_anything_is_stored_and_then_without_a_look() {
    let project = Project::new();
    (0..=TREE.bytes / LARGE_BYTES).for_each(|n| sparse(project.root.join(format!("d/{n}")), LARGE_BYTES));
    for _ in 0..2 {
        let error = project.store.record(&project.root, &Extent::Whole).unwrap_err();
        assert!(error.to_string().contains("more than 250000 files or 2 GiB"), "{error}");
        project.sh("rm -rf d");
    }
    assert!(project.store.size() < 1000);
    project.store.record(&project.root, &Extent::Paths(vec!["a".into()])).unwrap();
}

#[test]
fn the_store_does_not_record_itself() {
    let project = Project::new();
    let record = project.store.record(project.home.path(), &Extent::Whole).unwrap();
    assert_eq!(reasons(record.left_out()), [("store", Why::Store)]);
}

#[test]
fn a_folder_with_its_own_repository_is_not_regenerable() {
    let project = Project::with_git();
    project.sh("echo dist >.gitignore; touch package.json; git init -q dist");
    assert_eq!(reasons(project.record().left_out()), [("dist/.git", Why::Repository)]);
}

#[cfg(target_os = "linux")]
#[test]
fn what_cannot_be_read_is_named_and_the_rest_is_recorded() {
    let project = Project::new();
    project.sh("mkdir closed; touch closed/a secret plain; chmod 0 closed secret");
    // Root reads everything, unless this thread gives that up.
    let mut rights = rustix::thread::capabilities(None).unwrap();
    rights.effective = rustix::thread::CapabilitySet::empty();
    rustix::thread::set_capabilities(None, rights).unwrap();
    let record = project.record();
    assert_eq!(reasons(record.left_out()), [("closed", Why::Unreadable), ("secret", Why::Unreadable)]);
    assert_eq!(reasons(&project.store.uncovered(&project.root, Path::new("secret"))), [("secret", Why::Unreadable)]);
    assert!(project.recorded(&record).keys().eq([Path::new("plain")]));
    project.sh("chmod 700 closed");
}
