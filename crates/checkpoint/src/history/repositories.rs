//! What changed in the git folders of two records.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::edits::{Edit, Edits, Period, Place, Unsaved};
use super::observed::Observed;
use crate::record::{GitView, ObjectId, Part, Value};
use crate::{Kind, Record, Store};

/// What an undo must know of a git folder, apart from its edits.
#[derive(Clone, Debug, Default)]
pub(crate) struct Repository {
    /// What the person calls it, unless it is the project's own.
    name: Option<String>,
    /// The lists of the object files that it had, each with the root that holds it.
    pub(crate) object_lists: BTreeSet<(PathBuf, ObjectId)>,
    /// The remote-tracking branches that a push moved.
    pub(crate) pushed: BTreeSet<Part>,
}

impl Repository {
    fn of(view: &GitView) -> Self {
        let place = view.work_tree().unwrap_or_else(|| view.folder.clone());
        let name = (!view.is_own()).then(|| place.strip_prefix(&view.holder).unwrap_or(&place).display().to_string());
        let object_lists = view.recorded.iter().filter_map(|it| Some((view.holder.clone(), it.objects?.0))).collect();
        Self { name, object_lists, pushed: BTreeSet::new() }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.name = other.name;
        self.object_lists.extend(other.object_lists);
        self.pushed.extend(other.pushed);
    }
}

/// Whether the record would list this git folder, if it were there.
fn would_list(record: &Record, views: &[GitView], folder: &Path) -> bool {
    let Ok(inner) = folder.strip_prefix(record.root()) else {
        return record.lists_git_folders() && views.iter().any(|outer| folder.starts_with(&outer.folder));
    };
    let above: PathBuf = inner.iter().take_while(|name| *name != ".git").collect();
    let is_left_out = record.left_out_at(inner).is_some();
    record.covers(&above) && !is_left_out && (record.lists_git_folders() || inner == Path::new(".git"))
}

impl Edits {
    pub(super) fn add_git(
        &mut self,
        store: &Store,
        [before, after]: [&Record; 2],
        period: Period,
        observed: &Observed,
    ) -> io::Result<()> {
        if before.has_same_git(after) {
            return Ok(());
        }
        let (earlier, later) = (store.git_views(before)?, store.git_views(after)?);
        for was in earlier.iter().filter(|was| !observed.is_foreign(&was.folder)) {
            let moved_to = observed.moves.iter().find_map(|it| it.carry(&was.folder));
            let mut repository = Repository::of(was);
            let changes = match later.iter().find(|is| is.folder == *moved_to.as_ref().unwrap_or(&was.folder)) {
                Some(is) => {
                    let mut changes = was.changes_to(is)?;
                    changes.retain(|(part, ..)| {
                        was.answers_for(part) && !observed.is_foreign(&was.folder.join(part.file()))
                    });
                    for (part, ..) in &changes {
                        if is.was_last_moved_by_push(part)? {
                            repository.pushed.insert(part.clone());
                        }
                    }
                    changes
                }
                None if moved_to.is_none() && would_list(after, &later, &was.folder) => {
                    if let (Some(why), Ok(path)) = (was.gap(), was.folder.strip_prefix(before.root())) {
                        let unsaved = Unsaved { why, kind: Kind::Removed, is_loss: true };
                        self.unsaved.insert(Place::new(before.root(), &path.join("objects")), unsaved);
                    }
                    was.all_that_goes_with_it()?.into_iter().map(|(part, value)| (part, Some(value), None)).collect()
                }
                None => Vec::new(),
            };
            self.repositories.insert(was.folder.clone(), repository);
            for (part, old, new) in changes {
                self.git.insert((was.folder.clone(), part), Edit::new(old, new, period));
            }
        }
        for is in later.iter().filter(|is| !observed.was_moved_here(&is.folder) && !observed.is_foreign(&is.folder)) {
            if earlier.iter().all(|was| was.folder != is.folder) && would_list(before, &earlier, &is.folder) {
                self.repositories.insert(is.folder.clone(), Repository::of(is));
                let edit = Edit::new(None, is.value(&Part::Repository)?, period);
                self.git.insert((is.folder.clone(), Part::Repository), edit);
            }
        }
        Ok(())
    }

    pub(crate) fn label(&self, folder: &Path, part: &Part, edit: &Edit<Value>) -> String {
        let label = part.label(edit.before.as_ref().or(edit.after.as_ref()));
        match self.repositories.get(folder).and_then(|it| it.name.as_ref()) {
            Some(name) => format!("{label} in {name}"),
            None => label,
        }
    }
}
