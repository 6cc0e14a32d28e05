//! Puts a root's paths back. A path that fails is skipped, with the reason.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use super::{PathWork, Step, is_folder};
use crate::record::Node;
use crate::undo::aside::{self, SET_ASIDE_IN_PROJECT};
use crate::undo::times;
use crate::undo::tree::{OWNER_ALL, Tree};

/// How the name of a recorded file starts while it is on its way back.
pub(in crate::undo) const IN_TRANSIT: &str = "recorded-";

impl<'a> PathWork<'a> {
    fn tree(&self) -> io::Result<Tree<'a>> {
        std::fs::create_dir_all(self.root)?;
        Tree::open(self.store, self.root)
    }

    pub(in crate::undo) fn open_folders(&self) -> io::Result<()> {
        for (folder, mode) in &self.read_only {
            // If this fails, so do the steps in the folder, and they say why.
            let _ = self.tree()?.set_folder_mode(folder, mode | OWNER_ALL);
        }
        Ok(())
    }

    /// Takes the files that were only renamed out of the way. Gives where each is, by the path that it goes back to.
    fn lift_renamed(&self, tree: &Tree) -> BTreeMap<&Path, (&Path, PathBuf)> {
        let key = |node: Option<Node>| match node {
            Some(Node::File { blob, mode, modified: Some(modified) }) => Some((blob, mode, modified)),
            _ => None,
        };
        let mut leaving: HashMap<_, _> =
            self.steps.iter().filter_map(|(path, it)| Some((key(it.have)?, (path, it.have?)))).collect();
        let mut lifted = BTreeMap::new();
        for (home, step) in &self.steps {
            let Some((path, node)) = key(step.want).and_then(|key| leaving.remove(&key)) else { continue };
            let stopover = Path::new(SET_ASIDE_IN_PROJECT).join(format!("{IN_TRANSIT}{}", lifted.len()));
            // If it can't be moved, the store has a copy.
            if aside::folder_in_project(self.root).and_then(|_| tree.rename(path, &node, &stopover)).is_ok() {
                lifted.insert(&**home, (&**path, stopover));
            }
        }
        lifted
    }

    /// Removes from the leaves up, then builds from the root down.
    pub(in crate::undo) fn apply(&mut self) -> io::Result<()> {
        if self.steps.is_empty() {
            return Ok(());
        }
        let (tree, mut failed, mut written) = (self.tree()?, BTreeMap::new(), Vec::new());
        let renamed = self.lift_renamed(&tree);
        let mut cleared: BTreeSet<&Path> = renamed.values().map(|(path, _)| *path).collect();
        for (path, step) in self.steps.iter().rev() {
            let Step { have: Some(have), want, .. } = step else { continue };
            let must_go_first =
                want.is_none() || is_folder(&step.have) != is_folder(want) || renamed.contains_key(&**path);
            if must_go_first
                && cleared.insert(path)
                && let Err(error) = tree.remove(path, have)
            {
                failed.insert(path.clone(), error);
            }
        }
        for (path, step) in &self.steps {
            let Some(want) = step.want.as_ref().filter(|_| !failed.contains_key(path)) else { continue };
            if renamed.get(&**path).is_some_and(|(_, stopover)| tree.rename(stopover, want, path).is_ok()) {
                continue;
            }
            match (tree.put(path, step.have.as_ref().filter(|_| !cleared.contains(&**path)), want), want) {
                (Err(error), _) => drop(failed.insert(path.clone(), error)),
                (Ok(()), Node::File { modified: Some(time), .. }) => written.push((&**path, *time)),
                (Ok(()), _) => {}
            }
        }
        times::settle(&tree, self.root, &self.tool_folders, written);
        for (path, error) in failed {
            self.skip(&path, error.to_string());
        }
        Ok(())
    }

    /// Gives folders their modes, once nothing more is to be written in them.
    pub(in crate::undo) fn close_folders(&mut self) -> io::Result<()> {
        let mut modes = self.read_only.clone();
        for (path, step) in &self.steps {
            modes.remove(path);
            if let Some(Node::Folder { mode }) = step.want {
                modes.insert(path.clone(), mode);
            }
        }
        for (folder, mode) in modes.into_iter().rev() {
            if let Err(error) = self.tree()?.set_folder_mode(&folder, mode) {
                self.skip(&folder, error.to_string());
            }
        }
        Ok(())
    }
}
