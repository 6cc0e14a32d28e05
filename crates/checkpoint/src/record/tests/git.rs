use super::*;
use crate::record::{Part, State};

impl Project {
    /// Has git itself check that the store holds all that the refs lead to. Gives the branches' and tags' commits.
    fn assert_whole(&self, record: &Record) -> Vec<String> {
        let views = self.store.git_views(record).unwrap();
        let refs = views.iter().flat_map(|view| view.refs_under("refs").unwrap());
        let tips: Vec<_> = refs.filter_map(|(_, value)| value.id().map(str::to_owned)).collect();
        self.sh(&format!(
            "git init -q --bare ../check; cd ../check; export GIT_OBJECT_DIRECTORY='{}'
             git rev-list --objects {} | git pack-objects --stdout >/dev/null; git rev-list --objects {1} >/dev/null",
            self.store.objects_folder(&record.root).display(),
            tips.join(" "),
        ));
        tips
    }
}

const WORK: &str = "git switch -qc topic/a; echo topic >t; git add t; git commit -qm topic; git tag -am note v1
    git switch -q main; git gc -q; git branch loose
    echo a >README.md; git stash push -qm first; echo b >README.md; git stash push -qm second
    mkdir -p d/e; echo staged >d/e/f; echo staged >d.x; git add .; echo later >d/e/f; touch intended; git add -N intended";

#[test]
fn refs_and_files_outlive_a_prune_and_the_repository() {
    let project = Project::with_git();
    project.sh(WORK);
    settle();
    let (record, files) = (project.record(), project.files());
    let expected = project.sh("git rev-parse loose main topic/a v1");
    project.sh("git tag -d v1; git branch -D topic/a; git stash clear; git reset -q --hard
        git reflog expire --expire=now --all; git gc -q --prune=now");
    project.record();
    project.sh("rm -rf .git");
    project.collect(std::slice::from_ref(&record));

    assert_eq!(project.recorded(&record), files);
    assert!(project.assert_whole(&record).iter().eq(expected.lines()));
    assert_eq!(project.record().git, []);
}

#[test]
fn the_repository_is_not_written_and_nothing_of_it_runs() {
    let project = Project::with_git();
    project.sh(r#"git config filter.shout.clean "touch '$HOME/mark'; tr a-z A-Z"
        mkdir d; echo '*.txt filter=shout' >d/.gitattributes; echo quiet >d/a.txt; sleep 0.03; git add .; git commit -qm two
        git config core.fsmonitor "touch '$HOME/mark'"; rm ../mark"#);
    let before = picture(&project.root);
    assert_eq!(project.recorded(&project.record()), project.files());
    assert_eq!(picture(&project.root), before);
    assert!(!project.home.path().join("mark").exists());
}

#[test]
fn a_blob_that_is_not_the_files_bytes_is_not_reused() {
    for setup in [
        r"git config core.autocrlf true; printf 'a\r\nb\r\n' >f; sleep 0.03; git add f; git config --unset core.autocrlf",
        "echo 'f ident' >.gitattributes; echo '$Id: abc $' >f; sleep 0.03; git add f",
        r"echo 'f working-tree-encoding=UTF-16LE' >.git/info/attributes; printf '\351\000' >f; sleep 0.03; git add f",
        "git config filter.lfs.clean 'tr a b'; mkdir d; echo 'f filter=lfs' >d/.gitattributes; echo a >d/f; sleep 0.03; git add d",
        "git update-index --assume-unchanged README.md; echo two >README.md",
        "echo a >f; sleep 0.03; git add f; rm -f .git/objects/$(git rev-parse :f | sed 's,..,&/,')",
    ] {
        let project = Project::with_git();
        project.sh(setup);
        assert_eq!(project.recorded(&project.record()), project.files(), "{setup}");
    }
}

#[test]
fn worktrees_and_subfolders_keep_their_commits() {
    for (setup, root) in
        [("git worktree add -q --detach ../other", "other"), ("git update-index --index-version 4", "project/d")]
    {
        let mut project = Project::with_git();
        project.sh(WORK);
        project.sh(&format!("git add .; {setup}"));
        project.root = project.home.path().join(root);
        let record = project.record();
        assert_eq!(project.recorded(&record), project.files(), "{setup}");
        assert!(project.assert_whole(&record).contains(&project.sh("git rev-parse main")), "{setup}");
        let own = project.store.git_views(&record).unwrap().into_iter().find(|view| view.has_work_tree()).unwrap();
        let State::Staged { digest, .. } = own.value(&Part::Index).unwrap().unwrap().state else { panic!("{setup}") };
        assert_eq!(digest.to_string(), project.sh("git write-tree"), "{setup}");
    }
}

#[test]
fn other_kinds_of_repository_keep_their_files() {
    let commit = "echo a >a; git add a; git commit -qm a";
    for setup in [
        format!("git init -q --object-format=sha256; {commit}"),
        format!("git init -q --ref-format=reftable || git init -q; {commit}"),
        format!(
            "git init -q ../o; (cd ../o; {commit}; git commit -qm b --allow-empty); git clone -q --depth 1 file://$HOME/o ."
        ),
        format!("git init -q; {commit}; echo 'not an index, though it is long enough to be one' >.git/index"),
        format!("git init -q; {commit}; echo '[' >.git/config"),
        "git init -q; echo a >a".to_owned(),
        "echo 'gitdir: gone' >.git; echo a >a".to_owned(),
    ] {
        let project = Project::new();
        project.sh(&setup);
        let record = project.record();
        project.collect(std::slice::from_ref(&record));
        assert_eq!(project.recorded(&record), project.files(), "{setup}");
    }
}

#[test]
fn a_pack_goes_when_no_kept_record_needs_it() {
    let project = Project::with_git();
    project.sh("git switch -qc big; head -c 300000 /dev/urandom >big; git add big; git commit -qm big; git switch -q main; git gc -q");
    let old = project.record();
    assert!(project.store.size() < 50_000, "linked files cost nothing");
    project.sh("git branch -D big; git reflog expire --expire=now --all; git gc -q --prune=now");
    let new = project.record();
    project.collect(&[old.clone(), new.clone()]);
    project.assert_whole(&old);
    assert!(project.store.size() > 300_000);
    project.collect(std::slice::from_ref(&new));
    project.assert_whole(&new);
    assert!(project.store.size() < 50_000);
    project.collect(&[]);
    let again = project.record();
    project.assert_whole(&again);
    assert_eq!(project.recorded(&again), project.files());
}

#[cfg(target_os = "linux")]
#[test]
fn commits_are_copied_to_a_store_on_another_file_system() {
    let (mut project, elsewhere) = (Project::with_git(), tempfile::tempdir_in("/dev/shm").unwrap());
    project.store.folder = elsewhere.path().join("store");
    project.sh(WORK);
    let (record, files) = (project.record(), project.files());
    project.sh("rm -rf .git");
    project.assert_whole(&record);
    assert_eq!(project.recorded(&record), files);
}
