//! Short facts about what a command would do to this machine as it stands, for the reviewer and the person.
//!
//! Reading a command only leaves [`Lead`]s. Following them is read-only, never opens a private file, runs nothing that
//! the repository controls, and stops after 200 ms. Only [`Fact::safe`] can reassure, and only if no doubt is known.

mod deletion;
mod fact;
mod git;
mod leads;
mod overwrites;
mod programs;
mod scripts;
mod survey;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use interlock_types::Findings;
use interlock_types::text::{counted, shorten};

use self::fact::{Copies, Fact};
use self::leads::Action;
pub(crate) use self::leads::Lead;
pub(super) use self::leads::leads;
use crate::place::Place;

const TIME: Duration = Duration::from_millis(200);
const MAX_FACTS: usize = 16;
const MAX_TARGETS: usize = 1_000;
const FACT_CHARS: usize = 700;

/// Looks into one lead.
#[derive(Clone, Copy)]
struct Gatherer<'a> {
    place: &'a Place,
    cwd: &'a Path,
    deadline: Instant,
    /// Whether the lead has a doubt, for the facts that are better cut short than hedged.
    is_doubted: bool,
}

/// Fills in the facts and their targets, known losses first. `written` are the files that the call's other effects change.
pub(crate) fn gather(place: &Place, leads: &[Lead], written: impl Iterator<Item = PathBuf>, findings: &mut Findings) {
    let deadline = Instant::now() + TIME;
    let mut facts: Vec<Fact> = Vec::new();
    let follow = |lead: &Lead| {
        let gatherer = Gatherer { place, cwd: &lead.cwd, deadline, is_doubted: lead.doubt.is_some() };
        gatherer.follow(&lead.action).into_iter().map(|fact| fact.doubted(lead.doubt)).collect()
    };
    for fact in taken_together(leads.iter().map(follow).collect()) {
        if !facts.contains(&fact) {
            facts.push(fact);
        }
    }
    facts.sort_by_key(|fact| !fact.loses_work());
    let mut texts: Vec<_> =
        facts.iter().take(MAX_FACTS).map(|fact| shorten(&fact.text(), FACT_CHARS).into_owned()).collect();
    texts.extend((facts.len() > MAX_FACTS).then(|| format!("{} left out", counted(facts.len() - MAX_FACTS, "fact"))));
    let is_late = Instant::now() >= deadline;
    texts.extend(is_late.then(|| "time ran out, so these facts are incomplete".to_owned()));
    (findings.facts, findings.facts_incomplete) = (texts, is_late);
    findings.loses_work = facts.iter().any(Fact::loses_work);
    let mut seen = HashSet::new();
    let targets =
        facts.into_iter().flat_map(Fact::into_targets).chain(written).filter(|path| seen.insert(path.clone()));
    findings.targets = targets.filter_map(|path| path.try_into().ok()).take(MAX_TARGETS).collect();
}

/// Each lead's facts were measured as if no other part of the command removed what git would restore from.
fn taken_together(by_lead: Vec<Vec<Fact>>) -> impl Iterator<Item = Fact> {
    let removers = |copies| by_lead.iter().filter(|facts| facts.iter().any(|fact| fact.removes(copies))).count();
    let (loses_history, loses_refs) = (removers(Copies::History) > 0, removers(Copies::Ref) > 1);
    by_lead.into_iter().flatten().map(move |fact| match () {
        () if loses_history && !fact.removes(Copies::History) => {
            fact.doubted(Some("the command also deletes git's history"))
        }
        () if loses_refs && fact.removes(Copies::Ref) => {
            fact.doubted(Some("the command also deletes or moves another ref"))
        }
        () => fact,
    })
}

impl Gatherer<'_> {
    fn follow(self, action: &Action) -> Vec<Fact> {
        match action {
            Action::Note(text) => vec![Fact::note(text.clone())],
            _ if self.is_late() => Vec::new(),
            Action::Delete(paths) => self.deletion(paths),
            Action::Find(words) => self.find(words),
            Action::Redirect(path) => self.overwritten(vec![self.real(path)]),
            Action::Overwrite { program, words } => self.overwrite(program, words),
            Action::Git(words) => self.git_loss(words),
            Action::Recipe { program, words } => self.recipes(program, words),
            Action::Program { name, path } => self.program(name, path.as_deref()).into_iter().collect(),
            Action::Script(path) => self.script_head(path).into_iter().collect(),
        }
    }

    fn is_late(self) -> bool {
        Instant::now() >= self.deadline
    }
}

/// The first few names.
fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let first: Vec<_> = names.by_ref().take(5).map(|name| shorten(name.as_ref(), 80).into_owned()).collect();
    first.join(", ") + if names.next().is_some() { ", …" } else { "" }
}
