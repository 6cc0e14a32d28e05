//! Judges the sensitive paths that confined commands changed, as edits of them would have been.

use std::path::PathBuf;
use std::sync::Arc;

use interlock_checkpoint::{Kind, PutBack};
use interlock_types::text::one_line;
use interlock_types::{Decision, Effect, Scope, ToolCall};
use serde_json::json;

use super::launch::{Group, Job};
use super::watch::{self, Guarded};
use crate::host::fault::off_runtime;
use crate::undo::text::{listed, show};
use crate::{Batch, Config, Gate, Notice, Situation};

/// The tool's name in a call that stands for a change that was already made. Its input holds the `diff`.
pub const CHANGE_TOOL: &str = "confined_change";
/// Past this, the rest are put back with no review.
const MAX_JUDGED: usize = 32;

#[derive(Default)]
pub(super) struct Judged {
    /// The changes that stand.
    pub(super) changed: Vec<String>,
    /// What the agent is told of those that don't.
    pub(super) refusal: Option<String>,
}

pub(super) async fn judge(job: &Job, group: Group) -> Judged {
    let Group { watch, commands, config, .. } = group;
    let found = off_runtime("finding what changed", move || watch.effects().map(|effects| (watch, effects)));
    let Ok(Ok((watch, effects))) = found.await else {
        // The watch has been dropped unjudged, just as after a crash.
        return Judged { refusal: job.gate.put_back_unjudged(&job.situation).await, ..Judged::default() };
    };
    let (refused, why) = refusals(job, &config, &commands, &effects.guarded).await;
    let stands = |path: &&PathBuf| !refused.iter().any(|refused| path.starts_with(refused));
    let changed = effects.changed.iter().filter(stands).take(1_000).map(|path| show(&config, path)).collect();
    let refusal = match off_runtime("putting changes back", move || watch.close(&refused)).await {
        Ok(Ok(done)) => announce(&job.gate, &config, &done, &why),
        _ => job.gate.put_back_unjudged(&job.situation).await,
    };
    Judged { changed, refusal }
}

/// The paths to put back, and the first reason.
async fn refusals(job: &Job, config: &Arc<Config>, commands: &[String], guarded: &[Guarded]) -> (Vec<PathBuf>, String) {
    let (mut judged, mut unjudged): (Vec<_>, Vec<_>) =
        guarded.iter().partition(|change| !change.is_unjudgeable && change.path.to_str().is_some());
    unjudged.extend(judged.split_off(judged.len().min(MAX_JUDGED)));
    let (mut refused, mut why): (Vec<_>, _) = (unjudged.iter().map(|change| change.path.clone()).collect(), None);
    if !judged.is_empty() {
        let calls: Vec<_> =
            judged.iter().zip(1..).map(|(change, number)| as_call(job, config, commands, change, number)).collect();
        let situation = Situation { parent_call: None, ancestors: Vec::new(), ..job.situation.clone() };
        let batch = Batch::open_to_judge(job.gate.clone(), calls.clone(), situation, &job.abort, config.clone());
        for (change, call) in judged.iter().zip(calls) {
            match batch.decide(call).await.decision {
                Decision::Allow(_) => continue,
                Decision::Deny(denial) => why = why.or(denial.message.lines().next().map(reason_of)),
                Decision::Ask(_) => {}
            }
            refused.push(change.path.clone());
        }
        batch.close().await;
    }
    (refused, why.unwrap_or_else(|| "it could not be shown to a reviewer.".to_owned()))
}

/// A denial's first line, without the opening that says that nothing ran.
fn reason_of(line: &str) -> String {
    line.split_once(": ").map_or(line, |(_, reason)| reason).to_owned()
}

fn as_call(job: &Job, config: &Config, commands: &[String], change: &Guarded, number: usize) -> ToolCall {
    let path = change.path.to_string_lossy().into_owned();
    let (verb, key, effect) = match change.kind {
        Kind::Added => ("added", "write.path", Effect::Write(path)),
        Kind::Changed => ("changed", "edit.path", Effect::Edit(path)),
        Kind::Removed => ("removed", "write.path", Effect::Write(path)),
    };
    let mut effects = vec![effect];
    // The path may no longer look as it did, as when it has become a link.
    if config.settings.review.chosen.get(key).is_none_or(|scope| *scope >= Scope::OutsideOrPrivate) {
        effects.push(Effect::Opaque(format!("a confined command {verb} this; it is put back unless this is allowed")));
    }
    let diff = change.diff.as_deref().unwrap_or("The content is private, and is not shown.");
    let input = json!({ "path": show(config, &change.path), "change": verb, "made_by": commands, "diff": diff });
    ToolCall::new(format!("{}#{number}", job.call.id), CHANGE_TOOL, input, effects)
}

/// Tells the person, and gives the words for the agent.
fn announce(gate: &Gate, config: &Config, done: &PutBack, why: &str) -> Option<String> {
    let explained = |notes: &[(PathBuf, String)]| {
        let notes: Vec<_> =
            notes.iter().map(|(path, note)| format!("{} ({})", show(config, path), one_line(note))).collect();
        (!notes.is_empty()).then(|| listed(&notes, 12))
    };
    let is_back = |path: &&PathBuf| !done.failed.iter().any(|(failed, _)| failed.starts_with(path));
    let back: Vec<_> = done.paths.iter().filter(is_back).map(|path| show(config, path)).collect();
    let back =
        (!back.is_empty()).then(|| format!("put back {}, which a confined command changed: {why}", listed(&back, 12)));
    let failed = explained(&done.failed).map(|paths| format!("could NOT put back {paths}."));
    let text = back.into_iter().chain(failed).reduce(|back, failed| format!("{back} It {failed}"))?;
    let way_back = done.batch.map(|id| format!(" `interlock undo {id}` makes the change again.")).unwrap_or_default();
    let aside = explained(&done.set_aside).map(|paths| format!(" No checkpoint can hold {paths}.")).unwrap_or_default();
    (gate.0.confiner.notify)(Notice::PutBack(format!("{text}{way_back}{aside}")));
    Some(format!(
        "Interlock {text} Other changes stand. Do not make that change another way; ask the user if you need it."
    ))
}

/// Puts back the sensitive changes of confined commands that nobody lived to judge, and gives the words for the agent.
/// This blocks.
pub(super) fn recover(gate: &Gate, config: &Config) -> Option<String> {
    match watch::recover(config) {
        Ok(recovered) => {
            let tell = |done| announce(gate, config, done, "the gate stopped before it could judge that.");
            recovered.iter().filter_map(tell).reduce(|all, next| format!("{all} {next}"))
        }
        Err(error) => Some(left_in_force(gate, &error.to_string())),
    }
}

fn left_in_force(gate: &Gate, why: &str) -> String {
    let text = format!("a confined command's changes were neither judged nor put back: {}", one_line(why));
    (gate.0.confiner.notify)(Notice::Warning(text.clone()));
    format!("Interlock: {text}. Stop, and tell the user.")
}

impl Gate {
    /// Puts back the sensitive changes of confined commands that nobody lived to judge, and gives the words for the agent.
    pub async fn put_back_unjudged(&self, situation: &Situation) -> Option<String> {
        let (gate, config) = (self.clone(), self.load_config(situation).await.ok()?);
        let recovered = off_runtime("putting changes back", move || recover(&gate, &config)).await;
        recovered.unwrap_or_else(|fault| Some(left_in_force(self, &fault.0)))
    }
}
