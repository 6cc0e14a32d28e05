//! Searches the commands that are not proven for private data, floors and changes to the gate.
//!
//! Alarms guess freely, and can only add findings. If one is wrong, a reviewer is less warned.

mod changes;
mod credentials;
mod floors;
mod found;
mod inline_code;
mod mentions;
mod network;
mod powershell;
mod redirects;
mod sent_folders;

use std::collections::HashMap;
use std::rc::Rc;

pub(super) use self::found::Found;
use self::mentions::Use;
use super::context::Context;
use super::expand::{Arg, Sources, World};
use super::flow::{Body, Call, Command, Invocation, Kind, assigned_name};
use super::programs::launchers;
use super::proof::{Prover, Verdict};
use crate::place::Place;
use crate::wildcard::any_matches;

const PLAIN_FIND_WORDS: &str = "-type -name -iname -o -print -print0";

pub(super) struct Raised {
    /// One for each command.
    pub(super) found: Vec<Found>,
    pub(super) may_write_ignore_file: bool,
}

struct Alarms<'a> {
    context: &'a Context<'a>,
    place: &'a Place,
    prover: Prover<'a>,
    /// In the command in hand.
    found: Found,
    /// The private file whose content is in the output of the command or redirect with this id.
    secrets: HashMap<usize, Rc<str>>,
    /// The folders in the latest archive.
    packed: Vec<sent_folders::SentFolder>,
    has_staged: bool,
    may_write_ignore_file: bool,
}

pub(super) fn raise<'c>(prover: Prover<'_>, commands: &'c [Command], verdicts: &[Verdict]) -> Raised {
    let (context, (found, secrets, packed)) = (prover.context, Default::default());
    let mut alarms = Alarms {
        context,
        place: context.place,
        prover,
        found,
        secrets,
        packed,
        has_staged: false,
        may_write_ignore_file: false,
    };
    let mut previous = None;
    let scan = |(command, verdict): (&'c Command, &Verdict)| {
        let is_harmless = verdict.as_ref().is_ok_and(|proof| !proof.rests_on_trust());
        if !is_harmless && context.limits.spend() {
            alarms.scan(command);
            previous.into_iter().for_each(|previous| alarms.scan_piped_find(previous, command));
        }
        previous = Some(command);
        alarms.follow_staging(command);
        alarms.follow_secrets(command);
        std::mem::take(&mut alarms.found)
    };
    let found: Vec<_> = commands.iter().zip(verdicts).map(scan).collect();
    // A group comes before the commands in it, so what it prints is known only now.
    let scan_again = |(command, found)| {
        alarms.found = found;
        alarms.scan_destination(command);
        std::mem::take(&mut alarms.found)
    };
    let found = commands.iter().zip(found).map(scan_again).collect();
    Raised { found, may_write_ignore_file: alarms.may_write_ignore_file }
}

impl Alarms<'_> {
    fn scan(&mut self, command: &Command) {
        let call = if let Body::Bash(invocation) = &command.body { Some(invocation.call()) } else { None };
        command.lookups.iter().for_each(|lookup| self.scan_lookup(lookup, call));
        self.scan_redirects(command);
        self.scan_assignments(&command.assignments, &command.world);
        match &command.body {
            Body::Bash(invocation) => invocation.all().into_iter().for_each(|run| self.scan_invocation(run)),
            Body::PowerShell(invocation) => self.scan_powershell(invocation.call()),
            Body::Text(_) | Body::Group | Body::Rough(_) | Body::Empty => {}
        }
    }

    /// `find … | xargs cat` reads what `find … -exec cat` would. A test that we don't apply may spare a private file.
    fn scan_piped_find(&mut self, previous: &Command, command: &Command) {
        let (Body::Bash(find), Body::Bash(xargs)) = (&previous.body, &command.body) else { return };
        if !(find.call().is("find") && xargs.call().is("xargs") && xargs.input.is_pipe) {
            return;
        }
        let is_applied = |word: &Arg| !word.text().starts_with('-') || any_matches(PLAIN_FIND_WORDS, word.text());
        if find.call().find_parts().1.iter().all(is_applied) {
            xargs.started.iter().for_each(|reader| self.find_reaches(find.call(), reader.program.text()));
        }
    }

    fn scan_assignments(&mut self, words: &[Arg], world: &World) {
        for word in words.iter().filter(|word| assigned_name(word.text()).is_some()) {
            let value = word.text().split_once('=').map(|(_, value)| value).unwrap_or_default();
            self.mention(&word.value.part(value), world, Use::Unknown);
        }
    }

    fn scan_invocation(&mut self, invocation: &Invocation) {
        let call = invocation.call();
        invocation.windows_commands.iter().filter(|inner| !inner.world.is_unlikely).for_each(|inner| self.scan(inner));
        match &invocation.kind {
            Kind::Function { is_fork_bomb: true } => self.found.floor("it is a fork bomb".to_owned()),
            Kind::Function { .. } | Kind::ChangeFolder(None) => {}
            Kind::ChangeFolder(Some(destination)) => {
                self.found.add(|touch| self.place.note_if_outside(&destination.target, touch));
            }
            Kind::Builtin => {
                self.scan_credential_commands(call);
                self.scan_assignments(call.args, call.world);
            }
            Kind::Wrapper { assignments, values } => {
                self.scan_assignments(assignments, call.world);
                values.iter().for_each(|value| drop(self.mention(&value.value, call.world, Use::Unknown)));
                let behind = invocation.started.iter().filter_map(|inner| launchers::behind_filter(call, inner.call()));
                behind.for_each(|inner| self.scan_launched(inner));
            }
            Kind::Program => {
                let usage = self.prover.usage(call);
                usage.opens.iter().for_each(|access| self.found.add(|touch| access.note(self.context, touch)));
                // Where the tables account for every word, nothing is left to guess at.
                if usage.form.is_err() {
                    invocation.started.iter().for_each(|action| self.find_reaches(call, action.program.text()));
                    self.scan_mentions(call);
                    self.check_floors(call);
                    self.check_network(call);
                    launchers::chain(call).for_each(|inner| self.scan_launched(inner));
                }
            }
        }
    }

    /// For the program behind `uv run` and the like, whose paths were seen among the launcher's own words.
    fn scan_launched(&mut self, call: Call<'_>) {
        if call.name != "env" || call.args.is_empty() {
            self.scan_credential_commands(call);
        }
        self.check_floors(call);
        self.check_network(call);
    }

    fn secret_from(&self, sources: &Sources) -> Option<Rc<str>> {
        sources.ids().iter().find_map(|id| self.secrets.get(id)).cloned()
    }

    /// Notes the private file whose content the command prints or passes on.
    fn follow_secrets(&mut self, command: &Command) {
        let Body::Bash(invocation) = &command.body else { return };
        if self.secrets.is_empty() && !self.found.names_private() {
            return;
        }
        let programs = invocation.all().into_iter().filter(|run| matches!(run.kind, Kind::Program));
        let secret = programs.map(Invocation::call).filter(|call| !call.is("wc *sum cksum md5")).find_map(|call| {
            let mut given = call.args.iter().map(|arg| &arg.sources).chain([&call.input.data.sources]);
            given.find_map(|sources| self.secret_from(sources)).or_else(|| self.secret_printed(call))
        });
        self.secrets.extend(secret.map(|secret| (command.id, secret)));
    }
}
