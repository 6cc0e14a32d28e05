//! Adds up what the parts of a command call for, with the package scripts and make targets that they run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use interlock_types::text::{one_line, shorten};
use interlock_types::{Exit, Needs, Right};

use super::git::local::{self, Kind as Git};
use super::{Need, Needed, addresses, inline_code, paths, registries};
use crate::shell::context::Context;
use crate::shell::expand::{Folder, Lookup, World};
use crate::shell::flow::{self, Body, Call, Command, Invocation, Kind, Redirect};
use crate::shell::programs::git::git_subcommand;
use crate::shell::programs::launchers::{self, MAX_LAUNCHERS};
use crate::shell::programs::wants::{self, Want};
use crate::shell::recipes::{RUNNERS, Recipes};
use crate::wildcard::any_matches;

const MAX_SCRIPTS: usize = 200;
const SCRIPT_TIME: Duration = Duration::from_millis(200);

/// Whether these commands need nothing but the sandbox.
pub(super) fn is_local<'a, 'c>(context: &'a Context<'a>, commands: impl IntoIterator<Item = &'c Command>) -> bool {
    let needed = Survey::of(context, commands).needed();
    needed.is_sandboxed() && needed.git.is_none()
}

/// How a command comes to run.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Life {
    in_background: bool,
    has_time_limit: bool,
    in_script: bool,
    in_install: bool,
}

/// One command of the agent's own text.
struct Part {
    text: String,
    exit: Option<Exit>,
    runs_project_code: bool,
}

pub(super) struct Survey<'a> {
    context: &'a Context<'a>,
    needed: Needed,
    wants: Vec<Want>,
    /// With whether the agent's own text names each.
    ports: Vec<(Right, bool)>,
    parts: Vec<Part>,
    /// Those already looked into, since scripts may run each other.
    scripts: HashSet<(PathBuf, String, Life)>,
    deadline: Instant,
    /// Whether it starts anything in the background.
    has_job: bool,
    /// Whether no work follows the latest such job, which is then meant for a later call.
    leaves_job: bool,
    may_start_hooks: bool,
    may_install_hooks: bool,
    has_environment: bool,
}

