//! Whether a command can do its job in the sandbox.
//!
//! This is a hint, so it guesses: a wrong guess wastes a review, or makes the command fail in the sandbox. The one
//! exception is [`git::additive`], which decides who gets a writable `.git`.

mod git;
mod inline_code;
mod leave;
mod paths;
mod survey;

use interlock_types::{Needs, ShellCommand};

pub(crate) use self::leave::asks_to_leave;
use super::flow::{Body, Command};
use super::proof::{Prover, Verdict};

/// For a command that is not proven.
pub(super) fn assess(prover: Prover<'_>, written: &ShellCommand, commands: &[Command], verdicts: &[Verdict]) -> Needs {
    let is_proven = |verdict: &Verdict| verdict.as_ref().is_ok_and(|proof| !proof.rests_on_trust());
    let parts = || commands.iter().zip(verdicts);
    // The host's prefix runs outside the sandbox, where it could run what a confined command wrote.
    let is_plain_host =
        prover.setting(written).is_ok() && parts().all(|(command, verdict)| !command.in_prefix || is_proven(verdict));
    let open = || {
        let open = parts().filter(|(command, verdict)| !is_proven(verdict) || may_reach_out(command));
        open.map(|(command, _)| command)
    };
    match () {
        () if !is_plain_host || prover.coverage().is_err() || asks_to_leave(&written.text).is_some() => Needs::More,
        () if survey::is_local(prover.context, open()) => Needs::Sandbox,
        () if open().any(git::additive::is_named) && git::additive::is_all(prover, written) => Needs::SandboxWithGit,
        () => Needs::More,
    }
}

/// A proven command stays in the project, unless it asks the forge or reads what is installed.
fn may_reach_out(command: &Command) -> bool {
    let Body::Bash(run) = &command.body else { return false };
    let is_far = |text: &str| text.starts_with('/') || text.contains("..");
    command.in_background || run.program.text() == "gh" || run.call().texts().any(is_far)
}
