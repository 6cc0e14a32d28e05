//! The rights that a command needs, or why it can't do its job in the sandbox at all.
//!
//! This is a hint, so it guesses: a wrong guess wastes a review, or makes the command fail in the sandbox. The one
//! exception is [`git::additive`], which decides who gets the real `.git` to write.

mod addresses;
mod git;
mod header;
mod inline_code;
mod paths;
mod registries;
mod survey;

use std::path::Path;

use interlock_types::text::listed;
use interlock_types::{Endpoint, Exit, Findings, GitWork, Needs, Right, Rights, ShellCommand};

pub(crate) use self::header::{asks_to_leave, asks_to_see_secrets};
use self::survey::Survey;
use super::flow::{Body, Command};
use super::programs::wants::Want;
use super::proof::{Prover, Verdict};
use crate::place::Place;

/// One thing that a word or a program calls for.
#[derive(PartialEq)]
enum Need {
    Want(Want),
    Right(Right),
    /// A port of this machine, which may be that of a server that the command starts.
    Port(Endpoint),
    Exit(Exit),
}

/// What a whole command needs.
#[derive(Default)]
pub(crate) struct Needed {
    needs: Option<Needs>,
    exit: Option<Exit>,
    /// Those that the agent's own text names, so that no rule for rights excuses them.
    named: Rights,
    /// Those that its scripts name.
    implied: Rights,
    /// Those of `# needs:`.
    asked: Rights,
    is_reviewed: bool,
    code: Vec<String>,
    git: Option<GitWork>,
    sent_back: Option<String>,
}

/// For a command that is not proven.
pub(super) fn assess(prover: Prover<'_>, written: &ShellCommand, commands: &[Command], verdicts: &[Verdict]) -> Needed {
    let is_proven = |verdict: &Verdict| verdict.as_ref().is_ok_and(|proof| !proof.rests_on_trust());
    let parts = || commands.iter().zip(verdicts);
    // The host's prefix runs outside the sandbox, where it could run what a confined command wrote.
    let is_plain_host =
        prover.setting(written).is_ok() && parts().all(|(command, verdict)| !command.in_prefix || is_proven(verdict));
    if !is_plain_host || prover.coverage().is_err() {
        return Needed::default();
    }
    let open = || parts().filter(|(command, verdict)| !is_proven(verdict) || may_reach_out(command)).map(|it| it.0);
    let is_asked_out = asks_to_leave(&written.text).is_some();
    let asked = header::asked_rights(&written.text);
    let is_plain = !is_asked_out && asked.as_ref().is_ok_and(Vec::is_empty);
    if is_plain && open().any(git::additive::is_named) && git::additive::is_all(prover, written) {
        let git = Some(GitWork { is_direct: true, ..GitWork::default() });
        return Needed { needs: Some(Needs::Sandbox), git, ..Needed::default() };
    }
    let (place, mut needed) = (prover.context.place, Survey::of(prover.context, open()).needed());
    match asked {
        _ if is_asked_out => (needed.needs, needed.exit, needed.sent_back) = (None, Some(Exit::Asked), None),
        Ok(asked) => needed.asked = asked.into_iter().map(|right| spelled(place, right)).collect(),
        Err(why) => {
            needed.needs = Some(Needs::Rewriting);
            needed.sent_back = Some(format!("its `# needs:` line can't be read: {why}."));
        }
    }
    needed
}

fn spelled(place: &Place, right: Right) -> Right {
    let real = |typed: &str| {
        let in_home = ["$HOME/", "${HOME}/"].iter().find_map(|start| typed.strip_prefix(start));
        place.spell(
            &in_home.map_or_else(|| place.typed_target(typed), |it| place.target_from(&place.home, Path::new(it))).real,
        )
    };
    match right {
        Right::Read(typed) => Right::Read(real(&typed)),
        Right::Write(typed) => Right::Write(real(&typed)),
        other => other,
    }
}

/// A proven command stays in the project, unless it asks the forge or reads what is installed.
fn may_reach_out(command: &Command) -> bool {
    let Body::Bash(run) = &command.body else { return false };
    let is_far = |text: &str| text.starts_with('/') || text.contains("..");
    command.in_background || run.program.text() == "gh" || run.call().texts().any(is_far)
}

impl Needed {
    fn is_sandboxed(&self) -> bool {
        self.needs == Some(Needs::Sandbox) && self.named.is_empty() && self.implied.is_empty() && !self.is_reviewed
    }

    fn split(&mut self, outside: &[String], code: &[String]) {
        self.needs = Some(Needs::Rewriting);
        self.sent_back = Some(format!(
            "it mixes the project's code ({}), which runs in the sandbox, with a part that must run outside ({}). \
             Make them separate calls. Only if they can't be parted, make `# unconfined: REASON` the first line.",
            listed(code, 3),
            listed(outside, 3)
        ));
    }

    /// Puts it into the findings, with the rights that no standing rule covers calling for a review.
    pub(crate) fn report(self, place: &Place, findings: &mut Findings) {
        let Self { needs, exit, named, implied, asked, is_reviewed, code, git, sent_back } = self;
        (findings.needs, findings.exit) = (needs.unwrap_or(Needs::More), exit);
        (findings.project_code, findings.sent_back) = (code, sent_back);
        findings.is_beyond_rules = matches!(exit, Some(Exit::Asked | Exit::Server));
        if findings.needs != Needs::Sandbox {
            return;
        }
        let is_ruled = |right: &Right| place.is_ruled(right);
        findings.is_beyond_rules = !asked.iter().all(is_ruled);
        let is_reviewed = is_reviewed || !named.is_empty() || !implied.iter().all(is_ruled);
        findings.rights =
            named.into_iter().chain(implied).chain(asked).chain(git.as_ref().map(|_| Right::Git)).collect();
        findings.is_beyond_rules |= place.could_leak(&findings.rights);
        findings.git = git;
        if is_reviewed || findings.is_beyond_rules {
            findings.needs = Needs::Rights;
            findings.facts.extend(place.standing_fact());
        }
    }
}
