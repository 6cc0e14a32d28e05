//! The journal and undo, through the public interface, on real files and real git.
#![cfg(test)]
#![cfg(unix)]

mod authorship;
mod daily;
mod files;
mod gaps;
mod journal;
mod moves;
mod open_files;
mod random;
mod random_git;
mod repository;
mod showing;
mod worktrees;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use interlock_checkpoint::{Batch, Ending, Extent, History, Id, Opening, Plan, Selection, Store, Subject};

struct Project {
    folder: tempfile::TempDir,
    root: PathBuf,
    store: Store,
    history: History,
}

fn store_in(folder: &Path) -> Store {
    Store::new(folder.join("st:ore"), folder.join("home"), BTreeMap::new())
}

fn keyed(key: &str) -> Opening {
    Opening { key: Some(key.into()), ..Opening::default() }
}

fn calling(command: &str) -> Opening {
    Opening { commands: vec![command.into()], ..Opening::default() }
}

/// Lets the clock of the file system move on.
fn tick() {
    std::thread::sleep(std::time::Duration::from_millis(30));
}

impl Project {
    fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (root, store) = (folder.path().join("project"), store_in(folder.path()));
        fs::create_dir(&root).unwrap();
        let project = Self { history: store.history(&root), folder, root, store };
        project.sh(script);
        project
    }

    fn sh(&self, script: &str) -> String {
        let output = self.shell(script).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(&self.root).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.folder.path().join("home"));
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command.env("GIT_EDITOR", "true").env("GIT_ALLOW_PROTOCOL", "file");
        command
    }

    fn begin(&self, extent: Extent) -> Id {
        self.history.begin(&calling("call"), vec![self.store.record(&self.root, &extent).unwrap()]).unwrap()
    }

    fn batch(&self, script: &str) -> Batch {
        self.batch_of(&calling("call"), script)
    }

    fn batch_of(&self, opening: &Opening, script: &str) -> Batch {
        let id = self.history.begin(opening, vec![self.store.record(&self.root, &Extent::Whole).unwrap()]).unwrap();
        self.sh(script);
        self.history.finish(id, &Ending::default()).unwrap()
    }

    fn force(&self, id: Id) -> Plan {
        self.history.undo(Selection::One(id), true).unwrap()
    }

    fn undo(&self, id: Id) -> Plan {
        self.history.undo(Selection::One(id), false).unwrap()
    }

    fn name(&self, subject: &Subject) -> String {
        match subject {
            Subject::Path(path) => path.strip_prefix(&self.root).unwrap().display().to_string(),
            Subject::Move { from, .. } => format!("moved {}", from.strip_prefix(&self.root).unwrap_or(from).display()),
            Subject::Ref(name) => name.clone(),
        }
    }

    fn changed(&self, batch: &Batch) -> Vec<String> {
        batch.changes.iter().map(|change| self.name(&change.subject)).collect()
    }

    fn skipped(&self, plan: &Plan) -> Vec<String> {
        plan.skipped.iter().map(|(subject, _)| self.name(subject)).collect()
    }

    /// Each path's type and mode, and its bytes or target.
    fn state(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let (mut state, mut folders) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for path in
                fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|p| !p.ends_with(".git"))
            {
                let found = path.symlink_metadata().unwrap();
                let content = match fs::read_link(&path) {
                    Ok(target) => target.into_os_string().into_encoded_bytes(),
                    Err(_) if found.is_dir() => Vec::new(),
                    Err(_) => fs::read(&path).unwrap(),
                };
                folders.extend(found.is_dir().then(|| path.clone()));
                state.insert(path, (found.permissions().mode(), content));
            }
        }
        state
    }
}
