//! Has the sensitive paths that confined commands changed judged, and puts back those that are refused.

mod links;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod watch;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

pub use interlock_checkpoint::{Guarded, Kind};
use interlock_checkpoint::{PutBack, Record};
use interlock_types::text::{listed, one_line};

use self::watch::Watch;
use crate::error::off_runtime;
use crate::{Authority, Confiner, Context, Notice};

/// Past this, the rest are put back with no review.
const MAX_JUDGED: usize = 32;

/// Commands that run at the same time. Their changes can't be told apart, so they are judged together.
pub(crate) struct Group {
    watch: Watch,
    pub(crate) commands: Vec<String>,
    /// Of the project before the first of them.
    pub(crate) records: Vec<Record>,
    /// The first one's, since a later one's configuration may be of the first one's making.
    authority: Arc<dyn Authority>,
    context: Arc<Context>,
}

#[derive(Default)]
pub(crate) struct Judged {
    /// The changes that stand.
    pub(crate) changed: Vec<String>,
    /// What the agent is told of those that don't.
    pub(crate) refusal: Option<String>,
}

impl Group {
    /// This blocks.
    pub(crate) fn begin(
        context: Arc<Context>,
        authority: Arc<dyn Authority>,
        records: Vec<Record>,
        command: &str,
    ) -> io::Result<Self> {
        let watch = Watch::begin(&context, records.clone(), vec![command.to_owned()])?;
        Ok(Self { watch, commands: Vec::new(), records, authority, context })
    }

    /// For when all of its commands are gone.
    pub(crate) async fn judge(self, confiner: &Arc<Confiner>) -> Judged {
        let Self { watch, commands, authority, context, .. } = self;
        let Ok(Ok((watch, effects))) = off_runtime(move || watch.effects().map(|effects| (watch, effects))).await
        else {
            // The watch has been dropped unjudged, just as after a crash.
            return Judged { refusal: put_back_unjudged(confiner, &context).await, ..Judged::default() };
        };
        let (refused, why) = refusals(&*authority, &commands, &effects.guarded).await;
        let stands = |path: &&PathBuf| !refused.iter().any(|refused| path.starts_with(refused));
        let changed = effects.changed.iter().filter(stands).take(1_000).map(|path| context.show(path)).collect();
        let refusal = match off_runtime(move || watch.close(&refused)).await {
            Ok(Ok(done)) => announce(confiner, &context, &done, &why),
            _ => put_back_unjudged(confiner, &context).await,
        };
        Judged { changed, refusal }
    }
}

/// The paths to put back, and the first reason.
async fn refusals(authority: &dyn Authority, commands: &[String], guarded: &[Guarded]) -> (Vec<PathBuf>, String) {
    let (mut judged, mut unjudged): (Vec<_>, Vec<_>) =
        guarded.iter().partition(|change| !change.is_unjudgeable && change.path.to_str().is_some());
    unjudged.extend(judged.split_off(judged.len().min(MAX_JUDGED)));
    let mut refused: Vec<_> = unjudged.iter().map(|change| change.path.clone()).collect();
    let mut why = "it could not be shown to a reviewer.".to_owned();
    if !judged.is_empty()
        && let Some(refusal) = authority.judge(commands, &judged).await
    {
        refused.extend(refusal.paths);
        why = refusal.why;
    }
    (refused, why)
}

/// Tells the person, and gives the words for the agent.
fn announce(confiner: &Confiner, context: &Context, done: &PutBack, why: &str) -> Option<String> {
    let explained = |notes: &[(PathBuf, String)]| {
        let notes: Vec<_> =
            notes.iter().map(|(path, note)| format!("{} ({})", context.show(path), one_line(note))).collect();
        (!notes.is_empty()).then(|| listed(&notes, 12))
    };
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
pub(crate) fn recover(confiner: &Confiner, context: &Context) -> Option<String> {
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
