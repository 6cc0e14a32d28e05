//! Exact commands to `Result<Proof, Doubt>`. If this folder is wrong, a call gets through.
//!
//! A [`Proof`] can be made only here. That of a command is put together from one for each of its parts: every word,
//! every folder that a glob lists, every redirect and assignment, the form of the call, and every path that it opens.

mod access;
mod builtins;
#[cfg(all(test, target_os = "linux"))]
mod differential;
mod doubt;
mod environment;
mod flags;
mod git_output;
mod other_shells;
mod programs;
mod readers;
mod trusted;

use interlock_types::text::shorten;
use interlock_types::{Settings, Shell, ShellCommand};

pub(super) use self::doubt::Doubt;
use self::environment::Environment;
pub(super) use self::environment::is_harmless_variable;
pub(crate) use self::programs::GitFeature;
use self::programs::Program;
pub(super) use self::readers::Usage;
use self::trusted::Trusted;
use super::context::Context;
use super::expand::{Arg, Cause, World};
use super::flow::{Body, Call, Command, Invocation, Kind, Redirect};
use super::syntax::Fidelity;
use crate::place::Place;

/// Evidence that something is harmless, or that the person vouched for it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Proof(Ground);

pub(super) type Verdict = Result<Proof, Doubt>;

/// The most that a proven command does, from the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ground {
    /// A part that does nothing by itself, such as a word that is known exactly.
    Inert,
    SetsVariable,
    ChangesShell,
    OpensNothing,
    LooksForProgram,
    PrintsVersion,
    Lists,
    Reads,
    ReadsRepository,
    ReadsForge,
    Trusted,
}

const INERT: Verdict = Ok(Proof(Ground::Inert));

impl Proof {
    /// The proof of a whole, which exists only if each part has one. Otherwise the first doubt.
    pub(super) fn all(parts: impl IntoIterator<Item = Verdict>) -> Verdict {
        parts.into_iter().try_fold(Self(Ground::Inert), |whole, part| Ok(Self(whole.0.max(part?.0))))
    }

    pub(super) fn rests_on_trust(self) -> bool {
        self.0 == Ground::Trusted
    }

    pub(super) fn explanation(self) -> &'static str {
        match self.0 {
            Ground::Inert => "does nothing",
            Ground::SetsVariable => "sets a harmless variable",
            Ground::ChangesShell => "changes only the shell's own state",
            Ground::OpensNothing => "opens no file",
            Ground::LooksForProgram => "only looks for a program",
            Ground::PrintsVersion => "only prints a version",
            Ground::Lists => "only lists names in the project",
            Ground::Reads => "only reads files in the project",
            Ground::ReadsRepository => "only reads the project's own repository",
            Ground::ReadsForge => "only reads about the project's own repository",
            Ground::Trusted => "matches trustedCommands",
        }
    }
}

/// What proofs need from the settings and the environment.
pub(crate) struct ShellRules {
    environment: Environment,
    trusted: Trusted,
    proves: bool,
    tables: Vec<&'static [Program]>,
}

