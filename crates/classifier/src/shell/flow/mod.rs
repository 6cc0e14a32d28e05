//! The tree to the commands that may run, each in every state that the shell could be in, and through wrappers.
//!
//! Nothing is judged here. Each command of the tree that is reached becomes one [`Command`].

mod builtins;
mod call;
mod output;
mod simple;
mod walk;
mod windows;
mod wrappers;

use std::rc::Rc;

use interlock_types::{Shell, ShellCommand};

pub(super) use self::call::{Call, assigned_name, without_gnu_prefix};
use self::walk::Walker;
use super::context::Context;
use super::expand::{Arg, Cause, Data, Lookup, Sources, World};
use super::syntax::Fidelity;
use crate::place::Target;
use crate::wildcard::any_matches;

/// One command in one state of the shell.
#[derive(Debug)]
pub(super) struct Command {
    /// Stands for its output in [`Sources`].
    pub(super) id: usize,
    pub(super) source: Rc<str>,
    /// The state before it.
    pub(super) world: World,
    /// Whether it is in the lines that the host runs first.
    pub(super) in_prefix: bool,
    /// Whether `&` starts it, or something that holds it.
    pub(super) in_background: bool,
    pub(super) lookups: Vec<Lookup>,
    /// Why bash may find more or fewer words in it than we did.
    pub(super) word_count: Option<Cause>,
    pub(super) redirects: Vec<Redirect>,
    pub(super) assignments: Vec<Arg>,
    pub(super) body: Body,
    /// What may be in its output.
    pub(super) output: Sources,
}

#[derive(Debug)]
pub(super) enum Body {
    /// A whole text, whose commands follow.
    Text(Fidelity),
    /// `( )` or `{ }`, whose commands follow.
    Group,
    /// A loop, a condition or the like, which is followed only roughly, for the reason given.
    Rough(&'static str),
    /// Only assignments or redirects.
    Empty,
    Bash(Invocation),
    PowerShell(Invocation),
}

#[derive(Debug)]
pub(super) enum Redirect {
    /// A heredoc or herestring.
    Text,
    /// One descriptor made a copy of another, or closed.
    Copy {
        descriptor: Option<u32>,
        operator: &'static str,
        other: Arg,
    },
    /// `id` stands for the file's content in [`Sources`].
    Read {
        descriptor: Option<u32>,
        file: Arg,
        id: usize,
    },
    Write {
        descriptor: Option<u32>,
        file: Arg,
        truncates: bool,
    },
}

/// A program, builtin or function with its arguments.
#[derive(Debug)]
pub(super) struct Invocation {
    pub(super) program: Arg,
    pub(super) args: Vec<Arg>,
    /// With the command's own assignments.
    pub(super) world: World,
    pub(super) input: Input,
    /// Whether the agent's text has by now assigned a variable that is not known to be harmless.
    pub(super) after_assignment: bool,
    pub(super) kind: Kind,
    /// What it runs in turn, as `sudo` and `find -exec` do.
    pub(super) started: Vec<Invocation>,
    /// What it hands to PowerShell or `cmd`. Only alarms look at these.
    pub(super) windows_commands: Vec<Command>,
}

#[derive(Debug)]
pub(super) enum Kind {
    Program,
    /// Only runs another command, or a text whose commands are listed by themselves.
    Wrapper {
        assignments: Vec<Arg>,
        values: Vec<Arg>,
    },
    /// Its body's commands are listed by themselves.
    Function {
        is_fork_bomb: bool,
    },
    /// `cd`, `pushd` or `popd`, and where it leads if that is known.
    ChangeFolder(Option<Destination>),
    /// Another builtin that changes the shell's own state.
    Builtin,
}

#[derive(Debug)]
pub(super) struct Destination {
    pub(super) target: Target,
    /// Whether removing `..` by text, as bash first tries to, leads where the disk does.
    pub(super) is_unambiguous: bool,
}

/// What a command gets on its standard input.
#[derive(Debug, Clone, Default)]
pub(super) struct Input {
    pub(super) data: Data,
    /// True only when it is sure to be a pipe.
    pub(super) is_pipe: bool,
}

impl Invocation {
    pub(super) fn call(&self) -> Call<'_> {
        Call::new(&self.program, &self.args, &self.world, &self.input)
    }

    /// The command that it only times, or runs with harmless variables, as `timeout 60 npm test` does.
    pub(super) fn behind_timer(&self) -> Option<&Self> {
        let [inner] = self.started.as_slice() else { return None };
        let own = self.args.iter().take(self.args.len().saturating_sub(inner.args.len() + 1));
        let is_plain = |arg: &Arg| {
            let text = arg.text();
            !text.starts_with('-')
                || any_matches("-k -s -p --signal* --kill-after* --foreground --preserve-status", text)
                || self.program.text() == "nice"
        };
        (any_matches("timeout time nice env", self.program.text()) && own.clone().all(is_plain)).then_some(inner)
    }

    /// This one and all that it starts, the innermost first.
    pub(super) fn all(&self) -> Vec<&Self> {
        self.started.iter().flat_map(Self::all).chain([self]).collect()
    }
}

/// The commands that may run, in order. Those in a substitution or a nested shell come before the one that holds them.
pub(super) fn follow<'a>(context: &'a Context<'a>, command: &ShellCommand) -> Vec<Command> {
    let (mut walker, world) = (Walker::new(context), World::new(context.place, command.runs_in_cwd));
    if command.shell != Shell::Bash {
        walker.run_powershell(&command.text, world);
        return walker.commands;
    }
    let mut worlds = vec![world];
    if let Some(prefix) = &command.prefix {
        walker.in_prefix = true;
        worlds = walker.run_text(&prefix.as_str().into(), worlds, &Input::default()).0;
        // The two are joined by a line break, which a backslash would undo.
        if let Some(world) = worlds.first().filter(|_| prefix.ends_with('\\')) {
            walker.note(Body::Rough("it ends in a backslash"), world);
        }
        walker.in_prefix = false;
    }
    walker.run_text(&command.text.as_str().into(), worlds, &Input::default());
    walker.commands
}

/// The same for a text that another program hands to a shell, such as a package script.
pub(super) fn follow_text<'a>(context: &'a Context<'a>, text: &str, world: World) -> Vec<Command> {
    let mut walker = Walker::new(context);
    walker.run_text(&text.into(), vec![world], &Input::default());
    walker.commands
}
