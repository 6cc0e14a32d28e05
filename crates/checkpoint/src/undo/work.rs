//! One undo's steps of every kind, and the order in which they are taken.

use std::io;
use std::path::Path;

use super::aside::{self, SET_ASIDE_IN_PROJECT};
use super::git::GitWork;
use super::paths::PathWork;
use super::paths::apply::IN_TRANSIT;
use super::survey::Survey;
use super::unrecorded::MoveWork;
use super::{Consent, Plan};
use crate::history::entry::{Intent, Span};
use crate::{History, Kind, Record, Subject, Why};

pub(super) struct Work<'a> {
    moves: MoveWork<'a>,
    git: GitWork<'a>,
    paths: Vec<PathWork<'a>>,
    survey: &'a Survey,
}

/// Removes the recorded files that were left on their way back. The store has them.
pub(super) fn clear_stopover(root: &Path) {
    let folder = root.join(SET_ASIDE_IN_PROJECT);
    for entry in interlock_files::entries(&folder).filter(|_| !folder.is_symlink()) {
        if entry.file_name().as_encoded_bytes().starts_with(IN_TRANSIT.as_bytes()) {
            // One that stays does no harm.
            let _ = std::fs::remove_file(entry.path());
        }
    }
    aside::drop_folder_in_project(root);
}

impl<'a> Work<'a> {
    pub(super) fn plan(history: &'a History, survey: &'a Survey, consent: &Consent) -> io::Result<Self> {
        let store = &history.store;
        let mut moves = MoveWork::plan(store, &history.project, survey.roots(), &survey.edits, consent);
        let git = GitWork::plan(store, survey, &mut moves, consent)?;
        let mut paths = Vec::new();
        for root in survey.roots() {
            paths.push(PathWork::plan(store, root, survey, (&mut moves, &git.removed_folders()), consent)?);
        }
        Ok(Self { moves, git, paths, survey })
    }

    /// Notes what is about to be touched.
    pub(super) fn announce(&self, intent: &mut Intent, span: &mut Span) {
        for change in self.report().put_back {
            if let Subject::Path(path) = change.subject {
                intent.paths.push(path.into());
            }
        }
        intent.paths.extend(self.git.restored_folders().into_iter().map(Into::into));
        let read_only = self.paths.iter().flat_map(|work| work.read_only.iter().map(|folder| (work.root, folder)));
        intent.read_only = read_only.map(|(root, (folder, mode))| (root.into(), folder.into(), *mode)).collect();
        span.expected = self.moves.going().cloned().collect();
    }

    pub(super) fn apply(&mut self) -> io::Result<()> {
        self.paths.iter().try_for_each(PathWork::open_folders)?;
        self.moves.lift();
        self.git.remove_new_folders();
        let applied = self.paths.iter_mut().try_for_each(PathWork::apply);
        self.moves.land();
        self.git.apply();
        self.paths.iter().for_each(|work| clear_stopover(work.root));
        applied.and(self.paths.iter_mut().try_for_each(PathWork::close_folders))
    }

    /// `after` was recorded when the undo had ended.
    pub(super) fn verify(&mut self, after: &[Record]) -> io::Result<()> {
        self.paths.iter_mut().try_for_each(|work| work.verify(self.survey, after, &self.moves))?;
        self.git.verify(after)
    }

    /// Whether all that is left undone is so for good.
    pub(super) fn is_final(&self) -> bool {
        let plan = self.report();
        plan.skipped
            .iter()
            .all(|(subject, _)| self.survey.edits.unsaved.keys().any(|it| *subject == Subject::Path(it.absolute())))
    }

    pub(super) fn report(&self) -> Plan {
        let mut plan = Plan::default();
        self.moves.report(&mut plan);
        self.paths.iter().for_each(|work| work.report(&mut plan));
        self.git.report(&mut plan);
        for (place, unsaved) in &self.survey.edits.unsaved {
            let subject = Subject::Path(place.absolute());
            match (unsaved.why, unsaved.kind) {
                (Why::Regenerable | Why::BuildOutput, _) if place.absolute().exists() => {}
                (Why::Regenerable, _) => {
                    plan.not_covered.push((subject, "no checkpoint holds it: its tool makes it again".into()))
                }
                (Why::BuildOutput, _) => {
                    plan.not_covered.push((subject, "it was too large to record: build it again".into()))
                }
                (why, Kind::Removed) => plan.skipped.push((subject, format!("it was in no checkpoint ({why})"))),
                (why, _) => plan.skipped.push((subject, format!("it was changed, and is in no checkpoint ({why})"))),
            }
        }
        plan
    }
}
