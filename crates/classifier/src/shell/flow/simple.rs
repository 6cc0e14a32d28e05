//! Follows one simple command: its words, redirects and assignments, and then whatever it invokes.

use std::rc::Rc;

use super::walk::{Ran, Walker};
use super::{Body, Call, Command, Input, Invocation, Kind, Redirect, assigned_name};
use crate::shell::expand::{Arg, Data, Sources, World};
use crate::shell::proof::is_harmless_variable;
use crate::shell::syntax::{self, Piece, Word};

/// The builtins whose arguments may be assignments.
pub(super) const DECLARERS: &[&str] = &["export", "local", "declare", "typeset", "readonly"];

/// What following a call comes to.
pub(super) struct Followed {
    pub(super) kind: Kind,
    pub(super) started: Vec<Invocation>,
    pub(super) ran: Ran,
}

impl Followed {
    pub(super) fn new(kind: Kind, ran: Ran) -> Self {
        Self { kind, started: Vec::new(), ran }
    }
}

fn is_assignment(word: &Word) -> bool {
    matches!(word.0.first(), Some(Piece::Bare(text)) if assigned_name(text).is_some())
}

impl Walker<'_> {
    pub(super) fn run_simple(&mut self, written: &syntax::Command, world: World, input: &Input) -> Ran {
        let mut command = self.begin(written.source.clone(), Body::Empty, &world);
        let (assignments, words) =
            written.words.split_at(written.words.iter().take_while(|word| is_assignment(word)).count());
        let first = words.first().map(|word| word.0.as_slice());
        let declares = matches!(first, Some([Piece::Bare(name)]) if DECLARERS.contains(&name.as_str()));
        let words = self.expand(&mut command, words, |word| declares && is_assignment(word));
        let input = self.redirect(&mut command, &written.redirects, input);
        let mut inner = world.clone();
        for word in assignments {
            let assignment = self.expanding(&mut command, &inner, |expander| expander.expand_whole(word));
            self.assign(&assignment, &mut inner);
            command.assignments.push(assignment);
        }

        let mut ran = (vec![inner.clone().with_status(None)], Data::default());
        if let Some((invocation, after)) = self.invoke(words, inner, input, command.id) {
            (command.body, ran) = (Body::Bash(invocation), after);
            if !assignments.is_empty() {
                // Such assignments last only for their own command.
                ran.0.iter_mut().for_each(|after| after.variables = world.variables.clone());
            }
        }
        command.output = ran.1.sources.clone();
        self.commands.push(command);
        ran
    }

    /// Adds the redirects to the command, and gives its input after them.
    pub(super) fn redirect(&mut self, command: &mut Command, written: &[syntax::Redirect], input: &Input) -> Input {
        let mut input = input.clone();
        for &syntax::Redirect { descriptor, operator, ref target } in written {
            let is_text = operator.starts_with("<<");
            for file in self.expand(command, std::slice::from_ref(target), |_| is_text) {
                let is_descriptor = file.text().chars().all(|c| c.is_ascii_digit() || c == '-');
                command.redirects.push(match operator {
                    _ if is_text => {
                        input = Input { data: file.data(), is_pipe: false };
                        Redirect::Text
                    }
                    "<" => {
                        let id = self.new_id();
                        input = Input { data: Data::unknown(Sources::of(id)), is_pipe: false };
                        Redirect::Read { descriptor, file, id }
                    }
                    "<&" => Redirect::Copy { descriptor, operator, other: file },
                    ">&" if is_descriptor => Redirect::Copy { descriptor, operator, other: file },
                    _ => Redirect::Write { descriptor, file, truncates: !operator.ends_with(">>") && operator != "<>" },
                });
            }
        }
        input
    }

    pub(super) fn assign(&mut self, assignment: &Arg, world: &mut World) {
        let Some((name, appends)) = assigned_name(assignment.text()) else { return };
        let value = assignment.text().split_once('=').map(|(_, value)| Rc::new(assignment.value.part(value)));
        let is_harmless =
            !appends && value.as_ref().and_then(|it| it.exact().ok()).is_some_and(|it| is_harmless_variable(name, it));
        self.has_assigned |= !self.in_prefix && !is_harmless;
        world.set(name, Data { value: value.filter(|_| !appends), sources: assignment.sources.clone() });
    }

    /// Follows the words of the command with this `id`. `None` if there are none.
    pub(super) fn invoke(
        &mut self,
        words: Vec<Arg>,
        world: World,
        input: Input,
        id: usize,
    ) -> Option<(Invocation, Ran)> {
        let mut words = words.into_iter();
        let (program, args): (_, Vec<_>) = (words.next()?, words.collect());
        let (call, after_assignment) = (Call::new(&program, &args, &world, &input), self.has_assigned);
        let special = self.call_function(call).or_else(|| self.run_builtin(call)).or_else(|| self.unwrap(call, id));
        let Followed { kind, started, ran } = special.unwrap_or_else(|| {
            let output = Data { value: self.output(call).map(Rc::new), sources: Sources::of(id) };
            let ran = (vec![world.clone().with_status(None)], output);
            Followed { kind: Kind::Program, started: self.run_find_actions(call, id), ran }
        });
        let windows_commands = self.windows_commands(call);
        Some((Invocation { program, args, world, input, after_assignment, kind, started, windows_commands }, ran))
    }

    fn call_function(&mut self, call: Call<'_>) -> Option<Followed> {
        let body = self.functions.get(call.program.text())?.clone();
        if self.calls.iter().any(|(name, _)| name == call.name) {
            let is_fork_bomb = self.calls.last().is_some_and(|(name, forked)| name == call.name && *forked);
            return Some(Followed::new(Kind::Function { is_fork_bomb }, (vec![call.world.clone()], Data::default())));
        }
        self.calls.push((call.name.to_owned(), false));
        let ran = self.run(&body, vec![with_parameters(call.world, call.args)], call.input);
        self.calls.pop();
        Some(Followed::new(Kind::Function { is_fork_bomb: false }, ran))
    }
}

/// The world with `$1` to `$9` and `$@` set.
pub(super) fn with_parameters(world: &World, args: &[Arg]) -> World {
    let mut world = world.clone();
    for (number, arg) in (1..10).zip(args) {
        world.set(&number.to_string(), arg.data());
    }
    if let [only] = args {
        world.set("@", only.data());
    }
    world
}