impl ShellRules {
    pub(crate) fn new(place: &Place, settings: &Settings) -> Self {
        Self {
            environment: Environment::new(place),
            trusted: Trusted::new(&settings.trusted_commands),
            proves: settings.prove_shell_commands,
            tables: programs::TABLES.to_vec(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Prover<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) rules: &'a ShellRules,
}

impl Prover<'_> {
    /// That a plain bash runs the text, in a project, and that the settings allow proofs.
    pub(super) fn setting(self, command: &ShellCommand) -> Verdict {
        match () {
            () if command.shell != Shell::Bash => Err("PowerShell is never proven".into()),
            () if !self.rules.proves => Err("proveShellCommands is off".into()),
            () if self.context.place.project.is_none() => {
                Err("there is no project here, only the home folder or one above it".into())
            }
            () => command
                .unprovable
                .clone()
                .or_else(|| {
                    (command.may_not_be_bash && !other_shells::reads_alike_in_zsh(&command.text))
                        .then(|| "the shell may not be bash, and others read this command differently".to_owned())
                })
                .or_else(|| self.rules.environment.alters_bash.clone())
                .or_else(|| self.context.place.check_host_shell().err())
                .map_or(INERT, |why| Err(why.into())),
        }
    }

    /// That no limit cut the list of commands short.
    pub(super) fn coverage(self) -> Verdict {
        self.context.limits.exceeded().map_or(INERT, |limit| Err(limit.into()))
    }

    pub(super) fn command(self, command: &Command) -> Verdict {
        Proof::all([
            self.surroundings(command),
            match &command.body {
                Body::Text(Fidelity::Exact) | Body::Group | Body::Empty => INERT,
                Body::Text(Fidelity::Guess(why)) | Body::Rough(why) => Err((*why).into()),
                Body::Bash(invocation) => self.invocation(invocation, command.in_prefix),
                Body::PowerShell(_) => Err("PowerShell is never proven".into()),
            },
        ])
    }

    /// Whether the command is proven without `trustedCommands`.
    pub(super) fn proves(self, command: &Command) -> bool {
        self.command(command).is_ok_and(|proof| !proof.rests_on_trust())
    }

    /// Whether a program's name stands for one outside the project.
    pub(super) fn finds_outside(self, name: &str, world: &World) -> bool {
        self.rules.environment.check_program(self.context.place, name, world).is_ok()
    }

    /// All of a command but its body.
    pub(super) fn surroundings(self, command: &Command) -> Verdict {
        // No `..` here, so that a new field can't be left out of the proof.
        let Command {
            id: _,
            source: _,
            output: _,
            body: _,
            // The strict parser refuses `&`.
            in_background: _,
            world,
            in_prefix,
            lookups,
            word_count,
            redirects,
            assignments,
        } = command;
        Proof::all([
            word_count.as_ref().map_or(INERT, |cause| Err(cause.into())),
            Proof::all(lookups.iter().map(|lookup| self.lookup(lookup))),
            Proof::all(redirects.iter().map(|redirect| self.redirect(redirect, world))),
            Proof::all(assignments.iter().map(|assignment| builtins::assignment(assignment, *in_prefix))),
        ])
    }

    fn redirect(self, redirect: &Redirect, world: &World) -> Verdict {
        let is_output = |descriptor: &Option<u32>| matches!(descriptor, None | Some(1 | 2));
        match redirect {
            Redirect::Read { descriptor: None | Some(0), file, id: _ } => self.opens(&access::read(file, world)),
            Redirect::Copy { descriptor, operator: ">&", other }
                if is_output(descriptor) && matches!(other.value.exact(), Ok("1" | "2")) =>
            {
                INERT
            }
            Redirect::Write { descriptor, file, truncates: _ } if is_output(descriptor) => match file.value.exact() {
                Ok("/dev/null") => INERT,
                Ok(_) => Err(format!(
                    "it writes to {}",
                    self.context.place.show(&self.context.guess(&file.value, world).real)
                )
                .into()),
                Err(cause) => Err(cause.into()),
            },
            Redirect::Text => Err("it has a heredoc or herestring".into()),
            _ => Err("it redirects an unusual descriptor".into()),
        }
    }

    fn invocation(self, invocation: &Invocation, in_prefix: bool) -> Verdict {
        let call = invocation.call();
        let words = Proof::all([call.program].into_iter().chain(call.args).map(|arg| exact(arg, call)))?;
        let action = match &invocation.kind {
            Kind::Function { .. } => Err("it calls a function".into()),
            Kind::ChangeFolder(destination) => self.change_folder(call, destination.as_ref()),
            Kind::Builtin => self.builtin(call, in_prefix),
            Kind::Program if invocation.started.is_empty() => {
                self.program(call).or_else(|why| self.trust(invocation).ok_or(why))
            }
            Kind::Program | Kind::Wrapper { .. } => self
                .trust(invocation)
                .ok_or_else(|| self.program(call).err().unwrap_or_else(|| "it runs another command".into())),
        };
        Proof::all([Ok(words), action])
    }

    /// A program from the tables, under every way in which it could read its arguments.
    fn program(self, call: Call<'_>) -> Verdict {
        let holds =
            |usage: Usage| Proof::all([usage.form].into_iter().chain(usage.opens.iter().map(|path| self.opens(path))));
        let usage = self.usage(call);
        let has_flag_as_text = usage.has_flag_as_text;
        let as_listed = holds(usage)?;
        let otherwise = if has_flag_as_text { holds(self.usage_doubting_arity(call)) } else { INERT };
        let otherwise = otherwise.map_err(|why| Doubt::IfArityIsWrong(why.into()));
        Proof::all([Ok(as_listed), otherwise])
    }
}

/// An exit status is only ever a number, which these builtins can do no harm with.
fn exact(arg: &Arg, call: Call<'_>) -> Verdict {
    match arg.value.exact() {
        Ok(_) => INERT,
        Err(Cause::ExitStatus)
            if matches!(call.program.text(), "echo" | "printf" | "test" | "[" | "true" | "false" | ":") =>
        {
            INERT
        }
        Err(cause) => Err(cause.into()),
    }
}

/// A word from the command, short enough for a reason.
pub(super) fn quoted(text: &str) -> String {
    shorten(text, 60).into_owned()
}
