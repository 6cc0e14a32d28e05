//! Sorts a group's changes before their review, and makes the answer so. All of it blocks.

use std::io;
use std::path::{Path, PathBuf};

use interlock_checkpoint::{Effects, Footprint, Guarded, PutBack};
use interlock_types::Right;
use interlock_types::text::{listed, one_line};

use super::installs::is_part_of_install;
use super::watch::Watch;
use super::{Group, Member};
use crate::Context;
use crate::git::{Accounted, Repository, StandIn, rescue};

/// What a command did to its stand-in, and the sensitive paths that it stored there.
type GitResult = io::Result<(Accounted, Vec<PathBuf>)>;

/// A group whose commands are gone.
pub(super) struct Findings {
    pub(super) group: Group,
    /// Its `guarded` holds only what must be judged.
    pub(super) effects: Effects,
    git: Option<GitResult>,
}

pub(super) struct Settled {
    pub(super) put_back: PutBack,
    pub(super) footprint: Footprint,
    /// For the agent.
    pub(super) git_notes: Vec<String>,
}

impl Member {
    fn was_given(&self, context: &Context, path: &Path) -> bool {
        self.rights
            .iter()
            .any(|right| matches!(right, Right::Write(it) if path.starts_with(context.classifier.locate_right(it))))
    }
}

impl Findings {
    pub(super) fn of(group: Group) -> io::Result<Self> {
        let (mut effects, Group { watch, members, context, stand_in, .. }) = (group.watch.effects()?, &group);
        let root = context.project().map_err(io::Error::other)?;
        // Commands run together only if they have the same rights to write.
        let installs = members.iter().all(|it| it.rights.contains(&Right::Dependencies));
        effects.guarded.retain_mut(|change| {
            let is_given = members.iter().all(|it| it.was_given(context, &change.path));
            // A redirect keeps its file open for as long as the command runs.
            change.is_contested &= !is_given;
            let is_reviewed = is_given && members.iter().all(|it| !it.runs_project_code);
            let is_installed = || is_part_of_install(root, &change.path, &|| watch.contents(&change.path));
            let is_stopped = || context.classifier.is_stopped(&Right::Write(context.classifier.spell(&change.path)));
            !(is_reviewed || installs && !is_stopped() && is_installed())
        });
        let git = stand_in.as_ref().map(|stand_in| sort_git(stand_in, watch, &mut effects.guarded));
        Ok(Self { group, effects, git })
    }

    /// Puts back all that was judged, unless it is allowed.
    pub(super) fn settle(self, is_allowed: bool, was_cut_short: bool) -> io::Result<Settled> {
        let Self { group, effects: Effects { guarded, mut footprint, .. }, git } = self;
        let refused: Vec<_> = guarded.into_iter().filter(|_| !is_allowed).map(|it| it.path).collect();
        let mut git_notes = Vec::new();
        // Until a stand-in is carried back, only git's additive work can have moved `HEAD` for the command.
        let has_person_committed = !refused.is_empty()
            && !group.members.iter().any(|it| it.rights.contains(&Right::Git) && group.stand_in.is_none())
            && Repository::of(&group.context).is_some_and(|it| it.has_head_moved_since(group.started));
        let is_persons = |path: &&PathBuf| {
            // Otherwise the person was asked, and knew that both had saved it.
            (was_cut_short && footprint.was_replaced(path))
                || (has_person_committed && group.context.classifier.is_committed(path))
        };
        let persons: Vec<_> = refused.iter().filter(is_persons).collect();
        if let Some((stand_in, result)) = group.stand_in.as_ref().zip(git) {
            let carried = result.and_then(|(found, stored)| {
                if stand_in.was_cut_off(&found) {
                    return Err(io::Error::other("git was cut off in the middle of its work"));
                }
                if stored.iter().any(|path| refused.contains(path)) {
                    return Err(io::Error::other("they hold a change that was refused"));
                }
                if !found.dropped.is_empty() {
                    git_notes.push(format!(
                        "Dropped, since its own git commands do not account for these changes to the repository: {}.",
                        listed(&found.dropped, 6)
                    ));
                }
                stand_in.carry_back(&found)
            });
            match carried {
                Ok(files) => files.iter().for_each(|file| footprint.include(file)),
                Err(why) => {
                    let kept = rescue(&stand_in.repository, &stand_in.folder).ok().flatten().unwrap_or_default();
                    let why = one_line(&why.to_string());
                    git_notes.push(
                        format!("Its changes to the repository were NOT applied: {why}. {kept}").trim_end().to_owned(),
                    );
                }
            }
        }
        Ok(Settled {
            put_back: group.watch.close(&refused, &|path| persons.iter().any(|it| *it == path))?,
            footprint,
            git_notes,
        })
    }
}

fn sort_git(stand_in: &StandIn, watch: &Watch, guarded: &mut Vec<Guarded>) -> GitResult {
    let (found, before) = (stand_in.account()?, |path: &Path| watch.contents(path).into_iter().next().flatten());
    stand_in.excuse_checkouts(&found, guarded, &before)?;
    let (stored, unseen): (Vec<_>, Vec<_>) = stand_in.stored(&found, &before)?.into_iter().unzip();
    guarded.extend(unseen.into_iter().flatten());
    Ok((found, stored))
}
