//! Asks git about the work tree with every filter switched off, since comparing files would run them.

use std::path::Path;

use super::Gatherer;
use crate::git::output;

impl Gatherer<'_> {
    /// The output of a git command that succeeds in time, in the project's own repository.
    pub(super) fn git(&self, cwd: &Path, arguments: &[&str]) -> Option<String> {
        let root = self.place.git.work_tree.as_deref()?;
        cwd.ancestors().find(|folder| folder.join(".git").exists()).filter(|nearest| *nearest == root)?;
        let mut command = self.place.git.command(cwd)?;
        if arguments.first() == Some(&"status") {
            let (_, keys) = output(
                self.place.git.command(cwd)?.args(["config", "-z", "--name-only", "--get-regexp", r"^filter\."]),
                self.deadline,
            )?;
            for (filter, _) in keys.split('\0').filter_map(|key| key.rsplit_once('.')) {
                // `-c` can't spell such a name.
                if filter.contains(['=', '\u{fffd}']) {
                    return None;
                }
                command.args(
                    ["clean=", "process=", "required=false"]
                        .iter()
                        .flat_map(|off| ["-c".to_owned(), format!("{filter}.{off}")]),
                );
            }
        }
        output(command.args(arguments), self.deadline).filter(|(code, _)| *code == 0).map(|(_, text)| text)
    }

    /// Each changed or untracked path under `paths`, from the repository's root, after its two status letters.
    pub(super) fn status(&self, cwd: &Path, flags: &[&str], paths: &[&str]) -> Option<Vec<(String, String)>> {
        let fixed = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"];
        let listing = self.git(cwd, &[&fixed, flags, &["--"], paths].concat())?;
        let entries =
            listing.split('\0').filter_map(|entry| Some((entry.get(..2)?.to_owned(), entry.get(3..)?.to_owned())));
        Some(entries.collect())
    }
}
