//! `trustedCommands`: commands that the person vouches for.

use super::Analysis;
use super::command::Call;
use super::syntax::{Lowering, Piece, Word};

/// Each entry's words, and whether more may follow.
pub(super) struct Trusted(Vec<(Vec<String>, bool)>);

impl Trusted {
    pub(super) fn new(entries: &[String]) -> Self {
        Self(entries.iter().filter_map(|entry| parse(entry)).collect())
    }
}

fn parse(entry: &str) -> Option<(Vec<String>, bool)> {
    let fixed = entry.strip_suffix(" *").unwrap_or(entry);
    let mut lowering = Lowering::new();
    let script = lowering.script(fixed);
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
    (lowering.doubt.is_none() && command.redirects.is_empty() && !words.is_empty())
        .then_some((words, fixed.len() < entry.len()))
}

impl Analysis<'_> {
    pub(super) fn is_trusted(&self, call: Call<'_>) -> bool {
        let given = || [call.program].into_iter().chain(call.args);
        let matches = |(words, admits_more): &(Vec<String>, bool)| {
            let count = call.args.len() + 1;
            (count == words.len() || (*admits_more && count > words.len()))
                && given().zip(words).all(|(arg, word)| arg.text == *word && arg.pattern.is_none())
        };
        self.rules.trusted.0.iter().any(matches)
            && !self.has_assigned
            && given().all(super::expand::Arg::is_known)
            && call.world.cwd.as_ref().is_some_and(|cwd| self.place.contains(&cwd.real))
            && (call.program.text.contains('/')
                || self.rules.environment.check_program(self.place, call.name, call.world).is_ok())
    }
}
