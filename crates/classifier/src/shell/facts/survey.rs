//! Counts the files under some paths, and those among them that git can't restore.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::fact::{Copies, Doubt, NO_ANSWER};
use super::{Fact, Gatherer, counted, listed};
use crate::git::{Index, Standing};

/// How many files that git does not track are counted.
const MAX_UNTRACKED: usize = 20_000;
/// Past this many, git is asked about the folder that holds them all.
const MAX_PATHSPECS: usize = 50;
pub(super) const CUT_SHORT: Doubt = "not every file could be looked at";
pub(super) const OVERLOOKED: Doubt = "git is told not to look at some files (assume-unchanged or skip-worktree)";

/// Which of the files under the targets go.
#[derive(Clone, Copy)]
pub(super) struct Selection<'s> {
    pub(super) includes: &'s (dyn Fn(&Path) -> bool + Sync),
    /// Whether the index goes too, and what is staged with it.
    pub(super) with_index: bool,
}

impl Selection<'_> {
    pub(super) const ALL: Self = Self { includes: &|_| true, with_index: false };
}

#[derive(Default)]
struct Count {
    tracked: usize,
    untracked: Vec<PathBuf>,
    has_overlooked: bool,
    is_whole: bool,
}

impl Gatherer<'_> {
    /// Where a path leads.
    pub(super) fn real(self, path: impl AsRef<Path>) -> PathBuf {
        self.place.target_from(self.cwd, path.as_ref()).real
    }

    /// The entry that a path names: a link itself, unless a slash follows it.
    pub(super) fn entry(self, path: &str) -> PathBuf {
        match (self.cwd.join(path).is_symlink(), Path::new(path).parent(), Path::new(path).file_name()) {
            (true, Some(parent), Some(name)) => self.real(parent).join(name),
            _ => self.real(path),
        }
    }

    /// Visits all but folders, through no link, while `visit` agrees. Tells whether that was all.
    pub(super) fn walk(self, targets: &[PathBuf], mut visit: impl FnMut(PathBuf) -> bool) -> bool {
        let mut is_whole = true;
        for target in targets.iter().filter(|target| target.symlink_metadata().is_ok()) {
            for entry in interlock_files::WalkDir::new(target).follow_root_links(false) {
                is_whole &= entry.is_ok();
                let file = entry.ok().filter(|entry| !entry.file_type().is_dir());
                if file.is_some_and(|file| !visit(file.into_path())) || self.is_late() {
                    return false;
                }
            }
        }
        is_whole
    }

    /// One fact for each work tree that the targets are in. `action` is such as "deletes src".
    pub(super) fn survey(self, action: &str, targets: &[PathBuf], selection: Selection<'_>) -> Vec<Fact> {
        let mut groups: Vec<(Option<PathBuf>, Vec<PathBuf>)> = Vec::new();
        let mut is_whole = true;
        for target in targets {
            let root = self.work_tree_above(target);
            match groups.iter_mut().find(|(known, _)| *known == root) {
                Some((_, members)) => members.push(target.clone()),
                None => groups.push((root, vec![target.clone()])),
            }
            if self.is_late() {
                is_whole = false;
                break;
            }
        }
        let doubt = (!is_whole).then_some(CUT_SHORT).or((groups.len() > 1).then_some("it also reaches another place"));
        let measure = |(root, targets): (Option<PathBuf>, Vec<PathBuf>)| {
            self.survey_in(root.as_deref(), action, &targets, selection).doubted(doubt).at(targets)
        };
        groups.into_iter().map(measure).collect()
    }

    fn survey_in(self, root: Option<&Path>, action: &str, targets: &[PathBuf], selection: Selection<'_>) -> Fact {
        let without_git = |remark: &str, is_work| {
            let count = self.count(targets, selection, None);
            match (count.untracked.len(), count.is_whole) {
                (0, true) => Fact::safe(action.to_owned(), format!("{action}: 0 files")),
                (0, false) => Fact::unmeasured(action.to_owned(), CUT_SHORT),
                (files, true) => Fact::loss(format!("{action}: {}, {remark}", counted(files, "file")), is_work),
                (files, _) => Fact::loss(format!("{action}: at least {}, {remark}", counted(files, "file")), is_work),
            }
        };
        let history = root.map(|root| root.join(".git")).filter(|git| git.is_dir() && (selection.includes)(git));
        if history.is_some_and(|git| targets.iter().any(|target| git.starts_with(target) || target.starts_with(&git))) {
            return without_git("with git's own history", true).removing(Copies::History);
        }
        match root.and_then(|root| Some((root, self.place.git.index(root).ok()?))) {
            Some((root, index)) => self.survey_with_git((root, &index), action, targets, selection),
            None if targets.iter().all(|target| self.place.contains(target)) => {
                without_git("and git can't say whether it could restore them", false)
            }
            None => without_git("outside the project", false),
        }
    }

    fn survey_with_git(self, tree: (&Path, &Index), action: &str, targets: &[PathBuf], only: Selection<'_>) -> Fact {
        let (root, index) = tree;
        // In a large tree, either may use up the time, and each is of use alone.
        let (count, changed) = std::thread::scope(|scope| {
            let counting = scope.spawn(|| self.count(targets, only, Some(tree)));
            let changed = self.uncommitted(root, targets, only);
            (counting.join().unwrap_or_default(), changed)
        });
        let seen = count.tracked + count.untracked.len();
        let listed_by_git = || targets.iter().filter_map(|target| Some(index.count_under(&name_in(root, target)?)));
        let size = match count.is_whole {
            true => format!("{action}: {}", counted(seen, "file")),
            false => match listed_by_git().sum() {
                0 if seen == 0 => action.to_owned(),
                0 => format!("{action}: at least {}", counted(seen, "file")),
                tracked => format!("{action}, where git tracks {}", counted(tracked, "file")),
            },
        };
        let doubt = (!count.is_whole).then_some(CUT_SHORT).or(count.has_overlooked.then_some(OVERLOOKED));
        let Some(mut changed) = changed else {
            let why = if self.is_late() { "git did not list the changes in time" } else { NO_ANSWER };
            return match count.untracked.len() {
                0 => Fact::unmeasured(size, why),
                lost => Fact::loss(format!("{size}; git can't restore {lost} untracked"), false).doubted(Some(why)),
            };
        };
        let known: HashSet<_> = changed.iter().cloned().collect();
        let mut others: Vec<_> = count.untracked.into_iter().filter(|file| !known.contains(file)).collect();
        changed.sort();
        others.sort();
        let (work, ignored) = (changed.len(), others.len());
        let names = changed.iter().chain(&others).filter(|file| targets != std::slice::from_ref(*file));
        let names = listed(names.map(|file| self.place.show(file)));
        let kinds = format!("{work} untracked or modified, {ignored} ignored or in another repository");
        let fact = match work + ignored {
            0 if seen == 0 => Fact::safe(size.clone(), size),
            0 => Fact::safe(size.clone(), format!("{size}, all of which git can restore")),
            lost if names.is_empty() => Fact::loss(format!("{size}; git can't restore {lost} ({kinds})"), work > 0),
            lost => Fact::loss(format!("{size}; git can't restore {lost} ({kinds}): {names}"), work > 0),
        };
        fact.doubted(doubt)
    }

    fn count(self, targets: &[PathBuf], selection: Selection<'_>, tree: Option<(&Path, &Index)>) -> Count {
        let mut count = Count::default();
        // A linked work tree's pointer to its repository.
        let pointer = tree.map(|(root, _)| root.join(".git"));
        count.is_whole = self.walk(targets, |file| {
            if Some(&file) != pointer.as_ref() && (selection.includes)(&file) {
                match tree.and_then(|(root, index)| index.standing(&name_in(root, &file)?, &file)) {
                    Some(standing) => {
                        count.tracked += 1;
                        count.has_overlooked |= standing == Standing::Overlooked;
                    }
                    None => count.untracked.push(file),
                }
            }
            count.untracked.len() < MAX_UNTRACKED
        });
        count
    }

    /// The new and changed files among the selected.
    fn uncommitted(self, root: &Path, targets: &[PathBuf], selection: Selection<'_>) -> Option<Vec<PathBuf>> {
        let holds_all = |folder: &&Path| targets.iter().all(|target| target.starts_with(folder));
        let asked = match targets.len() > MAX_PATHSPECS {
            true => vec![targets.first()?.ancestors().find(holds_all)?],
            false => targets.iter().map(PathBuf::as_path).collect(),
        };
        let specs = asked.iter().map(|path| Some(format!(":(literal)./{}", name_in(root, path)?)));
        let specs: Vec<_> = specs.collect::<Option<_>>()?;
        let specs: Vec<_> = specs.iter().map(String::as_str).collect();
        let targets: HashSet<_> = targets.iter().map(PathBuf::as_path).collect();
        let entries = Gatherer { cwd: root, ..self }.status("--untracked-files=all", &specs)?.into_iter();
        // What is staged is safe in the index, and what is deleted is gone already.
        let at_risk = entries.filter(|entry| entry.is_edited() || (selection.with_index && entry.is_staged()));
        let is_selected = |file: &PathBuf| file.ancestors().any(|path| targets.contains(path));
        let files = at_risk.filter(|entry| !entry.name.ends_with('/')).map(|entry| root.join(entry.name));
        Some(files.filter(|file| is_selected(file) && (selection.includes)(file)).collect())
    }
}

/// A path as the index spells it.
fn name_in(root: &Path, path: &Path) -> Option<String> {
    Some(path.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}
