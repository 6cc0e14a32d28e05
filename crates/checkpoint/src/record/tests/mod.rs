mod faults;
mod files;
mod git;
mod left_out;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::objects::{garbage::RECENT, tree};
use super::{Extent, Hex, Node, Record, Why};
use crate::Store;
use interlock_files::names::bytes_of;

/// Each path's type, mode and content.
type Picture = BTreeMap<PathBuf, (char, u32, Vec<u8>)>;

struct Project {
    home: tempfile::TempDir,
    root: PathBuf,
    store: Store,
}

impl Project {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().join("project");
        fs::create_dir(&root).unwrap();
        let variables = [("GIT_CONFIG_SYSTEM".to_owned(), "/dev/null".to_owned())].into();
        Self { store: Store::new(home.path().join("store"), home.path().to_owned(), variables), root, home }
    }

    fn with_git() -> Self {
        let project = Self::new();
        project.sh("git init -qb main && echo one >README.md && git add . && git commit -qm one");
        project
    }

    fn sh(&self, script: &str) -> String {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(&self.root).env_clear().env("PATH", std::env::var("PATH").unwrap());
        command.env("HOME", self.home.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        let output = command.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    fn record(&self) -> Record {
        self.store.record(&self.root, &Extent::Whole).unwrap()
    }

    /// Collects as if every record were old.
    fn collect(&self, keep: &[Record]) {
        fs::remove_dir_all(self.store.place_of(&self.root).join(RECENT)).ok();
        self.store.collect_garbage(&self.root, keep).unwrap();
    }

    fn recorded(&self, record: &Record) -> Picture {
        let objects = super::Objects::at(&self.store.place_of(&record.root));
        let empty = Record { tree: Hex(tree::put(&objects, None, Vec::new()).unwrap()), ..record.clone() };
        let blob = |id| self.store.blob(&record.root, id).unwrap();
        let picture = |node| match node {
            Node::File { blob: id, mode, .. } => ('f', mode, blob(id)),
            Node::Link { blob: id } => ('l', 0, blob(id)),
            Node::Folder { mode } => ('d', mode, Vec::new()),
        };
        self.store
            .compare(&empty, record)
            .unwrap()
            .into_iter()
            .map(|it| (it.path, picture(it.after.unwrap())))
            .collect()
    }

    /// What is on disk, without any `.git` folder.
    fn files(&self) -> Picture {
        picture(&self.root)
            .into_iter()
            .filter(|(path, _)| !path.ancestors().any(|it| it.ends_with(".git") && self.root.join(it).is_dir()))
            .collect()
    }
}

fn picture(root: &Path) -> Picture {
    let (mut found, mut pending) = (Picture::new(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let metadata = path.symlink_metadata().unwrap();
            let mode = metadata.permissions().mode() & 0o7777;
            let state = if metadata.is_symlink() {
                ('l', 0, bytes_of(&path.read_link().unwrap()).into_owned())
            } else if metadata.is_dir() {
                pending.push(path.clone());
                ('d', mode, Vec::new())
            } else {
                ('f', mode, fs::read(&path).unwrap())
            };
            found.insert(path.strip_prefix(root).unwrap().to_owned(), state);
        }
    }
    found
}

/// Lets the clock move on, so that the next record trusts what it has seen of the files.
fn settle() {
    std::thread::sleep(Duration::from_millis(40));
}

fn reasons(left_out: &[super::LeftOut]) -> Vec<(&str, Why)> {
    left_out.iter().map(|it| (it.path.to_str().unwrap(), it.why)).collect()
}
