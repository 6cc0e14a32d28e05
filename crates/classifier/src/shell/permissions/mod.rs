//! Holds a shell command against the standing rules.

mod allow;
mod files;
mod push;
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
use crate::permissions::pattern::Pattern;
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
            piped: HashMap::new(),
            switched: Vec::new(),
            is_root: false,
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
    /// For the output of the command with this id: each pipeline rule, and how many of its stages that has come through.
    piped: HashMap<usize, Vec<(usize, usize)>>,
    /// The branches that the commands so far have moved to.
    switched: Vec<String>,
    /// Whether the command in hand runs under `sudo`.
    is_root: bool,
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
        for elevated in invocation.all().into_iter().filter(|run| run.call().is(words::ELEVATING)) {
            let was_root = std::mem::replace(&mut self.is_root, true);
            for run in elevated.all() {
                self.call(run.call(), matches!(run.kind, Kind::Program) || run.call().is("sh bash"));
            }
            self.is_root = was_root;
        }
        for run in invocation.all() {
            let call = run.call();
            self.follow_pipes(command.id, call);
            self.call(call, matches!(run.kind, Kind::Program));
            let filtered = run.started.iter().filter_map(|inner| launchers::behind_filter(call, inner.call()));
            filtered.for_each(|inner| self.call(inner, true));
            run.windows_commands.iter().for_each(|inner| self.command(inner));
        }
    }

    /// What a command prints may reach the next stage through others, as in `curl … | tee x | sh`, or as an argument.
    fn follow_pipes(&mut self, id: usize, call: Call<'_>) {
        let given = call.args.iter().map(|arg| &arg.sources).chain([&call.input.data.sources]);
        let mut came: Vec<_> =
            given.flat_map(|it| it.ids()).filter_map(|id| self.piped.get(id)).flatten().copied().collect();
        for (at, (rule, found)) in self.rules.iter().zip(&mut self.found).enumerate() {
            let Matcher::Pipeline(stages) = &rule.matcher else { continue };
            let count = came.iter().filter(|(rule, _)| *rule == at).map(|(_, count)| *count).max().unwrap_or(0);
            let is_next = stages.get(count).is_some_and(|stage| words::is_stage(stage, call));
            came.retain(|(rule, _)| *rule != at);
            came.push((at, count + usize::from(is_next)));
            if is_next && count + 1 == stages.len() {
                *found = Match::Yes;
            }
        }
        self.piped.entry(id).or_default().extend(came);
    }

    fn note_words(&mut self, call: Call<'_>, meets: fn(&Pattern, Call<'_>) -> Match) {
        let is_trial = call.has("--dry-run --dry-run=* --dryrun --help")
            && !call.has("--no-dry-run --dry-run=false --dry-run=none");
        self.note(|rule| match &rule.matcher {
            Matcher::Command(pattern) if !(is_trial && rule.spares_dry_runs) => meets(pattern, call),
            _ => Match::No,
        });
    }

    fn call(&mut self, call: Call<'_>, is_program: bool) {
        let context = self.prover.context;
        if !context.limits.spend() {
            return;
        }
        self.note_words(call, words::meets);
        if self.is_root {
            self.note_words(call, words::meets_as_root);
        }
        if !is_program || !is_expected(call.world) {
            return;
        }
        self.note_words(call, words::may_be_wrapped);
        self.switched.extend(push::switched_to(call));
        let names_branch = |rule: &Rule| match &rule.matcher {
            Matcher::Command(it) => it
                .words
                .iter()
                .skip_while(|word| *word != "push")
                .skip(1)
                .any(|word| !word.starts_with('-') && word != "*"),
            _ => false,
        };
        if call.name == "git" && self.rules.iter().any(names_branch) {
            for args in push::spelled_out(context, call, &self.switched) {
                self.note_words(Call { args: &args, ..call }, words::meets);
            }
        }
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
            let by_id = (std::mem::take(&mut self.listings), std::mem::take(&mut self.piped));
            context.limits.nested(|| commands.iter().for_each(|command| self.command(command)));
            (self.listings, self.piped) = by_id;
            self.found
                .iter_mut()
                .zip(before)
                .filter(|(now, _)| **now == Match::Maybe)
                .for_each(|(now, then)| *now = then);
        }
    }
}
