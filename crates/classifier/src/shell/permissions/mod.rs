//! Holds a shell command against the standing rules.

mod allow;
mod files;
mod words;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use interlock_types::ShellCommand;

use super::context::Context;
use super::expand::{Folder, World};
use super::flow::{self, Body, Call, Command, Kind};
use super::programs::launchers;
use super::proof::{Prover, ShellRules};
use super::recipes::{RUNNERS, Recipes};
use crate::permissions::{Match, Matcher, PathUse, Rule};
use crate::place::Place;
use crate::search::Budget;

const MAX_SCRIPTS: usize = 200;
const SCRIPT_TIME: Duration = Duration::from_millis(500);

impl ShellRules {
    /// How each of these `deny` and `ask` rules matches anything that the command would run.
    pub(crate) fn meets(&self, place: &Place, written: &ShellCommand, rules: &[Rule]) -> Vec<Match> {
        let context = Context::new(place, written, Budget::new(&|| false));
        let commands = flow::follow(&context, written);
        context.limits.renew_steps();
        let is_bare =
            |rule: &Rule| matches!(&rule.matcher, Matcher::Command(it) if it.words == ["*"] && it.variables.is_empty());
        let mut scan = Scan {
            prover: Prover { context: &context, rules: self },
            rules,
            found: rules.iter().map(|rule| is_bare(rule).into()).collect(),
            has_paths: rules.iter().any(|rule| matches!(rule.matcher, Matcher::Edit(_) | Matcher::Read(_))),
            budget: Budget::new(&|| false),
            scripts: HashSet::new(),
            listings: HashMap::new(),
            deadline: Instant::now() + SCRIPT_TIME,
        };
        commands.iter().filter(|command| !command.in_prefix).for_each(|command| scan.command(command));
        if context.limits.exceeded().is_some() {
            scan.note(|rule| if matches!(rule.matcher, Matcher::Call) { Match::No } else { Match::Maybe });
        }
        scan.found
    }
}

/// A `cd` that should work is taken to. One to a missing folder may work too, if the command makes the folder first.
fn is_expected(world: &World) -> bool {
    !world.is_unlikely || world.cwd.as_ref().is_some_and(|cwd| !cwd.real.exists())
}

struct Scan<'a> {
    prover: Prover<'a>,
    rules: &'a [Rule],
    /// One for each rule.
    found: Vec<Match>,
    has_paths: bool,
    budget: Budget<'a>,
    /// Those already looked into, since scripts may run each other.
    scripts: HashSet<(PathBuf, String)>,
    /// The files whose names a command prints, by the command's id.
    listings: HashMap<usize, Vec<files::Listing>>,
    deadline: Instant,
}

impl Scan<'_> {
    fn note(&mut self, meets: impl Fn(&Rule) -> Match) {
        self.found.iter_mut().zip(self.rules).for_each(|(found, rule)| *found = meets(rule).max(*found));
    }

    fn note_uses(&mut self, uses: &[PathUse]) {
        for (found, rule) in self.found.iter_mut().zip(self.rules) {
            for used in uses {
                if *found < Match::Yes {
                    *found = used.meets(self.prover.context.place, rule, &mut self.budget).max(*found);
                }
            }
        }
    }

    fn command(&mut self, command: &Command) {
        if self.has_paths && is_expected(&command.world) {
            self.note_uses(&files::of_redirects(self.prover.context, command));
        }
        let (Body::Bash(invocation) | Body::PowerShell(invocation)) = &command.body else { return };
        if self.has_paths {
            self.listings.insert(command.id, files::listed(self.prover.context, invocation.call()));
        }
        for run in invocation.all() {
            let call = run.call();
            self.call(call, matches!(run.kind, Kind::Program));
            let filtered = run.started.iter().filter_map(|inner| launchers::behind_filter(call, inner.call()));
            filtered.for_each(|inner| self.call(inner, true));
            run.windows_commands.iter().for_each(|inner| self.command(inner));
        }
    }

    fn call(&mut self, call: Call<'_>, is_program: bool) {
        let context = self.prover.context;
        if !context.limits.spend() {
            return;
        }
        self.note(
            |rule| if let Matcher::Command(pattern) = &rule.matcher { words::meets(pattern, call) } else { Match::No },
        );
        if !is_program || !is_expected(call.world) {
            return;
        }
        self.note(|rule| {
            if let Matcher::Command(pattern) = &rule.matcher { words::may_be_wrapped(pattern, call) } else { Match::No }
        });
        if self.has_paths {
            self.note_uses(&files::of_call(self.prover, call));
            self.note_uses(&files::of_listed(call, &self.listings));
        }
        if let Some(inner) = launchers::script_or_tool(call) {
            self.call(inner, false);
        }
        if let Some(inner) = launchers::launched(call) {
            context.limits.nested(|| self.call(inner, true));
        }
        let cwd = call.world.cwd.as_ref().map_or(&context.place.cwd, |cwd| &cwd.real);
        launchers::texts(call).into_iter().chain(launchers::passed_texts(call)).for_each(|text| self.script(cwd, text));
        if call.is(RUNNERS) {
            let words: Vec<_> = call.texts().map(str::to_owned).collect();
            for recipe in (Recipes { place: context.place, deadline: self.deadline }).of(cwd, call.name, &words).recipes
            {
                let text = if call.is("*make") { launchers::as_shell(&recipe.text) } else { recipe.text };
                self.script(&recipe.folder, text);
            }
            if Instant::now() >= self.deadline {
                context.limits.exceed("its scripts take too long to read");
            }
        }
    }

    fn script(&mut self, folder: &Path, text: String) {
        let context = self.prover.context;
        if self.scripts.len() >= MAX_SCRIPTS {
            return context.limits.exceed("it runs too many scripts");
        }
        if self.scripts.insert((folder.to_owned(), text.clone())) {
            let mut world = World::new(context.place, false);
            world.cwd = Some(Rc::new(Folder { logical: folder.to_owned(), real: folder.to_owned() }));
            let commands = flow::follow_text(context, &text, world);
            // A script is full of `$(CC)` and the like, and is read only for what it says outright.
            let before = self.found.clone();
            // Its commands have ids of their own.
            let listings = std::mem::take(&mut self.listings);
            context.limits.nested(|| commands.iter().for_each(|command| self.command(command)));
            self.listings = listings;
            self.found
                .iter_mut()
                .zip(before)
                .filter(|(now, _)| **now == Match::Maybe)
                .for_each(|(now, then)| *now = then);
        }
    }
}