impl<'a> Survey<'a> {
    pub(super) fn of<'c>(context: &'a Context<'a>, commands: impl IntoIterator<Item = &'c Command>) -> Self {
        let (needed, wants, ports, parts, scripts) = Default::default();
        let [has_job, leaves_job, may_start_hooks, may_install_hooks, has_environment] = [false; 5];
        let deadline = Instant::now() + SCRIPT_TIME;
        let mut survey = Self {
            context,
            needed,
            wants,
            ports,
            parts,
            scripts,
            deadline,
            has_job,
            leaves_job,
            may_start_hooks,
            may_install_hooks,
            has_environment,
        };
        for command in commands {
            let text = shorten(&one_line(&command.source), 60).into_owned();
            survey.parts.push(Part { text, exit: None, runs_project_code: false });
            survey.command(command, Life::default());
        }
        survey
    }

    pub(super) fn needed(self) -> Needed {
        let (mut needed, wants) = (self.needed, |want| self.wants.contains(&want));
        let texts = |is_it: &dyn Fn(&Part) -> bool| {
            let mut texts: Vec<_> =
                self.parts.iter().filter(|part| is_it(part)).map(|part| part.text.clone()).collect();
            texts.dedup();
            texts
        };
        needed.code = texts(&|part| part.runs_project_code);
        if self.context.limits.exceeded().is_some() {
            return needed;
        }
        if wants(Want::Stay) || ((self.leaves_job || wants(Want::Detach)) && !wants(Want::Signal)) {
            needed.exit = Some(Exit::Server);
            return needed;
        }
        let signals_others = !self.has_job && wants(Want::Signal);
        needed.exit = self.parts.iter().filter_map(|part| part.exit).max().or(signals_others.then_some(Exit::Program));
        let confinable = texts(&|part| part.runs_project_code && part.exit.is_none());
        if needed.exit.is_none() {
            needed.needs = Some(Needs::Sandbox);
            needed.is_reviewed |= !self.has_job && wants(Want::Loopback);
            for (port, is_named) in self.ports.into_iter().filter(|_| !self.has_job) {
                if is_named { &mut needed.named } else { &mut needed.implied }.insert(port);
            }
        } else if !confinable.is_empty() {
            let outside = texts(&|part| part.exit.is_some() || (signals_others && part.text.starts_with("kill")));
            needed.split(&outside, &confinable);
        } else if self.may_start_hooks {
            // Even with no hook yet, since another session may add one before this starts.
            if needed.code.is_empty() && !self.may_install_hooks && !self.context.place.has_hooks_in_config() {
                needed.needs = Some(Needs::Credentials);
            } else if self.context.place.may_run_hooks() {
                needed.code.push("git's hooks".to_owned());
            }
        }
        needed
    }

    fn need(&mut self, needs: impl IntoIterator<Item = Need>, life: Life) {
        for need in needs {
            match need {
                Need::Want(Want::Stay) if life.in_background || life.has_time_limit => {}
                // Such scripts set up git's hooks. What they write there is named and dropped.
                Need::Exit(_) | Need::Want(Want::Outside) if life.in_install => {
                    self.needed.git.get_or_insert_default();
                }
                Need::Exit(exit) => self.leave(exit),
                Need::Want(Want::Outside) => self.leave(Exit::Program),
                Need::Want(Want::Network) => self.needed.is_reviewed = true,
                Need::Want(want) if self.wants.contains(&want) => {}
                Need::Want(want) => self.wants.push(want),
                Need::Port(port) => self.ports.push((Right::Net(port), !life.in_script)),
                // There it is asked for when it is opened, and judged when it is changed.
                Need::Right(Right::Read(path) | Right::Write(path)) if life.in_script && self.is_in_project(&path) => {}
                Need::Right(right) if life.in_script => drop(self.needed.implied.insert(right)),
                Need::Right(right) => drop(self.needed.named.insert(right)),
            }
        }
    }

    fn is_in_project(&self, spelled: &str) -> bool {
        self.context.place.contains(&self.context.place.locate_right(spelled))
    }

    fn leave(&mut self, exit: Exit) {
        if let Some(part) = self.parts.last_mut() {
            part.exit = part.exit.max(Some(exit));
        }
    }

    fn command(&mut self, command: &Command, life: Life) {
        if command.world.is_unlikely || command.in_prefix {
            return;
        }
        let life = Life { in_background: life.in_background || command.in_background, ..life };
        let (context, world) = (self.context, &command.world);
        self.has_job |= life.in_background;
        self.leaves_job |= life.in_background;
        for lookup in &command.lookups {
            match lookup {
                Lookup::Folder(folder) => self.need(paths::of_listing(context, folder), life),
                Lookup::Variable(name) => self.need(of_variable(context, name), life),
            }
        }
        self.need(command.assignments.iter().filter_map(|word| paths::of_word(context, &word.value, world)), life);
        let of_redirect = |redirect: &Redirect| match redirect {
            Redirect::Read { file, .. } => paths::of_word(context, &file.value, world),
            Redirect::Write { file, .. } => paths::of_write(context, &file.value, world),
            Redirect::Text | Redirect::Copy { .. } => None,
        };
        self.need(command.redirects.iter().filter_map(of_redirect), life);
        if let Body::Bash(invocation) = &command.body {
            self.invocation(invocation, life);
        }
    }

    fn invocation(&mut self, run: &Invocation, mut life: Life) {
        let (context, call) = (self.context, run.call());
        match &run.kind {
            Kind::Program => self.program(call, life, 0),
            Kind::Wrapper { assignments, values } => {
                let words = assignments.iter().chain(values);
                self.need(words.filter_map(|word| paths::of_word(context, &word.value, call.world)), life);
                self.need(wants::of_wrapper(call).map(Need::Want), life);
                if let Some(tool) = run.started.first().filter(|_| call.is("npx bunx pnpx")) {
                    self.package(call, tool.call(), life);
                }
                life.has_time_limit |= call.is("timeout");
            }
            Kind::ChangeFolder(to) => self.need(to.as_ref().and_then(|to| paths::of_read(context, &to.target)), life),
            Kind::Builtin => {
                self.activation(call);
                self.need(paths::of_call(context, call), life);
            }
            Kind::Function { .. } => {}
        }
        for inner in &run.started {
            match launchers::behind_filter(call, inner.call()) {
                Some(inner) => self.program(inner, life, 0),
                None => self.invocation(inner, life),
            }
        }
    }

    fn activation(&mut self, call: Call<'_>) {
        if call.is("source .") {
            self.has_environment |= call.has("*/bin/activate");
            self.note_project_code();
        }
    }

    fn note_project_code(&mut self) {
        if let Some(part) = self.parts.last_mut() {
            part.runs_project_code = true;
        }
    }

    fn program(&mut self, call: Call<'_>, mut life: Life, launchers: usize) {
        let context = self.context;
        self.activation(call);
        self.leaves_job &= life.in_background || call.is(wants::FILE_TOOLS) || call.is(wants::TEXT_TOOLS);
        self.has_environment |=
            call.program.text().contains('/') && paths::is_writable(context, &call.program.value, call.world);
        let (client, want) = (addresses::of_client(call).filter(|_| !wants::only_describes(call)), wants::of(call));
        let is_client = client.is_some();
        self.need(client.into_iter().flatten(), life);
        match want {
            Some(Want::Install) => life.in_install = self.install(call, life),
            Some(Want::Registry) => self.registry(call, life),
            Some(Want::Git) => self.git_work(["stash", "add"], false),
            want => self.need(want.map(Need::Want), life),
        }
        self.may_install_hooks |= wants::installs_hooks(call);
        self.may_start_hooks |= call.is("gh glab hub");
        if call.name == "uv" && call.texts().next() == Some("run") && want.is_none() && self.lacks_environment(call) {
            self.install(call, life);
        }
        if let Some(inner) = launchers::launched(call).filter(|_| launchers < MAX_LAUNCHERS) {
            if call.is("npm bun") {
                self.package(call, inner, life);
            }
            self.has_environment |= call.name == "uv";
            self.note_project_code();
            return self.program(inner, life, launchers + 1);
        }
        if call.name == "git" {
            self.git(call, life);
        } else if !is_client && wants::may_run_project_code(call, want) {
            self.note_project_code();
            self.need(paths::of_working_folder(context, call.world), life);
        }
        if call.name == "printenv" {
            self.need(call.texts().filter_map(|name| of_variable(context, name)), life);
        }
        self.need(paths::of_call(context, call).into_iter().filter(|it| !is_client || paths::is_about_files(it)), life);
        self.need(inline_code::of(context, call), life);
        let Some(cwd) = call.world.cwd.as_ref() else { return };
        let in_script = Life { in_script: true, ..life };
        for text in launchers::texts(call) {
            self.script(&cwd.real, text, life);
        }
        if call.is(RUNNERS) {
            let words: Vec<_> = call.texts().map(str::to_owned).collect();
            let found = Recipes { place: context.place, deadline: self.deadline }.of(&cwd.real, call.name, &words);
            for recipe in found.recipes {
                self.note_project_code();
                let text = if call.is("*make") { launchers::as_shell(&recipe.text) } else { recipe.text };
                self.script(&recipe.folder, text, in_script);
            }
        }
    }

    fn git(&mut self, call: Call<'_>, life: Life) {
        let words = || git_subcommand(call.args).2.iter().map(|word| word.text());
        let kind = local::kind_of(self.context, call);
        self.may_start_hooks |= !matches!(kind, Git::Harmless | Git::Elsewhere);
        self.may_install_hooks |=
            kind == Git::Elsewhere || call.texts().any(|word| word.to_lowercase().contains("hookspath"));
        match kind {
            Git::Harmless => {
                let is_remote = words().next() == Some("clone");
                self.need(words().filter(|_| is_remote).filter_map(addresses::of_text), life);
            }
            Git::Outside | Git::Elsewhere => self.need([Need::Exit(Exit::Git)], life),
            Git::Everyday | Git::Reviewed => self.git_work(words(), kind == Git::Reviewed),
        }
    }

    fn git_work<'w>(&mut self, words: impl IntoIterator<Item = &'w str>, is_reviewed: bool) {
        let work = self.needed.git.get_or_insert_default();
        work.commands.push(words.into_iter().map(str::to_owned).collect());
        work.may_rewrite |= is_reviewed;
        self.needed.is_reviewed |= is_reviewed;
    }

    fn registry(&mut self, call: Call<'_>, life: Life) {
        self.needed.is_reviewed = true;
        let hosts = registries::of(self.context.place, call).into_iter().map(Need::Right);
        self.need(hosts, Life { in_script: true, ..life });
    }

    /// Tells whether it stays confined. One that would install where the sandbox can't write does not.
    fn install(&mut self, call: Call<'_>, life: Life) -> bool {
        let place = self.context.place;
        if call.is("pip*") && !self.has_environment && !call.has("--target* -t --dry-run") {
            let active = place.workspace.variable("VIRTUAL_ENV").map(|folder| place.target(Path::new(folder)));
            match active {
                Some(active) if active.in_project => {}
                Some(active) => self.need([Need::Right(Right::Write(place.spell(&active.real)))], life),
                None => {
                    self.need([Need::Exit(Exit::Folder)], life);
                    return false;
                }
            }
        }
        self.needed.named.insert(Right::Dependencies);
        self.registry(call, life);
        true
    }

    fn lacks_environment(&self, call: Call<'_>) -> bool {
        let above = || call.world.cwd.iter().flat_map(|cwd| cwd.real.ancestors());
        let has =
            |name: &str| above().take_while(|it| self.context.place.contains(it)).any(|it| it.join(name).exists());
        has("pyproject.toml") && !has(".venv") && !call.has("--no-project --no-sync --script")
    }

    /// `npx` and its like fetch a tool that is not installed.
    fn package(&mut self, runner: Call<'_>, tool: Call<'_>, life: Life) {
        let package = tool.program.text();
        let own_flags = || runner.texts().take_while(|text| *text != package);
        let is_installed = || {
            let above = tool.world.cwd.iter().flat_map(|cwd| cwd.real.ancestors());
            let mut folders = above.take_while(|folder| self.context.place.contains(folder));
            folders.any(|folder| folder.join("node_modules/.bin").join(tool.name).exists())
        };
        let is_here = any_matches(launchers::USUAL_TOOLS, package)
            || own_flags().any(|flag| any_matches("--no --no-install --offline", flag));
        if !is_here && !is_installed() {
            self.registry(runner, life);
        }
        self.note_project_code();
    }

    fn script(&mut self, folder: &Path, text: String, life: Life) {
        if self.scripts.len() >= MAX_SCRIPTS || !self.scripts.insert((folder.to_owned(), text.clone(), life)) {
            return;
        }
        let mut world = World::new(self.context.place, false);
        world.cwd = Some(Rc::new(Folder { logical: folder.to_owned(), real: folder.to_owned() }));
        flow::follow_text(self.context, &text, world).iter().for_each(|command| self.command(command, life));
    }
}

pub(super) fn of_variable(context: &Context<'_>, name: &str) -> Option<Need> {
    context.place.is_withheld_variable(name).then(|| Need::Right(Right::Env(name.to_owned())))
}
