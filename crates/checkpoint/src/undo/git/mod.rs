//! Decides which parts of git folders can be put back.

mod apply;
mod format_1;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::survey::Survey;
use super::unrecorded::{MoveWork, doubt_about};
use super::{Consent, Plan};
use crate::history::edits::{Doubt, Edit, Edits};
use crate::record::{GitView, Part, State, Value};
use crate::{Change, Extent, Record, Store, Subject};

struct Step<'a> {
    part: &'a Part,
    edit: &'a Edit<Value>,
    have: Option<Value>,
    /// Why it is skipped.
    obstacle: Option<String>,
}

/// The work in one git folder.
struct Folder<'a> {
    path: &'a Path,
    /// As it is, or will be once the whole of it is back.
    view: Option<GitView>,
    steps: Vec<Step<'a>>,
}

pub(super) struct GitWork<'a> {
    store: &'a Store,
    edits: &'a Edits,
    /// Outer ones first.
    folders: Vec<Folder<'a>>,
    not_covered: Vec<(Subject, String)>,
}

/// By folder. Where two roots share one, the view that has its work tree counts.
fn views_of(store: &Store, records: &[Record]) -> io::Result<BTreeMap<PathBuf, GitView>> {
    let mut views = BTreeMap::new();
    for record in records {
        for view in store.git_views(record)? {
            if view.has_work_tree() || !views.contains_key(&view.folder) {
                views.insert(view.folder.clone(), view);
            }
        }
    }
    Ok(views)
}

impl<'a> GitWork<'a> {
    pub(super) fn plan(
        store: &'a Store,
        survey: &'a Survey,
        moves: &mut MoveWork,
        consent: &Consent,
    ) -> io::Result<Self> {
        let mut work = Self { store, edits: &survey.edits, folders: Vec::new(), not_covered: Vec::new() };
        let mut by_folder: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
        for ((folder, part), edit) in survey.edits.git.iter().filter(|(_, edit)| edit.kind().is_some()) {
            if survey.edits.repositories.get(folder).is_some_and(|it| it.pushed.contains(part)) {
                let subject = Subject::Ref(survey.edits.label(folder, part, edit));
                work.not_covered.push((subject, "a push can't be undone: the remote keeps it".into()));
            } else {
                by_folder.entry(folder).or_default().push((part, edit));
            }
        }
        if by_folder.is_empty() {
            return Ok(work);
        }
        let mut present = views_of(store, &survey.present)?;
        let elsewhere = checked_out_elsewhere(&present)?;
        let is_recorded = survey.present.iter().any(|record| *record.extent() == Extent::Whole);
        let all_present: Vec<PathBuf> = present.keys().cloned().collect();
        for (path, edits) in &by_folder {
            let now_at = moves.going().find_map(|way| Some(way.from.join(path.strip_prefix(&way.to).ok()?)));
            let view = present.remove(now_at.as_deref().unwrap_or(path));
            let mut folder = Folder { path, view, steps: Vec::new() };
            let whole = edits.iter().find(|(part, _)| **part == Part::Repository).copied();
            match whole {
                _ if !is_recorded => {
                    let obstacle = Some("the project can't be saved first".to_owned());
                    folder.steps.extend(edits.iter().map(|&(part, edit)| Step {
                        part,
                        edit,
                        have: None,
                        obstacle: obstacle.clone(),
                    }));
                }
                Some((part, edit)) if edit.before.is_none() => {
                    let is_new = |inner: &PathBuf| {
                        survey.edits.git.get(&(inner.clone(), Part::Repository)).is_some_and(|it| it.before.is_none())
                    };
                    let holds_others = all_present.iter().any(|inner| inner.starts_with(path) && !is_new(inner));
                    folder.plan_removal(store, (part, edit), &survey.edits, holds_others, moves, consent)?;
                }
                _ => {
                    if let Some(whole) = whole {
                        folder.plan_return(store, whole, moves, consent);
                    }
                    folder.plan_parts(edits, &elsewhere, consent)?;
                }
            }
            work.folders.push(folder);
        }
        Ok(work)
    }

