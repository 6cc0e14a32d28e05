//! What a delete resolves to, and how much of it git can't restore.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Gatherer, counted};

const SHOWN_TARGETS: usize = 4;
const COUNTED_FILES: usize = 20_000;

/// The files that git has as they are, and those that it would see as new or changed.
struct Known {
    tracked: HashSet<PathBuf>,
    uncommitted: HashSet<PathBuf>,
}

impl Gatherer<'_> {
    pub(super) fn deletion(&self, cwd: &Path, paths: &[String]) -> Vec<String> {
        // Deleting a link leaves what it points to.
        let locate = |path: &String| match (
            cwd.join(path).is_symlink(),
            Path::new(path).parent(),
            Path::new(path).file_name(),
        ) {
            (true, Some(parent), Some(name)) => self.place.target_from(cwd, parent).real.join(name),
            _ => self.place.target_from(cwd, Path::new(path)).real,
        };
        let targets: Vec<_> = paths.iter().filter(|path| !path.is_empty()).take(500).map(locate).collect();
        let known = self.known_to_git(&targets);
        let (shown, rest) = targets.split_at(targets.len().min(SHOWN_TARGETS));
        let describe = |target: &PathBuf| {
            let name = self.place.show(target);
            match std::fs::read_link(target) {
                Ok(_) => format!("deletes the link {name}, not what it points to"),
                Err(_) if !target.exists() => format!("{name} does not exist now"),
                Err(_) => format!("deletes {name}: {}", self.tally(std::slice::from_ref(target), known.as_ref())),
            }
        };
        let more = (!rest.is_empty()).then(|| {
            format!("deletes {}: {}", counted(paths.len() - shown.len(), "more path"), self.tally(rest, known.as_ref()))
        });
        shown.iter().map(describe).chain(more).collect()
    }

    fn known_to_git(&self, targets: &[PathBuf]) -> Option<Known> {
        let root = self.place.git.work_tree.as_deref()?;
        let inside = targets
            .iter()
            .filter(|target| target.exists())
            .filter_map(|target| target.strip_prefix(root).ok()?.to_str());
        let specs: Vec<_> = inside.map(|path| format!(":(literal)./{path}")).collect();
        let specs: Vec<_> =
            Some(specs.iter().map(String::as_str).collect::<Vec<_>>()).filter(|specs| !specs.is_empty())?;
        let tracked = self.git(root, &[&["ls-files", "-z", "--"], specs.as_slice()].concat())?;
        // What is staged is safe in the index.
        let changed = self
            .status(root, &["--untracked-files=all"], &specs)?
            .into_iter()
            .filter(|(letters, _)| !letters.ends_with(' '));
        Some(Known {
            tracked: tracked.split('\0').map(|path| root.join(path)).collect(),
            uncommitted: changed.map(|(_, path)| root.join(path)).collect(),
        })
    }

    fn tally(&self, targets: &[PathBuf], known: Option<&Known>) -> String {
        let walks = targets
            .iter()
            .flat_map(|target| ignore::WalkBuilder::new(target).standard_filters(false).build())
            .flatten();
        let files =
            walks.take_while(|_| !self.is_late()).filter(|entry| !entry.file_type().is_some_and(|kind| kind.is_dir()));
        let files: Vec<_> = files.take(COUNTED_FILES).map(ignore::DirEntry::into_path).collect();
        let at_least = if files.len() == COUNTED_FILES || self.is_late() { "at least " } else { "" };
        let count = format!("{at_least}{}", counted(files.len(), "file"));
        if !targets.iter().all(|target| self.place.contains(target)) {
            return format!("{count}, outside the project");
        }
        let git_folder = self.place.git.work_tree.as_ref().map(|root| root.join(".git"));
        if git_folder
            .is_some_and(|git| targets.iter().any(|target| git.starts_with(target) || target.starts_with(&git)))
        {
            return format!("{count}, with git's own history");
        }
        let Some(known) = known else { return format!("{count}, and git can't say whether it could restore them") };
        let uncommitted = files.iter().filter(|file| known.uncommitted.contains(*file)).count();
        let ignored =
            files.iter().filter(|file| !known.uncommitted.contains(*file) && !known.tracked.contains(*file)).count();
        match uncommitted + ignored {
            0 => format!("{count}, all of which git can restore"),
            lost => format!(
                "{count}; git can't restore {lost} ({uncommitted} untracked or modified, {ignored} ignored or in another repository)"
            ),
        }
    }
}
