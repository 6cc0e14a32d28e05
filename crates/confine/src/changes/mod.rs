//! Has the sensitive paths that confined commands changed judged, and puts back those that are refused.

mod installs;
mod links;
mod settle;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;
mod watch;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

pub use interlock_checkpoint::{Guarded, Kind};
use interlock_checkpoint::{PutBack, Record};
use interlock_types::Rights;
use interlock_types::text::{listed, one_line};

use self::settle::{Findings, Settled};
use self::watch::Watch;
use crate::error::off_runtime;
use crate::git::{Repository, StandIn, rescue};
use crate::terms::lease::Lease;
use crate::{Authority, Confiner, Context, Notice, Question, note};

/// How many changed files are searched for placeholders, and up to what size.
const SEARCHED_FILES: usize = 200;
const SEARCHED_BYTES: u64 = 256 << 10;

/// Commands that run at the same time. Their changes are judged together.
pub(crate) struct Group {
    watch: Watch,
    started: SystemTime,
    pub(crate) members: Vec<Member>,
    /// Of the project before the first of them.
    pub(crate) records: Vec<Record>,
    /// The first one's, since a later one's configuration may be of the first one's making.
    context: Arc<Context>,
    /// A command that has one runs alone.
    pub(crate) stand_in: Option<StandIn>,
}

pub(crate) struct Member {
    pub(crate) label: String,
    pub(crate) rights: Rights,
    pub(crate) runs_project_code: bool,
    pub(crate) authority: Arc<dyn Authority>,
}

impl Group {
    /// This blocks.
    pub(crate) fn begin(context: Arc<Context>, records: Vec<Record>, command: &str) -> io::Result<Self> {
        let watch = Watch::begin(&context, records.clone(), vec![command.to_owned()])?;
        Ok(Self { watch, started: SystemTime::now(), members: Vec::new(), records, context, stand_in: None })
    }

    pub(crate) fn traces(&self) -> PathBuf {
        self.watch.traces()
    }

    /// For when all of its commands are gone. Gives what the agent should be told, with what was changed if the
    /// command `was_cut_short`.
    pub(crate) async fn judge(self, confiner: &Arc<Confiner>, was_cut_short: bool) -> Vec<String> {
        let context = self.context.clone();
        let (commands, authorities): (Vec<_>, Vec<_>) =
            self.members.iter().map(|it| (it.label.clone(), it.authority.clone())).unzip();
        let look = move || Findings::of(self).map(|found| (placeholders(&found.effects.changed), found));
        let (Ok(Ok((placeholders, found))), Some(first)) = (off_runtime(look).await, authorities.first()) else {
            // The watch has been dropped unjudged, just as after a crash.
            return put_back_unjudged(confiner, &context).await.into_iter().collect();
        };
        let (effects, mut notes) = (&found.effects, Vec::from_iter(placeholders));
        let names = |paths: &[PathBuf]| listed(&paths.iter().map(|path| context.show(path)).collect::<Vec<_>>(), 8);
        if !effects.foreign.is_empty() {
            let text = format!(
                "{} changed while a confined command ran. That was not its doing, and stays.",
                names(&effects.foreign)
            );
            (confiner.notify)(Notice::Remark(text));
        }
        let decided = match effects.guarded.as_slice() {
            [] => Ok(()),
            changes => first.decide(Question::Changes { commands: &commands, changes }).await,
        };
        if was_cut_short && !effects.changed.is_empty() && decided.is_ok() {
            notes.push(format!("It had already changed {}.", names(&effects.changed)));
        }
        let is_allowed = decided.is_ok();
        let mut contested: Vec<_> =
            effects.guarded.iter().filter(|it| it.is_contested).map(|it| it.path.clone()).collect();
        let Ok(Ok(Settled { put_back, footprint, git_notes })) =
            off_runtime(move || found.settle(is_allowed, was_cut_short)).await
        else {
            return put_back_unjudged(confiner, &context).await.into_iter().collect();
        };
        for authority in &authorities {
            authority.observed(&footprint);
        }
        for text in git_notes.iter().filter(|text| text.contains("refs/interlock/")) {
            (confiner.notify)(Notice::Warning(format!("a confined command ran git. {text}")));
        }
        notes.extend(git_notes);
        contested.retain(|path| put_back.paths.contains(path));
        let shared = (!contested.is_empty())
            .then(|| format!(" The user's own edit to {} went back with it.", names(&contested)));
        let why = decided.err().map(|it| it.0 + &shared.unwrap_or_default()).unwrap_or_default();
        notes.extend(announce(confiner, &context, &put_back, &why));
        notes
    }
}

