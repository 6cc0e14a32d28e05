//! `trustedCommands`: commands that the person vouches for.

use super::{Ground, Proof, Prover};
use crate::shell::flow::{Body, Command, Invocation, Kind};
use crate::shell::syntax::{Piece, Word, strict};

/// Each entry's words, and whether more may follow.
pub(super) struct Trusted(Vec<(Vec<String>, bool)>);

impl Trusted {
    pub(super) fn new(entries: &[String]) -> Self {
        Self(entries.iter().filter_map(|entry| parse(entry)).collect())
    }
}

fn parse(entry: &str) -> Option<(Vec<String>, bool)> {
    let fixed = entry.strip_suffix(" *").unwrap_or(entry);
    let script = strict::parse(fixed).ok()?;
    let [step] = script.0.as_slice() else { return None };
    let [command] = step.pipeline.as_slice() else { return None };
    let text = |word: &Word| {
        let pieces = word.0.iter().map(|piece| match piece {
            Piece::Bare(text) | Piece::Quoted(text) => Some(text.as_str()),
            _ => None,
        });
        pieces.collect::<Option<String>>()
    };
    let words: Vec<_> = command.words.iter().map(text).collect::<Option<_>>()?;
    (command.redirects.is_empty() && !words.is_empty()).then_some((words, fixed.len() < entry.len()))
}

impl Prover<'_> {
    /// A trusted wrapper vouches for the command that it starts. The alarms still look at both.
    pub(super) fn trust(self, invocation: &Invocation) -> Option<Proof> {
        let call = invocation.call();
        let given = || [call.program].into_iter().chain(call.args);
        let matches = |(words, admits_more): &(Vec<String>, bool)| {
            let count = call.args.len() + 1;
            (count == words.len() || (*admits_more && count > words.len()))
                && given().zip(words).all(|(arg, word)| arg.text() == word && arg.pattern.is_none())
        };
        let is_behind = || invocation.behind_timer().is_some_and(|inner| self.trust(inner).is_some());
        (self.rules.trusted.0.iter().any(matches) || is_behind()).then(|| self.vouch(invocation))?
    }

    /// The proof of a command whose words an `allow` rule matches. It holds where a trusted command's would.
    pub(in crate::shell) fn allow(self, command: &Command) -> Option<Proof> {
        let Body::Bash(invocation) = &command.body else { return None };
        let is_exact = [&invocation.program].into_iter().chain(&invocation.args).all(|arg| arg.value.exact().is_ok());
        let is_program = matches!(invocation.kind, Kind::Program | Kind::Wrapper { .. });
        (is_exact && is_program && self.surroundings(command).is_ok()).then(|| self.vouch(invocation))?
    }

    fn vouch(self, invocation: &Invocation) -> Option<Proof> {
        let (call, place) = (invocation.call(), self.context.place);
        let sets_nothing_risky = |run: &&Invocation| match &run.kind {
            Kind::Wrapper { assignments, .. } => {
                assignments.iter().all(|word| super::builtins::assignment(word, false).is_ok())
            }
            _ => true,
        };
        let is_trusted = !invocation.after_assignment
            && invocation.behind_timer().is_none_or(|inner| self.vouch(inner).is_some())
            && invocation.all().iter().all(sets_nothing_risky)
            && call.world.cwd.as_ref().is_some_and(|cwd| place.contains(&cwd.real))
            && (call.program.text().contains('/')
                || self.rules.environment.check_program(place, call.program.text(), call.world).is_ok());
        is_trusted.then_some(Proof(Ground::Trusted))
    }
}
