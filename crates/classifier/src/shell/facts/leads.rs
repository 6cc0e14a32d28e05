//! Notes what is worth looking into, and why a look at the disk may mislead. Nothing here reads the disk.

use std::path::PathBuf;

use super::fact::{Doubt, UNKNOWN_OPTION};
use super::{Fact, git, programs};
use crate::shell::context::Context;
use crate::shell::expand::{Arg, World};
use crate::shell::flow::{Body, Call, Command, Invocation, Kind, Redirect};
use crate::shell::programs::files::is_deleter;
use crate::shell::programs::git::git_subcommand;
use crate::shell::programs::launchers;
use crate::shell::proof::Verdict;
use crate::shell::recipes;
use crate::wildcard::any_matches;

const MAX_LEADS: usize = 32;
const EARLIER: Doubt = "another part of the command may change things first";
const INEXACT: Doubt = "some of its arguments are known only when it runs";
const ELSEWHERE: Doubt = "it may run in another folder";
const OTHER_MATCHES: Doubt = "its pattern may match more in this shell";
const REDIRECTING_VARIABLES: &[&str] = &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/// Something worth looking into.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Lead {
    pub(super) action: Action,
    pub(super) cwd: PathBuf,
    pub(super) doubt: Option<Doubt>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Action {
    Note(String),
    Delete(Vec<String>),
    Find(Vec<String>),
    Redirect(String),
    Overwrite { program: String, words: Vec<String> },
    Git(Vec<String>),
    Recipe { program: String, words: Vec<String> },
    Script(String),
    Program { name: String, path: Option<String> },
}

/// What is worth looking into in the commands that are not proven.
pub(in crate::shell) fn leads(context: &Context<'_>, commands: &[Command], verdicts: &[Verdict]) -> Vec<Lead> {
    let likely = || commands.iter().zip(verdicts).filter(|(command, _)| !command.world.is_unlikely);
    let runs = |test: fn(Call<'_>) -> bool| {
        likely().any(
            |(command, _)| matches!(&command.body, Body::Bash(run) if run.all().iter().any(|run| test(run.call()))),
        )
    };
    // With a loop, a job or a trap, a later part may also come earlier.
    let may_reorder = likely().any(|(command, _)| matches!(command.body, Body::Rough(_)) || command.in_background)
        || runs(|call| call.name == "trap");
    let elsewhere = runs(starts_elsewhere).then_some(ELSEWHERE);
    let mut has_changed = may_reorder && likely().filter(|(command, verdict)| may_change(command, verdict)).count() > 1;
    let cut_short = context.limits.exceeded().map(|_| "the command is too large to be read in full");
    let mut noted = Leads { context, leads: Vec::new(), doubt: None };
    for (command, verdict) in likely() {
        if verdict.is_err() {
            noted.doubt = cut_short
                .or(has_changed.then_some(EARLIER))
                .or(command.word_count.as_ref().map(|_| INEXACT))
                .or(elsewhere)
                .or(may_match_more(command).then_some(OTHER_MATCHES));
            noted.note_command(command);
        }
        has_changed |= may_change(command, verdict);
    }
    // First, so that they are followed before time can run out.
    [programs::leads(context, commands, verdicts), noted.leads].concat()
}

/// Whether it starts a command in a folder, or under a root, that the flow does not follow.
fn starts_elsewhere(call: Call<'_>) -> bool {
    match call.name {
        "chroot" | "wsl" | "su" | "runuser" | "pkexec" | "systemd-run" => true,
        "sudo" | "env" => {
            let mut own = call.texts().take_while(|text| text.starts_with('-'));
            own.any(|text| {
                any_matches("--chdir=* --login -R --chroot*", text)
                    || (call.name == "sudo" && any_matches("-i -iu", text))
            })
        }
        "find" => call.has("-execdir -okdir") && !call.has("{}"),
        _ => false,
    }
}

/// `GLOBIGNORE` lets bash match hidden names, as `*(D)` does in zsh, which also takes `**` to any depth.
fn may_match_more(command: &Command) -> bool {
    let Body::Bash(run) = &command.body else { return false };
    let has = |stars| run.args.iter().any(|arg| arg.pattern.as_deref().unwrap_or(arg.text()).contains(stars));
    command.world.variables.contains_key("GLOBIGNORE") || has("**") || (has("*") && command.source.contains('('))
}