fn placeholders(changed: &[PathBuf]) -> Option<String> {
    let files = changed.iter().take(SEARCHED_FILES).filter(|path| !path.is_symlink());
    let texts = files.map(|path| {
        format!("{} {}", path.display(), interlock_files::read_text(path, SEARCHED_BYTES).unwrap_or_default())
    });
    note::placeholders_in(texts.collect::<Vec<_>>().iter().map(String::as_str))
}

/// Tells the person, and gives the words for the agent.
fn announce(confiner: &Confiner, context: &Context, done: &PutBack, why: &str) -> Option<String> {
    let explained = |notes: &[(PathBuf, String)]| {
        let notes: Vec<_> =
            notes.iter().map(|(path, note)| format!("{} ({})", context.show(path), one_line(note))).collect();
        (!notes.is_empty()).then(|| listed(&notes, 12))
    };
    for (path, copy) in &done.overwritten {
        let text = format!(
            "a confined command changed {} after you saved it. Your version is in {}.",
            context.show(path),
            context.show(copy)
        );
        (confiner.notify)(Notice::Warning(text));
    }
    if !done.left_alone.is_empty() {
        let names = listed(&done.left_alone.iter().map(|path| context.show(path)).collect::<Vec<_>>(), 12);
        let text = format!(
            "a confined command's change to {names} was not allowed. It stays, because you have saved or committed that since."
        );
        (confiner.notify)(Notice::Warning(text));
    }
    let is_back = |path: &&PathBuf| !done.failed.iter().any(|(failed, _)| failed.starts_with(path));
    let back: Vec<_> = done.paths.iter().filter(is_back).map(|path| context.show(path)).collect();
    let back =
        (!back.is_empty()).then(|| format!("put back {}, which a confined command changed: {why}", listed(&back, 12)));
    let failed = explained(&done.failed).map(|paths| format!("could NOT put back {paths}."));
    let text = back.into_iter().chain(failed).reduce(|back, failed| format!("{back} It {failed}"))?;
    let way_back = done.batch.map(|id| format!(" `interlock undo {id}` makes the change again.")).unwrap_or_default();
    let aside = explained(&done.set_aside).map(|paths| format!(" No checkpoint can hold {paths}.")).unwrap_or_default();
    (confiner.notify)(Notice::PutBack(format!("{text}{way_back}{aside}")));
    Some(format!(
        "Interlock {text} Other changes stand. Do not make that change another way; ask the user if you need it."
    ))
}

/// Puts back the sensitive changes of confined commands that nobody lived to judge, and gives the words for the agent.
pub async fn put_back_unjudged(confiner: &Arc<Confiner>, context: &Arc<Context>) -> Option<String> {
    let (this, context) = (confiner.clone(), context.clone());
    let recovered = off_runtime(move || recover(&this, &context)).await;
    recovered.unwrap_or_else(|error| Some(left_in_force(confiner, &error.to_string())))
}

/// The same, on a thread that may block.
pub(crate) fn recover(confiner: &Confiner, context: &Arc<Context>) -> Option<String> {
    for lease in
        context.classifier.project().into_iter().flat_map(|project| Lease::abandoned(&context.state_folder, project))
    {
        let kept =
            Repository::of(context).and_then(|it| rescue(&it, &lease.run_folder().join(crate::git::FOLDER)).ok()?);
        if let Some(kept) = kept {
            (confiner.notify)(Notice::Warning(format!("a confined command was cut off while it ran git. {kept}")));
        }
    }
    match watch::recover(context) {
        Ok(recovered) => {
            let tell = |done| announce(confiner, context, done, "the gate stopped before it could judge that.");
            recovered.iter().filter_map(tell).reduce(|all, next| format!("{all} {next}"))
        }
        Err(error) => Some(left_in_force(confiner, &error.to_string())),
    }
}

fn left_in_force(confiner: &Confiner, why: &str) -> String {
    let text = format!("a confined command's changes were neither judged nor put back: {}", one_line(why));
    (confiner.notify)(Notice::Warning(text.clone()));
    format!("Interlock: {text}. Stop, and tell the user.")
}