    fn whole_steps(&self, is_removal: bool) -> Vec<&'a Path> {
        let is_meant = |step: &Step| {
            *step.part == Part::Repository && step.obstacle.is_none() && step.edit.before.is_none() == is_removal
        };
        self.folders.iter().filter(|folder| folder.steps.iter().any(is_meant)).map(|folder| folder.path).collect()
    }

    pub(super) fn removed_folders(&self) -> Vec<&'a Path> {
        self.whole_steps(true)
    }

    pub(super) fn restored_folders(&self) -> Vec<&'a Path> {
        self.whole_steps(false)
    }

    /// Takes back the claim to each part that `after` does not show as it was.
    pub(super) fn verify(&mut self, after: &[Record]) -> io::Result<()> {
        let views = if self.folders.is_empty() { BTreeMap::new() } else { views_of(self.store, after)? };
        for folder in &mut self.folders {
            let view = views.get(folder.path);
            for step in folder.steps.iter_mut().filter(|step| step.obstacle.is_none()) {
                if view.map(|view| view.value(step.part)).transpose()?.flatten() != step.edit.before {
                    step.obstacle = Some("it was put back, but is still not as it was recorded".into());
                } else if *step.part == Part::Repository
                    && let Some(tree) =
                        view.filter(|view| view.is_linked()).and_then(GitView::work_tree).filter(|it| !it.exists())
                {
                    self.not_covered.push((Subject::Path(tree), "its files were outside the project".into()));
                }
            }
        }
        Ok(())
    }

    pub(super) fn report(&self, plan: &mut Plan) {
        for folder in &self.folders {
            for Step { part, edit, obstacle, .. } in folder.steps.iter().filter(|step| !step.part.is_incidental()) {
                let subject = Subject::Ref(self.edits.label(folder.path, part, edit));
                match (obstacle, edit.kind()) {
                    (Some(why), _) if plan.skipped.last().is_none_or(|(last, _)| *last != subject) => {
                        plan.skipped.push((subject, why.clone()))
                    }
                    (None, Some(kind)) if plan.put_back.last().is_none_or(|last| last.subject != subject) => {
                        plan.put_back.push(Change { subject, kind })
                    }
                    _ => {}
                }
                if let (None, Some(State::Exists(None))) = (obstacle, edit.before.as_ref().map(|it| &it.state)) {
                    let rest = Subject::Ref("git's settings, remotes, hooks and reflogs".into());
                    plan.skipped.push((rest, "this older checkpoint does not hold them".into()));
                }
            }
        }
        plan.not_covered.extend(self.not_covered.iter().cloned());
    }
}

/// The branches that are checked out in work trees that the undo does not hold, each with its repository's folder.
fn checked_out_elsewhere(views: &BTreeMap<PathBuf, GitView>) -> io::Result<Vec<(PathBuf, Part, PathBuf)>> {
    let mut found = Vec::new();
    for view in views.values().filter(|view| !view.has_work_tree()) {
        let common = view.folder.ancestors().nth(if view.is_linked() { 2 } else { 0 }).unwrap_or(&view.folder);
        if let Some(branch) = view.value(&Part::Head)?.and_then(|head| head.symbolic()) {
            found.push((common.to_owned(), branch, view.folder.clone()));
        }
    }
    Ok(found)
}

impl<'a> Folder<'a> {
    /// A repository that the batch made goes, unless more has been done in it since.
    fn plan_removal(
        &mut self,
        store: &Store,
        (part, edit): (&'a Part, &'a Edit<Value>),
        all: &Edits,
        holds_others: bool,
        moves: &mut MoveWork,
        consent: &Consent,
    ) -> io::Result<()> {
        let Some(view) = &self.view else { return Ok(()) };
        let mut obstacle = edit.doubt.map(Doubt::reason);
        let made = match &edit.after {
            Some(Value { holder, state: State::Exists(Some(recorded)) }) => {
                Some(store.git_view(self.path, holder, recorded.clone()))
            }
            _ => None,
        };
        let is_batchs = |(part, _, is): &(Part, _, Option<Value>)| {
            part.is_incidental()
                || all
                    .git
                    .get(&(self.path.to_owned(), part.clone()))
                    .is_some_and(|it| it.after == *is && it.doubt.is_none())
        };
        if holds_others
            || !made.map(|made| made.changes_to(view)).transpose()?.is_some_and(|it| it.iter().all(is_batchs))
        {
            obstacle = Some("it has changed again since".into());
        } else if self
            .path
            .symlink_metadata()
            .is_ok_and(|it| crate::history::observed::is_born_before(&it, edit.period.start))
        {
            obstacle = Some(Doubt::MovedIn.reason());
        }
        // A work tree outside the project would be left broken.
        let outside = view.work_tree().filter(|tree| view.is_linked() && !view.has_work_tree() && tree.exists());
        obstacle = obstacle.or_else(|| doubt_about(outside.as_ref()?, edit.period)).filter(|_| !consent.force);
        if obstacle.is_none() {
            outside.iter().for_each(|tree| moves.set_aside(tree));
            if view.gap().is_some() {
                moves.set_aside(self.path);
            }
        }
        self.steps.push(Step { part, edit, have: edit.after.clone(), obstacle });
        Ok(())
    }

    fn plan_return(
        &mut self,
        store: &Store,
        (part, edit): (&'a Part, &'a Edit<Value>),
        moves: &mut MoveWork,
        consent: &Consent,
    ) {
        let Some(Value { holder, state: State::Exists(recorded) }) = &edit.before else { return };
        let mut obstacle = edit.doubt.map(Doubt::reason).filter(|_| !consent.force);
        if let Some(view) = &self.view {
            let was = recorded.clone().map(|it| store.git_view(self.path, holder, it));
            // An earlier undo brought it back, or format 1 knows it part by part.
            if was.is_none_or(|was| was.changes_to(view).is_ok_and(|changes| changes.is_empty())) {
                return;
            }
            obstacle = (!consent.force).then(|| "another repository is there now".into());
        }
        // What is left of a folder that git no longer takes for its own.
        if obstacle.is_none() && self.path.symlink_metadata().is_ok() && !moves.vacates(self.path) {
            moves.set_aside(self.path);
        }
        self.view = recorded.clone().filter(|_| obstacle.is_none()).map(|it| store.git_view(self.path, holder, it));
        self.steps.push(Step { part, edit, have: None, obstacle });
    }