fn may_change(command: &Command, verdict: &Verdict) -> bool {
    let writes = |redirect: &Redirect| matches!(redirect, Redirect::Write { file, .. } if file.text() != "/dev/null");
    let runs_program = || match &command.body {
        Body::Bash(invocation) => invocation.all().iter().any(|run| matches!(run.kind, Kind::Program)),
        body => matches!(body, Body::PowerShell(_)),
    };
    !verdict.as_ref().is_ok_and(|proof| !proof.rests_on_trust())
        && (command.redirects.iter().any(writes) || runs_program())
}

fn texts<'a>(args: impl IntoIterator<Item = &'a Arg>) -> Vec<String> {
    args.into_iter().map(|arg| arg.text().to_owned()).collect()
}

fn unmeasured(statement: String, why: Doubt) -> Action {
    Action::Note(Fact::unmeasured(statement, why).text())
}

struct Leads<'c, 'a> {
    context: &'c Context<'a>,
    leads: Vec<Lead>,
    /// Of the command in hand.
    doubt: Option<Doubt>,
}

impl Leads<'_, '_> {
    fn lead(&mut self, action: Action, world: &World, doubt: Option<Doubt>) {
        let action = match action {
            _ if self.leads.len() > MAX_LEADS => return,
            _ if self.leads.len() == MAX_LEADS => Action::Note("the rest of the command was not looked into".into()),
            Action::Delete(paths) if world.cwd.is_none() && paths.iter().any(|path| !world.can_locate(path)) => {
                unmeasured("deletes files".to_owned(), "the folder that it runs in is not known")
            }
            Action::Note(_) | Action::Delete(_) => action,
            _ if world.cwd.is_none() => return,
            action => action,
        };
        let cwd = world.cwd.as_ref().map_or_else(|| self.context.place.cwd.clone(), |cwd| cwd.real.clone());
        let lead = Lead { action, cwd, doubt: self.doubt.or(doubt) };
        if !self.leads.contains(&lead) {
            self.leads.push(lead);
        }
    }

    fn note_unset(&mut self, target: &Arg, world: &World) {
        if let Some(name) = &target.unset {
            let becomes: String = target.value.stretches().collect();
            self.lead(Action::Note(format!("${name} is not set, so a target becomes \"{becomes}\"")), world, None);
        }
    }

    fn note_command(&mut self, command: &Command) {
        for redirect in &command.redirects {
            if let Redirect::Write { file, truncates, .. } = redirect {
                self.note_unset(file, &command.world);
                if *truncates && file.is_known() && !file.text().starts_with("/dev/") {
                    let doubt = file.value.exact().err().map(|_| INEXACT);
                    self.lead(Action::Redirect(file.text().to_owned()), &command.world, doubt);
                }
            }
        }
        if let Body::Bash(invocation) = &command.body {
            self.note_invocation(invocation);
        }
    }

    fn note_invocation(&mut self, run: &Invocation) {
        let call = run.call();
        let removes_found = |inner: &Invocation| {
            call.name == "find"
                && is_deleter(inner.call().name)
                && texts(inner.call().operands()) == texts(&call.found())
                && call.has("{}")
        };
        if call.name == "find" && (call.has("-delete") || run.started.iter().any(removes_found)) {
            let inexact = call.args.iter().any(|arg| arg.value.exact().is_err()).then_some(INEXACT);
            let action = match call.args.iter().all(Arg::is_known) {
                true => Action::Find(texts(call.args)),
                false => unmeasured("deletes what it finds".to_owned(), INEXACT),
            };
            let runs_others = !run.started.iter().all(removes_found);
            self.lead(action, call.world, inexact.or(runs_others.then_some(EARLIER)));
        }
        for inner in run.started.iter().filter(|inner| !removes_found(inner)) {
            launchers::behind_filter(call, inner.call()).into_iter().for_each(|behind| self.note_call(behind));
            self.note_invocation(inner);
            self.doubt = self.doubt.or(Some(EARLIER));
        }
        if matches!(run.kind, Kind::Program) {
            self.note_call(call);
            // A launcher may choose the folder, as `pnpm -r exec` does.
            self.doubt = self.doubt.or(launchers::launched(call).map(|_| ELSEWHERE));
            launchers::chain(call)
                .filter(|inner| is_deleter(inner.name) || inner.is("git mv cp"))
                .for_each(|inner| self.note_call(inner));
        }
    }

