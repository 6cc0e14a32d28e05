//! Adds up what the parts of a command want, with the package scripts and make targets that they run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::{inline_code, paths};
use crate::shell::context::Context;
use crate::shell::expand::{Folder, World};
use crate::shell::flow::{self, Body, Call, Command, Invocation, Kind, Redirect};
use crate::shell::programs::launchers::MAX_LAUNCHERS;
use crate::shell::programs::wants::{self, Want};
use crate::shell::programs::{git, launchers};
use crate::shell::recipes::{RUNNERS, Recipes};
use crate::wildcard::any_matches;

const MAX_SCRIPTS: usize = 200;
const SCRIPT_TIME: Duration = Duration::from_millis(200);

pub(super) fn is_local<'a, 'c>(context: &'a Context<'a>, commands: impl IntoIterator<Item = &'c Command>) -> bool {
    let (wants, scripts) = Default::default();
    let deadline = Instant::now() + SCRIPT_TIME;
    let mut survey = Survey { context, wants, scripts, deadline, has_job: false, leaves_job: false };
    commands.into_iter().for_each(|command| survey.command(command, Life::default()));
    let wants = |want| survey.wants.contains(&want);
    let is_outlived = (survey.leaves_job || wants(Want::Detach)) && !wants(Want::Signal);
    let is_alone = !survey.has_job && (wants(Want::Loopback) || wants(Want::Signal));
    !(wants(Want::Outside) || wants(Want::Stay) || is_outlived || is_alone || context.limits.exceeded().is_some())
}

/// What keeps a server from holding up the call.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Life {
    in_background: bool,
    has_time_limit: bool,
}

struct Survey<'a> {
    context: &'a Context<'a>,
    wants: Vec<Want>,
    /// Those already looked into, since scripts may run each other.
    scripts: HashSet<(PathBuf, String, Life)>,
    deadline: Instant,
    /// Whether it starts anything in the background.
    has_job: bool,
    /// Whether no work follows the latest such job, which is then meant for a later call.
    leaves_job: bool,
}

impl Survey<'_> {
    fn want(&mut self, wants: impl IntoIterator<Item = Want>, life: Life) {
        for want in wants {
            if (want != Want::Stay || life == Life::default()) && !self.wants.contains(&want) {
                self.wants.push(want);
            }
        }
    }

    fn command(&mut self, command: &Command, life: Life) {
        if command.world.is_unlikely || command.in_prefix || self.wants.contains(&Want::Outside) {
            return;
        }
        let life = Life { in_background: life.in_background || command.in_background, ..life };
        let (context, world) = (self.context, &command.world);
        self.has_job |= life.in_background;
        self.leaves_job |= life.in_background;
        self.want(command.lookups.iter().filter_map(|lookup| paths::of_lookup(context, lookup)), life);
        self.want(command.assignments.iter().filter_map(|word| paths::of_word(context, &word.value, world)), life);
        let of_redirect = |redirect: &Redirect| match redirect {
            Redirect::Read { file, .. } => paths::of_word(context, &file.value, world),
            Redirect::Write { file, .. } => paths::of_change(context, &file.value, world),
            Redirect::Text | Redirect::Copy { .. } => None,
        };
        self.want(command.redirects.iter().filter_map(of_redirect), life);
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
                self.want(words.filter_map(|word| paths::of_word(context, &word.value, call.world)), life);
                self.want(wants::of_wrapper(call), life);
                let tool = run.started.first().filter(|_| call.is("npx bunx pnpx"));
                self.want(tool.and_then(|tool| of_package(context, call, tool.call())), life);
                life.has_time_limit |= call.is("timeout");
            }
            Kind::ChangeFolder(to) => self.want(to.as_ref().and_then(|to| paths::of_read(context, &to.target)), life),
            Kind::Builtin => self.want(paths::of_call(context, call), life),
            Kind::Function { .. } => {}
        }
        for inner in &run.started {
            match launchers::behind_filter(call, inner.call()) {
                Some(inner) => self.program(inner, life, 0),
                None => self.invocation(inner, life),
            }
        }
    }

    fn program(&mut self, call: Call<'_>, life: Life, launchers: usize) {
        let context = self.context;
        self.leaves_job &= life.in_background || call.is(wants::FILE_TOOLS) || call.is(wants::TEXT_TOOLS);
        self.want(wants::of(call), life);
        if let Some(inner) = launchers::launched(call).filter(|_| launchers < MAX_LAUNCHERS) {
            self.want(call.is("npm bun").then(|| of_package(context, call, inner)).flatten(), life);
            return self.program(inner, life, launchers + 1);
        }
        self.want((call.name == "git" && !git::only_reads(call)).then_some(Want::Outside), life);
        self.want(paths::of_call(context, call), life);
        self.want(inline_code::of(context, call), life);
        let Some(cwd) = call.world.cwd.as_ref().filter(|_| !self.wants.contains(&Want::Outside)) else { return };
        for text in launchers::texts(call) {
            self.script(&cwd.real, text, life);
        }
        if call.is(RUNNERS) {
            let words: Vec<_> = call.texts().map(str::to_owned).collect();
            let found = Recipes { place: context.place, deadline: self.deadline }.of(&cwd.real, call.name, &words);
            for recipe in found.recipes {
                let text = if call.is("*make") { launchers::as_shell(&recipe.text) } else { recipe.text };
                self.script(&recipe.folder, text, life);
            }
        }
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

/// `npx` and its like fetch a tool that is not installed.
fn of_package(context: &Context<'_>, runner: Call<'_>, tool: Call<'_>) -> Option<Want> {
    let package = tool.program.text();
    let own_flags = || runner.texts().take_while(|text| *text != package);
    let is_installed = || {
        let above = tool.world.cwd.iter().flat_map(|cwd| cwd.real.ancestors());
        let mut folders = above.take_while(|folder| context.place.contains(folder));
        folders.any(|folder| folder.join("node_modules/.bin").join(tool.name).exists())
    };
    let is_here = any_matches(launchers::USUAL_TOOLS, package)
        || own_flags().any(|flag| any_matches("--no --no-install --offline", flag));
    (!is_here && !is_installed()).then_some(Want::Outside)
}
