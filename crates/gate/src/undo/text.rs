//! Checkpoints as a person or an agent reads them. Every name is spelled out, so none can pass for a line of ours.

use interlock_checkpoint::{Batch, Change, Id, Kind, Plan, Subject};
use interlock_types::text::{listed, one_line, shorten, visible};

use crate::Config;

/// The line about what a batch destroyed, if it did.
pub(super) fn loss(id: Id, saved: &[String], unsaved: &[String]) -> Option<String> {
    let [saved, unsaved] = [saved, unsaved].map(|names| visible(&listed(names, 4)).into_owned());
    let way_back = format!("uncommitted work was lost: {saved}. `interlock undo {id}` puts it back");
    match (saved.is_empty(), unsaved.is_empty()) {
        (true, true) => None,
        (false, true) => Some(format!("{way_back}.")),
        (false, false) => Some(format!("{way_back}, but not {unsaved}, which no checkpoint holds.")),
        (true, false) => Some(format!("no checkpoint holds what was removed or overwritten: {unsaved}.")),
    }
}

pub(crate) fn name(config: &Config, subject: &Subject) -> String {
    match subject {
        Subject::Path(path) => config.context.show(path),
        Subject::Move { from, to } => format!("{} (moved to {})", config.context.show(from), config.context.show(to)),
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
    let doubt = if batch.unattributed > 0 { " (may hold changes of your own)" } else { "" };
    listed(&batch.changes.iter().map(describe).collect::<Vec<_>>(), most) + doubt
}

/// Why an undo with no number left a batch alone. `program` is how the person starts one.
pub fn passed_over(config: &Config, batch: &Batch, program: &str) -> String {
    format!(
        "Batch {}\n  was refused, cut short or left running, so these changes may be yours: {}.\n  \
        `{program} undo {} --force` takes them back.",
        headline(batch, 60),
        listed(&batch.changes.iter().map(|change| name(config, &change.subject)).collect::<Vec<_>>(), 6),
        batch.id
    )
}

/// A line for every path, however many: one of them may hold an edit that the person made while a command ran.
pub fn steps(config: &Config, plan: &Plan, is_done: bool) -> Vec<String> {
    let step = |change: &Change| {
        if let Subject::Move { from, to } = &change.subject {
            let verb = if is_done { "moved   " } else { "move   " };
            return format!("{verb} {} back to {}", config.context.show(to), config.context.show(from));
        }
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
    let set_aside = plan.set_aside.iter().map(|(path, kept_at)| match is_done {
        true => {
            format!("set aside {}: it is in {} for 14 days", config.context.show(path), config.context.show(kept_at))
        }
        false => format!("set aside {}, which no checkpoint can hold", config.context.show(path)),
    });
    let not_covered =
        plan.not_covered.iter().map(|(it, why)| format!("not covered: {}: {}", name(config, it), one_line(why)));
    plan.put_back.iter().map(step).chain(set_aside).chain(skipped).chain(not_covered).collect()
}

/// What the agent is told of an undo.
pub fn for_agent(config: &Config, plan: &Plan) -> String {
    let mut names: Vec<_> = plan.put_back.iter().map(|change| name(config, &change.subject)).collect();
    names.extend(plan.set_aside.iter().map(|(path, _)| config.context.show(path)));
    format!(
        "The user undid earlier changes. These were put back as they were before: {}. Read them again before you rely \
        on them, and do not redo the changes unless asked.",
        listed(&names, 200)
    )
}