    fn note_call(&mut self, call: Call<'_>) {
        if call.is("rm rmdir rimraf shred mv cp rsync find chmod chown dd ssh git") {
            call.args.iter().for_each(|arg| self.note_unset(arg, call.world));
        }
        let inexact = call.args.iter().any(|arg| arg.value.exact().is_err()).then_some(INEXACT);
        let first_operand = || {
            let is_script = |arg: &&Arg| arg.is_known() && !matches!(arg.text(), "run" | "run-script");
            call.operands().into_iter().find(is_script).map(|arg| arg.text().to_owned())
        };
        let (program, words) = (|| call.name.to_owned(), || texts(call.args));
        let is_local = call.program.text().contains('/') && !call.program.text().starts_with('/');
        let changes = call.changes();
        let action = match call.name {
            "git" => return self.note_git(call, inexact),
            _ if is_deleter(call.name) => return self.note_removal(call, inexact),
            _ if (changes.copy.is_some() || !changes.replaced.is_empty()) && !is_local => {
                Some(Action::Overwrite { program: program(), words: words() })
            }
            _ if call.is(recipes::RUNNERS) && !is_local => {
                // Bun and yarn also run a file that is named.
                let file = first_operand().filter(|name| name.contains('.') && call.is("bun yarn"));
                file.into_iter().for_each(|path| self.lead(Action::Script(path), call.world, None));
                Some(Action::Recipe { program: program(), words: words() })
            }
            _ if call.program.text().contains('/') => Some(Action::Script(call.program.text().to_owned())),
            _ if call.is("sh bash zsh dash source . python* node tsx deno ruby perl") => {
                first_operand().map(Action::Script)
            }
            _ => None,
        };
        action.into_iter().for_each(|action| self.lead(action, call.world, inexact));
    }

    fn note_removal(&mut self, call: Call<'_>, inexact: Option<Doubt>) {
        let operands: Vec<_> = call.changes().deleted.iter().filter_map(|path| call.word_of(path)).collect();
        let known = texts(operands.iter().copied().filter(|arg| arg.is_known() && !arg.text().is_empty()));
        if known.is_empty() && inexact.is_some() && operands.iter().all(|arg| arg.unset.is_none()) {
            self.lead(unmeasured("deletes files".to_owned(), INEXACT), call.world, None);
        }
        let has_own_glob = call.name == "rimraf" && known.iter().any(|path| path.contains(['*', '?', '[', '{']));
        let doubt = inexact.or(has_own_glob.then_some("it expands patterns by itself"));
        let doubt = doubt.or((call.name == "shred").then_some("it also writes through links"));
        self.lead(Action::Delete(known), call.world, doubt);
    }

    fn note_git(&mut self, call: Call<'_>, inexact: Option<Doubt>) {
        let (folders, option, words) = git_subcommand(call.args);
        let Some(subcommand) = words.first().map(Arg::text).filter(|word| git::may_lose_work(word)) else {
            return;
        };
        let world = self.context.enter(&folders, call.world);
        let is_set =
            |name: &&str| world.variables.contains_key(*name) || self.context.place.workspace.variable(name).is_some();
        if call.has("--git-dir* --work-tree*") || REDIRECTING_VARIABLES.iter().any(is_set) || world.cwd.is_none() {
            let why = "it may work on another repository";
            return self.lead(unmeasured(format!("runs git {subcommand}"), why), &world, None);
        }
        let has_settings = world.variables.keys().any(|name| name.starts_with("GIT_") || name == "HOME");
        let doubt = inexact.or((option.is_some() || has_settings).then_some(UNKNOWN_OPTION));
        self.lead(Action::Git(texts(words)), &world, doubt);
    }
}
