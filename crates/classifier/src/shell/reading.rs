//! Takes one command through the stages, and adds up what they say.

use interlock_types::{CommandPart, Route, Scope, ShellCommand};

use super::alarms;
use super::context::Context;
use super::facts::{self, Lead};
use super::flow::{self, Body, Command};
use super::needs::{self, Needed};
use super::proof::{Doubt, Proof, Prover, ShellRules, Verdict};
use crate::git;
use crate::place::Place;
use crate::search::Budget;
use crate::touch::Touch;

const MAX_PARTS: usize = 100;

/// What one command comes to.
pub(crate) struct Reading {
    /// The only way to a route other than review.
    verdict: Verdict,
    pub(crate) touch: Touch,
    pub(crate) floor: Option<String>,
    /// Whether a limit left part of it unread, so that it may hide a floor.
    pub(crate) incomplete: bool,
    pub(crate) parts: Vec<CommandPart>,
    pub(crate) leads: Vec<Lead>,
    pub(crate) may_write_ignore_file: bool,
    /// Whether it has only searches of files and proven parts. Git is left out, since it may read its own copies.
    pub(crate) is_search: bool,
}

impl Reading {
    pub(crate) fn route(&self) -> Route {
        route(&self.verdict)
    }

    /// Why it is neither proven nor trusted.
    pub(crate) fn doubt(&self) -> Option<String> {
        self.verdict.as_ref().err().map(Doubt::to_string)
    }
}

fn route(verdict: &Verdict) -> Route {
    match verdict {
        Ok(proof) if proof.rests_on_trust() => Route::Trusted,
        Ok(_) => Route::Proven,
        Err(_) => Route::Review,
    }
}

impl ShellRules {
    pub(crate) fn read(&self, place: &Place, written: &ShellCommand, budget: Budget<'_>) -> Reading {
        let context = Context::new(place, written, budget);
        let (commands, prover) = (flow::follow(&context, written), Prover { context: &context, rules: self });
        prover.read_all(written, &commands, &commands.iter().map(|command| prover.command(command)).collect::<Vec<_>>())
    }

    /// The same, with what the command needs if it is to be reviewed.
    pub(crate) fn assess(&self, place: &Place, written: &ShellCommand, budget: Budget<'_>) -> (Reading, Needed) {
        let context = Context::new(place, written, budget);
        let (commands, prover) = (flow::follow(&context, written), Prover { context: &context, rules: self });
        let verdicts: Vec<_> = commands.iter().map(|command| prover.command(command)).collect();
        let reading = prover.read_all(written, &commands, &verdicts);
        // Trouble with git that only this look meets is no reason for the review.
        let trouble = git::take_trouble();
        let needs = if reading.verdict.is_ok() {
            Needed::default()
        } else {
            needs::assess(prover, written, &commands, &verdicts)
        };
        git::restore_trouble(trouble);
        (reading, needs)
    }
}

impl Prover<'_> {
    pub(super) fn read_all(self, written: &ShellCommand, commands: &[Command], verdicts: &[Verdict]) -> Reading {
        let (context, prover) = (self.context, self);
        context.limits.renew_steps();
        let raised = alarms::raise(prover, commands, verdicts);
        let leads = facts::leads(context, commands, verdicts);

        let (mut touch, mut floor, mut parts) = (Touch::default(), None, Vec::new());
        // What is wrong with a command's own words says more than what is wrong with the syntax around it.
        let (mut of_words, mut of_syntax) = (Vec::new(), Vec::new());
        for ((command, verdict), found) in commands.iter().zip(verdicts).zip(raised.found) {
            let (touched, floored) = found.into_parts();
            let verdict = with_alarms(verdict.clone(), &touched, floored.as_ref(), command);
            if !command.world.is_unlikely {
                touch.absorb(touched);
                floor = floor.or(floored);
            }
            let is_syntax = matches!(command.body, Body::Text(_) | Body::Rough(_));
            if !is_syntax && (verdict.is_err() || !matches!(command.body, Body::Group)) {
                add_part(&mut parts, &command.source, &verdict);
            }
            let blame = |why| if command.in_prefix { Doubt::InPrefix(Box::new(why)) } else { why };
            if is_syntax && !command.in_prefix { &mut of_syntax } else { &mut of_words }.push(verdict.map_err(blame));
        }
        let coverage = prover.coverage();
        coverage.clone().err().into_iter().for_each(|limit| touch.unsettle(limit.to_string()));
        let incomplete = coverage.is_err();
        let verdict = Proof::all([prover.setting(written), coverage].into_iter().chain(of_words).chain(of_syntax));
        let only_searches = |(command, verdict): (&Command, &Verdict)| match &command.body {
            Body::Bash(run) if run.call().is("grep egrep fgrep rg ag ack") => true,
            Body::Bash(run) => run.call().name != "git" && route(verdict) == Route::Proven,
            body => !matches!(body, Body::PowerShell(_)),
        };
        let (is_search, may_write_ignore_file) =
            (commands.iter().zip(verdicts).all(only_searches), raised.may_write_ignore_file);
        Reading { verdict, touch, floor, incomplete, parts, leads, may_write_ignore_file, is_search }
    }
}

/// An alarm ends a proof that rests on trust, and may give a better reason than the doubt.
fn with_alarms(verdict: Verdict, touch: &Touch, floor: Option<&String>, command: &Command) -> Verdict {
    let concern = || touch.concerns(Scope::Always).next();
    let alarm = match floor {
        _ if touch.private.is_some() => concern(),
        None if verdict.is_ok() => concern(),
        floor => floor,
    };
    let verdict = alarm.map_or(verdict, |why| Err(why.as_str().into()));
    verdict.map_err(|why| if command.world.is_unlikely { Doubt::IfCdFails(why.into()) } else { why })
}

/// A command that is reached in several states is shown once, with its worst verdict.
fn add_part(parts: &mut Vec<CommandPart>, source: &str, verdict: &Verdict) {
    let part = || {
        let reason = verdict.as_ref().map_or_else(Doubt::to_string, |proof| proof.explanation().to_owned());
        let mut part = CommandPart::new(source.to_owned(), route(verdict), reason);
        part.cause = verdict.as_ref().err().and_then(Doubt::part_cause);
        part
    };
    let has_room = parts.len() < MAX_PARTS;
    match parts.iter_mut().find(|known| known.text == source) {
        Some(known) if known.route < route(verdict) => *known = part(),
        None if has_room => parts.push(part()),
        _ => {}
    }
}