    fn plan_parts(
        &mut self,
        edits: &[(&'a Part, &'a Edit<Value>)],
        elsewhere: &[(PathBuf, Part, PathBuf)],
        consent: &Consent,
    ) -> io::Result<()> {
        let is_made_anew = self.view.is_none() && self.steps.iter().any(|step| step.obstacle.is_none());
        for &(part, edit) in edits.iter().filter(|(part, _)| **part != Part::Repository) {
            let have = self.view.as_ref().map(|view| view.value(part)).transpose()?.flatten();
            let holder = elsewhere
                .iter()
                .find(|(common, branch, _)| common == self.path && branch == part)
                .map(|(.., holder)| holder);
            let is_held = holder.is_some_and(|holder| have.is_some() && !self.goes_too(holder, edit));
            let obstacle = match part {
                _ if have == edit.before => continue,
                _ if self.view.is_none() && !is_made_anew => Some("the repository is gone".into()),
                Part::Index if edit.before.is_none() => Some("this older checkpoint does not hold a conflict".into()),
                _ if is_held && (!consent.force || edit.before.is_none()) => {
                    Some("it is checked out in another work tree".into())
                }
                _ => edit.conflict(&have).filter(|_| !consent.force),
            };
            self.steps.push(Step { part, edit, have, obstacle });
        }
        // Stash entries go back in the reverse of the order in which they went, each above those that were under it.
        self.steps.sort_by_key(|step| match step.edit.before.as_ref().map(|it| &it.state) {
            Some(State::Stash { older, .. }) => {
                (Part::Stash(String::new()), Some((Reverse(step.edit.period.start), older.len())))
            }
            _ => (step.part.clone(), None),
        });
        self.keep_checkout_whole()
    }

    /// Whether the work tree that is on a branch came with the same batch.
    fn goes_too(&self, holder: &Path, edit: &Edit<Value>) -> bool {
        holder.symlink_metadata().is_ok_and(|found| {
            found.created().is_ok()
                && !crate::history::observed::is_born_before(&found, edit.period.start)
                && found.created().is_ok_and(|born| born <= edit.period.end)
        })
    }

    fn now(&self, part: &Part) -> io::Result<Option<Value>> {
        Ok(self.view.as_ref().map(|view| view.value(part)).transpose()?.flatten())
    }

    /// What a part will be once the steps that have no obstacle are done.
    fn outcome(&self, part: &Part) -> io::Result<Option<Value>> {
        let step = self.steps.iter().find(|step| step.part == part && step.obstacle.is_none());
        step.map_or_else(|| self.now(part), |step| Ok(step.edit.before.clone()))
    }

    fn is_skipped(&self, part: &Part) -> bool {
        self.steps.iter().any(|step| step.part == part && step.obstacle.is_some())
    }

    fn skip(&mut self, is_meant: impl Fn(&Part) -> bool, why: &str) {
        for step in self.steps.iter_mut().filter(|step| is_meant(step.part)) {
            step.obstacle.get_or_insert_with(|| why.into());
        }
    }

    /// HEAD, its branch, the index and an operation in progress only make sense together.
    fn keep_checkout_whole(&mut self) -> io::Result<()> {
        if let Some(branch) = self.now(&Part::Head)?.and_then(|head| head.symbolic())
            && self.is_skipped(&branch)
            && self.now(&branch)?.is_some()
        {
            self.skip(|part| *part == Part::Head, "the branch that is checked out has moved since");
        }
        let branch = self.outcome(&Part::Head)?.and_then(|head| head.symbolic());
        // A repository with no commit yet is on a branch that does not exist.
        let branches = self.view.as_ref().map(|view| view.refs_under("refs/heads")).transpose()?.unwrap_or_default();
        let was_unborn = self.steps.iter().any(|step| Some(step.part) == branch.as_ref() && step.edit.before.is_none())
            && !self.is_skipped(&Part::Head)
            && branches.len() <= 1;
        if let Some(branch) = &branch
            && !branches.is_empty()
            && !was_unborn
            && self.outcome(branch)?.is_none()
        {
            match self.now(branch)? {
                Some(_) => self.skip(|part| part == branch, "it is checked out"),
                None => self.skip(|part| *part == Part::Head, "its branch is gone"),
            }
        }
        if [Part::Head].iter().chain(&branch).any(|part| self.is_skipped(part)) {
            self.skip(|part| part.is_of_checkout(), "HEAD is not put back");
        }
        if self
            .steps
            .iter()
            .any(|step| step.obstacle.is_some() && step.part.is_of_checkout() && !step.part.is_incidental())
        {
            self.skip(
                |part| matches!(part, Part::File(_) | Part::Ref(_)) && part.is_of_checkout(),
                "it has moved on since",
            );
        }
        if self.steps.iter().all(|step| step.obstacle.is_some() || step.part.is_incidental()) {
            self.steps.retain(|step| !step.part.is_incidental());
        }
        Ok(())
    }
}
