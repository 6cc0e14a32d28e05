//! Judges one simple command: by proof if it can, else by trust, else by searching it for trouble.

use interlock_types::Route;
use interlock_types::text::shorten;

use super::Analysis;
use super::expand::{Arg, UNKNOWN};
use super::syntax::{Command, Piece, Word, is_name};
use super::walk::{Flow, Ran};
use super::world::{Data, World};

/// A program and its arguments, about to run.
#[derive(Clone, Copy)]
pub(super) struct Call<'c> {
    /// Without any folder or `.exe`.
    pub(super) name: &'c str,
    pub(super) program: &'c Arg,
    pub(super) args: &'c [Arg],
    pub(super) world: &'c World,
    pub(super) input: &'c Flow,
}

impl<'c> Call<'c> {
    pub(super) fn new(words: &'c [Arg], world: &'c World, input: &'c Flow) -> Option<Self> {
        let (program, args) = words.split_first()?;
        let name = program.text.rsplit('/').next().unwrap_or_default();
        Some(Self { name: name.strip_suffix(".exe").unwrap_or(name), program, args, world, input })
    }

    /// Whether its name is in a list of names and `*` patterns.
    pub(super) fn is(&self, names: &str) -> bool {
        crate::wildcard::any_matches(names, self.name)
    }

    pub(super) fn texts(&self) -> impl DoubleEndedIterator<Item = &'c str> + Clone + use<'c> {
        self.args.iter().map(|arg| arg.text.as_str())
    }

    /// Each argument with the text of the one before it, which is empty for the first.
    pub(super) fn with_previous(&self) -> impl Iterator<Item = (&'c Arg, &'c str)> + use<'c> {
        self.args.iter().zip([""].into_iter().chain(self.texts()))
    }

    pub(super) fn has(&self, words: &str) -> bool {
        self.texts().any(|text| crate::wildcard::any_matches(words, text))
    }

    /// Whether a cluster of short flags before `--` holds one of these letters.
    pub(super) fn has_short(&self, letters: &str) -> bool {
        let flags = self.texts().take_while(|text| *text != "--");
        flags
            .filter(|text| text.starts_with('-') && !text.starts_with("--"))
            .any(|text| text.contains(|c| letters.contains(c)))
    }

    /// The arguments that are not flags, for a program whose flags take no separate value.
    pub(super) fn operands(&self) -> Vec<&'c Arg> {
        let end = self.texts().position(|text| text == "--").unwrap_or(self.args.len());
        self.args
            .iter()
            .take(end)
            .filter(|arg| !arg.text.starts_with('-'))
            .chain(self.args.iter().skip(end + 1))
            .collect()
    }
}

/// The variable that a word assigns, and whether it appends.
pub(super) fn assigned_name(text: &str) -> Option<(&str, bool)> {
    let (left, _) = text.split_once('=')?;
    let name = left.strip_suffix('+').unwrap_or(left);
    is_name(name).then_some((name, name.len() < left.len()))
}

fn is_assignment(word: &Word) -> bool {
    matches!(word.0.first(), Some(Piece::Bare(text)) if assigned_name(text).is_some())
}

impl Analysis<'_> {
    pub(super) fn run_simple(&mut self, command: &Command, world: World, input: &Flow) -> Ran {
        let (assignments, words) =
            command.words.split_at(command.words.iter().take_while(|word| is_assignment(word)).count());
        let args = self.arguments(words, &world);
        let redirected = self.redirect(&command.redirects, &world, input);
        let mut inner = world.clone();
        for word in assignments {
            let assignment = self.expand_whole(word, &inner);
            self.assign(&assignment, &mut inner);
        }

        let ((mut worlds, output), route, how) = match Call::new(&args, &inner, &redirected.input) {
            None => {
                ((vec![inner.clone().with_status(None)], Data::default()), Route::Proven, "sets a harmless variable")
            }
            Some(call) => self.dispatch(call),
        };
        if !args.is_empty() && !assignments.is_empty() {
            // Such assignments last only for their own command.
            worlds.iter_mut().for_each(|after| after.variables = world.variables.clone());
        }
        self.check_destination(&redirected, &output, &world);
        self.conclude(&command.source, &world, route, how);
        (worlds, output)
    }

    fn arguments(&mut self, words: &[Word], world: &World) -> Vec<Arg> {
        let first = match words.first().map(|word| word.0.as_slice()) {
            Some([Piece::Bare(name)]) => name.as_str(),
            _ => "",
        };
        if matches!(first, "export" | "local" | "declare" | "typeset" | "readonly") {
            let expand = |word: &Word| match is_assignment(word) {
                true => vec![self.expand_whole(word, world)],
                false => self.expand_all(std::slice::from_ref(word), world),
            };
            return words.iter().flat_map(expand).collect();
        }
        let before = self.touch.private.clone();
        let args = self.expand_all(words, world);
        // Testing whether a secret is set does not show it.
        if matches!(first, "[" | "[[" | "test") && args.iter().any(|arg| arg.text == "-n" || arg.text == "-z") {
            self.touch.private = before;
        }
        args
    }

    fn dispatch(&mut self, call: Call<'_>) -> (Ran, Route, &'static str) {
        if let Some(ran) = self.call_function(call) {
            return (ran, Route::Review, "");
        }
        if let Some(worlds) = self.run_builtin(call) {
            return ((worlds, Data::default()), Route::Proven, "changes only the shell's own state");
        }
        let unchanged = || vec![call.world.clone().with_status(None)];
        let refusal = match self.prove(call) {
            Ok(how) => return ((unchanged(), self.output(call)), Route::Proven, how),
            Err(why) => why,
        };
        let route = if self.is_trusted(call) { Route::Trusted } else { Route::Review };
        if route == Route::Review {
            self.doubt(refusal);
        }
        (self.examine(call), route, "matches trustedCommands")
    }

    /// Searches a command that is not proven, and whatever it runs in turn.
    pub(super) fn examine(&mut self, call: Call<'_>) -> Ran {
        if let Some(ran) = self.unwrap(call) {
            return ran;
        }
        self.scan_mentions(call);
        self.check_floors(call);
        self.check_network(call);
        self.note_leads(call);
        (vec![call.world.clone().with_status(None)], self.output(call))
    }

    /// Judges the command that a wrapper runs.
    pub(super) fn run_wrapped(&mut self, words: &[Arg], world: &World, input: &Flow) -> Ran {
        let mut ran = (vec![world.clone().with_status(None)], Data::default());
        if let Some(call) = Call::new(words, world, input).filter(|_| self.spend() && self.lowering.descend()) {
            // A trusted wrapper vouches for what it runs, though not for the paths or floors in that.
            let doubt = self.doubt.clone();
            ran = self.dispatch(call).0;
            self.doubt = doubt;
            self.lowering.depth -= 1;
        }
        ran
    }

    fn call_function(&mut self, call: Call<'_>) -> Option<Ran> {
        let body = self.functions.get(&call.program.text)?.clone();
        self.doubt("it calls a function");
        if self.calls.iter().any(|(name, _)| name == call.name) {
            if self.calls.last().is_some_and(|(name, forked)| name == call.name && *forked) {
                self.floor(call.world, "it is a fork bomb".to_owned());
            }
            return Some((vec![call.world.clone()], Data::default()));
        }
        self.calls.push((call.name.to_owned(), false));
        let ran = self.run(&body, vec![with_parameters(call.world, call.args)], call.input);
        self.calls.pop();
        Some(ran)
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

/// A word from the command, short enough for a reason.
pub(super) fn quoted(text: &str) -> String {
    shorten(&text.replace(UNKNOWN, "…"), 60).into_owned()
}
