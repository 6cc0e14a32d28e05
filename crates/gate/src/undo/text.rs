//! Checkpoints as a person or an agent reads them. Every name is spelled out, so none can pass for a line of ours.

use interlock_checkpoint::{Batch, Change, Id, Kind, Plan, Subject};
use interlock_types::text::{listed, one_line, shorten, visible};

use crate::Config;

const ASSUMED_END: &str = "Warning: this batch's end was not recorded, so it may hold changes of your own.";

/// The line about what a batch destroyed, if it did.
pub(super) fn loss(id: Id, saved: &[String], unsaved: &[String]) -> Option<String> {
    let [saved, unsaved] = [saved, unsaved].map(|names| visible(&listed(names, 4)).into_owned());
    let way_back = format!("uncommitted work was lost: {saved}. `interlock undo {id}` puts it back");
    match (saved.is_empty(), unsaved.is_empty()) {
        (true, true) => None,
        (false, true) => Some(format!("{way_back}.")),
        (false, false) => Some(format!("{way_back}, but not {unsaved}, which no checkpoint holds.")),
        (true, false) => Some(format!("no checkpoint holds what was removed: {unsaved}.")),
    }
}

pub(crate) fn name(config: &Config, subject: &Subject) -> String {
    match subject {
        Subject::Path(path) => config.context.show(path),
        Subject::Ref(name) => visible(name).into_owned(),
    }
}

/// The batch's number, time and commands.
pub fn headline(batch: &Batch, width: usize) -> String {
    let local = |time: jiff::Timestamp| time.to_zoned(jiff::tz::TimeZone::system()).strftime("%m-%d %H:%M").to_string();
    let time = jiff::Timestamp::try_from(batch.time).map(local).unwrap_or_default();
    format!("{}  {time}  {}", batch.id, shorten(&one_line(&batch.commands.join("; ")), width))
}

/// The first few things that it changed.
pub fn changes(config: &Config, batch: &Batch, most: usize) -> String {
    let describe = |change: &Change| {
        let sign = match change.kind {
            Kind::Added => '+',
            Kind::Changed => '~',
            Kind::Removed => '-',
        };
        format!("{sign}{}", name(config, &change.subject))
    };
    listed(&batch.changes.iter().map(describe).collect::<Vec<_>>(), most)
}

/// A line for every path, however many: one of them may hold an edit that the person made while a command ran.
pub fn steps(config: &Config, plan: &Plan, is_done: bool) -> Vec<String> {
    let step = |change: &Change| {
        let verb = match (&change.kind, is_done) {
            (Kind::Added, true) => "removed ",
            (Kind::Added, false) => "remove ",
            (_, true) => "restored",
            (_, false) => "restore",
        };
        format!("{verb} {}", name(config, &change.subject))
    };
    let verb = if is_done { "skipped " } else { "skip   " };
    let skipped =
        plan.skipped.iter().map(|(subject, why)| format!("{verb} {}: {}", name(config, subject), one_line(why)));
    let warning = plan.end_is_assumed.then(|| ASSUMED_END.to_owned());
    plan.put_back.iter().map(step).chain(skipped).chain(warning).collect()
}

/// What the agent is told of an undo.
pub fn for_agent(config: &Config, plan: &Plan) -> String {
    let names: Vec<_> = plan.put_back.iter().map(|change| name(config, &change.subject)).collect();
    format!(
        "The user undid earlier changes. These were put back as they were before: {}. Read them again before you rely \
        on them, and do not redo the changes unless asked.",
        listed(&names, 200)
    )
}
