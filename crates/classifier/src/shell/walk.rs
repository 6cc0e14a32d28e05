//! Follows a script's control flow, through every state that the shell could be in.

use interlock_types::Route;

use super::Analysis;
use super::expand::Arg;
use super::syntax::{Command, Compound, Script, Step, Word};
use super::world::{Data, World, merged};

/// Later rounds of a longer loop are read as one, with the variable unknown.
const LOOP_ROUNDS: usize = 200;

/// What a command gets on its standard input.
#[derive(Debug, Clone, Default)]
pub(super) struct Flow {
    pub(super) data: Data,
    /// True only when it is sure to be a pipe.
    pub(super) is_pipe: bool,
}

/// The states that something leaves the shell in, and its output.
pub(super) type Ran = (Vec<World>, Data);

impl Analysis<'_> {
    pub(super) fn run_text(&mut self, text: &str, worlds: Vec<World>, input: &Flow) -> Ran {
        let script = self.lowering.script(text);
        self.run(&script, worlds, input)
    }

    pub(super) fn run(&mut self, script: &Script, worlds: Vec<World>, input: &Flow) -> Ran {
        self.run_steps(script, worlds, input, false)
    }

    /// With `may_skip`, any step may also not run.
    fn run_steps(&mut self, script: &Script, mut worlds: Vec<World>, input: &Flow, may_skip: bool) -> Ran {
        let mut output = Data::default();
        if !self.lowering.descend() {
            return (worlds, output);
        }
        // What the command in hand has found so far belongs to it, not to those nested in it.
        let outer = (std::mem::take(&mut self.touch), self.doubt.take());
        for step in &script.0 {
            let mut next = Vec::with_capacity(2);
            let may_run = |world: &World| step.runs_if.is_none_or(|wanted| world.succeeded != Some(!wanted));
            // A step that runs only when a `cd` fails was written for that case, so what it does then counts in full.
            let is_fallback = worlds.iter().filter(|world| may_run(world)).all(|world| world.is_unlikely)
                && worlds.iter().any(|world| !world.is_unlikely);
            for mut world in worlds {
                if may_skip || step.runs_if.is_some_and(|wanted| world.succeeded != Some(wanted)) {
                    next.push(world.clone().with_status(step.runs_if.filter(|_| !may_skip).map(|wanted| !wanted)));
                }
                if may_run(&world) && self.spend() {
                    world.is_unlikely &= !is_fallback;
                    let (mut after, printed) = self.run_step(step, world, input);
                    after.iter_mut().for_each(|world| world.is_unlikely |= is_fallback);
                    next.extend(after);
                    output = Data {
                        text: printed.text.filter(|_| script.0.len() == 1),
                        secret: output.secret.or(printed.secret),
                    };
                }
            }
            worlds = merged(next);
        }
        (self.touch, self.doubt) = outer;
        self.lowering.depth -= 1;
        (worlds, output)
    }

    fn run_step(&mut self, step: &Step, world: World, input: &Flow) -> Ran {
        if let ([command], false) = (step.pipeline.as_slice(), step.background) {
            let (mut worlds, output) = self.run_command(command, world, input);
            worlds.iter_mut().for_each(|world| world.succeeded = world.succeeded.map(|status| status != step.negated));
            return (worlds, output);
        }
        if step.background {
            self.lowering.doubt("it leaves a command running in the background");
        }
        // Each of these runs in a shell of its own, so none changes our state.
        let had_forked = self.calls.last_mut().map(|(_, forked)| std::mem::replace(forked, step.runs_if.is_none()));
        let mut flow = input.clone();
        for command in &step.pipeline {
            let (after, data) = self.run_command(command, world.clone(), &flow);
            if after.iter().any(|after| !after.is_same_place(&world)) {
                self.lowering.doubt("shells differ on whether a cd or an assignment outlasts its pipeline");
            }
            flow = Flow { data, is_pipe: true };
        }
        self.calls.last_mut().zip(had_forked).into_iter().for_each(|((_, forked), before)| *forked = before);
        (vec![world.with_status(None)], flow.data)
    }

    fn run_command(&mut self, command: &Command, world: World, input: &Flow) -> Ran {
        let Some(compound) = &command.compound else { return self.run_simple(command, world, input) };
        let redirected = self.redirect(&command.redirects, &world, input);
        let input = Flow { is_pipe: false, ..redirected.input.clone() };
        let ran = match compound {
            Compound::Group(script) => self.run(script, vec![world.clone()], &input),
            Compound::Subshell(script) => {
                (vec![world.clone().with_status(None)], self.run(script, vec![world.clone()], &input).1)
            }
            Compound::Conditional(script, words) => {
                self.expand_all(words, &world);
                // A call under a condition may be the end of a recursion, so it makes no fork bomb.
                self.calls.push((String::new(), false));
                let ran = self.run_steps(script, vec![world.clone()], &input, true);
                self.calls.pop();
                ran
            }
            Compound::For { name, values, body } => self.run_loop(name, values, body, &world, &input),
            Compound::Function(name, body) => {
                self.functions.insert(name.clone(), body.clone());
                (vec![world.clone()], Data::default())
            }
        };
        self.check_destination(&redirected, &ran.1, &world);
        if self.doubt.is_some() || self.touch.concerns(interlock_types::Scope::Always).next().is_some() {
            self.conclude(&command.source, &world, Route::Proven, "");
        }
        // A redirect that fails keeps the whole group from running.
        let skipped =
            (!command.redirects.is_empty()).then(|| World { is_unlikely: true, ..world.with_status(Some(false)) });
        (ran.0.into_iter().chain(skipped).collect(), ran.1)
    }

    fn run_loop(&mut self, name: &str, values: &[Word], body: &Script, world: &World, input: &Flow) -> Ran {
        let mut values = self.expand_all(values, world);
        let folder = values.first().and_then(|first| self.vital_folder_of(first.pattern.as_ref()?, world));
        values.splice(..0, folder.map(|folder| Arg::literal(&folder)));
        let rest = (values.is_empty() || values.len() > LOOP_ROUNDS).then(Data::default);
        let (mut worlds, mut secret) = (vec![world.clone()], None);
        for value in values.iter().take(LOOP_ROUNDS).map(Arg::data).chain(rest) {
            worlds.iter_mut().for_each(|world| world.set(name, value.clone()));
            let (after, printed) = self.run(body, worlds, input);
            (worlds, secret) = (after, secret.or(printed.secret));
        }
        (worlds, Data { text: None, secret })
    }
}
