//! One state that the shell could be in.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use crate::place::Place;

/// Past this many states, they are merged into one that knows less.
const MAX_WORLDS: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Folder {
    /// As `$PWD` spells it.
    pub(super) logical: PathBuf,
    pub(super) real: PathBuf,
}

/// A variable's value, a command's output, or its input.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Data {
    /// Absent when unknown.
    pub(super) text: Option<Rc<str>>,
    /// The private file that it came from.
    pub(super) secret: Option<Rc<str>>,
}

impl Data {
    pub(super) fn known(text: &str) -> Self {
        Self { text: Some(text.into()), secret: None }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct World {
    /// Absent when unknown.
    pub(super) cwd: Option<Rc<Folder>>,
    /// Only those that the command itself set.
    pub(super) variables: Rc<BTreeMap<String, Data>>,
    /// The last status, if it is known.
    pub(super) succeeded: Option<bool>,
    /// Reached only if a `cd` fails that should work, or the reverse. It can spoil a proof, but raises no alarm.
    pub(super) is_unlikely: bool,
}

impl World {
    pub(super) fn new(place: &Place, runs_in_cwd: bool) -> Self {
        // Bash keeps an inherited spelling of its folder only if `PWD` has it.
        let inherited = place.workspace.variable("PWD").map(PathBuf::from);
        let logical =
            inherited.filter(|pwd| *pwd != place.cwd && pwd.is_absolute() && crate::resolve::resolve(pwd) == place.cwd);
        let cwd = Folder { logical: logical.unwrap_or_else(|| place.cwd.clone()), real: place.cwd.clone() };
        Self { cwd: runs_in_cwd.then(|| Rc::new(cwd)), variables: Rc::default(), succeeded: None, is_unlikely: false }
    }

    pub(super) fn set(&mut self, name: &str, value: Data) {
        Rc::make_mut(&mut self.variables).insert(name.to_owned(), value);
    }

    pub(super) fn with_status(mut self, succeeded: Option<bool>) -> Self {
        self.succeeded = succeeded;
        self
    }

    pub(super) fn is_same_place(&self, other: &Self) -> bool {
        self.cwd == other.cwd && self.variables == other.variables
    }

    fn absorb(&mut self, other: &Self) {
        self.succeeded = self.succeeded.filter(|_| self.succeeded == other.succeeded);
        self.is_unlikely &= other.is_unlikely;
        self.cwd = self.cwd.take().filter(|cwd| Some(cwd) == other.cwd.as_ref());
        if self.variables != other.variables {
            let names: Vec<_> = self.variables.keys().chain(other.variables.keys()).cloned().collect();
            for name in names {
                let (mine, theirs) = (self.variables.get(&name), other.variables.get(&name));
                if mine != theirs {
                    let secret = mine.into_iter().chain(theirs).find_map(|value| value.secret.clone());
                    self.set(&name, Data { text: None, secret });
                }
            }
        }
    }
}

pub(super) fn merged(worlds: Vec<World>) -> Vec<World> {
    let mut distinct: Vec<World> = Vec::with_capacity(2);
    for world in worlds {
        let is_full = distinct.len() == MAX_WORLDS;
        match distinct.iter().position(|known| known.is_same_place(&world)) {
            Some(same) => distinct.iter_mut().skip(same).take(1).for_each(|known| known.absorb(&world)),
            None if is_full => distinct.iter_mut().next_back().into_iter().for_each(|last| last.absorb(&world)),
            None => distinct.push(world),
        }
    }
    distinct
}
